//! Builds expressions with Rust's operators and with a function for each standard one.
//!
//! `+ - * / %` and `-` mean what they do in text, and `& | !` are `and`, `or` and `not`. As with
//! parsed text, types and names are checked when the expression is used.
//!
//! ```
//! use texgraph_expr::build::{sin, var};
//!
//! let wave = (var("x") + 1.0) * sin(var("time"));
//! assert_eq!(wave.to_string(), "(x + 1) * sin(time)");
//! ```

use std::ops;

use crate::syntax::{Literal, Operator, Term};
use crate::{Expr, Value};

/// A name for the caller, or an enclosing [`let_in`], to bind. Only an identifier prints as text
/// that parses back.
pub fn var(name: &str) -> Expr {
    Expr::join([], Term::Free(name.into()))
}

/// A number that keeps all the digits of an `f64`. An `f32` converts with [`Expr::from`].
pub fn number(number: f64) -> Expr {
    literal(number as f32, number)
}

/// The tree of a number's text, given the nearest `f32` and `f64` to it.
#[doc(hidden)]
pub fn literal(single: f32, double: f64) -> Expr {
    if single.is_nan() {
        return Expr::from(0.0) / 0.0;
    }
    let magnitude = Literal::new(single.abs(), double.abs());
    let magnitude = Expr::join([], Term::Number(magnitude));
    if single.is_sign_negative() {
        -magnitude
    } else {
        magnitude
    }
}

/// `left operator right`.
pub fn binary(operator: Operator, left: impl Into<Expr>, right: impl Into<Expr>) -> Expr {
    Expr::join([left.into(), right.into()], Term::Binary(operator))
}

/// A call of any function, such as a host's own, or a constructor with other arguments than single
/// numbers.
pub fn call(name: &str, arguments: impl IntoIterator<Item = Expr>) -> Expr {
    let arguments: Vec<_> = arguments.into_iter().collect();
    let term = Term::call(name, arguments.len());
    Expr::join(arguments, term)
}

/// `if condition then a else b`.
pub fn if_else(condition: impl Into<Expr>, a: impl Into<Expr>, b: impl Into<Expr>) -> Expr {
    Expr::join([condition.into(), a.into(), b.into()], Term::If)
}

/// `let name = value; body`.
pub fn let_in(name: &str, value: impl Into<Expr>, body: impl Into<Expr>) -> Expr {
    let mut body = body.into();
    // Capture the name wherever it is free in the body. `skip` counts the `let`s in between.
    let mut skip = 0;
    for node in &mut body.nodes {
        match &node.term {
            Term::Bind(_) => skip += 1,
            Term::Unbind => skip -= 1,
            Term::Free(free) if **free == *name => {
                node.term = Term::Local {
                    name: free.clone(),
                    skip,
                }
            }
            _ => {}
        }
    }
    let binding = Expr::join([value.into()], Term::Bind(name.into()));
    Expr::join([binding, body], Term::Unbind)
}

/// Declares a builder for each standard function.
macro_rules! functions {
    ($($name:ident($($argument:ident),*))*) => {$(
        #[doc = concat!("`", stringify!($name($($argument),*)), "`.")]
        pub fn $name($($argument: impl Into<Expr>),*) -> Expr {
            call(stringify!($name), [$($argument.into()),*])
        }
    )*};
}

functions! {
    pi() tau() e()
    sin(a) cos(a) tan(a) asin(a) acos(a) atan(a) atan2(y, x) sinh(a) cosh(a) tanh(a)
    exp(a) exp2(a) ln(a) log(a) log2(a) log10(a) pow(base, exponent) sqrt(a) inversesqrt(a)
    abs(a) sign(a) floor(a) ceil(a) round(a) trunc(a) fract(a)
    min(a, b) max(a, b) clamp(a, low, high) saturate(a) lerp(a, b, t) mix(a, b, t)
    step(edge, a) smoothstep(low, high, a) inverse_lerp(low, high, a)
    remap(a, low, high, new_low, new_high)
    noise(x, y) perlin(x, y) simplex(x, y) perlin3(x, y, z) simplex3(x, y, z) fbm(x, y, octaves)
    dot(a, b) cross(a, b) length(a) distance(a, b) normalize(a) any(a) all(a)
    color(red, green, blue) luminance(color) hash(a)
    vec2(x, y) vec3(x, y, z) vec4(x, y, z, w)
    mat2(first, second) mat3(first, second, third) mat4(first, second, third, fourth)
}

/// Declares a method for each operator that Rust's own cannot stand for.
macro_rules! methods {
    ($($name:ident $operator:ident $symbol:literal)*) => {$(
        #[doc = concat!("Builds `self ", $symbol, " other`.")]
        #[must_use]
        pub fn $name(self, other: impl Into<Self>) -> Self {
            Self::join([self, other.into()], Term::Binary(Operator::$operator))
        }
    )*};
}

impl Expr {
    methods! {
        pow Power "^"
        less Less "<"
        less_or_equal LessOrEqual "<="
        greater Greater ">"
        greater_or_equal GreaterOrEqual ">="
        equal Equal "=="
        not_equal NotEqual "!="
    }

    /// Builds a swizzle such as `self.xy`.
    #[must_use]
    pub fn swizzle(self, letters: &str) -> Self {
        Self::join([self], Term::Swizzle(letters.into()))
    }

    /// Builds `self[index]`: a vector's lane, or a matrix's column.
    #[must_use]
    pub fn element(self, index: usize) -> Self {
        Self::join([self], Term::Index(index))
    }
}

/// Implements Rust's operators, with an expression or a number on the left.
macro_rules! operators {
    ($($trait:ident::$method:ident => $operator:ident,)*) => {$(
        impl<T: Into<Expr>> ops::$trait<T> for Expr {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                Self::join([self, other.into()], Term::Binary(Operator::$operator))
            }
        }

        impl ops::$trait<Expr> for f32 {
            type Output = Expr;

            fn $method(self, other: Expr) -> Expr {
                Expr::from(self).$method(other)
            }
        }
    )*};
}

operators! {
    Add::add => Add,
    Sub::sub => Subtract,
    Mul::mul => Multiply,
    Div::div => Divide,
    Rem::rem => Remainder,
    BitAnd::bitand => And,
    BitOr::bitor => Or,
}

impl ops::Neg for Expr {
    type Output = Self;

    fn neg(self) -> Self {
        Self::join([self], Term::Negate)
    }
}

impl ops::Not for Expr {
    type Output = Self;

    fn not(self) -> Self {
        Self::join([self], Term::Not)
    }
}

impl From<f32> for Expr {
    /// Makes the tree that the number's text would: a negative one is a negation, and NaN is
    /// `0 / 0`.
    fn from(number: f32) -> Self {
        let as_written = format!("{number:e}").parse();
        literal(number, as_written.unwrap_or(f64::from(number)))
    }
}

impl From<Value> for Expr {
    fn from(value: Value) -> Self {
        if let Value::Float(number) = value {
            return number.into();
        }
        let constructor = value.value_type().to_string();
        call(
            &constructor,
            value.as_slice().iter().map(|&number| number.into()),
        )
    }
}

impl From<&Expr> for Expr {
    fn from(expr: &Expr) -> Self {
        expr.clone()
    }
}
