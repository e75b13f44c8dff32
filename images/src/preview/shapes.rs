//! The shapes that a material is shown on, each with its camera and its backdrop.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use super::vector::{Vector, grey, smoothstep, vector};

/// The top of the relief, in a space where the camera is on the z axis.
pub(super) trait Shape: Sync {
    /// The length of the tile's longer side.
    const TILE: f32;
    const CAMERA_DISTANCE: f32;
    /// The tangent of half of the field of view.
    const HALF_VIEW: f32;
    /// How far above the middle of the picture the camera's axis is.
    const LIFT: f32;

    /// The distances along a ray between which it is under the top, by no more than `relief`.
    fn span(origin: Vector, direction: Vector, relief: f32) -> Option<[f32; 2]>;
    /// The distances to the right of and below a corner of the tile, and under the top.
    fn locate(point: Vector) -> [f32; 3];
    fn frame(point: Vector) -> Frame;
    /// What is behind the shape, at a point of the picture given from −1 to 1 with y up.
    fn backdrop(x: f32, y: f32) -> Vector;
}

/// The directions of the tile at a point of a shape.
pub(super) struct Frame {
    pub(super) right: Vector,
    pub(super) up: Vector,
    pub(super) out: Vector,
    /// How much narrower than usual the tile is here.
    pub(super) squeeze: f32,
}

/// The unit sphere, three tiles round.
pub(super) struct Sphere;

impl Sphere {
    /// The axis leans a little towards the camera, which makes the rows curve.
    const POLE: Vector = vector(0.0, 0.993, 0.118);
    const FRONT: Vector = vector(0.0, -0.118, 0.993);
}

impl Shape for Sphere {
    const TILE: f32 = TAU / 3.0;
    const CAMERA_DISTANCE: f32 = 6.0;
    const HALF_VIEW: f32 = 0.188;
    const LIFT: f32 = 0.035;

    fn span(origin: Vector, direction: Vector, relief: f32) -> Option<[f32; 2]> {
        let closest = -origin.dot(direction);
        let miss = origin + direction * closest;
        let half_chord = |radius: f32| {
            Some(radius * radius - miss.dot(miss))
                .filter(|&square| square > 0.0)
                .map(f32::sqrt)
        };
        let outer = half_chord(1.0)?;
        Some([
            closest - outer,
            half_chord(1.0 - relief).map_or(closest + outer, |inner| closest - inner),
        ])
    }

    fn locate(point: Vector) -> [f32; 3] {
        let height = point.dot(Self::POLE);
        let forward = point.dot(Self::FRONT);
        let from_axis = (point.x * point.x + forward * forward).sqrt();
        let centre = Self::TILE / 2.0;
        // The turn keeps a seam from lying along the middle, where it would look flat.
        [
            centre + 0.2 + angle(point.x, forward),
            centre - angle(height, from_axis),
            1.0 - point.length(),
        ]
    }

    fn frame(point: Vector) -> Frame {
        let out = point.unit();
        let east = Self::POLE.cross(out);
        Frame {
            right: east.unit(),
            up: out.cross(east.unit()),
            out,
            squeeze: east.length().max(0.05),
        }
    }

    fn backdrop(x: f32, y: f32) -> Vector {
        let shadow = |centre: f32, width: f32, height: f32| {
            let across = (x - centre) / width;
            let along = (y + 0.85) / height;
            smoothstep(0.0, 1.0, (across * across + along * along).sqrt())
        };
        wall(x, y)
            * ((0.3 + 0.7 * shadow(0.16, 1.0, 0.2)) * (0.25 + 0.75 * shadow(0.03, 0.55, 0.09)))
    }
}

/// The studio's back wall, at a point of the picture given from −1 to 1 with y up.
pub(super) fn wall(x: f32, y: f32) -> Vector {
    let glow = 1.0 / (1.0 + 0.9 * ((x + 0.15) * (x + 0.15) + (y - 0.1) * (y - 0.1)));
    vector(0.058, 0.061, 0.068) * (glow + 0.45 * smoothstep(-0.35, -1.0, y))
}

/// A plane that leans back, seen so that its far edge is two tiles wide.
pub(super) struct Plane;

impl Plane {
    const UP: Vector = vector(0.0, 0.898, -0.44);
    const OUT: Vector = vector(0.0, 0.44, 0.898);
}

impl Shape for Plane {
    const TILE: f32 = 1.0;
    const CAMERA_DISTANCE: f32 = 3.6;
    const HALF_VIEW: f32 = 0.245;
    const LIFT: f32 = 0.0;

    fn span(origin: Vector, direction: Vector, relief: f32) -> Option<[f32; 2]> {
        Some([0.0, relief].map(|depth| (origin.dot(Self::OUT) + depth) / -direction.dot(Self::OUT)))
    }

    fn locate(point: Vector) -> [f32; 3] {
        [point.x, -point.dot(Self::UP), -point.dot(Self::OUT)]
    }

    fn frame(_: Vector) -> Frame {
        Frame {
            right: vector(1.0, 0.0, 0.0),
            up: Self::UP,
            out: Self::OUT,
            squeeze: 1.0,
        }
    }

    fn backdrop(x: f32, y: f32) -> Vector {
        let square = |along: f32| ((along + 1.0) * 16.0) as u32;
        grey(if (square(x) + square(y)).is_multiple_of(2) {
            0.028
        } else {
            0.045
        })
    }
}

/// `atan2` to within 2·10⁻⁵, several times faster and the same on every platform. The fit is
/// Hastings's.
fn angle(opposite: f32, adjacent: f32) -> f32 {
    // Fold the angle into the first eighth of a turn, where the polynomial holds.
    let tall = opposite.abs();
    let wide = adjacent.abs();
    let is_steep = tall > wide;
    let ratio = if is_steep {
        wide / tall
    } else {
        tall / (wide + 1e-20)
    };

    let square = ratio * ratio;
    let mut polynomial = 0.020_835_1;
    for term in [-0.085_133, 0.180_141, -0.330_299_5, 0.999_866] {
        polynomial = polynomial * square + term;
    }
    let folded = ratio * polynomial;

    let acute = if is_steep { FRAC_PI_2 - folded } else { folded };
    let unsigned = if adjacent < 0.0 { PI - acute } else { acute };
    unsigned.copysign(opposite)
}
