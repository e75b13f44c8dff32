//! A graph with its names looked up and its values read: everything that is the same for each
//! instance of it. `link` makes templates, and `expand` only reads them.

use crate::cost::{Cost, InstanceCost};
use crate::ids::{InputId, KeyId, NodeId, OutputId, TemplateId};
use std::collections::HashMap;
use std::sync::Arc;
use texgraph_graph_model::table::{Id, Table, with_ids};
use texgraph_graph_model::{
    Builtin, Diagnostic, Graph, Name, Node, NodeType, Port, Primitive, Ron, Span, Value,
};

pub(crate) struct Template {
    pub(crate) graph: Arc<Graph>,
    /// The top of the file that it is in, which paths that were set in code are relative to.
    pub(crate) file: Span,
    pub(crate) input_ids: HashMap<Name, InputId>,
    pub(crate) nodes: Table<NodeId, NodeTemplate>,
    /// Every node, each after those that it reads.
    pub(crate) order: Vec<NodeId>,
    /// One for each of the graph's outputs.
    pub(crate) outputs: Vec<Result<Link, Diagnostic>>,
    pub(crate) cost: InstanceCost,
}

pub(crate) type Templates = Table<TemplateId, Template>;

impl Template {
    pub(crate) fn find_node(&self, name: &str) -> Option<NodeId> {
        self.graph.nodes.get_index_of(name).map(NodeId::new)
    }

    /// The id that the author gave a node.
    pub(crate) fn name(&self, node: NodeId) -> &Name {
        let entry = self.graph.nodes.get_index(node.index());
        entry.expect("a template has its graph's nodes").0
    }

    /// A node as the author wrote it.
    pub(crate) fn written(&self, node: NodeId) -> &Node {
        &self.graph.nodes[node.index()]
    }

    /// A key in a node's `values`, and what is written under it.
    pub(crate) fn entry(&self, node: NodeId, key: KeyId) -> (&Name, &Ron) {
        let values = &self.written(node).values;
        let entry = values.get_index(key.index());
        entry.expect("a claim is made only for a key of its node")
    }

    pub(crate) fn role(&self, node: NodeId) -> Role<'_> {
        let linked = &self.nodes[node];
        let Some(interface) = &linked.interface else {
            return Role::Broken;
        };
        match &interface.node_type {
            _ if self.written(node).bypass => Role::PassThrough(interface),
            NodeType::Primitive(primitive) if primitive.builtin == Some(Builtin::Value) => {
                Role::PassThrough(interface)
            }
            NodeType::Primitive(primitive) => Role::Primitive(primitive),
            NodeType::Graph(_) => linked.inner.map_or(Role::Broken, Role::SubGraph),
        }
    }
}

