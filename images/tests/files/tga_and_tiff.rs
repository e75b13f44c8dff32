use tiff::decoder::{Decoder, DecodingResult};
use tiff::tags::Tag;

use super::*;

/// Sizes with one strip and with several, and every kind of map.
fn each_map(check: impl Fn(&str, Content, &Image)) {
    for size in [[1, 1], [7, 3], [45, 70]] {
        for (name, content) in [
            ("roughness", Content::Float),
            ("height", Content::Float),
            ("flow", Content::Vec2),
            ("normal", Content::Vec3),
            ("masks", Content::Vec4),
            ("base_color", Content::Color),
        ] {
            check(name, content, &image(size, content.channels(), random));
        }
    }
}

#[test]
fn a_tiff_has_the_codes_of_a_png() {
    each_map(|name, content, source| {
        for (tiff, png) in [(Format::Tiff, Format::Png), (Format::Tiff16, Format::Png16)] {
            let png = read_png(&encode(name, content, png, source).bytes);
            let bytes = encode(name, content, tiff, source).bytes;
            let mut decoder = Decoder::new(Cursor::new(bytes)).unwrap();
            assert_eq!(decoder.dimensions().unwrap(), png.info.size());
            let codes = match decoder.read_image().unwrap() {
                DecodingResult::U8(codes) => codes.into_iter().map(u16::from).collect(),
                DecodingResult::U16(codes) => codes,
                _ => panic!("{name} is not of 8 or 16 bits"),
            };
            assert_eq!(codes, png.codes, "{name} as {tiff}");

            let straight_alpha = (content.channels() == 4).then_some(2_u16);
            let extra = decoder.find_tag_unsigned(Tag::ExtraSamples).unwrap();
            assert_eq!(extra, straight_alpha);
        }
    });
}

#[test]
fn a_tga_has_the_codes_of_a_png_of_8_bits() {
    each_map(|name, content, source| {
        let bytes = encode(name, content, Format::Tga, source).bytes;
        let tga = ::image::load_from_memory_with_format(&bytes, ::image::ImageFormat::Tga).unwrap();
        assert_eq!([tga.width(), tga.height()], source.size());

        let name = name.replace("height", "grey");
        let png = read_png(&encode(&name, content, Format::Png, source).bytes);
        let codes: Vec<u16> = tga.as_bytes().iter().map(|&code| code.into()).collect();
        assert_eq!(codes, png.codes, "{name}");
    });
}

#[test]
fn a_format_is_found_again_by_its_extension() {
    for &format in Format::ALL {
        let usual = Format::from_extension(format.extension()).unwrap();
        assert_eq!(usual.extension(), format.extension());
        assert_eq!(usual.name(), usual.extension());
    }
    assert_eq!(Format::from_extension("bc1"), None);
}
