//! The graph around a place, and the types that its nodes see.

use super::Symbol;
use crate::cursor::Cursor;
use crate::file_kind::FileKind;
use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use texgraph::{Endpoint, Graph, Kernel, Name, Node, NodeType, Port, Ron, Session, Span, ports_of};

pub(super) struct Scope<'a> {
    pub(super) session: &'a Session,
    /// As much of the file's graph as can be read. Other kinds of file have an empty one.
    pub(super) file: Arc<Graph>,
    /// The file's graph, or that of the sub-graph or the project's bake that the place is in.
    pub(super) graph: Arc<Graph>,
    /// The kernel that the place is in.
    pub(super) kernel: Arc<Kernel>,
    /// The name of the file's own type that the place is in.
    own_type: Option<Name>,
    /// The session would read a type's file again for each node.
    types: RefCell<HashMap<String, Option<NodeType>>>,
}

impl<'a> Scope<'a> {
    pub(super) fn new(
        session: &'a Session,
        kind: Option<FileKind>,
        tree: &Ron,
        cursor: &Cursor,
    ) -> Self {
        let mut file = Graph::default();
        let mut kernel = Arc::default();
        match kind {
            Some(FileKind::Graph) => file = Graph::from_tree(tree).unwrap_or_default(),
            Some(FileKind::Kernel) => kernel = Kernel::from_tree(tree).unwrap_or_default().into(),
            _ => {}
        }
        file.span = tree.span().clone();
        let file = Arc::new(file);

        let mut graph = file.clone();
        let mut own_type = None;
        match &cursor.path[..] {
            [field, name, ..] if field == "subgraphs" => {
                graph = file.subgraphs.get(name).cloned().unwrap_or_default();
                own_type = Some(name.clone());
            }
            [field, name, ..] if field == "kernels" => {
                kernel = file.kernels.get(name).cloned().unwrap_or_default();
            }
            [field, ..] if field == "bakes" => {
                graph = graph_of_bake(session, cursor).unwrap_or_default().into();
            }
            _ => {}
        }
        Self {
            session,
            file,
            graph,
            kernel,
            own_type,
            types: RefCell::default(),
        }
    }

    fn path(&self) -> &Path {
        let source = self.file.span.source();
        source.map_or(Path::new(""), |source| source.path())
    }

    /// The folder that the file's paths start from.
    pub(super) fn folder(&self) -> &Path {
        self.path().parent().unwrap_or(Path::new(""))
    }

    /// Whether a node of this type would hold itself.
    pub(super) fn is_around_place(&self, type_name: &str) -> bool {
        let is_own = self.own_type.as_deref() == Some(type_name);
        is_own || (type_name.starts_with("./") && self.folder().join(type_name) == self.path())
    }

    pub(super) fn is_type_file(&self, path: &str) -> bool {
        path.ends_with(".ron") || self.session.is_imported(path)
    }

    fn node_type(&self, name: &str) -> Option<NodeType> {
        let mut types = self.types.borrow_mut();
        let look_up = || self.session.node_type(&self.file, name).ok();
        types.entry(name.into()).or_insert_with(look_up).clone()
    }

    /// Every port that a node could be given.
    pub(super) fn ports(&self, node: &Node) -> Vec<Port> {
        match self.node_type(&node.type_name) {
            Some(node_type) => ports_of(&node_type, node),
            None => Vec::new(),
        }
    }

    /// The outputs of the node with this id, each as `node.port`.
    pub(super) fn outputs_of(&self, id: &str) -> Vec<String> {
        let node = self.graph.nodes.get(id);
        let Some(node_type) = node.and_then(|node| self.node_type(&node.type_name)) else {
            return Vec::new();
        };
        let outputs = node_type.output_names().into_iter();
        outputs.map(|port| format!("{id}.{port}")).collect()
    }

    pub(super) fn type_symbol(&self, name: &str) -> Option<Symbol> {
        let node_type = self.node_type(name)?;
        let subgraph = self.file.subgraphs.get_key_value(name).map(|(key, _)| key);
        let kernel = self.file.kernels.get_key_value(name).map(|(key, _)| key);
        let definition = match subgraph.or(kernel) {
            Some(key) => key.span().clone(),
            None => start_of(&node_type),
        };
        Some(Symbol::node_type(name, node_type).defined_at(&definition))
    }

    pub(super) fn source_symbol(&self, source: &str) -> Option<Symbol> {
        let symbol = match Endpoint::parse(source) {
            Endpoint::Input(name) => Symbol::port(self.graph.input(name)?),
            Endpoint::Node(id, port) => {
                let (id, node) = self.graph.nodes.get_key_value(id)?;
                Symbol::node(id, node, self.node_type(&node.type_name), port)
            }
        };
        Some(symbol.named(source))
    }
}

fn graph_of_bake(session: &Session, cursor: &Cursor) -> Option<Graph> {
    let [_project, bake, ..] = cursor.parents[..] else {
        return None;
    };
    session.open(bake.get("graph")?.as_name()?.to_path()).ok()
}

/// The start of a type that has a file to itself.
fn start_of(node_type: &NodeType) -> Span {
    let (source, start) = match node_type {
        NodeType::Graph(graph) => (graph.span.source(), graph.span.range().start),
        // A kernel has no span of its own, but its parts do.
        NodeType::Primitive(primitive) => {
            let kernel = &primitive.kernel;
            let ports = kernel.outputs.iter().chain(&kernel.inputs);
            let mut parts = ports.map(|port| &port.name).chain([&kernel.body]);
            (parts.find_map(|part| part.span().source()), 0)
        }
    };
    let span = source.map(|source| Span::new(source, start..start));
    span.unwrap_or_default()
}
