//! Draws a model in the studio from one side.
//!
//! Each sample shades the nearest face. Where that is not opaque, the faces behind it are found in
//! further passes, one layer at a time. Both sides of a face are drawn.

use rayon::prelude::*;

use super::camera::{Camera, View};
use super::material::{Material, Surface};
use super::raster::{Band, Hit, Outline, SAMPLES, signed_area};
use super::shapes::wall;
use super::studio::{KEY_DIRECTION, Studio, tone_map};
use super::vector::{Vector, grey, smoothstep, to_image, vector};
use crate::Image;
use crate::model::{Face, Finish, Model, ModelVertex};

const MOST_LAYERS: u32 = 16;
/// Faces that are closer together than this, in the studio's unit, are one layer.
const LAYER_GAP: f32 = 1e-4;
/// A sample that lets less than this through is finished.
const LEAST_VISIBLE: f32 = 1e-3;

const PLAIN: Surface = Surface {
    base_color: grey(Finish::PLAIN_ALBEDO),
    opacity: 1.0,
    normal: vector(0.0, 0.0, 1.0),
    spread: Finish::PLAIN_ROUGHNESS * Finish::PLAIN_ROUGHNESS,
    metallic: 0.0,
    occlusion: 1.0,
    emissive: grey(0.0),
};

pub(super) fn render_model(model: &Model, view: &View, side: u32, material: &Material) -> Image {
    let camera = Camera::new(model, view, side);
    let outline = |face: &Face| Outline(face.corners.map(|at| camera.project(at.position.into())));
    let scene = Scene {
        faces: model.faces().collect(),
        outlines: model.faces().map(outline).collect(),
        camera,
        material,
        studio: Studio::new(),
    };
    let bands = Band::all(side as usize, &scene.outlines);
    let pixels: Vec<Vector> = bands
        .par_iter()
        .flat_map_iter(|band| scene.pixels(band))
        .collect();
    to_image([side; 2], &pixels)
}

struct Scene<'a> {
    faces: Vec<&'a Face>,
    /// One for each face.
    outlines: Vec<Outline>,
    camera: Camera,
    material: &'a Material,
    studio: Studio,
}

/// The layers that a sample has met.
#[derive(Clone, Copy)]
struct Sample {
    color: Vector,
    /// The share of what lies behind them that shows.
    visible: f32,
}

impl Scene<'_> {
    fn pixels(&self, band: &Band) -> Vec<Vector> {
        let samples = self.samples(band);
        let from_middle = |at: usize| (at as f32 + 0.5) * 2.0 / band.width as f32 - 1.0;
        let pixel = |(at, samples): (usize, &[Sample])| {
            let row = band.rows.start + at / band.width;
            let backdrop = wall(from_middle(at % band.width), -from_middle(row));
            let add = |sum: Vector, sample: &Sample| sum + sample.color + backdrop * sample.visible;
            samples.iter().fold(grey(0.0), add) * (1.0 / SAMPLES.len() as f32)
        };
        samples
            .chunks(SAMPLES.len())
            .enumerate()
            .map(pixel)
            .collect()
    }

    fn samples(&self, band: &Band) -> Vec<Sample> {
        let empty = Sample {
            color: grey(0.0),
            visible: 1.0,
        };
        let mut samples = vec![empty; band.sample_count()];
        let mut depths = vec![0.0; band.sample_count()];
        for _ in 0..MOST_LAYERS {
            let hits = band.nearest(&self.outlines, &depths);
            depths.fill(f32::INFINITY);
            for ((sample, depth), hit) in samples.iter_mut().zip(&mut depths).zip(hits) {
                let Some(hit) = hit else { continue };
                let (color, opacity) = self.shade(hit);
                sample.color = sample.color + color * (sample.visible * opacity);
                sample.visible *= 1.0 - opacity;
                if sample.visible > LEAST_VISIBLE {
                    *depth = hit.depth + LAYER_GAP;
                }
            }
            if depths.iter().all(|depth| depth.is_infinite()) {
                break;
            }
        }
        samples
    }

    /// The colour and the opacity of a point.
    fn shade(&self, hit: Hit) -> (Vector, f32) {
        let face = self.faces[hit.triangle];
        let area = self.outlines[hit.triangle].area();
        let blend = |read: fn(&ModelVertex) -> [f32; 3]| {
            let [a, b, c] = face.corners.each_ref().map(|at| Vector::from(read(at)));
            a * hit.weights[0] + b * hit.weights[1] + c * hit.weights[2]
        };
        let surface = if face.finish == Finish::Textured {
            let uv = blend(|at| [at.uv[0], at.uv[1], 0.0]);
            self.material.surface([uv.x, uv.y], self.level(face, area))
        } else {
            PLAIN
        };

        // In MikkTSpace, the interpolated frame is neither normalised nor made orthogonal.
        let out = blend(|at| at.normal);
        let right = blend(|at| [at.tangent[0], at.tangent[1], at.tangent[2]]);
        let up = out.cross(right) * face.corners[0].tangent[3];
        let bumped = right * surface.normal.x + up * surface.normal.y + out * surface.normal.z;
        let side = if area > 0.0 { -1.0 } else { 1.0 };
        let [normal, out] = [bumped, out].map(|own| self.camera.turn(own).unit() * side);

        // A bump on the far side of the model from the key light must not catch it.
        let shadow = smoothstep(-0.3, 0.0, out.dot(KEY_DIRECTION));
        let view = self.camera.place(blend(|at| at.position)).unit() * -1.0;
        let color = self.studio.shade(&surface, normal, view, shadow);
        (tone_map(color), surface.opacity)
    }

    /// The mip level for a face that covers so many pixels. The several samples of a pixel allow a
    /// finer one than its own size.
    fn level(&self, face: &Face, pixels: f32) -> f32 {
        let [width, height] = self.material.tile;
        let area = signed_area(face.corners.map(|corner| corner.uv)) * width * height;
        self.material.level(0.65 * (area / pixels).abs().sqrt())
    }
}
