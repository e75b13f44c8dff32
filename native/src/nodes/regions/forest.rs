//! Union-find, for the CPU.

use crate::{NativeError, zeroed};

/// Disjoint sets of the numbers from 0. An element's parent never comes after it, so the root of a
/// set is its least element, whatever order the sets were united in.
pub(super) struct Forest {
    parents: Vec<u32>,
}

/// The sets of a forest, numbered from 0 in the order of their least elements.
pub(super) struct Sets {
    /// The number of each element's set.
    pub(super) labels: Vec<u32>,
    pub(super) count: usize,
}

impl Forest {
    /// So many elements, each in a set of its own.
    pub(super) fn new(count: usize) -> Result<Self, NativeError> {
        let mut parents = zeroed(count)?;
        for (parent, element) in parents.iter_mut().zip(0..) {
            *parent = element;
        }
        Ok(Self { parents })
    }

    pub(super) fn unite(&mut self, a: u32, b: u32) {
        let a = self.root(a);
        let b = self.root(b);
        self.parents[a.max(b) as usize] = a.min(b);
    }

    /// It halves the path on the way, which keeps the trees shallow.
    fn root(&mut self, mut element: u32) -> u32 {
        while self.parents[element as usize] != element {
            let parent = self.parents[element as usize];
            let grandparent = self.parents[parent as usize];
            self.parents[element as usize] = grandparent;
            element = grandparent;
        }
        element
    }

    pub(super) fn into_sets(self) -> Sets {
        // Parents become labels in place. An element's parent comes first, so it has its label.
        let mut labels = self.parents;
        let mut count = 0;
        for element in 0..labels.len() {
            let parent = labels[element] as usize;
            let is_root = parent == element;
            labels[element] = if is_root { count } else { labels[parent] };
            count += u32::from(is_root);
        }
        let count = count as usize;
        Sets { labels, count }
    }
}

impl Sets {
    /// The number of the set that holds an element.
    pub(super) fn of(&self, element: usize) -> usize {
        self.labels[element] as usize
    }
}
