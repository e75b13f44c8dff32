use ::image::{ExtendedColorType, ImageFormat};
use exr::prelude::{AnyChannel, AnyChannels, FlatSamples, WritableImage, f16};
use png::{BitDepth, ColorType};
use texgraph_images::{decode, read_header};

use super::*;

/// A PNG of two texels.
fn png_file(
    color: ColorType,
    depth: BitDepth,
    palette: &[u8],
    transparency: &[u8],
    samples: &[u8],
) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, 2, 1);
    encoder.set_color(color);
    encoder.set_depth(depth);
    if !palette.is_empty() {
        encoder.set_palette(palette);
    }
    if !transparency.is_empty() {
        encoder.set_trns(transparency);
    }
    encoder
        .write_header()
        .unwrap()
        .write_image_data(samples)
        .unwrap();
    file
}

/// Changes a PNG's header, and its checksum to match.
fn patch_header(file: &mut [u8], at: usize, bytes: &[u8]) {
    file[at..at + bytes.len()].copy_from_slice(bytes);
    let checksum = crc32fast::hash(&file[12..29]);
    file[29..33].copy_from_slice(&checksum.to_be_bytes());
}

fn other_file(format: ImageFormat, size: [u32; 2], color: ExtendedColorType) -> Vec<u8> {
    let channels = u32::from(color.channel_count());
    let code = |at: u32| {
        (at / channels % size[0] * 3 + at / channels / size[0] * 5 + at % channels * 20) as u8
    };
    let samples: Vec<_> = (0..size[0] * size[1] * channels).map(code).collect();
    let mut file = Cursor::new(Vec::new());
    ::image::write_buffer_with_format(&mut file, &samples, size[0], size[1], color, format)
        .unwrap();
    file.into_inner()
}

fn exr_file(width: usize, channels: &[(&str, f32)]) -> Vec<u8> {
    let channel = |&(name, value): &(&str, f32)| {
        AnyChannel::new(name, FlatSamples::F16(vec![f16::from_f32(value); width]))
    };
    let mut file = Cursor::new(Vec::new());
    let channels = AnyChannels::sort(channels.iter().map(channel).collect());
    exr::prelude::Image::from_channels((width, 1), channels)
        .write()
        .to_buffered(&mut file)
        .unwrap();
    file.into_inner()
}

fn check(file: &[u8], wanted: &[&[f32]]) {
    assert_eq!(
        decode(file, "a.tga")
            .unwrap()
            .image()
            .planes()
            .collect::<Vec<_>>(),
        wanted
    );
}

#[test]
fn png_of_every_depth_and_colour_type() {
    let grey = |depth, samples: &[u8]| png_file(ColorType::Grayscale, depth, &[], &[], samples);
    check(&grey(BitDepth::One, &[0b0100_0000]), &[&[0.0, 1.0]]);
    check(&grey(BitDepth::Two, &[0b0111_0000]), &[&[1.0 / 3.0, 1.0]]);
    check(&grey(BitDepth::Four, &[0x3f]), &[&[0.2, 1.0]]);
    check(&grey(BitDepth::Eight, &[51, 255]), &[&[0.2, 1.0]]);
    check(
        &grey(BitDepth::Sixteen, &[0, 1, 255, 255]),
        &[&[1.0 / 65535.0, 1.0]],
    );

    let eight = |color, palette: &[u8], clear: &[u8], samples: &[u8]| {
        png_file(color, BitDepth::Eight, palette, clear, samples)
    };
    let ramp = &[0.2, 1.0][..];
    let colors = [255, 0, 0, 0, 51, 0];
    let [red, green, blue]: [&[f32]; 3] = [&[1.0, 0.0], &[0.0, 0.2], &[0.0, 0.0]];
    check(
        &eight(ColorType::GrayscaleAlpha, &[], &[], &[51, 102, 255, 0]),
        &[ramp, ramp, ramp, &[0.4, 0.0]],
    );
    check(
        &eight(ColorType::Grayscale, &[], &[0, 51], &[51, 255]),
        &[ramp, ramp, ramp, &[0.0, 1.0]],
    );
    check(
        &eight(ColorType::Rgb, &[], &[], &colors),
        &[red, green, blue],
    );
    check(
        &eight(ColorType::Rgb, &[], &[0, 255, 0, 0, 0, 0], &colors),
        &[red, green, blue, &[0.0, 1.0]],
    );
    check(
        &eight(ColorType::Indexed, &colors, &[], &[0, 1]),
        &[red, green, blue],
    );
    check(
        &png_file(ColorType::Indexed, BitDepth::One, &colors, &[51], &[0x40]),
        &[red, green, blue, ramp],
    );
}

