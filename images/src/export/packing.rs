//! Describes a map's bytes, so that a GPU can make them.
//!
//! A GPU's arithmetic is not exact, so it is given none to do. Positive floats are ordered as their
//! bits are, and a lane's code never turns back as its value grows. So the code follows from
//! counting the *steps*, the floats at which it changes, that lie at or below the value. The steps
//! are found by bisecting the quantizer itself.

use super::map::Map;
use super::{Depth, Encoded, ExportError, ExportFile, Lane, Scaling};
use crate::cancel::Cancel;
use crate::formats::png::{Layout, ReadRows, Writer};
use crate::quantize::Quantizer;

/// How a map's bytes follow from its source's values: row by row and lane by lane, the high byte
/// first.
///
/// ```
/// use texgraph_images::{Content, Format, LaneCodes, layout};
///
/// let files = layout("wall", &[("roughness", Content::Float)], Format::Png, None)?;
/// let packing = files[0].packing(1).unwrap();
/// let LaneCodes::Counted { steps, .. } = &packing.lanes[0] else { unreachable!() };
/// assert_eq!(steps.iter().filter(|&&step| step <= 0.2_f32.to_bits()).count(), 51);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Packing {
    /// One, three or four channels.
    pub lanes: Vec<LaneCodes>,
    /// The bytes in a code, which are 1 or 2.
    pub code_bytes: usize,
}

/// How the codes in one channel of a map are found.
#[derive(Clone, Debug)]
pub enum LaneCodes {
    /// Every texel has this one.
    Constant(u16),
    /// The code is the number of steps at or below a value's bits. The value is first clamped to
    /// 0..1, and one that is not finite is 0.
    Counted {
        /// The source's channel.
        channel: usize,
        /// As many as the largest code, in order.
        steps: Vec<u32>,
    },
}

/// The bytes that a [`Packing`] describes, and what was noticed while making them.
#[derive(Clone, Debug)]
pub struct PackedImage {
    /// The rows, with nothing between them.
    pub bytes: Vec<u8>,
    /// Whether any lane met a value that is not finite.
    pub not_finite: bool,
    /// The least clamped value that a counted fourth lane met, or else 1.
    pub least_alpha: f32,
}

impl ExportFile {
    /// Whether it has a [`packing`](Self::packing). That takes PNG, and a map whose values outside
    /// 0..1 mean nothing.
    pub fn can_pack(&self) -> bool {
        self.can_stream() && !self.has_scaling()
    }

    /// How its texels are packed, given the number of channels in its source.
    pub fn packing(&self, channels: usize) -> Option<Packing> {
        let map = self.map().filter(|_| self.can_pack())?;
        Some(map.packing(&map.lanes(0..channels), map.depth()))
    }

    /// The same for [`to_rgba8`](Self::to_rgba8), if it is an image.
    pub fn rgba8_packing(&self, channels: usize) -> Option<Packing> {
        let map = self.map()?;
        let mut lanes = map.lanes(0..channels);
        lanes.resize(lanes.len().max(3), lanes[0]);
        lanes.resize(4, Lane::Constant(1.0));
        Some(map.packing(&lanes, Depth::Eight))
    }

    /// What [`encode_unless`](Self::encode_unless) gives, from the bytes of its
    /// [`packing`](Self::packing).
    pub fn encode_packed(
        &self,
        is_cancelled: &(dyn Fn() -> bool + Sync),
        size: [u32; 2],
        image: &PackedImage,
    ) -> Result<Encoded, ExportError> {
        let cancel = Cancel(is_cancelled);
        let encoded = match self.map() {
            Some(map) => Ok(map.encode_packed(size, image, cancel)),
            None => Err("it is not an image".into()),
        };
        self.conclude(encoded, cancel)
    }
}

