//! The operators and functions of single numbers, spelt so as to avoid what WGSL leaves undefined.

use std::f32::consts::{E, PI, TAU};

use super::machine::{Evaluator, Machine, Scalar};
use super::noise;
use crate::builtin::ScalarFunction;
use crate::operation::Operation;
use crate::syntax::Operator;

/// The largest whole exponent that is worked by multiplying.
const MAX_MULTIPLIED_EXPONENT: f32 = 16.0;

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
        Operator::LessOrEqual => a.binary(Operation::LessOrEqual, b).indicator(),
        Operator::GreaterOrEqual => b.binary(Operation::LessOrEqual, a).indicator(),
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
    let share =
        |low, high, value| (argument(value) - argument(low)) / (argument(high) - argument(low));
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
        Function::Sign => argument(0)
            .less(number(0.0))
            .select(number(-1.0), number(0.0).less(argument(0)).indicator()),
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
        Function::Step => argument(1)
            .less(argument(0))
            .select(number(0.0), number(1.0)),
        Function::Smoothstep => {
            let hard_edge = argument(0).less(argument(2)).indicator();
            let t = argument(0)
                .binary(Operation::Equal, argument(1))
                .select(hard_edge, share(0, 1, 2).saturate());
            t * t * (number(3.0) - t * 2.0)
        }
        Function::InverseLerp => share(0, 1, 2),
        Function::Remap => argument(3).mix(argument(4), share(1, 2, 0)),
        Function::Noise => noise::value([argument(0), argument(1)]),
        Function::Perlin => noise::perlin([argument(0), argument(1)]),
        Function::Perlin3 => noise::perlin([argument(0), argument(1), argument(2)]),
        Function::Simplex => noise::simplex([argument(0), argument(1)]),
        Function::Simplex3 => noise::simplex([argument(0), argument(1), argument(2)]),
        Function::Fbm => noise::fbm([argument(0), argument(1)], round(argument(2))),
    }
}

/// Halves go away from zero, where WGSL's go to even. Adding a whole half would carry 0.49999997 up to 1.
fn round<M: Machine>(a: Scalar<'_, M>) -> Scalar<'_, M> {
    let half = 0.5_f32.next_down();
    (a + a
        .less(a.number(0.0))
        .select(a.number(-half), a.number(half)))
    .unary(Operation::Trunc)
}

/// A GPU may divide 6 by 3 and fall just short of 2, which would leave a whole divisor over.
fn remainder<'a, M: Machine>(a: Scalar<'a, M>, b: Scalar<'a, M>) -> Scalar<'a, M> {
    let rest = a - b * (a / b).unary(Operation::Trunc);
    b.unary(Operation::Abs)
        .binary(Operation::LessOrEqual, rest.unary(Operation::Abs))
        .select(a.number(0.0), rest)
}

fn power<'a, M: Machine>(base: Scalar<'a, M>, exponent: Scalar<'a, M>) -> Scalar<'a, M> {
    let Some(known) = exponent.known() else {
        return base.binary(Operation::Power, exponent);
    };
    multiplied_power(base, known).unwrap_or_else(|| {
        let is_positive_fraction = known > 0.0 && libm::truncf(known) != known;
        base.binary(
            if is_positive_fraction {
                Operation::FractionalPower
            } else {
                Operation::Power
            },
            exponent,
        )
    })
}

/// Gives the same bits as `power`, whether or not that knew the exponent.
pub(crate) fn power_of_numbers(base: f32, exponent: f32) -> f32 {
    let multiplied =
        multiplied_power(Scalar::new(&Evaluator, base), exponent).and_then(Scalar::known);
    multiplied.unwrap_or_else(|| libm::powf(base, exponent))
}

fn multiplied_power<M: Machine>(base: Scalar<'_, M>, exponent: f32) -> Option<Scalar<'_, M>> {
    if exponent.abs() > MAX_MULTIPLIED_EXPONENT || libm::truncf(exponent) != exponent {
        return None;
    }
    let count = exponent.abs() as u32;
    let Some(top_bit) = count.checked_ilog2() else {
        return Some(base.number(1.0));
    };
    let mut product = base;
    for bit in (0..top_bit).rev() {
        product = product * product;
        if count & (1 << bit) != 0 {
            product = product * base;
        }
    }
    Some(if exponent < 0.0 {
        base.number(1.0) / product
    } else {
        product
    })
}
