//! Infers what sort of number each node gives.

use super::{Element, ValueType};
use crate::Functions;
use crate::builtin::{Builtin, ScalarFunction};
use crate::functions::Callee;
use crate::syntax::{Node, Operator, Term};

/// The largest literal that can be part of an `i32`, which it is when it is negated.
const MAX_WHOLE_LITERAL: f64 = -(i32::MIN as f64);

/// Where two kinds meet, the result is of the later one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Bool,
    /// Made from whole literals and conditions alone. It is a fraction unless it meets an integer.
    Whole,
    Integer,
    Fraction,
}

impl Kind {
    pub(super) fn of_type(ty: ValueType) -> Self {
        match ty.element {
            _ if ty.shape.is_matrix() => Self::Fraction,
            Element::Bool => Self::Bool,
            Element::I32 => Self::Integer,
            Element::F32 | Element::F64 => Self::Fraction,
        }
    }

    /// The kind of any node but a name that is bound.
    pub(super) fn of_node(node: &Node, functions: &Functions, operands: &[Self]) -> Self {
        match &node.term {
            Term::Number(literal) => {
                let number = literal.double();
                if number <= MAX_WHOLE_LITERAL && libm::trunc(number) == number {
                    Self::Whole
                } else {
                    Self::Fraction
                }
            }
            Term::Negate => Self::arithmetic(operands),
            Term::Not => Self::Bool,
            Term::Binary(operator) => Self::of_operator(*operator, operands),
            Term::If => Self::widest(&operands[1..]),
            Term::Swizzle(_) | Term::Index(_) => Self::widest(operands),
            Term::Call { name, builtin, .. } => match functions.callee(name, *builtin) {
                Some(Callee::Builtin(builtin)) => Self::of_builtin(builtin, operands),
                _ => Self::Fraction,
            },
            _ => Self::Fraction,
        }
    }

    pub(super) fn widest(kinds: &[Self]) -> Self {
        kinds.iter().copied().max().unwrap_or(Self::Fraction)
    }

    /// The element of a result of this kind, given that of the expression's fractions.
    pub(super) fn element(self, fraction: Element) -> Element {
        match self {
            Self::Bool => Element::Bool,
            Self::Integer => Element::I32,
            Self::Whole | Self::Fraction => fraction,
        }
    }

    fn of_operator(operator: Operator, operands: &[Self]) -> Self {
        use Operator::*;
        match operator {
            Add | Subtract | Multiply | Remainder => Self::arithmetic(operands),
            Divide | Power => Self::Fraction,
            And | Or | Less | LessOrEqual | Greater | GreaterOrEqual | Equal | NotEqual => {
                Self::Bool
            }
        }
    }

    fn of_builtin(builtin: Builtin, operands: &[Self]) -> Self {
        use ScalarFunction::*;
        match builtin {
            Builtin::Any | Builtin::All => Self::Bool,
            Builtin::Construct(ty) if !ty.is_matrix() => Self::widest(operands),
            Builtin::Scalar(Abs | Sign | Floor | Ceil | Round | Trunc | Min | Max | Clamp)
            | Builtin::Dot
            | Builtin::Cross => Self::arithmetic(operands),
            _ => Self::Fraction,
        }
    }

    /// The kind of an operation that makes whole numbers from whole numbers.
    fn arithmetic(operands: &[Self]) -> Self {
        Self::widest(operands).max(Self::Whole)
    }
}
