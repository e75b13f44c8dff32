//! Questions that must be answered before work goes on.
//!
//! A dialog's name field takes the focus, or else its usual answer. Enter gives that answer unless
//! another button has the focus, and Escape cancels.

use crate::editor::name_of;
use crate::file_dialogs::Chooser;
use crate::inspector::Sampler;
use crate::publish::PublishChoices;
use crate::recovery::LostWork;
use crate::saving::Loss;
use crate::{Editor, theme};
use egui::{
    Align, Button, Context, Event, Id, Key, Layout, Modal, Popup, ProgressBar, TextEdit, Ui,
};
use std::path::PathBuf;
use texgraph::{FileChange, Name};

/// Something that drops the document.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Leaving {
    CloseTab,
    Quit,
}

pub(crate) enum Dialog {
    Unsaved(Leaving),
    /// Quitting waits for the export.
    Exporting,
    ChangedOnDisk(FileChange),
    File(Chooser),
    /// The document's file has someone else's change. This and the next have what to do once it
    /// is saved.
    SaveOverChange(FileChange, Option<Leaving>),
    /// Another file has the name that was chosen.
    SaveOverFile(PathBuf, Option<Leaving>),
    Export,
    Publish(PublishChoices),
    Recover(Vec<LostWork>),
    Settings,
    Sample(Box<Sampler>),
    Group(String),
    Expose {
        node: Name,
        port: Name,
        name: String,
    },
}

/// In egui's memory while the dialog on show has been given the focus.
#[derive(Clone)]
struct HasFocus;

/// True for the first widget of a dialog that asks, once.
fn takes_focus(ui: &Ui) -> bool {
    let is_due =
        !ui.is_sizing_pass() && ui.data(|data| data.get_temp::<HasFocus>(Id::NULL).is_none());
    if is_due {
        ui.data_mut(|data| data.insert_temp(Id::NULL, HasFocus));
    }
    is_due
}

fn forget_focus(context: &Context) {
    context.data_mut(|data| data.remove::<HasFocus>(Id::NULL));
}

/// A row of buttons, of which the first is the usual answer. Gives the one that was pressed.
pub(crate) fn answer<'a>(ui: &mut Ui, answers: &[&'a str]) -> Option<&'a str> {
    // A field has given up the focus by now, if that is where Enter was pressed.
    let is_entered = ui.input(|input| input.key_pressed(Key::Enter))
        && ui.memory(|memory| memory.focused().is_none())
        && !Popup::is_any_open(ui.ctx());
    let mut pressed = is_entered.then_some(answers[0]);

    ui.add_space(8.0);
    let size = [ui.available_width(), 24.0].into();
    ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Center), |ui| {
        for &text in answers {
            let button = Button::new(text).selected(text == answers[0]);
            let button = ui.add(button.min_size([80.0, 24.0].into()));
            if takes_focus(ui) {
                button.request_focus();
            }
            if button.clicked() {
                pressed = Some(text);
            }
        }
    });
    // The dialog may stay, or be followed by another like it.
    if pressed.is_some() {
        forget_focus(ui.ctx());
    }
    pressed
}

/// A folder's path, which need not exist. Says whether the user wants to browse for one.
pub(crate) fn folder_field(ui: &mut Ui, folder: &mut String) -> bool {
    let size = [ui.available_width(), 20.0].into();
    let row = ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Center), |ui| {
        let is_browsing = ui.button("Browse…").clicked();
        let field = ui.add(TextEdit::singleline(folder).desired_width(f32::INFINITY));
        theme::named(field, "Folder");
        is_browsing
    });
    row.inner
}

/// A field that takes the focus with all its text selected.
pub(crate) fn name_field(ui: &mut Ui, name: &mut String) {
    let mut field = TextEdit::singleline(name)
        .desired_width(f32::INFINITY)
        .show(ui);
    let response = theme::named(field.response.response.clone(), "Name");
    if takes_focus(ui) {
        response.request_focus();
        let all = egui::text::CCursorRange::select_all(&field.galley);
        field.state.cursor.set_char_range(Some(all));
        field.state.store(ui.ctx(), response.id);
    }
}

/// A field for a name, and buttons. Gives whether it was accepted, once it is answered.
fn ask_name(ui: &mut Ui, name: &mut String, verb: &str) -> Option<bool> {
    name_field(ui, name);
    Some(answer(ui, &[verb, "Cancel"])? == verb)
}

/// An Enter that is held must not go on to answer the next question, such as whether to replace a
/// file.
fn ignore_held_enter(context: &Context) {
    let is_held_enter = |event: &Event| {
        matches!(
            event,
            Event::Key {
                key: Key::Enter,
                repeat: true,
                ..
            }
        )
    };
    context.input_mut(|input| input.events.retain(|event| !is_held_enter(event)));
}

