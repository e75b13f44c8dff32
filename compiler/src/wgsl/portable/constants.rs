//! Constant arguments that browsers check and naga does not.
//!
//! naga folds most constant expressions, and refuses the same ones as browsers do. It leaves a few
//! functions for the device, and never looks at the constant arguments of a call that also has
//! others. One pass over a function's expressions works out what is left, and checks each call as
//! it goes.

use super::{Refusal, range_of};
use crate::wgsl::check::Checked;
use naga::valid::FunctionInfo;
use naga::{
    BinaryOperator, Expression, Handle, Literal, MathFunction, Module, ScalarKind, TypeInner,
};

const LARGEST_HALF: f64 = 65_504.0;
const LARGEST_EXPONENT: f64 = 128.0;
const WORD_BITS: f64 = 32.0;
const USE_LET: &str = "or give an argument a name with `let`, which makes it no constant";

/// The lanes of a number or a vector. An `f64` holds any 32-bit number exactly.
type Lanes = Vec<f64>;

pub(super) fn check(checked: &Checked, refusals: &mut Vec<Refusal>) {
    for (function, info) in checked.own_functions() {
        check_function(&checked.module, function, info, refusals);
    }
}

fn check_function(
    module: &Module,
    function: &naga::Function,
    info: &FunctionInfo,
    refusals: &mut Vec<Refusal>,
) {
    let kind_of =
        |handle: Handle<Expression>| info[handle].ty.inner_with(&module.types).scalar_kind();
    // The value of each expression so far, if it is a constant. Operands come before their users.
    let mut known: Vec<Option<Lanes>> = Vec::with_capacity(function.expressions.len());
    for (handle, expression) in function.expressions.iter() {
        let operand = |handle: Handle<Expression>| known[handle.index()].as_deref();
        let is_float = kind_of(handle) == Some(ScalarKind::Float);

        // Work out its value.
        let mut value = match *expression {
            Expression::As {
                expr,
                kind,
                convert: None,
            } => match (operand(expr), kind_of(expr)) {
                (Some(lanes), Some(from)) => Some(bitcast(lanes, from, kind)),
                _ => None,
            },
            Expression::Binary { .. } | Expression::Math { .. } if is_float => {
                compute(expression, operand)
            }
            _ => construct(module, expression, |handle| operand(handle).map(Vec::from)),
        };

        // Check its arguments, and then its value.
        let span = range_of(function.expressions.get_span(handle));
        if let Some((what, help)) = bad_arguments(expression, is_float, operand) {
            refusals.push(Refusal::new(what, format!("{help}, {USE_LET}"), span));
        } else if value.iter().flatten().any(|lane| !lane.is_finite()) {
            let what = "a constant that is infinite or not a number";
            let help = "use a finite number, of which the largest is `3.4028234e38`";
            refusals.push(Refusal::new(what, format!("{help}, {USE_LET}"), span));
            // What is computed from it needs no warning of its own.
            value = None;
        }

        // What a `let` names is never a constant to WGSL, though naga keeps it as the same literal.
        if function.named_expressions.contains_key(&handle) {
            value = None;
        }
        known.push(value);
    }
}

/// What is wrong with an operation's constant arguments, and what to write instead.
fn bad_arguments<'a>(
    expression: &Expression,
    is_float: bool,
    operand: impl Fn(Handle<Expression>) -> Option<&'a [f64]>,
) -> Option<(&'static str, &'static str)> {
    use BinaryOperator::{Divide, Modulo, ShiftLeft, ShiftRight};
    use MathFunction::{
        Clamp, ExtractBits, InsertBits, Ldexp, Pack2x16float, QuantizeToF16, SmoothStep,
    };

    let any = |handle, is_bad: fn(f64) -> bool| {
        operand(handle).is_some_and(|lanes| lanes.iter().copied().any(is_bad))
    };
    let any_pair = |first, second, is_bad: fn(f64, f64) -> bool| {
        let both = operand(first).zip(operand(second));
        both.is_some_and(|(first, second)| {
            first
                .iter()
                .zip(second)
                .any(|(&first, &second)| is_bad(first, second))
        })
    };
    Some(match *expression {
        Expression::Math {
            fun: Clamp,
            arg1: Some(low),
            arg2: Some(high),
            ..
        } if any_pair(low, high, |low, high| low > high) => (
            "a `clamp` whose low bound is above its high one",
            "put the lower bound first",
        ),
        Expression::Math {
            fun: SmoothStep,
            arg: low,
            arg1: Some(high),
            ..
        } if any_pair(low, high, |low, high| low == high) => (
            "a `smoothstep` whose edges are equal",
            "write `step(edge, value)`",
        ),
        Expression::Math {
            fun: ExtractBits,
            arg1: Some(offset),
            arg2: Some(count),
            ..
        }
        | Expression::Math {
            fun: InsertBits,
            arg2: Some(offset),
            arg3: Some(count),
            ..
        } if any_pair(offset, count, |offset, count| offset + count > WORD_BITS) => {
            ("a run of bits that ends past bit 32", "lower the count")
        }
        Expression::Math {
            fun: Ldexp,
            arg1: Some(exponent),
            ..
        } if any(exponent, |exponent| exponent > LARGEST_EXPONENT) => (
            "an `ldexp` whose exponent is above 128",
            "lower the exponent",
        ),
        Expression::Math {
            fun: QuantizeToF16 | Pack2x16float,
            arg,
            ..
        } if any(arg, |number| number.abs() > LARGEST_HALF) => (
            "a constant that 16 bits cannot hold",
            "keep it within 65504",
        ),
        Expression::Binary {
            op: Divide | Modulo,
            right,
            ..
        } if !is_float && any(right, |divisor| divisor == 0.0) => (
            "dividing an integer by a constant zero",
            "change the divisor",
        ),
        Expression::Binary {
            op: ShiftLeft | ShiftRight,
            right,
            ..
        } if any(right, |bits| bits >= WORD_BITS) => {
            ("a shift by 32 bits or more", "shift by 31 at most")
        }
        _ => return None,
    })
}

