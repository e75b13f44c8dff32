//! Pictures to judge a material by: lit shapes and labelled sheets.

mod camera;
mod canvas;
mod material;
mod mips;
mod model_view;
mod raster;
mod render;
mod shapes;
mod studio;
mod thumbnail;
mod vector;

use rayon::prelude::*;

use self::camera::View;
use self::canvas::Canvas;
use self::material::{Edges, Material};
use self::model_view::render_model;
use self::render::render;
use self::thumbnail::{crossed_out, fitted, thumbnail};
use crate::{Content, Image, Model};

/// An output's name, kind and texels.
type Output<'a> = (&'a str, Content, &'a Image);

/// A label, and the image to show over it if there is one.
type Cell<'a> = (&'a str, Option<(Content, &'a Image)>);

/// The pixels between pictures, and around them.
const GAP: u32 = 12;
const THUMBNAILS_IN_A_ROW: u32 = 8;
/// The side of each lit shape in a preview of full size.
const SHAPE_SIDE: u32 = 882;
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

/// The lit sphere and plane of [`lit`] above a labelled thumbnail of every output, in three linear
/// channels.
///
/// It is 1800 pixels wide for maps of 1024 texels or more, and down to half of that for smaller
/// ones.
///
/// ```
/// use texgraph_images::{Content, Image, encode_srgb_png, preview};
///
/// let roughness = Image::from_planes([1, 1], vec![vec![0.3]]).unwrap();
/// let picture = preview([1, 1], &[("roughness", Content::Float, &roughness)]);
/// assert!(encode_srgb_png(&picture).starts_with(b"\x89PNG"));
/// ```
pub fn preview(size: [u32; 2], outputs: &[(&str, Content, &Image)]) -> Image {
    let side = shape_side(size);
    let material = Material::new(outputs, finest_useful(side), Edges::Wrap);
    let shapes = [PreviewShape::Sphere, PreviewShape::Plane];
    let pictures = shapes.map(|shape| ("", render(shape, side, &material)));
    above_thumbnails(&pictures, side, outputs)
}

/// Like [`preview`], but with the material on a [`Model`], which is seen from four sides.
///
/// The maps do not repeat, and height does not carve the model.
pub fn preview_on(model: &Model, size: [u32; 2], outputs: &[(&str, Content, &Image)]) -> Image {
    let side = shape_side(size);
    // A view shows only a part of the maps, and so shows it larger.
    let material = Material::new(outputs, finest_useful(2 * side), Edges::Clamp);
    let pictures = View::ALL.map(|view| (view.label, render_model(model, &view, side, &material)));
    above_thumbnails(&pictures, side, outputs)
}

/// The side of each lit picture in the preview of maps of this size.
fn shape_side(size: [u32; 2]) -> u32 {
    size[0].max(size[1]).clamp(512, 1024) * SHAPE_SIDE / 1024
}

/// Square pictures with their captions, two in a row, above a thumbnail of every output.
fn above_thumbnails(pictures: &[(&str, Image)], side: u32, outputs: &[Output<'_>]) -> Image {
    let pitch = side + GAP;
    let width = 2 * pitch + GAP;
    let height = pictures.len().div_ceil(2) as u32 * pitch;
    let grid = Grid {
        columns: THUMBNAILS_IN_A_ROW,
        cell: [(width - GAP) / THUMBNAILS_IN_A_ROW - GAP; 2],
    };
    let [grid_width, grid_height] = grid.size(outputs.len());
    let mut canvas = Canvas::new([width, height + grid_height]);

    for (number, (caption, picture)) in (0..).zip(pictures) {
        let left = GAP + number % 2 * pitch;
        let top = GAP + number / 2 * pitch;
        canvas.place(picture, [left, top]);
        let caption_top = top + side - Canvas::label_height(side);
        canvas.label(caption, [left, caption_top], side);
    }

    let cells: Vec<_> = outputs
        .iter()
        .map(|&(name, content, image)| (name, Some((content, image))))
        .collect();
    grid.draw(&mut canvas, &cells, [(width - grid_width) / 2, height]);
    canvas.finish()
}

/// The material on one shape in a studio, as a square picture of three linear channels, from 1 to
/// 4096 pixels a side.
///
/// Maps are found by name, as presets find them, and any may be missing. If no output has such a
/// name, the first is shown as the base colour. Height carves the shape and casts shadows, as deep
/// as the normal map's slopes imply.
pub fn lit(shape: PreviewShape, side: u32, outputs: &[(&str, Content, &Image)]) -> Image {
    let side = side.clamp(1, LONGEST_SIDE);
    let material = Material::new(outputs, finest_useful(side), Edges::Wrap);
    render(shape, side, &material)
}

/// A contact sheet in three linear channels: each image as its PNG would look, over its label.
///
/// A cell without an image is crossed out in red. `cell_side` is kept between 16 and 4096.
pub fn sheet(cells: &[(&str, Option<(Content, &Image)>)], cell_side: u32) -> Image {
    let side = cell_side.clamp(16, LONGEST_SIDE);
    let images = cells.iter().filter_map(|&(_, shown)| shown);
    let tallest = images.map(|(_, image)| fitted(image.size(), side)[1]).max();
    // The sheet comes out about as wide as a screen is.
    let columns_per_row = 1.6;
    let columns = (cells.len() as f64 * columns_per_row)
        .sqrt()
        .ceil()
        .max(1.0) as u32;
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

/// Rows of labelled thumbnails.
struct Grid {
    columns: u32,
    /// The room for a thumbnail, without its label.
    cell: [u32; 2],
}

impl Grid {
    /// The distance from one cell to the next, across and down.
    fn pitch(&self) -> [u32; 2] {
        let [width, height] = self.cell;
        [width + GAP, height + Canvas::label_height(width) + GAP / 2]
    }

    fn size(&self, cells: usize) -> [u32; 2] {
        let columns = self.columns.min(cells as u32);
        let rows = (cells as u32).div_ceil(self.columns);
        let [across, down] = self.pitch();
        [GAP + columns * across, GAP + rows * down]
    }

    fn draw(&self, canvas: &mut Canvas, cells: &[Cell<'_>], origin: [u32; 2]) {
        let [width, height] = self.cell;
        let picture_of = |&(name, shown): &Cell<'_>| match shown {
            Some((content, image)) => thumbnail((name, content, image), width),
            None => crossed_out(self.cell),
        };
        let pictures: Vec<_> = cells.par_iter().map(picture_of).collect();

        let [across, down] = self.pitch();
        for (number, (&(label, _), picture)) in (0..).zip(cells.iter().zip(pictures)) {
            let left = origin[0] + GAP + number % self.columns * across;
            let top = origin[1] + GAP + number / self.columns * down;
            let [own_width, own_height] = picture.size();
            let centred = [
                left + (width - own_width) / 2,
                top + (height - own_height) / 2,
            ];
            canvas.place(&picture, centred);
            canvas.label(label, [left, top + height], width);
        }
    }
}
