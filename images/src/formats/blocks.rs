//! Block-compressed mip chains, and the KTX2 and DDS files that carry them.

use std::error::Error;

use block_compression::decode::decode_block_bc7;
use block_compression::encode::compress_rgba8;
use block_compression::{BC7Settings, CompressionVariant};
use ddsfile::{AlphaMode, D3D10ResourceDimension, Dds, DxgiFormat, NewDxgiParams};
use rayon::prelude::*;

use crate::Image;
use crate::cancel::Cancel;
use crate::cutout::Coverage;
use crate::export::{Depth, Packed, Rows};
use crate::resample::{premultiply, unpremultiply};
use crate::usage::Usage;

/// The squared error of a BC7 block, over all its channels, above which slower modes are tried: about 2 codes in each.
const TOLERABLE_ERROR: u32 = 200;

/// Every level of a map, largest first.
pub(crate) struct MipChain {
    size: [u32; 2],
    codec: Codec,
    has_alpha: bool,
    levels: Vec<Vec<u8>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Codec {
    Grey,
    Normal,
    Data,
    Color,
}

impl MipChain {
    pub(crate) fn new(map: &Packed<'_>, cancel: Cancel<'_>) -> Self {
        let has_alpha = map.lanes.len() == 4;
        // BC4 has no sRGB form, so a grey colour is BC7.
        let codec = match map.lanes.len() {
            _ if map.is_color => Codec::Color,
            1 => Codec::Grey,
            _ if map.usage == Some(Usage::Normal) => Codec::Normal,
            _ => Codec::Data,
        };
        let variant = match codec {
            Codec::Grey => CompressionVariant::BC4,
            Codec::Normal => CompressionVariant::BC5,
            _ if has_alpha => CompressionVariant::BC7(BC7Settings::alpha_very_fast()),
            _ => CompressionVariant::BC7(BC7Settings::opaque_very_fast()),
        };
        let mut levels = vec![compress(map, variant, cancel)];
        if !cancel.is_requested() {
            levels.extend(smaller_levels(map, codec, variant, cancel));
        }
        Self {
            size: map.size,
            codec,
            has_alpha,
            levels,
        }
    }

    pub(crate) fn to_ktx2(&self) -> Result<Vec<u8>, Box<dyn Error>> {
        let (format, block_bytes) = match self.codec {
            Codec::Grey => (ktx2::Format::BC4_UNORM_BLOCK, 8),
            Codec::Normal => (ktx2::Format::BC5_UNORM_BLOCK, 16),
            Codec::Data => (ktx2::Format::BC7_UNORM_BLOCK, 16),
            Codec::Color => (ktx2::Format::BC7_SRGB_BLOCK, 16),
        };
        let (mut basic, type_size) = ktx2::dfd::Basic::from_format(format)?;
        if self.codec != Codec::Color {
            basic.color_primaries = None;
        }
        let descriptor = ktx2::dfd::Block::Basic(basic).to_vec();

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

        // The index lists the largest level first, but the data starts with the smallest, aligned to a block.
        file.resize(file.len().next_multiple_of(block_bytes), 0);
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

/// Every level but the first. Each is filtered from the one before, as that was before it was corrected.
fn smaller_levels(
    map: &Packed<'_>,
    codec: Codec,
    variant: CompressionVariant,
    cancel: Cancel<'_>,
) -> Vec<Vec<u8>> {
    let is_weighted = codec == Codec::Color && map.lanes.len() == 4;
    let mut planes = map.to_image(cancel).into_planes();
    for plane in planes.iter_mut().take_while(|_| !cancel.is_requested()) {
        plane
            .iter_mut()
            .for_each(|value| *value = value.clamp(0.0, 1.0));
    }
    if cancel.is_requested() {
        return Vec::new();
    }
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
        levels.push(compress(
            &Packed {
                is_color: map.is_color,
                ..Packed::data(&finished)
            },
            variant,
            cancel,
        ));
        level = next;
    }
    levels
}

/// Compresses rows of blocks in parallel. A block that overhangs the image repeats its last column or row.
fn compress(map: &Packed<'_>, variant: CompressionVariant, cancel: Cancel<'_>) -> Vec<u8> {
    let [width, height] = map.size.map(|side| side as usize);
    let padded = map.size[0].next_multiple_of(4);
    let stride = padded as usize * 4;
    let map = map.to_rgba();
    let quantizers = map.quantizers(Depth::Eight);
    let row_bytes = variant.blocks_byte_size(padded, 4);
    let mut blocks = vec![0; row_bytes * height.div_ceil(4)];
    blocks
        .par_chunks_mut(row_bytes)
        .enumerate()
        .for_each(|(row, blocks)| {
            if cancel.is_requested() {
                return;
            }
            let mut rows = Rows::new(&map, &quantizers, Depth::Eight);
            let mut texels = vec![0; 4 * stride];
            for (y, line) in (4 * row..).zip(texels.chunks_exact_mut(stride)) {
                rows.read(y.min(height - 1), &mut line[..width * 4]);
                for x in width..padded as usize {
                    line.copy_within((width - 1) * 4..width * 4, x * 4);
                }
            }
            if let CompressionVariant::BC7(thorough) = variant {
                // One row of noisy blocks can take a second.
                let blocks = blocks
                    .as_chunks_mut()
                    .0
                    .iter_mut()
                    .take_while(|_| !cancel.is_requested());
                for (column, block) in blocks.enumerate() {
                    let rows: [_; 4] =
                        std::array::from_fn(|y| texels[y * stride..].as_chunks::<16>().0[column]);
                    *block = compress_bc7(rows.as_flattened(), thorough);
                }
            } else {
                compress_rgba8(variant, &texels, blocks, padded, 4, stride as u32);
            }
        });
    blocks
}

/// Most blocks lie along one line of colour, which the quickest setting fits many times faster than a search would.
fn compress_bc7(texels: &[u8], thorough: BC7Settings) -> [u8; 16] {
    let attempt = |settings| {
        let (mut block, mut decoded) = ([0; 16], [0; 64]);
        compress_rgba8(
            CompressionVariant::BC7(settings),
            texels,
            &mut block,
            4,
            4,
            16,
        );
        decode_block_bc7(&block, &mut decoded, 16);
        (
            decoded
                .iter()
                .zip(texels)
                .map(|(got, &wanted)| u32::from(got.abs_diff(wanted)).pow(2))
                .sum::<u32>(),
            block,
        )
    };
    let is_opaque = texels
        .as_chunks::<4>()
        .0
        .iter()
        .all(|texel| texel[3] == u8::MAX);
    let quick = attempt(if is_opaque {
        BC7Settings::opaque_ultra_fast()
    } else {
        BC7Settings::alpha_ultrafast()
    });
    if quick.0 <= TOLERABLE_ERROR {
        quick.1
    } else {
        quick.min(attempt(thorough)).1
    }
}

fn renormalize(planes: &mut [Vec<f32>]) {
    if let [red, green, blue, ..] = planes {
        for ((red, green), blue) in red.iter_mut().zip(green).zip(blue) {
            let [x, y, z] = [*red - 0.5, *green - 0.5, *blue - 0.5];
            let scale = 0.5 / (x * x + y * y + z * z).sqrt().max(1e-6);
            [*red, *green, *blue] = [x, y, z].map(|part| part * scale + 0.5);
        }
    }
}
