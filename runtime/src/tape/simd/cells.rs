//! Shares the hashes of a noise's cell between the texels that lie in it.

use super::{BLOCK, Call, lanes::Lanes};
use fearless_simd::{prelude::*, u32x4, u32x16};

/// How many neighbouring cells one shuffle can choose between.
const WINDOW: usize = 4;
/// Much further out than this, consecutive whole numbers are not all floats.
const FURTHEST_SHARED: f32 = 4e6;

/// `N` values that depend on each lane's cell, such as the gradients at its corners.
///
/// A block often lies in the same cells as the one before, and then nothing is computed. Otherwise
/// it usually spans a few cells of one row. Then the values are computed with a *cell* in each
/// lane, which serves many blocks.
pub(super) struct Cells<S: Simd, const N: usize> {
    pub values: [Lanes<S>; N],
    /// Whether the other inputs to the values are the same in every lane. If not, nothing can be
    /// shared.
    steady: bool,
    last: [Lanes<S>; 2],
    /// The values for a block of consecutive cells, and the first of those.
    strip: [[u32; BLOCK]; N],
    strip_start: [f32; 2],
}

impl<S: Simd, const N: usize> Cells<S, N> {
    /// `settings` are the positions of the other inputs that the values depend on.
    #[inline(always)]
    pub(super) fn new(simd: S, call: &Call<'_>, settings: std::ops::Range<usize>) -> Self {
        let steady = call.operands.inputs[settings]
            .iter()
            .all(|&operand| call.is_steady(operand));
        let zero = Lanes::splat(simd, 0);
        let nowhere = Lanes::splat(simd, f32::NAN.to_bits());
        Self {
            values: [zero; N],
            steady,
            last: [nowhere; 2],
            strip: [[0; BLOCK]; N],
            strip_start: [f32::NAN; 2],
        }
    }

    /// Brings the values up to date for these cells, and tells whether they changed.
    #[inline(always)]
    pub(super) fn visit(
        &mut self,
        [x, y]: [Lanes<S>; 2],
        compute: impl Fn([Lanes<S>; 2], &mut [Lanes<S>; N]),
    ) -> bool {
        if self.steady && (x.equal(self.last[0]) & y.equal(self.last[1])).all() {
            return false;
        }
        self.last = [x, y];

        // Find whether all lanes lie within one window of cells in one row.
        let first = f32::from_bits(x.0[0]);
        let last = f32::from_bits(x.0[BLOCK - 1]);
        let row = f32::from_bits(y.0[0]);
        let left = if last < first { last } else { first };
        let offset = x - left;
        let near = x.filled(0.0).less_equal(offset) & offset.less(WINDOW as f32) & y.equal(row);
        let shared = self.steady && near.all() && left.abs() < FURTHEST_SHARED;

        // Compute a new strip, in the direction that the lanes move, or else each lane's own cell.
        let spare = (BLOCK - WINDOW) as f32;
        let in_strip = shared
            && row == self.strip_start[1]
            && (0.0..=spare).contains(&(left - self.strip_start[0]));
        if !in_strip {
            let start = if last < first { left - spare } else { left };
            let columns = if shared {
                x.numbered().signed_to_float() + start
            } else {
                x
            };
            compute([columns, y], &mut self.values);
            if !shared {
                return true;
            }
            self.strip_start = [start, row];
            for (strip, value) in self.strip.iter_mut().zip(&self.values) {
                *strip = *value.0;
            }
        }

        // Give each lane the values of its cell.
        let window = ((left - self.strip_start[0]) as usize).min(BLOCK - WINDOW);
        let bytes = offset.small_to_signed().shuffle_bytes().0.to_bytes();
        for (value, strip) in self.values.iter_mut().zip(&self.strip) {
            let choices = u32x4::from_slice(x.0.token(), &strip[window..window + WINDOW]);
            *value = Lanes(u32x16::block_splat(choices).swizzle_dyn_within_blocks(bytes));
        }
        true
    }
}
