//! Typed indices, and the [`Table`] that takes only its own kind.

use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};

/// The position of an item in a table. The linker's limits keep every table below 2³² items.
pub(crate) trait Id: Copy {
    fn new(index: usize) -> Self;

    fn index(self) -> usize;
}

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) struct $name(NonZeroU32);

        // It counts from 1 inside, so that an `Option` of it is no larger.
        impl Id for $name {
            fn new(index: usize) -> Self {
                Self(NonZeroU32::MIN.saturating_add(index as u32))
            }

            fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }
    )*};
}

ids! {
    /// A linked graph.
    TemplateId;
    /// A node of one graph, in the order that they are written.
    NodeId;
    /// An input of one graph or node type. A node's `seed` comes after its type's inputs.
    InputId;
    /// An output of one node type.
    OutputId;
    /// A key in one node's `values`.
    KeyId;
    /// A node in one instance of its graph.
    SiteId;
    /// What one port of one site came to.
    OperandId;
}

impl InputId {
    pub(crate) const FIRST: Self = Self(NonZeroU32::MIN);
}

impl OutputId {
    pub(crate) const FIRST: Self = Self(NonZeroU32::MIN);
}

/// Pairs each item with the id of its position.
pub(crate) fn with_ids<I: Id, T>(
    items: impl IntoIterator<Item = T>,
) -> impl Iterator<Item = (I, T)> {
    (0..).map(I::new).zip(items)
}

/// A vector that is indexed by one kind of id.
pub(crate) struct Table<I, T> {
    items: Vec<T>,
    id: PhantomData<I>,
}

impl<I: Id, T> Table<I, T> {
    pub(crate) fn len(&self) -> usize {
        self.items.len()
    }

    /// The id that the next item to be pushed will get.
    pub(crate) fn next_id(&self) -> I {
        I::new(self.items.len())
    }

    pub(crate) fn push(&mut self, item: T) -> I {
        let id = self.next_id();
        self.items.push(item);
        id
    }

    /// Every id. The table may be changed while they are visited.
    pub(crate) fn ids(&self) -> impl Iterator<Item = I> + use<I, T> {
        (0..self.items.len()).map(I::new)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (I, &T)> {
        with_ids(&self.items)
    }

    pub(crate) fn values(&self) -> std::slice::Iter<'_, T> {
        self.items.iter()
    }

    pub(crate) fn values_mut(&mut self) -> std::slice::IterMut<'_, T> {
        self.items.iter_mut()
    }

    /// The `count` items that start at `first`.
    pub(crate) fn slice(&self, first: I, count: usize) -> &[T] {
        &self.items[first.index()..][..count]
    }

    /// The items from `first` to the end.
    pub(crate) fn tail_mut(&mut self, first: I) -> &mut [T] {
        &mut self.items[first.index()..]
    }

    /// Adds `count` copies of an item, and gives the id of the first.
    pub(crate) fn push_copies(&mut self, item: T, count: usize) -> I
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
