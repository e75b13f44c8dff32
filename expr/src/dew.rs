//! Conversions between this crate's trees and functions and those of
//! [dew](https://crates.io/crates/dew-core).
//!
//! ```
//! use texgraph_expr::{Expr, dew};
//!
//! let ast = dew::Ast::try_from(&Expr::parse("if x > 1e-1 { x } else { 0 }")?)?;
//! assert_eq!(Expr::try_from(&ast)?.to_string(), "if x > 0.1 then x else 0");
//! # Ok::<(), texgraph_expr::Error>(())
//! ```

pub use rhizome_dew_core::Ast;
use rhizome_dew_core::{BinOp, CompareOp, UnaryOp};
pub use rhizome_dew_scalar::FunctionRegistry;

use crate::error::{BAD_EXPRESSION, Error, LIMIT};
use crate::syntax::{Builder, Operator, Term};
use crate::tree::{Form, Node};
use crate::{Expr, Function, Functions, ScalarFn, build};

/// dew recurses to evaluate a tree, and even to drop one.
const MAX_DEPTH: usize = 500;

const ARITHMETIC: [(BinOp, Operator); 6] = [
    (BinOp::Add, Operator::Add),
    (BinOp::Sub, Operator::Subtract),
    (BinOp::Mul, Operator::Multiply),
    (BinOp::Div, Operator::Divide),
    (BinOp::Rem, Operator::Remainder),
    (BinOp::Pow, Operator::Power),
];

const COMPARISONS: [(CompareOp, Operator); 6] = [
    (CompareOp::Lt, Operator::Less),
    (CompareOp::Le, Operator::LessOrEqual),
    (CompareOp::Gt, Operator::Greater),
    (CompareOp::Ge, Operator::GreaterOrEqual),
    (CompareOp::Eq, Operator::Equal),
    (CompareOp::Ne, Operator::NotEqual),
];

impl TryFrom<&Ast> for Expr {
    type Error = Error;

    /// Takes a tree of any depth. It fails with `bad-expression` on an operator on bits.
    fn try_from(ast: &Ast) -> Result<Self, Error> {
        let mut builder = Builder::default();
        let mut pending = vec![Piece::Tree(ast)];
        while let Some(piece) = pending.pop() {
            match piece {
                Piece::Term(term) => builder.push(term, 0..0),
                Piece::Tree(tree) => pending.extend(pieces(tree)?.into_iter().rev()),
            }
        }
        Ok(Self::built(builder))
    }
}

/// What is still to be added to our tree.
enum Piece<'a> {
    Term(Term),
    Tree(&'a Ast),
}

/// One of dew's nodes, in our order: its children, and then itself.
fn pieces(ast: &Ast) -> Result<Vec<Piece<'_>>, Error> {
    let (children, term): (Vec<&Ast>, _) = match ast {
        Ast::Num(number) => {
            let nodes = build::number(*number).nodes.into_iter();
            return Ok(nodes.map(|node| Piece::Term(node.term)).collect());
        }
        Ast::Let { name, value, body } => {
            let bind = Piece::Term(Term::Bind(name.as_str().into()));
            let unbind = Piece::Term(Term::Unbind);
            return Ok(vec![Piece::Tree(value), bind, Piece::Tree(body), unbind]);
        }
        Ast::Var(name) => (vec![], Term::Free(name.as_str().into())),
        Ast::UnaryOp(UnaryOp::Neg, a) => (vec![a], Term::Negate),
        Ast::UnaryOp(UnaryOp::Not, a) => (vec![a], Term::Not),
        Ast::UnaryOp(UnaryOp::BitNot, _) => return Err(no_such_operator("~")),
        Ast::BinOp(symbol, a, b) => (vec![a, b], our_operator(&ARITHMETIC, *symbol)?),
        Ast::Compare(symbol, a, b) => (vec![a, b], our_operator(&COMPARISONS, *symbol)?),
        Ast::And(a, b) => (vec![a, b], Term::Binary(Operator::And)),
        Ast::Or(a, b) => (vec![a, b], Term::Binary(Operator::Or)),
        Ast::If(condition, then, otherwise) => (vec![condition, then, otherwise], Term::If),
        Ast::Call(name, arguments) => {
            let call = Term::call(name, arguments.len());
            (arguments.iter().collect(), call)
        }
    };
    let children = children.into_iter().map(Piece::Tree);
    Ok(children.chain([Piece::Term(term)]).collect())
}

fn our_operator<T: PartialEq + ToString>(table: &[(T, Operator)], dews: T) -> Result<Term, Error> {
    match table.iter().find(|(known, _)| *known == dews) {
        Some(&(_, ours)) => Ok(Term::Binary(ours)),
        None => Err(no_such_operator(&dews.to_string())),
    }
}

fn no_such_operator(symbol: &str) -> Error {
    let message = format!("dew's `{symbol}` works on bits, and has no counterpart here");
    Error::new(BAD_EXPRESSION, message, 0..0)
}

