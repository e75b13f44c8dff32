//! What a node's `type` stands for.

use crate::{Diagnostic, Graph, Kernel, Name, Port, Value};
use std::sync::Arc;

/// A sub-graph, or something that the compiler knows how to compute. Every type is one or the
/// other.
#[derive(Clone, Debug)]
pub enum NodeType {
    /// A graph, which is inlined.
    Graph(Arc<Graph>),
    /// A kernel or a built-in node.
    Primitive(Arc<Primitive>),
}

impl NodeType {
    /// What it does.
    pub fn doc(&self) -> &str {
        match self {
            Self::Graph(graph) => &graph.doc,
            Self::Primitive(primitive) => &primitive.kernel.doc,
        }
    }

    /// Other names that a search finds it by.
    pub fn aliases(&self) -> &[Name] {
        match self {
            Self::Graph(graph) => &graph.aliases,
            Self::Primitive(primitive) => &primitive.kernel.aliases,
        }
    }

    /// Its inputs, other than the `seed`, `repeat` and `edges` that come with being a node.
    pub fn inputs(&self) -> &[Port] {
        match self {
            Self::Graph(graph) => &graph.inputs,
            Self::Primitive(primitive) => &primitive.kernel.inputs,
        }
    }

    /// Whether its nodes get [the port `repeat`](Port::repeat). All do but `expr`, `value` and
    /// the types that have an input of that name.
    pub fn can_repeat(&self) -> bool {
        self.gets_common_port("repeat")
    }

    /// Whether its nodes get [the port `edges`](Port::edges). All do but `expr`, `value` and the
    /// types that have an input of that name.
    pub fn takes_edges(&self) -> bool {
        self.gets_common_port("edges")
    }

    fn gets_common_port(&self, name: &str) -> bool {
        if let Self::Primitive(primitive) = self
            && matches!(primitive.builtin, Some(Builtin::Expr | Builtin::Value))
        {
            return false;
        }
        self.inputs().iter().all(|port| port.name != name)
    }

    /// The names of its outputs, in order.
    pub fn output_names(&self) -> Vec<&Name> {
        match self {
            Self::Graph(graph) => graph.outputs.keys().collect(),
            Self::Primitive(primitive) => primitive
                .kernel
                .outputs
                .iter()
                .map(|port| &port.name)
                .collect(),
        }
    }
}

/// A node type that is not a graph.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Primitive {
    /// The type's name.
    pub name: Name,
    /// Its ports and, unless it is built in, its WGSL.
    pub kernel: Arc<Kernel>,
    /// The Rust code that stands in for a body.
    #[doc(hidden)]
    pub builtin: Option<Builtin>,
    /// Whether it comes with texgraph, so that a file need not spell it out.
    pub shipped: bool,
}

impl Primitive {
    /// A user's kernel under a name.
    #[doc(hidden)]
    pub fn new(name: Name, kernel: Arc<Kernel>) -> Self {
        Self {
            name,
            kernel,
            builtin: None,
            shipped: false,
        }
    }
}

/// The nodes that a kernel cannot express: those with computed ports, pictures, and whole-image
/// work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Builtin {
    /// Its output is its input.
    Value,
    /// An expression, with a port for each name that it is given.
    Expr,
    /// A picture, by path.
    Bitmap,
    /// A picture, by what it measures.
    MeshMap,
    /// A whole-image node written in Rust, which the compiler finds by the type's name.
    Native,
    /// A picture that is drawn from words and a font.
    Text,
    /// A picture that is drawn from an SVG.
    Svg,
}

/// The shipped node types.
pub trait Catalog {
    /// The type of this name.
    fn node_type(&self, name: &str) -> Option<NodeType>;

    /// Every name.
    fn names(&self) -> Vec<&str>;

    /// The names that could be ports of an `expr` node with this code, each once, or `None` if it
    /// does not parse.
    fn free_names(&self, code: &str) -> Option<Vec<String>>;

    /// A warning about a wire into this input of a shipped type, if the node's other ports leave it
    /// with no effect.
    ///
    /// `fixed` gives a port's value where that is typed or left at its default, and so is the same
    /// in every instance.
    fn check_wire(&self, input: &str, fixed: &dyn Fn(&str) -> Option<Value>) -> Option<Diagnostic>;
}
