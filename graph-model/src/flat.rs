//! A graph with its sub-graphs inlined and its resolvers' keys answered.

use crate::{Diagnostic, Edges, Kind, Name, Primitive, Seeds, Value};
use indexmap::IndexMap;
use std::sync::Arc;

/// A graph with no sub-graphs, keys or rounds left, which is what the compiler is given. Each node
/// reads only from nodes before it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FlatGraph {
    /// The width and height to bake at.
    pub size: [u32; 2],
    /// The graph's seed.
    pub seed: i64,
    /// The value of `time`.
    pub time: f32,
    /// What the author's graph has beyond its borders. Each node has its own.
    pub edges: Edges,
    /// The nodes.
    pub nodes: Vec<FlatNode>,
    /// What each of the author's inputs was set to.
    pub settings: Vec<(Name, Operand)>,
    /// What each output is.
    pub outputs: IndexMap<Name, Operand>,
    /// The rounds of repeated nodes, in the order that they end. They change no texel, and only
    /// guide the planner.
    #[doc(hidden)]
    pub rounds: Vec<Round>,
}

/// One round of a repeated node.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct Round {
    /// What it hands to each input of the next round.
    pub carried: Vec<Operand>,
    /// As [`FlatNode::follows`].
    pub follows: Option<u32>,
    /// Whether it is the last round of a node that is inside no other with several.
    pub is_last: bool,
}

/// The position of a node in [`FlatGraph::nodes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FlatNodeId(u32);

impl FlatNodeId {
    /// The id of the node at a position, if a graph can have so many. A plan writes "no node" as
    /// one that it cannot.
    pub fn from_index(index: usize) -> Option<Self> {
        u32::try_from(index)
            .ok()
            .filter(|&index| index < u32::MAX)
            .map(Self)
    }

    /// The node's position.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl FlatGraph {
    /// Adds a node after all the others.
    pub fn push(&mut self, node: FlatNode) -> FlatNodeId {
        let id = self.next_id();
        self.nodes.push(node);
        id
    }

    /// The id that the next node to be added will get.
    pub fn next_id(&self) -> FlatNodeId {
        FlatNodeId(self.nodes.len() as u32)
    }

    /// Every node with its id, each after those that it reads.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (FlatNodeId, &FlatNode)> {
        self.nodes
            .iter()
            .enumerate()
            .map(|(index, node)| (FlatNodeId(index as u32), node))
    }
}

impl std::ops::Index<FlatNodeId> for FlatGraph {
    type Output = FlatNode;

    fn index(&self, id: FlatNodeId) -> &FlatNode {
        &self.nodes[id.index()]
    }
}

/// A node of a [`FlatGraph`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FlatNode {
    /// What it does.
    pub work: Work,
    /// What feeds each of its inputs. Constants are already converted and within range.
    pub inputs: Vec<Operand>,
    /// Its randomness.
    pub seeds: Seeds,
    /// What it finds beyond the borders of the images that it reads.
    pub edges: Edges,
    /// The position in [`FlatGraph::rounds`] of the round before its own. In a first round, it is
    /// whatever the repeated node itself follows.
    #[doc(hidden)]
    pub follows: Option<u32>,
}

impl FlatNode {
    /// A node from its parts, whose reads wrap.
    pub fn new(work: Work, inputs: Vec<Operand>, seeds: Seeds) -> Self {
        Self {
            work,
            inputs,
            seeds,
            edges: Edges::Wrap,
            follows: None,
        }
    }
}

/// What a [`FlatNode`] does.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Work {
    /// A kernel or a built-in node, with an input for each of its ports.
    Primitive(Arc<Primitive>),
    /// The conversion of its one input where that crossed into a sub-graph's port.
    Convert(Name, Kind),
    /// It stands where something is broken, and makes nothing. Its inputs are what the broken thing
    /// would have read.
    Broken,
    /// Its first input, which cannot be used because of the broken things that its other inputs
    /// are.
    Poisoned,
}

/// What feeds a port.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Operand {
    /// A constant.
    Constant(Value),
    /// The texel's own `uv`.
    Uv,
    /// An output of a flat node.
    Output {
        /// The node.
        node: FlatNodeId,
        /// The output's position.
        port: u32,
    },
}

impl Operand {
    /// The node whose output it is, if it is one.
    pub fn node(&self) -> Option<FlatNodeId> {
        match self {
            Self::Output { node, .. } => Some(*node),
            _ => None,
        }
    }
}

/// A diagnostic about a flat node. The origins turn it into one about a node that the author can
/// select.
#[derive(Clone, Debug)]
pub struct FlatDiagnostic {
    /// The flat node, unless no node is to blame.
    pub node: Option<FlatNodeId>,
    /// What is wrong. With no span, it gets that of its port or its node.
    pub diagnostic: Diagnostic,
}
