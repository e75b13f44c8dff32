// What every kernel may call. A shader gets only the items that it reaches.
// The CPU back end runs some of these as single instructions, which it finds by name and tests against this text.
// `hash`, `srgb_to_linear` and `linear_to_srgb` are added from the crate `texgraph-maths`.

// The centre of this texel, with (0, 0) at the top left of the image.
var<private> uv: vec2f;
// This texel's column and row.
var<private> texel: vec2i;
// The width and height of the image, in texels.
var<private> resolution: vec2f;
var<private> time: f32;

const PI = 3.141592653589793;
const TAU = 6.283185307179586;

// A hash of a cell, whose coordinates are whole numbers.
fn hash_cell(cell: vec2f, seed: u32) -> u32 {
    let c = bitcast<vec2u>(vec2i(cell));
    return hash((c.x * 0x9e3779b1u + c.y * 0x85ebca77u) ^ seed);
}

// A hash as a number from 0 up to 1.
fn unit(bits: u32) -> f32 {
    return f32(i32(bits >> 8u)) * (1.0 / 16777216.0);
}

// A hash as two numbers from 0 up to 1.
fn unit2(bits: u32) -> vec2f {
    return vec2f(vec2i(vec2u(bits >> 16u, bits & 0xffffu))) * (1.0 / 65536.0);
}

// Brings a cell into 0..period. The half keeps the result exact however the division rounds.
fn wrap_cell(cell: vec2f, period: vec2f) -> vec2f {
    return cell - period * floor((cell + 0.5) * (1.0 / period));
}

fn fade(t: vec2f) -> vec2f {
    return t * t * t * (t * (t * 6.0 - 15.0) + 10.0);
}

// Like `mix`, but with one operation fewer, and exact where `a` equals `b` rather than where `share` is 1.
fn towards(a: f32, b: f32, share: f32) -> f32 {
    return a + (b - a) * share;
}

// Value noise in 0..1. `p` is in cells, and the noise repeats every `period` whole cells.
fn value_noise(p: vec2f, period: vec2f, seed: u32) -> f32 {
    let cell = floor(p);
    let t = fade(p - cell);
    let low = wrap_cell(cell, period);
    let high = select(low + 1.0, vec2f(0.0), low + 1.0 >= period);
    let a = unit(hash_cell(low, seed));
    let b = unit(hash_cell(vec2f(high.x, low.y), seed));
    let c = unit(hash_cell(vec2f(low.x, high.y), seed));
    let d = unit(hash_cell(high, seed));
    return towards(towards(a, b, t.x), towards(c, d, t.x), t.y);
}

fn perlin_corner(cell: vec2f, offset: vec2f, seed: u32) -> f32 {
    return dot(unit2(hash_cell(cell, seed)) - 0.5, offset);
}

// Gradient noise in 0..1. `p` is in cells, and the noise repeats every `period` whole cells.
fn perlin_noise(p: vec2f, period: vec2f, seed: u32) -> f32 {
    let cell = floor(p);
    let f = p - cell;
    let t = fade(f);
    let low = wrap_cell(cell, period);
    let high = select(low + 1.0, vec2f(0.0), low + 1.0 >= period);
    let a = perlin_corner(low, f, seed);
    let b = perlin_corner(vec2f(high.x, low.y), vec2f(f.x - 1.0, f.y), seed);
    let c = perlin_corner(vec2f(low.x, high.y), vec2f(f.x, f.y - 1.0), seed);
    let d = perlin_corner(high, f - 1.0, seed);
    return saturate(0.5 + 1.5 * towards(towards(a, b, t.x), towards(c, d, t.x), t.y));
}

fn expr_perlin_corner(key: u32, offset: vec2f) -> f32 {
    let bits = hash(key);
    let gradient = vec2f(vec2i(vec2u(bits >> 16u, bits & 0xffffu))) - 32767.5;
    return gradient.x * offset.x + gradient.y * offset.y;
}

