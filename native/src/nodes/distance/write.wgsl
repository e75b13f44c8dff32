@group(0) @binding(4) var result: texture_storage_2d<r32float, write>;

fn write_distance(texel: vec2u) {
    if any(texel >= uniforms.size) {
        return;
    }
    let nearest = nearest_site(texel);
    var value = 1.0;
    if nearest.is_found && nearest.squared == 0u {
        value = 0.0;
    } else if nearest.is_found && sqrt(f32(nearest.squared)) < uniforms.range {
        value = sqrt(f32(nearest.squared)) / uniforms.range;
    }
    textureStore(result, texel, vec4f(value));
}
