//! The graph on the canvas as boxes and wires, ready to be drawn.

use super::face::Face;
use super::reroutes;
use crate::theme;
use crate::workspace::Workspace;
use egui::Vec2;
use std::collections::HashMap;
use texgraph::{Diagnostic, Endpoint, Graph, Kind, Name, Node, NodeType, Port, PortRole, Value};

/// Of a node's card, and of its thumbnail.
pub(super) const WIDTH: f32 = 128.0;
/// Unless a long name takes more lines.
pub(super) const TITLE_HEIGHT: f32 = 36.0;

/// A position in the canvas's `cards` and `areas`, which holds until the next refresh.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct CardId(pub(super) usize);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct InPin {
    pub(super) card: CardId,
    pub(super) input: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct OutPin {
    pub(super) card: CardId,
    pub(super) output: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum PinId {
    In(InPin),
    Out(OutPin),
}

impl PinId {
    pub(super) fn card(self) -> CardId {
        match self {
            Self::In(InPin { card, .. }) | Self::Out(OutPin { card, .. }) => card,
        }
    }
}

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
    pub(super) face: Face,
}

#[derive(Default)]
pub(super) struct Pin {
    /// `None` on the spare pin, which stands for a port that is yet to be chosen or made.
    pub(super) name: Option<Name>,
    /// What it carries now.
    pub(super) kind: Option<Kind>,
    /// What an input's port is declared as.
    pub(super) takes: Option<Kind>,
    /// Whether the graph has no such port until a wire is dropped on it.
    pub(super) is_offer: bool,
    /// The output that feeds it.
    pub(super) source: Option<OutPin>,
    /// The [reroute points](reroutes) of that wire.
    pub(super) reroutes: Vec<Vec2>,
}

impl Pin {
    fn new(name: &Name, kind: Option<Kind>) -> Self {
        Self {
            name: Some(name.clone()),
            kind,
            ..Self::default()
        }
    }

    fn of_port(port: &Port) -> Self {
        Self {
            takes: Some(port.kind),
            ..Self::new(&port.name, Some(port.kind))
        }
    }

    fn spare() -> Self {
        Self {
            is_offer: true,
            ..Self::default()
        }
    }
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
            face: Face::default(),
        }
    }

    pub(super) fn id(&self) -> Option<&Name> {
        if let Role::Node(id) = &self.role {
            Some(id)
        } else {
            None
        }
    }

    pub(super) fn size(&self) -> Vec2 {
        self.face.size
    }

    /// What is written beside one of its pins.
    pub(super) fn text_of<'a>(&self, pin: &'a Pin) -> &'a str {
        match &pin.name {
            Some(name) => port_text(name),
            None if self.role == Role::Outputs => "new…",
            None => "more…",
        }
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

    let mut cards = vec![inputs];
    for (id, node) in &graph.nodes {
        cards.push(of_node(workspace, id, node));
    }
    cards.push(of_outputs(workspace, &graph));
    add_wires(&mut cards, &graph);
    add_diagnostics(&mut cards, workspace);
    for card in &mut cards {
        card.face = Face::of(card);
    }
    cards
}

pub(super) fn port_text(port: &str) -> &str {
    if port == "*" { "all by name" } else { port }
}

/// The file's own graph has a pin for each of a material's maps, whether or not it has that output.
fn of_outputs(workspace: &Workspace, graph: &Graph) -> Card {
    let mut card = Card::new(Role::Outputs, "Outputs", "of this graph");
    if workspace.instance.is_empty() && !graph.has_star_outputs() {
        for slot in texgraph::usage_slots(graph) {
            match slot.output {
                Some(output) => card.inputs.push(Pin::new(&output, None)),
                // That name has been given another usage.
                None if graph.outputs.contains_key(slot.usage) => {}
                None => card.inputs.push(Pin {
                    is_offer: true,
                    ..Pin::new(&slot.usage.into(), Some(slot.kind))
                }),
            }
        }
    }
    for name in graph.outputs.keys() {
        if find_pin(&card.inputs, name).is_none() {
            card.inputs.push(Pin::new(name, None));
        }
    }
    if workspace.is_editable() {
        card.inputs.push(Pin::spare());
    }
    card
}

fn add_wires(cards: &mut [Card], graph: &Graph) {
    // Every card but the first has wires that lead into it.
    let of_nodes = graph.nodes.values().map(|node| (&node.wires, &node.meta));
    for (to, (wires, meta)) in (1..).zip(of_nodes.chain([(&graph.outputs, &graph.meta)])) {
        for (port, source) in wires {
            let Some(from) = output_pin(cards, graph, source) else {
                continue;
            };
            let kind = cards[from.card.0].outputs[from.output].kind;
            if let Some(input) = find_pin(&cards[to].inputs, port) {
                let pin = &mut cards[to].inputs[input];
                pin.source = Some(from);
                pin.kind = kind;
                pin.reroutes = reroutes::read(meta, port);
            }
        }
    }
}

