//! Flat pictures of outputs, as an image viewer would show their files.

use texgraph_maths::srgb;

use super::Output;
use crate::Image;
use crate::usage::{Usage, is_color};

/// The side of a square of the checkerboard that shows through alpha, and its two greys.
const SQUARE_SIDE: u32 = 8;
const SQUARE_GREYS: [f32; 2] = [0.1, 0.2];

const CROSS_GROUND: [f32; 3] = [0.05, 0.008, 0.008];
const CROSS_INK: [f32; 3] = [0.75, 0.05, 0.04];

/// An output in three linear channels, with `longest` pixels along its longer side.
pub(super) fn thumbnail(output: Output<'_>, longest: u32) -> Image {
    let (_, _, image) = output;
    over_checkerboard(as_shown(output, fitted(image.size(), longest)))
}

/// The size of the same shape whose longer side is `longest`.
pub(super) fn fitted(size: [u32; 2], longest: u32) -> [u32; 2] {
    let scale = f64::from(longest) / f64::from(size[0].max(size[1]));
    size.map(|side| ((f64::from(side) * scale).round() as u32).max(1))
}

/// The linear colour, and any alpha, that a viewer shows for the output's PNG, at another size.
pub(super) fn as_shown((name, content, image): Output<'_>, size: [u32; 2]) -> Image {
    let is_color = is_color(Usage::of(name), content);
    let mut planes = image.resized_as(is_color, size).into_planes();
    for value in planes.iter_mut().flatten() {
        *value = value.clamp(0.0, 1.0);
    }
    // Data is written as it is, and a viewer takes it for sRGB.
    if !is_color {
        for value in planes.iter_mut().take(3).flatten() {
            *value = srgb::to_linear((*value).into()) as f32;
        }
    }
    match planes.len() {
        1 => planes.resize(3, planes[0].clone()),
        2 => planes.push(vec![0.0; planes[0].len()]),
        _ => {}
    }
    Image::new(size, planes)
}

/// Blends away any alpha of a picture of three or four channels.
fn over_checkerboard(image: Image) -> Image {
    if image.channels() == 3 {
        return image;
    }
    let size = image.size();
    let mut planes = image.into_planes();
    let alpha = planes.remove(3);
    for plane in &mut planes {
        for (pixel, (value, alpha)) in (0..).zip(plane.iter_mut().zip(&alpha)) {
            let column = pixel % size[0] / SQUARE_SIDE;
            let row = pixel / size[0] / SQUARE_SIDE;
            let square = SQUARE_GREYS[(column + row) as usize % 2];
            *value = *value * alpha + square * (1.0 - alpha);
        }
    }
    Image::new(size, planes)
}

/// A red cross, for an image that could not be made.
pub(super) fn crossed_out([width, height]: [u32; 2]) -> Image {
    let arm = width.min(height) as f32 / 5.0;
    let from_centre = |at: u32, side: u32| (at as f32 + 0.5 - side as f32 / 2.0).abs();
    let coverage = |pixel: u32| {
        let x = from_centre(pixel % width, width);
        let y = from_centre(pixel / width, height);
        let inside_edges = arm / 6.0 - (x - y).abs();
        let inside_end = 2.0 * arm - x - y;
        (inside_edges.min(inside_end) + 0.5).clamp(0.0, 1.0)
    };

    let mut planes = Vec::new();
    for (ground, ink) in CROSS_GROUND.into_iter().zip(CROSS_INK) {
        let blend = |pixel| ground + (ink - ground) * coverage(pixel);
        planes.push((0..width * height).map(blend).collect());
    }
    Image::new([width, height], planes)
}
