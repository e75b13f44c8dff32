//! A serde form of the tree itself, for `#[serde(with = "texgraph_expr::tagged")]`.
//!
//! It is a list of tagged nodes, each after its children, so that a tree of any depth can be read
//! without recursion. A `let` is its value, `bind`, its body and `unbind`.
//!
//! ```
//! #[derive(serde::Serialize, serde::Deserialize)]
//! struct Curve(#[serde(with = "texgraph_expr::tagged")] texgraph_expr::Expr);
//!
//! let json = serde_json::to_string(&Curve("x + 1".parse()?))?;
//! assert_eq!(json, r#"[{"name":"x"},{"number":1.0},{"binary":"add"}]"#);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::syntax::{Builder, Operator, Term};
use crate::{Expr, build};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Tagged {
    Number(f64),
    Name(Arc<str>),
    Negate,
    Not,
    Binary(Operator),
    If,
    Bind(Arc<str>),
    Unbind,
    Swizzle(Arc<str>),
    Index(usize),
    Call { name: Arc<str>, arguments: usize },
    Invalid { parts: usize },
}

/// Writes an expression's nodes.
pub fn serialize<S: Serializer>(expr: &Expr, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(expr.nodes.iter().map(|node| tagged(node.term.clone())))
}

/// Reads an expression's nodes. It fails unless they make exactly one tree.
pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Expr, D::Error> {
    let mut builder = Builder::default();
    // For each subtree that awaits its parent, whether it is a `bind`.
    let mut is_binding = Vec::new();
    let nodes = Vec::<Tagged>::deserialize(deserializer)?;
    for (position, node) in nodes.into_iter().enumerate() {
        for term in terms(node) {
            if !take_children(&mut is_binding, &term) {
                let message = format_args!("node {position} does not follow the children it needs");
                return Err(de::Error::custom(message));
            }
            is_binding.push(matches!(term, Term::Bind(_)));
            builder.push(term, 0..0);
        }
    }
    if is_binding != [false] {
        return Err(de::Error::custom("the nodes do not make one expression"));
    }
    Ok(Expr::built(builder))
}

/// Takes a term's children off the stack, if they are there. Only the first of an `Unbind` is a
/// binding.
fn take_children(is_binding: &mut Vec<bool>, term: &Term) -> bool {
    let Some(first) = is_binding.len().checked_sub(term.child_count()) else {
        return false;
    };
    let children = is_binding.split_off(first);
    match term {
        Term::Unbind => children == [true, false],
        _ => !children.contains(&true),
    }
}

fn tagged(term: Term) -> Tagged {
    match term {
        // JSON has no infinity.
        Term::Number(literal) => Tagged::Number(literal.double().min(f64::MAX)),
        Term::Free(name) | Term::Local { name, .. } => Tagged::Name(name),
        Term::Negate => Tagged::Negate,
        Term::Not => Tagged::Not,
        Term::Binary(operator) => Tagged::Binary(operator),
        Term::If => Tagged::If,
        Term::Bind(name) => Tagged::Bind(name),
        Term::Unbind => Tagged::Unbind,
        Term::Swizzle(letters) => Tagged::Swizzle(letters),
        Term::Index(index) => Tagged::Index(index),
        Term::Call {
            name,
            argument_count: arguments,
            ..
        } => Tagged::Call { name, arguments },
        Term::Invalid { part_count: parts } => Tagged::Invalid { parts },
    }
}

/// A node is one term, except that a negative number is a literal and a negation.
fn terms(node: Tagged) -> Vec<Term> {
    vec![match node {
        Tagged::Number(number) => {
            let nodes = build::number(number).nodes;
            return nodes.into_iter().map(|node| node.term).collect();
        }
        Tagged::Name(name) => Term::Free(name),
        Tagged::Negate => Term::Negate,
        Tagged::Not => Term::Not,
        Tagged::Binary(operator) => Term::Binary(operator),
        Tagged::If => Term::If,
        Tagged::Bind(name) => Term::Bind(name),
        Tagged::Unbind => Term::Unbind,
        Tagged::Swizzle(letters) => Term::Swizzle(letters),
        Tagged::Index(index) => Term::Index(index),
        Tagged::Call { name, arguments } => Term::call(&name, arguments),
        Tagged::Invalid { parts } => Term::Invalid { part_count: parts },
    }]
}
