//! The instruction set. Operands are 32-bit words, and every operation gives a result for any words
//! at all.

use super::simd::{Kernel, fetch, kernel, maths, noise::NATIVES, scalar::Rare};

/// The mip levels of one channel, as a run of the pass's planes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Source {
    pub first: u32,
    pub levels: u32,
}

impl Source {
    /// One plane alone.
    pub(super) fn single(first: u32) -> Self {
        Self { first, levels: 1 }
    }

    pub(super) fn planes(self) -> std::ops::Range<usize> {
        self.first as usize..(self.first + self.levels) as usize
    }
}

/// Declares [`Op`]. Each row is an operation that works lane by lane: its name, its cost, and its
/// result as a function of its inputs.
macro_rules! operations {
    ($($(#[$doc:meta])* $name:ident $cost:literal |$($input:ident),+| $result:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(super) enum Op {
            $($(#[$doc])* $name,)*
            /// The texel's column.
            Column,
            /// See [`fetch::axis`].
            Axis,
            /// See [`fetch::span`].
            Span(Source),
            /// See [`fetch::gather`].
            Gather(Source),
            /// See [`fetch::bilinear`].
            Bilinear(Source),
            Rare(Rare),
            /// A row of [`NATIVES`].
            Native(u16),
        }

        impl Op {
            /// Those that work lane by lane, each with its number of inputs.
            #[cfg(test)]
            pub(super) const PLAIN: &[(Self, usize)] =
                &[$((Self::$name, [$(stringify!($input)),+].len())),*];

            pub(super) fn kernel(self) -> Kernel {
                match self {
                    $(Self::$name => kernel!(|$($input),+| [$result]),)*
                    Self::Column => fetch::column,
                    Self::Axis => kernel!(|place, size, stride| fetch::axis(place, size, stride)),
                    Self::Span(_) => fetch::span,
                    Self::Gather(_) => fetch::gather,
                    Self::Bilinear(_) => fetch::bilinear,
                    Self::Rare(rare) => rare_kernel(rare),
                    Self::Native(row) => NATIVES[usize::from(row)].kernel,
                }
            }

            /// Roughly how many additions take as long.
            pub(super) fn cost(self) -> u32 {
                match self {
                    $(Self::$name => $cost,)*
                    Self::Column | Self::Span(_) => 2,
                    Self::Axis => 5,
                    Self::Gather(_) => 8,
                    Self::Bilinear(_) | Self::Rare(_) => 25,
                    Self::Native(row) => NATIVES[usize::from(row)].cost,
                }
            }
        }
    };
}

operations! {
    Copy 1 |a| a;
    Select 1 |condition, yes, no| condition.select(yes, no);

    // Floats.
    Add 1 |a, b| a + b;
    Sub 1 |a, b| a - b;
    Mul 1 |a, b| a * b;
    Div 3 |a, b| a / b;
    Sqrt 4 |a| a.sqrt();
    Min 1 |a, b| a.min(b);
    Max 1 |a, b| a.max(b);
    Saturate 1 |a| a.saturate();
    Floor 1 |a| a.floor();
    Ceil 1 |a| a.ceil();
    Trunc 1 |a| a.trunc();
    Round 1 |a| a.round();
    Fract 1 |a| a - a.floor();
    /// This form gives each end exactly.
    Mix 2 |a, b, share| a * (share.filled(1.0) - share) + b * share;
    /// The cubic of `smoothstep`, after saturating.
    Smooth 2 |a| a.saturate() * a.saturate() * (a.filled(3.0) - a.saturate() * 2.0);
    Less 1 |a, b| a.less(b);
    LessEqual 1 |a, b| a.less_equal(b);
    Equal 1 |a, b| a.equal(b);
    /// Whether two places on an axis that wraps at 1 are more than a limit apart, the short way round.
    /// The first may be so large that subtracting the second would not change it.
    FurtherApart 3 |a, b, limit| {
        let offset = a - a.floor() - b;
        limit.less((offset - offset.round()).abs())
    };
    Sin 10 |a| maths::sin(a);
    Cos 10 |a| maths::cos(a);
    Tan 16 |a| maths::tan(a);
    Exp2 8 |a| maths::exp2(a);
    Log2 8 |a| maths::log2(a);
    /// The logarithm is an instruction of its own, since two short chains keep a core busier than
    /// one long one.
    Power 10 |base, exponent, logarithm| maths::power(base, exponent, logarithm);
    Atan2 14 |y, x| maths::atan2(y, x);

    // Integers and masks.
    And 1 |a, b| a & b;
    Or 1 |a, b| a | b;
    Xor 1 |a, b| a ^ b;
    WrappingAdd 1 |a, b| a.wrapping_add(b);
    WrappingSub 1 |a, b| a.wrapping_sub(b);
    WrappingMul 1 |a, b| a.wrapping_mul(b);
    SameBits 1 |a, b| a.same_bits(b);
    ShiftLeft 1 |a, b| a.shift_left_by(b);
    SignedShiftRight 1 |a, b| a.signed_shift_right_by(b);
    SignedLess 1 |a, b| a.signed_less(b);
    SignedMin 1 |a, b| a.signed_min(b);
    SignedMax 1 |a, b| a.signed_max(b);
    SignedDiv 8 |a, b| a.signed_divide(b)[0];
    SignedRem 8 |a, b| a.signed_divide(b)[1];
    SignedToFloat 1 |a| a.signed_to_float();
    ToSigned 1 |a| a.to_signed();
    UnsignedShiftRight 1 |a, b| a.shift_right_by(b);
    UnsignedLess 1 |a, b| a.unsigned_less(b);
    UnsignedMin 1 |a, b| a.unsigned_min(b);
    UnsignedMax 1 |a, b| a.unsigned_max(b);
    UnsignedDiv 8 |a, b| a.unsigned_divide(b)[0];
    UnsignedRem 8 |a, b| a.unsigned_divide(b)[1];
    UnsignedToFloat 2 |a| a.unsigned_to_float();
    ToUnsigned 2 |a| a.to_unsigned();

    // Merged operations, which only `Op::merged` chooses.
    AddAdd 1 |a, b, c| a + b + c;
    AddMul 1 |a, b, c| (a + b) * c;
    SubMul 1 |a, b, c| (a - b) * c;
    SubDiv 3 |a, b, c| (a - b) / c;
    SubAnd 1 |a, b, c| (a - b) & c;
    MulMul 1 |a, b, c| a * b * c;
    MulAdd 1 |a, b, c| a * b + c;
    MulSub 1 |a, b, c| a * b - c;
    MulSubFrom 1 |a, b, c| c - a * b;
    MulAddMul 2 |a, b, c, d| a * b + c * d;
    SubMulAdd 2 |a, b, c, d| (a - b) * c + d;
    SubMulSubFrom 2 |a, b, c, d| d - (a - b) * c;
    SubMulSaturate 2 |a, b, c| ((a - b) * c).saturate();
    SubDivSaturate 3 |a, b, c| ((a - b) / c).saturate();
    MulAddSaturate 2 |a, b, c| (a * b + c).saturate();
    MulExp2 8 |a, b| maths::exp2(a * b);
    Clamp 2 |a, low, high| a.max(low).min(high);
    LessSelect 2 |a, b, yes, no| a.less(b).select(yes, no);
    LessEqualSelect 2 |a, b, yes, no| a.less_equal(b).select(yes, no);
    LessAnd 1 |a, b, c| a.less(b) & c;
    LessEqualAnd 1 |a, b, c| a.less_equal(b) & c;
    XorAnd 1 |a, b, c| (a ^ b) & c;
    AndAnd 1 |a, b, c| a & b & c;
    WrappingMulAdd 1 |a, b, c| a.wrapping_mul(b).wrapping_add(c);
    SignedClamp 1 |a, low, high| a.signed_max(low).signed_min(high);
    ShiftToFloat 1 |a, bits| a.shift_right_by(bits).signed_to_float();
    ShiftToFloatMul 2 |a, bits, c| a.shift_right_by(bits).signed_to_float() * c;
    AndToFloat 1 |a, b| (a & b).signed_to_float();
    AndToFloatMul 2 |a, b, c| (a & b).signed_to_float() * c;
    MulFract 2 |a, b| a * b - (a * b).floor();
    AddMulFloor 2 |a, b, c| ((a + b) * c).floor();
    SubMulMax 2 |a, b, c, d| d.max((a - b) * c);
    EqualSelect 2 |a, b, yes, no| a.equal(b).select(yes, no);
    SelectSelect 2 |a, b, c, condition, yes| condition.select(yes, a.select(b, c));
}

fn rare_kernel(rare: Rare) -> Kernel {
    macro_rules! kernels {
        ($($name:ident)*) => {
            match rare {
                $(Rare::$name => |call| {
                    let [a, b] = [0, 1].map(|input| call.words(call.operands.inputs[input]));
                    // A narrow input is one block, which is read again and again.
                    let inputs = a.iter().cycle().zip(b.iter().cycle());
                    let results = call.words(call.operands.outputs[0]);
                    for (result, (a, b)) in results.iter().zip(inputs) {
                        result.set(Rare::$name.apply(a.get(), b.get()));
                    }
                },)*
            }
        };
    }
    kernels!(CountOnes LeadingZeros TrailingZeros ReverseBits ToHalf FromHalf Ldexp Exponent)
}

impl Op {
    /// The instruction that stands for a function of the prelude.
    pub(super) fn native(name: &str) -> Option<Self> {
        match name {
            "tg_sin" => Some(Self::Sin),
            "tg_cos" => Some(Self::Cos),
            "tg_tan" => Some(Self::Tan),
            _ => {
                let row = NATIVES.iter().position(|native| native.name == name)?;
                Some(Self::Native(row as u16))
            }
        }
    }

    /// Whether it can stand for a function with this many scalars in its arguments and in its
    /// result.
    pub(super) fn fits(self, inputs: usize, outputs: usize) -> bool {
        let own_inputs = match self {
            Self::Native(row) => NATIVES[usize::from(row)].inputs,
            _ => 1,
        };
        own_inputs == inputs && self.outputs() == outputs
    }

    pub(super) fn outputs(self) -> usize {
        match self {
            Self::Axis => 3,
            Self::Native(row) => NATIVES[usize::from(row)].outputs,
            _ => 1,
        }
    }

    pub(super) fn has_use_for_memo(self) -> bool {
        matches!(self, Self::Native(row) if NATIVES[usize::from(row)].uses_memo())
    }

    pub(super) fn source(self) -> Option<Source> {
        match self {
            Self::Span(source) | Self::Gather(source) | Self::Bilinear(source) => Some(source),
            _ => None,
        }
    }

    pub(super) fn commutes(self) -> bool {
        use Op::*;
        matches!(
            self,
            Add | Mul | Equal | And | Or | Xor | WrappingAdd | WrappingMul | SameBits
        )
    }

    /// The instruction that does `inner` and then this, with the same roundings, when `inner` makes
    /// the input at `position`. It takes the inputs of `inner` and then the rest of this one's.
    pub(super) fn merged(self, position: usize, inner: Self) -> Option<Self> {
        use Op::*;
        Some(match (inner, self, position) {
            (Mul, Add, _) => MulAdd,
            (SubMul, Add, _) => SubMulAdd,
            (Add, Add, _) => AddAdd,
            (Add, Mul, _) => AddMul,
            (Sub, Mul, _) => SubMul,
            (Mul, Mul, _) => MulMul,
            (Sub, Div, 0) => SubDiv,
            (Sub, And, _) => SubAnd,
            (Mul, Sub, 0) => MulSub,
            (Mul, Sub, 1) => MulSubFrom,
            (SubMul, Sub, 1) => SubMulSubFrom,
            (Mul, MulAdd, 2) => MulAddMul,
            (SubMul, Saturate, _) => SubMulSaturate,
            (SubDiv, Saturate, _) => SubDivSaturate,
            (MulAdd, Saturate, _) => MulAddSaturate,
            (Mul, Exp2, _) => MulExp2,
            (Max, Min, 0) => Clamp,
            (Less, Select, 0) => LessSelect,
            (LessEqual, Select, 0) => LessEqualSelect,
            (Less, And, _) => LessAnd,
            (LessEqual, And, _) => LessEqualAnd,
            (Xor, And, _) => XorAnd,
            (And, And, _) => AndAnd,
            (WrappingMul, WrappingAdd, _) => WrappingMulAdd,
            (SignedMax, SignedMin, 0) => SignedClamp,
            (UnsignedShiftRight, SignedToFloat, _) => ShiftToFloat,
            (ShiftToFloat, Mul, _) => ShiftToFloatMul,
            (And, SignedToFloat, _) => AndToFloat,
            (AndToFloat, Mul, _) => AndToFloatMul,
            (Mul, Fract, _) => MulFract,
            (AddMul, Floor, _) => AddMulFloor,
            (SubMul, Max, 1) => SubMulMax,
            (Equal, Select, 0) => EqualSelect,
            (Select, Select, 2) => SelectSelect,
            _ => return None,
        })
    }
}
