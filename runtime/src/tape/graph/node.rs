//! What a graph knows about each of its values.

use super::RegionId;
use crate::tape::op::Op;
use crate::tape::simd::MAX_INPUTS;
use crate::tape::table::TableIndex;

/// A value with one 32-bit word for each lane.
#[derive(Clone, Copy, Debug)]
pub(in crate::tape) struct Node {
    pub kind: Kind,
    pub inputs: Inputs,
    /// The region that it was put in. If that has been dissolved, see [`super::Graph::home`].
    pub region: RegionId,
    pub varies: Varies,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::tape) enum Kind {
    Constant(u32),
    /// The texel's row, which the machine sets.
    Row,
    /// The texel's own word in a plane of the pass's size.
    Texel(usize),
    /// The first output of an operation.
    Op(Op),
    /// A further output of its one input. These follow that node directly.
    Output,
    /// A register that a loop assigns to. No other node changes once it is computed.
    Variable,
}

/// A node's position. Inputs come before the nodes that use them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in crate::tape) struct Id(u32);

/// The constant with no bits set: 0, 0.0, false, and the mask with no lanes.
pub(in crate::tape) const ZERO: Id = Id(0);
/// The constant with every bit set: true, and the mask with all lanes.
pub(in crate::tape) const TRUE: Id = Id(1);
pub(in crate::tape) const COLUMN: Id = Id(2);
pub(in crate::tape) const ROW: Id = Id(3);

impl Id {
    /// One of the outputs of the operation whose first output this is.
    pub(super) fn output(self, output: usize) -> Self {
        Self(self.0 + output as u32)
    }
}

impl TableIndex for Id {
    fn from_position(position: usize) -> Self {
        Self(position as u32)
    }

    fn position(self) -> usize {
        self.0 as usize
    }
}

/// The set of things that a value depends on, which decides how often it must be computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::tape) struct Varies(u8);

impl Varies {
    pub(in crate::tape) const NEVER: Self = Self(0);
    pub(in crate::tape) const BY_COLUMN: Self = Self(1);
    pub(in crate::tape) const BY_ROW: Self = Self(2);
    pub(super) const BY_TEXEL: Self = Self::BY_COLUMN.with(Self::BY_ROW);
    /// It depends on a variable, and so on whatever is assigned to that.
    pub(super) const BY_ITERATION: Self = Self(4);

    pub(super) const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(in crate::tape) fn includes(self, other: Self) -> bool {
        self.with(other) == self
    }
}

/// A node's inputs, held without an allocation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(in crate::tape) struct Inputs {
    ids: [Id; MAX_INPUTS],
    count: u8,
}

impl FromIterator<Id> for Inputs {
    fn from_iter<T: IntoIterator<Item = Id>>(ids: T) -> Self {
        let mut inputs = Self::default();
        for (slot, id) in inputs.ids.iter_mut().zip(ids) {
            *slot = id;
            inputs.count += 1;
        }
        inputs
    }
}

impl std::ops::Deref for Inputs {
    type Target = [Id];

    fn deref(&self) -> &[Id] {
        &self.ids[..usize::from(self.count)]
    }
}

impl std::ops::DerefMut for Inputs {
    fn deref_mut(&mut self) -> &mut [Id] {
        &mut self.ids[..usize::from(self.count)]
    }
}
