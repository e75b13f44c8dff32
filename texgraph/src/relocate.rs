//! Rewriting a graph's paths, so that they lead to the same files from another folder.

use crate::{Session, ports_of};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use texgraph_compiler::is_reference;
use texgraph_graph_model::{Graph, Kind, Name, Value, is_file_type, resolve_path};

pub(crate) fn folder_of(file: &Graph) -> &Path {
    file.span
        .source()
        .map_or(Path::new(""), |source| source.folder())
}

/// Calls `change` on a file's own graph and on each of its sub-graphs.
pub(crate) fn each_graph(file: &mut Graph, mut change: impl FnMut(&mut Graph)) {
    file.subgraphs
        .values_mut()
        .for_each(|graph| change(Arc::make_mut(graph)));
    change(file);
}

/// A file with its relative paths written as from a folder. With none, those of pictures become absolute.
pub(crate) fn relocate(session: &Session, file: &Arc<Graph>, to: Option<&Path>) -> Graph {
    let (own, to) = (real_folder(folder_of(file)), to.map(real_folder));
    let rewrite = |written: &Name| -> Option<Name> {
        // An imported document may name a picture in a file that it includes.
        let home = written.span().source().map(|source| source.folder());
        let home = home.filter(|home| !home.as_os_str().is_empty() && *home != folder_of(file));
        let from = home.map_or_else(|| own.clone(), real_folder);
        if written.is_empty()
            || is_reference(written)
            || Path::new(&**written).has_root()
            || to.as_ref() == Some(&from)
        {
            return None;
        }
        let whole = without_parents(&resolve_path(&from, written));
        let path = to
            .as_ref()
            .and_then(|to| relative(&whole, to))
            .unwrap_or(whole);
        Some(path.to_string_lossy().replace('\\', "/").into())
    };
    let mut moved = Graph::clone(file);
    each_graph(&mut moved, |graph| {
        for node in graph.nodes.values_mut() {
            // Looking a type up may read files, and most nodes hold no text but an expression's.
            let may_be_path = |key: &Name| !(node.type_name == "expr" && key == "code");
            let has_text = node
                .values
                .iter()
                .any(|(key, value)| may_be_path(key) && value.as_text().is_some());
            let node_type = has_text
                .then(|| session.node_type(file, &node.type_name).ok())
                .flatten();
            let ports = node_type
                .map(|node_type| ports_of(&node_type, node))
                .unwrap_or_default();
            let paths = ports
                .iter()
                .filter(|port| port.kind == Kind::Text && may_be_path(&port.name));
            let paths = paths.filter_map(|port| {
                Some((
                    &port.name,
                    rewrite(&node.values.get(&port.name)?.as_name()?)?,
                ))
            });
            for (port, path) in paths.collect::<Vec<_>>() {
                node.values.insert(port.clone(), path.as_str().into());
            }
            if to.is_some()
                && is_file_type(&node.type_name)
                && let Some(path) = rewrite(&node.type_name)
            {
                node.type_name = if is_file_type(&path) {
                    path
                } else {
                    format!("./{path}").into()
                };
            }
        }
        for port in &mut graph.inputs {
            if let Some(Value::Text(written)) = &mut port.default
                && let Some(path) = rewrite(written)
            {
                *written = path;
            }
        }
    });
    moved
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

/// Follows only the links that a `..` steps out of, so that a linked folder of pictures keeps its name.
fn without_parents(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut plain, part| {
        if part == Component::ParentDir {
            plain = dunce::canonicalize(&plain).unwrap_or(plain);
            plain.pop();
        } else {
            plain.push(part);
        }
        plain
    })
}

/// The way from a folder to a path, unless they are on different drives.
fn relative(path: &Path, folder: &Path) -> Option<PathBuf> {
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
