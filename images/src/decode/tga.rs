//! Reads TGA, and decides whether a fourth byte is alpha.

use std::io::Cursor;

use image::codecs::tga::TgaDecoder;

use super::{Cause, Opened, check_length, field, planes, simple};

/// What a file says of each texel's last byte.
#[derive(Clone, Copy, PartialEq)]
enum Alpha {
    /// Many writers store alpha without saying so, and others pad with zeros.
    Undeclared,
    Straight,
    Premultiplied,
    /// The byte is said to mean nothing.
    Undefined,
}

pub(super) fn open(bytes: &[u8]) -> Result<Opened<'_>, Cause> {
    let opened = simple::open_with(TgaDecoder::new(Cursor::new(bytes))?, 2)?;
    if let Some(length) = uncompressed_length(bytes, opened.size) {
        check_length(bytes, length)?;
    }
    let read = opened.read;
    let read_with_alpha = move || {
        let mut planes = read()?;
        let Some(alpha) = planes.get_mut(3) else {
            return Ok(planes);
        };
        match declared_alpha(bytes) {
            Alpha::Undeclared if alpha.iter().all(|&value| value == 0.0) => alpha.fill(1.0),
            Alpha::Undefined => alpha.fill(1.0),
            Alpha::Premultiplied => planes::make_codes_straight(&mut planes),
            Alpha::Undeclared | Alpha::Straight => {}
        }
        Ok(planes)
    };
    Ok(Opened {
        read: Box::new(read_with_alpha),
        ..opened
    })
}

/// The bytes of the header, the name, the palette and the texels, unless those are stored as runs.
fn uncompressed_length(bytes: &[u8], size: [u32; 2]) -> Option<u64> {
    let has_palette = field(bytes, 1, 1)? == 1;
    let palette = if has_palette {
        field(bytes, 5, 2)? * field(bytes, 7, 1)?.div_ceil(8)
    } else {
        0
    };
    let texels = planes::area(size) as u64 * field(bytes, 16, 1)?.div_ceil(8);
    let is_uncompressed = field(bytes, 2, 1)? <= 3;
    is_uncompressed.then_some(18 + field(bytes, 0, 1)? + palette + texels)
}

fn declared_alpha(bytes: &[u8]) -> Alpha {
    let has_alpha_bits = field(bytes, 17, 1).is_some_and(|descriptor| descriptor & 0xf != 0);
    match attributes_type(bytes) {
        Some(1) => Alpha::Undefined,
        Some(3) => Alpha::Straight,
        Some(4) => Alpha::Premultiplied,
        // Type 0 means no alpha, but it is also what a writer leaves there by not filling it in.
        None if has_alpha_bits => Alpha::Straight,
        _ => Alpha::Undeclared,
    }
}

/// The last field of the extension area, to which the footer of a version 2 file may point.
fn attributes_type(bytes: &[u8]) -> Option<u64> {
    let before_signature = bytes.strip_suffix(b"TRUEVISION-XFILE.\0")?;
    let extension =
        field(bytes, before_signature.len().checked_sub(8)?, 4).filter(|&offset| offset != 0)?;
    field(bytes.get(extension as usize..)?, 494, 1)
}
