//! Traces rays against a shape that the material's height has carved.

use std::f32::consts::{FRAC_PI_2, PI, TAU};
use std::marker::PhantomData;

use rayon::prelude::*;

use super::PreviewShape;
use super::material::Material;
use super::studio::{KEY_DIRECTION, Studio, tone_map};
use super::vector::{Vector, grey, smoothstep, vector};
use crate::Image;

/// Where in a pixel the rays go.
const SAMPLES: [[f32; 2]; 2] = [[0.25, 0.25], [0.75, 0.75]];
const MOST_STEPS: f32 = 48.0;
const SHADOW_STEPS: u32 = 10;

pub(super) fn render(shape: PreviewShape, side: u32, material: &Material) -> Image {
    match shape {
        PreviewShape::Sphere => Scene::<Sphere> {
            shape: PhantomData,
            material,
            side,
            studio: Studio::new(),
        }
        .render(),
        PreviewShape::Plane => Scene::<Plane> {
            shape: PhantomData,
            material,
            side,
            studio: Studio::new(),
        }
        .render(),
    }
}

/// The top of the relief, in a space where the camera is on the z axis.
trait Shape: Sync {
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
    /// What is behind the shape, at a place in the picture given from −1 to 1 with y up.
    fn backdrop(x: f32, y: f32) -> Vector;
}

struct Frame {
    right: Vector,
    up: Vector,
    out: Vector,
    /// How much narrower than usual the tile is here.
    squeeze: f32,
}

/// The unit sphere, three tiles round.
struct Sphere;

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
        let (height, forward) = (point.dot(Self::POLE), point.dot(Self::FRONT));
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
        let glow = 1.0 / (1.0 + 0.9 * ((x + 0.15) * (x + 0.15) + (y - 0.1) * (y - 0.1)));
        let wall = vector(0.058, 0.061, 0.068) * (glow + 0.45 * smoothstep(-0.35, -1.0, y));
        let shadow = |centre: f32, width: f32, height: f32| {
            let (across, along) = ((x - centre) / width, (y + 0.85) / height);
            smoothstep(0.0, 1.0, (across * across + along * along).sqrt())
        };
        wall * ((0.3 + 0.7 * shadow(0.16, 1.0, 0.2)) * (0.25 + 0.75 * shadow(0.03, 0.55, 0.09)))
    }
}

/// A plane that leans back, seen so that its far edge is two tiles wide.
struct Plane;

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

struct Scene<'a, S> {
    shape: PhantomData<S>,
    material: &'a Material,
    side: u32,
    studio: Studio,
}

