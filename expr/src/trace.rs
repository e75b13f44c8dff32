//! Follows each lane of an expression's result back to the names that it was made from.
//!
//! It evaluates the tree over facts of the caller's own, one for each lane, in place of numbers. A matrix counts as a
//! single lane, so that a matrix times a vector scales that vector.

use crate::Expr;
use crate::builtin::{Builtin, ScalarFunction};
use crate::syntax::{Operator, Term, swizzle_lanes};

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
}

impl Expr {
    /// The fact about each lane of the result, given those about each free name. It has a meaning only for an
    /// expression that passes [`check`](Self::check).
    #[doc(hidden)]
    pub fn trace<F: LaneFact>(&self, mut name_facts: impl FnMut(&str) -> Vec<F>) -> Vec<F> {
        let mut stack: Vec<Vec<F>> = Vec::new();
        let mut locals: Vec<Vec<F>> = Vec::new();
        for node in &self.nodes {
            let mut pop = |count: usize| stack.split_off(stack.len() - count);
            let facts = match &node.term {
                Term::Number(_) => vec![F::default()],
                Term::Free(name) => name_facts(name),
                Term::Local { skip, .. } => locals[locals.len() - 1 - skip].clone(),
                Term::Bind(_) => {
                    locals.extend(pop(1));
                    continue;
                }
                Term::Unbind => {
                    locals.pop();
                    continue;
                }
                Term::Negate => lane_by_lane(Effect::Offset, &pop(1)),
                Term::Not => lane_by_lane(Effect::Replace, &pop(1)),
                Term::Binary(operator) => lane_by_lane(operator_effect(*operator), &pop(2)),
                Term::If => lane_by_lane(Effect::Reshape, &pop(3)[1..]),
                Term::Swizzle(letters) => swizzle(letters, &pop(1)[0]),
                Term::Index(index) => vec![lane_of(&pop(1)[0], *index)],
                Term::Call { builtin, count, .. } => call(*builtin, pop(*count)),
            };
            stack.push(facts);
        }
        stack.pop().unwrap_or_default()
    }
}

/// A single number stands for every lane.
fn lane_of<F: LaneFact>(facts: &[F], lane: usize) -> F {
    facts
        .get(lane)
        .or(facts.first())
        .copied()
        .unwrap_or_default()
}

fn lane_by_lane<F: LaneFact>(effect: Effect, operands: &[Vec<F>]) -> Vec<F> {
    let width = operands.iter().map(Vec::len).max().unwrap_or(1);
    let combine = |lane| {
        let facts: Vec<F> = operands
            .iter()
            .map(|operand| lane_of(operand, lane))
            .collect();
        F::combine(effect, lane, &facts)
    };
    (0..width).map(combine).collect()
}

fn swizzle<F: LaneFact>(letters: &str, operand: &[F]) -> Vec<F> {
    let (lanes, count) = swizzle_lanes(letters).unwrap_or_default();
    let picked = lanes[..count].iter().map(|&lane| lane_of(operand, lane));
    if letters.starts_with(['x', 'y', 'z', 'w']) {
        picked.map(F::as_coordinate).collect()
    } else {
        picked.collect()
    }
}

fn call<F: LaneFact>(builtin: Option<Builtin>, mut arguments: Vec<Vec<F>>) -> Vec<F> {
    let as_one_lane = |effect| vec![F::combine(effect, 0, &arguments.concat())];
    match builtin {
        Some(Builtin::Construct(kind)) if kind.is_matrix() => as_one_lane(Effect::Reshape),
        Some(Builtin::Construct(kind)) => {
            let given = arguments.concat();
            (0..kind.lanes())
                .map(|lane| lane_of(&given, lane))
                .collect()
        }
        Some(Builtin::Dot | Builtin::Length) => as_one_lane(Effect::Reshape),
        Some(Builtin::Distance) => as_one_lane(Effect::Replace),
        Some(Builtin::Cross | Builtin::Normalize) => lane_by_lane(Effect::Replace, &arguments),
        Some(Builtin::Scalar(ScalarFunction::Mix)) => {
            // The share gives the result its width, but nothing of what it is.
            if let Some(share) = arguments.last_mut() {
                share.fill(F::default());
            }
            lane_by_lane(Effect::Reshape, &arguments)
        }
        Some(Builtin::Scalar(function)) => lane_by_lane(function_effect(function), &arguments),
        None => lane_by_lane(Effect::Reshape, &arguments),
    }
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
