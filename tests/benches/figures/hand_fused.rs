//! `bench/pointwise.ron` written by hand, as the practical limit for the tape.
//!
//! It has the graph's hashes and arithmetic, with every number built in and no value passing through memory. It works
//! down narrow strips, so what depends on the column is computed once, and a cell's hashes once for all of its rows.

use fearless_simd::{Level, dispatch, f32x16, i32x16, prelude::*, u32x16};
use rayon::prelude::*;

const LANES: usize = 16;
/// The blocks across a strip, whose cells together fit the first-level cache.
const STRIP: usize = 4;
const BAND_ROWS: usize = 128;
const OCTAVES: usize = 6;
const CELLS: f32 = 12.0;
const CONTRAST: f32 = 0.3;
/// The gradient's three stops, in linear light.
const STOPS: [[f32; 3]; 3] = [
    [0.014_443_844, 0.007_499_032, 0.005_181_517],
    [0.254_152_1, 0.102_241_73, 0.042_311_41],
    [0.806_952_3, 0.686_685_3, 0.527_115_1],
];

/// Fills the red, green, blue and alpha planes of a square whose side is a multiple of 128.
pub(crate) fn pointwise(side: usize, seed: u32, planes: &mut [Vec<f32>; 4]) {
    let level = Level::new();
    let [red, green, blue, alpha] = planes
        .each_mut()
        .map(|plane| plane.par_chunks_mut(side * BAND_ROWS));
    (red, green, blue, alpha)
        .into_par_iter()
        .enumerate()
        .for_each(|(index, (red, green, blue, alpha))| {
            dispatch!(level, simd => band(simd, side, index * BAND_ROWS, seed, [red, green, blue]));
            alpha.fill(1.0);
        });
}

#[inline(always)]
fn band<S: Simd>(simd: S, side: usize, top: usize, seed: u32, mut planes: [&mut [f32]; 3]) {
    let mut layers = [seed; OCTAVES];
    for octave in 1..OCTAVES {
        layers[octave] = hash(u32x16::splat(simd, layers[octave - 1].wrapping_add(1)))[0];
    }
    let rows: Vec<Row> = (top..top + BAND_ROWS)
        .map(|row| Row::new((row as f32 + 0.5) / side as f32, layers))
        .collect();
    for left in (0..side).step_by(STRIP * LANES) {
        let mut blocks = Vec::with_capacity(STRIP);
        for block in 0..STRIP {
            let centres: [f32; LANES] =
                std::array::from_fn(|lane| (left + block * LANES + lane) as f32 + 0.5);
            blocks.push(Block::new(f32x16::from_slice(simd, &centres) / side as f32));
        }
        for (index, row) in rows.iter().enumerate() {
            let above = rows.get(index.wrapping_sub(1));
            for (octave, layer) in layers.into_iter().enumerate() {
                if above.is_none_or(|above| above.octaves[octave].cell != row.octaves[octave].cell)
                {
                    for block in &mut blocks {
                        block.enter_octave(octave, row.octaves[octave].cell, layer);
                    }
                }
            }
            if above.is_none_or(|above| above.voronoi.cell != row.voronoi.cell) {
                for block in &mut blocks {
                    block.enter_voronoi(row.voronoi.cell, seed);
                }
            }
            // Each stage covers the strip before the next, so that the blocks' long chains of operations overlap.
            let mut inputs = [[f32x16::splat(simd, 0.0); 3]; STRIP];
            for (inputs, block) in inputs.iter_mut().zip(&blocks) {
                let [distance, random] = block.voronoi(row.voronoi.within);
                *inputs = [block.clouds(row), distance, random];
            }
            let mut graded = inputs.map(|[clouds, ..]| clouds);
            let mut first = graded;
            for stage in 0..4 {
                let amount = CONTRAST / (1 << stage) as f32;
                let mut logarithms = graded;
                for (value, logarithm) in graded.iter_mut().zip(&mut logarithms) {
                    *value = saturate((*value - amount / 2.0) * (1.0 / (1.0 - amount)));
                    *logarithm = log2(value.max(1e-30));
                }
                for (block, value) in graded.iter_mut().enumerate() {
                    let [clouds, distance, random] = inputs[block];
                    let level = exp2(logarithms[block] * (1.0 / 1.2));
                    *value = overlay(
                        level,
                        [distance, random, clouds, first[block]][stage],
                        amount,
                    );
                }
                if stage == 0 {
                    first = graded;
                }
            }
            for (block, (&value, &[clouds, ..])) in graded.iter().zip(&inputs).enumerate() {
                let ridge = -(value * 2.0 - 1.0).abs() + 1.0;
                let mixed = value + (ridge - value * ridge) * 0.3;
                let low = saturate(mixed * 2.0);
                let high = saturate(mixed * 2.0 - 1.0);
                let shade = clouds * 0.4 + 0.6;
                for (channel, plane) in planes.iter_mut().enumerate() {
                    let [a, b, c] = STOPS.map(|stop| stop[channel]);
                    let colour = (low * (b - a) + a + high * (c - b)) * shade;
                    colour.store_slice(&mut plane[index * side + left + block * LANES..][..LANES]);
                }
            }
        }
    }
}

