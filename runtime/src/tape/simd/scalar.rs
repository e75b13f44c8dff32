//! Rare operations, done one lane at a time.

use half::f16;

/// A function of one or two words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Rare {
    CountOnes,
    LeadingZeros,
    TrailingZeros,
    ReverseBits,
    ToHalf,
    FromHalf,
    Ldexp,
    /// The exponent that `frexp` gives.
    Exponent,
}

impl Rare {
    #[inline(never)]
    pub(crate) fn apply(self, a: u32, b: u32) -> u32 {
        let float = f32::from_bits(a);
        match self {
            Self::CountOnes => a.count_ones(),
            Self::LeadingZeros => a.leading_zeros(),
            Self::TrailingZeros => a.trailing_zeros(),
            Self::ReverseBits => a.reverse_bits(),
            Self::ToHalf => f16::from_f32_const(float).to_bits().into(),
            Self::FromHalf => f16::from_bits(a as u16).to_f32_const().to_bits(),
            Self::Ldexp => {
                let scale = f64::from_bits((((b as i32).clamp(-300, 300) + 1023) as u64) << 52);
                ((f64::from(float) * scale) as f32).to_bits()
            }
            Self::Exponent if float == 0.0 || !float.is_finite() => 0,
            Self::Exponent => {
                ((f64::from(float).to_bits() >> 52) as u32 & 0x7ff).wrapping_sub(1022)
            }
        }
    }
}
