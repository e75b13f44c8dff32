// The 4-connected regions of a mask, by a lock-free union-find. Only an image that wraps runs `join_borders` and `touch`.
//
// Two texels side by side can never be in different regions, so each such pair is one element, which halves the
// memory. To measure a box across a border, a second forest holds the pieces that regions fall into when they are cut
// at that border; those that touch only the low side are moved up by the image's size.

struct Uniforms {
    seed: u32,
    with_boxes: u32,
    port: u32,
}

@group(0) @binding(0) var<uniform> uniforms: Uniforms;
@group(0) @binding(1) var mask: texture_2d<f32>;
// Each pair's parent in the forest WHOLE, and then, for boxes, in CUT_X and CUT_Y.
@group(0) @binding(2) var<storage, read_write> forests: array<atomic<u32>>;
// Each root's least key, and then, for boxes, the borders that its piece touches: low x, high x, low y, high y.
@group(0) @binding(3) var<storage, read_write> marks: array<atomic<u32>>;
// Four for each root: the least and greatest x, then the least and greatest y.
@group(0) @binding(4) var<storage, read_write> boxes: array<atomic<u32>>;

const WHOLE = 0u;
const CUT_X = 1u;
const CUT_Y = 2u;

fn pairs() -> vec2u {
    let size = textureDimensions(mask);
    return vec2u((size.x + 1u) / 2u, size.y);
}

fn pair_count() -> u32 {
    return pairs().x * pairs().y;
}

fn pair_of(texel: vec2u) -> u32 {
    return texel.y * pairs().x + texel.x / 2u;
}

fn inside(texel: vec2u) -> bool {
    return all(texel < textureDimensions(mask)) && textureLoad(mask, texel, 0).x > 0.5;
}

fn find(forest: u32, pair: u32) -> u32 {
    let base = forest * pair_count();
    var at = pair;
    var parent = atomicLoad(&forests[base + at]);
    while parent != at {
        let grandparent = atomicLoad(&forests[base + parent]);
        if grandparent != parent {
            atomicStore(&forests[base + at], grandparent);
        }
        at = parent;
        parent = grandparent;
    }
    return at;
}

// Roots are ranked by a hash, which keeps the trees shallow whatever the shape and the order of work.
fn unite(forest: u32, first: vec2u, second: vec2u) {
    var a = find(forest, pair_of(first));
    var b = find(forest, pair_of(second));
    while a != b {
        let child = select(a, b, hash(a) < hash(b));
        let parent = a ^ b ^ child;
        if atomicCompareExchangeWeak(&forests[forest * pair_count() + child], child, parent).exchanged {
            return;
        }
        a = find(forest, a);
        b = find(forest, b);
    }
}

fn start(at: vec2u) {
    if any(at >= pairs()) {
        return;
    }
    let pair = at.y * pairs().x + at.x;
    atomicStore(&forests[pair], pair);
    atomicStore(&marks[pair], 0xffffffffu);
    if uniforms.with_boxes != 0u {
        atomicStore(&marks[pair_count() + pair], 0u);
        for (var side = 0u; side < 4u; side++) {
            atomicStore(&boxes[4u * pair + side], select(0u, 0xffffffffu, side % 2u == 0u));
        }
    }
}

fn join(at: vec2u) {
    let left = vec2u(2u * at.x, at.y);
    let right = left + vec2u(1u, 0u);
    let down = vec2u(0u, 1u);
    if inside(right) && inside(right + vec2u(1u, 0u)) {
        unite(WHOLE, right, right + vec2u(1u, 0u));
    }
    if (inside(left) && inside(left + down)) || (inside(right) && inside(right + down)) {
        unite(WHOLE, left, left + down);
    }
}

fn copy_forest(at: vec2u) {
    if all(at < pairs()) {
        let pair = at.y * pairs().x + at.x;
        let root = find(WHOLE, pair);
        atomicStore(&forests[CUT_X * pair_count() + pair], root);
        atomicStore(&forests[CUT_Y * pair_count() + pair], root);
    }
}

fn join_across(low: vec2u, high: vec2u, uncut: u32) {
    if inside(low) && inside(high) {
        unite(WHOLE, low, high);
        if uniforms.with_boxes != 0u {
            unite(uncut, low, high);
        }
    }
}

fn join_borders(along: u32) {
    let last = textureDimensions(mask) - 1u;
    join_across(vec2u(0u, along), vec2u(last.x, along), CUT_Y);
    join_across(vec2u(along, 0u), vec2u(along, last.y), CUT_X);
}

fn touch_at(texel: vec2u, forest: u32, border: u32) {
    if inside(texel) {
        atomicOr(&marks[pair_count() + find(forest, pair_of(texel))], border);
    }
}

fn touch(along: u32) {
    let last = textureDimensions(mask) - 1u;
    touch_at(vec2u(0u, along), CUT_X, 1u);
    touch_at(vec2u(last.x, along), CUT_X, 2u);
    touch_at(vec2u(along, 0u), CUT_Y, 4u);
    touch_at(vec2u(along, last.y), CUT_Y, 8u);
}

// Ranks a texel by the coarsest point that it covers of a grid that halves 16 times and ignores the resolution. So a
// region's least key is usually the same at any size. The grid is shifted off the lines where patterns have joints.
fn key_of(texel: vec2u) -> u32 {
    let size = textureDimensions(mask);
    let shift = vec2u(0x4f1bu, 0x9e37u);
    let before = ((texel << vec2u(16u)) + size - 1u) / size + shift - 1u;
    let last = (((texel + 1u) << vec2u(16u)) + size - 1u) / size + shift - 1u;
    let level = firstLeadingBit(before ^ last);
    var bits = reverseBits((last >> level) << level) >> vec2u(16u);
    bits = (bits | (bits << vec2u(8u))) & vec2u(0x00ff00ffu);
    bits = (bits | (bits << vec2u(4u))) & vec2u(0x0f0f0f0fu);
    bits = (bits | (bits << vec2u(2u))) & vec2u(0x33333333u);
    bits = (bits | (bits << vec2u(1u))) & vec2u(0x55555555u);
    return (bits.x << 1u) | bits.y;
}

fn measure(texel: vec2u) {
    if !inside(texel) {
        return;
    }
    let pair = pair_of(texel);
    let root = find(WHOLE, pair);
    let key = key_of(texel);
    if key < atomicLoad(&marks[root]) {
        atomicMin(&marks[root], key);
    }
    for (var axis = 0u; axis < 2u * uniforms.with_boxes; axis++) {
        let next = vec2u(1u - axis, axis);
        if !inside(texel - next) || !inside(texel + next) {
            let touched = (atomicLoad(&marks[pair_count() + find(CUT_X + axis, pair)]) >> (2u * axis)) & 3u;
            let place = texel[axis] + select(0u, textureDimensions(mask)[axis], touched == 1u);
            atomicMin(&boxes[4u * root + 2u * axis], place);
            atomicMax(&boxes[4u * root + 2u * axis + 1u], place);
        }
    }
}
