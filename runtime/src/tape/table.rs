//! Lists that only one type of index can reach, so that a node cannot be taken for a region.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// An item for each index of type `I`.
pub(super) struct Table<I, T> {
    items: Vec<T>,
    index_type: PhantomData<I>,
}

/// A typed position in a [`Table`].
pub(super) trait TableIndex: Copy {
    fn from_position(position: usize) -> Self;
    fn position(self) -> usize;
}

impl<I: TableIndex, T> Table<I, T> {
    pub(super) fn new() -> Self {
        Self {
            items: Vec::new(),
            index_type: PhantomData,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.items.len()
    }

    pub(super) fn push(&mut self, item: T) -> I {
        self.items.push(item);
        I::from_position(self.items.len() - 1)
    }

    /// Every index, in the order that the items were pushed.
    pub(super) fn ids(&self) -> impl Iterator<Item = I> + use<I, T> {
        (0..self.items.len()).map(I::from_position)
    }

    /// A side table, with a value for each item of this one.
    pub(super) fn map<U>(&self, value: impl FnMut(&T) -> U) -> Table<I, U> {
        Table {
            items: self.items.iter().map(value).collect(),
            index_type: PhantomData,
        }
    }
}

impl<I: TableIndex, T> Index<I> for Table<I, T> {
    type Output = T;

    fn index(&self, index: I) -> &T {
        &self.items[index.position()]
    }
}

impl<I: TableIndex, T> IndexMut<I> for Table<I, T> {
    fn index_mut(&mut self, index: I) -> &mut T {
        &mut self.items[index.position()]
    }
}