impl<S: Shape> Scene<'_, S> {
    fn render(&self) -> Image {
        let side = self.side as usize;
        let pixel = |at: usize| {
            let sample = |[x, y]: [f32; 2]| {
                let scale = 2.0 / side as f32;
                self.trace(
                    ((at % side) as f32 + x) * scale - 1.0,
                    1.0 - ((at / side) as f32 + y) * scale,
                )
            };
            SAMPLES
                .into_iter()
                .map(sample)
                .fold(grey(0.0), |sum, color| sum + color)
                * (1.0 / SAMPLES.len() as f32)
        };
        let pixels: Vec<Vector> = (0..side * side).into_par_iter().map(pixel).collect();
        let plane = |part: fn(&Vector) -> f32| pixels.iter().map(part).collect();
        Image::new(
            [self.side; 2],
            vec![
                plane(|color| color.x),
                plane(|color| color.y),
                plane(|color| color.z),
            ],
        )
    }

    fn trace(&self, x: f32, y: f32) -> Vector {
        let direction = vector(x * S::HALF_VIEW, (y - S::LIFT) * S::HALF_VIEW, -1.0).unit();
        let pixel = S::CAMERA_DISTANCE * S::HALF_VIEW * 2.0 / self.side as f32;
        let Some(point) = self.hit(direction, pixel) else {
            return S::backdrop(x, y);
        };

        let frame = S::frame(point);
        let view = direction * -1.0;
        // A slanted pixel covers an ellipse. Its area sets the level, and the several rays take care of its length.
        let slant = (frame.out.dot(view).max(0.08) * frame.squeeze).sqrt();
        let level = self.material.level(0.65 * pixel / (S::TILE * slant));
        let place = self.place(point).0;
        let surface = self.material.surface(place, level);
        let normal = frame.right * surface.normal.x
            + frame.up * surface.normal.y
            + frame.out * surface.normal.z;
        let shadow = if normal.dot(KEY_DIRECTION) > 0.0 {
            self.shadow(place, &frame, level)
        } else {
            0.0
        };
        let color = tone_map(self.studio.shade(&surface, normal, view, shadow));
        if surface.opacity < 1.0 {
            S::backdrop(x, y).mix(color, surface.opacity)
        } else {
            color
        }
    }

    /// A point's place in tiles, and how far under the top it is, in the material's unit.
    fn place(&self, point: Vector) -> ([f32; 2], f32) {
        let [right, down, depth] = S::locate(point).map(|length| length * (1.0 / S::TILE));
        (
            [right / self.material.tile[0], down / self.material.tile[1]],
            depth,
        )
    }

    /// Marches through the relief in steps of a few pixels, then closes in on the crossing.
    fn hit(&self, direction: Vector, pixel: f32) -> Option<Vector> {
        let origin = vector(0.0, 0.0, S::CAMERA_DISTANCE);
        // The margin puts the end of a ray that crosses the whole relief safely under the lowest point.
        let [start, end] = S::span(origin, direction, (self.material.relief + 5e-4) * S::TILE)?;
        let entry = origin + direction * start;
        if self.material.relief == 0.0 {
            return Some(entry);
        }
        let level = self.material.level(pixel / S::TILE);
        let clearance = |distance: f32| {
            let (place, depth) = self.place(entry + direction * distance);
            self.material.depth(place, level) - depth
        };
        let sideways = direction.cross(S::frame(entry).out).length() * (end - start);
        let steps = (sideways / (2.5 * pixel)).clamp(2.0, MOST_STEPS) as u32;
        let mut above = (0.0, clearance(0.0).max(0.0));
        let mut below = (1..=steps).find_map(|step| {
            let distance = (end - start) * step as f32 / steps as f32;
            let here = (distance, clearance(distance));
            if here.1 >= 0.0 {
                above = here;
            }
            (here.1 < 0.0).then_some(here)
        })?;
        let crossing = |above: (f32, f32), below: (f32, f32)| {
            above.0 + (below.0 - above.0) * above.1 / (above.1 - below.1)
        };
        for _ in 0..2 {
            let distance = crossing(above, below);
            let here = (distance, clearance(distance));
            *(if here.1 < 0.0 { &mut below } else { &mut above }) = here;
        }
        Some(entry + direction * crossing(above, below))
    }

    /// How much of the key light gets past the relief, from how high the horizon stands in its direction.
    fn shadow(&self, place: [f32; 2], frame: &Frame, level: f32) -> f32 {
        let [right, up, out] =
            [frame.right, frame.up, frame.out].map(|axis| axis.dot(KEY_DIRECTION));
        let flat = (right * right + up * up).sqrt().max(1e-3);
        let rise = out / flat;
        let depth = self.material.depth(place, level);
        let reach = (depth / (rise - 0.15).max(0.1)).min(0.12);
        let heading = [
            right / (flat * frame.squeeze * self.material.tile[0]),
            -up / (flat * self.material.tile[1]),
        ];
        let mut horizon: f32 = -0.08;
        if reach > 1e-4 {
            for step in 1..=SHADOW_STEPS {
                let along = step as f32 / SHADOW_STEPS as f32;
                let distance = 0.0015 + reach * along * (0.3 + 0.7 * along);
                let there = [
                    place[0] + heading[0] * distance,
                    place[1] + heading[1] * distance,
                ];
                horizon = horizon.max((depth - self.material.depth(there, level)) / distance);
            }
        }
        let penumbra = 0.12 * (1.0 + rise * rise);
        smoothstep(-penumbra, penumbra, rise - horizon)
    }
}

/// `atan2` to within 2·10⁻⁵, several times faster and the same on every platform. The fit is Hastings's.
fn angle(opposite: f32, adjacent: f32) -> f32 {
    let (tall, wide) = (opposite.abs(), adjacent.abs());
    let ratio = if tall > wide {
        wide / tall
    } else {
        tall / (wide + 1e-20)
    };
    let square = ratio * ratio;
    let terms = [-0.085_133, 0.180_141, -0.330_299_5, 0.999_866];
    let small = ratio
        * terms
            .into_iter()
            .fold(0.020_835_1, |sum, term| sum * square + term);
    let acute = if tall > wide {
        FRAC_PI_2 - small
    } else {
        small
    };
    (if adjacent < 0.0 { PI - acute } else { acute }).copysign(opposite)
}
