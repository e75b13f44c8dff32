//! The blur on the CPU: weighted sums of rows down the image, and of columns across it.
//!
//! # Method
//!
//! Each axis takes one pass if the blur is narrow, and two if it is wide: one that shrinks the axis
//! and one that grows it again. The passes along x come between the two along y, where the image
//! has the fewest rows.
//!
//! All the arithmetic is on whole vectors of neighbouring values:
//!
//! - Along y, a new row is a weighted sum of old rows: [`resample_down`].
//! - Along x in one pass, a new row is a weighted sum of shifted copies of itself: [`convolve`].
//! - Along x in two, neighbours have different weights. So 16 rows are transposed, which makes each
//!   column one vector, and a new column is a weighted sum of old ones: [`resample_columns`].
//!
//! A blur that is [`narrow`] along both axes does both at once, a few rows at a time.
//!
//! To make only some rows, it shrinks only those that they are grown from.
//!
//! # Invariant
//!
//! Every texel adds its taps one by one in ascending order, with no fused multiply-add. So its bits
//! do not depend on the tiles, the number of threads or the width of the machine's vectors.

mod narrow;

use super::passes::Resampling;
use crate::tiles::{Tile, tiles};
use crate::{Cpu, NativeError};
use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use rayon::prelude::*;
use std::ops::Range;

/// The rows that are resampled along x together, one in each SIMD lane.
const LANES: usize = 16;
/// The most rows that are summed in one go, which is enough for any pass that does not shrink its
/// axis.
const MAX_ROWS: usize = 24;
/// How many rows are summed in one go if a pass has more taps than that.
const CHUNK_ROWS: isize = 8;
/// The new rows in one tile of a pass along y.
const TILE_ROWS: usize = 32;
/// The vectors of one row that are summed at once, so that their additions overlap.
const UNROLL: usize = 4;

/// One value from each of [`LANES`] rows.
type Column = [f32; LANES];

/// Blurs each source plane into its target, which holds the rows that are asked for.
pub(super) fn blur(
    cpu: &Cpu,
    size: [u32; 2],
    sigma: f32,
    sources: Vec<&[f32]>,
    targets: Vec<&mut [f32]>,
) -> Result<(), NativeError> {
    let level = cpu.level;
    let width = size[0] as usize;
    let across = Taps::for_blur(size[0], sigma);
    let down = Taps::for_blur(size[1], sigma);
    let rows = cpu.part.rows.start as isize..cpu.part.rows.end as isize;
    let source_top = cpu
        .part
        .margin
        .map_or(0, |margin| rows.start - margin as isize);
    for (source, target) in sources.into_iter().zip(targets) {
        let source = Rows::new(source, width, source_top);
        if let [shrink, grow] = &down[..] {
            let needed = grow.old_texels(rows.clone());
            cpu.with_scratch(width * needed.len(), |shrunken| {
                resample_down(level, shrink, source, shrunken, needed.start);
                resample_across(level, &across, shrunken, width);
                let shrunken = Rows::new(shrunken, width, needed.start);
                resample_down(level, grow, shrunken, target, rows.start);
            })?;
        } else if let [across] = &across[..] {
            narrow::blur(level, [across, &down[0]], source, target, rows.start);
        } else {
            resample_down(level, &down[0], source, target, rows.start);
            resample_across(level, &across, target, width);
        }
    }
    Ok(())
}

/// Some rows of a plane, which may run over its edge and go on from the other.
#[derive(Clone, Copy)]
struct Rows<'a> {
    values: &'a [f32],
    width: usize,
    top: isize,
}

impl<'a> Rows<'a> {
    fn new(values: &'a [f32], width: usize, top: isize) -> Self {
        Self { values, width, top }
    }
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
    /// The one or two passes that blur an axis.
    fn for_blur(length: u32, sigma: f32) -> Vec<Self> {
        let passes = Resampling::for_blur(length, sigma);
        passes.into_iter().map(Self::new).collect()
    }