/// Where a row lies in one grid.
#[derive(Clone, Copy)]
struct Height {
    cell: f32,
    within: f32,
    faded: f32,
}

struct Row {
    octaves: [Height; OCTAVES],
    voronoi: Height,
}

impl Row {
    fn new(v: f32, layers: [u32; OCTAVES]) -> Self {
        let height = |y: f32| {
            let cell = y.floor();
            let t = y - y.floor();
            Height {
                cell,
                within: t,
                faded: t * t * t * (t * (t * 6.0 - 15.0) + 10.0),
            }
        };
        let octave =
            |octave: usize| height(v * period(octave) + (layers[octave] & 0xffff) as f32 / 65536.0);
        Self {
            octaves: std::array::from_fn(octave),
            voronoi: height(v * CELLS),
        }
    }
}

/// What some columns share until their row of cells changes.
struct Block<S: Simd> {
    u: f32x16<S>,
    faded: [f32x16<S>; OCTAVES],
    /// For each corner, the part of its slope that runs across, and its gradient downwards.
    corners: [[[f32x16<S>; 2]; 4]; OCTAVES],
    /// For each point, the square of the distance across to it, its height, and its random number.
    points: [[f32x16<S>; 3]; 9],
}

impl<S: Simd> Block<S> {
    #[inline(always)]
    fn new(u: f32x16<S>) -> Self {
        Self {
            u,
            faded: [u; OCTAVES],
            corners: [[[u; 2]; 4]; OCTAVES],
            points: [[u; 3]; 9],
        }
    }

    #[inline(always)]
    fn enter_octave(&mut self, octave: usize, row: f32, layer: u32) {
        let x = self.u * period(octave) + (layer >> 16) as f32 / 65536.0;
        let t = x - x.floor();
        self.faded[octave] = t * t * t * (t * (t * 6.0 - 15.0) + 10.0);
        for (corner, values) in self.corners[octave].iter_mut().enumerate() {
            let right = (corner % 2) as f32;
            let down = (corner / 2) as f32;
            let [x, y] = unit2(hash_cell(
                x.floor() + right,
                row + down,
                period(octave),
                layer,
            ));
            *values = [(x - 0.5) * (t - right), y - 0.5];
        }
    }

    #[inline(always)]
    fn enter_voronoi(&mut self, row: f32, seed: u32) {
        let x = self.u * CELLS;
        for (point, values) in self.points.iter_mut().enumerate() {
            let right = (point % 3) as f32 - 1.0;
            let down = (point / 3) as f32 - 1.0;
            let id = hash_cell(x.floor() + right, row + down, CELLS, seed);
            let place = unit2(id);
            let across = (x.floor() - x) + (place[0] + right);
            *values = [
                across * across,
                place[1] + down,
                to_float(hash(id) >> 8) * (1.0 / 16_777_216.0),
            ];
        }
    }

