//! Fits a ramp to some of a block's texels: two colours for its ends, and for each texel a step
//! between them. BC1 and ASTC are both made of ramps, and differ in how finely they store them.
//!
//! # Method
//!
//! The texels are first placed along their principal axis. Then two stages take turns: with the
//! steps fixed, the ends are found by least squares among the values that can be stored; with the
//! ends fixed, each texel takes its nearest step.
//!
//! Sums are taken in one order, with no fused multiply-add, so every machine finds the same ramp.

use std::array::from_fn;

pub(super) const TEXELS: usize = 16;

/// A block's RGBA texels, in reading order.
pub(super) type Texels = [[u8; 4]; TEXELS];

/// A number for each texel.
type Plane = [f32; TEXELS];

/// The most turns of fitting the ends and then the steps.
const TURNS: usize = 3;

/// The values from 0 to 255 that a format can store.
pub(super) struct Scale {
    /// In rising order. A position in this list is a *level*.
    values: Vec<f32>,
    /// The nearest level to each half of a unit.
    nearest: [u8; 512],
}

impl Scale {
    /// Takes at most 256 values, in rising order.
    pub(super) fn new(values: impl IntoIterator<Item = f32>) -> Self {
        let values: Vec<f32> = values.into_iter().collect();
        let borders: Vec<f32> = values.windows(2).map(|two| two[0] + two[1]).collect();
        let nearest = from_fn(|half| borders.partition_point(|&sum| sum <= half as f32) as u8);
        Self { values, nearest }
    }

    pub(super) fn value(&self, level: u8) -> f32 {
        self.values[usize::from(level)]
    }

    pub(super) fn highest(&self) -> u8 {
        (self.values.len() - 1) as u8
    }

    fn nearest(&self, value: f32) -> u8 {
        self.nearest[((2.0 * value) as usize).min(511)]
    }
}

/// How finely a ramp is stored.
#[derive(Clone, Copy)]
pub(super) struct Precision<'a> {
    /// For each channel.
    pub(super) ends: [&'a Scale; 4],
    /// 0 is the first end, and 255 the second.
    pub(super) steps: &'a Scale,
}

/// A ramp, as levels of its [`Precision`]. What lies outside its [`Part`] is 0.
#[derive(Clone, Copy)]
pub(super) struct Ramp {
    pub(super) ends: [[u8; 4]; 2],
    pub(super) steps: [u8; TEXELS],
    pub(super) squared_error: f32,
}

/// A block's texels, as a plane for each channel.
pub(super) struct Block([Plane; 4]);

impl Block {
    pub(super) fn new(texels: &Texels) -> Self {
        Self(from_fn(|channel| texels.map(|texel| texel[channel].into())))
    }
}

/// Some channels of some texels of a block, with the line that they lie along.
pub(super) struct Part<'a> {
    block: &'a Block,
    /// A bit for each.
    channels: u8,
    /// 1 for a texel that belongs to it, and 0 for any other.
    members: Plane,
    mean: [f32; 4],
    /// Where each member lies along the line, from 0 to 255.
    places: Plane,
    /// The squared distance between the outermost members, along the line.
    squared_length: f32,
    /// The sum of the members' squared distances from the line.
    squared_scatter: f32,
}

impl<'a> Part<'a> {
    /// `texels` and `channels` have a bit for each, and neither may be 0.
    pub(super) fn new(block: &'a Block, texels: u16, channels: u8) -> Self {
        let members: Plane = from_fn(|texel| f32::from(texels >> texel & 1));
        let mut mean = [0.0; 4];
        let mut offsets = [[0.0; TEXELS]; 4];
        for channel in each(channels) {
            let plane = &block.0[channel];
            mean[channel] = dot(plane, &members) / texels.count_ones() as f32;
            offsets[channel] = from_fn(|texel| (plane[texel] - mean[channel]) * members[texel]);
        }

        let covariance = offsets.map(|one| from_fn(|other| dot(&one, &offsets[other])));
        let axis = principal_axis(&covariance);
        let along: Plane = from_fn(|texel| dot4(axis, from_fn(|channel| offsets[channel][texel])));
        let first = along.into_iter().fold(0.0, f32::min);
        let length = along.into_iter().fold(0.0, f32::max) - first;
        let variance: f32 = (0..4).map(|channel| covariance[channel][channel]).sum();
        Self {
            block,
            channels,
            members,
            mean,
            places: along.map(|along| (along - first) * (255.0 / length.max(1e-3))),
            squared_length: length * length,
            squared_scatter: variance - dot(&along, &along),
        }
    }

    /// About the squared error of a ramp with so many steps, if its ends were exact.
    pub(super) fn estimate(&self, steps: u8) -> f32 {
        let gaps = f32::from(steps - 1);
        let misses: Plane = from_fn(|texel| {
            let step = self.places[texel] * (gaps / 255.0);
            let nearest = (step + 0.5) as i32;
            (step - nearest as f32) * self.members[texel]
        });
        self.squared_scatter + dot(&misses, &misses) * self.squared_length / (gaps * gaps)
    }

    /// The texels that lie past this place along the line, from 0 to 255.
    pub(super) fn texels_past(&self, place: f32) -> u16 {
        let is_past = |texel: &usize| self.places[*texel] > place;
        (0..TEXELS).filter(is_past).map(|texel| 1 << texel).sum()
    }

