//! Blocks with alpha, which `block_compression` encodes one at a time.

use super::{Encoded, Texels};
use block_compression::decode::decode_block_bc7;
use block_compression::encode::compress_rgba8;
use block_compression::{BC7Settings, CompressionVariant};

/// The squared error of a block, over all its channels, above which slower modes are tried: about
/// 2 codes in each.
const TOLERABLE_ERROR: u32 = 200;
const SIDE: u32 = 4;
const STRIDE: u32 = 16;

pub(super) fn encode(texels: &Texels) -> Encoded {
    let quick = attempt(texels, BC7Settings::alpha_ultrafast());
    if quick.squared_error <= TOLERABLE_ERROR {
        return quick;
    }
    quick.min(attempt(texels, BC7Settings::alpha_very_fast()))
}

pub(super) fn attempt(texels: &Texels, settings: BC7Settings) -> Encoded {
    let texels = texels.as_flattened();
    let mut bytes = [0; 16];
    let variant = CompressionVariant::BC7(settings);
    compress_rgba8(variant, texels, &mut bytes, SIDE, SIDE, STRIDE);

    let mut decoded = [0; 64];
    decode_block_bc7(&bytes, &mut decoded, STRIDE as usize);
    let errors = decoded
        .iter()
        .zip(texels)
        .map(|(got, &wanted)| got.abs_diff(wanted));
    Encoded {
        squared_error: errors.map(|error| u32::from(error).pow(2)).sum(),
        bytes,
    }
}
