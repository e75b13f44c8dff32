//! Blocks side by side, one in each lane of a vector.

use super::Texels;
use super::layout::{PARTITIONS, TEXELS};
use fearless_simd::{f32x16, prelude::*};

/// The blocks in a batch.
pub(super) const LANES: usize = 16;

/// One number for each block.
pub(super) type Lanes<S> = f32x16<S>;
/// Red, green and blue, from 0 to 255.
pub(super) type Color<S> = [Lanes<S>; 3];
/// For each texel, 1 in the blocks where it belongs to a subset, and 0 in the others.
pub(super) type Members<S> = [Lanes<S>; TEXELS];

pub(super) struct Batch<S: Simd> {
    pub(super) simd: S,
    pub(super) texels: [Color<S>; TEXELS],
}

impl<S: Simd> Batch<S> {
    /// The blocks at up to [`LANES`] positions. Spare lanes are black.
    #[inline(always)]
    pub(super) fn new(simd: S, blocks: &[Texels], positions: &[usize]) -> Self {
        let mut words = [[0_i32; LANES]; TEXELS];
        for (lane, &position) in positions.iter().enumerate().take(LANES) {
            for (words, texel) in words.iter_mut().zip(blocks[position]) {
                words[lane] = i32::from_le_bytes(texel);
            }
        }
        let mut texels = [[Lanes::splat(simd, 0.0); 3]; TEXELS];
        for (color, words) in texels.iter_mut().zip(words) {
            for (channel, lanes) in color.iter_mut().enumerate() {
                for (value, word) in lanes.iter_mut().zip(words) {
                    *value = (word >> (8 * channel) & 0xff) as f32;
                }
            }
        }
        Self { simd, texels }
    }

    #[inline(always)]
    pub(super) fn splat(&self, value: f32) -> Lanes<S> {
        Lanes::splat(self.simd, value)
    }

    /// The two subsets of each block, given the number of its partition.
    #[inline(always)]
    pub(super) fn split(&self, partitions: Lanes<S>) -> [Members<S>; 2] {
        let mut masks = [0_i32; LANES];
        for (mask, &partition) in masks.iter_mut().zip(partitions.iter()) {
            *mask = PARTITIONS[partition as usize].into();
        }
        let mut first = [partitions; TEXELS];
        let mut second = first;
        for (texel, (first, second)) in first.iter_mut().zip(&mut second).enumerate() {
            for (is_member, mask) in second.iter_mut().zip(masks) {
                *is_member = (mask >> texel & 1) as f32;
            }
            *first = self.splat(1.0) - *second;
        }
        [first, second]
    }
}

#[inline(always)]
pub(super) fn dot<S: Simd>(a: Color<S>, b: Color<S>) -> Lanes<S> {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

#[inline(always)]
pub(super) fn difference<S: Simd>(a: Color<S>, b: Color<S>) -> Color<S> {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}
