//! Finds the nearest triangle at each sample of a band of rows, with a depth buffer.

use std::ops::Range;

use super::vector::Vector;

/// Where in a pixel the samples are. No two share a row or a column, which smooths upright edges.
pub(super) const SAMPLES: [[f32; 2]; 4] = [
    [0.375, 0.125],
    [0.875, 0.375],
    [0.125, 0.625],
    [0.625, 0.875],
];

/// A triangle's corners, as pixels from the left, pixels from the top, and depth.
pub(super) struct Outline(pub(super) [Vector; 3]);

/// A point of a triangle.
#[derive(Clone, Copy)]
pub(super) struct Hit {
    pub(super) triangle: usize,
    /// Of the corners, in space and not in the picture.
    pub(super) weights: [f32; 3],
    pub(super) depth: f32,
}

/// Some rows of the picture. Its samples are in order of row, column and [`SAMPLES`].
pub(super) struct Band {
    pub(super) width: usize,
    pub(super) rows: Range<usize>,
    /// The triangles that reach into it.
    pub(super) triangles: Vec<usize>,
}

impl Band {
    const ROWS: usize = 8;

    /// Cuts a square picture into bands.
    pub(super) fn all(side: usize, outlines: &[Outline]) -> Vec<Self> {
        let band = |top: usize| Self {
            width: side,
            rows: top..side.min(top + Self::ROWS),
            triangles: Vec::new(),
        };
        let mut bands: Vec<Self> = (0..side).step_by(Self::ROWS).map(band).collect();
        for (triangle, outline) in outlines.iter().enumerate() {
            let rows = touched(outline.0.map(|corner| corner.y), 0..side);
            for band in &mut bands[rows.start / Self::ROWS..rows.end.div_ceil(Self::ROWS)] {
                band.triangles.push(triangle);
            }
        }
        bands
    }

    pub(super) fn sample_count(&self) -> usize {
        self.rows.len() * self.width * SAMPLES.len()
    }

    /// For each sample, the nearest hit that lies deeper than its entry in `beyond`.
    pub(super) fn nearest(&self, outlines: &[Outline], beyond: &[f32]) -> Vec<Option<Hit>> {
        let mut nearest: Vec<Option<Hit>> = vec![None; self.sample_count()];
        for &triangle in &self.triangles {
            let outline = &outlines[triangle];
            for (sample, point) in self.samples_around(outline) {
                if let Some((weights, depth)) = outline.locate(point)
                    && depth > beyond[sample]
                    && nearest[sample].is_none_or(|known| depth < known.depth)
                {
                    nearest[sample] = Some(Hit {
                        triangle,
                        weights,
                        depth,
                    });
                }
            }
        }
        nearest
    }

    /// The samples in a triangle's box: each one's position among all, and its place.
    fn samples_around(&self, outline: &Outline) -> impl Iterator<Item = (usize, [f32; 2])> {
        let rows = touched(outline.0.map(|corner| corner.y), self.rows.clone());
        let columns = touched(outline.0.map(|corner| corner.x), 0..self.width);
        let pixels = rows.flat_map(move |row| columns.clone().map(move |column| (column, row)));
        pixels.flat_map(move |(column, row)| {
            let first = ((row - self.rows.start) * self.width + column) * SAMPLES.len();
            (first..).zip(SAMPLES.map(|[across, down]| [column as f32 + across, row as f32 + down]))
        })
    }
}

impl Outline {
    /// In pixels. It is negative if the corners run anticlockwise in the picture.
    pub(super) fn area(&self) -> f32 {
        signed_area(self.0.map(|corner| [corner.x, corner.y]))
    }

    /// The weights and the depth at a point of the picture, if the triangle covers it.
    fn locate(&self, point: [f32; 2]) -> Option<([f32; 3], f32)> {
        // Two triangles get exactly opposite areas for the edge that they share, so no sample falls
        // between them.
        let [a, b, c] = self.0.map(|corner| [corner.x, corner.y]);
        let areas = [[point, b, c], [point, c, a], [point, a, b]].map(signed_area);
        let is_inside =
            areas.iter().all(|&area| area >= 0.0) || areas.iter().all(|&area| area <= 0.0);
        let whole: f32 = areas.iter().sum();
        if !is_inside || whole == 0.0 {
            return None;
        }

        // Under perspective, it is what is divided by depth that varies evenly.
        let shares: [f32; 3] = std::array::from_fn(|at| areas[at] / whole / self.0[at].z);
        let depth = 1.0 / shares.iter().sum::<f32>();
        Some((shares.map(|share| share * depth), depth))
    }
}

pub(super) fn signed_area([a, b, c]: [[f32; 2]; 3]) -> f32 {
    0.5 * ((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]))
}

/// Those of some rows or columns that lie between the least and the greatest coordinate.
fn touched([a, b, c]: [f32; 3], within: Range<usize>) -> Range<usize> {
    let start = (a.min(b).min(c) as usize).clamp(within.start, within.end);
    let end = (a.max(b).max(c).ceil() as usize).clamp(start, within.end);
    start..end
}
