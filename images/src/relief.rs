//! The slopes of a height map, and how deep it is meant to be.

use crate::Image;
use crate::texels::finite;

/// A height map, or with no values a flat one.
pub(crate) struct Heights<'a> {
    pub(crate) size: [usize; 2],
    pub(crate) values: Option<&'a [f32]>,
}

impl Heights<'_> {
    pub(crate) fn at(&self, at: usize) -> f32 {
        self.values
            .map_or(0.0, |values| finite(values[at]).clamp(-1e4, 1e4))
    }

    /// The rise to the right and upwards, over the tile's longer side.
    pub(crate) fn slope(&self, at: usize) -> [f32; 2] {
        let [width, height] = self.size;
        let (x, y) = (at % width, at / width);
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
        let normal = |at: usize| {
            [0, 1, 2].map(|axis| {
                normals
                    .plane(axis)
                    .map_or(0.0, |plane| finite(plane[at]) - 0.5)
            })
        };
        let count = self.size[0] * self.size[1];
        let estimate = |at| {
            let ([right, up], [x, y, z]) = (self.slope(at), normal(at));
            let steepness = right * right + up * up;
            let depth = -(x * right + y * up) / (z * steepness);
            (depth.is_finite() && z > 0.0).then(|| (depth, steepness.sqrt()))
        };
        let mut estimates: Vec<_> = (0..count)
            .step_by((count / 20_000) | 1)
            .filter_map(estimate)
            .collect();
        estimates.sort_by(|first, second| first.0.total_cmp(&second.0));
        let mut remaining = estimates.iter().map(|(_, weight)| weight).sum::<f32>() / 2.0;
        let median = estimates.into_iter().find(|(_, weight)| {
            remaining -= weight;
            remaining <= 0.0
        });
        median.map_or(0.0, |(depth, _)| depth.max(0.0))
    }
}
