//! Where a session writes: the disk, or the host's own files.

use crate::file_change::{Contents, check_writable};
use crate::save::{Staged, Staging, cannot_write, save_file};
use std::fmt;
use std::io::ErrorKind;
use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use texgraph_graph_model::{Diagnostic, MAX_FILE_BYTES, WriteFiles};

#[derive(Clone)]
pub(crate) enum Destination {
    Disk,
    /// A panic leaves nothing of ours half changed in them.
    Host(Arc<AssertUnwindSafe<Arc<dyn WriteFiles>>>),
}

/// A file's new bytes, which have not yet taken its place.
pub(crate) enum Pending {
    OnDisk(Staged),
    InMemory(Arc<dyn WriteFiles>, PathBuf, Vec<u8>),
}

impl Destination {
    pub(crate) fn host(files: Arc<dyn WriteFiles>) -> Self {
        Self::Host(Arc::new(AssertUnwindSafe(files)))
    }

    pub(crate) fn is_disk(&self) -> bool {
        matches!(self, Self::Disk)
    }

    /// Whether anything has a name, even a link that leads nowhere.
    pub(crate) fn has(&self, path: &Path) -> bool {
        match self {
            Self::Disk => path.symlink_metadata().is_ok(),
            Self::Host(files) => files.read(path, 0).is_ok(),
        }
    }

    /// A file's bytes, if there is such a file.
    pub(crate) fn read(&self, path: &Path) -> Option<Vec<u8>> {
        match self {
            // Reading anything but a file, such as a pipe, might never end.
            Self::Disk if !path.is_file() => None,
            Self::Disk => std::fs::read(path).ok(),
            Self::Host(files) => files.read(path, isize::MAX as usize).ok(),
        }
    }

    /// What a document's file holds.
    pub(crate) fn contents(&self, path: &Path) -> Contents {
        let Self::Host(files) = self else {
            return Contents::at(path);
        };
        match files.read(path, MAX_FILE_BYTES) {
            Ok(bytes) => Contents::of(&bytes),
            Err(error) if error.kind() == ErrorKind::NotFound => Contents::NoFile,
            Err(_) => Contents::Unreadable,
        }
    }

    /// Refuses a document's file that someone has protected.
    pub(crate) fn check_writable(&self, path: &Path) -> Result<(), Diagnostic> {
        match self {
            Self::Disk => check_writable(path),
            Self::Host(_) => Ok(()),
        }
    }

    /// Gets a file ready to be replaced, unless it holds these bytes already.
    pub(crate) fn stage(
        &self,
        staging: &Staging,
        path: &Path,
        bytes: &[u8],
    ) -> Result<Option<Pending>, Diagnostic> {
        Ok(match self {
            Self::Disk => staging.stage(path, bytes)?.map(Pending::OnDisk),
            Self::Host(_) if self.read(path).is_some_and(|old| old == bytes) => None,
            Self::Host(files) => Some(Pending::InMemory(
                files.0.clone(),
                path.into(),
                bytes.into(),
            )),
        })
    }

    /// Writes one file unless it holds these bytes already, and says whether it did.
    pub(crate) fn save(&self, path: &Path, bytes: &[u8]) -> Result<bool, Diagnostic> {
        let Self::Host(files) = self else {
            return save_file(path, bytes);
        };
        let is_new = self.read(path).is_none_or(|old| old != bytes);
        if is_new {
            files
                .write(path, bytes)
                .map_err(|error| cannot_write(path, &error))?;
        }
        Ok(is_new)
    }
}

impl Pending {
    pub(crate) fn commit(self) -> Result<(), Diagnostic> {
        match self {
            Self::OnDisk(staged) => staged.commit(),
            Self::InMemory(files, path, bytes) => {
                let written = files.write(&path, &bytes);
                written.map_err(|error| cannot_write(&path, &error))
            }
        }
    }
}

impl fmt::Debug for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.is_disk() { "Disk" } else { "Host" })
    }
}
