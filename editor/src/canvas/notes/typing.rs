//! Editing a note's text where it stands.

use super::drawing::{CORNER, MARGIN};
use super::{Note, NoteKind, Notes, read, write};
use crate::canvas::pen::{Pen, font_of_size};
use crate::overdue::is_overdue;
use crate::theme;
use crate::workspace::{Scope, Workspace};
use egui::text::CCursorRange;
use egui::text_edit::TextEditOutput;
use egui::{
    Align, Context, Id, Key, KeyboardShortcut, Modifiers, Rect, TextEdit, Ui, UiBuilder, Vec2,
};
use std::sync::Arc;
use texgraph::Graph;

/// A comment's field is at least at this zoom, so that what is being typed can be read.
const LEAST_ZOOM: f32 = 0.85;
const LEAST_WIDTH: f32 = 140.0;

const FIELD: &str = "text of a note";

/// Text that reaches the document when its field is left, or when it is overdue.
pub(super) struct Typing {
    /// The note as the document has it, and where. The canvas may be elsewhere by the end.
    note: Note,
    scope: Scope,
    text: String,
    /// What Escape brings back.
    original: String,
    /// The file just after the note was added or last written. More text is part of that step.
    written_in: Option<Arc<Graph>>,
    /// What is typed before the field has the focus. `None` from then on.
    typed_ahead: Option<String>,
}

impl Typing {
    pub(super) fn of(note: Note, workspace: &Workspace) -> Self {
        Self {
            text: note.text.clone(),
            original: note.text.clone(),
            note,
            scope: workspace.scope(),
            written_in: None,
            typed_ahead: Some(String::new()),
        }
    }

    pub(super) fn of_new(note: Note, workspace: &Workspace) -> Self {
        Self {
            written_in: Some(workspace.file().clone()),
            ..Self::of(note, workspace)
        }
    }

    /// Shows the field, and says whether the typing goes on.
    fn show(&mut self, ui: &mut Ui, pen: &Pen) -> bool {
        let id = Id::new(FIELD);
        let typed_ahead = self.typed_ahead.take();
        if let Some(text) = typed_ahead.as_ref().filter(|text| !text.is_empty()) {
            self.text.clone_from(text);
        }
        let mut output = self.show_field(ui, pen, id);
        theme::named(
            (*output.response).clone(),
            &format!("text of the {}", self.note.kind.name()),
        );

        // The old text starts out selected, so that typing replaces it.
        if let Some(typed_ahead) = typed_ahead {
            let range = if typed_ahead.is_empty() {
                CCursorRange::select_all(&output.galley)
            } else {
                CCursorRange::one(output.galley.end())
            };
            output.state.cursor.set_char_range(Some(range));
            output.state.clear_undoer();
            output.state.store(ui.ctx(), id);
            ui.memory_mut(|memory| memory.request_focus(id));
            ui.ctx().request_repaint();
            return true;
        }

        let is_left = ui.input(|input| {
            let is_entered = input.key_pressed(Key::Enter) && !input.modifiers.shift;
            let pointer = input.pointer.interact_pos();
            let is_outside = pointer.is_some_and(|at| !output.response.rect.contains(at));
            is_entered || input.pointer.any_pressed() && is_outside
        });
        if is_left {
            ui.memory_mut(|memory| memory.surrender_focus(id));
        }
        ui.memory(|memory| memory.has_focus(id))
    }

    /// The field covers a comment, or the bar of a frame.
    fn show_field(&mut self, ui: &mut Ui, pen: &Pen, id: Id) -> TextEditOutput {
        let (field, zoom, margin) = match self.note.kind {
            NoteKind::Frame => {
                let field = TextEdit::singleline(&mut self.text).vertical_align(Align::Center);
                (field, pen.zoom(), MARGIN * Vec2::X)
            }
            NoteKind::Comment => {
                let new_line = KeyboardShortcut::new(Modifiers::SHIFT, Key::Enter);
                let field = TextEdit::multiline(&mut self.text).return_key(new_line);
                (field.desired_rows(1), pen.zoom().max(LEAST_ZOOM), MARGIN)
            }
        };
        let grip = self.note.grip(zoom);
        let size = (grip.size() * zoom).max(LEAST_WIDTH * Vec2::X);
        let outline = egui::Stroke::new(2.0, theme::ACCENT);
        let area = Rect::from_min_size(pen.view * grip.min, size).expand(outline.width);
        let paper = egui::Frame::new()
            .fill(self.note.paper())
            .stroke(outline)
            .corner_radius(CORNER * zoom)
            .inner_margin(margin * zoom);
        let field = field
            .id(id)
            .font(font_of_size(self.note.text_size(zoom) * zoom))
            .text_color(egui::Color32::WHITE)
            .frame(paper)
            .min_size(area.size())
            .desired_width(area.width());
        field.show(&mut ui.new_child(UiBuilder::new().max_rect(area)))
    }

    /// Writes the text into the document. A comment that is left with none is removed.
    fn apply(&mut self, context: &Context, workspace: &mut Workspace) {
        let mut typed = self.note.clone();
        typed.text = self.text.trim().into();
        typed.fit_text(context);
        let is_same_step = self
            .written_in
            .as_ref()
            .is_some_and(|file| Arc::ptr_eq(file, workspace.file()));
        workspace.is_dragging = is_same_step;
        let written = workspace.adjust(|edit| {
            let meta = &mut edit.enter(self.scope.subgraph())?.graph_mut().meta;
            let mut notes = read(meta);
            // If a reload has changed the note meanwhile, the text is kept in another.
            if let Some(position) = notes.iter().rposition(|note| *note == self.note) {
                notes[position] = typed.clone();
            } else {
                notes.push(typed.clone());
            }
            if typed.kind == NoteKind::Comment && typed.text.is_empty() {
                notes.retain(|note| *note != typed);
            }
            write(meta, &notes)?;
            // Writing rounds its place and size.
            let position = notes.iter().position(|note| *note == typed);
            Ok(position.and_then(|position| read(meta).into_iter().nth(position)))
        });
        workspace.end_drag();
        if let Some(note) = written.flatten() {
            self.note = note;
            self.written_in = Some(workspace.file().clone());
        }
    }
}

impl Notes {
    /// Whether a note is about to be typed in, and so has the keyboard already.
    pub(crate) fn takes_key(&mut self, event: &egui::Event) -> bool {
        let Some(typing) = &mut self.typing else {
            return false;
        };
        if let (Some(typed_ahead), egui::Event::Text(text)) = (&mut typing.typed_ahead, event) {
            typed_ahead.push_str(text);
        }
        true
    }

    /// Shows the field of the note that is being typed in, if one is.
    pub(crate) fn show_typing(&mut self, ui: &mut Ui, pen: &Pen, workspace: &mut Workspace) {
        let Some(mut typing) = self.typing.take() else {
            return;
        };
        let goes_on = typing.show(ui, pen) && typing.scope == workspace.scope();
        let is_abandoned = !goes_on && ui.input(|input| input.key_pressed(Key::Escape));
        if is_abandoned {
            typing.text.clone_from(&typing.original);
        }
        let text = typing.text.trim();
        let is_new = text != typing.note.text;
        let is_due = is_overdue(ui, Id::new(FIELD), goes_on && is_new && !text.is_empty());
        let is_finished = !goes_on && (is_new || !is_abandoned);
        if is_due || is_finished {
            typing.apply(ui.ctx(), workspace);
            // The press that ended it may start a drag, which would write these.
            self.refresh(workspace);
        }
        if goes_on {
            self.typing = Some(typing);
        } else {
            ui.ctx().request_repaint();
        }
    }
}
