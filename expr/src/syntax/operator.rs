//! The binary operators, and the table of precedence that both the parser and the printer follow.

use serde::{Deserialize, Serialize};

/// An operator between two values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Operator {
    /// `a or b`.
    Or,
    /// `a and b`.
    And,
    /// `a < b`.
    Less,
    /// `a <= b`.
    LessOrEqual,
    /// `a > b`.
    Greater,
    /// `a >= b`.
    GreaterOrEqual,
    /// `a == b`.
    Equal,
    /// `a != b`.
    NotEqual,
    /// `a + b`.
    Add,
    /// `a - b`.
    Subtract,
    /// `a * b`.
    Multiply,
    /// `a / b`.
    Divide,
    /// `a % b`.
    Remainder,
    /// `a ^ b`.
    Power,
}

/// How tightly a form holds together, loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Precedence {
    Let,
    If,
    Or,
    And,
    Comparison,
    Sum,
    Product,
    Power,
    Prefix,
    Suffix,
    Atom,
}

impl Operator {
    /// How it is written.
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Or => "or",
            Self::And => "and",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::Remainder => "%",
            Self::Power => "^",
        }
    }

    pub(crate) fn is_comparison(self) -> bool {
        self.precedence() == Precedence::Comparison
    }

    pub(super) fn precedence(self) -> Precedence {
        match self {
            Self::Or => Precedence::Or,
            Self::And => Precedence::And,
            Self::Less
            | Self::LessOrEqual
            | Self::Greater
            | Self::GreaterOrEqual
            | Self::Equal
            | Self::NotEqual => Precedence::Comparison,
            Self::Add | Self::Subtract => Precedence::Sum,
            Self::Multiply | Self::Divide | Self::Remainder => Precedence::Product,
            Self::Power => Precedence::Power,
        }
    }

    /// The loosest forms that can stand on its left and on its right without brackets.
    ///
    /// An operator groups towards the side that admits its own precedence: a power to the right, a
    /// comparison to neither side, and the others to the left.
    pub(super) fn loosest_operands(self) -> [Precedence; 2] {
        use Precedence::*;
        match self.precedence() {
            Or => [Or, And],
            And => [And, Comparison],
            Comparison => [Sum, Sum],
            Sum => [Sum, Product],
            Product => [Product, Power],
            _ => [Prefix, Power],
        }
    }
}
