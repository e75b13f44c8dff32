//! Questions that must be answered before work goes on.

use crate::browser::Browser;
use crate::saving::Loss;
use crate::task::Task;
use crate::{Editor, theme};
use egui::{
    Align, Button, ComboBox, Context, Id, Key, Layout, Modal, ProgressBar, RichText, TextEdit, Ui,
};
use std::path::{Path, PathBuf};
use texgraph::{Export, FileChange, Format, Name, Options, Preset, Progress};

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
    Open(Browser),
    /// This and the next two have what to do once it is saved.
    SaveAs(Browser, Option<Leaving>),
    /// The document's file has someone else's change.
    SaveOverChange(FileChange, Option<Leaving>),
    /// Another file has the name that was chosen.
    SaveOverFile(PathBuf, Option<Leaving>),
    Export,
    Publish(Name, Browser),
    Group(String),
    Expose {
        node: Name,
        port: Name,
        name: String,
    },
}

/// The export dialog's choices, which last from one export to the next.
pub(crate) struct ExportChoices {
    folder: Browser,
    stem: String,
    format: Format,
    preset: Option<Preset>,
    /// `None` is the graph's own size.
    side: Option<u32>,
}

impl ExportChoices {
    pub(crate) fn for_document(path: &Path) -> Self {
        let stem = path
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into();
        Self {
            folder: Browser::for_folder(&path.with_file_name("out")),
            stem,
            format: Format::Png,
            preset: None,
            side: None,
        }
    }

    fn export(&self) -> Export {
        let export = Export::new(self.folder.path(), self.stem.trim()).format(self.format);
        self.preset.into_iter().fold(export, Export::preset)
    }

    fn show(&mut self, ui: &mut Ui, [width, height]: [u32; 2]) {
        self.folder.show(ui);
        egui::Grid::new("export")
            .num_columns(2)
            .min_col_width(60.0)
            .show(ui, |ui| {
                ui.label("Name");
                theme::named(ui.text_edit_singleline(&mut self.stem), "Export name");
                ui.end_row();
                ui.label("Preset");
                ui.horizontal(|ui| {
                    ui.selectable_value(&mut self.preset, None, "none");
                    for &preset in Preset::ALL {
                        ui.selectable_value(&mut self.preset, Some(preset), preset.to_string());
                    }
                });
                ui.end_row();
                ui.label("Format");
                ui.horizontal(|ui| {
                    for &format in Format::ALL {
                        ui.selectable_value(&mut self.format, format, format.to_string());
                    }
                });
                ui.end_row();
                ui.label("Size");
                let describe = |side: Option<u32>| {
                    side.map_or(format!("{width} × {height}"), |side| side.to_string())
                };
                ComboBox::from_id_salt("size")
                    .selected_text(describe(self.side))
                    .show_ui(ui, |ui| {
                        for side in [None]
                            .into_iter()
                            .chain((8..=13).map(|power| Some(1 << power)))
                        {
                            ui.selectable_value(&mut self.side, side, describe(side));
                        }
                    });
                ui.end_row();
            });
    }
}

/// A row of buttons, of which the first is the usual answer. Gives the one that was pressed.
fn answer<'a>(ui: &mut Ui, answers: &[&'a str]) -> Option<&'a str> {
    ui.add_space(8.0);
    let row = ui.allocate_ui_with_layout(
        [ui.available_width(), 24.0].into(),
        Layout::right_to_left(Align::Center),
        |ui| {
            let button = |text: &str| {
                Button::new(text.to_owned())
                    .selected(text == answers[0])
                    .min_size([80.0, 24.0].into())
            };
            answers.iter().copied().fold(None, |pressed, text| {
                ui.add(button(text)).clicked().then_some(text).or(pressed)
            })
        },
    );
    row.inner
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

fn confirm(ui: &mut Ui, verb: &str, is_entered: bool) -> Option<bool> {
    answer(ui, &[verb, "Cancel"])
        .map(|answer| answer == verb)
        .or(is_entered.then_some(true))
}

impl Editor {
    pub(crate) fn show_dialog(&mut self, context: &Context) {
        let Some(mut dialog) = self.dialog.take() else {
            return;
        };
        let id = Id::new(("dialog", std::mem::discriminant(&dialog)));
        let frame = egui::Frame::popup(&context.global_style()).inner_margin(16);
        let modal = Modal::new(id).frame(frame).show(context, |ui| {
            ui.set_width(460.0);
            let is_done = self.ask(ui, &mut dialog).is_some();
            is_done || ui.input(|input| input.key_pressed(Key::Escape))
        });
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
        let (context, file_name) = (&ui.ctx().clone(), self.file_name());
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
                ui.label("Reloading drops your unsaved changes. If you keep them, your next save replaces the file.");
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
                    _ => self.dialog = Some(Dialog::SaveAs(Browser::for_file(path), then.take())),
                }
            }
            Dialog::Open(browser) => {
                ui.heading("Open a graph");
                let is_entered = browser.show(ui);
                if confirm(ui, "Open", is_entered)? {
                    self.leave_if_saved(context, Leaving::Open(browser.path()));
                }
            }
            Dialog::SaveAs(browser, then) => {
                ui.heading("Save the graph as");
                let is_entered = browser.show(ui);
                let mut path = browser.path();
                if path.extension().is_none() && !path.is_dir() {
                    path.set_extension("ron");
                }
                if confirm(ui, "Save", is_entered)? {
                    self.save_as(context, path, then.take());
                }
            }
            Dialog::Export => {
                ui.heading("Export the maps");
                self.export_choices.show(ui, self.workspace.file().size);
                let export = self.export_choices.export();
                let file_name = |path: &PathBuf| {
                    path.file_name()
                        .unwrap_or_default()
                        .to_string_lossy()
                        .into_owned()
                };
                ui.label(match export.paths(&self.workspace.compiled) {
                    Ok(paths) => {
                        RichText::new(paths.iter().map(file_name).collect::<Vec<_>>().join(",  "))
                            .weak()
                    }
                    Err(fault) => RichText::new(theme::explain(&fault)).color(theme::ERROR),
                });
                if confirm(ui, "Export", false)? {
                    let options = self
                        .export_choices
                        .side
                        .into_iter()
                        .fold(Options::default(), Options::longer_side);
                    let (graph, progress) = (self.workspace.file().clone(), Progress::default());
                    let compiled = self.workspace.session.compile(graph, &options);
                    let bake =
                        self.workspace
                            .session
                            .start_bake(&compiled, &export, progress.clone());
                    self.export = Some(Task::start(context, progress, move || {
                        bake.compute()?.write()
                    }));
                }
            }
            Dialog::Publish(name, browser) => {
                ui.heading(format!("Publish {name} to a library folder"));
                let is_entered = browser.show(ui);
                if confirm(ui, "Publish", is_entered)?
                    && let Some(path) = self
                        .workspace
                        .change(|edit| edit.enter(None)?.publish(name, browser.path()))
                {
                    self.workspace.say(format!("Published {}", path.display()));
                }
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
}
