//! A document's unsaved work, in a form that outlives the process.

use super::Document;
use crate::Session;
use crate::file_change::{Contents, FileChange};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use texgraph_graph_model::{Code, Diagnostic, Graph, Source};

/// How the first line of a backup starts. It is a comment, so the backup also opens as a graph.
const OPENING: &str = "// texgraph backup ";

/// A document's text and path, and what it took its file to hold. It is cheap to take, so that
/// another thread can write it somewhere safe.
///
/// ```
/// use texgraph::{Backup, Document, Session};
///
/// # let folder = tempfile::tempdir().unwrap();
/// let mut session = Session::default();
/// let mut document = Document::empty(folder.path().join("wall.ron"));
/// document.save()?;
/// document.edit(&mut session, |edit| edit.add_node("noise/perlin"))?;
/// let kept = document.backup().to_text();
///
/// // The process is killed, and someone changes the file before the next one starts.
/// std::fs::write(document.path(), "Graph()").unwrap();
/// let recovered = Document::recover(&session, &Backup::parse(&kept)?)?;
/// assert_eq!(recovered.text(), document.text());
/// assert!(recovered.is_modified() && recovered.file_change().is_some());
/// # Ok::<(), texgraph::Diagnostic>(())
/// ```
#[derive(Clone, Debug)]
pub struct Backup {
    path: PathBuf,
    source: Arc<Source>,
    /// A graph that is ahead of that text. Writing it is left to whoever asks for the text.
    newer: Option<Arc<Graph>>,
    known: Contents,
}

/// The rest of the first line, as JSON.
#[derive(Serialize, Deserialize)]
struct Header {
    path: String,
    file: Contents,
}

impl Backup {
    /// The document's path, made absolute.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether the document came from a file, or had been saved to one.
    pub fn had_file(&self) -> bool {
        self.known != Contents::NoFile
    }

    /// The document's text, under one line of comment that holds the rest.
    pub fn to_text(&self) -> String {
        let header = Header {
            path: self.path.to_string_lossy().into(),
            file: self.known,
        };
        let header = serde_json::to_string(&header).unwrap_or_default();
        format!("{OPENING}{header}\n{}", self.document_text())
    }

    fn document_text(&self) -> String {
        match &self.newer {
            Some(graph) => graph.to_ron(),
            None => self.source.text().into(),
        }
    }

    /// Reads what [`to_text`](Self::to_text) wrote.
    pub fn parse(text: &str) -> Result<Self, Diagnostic> {
        let damaged = || Diagnostic::error(Code::SYNTAX, "its first line is not a backup's");
        let (first_line, text) = text.split_once('\n').ok_or_else(damaged)?;
        let header = first_line.strip_prefix(OPENING).ok_or_else(damaged)?;
        let header: Header = serde_json::from_str(header).map_err(|_| damaged())?;
        Ok(Self {
            source: Source::new(&header.path, text),
            newer: None,
            path: header.path.into(),
            known: header.file,
        })
    }
}

impl Document {
    /// What [`recover`](Self::recover) needs to bring it back. That leaves out its history.
    pub fn backup(&self) -> Backup {
        Backup {
            path: std::path::absolute(self.path()).unwrap_or_else(|_| self.path().into()),
            source: self.source.clone(),
            newer: self.is_text_behind.then(|| self.graph.clone()),
            known: self.known,
        }
    }

    /// The document that a backup was taken of. It writes nothing.
    ///
    /// If its file opens, an undo leads to what that holds. If the file has changed since the
    /// document last saw it, [`file_change`](Self::file_change) says so.
    pub fn recover(session: &Session, backup: &Backup) -> Result<Self, Diagnostic> {
        let text = backup.document_text();
        let file = backup.had_file().then(|| session.open(backup.path()).ok());
        let Some(file) = file.flatten() else {
            let mut document = Self::with_text(backup.path(), text)?;
            document.destination = session.destination().clone();
            document.overrule(FileChange(backup.known));
            return Ok(document);
        };

        let mut document = Self::new(session, file)?;
        let on_disk = document.source.clone();
        if on_disk.text() == text {
            return Ok(document);
        }
        document.show(on_disk.with_text(text))?;
        document.end_step(on_disk);
        if document.known != backup.known {
            document.overrule(FileChange(backup.known));
        }
        Ok(document)
    }
}
