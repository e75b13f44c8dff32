//! Writes PNG in strips, each quantised, filtered and compressed by one thread while it is in
//! cache.

use std::ops::Range;

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use super::deflate::{self, Checksum};
use super::png_filter::Filter;
use crate::cancel::Cancel;
use crate::export::{Depth, LaneSet, Packed, Rows};

/// Strips depend on the image alone, which is what keeps the bytes the same with any number of
/// threads.
const STRIP_BYTES: usize = 256 * 1024;
/// Trying every filter costs as much as several rows do, so the choice is kept for a while.
const ROWS_PER_FILTER: usize = 16;
/// Enough for the signature and every chunk but those of the strips.
const OTHER_CHUNKS_BYTES: usize = 128;
const PERCEPTUAL_INTENT: u8 = 0;
/// 1 / 2.2, in hundred-thousandths.
const SRGB_GAMMA: u32 = 45_455;

/// The file, and the lanes that held a value that is not finite.
pub(crate) fn write(map: &Packed<'_>, depth: Depth, cancel: Cancel<'_>) -> (Vec<u8>, LaneSet) {
    let [width, height] = map.size.map(|side| side as usize);
    let quantizers = map.quantizers(depth);
    let texel_bytes = map.lanes.len() * depth.bytes();
    let strip_rows = STRIP_BYTES.div_ceil(width * texel_bytes);
    let level = Level::new();
    let strips: Vec<Strip> = (0..height.div_ceil(strip_rows))
        .into_par_iter()
        .filter(|_| !cancel.is_requested())
        .map_init(Scratch::default, |scratch, strip| {
            let range = strip * strip_rows..((strip + 1) * strip_rows).min(height);
            let rows = Rows::new(map, &quantizers, depth);
            dispatch!(level, _simd => write_strip(rows, range, texel_bytes, scratch))
        })
        .collect();

    let strip_bytes: usize = strips.iter().map(|strip| strip.chunk.len()).sum();
    let mut file = Vec::with_capacity(strip_bytes + OTHER_CHUNKS_BYTES);
    write_header(&mut file, map, depth);
    let mut not_finite = LaneSet::default();
    for strip in &strips {
        file.extend_from_slice(&strip.chunk);
        not_finite.insert_all(strip.not_finite);
    }
    let trailer = deflate::trailer(strips.iter().map(|strip| strip.checksum));
    write_chunk(&mut file, b"IDAT", &trailer);
    write_chunk(&mut file, b"IEND", &[]);
    (file, not_finite)
}

/// Writes all that comes before the texels.
fn write_header(file: &mut Vec<u8>, map: &Packed<'_>, depth: Depth) {
    file.extend(b"\x89PNG\r\n\x1a\n");

    let [width, height] = map.size.map(u32::to_be_bytes);
    let bits = 8 * depth.bytes() as u8;
    let color_type = match map.lanes.len() {
        1 => png::ColorType::Grayscale,
        3 => png::ColorType::Rgb,
        _ => png::ColorType::Rgba,
    };
    // The zeros choose the usual compression and filters, and no interlacing.
    let layout = [bits, color_type as u8, 0, 0, 0];
    write_chunk(file, b"IHDR", &[&width[..], &height, &layout].concat());

    // Data gets no colour chunk at all: even a gamma of 1 makes some readers convert it.
    if map.is_color {
        write_chunk(file, b"sRGB", &[PERCEPTUAL_INTENT]);
        // PNG asks for this beside it, for readers that do not know `sRGB`.
        write_chunk(file, b"gAMA", &SRGB_GAMMA.to_be_bytes());
    }
}

/// Some rows, as one `IDAT` chunk that holds one piece of the file's zlib stream.
struct Strip {
    chunk: Vec<u8>,
    checksum: Checksum,
    not_finite: LaneSet,
}

/// Buffers that a thread keeps from one strip to the next.
#[derive(Default)]
struct Scratch {
    filtered: Vec<u8>,
    compressed: Vec<u8>,
}

#[inline(always)]
fn write_strip(
    mut rows: Rows<'_>,
    range: Range<usize>,
    texel_bytes: usize,
    scratch: &mut Scratch,
) -> Strip {
    let row_bytes = rows.width() * texel_bytes;
    // Both rows start with a texel of zeros, which is what the filters take to be left of the
    // image.
    let mut above = vec![0; texel_bytes + row_bytes];
    let mut current = above.clone();
    if range.start > 0 {
        rows.read(range.start - 1, &mut above[texel_bytes..]);
    }
    scratch.filtered.resize(range.len() * (1 + row_bytes), 0);
    let mut filter = Filter::Left;
    let lines = scratch.filtered.chunks_exact_mut(1 + row_bytes);
    for (y, line) in range.clone().zip(lines) {
        rows.read(y, &mut current[texel_bytes..]);
        // The image's first row has none above it, so its choice says little about the second.
        if y == 1 || (y - range.start).is_multiple_of(ROWS_PER_FILTER) {
            filter = Filter::best(&current, &above, &mut line[1..]);
        }
        line[0] = filter as u8;
        filter.apply(&current, &above, &mut line[1..]);
        std::mem::swap(&mut above, &mut current);
    }

    scratch.compressed.clear();
    if range.start == 0 {
        scratch.compressed.extend(deflate::HEADER);
    }
    let checksum = deflate::compress(&scratch.filtered, &mut scratch.compressed);
    let mut chunk = Vec::with_capacity(scratch.compressed.len() + 12);
    write_chunk(&mut chunk, b"IDAT", &scratch.compressed);
    Strip {
        chunk,
        checksum,
        not_finite: rows.not_finite,
    }
}

fn write_chunk(file: &mut Vec<u8>, kind: &[u8; 4], data: &[u8]) {
    file.extend((data.len() as u32).to_be_bytes());
    let start = file.len();
    file.extend(kind);
    file.extend_from_slice(data);
    file.extend(crc32fast::hash(&file[start..]).to_be_bytes());
}
