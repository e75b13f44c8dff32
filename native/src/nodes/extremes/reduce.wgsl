// Reduces each block of 16 × 16 texels to its least and greatest finite value.

struct Uniforms {
    channels: u32,
    // Whether the source is an earlier reduction, where a block with no finite value has least > greatest.
    is_partial: u32,
    is_last: u32,
}

@group(0) @binding(0) var<uniform> uniforms: Uniforms;
@group(0) @binding(1) var source: texture_2d<f32>;
@group(0) @binding(2) var result: texture_storage_2d<rg32float, write>;

const GREATEST = 0x1.fffffep+127f;

fn reduce(block: vec2u) {
    if any(block >= textureDimensions(result)) {
        return;
    }
    let end = min(16u * block + 16u, textureDimensions(source));
    var least = vec4f(GREATEST);
    var greatest = vec4f(-GREATEST);
    for (var y = 16u * block.y; y < end.y; y++) {
        for (var x = 16u * block.x; x < end.x; x++) {
            let value = textureLoad(source, vec2u(x, y), 0);
            // A driver may assume that floats are finite, so the test is on their bits.
            let is_finite = (bitcast<vec4u>(value) & vec4u(0x7f800000u)) != vec4u(0x7f800000u);
            let is_empty = uniforms.is_partial != 0u && value.x > value.y;
            let counts = is_finite & (vec4u(0u, 1u, 2u, 3u) < vec4u(select(uniforms.channels, 0u, is_empty)));
            least = min(least, select(least, value, counts));
            greatest = max(greatest, select(greatest, value, counts));
        }
    }
    let low = min(min(least.x, least.y), min(least.z, least.w));
    let high = max(max(greatest.x, greatest.y), max(greatest.z, greatest.w));
    textureStore(result, block, select(vec4f(low, high, 0.0, 0.0), vec4f(0.0), uniforms.is_last != 0u && low > high));
}
