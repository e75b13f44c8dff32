//! What lowering runs on, and a wrapper that lets its formulas be written with Rust's operators.

use super::Operand;
use crate::functions::HostFunction;
use crate::operation::{Operation, Precision};
use crate::syntax::Node;

/// Something that carries out scalar operations, or records them.
pub(crate) trait Machine {
    /// One scalar, as this machine knows it: its bits, or the instruction that makes them.
    type Lane: Copy + Default;

    fn precision(&self) -> Precision;

    /// A constant number, rounded to the machine's precision.
    fn number(&self, number: f64) -> Self::Lane;

    /// A constant for the operations on a hash's bits.
    fn bits(&self, bits: u32) -> Self::Lane;

    /// The number in a lane, if it is known already.
    fn known(&self, lane: Self::Lane) -> Option<f64>;

    /// Operands beyond the operation's own are the default lane.
    fn apply(&self, operation: Operation, operands: [Self::Lane; 3]) -> Self::Lane;

    /// Whether it would rather call a host's function than have its decomposition written out.
    fn has_form_of(&self, _host: &HostFunction) -> bool {
        false
    }

    /// Leaves the call at `node` until its arguments are known. A machine that knows every lane is
    /// never asked to.
    fn call_later(
        &self,
        host: &HostFunction,
        _arguments: &[Self::Lane],
        _node: &Node,
    ) -> Operand<Self::Lane> {
        Operand::from_fn(host.result, |_| self.number(f64::NAN))
    }

    /// Whether to use [`Operation::Perlin`], in place of the operations that it is made of.
    fn has_perlin(&self) -> bool {
        false
    }

    /// Notes that a node is about to be lowered, and says whether to go on.
    fn proceed(&self) -> bool {
        true
    }
}

/// The machine that computes at once, in `f32`.
#[derive(Default)]
pub(crate) struct Evaluator;

impl Machine for Evaluator {
    type Lane = u32;

    fn precision(&self) -> Precision {
        Precision::Single
    }

    fn number(&self, number: f64) -> u32 {
        (number as f32).to_bits()
    }

    fn bits(&self, bits: u32) -> u32 {
        bits
    }

    fn known(&self, lane: u32) -> Option<f64> {
        Some(f32::from_bits(lane).into())
    }

    #[inline]
    fn apply(&self, operation: Operation, operands: [u32; 3]) -> u32 {
        operation.compute(operands)
    }
}

/// The machine that computes at once, in `f64`.
#[derive(Default)]
pub(crate) struct DoubleEvaluator;

impl Machine for DoubleEvaluator {
    type Lane = u64;

    fn precision(&self) -> Precision {
        Precision::Double
    }

    fn number(&self, number: f64) -> u64 {
        number.to_bits()
    }

    fn bits(&self, bits: u32) -> u64 {
        bits.into()
    }

    fn known(&self, lane: u64) -> Option<f64> {
        Some(f64::from_bits(lane))
    }

    fn apply(&self, operation: Operation, operands: [u64; 3]) -> u64 {
        operation.compute_double(operands)
    }
}

/// A type of number, with the machine that computes in it.
pub(crate) trait Float: Copy + Into<f64> {
    type Evaluator: Machine + Default;

    fn nearest(number: f64) -> Self;
}

impl Float for f32 {
    type Evaluator = Evaluator;

    fn nearest(number: f64) -> Self {
        number as Self
    }
}

impl Float for f64 {
    type Evaluator = DoubleEvaluator;

    fn nearest(number: f64) -> Self {
        number
    }
}

/// A lane with its machine. It may hold a number, a condition or the bits of a hash.
pub(super) struct Scalar<'a, M: Machine> {
    pub(super) machine: &'a M,
    pub(super) lane: M::Lane,
}

// Deriving these would ask the machine to be `Copy` too.
impl<M: Machine> Clone for Scalar<'_, M> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<M: Machine> Copy for Scalar<'_, M> {}

