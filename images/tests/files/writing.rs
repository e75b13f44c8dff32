use exr::prelude::{ReadChannels, ReadLayers};
use texgraph_images::{Preset, decode};

use super::*;

const KINDS: [Content; 5] = [
    Content::Float,
    Content::Vec2,
    Content::Vec3,
    Content::Vec4,
    Content::Color,
];

#[test]
fn png_holds_the_nearest_code_of_every_texel() {
    // The patterns favour different filters and runs, and the last sizes take several strips.
    let patterns: [fn(u32, u32, usize) -> f32; 5] = [
        |x, y, channel| random(x, y, channel) * 1.2 - 0.1,
        |x, y, channel| random(x / 37, y / 9, channel),
        |x, y, channel| random(x, 0, channel) * 0.5 + random(0, y, channel) * 0.4,
        |x, y, channel| 0.4 + 0.02 * random(x, y, channel),
        |x, y, _| if random(x, y, 0) < 0.004 { 0.9 } else { 0.0 },
    ];
    for size in [[1, 1], [1, 9], [7, 1], [100, 37], [523, 270], [16_384, 3]] {
        for (number, pattern) in patterns.into_iter().enumerate() {
            for (format, largest, turn) in [(Format::Png, 255.0, 0), (Format::Png16, 65535.0, 2)] {
                let content = KINDS[(number + turn + size[0] as usize) % KINDS.len()];
                let source = image(size, content.channels(), pattern);
                let file = read_png(&encode("out", content, format, &source).bytes);
                assert_eq!([file.info.width, file.info.height], size);
                for (texel, at) in file.codes.chunks(file.info.color_type.samples()).zip(0..) {
                    let wanted = source.texel(at % size[0], at / size[0]).unwrap();
                    for (channel, &code) in texel.iter().enumerate() {
                        let value = f64::from(wanted[channel].clamp(0.0, 1.0));
                        let value = if content == Content::Color && channel < 3 {
                            to_srgb(value)
                        } else {
                            value
                        };
                        assert_eq!(
                            f64::from(code),
                            (value * largest).round(),
                            "{size:?} {content:?} {format} {at}"
                        );
                    }
                }
            }
        }
    }
}

#[test]
fn usage_and_then_kind_choose_the_encoding() {
    let check = |name, content, texel: &[f32], codes: &[u16], is_srgb| {
        let file = read_png(&encode(name, content, Format::Png, &flat([1, 1], texel)).bytes);
        assert_eq!(
            (&file.codes[..], file.info.srgb.is_some()),
            (codes, is_srgb),
            "{name}"
        );
        assert_eq!(
            file.info.gama_chunk.map(|gamma| gamma.into_scaled()),
            is_srgb.then_some(45_455)
        );
    };
    check("base_color", Content::Vec3, &[0.5; 3], &[188; 3], true);
    check("Base Color", Content::Float, &[0.5], &[188], true);
    check(
        "emissive",
        Content::Vec4,
        &[0.5; 4],
        &[188, 188, 188, 128],
        true,
    );
    check(
        "roughness",
        Content::Color,
        &[0.5, 0.5, 0.5, 1.0],
        &[128; 3],
        false,
    );
    check("height", Content::Float, &[0.5], &[32768], false);
    check("opacity", Content::Float, &[0.5], &[128], false);
    check(
        "tint",
        Content::Color,
        &[0.5, 0.5, 0.5, 0.999_999_9],
        &[188; 3],
        true,
    );
    check("flow", Content::Vec2, &[0.5, 1.0], &[128, 255, 0], false);
}

#[test]
fn only_a_vec4_that_leaves_base_color_translucent_is_reported() {
    let is_reported = |name, content, alpha| {
        encode(name, content, Format::Png, &flat([2, 2], &[alpha; 4])).translucent
    };
    assert!(is_reported("albedo", Content::Vec4, 0.8));
    assert!(!is_reported("albedo", Content::Vec4, 1.0));
    assert!(!is_reported("albedo", Content::Color, 0.8));
    assert!(!is_reported("other", Content::Vec4, 0.8));
}

#[test]
fn what_is_not_finite_is_written_as_zero_and_reported() {
    let with = |odd: f32| {
        image(
            [5, 3],
            1,
            |x, y, _| if (x, y) == (4, 2) { odd } else { 0.5 },
        )
    };
    for &format in Format::ALL {
        let clean = encode("out", Content::Float, format, &with(0.0));
        assert!(!clean.not_finite);
        for odd in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
            let faulty = encode("out", Content::Float, format, &with(odd));
            assert!(faulty.not_finite && faulty.bytes == clean.bytes, "{format}");
        }
    }
}

fn read_exr(bytes: &[u8]) -> Vec<(String, Vec<f32>)> {
    let reader = exr::prelude::read()
        .no_deep_data()
        .largest_resolution_level()
        .all_channels()
        .first_valid_layer();
    let file = reader
        .all_attributes()
        .pedantic()
        .from_buffered(Cursor::new(bytes))
        .unwrap();
    let channels = file.layer_data.channel_data.list.iter();
    channels
        .map(|channel| {
            (
                channel.name.to_string(),
                channel.sample_data.values_as_f32().collect(),
            )
        })
        .collect()
}

#[test]
fn exr_keeps_data_exactly_and_unclamped() {
    for (content, names) in [
        (Content::Float, "Y"),
        (Content::Vec3, "RGB"),
        (Content::Vec4, "RGBA"),
    ] {
        let source = image([33, 37], content.channels(), |x, y, channel| {
            random(x, y, channel) * 20.0 - 10.0
        });
        let bytes = encode("out", content, Format::Exr, &source).bytes;
        let wanted: Vec<_> = names
            .chars()
            .map(String::from)
            .zip(source.planes().map(<[f32]>::to_vec))
            .collect();
        assert_eq!(
            read_exr(&bytes).into_iter().rev().collect::<Vec<_>>(),
            wanted
        );
        assert_eq!(**decode(&bytes, "").unwrap().image(), source);
    }
}

