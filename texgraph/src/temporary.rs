//! Temporary files, named so that those of a killed process can be told from those of a running
//! one.
//!
//! A writer first makes a *claim* in the folder, `.texgraph-<id>.tmp`, and keeps it locked. Its
//! other files there are `.texgraph-<id>-<letters>.tmp`, so one lock serves any number of them. The
//! system drops the lock however the process ends. A claim is signed only once it is locked, so one
//! that is signed and unlocked has lost its writer.
//!
//! Engines that watch a folder pass over these names, since they start with a dot.

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;
use tempfile::NamedTempFile;

const PREFIX: &str = ".texgraph-";
const SUFFIX: &str = ".tmp";
const ID_LETTERS: usize = 16;
const FILE_LETTERS: usize = 6;
const SIGNATURE: &[u8] = b"texgraph is writing in this folder\n";
/// Where no lock can tell, a writer is taken for dead after this long.
const STALE: Duration = Duration::from_secs(3600);

/// One writer's right to temporary files in one folder. It must outlive them.
pub(crate) struct Claim {
    folder: PathBuf,
    file: NamedTempFile,
}

impl Claim {
    pub(crate) fn new(folder: &Path) -> io::Result<Self> {
        let mut file = create(folder, PREFIX, ID_LETTERS)?;
        // Some file systems have no locks.
        if file.as_file().lock().is_ok() {
            file.as_file_mut().write_all(SIGNATURE)?;
        }
        Ok(Self {
            folder: folder.into(),
            file,
        })
    }

    /// A new, empty file, which is removed when it is dropped.
    pub(crate) fn create_file(&self) -> io::Result<NamedTempFile> {
        let stem = self
            .file
            .path()
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy();
        create(&self.folder, &format!("{stem}-"), FILE_LETTERS)
    }
}

fn create(folder: &Path, prefix: &str, letters: usize) -> io::Result<NamedTempFile> {
    // The file gets the usual permissions, and not a temporary file's private ones.
    tempfile::Builder::new()
        .prefix(prefix)
        .rand_bytes(letters)
        .suffix(SUFFIX)
        .make_in(folder, |path| File::create_new(path))
}

/// Removes what killed processes left behind. It lists each folder once, since a batch may write
/// there many times.
#[derive(Clone, Default)]
pub(crate) struct Sweeper(Arc<Mutex<HashSet<PathBuf>>>);

impl Sweeper {
    pub(crate) fn sweep(&self, folder: &Path) {
        let mut swept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let is_new = swept.insert(folder.into());
        drop(swept);
        if !is_new {
            return;
        }
        let Ok(entries) = fs::read_dir(Path::new(".").join(folder)) else {
            return;
        };
        for entry in entries.flatten() {
            if is_left_over(&entry) {
                // Another process may be sweeping too, and what cannot be removed does no harm.
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}

/// Whether a file is a temporary one of a writer that is no longer running.
fn is_left_over(entry: &fs::DirEntry) -> bool {
    let name = entry.file_name();
    let Some(middle) = name
        .to_str()
        .and_then(|name| name.strip_prefix(PREFIX)?.strip_suffix(SUFFIX))
    else {
        return false;
    };
    if !entry.file_type().is_ok_and(|kind| kind.is_file()) {
        return false;
    }
    let is_random = |text: &str, letters| {
        text.len() == letters && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
    };
    match middle.split_once('-') {
        Some((id, own)) if is_random(id, ID_LETTERS) && is_random(own, FILE_LETTERS) => {
            has_lost_its_writer(&entry.path().with_file_name(format!("{PREFIX}{id}{SUFFIX}")))
        }
        None if is_random(middle, ID_LETTERS) => has_lost_its_writer(&entry.path()),
        // Version 0.1.0 makes no claims.
        None if is_random(middle, FILE_LETTERS) => is_stale(&entry.path()),
        _ => false,
    }
}

fn has_lost_its_writer(claim: &Path) -> bool {
    let file = match File::open(claim) {
        Ok(file) => file,
        Err(error) => return error.kind() == io::ErrorKind::NotFound,
    };
    let is_unlocked = match file.try_lock_shared() {
        Ok(()) => true,
        Err(TryLockError::WouldBlock) => return false,
        Err(TryLockError::Error(_)) => false,
    };
    let mut contents = Vec::new();
    if file
        .take(SIGNATURE.len() as u64 + 1)
        .read_to_end(&mut contents)
        .is_err()
    {
        return false;
    }
    match &contents[..] {
        SIGNATURE => is_unlocked || is_stale(claim),
        [] => is_stale(claim),
        _ => false,
    }
}

fn is_stale(path: &Path) -> bool {
    let modified = fs::metadata(path).and_then(|file| file.modified());
    modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > STALE))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_writer_keeps_its_files_until_its_lock_is_gone() {
        let folder = tempfile::tempdir().unwrap();
        let count_after_sweep = || {
            Sweeper::default().sweep(folder.path());
            fs::read_dir(folder.path()).unwrap().count()
        };
        let claim = Claim::new(folder.path()).unwrap();
        let _files = [claim.create_file().unwrap(), claim.create_file().unwrap()];
        claim
            .file
            .as_file()
            .set_modified(std::time::SystemTime::now() - 2 * STALE)
            .unwrap();
        assert_eq!(count_after_sweep(), 3);

        claim.file.as_file().unlock().unwrap();
        assert_eq!(count_after_sweep(), 0);
    }
}