    fn new(pass: Resampling) -> Self {
        let from = u64::from(pass.from);
        let to = u64::from(pass.to);
        let radius = pass.radius as isize;
        // A new texel's centre on the old axis is the exact fraction `centre(texel) / unit`.
        let centre = |texel: u64| (2 * texel + 1) * from;
        let unit = 2 * to;

        // The weights depend on where in an old texel the centre falls, and that repeats.
        let period = (1..to).find(|texel| texel * from % to == 0).unwrap_or(to);
        let mut weights = Vec::new();
        for texel in 0..period {
            let offset = (centre(texel) % unit) as f32 / unit as f32 - 0.5;
            let start = weights.len();
            for tap in -radius..=radius {
                let distance = tap as f32 - offset;
                weights.push(libm::expf(pass.falloff * distance * distance));
            }
            normalise(&mut weights[start..]);
        }

        let firsts = (0..to).map(|texel| (centre(texel) / unit) as isize - radius);
        Self {
            from: from as usize,
            count: 2 * radius as usize + 1,
            firsts: firsts.collect(),
            weights,
        }
    }

    /// The length of the axis after the pass.
    fn new_length(&self) -> usize {
        self.firsts.len()
    }

    /// The first tap of a new texel. Past either end of the axis, both go on counting.
    fn first(&self, texel: isize) -> isize {
        let length = self.new_length() as isize;
        let laps = texel.div_euclid(length);
        self.firsts[texel.rem_euclid(length) as usize] + laps * self.from as isize
    }

    fn weights(&self, texel: isize) -> &[f32] {
        let texel = texel.rem_euclid(self.new_length() as isize) as usize;
        &self.weights[texel * self.count % self.weights.len()..][..self.count]
    }

    /// The old texels that some new ones are made from, each once.
    fn old_texels(&self, new: Range<isize>) -> Range<isize> {
        let start = self.first(new.start);
        let end = self.first(new.end - 1) + self.count as isize;
        start..end.min(start + self.from as isize)
    }

    /// The old texel that a tap reads. Few lie outside the axis, so most need no division.
    fn wrap(&self, tap: isize) -> usize {
        if (0..self.from as isize).contains(&tap) {
            tap as usize
        } else {
            tap.rem_euclid(self.from as isize) as usize
        }
    }
}

/// Scales weights so that they add up to 1.
fn normalise(weights: &mut [f32]) {
    let total: f64 = weights.iter().copied().map(f64::from).sum();
    for weight in weights {
        *weight /= total as f32;
    }
}

/// One pass along y, in tiles that threads share out. `target` holds the new rows from `top` on.
fn resample_down(level: Level, taps: &Taps, source: Rows, target: &mut [f32], top: isize) {
    const TILES_PER_THREAD: usize = 4;
    const MIN_COLUMNS: usize = 256;
    const MAX_COLUMNS: usize = 4096;

    // Long rows suit the prefetcher and let each thread map its own pages, but a short image must
    // still give every thread work.
    let width = source.width;
    let tiles_down = (target.len() / width).div_ceil(TILE_ROWS);
    let tiles_across = (TILES_PER_THREAD * rayon::current_num_threads()).div_ceil(tiles_down);
    let columns = width
        .div_ceil(tiles_across)
        .next_multiple_of(UNROLL * LANES)
        .clamp(MIN_COLUMNS, MAX_COLUMNS);
    tiles(target, width, [columns, TILE_ROWS])
        .into_par_iter()
        .for_each(|mut tile| {
            let top = top + tile.top as isize;
            dispatch!(level, simd => resample_tile(simd, taps, source, top, &mut tile));
        });
}

