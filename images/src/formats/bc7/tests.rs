//! The encoder against another's decoder, and against `block_compression`'s encoder.

use super::*;
use block_compression::BC7Settings;
use std::collections::HashSet;
use texgraph_maths::hash;

/// Opaque blocks, each of which has two ramps of colour in one of the format's partitions, and
/// noise of some strength. Ramps may be flat, and may run into black or white.
fn blocks(noise: u32, count: u32) -> Vec<Texels> {
    let block = |number: u32| {
        let random = |a: usize, b: usize| hash(hash(hash(number) ^ a as u32) ^ b as u32);
        let members = match number % 3 {
            0 => 0,
            _ => layout::PARTITIONS[number as usize % 64],
        };
        let steepest = [0, 2, 8, 40][random(99, 0) as usize % 4];
        std::array::from_fn(|texel| {
            let subset = usize::from(members >> texel & 1);
            let place = (random(98, texel) % 8) as i32;
            let mut color = [u8::MAX; 4];
            for (channel, value) in color[..3].iter_mut().enumerate() {
                let start = (random(subset, channel) % 300) as i32 - 22;
                let slope =
                    (random(2 + subset, channel) % (2 * steepest + 1)) as i32 - steepest as i32;
                let grain = (random(4 + texel, channel) % (noise + 1)) as i32;
                *value = (start + slope * place + grain).clamp(0, 255) as u8;
            }
            color
        })
    };
    (0..count).map(block).collect()
}

fn encode_on(level: Level, blocks: &[Texels]) -> Vec<Encoded> {
    encode(level, blocks, Cancel::NEVER)
}

/// The squared error of red, green and blue, as `bcdec_rs` decodes them.
fn decoded_error(bytes: &[u8; 16], texels: &Texels) -> u32 {
    let mut decoded = [[0; 4]; TEXELS];
    bcdec_rs::bc7(bytes, decoded.as_flattened_mut(), 16);
    let mut error = 0;
    for (got, wanted) in decoded.iter().zip(texels) {
        assert!(got[3] >= 254);
        for channel in 0..3 {
            error += u32::from(got[channel].abs_diff(wanted[channel])).pow(2);
        }
    }
    error
}

#[test]
fn a_decoder_sees_exactly_the_error_that_was_reckoned() {
    let mut modes = HashSet::new();
    let mut partitions = HashSet::new();
    for noise in [0, 6, 255] {
        let blocks = blocks(noise, 1000);
        for (encoded, texels) in encode_on(Level::new(), &blocks).iter().zip(&blocks) {
            assert_eq!(
                decoded_error(&encoded.bytes, texels),
                encoded.squared_error,
                "{texels:?}"
            );
            let mode = encoded.bytes[0].trailing_zeros();
            modes.insert(mode);
            if mode == 1 {
                partitions.insert(encoded.bytes[0] >> 2);
            }
        }
    }
    assert_eq!(modes, HashSet::from([1, 3, 6]));
    assert_eq!(partitions.len(), 64);
}

#[test]
fn the_error_is_no_more_than_another_encoder_s() {
    let reference = |texels: &Texels| {
        let encoded = translucent::attempt(texels, BC7Settings::opaque_very_fast());
        decoded_error(&encoded.bytes, texels)
    };
    for noise in [0, 2, 6, 20, 255] {
        let blocks = blocks(noise, 1000);
        let encoded = encode_on(Level::new(), &blocks);
        let ours: u32 = encoded.iter().map(|block| block.squared_error).sum();
        let theirs: u32 = blocks.iter().map(reference).sum();
        // That is within 0.05 dB.
        assert!(
            ours <= theirs + theirs / 100,
            "noise of {noise}: {ours} against {theirs}"
        );
    }
}

#[test]
fn bytes_depend_on_neither_the_instruction_set_nor_other_blocks() {
    let mut levels = vec![Level::new()];
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    {
        levels.extend(Level::new().as_sse4_2().map(Level::Sse4_2));
        levels.extend(Level::new().as_avx2().map(Level::Avx2));
    }
    levels.push(Level::baseline());

    let mut blocks = [0, 6, 255].map(|noise| blocks(noise, 211)).concat();
    for texels in blocks.iter_mut().step_by(7) {
        texels[5][3] = 100;
    }
    let alone = |texels: &Texels| encode_on(Level::baseline(), &[*texels])[0];
    let expected: Vec<_> = blocks.iter().map(alone).collect();
    for level in levels {
        assert!(encode_on(level, &blocks) == expected, "{level:?}");
    }
}
