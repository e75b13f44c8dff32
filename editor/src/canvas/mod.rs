//! The canvas: the graph as cards and wires, to move about, select, drag and rewire.
//!
//! The document is the only truth, and each frame goes one way round it:
//!
//! 1. [`Canvas::refresh`] turns the graph into cards, if it has changed, and finds each an area.
//! 2. It is painted from the back: background, notes, cards, wires, overlays. Painting changes nothing,
//!    and only notes what the pointer does to each part.
//! 3. What was noted becomes edits of the document, which the next frame shows.
//!
//! So undo, a reload and an edit in the inspector need no code here. The canvas itself keeps only
//! what a file does not say: the view, and the places of cards that have no `at`.
//!
//! A drag changes the cards alone, and reaches the document when it is dropped.
//!
//! `cards` and `areas` run in step: the graph's inputs, each node in order, then its outputs. Places
//! are in the graph's space, which a *view* maps to the screen and a [`Pen`] paints in.

mod align;
mod arrange;
mod arrivals;
mod cards;
mod clipboard;
mod drawing;
mod face;
mod find;
mod held;
mod insertion;
mod label;
mod layout;
mod marks;
mod menus;
mod minimap;
mod navigation;
mod notes;
mod parts;
mod pen;
mod places;
mod reroutes;
mod selection;
mod thumbnail;
mod wires;
mod wiring;

pub(crate) use align::Alignment;
pub(crate) use reroutes::follow_wires;

use crate::commands::Command;
use crate::palette::Palette;
use crate::pictures::Pictures;
use crate::search_field::SearchField;
use crate::workspace::{Scope, Workspace};
use cards::{Card, CardId, InPin, OutPin, Pin, PinId, Role};
use drawing::CLICK_AND_DRAG;
use egui::emath::TSTransform;
use egui::{Id, Pos2, Rect, Ui};
use held::HeldWire;
use insertion::Insertion;
use menus::Menu;
use notes::Notes;
use pen::Pen;
use std::collections::HashMap;
use texgraph::Name;

#[derive(Default)]
pub(crate) struct Canvas {
    /// The revision and the instance that the cards show.
    built_for: Option<(u64, Vec<Name>)>,
    cards: Vec<Card>,
    areas: Vec<Rect>,
    notes: Notes,
    /// The places that the file does not give. Looking at a file must not change it, so they are
    /// kept here.
    places: HashMap<Scope, HashMap<Role, Pos2>>,
    /// From the graph's space to the panel's, for each instance that has been seen.
    views: HashMap<Vec<Name>, TSTransform>,
    to_frame: Option<Vec<Name>>,
    reveals_selection: bool,
    /// `None` while it is off the canvas, or over something that covers it.
    pointer: Option<Pos2>,
    /// The middle of what is in view.
    middle: Pos2,
    size_in_view: egui::Vec2,
    /// Where the drag of a selection box began.
    marquee_start: Option<Pos2>,
    /// Whether a card, a wire or a reroute point is being dragged. The cards stay as they are until
    /// it is dropped.
    is_dragging: bool,
    held: Option<HeldWire>,
    insertion: Insertion,
    menu: Option<(Pos2, Menu)>,
    palette: Palette,
    finder: SearchField,
    hides_minimap: bool,
}

impl Canvas {
    pub(crate) fn show(
        &mut self,
        ui: &mut Ui,
        workspace: &mut Workspace,
        pictures: &Pictures,
        commands: &mut Vec<Command>,
    ) {
        let panel = ui.available_rect_before_wrap();
        self.notes.follow_selection(workspace);
        self.follow_document(ui, workspace, panel);
        let view_in_panel = self.update_view(workspace, panel.size());
        let view = TSTransform::from_translation(panel.min.to_vec2()) * view_in_panel;
        let zoom = view.scaling;

        // A menu's answer may change the graph, which must be drawn as it is now.
        self.show_menu(ui, workspace, view);
        self.follow_document(ui, workspace, panel);
        self.pointer = pointer_over(ui, panel).map(|at| view.inverse() * at);
        self.middle = view.inverse() * panel.center();
        self.size_in_view = panel.size() / zoom;

        // Paint, and note what the pointer does. What comes later is on top, for both.
        ui.shrink_clip_rect(panel);
        ui.advance_cursor_after_rect(panel);
        let painter = ui.painter().clone();
        let pen = &Pen { painter, view };
        let background = ui.interact(panel, Id::new("canvas"), CLICK_AND_DRAG);
        drawing::paint_background(pen);
        let notes = self.notes.show(ui, pen);
        let behind_cards = pen.painter.add(egui::Shape::Noop);
        let selected = self.cards_among(&workspace.selection);
        let touched = self.show_cards(ui, pen, &selected, pictures);
        let is_on_background = background.hovered() && !background.dragged();
        let wire = is_on_background
            .then(|| self.wire_under_pointer(zoom))
            .flatten();
        let hovered = wire.map(|stretch| stretch.wire);
        self.paint_wires(pen, behind_cards, &selected, hovered);
        let reroutes = self.show_reroutes(ui, pen);
        if let Some(pointer) = ui.input(|input| input.pointer.latest_pos()) {
            self.paint_held_wire(pen, view.inverse() * pointer);
        }
        self.notes.show_typing(ui, pen, workspace);
        self.show_minimap(ui, pen, &selected, &workspace.instance);

        // Act on it.
        self.pan_and_zoom(ui, &workspace.instance);
        self.select_by_marquee(ui, &background, workspace, pen);
        self.handle_background(&background, wire, workspace);
        for touch in &notes {
            self.handle_note(touch, workspace, zoom);
        }
        for (card, response) in &touched.cards {
            self.click_card(*card, response, workspace, commands);
            self.drag_card(ui, *card, response, workspace, zoom);
        }
        for (pin, response) in &touched.pins {
            self.handle_pin(*pin, response, workspace);
        }
        for (reroute, response) in &reroutes {
            self.handle_reroute(*reroute, response, workspace, zoom);
        }
        if ui.input(|input| input.pointer.primary_released()) {
            self.drop_wire(workspace, zoom);
        }
        self.receive_dragged_type(ui, pen, workspace);
        self.note_end_of_drag(ui);
    }