// The expressions' `perlin`, which has no period and no seed, before it is clamped to 0..1.
// The caller clamps it, and so lets the CPU see that an octave with no weight adds nothing.
fn expr_perlin(p: vec2f) -> f32 {
    let cell = floor(p);
    let f = p - cell;
    let t = fade(f);
    let strides = vec2u(0x9e3779b1u, 0x85ebca77u);
    let keys = bitcast<vec2u>(vec2i(cell)) * strides;
    let key = keys.x + 0x68e31da4u + keys.y;
    let a = expr_perlin_corner(key, f);
    let b = expr_perlin_corner(key + strides.x, vec2f(f.x - 1.0, f.y));
    let c = expr_perlin_corner(key + strides.y, vec2f(f.x, f.y - 1.0));
    let d = expr_perlin_corner(key + strides.x + strides.y, f - 1.0);
    return towards(towards(a, b, t.x), towards(c, d, t.x), t.y) * (1.4f / 65536.0f) + 0.5;
}

struct Voronoi {
    // From the place asked about to the nearest point, in cells.
    offset: vec2f,
    // A hash that belongs to that point.
    id: u32,
}

// The nearest of one point per cell. `jitter`, from 0 to 1, is how far points stray from their cells' centres.
fn voronoi(p: vec2f, period: vec2f, jitter: f32, seed: u32) -> Voronoi {
    let cell = floor(p);
    let centre = 0.5 - 0.5 * jitter - (p - cell);
    var nearest = Voronoi(vec2f(0.0), 0u);
    var least = 8.0;
    for (var y = -1.0; y <= 1.0; y += 1.0) {
        for (var x = -1.0; x <= 1.0; x += 1.0) {
            let id = hash_cell(wrap_cell(cell + vec2f(x, y), period), seed);
            let offset = centre + (vec2f(x, y) + unit2(id) * jitter);
            let squared = dot(offset, offset);
            let nearer = squared < least;
            nearest = Voronoi(select(nearest.offset, offset, nearer), select(nearest.id, id, nearer));
            least = select(least, squared, nearer);
        }
    }
    return nearest;
}

// The distance, in cells, to the nearest border. `nearest` is the offset that `voronoi` gave for the same arguments.
fn voronoi_edge(p: vec2f, period: vec2f, jitter: f32, seed: u32, nearest: vec2f) -> f32 {
    let cell = floor(p + nearest);
    let centre = 0.5 - 0.5 * jitter - (p - cell) - nearest;
    // The square of twice the distance, which leaves one root to take in all.
    var least = 256.0;
    for (var y = -2.0; y <= 2.0; y += 1.0) {
        for (var x = -2.0; x <= 2.0; x += 1.0) {
            let id = hash_cell(wrap_cell(cell + vec2f(x, y), period), seed);
            let apart = centre + (vec2f(x, y) + unit2(id) * jitter);
            let squared = dot(apart, apart);
            let along = max(squared + dot(2.0 * nearest, apart), 0.0);
            least = select(least, min(least, along * along / max(squared, 1e-6)), squared > 1e-6);
        }
    }
    return 0.5 * sqrt(least);
}

// One texel of a gathered input, wrapping.
fn load(image: texture_2d<f32>, at: vec2i) -> vec4f {
    return textureLoad(image, vec2i(wrap_cell(vec2f(at), vec2f(textureDimensions(image)))), 0);
}

// The texel of a gathered input that covers a place, wrapping.
fn sample_nearest(image: texture_2d<f32>, place: vec2f) -> vec4f {
    let size = vec2i(textureDimensions(image));
    return textureLoad(image, clamp(vec2i(fract(place) * vec2f(size)), vec2i(0), size - 1), 0);
}

// Where the level differs between texels, lavapipe's `textureDimensions` answers for the first of a batch alone.
fn tg_level_size(image: texture_2d<f32>, level: i32) -> vec2i {
    return vec2i(max(textureDimensions(image) >> vec2u(u32(level)), vec2u(1u)));
}

