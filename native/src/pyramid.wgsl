// One level of a pyramid: the area-weighted average of a source that is as large, or twice as large and maybe one more.

@group(0) @binding(0) var<uniform> size: vec2u;
@group(0) @binding(1) var source: texture_2d<f32>;
@group(0) @binding(2) var result: texture_storage_2d<rgba32float, write>;

fn shrink(texel: vec2u) {
    if any(texel >= size) {
        return;
    }
    // Lengths are counted in parts so small that old and new texels both cover a whole number of them.
    let old = textureDimensions(source);
    let start = texel * old;
    let end = start + old;
    var sum = vec4f(0.0);
    for (var y = start.y / size.y; y * size.y < end.y; y++) {
        for (var x = start.x / size.x; x * size.x < end.x; x++) {
            let at = vec2u(x, y);
            let share = vec2f(min(at * size + size, end) - max(at * size, start)) / vec2f(old);
            sum += share.x * share.y * textureLoad(source, at, 0);
        }
    }
    textureStore(result, texel, sum);
}