    #[inline(always)]
    fn clouds(&self, row: &Row) -> f32x16<S> {
        let mut sum = f32x16::splat(self.u.token(), 0.0);
        for (octave, height) in row.octaves.iter().enumerate() {
            let ([a, b, c, d], across) = (self.corners[octave], self.faded[octave]);
            let above = height.within;
            let below = height.within - 1.0;
            let a = a[0] + a[1] * above;
            let b = b[0] + b[1] * above;
            let c = c[0] + c[1] * below;
            let d = d[0] + d[1] * below;
            let top = a + (b - a) * across;
            let bottom = c + (d - c) * across;
            sum += saturate((top + (bottom - top) * height.faded) * 1.5 + 0.5)
                * (1.0 / (1 << octave) as f32);
        }
        sum * (32.0 / 63.0)
    }

    /// The distance to the nearest point, and that point's random number.
    #[inline(always)]
    fn voronoi(&self, within: f32) -> [f32x16<S>; 2] {
        let mut least = f32x16::splat(self.u.token(), 8.0);
        let mut nearest = self.u;
        for &[across, height, random] in &self.points {
            let squared = across + (height - within) * (height - within);
            nearest = squared.simd_lt(least).select(random, nearest);
            least = least.min(squared);
        }
        [least.sqrt(), nearest]
    }
}

fn period(octave: usize) -> f32 {
    (8 << octave) as f32
}

#[inline(always)]
fn overlay<S: Simd>(under: f32x16<S>, top: f32x16<S>, amount: f32) -> f32x16<S> {
    let over = (-top + 1.0) * 0.8;
    let mixed = under.simd_le(0.5).select(
        under * 2.0 * over,
        (under - 1.0) * (over - 1.0) * -2.0 + 1.0,
    );
    under + (mixed - under) * amount
}

#[inline(always)]
fn saturate<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    x.max(0.0).min(1.0)
}

#[inline(always)]
fn to_float<S: Simd>(small: u32x16<S>) -> f32x16<S> {
    small.bitcast::<i32x16<S>>().to_float()
}

/// For positive, normal floats.
#[inline(always)]
fn log2<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    use std::f32::consts::{FRAC_1_SQRT_2, LOG2_E};
    let bits: i32x16<S> = x.bitcast();
    let exponent = (bits - FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let mantissa: f32x16<S> = (bits - (exponent << 23)).bitcast();
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    let square = ratio * ratio;
    let series = ((square * (2.0 / 7.0 * LOG2_E) + 0.4 * LOG2_E) * square + 2.0 / 3.0 * LOG2_E)
        * square
        + 2.0 * LOG2_E;
    exponent.to_float::<f32x16<S>>() + ratio * series
}

/// For results that are normal floats.
#[inline(always)]
fn exp2<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    const ROUNDER: f32 = 12_582_912.0;
    let rounded = x + ROUNDER;
    let rest = (x - (rounded - ROUNDER)) * std::f32::consts::LN_2;
    let square = rest * rest;
    let high = rest * (1.0 / 120.0) + 1.0 / 24.0 + square * (1.0 / 720.0);
    let power = rest + 1.0 + square * (rest * (1.0 / 6.0) + 0.5) + square * square * high;
    (power.bitcast::<u32x16<S>>() + (rounded.bitcast::<u32x16<S>>() << 23)).bitcast()
}

#[inline(always)]
fn hash<S: Simd>(value: u32x16<S>) -> u32x16<S> {
    let a = (value ^ (value >> 16)) * 0x7feb_352d;
    let b = (a ^ (a >> 15)) * 0x846c_a68b;
    b ^ (b >> 16)
}

#[inline(always)]
fn hash_cell<S: Simd>(column: f32x16<S>, row: f32, period: f32, seed: u32) -> u32x16<S> {
    let column: u32x16<S> = (column - ((column + 0.5) / period).floor() * period)
        .to_int::<i32x16<S>>()
        .bitcast();
    hash((column * 0x9e37_79b1 + (row.rem_euclid(period) as u32).wrapping_mul(0x85eb_ca77)) ^ seed)
}

#[inline(always)]
fn unit2<S: Simd>(bits: u32x16<S>) -> [f32x16<S>; 2] {
    [
        to_float(bits >> 16) * (1.0 / 65536.0),
        to_float(bits & 0xffff) * (1.0 / 65536.0),
    ]
}
