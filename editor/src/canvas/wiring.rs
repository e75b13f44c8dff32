//! Making and removing wires, and the menus that a wire dropped away from a pin opens.

use super::cards::Role;
use super::viewer::Wiring;
use super::{Canvas, free_name};
use crate::palette::Palette;
use crate::theme;
use crate::workspace::Workspace;
use egui::emath::TSTransform;
use egui::{Button, Id, Key, Pos2, Ui};
use egui_snarl::{InPinId, NodeId, OutPinId};
use texgraph::{Diagnostic, Name};

/// A wire with one end in the air.
#[derive(Clone)]
pub(crate) enum Loose {
    From(String),
    /// A node and its port.
    To(Name, Name),
}

pub(super) enum Menu {
    /// Asks for a type of node to add, perhaps on the end of a wire.
    Palette(Option<Loose>),
    /// Asks which of a node's ports a source is to feed.
    Ports {
        source: String,
        node: Name,
        ports: Vec<PortChoice>,
    },
}

pub(super) struct PortChoice {
    name: Name,
    /// Why it would not take the wire.
    refusal: Option<Diagnostic>,
}

impl Canvas {
    pub(super) fn handle_wiring(&mut self, wiring: Wiring, workspace: &mut Workspace) {
        match wiring {
            Wiring::Connect(from, to) => self.connect_pins(workspace, from, to),
            Wiring::Disconnect(pin) => self.disconnect(workspace, pin),
            _ if !workspace.is_editable() => {}
            Wiring::DroppedOutput(pin) => {
                let Some(source) = self.card(pin.node).source(pin.output) else {
                    return;
                };
                match self.card_under_pointer() {
                    Some(card) if card == pin.node => {}
                    Some(card) => self.connect(workspace, source, card, None),
                    None => self.open_menu(Menu::Palette(Some(Loose::From(source)))),
                }
            }
            Wiring::DroppedInput(pin) => match self.card_under_pointer() {
                Some(card) if card == pin.node => {}
                Some(node) => self.connect_pins(workspace, OutPinId { node, output: 0 }, pin),
                None => {
                    let end = self.card(pin.node).id().cloned().zip(self.port_at(pin));
                    let wire = end.map(|(node, port)| Loose::To(node, port));
                    self.open_menu(Menu::Palette(wire));
                }
            },
        }
    }

    fn card_under_pointer(&self) -> Option<NodeId> {
        let pointer = self.pointer?;
        let topmost = self.areas.iter().rposition(|area| area.contains(pointer));
        topmost.map(NodeId)
    }

    /// `None` for a spare pin.
    fn port_at(&self, pin: InPinId) -> Option<Name> {
        self.card(pin.node).inputs[pin.input].name.clone()
    }

    fn connect_pins(&mut self, workspace: &mut Workspace, from: OutPinId, to: InPinId) {
        if let Some(source) = self.card(from.node).source(from.output) {
            self.connect(workspace, source, to.node, self.port_at(to));
        }
    }

    fn disconnect(&self, workspace: &mut Workspace, pin: InPinId) {
        let Some(port) = self.port_at(pin) else {
            return;
        };
        // These adjust, so that all the wires that one click removes are one step.
        if let Some(id) = self.card(pin.node).id() {
            workspace.adjust(|edit| edit.disconnect(id, &port));
        } else {
            workspace.adjust(|edit| edit.remove_output(&port));
        }
    }

