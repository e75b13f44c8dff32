@group(0) @binding(5) var result: texture_storage_2d<rgba32float, write>;

fn describe(texel: vec2u) -> vec2f {
    let root = find(WHOLE, pair_of(texel));
    if uniforms.port == 0u {
        let bits = hash(hash(atomicLoad(&marks[root])) ^ hash(uniforms.seed + 0x9e3779b9u));
        return vec2f(f32((bits >> 8u) + 1u) / 16777216.0);
    }
    let size = textureDimensions(mask);
    let least = vec2u(atomicLoad(&boxes[4u * root]), atomicLoad(&boxes[4u * root + 2u]));
    let greatest = vec2u(atomicLoad(&boxes[4u * root + 1u]), atomicLoad(&boxes[4u * root + 3u]));
    let span = min(greatest - least + 1u, size);
    let corner = select(least % size, vec2u(0u), span == size);
    switch uniforms.port {
        case 1u: {
            return (vec2f((texel + size - corner) % size) + 0.5) / vec2f(span);
        }
        case 2u: {
            return vec2f((2u * corner + span) % (2u * size)) / vec2f(2u * size);
        }
        default: {
            return vec2f(span) / vec2f(size);
        }
    }
}

fn write_region(texel: vec2u) {
    if all(texel < textureDimensions(mask)) {
        var value = vec2f(0.0);
        if inside(texel) {
            value = describe(texel);
        }
        textureStore(result, texel, vec4f(value, 0.0, 0.0));
    }
}
