use ddsfile::{Dds, DxgiFormat};

use super::*;

/// Every level as RGBA texels, from a KTX2 file and a DDS file that must hold the same blocks.
fn levels(name: &str, content: Content, source: &Image, format: ktx2::Format) -> Vec<Vec<[u8; 4]>> {
    type Decoder = fn(&[u8], &mut [u8]);
    let (dxgi, block_bytes, channels, decode): (_, usize, usize, Decoder) = match format {
        ktx2::Format::BC4_UNORM_BLOCK => (DxgiFormat::BC4_UNorm, 8, 1, |from, to| {
            bcdec_rs::bc4(from, to, 4, false)
        }),
        ktx2::Format::BC5_UNORM_BLOCK => (DxgiFormat::BC5_UNorm, 16, 2, |from, to| {
            bcdec_rs::bc5(from, to, 8, false)
        }),
        ktx2::Format::BC7_UNORM_BLOCK => (DxgiFormat::BC7_UNorm, 16, 4, |from, to| {
            bcdec_rs::bc7(from, to, 16)
        }),
        _ => (DxgiFormat::BC7_UNorm_sRGB, 16, 4, |from, to| {
            bcdec_rs::bc7(from, to, 16)
        }),
    };
    let size = source.size();
    let count = size[0].max(size[1]).ilog2() + 1;
    let bytes = encode(name, content, Format::Ktx2, source).bytes;
    let ktx = ktx2::Reader::new(&bytes[..]).unwrap();
    let header = ktx.header();
    assert_eq!(
        (
            header.format,
            [header.pixel_width, header.pixel_height],
            header.level_count
        ),
        (Some(format), size, count)
    );
    let is_srgb = ktx.transfer_function() == Some(ktx2::TransferFunction::SRGB);
    assert_eq!(is_srgb, format == ktx2::Format::BC7_SRGB_BLOCK);
    let offsets: Vec<_> = ktx
        .levels()
        .map(|level| level.data.as_ptr().addr() - bytes.as_ptr().addr())
        .collect();
    assert!(
        offsets.iter().all(|offset| offset % block_bytes == 0)
            && offsets.is_sorted_by(|one, next| one > next)
    );

    let dds = Dds::read(&encode(name, content, Format::Dds, source).bytes[..]).unwrap();
    assert_eq!(
        (dds.get_dxgi_format(), [dds.get_width(), dds.get_height()]),
        (Some(dxgi), size)
    );
    assert_eq!(dds.get_num_mipmap_levels(), count);
    assert_eq!(
        dds.data,
        ktx.levels()
            .flat_map(|level| level.data.to_vec())
            .collect::<Vec<_>>()
    );

    let unpack = |(number, level): (usize, ktx2::Level<'_>)| {
        let [width, height] = size.map(|side| (side as usize >> number).max(1));
        assert_eq!(
            level.data.len(),
            width.div_ceil(4) * height.div_ceil(4) * block_bytes
        );
        let texel = |at: usize| {
            let x = at % width;
            let y = at / width;
            let mut block = [0; 64];
            let mut texel = [0; 4];
            decode(
                &level.data[(y / 4 * width.div_ceil(4) + x / 4) * block_bytes..],
                &mut block,
            );
            texel[..channels].copy_from_slice(&block[(y % 4 * 4 + x % 4) * channels..][..channels]);
            texel
        };
        (0..width * height).map(texel).collect()
    };
    ktx.levels().enumerate().map(unpack).collect()
}

#[test]
fn every_codec_passes_42_decibels_at_any_size() {
    let waves = |x: u32, y: u32, channel: usize| {
        0.5 + 0.3 * (x as f32 * 0.11 + y as f32 * 0.07 + channel as f32).sin()
            + 0.03 * random(x, y, 0)
    };
    for size in [[1, 1], [2, 1], [3, 9], [64, 64], [100, 37]] {
        for (name, content, format, channels) in [
            ("height", Content::Float, ktx2::Format::BC4_UNORM_BLOCK, 1),
            ("normal", Content::Vec3, ktx2::Format::BC5_UNORM_BLOCK, 2),
            ("data", Content::Vec3, ktx2::Format::BC7_UNORM_BLOCK, 3),
            (
                "base_color",
                Content::Color,
                ktx2::Format::BC7_SRGB_BLOCK,
                4,
            ),
        ] {
            let source = image(size, content.channels(), waves);
            let top = &levels(name, content, &source, format)[0];
            let mut squares = 0.0;
            for (channel, plane) in source.planes().enumerate().take(channels) {
                for (texel, &value) in top.iter().zip(plane) {
                    let wanted = if content == Content::Color && channel < 3 {
                        to_srgb(value.into())
                    } else {
                        value.into()
                    };
                    squares += (f64::from(texel[channel]) / 255.0 - wanted).powi(2);
                }
            }
            let psnr = -10.0 * (squares / (top.len() * channels) as f64).log10();
            assert!(psnr > 42.0, "{name} at {size:?}: {psnr:.1} dB");
        }
    }
}

