//! Cheaper ways to an operation's result, tried as each node is built.
//!
//! # Method
//!
//! A rule looks at one operation, at whether its second input is a constant, and at most two steps
//! back along its inputs. It builds its replacement through [`Graph::op`], which simplifies that in
//! turn, so there is no separate pass. What a rule leaves unused is pruned later.
//!
//! # Invariant
//!
//! Every rule holds bit for bit, for infinities and the sign of zero too. A node's input is a
//! constant when it is typed but not when it is wired, and the picture must be the same. So
//! `x + 0` and `x * 0` are simplified only where the range of `x` is known, and floats are never
//! regrouped.

use super::{COLUMN, Graph, Id, Kind, ROW, TRUE, ZERO};
use crate::tape::op::Op;

// The bits of some floats.
const ONE: u32 = 1.0_f32.to_bits();
const TWO: u32 = 2.0_f32.to_bits();
const MINUS_ZERO: u32 = (-0.0_f32).to_bits();

const MANTISSA: u32 = (1 << 23) - 1;

impl Graph {
    /// A cheaper way to an operation's result. Where the inputs commute, a constant one comes last.
    pub(super) fn simplify(&mut self, op: Op, inputs: &[Id]) -> Option<Id> {
        use Op::*;
        let a = inputs[0];
        let b = inputs.get(1).copied().unwrap_or(ZERO);
        Some(match (op, self.constant(b)) {
            (Select, _) => self.simplify_select(a, b, inputs[2])?,

            // Floats, whatever their range.
            (Mul | Div | Power, Some(ONE)) | (Add, Some(MINUS_ZERO)) | (Sub, Some(0)) => a,
            (Power, Some(0 | MINUS_ZERO)) => self.word(ONE),
            (Power, Some(TWO)) => self.op(Mul, &[a, a]),
            (Power, Some(_)) => {
                let logarithm = self.op(Mul, &[inputs[2], b]);
                self.op(Exp2, &[logarithm])
            }
            (Div, Some(word)) if has_exact_reciprocal(word) => {
                self.with_float(Mul, a, 1.0 / f32::from_bits(word))
            }
            (Min, Some(ONE)) => {
                let unclamped = self.other_input(a, Max, 0)?;
                self.op(Saturate, &[unclamped])
            }

            // Floats whose range is known.
            (Saturate, _) if self.is_saturated(a) => a,
            (Add, Some(0)) if self.is_never_minus_zero(a) => a,
            (Mul, Some(0)) if self.is_saturated(a) => ZERO,
            // This comparison merges with more of its readers.
            (Equal, Some(0)) if self.is_saturated(a) => self.op(LessEqual, &[a, b]),

            // Integers and masks.
            (And | WrappingMul | UnsignedMin, Some(0)) => ZERO,
            (Or, Some(u32::MAX)) => TRUE,
            (And, Some(u32::MAX)) | (WrappingMul | SignedDiv | UnsignedDiv, Some(1)) => a,
            (Or | Xor | WrappingAdd, Some(0)) => a,
            (ShiftLeft | SignedShiftRight | UnsignedShiftRight, Some(0)) => a,
            (And | Or, _) if a == b => a,
            (Xor, Some(word)) => self.other_input(a, Xor, word)?,
            (WrappingSub, Some(word)) => self.with_word(WrappingAdd, a, word.wrapping_neg()),
            (WrappingAdd, Some(word)) => {
                let inner = self.made_by(a, WrappingAdd)?;
                let sum = word.wrapping_add(self.constant(inner[1])?);
                self.with_word(WrappingAdd, inner[0], sum)
            }
            (UnsignedDiv, Some(word)) if word.is_power_of_two() => {
                self.with_word(UnsignedShiftRight, a, word.ilog2())
            }
            (UnsignedRem, Some(word)) if word.is_power_of_two() => self.with_word(And, a, word - 1),

            // The texel's own coordinates, which need neither a test nor a clamp.
            (UnsignedLess, Some(bound)) if self.last_coordinate(a)? < bound => TRUE,
            (SignedMax, Some(0)) if matches!(a, COLUMN | ROW) => a,
            (SignedMin, Some(bound)) if self.last_coordinate(a)? as i32 <= bound as i32 => a,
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
            _ => {
                let opposite = self.other_input(condition, Op::Xor, u32::MAX)?;
                self.select(opposite, no, yes)
            }
        })
    }

    fn is_saturated(&self, id: Id) -> bool {
        self.nodes[id].kind == Kind::Op(Op::Saturate)
    }

    fn is_never_minus_zero(&self, id: Id) -> bool {
        let has_no_sign = |id| matches!(self.nodes[id].kind, Kind::Op(Op::Saturate | Op::Exp2));
        match self.made_by(id, Op::Select) {
            Some(inputs) => has_no_sign(inputs[1]) && has_no_sign(inputs[2]),
            None => has_no_sign(id),
        }
    }

    /// The other input of a node that applies this operation with this constant.
    fn other_input(&self, id: Id, op: Op, word: u32) -> Option<Id> {
        let inputs = self.made_by(id, op)?;
        (self.constant(inputs[1]) == Some(word)).then_some(inputs[0])
    }

    /// The greatest value of a node, if it is the texel's column or row.
    fn last_coordinate(&self, id: Id) -> Option<u32> {
        let [width, height] = self.size;
        match id {
            COLUMN => Some(width - 1),
            ROW => Some(height - 1),
            _ => None,
        }
    }
}

/// Whether a float is a power of two whose reciprocal is one too.
fn has_exact_reciprocal(word: u32) -> bool {
    let value = f32::from_bits(word);
    word & MANTISSA == 0 && value.is_normal() && (1.0 / value).is_normal()
}
