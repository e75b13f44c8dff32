//! The meaning of a checked tree, as scalar operations on a [`Machine`].
//!
//! Every operator and function is spelt here once. One machine computes each operation at once, and
//! the other records it, so a port's value and a texel's come from the same operations in the same
//! order. This file breaks vectors and matrices into lanes; `scalar` and `noise` work on one lane.

mod host;
mod machine;
mod noise;
mod scalar;

pub(crate) use machine::{DoubleEvaluator, Evaluator, Machine};
use machine::{Scalar, sum};
pub(crate) use noise::perlin_of_numbers;
pub(crate) use scalar::power_of_numbers;

use crate::builtin::{self, Builtin};
use crate::functions::{Callee, HostFunction};
use crate::operation::Operation;
use crate::syntax::{self, Node, Operator, Swizzle, Term};
use crate::{Functions, Type, Value};

/// Lowers a tree that has been checked against `inputs`.
///
/// `inputs` has an entry for each occurrence of a free name, which is `None` for a `pi` or a `tau`
/// that the caller does not bind. If the machine asks to stop, the result is NaN.
pub(crate) fn lower<M: Machine>(
    machine: &M,
    nodes: &[Node],
    functions: &Functions,
    inputs: &[Option<Operand<M::Lane>>],
) -> Operand<M::Lane> {
    let mut inputs = inputs.iter().copied();
    let visit = |node: &Node, operands: &[Operand<M::Lane>]| {
        if let Term::Free(_) = node.term
            && let Some(input) = inputs.next().flatten()
        {
            return input;
        }
        lower_node(machine, node, functions, operands)
    };
    syntax::walk(nodes, || machine.proceed(), visit)
        .unwrap_or_else(|| Operand::single(machine.number(f64::NAN)))
}

/// Lowers one node whose operands have been checked. A free name is one that is not bound.
#[inline]
pub(crate) fn lower_node<M: Machine>(
    machine: &M,
    node: &Node,
    functions: &Functions,
    operands: &[Operand<M::Lane>],
) -> Operand<M::Lane> {
    let number = |number| Operand::single(machine.number(number));
    let operands = Operands { machine, operands };
    match &node.term {
        Term::Number(literal) => number(literal.double()),
        Term::Free(name) => number(builtin::constant(name).unwrap_or(f64::NAN)),
        Term::Negate => operands.negate(),
        Term::Not => operands.not(),
        Term::Binary(operator) => operands.binary(*operator),
        Term::If => operands.choose(),
        Term::Swizzle(letters) => operands.swizzle(letters),
        Term::Index(index) => operands.element(*index),
        Term::Call { name, builtin, .. } => match functions.callee(name, *builtin) {
            Some(Callee::Builtin(builtin)) => operands.call_builtin(builtin),
            Some(Callee::Host(host)) => operands.call_host(functions, host, node),
            None => number(f64::NAN),
        },
        // The walk looks after `let`, and an invalid node does not pass the check.
        Term::Bind(_) | Term::Unbind | Term::Local { .. } | Term::Invalid { .. } => {
            number(f64::NAN)
        }
    }
}

/// Those of Rec. 709, for linear red, green and blue.
const LUMINANCE_WEIGHTS: [f64; 3] = [0.2126, 0.7152, 0.0722];

/// A `mat4` has the most lanes.
pub(crate) const MAX_LANES: usize = 16;

/// A number, a vector or a matrix of a machine's lanes. A matrix goes column by column.
#[derive(Clone, Copy)]
pub(crate) struct Operand<Lane> {
    pub(crate) ty: Type,
    lanes: [Lane; MAX_LANES],
}

impl<Lane: Copy + Default> Operand<Lane> {
    #[inline]
    pub(crate) fn from_fn(ty: Type, mut lane: impl FnMut(usize) -> Lane) -> Self {
        let mut lanes = [Lane::default(); MAX_LANES];
        for (index, slot) in lanes[..ty.lanes()].iter_mut().enumerate() {
            *slot = lane(index);
        }
        Self { ty, lanes }
    }

