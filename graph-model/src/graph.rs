//! A graph as its author wrote it.

use crate::{Diagnostic, Edges, Material, Name, Port, Ron, Source, Span};
use indexmap::IndexMap;
use std::cmp::Reverse;
use std::sync::Arc;

/// Nodes wired together, with the inputs that steer them and the outputs that they make.
///
/// ```
/// # use texgraph_graph_model as texgraph;
/// use texgraph::{Graph, Node};
///
/// let mut graph = Graph::default();
/// let clouds = Node::new("noise/perlin").with_value("octaves", 4);
/// graph.nodes.insert("clouds".into(), clouds);
/// graph.outputs.insert("height".into(), "clouds".into());
///
/// let reread = Graph::parse(&graph.to_ron()).unwrap();
/// assert_eq!(reread.nodes["clouds"].type_name, "noise/perlin");
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Graph {
    /// What it makes.
    pub doc: String,
    /// Other names that a search finds it by, such as those of other tools' nodes.
    pub aliases: Vec<Name>,
    /// The width and height to bake at. A sub-graph's is ignored.
    pub size: [u32; 2],
    /// Chooses all its random numbers. A sub-graph's is ignored.
    pub seed: i64,
    /// What its nodes read beyond an image's border. With `None` a sub-graph does as the graph
    /// around it, and the top graph wraps.
    pub edges: Option<Edges>,
    /// Its inputs, in order.
    pub inputs: Vec<Port>,
    /// Named sets of values for its inputs, such as `dry` and `wet`.
    pub variants: IndexMap<Name, IndexMap<Name, Ron>>,
    /// Its nodes, by id.
    pub nodes: IndexMap<Name, Node>,
    /// Each output's source, in order. `"*": "node.*"` stands for all of a node's outputs.
    pub outputs: IndexMap<Name, Name>,
    /// What each output is for, where its name does not say, as in `"tint": "base_color"`. A
    /// sub-graph's are ignored.
    pub usages: IndexMap<Name, Name>,
    /// The outputs to bake when none is asked for by name, besides the materials' maps. If there
    /// are neither, all are baked.
    pub default_outputs: Vec<Name>,
    /// The materials that its outputs make up, by name. A sub-graph's are ignored.
    pub materials: IndexMap<Name, Material>,
    /// The graphs that this file's nodes may use as types.
    pub subgraphs: IndexMap<Name, Arc<Graph>>,
    /// The kernels that this file's nodes may use as types.
    pub kernels: IndexMap<Name, Arc<Kernel>>,
    /// A host's own data.
    pub meta: Option<Ron>,
    /// The reader's diagnostics, other than those inside a node, a sub-graph or a kernel.
    pub faults: Vec<Diagnostic>,
    /// Where it is written. Paths in it are relative to that file.
    pub span: Span,
}

impl Graph {
    pub(crate) const DEFAULT_SIZE: [u32; 2] = [1024; 2];

    /// Reads a graph from text that belongs to no file. See [`Graph::read`].
    pub fn parse(text: &str) -> Result<Self, Diagnostic> {
        Self::read(&Source::new("<graph>", text))
    }

    /// The input of this name.
    pub fn input(&self, name: &str) -> Option<&Port> {
        self.inputs.iter().find(|port| port.name == name)
    }

    /// For an output such as `"top_*": "node.*"`: what comes before each name, and the node's id.
    pub fn star_output<'a>(name: &'a str, source: &'a str) -> Option<(&'a str, &'a str)> {
        match Endpoint::parse(source) {
            Endpoint::Node(id, Some("*")) => Some((name.strip_suffix('*')?, id)),
            _ => None,
        }
    }

    /// Whether any of its outputs [stands for several](Self::star_output).
    pub fn has_star_outputs(&self) -> bool {
        let mut outputs = self.outputs.iter();
        outputs.any(|(name, source)| Self::star_output(name, source).is_some())
    }
}

impl Default for Graph {
    fn default() -> Self {
        Self {
            doc: String::new(),
            aliases: Vec::new(),
            size: Self::DEFAULT_SIZE,
            seed: 0,
            edges: None,
            inputs: Vec::new(),
            variants: IndexMap::new(),
            nodes: IndexMap::new(),
            outputs: IndexMap::new(),
            usages: IndexMap::new(),
            default_outputs: Vec::new(),
            materials: IndexMap::new(),
            subgraphs: IndexMap::new(),
            kernels: IndexMap::new(),
            meta: None,
            faults: Vec::new(),
            span: Span::default(),
        }
    }
}

