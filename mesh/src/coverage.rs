//! Which triangle each texel shows.
//!
//! A texel takes the first triangle that covers its centre. If none does, it takes the nearest of
//! those that overlap it, so that no sliver is lost and no island has a ragged border.

use crate::{ErrorKind, Mesh, MeshError, Set, Triangle, Watcher};
use glam::{DVec2, Vec3};
use rayon::prelude::*;
use std::num::NonZeroU32;
use std::ops::Range;

/// The rows that one thread fills at a time.
const BAND_ROWS: usize = 32;
/// Less than this, in texels, is rounding: a triangle that overlaps a texel so little only touches it.
const TOUCH: f64 = 1e-3;
/// UVs that cover their tile more often than this are no unwrapping, and would take very long.
const MAX_LAYERS: f64 = 256.0;
/// The score of a texel whose centre is well inside its triangle. Any other has its squared distance.
const WELL_INSIDE: f64 = -1.0;

/// The position of a triangle in its mesh, in a form that leaves room for `None`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct TriangleId(NonZeroU32);

impl TriangleId {
    pub(crate) fn new(index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index as u32))
    }

    pub(crate) fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

pub(crate) struct Coverage<'a> {
    mesh: &'a Mesh,
    set: Set,
    pub(crate) width: usize,
    pub(crate) height: usize,
    /// In rows from the top left.
    pub(crate) owners: Vec<Option<TriangleId>>,
    /// How many texels have their centres inside two triangles or more.
    pub(crate) shared: usize,
}

impl<'a> Coverage<'a> {
    pub(crate) fn new(
        mesh: &'a Mesh,
        set: Set,
        size: [u32; 2],
        watcher: &Watcher,
    ) -> Result<Self, MeshError> {
        let [width, height] = size.map(|side| side as usize);
        let mut coverage = Self {
            mesh,
            set,
            width,
            height,
            owners: Vec::new(),
            shared: 0,
        };
        let bands = coverage.sort_into_bands()?;

        let mut owners = vec![None; width * height];
        let targets = owners
            .par_chunks_mut(width * BAND_ROWS)
            .zip(bands)
            .enumerate();
        let shared = targets.map(|(band, (owners, triangles))| {
            coverage.fill(band * BAND_ROWS, owners, &triangles, watcher)
        });
        coverage.shared = shared.sum();
        coverage.owners = owners;
        watcher.check()?;
        Ok(coverage)
    }

    /// The triangle of a texel, which may lie outside the image.
    pub(crate) fn owner(&self, x: isize, y: isize) -> Option<TriangleId> {
        let x = usize::try_from(x).ok().filter(|&x| x < self.width)?;
        *self.owners.get(usize::try_from(y).ok()? * self.width + x)?
    }

    /// The texels that have a triangle: each one's position among all, and that triangle.
    pub(crate) fn covered(&self) -> impl Iterator<Item = (usize, TriangleId)> {
        let owners = self.owners.iter().enumerate();
        owners.filter_map(|(texel, owner)| Some((texel, (*owner)?)))
    }

    pub(crate) fn centre_of(&self, texel: usize) -> DVec2 {
        DVec2::new((texel % self.width) as f64, (texel / self.width) as f64) + 0.5
    }

    pub(crate) fn outline(&self, triangle: TriangleId) -> Outline {
        self.outline_of(&self.mesh.triangles[triangle.index()])
    }

    fn outline_of(&self, triangle: &Triangle) -> Outline {
        Outline(self.mesh.corners_of(triangle).map(|corner| {
            let uv = corner.uv.as_dvec2() - self.set.tile.corner().as_dvec2();
            DVec2::new(uv.x * self.width as f64, (1.0 - uv.y) * self.height as f64)
        }))
    }

    /// For each band, the triangles that reach into it, in the mesh's order.
    fn sort_into_bands(&self) -> Result<Vec<Vec<TriangleId>>, MeshError> {
        let mut bands = vec![Vec::new(); self.height.div_ceil(BAND_ROWS)];
        let texels = (self.width * self.height) as f64;
        let mut layers = 0.0;
        for (index, triangle) in self.mesh.triangles.iter().enumerate() {
            let outline = self.outline_of(triangle);
            let rows = overlapped(outline.0.map(|corner| corner.y), 0..self.height);
            let columns = overlapped(outline.0.map(|corner| corner.x), 0..self.width);
            if !self.set.admits(triangle) || rows.is_empty() || columns.is_empty() {
                continue;
            }
            layers += outline.area().min((rows.len() * columns.len()) as f64) / texels;
            if layers > MAX_LAYERS {
                let message =
                    format!("its UVs cover the texture more than {MAX_LAYERS} times over");
                return Err(MeshError::new(ErrorKind::NoUvs, message)
                    .with_help("unwrap it, so that each face has a place of its own"));
            }
            for band in &mut bands[rows.start / BAND_ROWS..rows.end.div_ceil(BAND_ROWS)] {
                band.push(TriangleId::new(index));
            }
        }
        Ok(bands)
    }

