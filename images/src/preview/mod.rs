//! Pictures to judge a material by: lit shapes and labelled sheets.

mod canvas;
mod material;
mod mips;
mod render;
mod shapes;
mod studio;
mod thumbnail;
mod vector;

use rayon::prelude::*;

use self::canvas::Canvas;
use self::material::Material;
use self::render::render;
use self::thumbnail::{crossed_out, fitted, thumbnail};
use crate::{Content, Image};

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
    let side = size[0].max(size[1]).clamp(512, 1024) * SHAPE_SIDE / 1024;
    let width = 2 * side + 3 * GAP;
    let grid = Grid {
        columns: THUMBNAILS_IN_A_ROW,
        cell: [(width - GAP) / THUMBNAILS_IN_A_ROW - GAP; 2],
    };
    let [grid_width, grid_height] = grid.size(outputs.len());
    let mut canvas = Canvas::new([width, side + GAP + grid_height]);

    let material = Material::new(outputs, finest_useful(side));
    let sphere = render(PreviewShape::Sphere, side, &material);
    canvas.place(&sphere, [GAP, GAP]);
    let plane = render(PreviewShape::Plane, side, &material);
    canvas.place(&plane, [side + 2 * GAP, GAP]);

    let cells: Vec<_> = outputs
        .iter()
        .map(|&(name, content, image)| (name, Some((content, image))))
        .collect();
    grid.draw(&mut canvas, &cells, [(width - grid_width) / 2, side + GAP]);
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
    render(shape, side, &Material::new(outputs, finest_useful(side)))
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
