//! Tells texgraph's files from the other RON that an editor may have open.

use crate::syntax::record_name;
use std::sync::Arc;
use texgraph::{Project, Ron, RonData, Source};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum FileKind {
    Graph,
    Kernel,
    Project,
}

impl FileKind {
    /// The kind of a file with this tree, if it is one of ours. A record may go without
    /// its name, and its fields must then show what it is.
    pub(crate) fn of(source: &Arc<Source>, tree: &Ron) -> Option<Self> {
        let has = |field| tree.get(field).is_some();
        let is_named_as_project = source.path().ends_with(Project::FILE_NAME);
        if (is_named_as_project || has("bakes")) && Project::is_in(source) {
            return Some(Self::Project);
        }
        match record_name(tree) {
            Some("Graph") if !is_nodes_and_edges(tree) => Some(Self::Graph),
            Some("Kernel") => Some(Self::Kernel),
            None if has_typed_node(tree) => Some(Self::Graph),
            None if has("body") && has("outputs") => Some(Self::Kernel),
            _ => None,
        }
    }
}

/// The shape that most programs give a `Graph`, such as one of waypoints.
fn is_nodes_and_edges(tree: &Ron) -> bool {
    let is_list = |field| matches!(tree.get(field).map(Ron::data), Some(RonData::List(_)));
    is_list("nodes") && is_list("edges")
}

fn has_typed_node(tree: &Ron) -> bool {
    let nodes = tree.get("nodes").and_then(Ron::as_entries);
    let mut nodes = nodes.unwrap_or_default().iter();
    nodes.any(|(_, node)| node.get("type").and_then(Ron::as_text).is_some())
}
