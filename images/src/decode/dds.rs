//! Reads the largest level of a DDS texture. `ddsfile` reads the header, and `bcdec_rs` decodes the
//! blocks.

use ddsfile::{
    AlphaMode, Caps2, DxgiFormat, FourCC, Header, Header10, PixelFormat, PixelFormatFlags,
};
use exr::prelude::f16;
use rayon::prelude::*;

use super::planes::{self, Planes};
use super::{Cause, Opened, check_length, checked_size, field};

const SAVE_AGAIN: &str =
    "save it as one 2D texture in a BC format or as RGBA8, or use the picture it was made from";

/// How texels are stored.
#[derive(Clone, Copy)]
enum Storage {
    /// Unsigned integers in a little-endian word of so many bytes. A channel whose mask is 0 is
    /// missing.
    Masked {
        bytes: usize,
        masks: [u64; 4],
    },
    Floats {
        bytes_each: usize,
        count: usize,
    },
    Blocks(Block),
}

/// How 4×4 texels are compressed.
#[derive(Clone, Copy)]
enum Block {
    Bc1,
    Bc2,
    Bc3,
    Bc4 { is_signed: bool },
    Bc5 { is_signed: bool },
    Bc6 { is_signed: bool },
    Bc7,
}

pub(super) fn open(bytes: &[u8]) -> Result<Opened<'_>, Cause> {
    let mut body = &bytes[4..];
    let header = Header::read(&mut body)?;
    let four_cc = header.spf.fourcc.as_ref().map(|code| code.0);
    let extension = (four_cc == Some(FourCC::DX10))
        .then(|| Header10::read(&mut body))
        .transpose()?;
    let size = checked_size([header.width.into(), header.height.into()])?;
    let is_array = extension
        .as_ref()
        .is_some_and(|extension| extension.array_size > 1);
    if is_array || header.caps2.intersects(Caps2::CUBEMAP | Caps2::VOLUME) {
        return Err(Cause::unsupported(
            "a cube map, a volume or an array",
            SAVE_AGAIN,
        ));
    }

    let storage = match (&extension, four_cc) {
        (Some(extension), _) => Storage::of_dxgi(extension.dxgi_format)?,
        (None, Some(four_cc)) => Storage::of_dxgi(dxgi_of_four_cc(four_cc)?)?,
        (None, None) => Storage::of_masks(&header.spf)?,
    };
    check_length(
        bytes,
        (bytes.len() - body.len()) as u64 + storage.length(size),
    )?;
    let alpha_mode = extension.map(|extension| extension.alpha_mode);
    let is_premultiplied = alpha_mode == Some(AlphaMode::PreMultiplied)
        || matches!(four_cc, Some(FourCC::DXT2 | FourCC::DXT4));
    let is_linear = matches!(
        storage,
        Storage::Floats { .. } | Storage::Blocks(Block::Bc6 { .. })
    );
    let channels = if alpha_mode == Some(AlphaMode::Opaque) {
        storage.channels().min(3)
    } else {
        storage.channels()
    };

    let read = move || {
        let mut planes = storage.read(body, size, channels)?;
        match is_premultiplied {
            true if is_linear => planes::make_straight(&mut planes),
            true => planes::make_codes_straight(&mut planes),
            false => {}
        }
        Ok(planes)
    };
    Ok(Opened {
        is_linear,
        ..Opened::new(size, channels, 0, read)
    })
}

/// What a file from before Direct3D 10 means by four letters, or by a number in their place.
fn dxgi_of_four_cc(four_cc: u32) -> Result<DxgiFormat, Cause> {
    Ok(match &four_cc.to_le_bytes() {
        b"DXT1" => DxgiFormat::BC1_UNorm,
        b"DXT2" | b"DXT3" => DxgiFormat::BC2_UNorm,
        b"DXT4" | b"DXT5" => DxgiFormat::BC3_UNorm,
        b"ATI1" | b"BC4U" => DxgiFormat::BC4_UNorm,
        b"BC4S" => DxgiFormat::BC4_SNorm,
        b"ATI2" | b"BC5U" => DxgiFormat::BC5_UNorm,
        b"BC5S" => DxgiFormat::BC5_SNorm,
        letters => match four_cc {
            FourCC::A16B16G16R16 => DxgiFormat::R16G16B16A16_UNorm,
            FourCC::R16F => DxgiFormat::R16_Float,
            FourCC::G16R16F => DxgiFormat::R16G16_Float,
            FourCC::A16B16G16R16F => DxgiFormat::R16G16B16A16_Float,
            FourCC::R32F => DxgiFormat::R32_Float,
            FourCC::G32R32F => DxgiFormat::R32G32_Float,
            FourCC::A32B32G32R32F => DxgiFormat::R32G32B32A32_Float,
            _ => {
                return Err(Cause::unsupported(
                    format!("the format `{}`", letters.escape_ascii()),
                    SAVE_AGAIN,
                ));
            }
        },
    })
}

