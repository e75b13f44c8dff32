//! Writes OpenEXR.
//!
//! The format's convention is that colour is multiplied by alpha. A file of ours that does not follow it, because it
//! holds data or is meant for an engine, says so in an attribute, so that it reads back as it was written.

use std::io::Cursor;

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
    if let ([red, green, blue, opacity], Alpha::Premultiplied) = (&mut planes[..], alpha) {
        for plane in [red, green, blue] {
            plane
                .iter_mut()
                .zip(&*opacity)
                .for_each(|(value, opacity)| *value *= opacity.clamp(0.0, 1.0));
        }
    }
    // Channels are stored in alphabetical order.
    planes.reverse();
    let names = if planes.len() == 1 {
        &["Y"][..]
    } else {
        &["A", "B", "G", "R"][4 - planes.len()..]
    };
    let channels = names
        .iter()
        .map(|&name| ChannelDescription::named(name, SampleType::F32))
        .collect();
    let mut header = Header::new("".into(), (width, height), channels).with_encoding(
        Compression::ZIP16,
        BlockDescription::ScanLines,
        LineOrder::Increasing,
    );
    header.own_attributes.layer_name = None;
    if planes.len() == 4 && alpha == Alpha::Straight {
        header
            .own_attributes
            .other
            .insert(STRAIGHT_ALPHA.into(), AttributeValue::I32(1));
    }

    let chunk = |number: usize| {
        let top = number * BLOCK_ROWS;
        let mut samples = Vec::with_capacity(BLOCK_ROWS * width * planes.len());
        for y in top..height.min(top + BLOCK_ROWS) {
            for plane in &planes {
                samples.extend(
                    plane[y * width..][..width]
                        .iter()
                        .map(|value| value.to_le_bytes()),
                );
            }
        }
        let block = CompressedScanLineBlock {
            y_coordinate: top as i32,
            compressed_pixels_le: zip(samples),
        };
        Chunk {
            layer_index: 0,
            compressed_block: CompressedBlock::ScanLine(block),
        }
    };
    let numbers = (0..height.div_ceil(BLOCK_ROWS)).into_par_iter();
    let chunks: Vec<_> = numbers
        .filter(|_| !cancel.is_requested())
        .map(chunk)
        .collect();
    if cancel.is_requested() {
        return Err(exr::error::Error::Aborted);
    }
    let mut file = Cursor::new(Vec::new());
    block::write(
        &mut file,
        [header].into_iter().collect(),
        true,
        |_, writer| {
            chunks
                .into_iter()
                .enumerate()
                .try_for_each(|(number, chunk)| writer.write_chunk(number, chunk))
        },
    )?;
    Ok(file.into_inner())
}

/// EXR's ZIP compression: the even bytes and then the odd, as differences, in a zlib stream.
///
/// The `exr` crate would search for matches, which takes many times as long and finds few among floats.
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
    let checksums: Vec<_> = differences
        .chunks(pairs.len())
        .map(|half| deflate::compress(half, &mut stream))
        .collect();
    stream.extend(deflate::trailer(checksums.into_iter()));
    // A reader takes a block of full length to be uncompressed.
    if stream.len() < bytes.len() {
        stream
    } else {
        bytes
    }
}
