//! Moving nodes between files: copying, pasting and publishing.

use super::{Edit, free_name, refusal, source_node, with_node};
use crate::Document;
use crate::document::keep_import_errors;
use crate::file_change::Contents;
use crate::relocate::{each_graph, folder_of, real_folder, relocate};
use std::collections::{HashMap, HashSet};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use texgraph_graph_model::{
    Diagnostic, Graph, Name, Node, Ron, RonData, Source, Span, resolve_path,
};

/// The key, in the `meta` of copied nodes, of the folder that their paths are relative to.
const COPIED_FROM: &str = "copied_from";

/// `graph` as a file of its own, with the sub-graphs and kernels of `file` that it needs.
fn extract(file: &Graph, mut graph: Graph) -> Arc<Graph> {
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

/// A sub-graph's text as a file of its own, less its indentation. It is nowhere if the sub-graph
/// has no text yet.
fn as_own_file(subgraph: &Span) -> Span {
    let last_line = subgraph.text().lines().skip(1).last().unwrap_or("");
    let indent = &last_line[..last_line.len() - last_line.trim_start().len()];
    let text = subgraph.text().replace(&format!("\n{indent}"), "\n") + "\n";
    Graph::read(&Source::new("", text))
        .map(|file| file.span)
        .unwrap_or_default()
}

impl Document {
    /// Some nodes as the text of a graph, for [`Edit::paste`]. `subgraph` is as in [`Edit::enter`].
    pub fn copy<T: AsRef<str>>(&self, subgraph: Option<&str>, nodes: &[T]) -> String {
        let from = subgraph
            .and_then(|name| self.graph().subgraphs.get(name))
            .unwrap_or(self.graph());
        let mut copied = Graph::default();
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
    /// Adds the nodes of a graph's text, with the sub-graphs and kernels that they need, and gives
    /// their ids.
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
        let mut pasted = self.adopt(&Arc::new(pasted));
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

    /// Saves one of the file's sub-graphs, with all that it needs, as `<folder>/<name>.ron`, and
    /// gives that path.
    ///
    /// If the session searches that folder, the sub-graph leaves the file and its instances use the
    /// published one. A different file of that name is never replaced. Undoing the step does not
    /// remove the new file.
    pub fn publish(
        &mut self,
        subgraph: &str,
        folder: impl AsRef<Path>,
    ) -> Result<PathBuf, Diagnostic> {
        let graph = self
            .file
            .subgraphs
            .get(subgraph)
            .ok_or_else(|| refusal(format!("`{subgraph}` is not a sub-graph of this file")))?;
        let relative = resolve_path(Path::new(""), &format!("{subgraph}.ron"));
        if !relative
            .components()
            .all(|part| matches!(part, Component::Normal(_)))
        {
            return Err(refusal(format!(
                "`{subgraph}` is no name for a file inside a library folder"
            )));
        }
        let path = folder.as_ref().join(relative);
        let home = path.parent().unwrap_or(folder.as_ref());
        let mut published = relocate(
            self.session,
            &extract(&self.file, Graph::clone(graph)),
            Some(home),
        );
        // The sub-graph may leave the file, so its comments must go with it.
        published.span = as_own_file(&graph.span);
        let text = published.to_ron();
        let destination = self.session.destination();
        if destination.has(&path) && destination.contents(&path) != Contents::of(text.as_bytes()) {
            return Err(refusal(format!("`{}` exists already", path.display()))
                .with_help("remove it, or publish under another name"));
        }
        destination.save(&path, text.as_bytes())?;
        if self
            .session
            .library_folders()
            .iter()
            .any(|searched| searched == folder.as_ref())
        {
            // If an earlier folder has another type of this name, the file keeps its own.
            _ = self.preserving(|edit, _| {
                edit.remove_subgraph(subgraph);
                Ok(())
            });
        }
        Ok(path)
    }

    pub(super) fn forget_if_unused(&mut self, subgraph: &str) {
        if !self.uses_type(subgraph) {
            self.remove_subgraph(subgraph);
        }
    }

    fn remove_subgraph(&mut self, name: &str) {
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
