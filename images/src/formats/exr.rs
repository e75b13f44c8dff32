//! Writes OpenEXR.
//!
//! The format's convention is that colour is multiplied by alpha. A file of ours that does not
//! follow it, because it holds data or is meant for an engine, says so in an attribute, so that it
//! reads back as it was written.

use std::io::Cursor;
use std::ops::Range;

use exr::block;
use exr::block::chunk::{Chunk, CompressedBlock, CompressedScanLineBlock};
use exr::block::writer::ChunksWriter;
use exr::meta::BlockDescription;
use exr::meta::attribute::{AttributeValue, ChannelDescription, LineOrder, SampleType};
use exr::meta::header::Header;
use exr::prelude::Compression;
use rayon::prelude::*;

use super::deflate;
use crate::Image;
use crate::cancel::Cancel;

/// The rows in a block of ZIP compression.
const BLOCK_ROWS: usize = 16;
pub(crate) const STRAIGHT_ALPHA: &str = "texgraphStraightAlpha";

/// Whether colour is multiplied by alpha in the file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Alpha {
    Straight,
    Premultiplied,
}

/// Writes an image of one, three or four channels.
pub(crate) fn write(image: Image, alpha: Alpha, cancel: Cancel<'_>) -> exr::error::Result<Vec<u8>> {
    let [width, height] = image.size().map(|side| side as usize);
    let mut planes = image.into_planes();
    if alpha == Alpha::Premultiplied {
        premultiply(&mut planes);
    }
    // Channels are stored in alphabetical order.
    planes.reverse();

    let chunks: Vec<_> = (0..height.div_ceil(BLOCK_ROWS))
        .into_par_iter()
        .filter(|_| !cancel.is_requested())
        .map(|number| {
            let top = number * BLOCK_ROWS;
            chunk(&planes, width, top..height.min(top + BLOCK_ROWS))
        })
        .collect();
    if cancel.is_requested() {
        return Err(exr::error::Error::Aborted);
    }

    let headers = [header([width, height], planes.len(), alpha)]
        .into_iter()
        .collect();
    let is_pedantic = true;
    let mut file = Cursor::new(Vec::new());
    block::write(&mut file, headers, is_pedantic, |_, writer| {
        for (number, chunk) in chunks.into_iter().enumerate() {
            writer.write_chunk(number, chunk)?;
        }
        Ok(())
    })?;
    Ok(file.into_inner())
}

fn premultiply(planes: &mut [Vec<f32>]) {
    let [red, green, blue, alpha] = planes else {
        return;
    };
    for plane in [red, green, blue] {
        for (value, alpha) in plane.iter_mut().zip(&*alpha) {
            *value *= alpha.clamp(0.0, 1.0);
        }
    }
}

fn header([width, height]: [usize; 2], channels: usize, alpha: Alpha) -> Header {
    let names: &[&str] = match channels {
        1 => &["Y"],
        3 => &["B", "G", "R"],
        _ => &["A", "B", "G", "R"],
    };
    let descriptions = names
        .iter()
        .map(|&name| ChannelDescription::named(name, SampleType::F32))
        .collect();
    let mut header = Header::new("".into(), (width, height), descriptions).with_encoding(
        Compression::ZIP16,
        BlockDescription::ScanLines,
        LineOrder::Increasing,
    );
    header.own_attributes.layer_name = None;
    if channels == 4 && alpha == Alpha::Straight {
        let attributes = &mut header.own_attributes.other;
        attributes.insert(STRAIGHT_ALPHA.into(), AttributeValue::I32(1));
    }
    header
}

/// One block of the file. Each row holds its channels end to end.
fn chunk(planes: &[Vec<f32>], width: usize, rows: Range<usize>) -> Chunk {
    let mut samples = Vec::with_capacity(rows.len() * width * planes.len());
    for y in rows.clone() {
        for plane in planes {
            let row = &plane[y * width..][..width];
            samples.extend(row.iter().map(|value| value.to_le_bytes()));
        }
    }
    Chunk {
        layer_index: 0,
        compressed_block: CompressedBlock::ScanLine(CompressedScanLineBlock {
            y_coordinate: rows.start as i32,
            compressed_pixels_le: zip(samples),
        }),
    }
}

/// EXR's ZIP compression: the even bytes and then the odd, as differences, in a zlib stream.
///
/// The `exr` crate would search for matches, which takes many times as long and finds few among
/// floats.
fn zip(samples: Vec<[u8; 4]>) -> Vec<u8> {
    let bytes = samples.into_flattened();
    let (pairs, _) = bytes.as_chunks::<2>();
    // Starting from 128 leaves the first byte as it is.
    let mut sorted = vec![128];
    sorted.extend(pairs.iter().map(|[even, _]| even));
    sorted.extend(pairs.iter().map(|[_, odd]| odd));
    let differences: Vec<u8> = sorted[1..]
        .iter()
        .zip(&sorted)
        .map(|(byte, last)| byte.wrapping_sub(*last) ^ 128)
        .collect();

    let mut stream = deflate::HEADER.to_vec();
    // The half with the exponents is far less random than the other, so each gets its own code.
    let mut checksums = Vec::new();
    for half in differences.chunks(pairs.len()) {
        checksums.push(deflate::compress(half, &mut stream));
    }
    stream.extend(deflate::trailer(checksums.into_iter()));
    // A reader takes a block of full length to be uncompressed.
    if stream.len() < bytes.len() {
        stream
    } else {
        bytes
    }
}
