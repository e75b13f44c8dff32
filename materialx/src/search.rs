//! Finds the files that a document names: beside it, or else along the search path.

use std::io::ErrorKind::{InvalidFilename, NotADirectory, NotFound};
use std::path::{Path, PathBuf};
use texgraph_graph_model::{Files, Name, resolve_path};

#[derive(Clone, Copy)]
pub(crate) struct Search<'a> {
    pub(crate) files: &'a dyn Files,
    pub(crate) folders: &'a [PathBuf],
}

impl Search<'_> {
    /// Each place that a path may mean, in order, written so that a graph could hold it.
    pub(crate) fn candidates(self, written: &Name) -> impl Iterator<Item = Name> {
        let along_path = self.folders.iter().map(|folder| {
            // A relative path in a graph would be taken from the document's folder.
            let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.clone());
            let path = resolve_path(&folder, written);
            Name::new(path.to_string_lossy(), written.span().clone())
        });
        std::iter::once(written.clone()).chain(along_path)
    }

    /// The first place at which there is a file.
    pub(crate) fn find(self, written: &Name) -> Option<Name> {
        let mut candidates = self.candidates(written);
        candidates.find(|candidate| self.exists(&candidate.to_path()))
    }

    /// A file that is there but cannot be read counts, and is left for its reader to report.
    pub(crate) fn exists(self, path: &Path) -> bool {
        let most_bytes = 0;
        match self.files.read(path, most_bytes) {
            Ok(_) => true,
            Err(error) => !matches!(error.kind(), NotFound | NotADirectory | InvalidFilename),
        }
    }
}