    /// Fills the rows from `top` on, and gives how many of their texels are shared.
    fn fill(
        &self,
        top: usize,
        owners: &mut [Option<TriangleId>],
        triangles: &[TriangleId],
        watcher: &Watcher,
    ) -> usize {
        let mut scores = vec![f64::INFINITY; owners.len()];
        let mut is_shared = vec![false; owners.len()];
        let band = top..top + owners.len() / self.width;
        for &triangle in triangles.iter().take_while(|_| !watcher.is_cancelled()) {
            let outline = self.outline(triangle);
            for y in overlapped(outline.0.map(|corner| corner.y), band.clone()) {
                for x in overlapped(outline.extent_in_row(y as f64), 0..self.width) {
                    let texel = (y - top) * self.width + x;
                    let score = outline.score(DVec2::new(x as f64, y as f64) + 0.5);
                    is_shared[texel] |= score == WELL_INSIDE && scores[texel] == WELL_INSIDE;
                    if score < scores[texel] {
                        scores[texel] = score;
                        owners[texel] = Some(triangle);
                    }
                }
            }
        }
        is_shared.into_iter().filter(|&is_shared| is_shared).count()
    }
}

/// Those of some texels along an axis that the stretch around these coordinates overlaps.
fn overlapped<const N: usize>(coordinates: [f64; N], texels: Range<usize>) -> Range<usize> {
    let least = coordinates.into_iter().fold(f64::INFINITY, f64::min);
    let greatest = coordinates.into_iter().fold(f64::NEG_INFINITY, f64::max);
    let start = (least + TOUCH).floor() as usize;
    let end = (greatest - TOUCH).ceil() as usize;
    start.max(texels.start)..end.min(texels.end)
}

/// A triangle's corners, in texels from the top left.
pub(crate) struct Outline([DVec2; 3]);

impl Outline {
    pub(crate) fn area(&self) -> f64 {
        let [a, b, c] = self.0;
        (b - a).perp_dot(c - a).abs() / 2.0
    }

    /// The barycentric weights of a place, if it is inside.
    pub(crate) fn weights_inside(&self, place: DVec2) -> Option<Vec3> {
        let [a, b, c] = self.0.map(|corner| corner - place);
        let areas = glam::DVec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b));
        let weights = areas / areas.element_sum();
        weights
            .cmpge(glam::DVec3::ZERO)
            .all()
            .then(|| weights.as_vec3())
    }

    /// The weights of its point that is nearest to a place.
    pub(crate) fn weights_nearest(&self, place: DVec2) -> Vec3 {
        self.weights_inside(place)
            .unwrap_or_else(|| self.nearest_on_border(place).0)
    }

    /// The weights of the nearest point of its edges, and the squared distance to that.
    fn nearest_on_border(&self, place: DVec2) -> (Vec3, f64) {
        let mut nearest = (Vec3::X, f64::INFINITY);
        for (start, end) in [(0, 1), (1, 2), (2, 0)] {
            let edge = self.0[end] - self.0[start];
            let offset = place - self.0[start];
            let share = (offset.dot(edge) / edge.length_squared()).clamp(0.0, 1.0);
            let squared = (offset - edge * share).length_squared();
            if squared < nearest.1 {
                let mut weights = Vec3::ZERO;
                weights[start] = 1.0 - share as f32;
                weights[end] = share as f32;
                nearest = (weights, squared);
            }
        }
        nearest
    }

    /// The lower it is, the better its claim to the texel with this centre.
    fn score(&self, centre: DVec2) -> f64 {
        match self.weights_inside(centre) {
            Some(weights) if weights.min_element() > 1e-4 => WELL_INSIDE,
            Some(_) => 0.0,
            None => self.nearest_on_border(centre).1,
        }
    }

    /// The least and the greatest x of its part between `top` and one texel lower.
    fn extent_in_row(&self, top: f64) -> [f64; 2] {
        let mut least = f64::INFINITY;
        let mut greatest = f64::NEG_INFINITY;
        for (start, end) in [(0, 1), (1, 2), (2, 0)] {
            let (a, b) = (self.0[start], self.0[end]);
            // A level edge has its ends in common with the other two.
            if a.y == b.y || a.y.max(b.y) < top || a.y.min(b.y) > top + 1.0 {
                continue;
            }
            for y in [top, top + 1.0] {
                let x = a.x + (b.x - a.x) * ((y - a.y) / (b.y - a.y)).clamp(0.0, 1.0);
                least = least.min(x);
                greatest = greatest.max(x);
            }
        }
        [least, greatest]
    }
}
