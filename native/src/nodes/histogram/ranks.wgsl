// Histograms by atomic counts, and the curve from one image's values to their ranks or to another's values.

struct Uniforms {
    // 0 for the image and 1 for the reference. For `write_curve`, the last that was counted.
    image: u32,
    channels: u32,
    has_alpha: u32,
    are_together: u32,
}

@group(0) @binding(0) var<uniform> uniforms: Uniforms;
@group(0) @binding(1) var source: texture_2d<f32>;
// For each image and histogram: the order of the least value, inverted, so that all starts as 0; that of the
// greatest; and for each edge of a bin, how many values lie below it.
@group(0) @binding(2) var<storage, read_write> counts: array<atomic<u32>>;
@group(0) @binding(3) var curve: texture_storage_2d<rgba32float, write>;

const BINS = 4096u;
const LENGTH = BINS + 3u;

fn start_of(image: u32, channel: u32) -> u32 {
    let is_shared = uniforms.are_together != 0u || channel >= uniforms.channels;
    return (4u * image + select(channel, 0u, is_shared)) * LENGTH;
}

// A word that is ordered as the floats are.
fn order_of(value: f32) -> u32 {
    let bits = bitcast<u32>(value);
    return select(bits | 0x80000000u, ~bits, bits >= 0x80000000u);
}

fn value_of(order: u32) -> f32 {
    return bitcast<f32>(select(~order, order & 0x7fffffffu, order >= 0x80000000u));
}

// The least and the greatest value, or two zeros.
fn bounds(start: u32) -> vec2f {
    let greatest = atomicLoad(&counts[start + 1u]);
    if greatest == 0u {
        return vec2f(0.0);
    }
    return vec2f(value_of(~atomicLoad(&counts[start])), value_of(greatest));
}

fn below(start: u32, edge: u32) -> u32 {
    return atomicLoad(&counts[start + 2u + edge]);
}

fn is_counted(value: vec4f, channel: u32) -> bool {
    // A driver may assume that floats are finite, so the test is on their bits.
    let is_finite = (bitcast<u32>(value[channel]) & 0x7f800000u) != 0x7f800000u;
    return is_finite && (uniforms.has_alpha == 0u || value.a >= 0.5);
}

fn clear(word: u32) {
    if word < 8u * LENGTH {
        atomicStore(&counts[word], 0u);
    }
}

fn raise(word: u32, order: u32) {
    if order > atomicLoad(&counts[word]) {
        atomicMax(&counts[word], order);
    }
}

fn bound(texel: vec2u) {
    if any(texel >= textureDimensions(source)) {
        return;
    }
    let value = textureLoad(source, texel, 0);
    for (var channel = 0u; channel < uniforms.channels; channel++) {
        if is_counted(value, channel) {
            let start = start_of(uniforms.image, channel);
            raise(start, ~order_of(value[channel]));
            raise(start + 1u, order_of(value[channel]));
        }
    }
}

fn count(texel: vec2u) {
    if any(texel >= textureDimensions(source)) {
        return;
    }
    let value = textureLoad(source, texel, 0);
    for (var channel = 0u; channel < uniforms.channels; channel++) {
        if is_counted(value, channel) {
            let start = start_of(uniforms.image, channel);
            let range = bounds(start);
            let bin = u32((value[channel] - range.x) * (f32(BINS) / max(range.y - range.x, 1e-30)));
            atomicAdd(&counts[start + 3u + min(bin, BINS - 1u)], 1u);
        }
    }
}

fn accumulate(histogram: u32) {
    if histogram >= 4u {
        return;
    }
    let start = (4u * uniforms.image + histogram) * LENGTH;
    var sum = 0u;
    for (var edge = 1u; edge <= BINS; edge++) {
        sum += below(start, edge);
        atomicStore(&counts[start + 2u + edge], sum);
    }
}

fn value_at(start: u32, rank: f32) -> f32 {
    let wanted = rank * f32(below(start, BINS));
    var bin = 0u;
    for (var stride = BINS / 2u; stride > 0u; stride /= 2u) {
        bin += select(0u, stride, f32(below(start, bin + stride)) < wanted);
    }
    let inside = below(start, bin + 1u) - below(start, bin);
    let share = (wanted - f32(below(start, bin))) / f32(max(inside, 1u));
    let range = bounds(start);
    return range.x + (range.y - range.x) * ((f32(bin) + share) / f32(BINS));
}

fn curve_at(channel: u32, position: u32) -> f32 {
    let start = start_of(0u, channel);
    let range = bounds(start);
    if position < 2u {
        return range[position];
    }
    var rank = 0.5;
    if range.y > range.x {
        rank = f32(below(start, position - 2u)) / f32(below(start, BINS));
    }
    if uniforms.image == 0u {
        return rank;
    }
    return value_at(start_of(1u, channel), rank);
}

fn write_curve(position: u32) {
    if position < LENGTH {
        let value = vec4f(curve_at(0u, position), curve_at(1u, position), curve_at(2u, position), curve_at(3u, position));
        textureStore(curve, vec2u(position, 0u), value);
    }
}
