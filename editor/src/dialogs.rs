//! Questions that must be answered before work goes on.

use crate::file_dialogs::{Chooser, Purpose};
use crate::saving::Loss;
use crate::{Editor, theme};
use egui::{Align, Button, Context, Id, Key, Layout, Modal, ProgressBar, TextEdit, Ui};
use std::path::{Path, PathBuf};
use texgraph::{FileChange, Name};

/// Something that drops the document.
#[derive(Clone)]
pub(crate) enum Leaving {
    New,
    Open(PathBuf),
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
    Publish {
        subgraph: Name,
        folder: String,
    },
    Group(String),
    Expose {
        node: Name,
        port: Name,
        name: String,
    },
}

/// A row of buttons, of which the first is the usual answer. Gives the one that was pressed.
fn answer<'a>(ui: &mut Ui, answers: &[&'a str]) -> Option<&'a str> {
    ui.add_space(8.0);
    let size = [ui.available_width(), 24.0].into();
    let mut pressed = None;
    ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Center), |ui| {
        for &text in answers {
            let button = Button::new(text).selected(text == answers[0]);
            if ui.add(button.min_size([80.0, 24.0].into())).clicked() {
                pressed = Some(text);
            }
        }
    });
    pressed
}

/// What the user did to a folder's field.
#[derive(PartialEq)]
enum FolderAction {
    Nothing,
    Entered,
    Browse,
}

/// A folder's path, which need not exist, beside a button that asks for a file dialog.
fn ask_folder(ui: &mut Ui, folder: &mut String) -> FolderAction {
    let mut action = FolderAction::Nothing;
    let size = [ui.available_width(), 20.0].into();
    ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Center), |ui| {
        if ui.button("Browse…").clicked() {
            action = FolderAction::Browse;
        }
        let field = ui.add(TextEdit::singleline(folder).desired_width(f32::INFINITY));
        let field = theme::named(field, "Folder");
        if field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter)) {
            action = FolderAction::Entered;
        }
    });
    action
}

/// A field for a name, and buttons. Gives whether it was accepted, once it is answered.
fn ask_name(ui: &mut Ui, name: &mut String, verb: &str) -> Option<bool> {
    let mut field = TextEdit::singleline(name)
        .desired_width(f32::INFINITY)
        .show(ui);
    let response = theme::named(field.response.response.clone(), "Name");
    let is_entered = response.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
    if !is_entered && ui.memory(|memory| memory.focused().is_none()) {
        response.request_focus();
        field
            .state
            .cursor
            .set_char_range(Some(egui::text::CCursorRange::select_all(&field.galley)));
        field.state.store(ui.ctx(), response.id);
    }
    confirm(ui, verb, is_entered)
}

/// Buttons for a verb and for Cancel. Gives whether it was accepted, once it is answered.
fn confirm(ui: &mut Ui, verb: &str, is_entered: bool) -> Option<bool> {
    answer(ui, &[verb, "Cancel"])
        .map(|answer| answer == verb)
        .or(is_entered.then_some(true))
}

impl Editor {
    pub(crate) fn show_dialog(&mut self, context: &Context) {
        let mut dialog = match self.dialog.take() {
            None => return,
            Some(Dialog::File(chooser)) => return self.show_chooser(context, chooser),
            Some(dialog) => dialog,
        };
        let id = Id::new(("dialog", std::mem::discriminant(&dialog)));
        let frame = egui::Frame::popup(&context.global_style()).inner_margin(16);
        let modal = Modal::new(id).frame(frame).show(context, |ui| {
            ui.set_width(460.0);
            let is_done = self.ask(ui, &mut dialog).is_some();
            is_done || ui.input(|input| input.key_pressed(Key::Escape))
        });
        // An answer may have led to another dialog, which then takes this one's place.
        if !modal.inner {
            self.dialog.get_or_insert(dialog);
        }
    }

    fn describe_change(&self) -> String {
        format!(
            "{} {}",
            self.file_name(),
            self.loss.map_or("has changed on disk", Loss::describe)
        )
    }

    /// Gives `Some` once the dialog is done with.
    fn ask(&mut self, ui: &mut Ui, dialog: &mut Dialog) -> Option<()> {
        let context = &ui.ctx().clone();
        let file_name = self.file_name();
        match dialog {
            Dialog::Unsaved(leaving) => {
                if let Some(loss) = self.loss {
                    ui.heading(format!("Save {file_name}?"));
                    ui.label(format!(
                        "The file {}, so this may be the only good copy.",
                        loss.describe()
                    ));
                } else {
                    ui.heading(format!("Save the changes to {file_name}?"));
                }
                match answer(ui, &["Save", "Discard", "Cancel"])? {
                    "Save" => self.save(context, Some(leaving.clone())),
                    "Discard" => self.leave(context, leaving.clone()),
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
                    self.leave_if_saved(context, Leaving::Quit);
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
                ui.heading(format!(
                    "{} exists already",
                    path.file_name().unwrap_or_default().display()
                ));
                ui.label("Replacing it loses what it holds now.");
                match answer(ui, &["Cancel", "Replace"])? {
                    "Replace" => self.save_over(context, path, then.take()),
                    _ => self.dialog = Some(Dialog::File(Chooser::save_as(path, then.take()))),
                }
            }
            // It has a window of its own.
            Dialog::File(_) => {}
            Dialog::Export => self.ask_how_to_export(ui)?,
            Dialog::Publish { subgraph, folder } => {
                self.ask_where_to_publish(ui, subgraph, folder)?
            }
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

    fn ask_how_to_export(&mut self, ui: &mut Ui) -> Option<()> {
        ui.heading("Export the maps");
        if ask_folder(ui, &mut self.export_choices.folder) == FolderAction::Browse {
            let start = Path::new(self.export_choices.folder.trim());
            self.dialog = Some(Dialog::File(Chooser::folder(start, Purpose::ExportFolder)));
            return Some(());
        }
        self.export_choices.show(ui, &self.workspace.compiled);
        if answer(ui, &["Export", "Cancel"])? == "Export" {
            self.start_export(ui.ctx());
        }
        Some(())
    }

    fn ask_where_to_publish(
        &mut self,
        ui: &mut Ui,
        subgraph: &Name,
        folder: &mut String,
    ) -> Option<()> {
        ui.heading(format!("Publish {subgraph} to a library folder"));
        let action = ask_folder(ui, folder);
        let path = PathBuf::from(folder.trim());
        if action == FolderAction::Browse {
            let purpose = Purpose::PublishFolder {
                subgraph: subgraph.clone(),
                folder: folder.clone(),
            };
            self.dialog = Some(Dialog::File(Chooser::folder(&path, purpose)));
        } else if confirm(ui, "Publish", action == FolderAction::Entered)? {
            let published = self
                .workspace
                .change(|edit| edit.enter(None)?.publish(subgraph, path));
            if let Some(file) = published {
                self.workspace.say(format!("Published {}", file.display()));
            }
        }
        Some(())
    }
}
