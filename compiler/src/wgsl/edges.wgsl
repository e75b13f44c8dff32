// The reads of an image that does not wrap. `edges.rs` derives the others from these.

// One texel, or the nearest one of the border.
fn load_clamp(image: texture_2d<f32>, at: vec2i) -> vec4f {
    return textureLoad(image, clamp(at, vec2i(0), vec2i(textureDimensions(image)) - 1), 0);
}

fn sample_nearest_clamp(image: texture_2d<f32>, place: vec2f) -> vec4f {
    return load_clamp(image, vec2i(saturate(place) * vec2f(textureDimensions(image))));
}

fn sample_level_clamp(image: texture_2d<f32>, place: vec2f, wanted_level: i32) -> vec4f {
    let level = clamp(wanted_level, 0, i32(textureNumLevels(image)) - 1);
    let size = tg_level_size(image, level);
    let p = clamp(place * vec2f(size) - 0.5, vec2f(0.0), vec2f(size - 1));
    let low = vec2i(p);
    return tg_bilinear(image, low, min(low + 1, size - 1), p - floor(p), level);
}

// The size at which a level has its border. A constant is one texel that stands for a whole image.
fn tg_extent(image: texture_2d<f32>, level: i32) -> vec2f {
    let is_constant = all(textureDimensions(image) == vec2u(1u));
    return select(vec2f(tg_level_size(image, level)), resolution, is_constant);
}

// One texel, or zero beyond the border.
fn load_clear(image: texture_2d<f32>, at: vec2i) -> vec4f {
    let is_inside = all(at >= vec2i(0)) && all(at < vec2i(tg_extent(image, 0)));
    return select(vec4f(0.0), load_clamp(image, at), is_inside);
}

fn sample_nearest_clear(image: texture_2d<f32>, place: vec2f) -> vec4f {
    let is_inside = all(place >= vec2f(0.0)) && all(place < vec2f(1.0));
    return select(vec4f(0.0), sample_nearest_clamp(image, place), is_inside);
}

// A blend with zeros is the clamped read, times the share of the weights that falls inside.
fn sample_level_clear(image: texture_2d<f32>, place: vec2f, wanted_level: i32) -> vec4f {
    let size = tg_extent(image, clamp(wanted_level, 0, i32(textureNumLevels(image)) - 1));
    let inside = saturate(min(place, 1.0 - place) * size + 0.5);
    let share = inside.x * inside.y;
    return select(vec4f(0.0), sample_level_clamp(image, place, wanted_level) * share, share > 0.0);
}
