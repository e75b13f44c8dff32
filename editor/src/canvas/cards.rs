//! The graph on the canvas as boxes and wires, ready to be drawn.

use crate::theme;
use crate::workspace::Workspace;
use egui::{Vec2, vec2};
use egui_snarl::{NodeId, OutPinId};
use std::collections::HashMap;
use texgraph::{Diagnostic, Endpoint, Graph, Kind, Name, Node, NodeType, Port, Target, Value};

pub(super) const WIDTH: f32 = 128.0;
pub(super) const TITLE_HEIGHT: f32 = 36.0;
pub(super) const ROW_HEIGHT: f32 = 17.0;
pub(super) const FOOT_HEIGHT: f32 = 5.0;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Role {
    Inputs,
    Node(Name),
    Outputs,
}

pub(super) struct Card {
    pub(super) role: Role,
    pub(super) title: String,
    pub(super) subtitle: String,
    pub(super) colour: egui::Color32,
    pub(super) inputs: Vec<Pin>,
    pub(super) outputs: Vec<Pin>,
    /// The ports that could take a wire but have no pin. If there are any, the last input pin
    /// stands for them.
    pub(super) other_ports: Vec<Name>,
    /// Its first output, if that is the same everywhere.
    pub(super) constant: Option<Value>,
    pub(super) is_broken: bool,
    pub(super) is_bypassed: bool,
    pub(super) is_instance: bool,
    pub(super) diagnostics: Vec<Diagnostic>,
}

pub(super) struct Pin {
    /// `None` on the pin that stands for a port that is yet to be chosen or made.
    pub(super) name: Option<Name>,
    pub(super) kind: Option<Kind>,
    /// The output that feeds it.
    pub(super) source: Option<OutPinId>,
}

impl Pin {
    fn new(name: &Name, kind: Option<Kind>) -> Self {
        Self {
            name: Some(name.clone()),
            kind,
            source: None,
        }
    }

    const SPARE: Self = Self {
        name: None,
        kind: None,
        source: None,
    };
}

impl Card {
    fn new(role: Role, title: &str, subtitle: &str) -> Self {
        Self {
            role,
            title: title.into(),
            subtitle: subtitle.into(),
            colour: theme::RAISED,
            inputs: Vec::new(),
            outputs: Vec::new(),
            other_ports: Vec::new(),
            constant: None,
            is_broken: false,
            is_bypassed: false,
            is_instance: false,
            diagnostics: Vec::new(),
        }
    }

    pub(super) fn id(&self) -> Option<&Name> {
        if let Role::Node(id) = &self.role {
            Some(id)
        } else {
            None
        }
    }

    /// The height of its title and thumbnail.
    pub(super) fn header_height(&self) -> f32 {
        TITLE_HEIGHT + 3.0 + if self.id().is_some() { WIDTH } else { 0.0 }
    }

    pub(super) fn size(&self) -> Vec2 {
        let rows = self.inputs.len().max(self.outputs.len());
        vec2(
            WIDTH,
            self.header_height() + rows as f32 * ROW_HEIGHT + FOOT_HEIGHT,
        )
    }

    /// Every port that could take a wire, with a pin or not.
    pub(super) fn wirable_ports(&self) -> impl Iterator<Item = &Name> {
        let with_pins = self.inputs.iter().filter_map(|pin| pin.name.as_ref());
        with_pins.chain(&self.other_ports)
    }

    /// One of its outputs, as a wire names it.
    pub(super) fn source(&self, output: usize) -> Option<String> {
        let port = self.outputs.get(output)?.name.as_ref()?;
        Some(match self.id() {
            None => Endpoint::Input(port).to_string(),
            Some(id) => Endpoint::Node(id, (output > 0).then_some(port)).to_string(),
        })
    }
}

/// The graph's inputs, then each node in order, then its outputs.
pub(super) fn of(workspace: &Workspace) -> Vec<Card> {
    let graph = workspace.graph();
    let mut inputs = Card::new(Role::Inputs, "Inputs", "of this graph");
    for port in &graph.inputs {
        inputs.outputs.push(Pin::new(&port.name, Some(port.kind)));
    }
    let mut outputs = Card::new(Role::Outputs, "Outputs", "of this graph");
    for name in graph.outputs.keys() {
        outputs.inputs.push(Pin::new(name, None));
    }
    if workspace.is_editable() {
        outputs.inputs.push(Pin::SPARE);
    }

    let mut cards = vec![inputs];
    for (id, node) in &graph.nodes {
        cards.push(of_node(workspace, id, node));
    }
    cards.push(outputs);
    add_wires(&mut cards, &graph);
    add_diagnostics(&mut cards, workspace);
    cards
}

