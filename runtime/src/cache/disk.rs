//! A folder of checksummed files that any number of processes can share without locks.
//!
//! A file appears under its name only by being renamed there when complete, and its modification
//! time is its last use. Every failure is a miss, so errors in writing are ignored.

use super::entry::{self, Entry, HEADER_BYTES};
use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, PoisonError, RwLock};
use std::time::{Duration, SystemTime};
use texgraph_compiler::Key;

/// Results kept in a folder between runs, within a budget.
///
/// It survives being killed, damaged files, a full or read-only disk and other processes: at worst
/// there is a miss. It never touches a file that it did not make.
///
/// ```
/// # use texgraph_runtime as texgraph;
/// use texgraph::DiskCache;
///
/// let folder = tempfile::tempdir()?;
/// let cache = DiskCache::new(folder.path(), 1 << 30);
/// assert_eq!((cache.info().entries, cache.info().budget), (0, 1 << 30));
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct DiskCache {
    folder: Arc<Path>,
    pub(super) budget: u64,
    pub(super) written_since_trim: Arc<AtomicU64>,
    /// Held for reading while a temporary file exists.
    is_closed: Arc<RwLock<bool>>,
}

/// The keys seen lately.
pub(super) const SEEN_JOURNAL: &str = "seen.texgraph-journal";

const ENTRY_SUFFIX: &str = ".texgraph-entry";
const KEY_DIGITS: usize = 32;
const TEMPORARY_SUFFIX: &str = ".texgraph-partial";
const TEMPORARY_LETTERS: usize = 16;

impl DiskCache {
    /// A cache in this folder, which is made when something is first stored.
    pub fn new(folder: impl Into<PathBuf>, budget_bytes: u64) -> Self {
        Self {
            folder: folder.into().into(),
            budget: budget_bytes,
            written_since_trim: Arc::default(),
            is_closed: Arc::default(),
        }
    }

    /// The folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Stores a blob, if it can.
    #[doc(hidden)]
    pub fn put(&self, key: Key, bytes: &[u8]) {
        self.put_parts(key, &[bytes], Duration::ZERO);
    }

    /// A blob, if it is there and intact.
    #[doc(hidden)]
    pub fn get(&self, key: Key) -> Option<Vec<u8>> {
        self.read_with(key, |entry| {
            let length = usize::try_from(entry.length()).ok()?;
            let mut bytes = bytemuck::allocation::try_zeroed_vec(length).ok()?;
            entry.read(&mut bytes)?;
            Some(bytes)
        })
    }

    /// `Key::of(&[bytes])` for the blob that was stored, without reading it. This counts as a use.
    #[doc(hidden)]
    pub fn digest(&self, key: Key) -> Option<Key> {
        let digest = self.open(key)?.digest();
        self.record_use(key);
        Some(digest)
    }

    /// Waits for the writes of this cache and its clones, and allows no more, so that an exit
    /// leaves no temporary file.
    #[doc(hidden)]
    pub fn close(&self) {
        let is_closed = self.is_closed.write();
        *is_closed.unwrap_or_else(PoisonError::into_inner) = true;
    }

    /// Stores an entry that is to be read back in the same parts. Until it is read, it counts as
    /// last used `age` ago.
    pub(super) fn put_parts(&self, key: Key, parts: &[&[u8]], age: Duration) {
        let bytes = HEADER_BYTES + entry::total_length(parts);
        if bytes > self.budget {
            return;
        }
        // It is counted first, so that a killed process can only leave the tally too high.
        self.add_to_tally(bytes);
        self.try_to_replace(&entry_name(key), |file| {
            entry::write(file, key, parts)?;
            // The clock that stamps writes is too coarse to order uses.
            stamp(file, age);
            Ok(())
        });
        self.trim_if_due(bytes);
    }

    /// Gives what `read` makes of an entry, provided that all it read is intact.
    pub(super) fn read_with<T>(
        &self,
        key: Key,
        read: impl FnOnce(&mut Entry) -> Option<T>,
    ) -> Option<T> {
        let mut entry = self.open(key)?;
        let value = read(&mut entry)?;
        if !entry.is_intact() {
            return None;
        }
        self.record_use(key);
        Some(value)
    }

    /// The contents of a journal, which is a file that processes append to.
    pub(super) fn read_journal(&self, name: &str) -> Option<Vec<u8>> {
        fs::read(self.existing(name)?).ok()
    }

    /// Adds to a journal that exists, and returns its new length.
    pub(super) fn append(&self, name: &str, bytes: &[u8]) -> io::Result<u64> {
        let path = self.existing(name).ok_or(io::ErrorKind::NotFound)?;
        let mut file = OpenOptions::new().append(true).open(path)?;
        file.write_all(bytes)?;
        Ok(file.metadata()?.len())
    }

    /// Writes a whole file, or else leaves the folder as it was.
    pub(super) fn try_to_replace(
        &self,
        name: &str,
        write: impl FnOnce(&mut File) -> io::Result<()>,
    ) {
        let is_closed = self.is_closed.read();
        let is_closed = is_closed.unwrap_or_else(PoisonError::into_inner);
        if !*is_closed {
            // A file that cannot be written is only a later miss.
            let _ = self.write_and_rename(name, write);
        }
    }

    fn write_and_rename(
        &self,
        name: &str,
        write: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        // The usual permissions, not a temporary file's private ones, let users share the folder.
        let mut file = tempfile::Builder::new()
            .prefix("")
            .rand_bytes(TEMPORARY_LETTERS)
            .suffix(TEMPORARY_SUFFIX)
            .make_in(&self.folder, |path| File::create_new(path))?;
        write(file.as_file_mut())?;

        // On Windows, `persist` fails if the path is long or if another process is reading the
        // file, and this does not.
        let mut temporary = file.into_temp_path();
        fs::rename(&temporary, self.folder.join(name))?;
        temporary.disable_cleanup(true);
        Ok(())
    }

    /// The path of a plain file. A link or a pipe with one of our names is not ours.
    pub(super) fn existing(&self, name: &str) -> Option<PathBuf> {
        let path = self.folder.join(name);
        let is_plain_file = path.symlink_metadata().ok()?.is_file();
        is_plain_file.then_some(path)
    }

    fn open(&self, key: Key) -> Option<Entry> {
        Entry::open(&self.existing(&entry_name(key))?, key)
    }

    fn record_use(&self, key: Key) {
        // Windows sets times only through a handle that may write.
        let path = self.folder.join(entry_name(key));
        if let Ok(file) = OpenOptions::new().write(true).open(path) {
            stamp(&file, Duration::ZERO);
        }
    }
}

/// Marks a file as used this long ago. If that fails, it is only evicted out of turn.
fn stamp(file: &File, age: Duration) {
    if let Some(time) = SystemTime::now().checked_sub(age) {
        let _ = file.set_modified(time);
    }
}

fn entry_name(key: Key) -> String {
    format!("{key}{ENTRY_SUFFIX}")
}

pub(super) fn is_entry_name(name: &str) -> bool {
    let is_digit = |letter| matches!(letter, b'0'..=b'9' | b'a'..=b'f');
    name.strip_suffix(ENTRY_SUFFIX)
        .is_some_and(|stem| stem.len() == KEY_DIGITS && stem.bytes().all(is_digit))
}

pub(super) fn is_temporary_name(name: &str) -> bool {
    let is_letter = |letter: u8| letter.is_ascii_alphanumeric();
    name.strip_suffix(TEMPORARY_SUFFIX)
        .is_some_and(|stem| stem.len() == TEMPORARY_LETTERS && stem.bytes().all(is_letter))
}
