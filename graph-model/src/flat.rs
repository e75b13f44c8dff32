//! A graph with its sub-graphs inlined and its resolvers' keys answered.

use crate::{Diagnostic, Kind, Name, Primitive, Seeds, Value};
use indexmap::IndexMap;
use std::sync::Arc;

/// What the compiler is given. Each node reads only from nodes before it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FlatGraph {
    /// The width and height to bake at.
    pub size: [u32; 2],
    /// The graph's seed.
    pub seed: i64,
    /// The value of `time`.
    pub time: f32,
    /// The nodes.
    pub nodes: Vec<FlatNode>,
    /// What each of the author's inputs was set to.
    pub settings: Vec<(Name, Operand)>,
    /// What each output is.
    pub outputs: IndexMap<Name, Operand>,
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
}

impl FlatNode {
    /// A node from its parts.
    pub fn new(work: Work, inputs: Vec<Operand>, seeds: Seeds) -> Self {
        Self {
            work,
            inputs,
            seeds,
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
    /// It stands where something is broken, and makes nothing. Its inputs are what the broken thing would have read.
    Broken,
    /// Its first input, which cannot be used because of the broken things that its other inputs are.
    Spoilt,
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
        /// The node's position.
        node: u32,
        /// The output's position.
        port: u32,
    },
}

/// A complaint about a flat node, which the origins turn into one about a node that the author can select.
#[derive(Clone, Debug)]
pub struct Fault {
    /// The flat node's position.
    pub node: usize,
    /// The complaint. With no span, it gets that of its port or its node.
    pub diagnostic: Diagnostic,
}
