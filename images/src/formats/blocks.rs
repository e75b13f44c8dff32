//! Block-compressed mip chains, and the KTX2 and DDS files that carry them.

use std::error::Error;

use block_compression::CompressionVariant;
use block_compression::encode::compress_rgba8;
use ddsfile::{AlphaMode, D3D10ResourceDimension, Dds, DxgiFormat, NewDxgiParams};
use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use super::ramp::Texels;
use super::{astc, bc1, bc7};
use crate::Image;
use crate::cancel::Cancel;
use crate::cutout::Coverage;
use crate::export::{Depth, Packed, Rows};
use crate::resample::{premultiply, unpremultiply};
use crate::usage::Usage;

/// Every level of a map, largest first.
pub(crate) struct MipChain {
    size: [u32; 2],
    codec: Codec,
    is_srgb: bool,
    has_alpha: bool,
    levels: Vec<Vec<u8>>,
}

/// A way to compress blocks of 4×4 texels.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Codec {
    Bc1,
    /// Keeps grey.
    Bc4,
    /// Keeps red and green.
    Bc5,
    Bc7,
    Astc,
}

impl Codec {
    /// The one of Direct3D's that keeps the most of this map.
    pub(crate) fn best_for(map: &Packed<'_>) -> Self {
        // BC4 has no sRGB form, so a grey colour is BC7.
        if map.is_color {
            Self::Bc7
        } else if map.lanes.len() == 1 {
            Self::Bc4
        } else if map.usage == Some(Usage::Normal) {
            Self::Bc5
        } else {
            Self::Bc7
        }
    }

    fn block_bytes(self) -> usize {
        match self {
            Self::Bc1 | Self::Bc4 => 8,
            Self::Bc5 | Self::Bc7 | Self::Astc => 16,
        }
    }
}

/// A codec, with the tables that it needs.
enum Compressor {
    Bc1(Box<bc1::Encoder>),
    Bc4Or5(CompressionVariant),
    Bc7,
    Astc(Box<astc::Encoder>),
}

impl MipChain {
    pub(crate) fn new(map: &Packed<'_>, codec: Codec, cancel: Cancel<'_>) -> Self {
        let mut map = map.clone();
        // BC1 turns a transparent texel black, which would destroy the other channels of data.
        if codec == Codec::Bc1 && !map.is_alpha_coverage {
            map.lanes.truncate(3);
        }
        let compressor = Compressor::new(codec);
        let compress = |level: &Packed<'_>| compressor.compress(level, codec.block_bytes(), cancel);
        let mut levels = vec![compress(&map)];
        if !cancel.is_requested() {
            levels.extend(smaller_levels(&map, compress, cancel));
        }
        Self {
            size: map.size,
            codec,
            is_srgb: map.is_color,
            has_alpha: map.lanes.len() == 4,
            levels,
        }
    }

    pub(crate) fn to_ktx2(&self) -> Result<Vec<u8>, Box<dyn Error>> {
        let format = match (self.codec, self.is_srgb) {
            (Codec::Bc1, false) => ktx2::Format::BC1_RGBA_UNORM_BLOCK,
            (Codec::Bc1, true) => ktx2::Format::BC1_RGBA_SRGB_BLOCK,
            (Codec::Bc4, _) => ktx2::Format::BC4_UNORM_BLOCK,
            (Codec::Bc5, _) => ktx2::Format::BC5_UNORM_BLOCK,
            (Codec::Bc7, false) => ktx2::Format::BC7_UNORM_BLOCK,
            (Codec::Bc7, true) => ktx2::Format::BC7_SRGB_BLOCK,
            (Codec::Astc, false) => ktx2::Format::ASTC_4x4_UNORM_BLOCK,
            (Codec::Astc, true) => ktx2::Format::ASTC_4x4_SRGB_BLOCK,
        };
        let (mut basic, type_size) = ktx2::dfd::Basic::from_format(format)?;
        if !self.is_srgb {
            basic.color_primaries = None;
        }
        let descriptor = ktx2::dfd::Block::Basic(basic).to_vec();

        // Leave room for the header and the index, whose offsets are known only later.
        let descriptor_start = ktx2::Header::LENGTH + self.levels.len() * ktx2::LevelIndex::LENGTH;
        let mut file = vec![0; descriptor_start];
        file.extend((4 + descriptor.len() as u32).to_le_bytes());
        file.extend(descriptor);
        let keys_start = file.len();
        let writer = b"KTXwriter\0texgraph\0";
        file.extend((writer.len() as u32).to_le_bytes());
        file.extend(writer);
        file.resize(file.len().next_multiple_of(4), 0);
        let header = ktx2::Header {
            format: Some(format),
            type_size,
            pixel_width: self.size[0],
            pixel_height: self.size[1],
            pixel_depth: 0,
            layer_count: 0,
            face_count: 1,
            level_count: self.levels.len() as u32,
            supercompression_scheme: None,
            index: ktx2::Index {
                dfd_byte_offset: descriptor_start as u32,
                dfd_byte_length: (keys_start - descriptor_start) as u32,
                kvd_byte_offset: keys_start as u32,
                kvd_byte_length: (file.len() - keys_start) as u32,
                sgd_byte_offset: 0,
                sgd_byte_length: 0,
            },
        };
        file[..ktx2::Header::LENGTH].copy_from_slice(&header.as_bytes());

        // The index lists the largest level first, but the data starts with the smallest, aligned
        // to a block.
        file.resize(file.len().next_multiple_of(self.codec.block_bytes()), 0);
        for (number, level) in self.levels.iter().enumerate().rev() {
            let byte_length = level.len() as u64;
            let entry = ktx2::LevelIndex {
                byte_offset: file.len() as u64,
                byte_length,
                uncompressed_byte_length: byte_length,
            };
            let at = ktx2::Header::LENGTH + number * ktx2::LevelIndex::LENGTH;
            file[at..at + ktx2::LevelIndex::LENGTH].copy_from_slice(&entry.as_bytes());
            file.extend_from_slice(level);
        }
        Ok(file)
    }

