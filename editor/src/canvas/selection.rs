//! Selecting cards, by a click or a box, and dragging them.

use super::Canvas;
use super::cards::CardId;
use super::parts::Parts;
use super::pen::Pen;
use crate::commands::{Command, NODE_MENU};
use crate::workspace::Workspace;
use crate::{meta, theme};
use egui::{Context, PointerButton, Rect, Response, Stroke, Ui, Vec2};
use texgraph::Name;

impl Canvas {
    pub(super) fn select_by_marquee(
        &mut self,
        ui: &Ui,
        background: &Response,
        workspace: &mut Workspace,
        pen: &Pen,
    ) {
        let view = pen.view;
        let pointer = ui.input(|input| input.pointer.clone());
        let adds = adds_to_selection(ui.ctx());
        if background.clicked() && !adds {
            self.select_parts(Parts::default(), workspace);
        }
        if ui.input(|input| input.key_pressed(egui::Key::Escape)) {
            self.marquee_start = None;
        } else if background.drag_started_by(PointerButton::Primary) {
            self.marquee_start = pointer.press_origin().map(|at| view.inverse() * at);
        }
        let (Some(start), Some(end)) = (self.marquee_start, pointer.latest_pos()) else {
            return;
        };
        let marquee = Rect::from_two_pos(start, view.inverse() * end);
        if pointer.primary_down() {
            pen.fill(marquee, 0.0, theme::ACCENT.gamma_multiply(0.08));
            pen.outline(marquee, 0.0, Stroke::new(1.0, theme::ACCENT));
            return;
        }

        // The button is up, so the cards that the box touches are selected, and the notes within it.
        self.marquee_start = None;
        let is_touched = |card: &usize| self.areas[*card].intersects(marquee);
        let mut parts = Parts {
            cards: (0..self.cards.len()).filter(is_touched).collect(),
            notes: self.notes.within(marquee).collect(),
        };
        if adds {
            parts.add(self.selected_parts(workspace));
        }
        self.select_parts(parts, workspace);
    }

    /// Acts on the clicks that a card had in this frame.
    pub(super) fn click_card(
        &mut self,
        card: CardId,
        response: &Response,
        workspace: &mut Workspace,
        commands: &mut Vec<Command>,
    ) {
        let id = self.cards[card.0].id();
        if select_by_click(id, response, &mut workspace.selection) {
            let mut notes = std::mem::take(&mut self.notes.selected);
            if !adds_to_selection(&response.ctx) {
                notes.clear();
            }
            self.notes.select(notes, workspace);
        }
        if response.double_clicked() && !adds_to_selection(&response.ctx) {
            commands.push(Command::Enter);
        }
        if id.is_some() {
            response.context_menu(|ui| Command::menu(NODE_MENU, ui, workspace, commands));
        }
    }

    /// Moves a card that is being dragged, and the selection with it if it is a node. The document
    /// changes only at the drop, so that a whole drag is one step.
    pub(super) fn drag_card(
        &mut self,
        ui: &Ui,
        grabbed: CardId,
        response: &Response,
        workspace: &mut Workspace,
        zoom: f32,
    ) {
        let is_dropped = response.drag_stopped_by(PointerButton::Primary);
        if !is_dropped && !response.dragged_by(PointerButton::Primary) {
            return;
        }
        self.is_dragging = true;
        let node = self.card(grabbed).id().cloned();
        let mut moving = match node {
            Some(_) => self.selected_parts(workspace),
            None => Parts::default(),
        };
        moving.add(Parts {
            cards: vec![grabbed.0],
            notes: Vec::new(),
        });
        self.shift(&moving, drag_movement(response) / zoom);
        if is_dropped {
            self.settle(&moving);
        }
        ui.ctx().request_repaint();

        let has_room = node.is_some() || meta::has_room(&workspace.graph().meta);
        if !has_room || !workspace.is_editable() {
            let places = self.places.entry(workspace.scope()).or_default();
            for &card in &moving.cards {
                places.insert(self.cards[card].role.clone(), self.areas[card].min);
            }
            return;
        }
        if node.is_some() && workspace.only_selected() == node {
            self.aim_card(ui, workspace, grabbed);
        }
        if is_dropped {
            workspace.change(|edit| {
                self.write_moved(edit, &moving)?;
                match &node {
                    Some(id) => self.insert(edit, id, self.areas[grabbed.0].min),
                    None => Ok(()),
                }
            });
        }
    }
}

/// How far a drag has gone on the screen in this frame. Its first frame makes up for the way that
/// the pointer went while it could still have been a click.
pub(super) fn drag_movement(response: &Response) -> Vec2 {
    match response.total_drag_delta() {
        Some(whole_way) if response.drag_started() => whole_way,
        // A quick drag may move and end within one frame.
        _ if response.drag_stopped() => response.ctx.input(|input| input.pointer.delta()),
        _ => response.drag_delta(),
    }
}

pub(super) fn adds_to_selection(context: &Context) -> bool {
    context.input(|input| input.modifiers.shift || input.modifiers.command)
}

/// Says whether there was a click that selects. `id` is `None` for the cards of the graph's inputs
/// and outputs, which cannot be selected.
fn select_by_click(id: Option<&Name>, response: &Response, selection: &mut Vec<Name>) -> bool {
    let was_selected = id.is_some_and(|id| selection.contains(id));
    // Grabbing one of several selected cards keeps them all, for the drag or the menu to act on.
    let is_grabbed =
        response.drag_started_by(PointerButton::Primary) || response.secondary_clicked();
    let selects = response.clicked() || is_grabbed && !was_selected;
    if !selects {
        return false;
    }
    let adds = adds_to_selection(&response.ctx);
    if !adds {
        selection.clear();
    }
    match id {
        Some(id) if adds && was_selected => selection.retain(|other| other != id),
        Some(id) => selection.push(id.clone()),
        None => {}
    }
    response.ctx.request_repaint();
    true
}