#[test]
fn interlaced_png() {
    // Interlacing stores the two texels of a 2×1 picture as two rows of one, which is what a 1×2
    // picture has.
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, 1, 2);
    encoder.set_filter(png::Filter::NoFilter);
    encoder
        .write_header()
        .unwrap()
        .write_image_data(&[51, 255])
        .unwrap();
    patch_header(&mut file, 16, &[0, 0, 0, 2, 0, 0, 0, 1, 8, 0, 0, 0, 1]);
    check(&file, &[&[0.2, 1.0]]);
}

#[test]
fn jpeg_tga_and_bmp() {
    for (format, color, tolerance) in [
        (ImageFormat::Jpeg, ExtendedColorType::L8, 4.0),
        (ImageFormat::Jpeg, ExtendedColorType::Rgb8, 4.0),
        (ImageFormat::Tga, ExtendedColorType::L8, 0.001),
        (ImageFormat::Tga, ExtendedColorType::Rgba8, 0.001),
        (ImageFormat::Bmp, ExtendedColorType::Rgb8, 0.001),
        (ImageFormat::Bmp, ExtendedColorType::Rgba8, 0.001),
    ] {
        // The name is wrong for all but TGA, and the signature wins.
        let picture = decode(&other_file(format, [19, 10], color), "dir.x/A.TGA").unwrap();
        let wanted = image([19, 10], color.channel_count().into(), |x, y, channel| {
            (x * 3 + y * 5 + channel as u32 * 20) as f32
        });
        assert_eq!(
            (picture.image().size(), picture.image().channels()),
            (wanted.size(), wanted.channels())
        );
        let mut pairs = picture
            .image()
            .planes()
            .flatten()
            .zip(wanted.planes().flatten());
        assert!(
            pairs.all(|(got, code)| (got * 255.0 - code).abs() < tolerance),
            "{format:?} {color:?}"
        );
        assert!(!picture.is_linear());
    }
}

#[test]
fn exr_channels_are_found_by_name_and_alpha_is_made_straight() {
    check(&exr_file(1, &[("Z", 7.0)]), &[&[7.0]]);
    check(
        &exr_file(1, &[("Y", 0.25), ("A", 0.5)]),
        &[&[0.5], &[0.5], &[0.5], &[0.5]],
    );
    check(
        &exr_file(1, &[("R", 2.0), ("G", -1.0)]),
        &[&[2.0], &[-1.0], &[0.0]],
    );
    check(
        &exr_file(1, &[("R", 1.0), ("G", 2.0), ("B", 3.0), ("A", 0.0)]),
        &[&[1.0], &[2.0], &[3.0], &[0.0]],
    );
    check(
        &exr_file(1, &[("bake.R", 1.0), ("bake.G", 2.0), ("bake.B", 3.0)]),
        &[&[1.0], &[2.0], &[3.0]],
    );
    assert!(
        decode(&exr_file(1, &[("U", 1.0), ("V", 1.0)]), "")
            .unwrap_err()
            .to_string()
            .contains("no channel")
    );
}

