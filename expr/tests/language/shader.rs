//! Validates generated WGSL with naga, and interprets naga's IR as the most careless device that
//! WGSL allows.

use naga::{
    BinaryOperator, Expression, Function, Literal, MathFunction, Module, ScalarKind, Statement,
    UnaryOperator,
};
use texgraph_expr::{Value, Wgsl};

use crate::NAMES;

#[derive(Clone, Debug)]
enum Datum {
    Float(f32),
    Bits(u32),
    Bool(bool),
    List(Vec<Datum>),
}

/// The numbers that the WGSL gives, with [`NAMES`] bound.
pub(crate) fn run(wgsl: &Wgsl) -> Vec<f32> {
    run_each(wgsl, &[NAMES.to_vec()]).remove(0)
}

/// The numbers that the WGSL gives for each case. All the cases have the same names and types.
pub(crate) fn run_each(wgsl: &Wgsl, cases: &[Vec<(&str, Value)>]) -> Vec<Vec<f32>> {
    let parameters: String = cases[0]
        .iter()
        .map(|(name, value)| format!("{name}: {}, ", value.value_type().wgsl()))
        .collect();
    let source = format!(
        "{}fn main({parameters}) -> {} {{\n{}return {};\n}}",
        wgsl.helpers(),
        wgsl.result_type().wgsl(),
        wgsl.statements(),
        wgsl.result()
    );
    let module = naga::front::wgsl::parse_str(&source)
        .unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source)));
    naga::valid::Validator::new(
        naga::valid::ValidationFlags::all(),
        naga::valid::Capabilities::empty(),
    )
    .validate(&module)
    .unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source)));
    let (_, main) = module
        .functions
        .iter()
        .find(|(_, function)| function.name.as_deref() == Some("main"))
        .unwrap();
    let run_case = |case: &Vec<(&str, Value)>| {
        let arguments: Vec<_> = case.iter().map(|&(_, value)| datum(value)).collect();
        numbers(&call(&module, main, &arguments))
    };
    cases.iter().map(run_case).collect()
}

fn datum(value: Value) -> Datum {
    let list = |numbers: &[f32]| Datum::List(numbers.iter().copied().map(Datum::Float).collect());
    match value {
        Value::Float(number) => Datum::Float(number),
        Value::Mat2(_) | Value::Mat3(_) | Value::Mat4(_) => Datum::List(
            value
                .as_slice()
                .chunks(value.as_slice().len().isqrt())
                .map(list)
                .collect(),
        ),
        _ => list(value.as_slice()),
    }
}

fn numbers(datum: &Datum) -> Vec<f32> {
    match datum {
        Datum::Float(number) => vec![*number],
        Datum::List(items) => items.iter().flat_map(numbers).collect(),
        other => panic!("{other:?} is not a number"),
    }
}

