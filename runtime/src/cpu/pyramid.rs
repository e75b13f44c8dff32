//! An image's chain of mip levels.
//!
//! Each level is a box filter of the one before: first down the columns, then along the row. On an
//! axis of odd length a new texel covers parts of three old ones, so the mean is kept.

use super::{Cpu, image};
use crate::texels::level_size;
use crate::{RunError, Texels};
use fearless_simd::{Level, dispatch};
use rayon::prelude::*;
use std::ops::Range;
use std::sync::Arc;
use texgraph_images::Image;

const FEWEST_ROWS_PER_TASK: usize = 16;

impl Cpu {
    pub(super) fn pyramid(&self, source: &Arc<Image>) -> Result<Texels, RunError> {
        let take = |size| self.planes.take(size, source.channels());
        let mut pyramid = Pyramid::new(source.size(), take)?;
        let rows = 0..source.size()[1] as usize;
        pyramid.add_rows(self.level, &source.planes().collect::<Vec<_>>(), rows);
        pyramid.finish(source.clone())
    }
}

/// The mip levels of an image whose rows may come in any order. Each row is made as soon as the rows
/// under it have been.
pub(super) struct Pyramid {
    /// From the first, whose planes are the source's and so are not here.
    levels: Vec<MipLevel>,
}

struct MipLevel {
    size: [u32; 2],
    planes: Vec<Vec<f32>>,
    has_row: Vec<bool>,
}

impl Pyramid {
    /// `take` gives the planes for a level of some size.
    pub(super) fn new(
        size: [u32; 2],
        take: impl Fn([u32; 2]) -> Result<Vec<Vec<f32>>, RunError>,
    ) -> Result<Self, RunError> {
        let mut levels = Vec::new();
        for level in 0..=size[0].max(size[1]).ilog2() {
            let size = level_size(size, level);
            levels.push(MipLevel {
                size,
                planes: if level == 0 { Vec::new() } else { take(size)? },
                has_row: vec![false; size[1] as usize],
            });
        }
        Ok(Self { levels })
    }

    /// Makes all that can be made, now that the source's planes have these rows too.
    pub(super) fn add_rows(&mut self, simd: Level, source: &[&[f32]], rows: Range<usize>) {
        self.levels[0].has_row[rows].fill(true);
        for position in 1..self.levels.len() {
            let (finer, coarser) = self.levels.split_at_mut(position);
            let finer = &finer[position - 1];
            let planes = match position {
                1 => source.to_vec(),
                _ => finer.planes.iter().map(Vec::as_slice).collect(),
            };
            let level = &mut coarser[0];
            for rows in level.rows_ready(finer) {
                level.halve(simd, finer.size, &planes, rows);
            }
        }
    }

    /// A channel's planes in the levels after the first.
    pub(super) fn smaller_planes(&self, channel: usize) -> impl Iterator<Item = &[f32]> {
        let smaller = self.levels[1..].iter();
        smaller.map(move |level| &level.planes[channel][..])
    }

    pub(super) fn finish(self, source: Arc<Image>) -> Result<Texels, RunError> {
        let smaller = self.levels.into_iter().skip(1);
        let smaller = smaller.map(|level| image(level.size, level.planes));
        Ok(Texels::in_memory(
            source,
            smaller.collect::<Result<_, _>>()?,
        ))
    }
}

impl MipLevel {
    /// The runs of rows that it lacks, and that the level before has all it takes for.
    fn rows_ready(&self, finer: &Self) -> Vec<Range<usize>> {
        let height = finer.has_row.len();
        let taps = 2 + height % 2;
        let mut runs: Vec<Range<usize>> = Vec::new();
        for (y, &has_row) in self.has_row.iter().enumerate() {
            if has_row || finer.has_row[2 * y..height.min(2 * y + taps)].contains(&false) {
                continue;
            }
            match runs.last_mut() {
                Some(run) if run.end == y => run.end += 1,
                _ => runs.push(y..y + 1),
            }
        }
        runs
    }

    fn halve(&mut self, simd: Level, from: [u32; 2], sources: &[&[f32]], rows: Range<usize>) {
        let [width, height] = from.map(|side| side as usize);
        let new_width = self.size[0] as usize;
        for (source, plane) in sources.iter().zip(&mut self.planes) {
            let target = &mut plane[rows.start * new_width..rows.end * new_width];
            let targets = target.par_chunks_mut(new_width).zip(rows.clone());
            targets.with_min_len(FEWEST_ROWS_PER_TASK).for_each_init(
                || vec![0.0_f32; width],
                |merged, (target, y)| {
                    dispatch!(simd, _ => {
                        merge_rows(source, height, y, merged);
                        merge_columns(merged, target);
                    });
                },
            );
        }
        self.has_row[rows].fill(true);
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
