//! The exact distance to a mask on the CPU.
//!
//! # Method
//!
//! 1. [`sweep_columns`] gives each texel a *height*: its distance to the mask within its column.
//! 2. The squared distance at column `x` of a row is then the least `(x - site)² + height(site)²`
//!    over the row's columns, or *sites*. [`Row::search`] tries the sites outwards from `x`, which
//!    is quick if the answer is near. If it is not, an [`Envelope`] does the row in linear time.
//!
//! The target holds the heights between the two, so the only working space is a few rows a thread.

use crate::Call;
use crate::nodes::MASK_THRESHOLD;
use crate::tiles::{Tile, tiles};
use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use rayon::prelude::*;
use texgraph_maths::envelope::Envelope;

/// The texels that search their row together.
const BLOCK: usize = 16;
/// How far they search before the row's envelope becomes the cheaper way.
const FARTHEST_SEARCH: usize = 128;
/// The steps that they take between looks at whether to stop.
const ROUND: usize = 8;
/// The square of each step's distance, by round.
const SQUARES: [[f32; ROUND]; FARTHEST_SEARCH / ROUND] = {
    let mut squares = [[0.0; ROUND]; FARTHEST_SEARCH / ROUND];
    let mut step = 0;
    while step < FARTHEST_SEARCH {
        squares[step / ROUND][step % ROUND] = ((step + 1) * (step + 1)) as f32;
        step += 1;
    }
    squares
};

/// Writes each texel's distance to the mask, as a share of `range` and at most 1.
pub(super) fn distance(level: Level, call: &Call, mask: &[f32], range: f32, target: &mut [f32]) {
    find_heights(level, call, mask, target);
    let rows = target.par_chunks_mut(call.size()[0] as usize);
    let new_row = || Row {
        wraps: call.wraps(),
        ..Row::default()
    };
    rows.for_each_init(new_row, |work, row| {
        dispatch!(level, simd => work.replace_heights(simd, row, range));
    });
}

/// Writes each texel's height, with a band of whole columns for each thread.
pub(super) fn find_heights(level: Level, call: &Call, mask: &[f32], target: &mut [f32]) {
    const MIN_BAND_COLUMNS: usize = 256;
    /// A band is a whole number of this many columns, which is a whole number of cache lines.
    const BAND_ALIGNMENT: usize = 64;

    let [width, height] = call.size().map(|side| side as usize);
    let columns = width
        .div_ceil(rayon::current_num_threads())
        .next_multiple_of(BAND_ALIGNMENT)
        .max(MIN_BAND_COLUMNS);
    let bands = tiles(target, width, [columns, height]);
    bands.into_par_iter().for_each(|mut band| {
        dispatch!(level, _ => sweep_columns(mask, width, call.wraps(), &mut band));
    });
}

