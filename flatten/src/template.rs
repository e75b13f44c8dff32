//! A graph with its names looked up and its values read: everything that is the same for each instance of it.

use std::collections::HashMap;
use std::sync::Arc;
use texgraph_graph_model::{Builtin, Diagnostic, Graph, Name, NodeType, Port, Value};

pub(crate) struct Template {
    pub(crate) graph: Arc<Graph>,
    pub(crate) input_positions: HashMap<Name, usize>,
    /// One for each of the graph's nodes.
    pub(crate) nodes: Vec<NodeTemplate>,
    /// The nodes' positions, each after those that it reads.
    pub(crate) order: Vec<usize>,
    pub(crate) outputs: Vec<Result<Link, Diagnostic>>,
    pub(crate) cost: Cost,
}

#[derive(Default)]
pub(crate) struct NodeTemplate {
    /// `None` where the type was not found.
    pub(crate) interface: Option<Arc<Interface>>,
    /// Whether the type comes with texgraph.
    pub(crate) is_shipped: bool,
    /// The template of a sub-graph that is to be inlined.
    pub(crate) inner: Option<usize>,
    /// One for each input of the interface, and then one for the seed.
    pub(crate) feeds: Vec<Feed>,
    pub(crate) typed_seed: Vec<i64>,
    /// Wires that lead to no port. What they read still counts as needed.
    pub(crate) stray: Vec<Link>,
    pub(crate) faults: Vec<Diagnostic>,
}

impl NodeTemplate {
    /// The seed does not count.
    pub(crate) fn input_count(&self) -> usize {
        self.feeds.len() - 1
    }

    /// A node of no known type has one output, which every wire from it reads.
    pub(crate) fn output_count(&self) -> usize {
        self.interface
            .as_ref()
            .map_or(1, |interface| interface.outputs.len())
    }

    pub(crate) fn links(&self) -> impl Iterator<Item = Link> {
        self.feeds
            .iter()
            .filter_map(|feed| feed.wire)
            .chain(self.stray.iter().copied())
    }
}

/// A type's ports, indexed by name.
pub(crate) struct Interface {
    pub(crate) node_type: NodeType,
    pub(crate) input_positions: HashMap<Name, usize>,
    pub(crate) defaults: Vec<Value>,
    pub(crate) outputs: Vec<Name>,
    pub(crate) output_positions: HashMap<Name, usize>,
}

impl Interface {
    pub(crate) fn new(node_type: NodeType) -> Arc<Self> {
        let outputs: Vec<Name> = node_type.output_names().into_iter().cloned().collect();
        Arc::new(Self {
            input_positions: positions(node_type.inputs().iter().map(|port| &port.name)),
            defaults: node_type.inputs().iter().map(Port::default_value).collect(),
            output_positions: positions(&outputs),
            outputs,
            node_type,
        })
    }

    /// The position of the input that a bypass passes on as an output: the one of the same name, or else the first.
    pub(crate) fn passed_input(&self, output: &Name) -> usize {
        // An `expr` node's code is no image, so its first free name stands in.
        let is_expression = matches!(&self.node_type, NodeType::Primitive(primitive) if primitive.builtin == Some(Builtin::Expr));
        self.input_positions
            .get(output)
            .copied()
            .unwrap_or(is_expression.into())
    }
}

pub(crate) fn positions<'a>(names: impl IntoIterator<Item = &'a Name>) -> HashMap<Name, usize> {
    names.into_iter().cloned().zip(0..).collect()
}

/// What a node says about one of its ports.
#[derive(Clone, Default)]
pub(crate) struct Feed {
    pub(crate) wire: Option<Link>,
    /// The position, in the node's `values`, of the key that a resolver claimed.
    pub(crate) claim: Option<u32>,
    /// Converted, but not clamped.
    pub(crate) typed: Option<Value>,
    /// Whether one of the node's faults leaves the port with no value.
    pub(crate) broken: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Link {
    Input(u32),
    Node { node: u32, output: u32 },
}

/// What inlining one instance takes, with everything inside it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cost {
    pub(crate) nodes: u64,
    /// Instances, ports and expression tokens together.
    pub(crate) work: u64,
    pub(crate) depth: usize,
}