    /// The best ramp that is found by starting with the outermost texels at its ends.
    pub(super) fn fit(&self, precision: Precision<'_>) -> Ramp {
        let steps = self.places.map(|place| precision.steps.nearest(place));
        self.fit_from(steps, precision)
    }

    /// The best ramp that is found by starting with these steps.
    pub(super) fn fit_from(&self, steps: [u8; TEXELS], precision: Precision<'_>) -> Ramp {
        let mut best = self.ramp_between(self.best_ends(steps, precision), precision);
        for _ in 1..TURNS {
            let ends = self.best_ends(best.steps, precision);
            if ends == best.ends {
                break;
            }
            let next = self.ramp_between(ends, precision);
            if next.squared_error >= best.squared_error {
                break;
            }
            best = next;
        }
        best
    }

    /// The ends that suit these steps. Each channel is a problem of least squares by itself.
    fn best_ends(&self, steps: [u8; TEXELS], precision: Precision<'_>) -> [[u8; 4]; 2] {
        // The share of each end in each texel.
        let share = |texel: usize| precision.steps.value(steps[texel]) / 255.0;
        let of_second: Plane = from_fn(|texel| share(texel) * self.members[texel]);
        let of_first: Plane = from_fn(|texel| self.members[texel] - of_second[texel]);
        let firsts = dot(&of_first, &of_first);
        let seconds = dot(&of_second, &of_second);
        let mixed = dot(&of_first, &of_second);
        let determinant = firsts * seconds - mixed * mixed;

        let mut ends = [[0; 4]; 2];
        for channel in each(self.channels) {
            let scale = precision.ends[channel];
            let mean = self.mean[channel];
            // Working from the mean keeps the sums small, and so exact enough to compare.
            let offsets = self.block.0[channel].map(|value| value - mean);
            let to_first = dot(&offsets, &of_first);
            let to_second = dot(&offsets, &of_second);
            let ideal = if determinant > 1e-3 {
                (to_first * seconds - to_second * mixed) / determinant
            } else {
                0.0
            };

            // The second end can make up for the rounding of the first, so try it both ways.
            let nearest = scale.nearest(mean + ideal);
            let above = nearest.saturating_add(1).min(scale.highest());
            let mut least_error = f32::INFINITY;
            for first_level in [nearest, nearest.saturating_sub(1), above] {
                let first = scale.value(first_level) - mean;
                let ideal = (to_second - mixed * first) / seconds.max(1e-6);
                let second_level = scale.nearest(mean + ideal);
                let second = scale.value(second_level) - mean;
                let error = first * (firsts * first + 2.0 * (mixed * second - to_first))
                    + second * (seconds * second - 2.0 * to_second);
                if error < least_error {
                    least_error = error;
                    ends[0][channel] = first_level;
                    ends[1][channel] = second_level;
                }
            }
        }
        ends
    }

    /// The ramp in which each texel takes its nearest step between these ends.
    fn ramp_between(&self, ends: [[u8; 4]; 2], precision: Precision<'_>) -> Ramp {
        let mut span = [0.0; 4];
        let mut offsets = [[0.0; TEXELS]; 4];
        for channel in each(self.channels) {
            let [first, second] = ends.map(|end| precision.ends[channel].value(end[channel]));
            span[channel] = second - first;
            offsets[channel] = self.block.0[channel].map(|value| value - first);
        }

        let to_place = 255.0 / dot4(span, span).max(1e-6);
        let places: Plane = from_fn(|texel| {
            dot4(span, from_fn(|channel| offsets[channel][texel])) * to_place * self.members[texel]
        });
        let steps = places.map(|place| precision.steps.nearest(place));
        let shares = steps.map(|step| precision.steps.value(step) / 255.0);

        let mut squared_error = 0.0;
        for channel in each(self.channels) {
            let errors: Plane = from_fn(|texel| {
                (offsets[channel][texel] - span[channel] * shares[texel]) * self.members[texel]
            });
            squared_error += dot(&errors, &errors);
        }
        Ramp {
            ends,
            steps,
            squared_error,
        }
    }
}

/// The unit vector along which the variance is greatest, by power iteration, or else zero.
fn principal_axis(covariance: &[[f32; 4]; 4]) -> [f32; 4] {
    let variance = |channel: &usize| covariance[*channel][*channel].to_bits();
    let widest = (0..4).max_by_key(variance).unwrap_or_default();
    let mut axis = covariance[widest];
    for _ in 0..3 {
        axis = covariance.map(|row| dot4(row, axis));
        let scale = 1.0 / dot4(axis, axis).sqrt().max(1e-12);
        axis = axis.map(|part| part * scale);
    }
    axis
}

/// The channels whose bits are set.
fn each(channels: u8) -> impl Iterator<Item = usize> {
    (0..4).filter(move |channel| channels >> channel & 1 == 1)
}

/// Adding four columns apart lets the compiler use vectors without changing the order.
#[inline(always)]
fn dot(one: &Plane, other: &Plane) -> f32 {
    let product = |texel: usize| one[texel] * other[texel];
    let [a, b, c, d] = from_fn(|x| product(x) + product(x + 4) + product(x + 8) + product(x + 12));
    (a + c) + (b + d)
}

#[inline(always)]
fn dot4(one: [f32; 4], other: [f32; 4]) -> f32 {
    one[0] * other[0] + one[1] * other[1] + one[2] * other[2] + one[3] * other[3]
}
