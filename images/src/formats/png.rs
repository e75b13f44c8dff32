//! Writes PNG in strips, each quantised, filtered and compressed by one thread while it is in
//! cache.

use std::error::Error;
use std::io::Cursor;
use std::ops::Range;

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use super::deflate::{self, Checksum};
use super::png_filter::Filter;
use crate::cancel::Cancel;
use crate::export::{Depth, Packed, Rows};
use crate::quantize::Quantizer;

/// Strips depend on the image alone, which is what keeps the bytes the same with any number of
/// threads.
const STRIP_BYTES: usize = 256 * 1024;
/// Trying every filter costs as much as several rows do, so the choice is kept for a while.
const ROWS_PER_FILTER: usize = 16;
/// The rows that are read back at a time, when a file has to be written again with alpha.
const REWRITTEN_ROWS: usize = 256;
const PERCEPTUAL_INTENT: u8 = 0;
/// 1 / 2.2, in hundred-thousandths.
const SRGB_GAMMA: u32 = 45_455;

/// The file, and whether it met a value that is not finite.
pub(crate) fn write(map: &Packed<'_>, depth: Depth, cancel: Cancel<'_>) -> (Vec<u8>, bool) {
    let mut writer = Writer::new(Layout::of(map, map.size, depth));
    let not_finite = writer.push_floats(map, &map.quantizers(depth), cancel);
    (writer.finish(), not_finite)
}

/// What a file's header says.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    size: [u32; 2],
    pub(crate) lanes: usize,
    depth: Depth,
    is_color: bool,
}

impl Layout {
    /// For a file of this size, of which `map` holds any rows.
    pub(crate) fn of(map: &Packed<'_>, size: [u32; 2], depth: Depth) -> Self {
        Self {
            size,
            lanes: map.lanes.len(),
            depth,
            is_color: map.is_color,
        }
    }

    fn texel_bytes(self) -> usize {
        self.lanes * self.depth.bytes()
    }

    fn row_bytes(self) -> usize {
        self.size[0] as usize * self.texel_bytes()
    }

    fn strip_rows(self) -> usize {
        STRIP_BYTES.div_ceil(self.row_bytes())
    }

    /// Writes all that comes before the texels.
    fn write_header(self, file: &mut Vec<u8>) {
        file.extend(b"\x89PNG\r\n\x1a\n");

        let [width, height] = self.size.map(u32::to_be_bytes);
        let bits = 8 * self.depth.bytes() as u8;
        let color_type = match self.lanes {
            1 => png::ColorType::Grayscale,
            3 => png::ColorType::Rgb,
            _ => png::ColorType::Rgba,
        };
        // The zeros choose the usual compression and filters, and no interlacing.
        let layout = [bits, color_type as u8, 0, 0, 0];
        write_chunk(file, b"IHDR", &[&width[..], &height, &layout].concat());

        // Data gets no colour chunk at all: even a gamma of 1 makes some readers convert it.
        if self.is_color {
            write_chunk(file, b"sRGB", &[PERCEPTUAL_INTENT]);
            // PNG asks for this beside it, for readers that do not know `sRGB`.
            write_chunk(file, b"gAMA", &SRGB_GAMMA.to_be_bytes());
        }
    }
}

/// Gives one thread some rows as a file holds them.
pub(crate) trait ReadRows {
    /// Fills `output` with a row, counted from the first of these.
    fn read(&mut self, y: usize, output: &mut [u8]);

    /// Whether it has read a value that is not finite.
    fn not_finite(&self) -> bool {
        false
    }
}

/// Rows that are bytes already.
impl ReadRows for &[u8] {
    #[inline(always)]
    fn read(&mut self, y: usize, output: &mut [u8]) {
        output.copy_from_slice(&self[y * output.len()..][..output.len()]);
    }
}

/// A file that is given its rows from the top, any number at a time. Its bytes do not depend on how
/// many.
pub(crate) struct Writer {
    pub(crate) layout: Layout,
    file: Vec<u8>,
    checksums: Vec<Checksum>,
    /// The rows that it has been given.
    pub(crate) given: usize,
    /// The rows that are in `file`, which are whole strips.
    written: usize,
    /// The last row in `file`, if there is one, and then those that wait for the rest of a strip.
    waiting: Vec<u8>,
}

impl Writer {
    pub(crate) fn new(layout: Layout) -> Self {
        let mut file = Vec::new();
        layout.write_header(&mut file);
        Self {
            layout,
            file,
            checksums: Vec::new(),
            given: 0,
            written: 0,
            waiting: Vec::new(),
        }
    }

    /// Adds all the rows of a map, and says whether any value was not finite.
    pub(crate) fn push_floats(
        &mut self,
        map: &Packed<'_>,
        quantizers: &[Quantizer; 2],
        cancel: Cancel<'_>,
    ) -> bool {
        let depth = self.layout.depth;
        let new_reader = || Rows::new(map, quantizers, depth);
        self.push(map.size[1] as usize, new_reader, cancel)
    }

