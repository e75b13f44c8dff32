//! Writes TGA of 8 bits. It is not compressed, which every reader takes.

use image::codecs::tga::TgaEncoder;
use image::{ExtendedColorType, ImageResult};
use rayon::prelude::*;

use crate::cancel::Cancel;
use crate::export::{Depth, Packed, Rows};

/// Writes a map of one, three or four lanes.
pub(crate) fn write(map: &Packed<'_>, cancel: Cancel<'_>) -> ImageResult<Vec<u8>> {
    let [width, height] = map.size;
    let quantizers = map.quantizers(Depth::Eight);
    let row_bytes = width as usize * map.lanes.len();
    let mut samples = vec![0; row_bytes * height as usize];
    samples.par_chunks_mut(row_bytes).enumerate().for_each_init(
        || Rows::new(map, &quantizers, Depth::Eight),
        |rows, (y, row)| {
            if !cancel.is_requested() {
                rows.read(y, row);
            }
        },
    );

    let channels = match map.lanes.len() {
        1 => ExtendedColorType::L8,
        3 => ExtendedColorType::Rgb8,
        _ => ExtendedColorType::Rgba8,
    };
    let mut file = Vec::new();
    let encoder = TgaEncoder::new(&mut file).disable_rle();
    encoder.encode(&samples, width, height, channels)?;
    Ok(file)
}
