//! The plan: everything a back end needs to bake a graph, as plain data.

use crate::{Key, Reach};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ops::Range;
use texgraph_graph_model::FlatNodeId;
use texgraph_native::{Algorithm, Binding, NativeCode, Shape};

/// Steps to run in order, the resources they use, and tables that tie both back to the graph.
///
/// Up to 4096², any WebGPU implementation can run it within the default limits. Resources, shaders
/// and pictures are named by their positions in the lists here.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TexturePlan {
    /// The [`VERSION`](Self::VERSION) that it was made with, or 0 if it was saved without one.
    #[serde(default)]
    pub version: u32,
    /// The width and height of the outputs.
    pub size: [u32; 2],
    /// Images and buffers. Once a step has released one, a later step may write it again.
    pub resources: Vec<Resource>,
    /// WGSL modules, each with one compute entry point, `main`. Equal passes share one.
    pub shaders: Vec<String>,
    /// The work, in order.
    pub steps: Vec<Step>,
    /// The images that were asked for and could be made. No step releases these.
    pub outputs: Vec<PlanOutput>,
    /// The pictures that the host must supply, each once.
    pub pictures: Vec<PictureNeed>,
    /// The graph's inputs, with the values that this plan was made for.
    pub parameters: Vec<Parameter>,
    /// In an exported plan, the ids that lead to each flat node that a step names.
    #[serde(default)]
    pub origins: BTreeMap<usize, Vec<String>>,
}

impl TexturePlan {
    /// The version of the format. It rises only when a runner that ignores the fields that it does
    /// not know would go wrong.
    pub const VERSION: u32 = 1;
}

/// An image or a buffer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Resource {
    /// What it must be able to hold.
    pub shape: Shape,
    /// Where its contents come from.
    pub contents: Contents,
}

/// Where a resource's contents come from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Contents {
    /// A step writes it.
    Computed,
    /// The picture at this position in [`TexturePlan::pictures`], with its values as they are in
    /// its file.
    Picture(usize),
    /// An image that the planner was told is already stored under this key.
    Stored(Key),
    /// One texel with these channels.
    Constant([f32; 4]),
}

/// A fused pass or a whole-image algorithm.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Step {
    /// What the dispatches add up to, for a back end that has its own code for it. A fused pass has
    /// none.
    pub algorithm: Option<Algorithm>,
    /// The images that it reads. A fused pass binds its uniforms at 0, these from 1, and then its
    /// writes.
    pub reads: Vec<usize>,
    /// Those of them that it may read at other texels. It reads the rest only at the texel that it
    /// is computing.
    pub gathers: Vec<usize>,
    /// How far away it reads each of those. One that has no entry may be read anywhere.
    #[serde(default)]
    pub reaches: Vec<Reach>,
    /// The images that it makes.
    pub writes: Vec<Write>,
    /// The WGSL to run, in order. A fused pass has one dispatch or, if it may take long, one for
    /// each band of rows. Submit each by itself, since a driver resets a GPU that spends some
    /// seconds on one submission.
    pub dispatches: Vec<Dispatch>,
    /// The resources whose contents no later step needs, its own scratch space among them.
    pub releases: Vec<usize>,
    /// The flat nodes that it computes, and which lines of a fused pass's shader each one wrote.
    pub nodes: Vec<NodeLines>,
    /// The most main memory that it takes on the CPU, besides its images.
    #[serde(default)]
    pub scratch_bytes: u64,
    /// Roughly how many operations per texel it takes, without what lies upstream.
    #[serde(default)]
    pub cost: u32,
    /// The Rust of a native node, which a saved plan does not hold.
    #[doc(hidden)]
    #[serde(skip)]
    pub native: NativeCode,
}

impl Step {
    /// A step that reads some images, and does nothing yet.
    #[doc(hidden)]
    pub fn reading(reads: Vec<usize>) -> Self {
        Self {
            algorithm: None,
            reads,
            gathers: Vec::new(),
            reaches: Vec::new(),
            writes: Vec::new(),
            dispatches: Vec::new(),
            releases: Vec::new(),
            nodes: Vec::new(),
            scratch_bytes: 0,
            cost: 0,
            native: NativeCode::default(),
        }
    }

