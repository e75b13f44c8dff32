//! Encodes blocks of 4×4 texels as BC1.
//!
//! A block is one [ramp](super::ramp) between two colours of 5, 6 and 5 bits. If the first is the
//! greater, the ramp has four steps. Otherwise it has three, and the fourth index is transparent
//! black.

use super::ramp::{Block, Part, Precision, Ramp, Scale, TEXELS, Texels};

const RGB: u8 = 0b0111;
const TRANSPARENT: u8 = 3;

/// The tables that every block uses.
pub(super) struct Encoder {
    five_bits: Scale,
    six_bits: Scale,
    three_steps: Scale,
    four_steps: Scale,
}

impl Encoder {
    pub(super) fn new() -> Self {
        Self {
            five_bits: Scale::new((0..32_u8).map(|code| f32::from(code << 3 | code >> 2))),
            six_bits: Scale::new((0..64_u8).map(|code| f32::from(code << 2 | code >> 4))),
            three_steps: Scale::new([0.0, 127.5, 255.0]),
            four_steps: Scale::new([0.0, 85.0, 170.0, 255.0]),
        }
    }

    /// A texel whose alpha is below a half becomes transparent.
    pub(super) fn encode(&self, texels: &Texels) -> [u8; 8] {
        let is_drawn = |texel: &usize| texels[*texel][3] >= 128;
        let drawn: u16 = (0..TEXELS).filter(is_drawn).map(|texel| 1 << texel).sum();
        if drawn == 0 {
            return pack([0, 0], [TRANSPARENT; TEXELS]);
        }
        let is_opaque = drawn == u16::MAX;
        let ramp = self.fit(texels, drawn);

        let mut ends = ramp.ends.map(|[red, green, blue, _]| {
            u16::from(red) << 11 | u16::from(green) << 5 | u16::from(blue)
        });
        let is_reversed = (ends[0] > ends[1]) != is_opaque;
        if is_reversed {
            ends.reverse();
        }
        let index_of_step = match (is_opaque, is_reversed) {
            // Equal ends mean three steps, so the fourth index must not be used.
            _ if ends[0] == ends[1] => [0; 4],
            (true, false) => [0, 2, 3, 1],
            (true, true) => [1, 3, 2, 0],
            (false, false) => [0, 2, 1, 1],
            (false, true) => [1, 2, 0, 0],
        };
        let index = |texel: usize| {
            if is_drawn(&texel) {
                index_of_step[usize::from(ramp.steps[texel])]
            } else {
                TRANSPARENT
            }
        };
        pack(ends, std::array::from_fn(index))
    }

    fn fit(&self, texels: &Texels, drawn: u16) -> Ramp {
        let five_bits = &self.five_bits;
        let precision = Precision {
            ends: [five_bits, &self.six_bits, five_bits, five_bits],
            steps: match drawn {
                u16::MAX => &self.four_steps,
                _ => &self.three_steps,
            },
        };
        let block = Block::new(texels);
        let part = Part::new(&block, drawn, RGB);
        let spread = part.fit(precision);
        // The ends are coarse, so a block of nearly one colour does better on a step between them.
        let flat = part.fit_from([1; TEXELS], precision);
        if flat.squared_error < spread.squared_error {
            flat
        } else {
            spread
        }
    }
}

fn pack(ends: [u16; 2], indices: [u8; TEXELS]) -> [u8; 8] {
    let mut bits = u64::from(ends[0]) | u64::from(ends[1]) << 16;
    for (texel, index) in indices.into_iter().enumerate() {
        bits |= u64::from(index) << (32 + 2 * texel);
    }
    bits.to_le_bytes()
}
