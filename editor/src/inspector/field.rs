//! Text fields that hand over their text only when the user is done with it.

use crate::overdue::is_overdue;
use crate::theme;
use egui::text::CCursorRange;
use egui::{Id, Key, KeyboardShortcut, Modifiers, Response, TextEdit, TextStyle, Ui};

/// What has been typed into a field that is still in use.
#[derive(Clone)]
pub(super) struct Draft {
    pub(super) text: String,
    /// What the field held when its use began.
    original: String,
    /// The last pass that showed it. It lasts only while every pass does.
    pass: u64,
}

impl Draft {
    /// The field's draft, or else a new one of `text`.
    pub(super) fn load(ui: &Ui, id: Id, text: &str) -> Self {
        let pass = ui.ctx().cumulative_pass_nr();
        let kept = ui.data(|data| data.get_temp::<Self>(id));
        let kept = kept.filter(|draft| draft.pass + 1 >= pass);
        match kept {
            Some(draft) => Self { pass, ..draft },
            None => Self {
                text: text.into(),
                original: text.into(),
                pass,
            },
        }
    }

    /// Gives the text if the field is not in use, and otherwise keeps it for the next pass.
    pub(super) fn finish(self, ui: &Ui, field: &Response) -> Option<String> {
        // A press elsewhere may select another node, and this field would never be shown again.
        let press = ui.input(|input| {
            input
                .pointer
                .press_origin()
                .filter(|_| input.pointer.any_pressed())
        });
        if press.is_some_and(|at| !field.rect.contains(at)) {
            field.surrender_focus();
        }
        if ui.memory(|memory| memory.has_focus(field.id)) {
            ui.data_mut(|data| data.insert_temp(field.id, self));
            return None;
        }
        ui.data_mut(|data| data.remove::<Self>(field.id));
        Some(self.text)
    }
}

/// A text field that hands over its text on Enter or when it is left, unless that is by Escape.
pub(super) struct Field<'a> {
    name: &'a str,
    text: &'a str,
    hint: &'a str,
    style: Style,
    /// Whether it also hands over text that has waited for some seconds. Escape takes that back.
    is_eager: bool,
}

/// All but a `Line` wrap, and Shift+Enter starts a line in them.
#[derive(Clone, Copy, PartialEq)]
enum Style {
    Line,
    Formula,
    Prose,
}

impl<'a> Field<'a> {
    pub(super) fn new(name: &'a str, text: &'a str) -> Self {
        Self {
            name,
            text,
            hint: "",
            style: Style::Line,
            is_eager: false,
        }
    }

    pub(super) fn formula(name: &'a str, text: &'a str) -> Self {
        Self {
            style: Style::Formula,
            ..Self::new(name, text)
        }
    }

    /// A formula that may take long to type.
    pub(super) fn code(name: &'a str, text: &'a str) -> Self {
        Self {
            is_eager: true,
            ..Self::formula(name, text)
        }
    }

    pub(super) fn prose(name: &'a str, text: &'a str) -> Self {
        Self {
            style: Style::Prose,
            is_eager: true,
            ..Self::new(name, text)
        }
    }

    /// What it shows while it is empty.
    pub(super) fn hint(self, hint: &'a str) -> Self {
        Self { hint, ..self }
    }

    /// Whether the field of this name in `ui` is being typed in.
    pub(super) fn is_in_use(ui: &Ui, name: &str) -> bool {
        ui.memory(|memory| memory.has_focus(Self::id(ui, name)))
    }

    /// Puts the cursor in the field of this name in `ui`, with all its text selected.
    pub(super) fn focus(ui: &Ui, name: &str) {
        ui.memory_mut(|memory| memory.request_focus(Self::id(ui, name)));
    }

    fn id(ui: &Ui, name: &str) -> Id {
        ui.id().with(("field", name))
    }

    pub(super) fn show(self, ui: &mut Ui) -> Option<String> {
        let id = Self::id(ui, self.name);
        let mut draft = Draft::load(ui, id, self.text);
        let is_entered = Self::is_in_use(ui, self.name)
            && ui.input(|input| input.key_pressed(Key::Enter) && !input.modifiers.shift);

        let wrapping = |text| {
            TextEdit::multiline(text)
                .desired_rows(1)
                .return_key(KeyboardShortcut::new(Modifiers::SHIFT, Key::Enter))
        };
        let editor = match self.style {
            Style::Line => TextEdit::singleline(&mut draft.text),
            Style::Prose => wrapping(&mut draft.text),
            Style::Formula => wrapping(&mut draft.text)
                .font(TextStyle::Monospace)
                .text_color(theme::FORMULA),
        };
        let editor = editor.id(id).hint_text(self.hint);
        let mut output = editor.desired_width(f32::INFINITY).show(ui);
        let name = format!("{} field", self.name);
        let response = theme::named(output.response.response.clone(), &name);
        if response.gained_focus() && self.style == Style::Line {
            let everything = CCursorRange::select_all(&output.galley);
            output.state.cursor.set_char_range(Some(everything));
            output.state.store(ui.ctx(), id);
        }
        if is_entered {
            response.surrender_focus();
        }

        let is_abandoned = ui.input(|input| input.key_pressed(Key::Escape));
        let is_new = draft.text != self.text;
        if is_abandoned && !self.is_eager {
            draft.text = self.text.into();
        } else if is_abandoned {
            draft.text.clone_from(&draft.original);
        }
        let is_due = is_overdue(ui, id, self.is_eager && is_new && response.has_focus());
        let overdue_text = is_due.then(|| draft.text.clone());
        let text = draft.finish(ui, &response).or(overdue_text)?;
        (text != self.text).then_some(text)
    }
}
