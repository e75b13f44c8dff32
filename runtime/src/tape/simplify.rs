//! Identities that hold bit for bit, for infinities and the sign of zero too. So `x + 0` and `x * 0` are among them
//! only where the range of `x` is known.

use super::graph::{COLUMN, Graph, Id, Inputs, Kind, ROW, TRUE, ZERO};
use super::op::Op;

const ONE: u32 = 1.0_f32.to_bits();
const TWO: u32 = 2.0_f32.to_bits();
const MINUS_ZERO: u32 = (-0.0_f32).to_bits();

impl Graph {
    /// A cheaper way to an operation's result. Where the inputs commute, a constant one comes last.
    pub(super) fn simplify(&mut self, op: Op, inputs: &[Id]) -> Option<Id> {
        use Op::*;
        let (a, b) = (inputs[0], inputs.get(1).copied().unwrap_or(ZERO));
        Some(match (op, self.known(b)) {
            (Select, _) => return self.simplify_select(a, b, inputs[2]),
            (Mul | Div | Power, Some(ONE)) | (Add, Some(MINUS_ZERO)) | (Sub, Some(0)) => a,
            (Power, Some(0 | MINUS_ZERO)) => self.word(ONE),
            (Power, Some(TWO)) => self.op(Mul, &[a, a]),
            (Power, Some(_)) => {
                let logarithm = self.op(Mul, &[inputs[2], b]);
                self.op(Exp2, &[logarithm])
            }
            (Div, Some(word)) if is_power_of_two(word) => {
                self.with_float(Mul, a, 1.0 / f32::from_bits(word))
            }
            (Min, Some(ONE)) => self.op(Saturate, &[self.with_constant(a, Max, 0)?]),
            (Saturate, _) if self.made_by(a, Saturate).is_some() => a,
            (Add, Some(0)) if self.is_never_minus_zero(a) => a,
            (Mul, Some(0)) => self.made_by(a, Saturate).map(|_| ZERO)?,
            // This comparison merges with more of its readers.
            (Equal, Some(0)) if self.made_by(a, Saturate).is_some() => self.op(LessEqual, &[a, b]),

            (And | WrappingMul | UnsignedMin, Some(0)) => ZERO,
            (Or, Some(u32::MAX)) => TRUE,
            (And, Some(u32::MAX)) | (WrappingMul | SignedDiv | UnsignedDiv, Some(1)) => a,
            (
                Or | Xor | WrappingAdd | ShiftLeft | SignedShiftRight | UnsignedShiftRight,
                Some(0),
            ) => a,
            (And | Or, _) if a == b => a,
            (Xor, Some(word)) => self.with_constant(a, Xor, word)?,
            (WrappingSub, Some(word)) => self.with_word(WrappingAdd, a, word.wrapping_neg()),
            (WrappingAdd, Some(word)) => {
                let inner = self.made_by(a, WrappingAdd)?;
                self.with_word(
                    WrappingAdd,
                    inner[0],
                    word.wrapping_add(self.known(inner[1])?),
                )
            }
            (UnsignedDiv, Some(word)) if word.is_power_of_two() => {
                self.with_word(UnsignedShiftRight, a, word.ilog2())
            }
            (UnsignedRem, Some(word)) if word.is_power_of_two() => self.with_word(And, a, word - 1),

            (UnsignedLess, Some(bound)) if self.greatest(a)? < bound => TRUE,
            (SignedMax, Some(0)) => self.greatest(a).map(|_| a)?,
            (SignedMin, Some(bound)) if self.greatest(a)? as i32 <= bound as i32 => a,
            _ => return None,
        })
    }

    fn simplify_select(&mut self, condition: Id, yes: Id, no: Id) -> Option<Id> {
        Some(match (condition, yes, no) {
            (TRUE, ..) => yes,
            (ZERO, ..) => no,
            _ if yes == no => yes,
            (_, _, ZERO) => self.and(condition, yes),
            (_, TRUE, _) => self.or(condition, no),
            _ => self.select(self.with_constant(condition, Op::Xor, u32::MAX)?, no, yes),
        })
    }

    pub(super) fn made_by(&self, id: Id, op: Op) -> Option<Inputs> {
        let node = self.node(id);
        (node.kind == Kind::Op(op)).then_some(node.inputs)
    }

    fn is_never_minus_zero(&self, id: Id) -> bool {
        let has_no_sign = |id| matches!(self.node(id).kind, Kind::Op(Op::Saturate | Op::Exp2));
        self.made_by(id, Op::Select)
            .map_or(has_no_sign(id), |inputs| {
                has_no_sign(inputs[1]) && has_no_sign(inputs[2])
            })
    }

    /// The other input of a node that applies this operation with this constant.
    fn with_constant(&self, id: Id, op: Op, word: u32) -> Option<Id> {
        self.made_by(id, op)
            .filter(|inputs| self.known(inputs[1]) == Some(word))
            .map(|inputs| inputs[0])
    }

    /// The greatest value of the texel's column or row.
    fn greatest(&self, id: Id) -> Option<u32> {
        [COLUMN, ROW]
            .iter()
            .position(|&axis| axis == id)
            .map(|axis| self.size[axis] - 1)
    }
}

/// Whether a float's reciprocal is exact.
fn is_power_of_two(word: u32) -> bool {
    let value = f32::from_bits(word);
    word << 9 == 0 && value.is_normal() && (1.0 / value).is_normal()
}
