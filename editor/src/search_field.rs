//! A field to search with, and the highlight that the arrow keys move over its matches.

use crate::theme;
use egui::{
    Atom, AtomExt, Button, Color32, Key, Modifiers, Rect, Response, RichText, Sense, TextEdit, Ui,
    vec2,
};

#[derive(Default)]
pub(crate) struct SearchField {
    pub(crate) text: String,
    /// The position of the match that Enter takes.
    pub(crate) highlighted: usize,
    wants_focus: bool,
}

/// What the keyboard did to a field in one frame.
pub(crate) struct Typing {
    pub(crate) has_focus: bool,
    /// Whether the highlight may have left the part of the list that is in view.
    pub(crate) has_moved: bool,
    pub(crate) is_entered: bool,
}

impl SearchField {
    /// One that is ready to be typed in.
    pub(crate) fn focused() -> Self {
        Self {
            wants_focus: true,
            ..Self::default()
        }
    }

    /// Takes what is typed before the field has the focus.
    pub(crate) fn type_ahead(&mut self, text: &str) {
        if self.wants_focus {
            self.text = format!("{}{text}", self.text).trim_start().into();
        }
    }

    pub(crate) fn show(&mut self, ui: &mut Ui, hint: &str) -> Typing {
        let id = ui.id().with("search");

        // The arrow keys move the highlight, so they are taken before the field sees them.
        let mut step = 0;
        if ui.memory(|memory| memory.has_focus(id)) {
            let presses = |key| {
                ui.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key)) as isize
            };
            step = presses(Key::ArrowDown) - presses(Key::ArrowUp);
        }
        let field = TextEdit::singleline(&mut self.text)
            .id(id)
            .hint_text(hint)
            .desired_width(f32::INFINITY);
        let field = theme::named(ui.add(field), hint);
        if self.wants_focus && !ui.is_sizing_pass() {
            self.wants_focus = false;
            field.request_focus();
            egui::text_edit::TextEditState::default().store(ui.ctx(), id);
        }

        if field.changed() {
            self.highlighted = 0;
        }
        self.highlighted = self.highlighted.saturating_add_signed(step);
        Typing {
            has_focus: field.has_focus(),
            has_moved: step != 0 || field.changed(),
            is_entered: field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter)),
        }
    }

    /// The match that Enter takes. A highlight beyond the last comes back to it.
    pub(crate) fn highlighted_of<'a, T>(&mut self, matches: &'a [T]) -> Option<&'a T> {
        self.highlighted = self.highlighted.min(matches.len().saturating_sub(1));
        matches.get(self.highlighted)
    }
}

/// A match in a list: a mark of some colour, a name, and a note at the right.
pub(crate) fn show_match(
    ui: &mut Ui,
    colour: Color32,
    name: RichText,
    note: &str,
    is_highlighted: bool,
) -> Response {
    let shade = if is_highlighted {
        theme::TEXT
    } else {
        theme::FAINT
    };
    let note = RichText::new(note).small().color(shade);
    let button = Button::selectable(
        is_highlighted,
        ("  ", name.atom_shrink(true), Atom::grow(), note),
    )
    .truncate()
    .sense(Sense::click_and_drag())
    .min_size(vec2(ui.available_width(), 0.0));
    let row = ui.add(button);
    let middle = row.rect.left_center() + vec2(8.0, 0.0);
    let mark = Rect::from_center_size(middle, vec2(8.0, 8.0));
    ui.painter().rect_filled(mark, 2.0, colour);
    row
}
