//! Replacing files so that nobody ever sees half of one.

use crate::temporary::{Claim, Sweeper};
use std::collections::HashMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;
use texgraph_graph_model::{Code, Diagnostic};
use texgraph_runtime::Progress;

/// How much is written between two looks at whether the work was cancelled.
const PIECE_BYTES: usize = 16 << 20;

// The codes with which Windows refuses to replace a file that another program holds open.
const ERROR_ACCESS_DENIED: i32 = 5;
const ERROR_SHARING_VIOLATION: i32 = 32;

/// Writes a file whole or not at all, making its folder if need be. One that already holds these
/// bytes is not touched.
///
/// Says whether it wrote. It also removes the temporary files that a killed texgraph left in that
/// folder.
pub fn save_file(path: impl AsRef<Path>, bytes: &[u8]) -> Result<bool, Diagnostic> {
    let staging = Staging::new(Sweeper::default(), Progress::default());
    staging.sweeper.sweep(folder_of(path.as_ref()));
    let Some(staged) = staging.stage(path.as_ref(), bytes)? else {
        return Ok(false);
    };
    staged.commit()?;
    Ok(true)
}

/// Prepares a set of files, from any number of threads, so that none need be replaced until all are
/// ready.
pub(crate) struct Staging {
    sweeper: Sweeper,
    progress: Progress,
    claims: Mutex<HashMap<PathBuf, Arc<Claim>>>,
}

impl Staging {
    pub(crate) fn new(sweeper: Sweeper, progress: Progress) -> Self {
        Self {
            sweeper,
            progress,
            claims: Mutex::default(),
        }
    }

    /// `None` if the file holds these bytes already.
    pub(crate) fn stage(&self, path: &Path, bytes: &[u8]) -> Result<Option<Staged>, Diagnostic> {
        let existing = std::fs::metadata(path).ok();
        let has_same_length = existing
            .as_ref()
            .is_some_and(|file| file.len() == bytes.len() as u64);
        if has_same_length && std::fs::read(path).is_ok_and(|old| old == bytes) {
            return Ok(None);
        }
        self.write(path, bytes, existing)
            .map(Some)
            .map_err(|error| cannot_write(path, &error))
    }

    fn write(
        &self,
        path: &Path,
        bytes: &[u8],
        existing: Option<std::fs::Metadata>,
    ) -> io::Result<Staged> {
        if existing.as_ref().is_some_and(|file| !file.is_file()) {
            return Err(io::Error::other(
                "something that is not a file has that name",
            ));
        }
        // A link is followed, so that it stays a link.
        let path = if path.is_symlink() {
            std::fs::canonicalize(path).unwrap_or_else(|_| path.into())
        } else {
            path.into()
        };
        let claim = self.claim(folder_of(&path))?;
        let mut file = claim.create_file()?;
        for piece in bytes.chunks(PIECE_BYTES) {
            if self.progress.is_cancelled() {
                return Err(io::ErrorKind::Interrupted.into());
            }
            file.as_file_mut().write_all(piece)?;
        }
        if let Some(existing) = existing {
            // Some file systems have no permissions to copy.
            let _ = file.as_file().set_permissions(existing.permissions());
        }
        Ok(Staged {
            temporary: file.into_temp_path(),
            path,
            _claim: claim,
        })
    }

    /// The claim on a folder, which is made if need be.
    fn claim(&self, folder: &Path) -> io::Result<Arc<Claim>> {
        let mut claims = self.claims.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(claim) = claims.get(folder) {
            return Ok(claim.clone());
        }
        if let Some(file) = folder.ancestors().find(|above| above.is_file()) {
            return Err(io::Error::other(format!(
                "`{}` is a file, not a folder",
                file.display()
            )));
        }
        std::fs::create_dir_all(folder)?;
        self.sweeper.sweep(folder);
        let claim = Arc::new(Claim::new(folder)?);
        claims.insert(folder.into(), claim.clone());
        Ok(claim)
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

/// A file's new bytes, beside it under another name. Dropping it removes them.
pub(crate) struct Staged {
    temporary: tempfile::TempPath,
    path: PathBuf,
    /// Comes after the file, so that it is dropped after it.
    _claim: Arc<Claim>,
}

impl Staged {
    pub(crate) fn commit(mut self) -> Result<(), Diagnostic> {
        // On Windows `persist` fails if the path is long. So does a rename, for a moment, while a
        // virus scanner or an engine's importer holds the old file.
        let is_held = |error: &io::Error| {
            cfg!(windows)
                && matches!(
                    error.raw_os_error(),
                    Some(ERROR_ACCESS_DENIED | ERROR_SHARING_VIOLATION)
                )
        };
        let mut pauses = (0..8).map(|attempt| Duration::from_millis(8 << attempt));
        while let Err(error) = std::fs::rename(&self.temporary, &self.path) {
            match pauses.next() {
                Some(pause) if is_held(&error) => std::thread::sleep(pause),
                _ => return Err(cannot_write(&self.path, &error)),
            }
        }
        self.temporary.disable_cleanup(true);
        Ok(())
    }
}

pub(crate) fn cannot_write(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::error(
        Code::IO,
        format!("cannot write `{}`: {error}", path.display()),
    )
}