#[test]
fn an_opaque_map_stays_opaque() {
    let source = image([32, 32], 3, |x, y, channel| random(x / 6, y / 6, channel));
    let levels = levels(
        "base_color",
        Content::Vec3,
        &source,
        ktx2::Format::BC7_SRGB_BLOCK,
    );
    // One mode of BC7 shares its lowest bit between colour and alpha.
    assert!(levels.concat().iter().all(|texel| texel[3] >= 254));
}

#[test]
fn mips_are_filtered_in_linear_space() {
    let checker = image([8, 8], 1, |x, y, _| ((x + y) % 2) as f32);
    for level in &levels(
        "base_color",
        Content::Float,
        &checker,
        ktx2::Format::BC7_SRGB_BLOCK,
    )[1..]
    {
        assert!(
            level
                .iter()
                .all(|texel| texel[..3].iter().all(|code| code.abs_diff(188) <= 1)),
            "{level:?}"
        );
    }
}

#[test]
fn mips_wrap() {
    let first_column = image([16, 4], 1, |x, _, _| f32::from(x == 0));
    let level = &levels(
        "mask",
        Content::Float,
        &first_column,
        ktx2::Format::BC4_UNORM_BLOCK,
    )[1];
    assert_eq!(
        level[..8].iter().map(|texel| texel[0]).collect::<Vec<_>>(),
        [96, 0, 0, 0, 0, 0, 0, 32]
    );
}

#[test]
fn mips_renormalise_normals() {
    // (0.6, ±0.64, 0.48) averages to (0.6, 0, 0.48), whose direction has x = 0.781.
    let ridges = image([4, 4], 3, |x, _, channel| {
        [0.8, if x % 2 == 0 { 0.82 } else { 0.18 }, 0.74][channel]
    });
    let smallest = levels(
        "normal",
        Content::Vec3,
        &ridges,
        ktx2::Format::BC5_UNORM_BLOCK,
    )[2][0];
    assert!(
        smallest[0] == 227 && smallest[1].abs_diff(128) <= 1,
        "{smallest:?}"
    );
}

#[test]
fn what_is_transparent_does_not_tint_the_mips() {
    let leaves = image([4, 4], 4, |x, _, channel| {
        [[0.0, 1.0, 0.0, 1.0], [1.0, 0.0, 0.0, 0.0]][x as usize % 2][channel]
    });
    let [red, green, _, alpha] = levels(
        "base_color",
        Content::Color,
        &leaves,
        ktx2::Format::BC7_SRGB_BLOCK,
    )[2][0];
    assert!(
        red < 6 && green > 252 && alpha.abs_diff(128) <= 1,
        "{red} {green} {alpha}"
    );
}

fn share_drawn(level: &[[u8; 4]], channel: usize) -> f32 {
    level.iter().filter(|texel| texel[channel] >= 128).count() as f32 / level.len() as f32
}

#[test]
fn the_mips_of_a_cutout_keep_its_coverage() {
    let shapes: [fn(u32, u32) -> bool; 5] = [
        |x, y| random(x / 3, y / 3, 7) > 0.75,
        |x, y| random(x, y, 7) > 0.9,
        |x, y| random(x / 2, y / 2, 7) > 0.2,
        |x, _| x % 4 == 0,
        |x, y| x % 8 == 0 || y % 8 == 0,
    ];
    for (number, shape) in shapes.into_iter().enumerate() {
        let alpha = |x, y| f32::from(shape(x, y));
        let leaves = image([128, 96], 4, |x, y, channel| {
            if channel == 3 {
                alpha(x, y)
            } else {
                random(x / 5, y / 5, channel)
            }
        });
        let opacity = image([128, 96], 1, |x, y, _| alpha(x, y));
        for (levels, channel) in [
            (
                levels(
                    "base_color",
                    Content::Color,
                    &leaves,
                    ktx2::Format::BC7_SRGB_BLOCK,
                ),
                3,
            ),
            (
                levels(
                    "opacity",
                    Content::Float,
                    &opacity,
                    ktx2::Format::BC4_UNORM_BLOCK,
                ),
                0,
            ),
        ] {
            let shares: Vec<f32> = levels[..5]
                .iter()
                .map(|level| share_drawn(level, channel))
                .collect();
            assert!(
                shares.iter().all(|share| (share - shares[0]).abs() < 0.03),
                "shape {number}: {shares:?}"
            );
        }
    }
}

#[test]
fn alpha_that_is_blended_or_is_data_is_only_averaged() {
    let stripes = |high: f32| {
        image(
            [8, 8],
            4,
            move |x, _, _| if x % 4 == 0 { high } else { 0.0 },
        )
    };
    for (name, content, format, high) in [
        (
            "base_color",
            Content::Color,
            ktx2::Format::BC7_SRGB_BLOCK,
            0.8,
        ),
        ("masks", Content::Vec4, ktx2::Format::BC7_UNORM_BLOCK, 1.0),
    ] {
        let level = &levels(name, content, &stripes(high), format)[2];
        assert!(
            level
                .iter()
                .all(|texel| (f32::from(texel[3]) - high / 4.0 * 255.0).abs() < 2.0),
            "{name}: {level:?}"
        );
    }
}
