//! Noticing that someone else has changed a document's file, or protected it.

use serde::{Deserialize, Serialize};
use std::io::ErrorKind;
use std::path::Path;
use texgraph_compiler::Key;
use texgraph_graph_model::{Code, Diagnostic, DiskFiles, Files, MAX_FILE_BYTES};

/// What someone else did to a document's file, as
/// [`Document::file_change`](crate::Document::file_change) found it.
#[derive(Clone, Debug)]
pub struct FileChange(pub(crate) Contents);

impl FileChange {
    /// Whether the file is gone, so that a save would replace nothing.
    pub fn is_deletion(&self) -> bool {
        self.0 == Contents::NoFile
    }

    /// Whether what has the file's name cannot be read, so that nobody knows what a save would
    /// replace.
    pub fn is_unreadable(&self) -> bool {
        self.0 == Contents::Unreadable
    }
}

/// What is at a path on the disk.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Contents {
    NoFile,
    Unreadable,
    Bytes(Key),
}

impl Contents {
    pub(crate) fn of(bytes: &[u8]) -> Self {
        Self::Bytes(Key::of(&[bytes]))
    }

    pub(crate) fn at(path: &Path) -> Self {
        match std::fs::metadata(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Self::NoFile,
            // Reading anything but a file, such as a pipe, might never end.
            Ok(entry) if entry.is_file() => DiskFiles
                .read(path, MAX_FILE_BYTES)
                .map_or(Self::Unreadable, |bytes| Self::of(&bytes)),
            _ => Self::Unreadable,
        }
    }
}

/// Refuses a file that may not be written to. A save renames a new file over it, for which only the
/// folder's permissions would count.
pub(crate) fn check_writable(path: &Path) -> Result<(), Diagnostic> {
    let Some(file) = std::fs::metadata(path).ok().filter(|entry| entry.is_file()) else {
        return Ok(());
    };
    // The first test also holds for root, who can open anything. The second finds a file that is
    // another user's.
    let is_denied = |error: std::io::Error| error.kind() == ErrorKind::PermissionDenied;
    if file.permissions().readonly()
        || std::fs::File::options()
            .write(true)
            .open(path)
            .is_err_and(is_denied)
    {
        let error = Diagnostic::error(Code::IO, format!("`{}` is read-only", path.display()));
        return Err(error.with_help("make it writable, or save under another name"));
    }
    Ok(())
}
