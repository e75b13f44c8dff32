//! Dropping a node on a wire, which then runs through it.
//!
//! A wire lights up only once the edit has been tried on a copy of the document, so the light never
//! promises what the drop would refuse.

use super::cards::{CardId, InPin, Role, TITLE_HEIGHT, WIDTH};
use super::pen::Pen;
use super::wires::Stretch;
use super::wiring::End;
use super::{Canvas, reroutes};
use crate::palette::DraggedType;
use crate::theme;
use crate::workspace::Workspace;
use egui::{Align, Color32, DragAndDrop, Pos2, Rect, Stroke, Ui, vec2};
use std::collections::HashMap;
use texgraph::{Diagnostic, Edit, Name};

/// How far below a thumbnail the first pins are.
const FIRST_PIN_DEPTH: f32 = 11.0;

/// What is known of the wires that the node being dragged has passed over.
#[derive(Default)]
pub(super) struct Insertion {
    /// The wire that it is on now, if that would take it.
    target: Option<Stretch>,
    /// A trial compiles the graph, so each wire is tried once in a drag.
    verdicts: HashMap<InPin, bool>,
}

impl Insertion {
    pub(super) fn accepting_wire(&self) -> Option<InPin> {
        self.target.map(|stretch| stretch.wire)
    }
}

/// What is being dragged.
#[derive(Clone, Copy)]
enum Dragged<'a> {
    Node(&'a Name),
    Type(&'a str),
}

impl Dragged<'_> {
    /// Its id, once it is a node of the graph.
    fn add(self, edit: &mut Edit) -> Result<Name, Diagnostic> {
        match self {
            Self::Node(id) => Ok(id.clone()),
            Self::Type(type_name) => edit.add_node(type_name),
        }
    }
}

impl Canvas {
    /// Looks for a wire under a card that is being dragged alone. A node that is joined to others
    /// is only being moved.
    pub(super) fn aim_card(&mut self, ui: &Ui, workspace: &mut Workspace, card: CardId) {
        let is_joined = self.wires().any(|(from, to)| {
            from.card == card || to.card == card && self.card(from.card).role != Role::Inputs
        });
        if let Some(id) = self.card(card).id().cloned()
            && !is_joined
        {
            self.aim(ui, workspace, Dragged::Node(&id), self.areas[card.0]);
        }
    }

    fn aim(&mut self, ui: &Ui, workspace: &mut Workspace, dragged: Dragged, area: Rect) {
        self.insertion.target = None;
        let is_declined = ui.input(|input| input.modifiers.alt);
        let Some(pointer) = self.pointer.filter(|_| !is_declined) else {
            return;
        };
        let is_own = |to: InPin| match dragged {
            Dragged::Node(id) => self.card(to.card).id() == Some(id),
            Dragged::Type(_) => false,
        };
        let Some(stretch) = self.nearest_wire(pointer, area, |_, to| !is_own(to)) else {
            return;
        };
        let Some(end) = self.end_at(stretch.wire) else {
            return;
        };
        let verdict = self.insertion.verdicts.entry(stretch.wire);
        if *verdict.or_insert_with(|| would_insert(workspace, dragged, &end)) {
            self.insertion.target = Some(stretch);
        }
    }

    /// Puts a node whose corner is at `corner` into the wire that is lit, if one is. The reroute
    /// points stay where they are, on either side of it.
    pub(super) fn insert(
        &self,
        edit: &mut Edit,
        id: &Name,
        corner: Pos2,
    ) -> Result<(), Diagnostic> {
        let Some(stretch) = self.insertion.target else {
            return Ok(());
        };
        let Some(end) = self.end_at(stretch.wire) else {
            return Ok(());
        };
        let entry = End {
            node: Some(id.clone()),
            port: edit.insert_into_wire(id, end.as_wire_end())?,
        };
        let points: Vec<Pos2> = self.reroute_points(stretch.wire).collect();
        let (before, after) = points.split_at(stretch.position.min(points.len()));
        let anchor_after = match end.node {
            Some(_) => self.areas[stretch.wire.card.0].min,
            None => corner,
        };
        reroutes::write(edit, &entry, &reroutes::offsets(before, corner))?;
        reroutes::write(edit, &end, &reroutes::offsets(after, anchor_after))
    }

    /// Shows where an entry of the palette that is being dragged would go, and adds it there once
    /// it is let go.
    pub(super) fn receive_dragged_type(&mut self, ui: &Ui, pen: &Pen, workspace: &mut Workspace) {
        let Some(dragged) = DragAndDrop::payload::<DraggedType>(ui.ctx()) else {
            return;
        };
        let type_name = dragged.0.as_str();
        let Some(pointer) = self.pointer else {
            self.insertion.target = None;
            return;
        };
        let mut title = Rect::from_center_size(pointer.round(), vec2(WIDTH, TITLE_HEIGHT));
        let card_under = |title: Rect| title.with_max_y(title.bottom() + WIDTH);
        if workspace.is_editable() {
            self.aim(ui, workspace, Dragged::Type(type_name), card_under(title));
        }
        // On a wire, the card rises to bring its first pins to the pointer.
        let wire_under_pointer = self.nearest_wire(pointer, title, |_, _| true);
        if self.insertion.target.is_some() && wire_under_pointer.is_some() {
            title = title.translate(vec2(0.0, -(TITLE_HEIGHT / 2.0 + WIDTH + FIRST_PIN_DEPTH)));
        }
        let area = card_under(title);

        if !ui.input(|input| input.pointer.any_released()) {
            let colour = theme::of_type(workspace.file(), type_name);
            pen.fill(area, 5.0, theme::WELL.gamma_multiply(0.5));
            pen.fill(title, 5.0, colour.gamma_multiply(0.8));
            pen.outline(area, 5.0, Stroke::new(1.0, theme::FAINT));
            let text = title.shrink(6.0);
            pen.write(text, Align::Center, type_name, 14.0, Color32::WHITE);
            return;
        }
        let added = workspace.change(|edit| {
            let id = self.add_at(edit, area.min, |edit| edit.add_node(type_name))?;
            self.insert(edit, &id, area.min)?;
            Ok(id)
        });
        if let Some(id) = added {
            workspace.selection = vec![id];
        }
    }
}

fn would_insert(workspace: &mut Workspace, dragged: Dragged, end: &End) -> bool {
    let scope = workspace.scope();
    let mut copy = workspace.document.clone();
    let trial = copy.edit(&mut workspace.session, |edit| {
        edit.enter(scope.subgraph())?;
        let id = dragged.add(edit)?;
        edit.insert_into_wire(&id, end.as_wire_end())
    });
    trial.is_ok()
}
