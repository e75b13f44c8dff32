//! Reads the first image of a TIFF file.
//!
//! The `tiff` crate refuses palettes, and undoes the predictor wrongly when it drops an extra
//! channel. So it is told that every file is grey with extra channels, which makes it return all
//! samples as they are stored, and their meaning is applied here.

use std::io::Cursor;

use exr::prelude::f16;
use image::metadata::Orientation;
use rayon::prelude::*;
use tiff::decoder::{BufferLayoutPreference, ChunkType, Decoder, Limits};
use tiff::tags::{ByteOrder, CompressionMethod, PhotometricInterpretation, SampleFormat, Tag};

use super::patched::Patched;
use super::planes::{self, Planes};
use super::{Cause, Opened, check_length, checked_size};

const SAVE_AS_RGB: &str = "save it as RGB or grey, with 8, 16 or 32 bits a channel";

type Tags<'a> = Decoder<Cursor<&'a [u8]>>;

/// What a texel's first samples mean.
enum Model {
    Grey,
    InvertedGrey,
    Rgb,
    /// All the reds, then the greens, then the blues.
    Palette(Vec<u16>),
    Cmyk,
    /// As JPEG compression stores colour.
    YCbCr,
}

#[derive(Clone, Copy, PartialEq)]
enum Alpha {
    Absent,
    Straight,
    Premultiplied,
}

pub(super) fn open(bytes: &[u8]) -> Result<Opened<'_>, Cause> {
    let mut tags = Decoder::new(Cursor::new(bytes))?;
    let (width, height) = tags.dimensions()?;
    let size = checked_size([width.into(), height.into()])?;
    let is_jpeg = checked_compression(&mut tags)? == CompressionMethod::ModernJPEG;
    check_chunks(bytes, &mut tags)?;
    let model = model(&mut tags, is_jpeg)?;
    let samples = tags.find_tag_unsigned(Tag::SamplesPerPixel)?.unwrap_or(1);
    let alpha = alpha(&mut tags, &model, samples)?;
    let orientation = tags
        .find_tag_unsigned(Tag::Orientation)
        .ok()
        .flatten()
        .and_then(Orientation::from_exif);

    let mut decoder =
        Decoder::new(labelled_grey(bytes, &mut tags)?)?.with_limits(chunk_limits(bytes));
    let bits = decoder.colortype()?.bit_depth().into();
    let storage = Storage::new(size, samples, bits, &decoder.image_buffer_layout()?)?;
    let is_linear = storage.format == SampleFormat::IEEEFP;
    let is_grey = matches!(model, Model::Grey | Model::InvertedGrey);
    let channels = match alpha {
        Alpha::Absent if is_grey => 1,
        Alpha::Absent => 3,
        _ => 4,
    };
    // One more plane holds black ink or a palette's indices, and a JPEG strip is decoded whole
    // before it is copied.
    let spare_plane = if matches!(model, Model::Cmyk | Model::Palette(_)) {
        4 * planes::area(size)
    } else {
        0
    };
    let working_bytes = storage.length as u64 * if is_jpeg { 4 } else { 1 } + spare_plane as u64;

    let read = move || {
        let stored = storage.read(&mut decoder)?;
        let count = model.samples() + usize::from(alpha != Alpha::Absent);
        let samples = (0..count)
            .into_par_iter()
            .map(|sample| storage.plane(&stored, sample));
        let mut planes = model.interpret(samples.collect::<Result<_, _>>()?)?;
        match alpha {
            Alpha::Premultiplied if is_linear => planes::make_straight(&mut planes),
            Alpha::Premultiplied => planes::make_codes_straight(&mut planes),
            _ => {}
        }
        Ok(planes)
    };
    let orientation = orientation.unwrap_or(Orientation::NoTransforms);
    Ok(Opened {
        is_linear,
        orientation,
        ..Opened::new(size, channels, working_bytes, read)
    })
}

