//! A folder of checksummed files that any number of processes can share without locks.
//!
//! A file appears under its name only by being renamed there when complete, and its modification time is its last use.
//! Every failure is a miss.

use super::entry::{self, Entry, HEADER_BYTES};
use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, PoisonError, RwLock};
use std::time::{Duration, SystemTime};
use texgraph_compiler::Key;

const ENTRY_SUFFIX: &str = ".texgraph-entry";
const TEMPORARY_SUFFIX: &str = ".texgraph-partial";
const TEMPORARY_LETTERS: usize = 16;
/// The keys seen lately.
pub(super) const JOURNAL: &str = "seen.texgraph-journal";
/// Spares [`DiskCache::trim`] from listing the folder. It is a list of numbers: a signature, the time of the last
/// listing, the bytes found then, and the size of each entry begun since.
const TALLY: &str = "size.texgraph-journal";
const TALLY_SIGNATURE: u64 = u64::from_le_bytes(*b"texgrph1");
const LONGEST_TALLY: usize = 8192;
/// After this long, a temporary file's writer is taken for dead, and the tally for inexact.
const STALE: Duration = Duration::from_secs(3600);

/// Results kept in a folder between runs, within a budget.
///
/// It survives being killed, damaged files, a full or read-only disk and other processes: at worst there is a miss.
/// It never touches a file that it did not make.
///
/// ```
/// use texgraph_runtime::DiskCache;
///
/// let folder = tempfile::tempdir()?;
/// let cache = DiskCache::new(folder.path(), 1 << 30);
/// assert_eq!((cache.info().entries, cache.info().budget), (0, 1 << 30));
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct DiskCache {
    folder: Arc<Path>,
    budget: u64,
    written_since_trim: Arc<AtomicU64>,
    /// Held for reading while a temporary file exists.
    is_closed: Arc<RwLock<bool>>,
}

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

