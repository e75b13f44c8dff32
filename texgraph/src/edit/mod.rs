//! Changes to a graph file.

mod conditions;
mod group;
mod inputs;
mod keys;
mod options;
mod outputs;
mod pasted_inputs;
mod paths;
mod ports;
mod publish;
mod references;
mod retype;
mod rewire;
mod stand_in;
mod stars;
mod transplant;
mod types;
mod ungroup;
mod variants;
mod wgsl;

pub use ports::PortList;

pub use rewire::WireEnd;

use crate::{Image, Options, Picture, Session, Target};
use std::sync::Arc;
use texgraph_compiler::is_reference;
use texgraph_expr::Expr;
use texgraph_graph_model::{
    Builtin, Code, Diagnostic, Endpoint, Graph, IndexMap, Kind, Name, Node, NodeType, Port, Ron,
};

/// The changes of one step of a [`Document`](crate::Document).
///
/// They apply to the file's own graph, or to the sub-graph of it that was [entered](Self::enter). A
/// graph may be left broken, as any that is being worked on is; but grouping, ungrouping, exposing
/// a port and renaming an input never change a texel, and are refused where they would.
pub struct Edit<'a> {
    session: &'a mut Session,
    file: Graph,
    /// The position of the sub-graph that was entered.
    subgraph: Option<usize>,
    /// The keys whose references are wires for the moment.
    lifted: Vec<references::Lifted>,
}

fn refusal(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Code::REFUSED_EDIT, message)
}

/// `wanted`, or it with the first number that makes it free.
fn free_name(wanted: &str, is_taken: impl Fn(&str) -> bool) -> Name {
    let stem = wanted
        .trim_end_matches(|c: char| c.is_ascii_digit())
        .strip_suffix('_')
        .unwrap_or(wanted);
    let mut names =
        std::iter::once(wanted.to_owned()).chain((2..).map(|number| format!("{stem}_{number}")));
    names
        .find(|name| !name.is_empty() && !is_taken(name))
        .unwrap_or_default()
        .into()
}

/// Changes a key of a map, and leaves it in its place.
fn rename_key<T>(map: &mut IndexMap<Name, T>, old: &str, new: &str) {
    if let Some((position, _, value)) = map.shift_remove_full(old) {
        map.shift_remove(new);
        map.shift_insert(position.min(map.len()), new.into(), value);
    }
}

/// The source of every wire and output.
fn sources(graph: &mut Graph) -> impl Iterator<Item = &mut Name> {
    graph
        .nodes
        .values_mut()
        .flat_map(|node| node.wires.values_mut())
        .chain(graph.outputs.values_mut())
}

fn source_node(source: &str) -> Option<&str> {
    if let Endpoint::Node(id, _) = Endpoint::parse(source) {
        Some(id)
    } else {
        None
    }
}

/// A source with its node's id replaced.
fn with_node(source: &str, id: &str) -> Name {
    source
        .split_once('.')
        .map_or(id.into(), |(_, port)| format!("{id}.{port}").into())
}

/// A node's typed seed, as a run.
fn typed_seed(node: &Node) -> Vec<i64> {
    let seeds = node
        .values
        .get("seed")
        .map(|seed| seed.as_items().unwrap_or(std::slice::from_ref(seed)));
    seeds
        .unwrap_or_default()
        .iter()
        .filter_map(Ron::as_integer)
        .collect()
}

/// A picture that differs from that of any other reference.
fn stand_in_picture(reference: &str) -> Picture {
    let row: Vec<f32> = reference.bytes().map(f32::from).collect();
    let image = Image::from_planes([row.len() as u32, 1], vec![row; 3]);
    Picture::linear(Arc::new(image.expect("a reference is not empty")))
}

impl<'a> Edit<'a> {
    pub(crate) fn new(session: &'a mut Session, file: Graph) -> Self {
        Self {
            session,
            file,
            subgraph: None,
            lifted: Vec::new(),
        }
    }

    pub(crate) fn into_file(self) -> Graph {
        self.file
    }

    /// Makes later changes apply to one of the file's `subgraphs`, and so to all its instances.
    /// `None` goes back.
    pub fn enter(&mut self, subgraph: Option<&str>) -> Result<&mut Self, Diagnostic> {
        let position = |name| {
            let foreign = || {
                refusal(format!("`{name}` is not a sub-graph of this file"))
                    .with_help("open its own file to edit it")
            };
            self.file.subgraphs.get_index_of(name).ok_or_else(foreign)
        };
        self.subgraph = subgraph.map(position).transpose()?;
        Ok(self)
    }

