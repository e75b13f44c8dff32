//! A blur that takes one pass along each axis.
//!
//! Such a blur has so little arithmetic that loading its rows takes longer. So each row that is
//! loaded serves several new ones, and those are blurred across while they are still in cache.

use super::{LANES, MAX_ROWS, Rows, Taps, add_rows, convolve_padded};
use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use rayon::prelude::*;

/// The new rows that are summed together.
const GROUP: usize = 4;
/// The vectors of each that are summed at once. With the group's, they fill the registers of AVX2.
const VECTORS: usize = 2;
const FEWEST_GROUPS_PER_TASK: usize = 4;

/// Fills `target` with the blurred rows from `top` on.
pub(super) fn blur(
    level: Level,
    [across, down]: [&Taps; 2],
    source: Rows,
    target: &mut [f32],
    top: isize,
) {
    let width = source.width();
    let padded_width = width + across.count - 1;
    let groups = target.par_chunks_mut(GROUP * width).enumerate();
    groups.with_min_len(FEWEST_GROUPS_PER_TASK).for_each_init(
        || vec![0.0; GROUP * padded_width],
        |padded, (group, target)| {
            let first_tap = down.first(top + (group * GROUP) as isize);
            let mut rows = [&source.values[..0]; MAX_ROWS];
            let row_count = down.count + target.len() / width - 1;
            for (row, tap) in rows[..row_count].iter_mut().zip(first_tap..) {
                *row = source.row(down, tap);
            }
            dispatch!(level, simd => {
                let middles = padded.chunks_exact_mut(padded_width);
                let middles = middles.map(|row| &mut row[across.count / 2..][..width]);
                sum_down(simd, &rows[..row_count], down.weights(0), middles.collect());
                for (padded, row) in padded.chunks_exact_mut(padded_width).zip(target.chunks_mut(width)) {
                    convolve_padded(simd, across, padded, row);
                }
            });
        },
    );
}

/// Sets each target to a weighted sum of rows, each starting one row further down, for as long as
/// there are enough.
#[inline(always)]
fn sum_down<S: Simd>(simd: S, rows: &[&[f32]], weights: &[f32], mut targets: Vec<&mut [f32]>) {
    const BLOCK: usize = VECTORS * LANES;
    let is_whole_group = rows.len() == weights.len() + GROUP - 1;
    let blocks = if is_whole_group {
        rows[0].len() / BLOCK
    } else {
        0
    };
    for at in (0..blocks).map(|block| block * BLOCK) {
        let mut sums = [[f32x16::splat(simd, 0.0); VECTORS]; GROUP];
        for (position, row) in rows.iter().enumerate() {
            let (vectors, _) = row[at..][..BLOCK].as_chunks();
            for (new_row, sums) in sums.iter_mut().enumerate() {
                if let Some(&weight) = weights.get(position.wrapping_sub(new_row)) {
                    for (sum, values) in sums.iter_mut().zip(vectors) {
                        *sum += f32x16::load_array_ref(simd, values) * weight;
                    }
                }
            }
        }
        for (new_row, sums) in sums.into_iter().enumerate() {
            let (vectors, _) = targets[new_row][at..][..BLOCK].as_chunks_mut();
            for (sum, values) in sums.into_iter().zip(vectors) {
                sum.store_array(values);
            }
        }
    }

    // What is left is summed a row at a time.
    let done = blocks * BLOCK;
    let rests: Vec<&[f32]> = rows.iter().map(|row| &row[done..]).collect();
    for (target, rows) in targets.into_iter().zip(rests.windows(weights.len())) {
        let is_started = false;
        add_rows(simd, &mut target[done..], is_started, rows, weights);
    }
}
