// Measures an image of f32 texels, and encodes it for the screen.

struct Settings {
    channels: u32,
    encoding: u32,
    signed_size: f32,
    unused: u32,
}

// Each starts at 0 and only grows.
struct Findings {
    inverted_least_rank: atomic<u32>,
    greatest_rank: atomic<u32>,
    not_finite: atomic<u32>,
}

const COLOR = 0u;
const SIGNED = 2u;

const SIGN = 0x80000000u;
const EXPONENT = 0x7f800000u;
const NOT_FINITE = vec4f(1.0, 0.0, 1.0, 1.0);

@group(0) @binding(0) var<uniform> settings: Settings;
@group(0) @binding(1) var source: texture_2d<f32>;
@group(0) @binding(2) var<storage, read_write> findings: Findings;
@group(0) @binding(3) var encoded: texture_storage_2d<rgba8unorm, write>;

// A texel, with 0 for the channels that the image lacks.
fn load(at: vec2u) -> vec4f {
    let is_there = vec4u(0u, 1u, 2u, 3u) < vec4u(settings.channels);
    return select(vec4f(0.0), textureLoad(source, at, 0), is_there);
}

// It looks at the bits, since a driver may assume that no float is NaN.
fn is_finite(texel: vec4f) -> bool {
    return all((bitcast<vec4u>(texel) & vec4u(EXPONENT)) != vec4u(EXPONENT));
}

// An integer that is in the same order as the float.
fn rank(value: f32) -> u32 {
    let bits = bitcast<u32>(value);
    return select(bits | SIGN, ~bits, bits >= SIGN);
}

// Each invocation goes down a column, so that few of them contend for the findings.
@compute @workgroup_size(64)
fn measure(@builtin(global_invocation_id) id: vec3u) {
    let size = textureDimensions(source);
    if id.x >= size.x {
        return;
    }
    var inverted_least = 0u;
    var greatest = 0u;
    var not_finite = 0u;
    for (var y = 0u; y < size.y; y++) {
        let texel = load(vec2u(id.x, y));
        if !is_finite(texel) {
            not_finite++;
            continue;
        }
        for (var channel = 0u; channel < settings.channels; channel++) {
            inverted_least = max(inverted_least, ~rank(texel[channel]));
            greatest = max(greatest, rank(texel[channel]));
        }
    }
    atomicMax(&findings.inverted_least_rank, inverted_least);
    atomicMax(&findings.greatest_rank, greatest);
    atomicAdd(&findings.not_finite, not_finite);
}

fn pixel(texel: vec4f) -> vec4f {
    if !is_finite(texel) {
        return NOT_FINITE;
    }
    var shown = select(texel.rgb, texel.rrr, settings.channels == 1u);
    var alpha = 1.0;
    if settings.encoding == COLOR {
        let curved = 1.055 * pow(max(shown, vec3f(1e-6)), vec3f(1.0 / 2.4)) - 0.055;
        shown = select(curved, shown * 12.92, shown <= vec3f(0.0031308));
        alpha = select(1.0, saturate(texel.a), settings.channels == 4u);
    } else if settings.encoding == SIGNED {
        shown = shown / settings.signed_size * 0.5 + 0.5;
    }
    return vec4f(saturate(shown) * alpha, alpha);
}

@compute @workgroup_size(64)
fn encode(@builtin(global_invocation_id) id: vec3u) {
    if id.x < textureDimensions(source).x {
        textureStore(encoded, id.xy, pixel(load(id.xy)));
    }
}