fn checked_compression(tags: &mut Tags) -> Result<CompressionMethod, Cause> {
    use CompressionMethod as Method;
    let number = tags.find_tag_unsigned(Tag::Compression)?.unwrap_or(1);
    let method = Method::from_u16_exhaustive(number);
    let name = match method {
        Method::None
        | Method::LZW
        | Method::Deflate
        | Method::OldDeflate
        | Method::PackBits
        | Method::ModernJPEG => {
            return Ok(method);
        }
        Method::Huffman | Method::Fax3 | Method::Fax4 => "CCITT fax compression".into(),
        Method::JPEG => "the old JPEG compression".into(),
        Method::ZSTD => "Zstandard compression".into(),
        Method::WebP => "WebP compression".into(),
        _ => format!("compression number {number}"),
    };
    Err(Cause::unsupported(
        name,
        "save it with LZW or ZIP compression",
    ))
}

/// Checks that the file reaches the end of every strip or tile, and that no tile is absurdly large.
fn check_chunks(bytes: &[u8], tags: &mut Tags) -> Result<(), Cause> {
    if let Some(width) = tags.find_tag_unsigned(Tag::TileWidth)? {
        checked_size([width, tags.get_tag_unsigned(Tag::TileLength)?])?;
    }
    for [offsets, lengths] in [
        [Tag::StripOffsets, Tag::StripByteCounts],
        [Tag::TileOffsets, Tag::TileByteCounts],
    ] {
        let offsets: Vec<u64> = tags.find_tag_unsigned_vec(offsets)?.unwrap_or_default();
        let lengths: Vec<u64> = tags.find_tag_unsigned_vec(lengths)?.unwrap_or_default();
        let ends = offsets
            .iter()
            .zip(lengths)
            .map(|(offset, length)| offset.saturating_add(length));
        check_length(bytes, ends.max().unwrap_or(0))?;
    }
    Ok(())
}

/// Photoshop may write a whole picture as one strip, which can be longer than the decoder allows by
/// default.
fn chunk_limits(bytes: &[u8]) -> Limits {
    let mut limits = Limits::default();
    limits.intermediate_buffer_size = bytes.len();
    limits
}

fn model(tags: &mut Tags, is_jpeg: bool) -> Result<Model, Cause> {
    use PhotometricInterpretation as Photometric;
    let refuse = |what| Err(Cause::unsupported(what, SAVE_AS_RGB));
    match Photometric::from_u16(tags.get_tag_unsigned(Tag::PhotometricInterpretation)?) {
        Some(Photometric::BlackIsZero) => Ok(Model::Grey),
        Some(Photometric::WhiteIsZero) => Ok(Model::InvertedGrey),
        Some(Photometric::RGB) => Ok(Model::Rgb),
        Some(Photometric::RGBPalette) => Ok(Model::Palette(tags.get_tag_u16_vec(Tag::ColorMap)?)),
        Some(Photometric::CMYK) => Ok(Model::Cmyk),
        Some(Photometric::YCbCr) if is_jpeg => Ok(Model::YCbCr),
        Some(Photometric::YCbCr) => refuse("YCbCr colour without JPEG compression"),
        Some(Photometric::CIELab | Photometric::IccLab | Photometric::ItuLab) => {
            refuse("Lab colour")
        }
        _ => refuse("a mask or an unknown colour model"),
    }
}

/// What the sample after the colour is.
fn alpha(tags: &mut Tags, model: &Model, samples: usize) -> Result<Alpha, Cause> {
    if samples < model.samples() {
        return Err("it has too few channels for its colour model".into());
    }
    let extra: Vec<u16> = tags
        .find_tag_unsigned_vec(Tag::ExtraSamples)?
        .unwrap_or_default();
    Ok(match extra[..] {
        _ if samples == model.samples() => Alpha::Absent,
        [1, ..] => Alpha::Premultiplied,
        [2, ..] => Alpha::Straight,
        // Old writers leave the tag out.
        [] if samples == model.samples() + 1 => Alpha::Straight,
        _ => Alpha::Absent,
    })
}

