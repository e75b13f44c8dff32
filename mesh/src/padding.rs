//! Fills the texels between the islands, each from the nearest that has a triangle.

use crate::coverage::Coverage;
use glam::Vec3;
use rayon::prelude::*;
use texgraph_maths::envelope::Envelope;

/// The values, padded as far as `padding` texels or else everywhere. Beyond that they are `background`.
pub(crate) fn pad(
    values: &[Vec3],
    coverage: &Coverage,
    padding: Option<u32>,
    background: Vec3,
) -> Vec<Vec3> {
    let width = coverage.width;
    let furthest = padding.map_or(i64::MAX, |texels| i64::from(texels).saturating_pow(2));
    let nearest_rows = nearest_rows(coverage);

    let mut padded = vec![background; values.len()];
    let rows = padded
        .par_chunks_mut(width)
        .zip(nearest_rows.par_chunks(width))
        .enumerate();
    rows.for_each_init(
        Envelope::default,
        |envelope, (y, (padded, nearest_rows))| {
            let heights: Vec<f32> = nearest_rows
                .iter()
                .map(|row| (row - y as f32).abs())
                .collect();
            let wraps = false;
            envelope.walk(&heights, f32::INFINITY, wraps, |x, nearest| {
                if let Some(nearest) =
                    nearest.filter(|nearest| nearest.squared_distance <= furthest)
                {
                    padded[x] = values[nearest_rows[nearest.site] as usize * width + nearest.site];
                }
            });
        },
    );
    padded
}

/// For each texel, the nearest row in which its column has a triangle. With none, it is infinite.
fn nearest_rows(coverage: &Coverage) -> Vec<f32> {
    let Coverage { width, height, .. } = *coverage;
    let mut nearest = vec![f32::INFINITY; width * height];
    let mut last_met = vec![f32::INFINITY; width];
    for y in (0..height).chain((0..height).rev()) {
        let texels = coverage.owners[y * width..]
            .iter()
            .zip(&mut nearest[y * width..]);
        for ((owner, nearest), last_met) in texels.zip(&mut last_met) {
            if owner.is_some() {
                *last_met = y as f32;
            }
            if (*last_met - y as f32).abs() < (*nearest - y as f32).abs() {
                *nearest = *last_met;
            }
        }
    }
    nearest
}
