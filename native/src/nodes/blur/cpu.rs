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
mod taps;

use super::passes::Resampling;
use crate::tiles::{Tile, tiles};
use crate::{Cpu, NativeError};
use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use rayon::prelude::*;
use taps::Taps;
use texgraph_graph_model::Edges;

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
    passes: [Vec<Resampling>; 2],
    edges: Edges,
    sources: Vec<&[f32]>,
    targets: Vec<&mut [f32]>,
) -> Result<(), NativeError> {
    let level = cpu.level;
    let width = passes[0][0].from.length as usize;
    let [across, down]: [Vec<Taps>; 2] =
        passes.map(|passes| passes.iter().map(|&pass| Taps::new(pass, edges)).collect());
    let zeros = &vec![0.0; width];
    let rows = cpu.part.rows.start as isize..cpu.part.rows.end as isize;
    let source_top = cpu
        .part
        .margin
        .map_or(0, |margin| rows.start - margin as isize);
    for (source, target) in sources.into_iter().zip(targets) {
        let source = Rows {
            values: source,
            top: source_top,
            zeros,
        };
        if let [shrink, grow] = &down[..] {
            let needed = grow.old_texels(rows.clone());
            cpu.with_scratch(width * needed.len(), |shrunken| {
                resample_down(level, shrink, source, shrunken, needed.start);
                resample_across(level, &across, shrunken, width);
                let shrunken = Rows {
                    values: shrunken,
                    top: needed.start,
                    zeros,
                };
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
    top: isize,
    /// A row of them, for the taps that find nothing.
    zeros: &'a [f32],
}

impl<'a> Rows<'a> {
    fn width(&self) -> usize {
        self.zeros.len()
    }

    /// The row that a tap reads.
    #[inline(always)]
    fn row(&self, taps: &Taps, tap: isize) -> &'a [f32] {
        match taps.old_texel(tap) {
            Some(row) => {
                let start = taps.wrap(row as isize - self.top) * self.width();
                &self.values[start..][..self.width()]
            }
            None => self.zeros,
        }
    }
}

/// One pass along y, in tiles that threads share out. `target` holds the new rows from `top` on.
fn resample_down(level: Level, taps: &Taps, source: Rows, target: &mut [f32], top: isize) {
    const TILES_PER_THREAD: usize = 4;
    const MIN_COLUMNS: usize = 256;
    const MAX_COLUMNS: usize = 4096;

    // Long rows suit the prefetcher and let each thread map its own pages, but a short image must
    // still give every thread work.
    let width = source.width();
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
                *row = &source.row(taps, tap)[tile.left..];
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
        let inside = taps.old_texel(outside as isize - radius as isize);
        padded[outside] = inside.map_or(0.0, |column| padded[radius + column]);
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
    for (target, (first, mut weights)) in target.iter_mut().zip(taps.each()) {
        let mut sum = f32x16::splat(simd, 0.0);
        if taps.runs_off_an_end(first) {
            for (tap, &weight) in (first..).zip(weights) {
                if let Some(column) = taps.old_texel(tap) {
                    sum += f32x16::load_array_ref(simd, &source[column]) * weight;
                }
            }
            sum.store_array(target);
            continue;
        }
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
