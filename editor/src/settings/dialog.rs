//! Changing the settings from inside. Each change takes effect at once, and is remembered.

use super::ProjectChoice;
use crate::dialogs::{Dialog, answer};
use crate::file_dialogs::{Chooser, Purpose};
use crate::watch::Watched;
use crate::{Editor, theme};
use egui::{Align, Label, Layout, RichText, Ui};
use std::path::{Path, PathBuf};
use texgraph::resolve::Tokens;

impl Editor {
    pub(crate) fn ask_for_settings(&mut self, ui: &mut Ui) -> Option<()> {
        ui.heading("Libraries, tokens and project");
        self.show_libraries(ui);
        self.show_tokens(ui);
        self.show_project(ui);
        self.show_error(ui);
        answer(ui, &["Done"]).map(drop)
    }

    fn show_libraries(&mut self, ui: &mut Ui) {
        theme::section(ui, "Library folders, in the order of the search");
        let session = &self.workspace.session;
        let of_project = session.project().map(|found| found.libraries().to_vec());
        let of_project = of_project.unwrap_or_default();
        for folder in session.library_folders().to_vec() {
            path_row(ui, &folder, |ui| {
                if self.settings.libraries.contains(&folder) {
                    let name = format!("Remove {}", folder.display());
                    if theme::named(ui.button("Remove"), &name).clicked() {
                        self.remove_library(&folder);
                    }
                } else if of_project.contains(&folder) {
                    ui.weak("the project's");
                } else {
                    ui.weak("for this run");
                }
            });
        }
        if ui.button("Add a folder…").clicked() {
            let chooser = Chooser::folder(&self.folder_to_browse(), Purpose::LibraryFolder);
            self.dialog = Some(Dialog::File(chooser));
        }
    }

    fn show_tokens(&mut self, ui: &mut Ui) {
        theme::section(ui, "Tokens for @ keys, over the project's");
        if let Some(path) = self.settings.tokens.clone() {
            path_row(ui, &path, |ui| {
                if theme::named(ui.button("Remove"), "Remove the tokens").clicked() {
                    self.choose_tokens(None);
                }
            });
        }
        if ui.button("Choose a table…").clicked() {
            self.browse_for("Choose a table of tokens", Purpose::Tokens);
        }
    }

    fn show_project(&mut self, ui: &mut Ui) {
        theme::section(ui, "Project");
        ui.horizontal(|ui| {
            for (choice, text) in [
                (ProjectChoice::Nearest, "The one above each graph"),
                (ProjectChoice::None, "No project"),
            ] {
                if ui.radio(self.settings.project == choice, text).clicked() {
                    self.choose_project(choice);
                }
            }
            let is_fixed = matches!(
                self.settings.project,
                ProjectChoice::File(_) | ProjectChoice::Given
            );
            if ui.radio(is_fixed, "Always this one…").clicked() {
                self.browse_for("Choose a project", Purpose::Project);
            }
        });
        match self.workspace.session.project() {
            Some(project) => path_row(ui, project.path(), |ui| _ = ui.weak("in use")),
            None => _ = ui.weak("None is in use."),
        }
    }

    fn browse_for(&mut self, title: &str, purpose: Purpose) {
        let chooser = Chooser::ron_file(title, &self.folder_to_browse(), purpose);
        self.dialog = Some(Dialog::File(chooser));
    }

    pub(crate) fn add_library(&mut self, folder: PathBuf) {
        self.workspace.notice = None;
        self.workspace.session.add_library_folder(&folder);
        self.workspace.compile();
        self.change_settings(|settings| {
            if !settings.libraries.contains(&folder) {
                settings.libraries.push(folder.clone());
            }
        });
    }

    fn remove_library(&mut self, folder: &Path) {
        self.workspace.notice = None;
        self.workspace.session.remove_library_folder(folder);
        self.workspace.compile();
        self.change_settings(|settings| settings.libraries.retain(|known| known != folder));
    }

    /// A file that is no table of tokens is refused.
    pub(crate) fn choose_tokens(&mut self, path: Option<PathBuf>) {
        self.workspace.notice = None;
        let session = &mut self.workspace.session;
        match &path {
            Some(path) => {
                let errors = session.load_tokens(path).err();
                if let Some(first) = errors.into_iter().flatten().next() {
                    self.workspace.report::<()>(Err(first));
                    return;
                }
            }
            None => {
                session.set_tokens(Tokens::default());
                self.watch.forget(Watched::Tokens);
                self.workspace.compile();
            }
        }
        self.change_settings(|settings| settings.tokens = path.clone());
        self.reload_tokens();
    }

    /// A file that is no project is refused.
    pub(crate) fn choose_project(&mut self, choice: ProjectChoice) {
        self.workspace.notice = None;
        if let ProjectChoice::File(path) = &choice {
            let errors = self.workspace.session.open_project(path).err();
            if let Some(first) = errors.into_iter().flatten().next() {
                self.workspace.report::<()>(Err(first));
                return;
            }
        }
        self.change_settings(|settings| settings.project = choice.clone());
        self.follow_project();
    }
}

/// A path, cut short if need be, with something at its right.
fn path_row(ui: &mut Ui, path: &Path, right: impl FnOnce(&mut Ui)) {
    let size = [ui.available_width(), 20.0].into();
    ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Center), |ui| {
        right(ui);
        let text = Label::new(RichText::new(path.to_string_lossy())).truncate();
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| ui.add(text));
    });
}
