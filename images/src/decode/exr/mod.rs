//! Reads OpenEXR: one layer of one part, as it appears in the display window.
//!
//! Blocks are decompressed a few at a time and copied straight into the picture, so a render with
//! fifty passes takes no more memory than the one that is read.

mod layers;

use std::collections::HashSet;
use std::io::Cursor;

use exr::block::{self, UncompressedBlock};
use exr::meta::attribute::{SampleType, Text};
use exr::meta::{MetaData, header::Header};
use exr::prelude::{Compression, Vec2, f16};
use rayon::prelude::*;

use super::planes::{self, Planes};
use super::{Cause, Opened, checked_size};
use crate::formats::exr::STRAIGHT_ALPHA;
use layers::{Colour, Layer};

const SAVE_WITH_ZIP: &str = "save it with ZIP or PIZ compression";
/// How much is decompressed at a time, unless one block is larger.
const BATCH_BYTES: usize = 8 << 20;
const MOST_LAYERS_LISTED: usize = 16;

pub(super) fn open(bytes: &[u8]) -> Result<Opened<'_>, Cause> {
    open_layer(bytes, None)
}

/// Opens the layer of this name, or else the likeliest.
pub(super) fn open_layer<'a>(bytes: &'a [u8], name: Option<&str>) -> Result<Opened<'a>, Cause> {
    // Validation would call a sound file that uses more of the format invalid, so such causes are
    // named first.
    let headers = MetaData::read_from_buffered(bytes, false)
        .map_err(name_compression)?
        .headers;
    for header in &headers {
        check_supported(header)?;
    }
    // A file that is cut short is found out here, with nothing decompressed.
    for chunk in block::read(Cursor::new(bytes), false)?.all_chunks(false)? {
        chunk?;
    }

    let (part, mut layers) = candidates(&headers, name)?;
    let layer = layers.remove(0);
    let header = &headers[part];
    let size = size_of(header.shared_attributes.display_window.size)?;
    let channels = sources(&layer).len();
    let rival = layers.first().filter(|rival| rival.is_as_likely_as(&layer));
    let warning = rival.map(|rival| {
        format!(
            "it has no main layer, so `{}` is read, and `{}` and any others are not",
            layer.name, rival.name
        )
    });
    // Decompression holds a block as it is stored, as it is decoded, and in one or two forms
    // between.
    let working_bytes = 4 * block_bytes(header).max(BATCH_BYTES) as u64;
    let read = move || read(bytes, part, &layer);
    Ok(Opened {
        is_linear: true,
        warning,
        ..Opened::new(size, channels, working_bytes, read)
    })
}

/// The first part that has any layer, or any of this name, and those layers of it.
fn candidates(headers: &[Header], name: Option<&str>) -> Result<(usize, Vec<Layer>), Cause> {
    let mut known = Vec::new();
    for (part, header) in headers.iter().enumerate() {
        let mut layers = layers::layers(header);
        if let Some(name) = name {
            let names = layers.iter().map(|layer| layer.name_in(header));
            known.extend(names.filter(|name| !name.is_empty()));
            layers.retain(|layer| layer.is_called(name, header));
            if let Some(exact) = layers.iter().position(|layer| layer.name == name) {
                layers = vec![layers.swap_remove(exact)];
            }
        }
        if !layers.is_empty() {
            return Ok((part, layers));
        }
    }

    let Some(name) = name else {
        return Err(no_layer(headers));
    };
    let listed = known.iter().take(MOST_LAYERS_LISTED);
    Err(Cause::NoLayer {
        wanted: name.into(),
        known: listed.map(|name| name.escape_debug().to_string()).collect(),
    })
}

/// The library does not even parse the header of a file whose compression is newer than itself.
fn name_compression(error: exr::error::Error) -> Cause {
    let message = error.to_string();
    if message.contains("compression") {
        Cause::unsupported("an unknown compression", SAVE_WITH_ZIP)
    } else {
        error.into()
    }
}

fn check_supported(header: &Header) -> Result<(), Cause> {
    size_of(header.layer_size)?;
    size_of(header.max_block_pixel_size())?;
    if header.deep {
        return Err(Cause::unsupported("deep data", "flatten it"));
    }
    if matches!(
        header.compression,
        Compression::HTJ2K32 | Compression::HTJ2K256
    ) {
        return Err(Cause::unsupported("HTJ2K compression", SAVE_WITH_ZIP));
    }
    if header
        .channels
        .list
        .iter()
        .any(|channel| channel.sampling != Vec2(1, 1))
    {
        return Err(Cause::unsupported(
            "subsampled channels, as luminance and chroma (Y, RY, BY) are",
            "save it as RGB",
        ));
    }
    Ok(())
}

fn size_of(size: Vec2<usize>) -> Result<[u32; 2], Cause> {
    checked_size([size.width() as u64, size.height() as u64])
}

fn block_bytes(header: &Header) -> usize {
    header
        .max_block_pixel_size()
        .area()
        .saturating_mul(header.channels.bytes_per_pixel)
        .max(1)
}

