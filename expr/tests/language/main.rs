//! The language as a caller sees it.

mod back_ends;
mod building;
mod dew;
mod errors;
mod familiar;
mod fields;
mod hosts;
mod limits;
#[cfg(feature = "test-with-mlua")]
mod lua;
mod meaning;
mod properties;
mod random;
mod recovery;
mod shader;
mod trees;
mod typed;

use texgraph_expr::{Error, Expr, Functions, Type, Value, Wgsl};

/// Names that every test may use.
const NAMES: [(&str, Value); 10] = [
    ("a", Value::Float(2.0)),
    ("b", Value::Float(3.0)),
    ("c", Value::Float(5.0)),
    ("zero", Value::Float(0.0)),
    ("u", Value::Vec2([0.25, -1.5])),
    ("v", Value::Vec3([1.0, 2.0, 3.0])),
    ("w", Value::Vec4([0.5, -2.0, 4.0, 1.0])),
    ("m", Value::Mat2([[1.0, 2.0], [3.0, 4.0]])),
    (
        "n",
        Value::Mat3([[0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [2.0, 0.0, 0.0]]),
    ),
    (
        "o",
        Value::Mat4([
            [1.0, 0.0, 0.0, 0.0],
            [0.0, 1.0, 0.0, 0.0],
            [0.0, 0.0, 1.0, 0.0],
            [7.0, 8.0, 9.0, 1.0],
        ]),
    ),
];

fn bound(name: &str) -> Option<Value> {
    let (_, value) = NAMES.into_iter().find(|&(known, _)| known == name)?;
    Some(value)
}

fn declared(name: &str) -> Option<(Type, String)> {
    bound(name).map(|value| (value.value_type(), name.to_owned()))
}

#[track_caller]
fn parse(source: &str) -> Expr {
    Expr::parse(source).unwrap_or_else(|error| panic!("{source}: {error}"))
}

#[track_caller]
fn to_wgsl(source: &str) -> Wgsl {
    parse(source)
        .to_wgsl(&Functions::default(), declared)
        .unwrap_or_else(|errors| panic!("{source}: {errors:?}"))
}

#[track_caller]
fn eval(source: &str) -> Value {
    parse(source)
        .eval(&Functions::default(), bound)
        .unwrap_or_else(|errors| panic!("{source}: {errors:?}"))
}

/// Everything that stops a text from becoming WGSL.
fn errors(source: &str, functions: &Functions) -> Vec<Error> {
    match Expr::parse(source) {
        Ok(expr) => expr.to_wgsl(functions, declared).err().unwrap_or_default(),
        Err(error) => vec![error],
    }
}

/// The bits of a value, with all NaNs alike.
fn bits(numbers: &[f32]) -> Vec<u32> {
    numbers
        .iter()
        .map(|number| {
            if number.is_nan() {
                u32::MAX
            } else {
                number.to_bits()
            }
        })
        .collect()
}

fn close(left: &[f32], right: &[f32]) -> bool {
    let near =
        |(a, b): (&f32, &f32)| a == b || (a - b).abs() <= 1e-5 * a.abs().min(b.abs()).max(1.0);
    left.len() == right.len() && left.iter().zip(right).all(near)
}
