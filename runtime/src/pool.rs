//! Keeps released memory for the next step or job, since fresh pages cost more than most passes.
//!
//! Each job has an allowance: how many values of each kind it can use at once. The pool keeps no
//! more than the sum of those, and any job may take what it keeps. A job's allowance lasts until
//! the job has ended and another has started, so that an edit finds the memory of the one before.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Weak};

/// Spare values by kind.
pub(crate) struct Pool<K, V> {
    spare: HashMap<K, Vec<V>>,
    allowances: Vec<Allowance<K>>,
}

/// How many of each kind are kept for one job.
struct Allowance<K> {
    job: Weak<()>,
    counts: HashMap<K, usize>,
}

/// Stands for a running job in every pool. Dropping it ends it.
#[derive(Default)]
pub(crate) struct Claim(Arc<()>);

impl Claim {
    /// Lets the job's allowances lapse when the next job starts.
    pub(crate) fn end(&mut self) {
        *self = Self::default();
    }
}

impl<K, V> Default for Pool<K, V> {
    fn default() -> Self {
        Self {
            spare: HashMap::new(),
            allowances: Vec::new(),
        }
    }
}

impl<K: Eq + Hash, V> Pool<K, V> {
    /// Sets a job's allowance, and frees what was kept only for jobs that have ended.
    pub(crate) fn allow(&mut self, claim: &Claim, counts: HashMap<K, usize>) {
        let job = Arc::downgrade(&claim.0);
        self.allowances
            .retain(|other| other.job.strong_count() > 0 && !other.job.ptr_eq(&job));
        self.allowances.push(Allowance { job, counts });

        for (kind, values) in &mut self.spare {
            values.truncate(allowed(&self.allowances, kind));
        }
        self.spare.retain(|_, values| !values.is_empty());
    }

    pub(crate) fn take(&mut self, kind: &K) -> Option<V> {
        self.spare.get_mut(kind)?.pop()
    }

    /// Keeps a value, or frees it if there are enough of its kind.
    pub(crate) fn give(&mut self, kind: K, value: V) {
        let kept = self.spare.get(&kind).map_or(0, Vec::len);
        if kept < allowed(&self.allowances, &kind) {
            self.spare.entry(kind).or_default().push(value);
        }
    }

    /// Frees every spare value.
    pub(crate) fn clear(&mut self) {
        self.spare.clear();
    }

    /// The kinds of which there is at least one to take.
    pub(crate) fn kinds(&self) -> impl Iterator<Item = &K> {
        self.spare
            .iter()
            .filter(|(_, values)| !values.is_empty())
            .map(|(kind, _)| kind)
    }
}

fn allowed<K: Eq + Hash>(allowances: &[Allowance<K>], kind: &K) -> usize {
    allowances
        .iter()
        .filter_map(|allowance| allowance.counts.get(kind))
        .sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Offers plenty of a kind, and counts how many were kept.
    fn capacity(pool: &mut Pool<char, ()>, kind: char) -> usize {
        for _ in 0..10 {
            pool.give(kind, ());
        }
        pool.spare.get(&kind).map_or(0, Vec::len)
    }

    #[test]
    fn allowances_add_up_and_lapse_when_a_later_job_starts() {
        let mut pool = Pool::default();
        let mut first = Claim::default();
        let second = Claim::default();
        pool.allow(&first, [('a', 2), ('b', 1)].into());
        pool.allow(&second, [('b', 3)].into());
        assert_eq!(capacity(&mut pool, 'a'), 2);
        assert_eq!(capacity(&mut pool, 'b'), 4);

        first.end();
        assert_eq!(capacity(&mut pool, 'a'), 2);
        pool.allow(&Claim::default(), HashMap::new());
        assert_eq!(pool.take(&'a'), None);
        assert_eq!(capacity(&mut pool, 'b'), 3);

        pool.allow(&second, [('b', 1)].into());
        assert_eq!(capacity(&mut pool, 'b'), 1);
    }
}