impl Map {
    fn packing(&self, lanes: &[Lane<usize>], depth: Depth) -> Packing {
        let [color, alpha] = self.packed([1, 1], []).quantizers(depth);
        let quantizers = [&color, &color, &color, &alpha];
        let codes = |(&lane, quantizer)| LaneCodes::new(lane, quantizer, depth);
        Packing {
            lanes: lanes.iter().zip(quantizers).map(codes).collect(),
            code_bytes: depth.bytes(),
        }
    }

    fn encode_packed(&self, size: [u32; 2], image: &PackedImage, cancel: Cancel<'_>) -> Encoded {
        // Alpha is left out if the file would hold nothing but 1 there.
        let depth = self.depth();
        let mut written = self.packed(size, []);
        if !depth.is_translucent(image.least_alpha) {
            written.lanes.truncate(3);
        }
        let rows = PackedRows {
            bytes: &image.bytes,
            width: size[0] as usize,
            texel_bytes: self.lane_count() * depth.bytes(),
        };
        let mut writer = Writer::new(Layout::of(&written, size, depth));
        writer.push(size[1] as usize, || rows, cancel);

        Encoded {
            bytes: writer.finish(),
            not_finite: image.not_finite,
            translucent: self.warns_if_translucent
                && Depth::Eight.is_translucent(image.least_alpha),
            cut_alpha: false,
            scaling: Scaling::NONE,
        }
    }
}

impl LaneCodes {
    fn new(lane: Lane<usize>, quantizer: &Quantizer, depth: Depth) -> Self {
        match lane {
            Lane::Copy(channel) => Self::Counted {
                channel,
                steps: find_steps(quantizer, depth),
            },
            Lane::Constant(value) => {
                let mut code = [0];
                quantizer.quantize(&[value], &mut code);
                Self::Constant(code[0])
            }
        }
    }
}

/// The bits of the first value in 0..1 that has each count from 1 up.
fn find_steps(quantizer: &Quantizer, depth: Depth) -> Vec<u32> {
    const ONE: u32 = 1f32.to_bits();
    let largest = match depth {
        Depth::Eight => u8::MAX.into(),
        Depth::Sixteen => u16::MAX,
    };

    // For all counts at once, find the last value that falls short, a bit at a time from the top.
    let mut short = vec![0; largest.into()];
    let mut values = vec![0.0; short.len()];
    let mut codes = vec![0; short.len()];
    for bit in (0..=ONE.ilog2()).rev().map(|position| 1 << position) {
        for (value, bits) in values.iter_mut().zip(&short) {
            *value = f32::from_bits(ONE.min(bits | bit));
        }
        quantizer.quantize(&values, &mut codes);
        for ((bits, &code), wanted) in short.iter_mut().zip(&codes).zip(1..=largest) {
            if code < wanted {
                *bits |= bit;
            }
        }
    }
    short.into_iter().map(|bits| bits + 1).collect()
}

/// Reads a packed image's rows, without alpha if the file has none.
#[derive(Clone, Copy)]
struct PackedRows<'a> {
    bytes: &'a [u8],
    width: usize,
    texel_bytes: usize,
}

impl ReadRows for PackedRows<'_> {
    #[inline(always)]
    fn read(&mut self, y: usize, output: &mut [u8]) {
        let row_bytes = self.width * self.texel_bytes;
        let row = &self.bytes[y * row_bytes..][..row_bytes];
        if output.len() == row_bytes {
            output.copy_from_slice(row);
        } else if self.texel_bytes == 4 {
            drop_alpha::<4, 3>(row, output);
        } else {
            drop_alpha::<8, 6>(row, output);
        }
    }
}

#[inline(always)]
fn drop_alpha<const WITH: usize, const WITHOUT: usize>(row: &[u8], output: &mut [u8]) {
    let (texels, _) = row.as_chunks::<WITH>();
    let (opaque, _) = output.as_chunks_mut::<WITHOUT>();
    for (opaque, texel) in opaque.iter_mut().zip(texels) {
        opaque.copy_from_slice(&texel[..WITHOUT]);
    }
}
