//! Encodes blocks of 4×4 texels as ASTC, in its profile of low dynamic range.
//!
//! # Method
//!
//! A block of one colour is stored as that colour, and an opaque grey one as a fine ramp of one
//! channel. Any other is first fitted with one [ramp](super::ramp). If the error is not tolerable,
//! two ramps are tried: one channel apart from the others, and the texels split in two by one of
//! the format's patterns. An estimate picks the channel and the pattern.
//!
//! The ends and the steps share the block's 128 bits, so each shape is tried in a few modes that
//! trade one for the other.
//!
//! # Why this is not a library
//!
//! Arm's and Intel's encoders are C++ and ISPC, and this crate builds for WebAssembly with nothing
//! but Cargo.

mod mode;
mod patterns;
mod range;

use super::ramp::{Block, Part, Texels};
use mode::{Channels, Mode, Split};
use patterns::Patterns;

/// The squared error of a block above which two ramps are tried.
const TOLERABLE_ERROR: f32 = 16.0;
const EVERY_TEXEL: u16 = u16::MAX;

/// The tables that every block uses.
pub(super) struct Encoder {
    grey: Mode,
    opaque: Modes,
    translucent: Modes,
    patterns: Patterns,
}

/// The modes that are tried for each shape of block.
struct Modes {
    channels: Channels,
    whole: Vec<Mode>,
    by_channel: Vec<Mode>,
    by_pattern: Vec<Mode>,
}

impl Modes {
    /// Takes the numbers of steps for a whole block, one split by channel, and one split by a
    /// pattern.
    fn new(channels: Channels, [whole, by_channel, by_pattern]: [&[u8]; 3]) -> Self {
        let modes = |split, steps: &[u8]| {
            let mode = |&steps| Mode::new(channels, split, steps);
            steps.iter().map(mode).collect()
        };
        Self {
            channels,
            whole: modes(Split::None, whole),
            by_channel: modes(Split::Channel(0), by_channel),
            by_pattern: modes(Split::Pattern(0), by_pattern),
        }
    }
}

/// The best encoding of a block so far.
struct Best {
    squared_error: f32,
    bits: u128,
}

impl Best {
    const NONE: Self = Self {
        squared_error: f32::INFINITY,
        bits: 0,
    };

    /// Fits a ramp to each part in each mode that may do better.
    fn improve<const N: usize>(&mut self, modes: &[Mode], split: Split, parts: [&Part<'_>; N]) {
        for mode in modes {
            // A fit often beats the estimate, but seldom by this much.
            if 0.7 * estimate(parts, mode.steps()) > self.squared_error {
                continue;
            }
            let ramps = parts.map(|part| part.fit(mode.precision()));
            let squared_error = ramps.iter().map(|ramp| ramp.squared_error).sum();
            if squared_error < self.squared_error {
                self.squared_error = squared_error;
                self.bits = mode.pack(split, ramps);
            }
        }
    }
}

impl Encoder {
    pub(super) fn new() -> Self {
        Self {
            grey: Mode::new(Channels::Grey, Split::None, 32),
            opaque: Modes::new(Channels::Rgb, [&[12, 20, 32], &[4, 5, 6], &[3, 5, 8]]),
            translucent: Modes::new(Channels::Rgba, [&[8, 16], &[3, 4, 5], &[3, 4]]),
            patterns: Patterns::new(),
        }
    }

    pub(super) fn encode(&self, texels: &Texels) -> [u8; 16] {
        if texels.iter().all(|texel| *texel == texels[0]) {
            return mode::flat(texels[0]).to_le_bytes();
        }
        let block = Block::new(texels);
        let is_opaque = texels.iter().all(|texel| texel[3] == u8::MAX);
        let is_grey = |&[red, green, blue, _]: &[u8; 4]| red == green && green == blue;
        let bits = if !is_opaque {
            self.search(&block, &self.translucent)
        } else if texels.iter().all(is_grey) {
            let part = Part::new(&block, EVERY_TEXEL, Channels::Grey.bits());
            self.grey
                .pack(Split::None, [part.fit(self.grey.precision())])
        } else {
            self.search(&block, &self.opaque)
        };
        bits.to_le_bytes()
    }

    fn search(&self, block: &Block, modes: &Modes) -> u128 {
        let channels = modes.channels.bits();
        let whole = Part::new(block, EVERY_TEXEL, channels);
        let mut best = Best::NONE;
        best.improve(&modes.whole, Split::None, [&whole]);
        if best.squared_error <= TOLERABLE_ERROR {
            return best.bits;
        }

        let by_channel = (0..channels.count_ones() as u8).map(|channel| {
            let apart = 1 << channel;
            let parts = [channels - apart, apart].map(|own| Part::new(block, EVERY_TEXEL, own));
            (Split::Channel(channel), parts)
        });
        if let Some((split, parts)) = most_promising(by_channel) {
            best.improve(&modes.by_channel, split, parts.each_ref());
        }

        let guesses = [96.0, 160.0].map(|place| whole.texels_past(place));
        let likely = guesses.map(|texels| self.patterns.most_like(texels));
        let by_pattern = likely.into_iter().flatten().map(|pattern| {
            let parts =
                [!pattern.second, pattern.second].map(|own| Part::new(block, own, channels));
            (Split::Pattern(pattern.seed), parts)
        });
        if let Some((split, parts)) = most_promising(by_pattern) {
            best.improve(&modes.by_pattern, split, parts.each_ref());
        }
        best.bits
    }
}

fn most_promising<'a>(
    splits: impl Iterator<Item = (Split, [Part<'a>; 2])>,
) -> Option<(Split, [Part<'a>; 2])> {
    const USUAL_STEPS: u8 = 5;
    let error = |(_, parts): &(Split, [Part<'_>; 2])| estimate(parts.each_ref(), USUAL_STEPS);
    splits.min_by(|one, other| error(one).total_cmp(&error(other)))
}

fn estimate<const N: usize>(parts: [&Part<'_>; N], steps: u8) -> f32 {
    parts.iter().map(|part| part.estimate(steps)).sum()
}
