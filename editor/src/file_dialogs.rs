//! Choosing a file or a folder, through egui-file-dialog.

use crate::Editor;
use crate::dialogs::{Dialog, Leaving};
use crate::inspector::{FileKind, FileRequest};
use crate::publish::PublishChoices;
use crate::settings::ProjectChoice;
use crate::views::{MeshRole, use_mesh};
use egui::{Align2, Context, Vec2};
use egui_file_dialog::{DialogState, FileDialog, Filter};
use std::path::{Path, PathBuf};
use texgraph::Session;

/// An open file dialog, and what its answer is for.
pub(crate) struct Chooser {
    dialog: Box<FileDialog>,
    purpose: Purpose,
}

pub(crate) enum Purpose {
    Open,
    Mesh(MeshRole),
    /// For a port or a node of the graph.
    Request(Box<FileRequest>),
    /// With what to do once it is saved.
    SaveAs(Option<Leaving>),
    /// This and the rest go back to the dialog that asked.
    ExportFolder,
    PublishFolder(PublishChoices),
    LibraryFolder,
    Tokens,
    Project,
}

impl Chooser {
    pub(crate) fn open(folder: &Path, session: &Session) -> Self {
        let dialog = new_dialog("Open a graph", "Open", folder);
        Self::of_kind(dialog, FileKind::Graph, session, Purpose::Open)
    }

    pub(crate) fn for_request(request: FileRequest, folder: &Path, session: &Session) -> Self {
        let [one, _] = request.kind.names();
        let dialog = new_dialog(&format!("Choose {one}"), "Choose", folder);
        Self::of_kind(
            dialog,
            request.kind,
            session,
            Purpose::Request(Box::new(request)),
        )
    }

    fn of_kind(
        mut dialog: FileDialog,
        kind: FileKind,
        session: &Session,
        purpose: Purpose,
    ) -> Self {
        let extensions = kind.extensions(session);
        if !extensions.is_empty() {
            let is_of_kind = move |path: &Path| {
                let extension = path.extension().unwrap_or_default();
                extensions
                    .iter()
                    .any(|known| extension.eq_ignore_ascii_case(known))
            };
            let [_, several] = kind.names();
            dialog = dialog
                .add_file_filter(several, Filter::new(is_of_kind))
                .default_file_filter(several);
        }
        dialog.pick_file();
        Self::new(dialog, purpose)
    }

    pub(crate) fn mesh(start: &Path, role: MeshRole) -> Self {
        let title = match role {
            MeshRole::Low => "Load a mesh",
            MeshRole::High => "Load the high mesh",
        };
        let is_mesh = |path: &Path| MeshRole::of(path).is_some();
        let mut dialog = new_dialog(title, "Load", start)
            .add_file_filter("Meshes", Filter::new(is_mesh))
            .default_file_filter("Meshes");
        dialog.pick_file();
        Self::new(dialog, Purpose::Mesh(role))
    }

    pub(crate) fn save_as(path: &Path, then: Option<Leaving>) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let mut dialog = new_dialog("Save the graph as", "Save", path).default_file_name(&name);
        dialog.save_file();
        Self::new(dialog, Purpose::SaveAs(then))
    }

    pub(crate) fn ron_file(title: &str, start: &Path, purpose: Purpose) -> Self {
        let mut dialog = new_dialog(title, "Choose", start)
            .add_file_filter_extensions("RON files", vec!["ron"])
            .default_file_filter("RON files");
        dialog.pick_file();
        Self::new(dialog, purpose)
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
    /// The document's folder, or for one that has none that of the last file.
    pub(crate) fn folder_to_browse(&self) -> PathBuf {
        let own = self.document().path();
        let has_folder = self.file.is_named || own.parent() != Some(Path::new(""));
        let last = self.recent.first().filter(|_| !has_folder);
        absolute(last.map_or(own, |last| last)).with_file_name("")
    }

    pub(crate) fn open_or_explain(&mut self, path: &Path) {
        let opened = self.open_in_tab(path);
        self.workspace.report(opened);
    }

    /// Shows a file dialog for one frame, and acts on its answer if it has one.
    pub(crate) fn show_chooser(&mut self, context: &Context, mut chooser: Chooser) {
        chooser.dialog.update(context);
        // The dialog itself would spend the first Escape on leaving the name's field.
        let is_escaped = matches!(chooser.purpose, Purpose::SaveAs(_))
            && context.input(|input| input.key_pressed(egui::Key::Escape));
        if *chooser.dialog.state() == DialogState::Open && !is_escaped {
            self.dialog = Some(Dialog::File(chooser));
            return;
        }
        context.request_repaint();
        match (chooser.purpose, chooser.dialog.take_picked()) {
            (Purpose::Open, Some(path)) => self.open_or_explain(&path),
            (Purpose::SaveAs(then), Some(path)) => self.save_as(context, &path, then),
            (Purpose::Request(request), Some(path)) => self.use_file(context, *request, path),
            (Purpose::Mesh(role), Some(path)) => use_mesh(&mut self.workspace, role, path),
            (Purpose::Open | Purpose::SaveAs(_) | Purpose::Mesh(_) | Purpose::Request(_), None) => {
            }
            (Purpose::ExportFolder, picked) => {
                if let Some(picked) = picked {
                    self.file.export_choices.folder = picked.to_string_lossy().into();
                }
                self.dialog = Some(Dialog::Export);
            }
            (Purpose::PublishFolder(mut choices), picked) => {
                if let Some(picked) = picked {
                    choices.folder = picked.to_string_lossy().into();
                }
                self.dialog = Some(Dialog::Publish(choices));
            }
            (purpose @ (Purpose::LibraryFolder | Purpose::Tokens | Purpose::Project), picked) => {
                match (purpose, picked) {
                    (_, None) => {}
                    (Purpose::LibraryFolder, Some(folder)) => self.add_library(folder),
                    (Purpose::Tokens, Some(file)) => self.choose_tokens(Some(file)),
                    (_, Some(file)) => self.choose_project(ProjectChoice::File(file)),
                }
                self.dialog = Some(Dialog::Settings);
            }
        }
    }
}
