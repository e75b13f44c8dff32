//! The distance on the CPU.

use crate::tiles::{Tile, tiles};
use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use rayon::prelude::*;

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

pub(super) fn distance(level: Level, size: [u32; 2], mask: &[f32], range: f32, target: &mut [f32]) {
    let [width, height] = size.map(|side| side as usize);
    let columns = width
        .div_ceil(rayon::current_num_threads())
        .next_multiple_of(64)
        .max(256);
    tiles(target, width, [columns, height])
        .into_par_iter()
        .for_each(|mut band| {
            dispatch!(level, _ => sweep_columns(mask, width, &mut band));
        });
    target
        .par_chunks_mut(width)
        .for_each_init(Row::default, |work, row| {
            dispatch!(level, simd => {
                if !work.search(simd, row, range) {
                    work.envelop(row, range);
                }
                for (value, &squared) in row.iter_mut().zip(&work.squares) {
                    let share = squared.sqrt() / range;
                    *value = if squared == 0.0 { 0.0 } else { least(share, 1.0) };
                }
            });
        });
}

/// Unlike `f32::min`, this is one instruction. If `a` is NaN it gives `b`.
#[inline(always)]
fn least(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

/// Writes each texel's distance to the mask within its column, which is infinite if the column has none.
#[inline(always)]
fn sweep_columns(mask: &[f32], width: usize, band: &mut Tile) {
    let mut above = vec![f32::INFINITY; band.rows[0].len()];
    let mut below = above.clone();
    for (y, row) in band.rows.iter_mut().enumerate() {
        let mask = &mask[y * width + band.left..];
        for (((height, &value), above), below) in
            row.iter_mut().zip(mask).zip(&mut above).zip(&mut below)
        {
            *above = if value > 0.5 { 0.0 } else { *above + 1.0 };
            *below = least(*below, if value > 0.5 { y as f32 } else { f32::INFINITY });
            *height = *above;
        }
    }
    // Both now hold what lies across the border.
    for (y, row) in band.rows.iter_mut().enumerate().rev() {
        for ((height, above), below) in row.iter_mut().zip(&above).zip(&mut below) {
            *below = least(*below + 1.0, *height);
            *height = least(*below, above + (y + 1) as f32);
        }
    }
}

/// Finds the squared distances along a row, given the heights. Those beyond the range need not be exact.
#[derive(Default)]
struct Row {
    squares: Vec<f32>,
    padded: Vec<f32>,
    /// The envelope's parabolas, each as its site and its value at column 0.
    hull: Vec<(i64, i64)>,
}

impl Row {
    /// Looks ever farther to both sides until nothing there could be nearer. This vectorises, unlike the envelope, so
    /// it is many times faster where distances or the range are short. It gives up where they are not.
    #[inline(always)]
    fn search<S: Simd>(&mut self, simd: S, heights: &[f32], range: f32) -> bool {
        let width = heights.len();
        self.squares.resize(width.next_multiple_of(BLOCK), 0.0);
        self.padded
            .resize(self.squares.len() + 2 * FARTHEST_SEARCH, 0.0);
        let mut column = (width - FARTHEST_SEARCH % width) % width;
        let mut rest = &mut self.padded[..];
        while !rest.is_empty() {
            let (part, after) = rest.split_at_mut(rest.len().min(width - column));
            part.iter_mut()
                .zip(&heights[column..])
                .for_each(|(square, height)| *square = height * height);
            (rest, column) = (after, 0);
        }
        let reach = range as usize;
        for (index, block) in self
            .squares
            .as_chunks_mut::<BLOCK>()
            .0
            .iter_mut()
            .enumerate()
        {
            let window = &self.padded[index * BLOCK..][..BLOCK + 2 * FARTHEST_SEARCH];
            let mut best = f32x16::from_slice(simd, &window[FARTHEST_SEARCH..][..BLOCK]);
            for round in 0.. {
                let next = round * ROUND + 1;
                if next > reach || !best.simd_gt((next * next) as i32 as f32).any_true() {
                    break;
                }
                let Some(squares) = SQUARES.get(round) else {
                    return false;
                };
                let lefts = &window[FARTHEST_SEARCH + 1 - next - ROUND..][..BLOCK + ROUND];
                let rights = &window[FARTHEST_SEARCH + next..][..BLOCK + ROUND - 1];
                // The round's own minimum does not wait for the last round's.
                let mut nearest = f32x16::splat(simd, f32::INFINITY);
                for (step, &square) in squares.iter().enumerate() {
                    let left = f32x16::from_slice(simd, &lefts[ROUND - 1 - step..][..BLOCK]);
                    nearest = nearest
                        .min(left.min(f32x16::from_slice(simd, &rights[step..][..BLOCK])) + square);
                }
                best = best.min(nearest);
            }
            best.store_array(block);
        }
        true
    }

    /// Takes the lower envelope of the parabolas that stand on the heights, in time that is linear in the width.
    fn envelop(&mut self, heights: &[f32], range: f32) {
        let width = heights.len();
        // No site beyond the lowest one can beat it, so a turn from there to its next copy covers all wrapping.
        let lowest = heights
            .iter()
            .map(|height| height.to_bits())
            .min()
            .unwrap_or(0);
        let origin = heights
            .iter()
            .position(|height| height.to_bits() == lowest)
            .unwrap_or(0);
        self.hull.clear();
        for (site, &height) in (0..).zip(heights[origin..].iter().chain(&heights[..=origin])) {
            if height < range || height == 0.0 {
                let value = site * site + (height as i64).pow(2);
                while let [.., (a, at_a), (b, at_b)] = self.hull[..]
                    && i128::from(value - at_b) * i128::from(b - a)
                        <= i128::from(at_b - at_a) * i128::from(site - b)
                {
                    self.hull.pop();
                }
                self.hull.push((site, value));
            }
        }
        let (before, after) = self.squares[..width].split_at_mut(origin);
        let mut hull = &self.hull[..];
        for (column, square) in (0..).zip(after.iter_mut().chain(before)) {
            let parabola = |(site, value): (i64, i64)| value + column * (column - 2 * site);
            while let [first, second, ..] = *hull
                && parabola(second) <= parabola(first)
            {
                hull = &hull[1..];
            }
            *square = hull
                .first()
                .map_or(f32::INFINITY, |&first| parabola(first) as f32);
        }
    }
}
