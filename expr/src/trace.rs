//! Follows each lane of an expression's result back to the names that it was made from.
//!
//! It evaluates the tree over facts of the caller's own, one for each lane, in place of numbers. A
//! matrix counts as a single lane, so that a matrix times a vector scales that vector.

use crate::builtin::{Builtin, ScalarFunction};
use crate::functions::Callee;
use crate::syntax::{self, Node, Operator, Swizzle, Term};
use crate::{Expr, Functions, Type};

/// What an operation does to the quantities that it is given.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Multiplies or divides them.
    Scale,
    /// Adds or subtracts them.
    Offset,
    /// Chooses among them, blends them or bends them, as `min`, `mix` and `pow` do.
    Reshape,
    /// Makes another kind of quantity from them, as a comparison, an angle or a noise does.
    Replace,
}

/// What is known about one lane. The default is what is known about a literal.
#[doc(hidden)]
pub trait LaneFact: Copy + Default {
    /// The fact about this lane of an operation's result, from those about its operands.
    fn combine(effect: Effect, lane: usize, operands: &[Self]) -> Self;

    /// The fact about a lane that is picked with the letters `xyzw`, and not `rgba`.
    fn as_coordinate(self) -> Self {
        self
    }

    /// The fact about what `color` is given for this lane of its result.
    fn as_channel(self, _lane: usize) -> Self {
        self
    }
}

impl Expr {
    /// The fact about each lane of the result, given those about each free name. It has a meaning
    /// only for an expression that passes [`check`](Self::check).
    #[doc(hidden)]
    pub fn trace<F: LaneFact>(
        &self,
        functions: &Functions,
        mut name_facts: impl FnMut(&str) -> Vec<F>,
    ) -> Vec<F> {
        let visit = |node: &Node, operands: &[Vec<F>]| match &node.term {
            Term::Number(_) => vec![F::default()],
            Term::Free(name) => name_facts(name),
            Term::Negate => lane_by_lane(Effect::Offset, operands),
            Term::Not => lane_by_lane(Effect::Replace, operands),
            Term::Binary(operator) => lane_by_lane(operator_effect(*operator), operands),
            // The result is one of the branches, whatever the condition was made from.
            Term::If => lane_by_lane(Effect::Reshape, &operands[1..]),
            Term::Swizzle(letters) => swizzle(letters, &operands[0]),
            Term::Index(index) => vec![lane_of(&operands[0], *index)],
            Term::Call { name, builtin, .. } => call(functions.callee(name, *builtin), operands),
            // The walk looks after `let`, and an invalid node does not pass the check.
            Term::Bind(_) | Term::Unbind | Term::Local { .. } | Term::Invalid { .. } => Vec::new(),
        };
        syntax::walk(&self.nodes, || true, visit).unwrap_or_default()
    }
}

/// A single number stands for every lane.
fn lane_of<F: LaneFact>(facts: &[F], lane: usize) -> F {
    let fact = facts.get(lane).or(facts.first());
    fact.copied().unwrap_or_default()
}

fn lane_by_lane<F: LaneFact>(effect: Effect, operands: &[Vec<F>]) -> Vec<F> {
    let width = operands.iter().map(Vec::len).max().unwrap_or(1);
    let mut result = Vec::new();
    for lane in 0..width {
        let facts: Vec<F> = operands
            .iter()
            .map(|operand| lane_of(operand, lane))
            .collect();
        result.push(F::combine(effect, lane, &facts));
    }
    result
}

fn swizzle<F: LaneFact>(letters: &str, operand: &[F]) -> Vec<F> {
    let swizzle = Swizzle::parse(letters).unwrap_or_default();
    let picked = swizzle.lanes().iter().map(|&lane| lane_of(operand, lane));
    if letters.starts_with(['x', 'y', 'z', 'w']) {
        picked.map(F::as_coordinate).collect()
    } else {
        picked.collect()
    }
}

fn call<F: LaneFact>(callee: Option<Callee>, arguments: &[Vec<F>]) -> Vec<F> {
    let builtin = match callee {
        Some(Callee::Builtin(builtin)) => builtin,
        Some(Callee::Host(host)) if !host.is_lane_by_lane() => {
            return call_with_vectors(host.result, arguments);
        }
        _ => return lane_by_lane(Effect::Reshape, arguments),
    };
    let as_one_lane = |effect| vec![F::combine(effect, 0, &arguments.concat())];
    match builtin {
        Builtin::Construct(ty) if ty.is_matrix() => as_one_lane(Effect::Reshape),
        Builtin::Construct(ty) => {
            let given = arguments.concat();
            (0..ty.lanes()).map(|lane| lane_of(&given, lane)).collect()
        }
        Builtin::Dot | Builtin::Length => as_one_lane(Effect::Reshape),
        Builtin::Color => {
            let given = arguments.concat();
            let alpha = given.get(3).copied().unwrap_or_default();
            let channel = |lane| {
                if lane < 3 {
                    lane_of(&given, lane)
                } else {
                    alpha
                }
            };
            (0..4).map(|lane| channel(lane).as_channel(lane)).collect()
        }
        Builtin::Luminance => {
            let mut without_alpha = arguments.concat();
            without_alpha.truncate(3);
            vec![F::combine(Effect::Reshape, 0, &without_alpha)]
        }
        Builtin::Distance | Builtin::Hash | Builtin::Any | Builtin::All => {
            as_one_lane(Effect::Replace)
        }
        Builtin::Cross | Builtin::Normalize => lane_by_lane(Effect::Replace, arguments),
        Builtin::Scalar(ScalarFunction::Mix) => {
            // The share counts towards the result's width, but its facts do not reach the result.
            let mut arguments = arguments.to_vec();
            if let Some(share) = arguments.last_mut() {
                share.fill(F::default());
            }
            lane_by_lane(Effect::Reshape, &arguments)
        }
        Builtin::Scalar(function) => lane_by_lane(function_effect(function), arguments),
    }
}

/// What a host's function does is not known. An argument as wide as the result is taken to keep its
/// lanes apart, and any other to reach every lane.
fn call_with_vectors<F: LaneFact>(result: Type, arguments: &[Vec<F>]) -> Vec<F> {
    let width = if result.is_matrix() {
        1
    } else {
        result.lanes()
    };
    let mut operands = vec![vec![F::default(); width]];
    for argument in arguments {
        operands.push(if argument.len() == width {
            argument.clone()
        } else {
            vec![F::combine(Effect::Reshape, 0, argument)]
        });
    }
    lane_by_lane(Effect::Reshape, &operands)
}

fn operator_effect(operator: Operator) -> Effect {
    match operator {
        Operator::Multiply | Operator::Divide => Effect::Scale,
        Operator::Add | Operator::Subtract => Effect::Offset,
        Operator::Power => Effect::Reshape,
        _ => Effect::Replace,
    }
}

fn function_effect(function: ScalarFunction) -> Effect {
    use ScalarFunction::*;
    match function {
        Min | Max | Clamp | Saturate | Abs | Pow | Sqrt | Tanh | Smoothstep => Effect::Reshape,
        Floor | Ceil | Round | Trunc => Effect::Reshape,
        Exp | Exp2 | Log | Log2 | Log10 | InverseLerp | Remap => Effect::Offset,
        _ => Effect::Replace,
    }
}
