//! The scalar operations that everything is made of. Each has its Rust and its WGSL side by side.
//! The optional back ends match on them, in `native` and `lua`.
//!
//! An operation whose operands are all constants is folded and never printed. So a WGSL compiler,
//! which would use other arithmetic or refuse, has nothing to evaluate.

use crate::lower::{perlin_of_numbers, power_of_numbers};

/// The type of the table's numbers, except where it is read again for `f64`.
type Real = f32;

/// The last `f32` that an `i32` holds, which is where WGSL saturates.
pub(crate) const LAST_CELL: i32 = 2_147_483_520;

/// Declares [`Operation`] from rows of the form `Name(operands) = Rust, "WGSL";`.
macro_rules! operations {
    ($($variant:ident($($operand:ident: $type:ty),+) = $rust:expr, $wgsl:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) enum Operation {
            $($variant),*
        }

        impl Operation {
            /// The bits of the result, from those of the operands. It ignores any spare ones.
            #[inline]
            pub(crate) fn compute(self, words: [u32; 3]) -> u32 {
                type Maths = libm::Libm<Real>;
                match self {
                    $(Self::$variant => {
                        let [$($operand,)+ ..] = words;
                        $(let $operand = <$type>::from_word($operand.into());)+
                        Word::to_word($rust) as u32
                    })*
                }
            }

            /// Like [`compute`](Self::compute), in `f64`.
            pub(crate) fn compute_double(self, words: [u64; 3]) -> u64 {
                type Real = f64;
                type Maths = libm::Libm<Real>;
                match self {
                    $(Self::$variant => {
                        let [$($operand,)+ ..] = words;
                        $(let $operand = <$type>::from_word($operand);)+
                        Word::to_word($rust)
                    })*
                }
            }

            pub(crate) fn operand_kinds(self) -> &'static [ScalarKind] {
                match self {
                    $(Self::$variant => &[$(<$type>::KIND),+]),*
                }
            }

            /// Its WGSL. `spell` gives that of the operand at a position.
            pub(crate) fn wgsl(self, mut spell: impl FnMut(usize, ScalarKind) -> String) -> String {
                match self {
                    $(Self::$variant => {
                        let [$($operand,)+ ..] = [0, 1, 2];
                        $(let $operand = spell($operand, <$type>::KIND);)+
                        format!($wgsl, $($operand = $operand),+)
                    })*
                }
            }
        }
    };
}

operations! {
    Add(a: Real, b: Real) = a + b, "{a} + {b}";
    Subtract(a: Real, b: Real) = a - b, "{a} - {b}";
    Multiply(a: Real, b: Real) = a * b, "{a} * {b}";
    Divide(a: Real, b: Real) = a / b, "{a} / {b}";
    Negate(a: Real) = -a, "-{a}";
    Abs(a: Real) = a.abs(), "abs({a})";
    Floor(a: Real) = Maths::floor(a), "floor({a})";
    // A GPU may fuse a product into `a - floor(a)`, and so leave a negative number.
    Fract(a: Real) = a - Maths::floor(a), "fract({a})";
    Ceil(a: Real) = Maths::ceil(a), "ceil({a})";
    Trunc(a: Real) = Maths::trunc(a), "trunc({a})";
    // `f32::min` may give either zero for 0 and -0, which would differ between machines.
    Min(a: Real, b: Real) = if b < a || a.is_nan() { b } else { a }, "min({a}, {b})";
    Max(a: Real, b: Real) = if b > a || a.is_nan() { b } else { a }, "max({a}, {b})";
    Sqrt(a: Real) = Maths::sqrt(a), "sqrt({a})";
    Sin(a: Real) = Maths::sin(a), "sin({a})";
    Cos(a: Real) = Maths::cos(a), "cos({a})";
    Tan(a: Real) = Maths::tan(a), "tan({a})";
    Asin(a: Real) = Maths::asin(a), "asin({a})";
    Acos(a: Real) = Maths::acos(a), "acos({a})";
    Atan(a: Real) = Maths::atan(a), "atan({a})";
    // A GPU need not keep the sign of a zero, so adding 0 drops it here too.
    Atan2(y: Real, x: Real) = Maths::atan2(y + 0.0, x + 0.0), "ex_atan2({y}, {x})";
    Sinh(a: Real) = Maths::sinh(a), "sinh({a})";
    Cosh(a: Real) = Maths::cosh(a), "cosh({a})";
    // Drivers divide two exponentials, which overflow long after the result has reached 1.
    Tanh(a: Real) = Maths::tanh(a), "tanh(clamp({a}, -10.0f, 10.0f))";
    Exp(a: Real) = Maths::exp(a), "exp({a})";
    Exp2(a: Real) = Maths::exp2(a), "exp2({a})";
    Log(a: Real) = Maths::log(a), "log({a})";
    Log2(a: Real) = Maths::log2(a), "log2({a})";
    Log10(a: Real) = Maths::log10(a), "log2({a}) * 0.30103f";
    Power(a: Real, b: Real) = power_of_numbers(a, b).unwrap_or_else(|| Maths::pow(a, b)),
        "ex_pow({a}, {b})";
    // The exponent is a positive fraction, so a negative base has no result on either side.
    FractionalPower(a: Real, b: Real) = Maths::pow(a, b),
        "select(pow({a}, {b}), 0.0f, {a} == 0.0f)";
    Less(a: Real, b: Real) = a < b, "{a} < {b}";
    LessOrEqual(a: Real, b: Real) = a <= b, "{a} <= {b}";
    Equal(a: Real, b: Real) = a == b, "{a} == {b}";
    NotEqual(a: Real, b: Real) = a != b, "{a} != {b}";
    // `&&` and `||` would be branches.
    And(a: bool, b: bool) = a & b, "{a} & {b}";
    Or(a: bool, b: bool) = a | b, "{a} | {b}";
    Not(a: bool) = !a, "!{a}";
    Select(condition: bool, a: Real, b: Real) = if condition { a } else { b },
        "select({b}, {a}, {condition})";
    // A whole number as the bits of an `i32`.
    Cell(a: Real) = (a as i32).min(LAST_CELL) as u32, "bitcast<u32>(i32({a}))";
    AddBits(a: u32, b: u32) = a.wrapping_add(b), "{a} + {b}";
    MultiplyBits(a: u32, b: u32) = a.wrapping_mul(b), "{a} * {b}";
    ShiftBits(a: u32, b: u32) = a.wrapping_shr(b), "{a} >> {b}";
    MaskBits(a: u32, b: u32) = a & b, "{a} & {b}";
    BitsAsNumber(a: u32) = a as i32 as Real, "f32(bitcast<i32>({a}))";
    Hash(a: u32) = texgraph_maths::hash(a), "ex_hash({a})";
    // Not yet clamped to 0..1. The WGSL function is in the kernels' prelude.
    Perlin(x: Real, y: Real) = perlin_of_numbers(x, y), "expr_perlin(vec2f({x}, {y}))";
}