/// Goes down the source a chunk of rows at a time, and adds a chunk to every new row that it
/// touches while it is in cache.
#[inline(always)]
fn resample_tile<S: Simd>(simd: S, taps: &Taps, source: Rows, top: isize, tile: &mut Tile) {
    let new_rows = top..top + tile.rows.len() as isize;
    let firsts: Vec<isize> = new_rows.clone().map(|row| taps.first(row)).collect();
    let row_weights: Vec<&[f32]> = new_rows.map(|row| taps.weights(row)).collect();
    let start = firsts[0];
    let end = firsts[firsts.len() - 1] + taps.count as isize;
    let chunk_rows = if taps.count <= MAX_ROWS {
        end - start
    } else {
        CHUNK_ROWS
    };

    let mut rows = [&source.values[..0]; MAX_ROWS];
    for chunk in (start..end).step_by(chunk_rows as usize) {
        for ((target, &first), all_weights) in tile.rows.iter_mut().zip(&firsts).zip(&row_weights) {
            // Those of this new row's taps that lie in the chunk.
            let low = chunk.max(first);
            let high = (chunk + chunk_rows).min(first + taps.count as isize);
            if low >= high {
                continue;
            }
            for (row, tap) in rows.iter_mut().zip(low..high) {
                *row = &source.values[taps.wrap(tap - source.top) * source.width + tile.left..];
            }
            let weights = &all_weights[(low - first) as usize..(high - first) as usize];
            let is_started = low > first;
            add_rows(simd, target, is_started, &rows, weights);
        }
    }
}

