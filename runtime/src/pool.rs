//! Keeps released memory for the next step or job, since fresh pages cost more than most passes.

use std::collections::HashMap;
use std::hash::Hash;

/// Spare values by kind. It holds no more of a kind than the latest plan can use.
pub(crate) struct Pool<K, V> {
    allowance: HashMap<K, usize>,
    spare: HashMap<K, Vec<V>>,
}

impl<K, V> Default for Pool<K, V> {
    fn default() -> Self {
        Self {
            allowance: HashMap::new(),
            spare: HashMap::new(),
        }
    }
}

impl<K: Eq + Hash, V> Pool<K, V> {
    /// Sets how many of each kind are worth keeping, and frees the rest.
    pub(crate) fn allow(&mut self, allowance: HashMap<K, usize>) {
        self.spare.retain(|kind, values| {
            values.truncate(allowance.get(kind).copied().unwrap_or(0));
            !values.is_empty()
        });
        self.allowance = allowance;
    }

    pub(crate) fn take(&mut self, kind: &K) -> Option<V> {
        self.spare.get_mut(kind)?.pop()
    }

    pub(crate) fn give(&mut self, kind: K, value: V) {
        if let Some(&allowed) = self.allowance.get(&kind) {
            let values = self.spare.entry(kind).or_default();
            if values.len() < allowed {
                values.push(value);
            }
        }
    }

    /// The kinds of which there is at least one to take.
    pub(crate) fn kinds(&self) -> impl Iterator<Item = &K> {
        self.spare
            .iter()
            .filter(|(_, values)| !values.is_empty())
            .map(|(kind, _)| kind)
    }
}
