//! The scalar operations that everything is made of. Each has its Rust meaning and its WGSL on one line.
//!
//! An operation whose operands are all constants is folded and never printed, so a WGSL compiler, which would use other
//! arithmetic or refuse, has nothing to evaluate.

/// What the 32 bits of an operand hold.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sort {
    Float,
    Bool,
    Bits,
}

/// A WGSL function that an operation calls.
pub(crate) struct Helper {
    pub(crate) source: &'static str,
    /// How many operations it counts for.
    pub(crate) cost: usize,
}

trait Word: Copy {
    const SORT: Sort;
    fn from_word(word: u32) -> Self;
    fn word(self) -> u32;
}

macro_rules! words {
    ($($type:ty: $sort:ident, $from:expr, $into:expr;)*) => {$(
        impl Word for $type {
            const SORT: Sort = Sort::$sort;

            fn from_word(word: u32) -> Self {
                $from(word)
            }

            fn word(self) -> u32 {
                $into(self)
            }
        }
    )*};
}

words! {
    f32: Float, f32::from_bits, f32::to_bits;
    bool: Bool, |word| word != 0, u32::from;
    u32: Bits, std::convert::identity, std::convert::identity;
}

macro_rules! operations {
    ($($variant:ident($($operand:ident: $type:ty),+) = $rust:expr, $wgsl:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum Operation {
            $($variant),*
        }

        impl Operation {
            #[inline]
            pub(crate) fn compute(self, words: [u32; 3]) -> u32 {
                match self {
                    $(Self::$variant => {
                        let [$($operand,)+ ..] = words;
                        $(let $operand = <$type>::from_word($operand);)+
                        Word::word($rust)
                    })*
                }
            }

            pub(crate) fn operands(self) -> &'static [Sort] {
                match self {
                    $(Self::$variant => &[$(<$type>::SORT),+]),*
                }
            }

            /// `operand` spells the operand at a position.
            pub(crate) fn wgsl(self, operand: impl Fn(usize, Sort) -> String) -> String {
                match self {
                    $(Self::$variant => {
                        let [$($operand,)+ ..] = [0, 1, 2];
                        $(let $operand = operand($operand, <$type>::SORT);)+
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
    Power(a: f32, b: f32) = crate::lower::power_of_numbers(a, b), "ex_pow({a}, {b})";
    // The exponent is a positive fraction, so a negative base has no result on either side.
    FractionalPower(a: f32, b: f32) = libm::powf(a, b), "select(pow({a}, {b}), 0.0f, {a} == 0.0f)";
    Less(a: f32, b: f32) = a < b, "{a} < {b}";
    LessOrEqual(a: f32, b: f32) = a <= b, "{a} <= {b}";
    Equal(a: f32, b: f32) = a == b, "{a} == {b}";
    NotEqual(a: f32, b: f32) = a != b, "{a} != {b}";
    // `&&` and `||` would be branches.
    And(a: bool, b: bool) = a & b, "{a} & {b}";
    Or(a: bool, b: bool) = a | b, "{a} | {b}";
    Not(a: bool) = !a, "!{a}";
    Select(condition: bool, a: f32, b: f32) = if condition { a } else { b }, "select({b}, {a}, {condition})";
    // WGSL saturates at the last `f32` that an `i32` holds.
    Cell(a: f32) = (a as i32).min(2_147_483_520) as u32, "bitcast<u32>(i32({a}))";
    AddBits(a: u32, b: u32) = a.wrapping_add(b), "{a} + {b}";
    MultiplyBits(a: u32, b: u32) = a.wrapping_mul(b), "{a} * {b}";
    ShiftBits(a: u32, b: u32) = a.wrapping_shr(b), "{a} >> {b}";
    MaskBits(a: u32, b: u32) = a & b, "{a} & {b}";
    BitsAsNumber(a: u32) = a as i32 as f32, "f32(bitcast<i32>({a}))";
    Hash(a: u32) = texgraph_maths::hash(a), "ex_hash({a})";
}

impl Operation {
    pub(crate) fn helper(self) -> Option<Helper> {
        match self {
            Self::Atan2 => Some(Helper {
                source: ATAN2,
                cost: 9,
            }),
            Self::Power => Some(Helper {
                source: POWER,
                cost: 19,
            }),
            Self::Hash => Some(Helper {
                source: HASH,
                cost: 8,
            }),
            _ => None,
        }
    }
}

// WGSL promises nothing on either axis.
const ATAN2: &str = "\
fn ex_atan2(y: f32, x: f32) -> f32 {
    let angle = select(atan2(y, x), select(1.5707964f, -1.5707964f, y < 0.0f), x == 0.0f);
    return select(angle, select(0.0f, 3.1415927f, x < 0.0f), y == 0.0f);
}
";

// WGSL's `pow` is defined only for a positive base.
const POWER: &str = "\
fn ex_pow(a: f32, b: f32) -> f32 {
    let size = pow(select(a, abs(a), floor(b) == b), b);
    let negative = (a < 0.0f) & (floor(b * 0.5f) != b * 0.5f);
    let of_zero = select(select(0.0f, 1.0f, b == 0.0f), 1.0f / a, b < 0.0f);
    return select(select(size, -size, negative), of_zero, a == 0.0f);
}
";

const HASH: &str = texgraph_maths::hash_wgsl!("ex_hash");
