//! The records `Graph(..)` and `Kernel(..)`, and a graph's nodes.

use super::is_record;
use super::port::Owner;
use super::reader::Reader;
use crate::rules;
use crate::{
    Code, Diagnostic, Edges, FORMAT_VERSION, Graph, Kernel, MAX_SIDE, Material, Name, Node, Ron,
};
use indexmap::IndexMap;
use std::sync::Arc;

const GRAPH_FIELDS: &[&str] = &[
    "version",
    "doc",
    "aliases",
    "size",
    "seed",
    "edges",
    "inputs",
    "variants",
    "nodes",
    "outputs",
    "usages",
    "default_outputs",
    "materials",
    "subgraphs",
    "kernels",
    "meta",
];
const KERNEL_FIELDS: &[&str] = &[
    "version", "doc", "aliases", "inputs", "outputs", "helpers", "body", "meta",
];
const MATERIAL_FIELDS: &[&str] = &["maps", "others", "tiles"];
const NODE_FIELDS: &[&str] = &["type", "wires", "values", "at", "bypass", "doc", "meta"];

pub(super) fn read_graph(tree: &Ron) -> Graph {
    let mut reader = Reader::default();
    let mut graph = Graph {
        span: tree.span().clone(),
        ..Graph::default()
    };
    for (field, value) in reader.fields(tree, "graph", GRAPH_FIELDS) {
        match field {
            "version" => reader.check_version(value),
            "doc" => graph.doc = reader.string(value),
            "aliases" => graph.aliases = reader.names(value),
            "size" => graph.size = reader.size(value).unwrap_or(Graph::DEFAULT_SIZE),
            "seed" => graph.seed = reader.seed(value).unwrap_or_default(),
            "edges" => graph.edges = reader.edges(value),
            "inputs" => graph.inputs = reader.inputs(value, Owner::Graph),
            "variants" => graph.variants = reader.map(value, Reader::variant),
            "nodes" => graph.nodes = reader.map_with_names(value, Reader::node),
            "outputs" => graph.outputs = reader.map(value, Reader::source),
            "usages" => graph.usages = reader.map(value, Reader::usage),
            "default_outputs" => graph.default_outputs = reader.names(value),
            "materials" => graph.materials = reader.map(value, Reader::material),
            "subgraphs" => graph.subgraphs = reader.map(value, Reader::subgraph),
            "kernels" => graph.kernels = reader.map(value, Reader::kernel),
            "meta" => graph.meta = reader.any(value),
            _ => {}
        }
    }

    for name in graph.kernels.keys() {
        if let Some(error) = rules::check_kernel_name(&graph, name) {
            reader.report(name.span(), error);
        }
    }
    graph.faults = reader.diagnostics;
    graph
}

pub(super) fn read_kernel(tree: &Ron) -> Kernel {
    let mut reader = Reader::default();
    let mut kernel = Kernel::default();
    for (field, value) in reader.fields(tree, "kernel", KERNEL_FIELDS) {
        match field {
            "version" => reader.check_version(value),
            "doc" => kernel.doc = reader.string(value),
            "aliases" => kernel.aliases = reader.names(value),
            "inputs" => kernel.inputs = reader.inputs(value, Owner::Kernel),
            "outputs" => kernel.outputs = reader.ports(value, Owner::Kernel),
            "helpers" => kernel.helpers = reader.text(value).unwrap_or_default(),
            "body" => kernel.body = reader.text(value).unwrap_or_default(),
            "meta" => kernel.meta = reader.any(value),
            _ => {}
        }
    }
    kernel.faults = reader.diagnostics;
    kernel
}

/// A node keeps its own errors, so that they break only what depends on it.
fn read_node(id: &Name, tree: &Ron) -> Node {
    let mut reader = Reader::default();
    let mut node = Node::default();
    if !is_record(tree, "Node") {
        reader.report_unexpected(tree, "a node, such as `(type: \"value\")`");
        node.faults = reader.diagnostics;
        return node;
    }
    for (field, value) in reader.fields(tree, "node", NODE_FIELDS) {
        match field {
            "type" => node.type_name = reader.text(value).unwrap_or_default(),
            "wires" => node.wires = reader.map(value, Reader::source),
            "values" => node.values = reader.map(value, Reader::any),
            "at" => node.at = reader.pair(value),
            "bypass" => node.bypass = reader.flag(value),
            "doc" => node.doc = reader.string(value),
            "meta" => node.meta = reader.any(value),
            _ => {}
        }
    }
    // Another error, such as a misspelt `type`, is the likelier cause.
    if tree.get("type").is_none() && reader.diagnostics.is_empty() {
        let message = format!("the node `{id}` has no `type`");
        reader.report(tree.span(), Diagnostic::error(Code::SYNTAX, message));
    }
    node.faults = reader.diagnostics;
    node
}

