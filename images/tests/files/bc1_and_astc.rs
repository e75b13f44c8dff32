use ddsfile::{Dds, DxgiFormat};
use texgraph_images::notes;

use super::*;

type Level = Vec<[u8; 4]>;

fn level_size(size: [u32; 2], number: usize) -> [u32; 2] {
    size.map(|side| (side >> number).max(1))
}

/// Every level, as `bcdec_rs` reads it.
fn bc1_levels(name: &str, content: Content, source: &Image) -> Vec<Level> {
    let dds = Dds::read(&encode(name, content, Format::Bc1, source).bytes[..]).unwrap();
    let format = match content {
        Content::Color => DxgiFormat::BC1_UNorm_sRGB,
        _ => DxgiFormat::BC1_UNorm,
    };
    assert_eq!(dds.get_dxgi_format(), Some(format));

    let mut blocks = dds.data.chunks(8);
    let mut levels = Vec::new();
    for number in 0..dds.get_num_mipmap_levels() as usize {
        let [width, height] = level_size(source.size(), number).map(|side| side as usize);
        let across = width.div_ceil(4);
        let mut decoded = vec![[[0; 4]; 16]; across * height.div_ceil(4)];
        for texels in &mut decoded {
            bcdec_rs::bc1(blocks.next().unwrap(), texels.as_flattened_mut(), 16);
        }
        let texel = |x: usize, y: usize| decoded[y / 4 * across + x / 4][y % 4 * 4 + x % 4];
        let texels = (0..width * height).map(|at| texel(at % width, at / width));
        levels.push(texels.collect());
    }
    assert!(blocks.next().is_none());
    levels
}

/// Every level, as `astc_decode` reads it.
fn astc_levels(name: &str, content: Content, source: &Image) -> Vec<Level> {
    let bytes = encode(name, content, Format::Astc, source).bytes;
    let ktx = ktx2::Reader::new(&bytes[..]).unwrap();
    let format = match content {
        Content::Color => ktx2::Format::ASTC_4x4_SRGB_BLOCK,
        _ => ktx2::Format::ASTC_4x4_UNORM_BLOCK,
    };
    assert_eq!(ktx.header().format, Some(format));
    let is_srgb = ktx.transfer_function() == Some(ktx2::TransferFunction::SRGB);
    assert_eq!(is_srgb, content == Content::Color);

    let decode = |(number, level): (usize, ktx2::Level<'_>)| {
        let [width, height] = level_size(source.size(), number);
        let blocks = width.div_ceil(4) * height.div_ceil(4);
        assert_eq!(level.data.len(), 16 * blocks as usize);
        let mut texels = vec![[0; 4]; (width * height) as usize];
        let store = |x: u32, y: u32, texel| texels[(y * width + x) as usize] = texel;
        let footprint = astc_decode::Footprint::ASTC_4X4;
        astc_decode::astc_decode(level.data, width, height, footprint, store).unwrap();
        texels
    };
    ktx.levels().enumerate().map(decode).collect()
}

/// The root of the mean squared error of the first level, in codes, beside a PNG of the map.
fn error(name: &str, content: Content, source: &Image, levels: &[Level]) -> f64 {
    assert_eq!(levels.last().unwrap().len(), 1);
    let codes = read_png(&encode(name, content, Format::Png, source).bytes).codes;
    let wanted = codes.chunks(codes.len() / levels[0].len());
    let mut squares = 0.0;
    for (texel, wanted) in levels[0].iter().zip(wanted) {
        for (&code, &wanted) in texel.iter().zip(wanted) {
            squares += (f64::from(code) - f64::from(wanted)).powi(2);
        }
    }
    (squares / codes.len() as f64).sqrt()
}

#[test]
fn smooth_maps_come_back_at_any_size() {
    let waves = |x: u32, y: u32, channel: usize| match channel {
        3 => 1.0,
        _ => 0.5 + 0.3 * (x as f32 * 0.11 + y as f32 * 0.07 + channel as f32).sin(),
    };
    for size in [[1, 1], [2, 1], [3, 9], [64, 64], [100, 37]] {
        for (name, content) in [
            ("roughness", Content::Float),
            ("normal", Content::Vec3),
            ("base_color", Content::Color),
        ] {
            let source = image(size, content.channels(), waves);
            let bc1 = error(name, content, &source, &bc1_levels(name, content, &source));
            let astc = error(name, content, &source, &astc_levels(name, content, &source));
            assert!(bc1 < 3.0 && astc < 1.0, "{name} at {size:?}: {bc1}, {astc}");
        }
    }
}

