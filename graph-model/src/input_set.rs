//! Sets of a graph's inputs.

/// Some of a graph's inputs, by their positions. Those from the 64th on count as one.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct InputSet(u64);

impl InputSet {
    /// No input.
    pub const NONE: Self = Self(0);

    /// The input at this position alone.
    pub fn only(position: usize) -> Self {
        Self(1 << position.min(u64::BITS as usize - 1))
    }

    /// Whether the two have an input in common.
    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Each of its inputs alone, in order.
    pub fn members(self) -> impl Iterator<Item = Self> {
        let inputs = (0..u64::BITS as usize).map(Self::only);
        inputs.filter(move |&input| self.meets(input))
    }
}

impl std::ops::BitOrAssign for InputSet {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}
