//! Moving nodes between files: copying and pasting.

use super::{Edit, free_name, source_node, with_node};
use crate::Document;
use crate::document::keep_import_errors;
use crate::relocate::{each_graph, folder_of, real_folder, relocate};
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;
use texgraph_graph_model::{Diagnostic, Graph, Name, Node, Ron, RonData, Source};

/// The key, in the `meta` of copied nodes, of the folder that their paths are relative to.
const COPIED_FROM: &str = "copied_from";

/// `graph` as a file of its own, with the sub-graphs and kernels of `file` that it needs.
pub(super) fn extract(file: &Graph, mut graph: Graph) -> Arc<Graph> {
    let types = |graph: &Graph| {
        graph
            .nodes
            .values()
            .map(|node| node.type_name.clone())
            .collect::<Vec<_>>()
    };
    let mut used = HashSet::new();
    let mut pending = types(&graph);
    while let Some(name) = pending.pop() {
        let is_new = used.insert(name.clone());
        if is_new && let Some(inner) = file.subgraphs.get(&name) {
            pending.extend(types(inner));
        }
    }
    graph.subgraphs = file.subgraphs.clone();
    graph.kernels = file.kernels.clone();
    graph.span = file.span.clone();
    graph.subgraphs.retain(|name, _| used.contains(name));
    graph.kernels.retain(|name, _| used.contains(name));
    Arc::new(graph)
}

/// A graph's text, written afresh.
fn fresh_text(mut graph: Graph) -> String {
    graph.span = Default::default();
    graph.to_ron()
}

/// The text of one of a file's types with all that it needs, by which two are compared.
fn text_of_type(file: &Graph, name: &Name) -> String {
    let mut user = Graph::default();
    user.nodes.insert("user".into(), Node::new(name.clone()));
    fresh_text(Arc::unwrap_or_clone(extract(file, user)))
}

impl Document {
    /// Some nodes as the text of a graph, for [`Edit::paste`]. `subgraph` is as in [`Edit::enter`].
    pub fn copy<T: AsRef<str>>(&self, subgraph: Option<&str>, nodes: &[T]) -> String {
        let from = subgraph
            .and_then(|name| self.graph().subgraphs.get(name))
            .unwrap_or(self.graph());
        let mut copied = Graph::default();
        // Only resolvers know which inputs the nodes' keys read, so the paste picks those out.
        copied.inputs = from.inputs.clone();
        copied.nodes = from.nodes.clone();
        copied
            .nodes
            .retain(|id, _| nodes.iter().any(|wanted| id == wanted.as_ref()));
        let folder = real_folder(folder_of(self.graph()));
        copied.meta = Some(
            RonData::Map(vec![(
                COPIED_FROM.into(),
                folder.to_string_lossy().as_ref().into(),
            )])
            .into(),
        );
        fresh_text(Arc::unwrap_or_clone(extract(self.graph(), copied)))
    }
}

impl Edit<'_> {
    /// Adds the nodes of a graph's text, with the inputs, sub-graphs and kernels that they need, and
    /// gives their ids.
    ///
    /// An input of the same name and kind is used in place of the text's. If the name is that of
    /// another kind, the new input gets a number, in the nodes' wires and keys too.
    ///
    /// A wire from outside the text is kept if its source exists here. Seeds are kept, so a copy
    /// looks like its original. Paths in text from [`Document::copy`] go on leading to the same
    /// files; those in other text are kept as written.
    pub fn paste(&mut self, text: &str) -> Result<Vec<Name>, Diagnostic> {
        let read_in = |folder: &Path| Graph::read(&Source::new(folder.join("clipboard"), text));
        let mut pasted = read_in(folder_of(&self.file))?;
        if let Some(folder) = pasted
            .meta
            .as_ref()
            .and_then(|meta| meta.get(COPIED_FROM))
            .and_then(Ron::as_text)
        {
            pasted = read_in(Path::new(folder))?;
        }
        let pasted = self.with_inputs_for_here(pasted)?;
        let mut pasted = self.adopt(&Arc::new(pasted));
        self.add_missing_inputs(pasted.inputs.clone())?;
        self.lift_references(&mut pasted);

        // Which outside sources exist is settled first, since a pasted node may take such a name.
        let wires = pasted.nodes.values().flat_map(|node| node.wires.values());
        let existed: Vec<&Name> = wires
            .filter(|source| self.check_source(source).is_ok())
            .collect();
        let mut ids = Vec::new();
        for (id, node) in &pasted.nodes {
            ids.push(self.insert(id, node.clone()));
        }
        for id in &ids {
            self.node_mut(id)?.wires.retain(|_, source| {
                match source_node(source).and_then(|from| pasted.nodes.get_index_of(from)) {
                    Some(position) => {
                        *source = with_node(source, &ids[position]);
                        true
                    }
                    None => existed.contains(&&*source),
                }
            });
        }
        self.lower_references()?;
        Ok(ids)
    }

    /// Declares here the sub-graphs and kernels of another file, and gives its graph as it would be
    /// written here.
    pub(super) fn adopt(&mut self, other: &Arc<Graph>) -> Graph {
        let mut other = relocate(
            self.session,
            &extract(other, Graph::clone(other)),
            Some(folder_of(&self.file)),
        );
        let source = other.span.source();
        if source.is_some_and(|source| self.session.is_imported(source.path())) {
            keep_import_errors(&mut other);
        }
        let new_names = self.names_for_declarations(&other);
        each_graph(&mut other, |graph| {
            for node in graph.nodes.values_mut() {
                if let Some(new_name) = new_names.get(&node.type_name) {
                    node.type_name = new_name.clone();
                }
            }
        });
        for (name, graph) in other.subgraphs.drain(..) {
            if let Some(new_name) = new_names.get(&name) {
                self.file.subgraphs.insert(new_name.clone(), graph);
            }
        }
        for (name, kernel) in other.kernels.drain(..) {
            if let Some(new_name) = new_names.get(&name) {
                self.file.kernels.insert(new_name.clone(), kernel);
            }
        }
        other
    }

    /// A free name for each sub-graph and kernel of another file, other than those that this file
    /// has already, the same in every part.
    fn names_for_declarations(&self, other: &Graph) -> HashMap<Name, Name> {
        let declared: Vec<&Name> = other.subgraphs.keys().chain(other.kernels.keys()).collect();
        let mut new_names = HashMap::<Name, Name>::new();
        for &name in &declared {
            if text_of_type(other, name) == text_of_type(&self.file, name) {
                continue;
            }
            let is_taken = |candidate: &str| {
                let is_sibling = name != candidate && declared.iter().any(|&own| own == candidate);
                let is_given = new_names.values().any(|given| given == candidate);
                is_sibling || is_given || self.free_type_name(candidate) != candidate
            };
            let new_name = free_name(name.trim_start_matches(['.', '/', '\\']), is_taken);
            new_names.insert(name.clone(), new_name);
        }
        new_names
    }

    pub(super) fn forget_if_unused(&mut self, subgraph: &str) {
        if !self.uses_type(subgraph) {
            self.remove_subgraph(subgraph);
        }
    }

    pub(super) fn remove_subgraph(&mut self, name: &str) {
        let Some((position, ..)) = self.file.subgraphs.shift_remove_full(name) else {
            return;
        };
        self.subgraph = match self.subgraph {
            Some(entered) if entered == position => None,
            Some(entered) if entered > position => Some(entered - 1),
            unmoved => unmoved,
        };
    }
}