    /// Refreshes the cards, unless one of them or a control in another panel is being dragged.
    ///
    /// A slider changes the document in every frame, but no card's shape or wires. Making hundreds
    /// of cards afresh for that would take much of the frame, so only their values follow it.
    fn follow_document(&mut self, ui: &Ui, workspace: &Workspace, panel: Rect) {
        let press = ui.input(|input| input.pointer.press_origin());
        let is_sliding = workspace.is_dragging && press.is_some_and(|at| !panel.contains(at));
        if is_sliding && self.built_for.is_some() {
            cards::update_values(&mut self.cards, workspace);
        } else if !self.is_dragging {
            self.refresh(workspace);
        }
    }

    /// Once a drag is over, the cards are made afresh. That takes back one which Escape has ended.
    fn note_end_of_drag(&mut self, ui: &Ui) {
        if ui.ctx().dragged_id().is_some() {
            return;
        }
        self.insertion = Insertion::default();
        if std::mem::take(&mut self.is_dragging) {
            self.held = None;
            self.built_for = None;
            ui.ctx().request_repaint();
        }
    }

    /// Takes up diagnostics that have come since the graph was compiled.
    pub(crate) fn update_badges(&mut self, workspace: &Workspace) {
        cards::add_diagnostics(&mut self.cards, workspace);
    }

    fn card(&self, id: CardId) -> &Card {
        &self.cards[id.0]
    }

    /// The topmost, where several overlap.
    fn card_under_pointer(&self) -> Option<CardId> {
        let pointer = self.pointer?;
        let topmost = self.areas.iter().rposition(|area| area.contains(pointer));
        topmost.map(CardId)
    }

    fn input(&self, pin: InPin) -> &Pin {
        &self.card(pin.card).inputs[pin.input]
    }

    fn pins_of(&self, card: CardId) -> impl Iterator<Item = PinId> + use<> {
        let inputs = 0..self.card(card).inputs.len();
        let outputs = 0..self.card(card).outputs.len();
        let inputs = inputs.map(move |input| PinId::In(InPin { card, input }));
        inputs.chain(outputs.map(move |output| PinId::Out(OutPin { card, output })))
    }

    fn place_of(&self, pin: PinId) -> Pos2 {
        let face = &self.card(pin.card()).face;
        let area = self.areas[pin.card().0];
        match pin {
            PinId::In(pin) => face.input_pin(area, pin.input),
            PinId::Out(pin) => face.output_pin(area, pin.output),
        }
    }

    fn label_of(&self, pin: PinId) -> &label::Label {
        let face = &self.card(pin.card()).face;
        match pin {
            PinId::In(pin) => &face.inputs[pin.input],
            PinId::Out(pin) => &face.outputs[pin.output],
        }
    }
}

/// The pointer's place on the screen, if it is over the panel and no menu or dialog is between.
fn pointer_over(ui: &Ui, panel: Rect) -> Option<Pos2> {
    let pointer = ui.input(|input| input.pointer.latest_pos())?;
    let layer = ui.ctx().layer_id_at(pointer);
    let is_covered = layer.is_some_and(|layer| layer.order != egui::Order::Background);
    (panel.contains(pointer) && !is_covered).then_some(pointer)
}

/// `wanted`, with a number if that is taken.
pub(crate) fn free_name(wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{wanted}_{number}"));
    [wanted.to_owned()]
        .into_iter()
        .chain(numbered)
        .find(|name| !is_taken(name))
        .unwrap_or_default()
}
