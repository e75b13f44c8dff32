//! Choosing a file or a folder, through egui-file-dialog.

use crate::Editor;
use crate::dialogs::{Dialog, Leaving};
use egui::{Align2, Context, Event, Key, Vec2};
use egui_file_dialog::{DialogState, FileDialog, Filter};
use std::path::{Path, PathBuf};
use texgraph::{Name, Session};

const GRAPH_FILTER: &str = "Graphs";

/// An open file dialog, and what its answer is for.
pub(crate) struct Chooser {
    dialog: Box<FileDialog>,
    purpose: Purpose,
}

pub(crate) enum Purpose {
    Open,
    /// With what to do once it is saved.
    SaveAs(Option<Leaving>),
    /// This and the next go back to the dialog that asked for a folder.
    ExportFolder,
    PublishFolder {
        subgraph: Name,
        folder: String,
    },
}

impl Chooser {
    pub(crate) fn open(folder: &Path, session: &Session) -> Self {
        let mut extensions = vec!["ron".to_owned()];
        extensions.extend(session.imported_extensions().into_iter().map(String::from));
        let is_graph = move |path: &Path| {
            let extension = path.extension().unwrap_or_default();
            extensions
                .iter()
                .any(|known| extension.eq_ignore_ascii_case(known))
        };
        let mut dialog = new_dialog("Open a graph", "Open", folder)
            .add_file_filter(GRAPH_FILTER, Filter::new(is_graph))
            .default_file_filter(GRAPH_FILTER);
        dialog.pick_file();
        Self::new(dialog, Purpose::Open)
    }

    pub(crate) fn save_as(path: &Path, then: Option<Leaving>) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let mut dialog = new_dialog("Save the graph as", "Save", path).default_file_name(&name);
        dialog.save_file();
        Self::new(dialog, Purpose::SaveAs(then))
    }

    pub(crate) fn folder(start: &Path, purpose: Purpose) -> Self {
        let mut dialog = new_dialog("Choose a folder", "Choose", start);
        dialog.pick_directory();
        Self::new(dialog, purpose)
    }

    fn new(dialog: FileDialog, purpose: Purpose) -> Self {
        let dialog = Box::new(dialog);
        Self { dialog, purpose }
    }
}

/// A dialog that starts in the nearest folder to `start` that exists.
fn new_dialog(title: &str, verb: &str, start: &Path) -> FileDialog {
    let start = absolute(start);
    let folder = start.ancestors().find(|folder| folder.is_dir());
    let mut dialog = FileDialog::new()
        .title(title)
        .initial_directory(folder.unwrap_or(Path::new(".")).into())
        // A graph's relative paths start from the folder that it was opened by, link or not.
        .canonicalize_paths(false)
        .default_size([720.0, 420.0])
        .anchor(Align2::CENTER_CENTER, Vec2::ZERO);
    let labels = dialog.labels_mut();
    labels.open_button = verb.into();
    labels.save_button = verb.into();
    labels.cancel_button = "Cancel".into();
    labels.overwrite = "Replace".into();
    labels.overwrite_file_modal_text =
        "exists already. Replacing it loses what it holds now.".into();
    dialog
}

pub(crate) fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.into())
}

impl Editor {
    /// Shows a file dialog for one frame, and acts on its answer if it has one.
    pub(crate) fn show_chooser(&mut self, context: &Context, mut chooser: Chooser) {
        // An Enter that is held on a name must not go on to agree to replacing that file.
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

        chooser.dialog.update(context);
        if *chooser.dialog.state() == DialogState::Open {
            self.dialog = Some(Dialog::File(chooser));
            return;
        }
        context.request_repaint();
        match (chooser.purpose, chooser.dialog.take_picked()) {
            (Purpose::Open, Some(path)) => self.leave_if_saved(context, Leaving::Open(path)),
            (Purpose::SaveAs(then), Some(path)) => self.save_as(context, &path, then),
            (Purpose::Open | Purpose::SaveAs(_), None) => {}
            (Purpose::ExportFolder, picked) => {
                if let Some(picked) = picked {
                    self.export_choices.folder = picked.to_string_lossy().into();
                }
                self.dialog = Some(Dialog::Export);
            }
            (Purpose::PublishFolder { subgraph, folder }, picked) => {
                let folder = picked.map_or(folder, |picked| picked.to_string_lossy().into());
                self.dialog = Some(Dialog::Publish { subgraph, folder });
            }
        }
    }
}
