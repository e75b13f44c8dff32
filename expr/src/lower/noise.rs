//! Noise in 0..1 over two or three axes.
//!
//! Space is cut into cells, and each corner of a cell has a hash of its coordinates. Value noise
//! blends the hashes themselves. The others read a gradient from each hash, and blend the heights
//! that the gradients reach at the point. The hashes are integers, so every machine picks the same
//! gradients.
//!
//! The kernels' prelude has two-dimensional Perlin noise again, as `expr_perlin`, and a test holds
//! the two to the same bits.

use std::array::from_fn;

use texgraph_maths::{CELL_STRIDES, EXPRESSION_SALT};

use super::machine::{Float, Machine, Scalar, sum};
use crate::operation::Operation;

type Point<'a, M, const AXES: usize> = [Scalar<'a, M>; AXES];

const MAX_OCTAVES: u8 = 12;
/// Each octave is moved by this much, so that the octaves' cells do not line up.
const OCTAVE_SHIFT: [f64; 2] = [0.37, 0.61];
/// These spread the blended heights over 0..1.
const PERLIN_SCALE: f64 = 1.4;
const SIMPLEX_SCALE: f64 = 70.0;
/// Into and out of the skewed space of simplex noise. In two dimensions they are `(√3 - 1) / 2` and
/// `(3 - √3) / 6`.
const SKEWS_2D: (f64, f64) = (0.366_025_403_784_438_65, 0.211_324_865_405_187_13);
const SKEWS_3D: (f64, f64) = (1.0 / 3.0, 1.0 / 6.0);
/// Brings [`top_bits`] below 1.
const TOP_BITS_SCALE: f64 = 1.0 / 16_777_216.0;
const RANDOM_STEPS: f64 = 65_536.0;

pub(super) fn value<'a, M: Machine, const AXES: usize>(point: Point<'a, M, AXES>) -> Scalar<'a, M> {
    blend_corners(point, |hash, _| top_bits(hash)) * TOP_BITS_SCALE
}

/// A number from 0 up to 1 that depends on all of some numbers, and on their order.
///
/// Each is first rounded to a multiple of 1 / [`RANDOM_STEPS`]. Hashing its bits instead would turn
/// every difference in rounding between two back ends into another picture.
pub(super) fn random<'a, M: Machine>(
    machine: &'a M,
    numbers: impl Iterator<Item = Scalar<'a, M>>,
) -> Scalar<'a, M> {
    let lane = machine.bits(0);
    let mut state = Scalar { machine, lane };
    for number in numbers {
        let steps = (number * RANDOM_STEPS + 0.5).floor();
        let whole = (steps * (1.0 / RANDOM_STEPS)).floor();
        let fraction = steps - whole * RANDOM_STEPS;
        state = hash([state, key(whole, 0), key(fraction, 1)]);
    }
    top_bits(state) * TOP_BITS_SCALE
}

/// The top 24 bits of a hash, which an `f32` holds exactly.
fn top_bits<M: Machine>(hash: Scalar<'_, M>) -> Scalar<'_, M> {
    as_number(hash.with_bits(Operation::ShiftBits, 8))
}

pub(super) fn perlin<M: Machine, const AXES: usize>(point: Point<'_, M, AXES>) -> Scalar<'_, M> {
    if AXES == 2 && point[0].machine.has_perlin() {
        return point[0].binary(Operation::Perlin, point[1]).saturate();
    }
    unclamped_perlin(point).saturate()
}

/// The meaning of [`Operation::Perlin`].
pub(crate) fn perlin_of_numbers<F: Float>(x: F, y: F) -> F {
    let machine = F::Evaluator::default();
    let point = [x, y].map(|along| Scalar::new(&machine, along.into()));
    F::nearest(unclamped_perlin(point).known().unwrap_or(f64::NAN))
}

fn unclamped_perlin<M: Machine, const AXES: usize>(point: Point<'_, M, AXES>) -> Scalar<'_, M> {
    blend_corners(point, gradient_height) * (PERLIN_SCALE / gradient_steps(AXES)) + 0.5
}

/// Octaves of Perlin noise, each at twice the frequency and half the weight of the one before.
/// `octaves` is a whole number.
pub(super) fn fbm<'a, M: Machine>(
    mut point: Point<'a, M, 2>,
    octaves: Scalar<'a, M>,
) -> Scalar<'a, M> {
    let mut total = perlin(point);
    let mut total_weight = octaves.number(1.0);
    let mut full_weight = 1.0;
    for octave in (1..MAX_OCTAVES).map(f64::from) {
        if octaves.known().is_some_and(|known| known <= octave) {
            break;
        }
        point = from_fn(|axis| point[axis] * 2.0 + OCTAVE_SHIFT[axis]);
        full_weight *= 0.5;
        // An unknown count takes every octave, and gives those beyond it no weight.
        let is_wanted = octaves.number(octave).less(octaves);
        let weight = is_wanted.select_numbers(full_weight, 0.0);
        total = total + perlin(point) * weight;
        total_weight = total_weight + weight;
    }
    total / total_weight
}

/// Simplex noise skews space so that its triangles or tetrahedra fit into square cells. The corners
/// of the one around the point lie on a path across its cell, which steps once along each axis.
pub(super) fn simplex<'a, M: Machine, const AXES: usize>(
    point: Point<'a, M, AXES>,
) -> Scalar<'a, M> {
    let number = |number| point[0].number(number);
    let (skew, unskew) = if AXES == 2 { SKEWS_2D } else { SKEWS_3D };

    // Find the cell in skewed space, and the offset from its first corner in ordinary space.
    let shift = sum(AXES, |axis| point[axis]) * skew;
    let cell = point.map(|along| (along + shift).floor());
    let shift_back = sum(AXES, |axis| cell[axis]) * unskew;
    let inside: [_; AXES] = from_fn(|axis| point[axis] - (cell[axis] - shift_back));
    let turns: [_; AXES] = from_fn(|axis| steps_before(inside, axis));

    let total = sum(AXES + 1, |corner| {
        // Adds `size` if the path has stepped along this axis by the time it reaches this corner.
        let step = |from: Scalar<'a, M>, axis: usize, size: f64| {
            if corner == 0 {
                from
            } else if corner == AXES {
                from + size
            } else {
                let has_stepped = turns[axis].less(number(corner as f64));
                from + has_stepped.select_numbers(size, 0.0)
            }
        };
        let offset = from_fn(|axis| {
            let offset = step(inside[axis], axis, -1.0);
            if corner == 0 {
                offset
            } else {
                offset + corner as f64 * unskew
            }
        });
        let hash = hash::<M, AXES>(from_fn(|axis| key(step(cell[axis], axis, 1.0), axis)));

        // A corner's part fades to nothing before it reaches the next simplex.
        let distance_squared = sum(AXES, |axis| offset[axis] * offset[axis]);
        let falloff = (number(0.5) - distance_squared).max(number(0.0));
        let squared = falloff * falloff;
        squared * squared * gradient_height::<M, AXES>(hash, offset)
    });
    (total * (SIMPLEX_SCALE / gradient_steps(AXES)) + 0.5).saturate()
}