/// What a node becomes in the flat graph.
#[derive(Clone, Copy)]
pub(crate) enum Role<'a> {
    /// One flat node.
    Primitive(&'a Arc<Primitive>),
    /// The nodes of another template.
    SubGraph(TemplateId),
    /// Nothing, since its outputs are its inputs: a bypassed node or a `value` node.
    PassThrough(&'a Interface),
    /// A broken flat node: its type was not found, or contains itself.
    Broken,
}

/// One node of a [`Template`].
#[derive(Default)]
pub(crate) struct NodeTemplate {
    /// `None` where the type was not found.
    pub(crate) interface: Option<Arc<Interface>>,
    /// Whether the type comes with texgraph.
    pub(crate) is_shipped: bool,
    /// The template of a sub-graph that is to be inlined.
    pub(crate) inner: Option<TemplateId>,
    /// One for each input of the interface, and then one for each of the
    /// [`CommonPorts`](crate::common_ports::CommonPorts).
    pub(crate) feeds: Table<InputId, Feed>,
    /// The seed or list of seeds under the key `seed`.
    pub(crate) typed_seed: Vec<i64>,
    /// What its claims name in the graph.
    pub(crate) references: Vec<Reference>,
    /// Wires that lead to no port. What they read still counts as needed.
    pub(crate) stray: Vec<Link>,
    /// What the reader and the linker found, to be reported for each instance.
    pub(crate) diagnostics: Vec<Diagnostic>,
    /// What one round of it takes, leaving out any sub-graph that it stands for.
    pub(crate) own_cost: Cost,
}

impl NodeTemplate {
    /// The inputs of its type, which include none of the common ports.
    pub(crate) fn inputs(&self) -> &[Port] {
        match &self.interface {
            Some(interface) => interface.inputs(),
            None => &[],
        }
    }

    pub(crate) fn input_count(&self) -> usize {
        self.inputs().len()
    }

    pub(crate) fn seed_input(&self) -> InputId {
        InputId::new(self.input_count())
    }

    /// The port `repeat`, if the node has it and gives it a wire, a key or a value.
    pub(crate) fn given_repeat(&self) -> Option<InputId> {
        let input = self.interface.as_ref()?.repeat_input?;
        self.feeds[input].is_given().then_some(input)
    }

    /// The port `edges`, if the node has it and says anything about it.
    pub(crate) fn given_edges(&self) -> Option<InputId> {
        let input = self.interface.as_ref()?.edges_input?;
        self.feeds[input].is_given().then_some(input)
    }

    /// A node of no known type has one output, which every wire from it reads.
    pub(crate) fn output_count(&self) -> usize {
        match &self.interface {
            Some(interface) => interface.outputs.len(),
            None => 1,
        }
    }

    /// What each of its wires reads, stray or not, and what its claims name.
    pub(crate) fn links(&self) -> impl Iterator<Item = Link> {
        let wires = self.feeds.values().filter_map(|feed| feed.wire);
        let named = self.references.iter().map(|reference| reference.link);
        wires.chain(named).chain(self.stray.iter().copied())
    }
}

/// A source that the claim for a port names, and that its resolver may therefore answer with.
pub(crate) struct Reference {
    pub(crate) input: InputId,
    pub(crate) source: Name,
    pub(crate) link: Link,
}

/// A type's ports, indexed by name.
pub(crate) struct Interface {
    pub(crate) node_type: NodeType,
    pub(crate) input_ids: HashMap<Name, InputId>,
    pub(crate) defaults: Table<InputId, Value>,
    pub(crate) outputs: Vec<Name>,
    pub(crate) output_ids: HashMap<Name, OutputId>,
    /// The port that counts rounds, if the type can repeat.
    pub(crate) repeat_input: Option<InputId>,
    /// The port that says what lies beyond the borders, if the type takes it.
    pub(crate) edges_input: Option<InputId>,
    /// For each input, the output that feeds it in every round but the first.
    pub(crate) carried: Table<InputId, Option<OutputId>>,
}

impl Interface {
    pub(crate) fn new(node_type: NodeType) -> Arc<Self> {
        let inputs = node_type.inputs();
        let defaults: Vec<Value> = inputs.iter().map(Port::default_value).collect();
        let outputs: Vec<Name> = node_type.output_names().into_iter().cloned().collect();
        let output_ids = ids_by_name(&outputs);
        let after_seed = |places| InputId::new(inputs.len() + places);
        Arc::new(Self {
            input_ids: ids_by_name(inputs.iter().map(|port| &port.name)),
            defaults: defaults.into(),
            repeat_input: node_type.can_repeat().then_some(after_seed(1)),
            edges_input: node_type.takes_edges().then_some(after_seed(2)),
            carried: carried_outputs(inputs, &output_ids),
            output_ids,
            outputs,
            node_type,
        })
    }

    pub(crate) fn inputs(&self) -> &[Port] {
        self.node_type.inputs()
    }

    /// The input of this name, which may be a common port.
    pub(crate) fn find_input(&self, name: &str) -> Option<InputId> {
        match self.input_ids.get(name) {
            Some(&input) => Some(input),
            None if name == "seed" => Some(InputId::new(self.inputs().len())),
            None if name == "repeat" => self.repeat_input,
            None if name == "edges" => self.edges_input,
            None => None,
        }
    }

    /// The output of the round before that feeds an input, if one does.
    pub(crate) fn carried_into(&self, input: InputId) -> Option<OutputId> {
        *self.carried.get(input)?
    }

    /// The type, if it is `expr`.
    pub(crate) fn as_expression(&self) -> Option<&Primitive> {
        match &self.node_type {
            NodeType::Primitive(primitive) if primitive.builtin == Some(Builtin::Expr) => {
                Some(primitive)
            }
            _ => None,
        }
    }

    pub(crate) fn is_expression(&self) -> bool {
        self.as_expression().is_some()
    }

    /// Whether an input is the `code` of an `expr` node.
    pub(crate) fn is_code(&self, input: InputId) -> bool {
        input == InputId::FIRST && self.is_expression()
    }

    /// The input that a bypass passes on as an output: the one of the same name, or else the first.
    /// A type with no inputs has no such port.
    pub(crate) fn passed_input(&self, output: &Name) -> InputId {
        match self.input_ids.get(output) {
            Some(&input) => input,
            // An `expr` node's code is no image, so its first free name stands in.
            None if self.is_expression() => InputId::new(1),
            None => InputId::FIRST,
        }
    }
}

/// Outputs feed the inputs of their own names. If none has a namesake, the first feeds the first.
fn carried_outputs(
    inputs: &[Port],
    outputs: &HashMap<Name, OutputId>,
) -> Table<InputId, Option<OutputId>> {
    let namesake = |port: &Port| outputs.get(&port.name).copied();
    let mut carried: Vec<_> = inputs.iter().map(namesake).collect();
    if !outputs.is_empty()
        && carried.iter().all(Option::is_none)
        && let Some(first) = carried.first_mut()
    {
        *first = Some(OutputId::FIRST);
    }
    carried.into()
}

pub(crate) fn ids_by_name<'a, I: Id>(
    names: impl IntoIterator<Item = &'a Name>,
) -> HashMap<Name, I> {
    with_ids(names)
        .map(|(id, name)| (name.clone(), id))
        .collect()
}

/// What a node says about one of its ports. Of a wire, a claim and a typed value, the first wins.
#[derive(Clone, Default)]
pub(crate) struct Feed {
    pub(crate) wire: Option<Link>,
    /// The key of that wire, if it is one such as `*`.
    pub(crate) star: Option<Name>,
    /// The key that a resolver claimed for the port.
    pub(crate) claim: Option<KeyId>,
    /// Converted, but not clamped.
    pub(crate) typed: Option<Value>,
    /// Whether one of the node's errors leaves the port with no value.
    pub(crate) broken: bool,
}

impl Feed {
    /// Leaves the port with no value, for an error that is reported on its node.
    pub(crate) fn break_off(&mut self) {
        self.wire = None;
        self.claim = None;
        self.broken = true;
    }

    /// Whether the port has a wire, a claim or a typed value.
    pub(crate) fn is_given(&self) -> bool {
        self.wire.is_some() || self.claim.is_some() || self.typed.is_some()
    }
}

/// What a wire or a graph's output reads, within one graph.
#[derive(Clone, Copy)]
pub(crate) enum Link {
    Input(InputId),
    Node { node: NodeId, output: OutputId },
}

impl Link {
    pub(crate) fn node(self) -> Option<NodeId> {
        match self {
            Self::Input(_) => None,
            Self::Node { node, .. } => Some(node),
        }
    }
}
