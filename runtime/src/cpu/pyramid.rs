//! An image's chain of mip levels.
//!
//! Each level is a box filter of the one before: first down the columns, then along the row. On an
//! axis of odd length a new texel covers parts of three old ones, so the mean is kept.

use super::{Cpu, image};
use crate::texels::level_size;
use crate::{RunError, Texels};
use fearless_simd::dispatch;
use rayon::prelude::*;
use std::sync::Arc;
use texgraph_images::Image;

const FEWEST_ROWS_PER_TASK: usize = 16;

impl Cpu {
    pub(super) fn pyramid(&self, source: &Arc<Image>) -> Result<Texels, RunError> {
        let mut smaller = Vec::new();
        let mut last = source.clone();
        while last.size() != [1, 1] {
            last = self.halve(&last)?;
            smaller.push(last.clone());
        }
        Ok(Texels::in_memory(source.clone(), smaller))
    }

    fn halve(&self, source: &Image) -> Result<Arc<Image>, RunError> {
        let size = level_size(source.size(), 1);
        let [width, height] = source.size().map(|side| side as usize);
        let mut planes = self.planes.take(size, source.channels())?;
        for (source, target) in source.planes().zip(&mut planes) {
            let rows = target.par_chunks_mut(size[0] as usize).enumerate();
            rows.with_min_len(FEWEST_ROWS_PER_TASK).for_each_init(
                || vec![0.0_f32; width],
                |merged, (y, target)| {
                    dispatch!(self.level, _ => {
                        merge_rows(source, height, y, merged);
                        merge_columns(merged, target);
                    });
                },
            );
        }
        image(size, planes)
    }
}

/// Averages the old rows that the new row `y` covers.
#[inline(always)]
fn merge_rows(source: &[f32], height: usize, y: usize, merged: &mut [f32]) {
    let width = merged.len();
    let row = |tap: usize| &source[(2 * y + tap).min(height - 1) * width..][..width];
    let columns = row(0).iter().zip(row(1)).zip(row(2));
    for (merged, ((&a, &b), &c)) in merged.iter_mut().zip(columns) {
        *merged = average(height, y, [a, b, c]);
    }
}

/// Halves a row's width.
#[inline(always)]
fn merge_columns(row: &[f32], target: &mut [f32]) {
    let width = row.len();
    if width.is_multiple_of(2) {
        for (value, &[a, b]) in target.iter_mut().zip(row.as_chunks().0) {
            *value = 0.5 * a + 0.5 * b;
        }
    } else {
        for (x, value) in target.iter_mut().enumerate() {
            let taps = [0, 1, 2].map(|tap| row[(2 * x + tap).min(width - 1)]);
            *value = average(width, x, taps);
        }
    }
}

/// A new texel of an axis of this length, from the old ones at twice its position and after.
#[inline(always)]
fn average(length: usize, position: usize, [a, b, c]: [f32; 3]) -> f32 {
    let share = |parts: usize| parts as f32 / length as f32;
    if length.is_multiple_of(2) {
        0.5 * a + 0.5 * b
    } else {
        share(length / 2 - position) * a + share(length / 2) * b + share(position + 1) * c
    }
}