/// How many steps the path takes before the one along `axis`. It takes the axes from the greatest
/// offset to the least, and a tie goes to the earlier axis.
fn steps_before<M: Machine, const AXES: usize>(
    inside: Point<'_, M, AXES>,
    axis: usize,
) -> Scalar<'_, M> {
    sum(AXES - 1, |other| {
        if other < axis {
            inside[other].less(inside[axis]).select_numbers(0.0, 1.0)
        } else {
            inside[axis].less(inside[other + 1]).indicator()
        }
    })
}

/// Blends what `corner_value` makes of each corner's hash and of the offset from that corner.
fn blend_corners<'a, M: Machine, const AXES: usize>(
    point: Point<'a, M, AXES>,
    corner_value: impl Fn(Scalar<'a, M>, Point<'a, M, AXES>) -> Scalar<'a, M>,
) -> Scalar<'a, M> {
    // On each axis, find the key and the offset for the cell's near side and for its far side.
    let cell = point.map(Scalar::floor);
    let inside: [_; AXES] = from_fn(|axis| point[axis] - cell[axis]);
    let near_keys: [_; AXES] = from_fn(|axis| key(cell[axis], axis));
    let far_keys =
        from_fn(|axis| near_keys[axis].with_bits(Operation::AddBits, CELL_STRIDES[axis]));
    let keys = [near_keys, far_keys];
    let offsets = [inside, inside.map(|offset| offset - 1.0)];

    // Bit `axis` of a corner's index is its side on that axis.
    let mut values = [point[0]; 8];
    for (corner, value) in values[..1 << AXES].iter_mut().enumerate() {
        let side = |axis: usize| (corner >> axis) & 1;
        let hash = hash::<M, AXES>(from_fn(|axis| keys[side(axis)][axis]));
        *value = corner_value(hash, from_fn(|axis| offsets[side(axis)][axis]));
    }

    // Blending along an axis halves the values that are left.
    for (axis, t) in inside.into_iter().enumerate() {
        let fade = t * t * t * (t * (t * 6.0 - 15.0) + 10.0);
        for pair in 0..1 << (AXES - 1 - axis) {
            values[pair] = values[2 * pair].mix(values[2 * pair + 1], fade);
        }
    }
    values[0]
}

/// What a cell's coordinate on one axis adds to the word that is hashed.
fn key<M: Machine>(cell: Scalar<'_, M>, axis: usize) -> Scalar<'_, M> {
    let integer = cell.unary(Operation::Cell);
    let key = integer.with_bits(Operation::MultiplyBits, CELL_STRIDES[axis]);
    if axis == 0 {
        key.with_bits(Operation::AddBits, EXPRESSION_SALT)
    } else {
        key
    }
}

fn hash<M: Machine, const AXES: usize>(keys: [Scalar<'_, M>; AXES]) -> Scalar<'_, M> {
    let mut total = keys[0];
    for &key in &keys[1..] {
        total = total.binary(Operation::AddBits, key);
    }
    total.unary(Operation::Hash)
}

/// How many values each component of a gradient can take, when the axes share a hash's bits.
fn gradient_steps(axes: usize) -> f64 {
    (1_u32 << (32 / axes)) as f64
}

/// The height that the gradient which a hash picks reaches at an offset. It is too large by a
/// factor of [`gradient_steps`], which the caller divides out once.
fn gradient_height<'a, M: Machine, const AXES: usize>(
    hash: Scalar<'a, M>,
    offset: Point<'a, M, AXES>,
) -> Scalar<'a, M> {
    let bits_per_axis = 32 / AXES as u32;
    let middle = (gradient_steps(AXES) - 1.0) * 0.5;
    sum(AXES, |axis| {
        // The first axis takes the top bits, which need no mask. The last takes the bottom ones.
        let mut bits = hash;
        if axis < AXES - 1 {
            bits = bits.with_bits(Operation::ShiftBits, 32 - bits_per_axis * (axis as u32 + 1));
        }
        if axis > 0 {
            bits = bits.with_bits(Operation::MaskBits, (1 << bits_per_axis) - 1);
        }
        (as_number(bits) - middle) * offset[axis]
    })
}

fn as_number<M: Machine>(bits: Scalar<'_, M>) -> Scalar<'_, M> {
    bits.unary(Operation::BitsAsNumber)
}
