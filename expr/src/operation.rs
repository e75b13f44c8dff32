//! The scalar operations that everything is made of. Each has its Rust and its WGSL side by side.
//!
//! An operation whose operands are all constants is folded and never printed. So a WGSL compiler,
//! which would use other arithmetic or refuse, has nothing to evaluate.

use crate::lower::{perlin_of_numbers, power_of_numbers};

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
    Add(a: f32, b: f32) = a + b, "{a} + {b}";
    Subtract(a: f32, b: f32) = a - b, "{a} - {b}";
    Multiply(a: f32, b: f32) = a * b, "{a} * {b}";
    Divide(a: f32, b: f32) = a / b, "{a} / {b}";
    Negate(a: f32) = -a, "-{a}";
    Abs(a: f32) = a.abs(), "abs({a})";
    Floor(a: f32) = libm::floorf(a), "floor({a})";
    // A GPU may fuse a product into `a - floor(a)`, and so leave a negative number.
    Fract(a: f32) = a - libm::floorf(a), "fract({a})";
    Ceil(a: f32) = libm::ceilf(a), "ceil({a})";
    Trunc(a: f32) = libm::truncf(a), "trunc({a})";
    // `f32::min` may give either zero for 0 and -0, which would differ between machines.
    Min(a: f32, b: f32) = if b < a || a.is_nan() { b } else { a }, "min({a}, {b})";
    Max(a: f32, b: f32) = if b > a || a.is_nan() { b } else { a }, "max({a}, {b})";
    Sqrt(a: f32) = libm::sqrtf(a), "sqrt({a})";
    Sin(a: f32) = libm::sinf(a), "sin({a})";
    Cos(a: f32) = libm::cosf(a), "cos({a})";
    Tan(a: f32) = libm::tanf(a), "tan({a})";
    Asin(a: f32) = libm::asinf(a), "asin({a})";
    Acos(a: f32) = libm::acosf(a), "acos({a})";
    Atan(a: f32) = libm::atanf(a), "atan({a})";
    // A GPU need not keep the sign of a zero, so adding 0 drops it here too.
    Atan2(y: f32, x: f32) = libm::atan2f(y + 0.0, x + 0.0), "ex_atan2({y}, {x})";
    Sinh(a: f32) = libm::sinhf(a), "sinh({a})";
    Cosh(a: f32) = libm::coshf(a), "cosh({a})";
    // Drivers divide two exponentials, which overflow long after the result has reached 1.
    Tanh(a: f32) = libm::tanhf(a), "tanh(clamp({a}, -10.0f, 10.0f))";
    Exp(a: f32) = libm::expf(a), "exp({a})";
    Exp2(a: f32) = libm::exp2f(a), "exp2({a})";
    Log(a: f32) = libm::logf(a), "log({a})";
    Log2(a: f32) = libm::log2f(a), "log2({a})";
    Log10(a: f32) = libm::log10f(a), "log2({a}) * 0.30103f";
    Power(a: f32, b: f32) = power_of_numbers(a, b), "ex_pow({a}, {b})";
    // The exponent is a positive fraction, so a negative base has no result on either side.
    FractionalPower(a: f32, b: f32) = libm::powf(a, b),
        "select(pow({a}, {b}), 0.0f, {a} == 0.0f)";
    Less(a: f32, b: f32) = a < b, "{a} < {b}";
    LessOrEqual(a: f32, b: f32) = a <= b, "{a} <= {b}";
    Equal(a: f32, b: f32) = a == b, "{a} == {b}";
    NotEqual(a: f32, b: f32) = a != b, "{a} != {b}";
    // `&&` and `||` would be branches.
    And(a: bool, b: bool) = a & b, "{a} & {b}";
    Or(a: bool, b: bool) = a | b, "{a} | {b}";
    Not(a: bool) = !a, "!{a}";
    Select(condition: bool, a: f32, b: f32) = if condition { a } else { b },
        "select({b}, {a}, {condition})";
    // A whole number as the bits of an `i32`. WGSL saturates at the last `f32` that an `i32` holds.
    Cell(a: f32) = (a as i32).min(2_147_483_520) as u32, "bitcast<u32>(i32({a}))";
    AddBits(a: u32, b: u32) = a.wrapping_add(b), "{a} + {b}";
    MultiplyBits(a: u32, b: u32) = a.wrapping_mul(b), "{a} * {b}";
    ShiftBits(a: u32, b: u32) = a.wrapping_shr(b), "{a} >> {b}";
    MaskBits(a: u32, b: u32) = a & b, "{a} & {b}";
    BitsAsNumber(a: u32) = a as i32 as f32, "f32(bitcast<i32>({a}))";
    Hash(a: u32) = texgraph_maths::hash(a), "ex_hash({a})";
    // Not yet clamped to 0..1. The WGSL function is in the kernels' prelude.
    Perlin(x: f32, y: f32) = perlin_of_numbers(x, y), "expr_perlin(vec2f({x}, {y}))";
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

/// What the 32 bits of an operand hold.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ScalarKind {
    Float,
    Bool,
    Bits,
}

/// The Rust type for a kind of scalar.
trait Word: Copy {
    const KIND: ScalarKind;

    fn from_word(word: u32) -> Self;

    fn to_word(self) -> u32;
}

impl Word for f32 {
    const KIND: ScalarKind = ScalarKind::Float;

    fn from_word(word: u32) -> Self {
        Self::from_bits(word)
    }

    fn to_word(self) -> u32 {
        self.to_bits()
    }
}

impl Word for bool {
    const KIND: ScalarKind = ScalarKind::Bool;

    fn from_word(word: u32) -> Self {
        word != 0
    }

    fn to_word(self) -> u32 {
        u32::from(self)
    }
}

impl Word for u32 {
    const KIND: ScalarKind = ScalarKind::Bits;

    fn from_word(word: u32) -> Self {
        word
    }

    fn to_word(self) -> u32 {
        self
    }
}
