//! The machine that computes with whole numbers, exactly.

use crate::lower::Machine;
use crate::operation::{Operation, Precision};

/// Its lanes are so wide that no node over `i32`s overflows them, and the caller wraps the result.
pub(super) struct Integers;

impl Machine for Integers {
    type Lane = i128;

    fn precision(&self) -> Precision {
        Precision::Double
    }

    fn number(&self, number: f64) -> i128 {
        number as i128
    }

    fn bits(&self, bits: u32) -> i128 {
        bits.into()
    }

    fn known(&self, lane: i128) -> Option<f64> {
        Some(lane as f64)
    }

    fn apply(&self, operation: Operation, [a, b, c]: [i128; 3]) -> i128 {
        match operation {
            Operation::Add => a.saturating_add(b),
            Operation::Subtract => a.saturating_sub(b),
            Operation::Multiply => a.saturating_mul(b),
            // Only a remainder divides, and it truncates the quotient anyway.
            Operation::Divide => a.checked_div(b).unwrap_or(0),
            Operation::Negate => a.saturating_neg(),
            Operation::Abs => a.saturating_abs(),
            Operation::Floor | Operation::Ceil | Operation::Trunc => a,
            Operation::Min => a.min(b),
            Operation::Max => a.max(b),
            Operation::Less => (a < b).into(),
            Operation::LessOrEqual => (a <= b).into(),
            Operation::Equal => (a == b).into(),
            Operation::NotEqual => (a != b).into(),
            Operation::And => a & b,
            Operation::Or => a | b,
            Operation::Not => (a == 0).into(),
            Operation::Select if a != 0 => b,
            Operation::Select => c,
            // A node that needs any other operation gives a fraction, and does not run here.
            _ => 0,
        }
    }
}