#[test]
fn exr_compresses_what_is_smooth() {
    let source = image([300, 37], 3, |x, y, channel| {
        (x / 8 + y + channel as u32) as f32 / 4.0
    });
    let bytes = encode("out", Content::Vec3, Format::Exr, &source).bytes;
    assert!(bytes.len() < 300 * 37 * 12 * 2 / 3, "{}", bytes.len());
    assert!(
        read_exr(&bytes)
            .iter()
            .rev()
            .map(|(_, values)| &values[..])
            .eq(source.planes())
    );
}

#[test]
fn exr_colour_is_premultiplied_except_for_an_engine() {
    let source = flat([1, 1], &[3.0, 0.5, 0.25, 0.5]);
    for (preset, red) in [(None, 1.5), (Some(Preset::Godot), 3.0)] {
        let file = &layout(
            "test",
            &[("base_color", Content::Color)],
            Format::Exr,
            preset,
        )
        .unwrap()[0];
        let bytes = file.encode([1, 1], &[&source]).unwrap().bytes;
        assert_eq!(read_exr(&bytes)[3], ("R".to_owned(), vec![red]));
        let picture = decode(&bytes, "").unwrap();
        assert!(picture.is_linear() && !file.is_srgb());
        assert_eq!(**picture.image(), source);
    }
}

#[test]
fn bytes_do_not_depend_on_the_number_of_threads() {
    for &format in Format::ALL {
        let size = if matches!(format, Format::Png | Format::Png16) {
            [600, 400]
        } else {
            [50, 70]
        };
        let source = image(size, 4, random);
        let [one, three] = [1, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap();
            pool.install(|| encode("out", Content::Color, format, &source).bytes)
        });
        assert!(one == three, "{format}");
    }
}

/// Fails on a platform that encodes differently, and when a change alters the bytes.
#[test]
fn bytes_are_the_same_everywhere() {
    let source = image([40, 24], 4, |x, y, channel| {
        (x + y) as f32 / 80.0 + 0.1 * random(x, y, channel)
    });
    let checksum = |&format| crc32fast::hash(&encode("out", Content::Color, format, &source).bytes);
    assert_eq!(
        Format::ALL.iter().map(checksum).collect::<Vec<_>>(),
        [
            2935118157, 4254179685, 2581751653, 1240378589, 1386094271, 134892408, 1738340730,
            3026579023, 865161956, 1013629614
        ]
    );
}

#[test]
fn a_recipe_changes_with_the_encoding_and_not_with_names() {
    let recipe = |stem, name, format, preset| {
        layout(stem, &[(name, Content::Vec3)], format, preset).unwrap()[0].recipe()
    };
    assert_eq!(
        recipe("a", "albedo", Format::Png, None),
        recipe("b", "base_color", Format::Png, None)
    );
    assert_eq!(
        recipe("a", "one", Format::Png, None),
        recipe("b", "two", Format::Png, None)
    );
    assert_ne!(
        recipe("a", "albedo", Format::Png, None),
        recipe("a", "one", Format::Png, None)
    );
    assert_ne!(
        recipe("a", "one", Format::Png, None),
        recipe("a", "one", Format::Png16, None)
    );
}

#[test]
fn sources_of_the_wrong_number_or_size_are_refused() {
    let file = &layout("test", &[("out", Content::Float)], Format::Png, None).unwrap()[0];
    let source = flat([2, 2], &[1.0]);
    assert!(file.encode([2, 2], &[]).is_err());
    assert!(
        file.encode([2, 3], &[&source])
            .unwrap_err()
            .to_string()
            .contains("test_out.png")
    );
    assert_eq!(file.to_rgba8([1, 1], &[&source]), [0, 0, 0, 255]);
}

#[test]
fn resizing_averages_by_area() {
    let source = image([7, 5], 1, random);
    for size in [[1, 1], [3, 2], [7, 5], [10, 11]] {
        let resized = source.resized(size);
        // On a grid that both sizes divide, the average is a plain mean.
        let mean = |x: u32, y: u32, _| {
            let fine = |at: u32| {
                source
                    .texel((x * 7 + at % 7) / size[0], (y * 5 + at / 7) / size[1])
                    .unwrap()[0]
            };
            (0..35).map(fine).sum::<f32>() / 35.0
        };
        let wanted = image(size, 1, mean);
        assert!(
            resized
                .planes()
                .flatten()
                .zip(wanted.planes().flatten())
                .all(|(got, wanted)| (got - wanted).abs() < 1e-6)
        );
    }
}

#[test]
fn every_encoder_looks_out_for_cancelling_all_the_way_through() {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
    let source = image([512, 512], 4, |x, y, channel| {
        random(x / 16, y / 16, channel)
    });
    for &format in Format::ALL {
        let file = layout("a", &[("base_color", Content::Color)], format, None)
            .unwrap()
            .remove(0);
        let encode = |patience: usize| {
            let looks = AtomicUsize::new(0);
            let encoded = file.encode_unless(
                &|| looks.fetch_add(1, Relaxed) >= patience,
                [512, 512],
                &[&source],
            );
            (encoded, looks.into_inner())
        };
        let (whole, looks) = encode(usize::MAX);
        assert!(whole.is_ok() && looks > 4, "{format}: {looks}");
        for patience in [0, 1, looks / 8, looks / 2, looks - 1] {
            assert!(
                encode(patience)
                    .0
                    .unwrap_err()
                    .to_string()
                    .contains("cancelled"),
                "{format} after {patience}"
            );
        }
    }
}
