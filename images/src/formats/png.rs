//! Writes PNG in strips, each quantised, filtered and compressed by one thread while it is in cache.

use std::ops::Range;

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use super::deflate::{self, Checksum};
use crate::cancel::Cancel;
use crate::export::{Depth, Packed, Rows};

/// Strips depend on the image alone, which is what keeps the bytes the same with any number of threads.
const STRIP_BYTES: usize = 256 * 1024;
/// Trying every filter costs as much as several rows do, so the choice is kept for a while.
const ROWS_PER_FILTER: usize = 16;

/// The file, and a bit for each lane that held a value that is not finite.
pub(crate) fn write(map: &Packed<'_>, depth: Depth, cancel: Cancel<'_>) -> (Vec<u8>, u8) {
    let [width, height] = map.size;
    let quantizers = map.quantizers(depth);
    let texel_bytes = map.lanes.len() * depth.bytes();
    let strip_rows = STRIP_BYTES.div_ceil(width as usize * texel_bytes);
    let level = Level::new();
    let strips: Vec<Strip> = (0..(height as usize).div_ceil(strip_rows))
        .into_par_iter()
        .filter(|_| !cancel.is_requested())
        .map_init(Scratch::default, |scratch, strip| {
            let range = strip * strip_rows..((strip + 1) * strip_rows).min(height as usize);
            let rows = Rows::new(map, &quantizers, depth);
            dispatch!(level, _simd => write_strip(rows, range, texel_bytes, scratch))
        })
        .collect();

    let mut file =
        Vec::with_capacity(strips.iter().map(|strip| strip.chunk.len()).sum::<usize>() + 128);
    file.extend(b"\x89PNG\r\n\x1a\n");
    let color_type = [0, 4, 2, 6][map.lanes.len() - 1];
    let layout = [8 * depth.bytes() as u8, color_type, 0, 0, 0];
    write_chunk(
        &mut file,
        b"IHDR",
        &[&width.to_be_bytes()[..], &height.to_be_bytes(), &layout].concat(),
    );
    // Data gets no colour chunk at all: even a gamma of 1 makes some readers convert it.
    if map.is_color {
        write_chunk(&mut file, b"sRGB", &[0]);
        // PNG asks for this beside it, for readers that do not know `sRGB`.
        write_chunk(&mut file, b"gAMA", &45_455_u32.to_be_bytes());
    }
    for strip in &strips {
        file.extend_from_slice(&strip.chunk);
    }
    write_chunk(
        &mut file,
        b"IDAT",
        &deflate::trailer(strips.iter().map(|strip| strip.checksum)),
    );
    write_chunk(&mut file, b"IEND", &[]);
    (
        file,
        strips
            .iter()
            .fold(0, |lanes, strip| lanes | strip.not_finite),
    )
}

struct Strip {
    chunk: Vec<u8>,
    checksum: Checksum,
    not_finite: u8,
}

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
    // Both rows start with a texel of zeros, which is what the filters take to be left of the image.
    let mut above = vec![0; texel_bytes + row_bytes];
    let mut current = above.clone();
    if range.start > 0 {
        rows.read(range.start - 1, &mut above[texel_bytes..]);
    }
    scratch.filtered.resize(range.len() * (1 + row_bytes), 0);
    let mut filter = Filter::Left;
    for (y, line) in range
        .clone()
        .zip(scratch.filtered.chunks_exact_mut(1 + row_bytes))
    {
        rows.read(y, &mut current[texel_bytes..]);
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

#[derive(Clone, Copy)]
enum Filter {
    Left = 1,
    Above = 2,
    Average = 3,
    Paeth = 4,
}

impl Filter {
    /// The filter that leaves the smallest numbers in this row. A few sharp edges cost little, so each counts as 16 at most.
    #[inline(always)]
    fn best(current: &[u8], above: &[u8], trial: &mut [u8]) -> Self {
        let mut best = (u32::MAX, Self::Above);
        for filter in [Self::Above, Self::Left, Self::Average, Self::Paeth] {
            filter.apply(current, above, trial);
            let cost = trial
                .iter()
                .map(|&byte| u32::from((byte as i8).unsigned_abs().min(16)))
                .sum();
            if cost < best.0 {
                best = (cost, filter);
            }
        }
        best.1
    }

    #[inline(always)]
    fn apply(self, current: &[u8], above: &[u8], output: &mut [u8]) {
        match self {
            Self::Left => subtract(current, above, output, |left, _, _| left),
            Self::Above => subtract(current, above, output, |_, up, _| up),
            Self::Average => subtract(current, above, output, |left, up, _| left.midpoint(up)),
            Self::Paeth => subtract(current, above, output, paeth),
        }
    }
}

#[inline(always)]
fn subtract(current: &[u8], above: &[u8], output: &mut [u8], predict: impl Fn(u8, u8, u8) -> u8) {
    let texel_bytes = current.len() - output.len();
    let neighbours = current.iter().zip(&above[texel_bytes..]).zip(above);
    for ((output, value), ((&left, &up), &corner)) in output
        .iter_mut()
        .zip(&current[texel_bytes..])
        .zip(neighbours)
    {
        *output = value.wrapping_sub(predict(left, up, corner));
    }
}

#[inline(always)]
fn paeth(left: u8, up: u8, corner: u8) -> u8 {
    let (vertical, horizontal) = (
        i16::from(up) - i16::from(corner),
        i16::from(left) - i16::from(corner),
    );
    let (to_left, to_up, to_corner) = (
        vertical.abs(),
        horizontal.abs(),
        (vertical + horizontal).abs(),
    );
    let other = if to_up <= to_corner { up } else { corner };
    if to_left <= to_up.min(to_corner) {
        left
    } else {
        other
    }
}

fn write_chunk(file: &mut Vec<u8>, kind: &[u8; 4], data: &[u8]) {
    file.extend((data.len() as u32).to_be_bytes());
    let start = file.len();
    file.extend(kind);
    file.extend_from_slice(data);
    file.extend(crc32fast::hash(&file[start..]).to_be_bytes());
}
