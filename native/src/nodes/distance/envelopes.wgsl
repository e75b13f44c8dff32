// The exact Euclidean distance to a mask, by Meijster's method: first the distance within each column,
// then along each row the lower envelope of the parabolas that stand on those heights.

struct Uniforms {
    size: vec2u,
    range: f32,
    wraps: u32,
}

@group(0) @binding(0) var<uniform> uniforms: Uniforms;
@group(0) @binding(1) var mask: texture_2d<f32>;
@group(0) @binding(2) var<storage, read_write> heights: array<u32>;
// Each row has a header, (origin, count), and then that many parabolas, (site, first column where it is lowest).
// Sites and columns are counted from the origin.
@group(0) @binding(3) var<storage, read_write> envelopes: array<u32>;

// A height of this or more means that the column holds none of the mask.
const NOWHERE = 0x40000000u;

fn entry(y: u32, index: u32) -> vec2u {
    let word = envelopes[index * uniforms.size.y + y];
    return vec2u(word >> 16u, word & 0xffffu);
}

fn set_entry(y: u32, index: u32, value: vec2u) {
    envelopes[index * uniforms.size.y + y] = (value.x << 16u) | value.y;
}

fn height_at(y: u32, column: u32) -> u32 {
    let width = uniforms.size.x;
    return heights[y * width + select(column, column - width, column >= width)];
}

fn parabola(site: u32, height: u32, column: u32) -> u32 {
    let across = max(site, column) - min(site, column);
    return across * across + height * height;
}

fn sweep_column(x: u32) {
    let size = uniforms.size;
    if x >= size.x {
        return;
    }
    var above = NOWHERE;
    var below = NOWHERE;
    for (var y = 0u; y < size.y; y++) {
        let inside = textureLoad(mask, vec2u(x, y), 0).x > 0.5;
        above = select(above + 1u, 0u, inside);
        below = select(below, min(below, y), inside);
        heights[y * size.x + x] = above;
    }
    // Both now hold what lies across the border.
    if uniforms.wraps == 0u {
        above = NOWHERE;
        below = NOWHERE;
    }
    for (var y = size.y; y > 0u; y--) {
        let index = (y - 1u) * size.x + x;
        below = min(below + 1u, heights[index]);
        heights[index] = min(below, above + y);
    }
}

fn envelop_row(y: u32) {
    let width = uniforms.size.x;
    if y >= uniforms.size.y {
        return;
    }
    // No site beyond the lowest one can beat it, so a turn from there to its next copy covers all wrapping.
    var origin = 0u;
    var lowest = NOWHERE;
    for (var x = 0u; x < width * uniforms.wraps; x++) {
        let height = height_at(y, x);
        origin = select(origin, x, height < lowest);
        lowest = min(lowest, height);
    }
    // Pushes and pops share one loop, so rows that run in lockstep take at most two turns per site.
    var count = 0u;
    var site = 0u;
    while site < width + uniforms.wraps {
        let height = height_at(y, origin + site);
        var start = select(width, 0u, height < NOWHERE);
        if height < NOWHERE && count > 0u {
            let top = entry(y, count);
            let top_height = height_at(y, origin + top.x);
            if parabola(top.x, top_height, top.y) > parabola(site, height, top.y) {
                count--;
                continue;
            }
            start = 1u + (parabola(site, height, 0u) - parabola(top.x, top_height, 0u)) / (2u * (site - top.x));
        }
        if start < width {
            count++;
            set_entry(y, count, vec2u(site, start));
        }
        site++;
    }
    set_entry(y, 0u, vec2u(origin, count));
}

struct Nearest {
    is_found: bool,
    column: u32,
    height: u32,
    squared: u32,
}

fn nearest_site(texel: vec2u) -> Nearest {
    let header = entry(texel.y, 0u);
    if header.y == 0u {
        return Nearest();
    }
    let column = select(texel.x, texel.x + uniforms.size.x, texel.x < header.x) - header.x;
    var low = 1u;
    var high = header.y;
    while low < high {
        let middle = (low + high + 1u) / 2u;
        if entry(texel.y, middle).y <= column {
            low = middle;
        } else {
            high = middle - 1u;
        }
    }
    let site = entry(texel.y, low).x;
    let height = height_at(texel.y, header.x + site);
    return Nearest(true, (header.x + site) % uniforms.size.x, height, parabola(site, height, column));
}
