//! The files in the folder of backups, and whose each is.
//!
//! Beside each `<id>.ron` is an `<id>.lock`, which its editor locks before the backup is first
//! written. The system drops a lock however its process ends. So a backup that is not locked has
//! been left behind, and whoever takes the lock owns it.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use texgraph::{Backup, Code, Diagnostic};

/// A backup's file, which no other editor touches while this exists.
pub(crate) struct BackupFile {
    path: PathBuf,
    lock: File,
}

impl BackupFile {
    /// Reserves a new name in a folder.
    pub(crate) fn create(folder: &Path) -> Result<Self, Diagnostic> {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let path = folder.join(format!("{}-{}.ron", now.as_nanos(), std::process::id()));
        let lock = fs::create_dir_all(folder).and_then(|()| File::create_new(lock_of(&path)));
        let lock = lock.map_err(|error| cannot("write in", folder, &error))?;
        // Some file systems have no locks, and a backup is still worth having there.
        let _ = lock.lock();
        Ok(Self { path, lock })
    }

    /// Takes over one that was left behind, unless another editor has done so first.
    pub(crate) fn take_over(path: &Path) -> Result<Self, Diagnostic> {
        let taken = || Diagnostic::error(Code::IO, "another editor has taken up that work");
        if !path.exists() {
            return Err(taken());
        }
        let lock = File::create(lock_of(path)).map_err(|error| cannot("lock", path, &error))?;
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(taken());
        }
        let path = path.into();
        Ok(Self { path, lock })
    }

    pub(crate) fn write(&self, backup: &Backup) -> Result<(), Diagnostic> {
        texgraph::save_file(&self.path, backup.to_text().as_bytes()).map(drop)
    }

    pub(crate) fn remove(self) {
        // One that stays is only offered once more.
        let _ = fs::remove_file(&self.path);
        drop(self.lock);
        let _ = fs::remove_file(lock_of(&self.path));
    }
}

/// The backups in a folder that no running editor owns.
pub(crate) fn left_behind(folder: &Path) -> Vec<PathBuf> {
    let is_owned = |path: &Path| {
        let lock = File::open(lock_of(path));
        lock.is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
    };
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let path = entry.path();
        let is_backup = path.extension().is_some_and(|found| found == "ron") && path.is_file();
        if is_backup && !is_owned(&path) {
            found.push(path);
        }
    }
    found
}

pub(crate) fn read(path: &Path) -> Result<Backup, Diagnostic> {
    let text = fs::read_to_string(path).map_err(|error| cannot("read", path, &error))?;
    Backup::parse(&text).map_err(|error| cannot("read", path, &error.message()))
}

fn lock_of(backup: &Path) -> PathBuf {
    backup.with_extension("lock")
}

fn cannot(verb: &str, path: &Path, cause: &dyn std::fmt::Display) -> Diagnostic {
    let message = format!("cannot {verb} `{}`: {cause}", path.display());
    Diagnostic::error(Code::IO, message)
}
