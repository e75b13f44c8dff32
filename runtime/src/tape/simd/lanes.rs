//! A block of 32-bit lanes, with only those operations that give the same bits on every instruction
//! set.
//!
//! Below AVX-512 a block is several vectors. Their independent chains of operations hide each
//! other's latency.

use fearless_simd::{f32x16, i32x16, mask32x16, prelude::*, u32x16};

/// Lanes have no type. Arithmetic operators treat them as floats, and a boolean is all ones or all
/// zeros.
#[derive(Clone, Copy)]
pub(crate) struct Lanes<S: Simd>(pub(super) u32x16<S>);

/// Lanes, or a number to put in each of them.
pub(crate) trait Spread<S: Simd>: Copy {
    fn spread(self, like: Lanes<S>) -> Lanes<S>;
}

impl<S: Simd> Spread<S> for Lanes<S> {
    #[inline(always)]
    fn spread(self, _: Self) -> Self {
        self
    }
}

impl<S: Simd> Spread<S> for u32 {
    #[inline(always)]
    fn spread(self, like: Lanes<S>) -> Lanes<S> {
        Lanes::splat(like.0.token(), self)
    }
}

impl<S: Simd> Spread<S> for f32 {
    #[inline(always)]
    fn spread(self, like: Lanes<S>) -> Lanes<S> {
        self.to_bits().spread(like)
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $view:ident;)*) => {$(
        impl<S: Simd, T: Spread<S>> std::ops::$trait<T> for Lanes<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: T) -> Self {
                Self(std::ops::$trait::$method(self.$view(), other.spread(self).$view()).bitcast())
            }
        }
    )*};
}

operators! {
    Add add floats; Sub sub floats; Mul mul floats; Div div floats;
    BitAnd bitand unsigned; BitOr bitor unsigned; BitXor bitxor unsigned;
}

macro_rules! methods {
    ($($name:ident($a:ident: $view:ident $(, $b:ident)?) $result:expr;)*) => {$(
        #[inline(always)]
        pub(crate) fn $name(self $(, $b: impl Spread<S>)?) -> Self {
            let $a = self.$view();
            $(let $b = $b.spread(self).$view();)?
            Self($result.bitcast())
        }
    )*};
}

impl<S: Simd> Lanes<S> {
    methods! {
        floor(a: floats) a.floor();
        ceil(a: floats) a.ceil();
        trunc(a: floats) a.trunc();
        round(a: floats) a.round_ties_even();
        sqrt(a: floats) a.sqrt();
        abs(a: floats) a.abs();
        less(a: floats, b) a.simd_lt(b).to_vector();
        less_equal(a: floats, b) a.simd_le(b).to_vector();
        equal(a: floats, b) a.simd_eq(b).to_vector();
        is_nan(a: floats) a.is_nan().to_vector();
        not(a: unsigned) !a;
        wrapping_add(a: unsigned, b) a + b;
        wrapping_sub(a: unsigned, b) a - b;
        wrapping_mul(a: unsigned, b) a * b;
        same_bits(a: unsigned, b) a.simd_eq(b).to_vector();
        signed_less(a: signed, b) a.simd_lt(b).to_vector();
        signed_min(a: signed, b) a.min(b);
        signed_max(a: signed, b) a.max(b);
        unsigned_less(a: unsigned, b) a.simd_lt(b).to_vector();
        unsigned_min(a: unsigned, b) a.min(b);
        unsigned_max(a: unsigned, b) a.max(b);
        shift_left_by(a: unsigned, b) a << (b & 31);
        shift_right_by(a: unsigned, b) a >> (b & 31);
        signed_shift_right_by(a: signed, b) a >> (b & 31);
        signed_to_float(a: signed) a.to_float::<f32x16<S>>();
        unsigned_to_float(a: unsigned) a.to_float::<f32x16<S>>();
    }

    #[inline(always)]
    pub(crate) fn splat(simd: S, word: u32) -> Self {
        Self(u32x16::splat(simd, word))
    }

    #[inline(always)]
    pub(crate) fn load(simd: S, words: &[u32]) -> Self {
        Self(u32x16::from_slice(simd, words))
    }

    #[inline(always)]
    fn unsigned(self) -> u32x16<S> {
        self.0
    }

    #[inline(always)]
    fn signed(self) -> i32x16<S> {
        self.0.bitcast()
    }

    #[inline(always)]
    fn floats(self) -> f32x16<S> {
        self.0.bitcast()
    }

    /// As many lanes as these, all holding one number.
    #[inline(always)]
    pub(crate) fn filled(self, number: impl Spread<S>) -> Self {
        number.spread(self)
    }