impl Storage {
    fn of_dxgi(format: DxgiFormat) -> Result<Self, Cause> {
        use DxgiFormat::*;
        let masked = |bytes, masks| Self::Masked { bytes, masks };
        let floats = |bytes_each, count| Self::Floats { bytes_each, count };
        Ok(match format {
            BC1_Typeless | BC1_UNorm | BC1_UNorm_sRGB => Self::Blocks(Block::Bc1),
            BC2_Typeless | BC2_UNorm | BC2_UNorm_sRGB => Self::Blocks(Block::Bc2),
            BC3_Typeless | BC3_UNorm | BC3_UNorm_sRGB => Self::Blocks(Block::Bc3),
            BC4_Typeless | BC4_UNorm | BC4_SNorm => Self::Blocks(Block::Bc4 {
                is_signed: format == BC4_SNorm,
            }),
            BC5_Typeless | BC5_UNorm | BC5_SNorm => Self::Blocks(Block::Bc5 {
                is_signed: format == BC5_SNorm,
            }),
            BC6H_Typeless | BC6H_UF16 | BC6H_SF16 => Self::Blocks(Block::Bc6 {
                is_signed: format == BC6H_SF16,
            }),
            BC7_Typeless | BC7_UNorm | BC7_UNorm_sRGB => Self::Blocks(Block::Bc7),
            R8_UNorm | A8_UNorm => masked(1, [0xff, 0, 0, 0]),
            R8G8_UNorm => masked(2, [0xff, 0xff00, 0, 0]),
            R8G8B8A8_Typeless | R8G8B8A8_UNorm | R8G8B8A8_UNorm_sRGB => {
                masked(4, [0xff, 0xff << 8, 0xff << 16, 0xff << 24])
            }
            B8G8R8A8_UNorm | B8G8R8A8_UNorm_sRGB => {
                masked(4, [0xff << 16, 0xff << 8, 0xff, 0xff << 24])
            }
            B8G8R8X8_UNorm | B8G8R8X8_UNorm_sRGB => masked(4, [0xff << 16, 0xff << 8, 0xff, 0]),
            B5G6R5_UNorm => masked(2, [0x1f << 11, 0x3f << 5, 0x1f, 0]),
            R10G10B10A2_UNorm => masked(4, [0x3ff, 0x3ff << 10, 0x3ff << 20, 3 << 30]),
            R16_UNorm => masked(2, [0xffff, 0, 0, 0]),
            R16G16_UNorm => masked(4, [0xffff, 0xffff << 16, 0, 0]),
            R16G16B16A16_UNorm => masked(8, [0xffff, 0xffff << 16, 0xffff << 32, 0xffff << 48]),
            R16_Float => floats(2, 1),
            R16G16_Float => floats(2, 2),
            R16G16B16A16_Float => floats(2, 4),
            R32_Float => floats(4, 1),
            R32G32_Float => floats(4, 2),
            R32G32B32_Float => floats(4, 3),
            R32G32B32A32_Float => floats(4, 4),
            _ => {
                return Err(Cause::unsupported(
                    format!("the format {format:?}"),
                    SAVE_AGAIN,
                ));
            }
        })
    }

    fn of_masks(format: &PixelFormat) -> Result<Self, Cause> {
        let masks = [
            format.r_bit_mask,
            format.g_bit_mask,
            format.b_bit_mask,
            format.a_bit_mask,
        ];
        let masks = masks.map(|mask| u64::from(mask.unwrap_or(0)));
        let alpha = masks[3];
        match format.rgb_bit_count {
            Some(bits @ (8 | 16 | 24 | 32)) if format.flags.contains(PixelFormatFlags::RGB) => {
                Ok(Self::Masked {
                    bytes: bits as usize / 8,
                    masks,
                })
            }
            // Luminance has the bits that alpha leaves.
            Some(bits @ (8 | 16)) => {
                let all = (1 << bits) - 1;
                // Some writers give alpha's mask as it would be in a word of 32 bits.
                let alpha = if alpha > all {
                    0xff << (bits - 8)
                } else {
                    alpha
                };
                let grey = all & !alpha;
                let masks = if alpha == 0 {
                    [grey, 0, 0, 0]
                } else {
                    [grey, grey, grey, alpha]
                };
                Ok(Self::Masked {
                    bytes: bits as usize / 8,
                    masks,
                })
            }
            None if alpha == 0xff => Self::of_dxgi(DxgiFormat::A8_UNorm),
            _ => Err(Cause::unsupported(
                "texels that are neither RGB nor grey",
                SAVE_AGAIN,
            )),
        }
    }

