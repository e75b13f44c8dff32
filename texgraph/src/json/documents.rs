//! The documents that a service holds open, and the ways in which a call can name a graph.

use super::request::bad_request;
use super::{Json, graph};
use crate::{Diagnostic, Document, Graph, Session, Source};
use serde::Deserialize;
use serde_json::json;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

/// A document's number, which is never used again.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
pub(super) struct DocumentId(u64);

#[derive(Default)]
pub(super) struct Documents {
    open: HashMap<DocumentId, Document>,
    opened_count: u64,
}

/// One of its first four fields says where a graph is.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct GraphSource {
    file: Option<PathBuf>,
    document: Option<DocumentId>,
    text: Option<String>,
    json: Option<Json>,
    /// The file that `text` or `json` stands for, which paths in it are relative to.
    path: Option<PathBuf>,
}

impl Documents {
    pub(super) fn add(&mut self, document: Document) -> DocumentId {
        self.opened_count += 1;
        let id = DocumentId(self.opened_count);
        self.open.insert(id, document);
        id
    }

    pub(super) fn close(&mut self, id: DocumentId) -> Result<(), Diagnostic> {
        self.get(id)?;
        self.open.remove(&id);
        Ok(())
    }

    pub(super) fn get(&mut self, id: DocumentId) -> Result<&mut Document, Diagnostic> {
        let missing = || bad_request(format!("no document {} is open", id.0));
        self.open.get_mut(&id).ok_or_else(missing)
    }

    /// The reply to every call that may change a document.
    pub(super) fn state(&mut self, id: DocumentId) -> Result<Json, Diagnostic> {
        let document = self.get(id)?;
        Ok(json!({
            "document": id.0,
            "path": document.path().to_string_lossy(),
            "text": document.text(),
            "graph": graph::graph(document.graph()),
            "modified": document.is_modified(),
            "can_undo": document.can_undo(),
            "can_redo": document.can_redo(),
        }))
    }

    pub(super) fn graph(
        &mut self,
        session: &Session,
        source: &GraphSource,
    ) -> Result<Arc<Graph>, Diagnostic> {
        let path = source.path.clone().unwrap_or_else(|| "untitled.ron".into());
        let has_path = source.path.is_some();
        let graph = match (&source.file, source.document, &source.text, &source.json) {
            (Some(file), None, None, None) if !has_path => session.open(file)?,
            (None, Some(id), None, None) if !has_path => return Ok(self.get(id)?.graph().clone()),
            (None, None, Some(text), None) => Graph::read(&Source::new(path, text))?,
            (None, None, None, Some(json)) => graph::read_graph(json, path)?,
            _ => {
                let message = "a graph is given as one of `file`, `document`, `text` and `json`";
                return Err(bad_request(message).with_help("only the last two take a `path`"));
            }
        };
        Ok(Arc::new(graph))
    }
}

impl GraphSource {
    pub(super) fn is_file(&self) -> bool {
        self.file.is_some()
    }
}
