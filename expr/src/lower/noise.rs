//! Noise in 0..1 over two or three axes. Integer hashes make every machine pick the same gradients.

use std::array::from_fn;

use super::machine::{Machine, Scalar, sum};
use crate::operation::Operation;

const MAX_OCTAVES: u8 = 12;
/// Large odd numbers, one for each axis, that spread neighbouring cells apart before hashing.
const STRIDES: [u32; 3] = [0x9e37_79b1, 0x85eb_ca77, 0xc2b2_ae3d];
/// Keeps the cell at the origin from hashing to zero.
const SALT: u32 = 0x68e3_1da4;

pub(super) fn value<'a, M: Machine, const AXES: usize>(
    place: [Scalar<'a, M>; AXES],
) -> Scalar<'a, M> {
    lattice(place, |hash, _| {
        as_number(hash.with_bits(Operation::ShiftBits, 8))
    }) * (1.0 / 16_777_216.0)
}

pub(super) fn perlin<'a, M: Machine, const AXES: usize>(
    place: [Scalar<'a, M>; AXES],
) -> Scalar<'a, M> {
    (lattice(place, ramp) * (1.4 / gradient_steps(AXES)) + 0.5).saturate()
}

pub(super) fn simplex<'a, M: Machine, const AXES: usize>(
    place: [Scalar<'a, M>; AXES],
) -> Scalar<'a, M> {
    let (skew, unskew) = if AXES == 2 {
        (0.366_025_42, 0.211_324_87)
    } else {
        (1.0 / 3.0, 1.0 / 6.0)
    };
    let number = |number| place[0].number(number);
    let shift = sum(AXES, |axis| place[axis]) * skew;
    let cell = place.map(|along| (along + shift).floor());
    let back = sum(AXES, |axis| cell[axis]) * unskew;
    let inside: [_; AXES] = from_fn(|axis| place[axis] - (cell[axis] - back));
    // The path through the corners steps along the axes from the farthest travelled to the least. Ties go to the first.
    let ahead: [_; AXES] = from_fn(|axis| {
        sum(AXES - 1, |index| {
            if index < axis {
                inside[index]
                    .less(inside[axis])
                    .select(number(0.0), number(1.0))
            } else {
                inside[axis].less(inside[index + 1]).indicator()
            }
        })
    });
    let total = sum(AXES + 1, |corner| {
        let step = |from: Scalar<'a, M>, axis: usize, size: f32| match corner {
            0 => from,
            _ if corner == AXES => from + size,
            _ => {
                from + ahead[axis]
                    .less(number(corner as f32))
                    .select(number(size), number(0.0))
            }
        };
        let offset = from_fn(|axis| {
            let offset = step(inside[axis], axis, -1.0);
            if corner == 0 {
                offset
            } else {
                offset + corner as f32 * unskew
            }
        });
        let hash = hash::<M, AXES>(from_fn(|axis| key(step(cell[axis], axis, 1.0), axis)));
        let reach = (number(0.5) - sum(AXES, |axis| offset[axis] * offset[axis])).max(number(0.0));
        let squared = reach * reach;
        squared * squared * ramp::<M, AXES>(hash, offset)
    });
    (total * (70.0 / gradient_steps(AXES)) + 0.5).saturate()
}

/// Octaves of Perlin noise, each at twice the frequency and half the weight. `octaves` is a whole number.
pub(super) fn fbm<'a, M: Machine>(
    mut place: [Scalar<'a, M>; 2],
    octaves: Scalar<'a, M>,
) -> Scalar<'a, M> {
    let mut total = perlin(place);
    let mut weights = octaves.number(1.0);
    let mut weight = 1.0;
    for octave in (1..MAX_OCTAVES).map(f32::from) {
        // An unknown count takes every octave, and gives those beyond it no weight.
        if octaves.known().is_some_and(|known| known <= octave) {
            break;
        }
        // The offsets keep the octaves' lattices from lining up.
        place = [place[0] * 2.0 + 0.37, place[1] * 2.0 + 0.61];
        weight *= 0.5;
        let share = octaves
            .number(octave)
            .less(octaves)
            .select(octaves.number(weight), octaves.number(0.0));
        total = total + perlin(place) * share;
        weights = weights + share;
    }
    total / weights
}

/// Blends what `corner` makes of each corner's hash and of the offset from that corner.
fn lattice<'a, M: Machine, const AXES: usize>(
    place: [Scalar<'a, M>; AXES],
    corner: impl Fn(Scalar<'a, M>, [Scalar<'a, M>; AXES]) -> Scalar<'a, M>,
) -> Scalar<'a, M> {
    let cell = place.map(Scalar::floor);
    let inside: [_; AXES] = from_fn(|axis| place[axis] - cell[axis]);
    let near: [_; AXES] = from_fn(|axis| (key(cell[axis], axis), inside[axis]));
    let far: [_; AXES] = from_fn(|axis| {
        (
            near[axis].0.with_bits(Operation::AddBits, STRIDES[axis]),
            inside[axis] - 1.0,
        )
    });
    let mut values = [place[0]; 8];
    for (index, value) in values[..1 << AXES].iter_mut().enumerate() {
        let sides: [_; AXES] = from_fn(|axis| {
            if index & (1 << axis) == 0 {
                near[axis]
            } else {
                far[axis]
            }
        });
        *value = corner(
            hash(sides.map(|(key, _)| key)),
            sides.map(|(_, offset)| offset),
        );
    }
    for (axis, t) in inside.into_iter().enumerate() {
        let fade = t * t * t * (t * (t * 6.0 - 15.0) + 10.0);
        for index in 0..1 << (AXES - 1 - axis) {
            values[index] = values[2 * index].mix(values[2 * index + 1], fade);
        }
    }
    values[0]
}

/// What a cell's coordinate on one axis adds to its hash.
fn key<M: Machine>(cell: Scalar<'_, M>, axis: usize) -> Scalar<'_, M> {
    let key = cell
        .unary(Operation::Cell)
        .with_bits(Operation::MultiplyBits, STRIDES[axis]);
    if axis == 0 {
        key.with_bits(Operation::AddBits, SALT)
    } else {
        key
    }
}

fn hash<M: Machine, const AXES: usize>(keys: [Scalar<'_, M>; AXES]) -> Scalar<'_, M> {
    keys[1..]
        .iter()
        .fold(keys[0], |total, &key| total.binary(Operation::AddBits, key))
        .unary(Operation::Hash)
}

/// How many values each component of a gradient can take, when the axes share a hash's bits.
fn gradient_steps(axes: usize) -> f32 {
    (1_u32 << (32 / axes)) as f32
}

/// The height, at an offset, of the slope that a hash picks. It is too large by a factor of `gradient_steps`, which
/// the caller divides out once.
fn ramp<'a, M: Machine, const AXES: usize>(
    hash: Scalar<'a, M>,
    offset: [Scalar<'a, M>; AXES],
) -> Scalar<'a, M> {
    let bits = 32 / AXES as u32;
    sum(AXES, |axis| {
        let mut field = hash;
        if axis < AXES - 1 {
            field = field.with_bits(Operation::ShiftBits, 32 - bits * (axis as u32 + 1));
        }
        if axis > 0 {
            field = field.with_bits(Operation::MaskBits, (1 << bits) - 1);
        }
        (as_number(field) - (gradient_steps(AXES) - 1.0) * 0.5) * offset[axis]
    })
}

fn as_number<M: Machine>(bits: Scalar<'_, M>) -> Scalar<'_, M> {
    bits.unary(Operation::BitsAsNumber)
}
