//! Copying and pasting, with places, frames and comments.

use super::layout::COLUMN_PITCH;
use super::{Canvas, notes};
use crate::workspace::Workspace;
use egui::{Pos2, Rect, Vec2, pos2};
use texgraph::{Diagnostic, Graph};

/// From the originals to their duplicates.
const BESIDE: Vec2 = Vec2::splat(48.0);

impl Canvas {
    /// The selection as text, with the places that it has on the canvas.
    pub(crate) fn copy(&mut self, workspace: &mut Workspace) -> String {
        self.refresh(workspace);
        let scope = workspace.scope();
        // Copying must not change the document, so the places are written into a copy of it.
        let mut placed = workspace.document.clone();
        let written = placed.edit(&mut workspace.session, |edit| {
            edit.enter(scope.subgraph())
                .map(|edit| self.write_places(edit))
        });
        workspace.report(written);
        let nodes = placed.copy(scope.subgraph(), &workspace.selection);
        let with_notes = self.add_selected_notes(&nodes);
        workspace.report(with_notes).unwrap_or(nodes)
    }

    fn add_selected_notes(&self, text: &str) -> Result<String, Diagnostic> {
        let mut selected = Vec::new();
        for &note in &self.notes.selected {
            selected.push(self.notes.all[note].clone());
        }
        let mut graph = Graph::parse(text)?;
        notes::write(&mut graph.meta, &selected)?;
        Ok(graph.to_ron())
    }

    /// Pastes with the top left corner at a place, or else just beside the originals.
    pub(crate) fn paste(&mut self, workspace: &mut Workspace, text: &str, at: Option<Pos2>) {
        self.refresh(workspace);
        let pasted = workspace.change(|edit| {
            self.write_places(edit);
            let ids = edit.paste(text)?;
            let mut new_notes = notes::read(&Graph::parse(text)?.meta);

            // Nodes that have no places stand in a row.
            let mut corners = Vec::new();
            for (position, id) in ids.iter().enumerate() {
                let in_a_row = pos2(position as f32 * COLUMN_PITCH, 0.0);
                corners.push(edit.node_mut(id)?.at.map_or(in_a_row, Pos2::from));
            }
            corners.extend(new_notes.iter().map(|note| note.area.min));
            let shift = at.map_or(BESIDE, |at| (at - Rect::from_points(&corners).min).round());
            for (id, corner) in ids.iter().zip(corners) {
                edit.node_mut(id)?.at = Some((corner + shift).round().into());
            }
            for note in &mut new_notes {
                note.area = note.area.translate(shift);
            }
            let all = [self.notes.all.as_slice(), &new_notes].concat();
            notes::write(&mut edit.graph_mut().meta, &all)?;
            Ok((ids, new_notes))
        });
        let Some((ids, new_notes)) = pasted else {
            return;
        };
        workspace.selection = ids;
        self.refresh(workspace);
        let positions = new_notes.iter().map(|note| self.notes.position_of(note));
        self.notes.select(positions.flatten().collect(), workspace);
    }
}
