//! Smooths the noise that a finite number of rays leaves.
//!
//! Each texel is averaged with those neighbours on its island whose values are as near its own as
//! noise would put them. The noise falls as the rays grow, and so the filter fades away by itself.

use crate::coverage::Coverage;
use glam::Vec3;
use rayon::prelude::*;

/// The weight of a neighbour along one axis, by its distance.
const TAPS: [f32; 2] = [1.0, 0.5];
/// Values further apart than this, over the rays to the power 3/4, differ by more than noise. That
/// power is how the error of a lattice falls, for an integrand with an edge.
const NOISE: f32 = 2.0;

pub(crate) fn denoise(
    values: &[Vec3],
    coverage: &Coverage,
    islands: &[u32],
    rays: u32,
) -> Vec<Vec3> {
    let tolerance = NOISE / libm::powf(rays as f32, 0.75);
    let island_at = |x: isize, y: isize| Some(islands[coverage.owner(x, y)?.index()]);
    let radius = TAPS.len() as isize - 1;

    let smoothed = |(texel, &own): (usize, &Vec3)| {
        let x = (texel % coverage.width) as isize;
        let y = (texel / coverage.width) as isize;
        let island = island_at(x, y);
        let mut change = Vec3::ZERO;
        let mut total = 0.0;
        for dy in -radius..=radius {
            for dx in -radius..=radius {
                if island.is_none() || island_at(x + dx, y + dy) != island {
                    continue;
                }
                let difference =
                    values[texel.wrapping_add_signed(dy * coverage.width as isize + dx)] - own;
                let likeness =
                    (1.0 - difference.length_squared() / (tolerance * tolerance)).max(0.0);
                let weight =
                    TAPS[dx.unsigned_abs()] * TAPS[dy.unsigned_abs()] * likeness * likeness;
                change += difference * weight;
                total += weight;
            }
        }
        own + change / total.max(1.0)
    };
    values.par_iter().enumerate().map(smoothed).collect()
}
