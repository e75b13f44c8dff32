
// The noises of MaterialX, with its values. They ignore seeds and do not tile.

fn mx_rotate(word: u32, bits: u32) -> u32 {
    return (word << bits) | (word >> (32u - bits));
}

// The state of Bob Jenkins's `lookup3` for a key of `words` words, with the first three added.
fn mx_start(key: vec3f, words: u32) -> vec3u {
    return bitcast<vec3u>(vec3i(key)) + (0xdeadbeefu + 13u + 4u * words);
}

// Makes room in the state for three more words.
fn mx_stir(state: vec3u) -> vec3u {
    return mx_stir_round(mx_stir_round(state, vec3u(4u, 6u, 8u)), vec3u(16u, 19u, 4u));
}

fn mx_stir_round(state: vec3u, bits: vec3u) -> vec3u {
    let a = (state.x - state.z) ^ mx_rotate(state.z, bits.x);
    let c = state.z + state.y;
    let b = (state.y - a) ^ mx_rotate(a, bits.y);
    return vec3u(a + c, b + a + c, (c - b) ^ mx_rotate(b, bits.z));
}

fn mx_finish(state: vec3u) -> u32 {
    let a = (state.z ^ state.y) - ((state.y << 14u) | (state.y >> 18u));
    let b = (state.x ^ a) - ((a << 11u) | (a >> 21u));
    let c = (state.y ^ b) - ((b << 25u) | (b >> 7u));
    let d = (a ^ c) - ((c << 16u) | (c >> 16u));
    let e = (b ^ d) - ((d << 4u) | (d >> 28u));
    let f = (c ^ e) - ((e << 14u) | (e >> 18u));
    return (d ^ f) - ((f << 24u) | (f >> 8u));
}

fn mx_random(state: vec3u) -> f32 {
    // Each half converts exactly, so only the sum rounds. Some drivers round a whole `u32` twice.
    let bits = mx_finish(state);
    return f32(bits >> 16u) * (1.0 / 65536.0) + f32(bits & 0xffffu) * (1.0 / 4294967296.0);
}

// A number in 0..1 for the unit square that holds a place.
fn mx_cell2(p: vec2f) -> f32 {
    return mx_random(mx_start(vec3f(floor(p), 0.0), 2u));
}

// A number in 0..1 for the unit cube that holds a place.
fn mx_cell3(p: vec3f) -> f32 {
    return mx_random(mx_start(floor(p), 3u));
}

// Three numbers for a unit cube.
fn mx_cell3_vector(p: vec3f) -> vec3f {
    let state = mx_stir(mx_start(floor(p), 4u));
    return vec3f(mx_random(state), mx_random(state + vec3u(1u, 0u, 0u)), mx_random(state + vec3u(2u, 0u, 0u)));
}

fn mx_fade(t: f32) -> f32 {
    return t * t * t * (t * (t * 6.0 - 15.0) + 10.0);
}

// A lattice point's ramp: its slopes along x and y, and its height at the point.
fn mx_ramp2(corner: vec2f, shift: u32) -> vec3f {
    let bits = mx_finish(mx_start(vec3f(corner, 0.0), 2u)) >> shift;
    let slopes = vec2f(select(-1.0, 1.0, (bits & 1u) == 0u), select(-2.0, 2.0, (bits & 2u) == 0u));
    return vec3f(select(slopes.yx, slopes, (bits & 4u) == 0u), 0.0);
}

// A lattice point's ramp in the plane that lies `depth` beyond it.
fn mx_ramp3(corner: vec3f, depth: f32, shift: u32) -> vec3f {
    let bits = mx_finish(mx_start(corner, 3u)) >> shift;
    let first = select(-1.0, 1.0, (bits & 1u) == 0u);
    let second = select(-1.0, 1.0, (bits & 2u) == 0u);
    let on_x = (bits & 13u) == 12u;
    let on_y = (bits & 12u) == 0u;
    let slopes = select(vec2f(select(0.0, second, on_x), first), vec2f(first, select(0.0, second, on_y)), (bits & 8u) == 0u);
    return vec3f(slopes, select(second, 0.0, on_x | on_y) * depth);
}

// Blends the ramps of a square's corners. Going along x last leaves the least to do for each texel of a row.
fn mx_blend(a: vec3f, b: vec3f, c: vec3f, d: vec3f, at: vec2f) -> f32 {
    let low = vec4f(a.x, a.y * at.y + a.z, b.x, b.y * at.y + b.z);
    let high = vec4f(c.x, c.y * (at.y - 1.0) + c.z, d.x, d.y * (at.y - 1.0) + d.z);
    let lines = low + (high - low) * mx_fade(at.y);
    let left = lines.x * at.x + lines.y;
    return left + (lines.z * (at.x - 1.0) + lines.w - left) * mx_fade(at.x);
}