/// The file, with its photometric interpretation changed to grey.
fn labelled_grey<'a>(bytes: &'a [u8], tags: &mut Tags) -> Result<Patched<'a>, Cause> {
    let is_big_tiff = bytes[2..4].contains(&43);
    // A directory is a count and then entries, each of a tag, a type, a count and a value.
    let [first_entry, entry_bytes, value_at] = if is_big_tiff { [8, 20, 12] } else { [2, 12, 8] };
    let is_little_endian = tags.byte_order() == ByteOrder::LittleEndian;
    let short = |number: u16| {
        if is_little_endian {
            number.to_le_bytes()
        } else {
            number.to_be_bytes()
        }
    };
    let wanted = [
        short(Tag::PhotometricInterpretation.to_u16()),
        short(tiff::tags::Type::SHORT.to_u16()),
    ]
    .concat();

    let start = tags.ifd_pointer().ok_or("it has no directory")?.0 as usize + first_entry;
    let mut entries = bytes
        .get(start..)
        .unwrap_or_default()
        .chunks_exact(entry_bytes);
    let entry = entries
        .position(|entry| entry.starts_with(&wanted))
        .ok_or("it names no colour model")?;
    let grey = short(PhotometricInterpretation::BlackIsZero.to_u16());
    Ok(Patched::new(
        bytes,
        start + entry * entry_bytes + value_at,
        &grey,
    ))
}

/// How the decoder lays samples out.
struct Storage {
    size: [u32; 2],
    format: SampleFormat,
    bits: usize,
    /// The samples that lie together for each texel, which is 1 if each has a plane of its own.
    interleaved: usize,
    row_bytes: usize,
    length: usize,
}

impl Storage {
    fn new(
        size: [u32; 2],
        samples: usize,
        bits: usize,
        layout: &BufferLayoutPreference,
    ) -> Result<Self, Cause> {
        let format = layout.sample_format;
        match (format, bits) {
            (SampleFormat::Uint, 1 | 2 | 4 | 8 | 16 | 32)
            | (SampleFormat::Int, 8 | 16 | 32)
            | (SampleFormat::IEEEFP, 16 | 32 | 64) => {}
            _ => {
                return Err(Cause::unsupported(
                    format!("channels of {bits} bits"),
                    SAVE_AS_RGB,
                ));
            }
        }
        let interleaved = samples / layout.planes;
        let row_bytes = (size[0] as usize * interleaved * bits).div_ceil(8);
        Ok(Self {
            size,
            format,
            bits,
            interleaved,
            row_bytes,
            length: layout.complete_len,
        })
    }

    fn read(&self, decoder: &mut Decoder<Patched>) -> Result<Vec<u8>, Cause> {
        let mut stored = planes::zeroed(self.length)?;
        let [width, height] = self.size.map(|side| side as usize);
        let plane_bytes = self.row_bytes * height;
        if decoder.get_chunk_type() == ChunkType::Strip || self.length == plane_bytes {
            decoder.read_image_bytes(&mut stored)?;
            return Ok(stored);
        }

        // In every plane but the first, the decoder would let the bottom tiles hang over the edge.
        let (tile_width, tile_height) = decoder.chunk_dimensions();
        let bytes_of = |texels: usize| (texels * self.bits).div_ceil(8);
        let mut tile = planes::zeroed(bytes_of(tile_width as usize) * tile_height as usize)?;
        let mut numbers = 0..;
        for plane in stored.chunks_exact_mut(plane_bytes) {
            for band in plane.chunks_mut(self.row_bytes * tile_height as usize) {
                for (left, number) in (0..width).step_by(tile_width as usize).zip(&mut numbers) {
                    decoder.read_chunk_bytes(number, &mut tile)?;
                    let length = bytes_of(decoder.chunk_data_dimensions(number).0 as usize);
                    for (row, part) in band
                        .chunks_exact_mut(self.row_bytes)
                        .zip(tile.chunks_exact(length))
                    {
                        row[bytes_of(left)..][..length].copy_from_slice(part);
                    }
                }
            }
        }
        Ok(stored)
    }

