//! Block-compressed mip chains, and the KTX2 and DDS files that carry them.

use std::error::Error;

use block_compression::CompressionVariant;
use block_compression::encode::compress_rgba8;
use ddsfile::{AlphaMode, D3D10ResourceDimension, Dds, DxgiFormat, NewDxgiParams};
use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use super::bc7;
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
    has_alpha: bool,
    levels: Vec<Vec<u8>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Codec {
    /// BC4.
    Grey,
    /// BC5, which keeps x and y.
    Normal,
    /// BC7.
    Data,
    /// BC7, through the sRGB curve.
    Color,
}

impl Codec {
    fn block_bytes(self) -> usize {
        if self == Self::Grey { 8 } else { 16 }
    }
}

impl MipChain {
    pub(crate) fn new(map: &Packed<'_>, cancel: Cancel<'_>) -> Self {
        let has_alpha = map.lanes.len() == 4;
        // BC4 has no sRGB form, so a grey colour is BC7.
        let codec = if map.is_color {
            Codec::Color
        } else if map.lanes.len() == 1 {
            Codec::Grey
        } else if map.usage == Some(Usage::Normal) {
            Codec::Normal
        } else {
            Codec::Data
        };
        let mut levels = vec![compress(map, codec, cancel)];
        if !cancel.is_requested() {
            levels.extend(smaller_levels(map, codec, cancel));
        }
        Self {
            size: map.size,
            codec,
            has_alpha,
            levels,
        }
    }

    pub(crate) fn to_ktx2(&self) -> Result<Vec<u8>, Box<dyn Error>> {
        let format = match self.codec {
            Codec::Grey => ktx2::Format::BC4_UNORM_BLOCK,
            Codec::Normal => ktx2::Format::BC5_UNORM_BLOCK,
            Codec::Data => ktx2::Format::BC7_UNORM_BLOCK,
            Codec::Color => ktx2::Format::BC7_SRGB_BLOCK,
        };
        let (mut basic, type_size) = ktx2::dfd::Basic::from_format(format)?;
        if self.codec != Codec::Color {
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
            format: match self.codec {
                Codec::Grey => DxgiFormat::BC4_UNorm,
                Codec::Normal => DxgiFormat::BC5_UNorm,
                Codec::Data => DxgiFormat::BC7_UNorm,
                Codec::Color => DxgiFormat::BC7_UNorm_sRGB,
            },
            mipmap_levels: Some(self.levels.len() as u32),
            array_layers: None,
            caps2: None,
            is_cubemap: false,
            resource_dimension: D3D10ResourceDimension::Texture2D,
            alpha_mode: match self.codec {
                Codec::Color if self.has_alpha => AlphaMode::Straight,
                Codec::Data if self.has_alpha => AlphaMode::Custom,
                _ => AlphaMode::Opaque,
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
fn smaller_levels(map: &Packed<'_>, codec: Codec, cancel: Cancel<'_>) -> Vec<Vec<u8>> {
    let is_weighted = codec == Codec::Color && map.lanes.len() == 4;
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
        Some(Usage::Opacity) if codec == Codec::Grey => Some(0),
        _ => None,
    };
    let cutout = alpha_lane.and_then(|lane| Some((lane, Coverage::of(&planes[lane])?)));
    if is_weighted {
        premultiply(&mut planes);
    }

    let mut levels = Vec::new();
    let mut level = Image::new(map.size, planes);
    while let Some(next) = level.next_mip(cancel).filter(|_| !cancel.is_requested()) {
        // Correct a copy, so that corrections do not add up from level to level.
        let mut planes = next.clone().into_planes();
        if is_weighted {
            unpremultiply(&mut planes);
        } else if codec == Codec::Normal {
            renormalize(&mut planes);
        }
        if let Some((lane, coverage)) = cutout {
            coverage.restore(&mut planes[lane], next.size()[0] as usize);
        }
        let finished = Image::new(next.size(), planes);
        let mut packed = Packed::data(&finished);
        packed.is_color = map.is_color;
        levels.push(compress(&packed, codec, cancel));
        level = next;
    }
    levels
}

/// Compresses one level, with its rows of blocks in parallel.
fn compress(map: &Packed<'_>, codec: Codec, cancel: Cancel<'_>) -> Vec<u8> {
    let map = map.to_rgba();
    let quantizers = map.quantizers(Depth::Eight);
    let height = map.size[1] as usize;
    let padded_width = map.size[0].next_multiple_of(4);
    let row_bytes = padded_width as usize / 4 * codec.block_bytes();
    let level = Level::new();

    let mut blocks = vec![0; row_bytes * height.div_ceil(4)];
    let block_rows = blocks.par_chunks_mut(row_bytes).enumerate();
    block_rows.for_each(|(row, blocks)| {
        if cancel.is_requested() {
            return;
        }
        let rows = Rows::new(&map, &quantizers, Depth::Eight);
        let texels = dispatch!(level, _simd => read_block_row(rows, 4 * row, height));
        let variant = match codec {
            Codec::Grey => CompressionVariant::BC4,
            Codec::Normal => CompressionVariant::BC5,
            Codec::Data | Codec::Color => {
                let encoded = bc7::encode(level, &split_into_blocks(&texels), cancel);
                for (block, encoded) in blocks.as_chunks_mut().0.iter_mut().zip(encoded) {
                    *block = encoded.bytes;
                }
                return;
            }
        };
        compress_rgba8(variant, &texels, blocks, padded_width, 4, 4 * padded_width);
    });
    blocks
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
fn split_into_blocks(rows: &[u8]) -> Vec<bc7::Texels> {
    let (texels, _) = rows.as_chunks::<4>();
    let width = texels.len() / 4;
    let mut blocks = vec![bc7::Texels::default(); width / 4];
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
