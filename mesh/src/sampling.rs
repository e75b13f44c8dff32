//! Goes over the texels, and gives each the points that it is measured at.
//!
//! That is its centre alone, unless it holds an edge. The centres of a band of rows are projected
//! first. A texel holds an edge if its normal or its height lies far from the mean of its two
//! neighbours' along either axis. It is then measured at points spread over its square.

use crate::coverage::{Coverage, TriangleId};
use crate::projection::{Point, Projection};
use crate::{MeshError, Watcher};
use glam::{DVec2, Vec3};
use rayon::prelude::*;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const BAND_ROWS: usize = 32;
/// Second differences of normals above these are a crease of about 20°, and a sharp one of 60°.
const CREASE: f32 = 0.35;
const SHARP_CREASE: f32 = 1.0;
/// One of heights above this share of the reach is a sharp edge too.
const CLIFF: f32 = 0.25;

/// What a texel holds. A greater edge gets more points.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Edge {
    Soft,
    Sharp,
}

impl Edge {
    /// A Fibonacci lattice around the texel's centre, less that centre. No two of its points share a
    /// row or a column.
    fn lattice(self) -> impl Iterator<Item = DVec2> {
        let (count, step): (i32, i32) = match self {
            Self::Soft => (5, 2),
            Self::Sharp => (13, 5),
        };
        let half = count / 2;
        let columns = (-half..=half).filter(|&column| column != 0);
        columns.map(move |column| {
            let row = (column * step + half).rem_euclid(count) - half;
            DVec2::new(column.into(), row.into()) / f64::from(count) + 0.5
        })
    }
}

pub(crate) struct Sampler<'a> {
    pub(crate) coverage: &'a Coverage<'a>,
    pub(crate) islands: &'a [u32],
    pub(crate) projection: Projection<'a>,
    /// The least edge that is antialiased, if any is.
    pub(crate) least_edge: Option<Edge>,
}

impl Sampler<'_> {
    /// What `measure` gives for each texel that has a triangle, given its column, its row and its points.
    pub(crate) fn each_texel(
        &self,
        watcher: &Watcher,
        measure: impl Fn([usize; 2], &[Point]) -> Vec3 + Sync,
    ) -> Result<Vec<Vec3>, MeshError> {
        let Coverage { width, height, .. } = *self.coverage;
        let mut values = vec![Vec3::ZERO; width * height];
        let texels_done = AtomicUsize::new(0);
        let bands = values.par_chunks_mut(width * BAND_ROWS).enumerate();
        bands
            .filter(|_| !watcher.is_cancelled())
            .for_each(|(band, values)| {
                let top = band * BAND_ROWS;
                let rows = top..height.min(top + BAND_ROWS);
                let centres = self.centres(top.saturating_sub(1)..height.min(rows.end + 1));
                let column = |x: usize| {
                    let mut points = Vec::new();
                    let mut column = [Vec3::ZERO; BAND_ROWS];
                    for y in rows.clone().take_while(|_| !watcher.is_cancelled()) {
                        self.find_points(&centres, [x, y], &mut points);
                        if !points.is_empty() {
                            column[y - top] = measure([x, y], &points);
                        }
                    }
                    let done = texels_done.fetch_add(rows.len(), Relaxed) + rows.len();
                    (watcher.progress)(done as f32 / (width * height) as f32);
                    column
                };
                // A band's columns are short, so a texel's neighbours have just brought the part of
                // the tree that it needs into the processor's cache.
                let columns: Vec<_> = (0..width).into_par_iter().map(column).collect();
                for (texel, value) in values.iter_mut().enumerate() {
                    *value = columns[texel % width][texel / width];
                }
            });
        watcher.check()?;
        Ok(values)
    }

    fn centres(&self, rows: Range<usize>) -> Centres {
        let coverage = self.coverage;
        let texels = rows.start * coverage.width..rows.end * coverage.width;
        let centre = |texel: usize| {
            Some(
                self.projection
                    .at_centre(coverage, texel, coverage.owners[texel]?),
            )
        };
        Centres {
            width: coverage.width,
            top: rows.start,
            points: texels
                .into_par_iter()
                .with_min_len(256)
                .map(centre)
                .collect(),
        }
    }

    fn find_points(&self, centres: &Centres, [x, y]: [usize; 2], points: &mut Vec<Point>) {
        points.clear();
        let Some(centre) = centres.get(x, y) else {
            return;
        };
        points.push(*centre);
        if let Some(least) = self.least_edge
            && let Some(edge) = self
                .edge_at(centres, [x, y], centre)
                .filter(|&edge| edge >= least)
        {
            points.extend(
                edge.lattice()
                    .filter_map(|within| self.point_within([x, y], within, centre.low_triangle)),
            );
        }
    }

    fn edge_at(&self, centres: &Centres, [x, y]: [usize; 2], centre: &Point) -> Option<Edge> {
        let neighbour = |x, y| {
            centres
                .get(x, y)
                .filter(|other| self.are_joined(other.low_triangle, centre.low_triangle))
        };
        let across = neighbour(x.wrapping_sub(1), y).zip(neighbour(x + 1, y));
        let down = neighbour(x, y.wrapping_sub(1)).zip(neighbour(x, y + 1));
        let reach = self.projection.high.map_or(1.0, |high| high.reach);
        let edge_between = |(before, after): (&Point, &Point)| {
            let bend = (before.normal + after.normal - 2.0 * centre.normal).length();
            let step = (before.rise + after.rise - 2.0 * centre.rise).abs();
            if bend > SHARP_CREASE || step > CLIFF * reach {
                return Some(Edge::Sharp);
            }
            (bend > CREASE).then_some(Edge::Soft)
        };
        [across, down]
            .into_iter()
            .flatten()
            .filter_map(edge_between)
            .max()
    }

    /// The point at a place in a texel, if a triangle of its own or of a neighbour's covers that.
    fn point_within(&self, [x, y]: [usize; 2], within: DVec2, own: TriangleId) -> Option<Point> {
        let place = DVec2::new(x as f64, y as f64) + within;
        let around = (0..9).filter_map(|near| {
            self.coverage
                .owner(x as isize + near % 3 - 1, y as isize + near / 3 - 1)
        });
        let others = around.filter(|&other| other != own && self.are_joined(other, own));
        [own].into_iter().chain(others).find_map(|triangle| {
            let weights = self.coverage.outline(triangle).weights_inside(place)?;
            Some(self.projection.at(triangle, weights))
        })
    }

    fn are_joined(&self, a: TriangleId, b: TriangleId) -> bool {
        self.islands[a.index()] == self.islands[b.index()]
    }
}

/// The point at the centre of each texel of some rows.
struct Centres {
    width: usize,
    top: usize,
    points: Vec<Option<Point>>,
}

impl Centres {
    fn get(&self, x: usize, y: usize) -> Option<&Point> {
        let row = self
            .points
            .chunks_exact(self.width)
            .nth(y.checked_sub(self.top)?)?;
        row.get(x)?.as_ref()
    }
}
