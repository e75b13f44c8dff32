//! The meaning of a checked tree, as scalar operations on a [`Machine`].

mod machine;
mod noise;
mod scalar;

pub(crate) use machine::{Evaluator, Lane, Machine};
use machine::{Scalar, sum};
pub(crate) use scalar::power_of_numbers;

use crate::builtin::{self, Builtin};
use crate::operation::Operation;
use crate::syntax::{Node, Operator, Term, swizzle_lanes};
use crate::{Functions, Type, Value};

/// A number, vector or matrix of lanes.
#[derive(Clone, Copy)]
pub(crate) struct Operand {
    pub(crate) kind: Type,
    pub(crate) lanes: [Lane; 16],
}

impl Operand {
    #[inline]
    pub(crate) fn from_fn(kind: Type, mut lane: impl FnMut(usize) -> Lane) -> Self {
        let mut lanes = [0; 16];
        for (index, slot) in lanes[..kind.lanes()].iter_mut().enumerate() {
            *slot = lane(index);
        }
        Self { kind, lanes }
    }

    pub(crate) fn constant(machine: &impl Machine, value: &Value) -> Self {
        let numbers = value.as_slice();
        Self::from_fn(value.value_type(), |index| {
            machine.constant(numbers[index].to_bits())
        })
    }

    pub(crate) fn used_lanes(&self) -> &[Lane] {
        &self.lanes[..self.kind.lanes()]
    }

    /// A single number stands in every lane.
    fn at<'a, M>(&self, machine: &'a M, index: usize) -> Scalar<'a, M> {
        Scalar {
            machine,
            lane: self.lanes[if self.kind == Type::Float { 0 } else { index }],
        }
    }
}

/// `inputs` has an entry for each occurrence of a free name, and the tree has been checked against them.
pub(crate) fn lower<M: Machine>(
    machine: &M,
    nodes: &[Node],
    functions: &Functions,
    inputs: &[Option<Operand>],
) -> Operand {
    let number = |number| Operand::constant(machine, &Value::Float(number));
    let mut inputs = inputs.iter().copied();
    let mut stack: Vec<Operand> = Vec::with_capacity(8);
    let mut locals: Vec<Operand> = Vec::new();
    for node in nodes {
        if !machine.proceed() {
            return number(f32::NAN);
        }
        let count = match &node.term {
            Term::Number(_) | Term::Free(_) | Term::Local { .. } => 0,
            Term::Negate
            | Term::Not
            | Term::Swizzle(_)
            | Term::Index(_)
            | Term::Bind(_)
            | Term::Unbind => 1,
            Term::Binary(_) => 2,
            Term::If => 3,
            Term::Call { count, .. } => *count,
        };
        let first = stack.len() - count;
        let operands = &stack[first..];
        let at = |operand: usize, index| operands[operand].at(machine, index);
        let result = match &node.term {
            Term::Number(value) => number(*value),
            Term::Free(name) => inputs
                .next()
                .flatten()
                .unwrap_or_else(|| number(builtin::constant(name).unwrap_or(f32::NAN))),
            Term::Local { skip, .. } => locals[locals.len() - 1 - skip],
            Term::Bind(_) => {
                locals.extend(stack.pop());
                continue;
            }
            Term::Unbind => {
                locals.pop();
                continue;
            }
            Term::Negate => lane_by_lane(operands, |index| at(0, index).unary(Operation::Negate)),
            Term::Not => lane_by_lane(operands, |index| {
                at(0, index).truth().unary(Operation::Not).indicator()
            }),
            Term::Binary(Operator::Multiply)
                if is_matrix_product(operands[0].kind, operands[1].kind) =>
            {
                matrix_product(machine, &operands[0], &operands[1])
            }
            Term::Binary(operator) => lane_by_lane(operands, |index| {
                scalar::operator(*operator, at(0, index), at(1, index))
            }),
            Term::If => lane_by_lane(operands, |index| {
                at(0, 0).truth().select(at(1, index), at(2, index))
            }),
            Term::Swizzle(letters) => {
                let (picks, count) = swizzle_lanes(letters).unwrap_or_default();
                Operand::from_fn(Type::vector(count), |index| operands[0].lanes[picks[index]])
            }
            Term::Index(element) => {
                let size = operands[0].kind.lanes() / operands[0].kind.side();
                Operand::from_fn(Type::vector(size), |index| {
                    operands[0].lanes[element * size + index]
                })
            }
            Term::Call {
                builtin: Some(builtin),
                ..
            } => call(machine, *builtin, operands),
            Term::Call { name, .. } => functions.host(name).map_or(number(f32::NAN), |host| {
                lane_by_lane(operands, |index| {
                    let arguments: Vec<Lane> =
                        (0..count).map(|operand| at(operand, index).lane).collect();
                    Scalar {
                        machine,
                        lane: machine.call(functions, host, &arguments, node),
                    }
                })
            }),
        };
        stack.truncate(first);
        stack.push(result);
    }
    stack[0]
}