impl Reader {
    /// Refuses a version of the format that is later than this build's.
    pub fn check_version(&mut self, value: &Ron) {
        let version = self.expect(value, "a version such as 1", Ron::as_integer);
        if version.is_some_and(|version| version > FORMAT_VERSION) {
            let message = format!("this build reads the format up to version {FORMAT_VERSION}");
            self.report(
                value.span(),
                Diagnostic::error(Code::NEWER_VERSION, message),
            );
        }
    }

    /// A width and a height, or one number for both.
    pub fn size(&mut self, value: &Ron) -> Option<[u32; 2]> {
        let read_sides = |value: &Ron| match value.as_items() {
            Some([width, height]) => Some([width.as_integer()?, height.as_integer()?]),
            _ => Some([value.as_integer()?; 2]),
        };
        let sides = self.expect(value, "a size such as `(1024, 1024)`", read_sides)?;
        let allowed = 1..=i64::from(MAX_SIDE);
        if !sides.iter().all(|side| allowed.contains(side)) {
            let message = format!("each side of an image is from 1 to {MAX_SIDE} texels");
            self.report(value.span(), Diagnostic::error(Code::LIMIT, message));
            return None;
        }
        Some(sides.map(|side| side as u32))
    }

    fn seed(&mut self, value: &Ron) -> Option<i64> {
        self.expect(value, "a whole number", Ron::as_integer)
    }

    fn edges(&mut self, value: &Ron) -> Option<Edges> {
        self.expect(value, "`Wrap`, `Clamp` or `Clear`", |value| {
            Edges::from_name(value.key_text()?)
        })
    }

    fn variant(&mut self, values: &Ron) -> Option<IndexMap<Name, Ron>> {
        Some(self.map(values, Self::any))
    }

    fn usage(&mut self, value: &Ron) -> Option<Name> {
        self.expect(value, "a usage, such as `\"base_color\"`", Ron::as_name)
    }

    /// The source of a wire or an output.
    fn source(&mut self, value: &Ron) -> Option<Name> {
        if value.as_number().is_some() {
            let message = "expected a node's id in quotes, but found a number";
            let error = Diagnostic::error(Code::SYNTAX, message)
                .with_help("type it under `values`; for a constant output, add a `value` node");
            self.report(value.span(), error);
            return None;
        }
        self.text(value)
    }

    /// Even a node with errors is kept, so that wires from it add no more.
    fn node(&mut self, id: &Name, tree: &Ron) -> Option<Node> {
        if let Some(error) = rules::check_id(id) {
            self.report(id.span(), error);
        }
        Some(read_node(id, tree))
    }

    fn material(&mut self, tree: &Ron) -> Option<Material> {
        if !is_record(tree, "Material") {
            self.report_unexpected(
                tree,
                "a material, such as `(maps: {\"normal\": \"bumps\"})`",
            );
            return None;
        }
        let mut material = Material::default();
        for (field, value) in self.fields(tree, "material", MATERIAL_FIELDS) {
            match field {
                "maps" => material.maps = self.map(value, Self::text),
                "others" => material.others = self.names(value),
                "tiles" => material.tiles = self.tiles(value).unwrap_or_default(),
                _ => {}
            }
        }
        Some(material)
    }

    fn tiles(&mut self, list: &Ron) -> Option<Vec<u32>> {
        let tile = |item: &Ron| {
            let number = u32::try_from(item.as_integer()?).ok()?;
            Material::TILES.contains(&number).then_some(number)
        };
        self.expect(list, "a list of tiles from 1001 to 2000", |list| {
            list.as_items()?.iter().map(tile).collect()
        })
    }

    fn subgraph(&mut self, tree: &Ron) -> Option<Arc<Graph>> {
        if !is_record(tree, "Graph") {
            self.report_unexpected(tree, "`Graph(..)`");
            return None;
        }
        let graph = read_graph(tree);
        for (key, _) in tree.as_entries().unwrap_or_default() {
            let field = key.key_text().unwrap_or_default();
            let is_misplaced = match field {
                "subgraphs" => !graph.subgraphs.is_empty(),
                "kernels" => !graph.kernels.is_empty(),
                _ => false,
            };
            if is_misplaced {
                self.report(key.span(), rules::misplaced_types(field));
            }
        }
        Some(Arc::new(graph))
    }

    fn kernel(&mut self, tree: &Ron) -> Option<Arc<Kernel>> {
        if !is_record(tree, "Kernel") {
            self.report_unexpected(tree, "`Kernel(..)`");
            return None;
        }
        Some(Arc::new(read_kernel(tree)))
    }
}