#[test]
fn exr_channels_come_from_one_layer() {
    let read = |channels: &[(&str, f32)], wanted: &[f32]| {
        let file = exr_file(1, channels);
        check(&file, &wanted.chunks(1).collect::<Vec<_>>());
        read_header(&file, "").unwrap().warning
    };
    assert_eq!(
        read(&[("X", 1.0), ("Y", 2.0), ("Z", 3.0)], &[1.0, 2.0, 3.0]),
        None
    );
    assert_eq!(read(&[("Y", 2.0), ("Z", 3.0)], &[2.0]), None);
    assert_eq!(
        read(&[("Y", 2.0), ("RY", 0.0), ("BY", 0.0)], &[2.0; 3]),
        None
    );
    assert_eq!(
        read(
            &[("a.red", 1.0), ("a.green", 2.0), ("a.alpha", 0.5)],
            &[2.0, 4.0, 0.0, 0.5]
        ),
        None
    );
    assert_eq!(
        read(
            &[("R", 1.0), ("G", 2.0), ("B", 3.0), ("fog.A", 0.5)],
            &[1.0, 2.0, 3.0]
        ),
        None
    );
    assert_eq!(
        read(&[("R", 1.0), ("G", 2.0), ("fog.B", 3.0)], &[1.0, 2.0, 0.0]),
        None
    );
    assert_eq!(
        read(
            &[("Z", 9.0), ("fog.R", 1.0), ("fog.G", 2.0)],
            &[1.0, 2.0, 0.0]
        ),
        None
    );
    let warning = read(
        &[
            ("fog.R", 1.0),
            ("fog.G", 2.0),
            ("sun.R", 5.0),
            ("sun.G", 6.0),
        ],
        &[1.0, 2.0, 0.0],
    )
    .unwrap();
    assert!(
        warning.contains("`fog` is read") && warning.contains("`sun`"),
        "{warning}"
    );
}

#[test]
fn an_exr_is_its_display_window() {
    let within = |seed: u32, draw: u32, count: i32| (random(seed, draw, 0) * count as f32) as i32;
    for seed in 0..100 {
        let window = |first: u32| {
            let corner = (
                within(seed, first, 30) - 15,
                within(seed, first + 1, 30) - 15,
            );
            let size = (
                1 + within(seed, first + 2, 40) as usize,
                1 + within(seed, first + 3, 40) as usize,
            );
            exr::prelude::IntegerBounds::new(corner, size)
        };
        let data = window(0);
        let display = window(4);
        let samples =
            FlatSamples::F32((1..=data.size.area()).map(|number| number as f32).collect());
        let mut file = exr::prelude::Image::from_channels(
            data.size,
            AnyChannels::sort([AnyChannel::new("Y", samples)].into_iter().collect()),
        );
        file.attributes.display_window = display;
        file.layer_data.attributes.layer_position = data.position;
        file.layer_data.encoding.blocks = if seed % 2 == 0 {
            exr::prelude::Blocks::Tiles((8, 8).into())
        } else {
            exr::prelude::Blocks::ScanLines
        };
        file.layer_data.encoding.line_order = exr::prelude::LineOrder::Increasing;
        let mut bytes = Cursor::new(Vec::new());
        file.write().to_buffered(&mut bytes).unwrap();

        let [width, height] = [data.size.width() as i32, data.size.height() as i32];
        let wanted = image(
            [display.size.width() as u32, display.size.height() as u32],
            1,
            |x, y, _| {
                let x = x as i32 + display.position.x() - data.position.x();
                let y = y as i32 + display.position.y() - data.position.y();
                if (0..width).contains(&x) && (0..height).contains(&y) {
                    (1 + y * width + x) as f32
                } else {
                    0.0
                }
            },
        );
        assert_eq!(
            **decode(bytes.get_ref(), "").unwrap().image(),
            wanted,
            "seed {seed}"
        );
    }
}

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!(
        "{}/tests/files/pictures/{name}",
        env!("CARGO_MANIFEST_DIR")
    ))
    .unwrap()
}