impl<'a, M: Machine> Scalar<'a, M> {
    pub(super) fn new(machine: &'a M, number: f64) -> Self {
        let lane = machine.number(number);
        Self { machine, lane }
    }

    /// A constant on the same machine.
    pub(super) fn number(self, number: f64) -> Self {
        Self::new(self.machine, number)
    }

    pub(super) fn known(self) -> Option<f64> {
        self.machine.known(self.lane)
    }

    #[inline]
    fn apply(self, operation: Operation, operands: [M::Lane; 3]) -> Self {
        let lane = self.machine.apply(operation, operands);
        Self { lane, ..self }
    }

    #[inline]
    pub(super) fn unary(self, operation: Operation) -> Self {
        let unused = M::Lane::default();
        self.apply(operation, [self.lane, unused, unused])
    }

    #[inline]
    pub(super) fn binary(self, operation: Operation, other: Self) -> Self {
        self.apply(operation, [self.lane, other.lane, M::Lane::default()])
    }

    /// Applies an operation on bits, whose second operand is a constant.
    pub(super) fn with_bits(self, operation: Operation, bits: u32) -> Self {
        let lane = self.machine.bits(bits);
        self.binary(operation, Self { lane, ..self })
    }

    /// Chooses by this condition.
    pub(super) fn select(self, then: Self, otherwise: Self) -> Self {
        self.apply(Operation::Select, [self.lane, then.lane, otherwise.lane])
    }

    /// Chooses between two constants by this condition.
    pub(super) fn select_numbers(self, then: f64, otherwise: f64) -> Self {
        self.select(self.number(then), self.number(otherwise))
    }

    /// This condition as 1 or 0.
    pub(super) fn indicator(self) -> Self {
        self.select_numbers(1.0, 0.0)
    }

    /// This number as a condition.
    pub(super) fn truth(self) -> Self {
        self.binary(Operation::NotEqual, self.number(0.0))
    }

    pub(super) fn less(self, other: Self) -> Self {
        self.binary(Operation::Less, other)
    }

    pub(super) fn less_or_equal(self, other: Self) -> Self {
        self.binary(Operation::LessOrEqual, other)
    }

    pub(super) fn abs(self) -> Self {
        self.unary(Operation::Abs)
    }

    pub(super) fn floor(self) -> Self {
        self.unary(Operation::Floor)
    }

    pub(super) fn trunc(self) -> Self {
        self.unary(Operation::Trunc)
    }

    pub(super) fn min(self, other: Self) -> Self {
        self.binary(Operation::Min, other)
    }

    pub(super) fn max(self, other: Self) -> Self {
        self.binary(Operation::Max, other)
    }

    pub(super) fn saturate(self) -> Self {
        self.max(self.number(0.0)).min(self.number(1.0))
    }

    pub(super) fn mix(self, other: Self, share: Self) -> Self {
        self + (other - self) * share
    }
}

/// Implements an operator of Rust's between two scalars, and between a scalar and a constant.
macro_rules! arithmetic {
    ($trait:ident::$method:ident => $operation:expr) => {
        impl<M: Machine> std::ops::$trait for Scalar<'_, M> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.binary($operation, other)
            }
        }

        impl<M: Machine> std::ops::$trait<f64> for Scalar<'_, M> {
            type Output = Self;

            fn $method(self, other: f64) -> Self {
                self.binary($operation, self.number(other))
            }
        }
    };
}

arithmetic!(Add::add => Operation::Add);
arithmetic!(Sub::sub => Operation::Subtract);
arithmetic!(Mul::mul => Operation::Multiply);
arithmetic!(Div::div => Operation::Divide);

/// Adds up the terms from 0 up to `count`, left to right. There is at least one.
pub(super) fn sum<'a, M: Machine>(
    count: usize,
    term: impl Fn(usize) -> Scalar<'a, M>,
) -> Scalar<'a, M> {
    let mut total = term(0);
    for index in 1..count {
        total = total + term(index);
    }
    total
}