    /// The graph that is being changed.
    pub fn graph(&self) -> &Graph {
        self.subgraph
            .and_then(|position| self.file.subgraphs.get_index(position))
            .map_or(&self.file, |(_, graph)| graph)
    }

    /// The graph that is being changed, for changes that have no method here, such as to its size
    /// or an input's range.
    pub fn graph_mut(&mut self) -> &mut Graph {
        match self
            .subgraph
            .filter(|&position| position < self.file.subgraphs.len())
        {
            Some(position) => Arc::make_mut(&mut self.file.subgraphs[position]),
            None => &mut self.file,
        }
    }

    fn node(&self, id: &str) -> Result<&Node, Diagnostic> {
        let nodes = &self.graph().nodes;
        nodes.get(id).ok_or_else(|| {
            refusal(format!("there is no node `{id}`")).with_suggestion(id, nodes.keys())
        })
    }

    /// A node, for moving it, bypassing it, or changing its `doc` or `meta`.
    pub fn node_mut(&mut self, id: &str) -> Result<&mut Node, Diagnostic> {
        self.node(id)?;
        Ok(&mut self.graph_mut().nodes[id])
    }

    /// Adds a node, and gives its id. One that is random gets a seed that no other node of the file
    /// has.
    pub fn add_node(&mut self, type_name: &str) -> Result<Name, Diagnostic> {
        self.node_type(type_name)?;
        let mut node = Node::new(type_name);
        if self.is_random(type_name) {
            let used: std::collections::HashSet<i64> =
                self.all_nodes().flat_map(typed_seed).collect();
            node = node.with_value(
                "seed",
                (1..).find(|seed| !used.contains(seed)).unwrap_or(1_i64),
            );
        }
        let mut id = type_name.rsplit(['/', '\\']).next().unwrap_or(type_name);
        if let Some((stem, extension)) = id.rsplit_once('.')
            && (extension == "ron" || self.session.is_imported(id))
        {
            id = stem;
        }
        Ok(self.insert(id, node))
    }

    fn insert(&mut self, wanted: &str, node: Node) -> Name {
        let id = self.free_id(wanted);
        self.graph_mut().nodes.insert(id.clone(), node);
        id
    }

    fn free_id(&self, wanted: &str) -> Name {
        free_name(&wanted.replace(['.', '$'], "_"), |id| {
            self.graph().nodes.contains_key(id)
        })
    }

    /// Whether two nodes of a type may differ by their seeds alone.
    fn is_random(&mut self, type_name: &str) -> bool {
        let mut probe = self.declarations();
        for seed in [1, 2] {
            let node = Node::new(type_name).with_value("seed", seed);
            probe.nodes.insert(seed.to_string().into(), node);
        }
        let compiled = self.session.compile(probe, &Options::default());
        let Some(node) = compiled.node(&["1"]) else {
            return false;
        };
        node.outputs.iter().any(|(port, _)| {
            match ["1", "2"].map(|id| compiled.key(&Target::node([id]).port(port.as_str()))) {
                [Some(first), Some(second)] => first != second,
                // A sub-graph that is broken until it is wired may turn out to be random.
                _ => matches!(node.node_type, Some(NodeType::Graph(_))),
            }
        })
    }

    /// Removes a node, and the wires and outputs that read it.
    pub fn remove_node(&mut self, id: &str) -> Result<(), Diagnostic> {
        self.node(id)?;
        let graph = self.graph_mut();
        graph.nodes.shift_remove(id);
        for node in graph.nodes.values_mut() {
            node.wires
                .retain(|_, source| source_node(source) != Some(id));
        }
        graph
            .outputs
            .retain(|_, source| source_node(source) != Some(id));
        outputs::forget_removed_outputs(graph);
        Ok(())
    }