// A blend of four texels of one level, each axis going from `low` towards `high` by `t`.
fn tg_bilinear(image: texture_2d<f32>, low: vec2i, high: vec2i, t: vec2f, level: i32) -> vec4f {
    let top_left = textureLoad(image, low, level);
    let bottom_left = textureLoad(image, vec2i(low.x, high.y), level);
    let top = top_left + (textureLoad(image, vec2i(high.x, low.y), level) - top_left) * t.x;
    let bottom = bottom_left + (textureLoad(image, high, level) - bottom_left) * t.x;
    return top + (bottom - top) * t.y;
}

// One level of a gathered input's pyramid, read bilinearly and wrapping.
fn sample_level(image: texture_2d<f32>, place: vec2f, wanted_level: i32) -> vec4f {
    let level = clamp(wanted_level, 0, i32(textureNumLevels(image)) - 1);
    let size = tg_level_size(image, level);
    let p = fract(place) * vec2f(size) - 0.5;
    let t = p - floor(p);
    let base = clamp(vec2i(floor(p)), vec2i(-1), size - 1);
    let low = select(base, size - 1, base < vec2i(0));
    let high = select(base + 1, vec2i(0), base + 1 >= size);
    return tg_bilinear(image, low, high, t, level);
}

// A gathered input at a place, read bilinearly and wrapping.
fn sample(image: texture_2d<f32>, place: vec2f) -> vec4f {
    return sample_level(image, place, 0);
}

// The average around a place, over about `width` of the input's texels. With no pyramid it is `sample`.
fn sample_area(image: texture_2d<f32>, place: vec2f, width: f32) -> vec4f {
    let last = i32(textureNumLevels(image)) - 1;
    if last == 0 {
        return sample_level(image, place, 0);
    }
    let level = min(log2(max(width, 1.0)), f32(last));
    let fine = clamp(i32(level), 0, last);
    return mix(sample_level(image, place, fine), sample_level(image, place, min(fine + 1, last)), level - f32(fine));
}

// The average over the parallelogram that two sides, in the input's uv, span around a place.
fn sample_footprint(image: texture_2d<f32>, place: vec2f, across: vec2f, down: vec2f) -> vec4f {
    let size = vec2f(textureDimensions(image));
    let sides = vec2f(length(across * size), length(down * size));
    let long = select(down, across, sides.x > sides.y);
    let longest = max(sides.x, sides.y);
    let taps = clamp(ceil(longest / max(min(sides.x, sides.y), 1.0) - 0.01), 1.0, 16.0);
    var sum = vec4f(0.0);
    for (var tap = 0.5; tap < taps; tap += 1.0) {
        sum += sample_area(image, place + long * (tap / taps - 0.5), max(longest / taps, min(sides.x, sides.y)));
    }
    return sum / taps;
}

// Where the stops of a `Gradient` or the points of a `Curve` lie among the uniforms. Each takes two rows.
struct Stops {
    first: u32,
    count: u32,
}

// A gradient's colour at `t`, interpolated in linear space. With no stops it is opaque black.
fn gradient_at(stops: Stops, t: f32) -> vec4f {
    if stops.count == 0u {
        return vec4f(0.0, 0.0, 0.0, 1.0);
    }
    var colour = bitcast<vec4f>(tg_uniforms[stops.first + 1u]);
    for (var stop = 1u; stop < stops.count; stop++) {
        let row = stops.first + 2u * stop;
        let start = bitcast<f32>(tg_uniforms[row - 2u].x);
        let end = bitcast<f32>(tg_uniforms[row].x);
        var share = step(end, t);
        if end > start {
            share = saturate((t - start) * (1.0 / (end - start)));
        }
        colour += (bitcast<vec4f>(tg_uniforms[row + 1u]) - bitcast<vec4f>(tg_uniforms[row - 1u])) * share;
    }
    return colour;
}

// The colour of one of a gradient's stops, counted from 0. Past the last it is opaque black.
fn stop_color(stops: Stops, stop: u32) -> vec4f {
    if stop >= stops.count {
        return vec4f(0.0, 0.0, 0.0, 1.0);
    }
    return bitcast<vec4f>(tg_uniforms[stops.first + 2u * stop + 1u]);
}