/// A file of ours.
struct Listed {
    path: PathBuf,
    is_entry: bool,
    bytes: u64,
    last_use: SystemTime,
}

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
        self.put_parts(key, &[bytes]);
    }

    /// A blob, if it is there and intact.
    #[doc(hidden)]
    pub fn get(&self, key: Key) -> Option<Vec<u8>> {
        self.read_with(key, |entry| {
            let mut bytes =
                bytemuck::allocation::try_zeroed_vec(entry.length().try_into().ok()?).ok()?;
            entry.read(&mut bytes).map(|()| bytes)
        })
    }

    /// `Key::of(&[bytes])` for the blob that was stored, without reading it. This counts as a use.
    #[doc(hidden)]
    pub fn digest(&self, key: Key) -> Option<Key> {
        let digest = self.open(key)?.digest();
        self.touch(key);
        Some(digest)
    }

    /// Removes the least recently used entries if the budget is exceeded, and what killed processes left behind.
    /// Usually it only has to read one small file.
    pub fn trim(&self) {
        self.written_since_trim.store(0, Relaxed);
        let now = SystemTime::now();
        if self.tally(now).is_some_and(|bytes| bytes <= self.budget) {
            return;
        }
        let Ok(mut files) = self.list() else { return };
        let is_stale = |file: &Listed| {
            now.duration_since(file.last_use)
                .is_ok_and(|age| age > STALE)
        };
        files.retain(|file| {
            file.is_entry || !is_stale(file) || fs::remove_file(&file.path).is_err()
        });
        files.sort_by_key(|file| file.last_use);
        let mut bytes: u64 = files.iter().map(|file| file.bytes).sum();
        // Going a little under the budget saves the next few bakes from listing the folder again.
        let goal = if bytes > self.budget {
            self.budget - self.budget / 16
        } else {
            bytes
        };
        for file in files.iter().filter(|file| file.is_entry) {
            if bytes > goal && remove(&file.path).is_ok() {
                bytes -= file.bytes;
            }
        }
        let tally = [TALLY_SIGNATURE, seconds(now), bytes].map(u64::to_le_bytes);
        _ = self.replace(TALLY, |file| file.write_all(tally.as_flattened()));
    }

    /// Waits for the writes of this cache and its clones, and allows no more, so that an exit leaves no temporary file.
    #[doc(hidden)]
    pub fn close(&self) {
        *self
            .is_closed
            .write()
            .unwrap_or_else(PoisonError::into_inner) = true;
    }

    /// Counts what is stored.
    pub fn info(&self) -> CacheInfo {
        self.count(&self.list().unwrap_or_default())
    }

    /// Removes all that the cache has written, and says how much that was. The folder and other files in it stay.
    pub fn clear(&self) -> io::Result<CacheInfo> {
        let files = match self.list() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            files => files?,
        };
        let journals = [JOURNAL, TALLY]
            .into_iter()
            .filter_map(|name| self.existing(name));
        // One file that cannot be removed is no reason to leave the rest.
        let results: Vec<_> = files
            .iter()
            .map(|file| file.path.clone())
            .chain(journals)
            .map(|path| remove(&path))
            .collect();
        results.into_iter().collect::<io::Result<()>>()?;
        Ok(self.count(&files))
    }

    pub(super) fn put_parts(&self, key: Key, parts: &[&[u8]]) {
        let bytes = HEADER_BYTES + parts.iter().map(|part| part.len() as u64).sum::<u64>();
        if bytes > self.budget {
            return;
        }
        // It is counted before it is written, so that a killed process can only leave the tally too high.
        _ = self.append(TALLY, &bytes.to_le_bytes());
        _ = self.replace(&name_of(key), |file| {
            entry::write(file, key, parts)?;
            // The clock that stamps writes is too coarse to order uses.
            _ = file.set_modified(SystemTime::now());
            Ok(())
        });
        if self.written_since_trim.fetch_add(bytes, Relaxed) + bytes > self.budget / 8 {
            self.trim();
        }
    }

    /// Gives what `read` makes of an entry, provided that all it read is intact.
    pub(super) fn read_with<T>(
        &self,
        key: Key,
        read: impl FnOnce(&mut Entry) -> Option<T>,
    ) -> Option<T> {
        let mut entry = self.open(key)?;
        let value = read(&mut entry).filter(|_| entry.is_intact())?;
        self.touch(key);
        Some(value)
    }

    /// The contents of a journal.
    pub(super) fn read_journal(&self, name: &str) -> Option<Vec<u8>> {
        fs::read(self.existing(name)?).ok()
    }

    /// Adds to a journal that exists, and returns its new length.
    pub(super) fn append(&self, name: &str, bytes: &[u8]) -> io::Result<u64> {
        let mut file = OpenOptions::new()
            .append(true)
            .open(self.existing(name).ok_or(io::ErrorKind::NotFound)?)?;
        file.write_all(bytes)?;
        Ok(file.metadata()?.len())
    }

    /// Writes a file under a temporary name, and gives it its own once it is complete.
    pub(super) fn replace(
        &self,
        name: &str,
        write: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> io::Result<()> {
        let is_closed = self
            .is_closed
            .read()
            .unwrap_or_else(PoisonError::into_inner);
        if *is_closed {
            return Err(io::ErrorKind::Interrupted.into());
        }
        fs::create_dir_all(&self.folder)?;
        let mut builder = tempfile::Builder::new();
        builder
            .prefix("")
            .rand_bytes(TEMPORARY_LETTERS)
            .suffix(TEMPORARY_SUFFIX);
        // The usual permissions, rather than a temporary file's private ones, let several users share the folder.
        let mut file = builder.make_in(&self.folder, |path| File::create_new(path))?;
        write(file.as_file_mut())?;
        // On Windows, `persist` fails if the path is long or if another process is reading the file, and this does not.
        let mut temporary = file.into_temp_path();
        fs::rename(&temporary, self.folder.join(name))?;
        temporary.disable_cleanup(true);
        Ok(())
    }

    /// The path of a plain file. A link or a pipe with one of our names is not ours.
    fn existing(&self, name: &str) -> Option<PathBuf> {
        Some(self.folder.join(name)).filter(|path| {
            path.symlink_metadata()
                .is_ok_and(|metadata| metadata.is_file())
        })
    }

    fn open(&self, key: Key) -> Option<Entry> {
        Entry::open(&self.existing(&name_of(key))?, key)
    }

    fn touch(&self, key: Key) {
        // Windows sets times only through a handle that may write.
        let file = OpenOptions::new()
            .write(true)
            .open(self.folder.join(name_of(key)));
        _ = file.and_then(|file| file.set_modified(SystemTime::now()));
    }

    /// At least the bytes in use, if the tally can be trusted.
    fn tally(&self, now: SystemTime) -> Option<u64> {
        let journal = self.read_journal(TALLY)?;
        let ([signature, listed, sizes @ ..], []) = journal.as_chunks() else {
            return None;
        };
        let is_recent = seconds(now).abs_diff(u64::from_le_bytes(*listed)) < STALE.as_secs();
        let is_sound = u64::from_le_bytes(*signature) == TALLY_SIGNATURE
            && (1..LONGEST_TALLY).contains(&sizes.len());
        (is_recent && is_sound).then(|| {
            sizes
                .iter()
                .copied()
                .map(u64::from_le_bytes)
                .fold(0, u64::saturating_add)
        })
    }

    /// Our entries and temporary files.
    fn list(&self) -> io::Result<Vec<Listed>> {
        let files = fs::read_dir(&self.folder)?.flatten().filter_map(|file| {
            let name = file.file_name().into_string().ok()?;
            let is_made_of = |suffix, length, is_allowed: fn(u8) -> bool| {
                name.strip_suffix(suffix)
                    .is_some_and(|stem: &str| stem.len() == length && stem.bytes().all(is_allowed))
            };
            let is_entry = is_made_of(
                ENTRY_SUFFIX,
                32,
                |letter| matches!(letter, b'0'..=b'9' | b'a'..=b'f'),
            );
            if !is_entry
                && !is_made_of(TEMPORARY_SUFFIX, TEMPORARY_LETTERS, |letter| {
                    letter.is_ascii_alphanumeric()
                })
            {
                return None;
            }
            let metadata = file.metadata().ok().filter(fs::Metadata::is_file)?;
            Some(Listed {
                path: file.path(),
                is_entry,
                bytes: metadata.len(),
                last_use: metadata.modified().ok()?,
            })
        });
        Ok(files.collect())
    }

    fn count(&self, files: &[Listed]) -> CacheInfo {
        let sizes = files
            .iter()
            .filter(|file| file.is_entry)
            .map(|file| file.bytes);
        CacheInfo {
            entries: sizes.clone().count() as u64,
            bytes: sizes.sum(),
            budget: self.budget,
        }
    }
}

fn name_of(key: Key) -> String {
    format!("{key}{ENTRY_SUFFIX}")
}

fn seconds(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH)
        .map_or(0, |since| since.as_secs())
}

/// Removes a file, unless another process already has.
fn remove(path: &Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|error| {
        if error.kind() == io::ErrorKind::NotFound {
            Ok(())
        } else {
            Err(error)
        }
    })
}
