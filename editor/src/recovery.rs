//! Offering the unsaved work of an editor that was killed.

use crate::backup_file::{self, BackupFile};
use crate::dialogs::{Dialog, answer};
use crate::editor::{Editor, name_of};
use crate::tabs::is_same_file;
use crate::theme;
use egui::{Align, Label, Layout, RichText, ScrollArea, Ui};
use std::path::{Path, PathBuf};
use std::time::Duration;
use texgraph::{Backup, Diagnostic, Document};

/// A backup that was left behind.
pub(crate) struct LostWork {
    file: PathBuf,
    backup: Result<Backup, Diagnostic>,
    age: Duration,
}

impl LostWork {
    fn name(&self) -> String {
        name_of(self.backup.as_ref().map_or(&self.file, Backup::path))
    }

    fn describe(&self) -> RichText {
        let age = describe_age(self.age);
        match &self.backup {
            Ok(backup) if backup.had_file() => {
                let folder = backup.path().with_file_name("");
                RichText::new(format!("{age}, in {}", folder.display())).weak()
            }
            Ok(_) => RichText::new(format!("{age}, never saved")).weak(),
            Err(error) => RichText::new(theme::explain(error)).color(theme::ERROR),
        }
    }
}

fn describe_age(age: Duration) -> String {
    match age.as_secs() / 60 {
        0..2 => "a moment ago".into(),
        minutes @ 2..120 => format!("{minutes} minutes ago"),
        minutes @ 120..2880 => format!("{} hours ago", minutes / 60),
        minutes => format!("{} days ago", minutes / 1440),
    }
}

impl Editor {
    /// The newest comes first.
    pub(crate) fn find_lost_work(&self) -> Vec<LostWork> {
        let Some(autosave) = &self.autosave else {
            return Vec::new();
        };
        let mut found = Vec::new();
        for file in backup_file::left_behind(&autosave.folder) {
            let written = file.metadata().and_then(|file| file.modified()).ok();
            found.push(LostWork {
                age: written.and_then(|at| at.elapsed().ok()).unwrap_or_default(),
                backup: backup_file::read(&file),
                file,
            });
        }
        found.sort_by_key(|work| work.age);
        found
    }

    /// Asks about the work on one file, or with `None` about all that there is.
    pub(crate) fn offer_lost_work(&mut self, path: Option<&Path>) {
        let mut found = self.find_lost_work();
        if let Some(path) = path {
            found.retain(|work| {
                let backup = work.backup.as_ref();
                backup.is_ok_and(|backup| is_same_file(backup.path(), path))
            });
        }
        if !found.is_empty() {
            self.dialog.get_or_insert(Dialog::Recover(found));
        }
    }

    pub(crate) fn ask_what_to_recover(
        &mut self,
        ui: &mut Ui,
        found: &mut Vec<LostWork>,
    ) -> Option<()> {
        ui.heading("Recover unsaved work?");
        ui.label("An editor ended before this was saved. No file changes until you save.");
        ui.add_space(4.0);
        let list = ScrollArea::vertical().max_height(300.0);
        list.show(ui, |ui| self.show_lost_work(ui, found));
        if found.is_empty() {
            return Some(());
        }
        let verb = if found.len() == 1 {
            "Recover"
        } else {
            "Recover all"
        };
        if answer(ui, &[verb, "Later"])? == verb {
            for work in found.iter().rev() {
                let recovered = self.recover(&work.file);
                self.workspace.report(recovered);
            }
        }
        Some(())
    }

    /// A row for each, which leaves the list once it is recovered or discarded.
    pub(crate) fn show_lost_work(&mut self, ui: &mut Ui, found: &mut Vec<LostWork>) {
        found.retain(|work| {
            let done = match show_row(ui, work) {
                None => return true,
                Some(Choice::Recover) => self.recover(&work.file),
                Some(Choice::Discard) => BackupFile::take_over(&work.file).map(BackupFile::remove),
            };
            ui.ctx().request_repaint();
            self.workspace.report(done).is_none()
        });
    }

    fn recover(&mut self, path: &Path) -> Result<(), Diagnostic> {
        let file = BackupFile::take_over(path)?;
        let backup = backup_file::read(path)?;
        let document = Document::recover(&self.workspace.session, &backup)?;

        // A tab that only shows the file has nothing that an undo will not bring back.
        let is_unchanged = |id| {
            self.each_tab()
                .any(|(tab, document)| tab.id == id && !tab.is_unsaved(document))
        };
        let tab = self.tab_with_file(backup.path());
        let tab = tab.filter(|&id| is_unchanged(id));
        match tab {
            Some(id) => self.show_tab(id),
            None => self.make_room(),
        }
        self.replace(document, backup.had_file() || tab.is_some());
        if let Some(autosave) = &mut self.autosave {
            autosave.adopt(self.file.id, file);
        }

        let name = self.file_name();
        if self.file_change().is_some_and(|found| !found.is_deletion()) {
            self.workspace.say_error(format!(
                "Recovered {name}, but its file has changed since. A save will ask before it \
                 replaces that"
            ));
        } else {
            self.workspace.say(format!("Recovered {name}"));
        }
        Ok(())
    }
}

enum Choice {
    Recover,
    Discard,
}

fn show_row(ui: &mut Ui, work: &LostWork) -> Option<Choice> {
    let name = work.name();
    let mut choice = None;
    let size = [ui.available_width(), 22.0].into();
    ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Center), |ui| {
        let mut button = |verb| theme::named(ui.button(verb), &format!("{verb} {name}")).clicked();
        if button("Discard") {
            choice = Some(Choice::Discard);
        }
        if work.backup.is_ok() && button("Recover") {
            choice = Some(Choice::Recover);
        }
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
            ui.label(&name);
            ui.add(Label::new(work.describe()).truncate());
        });
    });
    choice
}