// Perlin noise in about -1..1. The shifts 0, 8 and 16 give the three channels of its vector form.
fn mx_perlin2(p: vec2f, shift: u32) -> f32 {
    var ramps: array<vec3f, 4>;
    for (var corner = 0u; corner < 4u; corner++) {
        ramps[corner] = mx_ramp2(floor(p) + vec2f(vec2u(corner & 1u, corner >> 1u)), shift);
    }
    return 0.6616 * mx_blend(ramps[0], ramps[1], ramps[2], ramps[3], p - floor(p));
}

fn mx_perlin3(p: vec3f, shift: u32) -> f32 {
    let inside = p - floor(p);
    var ramps: array<vec3f, 8>;
    for (var corner = 0u; corner < 8u; corner++) {
        let away = vec3f((vec3u(corner) >> vec3u(0u, 1u, 2u)) & vec3u(1u));
        ramps[corner] = mx_ramp3(floor(p) + away, inside.z - away.z, shift);
    }
    for (var corner = 0u; corner < 4u; corner++) {
        ramps[corner] += (ramps[corner + 4u] - ramps[corner]) * mx_fade(inside.z);
    }
    return 0.982 * mx_blend(ramps[0], ramps[1], ramps[2], ramps[3], inside.xy);
}

// The sum of some octaves of Perlin noise.
fn mx_fractal2(p: vec2f, octaves: f32, lacunarity: f32, diminish: f32, shift: u32) -> f32 {
    var place = p;
    var weight = 1.0;
    var sum = 0.0;
    for (var octave = 0.5; octave < min(octaves, 256.0); octave += 1.0) {
        sum += weight * mx_perlin2(place, shift);
        weight *= diminish;
        place *= lacunarity;
    }
    return sum;
}

fn mx_fractal3(p: vec3f, octaves: f32, lacunarity: f32, diminish: f32, shift: u32) -> f32 {
    var place = p;
    var weight = 1.0;
    var sum = 0.0;
    for (var octave = 0.5; octave < min(octaves, 256.0); octave += 1.0) {
        sum += weight * mx_perlin3(place, shift);
        weight *= diminish;
        place *= lacunarity;
    }
    return sum;
}

// The way from a place to the point of one of the 9 squares around it.
fn mx_point2(p: vec2f, jitter: f32, neighbour: u32) -> vec3f {
    let away = vec2f(vec2u(neighbour / 3u, neighbour % 3u)) - 1.0;
    let cell = floor(p) + away;
    let random = vec2f(mx_random(mx_start(vec3f(cell, 0.0), 3u)), mx_random(mx_start(vec3f(cell, 1.0), 3u)));
    return vec3f((random - 0.5) * jitter + (away + 0.5) - (p - floor(p)), 0.0);
}

// The way from a place to the point of one of the 27 cubes around it.
fn mx_point3(p: vec3f, jitter: f32, neighbour: u32) -> vec3f {
    let away = vec3f(vec3u(neighbour / 9u, neighbour / 3u % 3u, neighbour % 3u)) - 1.0;
    return (mx_cell3_vector(floor(p) + away) - 0.5) * jitter + (away + 0.5) - (p - floor(p));
}

fn mx_squared(way: vec3f) -> f32 {
    return way.x * way.x + way.y * way.y + way.z * way.z;
}

// Keeps the least three of four numbers, in order.
fn mx_insert(least: vec3f, number: f32) -> vec3f {
    let pushed = vec3f(number, select(least.xy, vec2f(number), least.xy < vec2f(number)));
    return select(least, pushed, pushed < least);
}

// Keeps the shorter way, with its squared length.
fn mx_nearer(best: vec4f, way: vec3f) -> vec4f {
    return select(best, vec4f(way, mx_squared(way)), mx_squared(way) < best.w);
}

// The squared distances to the three nearest points.
fn mx_worley2(p: vec2f, jitter: f32) -> vec3f {
    var least = vec3f(1e6);
    for (var neighbour = 0u; neighbour < 9u; neighbour++) {
        least = mx_insert(least, mx_squared(mx_point2(p, jitter, neighbour)));
    }
    return least;
}

fn mx_worley3(p: vec3f, jitter: f32) -> vec3f {
    var least = vec3f(1e6);
    for (var neighbour = 0u; neighbour < 27u; neighbour++) {
        least = mx_insert(least, mx_squared(mx_point3(p, jitter, neighbour)));
    }
    return least;
}

// The way to the nearest point.
fn mx_nearest2(p: vec2f, jitter: f32) -> vec3f {
    var best = vec4f(0.0, 0.0, 0.0, 1e6);
    for (var neighbour = 0u; neighbour < 9u; neighbour++) {
        best = mx_nearer(best, mx_point2(p, jitter, neighbour));
    }
    return best.xyz;
}

fn mx_nearest3(p: vec3f, jitter: f32) -> vec3f {
    var best = vec4f(0.0, 0.0, 0.0, 1e6);
    for (var neighbour = 0u; neighbour < 27u; neighbour++) {
        best = mx_nearer(best, mx_point3(p, jitter, neighbour));
    }
    return best.xyz;
}
