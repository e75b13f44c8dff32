//! The menus that open on the canvas, to ask for a type of node or for a port.

use super::Canvas;
use super::cards::{CardId, OutPin, PinId};
use super::find::Findable;
use super::wiring::{self, End, Loose};
use crate::palette::Palette;
use crate::theme;
use crate::workspace::Workspace;
use egui::emath::TSTransform;
use egui::{Button, Id, Key, Pos2, Ui};
use texgraph::{Diagnostic, Name, Node, OpenWire};

pub(super) enum Menu {
    /// Asks for a type of node to add, perhaps on the end of a wire.
    Palette(Option<Loose>),
    /// Asks for the type that a node is to have instead.
    Replace(Name),
    /// Asks which of these to go to.
    Find(Vec<Findable>),
    /// Asks where a source is to lead.
    Ports {
        source: String,
        choices: Vec<Choice>,
        /// Where the wire ends until then, if it was picked up.
        taken_from: Option<End>,
    },
}

pub(super) struct Choice {
    pub(super) end: End,
    pub(super) label: String,
    pub(super) note: String,
    /// Why it would not take the wire.
    pub(super) refusal: Option<Diagnostic>,
}

impl Canvas {
    pub(crate) fn open_palette(&mut self) {
        self.open_menu(Menu::Palette(None));
    }

    pub(crate) fn ask_for_other_type(&mut self, node: Name) {
        self.open_menu(Menu::Replace(node));
    }

    /// Whether a menu or a note's field is open, which then has the keyboard.
    pub(crate) fn takes_key(&mut self, event: &egui::Event) -> bool {
        if let (Some(_), egui::Event::Text(text)) = (&self.menu, event) {
            self.palette.type_ahead(text);
            self.finder.type_ahead(text);
        }
        self.menu.is_some() || self.notes.takes_key(event)
    }

    pub(super) fn open_menu(&mut self, menu: Menu) {
        let wire = match &menu {
            Menu::Palette(Some(loose)) => self.open_wire(loose),
            _ => None,
        };
        self.palette = Palette::focused().for_wire(wire);
        self.menu = Some((self.place_for_new_nodes(), menu));
    }

    /// What a loose wire carries or needs, if that is known.
    fn open_wire(&self, loose: &Loose) -> Option<OpenWire> {
        let mut pins = (0..self.cards.len()).flat_map(|card| self.pins_of(CardId(card)));
        pins.find_map(|pin| match (pin, loose) {
            (PinId::Out(OutPin { card, output }), Loose::From(source)) => {
                let card = self.card(card);
                let is_it = card.source(output).as_ref() == Some(source);
                card.outputs[output]
                    .kind
                    .filter(|_| is_it)
                    .map(OpenWire::From)
            }
            (PinId::In(pin), Loose::To(end)) if self.end_at(pin).as_ref() == Some(end) => {
                self.input(pin).takes.map(OpenWire::To)
            }
            _ => None,
        })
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
                let type_name = self.choose_type(ui, workspace, None)?;
                self.add_node(workspace, &type_name, at, wire.clone());
            }
            Menu::Replace(node) => {
                let heading = format!("Replace {node} with");
                let type_name = self.choose_type(ui, workspace, Some(heading))?;
                self.replace_type(workspace, node, &type_name);
            }
            Menu::Find(all) => self.find(ui, workspace, all)?,
            Menu::Ports {
                source,
                choices,
                taken_from,
            } => {
                ui.weak(format!("Wire {source} to"));
                let end = choose_end(ui, choices)?;
                wiring::connect(workspace, source, end, taken_from.as_ref());
            }
        }
        Some(())
    }

    fn choose_type(
        &mut self,
        ui: &mut Ui,
        workspace: &Workspace,
        heading: Option<String>,
    ) -> Option<String> {
        ui.set_width(220.0);
        ui.set_height(320.0);
        if let Some(heading) = heading {
            ui.weak(heading);
        }
        self.palette.show(ui, workspace)
    }

    /// Gives a node another type where it stands, and says what did not fit.
    fn replace_type(&self, workspace: &mut Workspace, id: &Name, type_name: &str) {
        let replaced = workspace.change(|edit| {
            self.write_places(edit);
            let old = edit.node_mut(id)?.clone();
            let id = edit.replace_type(id, type_name)?;
            let lost = lost_between(&old, edit.node_mut(&id)?);
            Ok((id, lost))
        });
        let Some((id, lost)) = replaced else { return };
        workspace.selection = vec![id];
        if !lost.is_empty() {
            let lost = lost.join(", ");
            workspace.say(format!("{type_name} has no place for {lost}"));
        }
    }
}

/// The wires and values that a node has lost, in words.
fn lost_between(old: &Node, new: &Node) -> Vec<String> {
    let mut lost = Vec::new();
    for (port, source) in &old.wires {
        if !port.ends_with('*') && new.wires.values().all(|kept| kept != source) {
            lost.push(format!("the wire from `{source}`"));
        }
    }
    for key in old.values.keys() {
        if !new.values.contains_key(key) {
            lost.push(format!("`{key}`"));
        }
    }
    lost
}

fn choose_end<'a>(ui: &mut Ui, choices: &'a [Choice]) -> Option<&'a End> {
    let mut chosen = None;
    ui.set_width(220.0);
    ui.spacing_mut().item_spacing.y = 1.0;
    let list = egui::ScrollArea::vertical().min_scrolled_height(420.0);
    list.max_height(420.0).show(ui, |ui| {
        for choice in choices {
            let button = Button::new(&choice.label)
                .shortcut_text(&choice.note)
                .min_size(egui::vec2(ui.available_width(), 0.0))
                .frame_when_inactive(false);
            let response = ui.add_enabled(choice.refusal.is_none(), button);
            let response = theme::named(response, &choice.label);
            if let Some(refusal) = &choice.refusal {
                response.on_disabled_hover_text(theme::explain(refusal));
            } else if response.clicked() {
                chosen = Some(&choice.end);
            }
        }
    });
    chosen
}