/// The pin that a source names, unless its node is missing. A card that lacks the pin gains it, so
/// that a node of an unknown type has the outputs that wires ask of it.
fn output_pin(cards: &mut [Card], graph: &Graph, source: &str) -> Option<OutPin> {
    let (card, name) = match Endpoint::parse(source) {
        Endpoint::Input(name) => (CardId(0), Some(name)),
        Endpoint::Node(id, name) => (CardId(graph.nodes.get_index_of(id)? + 1), name),
    };
    let pins = &mut cards[card.0].outputs;
    let found = match name {
        Some(name) => find_pin(pins, name),
        None => (!pins.is_empty()).then_some(0),
    };
    let output = found.unwrap_or(pins.len());
    if found.is_none() {
        pins.push(Pin::new(&name.unwrap_or("out").into(), None));
    }
    Some(OutPin { card, output })
}

fn find_pin(pins: &[Pin], name: &str) -> Option<usize> {
    pins.iter()
        .position(|pin| pin.name.as_deref() == Some(name))
}

/// Brings the constants and the badges up to date, and leaves the rest as it is.
pub(super) fn update_values(cards: &mut [Card], workspace: &Workspace) {
    for card in cards.iter_mut().filter(|card| card.constant.is_some()) {
        let path = card.id().map(|id| workspace.path_to(id));
        if let Some(view) = path.and_then(|path| workspace.compiled.node(&path)) {
            card.constant = constant_of(&view);
        }
    }
    add_diagnostics(cards, workspace);
}

fn constant_of(view: &texgraph::NodeView) -> Option<Value> {
    let (_, first) = view.outputs.first()?;
    first.value.clone()
}

/// Gives each diagnostic to the card that it lies in, however deep.
pub(super) fn add_diagnostics(cards: &mut [Card], workspace: &Workspace) {
    let mut by_node: HashMap<&str, Vec<Diagnostic>> = HashMap::new();
    for diagnostic in workspace.diagnostics() {
        if let Some(id) = diagnostic.node_within(&workspace.instance) {
            by_node.entry(id).or_default().push(diagnostic.clone());
        }
    }
    for card in cards {
        let own = card.id().and_then(|id| by_node.remove(id.as_str()));
        card.diagnostics = own.unwrap_or_default();
    }
}

fn of_node(workspace: &Workspace, id: &Name, node: &Node) -> Card {
    let path = workspace.path_to(id);
    let view = workspace.node(&path);
    let node_type = view.as_ref().and_then(|view| view.node_type.as_ref());
    let mut card = Card::new(Role::Node(id.clone()), id, &node.type_name);
    card.is_instance = matches!(node_type, Some(NodeType::Graph(_)));
    card.is_bypassed = node.bypass;
    card.is_broken = workspace.is_broken(&path);
    card.colour = theme::of_type(workspace.file(), &node.type_name);

    // Most ports are set in the inspector. A pin for each would bury those that want an image.
    let stars = node.star_wires();
    let has_star_wire = node.wires.contains_key("*");
    let mut ports = Vec::new();
    if let Some(node_type) = node_type {
        ports = texgraph::ports_of(node_type, node);
        for port in &ports {
            let is_wired = node.wires.contains_key(&port.name);
            if port.kind == Kind::Text && !is_wired {
                continue;
            }
            let is_starred = stars
                .iter()
                .any(|wire| wire.output_for(&port.name).is_some());
            if is_wired || !is_starred && wants_image(workspace, node_type, node, port) {
                card.inputs.push(Pin::of_port(port));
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
        card.inputs.push(Pin::spare());
    }

    if let Some(view) = &view {
        for (name, output) in &view.outputs {
            card.outputs.push(Pin::new(name, output.kind));
        }
        card.constant = constant_of(view);
    }
    card
}

/// Whether a port that has no wire is waiting for one.
fn wants_image(workspace: &Workspace, node_type: &NodeType, node: &Node, port: &Port) -> bool {
    let is_set =
        node.values.contains_key(&port.name) || !workspace.session.keys_of(node, port).is_empty();
    // The ports that a type does not declare are the names in an expression.
    let is_declared = node_type.inputs().iter().any(|own| own.name == port.name);
    let needs_no_wire = !is_declared && is_built_in(&port.name);
    !is_set && !needs_no_wire && PortRole::of(port, node_type.inputs()) != PortRole::Setting
}

/// Whether a name means something in a per-texel expression without being fed.
fn is_built_in(name: &str) -> bool {
    ["uv", "x", "y", "time", "resolution", "pi", "tau"].contains(&name)
}
