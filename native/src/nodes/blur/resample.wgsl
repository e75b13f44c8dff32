// One pass of a Gaussian blur: resamples an axis with normalised Gaussian weights, wrapping.

struct Uniforms {
    axis: u32,
    radius: u32,
    falloff: f32,
}

@group(0) @binding(0) var<uniform> uniforms: Uniforms;
@group(0) @binding(1) var source: texture_2d<f32>;
@group(0) @binding(2) var result: texture_storage_2d<rgba32float, write>;

fn resample(texel: vec2u) {
    let size = textureDimensions(result);
    if any(texel >= size) {
        return;
    }
    let along = vec2u(uniforms.axis) == vec2u(0u, 1u);
    let old = textureDimensions(source)[uniforms.axis];
    // The centre is kept as a fraction, because an `f32` is too coarse at the far end of a long axis.
    let numerator = (2u * texel[uniforms.axis] + 1u) * old;
    let denominator = 2u * size[uniforms.axis];
    let offset = f32(numerator % denominator) / f32(denominator) - 0.5;
    var at = (numerator / denominator + old - uniforms.radius % old) % old;
    var sum = vec4f(0.0);
    var total = 0.0;
    for (var tap = -i32(uniforms.radius); tap <= i32(uniforms.radius); tap++) {
        let away = f32(tap) - offset;
        let weight = exp(uniforms.falloff * away * away);
        sum += weight * textureLoad(source, select(texel, vec2u(at), along), 0);
        total += weight;
        at = select(at + 1u, 0u, at + 1u == old);
    }
    textureStore(result, texel, sum / total);
}