    /// Gives a node another id, everywhere that it is named.
    pub fn rename_node(&mut self, id: &str, new_id: &str) -> Result<(), Diagnostic> {
        self.node(id)?;
        if new_id.is_empty() || !Node::is_valid_id(new_id) {
            return Err(refusal(format!("`{new_id}` cannot be a node's id"))
                .with_help("an id holds no `.` and does not start with `$`"));
        }
        if new_id != id && self.graph().nodes.contains_key(new_id) {
            return Err(refusal(format!("there is already a node `{new_id}`")));
        }
        self.with_references(|edit| {
            let graph = edit.graph_mut();
            rename_key(&mut graph.nodes, id, new_id);
            for source in sources(graph) {
                if source_node(source) == Some(id) {
                    *source = with_node(source, new_id);
                }
            }
            Ok(())
        })
    }

    /// Wires a source, such as `bricks.random` or `$Wear`, to a port, in place of any wire that it
    /// had.
    ///
    /// It does not ask whether the kinds fit or a loop is closed:
    /// [`Document::check_wire`](crate::Document::check_wire) does.
    pub fn connect(&mut self, source: &str, node: &str, port: &str) -> Result<(), Diagnostic> {
        self.check_source(source)?;
        self.node_mut(node)?
            .wires
            .insert(port.into(), source.into());
        Ok(())
    }

    /// Removes a port's wire. If that is its share of a `*` wire, the other ports get wires of
    /// their own.
    pub fn disconnect(&mut self, node: &str, port: &str) -> Result<(), Diagnostic> {
        if !port.ends_with('*') && !self.node(node)?.wires.contains_key(port) {
            self.spell_out_wires(node)?;
        }
        self.node_mut(node)?.wires.shift_remove(port);
        Ok(())
    }

    fn check_source(&self, source: &str) -> Result<(), Diagnostic> {
        match Endpoint::parse(source) {
            Endpoint::Input(name) => self.input_position(name).map(drop),
            Endpoint::Node(id, _) => self.node(id).map(drop),
        }
    }

    /// Types a value under a port's name, or sets a resolver's key such as `=radius`.
    pub fn set_value(
        &mut self,
        node: &str,
        key: &str,
        value: impl Into<Ron>,
    ) -> Result<(), Diagnostic> {
        self.node_mut(node)?.values.insert(key.into(), value.into());
        Ok(())
    }

    /// Removes a typed value or a resolver's key.
    pub fn remove_value(&mut self, node: &str, key: &str) -> Result<(), Diagnostic> {
        self.node_mut(node)?.values.shift_remove(key);
        Ok(())
    }

    /// Removes a port's typed value and every resolver's key that speaks for it.
    pub fn reset_port(&mut self, node: &str, port: &str) -> Result<(), Diagnostic> {
        let keys = self
            .session
            .keys_of(self.node(node)?, &self.port(node, port)?);
        for key in &keys {
            self.remove_value(node, key)?;
        }
        self.remove_value(node, port)
    }

    /// If a sub-graph is entered, calls `change` with its name while each graph of the file is
    /// entered in turn, since any may hold instances of it.
    fn in_every_user(
        &mut self,
        mut change: impl FnMut(&mut Self, &Name) -> Result<(), Diagnostic>,
    ) -> Result<(), Diagnostic> {
        let Some(entered) = self.subgraph else {
            return Ok(());
        };
        let type_name = self.file.subgraphs.keys()[entered].clone();
        self.in_every_graph(|edit| change(edit, &type_name))
    }

    /// Calls `change` while each graph of the file is entered in turn.
    fn in_every_graph(
        &mut self,
        mut change: impl FnMut(&mut Self) -> Result<(), Diagnostic>,
    ) -> Result<(), Diagnostic> {
        let entered = self.subgraph;
        let mut result = Ok(());
        for graph in (0..self.file.subgraphs.len()).map(Some).chain([None]) {
            self.subgraph = graph;
            result = change(self);
            if result.is_err() {
                break;
            }
        }
        self.subgraph = entered;
        result
    }

    /// The nodes of the file's own graph and of its sub-graphs.
    fn all_nodes(&self) -> impl Iterator<Item = &Node> {
        self.file
            .subgraphs
            .values()
            .flat_map(|graph| graph.nodes.values())
            .chain(self.file.nodes.values())
    }

    fn uses_type(&self, name: &str) -> bool {
        self.all_nodes().any(|node| node.type_name == name)
    }

    /// An empty graph that sees the same types as the file.
    fn declarations(&self) -> Graph {
        let mut graph = Graph::default();
        graph.subgraphs = self.file.subgraphs.clone();
        graph.kernels = self.file.kernels.clone();
        graph.span = self.file.span.clone();
        graph
    }

