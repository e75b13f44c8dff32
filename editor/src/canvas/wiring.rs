//! Making, moving and removing wires.

use super::cards::{CardId, InPin, OutPin, PinId, Role};
use super::menus::{Choice, Menu};
use super::wires::Stretch;
use super::{Canvas, free_name, reroutes};
use crate::theme;
use crate::workspace::Workspace;
use egui::{PointerButton, Response};
use texgraph::{Diagnostic, Edit, Name, WireEnd};

/// A wire with one end in the air.
#[derive(Clone)]
pub(crate) enum Loose {
    From(String),
    To(End),
}

/// Where a wire ends, by names. Unlike a pin, it outlasts a refresh.
#[derive(Clone, PartialEq)]
pub(crate) struct End {
    /// `None` for one of the graph's outputs.
    pub(super) node: Option<Name>,
    pub(super) port: Name,
}

impl End {
    pub(super) fn as_wire_end(&self) -> WireEnd<'_> {
        match &self.node {
            Some(node) => WireEnd::Port(node, &self.port),
            None => WireEnd::Output(&self.port),
        }
    }

    /// Why it would not take a wire from a source, if it would not.
    pub(super) fn check(&self, workspace: &mut Workspace, source: &str) -> Result<(), Diagnostic> {
        match &self.node {
            Some(node) => workspace.check_wire(self.read(source), node, &self.port),
            None => Ok(()),
        }
    }

    pub(super) fn connect(&self, edit: &mut Edit, source: &str) -> Result<(), Diagnostic> {
        match &self.node {
            Some(node) => edit.connect(self.read(source), node, &self.port),
            None => edit.set_output(&self.port, source),
        }
    }

    fn disconnect(&self, edit: &mut Edit) -> Result<(), Diagnostic> {
        match &self.node {
            Some(node) => edit.disconnect(node, &self.port),
            None => edit.remove_output(&self.port),
        }
    }

    /// The `*` wire reads a whole node, and not one of its outputs.
    fn read<'a>(&self, source: &'a str) -> &'a str {
        match source.split_once('.') {
            Some((node, _)) if self.port.ends_with('*') => node,
            _ => source,
        }
    }
}

impl Canvas {
    /// Acts on what the pointer did to a pin in this frame.
    pub(super) fn handle_pin(
        &mut self,
        pin: PinId,
        response: &Response,
        workspace: &mut Workspace,
    ) {
        if response.drag_started_by(PointerButton::Primary) && workspace.is_editable() {
            self.hold_wire(pin);
        }
        if response.secondary_clicked() {
            let wires = self.wires();
            let own = wires.filter(|&(from, to)| pin == PinId::Out(from) || pin == PinId::In(to));
            let ends: Vec<InPin> = own.map(|(_, to)| to).collect();
            self.disconnect(workspace, &ends);
        }
    }

    /// Acts on a click of the background, which has a wire on it or none.
    pub(super) fn handle_background(
        &mut self,
        background: &Response,
        wire: Option<Stretch>,
        workspace: &mut Workspace,
    ) {
        match wire {
            Some(stretch) if background.double_clicked() => self.add_reroute(workspace, stretch),
            Some(stretch) if background.secondary_clicked() => {
                self.disconnect(workspace, &[stretch.wire])
            }
            None if background.secondary_clicked() && workspace.is_editable() => {
                self.open_palette()
            }
            _ => {}
        }
    }

    /// `None` for a spare pin.
    pub(super) fn end_at(&self, pin: InPin) -> Option<End> {
        Some(End {
            node: self.card(pin.card).id().cloned(),
            port: self.input(pin).name.clone()?,
        })
    }

    /// Removes some wires as one step.
    pub(super) fn disconnect(&self, workspace: &mut Workspace, wires: &[InPin]) {
        workspace.change(|edit| {
            for end in wires.iter().filter_map(|&pin| self.end_at(pin)) {
                end.disconnect(edit)?;
            }
            Ok(())
        });
    }

    /// A spare pin asks for a port, or makes a new output.
    pub(super) fn connect_pins(
        &mut self,
        workspace: &mut Workspace,
        from: OutPin,
        to: InPin,
        taken_from: Option<InPin>,
    ) {
        let Some(source) = self.card(from.card).source(from.output) else {
            return;
        };
        let end = match self.end_at(to) {
            Some(end) => end,
            None if self.card(to.card).role == Role::Outputs => new_output(workspace, &source),
            None => return self.ask_for_port(workspace, from, to.card, taken_from),
        };
        let taken_from = taken_from.and_then(|pin| self.end_at(pin));
        connect(workspace, &source, &end, taken_from.as_ref());
    }

    /// Opens a menu of the ports of a card that a wire could end at.
    pub(super) fn ask_for_port(
        &mut self,
        workspace: &mut Workspace,
        from: OutPin,
        card: CardId,
        taken_from: Option<InPin>,
    ) {
        let Some(source) = self.card(from.card).source(from.output) else {
            return;
        };
        let card = self.card(card);
        let mut choices = Vec::new();
        for port in card.wirable_ports() {
            let end = End {
                node: card.id().cloned(),
                port: port.clone(),
            };
            let pin = card
                .inputs
                .iter()
                .find(|pin| pin.name.as_ref() == Some(port));
            let replaced = pin.and_then(|pin| pin.source);
            choices.push(Choice {
                label: super::cards::port_text(port).into(),
                note: match replaced {
                    Some(old) => format!("replaces {}", self.card(old.card).title),
                    None => String::new(),
                },
                refusal: end.check(workspace, &source).err(),
                end,
            });
        }
        if card.role == Role::Outputs {
            let end = new_output(workspace, &source);
            choices.push(Choice {
                label: "a new output".into(),
                note: end.port.to_string(),
                refusal: None,
                end,
            });
        }
        if !choices.is_empty() {
            self.open_menu(Menu::Ports {
                source,
                choices,
                taken_from: taken_from.and_then(|pin| self.end_at(pin)),
            });
        }
    }

    /// Opens the palette, for a node to add on the end of a wire from a pin.
    pub(super) fn ask_for_node(&mut self, pin: PinId) {
        let wire = match pin {
            PinId::Out(from) => self.card(from.card).source(from.output).map(Loose::From),
            PinId::In(to) => self.end_at(to).map(Loose::To),
        };
        self.open_menu(Menu::Palette(wire));
    }
}

/// Makes a wire, or moves the one that was taken from another end, or says why not.
pub(super) fn connect(
    workspace: &mut Workspace,
    source: &str,
    end: &End,
    taken_from: Option<&End>,
) {
    if taken_from == Some(end) {
        return;
    }
    if let Err(error) = end.check(workspace, source) {
        return workspace.say_error(format!("No wire: {}", theme::explain(&error)));
    }
    workspace.change(|edit| {
        if let Some(origin) = taken_from {
            origin.disconnect(edit)?;
        }
        end.connect(edit, source)?;
        reroutes::write(edit, end, &[])
    });
}

/// An output that the graph does not have yet, named after its source.
fn new_output(workspace: &Workspace, source: &str) -> End {
    let wanted = source.rsplit(['.', '$']).next().unwrap_or_default();
    let name = free_name(wanted, |name| workspace.graph().outputs.contains_key(name));
    End {
        node: None,
        port: name.into(),
    }
}
