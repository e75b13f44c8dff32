//! Rewriting a graph's paths, so that they lead to the same files from another folder.

use crate::text_use::{input_takes_words, port_takes_words};
use crate::{Session, ports_of};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use texgraph_compiler::is_reference;
use texgraph_flatten::{Claim, SubGraphValues};
use texgraph_graph_model::{
    Graph, Kind, Name, Node, Ron, RonData, Value, is_file_type, resolve_path,
};

pub(crate) fn folder_of(file: &Graph) -> &Path {
    file.span
        .source()
        .map_or(Path::new(""), |source| source.folder())
}

/// Calls `change` on a file's own graph and on each of its sub-graphs.
pub(crate) fn each_graph(file: &mut Graph, mut change: impl FnMut(&mut Graph)) {
    for subgraph in file.subgraphs.values_mut() {
        change(Arc::make_mut(subgraph));
    }
    change(file);
}

/// A file with its relative paths written as from a folder. With none, those of pictures become
/// absolute.
pub(crate) fn relocate(session: &Session, file: &Arc<Graph>, to: Option<&Path>) -> Graph {
    let relocation = Relocation {
        session,
        file,
        from: real_folder(folder_of(file)),
        to: to.map(real_folder),
    };
    let mut moved = Graph::clone(file);
    each_graph(&mut moved, |graph| {
        // The inputs come first, since their wires are followed to types that are about to move.
        relocation.rewrite_inputs(graph);
        for node in graph.nodes.values_mut() {
            relocation.rewrite_values(node);
            relocation.rewrite_type(node);
        }
    });
    moved
}

struct Relocation<'a> {
    session: &'a Session,
    file: &'a Arc<Graph>,
    from: PathBuf,
    to: Option<PathBuf>,
}

impl Relocation<'_> {
    /// Rewrites what is typed on a node's `Text` ports, other than an expression's code and words.
    fn rewrite_values(&self, node: &mut Node) {
        let is_expression = node.type_name == "expr";
        let may_be_path = |key: &Name| !(is_expression && key == "code");
        // Looking a type up may read files, and most nodes hold no other text.
        let mut values = node.values.iter();
        if !values.any(|(key, value)| may_be_path(key) && !key.starts_with('=') && has_text(value))
        {
            return;
        }
        let Ok(node_type) = self.session.node_type(self.file, &node.type_name) else {
            return;
        };
        let written = node.clone();
        for port in ports_of(&node_type, node) {
            for key in self.session.keys_of(node, &port) {
                let value = &written.values[&key];
                let claim = Claim::new(&port, None, &key, value);
                let paths = self.session.resolvers.paths(&claim);
                if !paths.is_empty() {
                    node.values
                        .insert(key, self.with_paths_rewritten(value, &paths));
                }
            }
            if port.kind == Kind::Text
                && may_be_path(&port.name)
                && !port_takes_words(self.session, self.file, &node.type_name, &port.name)
                && let Some(written) = node.values.get(&port.name).and_then(Ron::as_name)
                && let Some(path) = self.rewritten(&written)
            {
                node.values.insert(port.name, path.as_str().into());
            }
        }
    }

    /// Rewrites the paths that are the defaults of a graph's inputs, or their values in a variant.
    fn rewrite_inputs(&self, graph: &mut Graph) {
        for position in 0..graph.inputs.len() {
            let port = &graph.inputs[position];
            if port.kind == Kind::Text
                && input_takes_words(self.session, self.file, graph, &port.name)
            {
                continue;
            }
            let port = &mut graph.inputs[position];
            if let Some(Value::Text(written)) = &mut port.default
                && let Some(path) = self.rewritten(written)
            {
                *written = path;
            }
            for values in graph.variants.values_mut() {
                if port.kind == Kind::Text
                    && let Some(value) = values.get_mut(&port.name)
                    && let Some(path) = value.as_name().and_then(|text| self.rewritten(&text))
                {
                    *value = path.as_str().into();
                }
            }
        }
    }

    /// A key's value, in which these texts are paths.
    fn with_paths_rewritten(&self, value: &Ron, paths: &[Name]) -> Ron {
        let item = |item: &Ron| self.with_paths_rewritten(item, paths);
        let entry = |(key, value): &(Ron, Ron)| (key.clone(), item(value));
        let data = match value.data() {
            RonData::List(items) => RonData::List(items.iter().map(item).collect()),
            RonData::Tuple(name, items) => {
                RonData::Tuple(name.clone(), items.iter().map(item).collect())
            }
            RonData::Record(name, fields) => {
                RonData::Record(name.clone(), fields.iter().map(entry).collect())
            }
            RonData::Map(entries) => RonData::Map(entries.iter().map(entry).collect()),
            _ => {
                let path = value.as_name().filter(|text| paths.contains(text));
                let moved = path.and_then(|path| self.rewritten(&path));
                return moved.map_or(value.clone(), |path| path.as_str().into());
            }
        };
        data.into()
    }

    /// Rewrites a type that is a file. It cannot be absolute, so with no folder to go to it stays.
    fn rewrite_type(&self, node: &mut Node) {
        if self.to.is_some()
            && is_file_type(&node.type_name)
            && let Some(path) = self.rewritten(&node.type_name)
        {
            node.type_name = if is_file_type(&path) {
                path
            } else {
                format!("./{path}").into()
            };
        }
    }

    /// A path as it must now be written, or `None` if it can stay.
    fn rewritten(&self, written: &Name) -> Option<Name> {
        if written.is_empty() || is_reference(written) || Path::new(written.as_str()).has_root() {
            return None;
        }
        // An imported document may name a picture in a file that it includes.
        let from = match written.span().source().map(|source| source.folder()) {
            Some(home) if !home.as_os_str().is_empty() && home != folder_of(self.file) => {
                real_folder(home)
            }
            _ => self.from.clone(),
        };
        if self.to.as_ref() == Some(&from) {
            return None;
        }
        let absolute = without_parents(&resolve_path(&from, written));
        let from_target = self.to.as_ref().and_then(|to| relative(&absolute, to));
        let path = from_target.unwrap_or(absolute);
        Some(path.to_string_lossy().replace('\\', "/").into())
    }
}

/// A folder's one spelling: absolute, with no `..`, and with links followed as far as it exists.
pub(crate) fn real_folder(folder: &Path) -> PathBuf {
    let whole = without_parents(
        &std::path::absolute(Path::new(".").join(folder)).unwrap_or_else(|_| folder.into()),
    );
    let through = |start: &Path| {
        Some(
            dunce::canonicalize(start)
                .ok()?
                .join(whole.strip_prefix(start).ok()?),
        )
    };
    whole
        .ancestors()
        .find_map(through)
        .unwrap_or_else(|| whole.clone())
}

/// Follows only the links that a `..` steps out of, so that a linked folder of pictures keeps its
/// name.
fn without_parents(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            plain = dunce::canonicalize(&plain).unwrap_or(plain);
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}

/// The way from a folder to a path, unless they are on different drives.
pub(crate) fn relative(path: &Path, folder: &Path) -> Option<PathBuf> {
    let (steps_up, rest) = folder
        .ancestors()
        .enumerate()
        .find_map(|(up, shared)| Some((up, path.strip_prefix(shared).ok()?)))?;
    Some(
        std::iter::repeat_n(Path::new(".."), steps_up)
            .chain([rest])
            .collect(),
    )
}

fn has_text(value: &Ron) -> bool {
    let items = value.as_items().into_iter().flatten();
    let fields = value.as_entries().into_iter().flatten();
    value.as_text().is_some() || items.chain(fields.map(|(_, value)| value)).any(has_text)
}
