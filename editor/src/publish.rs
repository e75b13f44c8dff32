//! The dialog that saves one of the file's sub-graphs to a library folder.

use crate::Editor;
use crate::dialogs::{Dialog, answer, folder_field, name_field};
use crate::file_dialogs::{Chooser, Purpose, absolute};
use crate::tabs::is_same_file;
use egui::Ui;
use std::path::{Path, PathBuf};
use texgraph::Name;

#[derive(Clone)]
pub(crate) struct PublishChoices {
    subgraph: Name,
    name: String,
    pub(crate) folder: String,
    /// Whether a folder that is not yet a library folder becomes one.
    adds_library: bool,
}

impl Editor {
    pub(crate) fn begin_publishing(&mut self, subgraph: Name) {
        let library = self.workspace.session.library_folders().first().cloned();
        let folder = library.unwrap_or_else(|| self.folder_to_browse().join("nodes"));
        self.workspace.notice = None;
        self.dialog = Some(Dialog::Publish(PublishChoices {
            name: subgraph.to_string(),
            subgraph,
            folder: absolute(&folder).to_string_lossy().into(),
            adds_library: false,
        }));
    }

    pub(crate) fn ask_how_to_publish(
        &mut self,
        ui: &mut Ui,
        choices: &mut PublishChoices,
    ) -> Option<()> {
        ui.heading(format!("Publish {} to a library folder", choices.subgraph));
        ui.weak("Name, such as stone/cracks");
        name_field(ui, &mut choices.name);
        ui.weak("Folder");
        let is_browsing = folder_field(ui, &mut choices.folder);
        let folder = PathBuf::from(choices.folder.trim());
        if is_browsing {
            let purpose = Purpose::PublishFolder(choices.clone());
            self.dialog = Some(Dialog::File(Chooser::folder(&folder, purpose)));
        }

        let is_library = self.is_library(&folder);
        if !is_library {
            ui.checkbox(&mut choices.adds_library, "Add it to my library folders");
        }
        let adds_library = choices.adds_library && !is_library;
        ui.weak(if is_library || adds_library {
            "This file will then use the published one."
        } else {
            "This is no library folder, so this file keeps its own copy."
        });
        self.show_error(ui);
        if answer(ui, &["Publish", "Cancel"])? != "Publish" {
            return Some(());
        }

        if adds_library {
            self.add_library(absolute(&folder));
        }
        // If it is refused, the dialog stays for another name.
        self.publish(choices, &folder)
    }

    fn is_library(&self, folder: &Path) -> bool {
        let mut libraries = self.workspace.session.library_folders().iter();
        libraries.any(|library| is_same_file(library, folder))
    }

    fn publish(&mut self, choices: &PublishChoices, folder: &Path) -> Option<()> {
        let name = choices.name.trim().trim_end_matches(".ron");
        let file = self.workspace.change(|edit| {
            edit.enter(None)?
                .publish_as(&choices.subgraph, name, folder)
        })?;
        let is_kept = self
            .workspace
            .file()
            .subgraphs
            .contains_key(&choices.subgraph);
        let outcome = if is_kept {
            "this file keeps its own copy"
        } else {
            "this file now uses that"
        };
        // The palette has a new type, even if the graph is as it was.
        self.workspace.compile();
        self.workspace
            .say(format!("Published {}; {outcome}", file.display()));
        Some(())
    }
}
