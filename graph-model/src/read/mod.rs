//! [`Ron`] to graphs and kernels.
//!
//! Reading fails only where a file holds no graph or kernel at all. Past any smaller error the
//! reader goes on with a default, and leaves a diagnostic in the `faults` of the nearest node,
//! kernel or graph, so that the rest of the file can still be baked and edited.

mod graph;
mod port;
mod reader;

use crate::{
    Code, Diagnostic, FORMAT_VERSION, Graph, Kernel, Name, NodeType, Primitive, Ron, RonData,
    Source, Span,
};
use graph::{read_graph, read_kernel};
use indexmap::IndexMap;
pub use reader::Reader;
use std::sync::Arc;

impl Graph {
    /// Reads a graph file. It fails only where there is no graph to speak of. Other errors are kept
    /// in the `faults` of the graph, its nodes and its kernels, and are reported when it is
    /// flattened.
    pub fn read(source: &Arc<Source>) -> Result<Self, Diagnostic> {
        Self::from_tree(&Ron::read(source)?)
    }

    /// Like [`read`](Self::read), for a value that has been parsed or built already. Paths are
    /// relative to the file of its span.
    pub fn from_tree(tree: &Ron) -> Result<Self, Diagnostic> {
        check_file(tree, "Graph")?;
        Ok(read_graph(tree))
    }
}

impl Kernel {
    /// Reads a kernel file. Errors that leave a kernel to speak of are kept in its `faults`.
    pub fn read(source: &Arc<Source>) -> Result<Self, Diagnostic> {
        Self::from_tree(&Ron::read(source)?)
    }

    /// Like [`read`](Self::read), for a value that has been parsed or built already.
    pub fn from_tree(tree: &Ron) -> Result<Self, Diagnostic> {
        check_file(tree, "Kernel")?;
        Ok(read_kernel(tree))
    }
}

impl NodeType {
    /// Reads a file that holds either a graph or a kernel, as the type `name`.
    #[doc(hidden)]
    pub fn read(name: &str, source: &Arc<Source>) -> Result<Self, Diagnostic> {
        let tree = Ron::read(source)?;
        let is_kernel = match record_name(&tree) {
            Some(record) => record == "Kernel",
            None => tree.get("body").is_some(),
        };
        if is_kernel {
            let kernel = Arc::new(Kernel::from_tree(&tree)?);
            Ok(Self::Primitive(Arc::new(Primitive::new(
                name.into(),
                kernel,
            ))))
        } else {
            Ok(Self::Graph(Arc::new(Graph::from_tree(&tree)?)))
        }
    }
}

impl Ron {
    /// Reads a map with names for keys. Of two equal keys the first counts, and the second is an
    /// error.
    #[doc(hidden)]
    pub fn to_map(&self, errors: &mut Vec<Diagnostic>) -> IndexMap<Name, Ron> {
        let mut reader = Reader::default();
        let map = reader.map(self, |_, value| Some(value.clone()));
        errors.append(&mut reader.diagnostics);
        map
    }

    /// Whether it is a record with this name or with none.
    #[doc(hidden)]
    pub fn is_record(&self, name: &str) -> bool {
        is_record(self, name)
    }

    /// Refuses a file that is not the record `name`, in a version that this build reads.
    #[doc(hidden)]
    pub fn check_file(&self, name: &str) -> Result<(), Diagnostic> {
        check_file(self, name)
    }
}

/// The name before a record's brackets. A record with no fields may be that name alone.
fn record_name(tree: &Ron) -> Option<&str> {
    match tree.data() {
        RonData::Record(name, _) | RonData::Tuple(name, _) => name.as_deref(),
        RonData::Word(name) => Some(name),
        _ => None,
    }
}

/// Whether a value is a record with this name or with none.
fn is_record(tree: &Ron, name: &str) -> bool {
    let has_record_shape = match tree.data() {
        RonData::Record(..) | RonData::Word(_) => true,
        RonData::Tuple(_, items) => items.is_empty(),
        _ => false,
    };
    has_record_shape && record_name(tree).is_none_or(|written| written == name)
}

/// Refuses a file that is not the record `name`, in a version that this build reads.
fn check_file(tree: &Ron, name: &str) -> Result<(), Diagnostic> {
    if matches!(tree.data(), RonData::Map(_)) {
        let message = "this looks like JSON, but graph files are RON";
        let help = format!(
            "a file starts with `{name}(`, and its fields have no quotes, as in `nodes: {{..}}`"
        );
        return Err(Diagnostic::error(Code::SYNTAX, message)
            .with_help(help)
            .at(first_character(tree)));
    }

    // A later version may have any other shape, so this comes before the check of the shape.
    if let Some(version) = tree.get("version")
        && version.as_number() > Some(FORMAT_VERSION as f64)
    {
        let message = format!(
            "this file is in version {version} of the format, and this build reads up to \
            {FORMAT_VERSION}"
        );
        return Err(Diagnostic::error(Code::NEWER_VERSION, message)
            .with_help("update texgraph")
            .at(version.span().clone()));
    }

    if !is_record(tree, name) {
        let message = format!("expected `{name}(..)`, but found {}", tree.describe());
        let mut error = Diagnostic::error(Code::SYNTAX, message).at(first_character(tree));
        if record_name(tree) == Some("Kernel") {
            error = error.with_help("a kernel is a node type: check or bake a graph that uses it");
        } else if record_name(tree) == Some("Project") {
            error = error.with_help("a project lists graphs, and is not one itself");
        }
        return Err(error);
    }
    Ok(())
}

/// Where to point for an error about a whole file, which is too long to underline.
fn first_character(tree: &Ron) -> Span {
    let start = tree.span().range().start;
    match tree.span().source() {
        Some(source) => Span::new(source, start..start + 1),
        None => Span::default(),
    }
}
