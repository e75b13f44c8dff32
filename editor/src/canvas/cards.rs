//! The graph on the canvas as boxes and wires, ready to be drawn.

use crate::theme;
use crate::workspace::Workspace;
use egui::{Vec2, vec2};
use std::collections::HashMap;
use texgraph::{Diagnostic, Endpoint, Kind, Name, Node, NodeType, Port, PortView, Value};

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
    /// The ports that could take a wire but have no pin. If there are any, the last input pin stands for them.
    pub(super) other_ports: Vec<Name>,
    /// Its first output, if that is the same everywhere.
    pub(super) constant: Option<Value>,
    pub(super) is_broken: bool,
    pub(super) is_bypassed: bool,
    pub(super) is_instance: bool,
    pub(super) faults: Vec<Diagnostic>,
}

pub(super) struct Pin {
    /// `None` on the pin that stands for a port that is yet to be chosen or made.
    pub(super) name: Option<Name>,
    pub(super) kind: Option<Kind>,
    /// The card and the output that feed it.
    pub(super) source: Option<(usize, usize)>,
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
            faults: Vec::new(),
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
    inputs.outputs = graph
        .inputs
        .iter()
        .map(|port| Pin::new(&port.name, Some(port.kind)))
        .collect();
    let mut outputs = Card::new(Role::Outputs, "Outputs", "of this graph");
    outputs.inputs = graph
        .outputs
        .keys()
        .map(|name| Pin::new(name, None))
        .collect();
    outputs
        .inputs
        .extend(workspace.is_editable().then_some(Pin::SPARE));
    let nodes = graph
        .nodes
        .iter()
        .map(|(id, node)| of_node(workspace, id, node));
    let mut cards: Vec<Card> = [inputs].into_iter().chain(nodes).chain([outputs]).collect();

    let wires = graph
        .nodes
        .values()
        .map(|node| &node.wires)
        .chain([&graph.outputs]);
    for (to, wires) in (1..).zip(wires) {
        for (port, source) in wires {
            let (from, output) = match Endpoint::parse(source) {
                Endpoint::Input(name) => (Some(0), Some(name)),
                Endpoint::Node(id, output) => {
                    (graph.nodes.get_index_of(id).map(|index| index + 1), output)
                }
            };
            let Some(from) = from else { continue };
            let position = |pins: &[Pin], name: &str| {
                pins.iter()
                    .position(|pin| pin.name.as_deref() == Some(name))
            };
            // A node of an unknown type has the outputs that wires ask of it.
            let found = output.map_or((!cards[from].outputs.is_empty()).then_some(0), |name| {
                position(&cards[from].outputs, name)
            });
            let output = found.unwrap_or_else(|| {
                cards[from]
                    .outputs
                    .push(Pin::new(&output.unwrap_or("out").into(), None));
                cards[from].outputs.len() - 1
            });
            if let Some(input) = position(&cards[to].inputs, port) {
                let kind = cards[from].outputs[output].kind;
                let pin = &mut cards[to].inputs[input];
                (pin.source, pin.kind) = (Some((from, output)), kind);
            }
        }
    }
    let mut faults: HashMap<&str, Vec<Diagnostic>> = HashMap::new();
    for fault in workspace.compiled.diagnostics() {
        fault
            .node_within(&workspace.instance)
            .into_iter()
            .for_each(|id| faults.entry(id).or_default().push(fault.clone()));
    }
    for card in &mut cards {
        card.faults = card
            .id()
            .and_then(|id| faults.remove(id.as_str()))
            .unwrap_or_default();
    }
    cards
}

fn of_node(workspace: &Workspace, id: &Name, node: &Node) -> Card {
    let mut card = Card::new(Role::Node(id.clone()), id, &node.type_name);
    let view = workspace.compiled.node(&workspace.path_to(id));
    let node_type = view.as_ref().and_then(|view| view.node_type.as_ref());
    let ports = node_type
        .map(|node_type| texgraph::ports_of(node_type, node))
        .unwrap_or_default();
    card.is_instance = matches!(node_type, Some(NodeType::Graph(_)));
    card.is_bypassed = node.bypass;
    card.colour = theme::of_type(workspace.file(), &node.type_name);
    let is_unfed_name = |port: &Port| {
        node_type.is_some_and(|known| known.inputs().iter().all(|own| own.name != port.name))
    };
    for port in ports
        .iter()
        .filter(|port| port.kind != Kind::Text || node.wires.contains_key(&port.name))
    {
        // Most ports are set in the inspector. A pin for each would bury those that want an image.
        let is_set = node.values.contains_key(&port.name)
            || !workspace.session.keys_of(node, port).is_empty();
        let wants_image = !port.needs_constant()
            && !is_set
            && (port.name == "in"
                || port.kind == Kind::Any
                || port.gather
                || port.default.is_none() && !port.defaults_to_uv)
            && !(is_unfed_name(port) && is_built_in(&port.name));
        match node.wires.contains_key(&port.name) || wants_image && !node.wires.contains_key("*") {
            true => card.inputs.push(Pin::new(&port.name, Some(port.kind))),
            false => card.other_ports.push(port.name.clone()),
        }
    }
    let strays = node
        .wires
        .keys()
        .filter(|wire| ports.iter().all(|port| port.name != **wire));
    card.inputs.extend(strays.map(|wire| Pin::new(wire, None)));
    if card.is_instance && !node.wires.contains_key("*") {
        card.other_ports.push("*".into());
    }
    card.inputs
        .extend((!card.other_ports.is_empty() && workspace.is_editable()).then_some(Pin::SPARE));
    let outputs: &[(Name, PortView)] = view.as_ref().map_or(&[], |view| &view.outputs);
    card.outputs = outputs
        .iter()
        .map(|(name, view)| Pin::new(name, view.kind))
        .collect();
    card.constant = outputs.first().and_then(|(_, view)| view.value.clone());
    card.is_broken = workspace
        .compiled
        .key(&texgraph::Target::node(workspace.path_to(id)))
        .is_none();
    card
}

/// Whether a name means something in a per-texel expression without being fed.
fn is_built_in(name: &str) -> bool {
    ["uv", "x", "y", "time", "resolution", "pi", "tau"].contains(&name)
}
