//! A picture that other pictures and labels are placed on.

use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster, get_raster_width};

use crate::Image;

const PAGE: [f32; 3] = [0.0085, 0.009, 0.0105];
const INK: f32 = 0.62;
/// The pixels between a cell and its label.
const LABEL_MARGIN: u32 = 4;

pub(super) struct Canvas {
    size: [u32; 2],
    planes: [Vec<f32>; 3],
}

impl Canvas {
    pub(super) fn new(size: [u32; 2]) -> Self {
        Self {
            size,
            planes: PAGE.map(|value| vec![value; size[0] as usize * size[1] as usize]),
        }
    }

    /// Copies a picture of three channels, which must fit.
    pub(super) fn place(&mut self, picture: &Image, [left, top]: [u32; 2]) {
        let width = picture.size()[0] as usize;
        for (target, source) in self.planes.iter_mut().zip(picture.planes()) {
            let rows = target
                .chunks_exact_mut(self.size[0] as usize)
                .skip(top as usize);
            for (target, source) in rows.zip(source.chunks_exact(width)) {
                target[left as usize..][..width].copy_from_slice(source);
            }
        }
    }

    /// The height that a label takes under a cell of this width.
    pub(super) fn label_height(width: u32) -> u32 {
        font(width).val() as u32 + LABEL_MARGIN
    }

    /// Writes a line centred in `width`.
    pub(super) fn label(&mut self, text: &str, [left, top]: [u32; 2], width: u32) {
        let font = font(width);
        let advance = get_raster_width(FontWeight::Regular, font);
        let letters = shortened(text, width as usize / advance);
        let left = left as usize + (width as usize - letters.len() * advance) / 2;
        let top = (top + LABEL_MARGIN) as usize;

        let glyph = |letter| get_raster(letter, FontWeight::Regular, font);
        for (position, letter) in letters.into_iter().enumerate() {
            let Some(glyph) = glyph(letter).or_else(|| glyph('?')) else {
                continue;
            };
            for (y, row) in (top..).zip(glyph.rows()) {
                let start = y * self.size[0] as usize + left + position * advance;
                for plane in &mut self.planes {
                    for (value, &coverage) in plane[start..].iter_mut().zip(row) {
                        // The glyphs were drawn to be blended in sRGB, which squaring comes close
                        // to.
                        let coverage = f32::from(coverage) / 255.0;
                        *value += (INK - *value) * coverage * coverage;
                    }
                }
            }
        }
    }

    pub(super) fn finish(self) -> Image {
        Image::new(self.size, self.planes.into())
    }
}

/// At most `room` letters. Text that is too long loses its middle, as paths differ most at their
/// ends.
fn shortened(text: &str, room: usize) -> Vec<char> {
    const DOTS: [char; 2] = ['.', '.'];
    let mut letters: Vec<char> = text.chars().collect();
    if letters.len() > room {
        let head = room.saturating_sub(DOTS.len()) / 3;
        let tail = room.saturating_sub(head + DOTS.len());
        letters.splice(head..letters.len() - tail, DOTS);
        letters.truncate(room);
    }
    letters
}

/// The font for a cell of this width.
fn font(width: u32) -> RasterHeight {
    if width >= 180 {
        RasterHeight::Size20
    } else {
        RasterHeight::Size16
    }
}
