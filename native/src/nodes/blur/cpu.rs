//! The blur on the CPU: weighted sums of rows down the image, and of columns across it.

use super::passes::Resampling;
use crate::tiles::{Tile, tiles};
use crate::{Cpu, NativeError};
use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use rayon::prelude::*;

/// The rows that are resampled along x together, one in each SIMD lane.
const LANES: usize = 16;
/// The most rows that are summed in one go, which is enough for any pass that does not shrink its axis.
const MOST_ROWS: usize = 24;

pub(super) fn blur(
    cpu: &Cpu,
    size: [u32; 2],
    sigma: f32,
    sources: Vec<&[f32]>,
    targets: Vec<&mut [f32]>,
) -> Result<(), NativeError> {
    let level = cpu.level;
    let width = size[0] as usize;
    let [across, down] = size.map(|side| {
        Resampling::for_blur(side, sigma)
            .into_iter()
            .map(Taps::new)
            .collect::<Vec<_>>()
    });
    for (source, target) in sources.into_iter().zip(targets) {
        if let [shrink, grow] = &down[..] {
            cpu.with_scratch(width * shrink.firsts.len(), |shrunken| {
                resample_down(level, shrink, source, shrunken, width);
                resample_across(level, &across, shrunken, width);
                resample_down(level, grow, shrunken, target, width);
            })?;
        } else {
            resample_down(level, &down[0], source, target, width);
            resample_across(level, &across, target, width);
        }
    }
    Ok(())
}

/// The weights of one pass.
struct Taps {
    /// The length of the axis before the pass.
    from: usize,
    /// The number of taps per new texel.
    count: usize,
    /// Each new texel's first tap, which may lie outside the axis.
    firsts: Vec<isize>,
    /// `count` weights for each new texel, until they start to repeat.
    weights: Vec<f32>,
}

impl Taps {
    fn new(pass: Resampling) -> Self {
        let (from, to, radius) = (
            u64::from(pass.from),
            u64::from(pass.to),
            pass.radius as isize,
        );
        let centre = |texel: u64| (2 * texel + 1) * from;
        let period = (1..to).find(|texel| texel * from % to == 0).unwrap_or(to);
        let mut weights = Vec::new();
        for texel in 0..period {
            let offset = (centre(texel) % (2 * to)) as f32 / (2 * to) as f32 - 0.5;
            let start = weights.len();
            let aways = (-radius..=radius).map(|tap| tap as f32 - offset);
            weights.extend(aways.map(|away| libm::expf(pass.falloff * away * away)));
            let total: f64 = weights[start..].iter().copied().map(f64::from).sum();
            weights[start..]
                .iter_mut()
                .for_each(|weight| *weight /= total as f32);
        }
        let firsts = (0..to)
            .map(|texel| (centre(texel) / (2 * to)) as isize - radius)
            .collect();
        Self {
            from: from as usize,
            count: 2 * radius as usize + 1,
            firsts,
            weights,
        }
    }

    fn weights(&self, texel: usize) -> &[f32] {
        &self.weights[texel * self.count % self.weights.len()..][..self.count]
    }

    fn wrap(&self, tap: isize) -> usize {
        if (0..self.from as isize).contains(&tap) {
            tap as usize
        } else {
            tap.rem_euclid(self.from as isize) as usize
        }
    }
}

fn resample_down(level: Level, taps: &Taps, source: &[f32], target: &mut [f32], width: usize) {
    // Long rows suit the prefetcher and let each thread map its own pages, but a short image must still give every
    // thread work.
    let strips = taps.firsts.len().div_ceil(32);
    let bands = (4 * rayon::current_num_threads()).div_ceil(strips);
    let columns = width.div_ceil(bands).next_multiple_of(64).clamp(256, 4096);
    tiles(target, width, [columns, 32])
        .into_par_iter()
        .for_each(|mut tile| {
            dispatch!(level, simd => resample_tile(simd, taps, source, width, &mut tile));
        });
}

