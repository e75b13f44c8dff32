//! Transcendental functions from Taylor series, with nothing but correctly rounded arithmetic.
//!
//! The rare arguments that a series cannot take go to `libm`, which also computes ports and has the
//! same bits everywhere.

use super::lanes::Lanes;
use fearless_simd::Simd;
use std::f32::consts::{FRAC_2_PI, FRAC_PI_2, FRAC_PI_4, LN_2, LOG2_E, PI, SQRT_2};

/// Adding this rounds a float to a whole number, which then stands in the low bits of the sum.
const ROUNDER: f32 = 12_582_912.0;
const SIGN: u32 = 1 << 31;
/// Below this, taking whole quarter turns from an angle in `f32` errs by about a millionth at most.
const LARGE_ANGLE: f32 = 100_000.0;
/// The poles of `tan` magnify that error, so it needs the exact products that fewer than 2¹³
/// quarter turns give.
const LARGE_ANGLE_FOR_TAN: f32 = 12_800.0;

/// The coefficients start at the constant term.
#[inline(always)]
fn polynomial<S: Simd, const TERMS: usize>(x: Lanes<S>, coefficients: [f32; TERMS]) -> Lanes<S> {
    let mut sum = x.filled(coefficients[TERMS - 1]);
    for term in (0..TERMS - 1).rev() {
        sum = sum * x + coefficients[term];
    }
    sum
}

/// `quick` in the lanes where it `holds`, and what a port computes from `x` in the others.
///
/// Each lane is chosen by its own value, so a texel's bits do not depend on its neighbours.
#[inline(always)]
fn or_by_lane<S: Simd>(
    quick: Lanes<S>,
    holds: Lanes<S>,
    x: Lanes<S>,
    function: fn(f32) -> f32,
) -> Lanes<S> {
    if holds.all() {
        return quick;
    }
    std::hint::cold_path();
    let slow = x.each(holds, |word, holds| {
        if holds == 0 {
            function(f32::from_bits(word)).to_bits()
        } else {
            0
        }
    });
    holds.select(quick, slow)
}

#[inline(always)]
pub(crate) fn sin<S: Simd>(angle: Lanes<S>) -> Lanes<S> {
    or_by_lane(
        turned_sine(angle, 0),
        angle.abs().less(LARGE_ANGLE),
        angle,
        libm::sinf,
    )
}

#[inline(always)]
pub(crate) fn cos<S: Simd>(angle: Lanes<S>) -> Lanes<S> {
    or_by_lane(
        turned_sine(angle, 1),
        angle.abs().less(LARGE_ANGLE),
        angle,
        libm::cosf,
    )
}

#[inline(always)]
pub(crate) fn tan<S: Simd>(angle: Lanes<S>) -> Lanes<S> {
    let quotient = turned_sine(angle, 0) / turned_sine(angle, 1);
    or_by_lane(
        quotient,
        angle.abs().less(LARGE_ANGLE_FOR_TAN),
        angle,
        libm::tanf,
    )
}

/// The sine of an angle plus some quarter turns. The angle must be below [`LARGE_ANGLE`].
#[inline(always)]
fn turned_sine<S: Simd>(angle: Lanes<S>, quarter_turns: u32) -> Lanes<S> {
    let rounded = angle * FRAC_2_PI + ROUNDER;
    let quarters = rounded - ROUNDER;
    // A quarter turn in three parts, of which the first two are short enough for their products to
    // be exact.
    let rest = angle - quarters * 1.570_312_5 - quarters * 4.837_513e-4 - quarters * 7.549_79e-8;
    let square = rest * rest;
    let sine = rest
        + rest
            * square
            * polynomial(
                square,
                [-1.0 / 6.0, 1.0 / 120.0, -1.0 / 5040.0, 1.0 / 362_880.0],
            );
    let cosine = polynomial(
        square,
        [1.0, -0.5, 1.0 / 24.0, -1.0 / 720.0, 1.0 / 40_320.0],
    );
    let quadrant = rounded.wrapping_add(quarter_turns);
    quadrant
        .shift_left(31)
        .signed_shift_right(31)
        .select(cosine, sine)
        ^ (quadrant.shift_left(30) & SIGN)
}

