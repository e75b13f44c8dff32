//! Curvature, by feeling around a point with short rays.
//!
//! A *probe* finds the surface a short way off in one direction, and gives how far the normal there
//! leans that way: outwards on a bump, inwards in a hollow. It goes round a diamond, up and out, down,
//! and back under the point, and stops at the first face that it meets. So it finds a wall on its first
//! leg, gentle ground on its second, and the far side of an edge on its third.
//!
//! Only space is searched, so UV seams cannot show, nor can an open border, past which a probe meets
//! nothing. And where two parts cut into each other there is a hollow, as there would be in metal.

use super::hemisphere::spiral;
use crate::Mesh;
use crate::projection::Point;
use crate::tracer::{CLEARANCE, Tracer};
use glam::{Vec2, Vec3};

/// How far to either side of an edge its band reaches, in diagonals, unless that is less than a texel.
const RADIUS: f32 = 0.008;
const LEAST_TEXELS: f32 = 1.5;
/// So many probes go round the rim first. If the surface is gentle there, they are enough.
const RIM_PROBES: u32 = 6;
const GENTLE: f32 = 0.08;
/// Otherwise so many are spread over the disc.
const DISC_PROBES: u32 = 40;
/// The mean distance from the centre of a disc, over its radius.
const MEAN_RADIUS: f32 = 2.0 / 3.0;
/// It makes a right-angled edge 0.87.
const GAIN: f32 = 3.0;

pub(crate) struct Curvature<'a> {
    mesh: &'a Mesh,
    tracer: &'a Tracer,
    radius: f32,
    rim: Vec<Vec2>,
    disc: Vec<Vec2>,
}

impl<'a> Curvature<'a> {
    /// `texel` is the usual side of one on the surface, in diagonals.
    pub(crate) fn new(mesh: &'a Mesh, tracer: &'a Tracer, texel: f32) -> Self {
        let rim = (0..RIM_PROBES).map(|probe| {
            let (sine, cosine) =
                libm::sincosf(std::f32::consts::TAU * probe as f32 / RIM_PROBES as f32);
            Vec2::new(cosine, sine)
        });
        let disc = (0..)
            .zip(spiral(DISC_PROBES))
            .map(|(probe, way): (u32, _)| way * ((probe as f32 + 0.5) / DISC_PROBES as f32).sqrt());
        Self {
            mesh,
            tracer,
            radius: RADIUS.max(LEAST_TEXELS * texel),
            rim: rim.collect(),
            disc: disc.collect(),
        }
    }

    pub(crate) fn at(&self, point: &Point) -> f32 {
        let mut is_gentle = true;
        let mut lean =
            MEAN_RADIUS * self.mean_lean(point, &self.rim, |lean| is_gentle &= lean.abs() < GENTLE);
        if !is_gentle {
            lean = self.mean_lean(point, &self.disc, |_| {});
        }
        0.5 + 0.5 * libm::tanhf(GAIN * lean)
    }

    fn mean_lean(&self, point: &Point, offsets: &[Vec2], mut watch: impl FnMut(f32)) -> f32 {
        let (across, up) = point.facing.any_orthonormal_pair();
        let mut sum = 0.0;
        let mut found = 0.0_f32;
        for offset in offsets {
            let step = (across * offset.x + up * offset.y) * self.radius;
            if let Some(normal) = self.probe(point, step) {
                let lean = (normal - point.normal).dot(step.normalize_or_zero());
                watch(lean);
                sum += lean;
                found += 1.0;
            }
        }
        sum / found.max(1.0)
    }

    /// The shading normal about one step away along the surface.
    fn probe(&self, point: &Point, step: Vec3) -> Option<Vec3> {
        let rise = point.facing * step.length();
        let path = [
            point.facing * CLEARANCE,
            step + rise,
            step - rise,
            -0.1 * (step + rise),
        ];
        for leg in path.windows(2) {
            let (direction, length) = (leg[1] - leg[0]).normalize_and_length();
            if let Some(hit) =
                self.tracer
                    .first_hit(point.position + leg[0], direction, length, |_| true)
            {
                let normal = hit.normal(self.mesh);
                // A face that is met from behind belongs to a part that the point is inside.
                let is_from_front = hit.facing.dot(normal) * hit.facing.dot(direction) < 0.0;
                return is_from_front.then_some(normal);
            }
        }
        None
    }
}
