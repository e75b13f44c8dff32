//! The keys of the graphs baked lately.
//!
//! They only steer where a plan cuts its passes, so a lost or damaged journal can cost time but never change a result.

use super::disk::{DiskCache, JOURNAL};
use std::collections::HashSet;
use std::io::Write;
use texgraph_compiler::Key;

/// At least this many of the latest keys are remembered, and at most twice as many.
const GENERATION: usize = 16_384;
const KEY_BYTES: usize = 16;

pub(crate) struct Seen {
    newer: HashSet<Key>,
    older: HashSet<Key>,
    disk: Option<DiskCache>,
    is_loaded: bool,
}

impl Seen {
    pub(super) fn new(disk: Option<DiskCache>) -> Self {
        Self {
            newer: HashSet::new(),
            older: HashSet::new(),
            disk,
            is_loaded: false,
        }
    }

    pub(crate) fn contains(&mut self, key: Key) -> bool {
        self.load();
        self.newer.contains(&key) || self.older.contains(&key)
    }

    pub(crate) fn extend(&mut self, keys: &[Key]) {
        self.load();
        let added: Vec<u8> = keys
            .iter()
            .filter(|&&key| self.insert(key))
            .flat_map(|key| *key.as_bytes())
            .collect();
        let Some(disk) = self.disk.as_ref().filter(|_| !added.is_empty()) else {
            return;
        };
        let journal = match disk.append(JOURNAL, &added).map(|length| length as usize) {
            Ok(length) if length % KEY_BYTES == 0 && length <= 2 * GENERATION * KEY_BYTES => return,
            Ok(length) if length % KEY_BYTES == 0 => disk.read_journal(JOURNAL).unwrap_or(added),
            // The journal is missing, or a write to it was cut short.
            _ => added,
        };
        let latest = &journal[journal.len().saturating_sub(GENERATION * KEY_BYTES)..];
        _ = disk.replace(JOURNAL, |file| file.write_all(latest));
    }

    fn load(&mut self) {
        if !std::mem::replace(&mut self.is_loaded, true) {
            let journal = self
                .disk
                .as_ref()
                .and_then(|disk| disk.read_journal(JOURNAL))
                .unwrap_or_default();
            for &key in journal.as_chunks().0 {
                self.insert(Key::from_bytes(key));
            }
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