/// OpenImageIO, OpenEXR, tifffile, Pillow and ImageMagick wrote these from one 19×7 pattern.
#[test]
fn files_that_other_tools_wrote() {
    const GREY_ALPHA: &[u32] = &[0, 0, 0, 1];
    const RGB: &[u32] = &[0, 1, 2];
    const RGBA: &[u32] = &[0, 1, 2, 3];
    // The pattern's channel behind each of the picture's, whether it is linear, and the tolerance
    // in codes.
    for (name, channels, is_linear, tolerance) in [
        ("grey.tif", &[0][..], false, 0.001),
        ("grey_alpha_16.tif", GREY_ALPHA, false, 0.001),
        ("float.tif", RGB, true, 0.001),
        ("half_tiled.tif", RGB, true, 0.07),
        ("planar.tif", RGBA, false, 0.001),
        ("planar_tiled.tif", RGBA, false, 0.001),
        ("associated.tif", RGBA, true, 0.001),
        ("unspecified_channel.tif", RGB, false, 0.001),
        ("five_channels.tif", RGBA, false, 0.001),
        ("white_is_zero.tif", &[0], false, 0.001),
        ("palette.tif", RGB, false, 0.001),
        ("cmyk.tif", RGB, false, 0.001),
        ("tiled.exr", RGBA, true, 0.001),
        ("parts.exr", RGB, true, 0.001),
        ("passes.exr", RGB, true, 0.001),
        // Its channels share an exponent, and have eight bits each.
        ("radiance.hdr", RGB, true, 2.0),
        ("lossless.webp", RGBA, false, 0.001),
        ("palette.gif", RGB, false, 0.001),
        ("masks.dds", RGBA, false, 0.001),
        ("grey_alpha.dds", GREY_ALPHA, false, 0.001),
        ("runs.bmp", &[0, 0, 0], false, 0.001),
    ] {
        let picture =
            decode(&fixture(name), name).unwrap_or_else(|error| panic!("{name}: {error}"));
        assert_eq!(picture.image().size(), [19, 7], "{name}");
        assert_eq!(picture.is_linear(), is_linear, "{name}");
        for (x, y) in (0..19).flat_map(|x| (0..7).map(move |y| (x, y))) {
            let code = |channel: &u32| ((x * 37 + y * 59 + channel * 83) % 256) as f32;
            let mut wanted: Vec<f32> = channels.iter().map(code).collect();
            if let [_, _, _] = wanted[..] {
                wanted.push(255.0);
            }
            // Some formats cannot hold the colour of a texel that is wholly transparent.
            let first = if wanted.get(3) == Some(&0.0) { 3 } else { 0 };
            let got = picture.image().texel(x, y).unwrap();
            for (got, wanted) in got.iter().zip(&wanted).skip(first) {
                assert!(
                    (got * 255.0 - wanted).abs() < tolerance,
                    "{name} at {x},{y}: {got} is not {wanted}/255"
                );
            }
        }
    }
}

#[test]
fn dds_blocks_read_back_as_they_were_exported() {
    for (name, content, channels) in [("height", Content::Float, 1), ("data", Content::Vec3, 3)] {
        let source = image([10, 7], channels, |x, y, channel| {
            (x + 2 * y + 9 * channel as u32) as f32 / 100.0
        });
        let picture = decode(&encode(name, content, Format::Dds, &source).bytes, "").unwrap();
        assert_eq!(picture.image().size(), source.size());
        for (got, wanted) in picture
            .image()
            .planes()
            .flatten()
            .zip(source.planes().flatten())
        {
            assert!((got - wanted).abs() < 0.01, "{name}: {got} is not {wanted}");
        }
    }
}

