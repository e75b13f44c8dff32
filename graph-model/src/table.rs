//! Typed indices, and the [`Table`] that takes only its own kind.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// The position of an item in a table. The limits on a graph keep every table below 2³² items.
pub trait Id: Copy {
    /// The id of a position.
    fn new(index: usize) -> Self;

    /// Its position.
    fn index(self) -> usize;

    /// The ids from this one up to `end`, which is left out.
    fn up_to(self, end: Self) -> impl Iterator<Item = Self> {
        (self.index()..end.index()).map(Self::new)
    }
}

/// Defines types of [`Id`], which are private to the crate that uses this.
#[doc(hidden)]
#[macro_export]
macro_rules! define_ids {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) struct $name(std::num::NonZeroU32);

        // It counts from 1 inside, so that an `Option` of it is no larger.
        impl $crate::table::Id for $name {
            fn new(index: usize) -> Self {
                Self(std::num::NonZeroU32::MIN.saturating_add(index as u32))
            }

            fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }
    )*};
}

/// Pairs each item with the id of its position.
pub fn with_ids<I: Id, T>(items: impl IntoIterator<Item = T>) -> impl Iterator<Item = (I, T)> {
    (0..).map(I::new).zip(items)
}

/// A vector that is indexed by one kind of id. It only grows, so an id stays valid, and ids are
/// ordered as their items were added.
pub struct Table<I, T> {
    items: Vec<T>,
    id: PhantomData<I>,
}

impl<I: Id, T> Table<I, T> {
    pub fn len(&self) -> usize {
        self.items.len()
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    pub fn get(&self, id: I) -> Option<&T> {
        self.items.get(id.index())
    }

    /// A table with the same ids, and `value` under each: room for the results of an analysis.
    pub fn side_table<U: Clone>(&self, value: U) -> Table<I, U> {
        vec![value; self.items.len()].into()
    }

    /// The id that the next item to be pushed will get.
    pub fn next_id(&self) -> I {
        I::new(self.items.len())
    }

    pub fn push(&mut self, item: T) -> I {
        let id = self.next_id();
        self.items.push(item);
        id
    }

    /// Every id. The table may be changed while they are visited.
    pub fn ids(&self) -> impl Iterator<Item = I> + use<I, T> {
        (0..self.items.len()).map(I::new)
    }

    pub fn iter(&self) -> impl Iterator<Item = (I, &T)> {
        with_ids(&self.items)
    }

    pub fn values(&self) -> std::slice::Iter<'_, T> {
        self.items.iter()
    }

    pub fn values_mut(&mut self) -> std::slice::IterMut<'_, T> {
        self.items.iter_mut()
    }

    /// The `count` items that start at `first`.
    pub fn slice(&self, first: I, count: usize) -> &[T] {
        &self.items[first.index()..][..count]
    }

    /// The items from `first` to the end.
    pub fn tail_mut(&mut self, first: I) -> &mut [T] {
        &mut self.items[first.index()..]
    }

    /// Adds `count` copies of an item, and gives the id of the first.
    pub fn push_copies(&mut self, item: T, count: usize) -> I
    where
        T: Clone,
    {
        let first = self.next_id();
        self.items.resize(self.items.len() + count, item);
        first
    }
}

impl<I, T> From<Vec<T>> for Table<I, T> {
    fn from(items: Vec<T>) -> Self {
        Self {
            items,
            id: PhantomData,
        }
    }
}

impl<I, T> Default for Table<I, T> {
    fn default() -> Self {
        Vec::new().into()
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
