//! Writes TIFF of 8 or 16 bits, in strips with ZIP compression.
//!
//! The `tiff` crate lays out the file. The strips are compressed here, since it would do them one
//! after another, and with whichever zlib the host happens to link.

use std::io::Cursor;
use std::ops::Range;

use rayon::prelude::*;
use tiff::TiffResult;
use tiff::encoder::{Rational, TiffEncoder};
use tiff::tags::{
    CompressionMethod, ExtraSamples, PhotometricInterpretation, PlanarConfiguration, Predictor,
    ResolutionUnit, Tag,
};

use super::deflate;
use crate::cancel::Cancel;
use crate::export::{Depth, Packed, Rows};

const STRIP_ROWS: usize = 32;

/// Writes a map of one, three or four lanes.
pub(crate) fn write(map: &Packed<'_>, depth: Depth, cancel: Cancel<'_>) -> TiffResult<Vec<u8>> {
    let height = map.size[1] as usize;
    let lanes = map.lanes.len();
    let quantizers = map.quantizers(depth);
    let strips: Vec<_> = (0..height.div_ceil(STRIP_ROWS))
        .into_par_iter()
        .filter(|_| !cancel.is_requested())
        .map(|number| {
            let top = number * STRIP_ROWS;
            let rows = Rows::new(map, &quantizers, depth);
            strip(rows, top..height.min(top + STRIP_ROWS), lanes, depth)
        })
        .collect();

    let mut file = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut file)?;
    let mut directory = encoder.image_directory()?;
    let mut offsets = Vec::new();
    let mut lengths = Vec::new();
    for mut strip in strips {
        lengths.push(u32::try_from(strip.len())?);
        // What follows must start on a word.
        strip.resize(strip.len().next_multiple_of(2), 0);
        offsets.push(u32::try_from(directory.write_data(&strip[..])?)?);
    }
    directory.write_tag(Tag::StripOffsets, &offsets[..])?;
    directory.write_tag(Tag::StripByteCounts, &lengths[..])?;
    directory.write_tag(Tag::RowsPerStrip, STRIP_ROWS as u32)?;
    directory.write_tag(Tag::Compression, CompressionMethod::Deflate.to_u16())?;
    directory.write_tag(Tag::Predictor, Predictor::Horizontal.to_u16())?;

    let interpretation = match lanes {
        1 => PhotometricInterpretation::BlackIsZero,
        _ => PhotometricInterpretation::RGB,
    };
    let bits = vec![8 * depth.bytes() as u16; lanes];
    let interleaved = PlanarConfiguration::Chunky;
    directory.write_tag(Tag::ImageWidth, map.size[0])?;
    directory.write_tag(Tag::ImageLength, map.size[1])?;
    directory.write_tag(Tag::PhotometricInterpretation, interpretation.to_u16())?;
    directory.write_tag(Tag::SamplesPerPixel, lanes as u16)?;
    directory.write_tag(Tag::BitsPerSample, &bits[..])?;
    directory.write_tag(Tag::PlanarConfiguration, interleaved.to_u16())?;
    if lanes == 4 {
        directory.write_tag(Tag::ExtraSamples, ExtraSamples::UnassociatedAlpha.to_u16())?;
    }

    // The format requires a resolution, and this is the usual one for a screen.
    directory.write_tag(Tag::XResolution, Rational { n: 72, d: 1 })?;
    directory.write_tag(Tag::YResolution, Rational { n: 72, d: 1 })?;
    directory.write_tag(Tag::ResolutionUnit, ResolutionUnit::Inch.to_u16())?;
    directory.finish()?;
    Ok(file.into_inner())
}

/// Some rows as a zlib stream, with each sample less the one on its left.
fn strip(mut rows: Rows<'_>, range: Range<usize>, lanes: usize, depth: Depth) -> Vec<u8> {
    let texel_bytes = lanes * depth.bytes();
    // A texel of zeros stands on the left of the first.
    let mut row = vec![0; (1 + rows.width()) * texel_bytes];
    let mut differences = Vec::with_capacity(range.len() * row.len());
    for y in range {
        rows.read(y, &mut row[texel_bytes..]);
        match depth {
            Depth::Eight => {
                let pairs = row[lanes..].iter().zip(&row);
                differences.extend(pairs.map(|(sample, left)| sample.wrapping_sub(*left)));
            }
            Depth::Sixteen => {
                let (samples, _) = row.as_chunks::<2>();
                for (&sample, &left) in samples[lanes..].iter().zip(samples) {
                    let step = u16::from_be_bytes(sample).wrapping_sub(u16::from_be_bytes(left));
                    // The crate declares the machine's own byte order.
                    differences.extend(step.to_ne_bytes());
                }
            }
        }
    }
    let mut stream = deflate::HEADER.to_vec();
    let checksum = deflate::compress(&differences, &mut stream);
    stream.extend(deflate::trailer([checksum].into_iter()));
    stream
}