#[test]
fn every_orientation_is_made_upright() {
    use ::image::{
        DynamicImage, GrayImage, ImageEncoder, codecs::jpeg::JpegEncoder, metadata::Orientation,
    };
    let stored = GrayImage::from_fn(5, 3, |x, y| [(x * 20 + y * 70) as u8].into());
    for number in 1..=8 {
        let exif = [
            b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0",
            &[number, 0, 0, 0, 0, 0, 0, 0][..],
        ]
        .concat();
        let mut jpeg = Vec::new();
        let mut encoder = JpegEncoder::new_with_quality(&mut jpeg, 100);
        encoder.set_exif_metadata(exif.clone()).unwrap();
        encoder
            .write_image(&stored, 5, 3, ExtendedColorType::L8)
            .unwrap();
        let mut png = Vec::new();
        let mut writer = png::Encoder::new(&mut png, 5, 3).write_header().unwrap();
        writer.write_chunk(png::chunk::eXIf, &exif).unwrap();
        writer.write_image_data(&stored).unwrap();
        writer.finish().unwrap();

        let mut wanted = DynamicImage::from(stored.clone());
        wanted.apply_orientation(Orientation::from_exif(number).unwrap());
        for file in [jpeg, png] {
            assert_eq!(
                read_header(&file, "").unwrap().size,
                [wanted.width(), wanted.height()]
            );
            let picture = decode(&file, "").unwrap();
            for (got, &code) in picture.image().planes().flatten().zip(wanted.as_bytes()) {
                assert!(
                    (got * 255.0 - f32::from(code)).abs() < 3.0,
                    "orientation {number}"
                );
            }
        }
    }
}

#[test]
fn a_tga_s_fourth_byte_is_alpha_unless_it_is_padding() {
    let file = |alpha_bits: u8, fourth: [u8; 2], attributes_type: Option<u8>| {
        let mut file = vec![
            0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 0, 1, 0, 32, alpha_bits,
        ];
        file.extend([0, 0, 51, fourth[0], 0, 0, 51, fourth[1]]);
        if let Some(attributes_type) = attributes_type {
            file.extend([0; 494]);
            file.extend([attributes_type, 26, 0, 0, 0, 0, 0, 0, 0]);
            file.extend(b"TRUEVISION-XFILE.\0");
        }
        file
    };
    let none = &[0.0; 2][..];
    check(&file(0, [0, 0], None), &[&[0.2; 2], none, none, &[1.0; 2]]);
    check(
        &file(0, [0, 102], None),
        &[&[0.2; 2], none, none, &[0.0, 0.4]],
    );
    check(&file(8, [0, 0], None), &[&[0.2; 2], none, none, none]);
    check(
        &file(8, [0, 0], Some(0)),
        &[&[0.2; 2], none, none, &[1.0; 2]],
    );
    check(
        &file(8, [7, 9], Some(1)),
        &[&[0.2; 2], none, none, &[1.0; 2]],
    );
    check(&file(0, [0, 0], Some(3)), &[&[0.2; 2], none, none, none]);
    check(
        &file(8, [255, 102], Some(4)),
        &[&[0.2, 0.5], none, none, &[1.0, 0.4]],
    );
}

#[test]
fn a_bmp_run_that_passes_the_end_of_its_row_is_clipped() {
    let header: [u32; 13] = [0, 0, 62, 40, 3, 2, 1 | 4 << 16, 2, 0, 0, 0, 2, 0];
    let palette = [0, 0, 51, 0, 0, 0, 255, 0];
    // The bottom row is a run of four, and the top row is four texels spelt out.
    let rows = [4, 0x01, 0, 0, 0, 4, 0x11, 0x00, 0, 1];
    let file = [
        b"BM",
        &header.map(u32::to_le_bytes).concat()[..],
        &palette,
        &rows,
    ]
    .concat();
    check(
        &file,
        &[&[1.0, 1.0, 0.2, 0.2, 1.0, 0.2], &[0.0; 6], &[0.0; 6]],
    );
}