    pub(crate) fn single(lane: Lane) -> Self {
        Self::from_fn(Type::Float, |_| lane)
    }

    pub(crate) fn constant(machine: &impl Machine<Lane = Lane>, value: &Value) -> Self {
        let numbers = value.as_slice();
        Self::from_fn(value.value_type(), |index| {
            machine.number(numbers[index].into())
        })
    }

    pub(crate) fn lanes(&self) -> &[Lane] {
        &self.lanes[..self.ty.lanes()]
    }

    pub(crate) fn map<Other: Copy + Default>(
        &self,
        convert: impl Fn(Lane) -> Other,
    ) -> Operand<Other> {
        Operand::from_fn(self.ty, |index| convert(self.lanes[index]))
    }
}

impl Operand<u32> {
    /// The value whose bits the [`Evaluator`] has computed.
    pub(crate) fn to_value(self) -> Value {
        Value::from_fn(self.ty, |lane| f32::from_bits(self.lanes[lane]))
    }
}

/// The operands of one node, with a method for each thing that a node can do with them.
struct Operands<'a, M: Machine> {
    machine: &'a M,
    operands: &'a [Operand<M::Lane>],
}

impl<'a, M: Machine> Operands<'a, M> {
    /// One lane of one operand. A single number stands in every lane.
    fn at(&self, position: usize, index: usize) -> Scalar<'a, M> {
        let operand = &self.operands[position];
        let index = if operand.ty == Type::Float { 0 } else { index };
        Scalar {
            machine: self.machine,
            lane: operand.lanes[index],
        }
    }

    /// Makes a result as wide as the widest operand.
    #[inline]
    fn lane_by_lane(&self, lane: impl Fn(usize) -> Scalar<'a, M>) -> Operand<M::Lane> {
        let mut types = self.operands.iter().map(|operand| operand.ty);
        let widest = types.find(|&ty| ty != Type::Float).unwrap_or(Type::Float);
        Operand::from_fn(widest, |index| lane(index).lane)
    }

    fn negate(&self) -> Operand<M::Lane> {
        self.lane_by_lane(|index| self.at(0, index).unary(Operation::Negate))
    }

    fn not(&self) -> Operand<M::Lane> {
        self.lane_by_lane(|index| self.at(0, index).truth().unary(Operation::Not).indicator())
    }

    fn binary(&self, operator: Operator) -> Operand<M::Lane> {
        let left = self.operands[0].ty;
        let right = self.operands[1].ty;
        let has_matrix = left.is_matrix() || right.is_matrix();
        if operator == Operator::Multiply && has_matrix && left.side() == right.side() {
            return self.matrix_product(left, right);
        }
        self.lane_by_lane(|index| scalar::operator(operator, self.at(0, index), self.at(1, index)))
    }

    /// A vector is a row on the left, and a column on the right.
    fn matrix_product(&self, left: Type, right: Type) -> Operand<M::Lane> {
        let side = left.side();
        let ty = if left.is_matrix() { right } else { left };
        let rows = if left.is_matrix() { side } else { 1 };
        Operand::from_fn(ty, |index| {
            let column = index / rows;
            let row = index % rows;
            let term = |inner| self.at(0, inner * rows + row) * self.at(1, column * side + inner);
            sum(side, term).lane
        })
    }

    fn choose(&self) -> Operand<M::Lane> {
        self.lane_by_lane(|index| {
            let condition = self.at(0, 0).truth();
            condition.select(self.at(1, index), self.at(2, index))
        })
    }

    fn swizzle(&self, letters: &str) -> Operand<M::Lane> {
        let swizzle = Swizzle::parse(letters).unwrap_or_default();
        let picked = swizzle.lanes();
        Operand::from_fn(Type::vector(picked.len()), |index| {
            self.operands[0].lanes[picked[index]]
        })
    }

    /// A vector's lane, or a matrix's column.
    fn element(&self, element: usize) -> Operand<M::Lane> {
        let whole = &self.operands[0];
        let size = whole.ty.lanes() / whole.ty.side();
        Operand::from_fn(Type::vector(size), |index| {
            whole.lanes[element * size + index]
        })
    }

    fn call_host(
        &self,
        functions: &Functions,
        host: &HostFunction,
        node: &Node,
    ) -> Operand<M::Lane> {
        if !host.is_lane_by_lane() {
            let arguments: Vec<_> = self.all_lanes().map(|scalar| scalar.lane).collect();
            return host::call(self.machine, functions, host, &arguments, node);
        }
        self.lane_by_lane(|index| {
            let positions = 0..self.operands.len();
            let arguments: Vec<_> = positions
                .map(|position| self.at(position, index).lane)
                .collect();
            Scalar {
                machine: self.machine,
                lane: host::call(self.machine, functions, host, &arguments, node).lanes[0],
            }
        })
    }

    fn call_builtin(&self, builtin: Builtin) -> Operand<M::Lane> {
        let first = |index| self.at(0, index);
        let second = |index| self.at(1, index);
        let side = self.operands.first().map_or(1, |operand| operand.ty.side());
        match builtin {
            Builtin::Scalar(function) => self.lane_by_lane(|index| {
                scalar::function(self.machine, function, |position| self.at(position, index))
            }),
            Builtin::Construct(ty) => {
                // The arguments run out only if they are one number, which is repeated.
                let mut given = self.operands.iter().flat_map(Operand::lanes).copied();
                Operand::from_fn(ty, |_| given.next().unwrap_or(first(0).lane))
            }
            Builtin::Dot => Operand::single(sum(side, |index| first(index) * second(index)).lane),
            Builtin::Length => Operand::single(length(side, first).lane),
            Builtin::Distance => {
                Operand::single(length(side, |index| first(index) - second(index)).lane)
            }
            Builtin::Normalize => {
                // The zero vector stays as it is.
                let length = length(side, first);
                let divisor = length.truth().select(length, length.number(1.0));
                self.lane_by_lane(|index| first(index) / divisor)
            }
            Builtin::Cross => self.lane_by_lane(|index| {
                let next = (index + 1) % 3;
                let last = (index + 2) % 3;
                first(next) * second(last) - first(last) * second(next)
            }),
            Builtin::Color => self.color(),
            Builtin::Luminance if side == 1 => self.operands[0],
            Builtin::Luminance => {
                Operand::single(sum(3, |index| first(index) * LUMINANCE_WEIGHTS[index]).lane)
            }
            Builtin::Hash => Operand::single(noise::random(self.machine, self.all_lanes()).lane),
            Builtin::Any => self.join_truths(Operation::Or),
            Builtin::All => self.join_truths(Operation::And),
        }
    }

    /// The lanes of each operand in turn.
    fn all_lanes(&self) -> impl Iterator<Item = Scalar<'a, M>> {
        let machine = self.machine;
        let lanes = self.operands.iter().flat_map(Operand::lanes);
        lanes.map(move |&lane| Scalar { machine, lane })
    }

    fn color(&self) -> Operand<M::Lane> {
        let grey = self.at(0, 0);
        let mut channels = [grey, grey, grey, grey.number(1.0)];
        for (channel, given) in channels.iter_mut().zip(self.all_lanes()) {
            *channel = given;
        }
        Operand::from_fn(Type::Vec4, |index| channels[index].lane)
    }

    fn join_truths(&self, operation: Operation) -> Operand<M::Lane> {
        let mut joined = self.at(0, 0).truth();
        for lane in self.all_lanes().skip(1) {
            joined = joined.binary(operation, lane.truth());
        }
        Operand::single(joined.indicator().lane)
    }
}

fn length<'a, M: Machine>(side: usize, lane: impl Fn(usize) -> Scalar<'a, M>) -> Scalar<'a, M> {
    if side == 1 {
        return lane(0).abs();
    }
    sum(side, |index| lane(index) * lane(index)).unary(Operation::Sqrt)
}