    /// One sample of every texel. Integers are scaled so that the greatest is 1.
    fn plane(&self, stored: &[u8], sample: usize) -> Result<Vec<f32>, Cause> {
        fn bytes<const COUNT: usize>(row: &[u8], index: usize) -> [u8; COUNT] {
            row.as_chunks().0[index]
        }
        let unsigned = |number: u32| (f64::from(number) / f64::from(u32::MAX)) as f32;
        let signed =
            |number: i32, greatest: i32| (f64::from(number) / f64::from(greatest)).max(-1.0) as f32;
        let value = |row: &[u8], index: usize| match (self.format, self.bits) {
            (SampleFormat::IEEEFP, 16) => f16::from_ne_bytes(bytes(row, index)).to_f32(),
            (SampleFormat::IEEEFP, 32) => f32::from_ne_bytes(bytes(row, index)),
            (SampleFormat::IEEEFP, _) => f64::from_ne_bytes(bytes(row, index)) as f32,
            (SampleFormat::Int, 8) => {
                signed(i8::from_ne_bytes(bytes(row, index)).into(), i8::MAX.into())
            }
            (SampleFormat::Int, 16) => signed(
                i16::from_ne_bytes(bytes(row, index)).into(),
                i16::MAX.into(),
            ),
            (SampleFormat::Int, _) => signed(i32::from_ne_bytes(bytes(row, index)), i32::MAX),
            (_, 8) => planes::from_byte([row[index]]),
            (_, 16) => f32::from(u16::from_ne_bytes(bytes(row, index))) / 65535.0,
            (_, 32) => unsigned(u32::from_ne_bytes(bytes(row, index))),
            // Samples that share a byte fill it from the top.
            (_, bits) => {
                let greatest = (1_u8 << bits) - 1;
                let code = row[index * bits / 8] >> (8 - bits - index * bits % 8) & greatest;
                f32::from(code) / f32::from(greatest)
            }
        };

        let [width, height] = self.size.map(|side| side as usize);
        let rows = stored
            .chunks_exact(self.row_bytes)
            .skip(sample / self.interleaved * height);
        let first = sample % self.interleaved;
        let mut plane = planes::zeroed(width * height)?;
        for (values, row) in plane.chunks_exact_mut(width).zip(rows) {
            for (x, target) in values.iter_mut().enumerate() {
                *target = value(row, first + x * self.interleaved);
            }
        }
        Ok(plane)
    }
}

impl Model {
    fn samples(&self) -> usize {
        match self {
            Self::Grey | Self::InvertedGrey | Self::Palette(_) => 1,
            Self::Rgb | Self::YCbCr => 3,
            Self::Cmyk => 4,
        }
    }

    /// Turns the planes of this model's samples, and of alpha if it follows them, into those of a
    /// picture.
    fn interpret(&self, mut planes: Planes) -> Result<Planes, Cause> {
        let alpha = planes.split_off(self.samples());
        match (self, &mut planes[..]) {
            (Self::InvertedGrey, [grey]) => {
                for value in grey {
                    *value = 1.0 - *value;
                }
            }
            (Self::Palette(palette), [indices]) => planes = look_up(palette, indices)?,
            (Self::Cmyk, [inks @ .., black]) => {
                for ink in inks {
                    for (value, black) in ink.iter_mut().zip(&*black) {
                        *value = (1.0 - *value) * (1.0 - black);
                    }
                }
                planes.pop();
            }
            (Self::YCbCr, [first, second, third]) => {
                for ((first, second), third) in first.iter_mut().zip(second).zip(third) {
                    [*first, *second, *third] = rgb_of_ycbcr([*first, *second, *third]);
                }
            }
            _ => {}
        }
        while !alpha.is_empty() && planes.len() < 3 {
            planes.push(planes::collect(planes[0].iter().copied())?);
        }
        planes.extend(alpha);
        Ok(planes)
    }
}

/// `indices` run from 0 to 1 over the palette, which has an entry for every code.
fn look_up(palette: &[u16], indices: &[f32]) -> Result<Planes, Cause> {
    let entries = palette.len() / 3;
    if !entries.is_power_of_two() {
        return Err("its palette is incomplete".into());
    }
    // Some writers widen eight bits to sixteen by appending zeros, which would leave white short of
    // 1.
    let greatest = if palette.iter().all(|code| code & 0xff == 0) {
        65280.0
    } else {
        65535.0
    };
    let entry = |index: f32| (index.clamp(0.0, 1.0) * (entries - 1) as f32 + 0.5) as usize;
    let plane = |codes: &[u16]| {
        planes::collect(
            indices
                .iter()
                .map(|&index| f32::from(codes[entry(index)]) / greatest),
        )
    };
    palette.chunks_exact(entries).take(3).map(plane).collect()
}

/// JPEG's conversion, which has BT.601's weights and the full range.
fn rgb_of_ycbcr([luma, blue, red]: [f32; 3]) -> [f32; 3] {
    let [blue, red] = [blue, red].map(|difference| difference - 128.0 / 255.0);
    [
        luma + 1.402 * red,
        luma - 0.344_136 * blue - 0.714_136 * red,
        luma + 1.772 * blue,
    ]
    .map(|value| value.clamp(0.0, 1.0))
}