#[test]
fn what_is_not_read_is_named() {
    for (file, name, advice) in [
        (
            &b"version https://git-lfs.github.com/spec/v1\noid sha256:"[..],
            "Git LFS",
            "git lfs pull",
        ),
        (b"8BPS\0\x01", "PSD", "flattened"),
        (b"\xabKTX 20\xbb\r\n\x1a\n", "KTX2", "made from"),
        (b"<?xml version=\"1.0\"?>\n<svg>", "SVG", "source/svg"),
        (b"\0\0\0\x1cftypavif\0\0\0\0avifmif1", "AVIF", "PNG"),
        (b"\0\0\0\x18ftypheic\0\0\0\0mif1heic", "HEIC", "PNG"),
        (&fixture("htj2k.exr"), "HTJ2K", "ZIP or PIZ"),
        (&fixture("zstd.tif"), "Zstandard", "LZW"),
    ] {
        // A TGA has no signature, but its name must not hide what a file really is.
        let error = read_header(file, "a.tga").unwrap_err();
        assert!(
            error.to_string().contains(name) && error.help().unwrap().contains(advice),
            "{error}"
        );
    }
    assert_eq!(
        read_header(b"", "a.png").unwrap_err().to_string(),
        "the file is empty"
    );
}

fn one_of_each() -> [(&'static str, Vec<u8>); 8] {
    let other = |format| other_file(format, [12, 9], ExtendedColorType::Rgb8);
    let own = |format| encode("out", Content::Vec3, format, &image([6, 5], 3, random)).bytes;
    [
        ("a.png", own(Format::Png)),
        ("a.exr", own(Format::Exr)),
        ("a.jpg", other(ImageFormat::Jpeg)),
        ("a.tga", other(ImageFormat::Tga)),
        ("a.bmp", other(ImageFormat::Bmp)),
        ("a.webp", other(ImageFormat::WebP)),
        ("a.tif", fixture("palette.tif")),
        ("a.dds", fixture("masks.dds")),
    ]
}

#[test]
fn a_file_cut_anywhere_is_an_error() {
    for (name, file) in one_of_each() {
        assert!(decode(&file, name).is_ok());
        for length in 0..file.len() {
            assert!(
                decode(&file[..length], name).is_err(),
                "{name} cut to {length} of {}",
                file.len()
            );
            // This TGA is stored as runs, whose length no header gives.
            assert!(
                name == "a.tga" || read_header(&file[..length], name).is_err(),
                "{name} cut to {length}"
            );
        }
    }
    assert!(
        decode(b"hello", "a.png")
            .unwrap_err()
            .to_string()
            .contains("not a PNG, JPEG")
    );
}

#[test]
fn a_damaged_file_gives_a_whole_picture_or_an_error() {
    for (name, file) in one_of_each() {
        for seed in 0..200 {
            let mut file = file.clone();
            let at = (random(seed, 0, 0) * file.len() as f32) as usize;
            file[at] ^= 1 << (seed % 8);
            match decode(&file, name) {
                Ok(picture) => {
                    let [width, height] = picture.image().size();
                    assert!(
                        picture
                            .image()
                            .planes()
                            .all(|plane| plane.len() == (width * height) as usize)
                    );
                }
                Err(error) => assert!(
                    !error.to_string().contains("makes no sense"),
                    "{name} panicked at {at}"
                ),
            }
        }
    }
}

#[test]
fn a_side_over_the_limit_is_refused_from_the_header() {
    let mut huge = png_file(ColorType::Grayscale, BitDepth::Eight, &[], &[], &[0, 0]);
    patch_header(&mut huge, 16, &[0, 16, 0, 0, 0, 16, 0, 0]);
    assert!(
        decode(&huge, "")
            .unwrap_err()
            .to_string()
            .contains("1048576×1048576")
    );
    let is_refused = |file: &[u8]| decode(file, "a.tga").is_err_and(|error| error.is_too_large());
    assert!(is_refused(&exr_file(16_385, &[("Y", 0.0)])));
    for format in [ImageFormat::Jpeg, ImageFormat::Tga, ImageFormat::Bmp] {
        assert!(
            is_refused(&other_file(format, [1, 16_385], ExtendedColorType::L8)),
            "{format:?}"
        );
        assert!(
            decode(
                &other_file(format, [16_384, 1], ExtendedColorType::L8),
                "a.tga"
            )
            .is_ok()
        );
    }
}