// A curve's height at `t`: a cubic through its points that never overshoots them. With no points it is `t`.
fn curve_at(points: Stops, t: f32) -> f32 {
    if points.count == 0u {
        return t;
    }
    var height = bitcast<f32>(tg_uniforms[points.first + 1u].x);
    for (var point = 1u; point < points.count; point++) {
        let row = points.first + 2u * point;
        let start = bitcast<f32>(tg_uniforms[row - 2u].x);
        let width = bitcast<f32>(tg_uniforms[row].x) - start;
        // Each holds a height and a slope.
        let a = bitcast<vec2f>(tg_uniforms[row - 1u].xy);
        let b = bitcast<vec2f>(tg_uniforms[row + 1u].xy);
        var s = step(start, t);
        if width > 0.0 {
            s = saturate((t - start) * (1.0 / width));
        }
        height += (b.x - a.x) * s * s * (3.0 - 2.0 * s) + width * s * (1.0 - s) * (a.y * (1.0 - s) - b.y * s);
    }
    return height;
}

// What a colour counts for in a filter: its alpha, plus 2^-24. That sliver keeps the colour of a region that is
// wholly transparent, and since it is added, the weight of an average is the average of the weights. An alpha that
// is 1 but for rounding weighs exactly 1, so filtering an opaque colour is filtering its channels.
fn alpha_weight(alpha: f32) -> f32 {
    return select(max(alpha, 0.0) + 5.9604645e-8, 1.0, abs(alpha - 1.0) < 4e-6);
}

// A colour multiplied by its alpha, ready to be averaged.
fn premultiply(colour: vec4f) -> vec4f {
    return vec4f(colour.rgb * alpha_weight(colour.a), max(colour.a, 0.0));
}

// The inverse of `premultiply`, for an average of its results.
fn unpremultiply(colour: vec4f) -> vec4f {
    return vec4f(colour.rgb / alpha_weight(colour.a), colour.a);
}

// Rec. 709 luminance of a linear colour.
fn luminance(colour: vec3f) -> f32 {
    return dot(colour, vec3f(0.2126, 0.7152, 0.0722));
}

// Turns a vector clockwise, as the image is seen, by an angle in degrees. Quarter turns are exact.
fn rotate(v: vec2f, angle: f32) -> vec2f {
    let quarters = floor(angle / 90.0 + 0.5);
    let rest = radians(angle - 90.0 * quarters);
    let turn = i32(quarters) & 3;
    var axis = vec2f(tg_cos(rest), tg_sin(rest));
    axis = select(axis, vec2f(-axis.y, axis.x), (turn & 1) != 0);
    axis = select(axis, -axis, (turn & 2) != 0);
    return vec2f(v.x * axis.x - v.y * axis.y, v.x * axis.y + v.y * axis.x);
}

// The angle, in radians, from the x axis to a vector. Unlike `atan2`, it is defined on both axes for every GPU.
fn angle_of(v: vec2f) -> f32 {
    return select(atan2(v.y, select(v.x, 1e-12, v.x == 0.0)), select(0.0, PI, v.x < 0.0), v.y == 0.0);
}

// Lengths are fractions of the width on both axes. This gives the step in uv that such a vector makes.
fn length_to_uv(v: vec2f) -> vec2f {
    return v * vec2f(1.0, resolution.x / resolution.y);
}

// The inverse of `length_to_uv`.
fn uv_to_length(v: vec2f) -> vec2f {
    return v * vec2f(1.0, resolution.y / resolution.x);
}

// How fast the first channel of a gathered input rises to the right and downwards at this texel, per unit length.
fn slope(image: texture_2d<f32>) -> vec2f {
    let across = load(image, texel + vec2i(1, 0)).x - load(image, texel - vec2i(1, 0)).x;
    let down = load(image, texel + vec2i(0, 1)).x - load(image, texel - vec2i(0, 1)).x;
    return vec2f(across, down) * (0.5 * resolution.x);
}