/// Sets `target` to a weighted sum of rows, taken in order, on top of what it holds if
/// `is_started`.
#[inline(always)]
fn add_rows<S: Simd>(
    simd: S,
    target: &mut [f32],
    is_started: bool,
    rows: &[&[f32]],
    weights: &[f32],
) {
    // Several vectors at a time, then one at a time, and then the single values that are left.
    let done = add_blocks::<S, UNROLL>(simd, target, 0, is_started, rows, weights);
    let done = add_blocks::<S, 1>(simd, target, done, is_started, rows, weights);
    for (at, value) in target.iter_mut().enumerate().skip(done) {
        let mut sum = if is_started { *value } else { 0.0 };
        for (row, weight) in rows.iter().zip(weights) {
            sum += row[at] * weight;
        }
        *value = sum;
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
    let (vectors, _) = target[at..].as_chunks_mut::<LANES>();
    let (blocks, _) = vectors.as_chunks_mut::<N>();
    for block in blocks {
        let mut sums = [f32x16::splat(simd, 0.0); N];
        if is_started {
            for (sum, values) in sums.iter_mut().zip(&*block) {
                *sum = f32x16::load_array_ref(simd, values);
            }
        }
        for (row, &weight) in rows.iter().zip(weights) {
            let (vectors, _) = row[at..][..N * LANES].as_chunks();
            for (sum, values) in sums.iter_mut().zip(vectors) {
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

/// The one or two passes along x, in place, in strips of [`LANES`] rows that threads share out.
fn resample_across(level: Level, passes: &[Taps], plane: &mut [f32], width: usize) {
    let strips = plane.par_chunks_mut(LANES * width);
    if let [shrink, grow] = passes {
        let new_buffers = || [width, shrink.new_length()].map(|length| vec![[0.0; LANES]; length]);
        strips.for_each_init(new_buffers, |[columns, shrunken], strip| {
            dispatch!(level, simd => {
                to_columns(simd, strip, columns);
                resample_columns(simd, shrink, columns, shrunken);
                resample_columns(simd, grow, shrunken, columns);
                to_rows(simd, columns, strip);
            });
        });
    } else {
        strips.for_each_init(Vec::new, |padded, strip| {
            for row in strip.chunks_mut(width) {
                dispatch!(level, simd => convolve(simd, &passes[0], row, padded));
            }
        });
    }
}

/// Where the length stays, all texels have the same weights, so the taps are shifted copies of the
/// row.
#[inline(always)]
fn convolve<S: Simd>(simd: S, taps: &Taps, row: &mut [f32], padded: &mut Vec<f32>) {
    padded.resize(row.len() + taps.count - 1, 0.0);
    padded[taps.count / 2..][..row.len()].copy_from_slice(row);
    convolve_padded(simd, taps, padded, row);
}

/// The same for a row that lies in the middle of `padded`, with room for its taps at either end.
#[inline(always)]
fn convolve_padded<S: Simd>(simd: S, taps: &Taps, padded: &mut [f32], target: &mut [f32]) {
    let radius = taps.count / 2;
    for outside in (0..radius).chain(radius + target.len()..padded.len()) {
        padded[outside] = padded[radius + taps.wrap(outside as isize - radius as isize)];
    }
    let shifted: [_; MAX_ROWS] = std::array::from_fn(|tap| &padded[tap.min(taps.count)..]);
    let is_started = false;
    add_rows(simd, target, is_started, &shifted, taps.weights(0));
}

/// Makes each row of a strip a lane of `columns`. A short strip leaves the last lanes meaningless.
#[inline(always)]
fn to_columns<S: Simd>(simd: S, strip: &[f32], columns: &mut [Column]) {
    let width = columns.len();
    let whole = columns_in_squares(strip, width);
    let (squares, _) = columns[..whole].as_chunks_mut::<LANES>();
    for (index, square) in squares.iter_mut().enumerate() {
        let mut vectors = [f32x16::splat(simd, 0.0); LANES];
        for (row, vector) in vectors.iter_mut().enumerate() {
            *vector = f32x16::from_slice(simd, &strip[row * width + index * LANES..][..LANES]);
        }
        for (vector, column) in transpose(vectors).iter().zip(square) {
            vector.store_array(column);
        }
    }
    for (lane, row) in strip.chunks_exact(width).enumerate() {
        for (column, value) in columns[whole..].iter_mut().zip(&row[whole..]) {
            column[lane] = *value;
        }
    }
}

/// The inverse of [`to_columns`].
#[inline(always)]
fn to_rows<S: Simd>(simd: S, columns: &[Column], strip: &mut [f32]) {
    let width = columns.len();
    let whole = columns_in_squares(strip, width);
    let (squares, _) = columns[..whole].as_chunks::<LANES>();
    for (index, square) in squares.iter().enumerate() {
        let mut vectors = [f32x16::splat(simd, 0.0); LANES];
        for (vector, column) in vectors.iter_mut().zip(square) {
            *vector = f32x16::load_array_ref(simd, column);
        }
        for (row, vector) in transpose(vectors).iter().enumerate() {
            vector.store_slice(&mut strip[row * width + index * LANES..][..LANES]);
        }
    }
    for (lane, row) in strip.chunks_exact_mut(width).enumerate() {
        for (column, value) in columns[whole..].iter().zip(&mut row[whole..]) {
            *value = column[lane];
        }
    }
}

/// How many columns of a strip lie in whole squares of [`LANES`] a side. Those are transposed as
/// vectors, and the rest value by value.
#[inline(always)]
fn columns_in_squares(strip: &[f32], width: usize) -> usize {
    if strip.len() == LANES * width {
        width - width % LANES
    } else {
        0
    }
}

/// Each perfect shuffle turns the eight bits of a value's row and lane by one place, so four of
/// them swap the two.
#[inline(always)]
fn transpose<S: Simd>(mut vectors: [f32x16<S>; LANES]) -> [f32x16<S>; LANES] {
    for _ in 0..LANES.ilog2() {
        let before = vectors;
        for index in 0..LANES / 2 {
            let (low, high) = before[index].interleave(before[index + LANES / 2]);
            vectors[2 * index] = low;
            vectors[2 * index + 1] = high;
        }
    }
    vectors
}

/// One pass along x, on a strip that has been transposed.
#[inline(always)]
fn resample_columns<S: Simd>(simd: S, taps: &Taps, source: &[Column], target: &mut [Column]) {
    let weights = taps.weights.chunks_exact(taps.count).cycle();
    for ((target, &first), mut weights) in target.iter_mut().zip(&taps.firsts).zip(weights) {
        let mut sum = f32x16::splat(simd, 0.0);
        let mut at = taps.wrap(first);
        // Each round goes as far as the end of the axis, and the next starts again from 0.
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
