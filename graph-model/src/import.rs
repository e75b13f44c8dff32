//! The seam through which files of other formats become graphs.

use crate::{Code, Diagnostic, Files, Graph, MAX_FILE_BYTES, Name, Source, Span, Value};
use indexmap::IndexMap;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

/// A file format: the way from a file's bytes to a graph whose spans point into that file.
///
/// Diagnostics land wherever the graph's names and values say that they were written. So make
/// them with [`Name::of_slice`] or [`Name::new`], and with [`Ron::at`](crate::Ron::at).
///
/// ```
/// # mod texgraph { pub use texgraph_graph_model::{self as import, *}; }
/// use texgraph::import::{ForeignFile, Importer};
/// use texgraph::{Diagnostic, Graph, Name, Node};
///
/// /// Each line is the code of an expression, and makes one output.
/// struct Formulas;
///
/// impl Importer for Formulas {
///     fn import(&self, file: &ForeignFile) -> Result<Graph, Diagnostic> {
///         let source = file.source()?;
///         let mut graph = Graph::default();
///         for (number, line) in source.text().lines().enumerate() {
///             let code = Name::of_slice(&source, line);
///             let id = Name::new(format!("line_{number}"), code.span().clone());
///             graph.nodes.insert(id.clone(), Node::new("expr").with_value("code", &code));
///             graph.outputs.insert(id.clone(), id);
///         }
///         Ok(graph)
///     }
/// }
/// ```
pub trait Importer: Send + Sync {
    /// Converts a file. It is called each time that the file is opened or looked up as a type.
    ///
    /// Fail only if there is no graph to speak of. An error in a [node](crate::Node::faults) stops
    /// just the outputs that need the node, and a warning there stops nothing.
    fn import(&self, file: &ForeignFile<'_>) -> Result<Graph, Diagnostic>;
}

/// The file that an [`Importer`] is to convert.
#[derive(Clone, Copy)]
pub struct ForeignFile<'a> {
    path: &'a Path,
    bytes: &'a [u8],
    files: &'a dyn Files,
}

impl<'a> ForeignFile<'a> {
    /// A file to give to an importer directly, as one does that unpacks a file for another.
    pub fn new(path: &'a Path, bytes: &'a [u8], files: &'a dyn Files) -> Self {
        Self { path, bytes, files }
    }

    /// Its path, as it was given.
    pub fn path(&self) -> &'a Path {
        self.path
    }

    /// What it holds. A session refuses a file of more than 64 MiB before any importer sees it.
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// Decodes its bytes as UTF-8, or as UTF-16 with a byte-order mark, for spans to point into.
    ///
    /// A binary format can point into a listing of its own, made with [`Source::new`] and this
    /// file's path.
    pub fn source(&self) -> Result<Arc<Source>, Diagnostic> {
        Source::decode(self.path, self.bytes.to_vec())
    }

    /// The way to any other file that it needs. What is read here is watched, listed as a
    /// dependency, and never written over.
    pub fn files(&self) -> &'a dyn Files {
        self.files
    }
}

impl fmt::Debug for ForeignFile<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ForeignFile({})", self.path.display())
    }
}

impl Name {
    /// A slice of [`Source::text`], such as `lines`, `split` and `trim` give, with its span.
    ///
    /// Text from anywhere else gets no span, even if the source holds the same characters.
    pub fn of_slice(source: &Arc<Source>, slice: &str) -> Self {
        let text = source.text();
        let offset = slice.as_ptr().addr().checked_sub(text.as_ptr().addr());
        match offset {
            Some(start) if start + slice.len() <= text.len() => {
                Self::new(slice, Span::new(source, start..start + slice.len()))
            }
            _ => slice.into(),
        }
    }
}

/// The importers of a session, by extension in lower case.
#[derive(Clone, Default)]
pub struct Importers(IndexMap<String, Arc<dyn Importer>>);

impl Importers {
    /// Adds an importer, or replaces the one for its extension. `ron` cannot be taken.
    pub fn insert(&mut self, extension: &str, importer: Arc<dyn Importer>) {
        let extension = extension.trim_start_matches('.').to_lowercase();
        if extension != "ron" {
            self.0.insert(extension, importer);
        }
    }

    /// Every extension, in the order in which they were first added.
    pub fn extensions(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// Whether a file's extension is that of an importer.
    pub fn accepts(&self, path: &Path) -> bool {
        self.importer_for(path).is_some()
    }

    /// Converts a file, unless no importer has its extension.
    pub fn import(&self, file: &ForeignFile) -> Option<Result<Graph, Diagnostic>> {
        let importer = self.importer_for(file.path)?;
        let start = Span::new(&Source::new(file.path, ""), 0..0);
        if file.bytes.len() > MAX_FILE_BYTES {
            let message = "this file is larger than the limit of 64 MiB";
            return Some(Err(Diagnostic::error(Code::LIMIT, message).at(start)));
        }
        let mut graph = match importer.import(file) {
            Ok(graph) => graph,
            Err(error) => return Some(Err(error.at(start))),
        };

        // The graph's span is how the rest of texgraph knows its file, so that is not left to the
        // importer.
        if graph.span.source().map(|source| source.path()) != Some(file.path) {
            graph.span = start.clone();
        }
        for subgraph in graph.subgraphs.values_mut() {
            anchor_paths(Arc::make_mut(subgraph), &start);
        }
        anchor_paths(&mut graph, &start);
        Some(Ok(graph))
    }

    fn importer_for(&self, path: &Path) -> Option<&Arc<dyn Importer>> {
        self.0.get(&path.extension()?.to_str()?.to_lowercase())
    }
}

/// Gives a span to each text that has none. Any text may be a path, which is relative to the file
/// of its span, and with no span would be looked for in the working folder.
fn anchor_paths(graph: &mut Graph, start_of_file: &Span) {
    for (id, node) in &mut graph.nodes {
        for value in node.values.values_mut() {
            if value.as_text().is_some() && value.span().source().is_none() {
                *value = value.clone().at(id.span().or(start_of_file));
            }
        }
    }
    for port in &mut graph.inputs {
        if let Some(Value::Text(text)) = &mut port.default {
            let span = text.span().or(port.name.span()).or(start_of_file);
            *text = Name::new(text.as_str(), span);
        }
    }
}
