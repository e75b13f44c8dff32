//! Ranks and curves on the CPU. `ranks.wgsl` does the same sums.

use super::{BINS, Channels};
use crate::nodes::MASK_THRESHOLD;
use rayon::prelude::*;

/// The texels that a thread takes at a time.
const CHUNK: usize = 1 << 16;

/// The histogram of some channels, summed up.
pub(super) struct Ranks {
    least: f32,
    greatest: f32,
    /// For each edge of a bin, how many values lie below it.
    below: Vec<u32>,
}

impl Ranks {
    /// One for each of an image's histograms. An image with no planes has none.
    pub(super) fn of_image(planes: &[&[f32]], channels: Channels) -> Vec<Self> {
        let Some(counted) = planes.get(..channels.count) else {
            return Vec::new();
        };
        let alpha = planes.last().filter(|_| channels.has_alpha).copied();
        let group = if channels.are_together {
            counted.len()
        } else {
            1
        };
        let groups = counted.chunks(group);
        groups.map(|planes| Self::of(planes, alpha)).collect()
    }

    fn of(planes: &[&[f32]], alpha: Option<&[f32]>) -> Self {
        let length = planes[0].len();
        let chunks = || (0..length).into_par_iter().step_by(CHUNK);
        let values_from = |start: usize| {
            let texels = start..length.min(start + CHUNK);
            let texels =
                texels.filter(move |&at| alpha.is_none_or(|own| own[at] >= MASK_THRESHOLD));
            let values = texels.flat_map(|at| planes.iter().map(move |plane| plane[at]));
            values.filter(|value| value.is_finite())
        };

        let empty = [f32::INFINITY, f32::NEG_INFINITY];
        let merged = |a: [f32; 2], b: [f32; 2]| [a[0].min(b[0]), a[1].max(b[1])];
        let bounds_from = |start| {
            values_from(start)
                .map(|value| [value; 2])
                .fold(empty, merged)
        };
        let [least, greatest] = chunks().map(bounds_from).reduce(|| empty, merged);

        // Count each bin at its upper edge, and then add up.
        let scale = BINS as f32 / (greatest - least).max(1e-30);
        let no_counts = || vec![0_u32; BINS + 1];
        let counts = chunks().fold(no_counts, |mut counts, start| {
            for value in values_from(start) {
                let bin = ((value - least) * scale) as usize;
                counts[bin.min(BINS - 1) + 1] += 1;
            }
            counts
        });
        let mut below = counts.reduce(no_counts, |a, b| {
            a.iter().zip(b).map(|(a, b)| a + b).collect()
        });
        for edge in 1..=BINS {
            below[edge] += below[edge - 1];
        }

        let is_empty = below[BINS] == 0;
        Self {
            least: if is_empty { 0.0 } else { least },
            greatest: if is_empty { 0.0 } else { greatest },
            below,
        }
    }

    /// Writes the curve to the ranks, or to a reference's values of those ranks.
    pub(super) fn write_curve(&self, reference: Option<&Self>, curve: &mut [f32]) {
        curve[0] = self.least;
        curve[1] = self.greatest;
        for (result, &below) in curve[2..].iter_mut().zip(&self.below) {
            let mut rank = 0.5;
            if self.greatest > self.least {
                rank = below as f32 / self.below[BINS] as f32;
            }
            *result = reference.map_or(rank, |reference| reference.value_at(rank));
        }
    }

    fn value_at(&self, rank: f32) -> f32 {
        let wanted = rank * self.below[BINS] as f32;
        let bin = self.below[1..BINS].partition_point(|&below| (below as f32) < wanted);
        let inside = self.below[bin + 1] - self.below[bin];
        let share = (wanted - self.below[bin] as f32) / inside.max(1) as f32;
        self.least + (self.greatest - self.least) * ((bin as f32 + share) / BINS as f32)
    }
}
