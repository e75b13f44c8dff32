//! Pictures to judge a material by: lit shapes and labelled sheets.

mod canvas;
mod material;
mod render;
mod studio;
mod vector;

use rayon::prelude::*;

use self::canvas::Canvas;
use self::material::Material;
use self::render::render;
use crate::usage::{Usage, is_color};
use crate::{Content, Image};

/// An output's name, kind and texels.
type Output<'a> = (&'a str, Content, &'a Image);

const GAP: u32 = 12;
const THUMBNAILS_IN_A_ROW: u32 = 8;
const LONGEST_SIDE: u32 = 4096;

/// What a material is shown on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PreviewShape {
    /// A sphere, three tiles round.
    Sphere,
    /// A plane that leans back and fills the picture with two tiles each way.
    Plane,
}

/// The lit sphere and plane of [`lit`] above a labelled thumbnail of every output, in three linear channels.
///
/// It is 1800 pixels wide for maps of 1024 texels or more, and down to half of that for smaller ones.
///
/// ```
/// use texgraph_images::{Content, Image, encode_srgb_png, preview};
///
/// let roughness = Image::from_planes([1, 1], vec![vec![0.3]]).unwrap();
/// let picture = preview([1, 1], &[("roughness", Content::Float, &roughness)]);
/// assert!(encode_srgb_png(&picture).starts_with(b"\x89PNG"));
/// ```
pub fn preview(size: [u32; 2], outputs: &[(&str, Content, &Image)]) -> Image {
    let side = size[0].max(size[1]).clamp(512, 1024) * 882 / 1024;
    let width = 2 * side + 3 * GAP;
    let grid = Grid {
        columns: THUMBNAILS_IN_A_ROW,
        cell: [(width - GAP) / THUMBNAILS_IN_A_ROW - GAP; 2],
    };
    let mut canvas = Canvas::new([width, side + GAP + grid.size(outputs.len())[1]]);
    let material = Material::new(outputs, finest_useful(side));
    canvas.place(&render(PreviewShape::Sphere, side, &material), [GAP, GAP]);
    canvas.place(
        &render(PreviewShape::Plane, side, &material),
        [side + 2 * GAP, GAP],
    );
    let cells: Vec<_> = outputs
        .iter()
        .map(|&(name, content, image)| (name, Some((content, image))))
        .collect();
    grid.draw(
        &mut canvas,
        &cells,
        [(width - grid.size(outputs.len())[0]) / 2, side + GAP],
    );
    canvas.finish()
}

/// The material on one shape in a studio, as a square picture of three linear channels, from 1 to 4096 pixels a side.
///
/// Maps are found by name, as presets find them, and any may be missing. If no output has such a name, the first is
/// shown as the base colour. Height carves the shape and casts shadows, as deep as the normal map's slopes imply.
pub fn lit(shape: PreviewShape, side: u32, outputs: &[(&str, Content, &Image)]) -> Image {
    let side = side.clamp(1, LONGEST_SIDE);
    render(shape, side, &Material::new(outputs, finest_useful(side)))
}

/// A contact sheet in three linear channels: each image as its PNG would look, over its label.
///
/// A cell without an image is crossed out in red. `cell_side` is kept between 16 and 4096.
pub fn sheet(cells: &[(&str, Option<(Content, &Image)>)], cell_side: u32) -> Image {
    let side = cell_side.clamp(16, LONGEST_SIDE);
    let tallest = cells
        .iter()
        .filter_map(|(_, cell)| Some(fitted(cell.as_ref()?.1.size(), side)[1]))
        .max();
    let columns = (cells.len() as f64 * 1.6).sqrt().ceil().max(1.0) as u32;
    let grid = Grid {
        columns,
        cell: [side, tallest.unwrap_or(side)],
    };
    let mut canvas = Canvas::new(grid.size(cells.len()));
    grid.draw(&mut canvas, cells, [0, 0]);
    canvas.finish()
}

/// The longest side of a map whose every texel could be seen in a picture of this side.
fn finest_useful(side: u32) -> u32 {
    side.next_power_of_two().min(2048)
}

struct Grid {
    columns: u32,
    cell: [u32; 2],
}

