// What every shader of the 3D view starts with.

const PI = 3.14159265;
// What a height of 1 is, as a share of the tile, when no normal map says.
const DEFAULT_DEPTH = 0.05;

struct Cover {
    @builtin(position) position: vec4f,
    // From 0 to 1, from the top left.
    @location(0) uv: vec2f,
}

// One triangle that covers the whole target, behind all else.
@vertex
fn cover(@builtin(vertex_index) index: u32) -> Cover {
    let uv = vec2f(f32(index & 1u), f32(index >> 1u)) * 2.0;
    return Cover(vec4f(uv.x * 2.0 - 1.0, 1.0 - uv.y * 2.0, 1.0, 1.0), uv);
}

// A panorama has the zenith along its top, and the z axis in its middle.
fn panorama_direction(uv: vec2f) -> vec3f {
    let azimuth = (uv.x - 0.5) * 2.0 * PI;
    let level = sin(uv.y * PI);
    return vec3f(sin(azimuth) * level, cos(uv.y * PI), cos(azimuth) * level);
}

fn panorama_uv(direction: vec3f) -> vec2f {
    let azimuth = atan2(direction.x, direction.z + 1e-9);
    return vec2f(azimuth / (2.0 * PI) + 0.5, acos(clamp(direction.y, -1.0, 1.0)) / PI);
}

// GGX's distribution of microfacets, at the cosine of their angle to the normal.
fn distribution(alpha_squared: f32, cosine: f32) -> f32 {
    let falloff = cosine * cosine * (alpha_squared - 1.0) + 1.0;
    return alpha_squared / (PI * falloff * falloff);
}

// One of `count` points that cover the unit disc evenly, as a sunflower's seeds do.
fn sunflower(index: i32, count: i32) -> vec2f {
    let angle = f32(index) * 2.39996323;
    return sqrt((f32(index) + 0.5) / f32(count)) * vec2f(cos(angle), sin(angle));
}

