//! Evaluation with `f64`, `i32` and `bool` beside `f32`.
//!
//! An expression means the same number as in [`Expr::eval`], and the types of its names decide how
//! that number is held:
//!
//! - Comparisons, `and`, `or`, `not`, `any` and `all` give `bool`, which counts as 1 or 0.
//! - `+ - * %`, `abs`, `sign`, the roundings, `min`, `max`, `clamp`, `dot` and `cross` give `i32`
//!   if an operand is one and none is a fraction. A whole literal suits either. They wrap on
//!   overflow, and `n % 0` is 0.
//! - `if`, swizzles, indices and vectors' constructors keep what they are given.
//! - All else is a fraction, and so `/` and `^` always are. Fractions are `f64` throughout an
//!   expression that reads an `f64`, and otherwise `f32`.
//!
//! ```
//! use texgraph_expr::typed::TypedValue;
//! use texgraph_expr::{Expr, Functions};
//!
//! let frame = |_: &str| Some(TypedValue::I32(16_777_217));
//! let eval = |text: &str| text.parse::<Expr>().unwrap().eval_typed(&Functions::default(), frame);
//! assert_eq!(eval("frame + 2"), Ok(TypedValue::I32(16_777_219)));
//! assert_eq!(eval("vec2(frame, 0) % 2 == 1"), Ok(TypedValue::BVec2([true, false])));
//! ```

// The shapes are checked as they always are. Then one walk finds each node's `Kind`, and lowers the
// node on the machine for fractions, the one for integers, or both.

mod integers;
mod kind;
mod value;

use integers::Integers;
use kind::Kind;
pub use value::{Element, TypedValue, ValueType};

use crate::check::check;
use crate::lower::{DoubleEvaluator, Evaluator, Machine, Operand, lower_node};
use crate::syntax::{self, Node, Term};
use crate::{Error, Expr, Functions};

impl Expr {
    /// Like [`check`](Self::check), with [the further types](crate::typed).
    pub fn check_typed(
        &self,
        functions: &Functions,
        mut types: impl FnMut(&str) -> Option<ValueType>,
    ) -> Result<ValueType, Vec<Error>> {
        let mut inputs = Vec::new();
        let shape = check(&self.nodes, functions, |name| {
            let ty = types(name);
            inputs.push(ty);
            ty.map(|ty| ty.shape)
        })?;
        let fraction = fraction_for(inputs.iter().flatten().copied());

        let mut inputs = inputs.into_iter();
        let visit = |node: &Node, operands: &[Kind]| {
            if let Term::Free(_) = node.term
                && let Some(input) = inputs.next().flatten()
            {
                return Kind::of_type(input);
            }
            Kind::of_node(node, functions, operands)
        };
        let kind = syntax::walk(&self.nodes, || true, visit).unwrap_or(Kind::Fraction);
        Ok(kind.element(fraction).shaped(shape))
    }

    /// Like [`eval`](Self::eval), with [the further types](crate::typed). If every name is an
    /// `f32`, it gives the same numbers.
    pub fn eval_typed(
        &self,
        functions: &Functions,
        mut values: impl FnMut(&str) -> Option<TypedValue>,
    ) -> Result<TypedValue, Vec<Error>> {
        let mut inputs = Vec::new();
        let ty = self.check_typed(functions, |name| {
            let value = values(name);
            inputs.push(value);
            value.map(|value| value.value_type())
        })?;
        let numbers = match fraction_for(inputs.iter().flatten().map(TypedValue::value_type)) {
            Element::F64 => evaluate(&DoubleEvaluator, &self.nodes, functions, &inputs),
            _ => evaluate(&Evaluator, &self.nodes, functions, &inputs),
        };
        Ok(TypedValue::from_numbers(ty, &numbers))
    }
}

/// The type of the fractions in an expression that reads names of these types.
fn fraction_for(mut inputs: impl Iterator<Item = ValueType>) -> Element {
    if inputs.any(|ty| ty.element == Element::F64) {
        Element::F64
    } else {
        Element::F32
    }
}

