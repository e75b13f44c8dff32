//! The maps that cast many rays from each texel: occlusion, bent normals and thickness.
//!
//! The rays are a Fibonacci spiral on the unit disc, lifted onto the hemisphere, which weights them
//! by their cosine. Each texel turns and shifts the spiral by amounts that differ as much as can be
//! from its neighbours', so the noise that is left is fine, and the filter after it takes most away.

use crate::projection::Point;
use crate::tracer::{CLEARANCE, Tracer};
use glam::{Vec2, Vec3};
use std::f64::consts::TAU;

const GOLDEN_TURN: f64 = 0.381_966_011_250_105_1;
/// The steps of Roberts's sequence R2, which spread evenly over any patch of texels.
const R2: [f64; 2] = [0.754_877_666_246_692_7, 0.569_840_290_998_053_2];

/// The direction of each point of a spiral of this many, from the centre outwards.
pub(crate) fn spiral(count: u32) -> Vec<Vec2> {
    (0..count)
        .map(|index| turned(f64::from(index) * GOLDEN_TURN))
        .collect()
}

fn turned(turns: f64) -> Vec2 {
    let (sine, cosine) = libm::sincosf((turns.fract() * TAU) as f32);
    Vec2::new(cosine, sine)
}

pub(crate) struct Hemisphere<'a> {
    tracer: &'a Tracer,
    spiral: Vec<Vec2>,
}

/// One ray from one of a texel's points.
struct Ray {
    origin: Vec3,
    /// The direction that it stands for.
    meant: Vec3,
    /// The same, unless that would go through its own face, as it may under a smoothed normal.
    cast: Vec3,
}

impl<'a> Hemisphere<'a> {
    pub(crate) fn new(tracer: &'a Tracer, rays: u32) -> Self {
        Self {
            tracer,
            spiral: spiral(rays),
        }
    }

    pub(crate) fn occlusion(&self, texel: [usize; 2], points: &[Point]) -> f32 {
        self.open_rays(texel, points).count() as f32 / self.spiral.len() as f32
    }

    pub(crate) fn bent_normal(&self, texel: [usize; 2], points: &[Point]) -> Vec3 {
        let sum: Vec3 = self.open_rays(texel, points).map(|ray| ray.meant).sum();
        sum.normalize_or(points[0].normal)
    }

    pub(crate) fn thickness(&self, texel: [usize; 2], points: &[Point]) -> f32 {
        let length = |ray: Ray| {
            let hit = self.tracer.first_hit(ray.origin, ray.cast, 1.0, |_| true);
            hit.map_or(1.0, |hit| f64::from(hit.distance))
        };
        let inwards = -1.0;
        (self.rays(texel, points, inwards).map(length).sum::<f64>() / self.spiral.len() as f64)
            as f32
    }

    fn open_rays(&self, texel: [usize; 2], points: &[Point]) -> impl Iterator<Item = Ray> {
        let outwards = 1.0;
        self.rays(texel, points, outwards)
            .filter(|ray| self.tracer.is_open(ray.origin, ray.cast))
    }

    /// The texel's rays on one side of the surface, which its points take turns to cast.
    fn rays(&self, [x, y]: [usize; 2], points: &[Point], side: f32) -> impl Iterator<Item = Ray> {
        let turn = turned(x as f64 * R2[0] + y as f64 * R2[1]);
        let shift = (x as f64 * R2[1] + y as f64 * GOLDEN_TURN + 0.5).fract() as f32;
        let count = self.spiral.len() as f32;
        let rays = self.spiral.iter().zip(points.iter().cycle()).enumerate();
        rays.map(move |(index, (&way, point))| {
            let area = ((index as f32 + shift) / count).min(0.999_999);
            let on_disc = turn.rotate(way) * area.sqrt();
            let (across, up) = point.normal.any_orthonormal_pair();
            let meant =
                across * on_disc.x + up * on_disc.y + point.normal * (side * (1.0 - area).sqrt());
            let facing = point.facing * side;
            Ray {
                origin: point.position + facing * CLEARANCE,
                meant,
                cast: meant - facing * (2.0 * meant.dot(facing).min(0.0)),
            }
        })
    }
}
