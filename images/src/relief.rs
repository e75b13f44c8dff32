//! The slopes of a height map, and how deep it is meant to be.

use crate::Image;
use crate::texels::finite;

/// Heights are clamped to this, so that their slopes stay finite.
const MAX_HEIGHT: f32 = 1e4;
/// About how many texels the depth is estimated from.
const SAMPLES: usize = 20_000;

/// A height map, or with no values a flat one.
pub(crate) struct Heights<'a> {
    pub(crate) size: [usize; 2],
    pub(crate) values: Option<&'a [f32]>,
}

impl Heights<'_> {
    pub(crate) fn at(&self, texel: usize) -> f32 {
        match self.values {
            Some(values) => finite(values[texel]).clamp(-MAX_HEIGHT, MAX_HEIGHT),
            None => 0.0,
        }
    }

    /// The rise to the right and upwards, over the tile's longer side.
    pub(crate) fn slope(&self, texel: usize) -> [f32; 2] {
        let [width, height] = self.size;
        let x = texel % width;
        let y = texel / width;
        let wrapped = |x: usize, y: usize| self.at(y % height * width + x % width);
        let rises = [
            wrapped(x + 1, y) - wrapped(x + width - 1, y),
            wrapped(x, y + height - 1) - wrapped(x, y + 1),
        ];
        rises.map(|rise| rise * width.max(height) as f32 / 2.0)
    }

    /// What a height of 1 must be for the heights to slope as a normal map of their size says.
    ///
    /// It is the median of the estimates from a sample of texels, weighted by how steep each is.
    pub(crate) fn depth_implied_by(&self, normals: &Image) -> f32 {
        let count = self.size[0] * self.size[1];
        // An odd step does not keep to a few columns of an image whose width is a power of two.
        let sampled = (0..count).step_by((count / SAMPLES) | 1);
        let estimates = sampled.filter_map(|texel| self.estimate(normals, texel));
        weighted_median(estimates.collect()).map_or(0.0, |depth| depth.max(0.0))
    }

    /// The depth that best turns the slope at one texel into its normal. `None` where it is flat.
    fn estimate(&self, normals: &Image, texel: usize) -> Option<Estimate> {
        let component = |axis| {
            normals
                .plane(axis)
                .map_or(0.0, |plane| finite(plane[texel]) - 0.5)
        };
        let [x, y, z] = [0, 1, 2].map(component);
        let [right, up] = self.slope(texel);
        let steepness_squared = right * right + up * up;
        let depth = -(x * right + y * up) / (z * steepness_squared);
        (depth.is_finite() && z > 0.0).then(|| Estimate {
            depth,
            weight: steepness_squared.sqrt(),
        })
    }
}

struct Estimate {
    depth: f32,
    weight: f32,
}

fn weighted_median(mut estimates: Vec<Estimate>) -> Option<f32> {
    estimates.sort_by(|first, second| first.depth.total_cmp(&second.depth));
    let total: f32 = estimates.iter().map(|estimate| estimate.weight).sum();
    let mut remaining = total / 2.0;
    for estimate in estimates {
        remaining -= estimate.weight;
        if remaining <= 0.0 {
            return Some(estimate.depth);
        }
    }
    None
}
