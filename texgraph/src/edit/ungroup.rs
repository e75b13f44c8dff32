//! Replacing a sub-graph node by what is inside it.
//!
//! The inner nodes are copied out under free ids, and must then do without what the instance gave
//! them:
//!
//! - Its seed becomes a prefix of each node's own, as a list.
//! - Its edges are typed on each node that would have inherited them.
//! - Each input gets a [`StandIn`], which replaces it in wires and in keys.
//! - The wires that read its outputs are led to the sources of those outputs.
//!
//! No texel may change. Whatever cannot be written outside is refused, and [`Edit::preserving`]
//! checks the result.

use super::group::centre;
use super::keys::{Reader, Replacement, describe};
use super::stand_in::StandIn;
use super::{Edit, free_name, refusal, source_node, sources, typed_seed, with_node};
use std::collections::HashMap;
use std::sync::Arc;
use texgraph_expr::Expr;
use texgraph_graph_model::{
    Diagnostic, Edges, Graph, IndexMap, Name, Node, NodeType, Port, Ron, RonData, Value,
};

impl Edit<'_> {
    /// Replaces a sub-graph node by copies of the nodes inside it, and gives their ids.
    ///
    /// Its seed is written into theirs, and its settings into their values and expressions. Where a
    /// wire was converted or clamped on its way in, a small sub-graph stays behind to do that.
    pub fn ungroup(&mut self, id: &str) -> Result<Vec<Name>, Diagnostic> {
        self.preserving(|edit, suspects| {
            // A `*` wire goes by the names of the instance's ports, which are about to go.
            edit.spell_out_stars(|reader, from| reader == Some(id) || from == id)?;
            let instance = edit.node(id)?.clone();
            let mut inner = edit.contents(id, &instance)?;
            inner.outputs = edit.outputs_spelled_out(&inner);
            edit.hand_down_edges(id, &instance, &mut inner)?;
            edit.lift_references(&mut inner);
            let seeds = edit.seed_prefix(id, &instance)?;
            let mut stand_ins = HashMap::new();
            for port in &inner.inputs {
                stand_ins.insert(port.name.clone(), edit.stand_in(id, &instance, port)?);
            }

            // Take the instance out, so that the inner nodes get its place in the file's order.
            let nodes = &mut edit.graph_mut().nodes;
            let position = nodes.get_index_of(id).unwrap_or_default();
            nodes.shift_remove(id);
            let mut ungrouping = Ungrouping {
                instance: &instance,
                ports: &inner.inputs.clone(),
                seeds,
                inner_centre: centre(inner.nodes.values()),
                stand_ins,
                made: HashMap::new(),
                later: nodes.split_off(position),
            };

            let ids = ungrouping.reserve_ids(edit, &mut inner);
            let inner_nodes = std::mem::take(&mut inner.nodes);
            for (new_id, node) in ids.iter().zip(inner_nodes.into_values()) {
                ungrouping.move_out(edit, new_id, node, suspects)?;
            }
            ungrouping.rewire_readers(edit, id, &inner, &ids)?;
            edit.forget_if_unused(&instance.type_name);
            Ok(ids)
        })
    }

    /// The graph that a node stands for, with its types and paths meaning the same in this file.
    fn contents(&mut self, id: &str, instance: &Node) -> Result<Graph, Diagnostic> {
        let node_type = self.node_type(&instance.type_name)?;
        if instance.bypass {
            return Err(refusal(format!(
                "`{id}` is bypassed, so nothing inside it is in use"
            )));
        }
        if node_type.can_repeat() && self.may_repeat(instance) {
            let message =
                format!("`{id}` has a `repeat`, which the nodes inside it cannot take over");
            return Err(refusal(message).with_help("reset that port first"));
        }
        if let Some(own) = self.file.subgraphs.get(&instance.type_name) {
            return Ok(Graph::clone(own));
        }
        match node_type {
            NodeType::Graph(file) => Ok(self.adopt(&file)),
            NodeType::Primitive(_) => Err(refusal(format!("`{id}` is not a sub-graph node"))),
        }
    }

    /// Whether a node's `repeat` is given anything but a typed 1.
    fn may_repeat(&self, node: &Node) -> bool {
        let typed = node.values.get("repeat");
        node.wires.contains_key("repeat")
            || !self.session.keys_of(node, &Port::repeat()).is_empty()
            || typed.is_some_and(|count| count.as_number() != Some(1.0))
    }

    /// Types the edges that an instance gives its inside on each node there that has none of its own.
    fn hand_down_edges(
        &self,
        id: &str,
        instance: &Node,
        inner: &mut Graph,
    ) -> Result<(), Diagnostic> {
        let port = Port::edges();
        let is_computed = |node: &Node| {
            node.wires.contains_key("edges") || !self.session.keys_of(node, &port).is_empty()
        };
        let typed = |node: &Node| Edges::from_choice(&port.read(node.values.get("edges")?).ok()?);

        let mut edges = inner.edges;
        if self.node_type(&instance.type_name)?.takes_edges() {
            if is_computed(instance) {
                let message =
                    format!("the `edges` of `{id}` cannot be carried over unless they are typed");
                return Err(refusal(message));
            }
            edges = typed(instance).or(edges);
        }
        let Some(edges) = edges else {
            return Ok(());
        };
        for node in inner.nodes.values_mut() {
            let inherits = match self.node_type(&node.type_name) {
                Ok(NodeType::Graph(graph)) if graph.edges.is_some() => false,
                Ok(node_type) => node_type.takes_edges(),
                Err(_) => false,
            };
            if inherits && !is_computed(node) && typed(node).is_none() {
                node.values.insert("edges".into(), edges.name().into());
            }
        }
        Ok(())
    }

    /// The seeds that a node puts before those inside it.
    fn seed_prefix(&self, id: &str, node: &Node) -> Result<Vec<i64>, Diagnostic> {
        self.check_seed_is_typed(id, node)?;
        let mut seeds = typed_seed(node);
        seeds.retain(|&seed| seed != 0);
        Ok(seeds)
    }

    fn check_seed_is_typed(&self, id: &str, node: &Node) -> Result<(), Diagnostic> {
        let cause = match self.session.keys_of(node, &Port::seed()).first() {
            Some(key) => describe(id, key),
            None if node.wires.contains_key("seed") => format!("the wire to `seed` of `{id}`"),
            None => return Ok(()),
        };
        Err(refusal(format!(
            "{cause} cannot be carried over: only typed seeds can be written as a list"
        )))
    }
}