/// Results too small to be normal floats are 0.
#[inline(always)]
pub(crate) fn exp2<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    if (x & !SIGN).signed_less(126.0).all() {
        return ordinary_exp2(x);
    }
    (ordinary_exp2(x.at_least(-126.0).at_most(128.0)) & x.filled(-126.0).less_equal(x)) | x.is_nan()
}

#[inline(always)]
fn ordinary_exp2<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    const TERMS: [f32; 7] = {
        let (mut terms, mut term) = ([1.0; 7], 1);
        while term < 7 {
            terms[term] = terms[term - 1] * LN_2 / term as f32;
            term += 1;
        }
        terms
    };
    let rounded = x + ROUNDER;
    let rest = x - (rounded - ROUNDER);
    // Pairs of terms make a shorter chain of dependent operations than Horner's rule does.
    let square = rest * rest;
    let high = (rest * TERMS[5] + TERMS[4]) + square * TERMS[6];
    let power =
        (rest * TERMS[1] + square * (rest * TERMS[3] + TERMS[2]) + square * square * high) + 1.0;
    power.wrapping_add(rounded.shift_left(23))
}

#[inline(always)]
pub(crate) fn log2<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    let exponent = x
        .wrapping_sub((0.5 * SQRT_2).to_bits())
        .signed_shift_right(23);
    let mantissa = x.wrapping_sub(exponent.shift_left(23));
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    let series = polynomial(
        ratio * ratio,
        [
            2.0 * LOG2_E,
            2.0 / 3.0 * LOG2_E,
            0.4 * LOG2_E,
            2.0 / 7.0 * LOG2_E,
        ],
    );
    let logarithm = exponent.signed_to_float() + ratio * series;
    let ordinary = x
        .wrapping_sub(f32::MIN_POSITIVE)
        .unsigned_less(f32::INFINITY.to_bits() - f32::MIN_POSITIVE.to_bits());
    if ordinary.all() {
        return logarithm;
    }
    let with_extremes = ordinary.select(
        logarithm,
        x.less(f32::MIN_POSITIVE)
            .select(x.less(0.0) | f32::NEG_INFINITY, x),
    );
    let subnormal = x
        .wrapping_sub(1_u32)
        .unsigned_less(f32::MIN_POSITIVE.to_bits() - 1);
    or_by_lane(with_extremes, subnormal.not(), x, libm::log2f)
}

/// `base` to a power, given its `log2`. The powers 0, 1 and 2 are exact, so knowing them early
/// changes no bit.
#[inline(always)]
pub(crate) fn power<S: Simd>(base: Lanes<S>, exponent: Lanes<S>, logarithm: Lanes<S>) -> Lanes<S> {
    let general = exp2(logarithm * exponent);
    exponent.equal(0.0).select(
        1.0,
        exponent
            .equal(1.0)
            .select(base, exponent.equal(2.0).select(base * base, general)),
    )
}

/// The angle of the origin is 0.
#[inline(always)]
pub(crate) fn atan2<S: Simd>(y: Lanes<S>, x: Lanes<S>) -> Lanes<S> {
    let steep = x.abs().less(y.abs());
    let short = steep.select(x.abs(), y.abs());
    let long = steep.select(y.abs(), x.abs());
    // Halving both sides keeps their sum finite, and changes no angle.
    let scale = long.less(0.5 * f32::MAX).select(1.0, 0.5);
    let short = short * scale;
    let long = long * scale;
    // Measuring from the diagonal when that is nearer keeps the tangent below 0.42, where the
    // series is quick.
    let diagonal = (long * (SQRT_2 - 1.0)).less(short);
    let tangent = diagonal.select(short - long, short) / diagonal.select(short + long, long);
    let tangent = (short + long).equal(0.0).select(0.0, tangent);
    let terms = [
        1.0,
        -1.0 / 3.0,
        0.2,
        -1.0 / 7.0,
        1.0 / 9.0,
        -1.0 / 11.0,
        1.0 / 13.0,
        -1.0 / 15.0,
    ];
    let angle = tangent * polynomial(tangent * tangent, terms) + (diagonal & FRAC_PI_4);
    let angle = steep.select(x.filled(FRAC_PI_2) - angle, angle);
    x.less(0.0).select(x.filled(PI) - angle, angle) ^ (y & SIGN)
}