impl Grid {
    fn pitch(&self) -> [u32; 2] {
        [
            self.cell[0] + GAP,
            self.cell[1] + Canvas::label_height(self.cell[0]) + GAP / 2,
        ]
    }

    fn size(&self, cells: usize) -> [u32; 2] {
        let (cells, pitch) = (cells as u32, self.pitch());
        [
            GAP + self.columns.min(cells) * pitch[0],
            GAP + cells.div_ceil(self.columns) * pitch[1],
        ]
    }

    fn draw(
        &self,
        canvas: &mut Canvas,
        cells: &[(&str, Option<(Content, &Image)>)],
        origin: [u32; 2],
    ) {
        let thumbnail = |&(name, cell): &(&str, Option<(Content, &Image)>)| match cell {
            Some((content, image)) => over_checker(as_shown(
                name,
                content,
                image,
                fitted(image.size(), self.cell[0]),
            )),
            None => crossed_out(self.cell),
        };
        let thumbnails: Vec<_> = cells.par_iter().map(thumbnail).collect();
        for (((name, _), thumbnail), number) in cells.iter().zip(thumbnails).zip(0..) {
            let slot = [number % self.columns, number / self.columns];
            let corner = [0, 1].map(|axis| origin[axis] + GAP + slot[axis] * self.pitch()[axis]);
            canvas.place(
                &thumbnail,
                [0, 1].map(|axis| corner[axis] + (self.cell[axis] - thumbnail.size()[axis]) / 2),
            );
            canvas.label(name, [corner[0], corner[1] + self.cell[1]], self.cell[0]);
        }
    }
}

/// The size of the same shape whose longer side is `longest`.
fn fitted(size: [u32; 2], longest: u32) -> [u32; 2] {
    let scale = f64::from(longest) / f64::from(size[0].max(size[1]));
    size.map(|side| ((f64::from(side) * scale).round() as u32).max(1))
}

/// The linear colour, and any alpha, that a viewer shows for the output's PNG, at another size.
fn as_shown(name: &str, content: Content, image: &Image, size: [u32; 2]) -> Image {
    let is_color = is_color(Usage::of(name), content);
    let mut planes = image.resized_as(is_color, size).into_planes();
    planes
        .iter_mut()
        .flatten()
        .for_each(|value| *value = value.clamp(0.0, 1.0));
    if !is_color {
        planes
            .iter_mut()
            .take(3)
            .flatten()
            .for_each(|value| *value = texgraph_maths::srgb::to_linear((*value).into()) as f32);
    }
    match planes.len() {
        1 => planes.resize(3, planes[0].clone()),
        2 => planes.push(vec![0.0; planes[0].len()]),
        _ => {}
    }
    Image::new(size, planes)
}

fn over_checker(image: Image) -> Image {
    let size = image.size();
    let mut planes = image.into_planes();
    if let Some(alpha) = planes.split_off(3).pop() {
        for plane in &mut planes {
            for ((value, alpha), at) in plane.iter_mut().zip(&alpha).zip(0..) {
                let square = if (at % size[0] / 8 + at / size[0] / 8).is_multiple_of(2) {
                    0.1
                } else {
                    0.2
                };
                *value = *value * alpha + square * (1.0 - alpha);
            }
        }
    }
    Image::new(size, planes)
}

fn crossed_out(size: [u32; 2]) -> Image {
    let arm = size[0].min(size[1]) as f32 / 5.0;
    let coverage = |at: u32| {
        let [x, y] = [(at % size[0], size[0]), (at / size[0], size[1])]
            .map(|(at, side)| (at as f32 + 0.5 - side as f32 / 2.0).abs());
        ((arm / 6.0 - (x - y).abs()).min(2.0 * arm - x - y) + 0.5).clamp(0.0, 1.0)
    };
    let plane = |(ground, ink): (f32, f32)| {
        (0..size[0] * size[1])
            .map(|at| ground + (ink - ground) * coverage(at))
            .collect()
    };
    Image::new(
        size,
        [(0.05, 0.75), (0.008, 0.05), (0.008, 0.04)]
            .map(plane)
            .into(),
    )
}