/// Goes down the source a few rows at a time, adding them to every new row that they touch while they are in cache.
#[inline(always)]
fn resample_tile<S: Simd>(simd: S, taps: &Taps, source: &[f32], width: usize, tile: &mut Tile) {
    let firsts = &taps.firsts[tile.top..][..tile.rows.len()];
    let (start, end) = (firsts[0], firsts[firsts.len() - 1] + taps.count as isize);
    let step = if taps.count <= MOST_ROWS {
        end - start
    } else {
        8
    };
    let mut rows = [&source[..0]; MOST_ROWS];
    for chunk in (start..end).step_by(step as usize) {
        for (index, (target, &first)) in tile.rows.iter_mut().zip(firsts).enumerate() {
            let (low, high) = (
                chunk.max(first),
                (chunk + step).min(first + taps.count as isize),
            );
            if low < high {
                for (row, tap) in rows.iter_mut().zip(low..high) {
                    *row = &source[taps.wrap(tap) * width + tile.left..];
                }
                let weights = &taps.weights(tile.top + index)
                    [(low - first) as usize..(high - first) as usize];
                add_rows(simd, target, low > first, &rows, weights);
            }
        }
    }
}

/// Sets `target` to a weighted sum of rows, taken in order, on top of what it holds if `is_started`.
#[inline(always)]
fn add_rows<S: Simd>(
    simd: S,
    target: &mut [f32],
    is_started: bool,
    rows: &[&[f32]],
    weights: &[f32],
) {
    let done = add_blocks::<S, 4>(simd, target, 0, is_started, rows, weights);
    let done = add_blocks::<S, 1>(simd, target, done, is_started, rows, weights);
    for (at, value) in target.iter_mut().enumerate().skip(done) {
        let start = if is_started { *value } else { 0.0 };
        *value = rows
            .iter()
            .zip(weights)
            .fold(start, |sum, (row, weight)| sum + row[at] * weight);
    }
}

/// Does the work of [`add_rows`] from `at` on, `N` vectors at a time, and says where it stopped.
#[inline(always)]
fn add_blocks<S: Simd, const N: usize>(
    simd: S,
    target: &mut [f32],
    mut at: usize,
    is_started: bool,
    rows: &[&[f32]],
    weights: &[f32],
) -> usize {
    for block in target[at..]
        .as_chunks_mut::<LANES>()
        .0
        .as_chunks_mut::<N>()
        .0
    {
        let mut sums = [f32x16::splat(simd, 0.0); N];
        if is_started {
            for (sum, values) in sums.iter_mut().zip(&*block) {
                *sum = f32x16::load_array_ref(simd, values);
            }
        }
        for (row, &weight) in rows.iter().zip(weights) {
            for (sum, values) in sums.iter_mut().zip(row[at..][..N * LANES].as_chunks().0) {
                *sum += f32x16::load_array_ref(simd, values) * weight;
            }
        }
        for (sum, values) in sums.into_iter().zip(block) {
            sum.store_array(values);
        }
        at += N * LANES;
    }
    at
}

fn resample_across(level: Level, passes: &[Taps], plane: &mut [f32], width: usize) {
    let strips = plane.par_chunks_mut(LANES * width);
    match passes {
        [shrink, grow] => strips.for_each_init(
            || {
                (
                    vec![[0.0; LANES]; width],
                    vec![[0.0; LANES]; shrink.firsts.len()],
                )
            },
            |(columns, shrunken), strip| {
                dispatch!(level, simd => {
                    to_columns(simd, strip, columns);
                    resample_columns(simd, shrink, columns, shrunken);
                    resample_columns(simd, grow, shrunken, columns);
                    to_rows(simd, columns, strip);
                });
            },
        ),
        _ => strips.for_each_init(Vec::new, |padded, strip| {
            for row in strip.chunks_mut(width) {
                dispatch!(level, simd => convolve(simd, &passes[0], row, padded));
            }
        }),
    }
}

