//! Selecting cards, by a click or a box, and dragging them.

use super::Canvas;
use crate::commands::{Command, NODE_MENU};
use crate::theme;
use crate::workspace::Workspace;
use egui::emath::TSTransform;
use egui::{Context, PointerButton, Rect, Response, Stroke, StrokeKind, Ui};
use egui_snarl::NodeId;
use texgraph::Name;

/// A press this near to a card may be on one of its pins.
const PIN_REACH: f32 = 8.0;

impl Canvas {
    pub(super) fn select_by_marquee(
        &mut self,
        ui: &Ui,
        background: &Response,
        workspace: &mut Workspace,
        view: TSTransform,
    ) {
        let pointer = ui.input(|input| input.pointer.clone());
        let adds = adds_to_selection(ui.ctx());
        if background.clicked() && !adds {
            workspace.selection.clear();
        }

        // With Shift down, the snarl takes the background's drags for itself.
        let is_near_card = |at| {
            self.areas
                .iter()
                .any(|area| area.expand(PIN_REACH).contains(at))
        };
        let is_shift_press = ui.input(|input| input.modifiers.shift)
            && pointer.primary_pressed()
            && self.pointer.is_some_and(|at| !is_near_card(at));
        if background.drag_started_by(PointerButton::Primary) || is_shift_press {
            self.marquee_start = pointer.press_origin().map(|at| view.inverse() * at);
        }
        let (Some(start), Some(end)) = (self.marquee_start, pointer.latest_pos()) else {
            return;
        };
        let marquee = Rect::from_two_pos(start, view.inverse() * end);
        if pointer.primary_down() {
            paint_marquee(ui, background, marquee, view);
            return;
        }

        // The button is up, so what the box touches is selected.
        self.marquee_start = None;
        if !adds {
            workspace.selection.clear();
        }
        for (card, area) in self.cards.iter().zip(&self.areas) {
            if let Some(id) = card.id()
                && area.intersects(marquee)
            {
                workspace.selection.retain(|other| other != id);
                workspace.selection.push(id.clone());
            }
        }
    }

    /// Acts on what the pointer did to a card in this frame.
    pub(super) fn handle_card(
        &mut self,
        card: NodeId,
        response: &Response,
        workspace: &mut Workspace,
        commands: &mut Vec<Command>,
    ) {
        let id = self.card(card).id();
        select_by_click(id, response, &mut workspace.selection);
        if response.double_clicked() && !adds_to_selection(&response.ctx) {
            commands.push(Command::Enter);
        }
        if id.is_some() {
            response.context_menu(|ui| Command::menu(NODE_MENU, ui, workspace, commands));
        }
        if response.dragged_by(PointerButton::Primary)
            || response.drag_stopped_by(PointerButton::Primary)
        {
            self.drag(card, response, workspace);
        }
    }

    /// Moves a card, and the selection with it if it is a node. The document changes only at the
    /// drop, so that a whole drag is one step.
    fn drag(&mut self, grabbed: NodeId, response: &Response, workspace: &mut Workspace) {
        let is_node = self.card(grabbed).id().is_some();
        let is_dropped = response.drag_stopped_by(PointerButton::Primary);
        let is_kept_in_file = is_node && workspace.is_editable();
        for (index, (card, area)) in self.cards.iter().zip(&mut self.areas).enumerate() {
            let is_selected = card.id().is_some_and(|id| workspace.selection.contains(id));
            let moves = NodeId(index) == grabbed || is_node && is_selected;
            if !moves {
                continue;
            }
            let mut corner = area.min + response.drag_delta();
            if is_dropped {
                corner = corner.round();
            }
            *area = Rect::from_min_size(corner, area.size());
            if !is_kept_in_file {
                let places = self.places.entry(workspace.scope()).or_default();
                places.insert(card.role.clone(), corner);
            }
        }
        response.ctx.request_repaint();
        if is_dropped && is_kept_in_file {
            self.save_places(workspace);
        }
    }
}

fn adds_to_selection(context: &Context) -> bool {
    context.input(|input| input.modifiers.shift || input.modifiers.command)
}

/// `id` is `None` for the cards of the graph's inputs and outputs, which cannot be selected.
fn select_by_click(id: Option<&Name>, response: &Response, selection: &mut Vec<Name>) {
    let was_selected = id.is_some_and(|id| selection.contains(id));
    // Grabbing one of several selected cards keeps them all, for the drag or the menu to act on.
    let is_grabbed =
        response.drag_started_by(PointerButton::Primary) || response.secondary_clicked();
    let selects = response.clicked() || is_grabbed && !was_selected;
    if !selects {
        return;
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
}

fn paint_marquee(ui: &Ui, background: &Response, marquee: Rect, view: TSTransform) {
    let painter = ui.ctx().layer_painter(background.layer_id);
    let painter = painter.with_clip_rect(view.inverse() * ui.clip_rect());
    let fill = theme::ACCENT.gamma_multiply(0.08);
    let stroke = Stroke::new(1.0 / view.scaling, theme::ACCENT);
    painter.rect(marquee, 0.0, fill, stroke, StrokeKind::Inside);
}
