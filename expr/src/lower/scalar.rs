//! The operators and functions of single numbers, spelt to avoid what WGSL leaves undefined.

use std::f64::consts::{E, PI, TAU};

use super::machine::{Float, Machine, Scalar};
use super::noise;
use crate::builtin::ScalarFunction;
use crate::operation::{Operation, Precision};
use crate::syntax::Operator;

/// The largest whole exponent that is worked by multiplying.
const MAX_MULTIPLIED_EXPONENT: f64 = 16.0;

#[inline]
pub(super) fn operator<'a, M: Machine>(
    operator: Operator,
    a: Scalar<'a, M>,
    b: Scalar<'a, M>,
) -> Scalar<'a, M> {
    match operator {
        Operator::Add => a + b,
        Operator::Subtract => a - b,
        Operator::Multiply => a * b,
        Operator::Divide => a / b,
        Operator::Remainder => remainder(a, b),
        Operator::Power => power(a, b),
        Operator::Less => a.less(b).indicator(),
        Operator::Greater => b.less(a).indicator(),
        Operator::LessOrEqual => a.less_or_equal(b).indicator(),
        Operator::GreaterOrEqual => b.less_or_equal(a).indicator(),
        Operator::Equal => a.binary(Operation::Equal, b).indicator(),
        Operator::NotEqual => a.binary(Operation::NotEqual, b).indicator(),
        Operator::And => a.truth().binary(Operation::And, b.truth()).indicator(),
        Operator::Or => a.truth().binary(Operation::Or, b.truth()).indicator(),
    }
}

pub(super) fn function<'a, M: Machine>(
    machine: &'a M,
    function: ScalarFunction,
    argument: impl Fn(usize) -> Scalar<'a, M>,
) -> Scalar<'a, M> {
    use ScalarFunction as Function;
    let number = |number| Scalar::new(machine, number);
    let unary = |operation| argument(0).unary(operation);
    match function {
        Function::Pi => number(PI),
        Function::Tau => number(TAU),
        Function::E => number(E),
        Function::Sin => unary(Operation::Sin),
        Function::Cos => unary(Operation::Cos),
        Function::Tan => unary(Operation::Tan),
        Function::Asin => unary(Operation::Asin),
        Function::Acos => unary(Operation::Acos),
        Function::Atan => unary(Operation::Atan),
        Function::Atan2 => argument(0).binary(Operation::Atan2, argument(1)),
        Function::Sinh => unary(Operation::Sinh),
        Function::Cosh => unary(Operation::Cosh),
        Function::Tanh => unary(Operation::Tanh),
        Function::Exp => unary(Operation::Exp),
        Function::Exp2 => unary(Operation::Exp2),
        Function::Log => unary(Operation::Log),
        Function::Log2 => unary(Operation::Log2),
        Function::Log10 => unary(Operation::Log10),
        Function::Pow => power(argument(0), argument(1)),
        Function::Sqrt => unary(Operation::Sqrt),
        Function::InverseSqrt => number(1.0) / unary(Operation::Sqrt),
        Function::Abs => unary(Operation::Abs),
        Function::Sign => sign(argument(0)),
        Function::Floor => unary(Operation::Floor),
        Function::Ceil => unary(Operation::Ceil),
        Function::Round => round(argument(0)),
        Function::Trunc => unary(Operation::Trunc),
        Function::Fract => unary(Operation::Fract),
        Function::Min => argument(0).min(argument(1)),
        Function::Max => argument(0).max(argument(1)),
        Function::Clamp => argument(0).max(argument(1)).min(argument(2)),
        Function::Saturate => argument(0).saturate(),
        Function::Mix => argument(0).mix(argument(1), argument(2)),
        Function::Step => argument(1).less(argument(0)).select_numbers(0.0, 1.0),
        Function::Smoothstep => smoothstep(argument(0), argument(1), argument(2)),
        Function::InverseLerp => inverse_lerp(argument(0), argument(1), argument(2)),
        Function::Remap => {
            let share = inverse_lerp(argument(1), argument(2), argument(0));
            argument(3).mix(argument(4), share)
        }
        Function::Noise => noise::value([argument(0), argument(1)]),
        Function::Perlin => noise::perlin([argument(0), argument(1)]),
        Function::Perlin3 => noise::perlin([argument(0), argument(1), argument(2)]),
        Function::Simplex => noise::simplex([argument(0), argument(1)]),
        Function::Simplex3 => noise::simplex([argument(0), argument(1), argument(2)]),
        Function::Fbm => noise::fbm([argument(0), argument(1)], round(argument(2))),
    }
}