/// Where the length stays, all texels have the same weights, so the taps are shifted copies of the row.
#[inline(always)]
fn convolve<S: Simd>(simd: S, taps: &Taps, row: &mut [f32], padded: &mut Vec<f32>) {
    let radius = taps.count as isize / 2;
    padded.clear();
    padded.extend((-radius..0).map(|tap| row[taps.wrap(tap)]));
    padded.extend_from_slice(row);
    padded.extend((0..radius).map(|tap| row[taps.wrap(tap)]));
    let shifted: [_; MOST_ROWS] = std::array::from_fn(|tap| &padded[tap.min(taps.count)..]);
    add_rows(simd, row, false, &shifted, taps.weights(0));
}

/// Makes each row of a strip a lane of `columns`. A short strip leaves the last lanes meaningless.
#[inline(always)]
fn to_columns<S: Simd>(simd: S, strip: &[f32], columns: &mut [[f32; LANES]]) {
    let width = columns.len();
    let whole = if strip.len() == LANES * width {
        width - width % LANES
    } else {
        0
    };
    for (index, square) in columns[..whole]
        .as_chunks_mut::<LANES>()
        .0
        .iter_mut()
        .enumerate()
    {
        let mut vectors = [f32x16::splat(simd, 0.0); LANES];
        for (row, vector) in vectors.iter_mut().enumerate() {
            *vector = f32x16::from_slice(simd, &strip[row * width + index * LANES..][..LANES]);
        }
        for (vector, column) in transpose(vectors).iter().zip(square) {
            vector.store_array(column);
        }
    }
    for (lane, row) in strip.chunks_exact(width).enumerate() {
        columns
            .iter_mut()
            .zip(row)
            .skip(whole)
            .for_each(|(column, value)| column[lane] = *value);
    }
}

/// The inverse of [`to_columns`].
#[inline(always)]
fn to_rows<S: Simd>(simd: S, columns: &[[f32; LANES]], strip: &mut [f32]) {
    let width = columns.len();
    let whole = if strip.len() == LANES * width {
        width - width % LANES
    } else {
        0
    };
    for (index, square) in columns[..whole].as_chunks::<LANES>().0.iter().enumerate() {
        let mut vectors = [f32x16::splat(simd, 0.0); LANES];
        for (vector, column) in vectors.iter_mut().zip(square) {
            *vector = f32x16::load_array_ref(simd, column);
        }
        for (row, vector) in transpose(vectors).iter().enumerate() {
            vector.store_slice(&mut strip[row * width + index * LANES..][..LANES]);
        }
    }
    for (lane, row) in strip.chunks_exact_mut(width).enumerate() {
        columns
            .iter()
            .zip(row)
            .skip(whole)
            .for_each(|(column, value)| *value = column[lane]);
    }
}

/// Each perfect shuffle turns the eight bits of a value's row and lane by one place, so four of them swap the two.
#[inline(always)]
fn transpose<S: Simd>(mut vectors: [f32x16<S>; LANES]) -> [f32x16<S>; LANES] {
    for _ in 0..LANES.ilog2() {
        let before = vectors;
        for index in 0..LANES / 2 {
            (vectors[2 * index], vectors[2 * index + 1]) =
                before[index].interleave(before[index + LANES / 2]);
        }
    }
    vectors
}

#[inline(always)]
fn resample_columns<S: Simd>(
    simd: S,
    taps: &Taps,
    source: &[[f32; LANES]],
    target: &mut [[f32; LANES]],
) {
    let weights = taps.weights.chunks_exact(taps.count).cycle();
    for ((target, &first), mut weights) in target.iter_mut().zip(&taps.firsts).zip(weights) {
        let mut sum = f32x16::splat(simd, 0.0);
        let mut at = taps.wrap(first);
        while !weights.is_empty() {
            for (values, &weight) in source[at..].iter().zip(weights) {
                sum += f32x16::load_array_ref(simd, values) * weight;
            }
            weights = &weights[weights.len().min(source.len() - at)..];
            at = 0;
        }
        sum.store_array(target);
    }
}
