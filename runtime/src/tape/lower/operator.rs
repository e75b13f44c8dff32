//! WGSL's operators and conversions, as the tape's instructions.

use crate::tape::graph::{Graph, Id, ZERO};
use crate::tape::op::Op;
use naga::{BinaryOperator, ScalarKind, UnaryOperator};

/// The sign bit of a float.
pub(super) const SIGN: u32 = 1 << 31;

/// Applies a function to each component, repeating the arguments that are single scalars.
pub(super) fn each<const N: usize, T>(
    arguments: [&[Id]; N],
    mut function: impl FnMut([Id; N]) -> T,
) -> Vec<T> {
    let count = arguments
        .iter()
        .map(|argument| argument.len())
        .max()
        .unwrap_or(0);
    let component = |argument: &[Id], at| *argument.get(at).or(argument.first()).unwrap_or(&ZERO);
    (0..count)
        .map(|at| function(arguments.map(|argument| component(argument, at))))
        .collect()
}

/// The one of three operations that suits floats, signed integers or anything else.
pub(super) fn by_kind(kind: ScalarKind, [float, signed, unsigned]: [Op; 3]) -> Op {
    match kind {
        ScalarKind::Float => float,
        ScalarKind::Sint => signed,
        _ => unsigned,
    }
}

impl Graph {
    pub(super) fn negate(&mut self, a: Id) -> Id {
        self.with_word(Op::Xor, a, SIGN)
    }

    pub(super) fn unary(&mut self, op: UnaryOperator, kind: ScalarKind, a: Id) -> Id {
        match (op, kind) {
            (UnaryOperator::Negate, ScalarKind::Float) => self.negate(a),
            (UnaryOperator::Negate, _) => self.op(Op::WrappingSub, &[ZERO, a]),
            _ => self.not(a),
        }
    }

    pub(super) fn binary(&mut self, op: BinaryOperator, kind: ScalarKind, a: Id, b: Id) -> Id {
        use BinaryOperator as B;
        use Op::*;
        let float = kind == ScalarKind::Float;
        let ops = match op {
            B::Add => [Add, WrappingAdd, WrappingAdd],
            B::Subtract => [Sub, WrappingSub, WrappingSub],
            B::Multiply => [Mul, WrappingMul, WrappingMul],
            B::Divide => [Div, SignedDiv, UnsignedDiv],
            B::Modulo if float => {
                let quotient = self.op(Div, &[a, b]);
                let whole = self.op(Trunc, &[quotient]);
                let product = self.op(Mul, &[whole, b]);
                return self.op(Sub, &[a, product]);
            }
            B::Modulo => [SignedRem, SignedRem, UnsignedRem],
            B::Equal => [Equal, SameBits, SameBits],
            B::Less => [Less, SignedLess, UnsignedLess],
            B::LessEqual if float => [LessEqual; 3],
            B::NotEqual => {
                let equal = self.binary(B::Equal, kind, b, a);
                return self.not(equal);
            }
            B::LessEqual => {
                let greater = self.binary(B::Less, kind, b, a);
                return self.not(greater);
            }
            B::Greater => return self.binary(B::Less, kind, b, a),
            B::GreaterEqual => return self.binary(B::LessEqual, kind, b, a),
            B::And | B::LogicalAnd => [And; 3],
            B::InclusiveOr | B::LogicalOr => [Or; 3],
            B::ExclusiveOr => [Xor; 3],
            B::ShiftLeft => [ShiftLeft; 3],
            B::ShiftRight => [SignedShiftRight, SignedShiftRight, UnsignedShiftRight],
        };
        self.op(by_kind(kind, ops), &[a, b])
    }

    pub(super) fn dot(&mut self, kind: ScalarKind, a: &[Id], b: &[Id]) -> Id {
        let products = each([a, b], |[a, b]| {
            self.binary(BinaryOperator::Multiply, kind, a, b)
        });
        products
            .into_iter()
            .reduce(|sum, product| self.binary(BinaryOperator::Add, kind, sum, product))
            .unwrap_or(ZERO)
    }

    /// Multiplies two matrices, where the first has `shared` columns and the second as many rows. A
    /// vector is one row on the left, and one column on the right.
    pub(super) fn product(
        &mut self,
        kind: ScalarKind,
        a: &[Id],
        b: &[Id],
        shared: usize,
    ) -> Vec<Id> {
        let rows = a.len() / shared;
        let mut entries = Vec::new();
        for column in b.chunks(shared) {
            for first in 0..rows {
                let row: Vec<Id> = a[first..].iter().copied().step_by(rows).collect();
                entries.push(self.dot(kind, &row, column));
            }
        }
        entries
    }

    pub(super) fn convert(&mut self, a: Id, from: ScalarKind, to: ScalarKind) -> Id {
        use ScalarKind::{Bool, Float, Sint, Uint};
        match (from, to) {
            (Float, Sint) => self.op(Op::ToSigned, &[a]),
            (Float, Uint) => self.op(Op::ToUnsigned, &[a]),
            (Sint, Float) => self.op(Op::SignedToFloat, &[a]),
            (Uint, Float) => self.op(Op::UnsignedToFloat, &[a]),
            (Bool, Float) => self.with_float(Op::And, a, 1.0),
            (Bool, Sint | Uint) => self.with_word(Op::And, a, 1),
            (Float | Sint | Uint, Bool) => self.binary(BinaryOperator::NotEqual, from, a, ZERO),
            _ => a,
        }
    }
}
