//! What the noises have in common: the hashes of cells, and the blend between a cell's corners.
//! Value noise, which is no more than that, is here too.

use crate::tape::simd::{Call, cells::Cells, lanes::Lanes};
use fearless_simd::{Simd, dispatch};
use texgraph_maths::{CELL_STRIDES, Word, hash};

/// The prelude's `value_noise`.
pub(super) fn value_noise(call: &Call<'_>) {
    dispatch!(call.level, simd => {
        let mut cells = Cells::<_, 4>::new(simd, call, 2..5);
        call.map(simd, #[inline(always)] |[x, y, columns, rows, seed]| {
            let cell = [x.floor(), y.floor()];
            cells.visit(cell, #[inline(always)] |cell, values| {
                let hashes = wrapped_corners(cell, [columns, rows], seed);
                for (value, bits) in values.iter_mut().zip(hashes) {
                    *value = unit(bits);
                }
            });
            [blend(cells.values, fade(x - cell[0]), fade(y - cell[1]))]
        })
    })
}

/// Interpolates between the values at a cell's corners, which are in reading order.
#[inline(always)]
pub(super) fn blend<S: Simd>(corners: [Lanes<S>; 4], across: Lanes<S>, down: Lanes<S>) -> Lanes<S> {
    let top = corners[0].towards(corners[1], across);
    let bottom = corners[2].towards(corners[3], across);
    top.towards(bottom, down)
}

#[inline(always)]
pub(crate) fn fade<S: Simd>(t: Lanes<S>) -> Lanes<S> {
    t * t * t * (t * (t * 6.0 - 15.0) + 10.0)
}

/// The hashes of a cell's corners, in reading order, in a lattice that repeats every `period`.
#[inline(always)]
pub(super) fn wrapped_corners<S: Simd>(
    cell: [Lanes<S>; 2],
    period: [Lanes<S>; 2],
    seed: Lanes<S>,
) -> [Lanes<S>; 4] {
    let x = wrap_cell(cell[0], period[0]);
    let y = wrap_cell(cell[1], period[1]);
    let left = column_key(x);
    let right = column_key(next_cell(x, period[0]));
    let top = row_key(y);
    let bottom = row_key(next_cell(y, period[1]));
    [
        hash_cell(left, top, seed),
        hash_cell(right, top, seed),
        hash_cell(left, bottom, seed),
        hash_cell(right, bottom, seed),
    ]
}

#[inline(always)]
pub(super) fn wrap_cell<S: Simd>(cell: Lanes<S>, period: Lanes<S>) -> Lanes<S> {
    cell - period * ((cell + 0.5) * (period.filled(1.0) / period)).floor()
}

/// The cell after one that is already wrapped, which is 0 at the end of the period.
#[inline(always)]
fn next_cell<S: Simd>(cell: Lanes<S>, period: Lanes<S>) -> Lanes<S> {
    let next = cell + 1.0;
    next & period.less_equal(next).not()
}

/// What a cell's column adds to the word that is hashed.
#[inline(always)]
pub(super) fn column_key<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    x.to_signed().wrapping_mul(CELL_STRIDES[0])
}

/// What a cell's row adds to the word that is hashed.
#[inline(always)]
pub(super) fn row_key<S: Simd>(y: Lanes<S>) -> Lanes<S> {
    y.to_signed().wrapping_mul(CELL_STRIDES[1])
}

#[inline(always)]
pub(super) fn hash_cell<S: Simd>(
    column_key: Lanes<S>,
    row_key: Lanes<S>,
    seed: Lanes<S>,
) -> Lanes<S> {
    hash(column_key.wrapping_add(row_key) ^ seed)
}

/// A hash as a number from 0 up to 1.
#[inline(always)]
fn unit<S: Simd>(bits: Lanes<S>) -> Lanes<S> {
    bits.shift_right(8).signed_to_float() * (1.0 / 16_777_216.0)
}

/// A hash as two numbers from 0 up to 1.
#[inline(always)]
pub(super) fn unit2<S: Simd>(bits: Lanes<S>) -> [Lanes<S>; 2] {
    let [high, low] = halves(bits);
    [high * (1.0 / 65536.0), low * (1.0 / 65536.0)]
}

/// The upper and the lower 16 bits of a hash, as floats.
#[inline(always)]
pub(super) fn halves<S: Simd>(bits: Lanes<S>) -> [Lanes<S>; 2] {
    [
        bits.shift_right(16).signed_to_float(),
        (bits & 0xffff_u32).signed_to_float(),
    ]
}

impl<S: Simd> Word for Lanes<S> {
    #[inline(always)]
    fn shift_right(self, bits: u32) -> Self {
        Lanes::shift_right(self, bits)
    }

    #[inline(always)]
    fn wrapping_mul(self, factor: u32) -> Self {
        Lanes::wrapping_mul(self, factor)
    }
}