fn sign<M: Machine>(a: Scalar<'_, M>) -> Scalar<'_, M> {
    let zero = a.number(0.0);
    a.less(zero)
        .select(a.number(-1.0), zero.less(a).indicator())
}

/// Halves go away from zero, where WGSL's go to even.
fn round<M: Machine>(a: Scalar<'_, M>) -> Scalar<'_, M> {
    // Adding a whole half would carry 0.49999997 up to 1.
    let nearly_half = match a.machine.precision() {
        Precision::Single => 0.5_f32.next_down().into(),
        Precision::Double => 0.5_f64.next_down(),
    };
    let is_negative = a.less(a.number(0.0));
    (a + is_negative.select_numbers(-nearly_half, nearly_half)).trunc()
}

fn inverse_lerp<'a, M: Machine>(
    low: Scalar<'a, M>,
    high: Scalar<'a, M>,
    a: Scalar<'a, M>,
) -> Scalar<'a, M> {
    (a - low) / (high - low)
}

/// Equal edges make a hard step.
fn smoothstep<'a, M: Machine>(
    low: Scalar<'a, M>,
    high: Scalar<'a, M>,
    a: Scalar<'a, M>,
) -> Scalar<'a, M> {
    let hard_step = low.less(a).indicator();
    let edges_are_equal = low.binary(Operation::Equal, high);
    let t = edges_are_equal.select(hard_step, inverse_lerp(low, high, a).saturate());
    t * t * (a.number(3.0) - t * 2.0)
}

fn remainder<'a, M: Machine>(a: Scalar<'a, M>, b: Scalar<'a, M>) -> Scalar<'a, M> {
    let rest = a - b * (a / b).trunc();
    // A GPU may divide 6 by 3 and fall just short of 2, which would leave a whole divisor over.
    let fell_short = b.abs().less_or_equal(rest.abs());
    fell_short.select(a.number(0.0), rest)
}

/// A known exponent picks the cheapest form that is right for it.
fn power<'a, M: Machine>(base: Scalar<'a, M>, exponent: Scalar<'a, M>) -> Scalar<'a, M> {
    if let Some(known) = exponent.known() {
        if let Some(product) = multiplied_power(base, known) {
            return product;
        }
        if known > 0.0 && !is_whole(known) {
            return base.binary(Operation::FractionalPower, exponent);
        }
    }
    base.binary(Operation::Power, exponent)
}

/// What [`power`] gives when it knows the exponent, if it multiplies. [`Operation::Power`] must give
/// the same bits.
pub(crate) fn power_of_numbers<F: Float>(base: F, exponent: F) -> Option<F> {
    let machine = F::Evaluator::default();
    let product = multiplied_power(Scalar::new(&machine, base.into()), exponent.into())?;
    product.known().map(F::nearest)
}

/// A power by repeated squaring, if the exponent is small and whole.
fn multiplied_power<M: Machine>(base: Scalar<'_, M>, exponent: f64) -> Option<Scalar<'_, M>> {
    if exponent.abs() > MAX_MULTIPLIED_EXPONENT || !is_whole(exponent) {
        return None;
    }
    let count = exponent.abs() as u32;
    if count == 0 {
        return Some(base.number(1.0));
    }
    let mut product = base;
    for bit in (0..count.ilog2()).rev() {
        product = product * product;
        if count & (1 << bit) != 0 {
            product = product * base;
        }
    }
    if exponent < 0.0 {
        product = base.number(1.0) / product;
    }
    Some(product)
}

fn is_whole(number: f64) -> bool {
    libm::trunc(number) == number
}
