//! A picture as a small grid of colours, and the rows of colours that can be taken from it.

use crate::inspector::colour::on_screen;
use egui::{ColorImage, Pos2};
use std::path::Path;
use texgraph::{Code, Diagnostic, Picture};

/// A larger picture is reduced to this, which also evens out a photograph's grain.
const LONGEST_SIDE: usize = 384;
/// How many colours a row has.
const ROW_LENGTH: usize = 201;
const MOST_FILE_BYTES: u64 = 1 << 30;

/// Linear colours with straight alpha.
pub(super) struct Swatches {
    size: [usize; 2],
    colours: Vec<[f32; 4]>,
    /// Those that are not transparent, from the darkest to the lightest.
    sorted: Vec<[f32; 4]>,
}

impl Swatches {
    pub(super) fn read(path: &Path) -> Result<Self, Diagnostic> {
        let failure = |code, cause: &dyn std::fmt::Display| {
            Diagnostic::error(code, format!("cannot use `{}`: {cause}", path.display()))
        };
        let file = std::fs::metadata(path).map_err(|error| failure(Code::IO, &error))?;
        if !file.is_file() || file.len() > MOST_FILE_BYTES {
            return Err(failure(Code::IO, &"it is not a file of at most 1 GiB"));
        }
        let bytes = std::fs::read(path).map_err(|error| failure(Code::IO, &error))?;
        let picture = texgraph::decode_picture(&bytes, &path.to_string_lossy())
            .map_err(|error| failure(error.code(), &error.message()))?;
        Ok(Self::of(&picture))
    }

    /// Each colour is the mean of a square block of the picture.
    fn of(picture: &Picture) -> Self {
        let [width, height] = picture.image().size().map(|side| side as usize);
        let block = width.max(height).div_ceil(LONGEST_SIDE);
        let span = |start: usize, side: usize| start..(start + block).min(side);
        let mut colours = Vec::new();
        for top in (0..height).step_by(block) {
            for left in (0..width).step_by(block) {
                // A few texels of a large block stand for it.
                let stride = block.div_ceil(3);
                let row = |y| {
                    let columns = span(left, width).step_by(stride);
                    columns.map(move |x| colour_of(picture, x, y))
                };
                colours.push(mean(span(top, height).step_by(stride).flat_map(row)));
            }
        }

        let mut sorted = colours.clone();
        sorted.retain(|colour| colour[3] >= 0.5);
        sorted.sort_by(|one, other| luminance(one).total_cmp(&luminance(other)));
        Self {
            size: [width, height].map(|side| side.div_ceil(block)),
            colours,
            sorted,
        }
    }

    pub(super) fn to_image(&self) -> ColorImage {
        let pixels = self.colours.iter().map(|&colour| on_screen(colour));
        ColorImage::new(self.size, pixels.collect())
    }

    /// The colours between two places, each from 0 to 1 across and down.
    pub(super) fn along(&self, [from, to]: [Pos2; 2]) -> Vec<[f32; 4]> {
        let [width, height] = self.size;
        let cell = |share: f32, side: usize| ((share * side as f32) as usize).min(side - 1);
        let colour = |step: usize| {
            let at = from.lerp(to, step as f32 / (ROW_LENGTH - 1) as f32);
            self.colours[cell(at.y, height) * width + cell(at.x, width)]
        };
        (0..ROW_LENGTH).map(colour).collect()
    }

    /// The colours from dark to light, each as long as its share of the picture. There are none if
    /// it is all transparent.
    pub(super) fn by_lightness(&self) -> Vec<[f32; 4]> {
        let count = self.sorted.len();
        if count == 0 {
            return Vec::new();
        }
        let band = |step: usize| {
            let start = step * count / ROW_LENGTH;
            let end = ((step + 1) * count / ROW_LENGTH).max(start + 1);
            mean(self.sorted[start..end].iter().copied())
        };
        (0..ROW_LENGTH).map(band).collect()
    }
}

/// A texel as a linear colour within 0 to 1.
fn colour_of(picture: &Picture, x: usize, y: usize) -> [f32; 4] {
    let image = picture.image();
    let texel = image.texel(x as u32, y as u32).unwrap_or_default();
    let texel = texel.map(|channel| if channel > 0.0 { channel.min(1.0) } else { 0.0 });
    let [red, green, blue, alpha] = match (image.channels(), texel) {
        (1, [grey, ..]) => [grey, grey, grey, 1.0],
        _ => texel,
    };
    if picture.is_linear() {
        return [red, green, blue, alpha];
    }
    let [red, green, blue] = [red, green, blue].map(egui::ecolor::linear_from_gamma);
    [red, green, blue, alpha]
}

/// Colours count by their alpha.
fn mean(colours: impl Iterator<Item = [f32; 4]>) -> [f32; 4] {
    let mut sum = [0.0; 3];
    let mut weight = 0.0;
    let mut count = 0.0;
    for colour in colours {
        for (total, channel) in sum.iter_mut().zip(colour) {
            *total += channel * colour[3];
        }
        weight += colour[3];
        count += 1.0;
    }
    if weight == 0.0 {
        return [0.0; 4];
    }
    let [red, green, blue] = sum.map(|total| total / weight);
    [red, green, blue, weight / count]
}

fn luminance(&[red, green, blue, _]: &[f32; 4]) -> f32 {
    0.2126 * red + 0.7152 * green + 0.0722 * blue
}