impl Operation {
    /// The text of the function that its WGSL calls, if the shader needs to be given one.
    pub(crate) fn helper(self) -> Option<&'static str> {
        match self {
            Self::Atan2 => Some(ATAN2),
            Self::Power => Some(POWER),
            Self::Hash => Some(HASH),
            _ => None,
        }
    }

    /// How many operations it counts for, with the function that it calls inlined.
    pub(crate) fn cost(self) -> usize {
        match self {
            Self::Atan2 => 9,
            Self::Power => 19,
            Self::Hash => 8,
            Self::Perlin => 110,
            _ => 1,
        }
    }
}

/// WGSL promises nothing on either axis.
const ATAN2: &str = "\
fn ex_atan2(y: f32, x: f32) -> f32 {
    let angle = select(atan2(y, x), select(1.5707964f, -1.5707964f, y < 0.0f), x == 0.0f);
    return select(angle, select(0.0f, 3.1415927f, x < 0.0f), y == 0.0f);
}
";

/// WGSL's `pow` is defined only for a positive base.
const POWER: &str = "\
fn ex_pow(a: f32, b: f32) -> f32 {
    let size = pow(select(a, abs(a), floor(b) == b), b);
    let negative = (a < 0.0f) & (floor(b * 0.5f) != b * 0.5f);
    let of_zero = select(select(0.0f, 1.0f, b == 0.0f), 1.0f / a, b < 0.0f);
    return select(select(size, -size, negative), of_zero, a == 0.0f);
}
";

const HASH: &str = texgraph_maths::hash_wgsl!("ex_hash");

/// The type in which numbers are computed. A word holds a number's bits, a condition or a hash.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Precision {
    Single,
    Double,
}

impl Precision {
    /// The word for the nearest number of this precision.
    pub(crate) fn word_for(self, number: f64) -> u64 {
        match self {
            Self::Single => (number as f32).to_word(),
            Self::Double => number.to_word(),
        }
    }

    pub(crate) fn number_in(self, word: u64) -> f64 {
        match self {
            Self::Single => f32::from_word(word).into(),
            Self::Double => f64::from_word(word),
        }
    }

    pub(crate) fn compute(self, operation: Operation, words: [u64; 3]) -> u64 {
        match self {
            Self::Single => operation.compute(words.map(|word| word as u32)).into(),
            Self::Double => operation.compute_double(words),
        }
    }
}

/// What the word of an operand holds.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ScalarKind {
    Float,
    Bool,
    Bits,
}

/// The Rust type for a kind of scalar.
trait Word: Copy {
    const KIND: ScalarKind;

    fn from_word(word: u64) -> Self;

    fn to_word(self) -> u64;
}

impl Word for f32 {
    const KIND: ScalarKind = ScalarKind::Float;

    fn from_word(word: u64) -> Self {
        Self::from_bits(word as u32)
    }

    fn to_word(self) -> u64 {
        self.to_bits().into()
    }
}

impl Word for f64 {
    const KIND: ScalarKind = ScalarKind::Float;

    fn from_word(word: u64) -> Self {
        Self::from_bits(word)
    }

    fn to_word(self) -> u64 {
        self.to_bits()
    }
}

impl Word for bool {
    const KIND: ScalarKind = ScalarKind::Bool;

    fn from_word(word: u64) -> Self {
        word != 0
    }

    fn to_word(self) -> u64 {
        self.into()
    }
}

impl Word for u32 {
    const KIND: ScalarKind = ScalarKind::Bits;

    fn from_word(word: u64) -> Self {
        word as Self
    }

    fn to_word(self) -> u64 {
        self.into()
    }
}
