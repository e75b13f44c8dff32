//! Turns `f32` values into the nearest 8- or 16-bit code, as data or through the sRGB curve.
//!
//! Every code is the very nearest, as the formula in `f64` gives it. The sRGB curve is too slow to
//! evaluate at each texel, so it is tabulated by the upper bits of the float. Positive floats are
//! ordered as their bits are, and those bits are spaced most finely where the curve bends most.

use crate::texels::finite;
use texgraph_maths::srgb;

/// Rounds rows of values to integer codes. Values are clamped to 0..1, and those that are not
/// finite become 0.
pub(crate) enum Quantizer {
    /// The codes run from 0 to this number.
    Data(f32),
    /// For each bucket of floats that share their upper 16 bits: its first code in the upper half,
    /// and in the lower half what makes the float's own lower bits carry into it where the next
    /// code starts.
    Srgb8(Box<[u32; BUCKETS]>),
    /// The unrounded code at evenly spaced bit patterns, to interpolate between.
    Srgb16(Vec<f64>),
}

const BUCKETS: usize = 2048;
/// Everything below 2⁻¹³ has the 8-bit sRGB code 0. From there to 1, no bucket spans more than two
/// codes.
const FIRST_BUCKET: f32 = 1.0 / 8192.0;
/// Where the 16-bit table starts, on the curve's straight part.
const FIRST_KNOT: f32 = 1.0 / 512.0;
/// The lower bits of a float, which say where it lies between two knots.
const KNOT_SHIFT: u32 = 14;
/// The knots around this value, and all above, are on the curved part.
const FIRST_INTERPOLATED: f32 = 0.0032;

impl Quantizer {
    pub(crate) const DATA8: Self = Self::Data(255.0);
    pub(crate) const DATA16: Self = Self::Data(65535.0);

    pub(crate) fn srgb8() -> Self {
        let mut starts = (1..=255).map(first_float_of_code).peekable();
        let mut table = Box::new([0; BUCKETS]);
        let mut code = 0;
        for (entry, bucket) in table.iter_mut().zip(FIRST_BUCKET.to_bits() >> 16..) {
            *entry = code << 16;
            if let Some(start) = starts.next_if(|start| start >> 16 == bucket) {
                *entry += 0x1_0000 - (start & 0xffff);
                code += 1;
            }
        }
        Self::Srgb8(table)
    }

    pub(crate) fn srgb16() -> Self {
        let first = FIRST_KNOT.to_bits() >> KNOT_SHIFT;
        // The value 1 is on a knot, and is interpolated towards the next.
        let last = (1f32.to_bits() >> KNOT_SHIFT) + 1;
        let code_at = |knot: u32| {
            let value = f32::from_bits(knot << KNOT_SHIFT);
            65535.0 * srgb::from_linear(value.into())
        };
        Self::Srgb16((first..=last).map(code_at).collect())
    }

    /// Inlined so that a caller compiled for wider vectors gets them here too.
    #[inline(always)]
    pub(crate) fn quantize(&self, values: &[f32], codes: &mut [u16]) {
        match self {
            &Self::Data(largest) => {
                for (code, &value) in codes.iter_mut().zip(values) {
                    *code = nearest_code(clamp(value, 0.0), largest);
                }
            }
            Self::Srgb8(table) => {
                srgb8_row(table, values, codes);
            }
            Self::Srgb16(table) => {
                for (code, &value) in codes.iter_mut().zip(values) {
                    *code = srgb16(table, clamp(value, 0.0));
                }
            }
        }
    }
}

#[inline(always)]
fn srgb8_row(table: &[u32; BUCKETS], values: &[f32], codes: &mut [u16]) {
    // Clamping vectorises only when it is kept apart from the look-up.
    const BATCH: usize = 128;
    let mut offsets = [0; BATCH];
    for (codes, values) in codes.chunks_mut(BATCH).zip(values.chunks(BATCH)) {
        for (offset, &value) in offsets.iter_mut().zip(values) {
            *offset = clamp(value, FIRST_BUCKET).to_bits() - FIRST_BUCKET.to_bits();
        }
        for (code, &offset) in codes.iter_mut().zip(&offsets) {
            // The remainder changes nothing, and spares a bounds check.
            let entry = table[(offset >> 16) as usize % BUCKETS];
            let within_bucket = offset & 0xffff;
            *code = ((entry + within_bucket) >> 16) as u16;
        }
    }
}