fn add_wires(cards: &mut [Card], graph: &Graph) {
    // Every card but the first has wires that lead into it.
    let wires_of_nodes = graph.nodes.values().map(|node| &node.wires);
    for (to, wires) in (1..).zip(wires_of_nodes.chain([&graph.outputs])) {
        for (port, source) in wires {
            let Some(from) = output_pin(cards, graph, source) else {
                continue;
            };
            let kind = cards[from.node.0].outputs[from.output].kind;
            if let Some(input) = find_pin(&cards[to].inputs, port) {
                let pin = &mut cards[to].inputs[input];
                pin.source = Some(from);
                pin.kind = kind;
            }
        }
    }
}

/// The pin that a source names, unless its node is missing. A card that lacks the pin gains it, so
/// that a node of an unknown type has the outputs that wires ask of it.
fn output_pin(cards: &mut [Card], graph: &Graph, source: &str) -> Option<OutPinId> {
    let (node, name) = match Endpoint::parse(source) {
        Endpoint::Input(name) => (NodeId(0), Some(name)),
        Endpoint::Node(id, name) => (NodeId(graph.nodes.get_index_of(id)? + 1), name),
    };
    let pins = &mut cards[node.0].outputs;
    let found = match name {
        Some(name) => find_pin(pins, name),
        None => (!pins.is_empty()).then_some(0),
    };
    let output = found.unwrap_or(pins.len());
    if found.is_none() {
        pins.push(Pin::new(&name.unwrap_or("out").into(), None));
    }
    Some(OutPinId { node, output })
}

fn find_pin(pins: &[Pin], name: &str) -> Option<usize> {
    pins.iter()
        .position(|pin| pin.name.as_deref() == Some(name))
}

/// Gives each diagnostic to the card that it lies in, however deep.
fn add_diagnostics(cards: &mut [Card], workspace: &Workspace) {
    let mut by_node: HashMap<&str, Vec<Diagnostic>> = HashMap::new();
    for diagnostic in workspace.compiled.diagnostics() {
        if let Some(id) = diagnostic.node_within(&workspace.instance) {
            by_node.entry(id).or_default().push(diagnostic.clone());
        }
    }
    for card in cards {
        if let Some(own) = card.id().and_then(|id| by_node.remove(id.as_str())) {
            card.diagnostics = own;
        }
    }
}

fn of_node(workspace: &Workspace, id: &Name, node: &Node) -> Card {
    let path = workspace.path_to(id);
    let view = workspace.compiled.node(&path);
    let node_type = view.as_ref().and_then(|view| view.node_type.as_ref());
    let mut card = Card::new(Role::Node(id.clone()), id, &node.type_name);
    card.is_instance = matches!(node_type, Some(NodeType::Graph(_)));
    card.is_bypassed = node.bypass;
    card.is_broken = workspace
        .compiled
        .key(&Target::node(path.clone()))
        .is_none();
    card.colour = theme::of_type(workspace.file(), &node.type_name);

    // Most ports are set in the inspector. A pin for each would bury those that want an image.
    let has_star_wire = node.wires.contains_key("*");
    let mut ports = Vec::new();
    if let Some(node_type) = node_type {
        ports = texgraph::ports_of(node_type, node);
        for port in &ports {
            let is_wired = node.wires.contains_key(&port.name);
            if port.kind == Kind::Text && !is_wired {
                continue;
            }
            if is_wired || !has_star_wire && wants_image(workspace, node_type, node, port) {
                card.inputs.push(Pin::new(&port.name, Some(port.kind)));
            } else {
                card.other_ports.push(port.name.clone());
            }
        }
    }
    // A wire to no port gets a pin too, so that it can be seen and removed.
    for wire in node.wires.keys() {
        if ports.iter().all(|port| port.name != *wire) {
            card.inputs.push(Pin::new(wire, None));
        }
    }
    if card.is_instance && !has_star_wire {
        card.other_ports.push("*".into());
    }
    if !card.other_ports.is_empty() && workspace.is_editable() {
        card.inputs.push(Pin::SPARE);
    }

    if let Some(view) = &view {
        for (name, output) in &view.outputs {
            card.outputs.push(Pin::new(name, output.kind));
        }
        card.constant = view
            .outputs
            .first()
            .and_then(|(_, first)| first.value.clone());
    }
    card
}

/// Whether a port that has no wire is waiting for one.
fn wants_image(workspace: &Workspace, node_type: &NodeType, node: &Node, port: &Port) -> bool {
    let is_set =
        node.values.contains_key(&port.name) || !workspace.session.keys_of(node, port).is_empty();
    // The ports that a type does not declare are the names in an expression.
    let is_declared = node_type.inputs().iter().any(|own| own.name == port.name);
    if is_set || port.needs_constant() || !is_declared && is_built_in(&port.name) {
        return false;
    }
    let has_default = port.default.is_some() || port.defaults_to_uv;
    port.name == "in" || port.kind == Kind::Any || port.gather || !has_default
}

/// Whether a name means something in a per-texel expression without being fed.
fn is_built_in(name: &str) -> bool {
    ["uv", "x", "y", "time", "resolution", "pi", "tau"].contains(&name)
}
