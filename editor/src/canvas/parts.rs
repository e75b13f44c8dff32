//! Cards and notes that are selected or moved together.

use super::Canvas;
use super::cards::InPin;
use super::places::write_side_place;
use crate::workspace::Workspace;
use egui::{Rect, Vec2};
use texgraph::{Diagnostic, Edit, Name};

/// Positions among the canvas's cards and among its notes, each there once.
#[derive(Default)]
pub(super) struct Parts {
    pub(super) cards: Vec<usize>,
    pub(super) notes: Vec<usize>,
}

impl Parts {
    pub(super) fn add(&mut self, more: Self) {
        for (own, more) in [(&mut self.cards, more.cards), (&mut self.notes, more.notes)] {
            own.extend(more);
            own.sort_unstable();
            own.dedup();
        }
    }
}

impl Canvas {
    pub(super) fn selected_parts(&self, workspace: &Workspace) -> Parts {
        self.with_selected_notes(&workspace.selection)
    }

    /// The cards of some nodes, and the notes that are selected.
    pub(super) fn with_selected_notes(&self, nodes: &[Name]) -> Parts {
        let is_selected = self.cards_among(nodes);
        Parts {
            cards: (0..self.cards.len())
                .filter(|&card| is_selected[card])
                .collect(),
            notes: self.notes.selected.clone(),
        }
    }

    pub(super) fn select_parts(&mut self, parts: Parts, workspace: &mut Workspace) {
        let ids = parts.cards.iter().filter_map(|&card| self.cards[card].id());
        workspace.selection = ids.cloned().collect();
        self.notes.select(parts.notes, workspace);
    }

    pub(crate) fn select_all(&mut self, workspace: &mut Workspace) {
        self.refresh(workspace);
        let cards = (0..self.cards.len()).collect();
        let notes = (0..self.notes.all.len()).collect();
        self.select_parts(Parts { cards, notes }, workspace);
    }

    /// `None` if there are none.
    pub(super) fn bounds_of_parts(&self, parts: &Parts) -> Option<Rect> {
        let cards = parts.cards.iter().map(|&card| self.areas[card]);
        let notes = parts.notes.iter().map(|&note| self.notes.all[note].area);
        cards.chain(notes).reduce(Rect::union)
    }

    /// Moves them on the canvas, and not yet in the document.
    pub(super) fn shift(&mut self, parts: &Parts, way: Vec2) {
        self.change_areas(parts, |area| area.translate(way));
        for wire in self.wires_left_by(parts) {
            self.shift_reroutes(wire, -way);
        }
    }

    /// Puts them on whole points, at the end of a drag.
    pub(super) fn settle(&mut self, parts: &Parts) {
        self.change_areas(parts, |area| {
            Rect::from_min_size(area.min.round(), area.size().round())
        });
    }

    pub(super) fn change_areas(&mut self, parts: &Parts, change: impl Fn(Rect) -> Rect) {
        for &card in &parts.cards {
            self.areas[card] = change(self.areas[card]);
        }
        for &note in &parts.notes {
            let area = &mut self.notes.all[note].area;
            *area = change(*area);
        }
    }

    /// Writes where they have been moved to.
    pub(super) fn write_moved(&self, edit: &mut Edit, parts: &Parts) -> Result<(), Diagnostic> {
        self.write_places(edit);
        for &card in &parts.cards {
            write_side_place(edit, &self.cards[card].role, Some(self.areas[card].min))?;
        }
        for wire in self.wires_left_by(parts) {
            self.write_reroutes(edit, wire)?;
        }
        self.notes.write(edit)
    }

    fn wires_left_by(&self, parts: &Parts) -> Vec<InPin> {
        let mut moves = vec![false; self.cards.len()];
        for &card in &parts.cards {
            moves[card] = true;
        }
        self.wires_left_behind(&moves)
    }
}
