//! Vectors that are indexed by typed ids, so that an id cannot be used on the wrong one.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// A vector that only grows, so an id stays valid, and ids are ordered as their items were added.
pub(crate) struct Table<I, T> {
    items: Vec<T>,
    id: PhantomData<I>,
}

/// A position in a [`Table`]. [`define_id`] makes such a type.
pub(crate) trait Id: Copy {
    fn from_index(index: usize) -> Self;

    fn index(self) -> usize;

    /// The ids from this one up to `end`, which is left out.
    fn up_to(self, end: Self) -> impl Iterator<Item = Self> {
        (self.index()..end.index()).map(Self::from_index)
    }
}

macro_rules! define_id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) struct $name(u32);

        impl $crate::table::Id for $name {
            fn from_index(index: usize) -> Self {
                Self(index as u32)
            }

            fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}
pub(crate) use define_id;

impl<I: Id, T> Table<I, T> {
    pub(crate) fn push(&mut self, item: T) -> I {
        let id = self.next_id();
        self.items.push(item);
        id
    }

    /// The id that the next item will get.
    pub(crate) fn next_id(&self) -> I {
        I::from_index(self.items.len())
    }

    pub(crate) fn len(&self) -> usize {
        self.items.len()
    }

    pub(crate) fn get(&self, id: I) -> Option<&T> {
        self.items.get(id.index())
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = I> + use<I, T> {
        (0..self.items.len()).map(I::from_index)
    }

    /// A table with the same ids, and `value` under each: room for the results of an analysis.
    pub(crate) fn side_table<U: Clone>(&self, value: U) -> Table<I, U> {
        Table {
            items: vec![value; self.items.len()],
            id: PhantomData,
        }
    }
}

impl<I, T> Default for Table<I, T> {
    fn default() -> Self {
        Self {
            items: Vec::new(),
            id: PhantomData,
        }
    }
}

impl<I: Id, T> Index<I> for Table<I, T> {
    type Output = T;

    fn index(&self, id: I) -> &T {
        &self.items[id.index()]
    }
}

impl<I: Id, T> IndexMut<I> for Table<I, T> {
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.items[id.index()]
    }
}