/// Unlike `f32::min`, this is one instruction. If `a` is NaN it gives `b`.
#[inline(always)]
fn least(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

/// Writes each texel's distance to the mask within its column, which is infinite if the column has
/// none.
#[inline(always)]
fn sweep_columns(mask: &[f32], width: usize, wraps: bool, band: &mut Tile) {
    let mut above = vec![f32::INFINITY; band.rows[0].len()];
    let mut below = above.clone();

    // Go down, with the distance to the mask above. `below` notes each column's first row in it.
    for (y, row) in band.rows.iter_mut().enumerate() {
        let mask = &mask[y * width + band.left..];
        let texels = row.iter_mut().zip(mask);
        for (((height, &value), above), below) in texels.zip(&mut above).zip(&mut below) {
            let is_inside = value > MASK_THRESHOLD;
            *above = if is_inside { 0.0 } else { *above + 1.0 };
            *below = least(*below, if is_inside { y as f32 } else { f32::INFINITY });
            *height = *above;
        }
    }

    // Both now hold what lies across the border. Go back up, with the distance to the mask below.
    if !wraps {
        above.fill(f32::INFINITY);
        below.fill(f32::INFINITY);
    }
    for (y, row) in band.rows.iter_mut().enumerate().rev() {
        for ((height, above), below) in row.iter_mut().zip(&above).zip(&mut below) {
            *below = least(*below + 1.0, *height);
            *height = least(*below, above + (y + 1) as f32);
        }
    }
}

/// One thread's working space for rows.
#[derive(Default)]
struct Row {
    /// The squared distance at each column. Those beyond the range need not be exact.
    squares: Vec<f32>,
    /// The squared heights, with [`FARTHEST_SEARCH`] more columns on each side.
    padded: Vec<f32>,
    envelope: Envelope,
    wraps: bool,
}

impl Row {
    /// Replaces a row's heights with its distances, as shares of the range.
    #[inline(always)]
    fn replace_heights<S: Simd>(&mut self, simd: S, row: &mut [f32], range: f32) {
        if !self.search(simd, row, range) {
            self.envelope
                .walk(row, range, self.wraps, |column, nearest| {
                    self.squares[column] =
                        nearest.map_or(f32::INFINITY, |at| at.squared_distance as f32);
                });
        }
        for (value, &squared) in row.iter_mut().zip(&self.squares) {
            // With a range of 0, the share inside the mask is NaN.
            let share = squared.sqrt() / range;
            *value = if squared == 0.0 {
                0.0
            } else {
                least(share, 1.0)
            };
        }
    }

    /// Fills `squares` by looking ever farther to both sides, and says whether it finished.
    ///
    /// This vectorises, unlike the envelope, so it is many times faster where distances or the
    /// range are short. It gives up where they are not.
    #[inline(always)]
    fn search<S: Simd>(&mut self, simd: S, heights: &[f32], range: f32) -> bool {
        self.squares
            .resize(heights.len().next_multiple_of(BLOCK), 0.0);
        self.pad(heights);
        let reach = range as usize;
        let (blocks, _) = self.squares.as_chunks_mut::<BLOCK>();
        for (index, block) in blocks.iter_mut().enumerate() {
            let window = &self.padded[index * BLOCK..][..BLOCK + 2 * FARTHEST_SEARCH];
            let Some(best) = search_block(simd, window, reach) else {
                return false;
            };
            best.store_array(block);
        }
        true
    }

    /// Fills `padded`. A narrow row goes into it many times over.
    #[inline(always)]
    fn pad(&mut self, heights: &[f32]) {
        let width = heights.len();
        self.padded
            .resize(self.squares.len() + 2 * FARTHEST_SEARCH, 0.0);
        let mut column = (width - FARTHEST_SEARCH % width) % width;
        let mut rest = &mut self.padded[..];
        while !rest.is_empty() {
            let (part, after) = rest.split_at_mut(rest.len().min(width - column));
            for (square, height) in part.iter_mut().zip(&heights[column..]) {
                *square = height * height;
            }
            rest = after;
            column = 0;
        }
        if !self.wraps {
            self.padded[..FARTHEST_SEARCH].fill(f32::INFINITY);
            self.padded[FARTHEST_SEARCH + width..].fill(f32::INFINITY);
        }
    }
}

/// The squared distances of the block in the middle of a window of squared heights. There are none
/// if a site outside the window, and within `reach`, could still be nearer.
#[inline(always)]
fn search_block<S: Simd>(simd: S, window: &[f32], reach: usize) -> Option<f32x16<S>> {
    let mut best = f32x16::from_slice(simd, &window[FARTHEST_SEARCH..][..BLOCK]);
    for round in 0.. {
        // The round's first step is its shortest, so if that can improve nothing, no step can.
        let next = round * ROUND + 1;
        if next > reach || !best.simd_gt((next * next) as i32 as f32).any_true() {
            break;
        }
        let squares = SQUARES.get(round)?;
        let lefts = &window[FARTHEST_SEARCH + 1 - next - ROUND..][..BLOCK + ROUND];
        let rights = &window[FARTHEST_SEARCH + next..][..BLOCK + ROUND - 1];
        // The round's own minimum does not wait for the last round's.
        let mut nearest = f32x16::splat(simd, f32::INFINITY);
        for (step, &square) in squares.iter().enumerate() {
            let left = f32x16::from_slice(simd, &lefts[ROUND - 1 - step..][..BLOCK]);
            let right = f32x16::from_slice(simd, &rights[step..][..BLOCK]);
            nearest = nearest.min(left.min(right) + square);
        }
        best = best.min(nearest);
    }
    Some(best)
}
