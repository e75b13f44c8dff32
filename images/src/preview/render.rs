//! Traces rays against a shape that the material's height has carved.
//!
//! The shape is the top of the relief, and the surface lies in a thin shell under it. A ray is
//! marched through that shell until it is under the surface. The point is shaded by the studio's
//! lights, and a second march, towards the key light, finds how much of that the relief hides.

use std::marker::PhantomData;

use rayon::prelude::*;

use super::PreviewShape;
use super::material::Material;
use super::shapes::{Frame, Plane, Shape, Sphere};
use super::studio::{KEY_DIRECTION, Studio, tone_map};
use super::vector::{Vector, grey, smoothstep, to_image, vector};
use crate::Image;

/// Where in a pixel the rays go.
const SAMPLES: [[f32; 2]; 2] = [[0.25, 0.25], [0.75, 0.75]];
const PIXELS_PER_STEP: f32 = 2.5;
const MOST_STEPS: f32 = 48.0;
/// How many times the step that crosses the surface is narrowed.
const REFINEMENTS: u32 = 2;
const SHADOW_STEPS: u32 = 10;

pub(super) fn render(shape: PreviewShape, side: u32, material: &Material) -> Image {
    match shape {
        PreviewShape::Sphere => Scene::<Sphere>::new(material, side).render(),
        PreviewShape::Plane => Scene::<Plane>::new(material, side).render(),
    }
}

struct Scene<'a, S> {
    shape: PhantomData<S>,
    material: &'a Material,
    side: u32,
    studio: Studio,
}

/// A point on a ray.
#[derive(Clone, Copy)]
struct Probe {
    /// From where the ray enters the shell.
    distance: f32,
    /// How far above the surface it is. It is negative under the surface.
    clearance: f32,
}

impl Probe {
    /// The distance at which a straight line from here to a point `below` meets the surface.
    fn crossing(self, below: Self) -> f32 {
        let length = below.distance - self.distance;
        self.distance + length * self.clearance / (self.clearance - below.clearance)
    }
}

impl<'a, S: Shape> Scene<'a, S> {
    fn new(material: &'a Material, side: u32) -> Self {
        Self {
            shape: PhantomData,
            material,
            side,
            studio: Studio::new(),
        }
    }

    fn render(&self) -> Image {
        let side = self.side as usize;
        let pixel = |at: usize| self.pixel(at % side, at / side);
        let pixels: Vec<Vector> = (0..side * side).into_par_iter().map(pixel).collect();
        to_image([self.side; 2], &pixels)
    }

    fn pixel(&self, column: usize, row: usize) -> Vector {
        let scale = 2.0 / self.side as f32;
        let mut sum = grey(0.0);
        for [across, down] in SAMPLES {
            let x = (column as f32 + across) * scale - 1.0;
            let y = 1.0 - (row as f32 + down) * scale;
            sum = sum + self.trace(x, y);
        }
        sum * (1.0 / SAMPLES.len() as f32)
    }

    /// The colour at a point of the picture, given from −1 to 1 with y up.
    fn trace(&self, x: f32, y: f32) -> Vector {
        let direction = vector(x * S::HALF_VIEW, (y - S::LIFT) * S::HALF_VIEW, -1.0).unit();
        let pixel = S::CAMERA_DISTANCE * S::HALF_VIEW * 2.0 / self.side as f32;
        let Some(point) = self.hit(direction, pixel) else {
            return S::backdrop(x, y);
        };

        let frame = S::frame(point);
        let view = direction * -1.0;
        // A slanted pixel covers an ellipse. Its area sets the level, and the several rays take
        // care of its length.
        let slant = (frame.out.dot(view).max(0.08) * frame.squeeze).sqrt();
        let level = self.material.level(0.65 * pixel / (S::TILE * slant));
        let (uv, _) = self.locate(point);
        let surface = self.material.surface(uv, level);
        let normal = frame.right * surface.normal.x
            + frame.up * surface.normal.y
            + frame.out * surface.normal.z;
        let shadow = if normal.dot(KEY_DIRECTION) > 0.0 {
            self.shadow(uv, &frame, level)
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

    /// A point's position in tiles, and how far under the top it is, in the material's unit.
    fn locate(&self, point: Vector) -> ([f32; 2], f32) {
        let [right, down, depth] = S::locate(point).map(|length| length * (1.0 / S::TILE));
        (
            [right / self.material.tile[0], down / self.material.tile[1]],
            depth,
        )
    }

    /// Marches through the relief in steps of a few pixels, then closes in on the crossing.
    fn hit(&self, direction: Vector, pixel: f32) -> Option<Vector> {
        let origin = vector(0.0, 0.0, S::CAMERA_DISTANCE);
        // The margin puts the end of a ray that crosses the whole relief safely under the lowest
        // point.
        let [start, end] = S::span(origin, direction, (self.material.relief + 5e-4) * S::TILE)?;
        let entry = origin + direction * start;
        if self.material.relief == 0.0 {
            return Some(entry);
        }
        let level = self.material.level(pixel / S::TILE);
        let probe = |distance: f32| {
            let (uv, depth) = self.locate(entry + direction * distance);
            let clearance = self.material.depth(uv, level) - depth;
            Probe {
                distance,
                clearance,
            }
        };

        // Step until the ray is under the surface. At the shape's edge it may never be.
        let sideways = direction.cross(S::frame(entry).out).length() * (end - start);
        let steps = (sideways / (PIXELS_PER_STEP * pixel)).clamp(2.0, MOST_STEPS) as u32;
        let mut above = probe(0.0);
        above.clearance = above.clearance.max(0.0);
        let mut first_below = None;
        for step in 1..=steps {
            let here = probe((end - start) * step as f32 / steps as f32);
            if here.clearance < 0.0 {
                first_below = Some(here);
                break;
            }
            above = here;
        }
        let mut below = first_below?;

        // Close in by false position.
        for _ in 0..REFINEMENTS {
            let here = probe(above.crossing(below));
            if here.clearance < 0.0 {
                below = here;
            } else {
                above = here;
            }
        }
        Some(entry + direction * above.crossing(below))
    }

    /// How much of the key light gets past the relief, from how high the horizon stands in its
    /// direction.
    fn shadow(&self, uv: [f32; 2], frame: &Frame, level: f32) -> f32 {
        let [right, up, out] =
            [frame.right, frame.up, frame.out].map(|axis| axis.dot(KEY_DIRECTION));
        let flat = (right * right + up * up).sqrt().max(1e-3);
        let rise = out / flat;

        // Beyond this reach, even the highest point would be under the light.
        let depth = self.material.depth(uv, level);
        let reach = (depth / (rise - 0.15).max(0.1)).min(0.12);
        let heading = [
            right / (flat * frame.squeeze * self.material.tile[0]),
            -up / (flat * self.material.tile[1]),
        ];

        // Find the steepest slope to the relief that way, in steps that grow.
        let mut horizon: f32 = -0.08;
        if reach > 1e-4 {
            for step in 1..=SHADOW_STEPS {
                let along = step as f32 / SHADOW_STEPS as f32;
                let distance = 0.0015 + reach * along * (0.3 + 0.7 * along);
                let there = [uv[0] + heading[0] * distance, uv[1] + heading[1] * distance];
                horizon = horizon.max((depth - self.material.depth(there, level)) / distance);
            }
        }
        let penumbra = 0.12 * (1.0 + rise * rise);
        smoothstep(-penumbra, penumbra, rise - horizon)
    }
}
