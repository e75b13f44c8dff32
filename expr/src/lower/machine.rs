//! What lowering runs on, and a wrapper that lets its formulas be written with Rust's operators.

use crate::Functions;
use crate::functions::HostFunction;
use crate::operation::Operation;
use crate::syntax::Node;

/// Something that carries out scalar operations, or records them.
pub(crate) trait Machine {
    /// One scalar, as this machine knows it: its bits, or the instruction that makes them.
    type Lane: Copy + Default;

    fn constant(&self, word: u32) -> Self::Lane;

    /// A constant number, rounded to the machine's precision.
    fn number(&self, number: f64) -> Self::Lane {
        self.constant((number as f32).to_bits())
    }

    /// The lane's bits, if they are known already.
    fn known(&self, lane: Self::Lane) -> Option<u32>;

    /// Operands beyond the operation's own are the default lane.
    fn apply(&self, operation: Operation, operands: [Self::Lane; 3]) -> Self::Lane;

    /// Calls a host's function, for the call at `node`.
    fn call(
        &self,
        functions: &Functions,
        host: &HostFunction,
        arguments: &[Self::Lane],
        node: &Node,
    ) -> Self::Lane;

    /// Whether to use [`Operation::Perlin`], in place of the operations that it is made of.
    fn has_perlin(&self) -> bool {
        false
    }

    /// Notes that a node is about to be lowered, and says whether to go on.
    fn proceed(&self) -> bool {
        true
    }
}

/// The machine that computes at once.
pub(crate) struct Evaluator;

impl Machine for Evaluator {
    type Lane = u32;

    fn constant(&self, word: u32) -> u32 {
        word
    }

    fn known(&self, lane: u32) -> Option<u32> {
        Some(lane)
    }

    #[inline]
    fn apply(&self, operation: Operation, operands: [u32; 3]) -> u32 {
        operation.compute(operands)
    }

    fn call(&self, _: &Functions, host: &HostFunction, arguments: &[u32], _: &Node) -> u32 {
        host.compute(arguments.iter().copied())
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
    pub(super) fn new(machine: &'a M, number: f32) -> Self {
        let lane = machine.constant(number.to_bits());
        Self { machine, lane }
    }

    /// A constant on the same machine.
    pub(super) fn number(self, number: f32) -> Self {
        Self::new(self.machine, number)
    }

    pub(super) fn known(self) -> Option<f32> {
        self.machine.known(self.lane).map(f32::from_bits)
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
        let lane = self.machine.constant(bits);
        self.binary(operation, Self { lane, ..self })
    }

    /// Chooses by this condition.
    pub(super) fn select(self, then: Self, otherwise: Self) -> Self {
        self.apply(Operation::Select, [self.lane, then.lane, otherwise.lane])
    }

    /// Chooses between two constants by this condition.
    pub(super) fn select_numbers(self, then: f32, otherwise: f32) -> Self {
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

/// Implements an operator of Rust's between two scalars, and between a scalar and an `f32`.
macro_rules! arithmetic {
    ($trait:ident::$method:ident => $operation:expr) => {
        impl<M: Machine> std::ops::$trait for Scalar<'_, M> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.binary($operation, other)
            }
        }

        impl<M: Machine> std::ops::$trait<f32> for Scalar<'_, M> {
            type Output = Self;

            fn $method(self, other: f32) -> Self {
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
