//! Fits one line of colour to a subset of each block in a batch.
//!
//! # Method
//!
//! 1. The line starts along the subset's principal axis, and ends at its outermost texels.
//! 2. The ends are rounded to what the mode can store, and each texel takes its nearest step.
//! 3. With those steps fixed, least squares gives better ends, and 2 is repeated.
//!
//! Each block keeps the round with the least error, which is exactly what a decoder will see.

use super::batch::{Batch, Color, LANES, Lanes, Members, difference, dot};
use super::layout::{Mode, Subset, TEXELS};
use super::moments::Moments;
use fearless_simd::prelude::*;

/// How often the ends are improved.
const REFINEMENTS: usize = 2;
/// A decoder weighs the two ends in parts of this.
const WHOLE: f32 = 64.0;

type Ends<S> = [Color<S>; 2];

/// A subset of each block, as it would be encoded.
#[derive(Clone, Copy)]
pub(super) struct Line<S: Simd> {
    ends: Ends<S>,
    indices: [Lanes<S>; TEXELS],
    /// The squared error, over the subset's texels and their three channels.
    pub(super) error: Lanes<S>,
}

impl<S: Simd> Line<S> {
    /// It is long, so it is compiled once for each instruction set and not once for each call.
    #[inline(never)]
    pub(super) fn fit(batch: &Batch<S>, members: &Members<S>, mode: &Mode) -> Self {
        batch.simd.vectorize(
            #[inline(always)]
            || {
                let ends = outermost(batch, members);
                let mut best = Self::between(batch, members, mode, ends);
                for _ in 0..REFINEMENTS {
                    let ends = best.least_squares(batch, members, mode);
                    best.keep_better(&Self::between(batch, members, mode, ends));
                }
                best
            },
        )
    }

    /// The subset of each block in turn.
    #[inline(always)]
    pub(super) fn subsets(&self) -> [Subset; LANES] {
        let mut subsets = [Subset::default(); LANES];
        for (texel, &indices) in self.indices.iter().enumerate() {
            for (subset, index) in subsets.iter_mut().zip(to_bytes(indices)) {
                subset.indices[texel] = index;
            }
        }
        for (end, color) in self.ends.iter().enumerate() {
            for (channel, &values) in color.iter().enumerate() {
                for (subset, value) in subsets.iter_mut().zip(to_bytes(values)) {
                    subset.endpoints[end][channel] = value;
                }
            }
        }
        subsets
    }

    /// Rounds two ends, and gives each texel the better of the two steps that it lies between.
    #[inline(always)]
    fn between(batch: &Batch<S>, members: &Members<S>, mode: &Mode, ends: Ends<S>) -> Self {
        let ends = round_ends(batch, mode, ends);
        let span = difference(ends[1], ends[0]);
        let last_index = last_index(mode);
        let steps_per_unit = batch.splat(last_index) / dot(span, span).max(1.0);

        let mut line = Self {
            ends,
            indices: *members,
            error: batch.splat(0.0),
        };
        for ((index, &color), &is_member) in line.indices.iter_mut().zip(&batch.texels).zip(members)
        {
            let offset = difference(color, ends[0]);
            let place = dot(offset, span) * steps_per_unit;
            let before = place.floor().max(0.0).min(last_index - 1.0);
            let after = before + 1.0;
            let error_before = error_at(weight(before, mode), span, offset);
            let error_after = error_at(weight(after, mode), span, offset);
            *index = error_after.simd_lt(error_before).select(after, before);
            line.error += error_before.min(error_after) * is_member;
        }
        line
    }

    /// The ends that would suit its indices best. If they are all one step, those are its own.
    #[inline(always)]
    fn least_squares(&self, batch: &Batch<S>, members: &Members<S>, mode: &Mode) -> Ends<S> {
        // Regress each channel on the weight. Every sum is exact.
        let zero = batch.splat(0.0);
        let mut count = zero;
        let mut weights = zero;
        let mut squares = zero;
        let mut colors = [zero; 3];
        let mut products = [zero; 3];
        for ((&index, color), &is_member) in self.indices.iter().zip(&batch.texels).zip(members) {
            let weight = weight(index, mode) * is_member;
            count += is_member;
            weights += weight;
            squares += weight * weight;
            for channel in 0..3 {
                colors[channel] += color[channel] * is_member;
                products[channel] += color[channel] * weight;
            }
        }

        let variance = count * squares - weights * weights;
        let is_solvable = variance.simd_gt(0.0);
        let [mut first, mut second] = self.ends;
        for channel in 0..3 {
            let covariance = count * products[channel] - weights * colors[channel];
            let slope = covariance / variance.max(1.0 / (WHOLE * WHOLE));
            let start = (colors[channel] - slope * weights) / count;
            first[channel] = is_solvable.select(start, first[channel]);
            second[channel] = is_solvable.select(start + slope, second[channel]);
        }
        [first, second]
    }