    fn node_type(&self, type_name: &str) -> Result<NodeType, Diagnostic> {
        self.session
            .node_type(&Arc::new(self.declarations()), type_name)
    }

    /// Every port that a node could be given, `seed` last.
    fn ports(&self, node: &Node) -> Result<Vec<Port>, Diagnostic> {
        Ok(ports_of(&self.node_type(&node.type_name)?, node))
    }

    fn port(&self, id: &str, name: &str) -> Result<Port, Diagnostic> {
        let ports = self.ports(self.node(id)?)?;
        let unknown = || {
            refusal(format!("`{id}` has no input `{name}`"))
                .with_suggestion(name, ports.iter().map(|port| &port.name))
        };
        ports
            .iter()
            .find(|port| port.name == name)
            .cloned()
            .ok_or_else(unknown)
    }

    /// Makes a change that must leave every image as it is, and takes it back if it does not.
    ///
    /// The change knows the rules of the format, but not what a host's resolver makes of a scope.
    /// Equal keys before and after settle that. It adds to `suspects` the resolvers' keys that it
    /// moved.
    fn preserving<T>(
        &mut self,
        change: impl FnOnce(&mut Self, &mut Vec<String>) -> Result<T, Diagnostic>,
    ) -> Result<T, Diagnostic> {
        let before = Arc::new(self.file.clone());
        let entered = self.subgraph;
        let mut suspects = Vec::new();
        let result = self.with_references(|edit| change(edit, &mut suspects));
        let result = result.and_then(|value| {
            self.check_same_outputs(&before, &suspects)?;
            Ok(value)
        });
        if result.is_err() {
            self.file = Arc::unwrap_or_clone(before);
            self.subgraph = entered;
        }
        result
    }

    /// Fails if an output that could be made `before` now has another key, or none.
    fn check_same_outputs(
        &mut self,
        before: &Arc<Graph>,
        suspects: &[String],
    ) -> Result<(), Diagnostic> {
        // At the time 0 much comes to 0 that differs at any other. And what reads a missing mesh map
        // has no key to compare.
        const ANY_TIME: f32 = 0.618;
        let mut options = Options::default();
        let old = self.session.compile(before.clone(), &options);
        for reference in old
            .pictures_needed()
            .into_iter()
            .filter(|name| is_reference(name))
        {
            options = options.picture(reference, stand_in_picture(reference));
        }
        for time in [0.0, ANY_TIME] {
            self.check_same_outputs_with(before, &options.clone().time(time), suspects)?;
        }
        Ok(())
    }

    fn check_same_outputs_with(
        &mut self,
        before: &Arc<Graph>,
        options: &Options,
        suspects: &[String],
    ) -> Result<(), Diagnostic> {
        let old = self.session.compile(before.clone(), options);
        let new = self.session.compile(self.file.clone(), options);
        let differs = |name: &&Name| {
            let target = Target::output(name.as_str());
            old.key(&target)
                .is_some_and(|key| new.key(&target) != Some(key))
        };
        let Some(output) = old.graph().outputs.keys().find(differs) else {
            return Ok(());
        };
        let mut message = format!("this would change the output `{output}`");
        if !suspects.is_empty() {
            message += &format!(", through {}", suspects.join(" or "));
        } else if let Some(error) = new.diagnostics().iter().find(|found| found.is_error()) {
            message += &format!(": {}", error.message());
        }
        Err(refusal(message))
    }
}

/// Every port that a node of a type could be given, `seed` last. An `expr` node has one for each
/// name in its code, and most other nodes have `edges` and `repeat`.
pub fn ports_of(node_type: &NodeType, node: &Node) -> Vec<Port> {
    let mut ports = node_type.inputs().to_vec();
    if let NodeType::Primitive(primitive) = node_type
        && primitive.builtin == Some(Builtin::Expr)
        && let Some(text) = node.values.get("code").and_then(Ron::as_text)
        && let Ok(code) = Expr::parse(text)
    {
        for (name, _) in code.free_names() {
            if ports.iter().all(|port| port.name != name) {
                ports.push(Port::new(name, Kind::Any));
            }
        }
    }
    if node_type.takes_edges() {
        ports.push(Port::edges());
    }
    if node_type.can_repeat() {
        ports.push(Port::repeat());
    }
    ports.push(Port::seed());
    ports
}