    pub(crate) fn to_dds(&self) -> Result<Vec<u8>, Box<dyn Error>> {
        let mut dds = Dds::new_dxgi(NewDxgiParams {
            width: self.size[0],
            height: self.size[1],
            depth: None,
            format: match (self.codec, self.is_srgb) {
                (Codec::Bc1, false) => DxgiFormat::BC1_UNorm,
                (Codec::Bc1, true) => DxgiFormat::BC1_UNorm_sRGB,
                (Codec::Bc4, _) => DxgiFormat::BC4_UNorm,
                (Codec::Bc5, _) => DxgiFormat::BC5_UNorm,
                (Codec::Bc7, false) => DxgiFormat::BC7_UNorm,
                (Codec::Bc7, true) => DxgiFormat::BC7_UNorm_sRGB,
                (Codec::Astc, _) => return Err("DDS cannot hold ASTC".into()),
            },
            mipmap_levels: Some(self.levels.len() as u32),
            array_layers: None,
            caps2: None,
            is_cubemap: false,
            resource_dimension: D3D10ResourceDimension::Texture2D,
            alpha_mode: match (self.has_alpha, self.is_srgb) {
                (true, true) => AlphaMode::Straight,
                (true, false) => AlphaMode::Custom,
                (false, _) => AlphaMode::Opaque,
            },
        })?;
        dds.data = self.levels.concat();
        let mut file = Vec::new();
        dds.write(&mut file)?;
        Ok(file)
    }
}

