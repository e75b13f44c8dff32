//! The sRGB transfer curve, in both directions.
//!
//! The Rust takes its powers from `libm`, whose bits are the same on every machine.

/// The linear light that an encoded value stands for.
#[inline]
pub fn to_linear(encoded: f64) -> f64 {
    if encoded <= 0.04045 {
        encoded / 12.92
    } else {
        libm::pow((encoded + 0.055) / 1.055, 2.4)
    }
}

/// The inverse of [`to_linear`].
#[inline]
pub fn from_linear(linear: f64) -> f64 {
    if linear <= 0.003_130_8 {
        linear * 12.92
    } else {
        1.055 * libm::pow(linear, 1.0 / 2.4) - 0.055
    }
}

/// [`to_linear`] in texgraph's expression language, for a number or a vector called `c`.
pub const TO_LINEAR_EXPRESSION: &str =
    "mix(c / 12.92, pow(max(c + 0.055, 0) / 1.055, 2.4), c > 0.04045)";

/// The text of the WGSL functions `srgb_to_linear` and `linear_to_srgb`, which take a `vec3f`.
#[macro_export]
macro_rules! srgb_wgsl {
    () => {
        "\
fn srgb_to_linear(c: vec3f) -> vec3f {
    let curved = pow((max(c, vec3f(0.0)) + 0.055) / 1.055, vec3f(2.4));
    return select(curved, c / 12.92, c <= vec3f(0.04045));
}

fn linear_to_srgb(c: vec3f) -> vec3f {
    let curved = 1.055 * pow(max(c, vec3f(1e-6)), vec3f(1.0 / 2.4)) - 0.055;
    return select(curved, c * 12.92, c <= vec3f(0.0031308));
}
"
    };
}
