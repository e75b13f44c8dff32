//! How the colours of a subset are spread, and which partitions would suit a block.

use super::batch::{Batch, Color, Lanes, dot};
use super::layout::{PARTITIONS, TEXELS};
use fearless_simd::prelude::*;

/// The entries of a symmetric matrix over the channels that are worth storing.
const PAIRS: [[usize; 2]; 6] = [[0, 0], [1, 1], [2, 2], [0, 1], [0, 2], [1, 2]];
/// Keeps a quotient finite where all colours are the same.
const TINY: f32 = 1e-6;
/// Roughly the share of the spread along a line that its eight steps leave as error.
const LEFT_BY_STEPS: f32 = 0.015;

/// Sums over some texels: of each channel, and then of each product in [`PAIRS`]. They are whole
/// numbers below 2²⁴, and so exact.
#[derive(Clone, Copy)]
pub(super) struct Moments<S: Simd>([Lanes<S>; 9]);

impl<S: Simd> Moments<S> {
    #[inline(always)]
    pub(super) fn zero(simd: S) -> Self {
        Self([Lanes::splat(simd, 0.0); 9])
    }

    #[inline(always)]
    pub(super) fn of(color: Color<S>) -> Self {
        let mut sums = [color[0]; 9];
        sums[..3].copy_from_slice(&color);
        for (product, [a, b]) in sums[3..].iter_mut().zip(PAIRS) {
            *product = color[a] * color[b];
        }
        Self(sums)
    }

    #[inline(always)]
    pub(super) fn add(&mut self, other: &Self) {
        for (sum, &term) in self.0.iter_mut().zip(&other.0) {
            *sum += term;
        }
    }

    #[inline(always)]
    fn without(mut self, other: &Self) -> Self {
        for (sum, &term) in self.0.iter_mut().zip(&other.0) {
            *sum -= term;
        }
        self
    }

    #[inline(always)]
    pub(super) fn sum(&self) -> Color<S> {
        [self.0[0], self.0[1], self.0[2]]
    }

    /// The direction, of length 1 or 0, in which `count` texels are most spread.
    #[inline(always)]
    pub(super) fn axis(&self, count: Lanes<S>) -> Color<S> {
        const ROUNDS: usize = 3;
        let scatter = self.scatter(count);
        let mut axis = widest_row(&scatter);
        for _ in 0..ROUNDS {
            let [x, y, z] = times(&scatter, axis);
            let length = dot([x, y, z], [x, y, z]).sqrt().max(TINY);
            axis = [x / length, y / length, z / length];
        }
        axis
    }

    /// Roughly the squared error that the best line through `count` texels leaves.
    #[inline(always)]
    fn residual(&self, count: Lanes<S>) -> Lanes<S> {
        // One round of power iteration, and a Rayleigh quotient, give the spread along the axis.
        let scatter = self.scatter(count);
        let guess = widest_row(&scatter);
        let better = times(&scatter, guess);
        let along = dot(better, better) / dot(guess, better).max(TINY);
        let total = scatter[0][0] + scatter[1][1] + scatter[2][2];
        (total - along * (1.0 - LEFT_BY_STEPS)) / count
    }

    /// The covariance matrix times the square of `count`, which keeps it exact.
    #[inline(always)]
    fn scatter(&self, count: Lanes<S>) -> [Color<S>; 3] {
        let mut matrix = [[count; 3]; 3];
        for (&product, [a, b]) in self.0[3..].iter().zip(PAIRS) {
            matrix[a][b] = product * count - self.0[a] * self.0[b];
            matrix[b][a] = matrix[a][b];
        }
        matrix
    }
}

/// The row with the greatest diagonal, from which power iteration converges soonest.
#[inline(always)]
fn widest_row<S: Simd>(matrix: &[Color<S>; 3]) -> Color<S> {
    let mut widest = matrix[0];
    let mut width = matrix[0][0];
    for (index, row) in matrix.iter().enumerate().skip(1) {
        let is_wider = row[index].simd_gt(width);
        width = width.max(row[index]);
        for (kept, &entry) in widest.iter_mut().zip(row) {
            *kept = is_wider.select(entry, *kept);
        }
    }
    widest
}

#[inline(always)]
fn times<S: Simd>(matrix: &[Color<S>; 3], vector: Color<S>) -> Color<S> {
    [
        dot(matrix[0], vector),
        dot(matrix[1], vector),
        dot(matrix[2], vector),
    ]
}

/// The numbers of each block's `N` most promising partitions, the best first.
#[inline(always)]
pub(super) fn best_partitions<S: Simd, const N: usize>(batch: &Batch<S>) -> [Lanes<S>; N] {
    let mut of_texels = [Moments::zero(batch.simd); TEXELS];
    let mut whole = Moments::zero(batch.simd);
    for (moments, &color) in of_texels.iter_mut().zip(&batch.texels) {
        *moments = Moments::of(color);
        whole.add(moments);
    }

    let mut best = [batch.splat(0.0); N];
    let mut least_errors = [batch.splat(f32::INFINITY); N];
    for (number, members) in PARTITIONS.into_iter().enumerate() {
        let mut second = Moments::zero(batch.simd);
        let mut rest = members;
        while rest != 0 {
            second.add(&of_texels[rest.trailing_zeros() as usize]);
            rest &= rest - 1;
        }
        let first = whole.without(&second);
        let mut error = first.residual(batch.splat(members.count_zeros() as f32))
            + second.residual(batch.splat(members.count_ones() as f32));

        // Insert it, and carry whatever it displaces down the list.
        let mut partition = batch.splat(number as f32);
        for (kept, least) in best.iter_mut().zip(&mut least_errors) {
            let is_better = error.simd_lt(*least);
            let displaced = is_better.select(*kept, partition);
            let displaced_error = is_better.select(*least, error);
            *kept = is_better.select(partition, *kept);
            *least = is_better.select(error, *least);
            partition = displaced;
            error = displaced_error;
        }
    }
    best
}
