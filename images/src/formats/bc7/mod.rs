//! Encodes blocks of 4×4 texels as BC7.
//!
//! # Method
//!
//! Most blocks lie along one line of colour, so every opaque block is first fitted with mode 6.
//! Those whose error is not tolerable are then split in two: the format's 64 partitions are ranked
//! by an estimate, and the best few are fitted with mode 1, and the very best with mode 3 too.
//!
//! Both stages work on sixteen blocks at once, one in each lane. No lane reads another, and there
//! is no fused multiply-add and no approximate instruction. So a block's bytes depend on its texels
//! alone, whatever the machine.

mod batch;
mod layout;
mod line;
mod moments;
#[cfg(test)]
mod tests;
mod translucent;

use super::ramp::Texels;
use crate::cancel::Cancel;
use batch::{Batch, LANES};
use fearless_simd::{Level, Simd, dispatch};
use layout::{MODE_1, MODE_3, MODE_6, TEXELS};
use line::Line;

/// The squared error of an opaque block above which it may be split. Rounding to the nearest odd or
/// even code leaves about this much.
const TOLERABLE_ERROR: u32 = 24;

/// One encoding of a block. The least has the least error.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Encoded {
    /// That of an opaque block leaves out alpha.
    squared_error: u32,
    pub(super) bytes: [u8; 16],
}

/// Encodes each block. Once it is cancelled, the results mean nothing.
pub(super) fn encode(level: Level, blocks: &[Texels], cancel: Cancel<'_>) -> Vec<Encoded> {
    let mut encoded = vec![Encoded::default(); blocks.len()];
    let mut opaque = Vec::new();
    for (position, texels) in blocks.iter().enumerate() {
        if texels.iter().all(|texel| texel[3] == u8::MAX) {
            opaque.push(position);
        } else if !cancel.is_requested() {
            // One row of noisy blocks with alpha can take a second.
            encoded[position] = translucent::encode(texels);
        }
    }

    for positions in opaque.chunks(LANES) {
        dispatch!(level, simd => fit_whole(&Batch::new(simd, blocks, positions), positions, &mut encoded));
    }
    opaque.retain(|&position| encoded[position].squared_error > TOLERABLE_ERROR);
    for positions in opaque.chunks(LANES) {
        dispatch!(level, simd => try_splits(&Batch::new(simd, blocks, positions), positions, &mut encoded));
    }
    encoded
}

/// Encodes a batch's blocks, which belong at these positions, with one line each.
#[inline(always)]
fn fit_whole<S: Simd>(batch: &Batch<S>, positions: &[usize], encoded: &mut [Encoded]) {
    let line = Line::fit(batch, &[batch.splat(1.0); TEXELS], &MODE_6);
    let subsets = line.subsets();
    for (lane, &position) in positions.iter().enumerate() {
        encoded[position] = Encoded {
            squared_error: line.error[lane] as u32,
            bytes: MODE_6.pack(0, &mut [subsets[lane]]),
        };
    }
}

/// Replaces the encodings of those of a batch's blocks that two lines suit better.
#[inline(always)]
fn try_splits<S: Simd>(batch: &Batch<S>, positions: &[usize], encoded: &mut [Encoded]) {
    let [best, second_best, third_best] = moments::best_partitions(batch);
    let attempts = [
        (&MODE_1, best),
        (&MODE_3, best),
        (&MODE_1, second_best),
        (&MODE_1, third_best),
    ];
    for (mode, partitions) in attempts {
        let members = batch.split(partitions);
        let first = Line::fit(batch, &members[0], mode);
        let second = Line::fit(batch, &members[1], mode);
        let errors = first.error + second.error;
        let subsets = [first.subsets(), second.subsets()];
        for (lane, &position) in positions.iter().enumerate() {
            let squared_error = errors[lane] as u32;
            if squared_error < encoded[position].squared_error {
                let mut subsets = [subsets[0][lane], subsets[1][lane]];
                encoded[position] = Encoded {
                    squared_error,
                    bytes: mode.pack(partitions[lane] as usize, &mut subsets),
                };
            }
        }
    }
}
