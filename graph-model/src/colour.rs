//! Colours in files. Hexadecimal is sRGB, as in CSS, and a [`Value`](crate::Value) is linear.

use crate::{Ron, RonData};

/// Reads `#rgb`, `#rrggbb` or `#rrggbbaa` as a linear colour.
pub(crate) fn parse_hex(text: &str) -> Option<[f32; 4]> {
    let mut digits = Vec::new();
    for digit in text.strip_prefix('#')?.chars() {
        digits.push(digit.to_digit(16)? as u8);
    }
    let byte = |high: u8, low: u8| high * 16 + low;
    let [red, green, blue, alpha] = match digits[..] {
        [r, g, b] => [byte(r, r), byte(g, g), byte(b, b), u8::MAX],
        [r1, r0, g1, g0, b1, b0] => [byte(r1, r0), byte(g1, g0), byte(b1, b0), u8::MAX],
        [r1, r0, g1, g0, b1, b0, a1, a0] => {
            [byte(r1, r0), byte(g1, g0), byte(b1, b0), byte(a1, a0)]
        }
        _ => return None,
    };
    let alpha = f32::from(alpha) / 255.0;
    Some([to_linear(red), to_linear(green), to_linear(blue), alpha])
}

/// A colour in hexadecimal where that is exact, and otherwise as `Color(..)`, which stays a colour
/// on an `Any` port.
pub(crate) fn colour_to_ron(colour: [f32; 4]) -> Ron {
    let [red, green, blue, alpha] = colour;
    let [red, green, blue] = [red, green, blue].map(first_byte_not_below);
    let mut hex = format!("#{red:02x}{green:02x}{blue:02x}");
    if alpha != 1.0 {
        hex += &format!("{:02x}", (alpha * 255.0).round() as u8);
    }
    if parse_hex(&hex) == Some(colour) {
        return hex.as_str().into();
    }
    RonData::Tuple(Some("Color".into()), colour.map(Ron::from).into()).into()
}

fn to_linear(byte: u8) -> f32 {
    texgraph_maths::srgb::to_linear(f64::from(byte) / 255.0) as f32
}

/// The byte that reads back as exactly this linear value, if any does. Above white it is 255.
fn first_byte_not_below(linear: f32) -> u8 {
    let below_white: [u8; 255] = std::array::from_fn(|byte| byte as u8);
    below_white.partition_point(|&byte| to_linear(byte) < linear) as u8
}
