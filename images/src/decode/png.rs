//! Reads PNG.

use std::io::Cursor;

use image::metadata::Orientation;

use super::planes::{self, Planes};
use super::{Cause, Opened, checked_size};

type Reader<'a> = png::Reader<Cursor<&'a [u8]>>;

pub(super) fn open(bytes: &[u8]) -> Result<Opened<'_>, Cause> {
    let reader = read_info(bytes)?;
    // This checks every chunk's length and checksum, and inflates nothing.
    read_info(bytes)?.finish()?;

    let size = [reader.info().width, reader.info().height];
    let channels = planes::samples_by_channel(reader.output_color_type().0.samples()).len();
    let length = reader
        .output_buffer_size()
        .ok_or("it does not fit in memory")?;
    let exif = reader.info().exif_metadata.as_deref();
    let orientation = exif
        .and_then(Orientation::from_exif_chunk)
        .unwrap_or(Orientation::NoTransforms);
    Ok(Opened {
        orientation,
        ..Opened::new(size, channels, length as u64, move || {
            read(reader, size, length)
        })
    })
}

fn read_info(bytes: &[u8]) -> Result<Reader<'_>, Cause> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let header = decoder.read_header_info()?;
    checked_size([header.width.into(), header.height.into()])?;
    Ok(decoder.read_info()?)
}

fn read(mut reader: Reader, size: [u32; 2], length: usize) -> Result<Planes, Cause> {
    let mut texels = planes::zeroed(length)?;
    let frame = reader.next_frame(&mut texels)?;
    if [frame.width, frame.height] != size {
        return Err("its first frame is not the size of the picture".into());
    }
    let samples = frame.color_type.samples();
    match frame.bit_depth {
        png::BitDepth::Sixteen => planes::split(&texels, samples, |pair| {
            f32::from(u16::from_be_bytes(pair)) / 65535.0
        }),
        _ => planes::split(&texels, samples, planes::from_byte),
    }
}