/// A value that is written out, rather than computed.
fn construct(
    module: &Module,
    expression: &Expression,
    operand: impl Fn(Handle<Expression>) -> Option<Lanes>,
) -> Option<Lanes> {
    let lanes_of = |ty| match module.types[ty].inner {
        TypeInner::Scalar(_) => Some(1),
        TypeInner::Vector { size, .. } => Some(size as usize),
        _ => None,
    };
    match *expression {
        Expression::Literal(Literal::F32(number)) => Some(vec![number.into()]),
        Expression::Literal(Literal::I32(number)) => Some(vec![number.into()]),
        Expression::Literal(Literal::U32(number)) => Some(vec![number.into()]),
        Expression::ZeroValue(ty) => Some(vec![0.0; lanes_of(ty)?]),
        Expression::Splat { size, value } => Some(operand(value)?.repeat(size as usize)),
        Expression::Compose { ty, ref components } if lanes_of(ty).is_some() => {
            let parts: Option<Vec<Lanes>> = components.iter().map(|&part| operand(part)).collect();
            Some(parts?.concat())
        }
        Expression::Constant(constant) => global(module, module.constants[constant].init),
        _ => None,
    }
}

fn global(module: &Module, handle: Handle<Expression>) -> Option<Lanes> {
    construct(module, &module.global_expressions[handle], |part| {
        global(module, part)
    })
}

fn bitcast(lanes: &[f64], from: ScalarKind, to: ScalarKind) -> Lanes {
    let convert = |&lane: &f64| {
        let word = if from == ScalarKind::Float {
            (lane as f32).to_bits()
        } else {
            lane as i64 as u32
        };
        match to {
            ScalarKind::Float => f64::from(f32::from_bits(word)),
            ScalarKind::Sint => f64::from(word as i32),
            _ => f64::from(word),
        }
    };
    lanes.iter().map(convert).collect()
}

/// The float operations that naga does not fold, and those that may turn their results into
/// infinity or NaN.
fn compute<'a>(
    expression: &Expression,
    operand: impl Fn(Handle<Expression>) -> Option<&'a [f64]>,
) -> Option<Lanes> {
    // A formula of fewer than three operands is given one of them again, and ignores it.
    let (formula, [a, b, c]) = match *expression {
        Expression::Binary { op, left, right } => (operator_formula(op)?, [left, right, right]),
        Expression::Math {
            fun,
            arg,
            arg1,
            arg2,
            ..
        } => {
            let handles = [arg, arg1.unwrap_or(arg), arg2.unwrap_or(arg)];
            (function_formula(fun)?, handles)
        }
        _ => return None,
    };
    let operands = [operand(a)?, operand(b)?, operand(c)?];

    let mut result = Lanes::new();
    for lane in 0..operands.iter().map(|lanes| lanes.len()).max()? {
        // A number beside a vector is repeated.
        let arguments = operands.map(|lanes| lanes[lane % lanes.len()]);
        result.push(f64::from(formula(arguments) as f32));
    }
    Some(result)
}

/// One lane of a result, from that lane of each operand.
type Formula = fn([f64; 3]) -> f64;

fn operator_formula(operator: BinaryOperator) -> Option<Formula> {
    Some(match operator {
        BinaryOperator::Add => |[a, b, _]| a + b,
        BinaryOperator::Subtract => |[a, b, _]| a - b,
        BinaryOperator::Multiply => |[a, b, _]| a * b,
        BinaryOperator::Divide => |[a, b, _]| a / b,
        _ => return None,
    })
}

fn function_formula(function: MathFunction) -> Option<Formula> {
    Some(match function {
        MathFunction::Mix => |[a, b, share]| a * (1.0 - share) + b * share,
        MathFunction::SmoothStep => |[low, high, a]| {
            let share = ((a - low) / (high - low)).clamp(0.0, 1.0);
            share * share * (3.0 - 2.0 * share)
        },
        MathFunction::Ldexp => |[a, exponent, _]| a * exponent.exp2(),
        MathFunction::Sqrt => |[a, ..]| a.sqrt(),
        MathFunction::InverseSqrt => |[a, ..]| 1.0 / a.sqrt(),
        MathFunction::Log => |[a, ..]| a.ln(),
        MathFunction::Exp => |[a, ..]| a.exp(),
        MathFunction::Acos => |[a, ..]| a.acos(),
        MathFunction::Asin => |[a, ..]| a.asin(),
        MathFunction::Acosh => |[a, ..]| a.acosh(),
        MathFunction::Atanh => |[a, ..]| a.atanh(),
        _ => return None,
    })
}