/// The state of one ungrouping, from when the instance has left the graph.
struct Ungrouping<'a> {
    instance: &'a Node,
    /// The sub-graph's inputs.
    ports: &'a [Port],
    /// What goes before each inner node's seed.
    seeds: Vec<i64>,
    inner_centre: Option<[f32; 2]>,
    stand_ins: HashMap<Name, StandIn>,
    /// By input, the nodes that have been made to stand for one.
    made: HashMap<Name, Name>,
    /// The nodes after the instance, which are out of the graph while the new ones take its place.
    later: IndexMap<Name, Node>,
}

impl Ungrouping<'_> {
    fn insert(&self, edit: &mut Edit, wanted: &str, node: Node) -> Name {
        let is_taken =
            |id: &str| edit.graph().nodes.contains_key(id) || self.later.contains_key(id);
        let id = free_name(&wanted.replace(['.', '$'], "_"), is_taken);
        edit.graph_mut().nodes.insert(id.clone(), node);
        id
    }

    /// Takes a free id for each inner node, and makes the inner wires use those.
    fn reserve_ids(&self, edit: &mut Edit, inner: &mut Graph) -> Vec<Name> {
        let mut new_ids = IndexMap::new();
        for id in inner.nodes.keys() {
            new_ids.insert(id.clone(), self.insert(edit, id, Node::default()));
        }
        for source in sources(inner) {
            if let Some(id) = source_node(source).and_then(|id| new_ids.get(id)) {
                *source = with_node(source, id);
            }
        }
        new_ids.into_values().collect()
    }

    /// Puts an inner node in the outer graph, with its keys, seed, position and wires rewritten.
    fn move_out(
        &mut self,
        edit: &mut Edit,
        id: &Name,
        mut node: Node,
        suspects: &mut Vec<String>,
    ) -> Result<(), Diagnostic> {
        for reader in edit.readers(id, &node)? {
            if reader.is_hosts() {
                suspects.push(reader.describe());
            }
            let value = edit.rewritten(&reader, |name| self.replacement(edit, &reader, name))?;
            node.values.insert(reader.key, value);
        }
        if !self.seeds.is_empty() {
            edit.check_seed_is_typed(id, &node)?;
            let mut own = typed_seed(&node);
            if own.is_empty() {
                own.push(0);
            }
            let run = self.seeds.iter().chain(&own).map(|&seed| seed.into());
            node.values
                .insert("seed".into(), RonData::List(run.collect()).into());
        }
        node.at = self.outer_position(&node);
        edit.graph_mut().nodes.insert(id.clone(), node);
        self.replace_input_wires(edit, id)
    }

    /// The inner nodes keep their layout, centred where the instance was.
    fn outer_position(&self, node: &Node) -> Option<[f32; 2]> {
        let at = node.at?;
        let from = self.inner_centre?;
        let to = self.instance.at?;
        Some([0, 1].map(|axis| at[axis] + (to[axis] - from[axis])))
    }

    /// Leads what read the instance `id` to the nodes that were `moved` out of it, and puts the
    /// later nodes back.
    fn rewire_readers(
        &mut self,
        edit: &mut Edit,
        id: &str,
        inner: &Graph,
        moved: &[Name],
    ) -> Result<(), Diagnostic> {
        let mut inner_sources = HashMap::<Name, &Name>::new();
        for (name, source) in &inner.outputs {
            inner_sources.insert(format!("{id}.{name}").into(), source);
        }
        if let Some((_, first)) = inner.outputs.first() {
            inner_sources.insert(id.into(), first);
        }

        // The new nodes are wired already, and one of them may have taken the instance's id.
        let is_new =
            |node: &Name| moved.contains(node) || self.made.values().any(|made| made == node);
        let mut outer = edit.graph().clone();
        outer.nodes.retain(|node, _| !is_new(node));
        outer.nodes.extend(self.later.clone());

        for source in sources(&mut outer) {
            if source_node(source) != Some(id) {
                continue;
            }
            let Some(inner_source) = inner_sources.get(source) else {
                let message = format!("something reads `{source}`, which does not exist");
                return Err(refusal(message).with_help("remove that wire first"));
            };
            *source = self.outer_source(edit, inner_source);
        }
        edit.graph_mut().nodes.extend(outer.nodes);
        edit.graph_mut().outputs = outer.outputs;
        Ok(())
    }

    /// What a name that a key reads must become, or `None` if it can stay.
    fn replacement(
        &self,
        edit: &Edit,
        reader: &Reader,
        name: &Name,
    ) -> Result<Option<Replacement>, Diagnostic> {
        let refused = |why: &str| {
            let key = reader.describe();
            refusal(format!(
                "{key} cannot be carried over: it reads `{name}`, {why}"
            ))
        };
        let is_expression = reader.key.starts_with('=');
        let mut text = match self.stand_ins.get(name) {
            None if edit.graph().input(name).is_some() => {
                return Err(refused("which an input of this graph would hide"));
            }
            None => return Ok(None),
            Some(StandIn::Source(source)) if source.starts_with('$') => {
                return Ok(Some(Replacement::name(&source[1..])));
            }
            Some(StandIn::Expression(text)) if is_expression => text.replace(['\n', '\r'], " "),
            Some(StandIn::Constant(value)) if is_expression => as_expression(value),
            Some(_) => return Err(refused("which outside the sub-graph is no input")),
        };
        let parsed = text
            .parse::<Expr>()
            .map_err(|error| refused(error.message()))?;
        let names = parsed.free_names().map(|(name, _)| name.into()).collect();
        let is_one_word = text
            .chars()
            .all(|c| c.is_alphanumeric() || c == '.' || c == '_');
        if !is_one_word {
            text = format!("({text})");
        }
        Ok(Some(Replacement { text, names }))
    }

    /// Replaces a node's wires from the sub-graph's inputs: by values if it can, else by wires.
    fn replace_input_wires(&mut self, edit: &mut Edit, id: &str) -> Result<(), Diagnostic> {
        for (name, source) in edit.node(id)?.wires.clone() {
            let port = edit.port(id, &name).ok();
            match port.and_then(|port| self.as_value(&source, &port)) {
                Some((key, value)) => {
                    edit.reset_port(id, &name)?;
                    edit.node_mut(id)?.wires.shift_remove(&name);
                    edit.set_value(id, &key, value)?;
                }
                None => {
                    let source = self.outer_source(edit, &source);
                    edit.node_mut(id)?.wires.insert(name, source);
                }
            }
        }
        Ok(())
    }

    /// The key and the value that give a port what a wire from an input did, if any do.
    fn as_value(&self, source: &str, port: &Port) -> Option<(String, Ron)> {
        // A seed always keeps its wire.
        if port.name == "seed" {
            return None;
        }
        match self.stand_ins.get(source.strip_prefix('$')?)? {
            StandIn::Constant(value) => {
                let converted = port.convert(value.clone()).ok()?;
                Some((port.name.to_string(), port.write(&converted)))
            }
            StandIn::Expression(text) => Some((format!("={}", port.name), text.as_str().into())),
            StandIn::Source(_) | StandIn::Port => None,
        }
    }

    /// What a source inside the sub-graph is called outside it. For an input that may take a new
    /// node, which is made once.
    fn outer_source(&mut self, edit: &mut Edit, inner: &Name) -> Name {
        let is_read = |port: &&Port| inner.strip_prefix('$') == Some(&port.name);
        let Some(port) = self.ports.iter().find(is_read) else {
            return inner.clone();
        };
        if let Some(made) = self.made.get(&port.name) {
            return made.clone();
        }
        let node = match &self.stand_ins[&port.name] {
            StandIn::Source(source) => return source.clone(),
            StandIn::Constant(value) if value.kind().may_vary() => {
                Node::new("value").with_value("in", value)
            }
            StandIn::Expression(text) => Node::new("value").with_value("=in", text.as_str()),
            StandIn::Constant(_) | StandIn::Port => self.adapter(edit, port),
        };
        let id = self.insert(edit, &port.name, node);
        self.made.insert(port.name.clone(), id.clone());
        id
    }

    /// Declares a sub-graph that only passes one port on, and gives a node of it that is fed as the
    /// instance was. The same port under the same seed gets the same answer from any resolver.
    fn adapter(&self, edit: &mut Edit, port: &Port) -> Node {
        let mut graph = Graph::default();
        graph.inputs.push(port.clone());
        // The inputs that its condition reads stay behind.
        graph.inputs[0].shown_if = None;
        graph
            .outputs
            .insert("out".into(), format!("${}", port.name).into());

        let mut node = self.instance.clone();
        let keys = edit.session.keys_of(&node, port);
        node.values.retain(|key, _| {
            *key == port.name || keys.contains(key) || (key == "seed" && !keys.is_empty())
        });
        node.wires.retain(|name, _| *name == port.name);
        node.type_name = edit.free_type_name(&format!("port/{}", port.name));
        edit.file
            .subgraphs
            .insert(node.type_name.clone(), Arc::new(graph));
        node
    }
}

/// A constant as the text of an expression.
fn as_expression(value: &Value) -> String {
    let numbers: Vec<String> = value
        .as_read()
        .channels()
        .iter()
        .map(f32::to_string)
        .collect();
    match &numbers[..] {
        [number] => number.clone(),
        _ => format!("vec{}({})", numbers.len(), numbers.join(", ")),
    }
}
