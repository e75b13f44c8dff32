//! The files that are open in the editor, and the host's files as seen through them.

use crate::text::Text;
use crate::uri;
use lsp_types::TextDocumentContentChangeEvent::{
    TextDocumentContentChangePartial as Partial, TextDocumentContentChangeWholeDocument as Whole,
};
use lsp_types::{DidChangeTextDocumentParams, TextDocumentItem, Uri};
use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;
use texgraph::{Files, IndexMap};

/// One version of an open file.
#[derive(Clone)]
pub(crate) struct Buffer {
    pub(crate) uri: Uri,
    pub(crate) version: i32,
    /// Counts the times that any file has been opened. A file that is closed and opened again may
    /// have the same version, but the editor has dropped its diagnostics.
    pub(crate) opening: u64,
    pub(crate) text: Arc<Text>,
    real_path: PathBuf,
}

/// Every open file. Clones share them.
#[derive(Clone)]
pub(crate) struct Buffers {
    open: Arc<Mutex<IndexMap<Uri, Buffer>>>,
    openings: Arc<AtomicU64>,
    beneath: Arc<dyn Files>,
}

impl Buffers {
    pub(crate) fn over(beneath: Arc<dyn Files>) -> Self {
        Self {
            open: Arc::default(),
            openings: Arc::default(),
            beneath,
        }
    }

    pub(crate) fn open(&self, document: TextDocumentItem) {
        let path = uri::to_path(&document.uri);
        // Text with no file takes its paths and its project from the working folder.
        let path = path.unwrap_or_else(|| format!("<{}>", document.uri).replace('/', " ").into());
        let buffer = Buffer {
            uri: document.uri.clone(),
            version: document.version,
            opening: self.openings.fetch_add(1, Ordering::Relaxed),
            text: Arc::new(Text::from_editor(&path, &document.text)),
            real_path: self.real_path(&path),
        };
        lock(&self.open).insert(document.uri, buffer);
    }

    pub(crate) fn change(&self, params: DidChangeTextDocumentParams) {
        let mut open = lock(&self.open);
        let uri = &params.text_document.text_document_identifier.uri;
        let Some(buffer) = open.get_mut(uri) else {
            return;
        };
        buffer.version = params.text_document.version;
        for change in params.content_changes {
            buffer.text = Arc::new(match change {
                Whole(whole) => Text::from_editor(buffer.text.source.path(), &whole.text),
                Partial(part) => buffer.text.edited(part.range, &part.text),
            });
        }
    }

    pub(crate) fn close(&self, uri: &Uri) {
        lock(&self.open).shift_remove(uri);
    }

    pub(crate) fn get(&self, uri: &Uri) -> Option<Buffer> {
        lock(&self.open).get(uri).cloned()
    }

    pub(crate) fn all(&self) -> Vec<Buffer> {
        lock(&self.open).values().cloned().collect()
    }

    /// The buffer of a file, however its path is spelled.
    pub(crate) fn at(&self, path: &Path) -> Option<Buffer> {
        let real_path = self.real_path(path);
        let open = lock(&self.open);
        let mut buffers = open.values();
        buffers.find(|open| open.real_path == real_path).cloned()
    }

    /// One name for a file. The folder is resolved apart, since the file may not be saved yet.
    pub(crate) fn real_path(&self, path: &Path) -> PathBuf {
        let path = Path::new(".").join(path);
        match (path.parent(), path.file_name()) {
            (Some(folder), Some(name)) => {
                let in_real_folder = self.beneath.canonical(folder).join(name);
                self.beneath.canonical(&in_real_folder)
            }
            _ => self.beneath.canonical(&path),
        }
    }
}

/// What changes when a file on disk does. `None` is a file that is not there.
type Stamp = Option<(u64, Option<SystemTime>)>;

fn stamp(path: &Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    Some((metadata.len(), metadata.modified().ok()))
}

/// The host's files with the buffers laid over them. It notes which it has read from beneath.
#[derive(Clone)]
pub(crate) struct Overlay {
    pub(crate) buffers: Buffers,
    stamps: Arc<Mutex<HashMap<PathBuf, Stamp>>>,
}

impl Overlay {
    pub(crate) fn new(buffers: Buffers) -> Self {
        Self {
            buffers,
            stamps: Arc::default(),
        }
    }

    pub(crate) fn forget_reads(&self) {
        lock(&self.stamps).clear();
    }

    /// Whether a file that has been read or looked for is no longer as it was.
    pub(crate) fn disk_has_changed(&self) -> bool {
        let stamps = lock(&self.stamps);
        stamps.iter().any(|(path, before)| stamp(path) != *before)
    }
}

impl Files for Overlay {
    fn read(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>> {
        if let Some(buffer) = self.buffers.at(path) {
            return Ok(buffer.text.source.text().into());
        }
        lock(&self.stamps)
            .entry(path.into())
            .or_insert_with(|| stamp(path));
        // A pipe or a terminal would never end, and `/dev/stdin` is the editor's own messages.
        let metadata = path.metadata();
        if metadata.is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir()) {
            return Err(io::Error::other("it is not a regular file"));
        }
        self.buffers.beneath.read(path, limit)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        self.buffers.beneath.list(folder)
    }

    fn canonical(&self, path: &Path) -> PathBuf {
        self.buffers.real_path(path)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
