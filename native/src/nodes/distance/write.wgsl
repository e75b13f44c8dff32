@group(0) @binding(4) var result: texture_storage_2d<r32float, write>;

fn write_distance(texel: vec2u) {
    if any(texel >= uniforms.size) {
        return;
    }
    let header = entry(texel.y, 0u);
    var value = 1.0;
    if header.y > 0u {
        let column = select(texel.x, texel.x + uniforms.size.x, texel.x < header.x) - header.x;
        var low = 1u;
        var high = header.y;
        while low < high {
            let middle = (low + high + 1u) / 2u;
            if entry(texel.y, middle).y <= column {
                low = middle;
            } else {
                high = middle - 1u;
            }
        }
        let site = entry(texel.y, low).x;
        let squared = parabola(site, height_at(texel.y, header.x + site), column);
        if squared == 0u {
            value = 0.0;
        } else if sqrt(f32(squared)) < uniforms.range {
            value = sqrt(f32(squared)) / uniforms.range;
        }
    }
    textureStore(result, texel, vec4f(value));
}