/// The value between `lowest` and 1.
#[inline(always)]
fn clamp(value: f32, lowest: f32) -> f32 {
    let value = finite(value);
    let value = if value > lowest { value } else { lowest };
    if value < 1.0 { value } else { 1.0 }
}

/// The integer nearest to `value × largest`, where `largest` is one less than a power of two.
#[inline(always)]
fn nearest_code(value: f32, largest: f32) -> u16 {
    // Adding 2²³ leaves the nearest integer in the low bits. Unlike `round` and `as`, it vectorises
    // everywhere.
    const SHIFT: f32 = 8_388_608.0;
    let shifted = value * largest + SHIFT;
    // The product was rounded, perhaps onto a tie. Scaling by the power of two is exact, and
    // settles it.
    let code = shifted - SHIFT;
    let scaled_less_code = value * (largest + 1.0) - code;
    let is_too_low = scaled_less_code - 0.5 > value;
    let is_too_high = scaled_less_code + 0.5 < value;
    (shifted.to_bits() + u32::from(is_too_low) - u32::from(is_too_high)) as u16
}

/// Adding 2⁵² leaves the nearest integer in the low bits.
#[inline(always)]
fn nearest(value: f64) -> u16 {
    (value + 4_503_599_627_370_496.0).to_bits() as u16
}

#[inline(always)]
fn srgb16(table: &[f64], value: f32) -> u16 {
    if value > FIRST_INTERPOLATED {
        let bits = value.to_bits() - FIRST_KNOT.to_bits();
        let knot = (bits >> KNOT_SHIFT) as usize;
        let fraction = f64::from(bits % (1 << KNOT_SHIFT)) / f64::from(1 << KNOT_SHIFT);
        let estimate = table[knot] + (table[knot + 1] - table[knot]) * fraction;
        // The chord is within 0.009 of a code of the curve, so only a near tie needs the curve
        // itself.
        if (estimate - f64::from(nearest(estimate))).abs() < 0.49 {
            return nearest(estimate);
        }
    }
    nearest(65535.0 * srgb::from_linear(value.into()))
}

/// The bits of the smallest float whose 8-bit sRGB code is `code`.
fn first_float_of_code(code: u32) -> u32 {
    let boundary = srgb::to_linear((f64::from(code) - 0.5) / 255.0);
    let rounded = boundary as f32;
    rounded.to_bits() + u32::from(f64::from(rounded) < boundary)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Compares a sweep of 0..1, and the floats on both sides of every step, with the formula in
    /// `f64`.
    fn check(quantizer: &Quantizer, largest: u32, curve: fn(f64) -> f64, inverse: fn(f64) -> f64) {
        let steps = (1..=largest)
            .map(|code| (inverse((f64::from(code) - 0.5) / f64::from(largest)) as f32).to_bits());
        let bits = steps
            .flat_map(|step| step - 2..=step + 2)
            .chain((0..=1f32.to_bits()).step_by(4099));
        let values: Vec<f32> = bits.map(f32::from_bits).chain([1.0]).collect();
        let mut codes = vec![0; values.len()];
        quantizer.quantize(&values, &mut codes);
        for (value, code) in values.into_iter().zip(codes) {
            assert_eq!(
                f64::from(code),
                (curve(value.into()) * f64::from(largest)).round(),
                "{value:e}"
            );
        }
        let mut codes = [1; 5];
        quantizer.quantize(
            &[f32::NAN, f32::INFINITY, f32::NEG_INFINITY, -3.0, 7.0],
            &mut codes,
        );
        assert_eq!(codes, [0, 0, 0, 0, largest as u16]);
    }

    #[test]
    fn every_code_is_the_nearest() {
        let srgb = |x: f64| {
            if x <= 0.0031308 {
                12.92 * x
            } else {
                1.055 * x.powf(1.0 / 2.4) - 0.055
            }
        };
        check(&Quantizer::DATA8, 255, |x| x, |x| x);
        check(&Quantizer::DATA16, 65535, |x| x, |x| x);
        check(&Quantizer::srgb8(), 255, srgb, srgb::to_linear);
        check(&Quantizer::srgb16(), 65535, srgb, srgb::to_linear);
    }
}