    /// How far from the texel in hand it reads a resource, unless it does not gather from that.
    pub fn reach(&self, resource: usize) -> Option<Reach> {
        let position = self.gathers.iter().position(|&read| read == resource)?;
        Some(*self.reaches.get(position).unwrap_or(&Reach::Anywhere))
    }
}

/// An image that a step makes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Write {
    /// The resource that receives it.
    pub resource: usize,
    /// What it is, structurally.
    pub key: Key,
    /// The flat node whose image it is, or `usize::MAX` for an output that is a constant or `uv`.
    pub node: usize,
    /// The same as `node`, but with `None` for no node, which JavaScript can read exactly.
    #[serde(default)]
    pub flat_node: Option<usize>,
    /// The position of that node's output.
    pub port: usize,
    /// Whether it lies at the frontier of an edit, so that a cache should keep it.
    pub frontier: bool,
    /// Whether that edit is only predicted.
    #[doc(hidden)]
    #[serde(skip)]
    pub predicted: bool,
    /// Roughly how many operations per texel it takes to compute, with all that lies upstream.
    pub cost: u32,
}

/// A flat node's part in a step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NodeLines {
    /// The flat node, or `usize::MAX` for an output that is a constant or `uv`.
    pub node: usize,
    /// The same as `node`, but with `None` for no node, which JavaScript can read exactly.
    #[serde(default)]
    pub flat_node: Option<usize>,
    /// The lines of its function and helpers, counted from 1. Nodes of one type share them.
    pub function: Range<u32>,
    /// The line that calls that function for this node, or 0 in a whole-image step.
    pub call: u32,
}

/// One run of a shader.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Dispatch {
    /// The shader's position in [`TexturePlan::shaders`].
    pub shader: usize,
    /// The uniform buffer at binding 0 of group 0.
    pub uniforms: Vec<[u32; 4]>,
    /// The other bindings of group 0, from 1.
    pub bindings: Vec<Binding>,
    /// The number of workgroups along each axis.
    pub workgroups: [u32; 3],
}

/// An image that was asked for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PlanOutput {
    /// The name that it was asked for under.
    pub name: String,
    /// The resource that holds it after the last step.
    pub resource: usize,
    /// What it is, structurally.
    pub key: Key,
    /// The name of its kind: `Float`, `Vec2`, `Vec3`, `Vec4` or `Color`.
    #[serde(default)]
    pub kind: String,
}

/// A picture that the host must supply to a plan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PictureNeed {
    /// A path, or a reference such as `meshmap:curvature`.
    pub reference: String,
    /// The first flat node that reads it.
    pub node: usize,
    /// The same as `node`, but with `None` for no node, which JavaScript can read exactly.
    #[serde(default)]
    pub flat_node: Option<usize>,
}

/// An input of the graph.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Parameter {
    /// The input's name.
    pub name: String,
    /// Its value as a graph file would write it, or none if an image feeds it.
    pub value: Option<String>,
    /// In an exported plan, the words to overwrite to give it another value. There are none if
    /// another value needs another plan, as when an expression computes something from it.
    #[serde(default)]
    pub uniforms: Option<Vec<Uniform>>,
}

/// A word of a dispatch's uniforms that holds one number of a [`Parameter`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Uniform {
    /// The position of the step.
    pub step: usize,
    /// The position of the dispatch in that step.
    pub dispatch: usize,
    /// The row of [`Dispatch::uniforms`].
    pub row: usize,
    /// The word of that row.
    pub lane: usize,
    /// Which of the value's numbers it holds. A colour's are linear.
    pub channel: usize,
    /// Whether it holds that as an `i32`, and not as the bits of an `f32`.
    pub integer: bool,
}

/// A flat node as a plan's tables write it: its position, or `usize::MAX` for none.
pub(crate) fn node_number(node: Option<FlatNodeId>) -> usize {
    node.map_or(usize::MAX, FlatNodeId::index)
}