/// One use of a type in a graph.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Node {
    /// The name of a sub-graph, a kernel or a shipped node, or a path that starts with `./` or
    /// `../`.
    pub type_name: Name,
    /// Each wired input's source. A key that ends in `*` [feeds many](Self::star_wires).
    pub wires: IndexMap<Name, Name>,
    /// Typed values under their ports' names, and resolvers' keys.
    pub values: IndexMap<Name, Ron>,
    /// Its place on an editor's canvas.
    pub at: Option<[f32; 2]>,
    /// Whether its outputs are just its inputs.
    pub bypass: bool,
    /// A note on it.
    pub doc: String,
    /// A host's own data.
    pub meta: Option<Ron>,
    /// The reader's diagnostics about it.
    pub faults: Vec<Diagnostic>,
}

impl Node {
    /// A node of a type, with nothing set.
    pub fn new(type_name: impl Into<Name>) -> Self {
        Self {
            type_name: type_name.into(),
            ..Self::default()
        }
    }

    /// Adds a wire.
    pub fn with_wire(mut self, port: impl Into<Name>, source: impl Into<Name>) -> Self {
        self.wires.insert(port.into(), source.into());
        self
    }

    /// Adds a typed value or a resolver's key.
    pub fn with_value(mut self, key: impl Into<Name>, value: impl Into<Ron>) -> Self {
        self.values.insert(key.into(), value.into());
        self
    }

    /// Its wires such as `*` and `top_*`, in the order that they get to feed a port: the longest
    /// prefix first.
    ///
    /// ```
    /// # use texgraph_graph_model as texgraph;
    /// let node = texgraph::Node::new("surface/material_blend").with_wire("top_*", "iron");
    /// let [wire] = node.star_wires()[..] else { panic!() };
    /// assert_eq!(wire.node(), Some("iron"));
    /// assert_eq!(wire.output_for("top_height"), Some("height"));
    /// assert_eq!(wire.output_for("height"), None);
    /// ```
    pub fn star_wires(&self) -> Vec<StarWire<'_>> {
        let mut stars = Vec::new();
        for (key, source) in &self.wires {
            if key.ends_with('*') {
                stars.push(StarWire { key, source });
            }
        }
        stars.sort_by_key(|wire| Reverse(wire.key.len()));
        stars
    }

    /// Whether a node may have this id: it holds no `.` and does not start with `$`.
    pub fn is_valid_id(id: &str) -> bool {
        !id.contains('.') && !id.starts_with('$')
    }
}

/// A wire that feeds each free input which starts with its prefix, from the output named by the rest.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct StarWire<'a> {
    /// The prefix, and then `*`.
    pub key: &'a Name,
    /// As it is written.
    pub source: &'a Name,
}

impl<'a> StarWire<'a> {
    /// The id of the node that it reads, unless its source is anything but `node` or `node.*`.
    pub fn node(self) -> Option<&'a str> {
        match Endpoint::parse(self.source) {
            Endpoint::Node(id, None | Some("*")) => Some(id),
            _ => None,
        }
    }

    /// The name of the output that would feed an input.
    pub fn output_for(self, input: &str) -> Option<&str> {
        input.strip_prefix(self.key.strip_suffix('*')?)
    }
}

/// What the source of a wire or an output names. It prints as a file writes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Endpoint<'a> {
    /// `$input`
    Input(&'a str),
    /// `node.port`, or `node` for its first output.
    Node(&'a str, Option<&'a str>),
}

impl<'a> Endpoint<'a> {
    /// Takes a source apart.
    pub fn parse(source: &'a str) -> Self {
        if let Some(input) = source.strip_prefix('$') {
            return Self::Input(input);
        }
        match source.split_once('.') {
            Some((node, port)) => Self::Node(node, Some(port)),
            None => Self::Node(source, None),
        }
    }
}

impl std::fmt::Display for Endpoint<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Input(input) => write!(f, "${input}"),
            Self::Node(node, Some(port)) => write!(f, "{node}.{port}"),
            Self::Node(node, None) => f.write_str(node),
        }
    }
}

/// A node type whose work is a piece of WGSL.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Kernel {
    /// What it does.
    pub doc: String,
    /// Other names that a search finds it by, such as those of other tools' nodes.
    pub aliases: Vec<Name>,
    /// Its inputs, in order.
    pub inputs: Vec<Port>,
    /// Its outputs, in order.
    pub outputs: Vec<Port>,
    /// WGSL functions, structures and constants for the body's use.
    pub helpers: Name,
    /// WGSL statements that assign the outputs.
    pub body: Name,
    /// A host's own data.
    pub meta: Option<Ron>,
    /// The reader's diagnostics about it.
    pub faults: Vec<Diagnostic>,
}