    /// Each lane's own position.
    #[inline(always)]
    pub(crate) fn numbered(self) -> Self {
        Self::load(
            self.0.token(),
            &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15],
        )
    }

    #[inline(always)]
    pub(crate) fn shift_left(self, bits: u32) -> Self {
        Self(self.0 << bits)
    }

    #[inline(always)]
    pub(crate) fn shift_right(self, bits: u32) -> Self {
        Self(self.0 >> bits)
    }

    #[inline(always)]
    pub(crate) fn signed_shift_right(self, bits: u32) -> Self {
        Self((self.signed() >> bits).bitcast())
    }

    /// `yes` where this boolean is true, and `no` elsewhere.
    #[inline(always)]
    pub(crate) fn select(self, yes: impl Spread<S>, no: impl Spread<S>) -> Self {
        let mask = mask32x16::from_vector(self.signed());
        Self(
            mask.select(yes.spread(self).floats(), no.spread(self).floats())
                .bitcast(),
        )
    }

    #[inline(always)]
    pub(crate) fn all(self) -> bool {
        mask32x16::from_vector(self.signed()).all_true()
    }

    /// This where it is less than the bound, and otherwise the bound, even if either is NaN.
    #[inline(always)]
    pub(crate) fn at_most(self, bound: impl Spread<S>) -> Self {
        if cfg!(any(target_arch = "x86", target_arch = "x86_64")) {
            Self(self.floats().min(bound.spread(self).floats()).bitcast())
        } else {
            self.less(bound).select(self, bound)
        }
    }

    /// This where it is greater than the bound, and otherwise the bound, even if either is NaN.
    #[inline(always)]
    pub(crate) fn at_least(self, bound: impl Spread<S>) -> Self {
        if cfg!(any(target_arch = "x86", target_arch = "x86_64")) {
            Self(self.floats().max(bound.spread(self).floats()).bitcast())
        } else {
            bound.spread(self).less(self).select(self, bound)
        }
    }

    /// The lesser, or the one that is not NaN, as on a GPU.
    #[inline(always)]
    pub(crate) fn min(self, other: Self) -> Self {
        other.is_nan().select(self, self.at_most(other))
    }

    /// The greater, or the one that is not NaN, as on a GPU.
    #[inline(always)]
    pub(crate) fn max(self, other: Self) -> Self {
        other.is_nan().select(self, self.at_least(other))
    }

    #[inline(always)]
    pub(crate) fn saturate(self) -> Self {
        self.at_least(0.0).at_most(1.0)
    }

    /// The bytes that make a shuffle take the word at each of these positions, from 0 to 3, within
    /// its own group of four lanes.
    #[inline(always)]
    pub(super) fn shuffle_bytes(self) -> Self {
        self.wrapping_mul(0x0404_0404_u32)
            .wrapping_add(0x0302_0100_u32)
    }

    /// The prelude's `towards`.
    #[inline(always)]
    pub(crate) fn towards(self, other: Self, share: Self) -> Self {
        self + (other - self) * share
    }

    /// Truncates floats that are known to fit.
    #[inline(always)]
    pub(crate) fn small_to_signed(self) -> Self {
        Self(self.floats().to_int::<i32x16<S>>().bitcast())
    }

    /// Truncates to the nearest integer that is also a float, as WGSL does. NaN gives 0.
    #[inline(always)]
    pub(crate) fn to_signed(self) -> Self {
        self.at_least(-2_147_483_648.0)
            .at_most(2_147_483_520.0)
            .small_to_signed()
            & self.equal(self)
    }

    /// Like [`Self::to_signed`].
    #[inline(always)]
    pub(crate) fn to_unsigned(self) -> Self {
        let clamped = self.at_least(0.0).at_most(4_294_967_040.0);
        let high = self.filled(2_147_483_648.0).less_equal(clamped);
        (clamped - (high & 2_147_483_648.0)).small_to_signed() | high.shift_left(31)
    }

    /// The quotient and remainder. A divisor of zero counts as 1, which gives what WGSL asks for.
    #[inline(always)]
    pub(crate) fn unsigned_divide(self, divisor: Self) -> [Self; 2] {
        let divisor = divisor.unsigned_max(1_u32);
        // No level divides integers, but doubles hold them exactly, and adding 2⁵² leaves the
        // nearest in the low bits.
        let nearest = self.each(
            divisor,
            #[inline(always)]
            |a, b| (f64::from(a) / f64::from(b) + 4_503_599_627_370_496.0).to_bits() as u32,
        );
        let rest = self.wrapping_sub(nearest.wrapping_mul(divisor));
        let too_far = rest.signed_shift_right(31);
        [
            nearest.wrapping_add(too_far),
            rest.wrapping_add(divisor & too_far),
        ]
    }

    /// Like [`Self::unsigned_divide`], rounding towards zero.
    #[inline(always)]
    pub(crate) fn signed_divide(self, divisor: Self) -> [Self; 2] {
        let [quotient, rest] = self
            .with_sign_of(self)
            .unsigned_divide(divisor.with_sign_of(divisor));
        [
            quotient.with_sign_of(self ^ divisor),
            rest.with_sign_of(self),
        ]
    }

    /// Negates these integers where the others are negative.
    #[inline(always)]
    fn with_sign_of(self, other: Self) -> Self {
        let negative = other.signed_shift_right(31);
        (self ^ negative).wrapping_sub(negative)
    }

    /// Applies a function of words to one lane at a time.
    #[inline(always)]
    pub(crate) fn each(self, other: Self, function: impl Fn(u32, u32) -> u32) -> Self {
        let mut result = self;
        for (word, &other) in result.0.as_mut_slice().iter_mut().zip(other.0.as_slice()) {
            *word = function(*word, other);
        }
        result
    }
}