impl TryFrom<&Expr> for Ast {
    type Error = Error;

    /// It fails with `bad-expression` on a swizzle or an index, and with `limit` on a tree more
    /// than 500 deep, which a long sum is. A bare `pi` or `tau` stays a name for the caller to bind.
    fn try_from(expr: &Expr) -> Result<Self, Error> {
        // Each subtree that awaits its parent, with its depth.
        let mut stack: Vec<(Self, usize)> = Vec::new();
        for node in expr.nodes() {
            let children = stack.split_off(stack.len() - node.children().len());
            let (children, depths): (Vec<_>, Vec<_>) = children.into_iter().unzip();
            let depth = 1 + depths.into_iter().max().unwrap_or(0);
            if depth > MAX_DEPTH {
                let message = format!("dew cannot take a tree that is more than {MAX_DEPTH} deep");
                return Err(Error::new(LIMIT, message, node.span()));
            }
            stack.push((dews_node(node, children)?, depth));
        }
        Ok(stack.swap_remove(0).0)
    }
}

/// One of our nodes, over children that have been converted.
fn dews_node(node: Node, children: Vec<Ast>) -> Result<Ast, Error> {
    let mut children = children.into_iter();
    let mut child = || Box::new(children.next().unwrap_or(Ast::Num(f64::NAN)));
    let refuse = |message| Err(Error::new(BAD_EXPRESSION, message, node.span()));
    Ok(match node.form() {
        Form::Number(number) => Ast::Num(number),
        Form::Free(name) | Form::Local(name) => Ast::Var(name.into()),
        Form::Negate(_) => Ast::UnaryOp(UnaryOp::Neg, child()),
        Form::Not(_) => Ast::UnaryOp(UnaryOp::Not, child()),
        Form::Binary(operator, ..) => dews_operator(operator, child(), child()),
        Form::If(..) => Ast::If(child(), child(), child()),
        Form::Let(name, ..) => Ast::Let {
            name: name.into(),
            value: child(),
            body: child(),
        },
        Form::Call(name, _) => Ast::Call(name.into(), children.collect()),
        Form::Swizzle(..) => return refuse("dew has no swizzles"),
        Form::Index(..) => return refuse("dew has no indices"),
        Form::Invalid(_) => return refuse("this part of the expression could not be read"),
    })
}

fn dews_operator(operator: Operator, left: Box<Ast>, right: Box<Ast>) -> Ast {
    if let Some(&(dews, _)) = ARITHMETIC.iter().find(|(_, ours)| *ours == operator) {
        Ast::BinOp(dews, left, right)
    } else if let Some(&(dews, _)) = COMPARISONS.iter().find(|(_, ours)| *ours == operator) {
        Ast::Compare(dews, left, right)
    } else if operator == Operator::And {
        Ast::And(left, right)
    } else {
        Ast::Or(left, right)
    }
}

impl TryFrom<&FunctionRegistry<f32>> for Functions {
    type Error = Error;

    /// The standard functions, and the registry's own as if by [`register`](Functions::register).
    ///
    /// dew's standard functions become ours, which run on every back end. Any other hides our
    /// function of its name, so that it means what it did in dew. It fails on a name that is not an
    /// identifier, or is a constructor's.
    fn try_from(registry: &FunctionRegistry<f32>) -> Result<Self, Error> {
        let standard = rhizome_dew_scalar::scalar_registry::<f32>();
        let mut names: Vec<_> = registry.names().collect();
        names.sort_unstable();

        let mut functions = Self::default();
        for function in names.into_iter().filter_map(|name| registry.get(name)) {
            let namesake = standard.get(function.name());
            if namesake.is_some_and(|namesake| answer_alike(&**function, &**namesake)) {
                continue;
            }
            let host = functions.prepare(Function::from_shared(function.clone()))?;
            functions.insert(host)?;
        }
        Ok(functions)
    }
}

/// A registry does not say whether a host has replaced a standard function, so both are tried on
/// ordinary numbers, and on the edges that a replacement is likely to guard.
fn answer_alike(function: &dyn ScalarFn<f32>, standard: &dyn ScalarFn<f32>) -> bool {
    const PROBES: [f32; 10] = [0.3, -0.7, 0.0, 2.5, -2.5, 1.0, 0.5, 41.9, -1e4, 1e-5];
    let count = standard.arg_count();
    if function.arg_count() != count {
        return false;
    }
    for first in 0..PROBES.len() {
        for stride in 0..PROBES.len() {
            let probe = |position| PROBES[(first + position * stride) % PROBES.len()];
            let arguments: Vec<_> = (0..count).map(probe).collect();
            let given = function.call(&arguments);
            let expected = standard.call(&arguments);
            if given != expected && !(given.is_nan() && expected.is_nan()) {
                return false;
            }
        }
    }
    true
}
