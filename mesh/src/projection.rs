//! Finds the point that a point of the low mesh stands for: on the high mesh, or else itself.

use crate::coverage::{Coverage, TriangleId};
use crate::mesh::blend;
use crate::parts::Matches;
use crate::tracer::{Hit, Space, Tracer, unit_cross};
use crate::{Mesh, Meshes};
use glam::Vec3;

/// A point is moved this share of the way to its triangle's centre. One on an edge would otherwise
/// lie in the next face too, and its rays would start behind that.
const INSET: f32 = 2e-4;
/// The default reach is at least this, and looks no further than that, in diagonals.
const LEAST_DEFAULT_REACH: f32 = 0.02;
const FURTHEST_LOOK: f32 = 0.15;

/// What one texel, or a part of one, shows. Positions and lengths are in the rays' [`Space`].
#[derive(Clone, Copy)]
pub(crate) struct Point {
    pub(crate) low_triangle: TriangleId,
    pub(crate) low_weights: Vec3,
    pub(crate) low_position: Vec3,
    /// The triangle of the high mesh that was hit. With none, the rest is the low mesh's.
    pub(crate) high_triangle: Option<u32>,
    pub(crate) position: Vec3,
    /// The shading normal.
    pub(crate) normal: Vec3,
    /// The face's own normal, on the side of the shading normal.
    pub(crate) facing: Vec3,
    /// How far it lies above the low mesh.
    pub(crate) rise: f32,
}

#[derive(Clone, Copy)]
pub(crate) struct Projection<'a> {
    pub(crate) meshes: &'a Meshes,
    pub(crate) space: Space,
    /// It is absent where nothing needs more than the low mesh's own points.
    pub(crate) high: Option<High<'a>>,
}

#[derive(Clone, Copy)]
pub(crate) struct High<'a> {
    pub(crate) mesh: &'a Mesh,
    pub(crate) tracer: &'a Tracer,
    pub(crate) matches: Option<&'a Matches>,
    pub(crate) reach: f32,
}

impl Projection<'_> {
    /// The point at the centre of a texel.
    pub(crate) fn at_centre(
        &self,
        coverage: &Coverage,
        texel: usize,
        triangle: TriangleId,
    ) -> Point {
        let weights = coverage
            .outline(triangle)
            .weights_nearest(coverage.centre_of(texel));
        self.at(triangle, weights)
    }

    pub(crate) fn at(&self, triangle: TriangleId, weights: Vec3) -> Point {
        let low = self.on_low(triangle, weights);
        let Some(high) = self.high else {
            return low;
        };

        // The ray starts outside, and goes as far again past the low mesh.
        let outwards = match &self.meshes.cage {
            Some(cage) => self.position_in(cage, triangle, low.low_weights) - low.position,
            None => low.normal * high.reach,
        };
        let (direction, length) = (-outwards).normalize_and_length();
        let Some(hit) = self.hit(
            high,
            triangle,
            low.position + outwards,
            direction,
            2.0 * length,
        ) else {
            return low;
        };
        let normal = hit.normal(high.mesh);
        Point {
            high_triangle: Some(hit.triangle),
            position: hit.position,
            normal,
            facing: hit.facing * hit.facing.dot(normal).signum(),
            rise: length - hit.distance,
            ..low
        }
    }

    fn on_low(&self, triangle: TriangleId, weights: Vec3) -> Point {
        let low = &self.meshes.low;
        let own = &low.triangles[triangle.index()];
        let weights = weights.lerp(Vec3::splat(1.0 / 3.0), INSET);
        let position = self.position_in(low, triangle, weights);
        let normal = low.normal_at(own, weights);
        let [a, b, c] = low.corners_of(own).map(|corner| corner.position);
        let facing = unit_cross(b - a, c - a).unwrap_or(normal);
        Point {
            low_triangle: triangle,
            low_weights: weights,
            low_position: position,
            high_triangle: None,
            position,
            normal,
            facing: facing * facing.dot(normal).signum(),
            rise: 0.0,
        }
    }

    /// A point of a low triangle, among the corners of the low mesh or of its cage.
    fn position_in(&self, mesh: &Mesh, triangle: TriangleId, weights: Vec3) -> Vec3 {
        let corners = mesh.corners_of(&self.meshes.low.triangles[triangle.index()]);
        blend(
            corners.map(|corner| self.space.place(corner.position)),
            weights,
        )
    }

    /// The first hit on those parts of the high mesh that a low triangle may take.
    fn hit(
        &self,
        high: High,
        low: TriangleId,
        origin: Vec3,
        direction: Vec3,
        length: f32,
    ) -> Option<Hit> {
        let part = self.meshes.low.triangles[low.index()].part as usize;
        let wanted = high
            .matches
            .and_then(|matches| Some((matches, matches.of_low[part]?)));
        let counts = |triangle: u32| {
            wanted.is_none_or(|(matches, group)| {
                matches.of_high[high.mesh.triangles[triangle as usize].part as usize] == group
            })
        };
        high.tracer.first_hit(origin, direction, length, counts)
    }

    /// A reach that finds the high mesh from nearly all of the low one, with half as much to spare.
    pub(crate) fn default_reach(&self, high: High) -> f32 {
        const PROBES: usize = 4096;
        let triangles = &self.meshes.low.triangles;
        let mut distances = Vec::new();
        for probe in 0..PROBES {
            let triangle = TriangleId::new(probe * triangles.len() / PROBES);
            let spread = |step: f32| (probe as f32 * step).fract() + 1e-3;
            let weights = Vec3::new(
                spread(0.819_172_5),
                spread(0.671_043_6),
                spread(0.549_700_5),
            );
            let low = self.on_low(triangle, weights / weights.element_sum());
            let hits = [low.normal, -low.normal].map(|way| {
                self.hit(
                    high,
                    triangle,
                    low.position - way * 1e-4,
                    way,
                    FURTHEST_LOOK,
                )
            });
            distances.extend(
                hits.into_iter()
                    .flatten()
                    .map(|hit| hit.distance)
                    .reduce(f32::min),
            );
        }
        distances.sort_by(f32::total_cmp);
        let nearly_all = distances.get(distances.len() * 99 / 100);
        (1.5 * nearly_all.unwrap_or(&0.0)).max(LEAST_DEFAULT_REACH)
    }
}
