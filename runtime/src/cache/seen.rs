//! The keys of the values that plans have computed lately.
//!
//! They are kept in two generations: when the newer is full it replaces the older, which bounds
//! them with no order to keep. With a disk cache, processes share them through a journal to which
//! each appends its new keys. They only steer where a plan cuts its passes, so a lost or damaged
//! journal can cost time but never change a result.

use super::disk::{DiskCache, SEEN_JOURNAL};
use std::collections::HashSet;
use std::io::Write;
use texgraph_compiler::Key;

/// At least this many of the latest keys are remembered, and at most twice as many.
const GENERATION: usize = 16_384;
const KEY_BYTES: usize = 16;
const GENERATION_BYTES: usize = GENERATION * KEY_BYTES;

pub(super) struct Seen {
    newer: HashSet<Key>,
    older: HashSet<Key>,
    disk: Option<DiskCache>,
    has_read_journal: bool,
}

impl Seen {
    pub(super) fn new(disk: Option<DiskCache>) -> Self {
        Self {
            newer: HashSet::new(),
            older: HashSet::new(),
            disk,
            has_read_journal: false,
        }
    }

    pub(super) fn contains(&mut self, key: Key) -> bool {
        self.read_journal_once();
        self.newer.contains(&key) || self.older.contains(&key)
    }

    pub(super) fn extend(&mut self, keys: &[Key]) {
        self.read_journal_once();
        let mut added = Vec::new();
        for &key in keys {
            if self.insert(key) {
                added.extend_from_slice(key.as_bytes());
            }
        }
        if let Some(disk) = &self.disk
            && !added.is_empty()
        {
            add_to_journal(disk, added);
        }
    }

    fn read_journal_once(&mut self) {
        if self.has_read_journal {
            return;
        }
        self.has_read_journal = true;
        let Some(disk) = &self.disk else { return };
        let journal = disk.read_journal(SEEN_JOURNAL).unwrap_or_default();
        for &key in journal.as_chunks().0 {
            self.insert(Key::from_bytes(key));
        }
    }

    /// Says whether the key is new to this generation.
    fn insert(&mut self, key: Key) -> bool {
        if self.newer.len() == GENERATION && !self.newer.contains(&key) {
            self.older = std::mem::take(&mut self.newer);
        }
        self.newer.insert(key)
    }
}

/// Appends keys to the journal, and cuts it down to one generation once it is longer than two.
fn add_to_journal(disk: &DiskCache, added: Vec<u8>) {
    let length = disk.append(SEEN_JOURNAL, &added).ok();
    let whole_length = length.filter(|length| length.is_multiple_of(KEY_BYTES as u64));
    let journal = match whole_length {
        Some(length) if length <= 2 * GENERATION_BYTES as u64 => return,
        Some(_) => disk.read_journal(SEEN_JOURNAL).unwrap_or(added),
        // The journal is missing, or a write to it was cut short.
        None => added,
    };
    let latest = &journal[journal.len().saturating_sub(GENERATION_BYTES)..];
    disk.try_to_replace(SEEN_JOURNAL, |file| file.write_all(latest));
}
