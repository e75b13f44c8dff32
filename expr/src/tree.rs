//! An expression's tree, to walk, match and rewrite.
//!
//! [`Expr::root`] leads down the tree, and [`Expr::nodes`] and [`Expr::rewrite`] go up it. Those two
//! do not recurse, so they are safe on a sum of thousands of terms.
//!
//! ```
//! use texgraph_expr::Expr;
//! use texgraph_expr::tree::{Form, Operator};
//!
//! let expr = Expr::parse("sin(x * 1) * 1 + 2")?;
//! let simpler = expr.rewrite(|node| match node.form() {
//!     Form::Binary(Operator::Multiply, left, right) if right.form() == Form::Number(1.0) => {
//!         Some(left.to_expr())
//!     }
//!     _ => None,
//! });
//! assert_eq!(simpler.to_string(), "sin(x) + 2");
//! # Ok::<(), texgraph_expr::Error>(())
//! ```

use std::fmt;
use std::ops::Range;

use crate::Expr;
pub use crate::syntax::Operator;
use crate::syntax::{self, Builder, Term, last_subtree};

/// A part of an expression. Two are equal when they are written alike, wherever they stand.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    /// Its whole subtree, which ends with the node itself.
    subtree: &'a [syntax::Node],
}

/// What a [`Node`] is, with its children.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Form<'a> {
    /// A literal. It is never negative: `-1` is a negation.
    Number(f64),
    /// A name for the caller to bind.
    Free(&'a str),
    /// A name that an enclosing `let` binds.
    Local(&'a str),
    /// `-a`.
    Negate(Node<'a>),
    /// `not a`.
    Not(Node<'a>),
    /// An operator, with its left and right operands.
    Binary(Operator, Node<'a>, Node<'a>),
    /// A condition and its two branches.
    If(Node<'a>, Node<'a>, Node<'a>),
    /// A name, its value, and the body that can read it.
    Let(&'a str, Node<'a>, Node<'a>),
    /// A vector, and letters such as `xy`.
    Swizzle(Node<'a>, &'a str),
    /// `a[index]`.
    Index(Node<'a>, usize),
    /// A function's name, and its arguments.
    Call(&'a str, Vec<Node<'a>>),
    /// What [`Expr::parse_recovering`] could not read, with the parts of it that it could. A value
    /// that is missing has none.
    Invalid(Vec<Node<'a>>),
}

impl<'a> Node<'a> {
    /// What it is.
    pub fn form(self) -> Form<'a> {
        let children = self.children();
        match &self.own().term {
            Term::Number(literal) => Form::Number(literal.double()),
            Term::Free(name) => Form::Free(name),
            Term::Local { name, .. } => Form::Local(name),
            Term::Negate => Form::Negate(children[0]),
            Term::Not => Form::Not(children[0]),
            Term::Binary(operator) => Form::Binary(*operator, children[0], children[1]),
            Term::If => Form::If(children[0], children[1], children[2]),
            Term::Unbind => Form::Let(self.bound_name(), children[0], children[1]),
            Term::Swizzle(letters) => Form::Swizzle(children[0], letters),
            Term::Index(index) => Form::Index(children[0], *index),
            Term::Call { name, .. } => Form::Call(name, children),
            Term::Invalid { .. } | Term::Bind(_) => Form::Invalid(children),
        }
    }

    /// Its children, from left to right.
    pub fn children(self) -> Vec<Self> {
        let mut children = Vec::new();
        let mut rest = self.below();
        while let Some(last) = rest.last() {
            let subtree = last_subtree(rest);
            rest = &rest[..rest.len() - subtree.len()];
            let child = Self { subtree };
            // A `Bind` is not shown: its value stands in its place.
            children.push(match last.term {
                Term::Bind(_) => Self {
                    subtree: child.below(),
                },
                _ => child,
            });
        }
        children.reverse();
        children
    }

    /// The bytes of its own token in the source text: an operator, or a function's name without its
    /// arguments. It is empty for a part that was built in Rust.
    pub fn span(self) -> Range<usize> {
        self.own().span.clone()
    }

    /// A copy of this part, in which a name that is bound outside it is free.
    pub fn to_expr(self) -> Expr {
        let mut builder = Builder::default();
        builder.extend(self.subtree);
        Expr::built(builder)
    }

    fn own(self) -> &'a syntax::Node {
        &self.subtree[self.subtree.len() - 1]
    }

    fn below(self) -> &'a [syntax::Node] {
        &self.subtree[..self.subtree.len() - 1]
    }

    /// The name of a `let`, whose `Bind` comes just before its body.
    fn bound_name(self) -> &'a str {
        let below = self.below();
        match &below[below.len() - last_subtree(below).len() - 1].term {
            Term::Bind(name) => name,
            _ => "",
        }
    }
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.subtree.len() == other.subtree.len() && self.to_expr() == other.to_expr()
    }
}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Node({})", self.to_expr())
    }
}

impl Expr {
    /// The node at the top of its tree.
    pub fn root(&self) -> Node<'_> {
        Node {
            subtree: &self.nodes,
        }
    }

    /// Every node, each after its children.
    pub fn nodes(&self) -> impl Iterator<Item = Node<'_>> {
        let ends = 1..=self.nodes.len();
        let subtrees = ends.map(|end| last_subtree(&self.nodes[..end]));
        let nodes = subtrees.map(|subtree| Node { subtree });
        nodes.filter(|node| !matches!(node.own().term, Term::Bind(_)))
    }

    /// A copy in which each node that `replace` answers for is replaced. It is asked once about
    /// each node, after that node's children have been rewritten.
    ///
    /// A replacement means what its text would in that place, so the `let`s around it bind its
    /// names.
    #[must_use]
    pub fn rewrite(&self, mut replace: impl FnMut(Node<'_>) -> Option<Self>) -> Self {
        let mut builder = Builder::default();
        for node in &self.nodes {
            builder.push(node.term.clone(), node.span.clone());
            if matches!(node.term, Term::Bind(_)) {
                continue;
            }
            let subtree = builder.last_subtree();
            if let Some(replacement) = replace(Node { subtree }) {
                builder.pop_subtree();
                builder.extend(&replacement.without_text().nodes);
            }
        }
        Self::built(builder)
    }
}
