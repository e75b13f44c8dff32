//! The tree of an expression, and its text in both directions.
//!
//! A tree is a list of [`Node`]s in post-order: a node comes right after its children. So every
//! walk is a loop with a stack of operands, and no tree is too deep to check, clone or drop.

mod builder;
mod cursor;
mod literal;
mod operator;
mod parse;
mod print;
mod token;

use std::ops::Range;
use std::sync::Arc;

pub(crate) use builder::Builder;
pub(crate) use literal::{Digits, Literal};
pub use operator::Operator;
pub(crate) use parse::{Parsed, parse};
pub(crate) use print::print;
pub(crate) use token::is_name;

use crate::builtin::Builtin;

/// The longest text that is parsed.
const MAX_BYTES: usize = 64 * 1024;

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub(crate) term: Term,
    /// The node's own token: an operator, or a function's name without its arguments.
    pub(crate) span: Range<usize>,
    /// How many nodes its subtree has, with itself.
    pub(crate) size: usize,
}

/// The subtree of the last of some nodes.
pub(crate) fn last_subtree(nodes: &[Node]) -> &[Node] {
    let size = nodes.last().map_or(0, |node| node.size);
    &nodes[nodes.len() - size..]
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Term {
    Number(Literal),
    /// A name that no `let` binds.
    Free(Arc<str>),
    /// A name bound by `let`.
    Local {
        name: Arc<str>,
        /// How many other bindings lie between it and its `let`. Unlike a position, this count
        /// stays right when trees are joined.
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
        /// `None` for a host's function, or an unknown one.
        builtin: Option<Builtin>,
        argument_count: usize,
    },
    /// What the parser could not read. It follows the parts of it that could be read.
    Invalid {
        part_count: usize,
    },
}

impl Term {
    pub(crate) fn call(name: &str, argument_count: usize) -> Self {
        Self::Call {
            name: name.into(),
            builtin: Builtin::named(name),
            argument_count,
        }
    }

    /// How many subtrees come before it. Those of an `Unbind` are its `Bind` and the body.
    pub(crate) fn child_count(&self) -> usize {
        match self {
            Self::Number(_) | Self::Free(_) | Self::Local { .. } => 0,
            Self::Negate | Self::Not | Self::Bind(_) | Self::Swizzle(_) | Self::Index(_) => 1,
            Self::Binary(_) | Self::Unbind => 2,
            Self::If => 3,
            Self::Call { argument_count, .. } => *argument_count,
            Self::Invalid { part_count } => *part_count,
        }
    }
}

/// Computes a value for each node from those of its children, and gives the root's.
///
/// It looks after `let`, so `visit` never sees a `Bind`, an `Unbind` or a `Local`. It asks
/// `proceed` before each node, and gives `None` if that says to stop.
#[inline]
pub(crate) fn walk<T: Clone>(
    nodes: &[Node],
    proceed: impl Fn() -> bool,
    mut visit: impl FnMut(&Node, &[T]) -> T,
) -> Option<T> {
    let mut stack: Vec<T> = Vec::with_capacity(8);
    let mut locals: Vec<T> = Vec::new();
    for node in nodes {
        if !proceed() {
            return None;
        }
        match &node.term {
            Term::Bind(_) => locals.push(stack.pop()?),
            // The body's value stays on the stack, as that of the whole `let`.
            Term::Unbind => {
                locals.pop();
            }
            Term::Local { skip, .. } => stack.push(locals[locals.len() - 1 - skip].clone()),
            term => {
                let first_child = stack.len() - term.child_count();
                let value = visit(node, &stack[first_child..]);
                stack.truncate(first_child);
                stack.push(value);
            }
        }
    }
    stack.pop()
}

/// The lanes that a swizzle's letters pick.
#[derive(Default)]
pub(crate) struct Swizzle {
    lanes: [usize; 4],
    length: usize,
}

impl Swizzle {
    /// `None` unless there are one to four letters, all from `xyzw` or all from `rgba`.
    pub(crate) fn parse(letters: &str) -> Option<Self> {
        if !(1..=4).contains(&letters.len()) {
            return None;
        }
        Self::in_alphabet(letters, b"xyzw").or_else(|| Self::in_alphabet(letters, b"rgba"))
    }

    fn in_alphabet(letters: &str, alphabet: &[u8; 4]) -> Option<Self> {
        let mut lanes = [0; 4];
        for (lane, letter) in lanes.iter_mut().zip(letters.bytes()) {
            *lane = alphabet.iter().position(|&known| known == letter)?;
        }
        Some(Self {
            lanes,
            length: letters.len(),
        })
    }

    pub(crate) fn lanes(&self) -> &[usize] {
        &self.lanes[..self.length]
    }
}
