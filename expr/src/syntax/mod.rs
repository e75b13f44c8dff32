//! The tree of an expression, and its text in both directions.

mod group;
mod parse;
mod print;
mod token;

use std::ops::Range;
use std::sync::Arc;

pub(crate) use parse::parse;
pub(crate) use print::print;
pub(crate) use token::is_name;

use crate::builtin::Builtin;

const MAX_BYTES: usize = 64 * 1024;
const MAX_DEPTH: usize = 128;

/// A tree is a list of these in post-order, so every walk is a loop with a stack of operands.
#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub(crate) term: Term,
    /// The node's own token: an operator, or a function's name without its arguments.
    pub(crate) span: Range<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Term {
    /// Never negative or NaN, since no literal is.
    Number(f32),
    Free(Arc<str>),
    /// A name bound by `let`, with `skip` other bindings in between. That count survives splicing trees together.
    Local {
        name: Arc<str>,
        skip: usize,
    },
    Negate,
    Not,
    Binary(Operator),
    /// Follows a condition and two branches.
    If,
    /// Follows a `let`'s value, and brings it into scope.
    Bind(Arc<str>),
    /// Follows a `let`'s body, and ends the scope.
    Unbind,
    Swizzle(Arc<str>),
    Index(usize),
    Call {
        name: Arc<str>,
        builtin: Option<Builtin>,
        count: usize,
    },
}

impl Term {
    pub(crate) fn call(name: &str, count: usize) -> Self {
        Self::Call {
            name: name.into(),
            builtin: Builtin::named(name),
            count,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Operator {
    Or,
    And,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Equal,
    NotEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
}

impl Operator {
    pub(crate) fn symbol(self) -> &'static str {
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

    fn is_comparison(self) -> bool {
        use Operator::*;
        matches!(
            self,
            Less | LessOrEqual | Greater | GreaterOrEqual | Equal | NotEqual
        )
    }
}

/// The lanes that a swizzle's letters pick, and how many there are.
pub(crate) fn swizzle_lanes(letters: &str) -> Option<([usize; 4], usize)> {
    if !(1..=4).contains(&letters.len()) {
        return None;
    }
    [b"xyzw", b"rgba"].into_iter().find_map(|alphabet| {
        let mut lanes = [0; 4];
        for (lane, letter) in lanes.iter_mut().zip(letters.bytes()) {
            *lane = alphabet.iter().position(|&known| known == letter)?;
        }
        Some((lanes, letters.len()))
    })
}
