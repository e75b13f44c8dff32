//! Putting a node into a wire, and taking one out so that the wire closes again.

use super::{Edit, refusal, source_node, sources};
use crate::{Compiled, Options, PortRole};
use std::collections::HashSet;
use texgraph_graph_model::{Diagnostic, Endpoint, Graph, Kind, Name, Node, Port};

/// Where a wire ends, which is enough to tell it from every other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WireEnd<'a> {
    /// A node's id and one of its ports.
    Port(&'a str, &'a str),
    /// One of the graph's outputs.
    Output(&'a str),
}

impl Edit<'_> {
    /// Leads a wire through a node, and gives the port that it enters by.
    ///
    /// That is the first of the node's free image ports that takes what the wire carries. It leaves
    /// by an output that the wire's end takes: the first of the kind that it had, or else the first
    /// of any. If either is missing, or a loop would be closed, the edit is refused.
    ///
    /// ```
    /// use texgraph::{Document, Session, WireEnd};
    ///
    /// let (mut session, mut document) = (Session::default(), Document::empty("clouds.ron"));
    /// document.edit(&mut session, |edit| {
    ///     let noise = edit.add_node("noise/perlin")?;
    ///     edit.set_output("height", &noise)?;
    ///     let blur = edit.add_node("filter/blur")?;
    ///     edit.insert_into_wire(&blur, WireEnd::Output("height"))
    /// })?;
    /// assert_eq!(document.graph().nodes["blur"].wires["in"], "perlin");
    /// assert_eq!(document.graph().outputs["height"], "blur");
    ///
    /// document.edit(&mut session, |edit| edit.dissolve_node("blur"))?;
    /// assert_eq!(document.graph().outputs["height"], "perlin");
    /// # Ok::<(), texgraph::Diagnostic>(())
    /// ```
    pub fn insert_into_wire(&mut self, id: &str, end: WireEnd) -> Result<Name, Diagnostic> {
        let (source, wanted) = self.wire_to(end)?;
        let graph = self.graph();
        let feeds_itself = source_node(&source).is_some_and(|from| depends_on(graph, from, id))
            || matches!(end, WireEnd::Port(reader, _) if depends_on(graph, id, reader));
        if feeds_itself {
            return Err(refusal(format!("`{id}` would read itself in this wire")));
        }

        // The way in.
        let mut trial = graph.clone();
        let carried = kind_of(&self.compile_alone(trial.clone()), &source);
        let node = self.node(id)?;
        let ports = self.ports(node)?;
        let Some(port) = self.free_image_port(node, &ports, carried) else {
            let message = format!("`{id}` has no free input for what `{source}` gives");
            return Err(refusal(message));
        };
        trial.nodes[id].wires.insert(port.clone(), source.clone());

        // The way out, whose kind may follow from what comes in.
        let view = self.compile_alone(trial).node(&[id]);
        let outputs = view.map(|view| view.outputs).unwrap_or_default();
        let fitting = (0..outputs.len()).filter(|&at| fits(outputs[at].1.kind, wanted));
        let Some(output) = fitting.min_by_key(|&at| outputs[at].1.kind != carried) else {
            let message = format!("`{id}` has no output that this wire's end takes");
            return Err(refusal(message));
        };
        let output_name = (output > 0).then_some(outputs[output].0.as_str());
        let new_source = Endpoint::Node(id, output_name).to_string();

        self.connect(&source, id, &port)?;
        match end {
            WireEnd::Port(reader, port) => self.connect(&new_source, reader, port)?,
            WireEnd::Output(name) => self.set_output(name, &new_source)?,
        }
        Ok(port)
    }

    /// A wire's source, and the kind that its end takes.
    fn wire_to(&self, end: WireEnd) -> Result<(Name, Kind), Diagnostic> {
        let (wires, name, kind) = match end {
            WireEnd::Port(reader, port) => {
                let kind = self.port(reader, port).map_or(Kind::Any, |port| port.kind);
                (&self.node(reader)?.wires, port, kind)
            }
            WireEnd::Output(name) => (&self.graph().outputs, name, Kind::Any),
        };
        match wires.get(name) {
            Some(_) if name.ends_with('*') => Err(refusal(format!(
                "`{name}` stands for many wires, so no node can go into it"
            ))),
            Some(source) => Ok((source.clone(), kind)),
            None => Err(refusal(format!("no wire leads to `{name}`"))),
        }
    }

    /// Removes a node, and wires what read it to what it read.
    ///
    /// Each output is replaced by the wire into the port of the same name, or else into the first
    /// image port that has one. With no such wire this is [`remove_node`](Self::remove_node).
    /// [`insert_into_wire`](Self::insert_into_wire) has an example.
    pub fn dissolve_node(&mut self, id: &str) -> Result<(), Diagnostic> {
        self.spell_out_stars(|reader, from| reader == Some(id) || from == id)?;
        let node = self.node(id)?.clone();
        let (main_wire, first_output) = match self.node_type(&node.type_name) {
            Ok(node_type) => {
                let ports = self.ports(&node)?;
                let mut image_ports = ports.iter().filter(|port| is_for_images(port, &ports));
                let wire = image_ports.find_map(|port| node.wires.get(&port.name));
                (wire, node_type.output_names().first().copied().cloned())
            }
            Err(_) => (node.wires.values().next(), None),
        };
        self.with_references(|edit| {
            for source in sources(edit.graph_mut()) {
                if let Endpoint::Node(from, output) = Endpoint::parse(source)
                    && from == id
                {
                    let output = output.or(first_output.as_deref());
                    let namesake = output.and_then(|output| node.wires.get(output));
                    if let Some(passed) = namesake.or(main_wire) {
                        *source = passed.clone();
                    }
                }
            }
            edit.remove_node(id)
        })
    }

    /// The first of a node's image ports that is given nothing, and would take a kind.
    pub(super) fn free_image_port(
        &self,
        node: &Node,
        ports: &[Port],
        kind: Option<Kind>,
    ) -> Option<Name> {
        let is_free = |port: &Port| {
            !node.wires.contains_key(&port.name)
                && !node.values.contains_key(&port.name)
                && self.session.keys_of(node, port).is_empty()
        };
        // A number converts to a place, but nobody means it as one.
        let takes_it = |port: &Port| match port.defaults_to_uv {
            true => kind == Some(Kind::Vec2),
            false => fits(kind, port.kind),
        };
        let mut image_ports = ports.iter().filter(|port| is_for_images(port, ports));
        let port = image_ports.find(|port| is_free(port) && takes_it(port))?;
        Some(port.name.clone())
    }

    /// Compiles a graph that sees the file's types as if it were the file, to learn its kinds.
    pub(super) fn compile_alone(&mut self, graph: Graph) -> Compiled {
        let mut file = self.declarations();
        file.inputs = graph.inputs;
        file.nodes = graph.nodes;
        self.session.compile(file, &Options::default())
    }
}

