// Gathers a material's maps into four textures that can be filtered, and fills in those it lacks.

// The grey of a material that has no base colour.
const DEFAULT_ALBEDO = 0.45;
// Half floats go little further.
const GREATEST = 3e4;

// How many channels each map has, or 0 if it is missing.
struct Settings {
    base_color: u32,
    opacity: u32,
    normal: u32,
    roughness: u32,
    emissive: u32,
    metallic: u32,
    height: u32,
    occlusion: u32,
    // Only the first number is used.
    wraps: vec4u,
}

struct Packed {
    // Base colour and opacity.
    @location(0) color: vec4f,
    // A unit normal, to the right, up and out; and roughness.
    @location(1) normal: vec4f,
    // Emission and metallic.
    @location(2) emissive: vec4f,
    // Height and occlusion; then how far the normal leans downhill, and how steep the height is. The
    // ratio of the means of those two, which the last mip level holds, is how deep a height of 1 is.
    @location(3) relief: vec4f,
}

@group(0) @binding(0) var<uniform> settings: Settings;
@group(0) @binding(1) var base_color: texture_2d<f32>;
@group(0) @binding(2) var opacity: texture_2d<f32>;
@group(0) @binding(3) var normal: texture_2d<f32>;
@group(0) @binding(4) var roughness: texture_2d<f32>;
@group(0) @binding(5) var emissive: texture_2d<f32>;
@group(0) @binding(6) var metallic: texture_2d<f32>;
@group(0) @binding(7) var height: texture_2d<f32>;
@group(0) @binding(8) var occlusion: texture_2d<f32>;

// One channel is grey, two have no blue, and only four have alpha. What is not finite is 0.
fn read(map: texture_2d<f32>, channels: u32, at: vec2i, missing: f32) -> vec4f {
    if channels == 0u {
        return vec4f(vec3f(missing), 1.0);
    }
    let loaded = textureLoad(map, at, 0);
    let exponent = vec4u(0x7f800000u);
    let finite = select(loaded, vec4f(0.0), (bitcast<vec4u>(loaded) & exponent) == exponent);
    let texel = clamp(finite, vec4f(-GREATEST), vec4f(GREATEST));
    return vec4f(select(texel.rgb, texel.rrr, channels == 1u), select(1.0, texel.a, channels == 4u));
}

fn height_at(at: vec2i) -> f32 {
    let size = vec2i(textureDimensions(height));
    let inside = select(clamp(at, vec2i(0), size - 1), (at + size) % size, settings.wraps.x != 0u);
    return read(height, settings.height, inside, 0.0).r;
}

// The rise to the right and upwards, over the tile's longer side.
fn slope_at(at: vec2i) -> vec2f {
    let size = textureDimensions(height);
    let right = height_at(at + vec2i(1, 0)) - height_at(at - vec2i(1, 0));
    let up = height_at(at - vec2i(0, 1)) - height_at(at + vec2i(0, 1));
    return vec2f(right, up) * f32(max(size.x, size.y)) / 2.0;
}

@fragment
fn main(in: Cover) -> Packed {
    let at = vec2i(in.position.xy);
    let slope = slope_at(at);
    let steepness = length(slope);
    var direction = vec3f(-slope * DEFAULT_DEPTH, 1.0);
    if settings.normal >= 3u {
        direction = read(normal, settings.normal, at, 0.0).xyz * 2.0 - 1.0;
        direction.z = max(direction.z, 0.02);
    }
    let lean = -dot(direction.xy / direction.z, slope) / max(steepness, 1e-6);

    let color = saturate(read(base_color, settings.base_color, at, DEFAULT_ALBEDO));
    let glow = max(read(emissive, settings.emissive, at, 0.0).rgb, vec3f(0.0));
    var packed: Packed;
    packed.color = vec4f(color.rgb, saturate(read(opacity, settings.opacity, at, color.a).r));
    packed.normal = vec4f(normalize(direction), saturate(read(roughness, settings.roughness, at, 1.0).r));
    packed.emissive = vec4f(glow, saturate(read(metallic, settings.metallic, at, 0.0).r));
    packed.relief = vec4f(
        height_at(at),
        saturate(read(occlusion, settings.occlusion, at, 1.0).r),
        clamp(lean, -GREATEST, GREATEST),
        min(steepness, GREATEST),
    );
    return packed;
}