    /// Adds so many rows, which each thread reads with a reader of its own.
    pub(crate) fn push<R: ReadRows>(
        &mut self,
        count: usize,
        new_reader: impl Fn() -> R + Sync,
        cancel: Cancel<'_>,
    ) -> bool {
        let layout = self.layout;
        let strip_rows = layout.strip_rows();
        let given = self.given + count;
        let is_complete = given == layout.size[1] as usize;
        let written = given - if is_complete { 0 } else { given % strip_rows };
        let new_source = || Source {
            waiting: &self.waiting,
            first_waiting: self.written.saturating_sub(1),
            new: new_reader(),
            first_new: self.given,
        };

        // Write the strips that are now whole, and keep what the next one needs.
        let level = Level::new();
        let write_strips = || -> Vec<Strip> {
            let tops = (self.written..written).into_par_iter().step_by(strip_rows);
            let write = |scratch: &mut Scratch, top: usize| {
                let rows = top..written.min(top + strip_rows);
                dispatch!(level, _simd => write_strip(new_source(), rows, layout, scratch))
            };
            let tops = tops.filter(|_| !cancel.is_requested());
            tops.map_init(Scratch::default, write).collect()
        };
        let keep_rest = || {
            let mut source = new_source();
            let rows = written.saturating_sub(1)..given;
            let mut waiting = vec![0; rows.len() * layout.row_bytes()];
            dispatch!(level, _simd => {
                for (y, row) in rows.zip(waiting.chunks_exact_mut(layout.row_bytes())) {
                    source.read(y, row);
                }
            });
            (waiting, source.new.not_finite())
        };
        let (strips, (waiting, mut not_finite)) = rayon::join(write_strips, keep_rest);

        self.file
            .reserve(strips.iter().map(|strip| strip.chunk.len()).sum());
        for strip in strips {
            self.file.extend_from_slice(&strip.chunk);
            self.checksums.push(strip.checksum);
            not_finite |= strip.not_finite;
        }
        self.given = given;
        self.written = written;
        self.waiting = waiting;
        not_finite
    }

    /// The file, once it has been given every row.
    pub(crate) fn finish(mut self) -> Vec<u8> {
        let trailer = deflate::trailer(self.checksums.into_iter());
        write_chunk(&mut self.file, b"IDAT", &trailer);
        write_chunk(&mut self.file, b"IEND", &[]);
        self.file.shrink_to_fit();
        self.file
    }

    /// A writer that has been given the same red, green and blue, with an alpha of 1. The rows are
    /// no longer at hand, so they are read back from the file.
    pub(crate) fn with_alpha(mut self, cancel: Cancel<'_>) -> Result<Self, Box<dyn Error>> {
        let old = self.layout;
        let mut writer = Self::new(Layout { lanes: 4, ..old });
        let opaque = vec![u8::MAX; old.depth.bytes()];
        let mut push = |rows: &[u8]| {
            let mut widened = Vec::new();
            for texel in rows.chunks_exact(old.texel_bytes()) {
                widened.extend_from_slice(texel);
                widened.extend_from_slice(&opaque);
            }
            writer.push(rows.len() / old.row_bytes(), || &widened[..], cancel);
        };

        let written = self.written;
        let waiting = std::mem::take(&mut self.waiting);
        if written > 0 {
            let unlimited = png::Limits { bytes: usize::MAX };
            let decoder = png::Decoder::new_with_limits(Cursor::new(self.finish()), unlimited);
            let mut reader = decoder.read_info()?;
            for top in (0..written).step_by(REWRITTEN_ROWS) {
                let mut rows = vec![0; REWRITTEN_ROWS.min(written - top) * old.row_bytes()];
                for row in rows.chunks_exact_mut(old.row_bytes()) {
                    reader.read_row(row)?;
                }
                push(&rows);
            }
        }
        let repeated_rows = written.min(1);
        push(&waiting[repeated_rows * old.row_bytes()..]);
        Ok(writer)
    }
}

/// The rows that a writer has at hand, by their place in the image.
struct Source<'a, R> {
    waiting: &'a [u8],
    first_waiting: usize,
    new: R,
    first_new: usize,
}

impl<R: ReadRows> Source<'_, R> {
    #[inline(always)]
    fn read(&mut self, y: usize, output: &mut [u8]) {
        match y.checked_sub(self.first_new) {
            Some(row) => self.new.read(row, output),
            None => ReadRows::read(&mut self.waiting, y - self.first_waiting, output),
        }
    }
}

/// Some rows, as one `IDAT` chunk that holds one piece of the file's zlib stream.
struct Strip {
    chunk: Vec<u8>,
    checksum: Checksum,
    not_finite: bool,
}

/// Buffers that a thread keeps from one strip to the next.
#[derive(Default)]
struct Scratch {
    filtered: Vec<u8>,
    compressed: Vec<u8>,
}

#[inline(always)]
fn write_strip<R: ReadRows>(
    mut rows: Source<'_, R>,
    range: Range<usize>,
    layout: Layout,
    scratch: &mut Scratch,
) -> Strip {
    let texel_bytes = layout.texel_bytes();
    let row_bytes = layout.row_bytes();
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
        not_finite: rows.new.not_finite(),
    }
}

fn write_chunk(file: &mut Vec<u8>, kind: &[u8; 4], data: &[u8]) {
    file.extend((data.len() as u32).to_be_bytes());
    let start = file.len();
    file.extend(kind);
    file.extend_from_slice(data);
    file.extend(crc32fast::hash(&file[start..]).to_be_bytes());
}
