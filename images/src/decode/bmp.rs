//! Reads BMP.

use std::io::{BufReader, Cursor};

use image::ImageDecoder;
use image::codecs::bmp::BmpDecoder;

use super::patched::Patched;
use super::{Cause, Opened, check_length, checked_size, field, planes, simple};

const WIDTH_AT: usize = 18;
/// The oldest header has smaller fields in other places, and no compression.
const SHORTEST_MODERN_HEADER: u64 = 40;
const LONGEST_RUN: u32 = 255;

pub(super) fn open(bytes: &[u8]) -> Result<Opened<'_>, Cause> {
    let number = |at, length| field(bytes, at, length).ok_or("it ends inside its header");
    if number(14, 4)? >= SHORTEST_MODERN_HEADER {
        // The decoder calls a very large picture damaged, so the size is read first. A negative
        // height is top-down.
        let height = (number(22, 4)? as i32).unsigned_abs();
        let size = checked_size([number(WIDTH_AT, 4)?, height.into()])?;
        match number(30, 4)? {
            1 | 2 => return open_run_lengths(bytes, size),
            0 | 3 => {
                let row_bytes = (u64::from(size[0]) * number(28, 2)?).div_ceil(32) * 4;
                check_length(bytes, number(10, 4)? + row_bytes * u64::from(height))?;
            }
            _ => {}
        }
    }
    simple::open_with(BmpDecoder::new(Cursor::new(bytes))?, 0)
}

/// Some writers let a run pass the end of its row. Viewers clip it, but the decoder refuses the
/// file, so it is told of rows that have room for one more run, and they are cropped here.
fn open_run_lengths(bytes: &[u8], size: [u32; 2]) -> Result<Opened<'_>, Cause> {
    let wider = size[0] + LONGEST_RUN;
    let decoder = BmpDecoder::new(BufReader::new(Patched::new(
        bytes,
        WIDTH_AT,
        &wider.to_le_bytes(),
    )))?;
    let samples = usize::from(decoder.color_type().channel_count());
    Ok(Opened::new(
        size,
        samples,
        decoder.total_bytes(),
        move || {
            let mut texels = simple::read_texels(decoder)?;
            let row_bytes = size[0] as usize * samples;
            for row in 0..size[1] as usize {
                let start = row * wider as usize * samples;
                texels.copy_within(start..start + row_bytes, row * row_bytes);
            }
            planes::split(
                &texels[..planes::area(size) * samples],
                samples,
                planes::from_byte,
            )
        },
    ))
}
