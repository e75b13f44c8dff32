//! Frames and comments, which say what the parts of a graph are for and change no texel.
//!
//! Both are *notes*: a coloured rectangle with some text. A frame lists no members. What it holds is
//! whatever lies in it, so nodes join and leave it by being dragged.

mod drawing;
mod gestures;
mod stored;
mod typing;

pub(super) use stored::{Note, NoteKind, read, write};

use super::Canvas;
use super::parts::Parts;
use crate::workspace::Workspace;
use egui::{Rect, Vec2, vec2};
use gestures::Grab;
use texgraph::{Diagnostic, Edit, Name};
use typing::Typing;

/// Of the bar with a frame's title.
const BAR_HEIGHT: f32 = 34.0;
/// The room that a frame leaves around what it is fitted to.
const PADDING: f32 = 24.0;
const LEAST_SIZE: Vec2 = vec2(80.0, 44.0);
const EMPTY_FRAME: Vec2 = vec2(400.0, 320.0);
const NEW_COMMENT: Vec2 = vec2(220.0, 60.0);

/// The notes of the graph on the canvas.
#[derive(Default)]
pub(crate) struct Notes {
    /// The frames, and then the comments.
    pub(super) all: Vec<Note>,
    /// The instance that they were read for.
    instance: Vec<Name>,
    /// Positions in `all`.
    pub(super) selected: Vec<usize>,
    /// The nodes that were selected with them. Whoever selects other nodes unselects the notes.
    selected_with: Vec<Name>,
    grab: Option<Grab>,
    typing: Option<Typing>,
}

impl Notes {
    /// Reads them from the document.
    pub(super) fn refresh(&mut self, workspace: &Workspace) {
        let all = read(&workspace.graph().meta);
        if all.len() != self.all.len() || self.instance != workspace.instance {
            self.selected.clear();
        }
        self.all = all;
        self.instance.clone_from(&workspace.instance);
    }

    /// Makes some notes the selection, along with the nodes that are selected now.
    pub(super) fn select(&mut self, notes: Vec<usize>, workspace: &Workspace) {
        self.selected = notes;
        self.selected_with.clone_from(&workspace.selection);
    }

    pub(super) fn follow_selection(&mut self, workspace: &Workspace) {
        if self.selected_with != workspace.selection {
            self.selected.clear();
        }
    }

    /// Those that lie wholly in an area.
    pub(super) fn within(&self, area: Rect) -> impl Iterator<Item = usize> {
        (0..self.all.len()).filter(move |&note| area.contains_rect(self.all[note].area))
    }

    /// The last one that is like this one.
    pub(super) fn position_of(&self, note: &Note) -> Option<usize> {
        self.all.iter().rposition(|other| other == note)
    }

    pub(super) fn write(&self, edit: &mut Edit) -> Result<(), Diagnostic> {
        write(&mut edit.graph_mut().meta, &self.all)
    }
}

impl Canvas {
    pub(crate) fn has_selected_notes(&self) -> bool {
        !self.notes.selected.is_empty()
    }

    /// Puts a frame around the selection, or an empty one under the pointer, and asks for its title.
    pub(crate) fn add_frame(&mut self, workspace: &mut Workspace) {
        self.refresh(workspace);
        let selection = self.bounds_of_parts(&self.selected_parts(workspace));
        let area = selection.map_or_else(|| self.free_area(EMPTY_FRAME), frame_around);
        self.add_note(workspace, Note::new(NoteKind::Frame, area));
    }

    /// Puts a comment under the pointer, and asks for its text.
    pub(crate) fn add_comment(&mut self, workspace: &mut Workspace) {
        self.refresh(workspace);
        let area = self.free_area(NEW_COMMENT);
        self.add_note(workspace, Note::new(NoteKind::Comment, area));
    }

    /// The room in view that is nearest to the pointer, for a new note which cards would hide.
    fn free_area(&self, size: Vec2) -> Rect {
        const STEP: f32 = 40.0;
        const MOST_STEPS: i8 = 16;
        let steps = || (-MOST_STEPS..=MOST_STEPS).map(|step| f32::from(step) * STEP);
        let mut ways: Vec<Vec2> = steps()
            .flat_map(|x| steps().map(move |y| vec2(x, y)))
            .collect();
        ways.sort_by(|a, b| a.length().total_cmp(&b.length()));

        let wanted = Rect::from_min_size(self.place_for_new_nodes(), size);
        let in_view = Rect::from_center_size(self.middle, self.size_in_view);
        let is_free = |area: &Rect| {
            let notes = self.notes.all.iter().map(|note| note.grip(1.0));
            let mut taken = self.areas.iter().copied().chain(notes);
            in_view.contains_rect(*area) && taken.all(|taken| !taken.intersects(*area))
        };
        let mut areas = ways.into_iter().map(|way| wanted.translate(way));
        areas.find(is_free).unwrap_or(wanted)
    }

    fn add_note(&mut self, workspace: &mut Workspace, note: Note) {
        self.notes.all.push(note.clone());
        self.save_notes(workspace);
        self.refresh(workspace);
        if let Some(position) = self.notes.position_of(&note) {
            self.notes.typing = Some(Typing::of_new(note, workspace));
            workspace.selection.clear();
            self.notes.select(vec![position], workspace);
        }
    }

    /// Writes the notes as a step of its own. The nodes get their places too, so that they stay in
    /// their frames.
    fn save_notes(&mut self, workspace: &mut Workspace) {
        workspace.change(|edit| {
            self.write_places(edit);
            self.notes.write(edit)
        });
        // If that was refused, they go back to what the file has.
        self.built_for = None;
    }

    /// Removes the selected nodes and notes as one step. A frame takes nothing with it.
    pub(crate) fn delete_selection(&mut self, workspace: &mut Workspace) {
        self.refresh(workspace);
        let nodes = workspace.selection.clone();
        let is_kept = |note: &usize| !self.notes.selected.contains(note);
        let kept = (0..self.notes.all.len()).filter(is_kept);
        let kept: Vec<Note> = kept.map(|note| self.notes.all[note].clone()).collect();
        workspace.change(|edit| {
            for id in &nodes {
                edit.remove_node(id)?;
            }
            write(&mut edit.graph_mut().meta, &kept)
        });
    }

    /// The cards whose middles are in a frame, and the smaller notes that are wholly in it. A comment
    /// holds nothing.
    pub(super) fn contents_of(&self, note: usize) -> Parts {
        let Note { kind, area, .. } = self.notes.all[note];
        if kind == NoteKind::Comment {
            return Parts::default();
        }
        let is_inside = |card: &usize| area.contains(self.areas[*card].center());
        let is_smaller = |other: &usize| self.notes.all[*other].area != area;
        Parts {
            cards: (0..self.cards.len()).filter(is_inside).collect(),
            notes: self.notes.within(area).filter(is_smaller).collect(),
        }
    }
}

fn frame_around(contents: Rect) -> Rect {
    let area = contents.expand(PADDING);
    area.with_min_y(area.top() - BAR_HEIGHT)
}