impl Editor {
    pub(crate) fn show_dialog(&mut self, context: &Context) {
        let Some(mut dialog) = self.dialog.take() else {
            return forget_focus(context);
        };
        ignore_held_enter(context);
        if let Dialog::File(chooser) = dialog {
            return self.show_chooser(context, chooser);
        }

        let id = Id::new(("dialog", std::mem::discriminant(&dialog)));
        let frame = egui::Frame::popup(&context.global_style()).inner_margin(16);
        let modal = Modal::new(id).frame(frame).show(context, |ui| {
            ui.set_width(520.0);
            self.ask(ui, &mut dialog).is_some()
        });
        // Escape closes an open menu first.
        let is_escaped =
            !modal.any_popup_open && context.input(|input| input.key_pressed(Key::Escape));
        // An answer may have led to another dialog, which then takes this one's place.
        if modal.inner || is_escaped || self.dialog.is_some() {
            forget_focus(context);
            context.request_repaint();
        } else {
            self.dialog = Some(dialog);
        }
    }

    /// Repeats the status line's error, for a dialog that stays open when something is refused.
    pub(crate) fn show_error(&self, ui: &mut Ui) {
        let notice = self.workspace.notice.as_ref();
        if let Some(error) = notice.filter(|notice| notice.is_error) {
            ui.colored_label(theme::ERROR, &error.text);
        }
    }

    fn describe_change(&self) -> String {
        format!(
            "{} {}",
            self.file_name(),
            self.file.loss.map_or("has changed on disk", Loss::describe)
        )
    }

    /// Gives `Some` once the dialog is done with.
    fn ask(&mut self, ui: &mut Ui, dialog: &mut Dialog) -> Option<()> {
        let context = &ui.ctx().clone();
        let file_name = self.file_name();
        match dialog {
            Dialog::Unsaved(leaving) => {
                if let Some(loss) = self.file.loss {
                    ui.heading(format!("Save {file_name}?"));
                    ui.label(format!(
                        "The file {}, so this may be the only good copy.",
                        loss.describe()
                    ));
                } else {
                    ui.heading(format!("Save the changes to {file_name}?"));
                }
                match answer(ui, &["Save", "Discard", "Cancel"])? {
                    "Save" => self.save(context, Some(*leaving)),
                    "Discard" => self.discard(context, *leaving),
                    _ => {}
                }
            }
            Dialog::Exporting => {
                ui.heading("An export is still running");
                ui.label("The editor will quit when it is done.");
                ui.add(ProgressBar::new(
                    self.export
                        .as_ref()
                        .map_or(1.0, |export| export.progress.fraction()),
                ));
                if answer(ui, &["Cancel", "Stop and quit"])? == "Stop and quit" {
                    self.quit_if_saved(context);
                }
            }
            Dialog::ChangedOnDisk(change) => {
                ui.heading(self.describe_change());
                ui.label(
                    "Reloading drops your unsaved changes. \
                    If you keep them, your next save replaces the file.",
                );
                match answer(ui, &["Keep mine", "Reload"])? {
                    "Reload" => self.reload(),
                    _ => self.workspace.document.overrule(change.clone()),
                }
            }
            Dialog::SaveOverChange(change, then) => {
                ui.heading(self.describe_change());
                ui.label(
                    "Replacing it loses what it holds now. Reloading drops your unsaved changes.",
                );
                match answer(ui, &["Cancel", "Save as…", "Reload", "Replace"])? {
                    "Save as…" => self.ask_where_to_save(then.take()),
                    "Reload" => self.reload(),
                    "Replace" => {
                        // If it has changed once more while this was shown, the save asks again.
                        self.workspace.document.overrule(change.clone());
                        self.save(context, then.take());
                    }
                    _ => {}
                }
            }
            Dialog::SaveOverFile(path, then) => {
                ui.heading(format!("{} exists already", name_of(path)));
                ui.label("Replacing it loses what it holds now.");
                match answer(ui, &["Cancel", "Replace"])? {
                    "Replace" => self.save_over(context, path, then.take()),
                    _ => self.dialog = Some(Dialog::File(Chooser::save_as(path, then.take()))),
                }
            }
            // It has a window of its own.
            Dialog::File(_) => {}
            Dialog::Export => self.ask_how_to_export(ui)?,
            Dialog::Publish(choices) => self.ask_how_to_publish(ui, choices)?,
            Dialog::Recover(found) => self.ask_what_to_recover(ui, found)?,
            Dialog::Settings => self.ask_for_settings(ui)?,
            Dialog::Sample(sampler) => sampler.ask(ui, &mut self.workspace)?,
            Dialog::Group(name) => {
                ui.heading("Name the new sub-graph");
                if ask_name(ui, name, "Group")? {
                    self.canvas.group(&mut self.workspace, name.trim());
                }
            }
            Dialog::Expose { node, port, name } => {
                ui.heading(format!("Name the input for {port}"));
                if ask_name(ui, name, "Expose")? {
                    self.workspace
                        .change(|edit| edit.expose(node, port, name.trim()));
                }
            }
        }
        Some(())
    }
}