/// The numbers of a checked tree's result. An `f64` holds every other element exactly.
fn evaluate<M: Machine>(
    machine: &M,
    nodes: &[Node],
    functions: &Functions,
    inputs: &[Option<TypedValue>],
) -> Vec<f64> {
    let mut inputs = inputs.iter();
    let visit = |node: &Node, operands: &[Computed<M::Lane>]| {
        if let Term::Free(_) = node.term
            && let Some(Some(input)) = inputs.next()
        {
            return Computed::of_value(machine, input);
        }
        Computed::of_node(machine, node, functions, operands)
    };
    let Some(result) = syntax::walk(nodes, || true, visit) else {
        return Vec::new();
    };
    let numbers = match result.kind {
        Kind::Integer => result.integers.map(|integer| integer as f64),
        _ => result.fractions.map(|lane| number_in(machine, lane)),
    };
    numbers.lanes().to_vec()
}

/// A node's value as each machine would read it, since its parent may run on either.
#[derive(Clone, Copy)]
struct Computed<Lane> {
    kind: Kind,
    fractions: Operand<Lane>,
    /// The integers' machine reads a fraction only as a condition, so for one this is 1 or 0.
    integers: Operand<i128>,
}

impl<Lane: Copy + Default> Computed<Lane> {
    fn of_value(machine: &impl Machine<Lane = Lane>, value: &TypedValue) -> Self {
        let ty = value.value_type();
        let numbers = value.to_numbers();
        let numbers = Operand::from_fn(ty.shape, |lane| numbers[lane]);
        match Kind::of_type(ty) {
            Kind::Fraction => {
                let fractions = numbers.map(|number| machine.number(number));
                Self::of_fractions(machine, Kind::Fraction, fractions)
            }
            kind => Self::of_integers(machine, kind, numbers.map(|number| number as i128)),
        }
    }

    fn of_node(
        machine: &impl Machine<Lane = Lane>,
        node: &Node,
        functions: &Functions,
        operands: &[Self],
    ) -> Self {
        let in_fractions = || {
            let operands: Vec<_> = operands.iter().map(|operand| operand.fractions).collect();
            lower_node(machine, node, functions, &operands)
        };
        let in_integers = || {
            let operands: Vec<_> = operands.iter().map(|operand| operand.integers).collect();
            lower_node(&Integers, node, functions, &operands)
        };
        let kinds: Vec<_> = operands.iter().map(|operand| operand.kind).collect();
        let kind = Kind::of_node(node, functions, &kinds);
        match kind {
            Kind::Whole => Self {
                kind,
                fractions: in_fractions(),
                integers: in_integers(),
            },
            Kind::Integer => Self::of_integers(machine, kind, in_integers()),
            Kind::Bool if Kind::widest(&kinds) == Kind::Integer => {
                Self::of_integers(machine, kind, in_integers())
            }
            Kind::Bool | Kind::Fraction => Self::of_fractions(machine, kind, in_fractions()),
        }
    }

    fn of_fractions(
        machine: &impl Machine<Lane = Lane>,
        kind: Kind,
        fractions: Operand<Lane>,
    ) -> Self {
        Self {
            kind,
            fractions,
            integers: fractions.map(|lane| i128::from(number_in(machine, lane) != 0.0)),
        }
    }

    /// This is where an integer wraps.
    fn of_integers(machine: &impl Machine<Lane = Lane>, kind: Kind, exact: Operand<i128>) -> Self {
        let wrapped = exact.map(|integer| integer as i32);
        Self {
            kind,
            fractions: wrapped.map(|integer| machine.number(integer.into())),
            integers: wrapped.map(i128::from),
        }
    }
}

fn number_in<M: Machine>(machine: &M, lane: M::Lane) -> f64 {
    machine.known(lane).unwrap_or(f64::NAN)
}
