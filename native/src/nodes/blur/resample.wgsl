// One pass of a Gaussian blur: resamples an axis with normalised Gaussian weights.

struct Uniforms {
    axis: u32,
    radius: u32,
    falloff: f32,
    old_padding: u32,
    new_padding: u32,
    wraps: u32,
    clears: u32,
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
    let numerator = (2u * (texel[uniforms.axis] + uniforms.new_padding) + 1u) * (old + 2u * uniforms.old_padding);
    let denominator = 2u * (size[uniforms.axis] + 2u * uniforms.new_padding);
    let offset = f32(numerator % denominator) / f32(denominator) - 0.5;
    let wraps = uniforms.wraps != 0u;
    let centre = numerator / denominator;
    var at = i32(centre) - i32(uniforms.old_padding + uniforms.radius);
    if wraps {
        at = i32((centre + old - uniforms.radius % old) % old);
    }
    var sum = vec4f(0.0);
    var total = 0.0;
    for (var tap = -i32(uniforms.radius); tap <= i32(uniforms.radius); tap++) {
        let away = f32(tap) - offset;
        let weight = exp(uniforms.falloff * away * away);
        let inside = clamp(at, 0, i32(old) - 1);
        if inside == at || uniforms.clears == 0u {
            sum += weight * textureLoad(source, select(texel, vec2u(u32(inside)), along), 0);
        }
        total += weight;
        at = select(at + 1, 0, wraps && at + 1 == i32(old));
    }
    textureStore(result, texel, sum / total);
}
