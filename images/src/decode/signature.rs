//! Tells formats apart by their first bytes.

use super::{Cause, Opened, bmp, dds, exr, png, simple, tga, tiff};

type Open = fn(&[u8]) -> Result<Opened<'_>, Cause>;

/// The name of a file's format, and the function that opens it.
pub(super) fn recognise(bytes: &[u8], name: &str) -> Result<(&'static str, Open), Cause> {
    let is_named_tga = name
        .rsplit_once('.')
        .is_some_and(|(_, extension)| extension.eq_ignore_ascii_case("tga"));
    Ok(match bytes {
        [] => return Err(Cause::Empty),
        [0x89, b'P', b'N', b'G', ..] => ("PNG", png::open),
        [0xff, 0xd8, 0xff, ..] => ("JPEG", simple::open_jpeg),
        [0x76, 0x2f, 0x31, 0x01, ..] => ("EXR", exr::open),
        [b'B', b'M', ..] => ("BMP", bmp::open),
        [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => ("TIFF", tiff::open),
        [b'#', b'?', ..] => ("HDR", simple::open_hdr),
        [
            b'R',
            b'I',
            b'F',
            b'F',
            _,
            _,
            _,
            _,
            b'W',
            b'E',
            b'B',
            b'P',
            ..,
        ] => ("WebP", simple::open_webp),
        [b'G', b'I', b'F', b'8', ..] => ("GIF", simple::open_gif),
        [b'D', b'D', b'S', b' ', ..] => ("DDS", dds::open),
        // A TGA's second byte says whether it has a palette. No signature below has 0 or 1 there
        // and a TGA's third.
        [_, 0 | 1, 1..=3 | 9..=11, ..] if is_named_tga => ("TGA", tga::open),
        _ => match other_format(bytes) {
            Some(cause) => return Err(cause),
            None if is_named_tga => ("TGA", tga::open),
            None => return Err(Cause::UnknownFormat),
        },
    })
}

/// Names a file that is often mistaken for one that can be read.
fn other_format(bytes: &[u8]) -> Option<Cause> {
    const CONVERT: &str = "save it as PNG, TIFF or EXR";
    let start = &bytes[..bytes.len().min(1024)];
    let starts = |signature: &[u8]| start.starts_with(signature);
    let contains = |text: &[u8]| {
        start
            .windows(text.len())
            .any(|window| window.eq_ignore_ascii_case(text))
    };
    let is_markup = start
        .strip_prefix("\u{feff}".as_bytes())
        .unwrap_or(start)
        .trim_ascii_start()
        .starts_with(b"<");
    // AVIF and HEIC share a container, whose first box lists the formats that it conforms to.
    let is_container = start.get(4..8) == Some(b"ftyp");

    let (what, help) = match start {
        _ if starts(b"version https://git-lfs") => (
            "a Git LFS pointer",
            "run `git lfs pull` to fetch the picture",
        ),
        _ if starts(b"8BPS") => (
            "a Photoshop document (PSD)",
            "export a flattened copy as PNG, TIFF or EXR",
        ),
        _ if starts(b"gimp xcf") => (
            "a GIMP document (XCF)",
            "export a flattened copy as PNG, TIFF or EXR",
        ),
        _ if starts(b"\xabKTX 20") => ("a KTX2 texture", "use the picture that it was made from"),
        _ if starts(b"\xabKTX 11") => ("a KTX texture", "use the picture that it was made from"),
        _ if is_markup && contains(b"<html") => {
            ("a web page (HTML)", "download the picture itself")
        }
        _ if is_markup && contains(b"<svg") => {
            ("an SVG drawing", "read it with a `source/svg` node")
        }
        _ if is_container && (contains(b"avif") || contains(b"avis")) => {
            ("an AVIF picture", CONVERT)
        }
        _ if is_container && (contains(b"hei") || contains(b"mif1")) => {
            ("a HEIC or HEIF picture", CONVERT)
        }
        _ if starts(b"\xff\x0a") || starts(b"\0\0\0\x0cJXL ") => ("a JPEG XL picture", CONVERT),
        _ if starts(b"\xff\x4f\xff\x51") || starts(b"\0\0\0\x0cjP  ") => {
            ("a JPEG 2000 picture", CONVERT)
        }
        _ if starts(b"qoif") => ("a QOI picture", CONVERT),
        _ if starts(b"SDPX") || starts(b"XPDS") => ("a DPX picture", CONVERT),
        _ if starts(b"%PDF") => ("a PDF document", "render it to a PNG"),
        _ if starts(b"PK\x03\x04") => (
            "a ZIP archive, or a document that is one, as Krita's are",
            CONVERT,
        ),
        [b'P', b'1'..=b'7', b' ' | b'\n' | b'\r', ..] => {
            ("a Netpbm picture (PBM, PGM, PPM or PAM)", CONVERT)
        }
        [b'P', b'F' | b'f', b' ' | b'\n' | b'\r', ..] => ("a PFM picture", CONVERT),
        [0, 0, 1, 0, ..] => ("an icon (ICO)", CONVERT),
        _ => return None,
    };
    Some(Cause::OtherFormat { what, help })
}
