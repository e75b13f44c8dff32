//! A map that forgets what was used least recently.

use std::collections::{BTreeMap, HashMap};
use texgraph_compiler::Key;

/// Values by key, whose weights add up to no more than a budget.
pub(crate) struct Lru<V> {
    entries: HashMap<Key, Entry<V>>,
    by_last_use: BTreeMap<u64, Key>,
    /// Counts uses, so that they can be ordered.
    clock: u64,
    weight: u64,
    budget: u64,
}

struct Entry<V> {
    value: V,
    weight: u64,
    last_use: u64,
}

impl<V: Clone> Lru<V> {
    pub(crate) fn new(budget: u64) -> Self {
        Self {
            entries: HashMap::new(),
            by_last_use: BTreeMap::new(),
            clock: 0,
            weight: 0,
            budget,
        }
    }

    /// A value, which becomes the most recently used.
    pub(crate) fn get(&mut self, key: Key) -> Option<V> {
        let entry = self.entries.get_mut(&key)?;
        self.by_last_use.remove(&entry.last_use);
        self.clock += 1;
        entry.last_use = self.clock;
        self.by_last_use.insert(self.clock, key);
        Some(entry.value.clone())
    }

    /// Adds a value, unless its key is there or it outweighs the whole budget, and returns those
    /// that made room.
    pub(crate) fn insert(&mut self, key: Key, value: V, weight: u64) -> Vec<V> {
        if weight > self.budget || self.get(key).is_some() {
            return Vec::new();
        }
        let evicted = self.shrink_to(self.budget - weight);
        self.clock += 1;
        self.weight += weight;
        self.entries.insert(
            key,
            Entry {
                value,
                weight,
                last_use: self.clock,
            },
        );
        self.by_last_use.insert(self.clock, key);
        evicted
    }

    #[cfg(feature = "gpu")]
    pub(crate) fn remove(&mut self, key: Key) {
        if let Some(entry) = self.entries.remove(&key) {
            self.by_last_use.remove(&entry.last_use);
            self.weight -= entry.weight;
        }
    }

    /// Removes and returns the least recently used values, until the rest weigh no more than this.
    pub(crate) fn shrink_to(&mut self, weight: u64) -> Vec<V> {
        let mut evicted = Vec::new();
        while self.weight > weight
            && let Some((_, oldest)) = self.by_last_use.pop_first()
            && let Some(entry) = self.entries.remove(&oldest)
        {
            self.weight -= entry.weight;
            evicted.push(entry.value);
        }
        evicted
    }
}