/// The code has no branches, so its expressions can simply be computed in order.
fn call(module: &Module, function: &Function, arguments: &[Datum]) -> Datum {
    use Datum::{Bits, Bool, Float, List};
    let mut data: Vec<Datum> = Vec::new();
    let mut calls = Vec::new();
    let mut returned = None;
    for statement in function.body.iter() {
        match statement {
            Statement::Emit(_) => {}
            Statement::Call { arguments, .. } => calls.push(arguments),
            Statement::Return { value } => returned = *value,
            other => panic!("{other:?} is not straight-line code"),
        }
    }
    let mut calls = calls.into_iter();
    for (_, expression) in function.expressions.iter() {
        let get = |handle: &naga::Handle<Expression>| data[handle.index()].clone();
        data.push(match expression {
            Expression::Literal(Literal::F32(number)) => Float(*number),
            Expression::Literal(Literal::U32(bits)) => Bits(*bits),
            Expression::FunctionArgument(index) => arguments[*index as usize].clone(),
            Expression::Compose { components, .. } => List(components.iter().map(get).collect()),
            Expression::AccessIndex { base, index } => match get(base) {
                List(items) => items[*index as usize].clone(),
                other => panic!("{other:?} cannot be indexed"),
            },
            Expression::CallResult(called) => call(
                module,
                &module.functions[*called],
                &calls.next().unwrap().iter().map(get).collect::<Vec<_>>(),
            ),
            Expression::Select {
                condition,
                accept,
                reject,
            } => get(if matches!(get(condition), Bool(true)) {
                accept
            } else {
                reject
            }),
            Expression::Unary { op, expr } => match (op, get(expr)) {
                (UnaryOperator::Negate, Float(a)) => Float(-a),
                (UnaryOperator::LogicalNot, Bool(a)) => Bool(!a),
                other => panic!("{other:?}"),
            },
            Expression::Binary { op, left, right } => binary(*op, get(left), get(right)),
            Expression::As {
                expr,
                kind,
                convert,
            } => match (get(expr), kind, convert) {
                (Float(a), ScalarKind::Sint, Some(_)) => {
                    Bits(a.clamp(-2_147_483_648.0, 2_147_483_520.0) as i32 as u32)
                }
                (Bits(a), ScalarKind::Float, Some(_)) => Float(a as i32 as f32),
                (Bits(a), ScalarKind::Float, None) => Float(f32::from_bits(a)),
                (Bits(a), _, None) => Bits(a),
                other => panic!("{other:?}"),
            },
            Expression::Math {
                fun,
                arg,
                arg1,
                arg2,
                ..
            } => Float(math(
                *fun,
                [Some(*arg), *arg1, *arg2].map(|arg| arg.map_or(0.0, |arg| numbers(&get(&arg))[0])),
            )),
            other => panic!("{other:?}"),
        });
    }
    data[returned.unwrap().index()].clone()
}

fn binary(operator: BinaryOperator, left: Datum, right: Datum) -> Datum {
    use BinaryOperator::*;
    use Datum::{Bits, Bool, Float};
    match (operator, left, right) {
        (Add, Float(a), Float(b)) => Float(a + b),
        (Subtract, Float(a), Float(b)) => Float(a - b),
        (Multiply, Float(a), Float(b)) => Float(a * b),
        (Divide, Float(a), Float(b)) => Float(a / b),
        (Less, Float(a), Float(b)) => Bool(a < b),
        (LessEqual, Float(a), Float(b)) => Bool(a <= b),
        (Equal, Float(a), Float(b)) => Bool(a == b),
        (NotEqual, Float(a), Float(b)) => Bool(a != b),
        (And, Bool(a), Bool(b)) => Bool(a & b),
        (InclusiveOr, Bool(a), Bool(b)) => Bool(a | b),
        (Add, Bits(a), Bits(b)) => Bits(a.wrapping_add(b)),
        (Multiply, Bits(a), Bits(b)) => Bits(a.wrapping_mul(b)),
        (And, Bits(a), Bits(b)) => Bits(a & b),
        (ExclusiveOr, Bits(a), Bits(b)) => Bits(a ^ b),
        (ShiftRight, Bits(a), Bits(b)) => Bits(a >> b),
        other => panic!("{other:?}"),
    }
}

fn math(function: MathFunction, [a, b, c]: [f32; 3]) -> f32 {
    use MathFunction::*;
    match function {
        // WGSL leaves these undefined.
        Pow if a <= 0.0 => f32::NAN,
        Atan2 if a == 0.0 || b == 0.0 => f32::NAN,
        Tanh => a.sinh() / a.cosh(),
        Pow => a.powf(b),
        Atan2 => a.atan2(b),
        Abs => a.abs(),
        Floor => a.floor(),
        Ceil => a.ceil(),
        Trunc => a.trunc(),
        Min => a.min(b),
        Max => a.max(b),
        Clamp => a.clamp(b, c),
        Sqrt => a.sqrt(),
        Sin => a.sin(),
        Cos => a.cos(),
        Fract => a - a.floor(),
        Tan => a.tan(),
        Asin => a.asin(),
        Acos => a.acos(),
        Atan => a.atan(),
        Sinh => a.sinh(),
        Cosh => a.cosh(),
        Exp => a.exp(),
        Exp2 => a.exp2(),
        Log => a.ln(),
        Log2 => a.log2(),
        other => panic!("{other:?}"),
    }
}
