//! The noises of MaterialX as single instructions. Each gives the same bits as its WGSL.
//!
//! Their hash is Jenkins's lookup3, in three steps: `start`, `stir_round` and `finish`.

use super::{Call, cells::Cells, lanes::Lanes, noise::fade};
use fearless_simd::{Simd, dispatch};

type Triple<S> = [Lanes<S>; 3];

#[inline(always)]
fn rotate<S: Simd>(word: Lanes<S>, bits: u32) -> Lanes<S> {
    word.shift_left(bits) | word.shift_right(32 - bits)
}

#[inline(always)]
fn start<S: Simd>([x, y, z]: Triple<S>, words: u32) -> Triple<S> {
    let base = 0xdead_beef_u32 + 13 + 4 * words;
    [
        x.to_signed().wrapping_add(base),
        y.to_signed().wrapping_add(base),
        z.to_signed().wrapping_add(base),
    ]
}

#[inline(always)]
fn stir_round<S: Simd>([x, y, z]: Triple<S>, bits: [u32; 3]) -> Triple<S> {
    let a = x.wrapping_sub(z) ^ rotate(z, bits[0]);
    let c = z.wrapping_add(y);
    let b = y.wrapping_sub(a) ^ rotate(a, bits[1]);
    [
        a.wrapping_add(c),
        b.wrapping_add(a.wrapping_add(c)),
        c.wrapping_sub(b) ^ rotate(b, bits[2]),
    ]
}

#[inline(always)]
fn finish<S: Simd>([x, y, z]: Triple<S>) -> Lanes<S> {
    let first = (z ^ y).wrapping_sub(rotate(y, 14));
    let second = (x ^ first).wrapping_sub(rotate(first, 11));
    let third = (y ^ second).wrapping_sub(rotate(second, 25));
    let fourth = (first ^ third).wrapping_sub(rotate(third, 16));
    let fifth = (second ^ fourth).wrapping_sub(rotate(fourth, 4));
    let sixth = (third ^ fifth).wrapping_sub(rotate(fifth, 14));
    (fourth ^ sixth).wrapping_sub(rotate(sixth, 24))
}

#[inline(always)]
fn random<S: Simd>(state: Triple<S>) -> Lanes<S> {
    finish(state).unsigned_to_float() * (1.0 / 4_294_967_296.0)
}

/// The number of a cell with this many dimensions.
#[inline(always)]
pub(super) fn cell<S: Simd>([x, y, z]: Triple<S>, dimensions: u32) -> Lanes<S> {
    random(start([x.floor(), y.floor(), z.floor()], dimensions))
}

/// `size`, negated where a bit is set.
#[inline(always)]
fn signed<S: Simd>(size: f32, bits: Lanes<S>, bit: u32) -> Lanes<S> {
    (bits.shift_left(31 - bit) & 0x8000_0000_u32) | size
}

#[inline(always)]
fn ramp2<S: Simd>(x: Lanes<S>, y: Lanes<S>, shift: Lanes<S>) -> Triple<S> {
    let zero = x.filled(0.0);
    let bits = finish(start([x, y, zero], 2)).shift_right_by(shift);
    let first = signed(1.0, bits, 0);
    let second = signed(2.0, bits, 1);
    let straight = (bits & 4_u32).same_bits(0_u32);
    [
        straight.select(first, second),
        straight.select(second, first),
        zero,
    ]
}

#[inline(always)]
fn ramp3<S: Simd>(corner: Triple<S>, depth: Lanes<S>, shift: Lanes<S>) -> Triple<S> {
    let bits = finish(start(corner, 3)).shift_right_by(shift);
    let first = signed(1.0, bits, 0);
    let second = signed(1.0, bits, 1);
    let straight = (bits & 8_u32).same_bits(0_u32);
    let on_x = (bits & 13_u32).same_bits(12_u32);
    let on_y = (bits & 12_u32).same_bits(0_u32);
    let height = (second & (on_x | on_y).not()) * depth;
    [
        straight.select(first, second & on_x),
        straight.select(second & on_y, first),
        height,
    ]
}

/// The ramps of a square's corners, in the plane at `z` if the noise is solid.
#[inline(always)]
fn ramps<S: Simd, const SOLID: bool>(
    ramps: &mut [Lanes<S>],
    [x, y]: [Lanes<S>; 2],
    z: Lanes<S>,
    shift: Lanes<S>,
) {
    let layer = z.floor();
    let depth = z - z.floor();
    for (corner, ramp) in ramps.as_chunks_mut().0.iter_mut().enumerate() {
        let x = x + (corner % 2) as f32;
        let y = y + (corner / 2) as f32;
        *ramp = if SOLID {
            let near = ramp3([x, y, layer], depth, shift);
            let far = ramp3([x, y, layer + 1.0], depth - 1.0, shift);
            let share = fade(depth);
            [
                near[0].towards(far[0], share),
                near[1].towards(far[1], share),
                near[2].towards(far[2], share),
            ]
        } else {
            ramp2(x, y, shift)
        };
    }
}

/// The slope and the height of the ramps on each side of a square, blended at `y`.
#[inline(always)]
fn lines<S: Simd>(ramps: &[Lanes<S>; 12], y: Lanes<S>) -> [Lanes<S>; 4] {
    let share = fade(y);
    [
        ramps[0].towards(ramps[6], share),
        (ramps[1] * y + ramps[2]).towards(ramps[7] * (y - 1.0) + ramps[8], share),
        ramps[3].towards(ramps[9], share),
        (ramps[4] * y + ramps[5]).towards(ramps[10] * (y - 1.0) + ramps[11], share),
    ]
}