    #[inline(always)]
    fn keep_better(&mut self, other: &Self) {
        let is_better = other.error.simd_lt(self.error);
        self.error = self.error.min(other.error);
        let ends = self.ends.as_flattened_mut();
        for (kept, &value) in ends.iter_mut().zip(other.ends.as_flattened()) {
            *kept = is_better.select(value, *kept);
        }
        for (kept, &index) in self.indices.iter_mut().zip(&other.indices) {
            *kept = is_better.select(index, *kept);
        }
    }
}

/// The ends of the subset's shadow on its principal axis.
#[inline(always)]
fn outermost<S: Simd>(batch: &Batch<S>, members: &Members<S>) -> Ends<S> {
    let mut count = batch.splat(0.0);
    let mut moments = Moments::zero(batch.simd);
    for (&[red, green, blue], &is_member) in batch.texels.iter().zip(members) {
        count += is_member;
        moments.add(&Moments::of([
            red * is_member,
            green * is_member,
            blue * is_member,
        ]));
    }
    let [red, green, blue] = moments.sum();
    let mean = [red / count, green / count, blue / count];
    let axis = moments.axis(count);

    // Other texels count as lying at the mean, which is between the ends.
    let mut least = batch.splat(0.0);
    let mut greatest = least;
    for (&color, &is_member) in batch.texels.iter().zip(members) {
        let place = dot(difference(color, mean), axis) * is_member;
        least = least.min(place);
        greatest = greatest.max(place);
    }
    let mut ends = [mean; 2];
    for (end, place) in ends.iter_mut().zip([least, greatest]) {
        for (value, direction) in end.iter_mut().zip(axis) {
            *value += direction * place;
        }
    }
    ends
}

/// The nearest ends that a mode can store. Odd parity wins a tie, since mode 6 is then fully opaque.
#[inline(always)]
fn round_ends<S: Simd>(batch: &Batch<S>, mode: &Mode, ends: Ends<S>) -> Ends<S> {
    let mut rounded = ends;
    let mut even = ends;
    let mut cost_of_odd = [batch.splat(0.0); 2];
    for end in 0..2 {
        for (channel, &value) in ends[end].iter().enumerate() {
            even[end][channel] = round_channel(value, mode, 0.0);
            rounded[end][channel] = round_channel(value, mode, 1.0);
        }
        let odd_miss = difference(rounded[end], ends[end]);
        let even_miss = difference(even[end], ends[end]);
        cost_of_odd[end] = dot(odd_miss, odd_miss) - dot(even_miss, even_miss);
    }
    if mode.shares_parity {
        cost_of_odd = [cost_of_odd[0] + cost_of_odd[1]; 2];
    }
    for end in 0..2 {
        let is_even = cost_of_odd[end].simd_gt(0.0);
        for (value, even) in rounded[end].iter_mut().zip(even[end]) {
            *value = is_even.select(even, *value);
        }
    }
    rounded
}

/// The nearest value that a channel with this parity expands to.
#[inline(always)]
fn round_channel<S: Simd>(value: Lanes<S>, mode: &Mode, parity: f32) -> Lanes<S> {
    let last_stored = ((1 << mode.color_bits) - 1) as f32;
    let last_code = 2.0 * last_stored + 1.0;
    let stored = round((value * (last_code / 255.0) - parity) * 0.5);
    let code = stored.max(0.0).min(last_stored) * 2.0 + parity;
    round(code * (255.0 / last_code))
}

#[inline(always)]
fn last_index(mode: &Mode) -> f32 {
    ((1 << mode.index_bits) - 1) as f32
}

/// The second end's share at an index. The format's tables are even steps, rounded to 64ths.
#[inline(always)]
fn weight<S: Simd>(index: Lanes<S>, mode: &Mode) -> Lanes<S> {
    round(index * (WHOLE / last_index(mode))) * (1.0 / WHOLE)
}

/// The squared error of a texel, at an `offset` from the first end, that is decoded with a weight.
#[inline(always)]
fn error_at<S: Simd>(weight: Lanes<S>, span: Color<S>, offset: Color<S>) -> Lanes<S> {
    let decoded = [
        round(span[0] * weight),
        round(span[1] * weight),
        round(span[2] * weight),
    ];
    let miss = difference(decoded, offset);
    dot(miss, miss)
}

/// Halves go up, as in a decoder.
#[inline(always)]
fn round<S: Simd>(value: Lanes<S>) -> Lanes<S> {
    (value + 0.5).floor()
}

#[inline(always)]
fn to_bytes<S: Simd>(values: Lanes<S>) -> [u8; LANES] {
    let whole: fearless_simd::i32x16<S> = values.to_int();
    let mut bytes = [0; LANES];
    for (byte, &value) in bytes.iter_mut().zip(whole.iter()) {
        *byte = value as u8;
    }
    bytes
}
