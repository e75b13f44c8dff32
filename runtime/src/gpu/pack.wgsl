// Makes one word of a map's bytes in each invocation. It does no arithmetic on floats, so every
// driver gives the same codes.

struct Lane {
    kind: u32,
    channel: u32,
    // Where its steps start.
    first_step: u32,
    // Its code, if it is a constant.
    code: u32,
}

struct Strip {
    width: u32,
    first_row: u32,
    words_per_row: u32,
    lane_count: u32,
    code_bytes: u32,
    @align(16) lanes: array<Lane, 4>,
}

// Each of these starts at 0 and only grows.
struct Findings {
    not_finite: atomic<u32>,
    // How far the bits of the least alpha are below those of 1.
    least_alpha_below_one: atomic<u32>,
}

@group(0) @binding(0) var<uniform> strip: Strip;
@group(0) @binding(1) var<storage, read> steps: array<u32>;
@group(0) @binding(2) var<storage, read_write> findings: Findings;
@group(0) @binding(3) var<storage, read_write> words: array<u32>;
@group(0) @binding(4) var source: texture_2d<f32>;

const CONSTANT = 0u;
const ALPHA = 3u;
const ONE = 0x3f800000u;
const INFINITY = 0x7f800000u;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let codes_per_word = 4u / strip.code_bytes;
    var word = 0u;
    for (var slot = 0u; slot < codes_per_word; slot++) {
        let position = id.x * codes_per_word + slot;
        let x = position / strip.lane_count;
        if x >= strip.width {
            break;
        }
        var code = code_at(vec2u(x, strip.first_row + id.y), position % strip.lane_count);
        if strip.code_bytes == 2u {
            // The high byte goes first.
            code = (code >> 8u) | ((code & 0xffu) << 8u);
        }
        word |= code << (8u * strip.code_bytes * slot);
    }
    words[id.y * strip.words_per_row + id.x] = word;
}

fn code_at(texel: vec2u, index: u32) -> u32 {
    let lane = strip.lanes[index];
    if lane.kind == CONSTANT {
        return lane.code;
    }
    let bits = clamp_bits(bitcast<u32>(textureLoad(source, texel, 0)[lane.channel]));
    if index == ALPHA {
        note_alpha(bits);
    }

    // Count the steps at or below the value, a bit of the count at a time.
    var count = 0u;
    for (var bit = 1u << (8u * strip.code_bytes - 1u); bit > 0u; bit >>= 1u) {
        if steps[lane.first_step + count + bit - 1u] <= bits {
            count += bit;
        }
    }
    return count;
}

// Brings a float into 0..1. One that is not finite is noted, and becomes 0.
fn clamp_bits(bits: u32) -> u32 {
    if (bits & INFINITY) == INFINITY {
        atomicOr(&findings.not_finite, 1u);
        return 0u;
    }
    let is_negative = (bits >> 31u) == 1u;
    return select(min(bits, ONE), 0u, is_negative);
}

// Looking first spares nearly every texel a write to the one place.
fn note_alpha(bits: u32) {
    if ONE - bits > atomicLoad(&findings.least_alpha_below_one) {
        atomicMax(&findings.least_alpha_below_one, ONE - bits);
    }
}