/// Whether a port is for what its node works on: an image, or the places at which it makes one.
pub(super) fn is_for_images(port: &Port, ports: &[Port]) -> bool {
    port.defaults_to_uv || PortRole::of(port, ports) == PortRole::Image
}

/// A kind that an error hides is given the benefit of the doubt.
pub(super) fn fits(kind: Option<Kind>, port: Kind) -> bool {
    kind.is_none_or(|kind| kind.converts_to(port))
}

/// The kind that a source gives, unless an error hides it.
pub(super) fn kind_of(compiled: &Compiled, source: &str) -> Option<Kind> {
    match Endpoint::parse(source) {
        Endpoint::Input(name) => compiled.input(name)?.kind,
        Endpoint::Node(id, output) => {
            let mut outputs = compiled.node(&[id])?.outputs.into_iter();
            let (_, view) =
                outputs.find(|(name, _)| output.is_none_or(|output| *name == output))?;
            view.kind
        }
    }
}

/// Whether a node is another, or reads it by way of any wires.
fn depends_on(graph: &Graph, id: &str, other: &str) -> bool {
    let mut seen = HashSet::from([id]);
    let mut pending = vec![id];
    while let Some(id) = pending.pop() {
        if let Some(node) = graph.nodes.get(id) {
            let read = node.wires.values().filter_map(|source| source_node(source));
            pending.extend(read.filter(|from| seen.insert(from)));
        }
    }
    seen.contains(other)
}
