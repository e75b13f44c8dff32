//! What one walk is asked to do.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use texgraph_graph_model::{IndexMap, Name, Node, Ron};

/// The size, seed, time and inputs to flatten a graph for. By default they are the graph's own.
#[derive(Clone, Debug, Default)]
pub struct FlattenOptions {
    pub(crate) size: Option<[u32; 2]>,
    pub(crate) seed: Option<i64>,
    pub(crate) time: f32,
    pub(crate) cancelled: Arc<AtomicBool>,
    pub(crate) inputs: IndexMap<Name, Given>,
    pub(crate) padding: Option<Node>,
}

/// What an input of the author's graph is set to.
#[derive(Clone, Debug)]
pub(crate) enum Given {
    Value(Ron),
    /// A node, and which of its outputs.
    Node(Box<Node>, Name),
}

impl FlattenOptions {
    /// Replaces the graph's size.
    pub fn size(mut self, size: [u32; 2]) -> Self {
        self.size = Some(size);
        self
    }

    /// Replaces the graph's seed.
    pub fn seed(mut self, seed: i64) -> Self {
        self.seed = Some(seed);
        self
    }

    /// Sets `time`.
    pub fn time(mut self, time: f32) -> Self {
        self.time = time;
        self
    }

    /// Ends the walk soon after this flag is set. What is left then comes out as broken nodes.
    pub fn cancelled_by(mut self, flag: Arc<AtomicBool>) -> Self {
        self.cancelled = flag;
        self
    }

    /// Gives an input of the graph a value.
    pub fn set(mut self, input: impl Into<Name>, value: Ron) -> Self {
        self.inputs.insert(input.into(), Given::Value(value));
        self
    }

    /// Leads each output through the input `in` of a shipped node that is not in the graph. A constant
    /// needs no padding, and a mesh map has its own.
    pub fn pad_outputs(mut self, node: Node) -> Self {
        self.padding = Some(node);
        self
    }

    /// Feeds an input of the graph from an output of a shipped node that is not in the graph and
    /// has no wires.
    pub fn feed(mut self, input: impl Into<Name>, node: Node, output: impl Into<Name>) -> Self {
        self.inputs
            .insert(input.into(), Given::Node(Box::new(node), output.into()));
        self
    }
}
