//! Keeps the disk cache within its budget, counts it and clears it.
//!
//! Listing a large folder takes longer than a small bake, so the size is kept in a *tally*: a
//! journal of numbers, which are a signature, the time of the last listing, the bytes found then,
//! and the size of each entry begun since. Their sum is never too low. The folder is listed only if
//! that is over the budget, or if the tally is damaged, long or old.

use super::disk::{DiskCache, SEEN_JOURNAL, is_entry_name, is_temporary_name};
use std::fs::{self, DirEntry};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, SystemTime};

const TALLY: &str = "size.texgraph-journal";
const TALLY_SIGNATURE: u64 = u64::from_le_bytes(*b"texgrph1");
const LONGEST_TALLY: usize = 8192;
/// After this long, a temporary file's writer is taken for dead, and the tally for inexact.
const STALE: Duration = Duration::from_secs(3600);

/// The extent of a [`DiskCache`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CacheInfo {
    /// The number of images and blobs.
    pub entries: u64,
    /// The bytes that they take.
    pub bytes: u64,
    /// The bytes that they may take.
    pub budget: u64,
}

impl DiskCache {
    /// Removes the least recently used entries if the budget is exceeded, and what killed processes
    /// left behind. Usually it only has to read one small file.
    pub fn trim(&self) {
        self.written_since_trim.store(0, Relaxed);
        let now = SystemTime::now();
        if self.tally(now).is_some_and(|bytes| bytes <= self.budget) {
            return;
        }
        let Ok(files) = self.list() else { return };

        // Remove the temporary files of dead writers.
        let mut remaining = Vec::new();
        for file in files {
            let is_removed = file.is_abandoned(now) && fs::remove_file(&file.path).is_ok();
            if !is_removed {
                remaining.push(file);
            }
        }

        let bytes = self.evict(remaining);
        let tally = [TALLY_SIGNATURE, seconds(now), bytes].map(u64::to_le_bytes);
        self.try_to_replace(TALLY, |file| file.write_all(tally.as_flattened()));
    }

    /// Counts what is stored.
    pub fn info(&self) -> CacheInfo {
        self.count(&self.list().unwrap_or_default())
    }

    /// Removes all that the cache has written, and says how much that was. The folder and other
    /// files in it stay.
    pub fn clear(&self) -> io::Result<CacheInfo> {
        let files = match self.list() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            files => files?,
        };
        let journals = [SEEN_JOURNAL, TALLY].map(|name| self.existing(name));
        let paths = files.iter().map(|file| &file.path);

        // One file that cannot be removed is no reason to leave the rest.
        let mut first_error = None;
        for path in paths.chain(journals.iter().flatten()) {
            if let Err(error) = remove(path) {
                first_error.get_or_insert(error);
            }
        }
        match first_error {
            Some(error) => Err(error),
            None => Ok(self.count(&files)),
        }
    }

    /// Counts an entry that is about to be written.
    pub(super) fn add_to_tally(&self, bytes: u64) {
        // If there is no tally, the next trim lists the folder.
        let _ = self.append(TALLY, &bytes.to_le_bytes());
    }

    /// Trims after each eighth of the budget that is written, for hosts that never do.
    pub(super) fn trim_if_due(&self, bytes_written: u64) {
        let before = self.written_since_trim.fetch_add(bytes_written, Relaxed);
        if before + bytes_written > self.budget / 8 {
            self.trim();
        }
    }

    /// Removes the least recently used entries if there are too many, and returns the bytes left.
    fn evict(&self, mut files: Vec<CacheFile>) -> u64 {
        let mut bytes = files.iter().map(|file| file.bytes).sum();
        if bytes <= self.budget {
            return bytes;
        }
        // Going a little under the budget saves the next few bakes from listing the folder again.
        let goal = self.budget - self.budget / 16;
        files.sort_by_key(|file| file.last_use);
        for file in files.iter().filter(|file| file.is_entry) {
            if bytes > goal && remove(&file.path).is_ok() {
                bytes -= file.bytes;
            }
        }
        bytes
    }

    /// At least the bytes in use, if the tally can be trusted.
    fn tally(&self, now: SystemTime) -> Option<u64> {
        let journal = self.read_journal(TALLY)?;
        let ([signature, listed_at, sizes @ ..], []) = journal.as_chunks() else {
            return None;
        };
        let age = seconds(now).abs_diff(u64::from_le_bytes(*listed_at));
        let is_trusted = u64::from_le_bytes(*signature) == TALLY_SIGNATURE
            && (1..LONGEST_TALLY).contains(&sizes.len())
            && age < STALE.as_secs();
        let sizes = sizes.iter().copied().map(u64::from_le_bytes);
        is_trusted.then(|| sizes.fold(0, u64::saturating_add))
    }

    /// Our entries and temporary files.
    fn list(&self) -> io::Result<Vec<CacheFile>> {
        let listing = fs::read_dir(self.folder())?.flatten();
        Ok(listing.filter_map(CacheFile::recognise).collect())
    }

    fn count(&self, files: &[CacheFile]) -> CacheInfo {
        let entries = files.iter().filter(|file| file.is_entry);
        CacheInfo {
            entries: entries.clone().count() as u64,
            bytes: entries.map(|file| file.bytes).sum(),
            budget: self.budget,
        }
    }
}

/// An entry or a temporary file.
struct CacheFile {
    path: PathBuf,
    is_entry: bool,
    bytes: u64,
    last_use: SystemTime,
}

impl CacheFile {
    /// A file in the folder, if it is ours.
    fn recognise(file: DirEntry) -> Option<Self> {
        let name = file.file_name().into_string().ok()?;
        let is_entry = is_entry_name(&name);
        if !is_entry && !is_temporary_name(&name) {
            return None;
        }
        let metadata = file.metadata().ok().filter(fs::Metadata::is_file)?;
        Some(Self {
            path: file.path(),
            is_entry,
            bytes: metadata.len(),
            last_use: metadata.modified().ok()?,
        })
    }

    /// Whether it is a temporary file whose writer must be dead.
    fn is_abandoned(&self, now: SystemTime) -> bool {
        let age = now.duration_since(self.last_use);
        !self.is_entry && age.is_ok_and(|age| age > STALE)
    }
}

fn seconds(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH)
        .map_or(0, |since| since.as_secs())
}

/// Removes a file, unless another process already has.
fn remove(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result,
    }
}
