@group(0) @binding(4) var result: texture_storage_2d<rgba32float, write>;
@group(0) @binding(5) var source: texture_2d<f32>;

fn write_value(texel: vec2u) {
    let size = uniforms.size;
    if any(texel >= size) {
        return;
    }
    let nearest = nearest_site(texel);
    var at = texel;
    if nearest.is_found {
        let above = vec2u(nearest.column, (texel.y + size.y - nearest.height) % size.y);
        let below = vec2u(nearest.column, (texel.y + nearest.height) % size.y);
        let has_above = uniforms.wraps != 0u || nearest.height <= texel.y;
        at = select(below, above, has_above && textureLoad(mask, above, 0).x > 0.5);
    }
    textureStore(result, texel, textureLoad(source, at, 0));
}