/// Every level but the first. Each is filtered from the one before, as that was before it was
/// corrected.
fn smaller_levels(
    map: &Packed<'_>,
    compress: impl Fn(&Packed<'_>) -> Vec<u8>,
    cancel: Cancel<'_>,
) -> Vec<Vec<u8>> {
    let is_weighted = map.is_alpha_coverage && map.lanes.len() == 4;
    let mut planes = map.to_image(cancel).into_planes();
    for plane in &mut planes {
        if cancel.is_requested() {
            return Vec::new();
        }
        for value in plane {
            *value = value.clamp(0.0, 1.0);
        }
    }

    // A cutout must cover as much at every level as it does at the first.
    let alpha_lane = match map.usage {
        Some(Usage::BaseColor) if is_weighted => Some(3),
        Some(Usage::Opacity) if !map.is_color && map.lanes.len() == 1 => Some(0),
        _ => None,
    };
    let cutout = alpha_lane.and_then(|lane| Some((lane, Coverage::of(&planes[lane])?)));
    if is_weighted {
        premultiply(&mut planes);
    }

    let mut levels = Vec::new();
    let mut level = Image::new(map.size, planes);
    while let Some(next) = level
        .next_mip(map.wraps, cancel)
        .filter(|_| !cancel.is_requested())
    {
        // Correct a copy, so that corrections do not add up from level to level.
        let mut planes = next.clone().into_planes();
        if is_weighted {
            unpremultiply(&mut planes);
        } else if !map.is_color && map.usage == Some(Usage::Normal) {
            renormalize(&mut planes);
        }
        if let Some((lane, coverage)) = cutout {
            coverage.restore(&mut planes[lane], next.size()[0] as usize);
        }
        let finished = Image::new(next.size(), planes);
        let mut packed = Packed::data(&finished);
        packed.is_color = map.is_color;
        levels.push(compress(&packed));
        level = next;
    }
    levels
}

impl Compressor {
    fn new(codec: Codec) -> Self {
        match codec {
            Codec::Bc1 => Self::Bc1(Box::new(bc1::Encoder::new())),
            Codec::Bc4 => Self::Bc4Or5(CompressionVariant::BC4),
            Codec::Bc5 => Self::Bc4Or5(CompressionVariant::BC5),
            Codec::Bc7 => Self::Bc7,
            Codec::Astc => Self::Astc(Box::new(astc::Encoder::new())),
        }
    }

    /// Compresses one level, with its rows of blocks in parallel.
    fn compress(&self, map: &Packed<'_>, block_bytes: usize, cancel: Cancel<'_>) -> Vec<u8> {
        let map = map.to_rgba();
        let quantizers = map.quantizers(Depth::Eight);
        let [width, height] = map.size.map(|side| side as usize);
        let row_bytes = width.div_ceil(4) * block_bytes;

        let mut blocks = vec![0; row_bytes * height.div_ceil(4)];
        let block_rows = blocks.par_chunks_mut(row_bytes).enumerate();
        block_rows.for_each(|(row, blocks)| {
            if !cancel.is_requested() {
                let rows = Rows::new(&map, &quantizers, Depth::Eight);
                let texels =
                    dispatch!(Level::new(), _simd => read_block_row(rows, 4 * row, height));
                self.compress_row(&texels, blocks, cancel);
            }
        });
        blocks
    }

    /// Fills `blocks` from four rows of RGBA bytes.
    fn compress_row(&self, rows: &[u8], blocks: &mut [u8], cancel: Cancel<'_>) {
        match self {
            &Self::Bc4Or5(variant) => {
                let row_bytes = rows.len() as u32 / 4;
                compress_rgba8(variant, rows, blocks, row_bytes / 4, 4, row_bytes);
            }
            Self::Bc7 => {
                let encoded = bc7::encode(Level::new(), &split_into_blocks(rows), cancel);
                fill(blocks, &encoded, |encoded| encoded.bytes);
            }
            Self::Bc1(bc1) => fill(blocks, &split_into_blocks(rows), |block| bc1.encode(block)),
            Self::Astc(astc) => fill(blocks, &split_into_blocks(rows), |block| astc.encode(block)),
        }
    }
}

fn fill<T, const BYTES: usize>(blocks: &mut [u8], from: &[T], encode: impl Fn(&T) -> [u8; BYTES]) {
    for (block, source) in blocks.as_chunks_mut().0.iter_mut().zip(from) {
        *block = encode(source);
    }
}

/// Four rows of RGBA bytes from `top`. Where blocks overhang, the last column or row is repeated.
#[inline(always)]
fn read_block_row(mut rows: Rows<'_>, top: usize, height: usize) -> Vec<u8> {
    let width = rows.width();
    let padded_width = width.next_multiple_of(4);
    let mut texels = vec![[0; 4]; 4 * padded_width];
    for (y, line) in (top..).zip(texels.chunks_exact_mut(padded_width)) {
        let (inside, overhang) = line.split_at_mut(width);
        rows.read(y.min(height - 1), inside.as_flattened_mut());
        overhang.fill(inside[width - 1]);
    }
    texels.into_flattened()
}

/// Four rows of RGBA bytes, as the texels of each block.
fn split_into_blocks(rows: &[u8]) -> Vec<Texels> {
    let (texels, _) = rows.as_chunks::<4>();
    let width = texels.len() / 4;
    let mut blocks = vec![Texels::default(); width / 4];
    for (y, row) in texels.chunks_exact(width).enumerate() {
        for (block, line) in blocks.iter_mut().zip(row.chunks_exact(4)) {
            block[4 * y..][..4].copy_from_slice(line);
        }
    }
    blocks
}

/// Gives encoded normals their length back, which filtering shortens.
fn renormalize(planes: &mut [Vec<f32>]) {
    if let [red, green, blue, ..] = planes {
        for ((red, green), blue) in red.iter_mut().zip(green).zip(blue) {
            let [x, y, z] = [*red - 0.5, *green - 0.5, *blue - 0.5];
            let scale = 0.5 / (x * x + y * y + z * z).sqrt().max(1e-6);
            [*red, *green, *blue] = [x, y, z].map(|part| part * scale + 0.5);
        }
    }
}