    /// Wires a source to a card. With no port, it asks which, or makes a new output.
    fn connect(
        &mut self,
        workspace: &mut Workspace,
        source: String,
        card: NodeId,
        port: Option<Name>,
    ) {
        let card = self.card(card);
        match (&card.role, port) {
            (Role::Inputs, _) => {}
            (Role::Node(id), Some(port)) => {
                workspace.connect(source_for(&source, &port), id, &port)
            }
            (Role::Node(id), None) => {
                let mut ports = Vec::new();
                for port in card.wirable_ports() {
                    let refusal = workspace
                        .check_wire(source_for(&source, port), id, port)
                        .err();
                    ports.push(PortChoice {
                        name: port.clone(),
                        refusal,
                    });
                }
                let node = id.clone();
                self.open_menu(Menu::Ports {
                    source,
                    node,
                    ports,
                });
            }
            (Role::Outputs, name) => {
                let wanted = source.rsplit(['.', '$']).next().unwrap_or_default();
                let name = name.unwrap_or_else(|| {
                    free_name(wanted, |name| workspace.graph().outputs.contains_key(name)).into()
                });
                workspace.change(|edit| edit.set_output(&name, &source));
            }
        }
    }

    pub(crate) fn open_palette(&mut self) {
        self.open_menu(Menu::Palette(None));
    }

    /// Whether a menu is open, which then has the keyboard.
    pub(crate) fn takes_key(&mut self, event: &egui::Event) -> bool {
        if let (Some(_), egui::Event::Text(text)) = (&self.menu, event) {
            self.palette.type_ahead(text);
        }
        self.menu.is_some()
    }

    fn open_menu(&mut self, menu: Menu) {
        self.palette = Palette::focused();
        self.menu = Some((self.place_for_new_nodes(), menu));
    }

    pub(super) fn show_menu(&mut self, ui: &Ui, workspace: &mut Workspace, view: TSTransform) {
        let Some((at, menu)) = self.menu.take() else {
            return;
        };
        let area = egui::Area::new(Id::new(("canvas menu", std::mem::discriminant(&menu))))
            .order(egui::Order::Foreground)
            .fixed_pos(view * at);
        let shown = area.show(ui.ctx(), |ui| {
            let frame = egui::Frame::menu(ui.style());
            frame
                .show(ui, |ui| self.ask(ui, workspace, &menu, at))
                .inner
        });
        let is_dismissed = ui.input(|input| {
            let press = input.pointer.press_origin();
            let is_outside = press.is_some_and(|at| !shown.response.rect.contains(at));
            input.key_pressed(Key::Escape) || input.pointer.any_pressed() && is_outside
        });
        if shown.inner.is_none() && !is_dismissed {
            self.menu = Some((at, menu));
        }
    }

    /// Shows a menu's contents, and gives `Some` once it has acted on a choice.
    fn ask(&mut self, ui: &mut Ui, workspace: &mut Workspace, menu: &Menu, at: Pos2) -> Option<()> {
        match menu {
            Menu::Palette(wire) => {
                ui.set_width(220.0);
                ui.set_height(320.0);
                let type_name = self.palette.show(ui, workspace)?;
                self.add_node(workspace, &type_name, at, wire.clone());
            }
            Menu::Ports {
                source,
                node,
                ports,
            } => {
                ui.weak(format!("Wire {source} to"));
                let port = choose_port(ui, ports)?;
                let card = self.cards.iter().position(|card| card.id() == Some(node))?;
                self.connect(workspace, source.clone(), NodeId(card), Some(port));
            }
        }
        Some(())
    }
}

/// The `*` wire reads a whole node, and not one of its outputs.
fn source_for<'a>(source: &'a str, port: &str) -> &'a str {
    match source.split_once('.') {
        Some((node, _)) if port == "*" => node,
        _ => source,
    }
}

fn choose_port(ui: &mut Ui, ports: &[PortChoice]) -> Option<Name> {
    let mut chosen = None;
    for port in ports {
        let label = if port.name == "*" {
            "all by name"
        } else {
            port.name.as_str()
        };
        let button = Button::new(label).frame_when_inactive(false);
        let response = ui.add_enabled(port.refusal.is_none(), button);
        if let Some(refusal) = &port.refusal {
            response.on_disabled_hover_text(theme::explain(refusal));
        } else if response.clicked() {
            chosen = Some(port.name.clone());
        }
    }
    chosen
}