fn no_layer(headers: &[Header]) -> Cause {
    let channels = headers
        .iter()
        .flat_map(|header| &header.channels.list)
        .take(8);
    let names: Vec<_> = channels
        .map(|channel| format!("`{}`", channel.name.to_string().escape_debug()))
        .collect();
    Cause::unsupported(
        format!("no channel named R, G, B or Y, only {}", names.join(", ")),
        "name its channels R, G and B",
    )
}

/// The channel of the file behind each plane of the picture.
fn sources(layer: &Layer) -> Vec<Option<usize>> {
    let mut sources = match layer.colour {
        Colour::Three(channels) => channels.to_vec(),
        Colour::LuminanceChroma(channels) => channels.map(Some).to_vec(),
        Colour::Grey(grey) => vec![Some(grey); if layer.alpha.is_some() { 3 } else { 1 }],
    };
    sources.extend(layer.alpha.map(Some));
    sources
}

fn read(bytes: &[u8], part: usize, layer: &Layer) -> Result<Planes, Cause> {
    let reader = block::read(Cursor::new(bytes), false)?;
    let meta_data = reader.meta_data().clone();
    let header = &meta_data.headers[part];
    let sources = sources(layer);
    let area = header.shared_attributes.display_window.size.area();
    let mut planes = sources
        .par_iter()
        .map(|_| planes::zeroed(area))
        .collect::<Result<Planes, _>>()?;

    // Only the largest of a texture's mip levels is wanted.
    let mut missing = HashSet::new();
    let mut chunks = reader.filter_chunks(false, |_, _, block| {
        block.layer == part && block.level == Vec2(0, 0) && missing.insert(block)
    })?;
    while chunks.len() > 0 {
        let batch: Vec<_> = chunks
            .by_ref()
            .take(BATCH_BYTES.div_ceil(block_bytes(header)))
            .collect();
        let decompress =
            |chunk: Result<_, _>| UncompressedBlock::decompress_chunk(chunk?, &meta_data, false);
        for block in batch
            .into_par_iter()
            .map(decompress)
            .collect::<Result<Vec<_>, _>>()?
        {
            // With a damaged table of offsets, some part of the picture would stay black.
            if !missing.remove(&block.index) {
                return Err("its blocks are not where its table says".into());
            }
            copy_block(&block, header, &sources, &mut planes);
        }
    }

    if let (Colour::LuminanceChroma(_), [first, second, third, ..]) =
        (layer.colour, &mut planes[..])
    {
        for ((first, second), third) in first.iter_mut().zip(second).zip(third) {
            [*first, *second, *third] = rgb_of_luminance_chroma([*first, *second, *third]);
        }
    }
    if !header
        .own_attributes
        .other
        .contains_key(&Text::from(STRAIGHT_ALPHA))
    {
        planes::make_straight(&mut planes);
    }
    Ok(planes)
}

/// Copies what lies inside the display window. Blocks are placed from the corner of the data
/// window.
fn copy_block(
    block: &UncompressedBlock,
    header: &Header,
    sources: &[Option<usize>],
    planes: &mut Planes,
) {
    let display = header.shared_attributes.display_window;
    let data = header.own_attributes.layer_position;
    let width = display.size.width() as i64;
    for line in block.lines(&header.channels) {
        let left = line.location.position.x() as i64 + i64::from(data.x())
            - i64::from(display.position.x());
        let y = line.location.position.y() as i64 + i64::from(data.y())
            - i64::from(display.position.y());
        if left >= width || !(0..display.size.height() as i64).contains(&y) {
            continue;
        }
        let sample_type = header.channels.list[line.location.channel].sample_type;
        let cropped_bytes = (-left).max(0) as usize * sample_type.bytes_per_sample();
        let samples = line.value.get(cropped_bytes..).unwrap_or_default();
        let row = (y * width + left.max(0)) as usize..((y + 1) * width) as usize;
        for (plane, _) in planes
            .iter_mut()
            .zip(sources)
            .filter(|(_, source)| **source == Some(line.location.channel))
        {
            let row = &mut plane[row.clone()];
            match sample_type {
                SampleType::F16 => {
                    convert(samples, row, |bytes| f16::from_ne_bytes(bytes).to_f32())
                }
                SampleType::F32 => convert(samples, row, f32::from_ne_bytes),
                // These are ids and counts, so they are not scaled.
                SampleType::U32 => convert(samples, row, |bytes| u32::from_ne_bytes(bytes) as f32),
            }
        }
    }
}

fn convert<const BYTES: usize>(
    samples: &[u8],
    row: &mut [f32],
    value: impl Fn([u8; BYTES]) -> f32,
) {
    for (target, &sample) in row.iter_mut().zip(samples.as_chunks().0) {
        *target = value(sample);
    }
}

/// `RY` is (R − Y) / Y, and `BY` likewise. The weights are those of Rec. 709, the format's default
/// primaries.
fn rgb_of_luminance_chroma([luminance, ry, by]: [f32; 3]) -> [f32; 3] {
    let red = (ry + 1.0) * luminance;
    let blue = (by + 1.0) * luminance;
    [
        red,
        (luminance - 0.2126 * red - 0.0722 * blue) / 0.7152,
        blue,
    ]
}
