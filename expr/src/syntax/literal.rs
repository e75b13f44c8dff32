//! A number as it is written, which has a value in each precision.

use std::fmt::{Display, LowerExp};

/// Never negative or NaN. Two are equal when they are the same `f32`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Literal(f64);

/// How many digits of a literal are printed.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Digits {
    Single,
    Double,
}

impl Literal {
    /// `single` and `double` are the nearest of their types to one number.
    pub(crate) fn new(single: f32, double: f64) -> Self {
        // Rounding twice goes the wrong way if the first lands halfway between two `f32`s.
        match double as f32 {
            rounded if rounded < single => Self(double.next_up()),
            rounded if rounded > single => Self(double.next_down()),
            _ => Self(double),
        }
    }

    pub(crate) fn parse(text: &str) -> Option<Self> {
        Some(Self::new(text.parse().ok()?, text.parse().ok()?))
    }

    pub(crate) fn single(self) -> f32 {
        self.0 as f32
    }

    pub(crate) fn double(self) -> f64 {
        self.0
    }

    /// A text that reads back as an equal literal.
    pub(crate) fn text(self, digits: Digits) -> String {
        if digits == Digits::Double {
            let text = match self.0 {
                f64::INFINITY => "1e309".to_owned(),
                finite => shortest(finite),
            };
            if Self::parse(&text) == Some(self) {
                return text;
            }
        }
        match self.single() {
            // This is the first power of ten that overflows.
            f32::INFINITY => "1e39".to_owned(),
            finite => shortest(finite),
        }
    }
}

impl PartialEq for Literal {
    fn eq(&self, other: &Self) -> bool {
        self.single() == other.single()
    }
}

fn shortest(number: impl Display + LowerExp) -> String {
    let plain = number.to_string();
    let scientific = format!("{number:e}");
    if plain.len() > scientific.len() + 2 {
        scientific
    } else {
        plain
    }
}