#[test]
fn a_flat_block_is_exact_in_astc_and_within_two_codes_in_bc1() {
    let code = |x: u32, channel: usize| (x / 4 * [1, 7, 13][channel] % 256) as u8;
    let source = image([1024, 4], 3, |x, _, at| f32::from(code(x, at)) / 255.0);
    let bc1 = &bc1_levels("data", Content::Vec3, &source)[0];
    let astc = &astc_levels("data", Content::Vec3, &source)[0];
    for x in 0..1024 {
        let wanted = [code(x, 0), code(x, 1), code(x, 2), 255];
        assert_eq!(astc[x as usize], wanted);
        let mut pairs = bc1[x as usize].into_iter().zip(wanted);
        assert!(pairs.all(|(code, wanted)| code.abs_diff(wanted) <= 2));
    }
}

/// Noise of every strength reaches every mode. One bit out of place would decode as something
/// unrelated, and so be worse than the block's mean.
#[test]
fn no_block_of_astc_is_worse_than_its_mean() {
    let noise = |x: u32, y: u32, channel: usize| {
        let [column, row] = [x / 4, y / 4];
        let side = usize::from(x % 4 + y % 4 * (row % 3) > column % 5) * (column as usize % 2);
        let base = random(column, row, channel + 4 * side);
        let strength = random(column, row, 10 + channel).powi(4);
        let shared = random(column, row, 20).powi(3) * random(x, y, 21);
        0.5 * base + 0.25 * strength * random(x, y, channel) + 0.25 * shared
    };
    for content in [Content::Float, Content::Vec3, Content::Vec4] {
        let source = image([256, 256], content.channels(), noise);
        let decoded = &astc_levels("data", content, &source)[0];
        for block in 0..64 * 64 {
            let at = |texel: usize| (block / 64 * 4 + texel / 4) * 256 + block % 64 * 4 + texel % 4;
            let mut error = 0.0;
            let mut variance = 0.0;
            for (channel, plane) in source.planes().enumerate() {
                let mean = (0..16).map(|texel| plane[at(texel)]).sum::<f32>() / 16.0;
                for at in (0..16).map(at) {
                    error += (f32::from(decoded[at][channel]) - 255.0 * plane[at]).powi(2);
                    variance += (255.0 * (plane[at] - mean)).powi(2);
                }
            }
            // The allowance is for rounding each channel to a code, twice.
            assert!(error < 0.5 * variance + 64.0, "{block}: {error} {variance}");
        }
    }
}

#[test]
fn astc_keeps_an_alpha_that_has_nothing_to_do_with_the_colour() {
    let source = image([64, 64], 4, |x, y, channel| match channel {
        3 => f32::from(random(x, y, 3) > 0.5),
        _ => (x + y) as f32 / 128.0,
    });
    let levels = astc_levels("masks", Content::Vec4, &source);
    assert!(error("masks", Content::Vec4, &source, &levels) < 2.0);
}

#[test]
fn bc1_cuts_out_at_a_half_and_keeps_the_coverage_in_its_mips() {
    let is_leaf = |x: u32, y: u32| random(x / 3, y / 3, 7) > 0.75;
    let source = image([128, 96], 4, |x, y, channel| match channel {
        3 => f32::from(is_leaf(x, y)),
        _ if is_leaf(x, y) => [0.0, (x % 2) as f32, 1.0][channel],
        _ => random(x, y, channel),
    });
    let levels = bc1_levels("base_color", Content::Color, &source);
    for (at, &texel) in (0..).zip(&levels[0]) {
        let leaf = [0, (at % 2 * 255) as u8, 255, 255];
        let is_drawn = is_leaf(at % 128, at / 128);
        assert_eq!(texel, if is_drawn { leaf } else { [0; 4] });
    }
    let share = |level: &Level| {
        level.iter().filter(|texel| texel[3] == 255).count() as f32 / level.len() as f32
    };
    for level in &levels[1..5] {
        assert!((share(level) - share(&levels[0])).abs() < 0.03);
    }
}

#[test]
fn bc1_drops_a_fourth_channel_of_data_and_says_so() {
    let source = flat([8, 8], &[1.0, 0.0, 1.0, 0.0]);
    let levels = bc1_levels("masks", Content::Vec4, &source);
    assert_eq!(levels[0], [[255, 0, 255, 255]; 64]);
    let files = layout("a", &[("masks", Content::Vec4)], Format::Bc1, None).unwrap();
    assert!(notes(&files, [8, 8], None)[0].contains("`a_masks.dds` lacks its fourth channel"));
}
