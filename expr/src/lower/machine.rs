use crate::Functions;
use crate::functions::Host;
use crate::operation::Operation;
use crate::syntax::Node;

/// One scalar, as its machine knows it: the bits themselves, or the instruction that makes them.
pub(crate) type Lane = u32;

/// Something that carries out scalar operations, or notes them down.
pub(crate) trait Machine {
    fn constant(&self, word: u32) -> Lane;

    /// The lane's bits, if they are known already.
    fn known(&self, lane: Lane) -> Option<u32>;

    /// Operands beyond the operation's own are 0.
    fn apply(&self, operation: Operation, operands: [Lane; 3]) -> Lane;

    fn call(&self, functions: &Functions, host: &Host, arguments: &[Lane], node: &Node) -> Lane;

    /// Notes that a node is about to be lowered, and says whether to go on.
    fn proceed(&self) -> bool {
        true
    }
}

/// The machine that computes at once.
pub(crate) struct Evaluator;

impl Machine for Evaluator {
    fn constant(&self, word: u32) -> Lane {
        word
    }

    fn known(&self, lane: Lane) -> Option<u32> {
        Some(lane)
    }

    #[inline]
    fn apply(&self, operation: Operation, operands: [Lane; 3]) -> Lane {
        operation.compute(operands)
    }

    fn call(&self, _: &Functions, host: &Host, arguments: &[Lane], _: &Node) -> Lane {
        host.compute(arguments.iter().copied())
    }
}

/// A lane with its machine, so that formulas can be written with operators.
pub(super) struct Scalar<'a, M> {
    pub(super) machine: &'a M,
    pub(super) lane: Lane,
}

impl<M> Clone for Scalar<'_, M> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<M> Copy for Scalar<'_, M> {}

impl<'a, M: Machine> Scalar<'a, M> {
    pub(super) fn new(machine: &'a M, number: f32) -> Self {
        Self {
            machine,
            lane: machine.constant(number.to_bits()),
        }
    }

    /// A constant on the same machine.
    pub(super) fn number(self, number: f32) -> Self {
        Self::new(self.machine, number)
    }

    pub(super) fn known(self) -> Option<f32> {
        self.machine.known(self.lane).map(f32::from_bits)
    }

    #[inline]
    pub(super) fn unary(self, operation: Operation) -> Self {
        Self {
            lane: self.machine.apply(operation, [self.lane, 0, 0]),
            ..self
        }
    }

    #[inline]
    pub(super) fn binary(self, operation: Operation, other: Self) -> Self {
        Self {
            lane: self.machine.apply(operation, [self.lane, other.lane, 0]),
            ..self
        }
    }

    pub(super) fn with_bits(self, operation: Operation, bits: u32) -> Self {
        self.binary(
            operation,
            Self {
                lane: self.machine.constant(bits),
                ..self
            },
        )
    }

    /// Chooses by this condition.
    pub(super) fn select(self, then: Self, otherwise: Self) -> Self {
        Self {
            lane: self
                .machine
                .apply(Operation::Select, [self.lane, then.lane, otherwise.lane]),
            ..self
        }
    }

    /// This condition as 1 or 0.
    pub(super) fn indicator(self) -> Self {
        self.select(self.number(1.0), self.number(0.0))
    }

    /// This number as a condition.
    pub(super) fn truth(self) -> Self {
        self.binary(Operation::NotEqual, self.number(0.0))
    }

    pub(super) fn less(self, other: Self) -> Self {
        self.binary(Operation::Less, other)
    }

    pub(super) fn floor(self) -> Self {
        self.unary(Operation::Floor)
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

macro_rules! arithmetic {
    ($($trait:ident $method:ident $operation:ident),*) => {$(
        impl<M: Machine> std::ops::$trait for Scalar<'_, M> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.binary(Operation::$operation, other)
            }
        }

        impl<M: Machine> std::ops::$trait<f32> for Scalar<'_, M> {
            type Output = Self;

            fn $method(self, other: f32) -> Self {
                self.binary(Operation::$operation, self.number(other))
            }
        }
    )*};
}

arithmetic!(Add add Add, Sub sub Subtract, Mul mul Multiply, Div div Divide);

/// Adds up terms 0 to `count`, left to right. There is at least one.
pub(super) fn sum<'a, M: Machine>(
    count: usize,
    term: impl Fn(usize) -> Scalar<'a, M>,
) -> Scalar<'a, M> {
    (1..count).fold(term(0), |total, index| total + term(index))
}