#[inline(always)]
fn along<S: Simd, const SOLID: bool>(lines: [Lanes<S>; 4], x: Lanes<S>) -> Lanes<S> {
    (lines[0] * x + lines[1]).towards(lines[2] * (x - 1.0) + lines[3], fade(x))
        * if SOLID { 0.982 } else { 0.6616 }
}

/// Its inputs are a place of two or three numbers, and the shift.
pub(super) fn perlin<const SOLID: bool, const INPUTS: usize>(call: &Call<'_>) {
    // If `y` is the same in every lane, the blend along it is shared between a cell's texels too.
    if !call.is_steady(call.operands.inputs[1]) {
        dispatch!(call.level, simd => {
            let mut cells = Cells::<_, 12>::new(simd, call, 2..INPUTS);
            call.map(simd, #[inline(always)] |inputs: [_; INPUTS]| {
                let x = inputs[0];
                let y = inputs[1];
                let z = inputs[2];
                let shift = inputs[INPUTS - 1];
                let cell = [x.floor(), y.floor()];
                cells.visit(cell, #[inline(always)] |cell, values| ramps::<_, SOLID>(values, cell, z, shift));
                [along::<_, SOLID>(lines(&cells.values, y - cell[1]), x - cell[0])]
            })
        })
    } else {
        dispatch!(call.level, simd => {
            let mut cells = Cells::<_, 4>::new(simd, call, 2..INPUTS);
            call.map(simd, #[inline(always)] |inputs: [_; INPUTS]| {
                let x = inputs[0];
                let y = inputs[1];
                let z = inputs[2];
                let shift = inputs[INPUTS - 1];
                let cell = [x.floor(), y.floor()];
                cells.visit(cell, #[inline(always)] |cell, values| {
                    let mut corners = [x; 12];
                    ramps::<_, SOLID>(&mut corners, cell, z, shift);
                    *values = lines(&corners, y - cell[1]);
                });
                [along::<_, SOLID>(cells.values, x - cell[0])]
            })
        })
    }
}

/// The points of the 9 squares around a cell, from its corner.
#[inline(always)]
fn scatter2<S: Simd>(points: &mut [Lanes<S>], [x, y]: [Lanes<S>; 2], jitter: Lanes<S>) {
    for (neighbour, point) in points.as_chunks_mut().0.iter_mut().enumerate() {
        let away = [(neighbour / 3) as f32 - 1.0, (neighbour % 3) as f32 - 1.0];
        let [a, b, c] = start([x + away[0], y + away[1], x.filled(0.0)], 3);
        *point = [
            (random([a, b, c]) - 0.5) * jitter + (away[0] + 0.5),
            (random([a, b, c.wrapping_add(1_u32)]) - 0.5) * jitter + (away[1] + 0.5),
        ];
    }
}

/// The points of the 27 cubes around a cell: from its corner along x and y, and from the plane
/// along z.
#[inline(always)]
fn scatter3<S: Simd>(
    points: &mut [Lanes<S>],
    [x, y]: [Lanes<S>; 2],
    z: Lanes<S>,
    jitter: Lanes<S>,
) {
    for (neighbour, point) in points.as_chunks_mut().0.iter_mut().enumerate() {
        let away = [
            (neighbour / 9) as f32 - 1.0,
            (neighbour / 3 % 3) as f32 - 1.0,
            (neighbour % 3) as f32 - 1.0,
        ];
        let state = start([x + away[0], y + away[1], z.floor() + away[2]], 4);
        let [a, b, c] = stir_round(stir_round(state, [4, 6, 8]), [16, 19, 4]);
        *point = [
            (random([a, b, c]) - 0.5) * jitter + (away[0] + 0.5),
            (random([a.wrapping_add(1_u32), b, c]) - 0.5) * jitter + (away[1] + 0.5),
            (random([a.wrapping_add(2_u32), b, c]) - 0.5) * jitter + (away[2] + 0.5)
                - (z - z.floor()),
        ];
    }
}

/// The way to the nearest point, or else the squared distances to the nearest three.
///
/// Its inputs are a place of two or three numbers, and the jitter. `VALUES` counts the numbers in
/// the points around it.
pub(super) fn worley<const NEAREST: bool, const INPUTS: usize, const VALUES: usize>(
    call: &Call<'_>,
) {
    dispatch!(call.level, simd => {
        let mut cells = Cells::<_, VALUES>::new(simd, call, 2..INPUTS);
        call.map(simd, #[inline(always)] |inputs: [_; INPUTS]| {
            let x = inputs[0];
            let y = inputs[1];
            let z = inputs[2];
            let jitter = inputs[INPUTS - 1];
            let cell = [x.floor(), y.floor()];
            let dimensions = INPUTS - 1;
            cells.visit(cell, #[inline(always)] |cell, points| match dimensions {
                2 => scatter2(points, cell, jitter),
                _ => scatter3(points, cell, z, jitter),
            });
            let (x, y, zero) = (x - cell[0], y - cell[1], x.filled(0.0));
            let (mut least, mut nearest) = ([x.filled(1e6); 3], [zero; 3]);
            for point in cells.values.chunks_exact(dimensions) {
                let x = point[0] - x;
                let y = point[1] - y;
                let z = if dimensions == 2 { zero } else { point[2] };
                let squared = if dimensions == 2 { x * x + y * y } else { x * x + y * y + z * z };
                let nearer = squared.less(least[0]);
                nearest = [
                    nearer.select(x, nearest[0]),
                    nearer.select(y, nearest[1]),
                    nearer.select(z, nearest[2]),
                ];
                let pushed = [squared.at_least(least[0]), squared.at_least(least[1])];
                least = [
                    squared.at_most(least[0]),
                    pushed[0].at_most(least[1]),
                    pushed[1].at_most(least[2]),
                ];
            }
            if NEAREST { nearest } else { least }
        })
    })
}