#[inline]
fn lane_by_lane<'a, M: 'a>(operands: &[Operand], lane: impl Fn(usize) -> Scalar<'a, M>) -> Operand {
    let kind = operands
        .iter()
        .map(|operand| operand.kind)
        .find(|&kind| kind != Type::Float);
    Operand::from_fn(kind.unwrap_or(Type::Float), |index| lane(index).lane)
}

fn is_matrix_product(left: Type, right: Type) -> bool {
    (left.is_matrix() || right.is_matrix()) && left.side() == right.side()
}

/// A vector is a row on the left, and a column on the right.
fn matrix_product<M: Machine>(machine: &M, left: &Operand, right: &Operand) -> Operand {
    let side = left.kind.side();
    let (kind, rows) = if left.kind.is_matrix() {
        (right.kind, side)
    } else {
        (left.kind, 1)
    };
    Operand::from_fn(kind, |index| {
        let (column, row) = (index / rows, index % rows);
        sum(side, |inner| {
            left.at(machine, inner * rows + row) * right.at(machine, column * side + inner)
        })
        .lane
    })
}

fn call<M: Machine>(machine: &M, builtin: Builtin, operands: &[Operand]) -> Operand {
    let at = |operand: usize, index| operands[operand].at(machine, index);
    let single = |scalar: Scalar<'_, M>| Operand::from_fn(Type::Float, |_| scalar.lane);
    let side = operands.first().map_or(1, |operand| operand.kind.side());
    match builtin {
        Builtin::Scalar(function) => lane_by_lane(operands, |index| {
            scalar::function(machine, function, |operand| at(operand, index))
        }),
        Builtin::Construct(kind) => {
            let mut lanes = operands.iter().flat_map(Operand::used_lanes).copied();
            Operand::from_fn(kind, |_| lanes.next().unwrap_or(operands[0].lanes[0]))
        }
        Builtin::Dot => single(sum(side, |index| at(0, index) * at(1, index))),
        Builtin::Length => single(length(side, |index| at(0, index))),
        Builtin::Distance => single(length(side, |index| at(0, index) - at(1, index))),
        Builtin::Normalize => {
            let length = length(side, |index| at(0, index));
            let divisor = length.truth().select(length, length.number(1.0));
            lane_by_lane(operands, |index| at(0, index) / divisor)
        }
        Builtin::Cross => lane_by_lane(operands, |index| {
            let (next, last) = ((index + 1) % 3, (index + 2) % 3);
            at(0, next) * at(1, last) - at(0, last) * at(1, next)
        }),
    }
}

fn length<'a, M: Machine>(side: usize, lane: impl Fn(usize) -> Scalar<'a, M>) -> Scalar<'a, M> {
    if side == 1 {
        return lane(0).unary(Operation::Abs);
    }
    sum(side, |index| lane(index) * lane(index)).unary(Operation::Sqrt)
}
