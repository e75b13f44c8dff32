//! Reads the formats that the `image` crate decodes with no help: JPEG, WebP, GIF and Radiance HDR.

use std::io::Cursor;

use image::codecs::{gif::GifDecoder, hdr::HdrDecoder, jpeg::JpegDecoder, webp::WebPDecoder};
use image::{ColorType, ImageDecoder};

use super::{Cause, Opened, check_length, checked_size, field, planes};

pub(super) fn open_jpeg(bytes: &[u8]) -> Result<Opened<'_>, Cause> {
    // A progressive file's coefficients are all held, at two bytes for each of up to four
    // components.
    let mut opened = open_with(JpegDecoder::new(Cursor::new(bytes))?, 8)?;
    // The decoder keeps a copy of the file.
    opened.working_bytes += bytes.len() as u64;
    // It would paint a missing part grey and report nothing.
    if !reaches_end_marker(bytes) {
        return Err("it stops before its end marker".into());
    }
    Ok(opened)
}

/// Walks a JPEG's segments, stepping over their contents since a thumbnail has an end marker of its
/// own.
fn reaches_end_marker(mut bytes: &[u8]) -> bool {
    loop {
        let step = match *bytes {
            [0xff, 0xd9, ..] => return true,
            [0xff, 0xc0..=0xcf | 0xda..=0xfe, high, low, ..] => {
                2 + usize::from(u16::from_be_bytes([high, low]))
            }
            _ => 1,
        };
        let Some(rest) = bytes.get(step..) else {
            return false;
        };
        bytes = rest;
    }
}

pub(super) fn open_webp(bytes: &[u8]) -> Result<Opened<'_>, Cause> {
    check_length(bytes, 8 + field(bytes, 4, 4).unwrap_or(0))?;
    // At worst there are a frame, its alpha as a picture of its own, and an animation's canvas.
    let mut opened = open_with(WebPDecoder::new(Cursor::new(bytes))?, 12)?;
    opened.working_bytes += bytes.len() as u64;
    Ok(opened)
}

pub(super) fn open_gif(bytes: &[u8]) -> Result<Opened<'_>, Cause> {
    let mut decoder = GifDecoder::new(Cursor::new(bytes))?;
    // A frame has a size of its own, and a damaged one must not ask for more than was estimated.
    let mut limits = image::Limits::no_limits();
    limits.max_alloc = Some(decoder.total_bytes());
    decoder.set_limits(limits)?;
    open_with(decoder, 5)
}

pub(super) fn open_hdr(bytes: &[u8]) -> Result<Opened<'_>, Cause> {
    // The strict decoder knows only `#?RADIANCE`, and many tools write `#?RGBE`.
    let decoder = HdrDecoder::new_nonstrict(Cursor::new(bytes))?;
    if decoder
        .metadata()
        .custom_attributes
        .iter()
        .any(|(key, value)| key == "FORMAT" && value.contains("xyze"))
    {
        return Err(Cause::unsupported("XYZ colour", "save it as RGB"));
    }
    open_with(decoder, 0)
}

/// Opens a picture whose decoder takes up to `own_bytes_per_texel` for itself.
pub(super) fn open_with<'a>(
    mut decoder: impl ImageDecoder + 'a,
    own_bytes_per_texel: u64,
) -> Result<Opened<'a>, Cause> {
    let (width, height) = decoder.dimensions();
    let size = checked_size([width.into(), height.into()])?;
    let samples = decoder.color_type().channel_count().into();
    let is_linear = decoder.color_type() == ColorType::Rgb32F;
    let orientation = decoder.orientation()?;
    let working_bytes = decoder.total_bytes() + own_bytes_per_texel * planes::area(size) as u64;
    let read = move || {
        let texels = read_texels(decoder)?;
        match is_linear {
            true => planes::split(&texels, samples, f32::from_ne_bytes),
            false => planes::split(&texels, samples, planes::from_byte),
        }
    };
    let channels = planes::samples_by_channel(samples).len();
    Ok(Opened {
        is_linear,
        orientation,
        ..Opened::new(size, channels, working_bytes, read)
    })
}

pub(super) fn read_texels(decoder: impl ImageDecoder) -> Result<Vec<u8>, Cause> {
    let mut texels = planes::zeroed(usize::try_from(decoder.total_bytes())?)?;
    decoder.read_image(&mut texels)?;
    Ok(texels)
}
