//! How an ASTC block divides its 128 bits.
//!
//! From the lowest bit up come a header and the ends of the ramps. The steps are written from the
//! highest bit down. The ends' range is not stored: it is the largest that fits between the two.

use super::patterns::Pattern;
use super::range::{Range, SIZES, Size};
use crate::formats::ramp::{Precision, Ramp, TEXELS};

/// What an end holds. The number is the format's name for it.
#[derive(Clone, Copy)]
pub(super) enum Channels {
    Grey = 0,
    Rgb = 8,
    Rgba = 12,
}

impl Channels {
    fn count(self) -> usize {
        self as usize / 4 + 1
    }

    /// A bit for each.
    pub(super) fn bits(self) -> u8 {
        (1 << self.count()) - 1
    }
}

/// How a block is shared between two ramps.
#[derive(Clone, Copy)]
pub(super) enum Split {
    /// There is only one.
    None,
    /// The second has this channel, and steps of its own for every texel.
    Channel(u8),
    /// The second has the texels of the pattern with this seed, and ends of its own.
    Pattern(u16),
}

impl Split {
    /// The bit at which the ends start.
    fn ends_start(self) -> u32 {
        match self {
            Self::None | Self::Channel(_) => 17,
            Self::Pattern(_) => 29,
        }
    }
}

/// One trade between the precision of the ends and that of the steps.
pub(super) struct Mode {
    channels: Channels,
    /// The bits that say how many steps there are, and that they lie on a grid of 4×4.
    header: u128,
    /// The bit above which the steps lie.
    steps_start: u32,
    steps: Range,
    ends: Range,
}

impl Mode {
    /// A mode for blocks that are split in the manner of `split`.
    pub(super) fn new(channels: Channels, split: Split, steps: u8) -> Self {
        let (step_count, ramp_count, channel_bits) = match split {
            Split::None => (TEXELS, 1, 0),
            Split::Channel(_) => (2 * TEXELS, 1, 2),
            Split::Pattern(_) => (TEXELS, 2, 0),
        };
        let steps_start = 128 - Size::new(steps.into()).length(step_count);
        let room = steps_start - channel_bits - split.ends_start();
        let end_count = 2 * ramp_count * channels.count();
        let fitting = SIZES.partition_point(|&size| Size::new(size).length(end_count) <= room);

        // The twelve ranges of steps are numbered from 2 to 7 twice over.
        let rank = SIZES.partition_point(|&size| size < steps.into()) as u128;
        let number = rank % 6 + 2;
        let four_by_four = 2 << 5;
        Self {
            channels,
            header: number >> 1 | (number & 1) << 4 | four_by_four | (rank / 6) << 9,
            steps_start,
            steps: Range::of_steps(steps.into()),
            ends: Range::of_ends(SIZES[fitting - 1]),
        }
    }

    pub(super) fn steps(&self) -> u8 {
        self.steps.scale.highest() + 1
    }

    pub(super) fn precision(&self) -> Precision<'_> {
        Precision {
            ends: [&self.ends.scale; 4],
            steps: &self.steps.scale,
        }
    }

    /// The block for one ramp, or for two if it is split.
    pub(super) fn pack<const N: usize>(&self, split: Split, mut ramps: [Ramp; N]) -> u128 {
        let channels = self.channels as u128;
        let mut ends = Vec::new();
        let mut steps = Vec::new();
        let header = match split {
            Split::None => {
                self.add_ends(&mut ramps, &mut ends);
                steps.extend(ramps[0].steps);
                channels << 13
            }
            Split::Channel(channel) => {
                self.add_ends(&mut ramps, &mut ends);
                for texel in 0..TEXELS {
                    steps.extend(ramps.map(|ramp| ramp.steps[texel]));
                }
                1 << 10 | channels << 13 | u128::from(channel) << (self.steps_start - 2)
            }
            Split::Pattern(seed) => {
                for ramp in ramps.chunks_mut(1) {
                    self.add_ends(ramp, &mut ends);
                }
                let second = Pattern::new(seed).second;
                for texel in 0..TEXELS {
                    steps.push(ramps[usize::from(second >> texel & 1)].steps[texel]);
                }
                1 << 11 | u128::from(seed) << 13 | channels << 25
            }
        };
        let ends = self.ends.pack(&ends) << split.ends_start();
        self.header | header | ends | self.steps.pack(&steps).reverse_bits()
    }

    /// Lists the ends of ramps that have no channel in common, as those of one.
    ///
    /// A first end that is brighter than the second would be decoded in another way, so such ramps
    /// are turned round.
    fn add_ends(&self, ramps: &mut [Ramp], levels: &mut Vec<u8>) {
        let level = |end: usize, channel: usize| -> u8 {
            ramps.iter().map(|ramp| ramp.ends[end][channel]).sum()
        };
        let mut ends = [0, 1].map(|end| [0, 1, 2, 3].map(|channel| level(end, channel)));
        let brightness = |end: [u8; 4]| -> f32 {
            let colour = end[..3].iter();
            colour.map(|&level| self.ends.scale.value(level)).sum()
        };
        if brightness(ends[0]) > brightness(ends[1]) {
            ends.reverse();
            for step in ramps.iter_mut().flat_map(|ramp| &mut ramp.steps) {
                *step = self.steps.scale.highest() - *step;
            }
        }
        for channel in 0..self.channels.count() {
            levels.extend(ends.map(|end| end[channel]));
        }
    }
}

/// The block that is one colour, which it holds in 16 bits a channel.
pub(super) fn flat(colour: [u8; 4]) -> u128 {
    // This marks the block, and claims nothing about its neighbours.
    let mut bits = 0xffff_ffff_ffff_fdfc;
    for (channel, code) in colour.into_iter().enumerate() {
        bits |= (u128::from(code) * 257) << (64 + 16 * channel);
    }
    bits
}