    /// The picture's channels. Red and green alone get a blue of 0.
    fn channels(self) -> usize {
        match self {
            Self::Masked {
                masks: [_, 0, 0, 0],
                ..
            }
            | Self::Floats { count: 1, .. } => 1,
            Self::Masked { masks: [.., 0], .. } | Self::Floats { count: 2 | 3, .. } => 3,
            Self::Blocks(Block::Bc4 { .. }) => 1,
            Self::Blocks(Block::Bc5 { .. } | Block::Bc6 { .. }) => 3,
            _ => 4,
        }
    }

    fn length(self, size: [u32; 2]) -> u64 {
        let [count, bytes] = match self {
            Self::Masked { bytes, .. } => [planes::area(size), bytes],
            Self::Floats { bytes_each, count } => [planes::area(size), bytes_each * count],
            Self::Blocks(block) => [
                planes::area(size.map(|side| side.div_ceil(4))),
                block.bytes(),
            ],
        };
        count as u64 * bytes as u64
    }

    fn read(self, body: &[u8], size: [u32; 2], channels: usize) -> Result<Planes, Cause> {
        let body = &body[..self.length(size) as usize];
        match self {
            Self::Masked { bytes, masks } => split(body, bytes, channels, |texel, channel| {
                let mask = masks[channel];
                let word = field(texel, 0, bytes).unwrap_or(0);
                if mask == 0 {
                    0.0
                } else {
                    (word & mask) as f32 / mask as f32
                }
            }),
            Self::Floats { bytes_each, count } => {
                split(body, bytes_each * count, channels, |texel, channel| {
                    let bits = field(texel, channel * bytes_each, bytes_each).unwrap_or(0);
                    if bytes_each == 2 {
                        f16::from_bits(bits as u16).to_f32()
                    } else {
                        f32::from_bits(bits as u32)
                    }
                })
            }
            Self::Blocks(block) => block.read(body, size, channels),
        }
    }
}

fn split(
    body: &[u8],
    texel_bytes: usize,
    channels: usize,
    value: impl Fn(&[u8], usize) -> f32 + Sync,
) -> Result<Planes, Cause> {
    let plane = |channel| {
        planes::collect(
            body.chunks_exact(texel_bytes)
                .map(|texel| value(texel, channel)),
        )
    };
    (0..channels).into_par_iter().map(plane).collect()
}

impl Block {
    fn bytes(self) -> usize {
        if matches!(self, Self::Bc1 | Self::Bc4 { .. }) {
            8
        } else {
            16
        }
    }

    /// The values that [`Self::decode`] gives for each texel.
    fn samples(self) -> usize {
        match self {
            Self::Bc4 { .. } => 1,
            Self::Bc5 { .. } => 2,
            Self::Bc6 { .. } => 3,
            _ => 4,
        }
    }

    /// A block's texels, row by row and with no gaps.
    fn decode(self, block: &[u8]) -> [f32; 64] {
        let pitch = 4 * self.samples();
        let of_bytes = |decode: fn(&[u8], &mut [u8], usize)| {
            let mut codes = [0; 64];
            decode(block, &mut codes, pitch);
            codes.map(|code| planes::from_byte([code]))
        };
        let of_floats = |decode: fn(&[u8], &mut [f32], usize, bool), is_signed| {
            let mut values = [0.0; 64];
            decode(block, &mut values, pitch, is_signed);
            values
        };
        match self {
            Self::Bc1 => of_bytes(bcdec_rs::bc1),
            Self::Bc2 => of_bytes(bcdec_rs::bc2),
            Self::Bc3 => of_bytes(bcdec_rs::bc3),
            Self::Bc4 { is_signed } => of_floats(bcdec_rs::bc4_float, is_signed),
            Self::Bc5 { is_signed } => of_floats(bcdec_rs::bc5_float, is_signed),
            Self::Bc6 { is_signed } => of_floats(bcdec_rs::bc6h_float, is_signed),
            Self::Bc7 => of_bytes(bcdec_rs::bc7),
        }
    }

    fn read(self, body: &[u8], size: [u32; 2], channels: usize) -> Result<Planes, Cause> {
        let [width, height] = size.map(|side| side as usize);
        let blocks_across = width.div_ceil(4);
        let mut planes = (0..channels)
            .map(|_| planes::zeroed(width * height))
            .collect::<Result<Planes, _>>()?;
        for (number, block) in body.chunks_exact(self.bytes()).enumerate() {
            let values = self.decode(block);
            for (index, texel) in values.chunks_exact(self.samples()).take(16).enumerate() {
                let x = number % blocks_across * 4 + index % 4;
                let y = number / blocks_across * 4 + index / 4;
                // Blocks at the right and the bottom may hang over.
                if x < width && y < height {
                    for (plane, &value) in planes.iter_mut().zip(texel) {
                        plane[y * width + x] = value;
                    }
                }
            }
        }
        Ok(planes)
    }
}
