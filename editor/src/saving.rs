//! Saving, reloading and leaving the document, none of which loses anyone's work without asking.
//!
//! The watcher may be a second behind, so it only says when to look. Each decision looks at the
//! disk for itself.

use crate::dialogs::{Dialog, Leaving};
use crate::editor::{Editor, field_in_use};
use crate::export::ExportChoices;
use crate::file_dialogs::{Chooser, absolute};
use crate::tabs::{TabFile, TabId};
use crate::watch::Watched;
use egui::{Context, ViewportCommand};
use std::path::Path;
use texgraph::{Diagnostic, Document, FileChange};

/// Why the file is no copy of the document, although the user may have changed nothing.
#[derive(Clone, Copy)]
pub(crate) enum Loss {
    Deleted,
    Unreadable,
    Broken,
}

impl Loss {
    pub(crate) fn describe(self) -> &'static str {
        match self {
            Self::Deleted => "was deleted or moved",
            Self::Unreadable => "cannot be read",
            Self::Broken => "has an error on disk",
        }
    }
}

impl Editor {
    pub(crate) fn file_change(&self) -> Option<FileChange> {
        if !self.file.is_named {
            return None;
        }
        self.document().file_change()
    }

    /// Why the file that a document came from no longer opens, if it does not.
    fn find_loss(&self, file: &TabFile, document: &Document) -> Option<Loss> {
        if !file.is_named {
            return None;
        }
        let change = document.file_change()?;
        if self.workspace.session.open(document.path()).is_ok() {
            return None;
        }
        Some(if change.is_deletion() {
            Loss::Deleted
        } else if change.is_unreadable() {
            Loss::Unreadable
        } else {
            Loss::Broken
        })
    }

    /// The tabs that cannot be closed without losing something.
    fn tabs_at_risk(&self) -> Vec<TabId> {
        let mut at_risk = Vec::new();
        for (file, document) in self.each_tab() {
            if document.is_modified() || self.find_loss(file, document).is_some() {
                at_risk.push(file.id);
            }
        }
        at_risk
    }

    /// Has the watcher report the file's next change, even if it is missing or broken.
    pub(crate) fn watch_document(&mut self) {
        if self.file.is_named {
            let session = &self.workspace.session;
            session.take_files_read();
            // Only the record of what was read is wanted.
            let _ = session.open(self.document().path());
            self.watch
                .follow(Watched::Document, session.take_files_read());
        } else {
            self.watch.forget(Watched::Document);
        }
        self.file.loss = self.find_loss(&self.file, self.document());
    }

    pub(crate) fn meet_change_on_disk(&mut self) {
        self.watch_document();
        if let Some(loss @ Loss::Deleted) = self.file.loss {
            self.workspace.say_error(format!(
                "{} {}; saving writes it again",
                self.file_name(),
                loss.describe()
            ));
        } else if !self.document().is_modified() {
            self.reload();
        } else if let Some(change) = self.file_change() {
            self.dialog = Some(Dialog::ChangedOnDisk(change));
        }
    }

    pub(crate) fn reload(&mut self) {
        self.watch_document();
        let reloaded = self.workspace.document.reload(&self.workspace.session);
        if self.workspace.report(reloaded).is_some() {
            self.workspace.compile();
            self.workspace.say(format!(
                "Reloaded {}, which changed on disk",
                self.file_name()
            ));
        }
    }

    pub(crate) fn save(&mut self, context: &Context, then: Option<Leaving>) {
        if !self.file.is_named {
            self.ask_where_to_save(then);
        } else if let Some(change) = self.file_change().filter(|change| !change.is_deletion()) {
            self.watch_document();
            self.dialog = Some(Dialog::SaveOverChange(change, then));
        } else {
            let saved = self.workspace.document.save();
            self.after_saving(context, saved, then);
        }
    }

    pub(crate) fn ask_where_to_save(&mut self, then: Option<Leaving>) {
        let path = self.folder_to_browse().join(self.file_name());
        let chooser = Chooser::save_as(&path, then);
        self.dialog = Some(Dialog::File(chooser));
    }

    /// Saves under the name that the file dialog gave.
    pub(crate) fn save_as(&mut self, context: &Context, picked: &Path, then: Option<Leaving>) {
        let mut path = absolute(picked);
        if path.extension().is_none() {
            path.set_extension("ron");
        }
        // The dialog has asked about a file that it saw. It knows nothing of the extension that was
        // just added, and takes a broken link for no file.
        let was_asked = path == absolute(picked) && path.exists();
        let is_taken = path.symlink_metadata().is_ok() && !path.is_dir();
        if self.file.is_named && path == absolute(self.document().path()) {
            self.save(context, then);
        } else if is_taken && !was_asked {
            self.dialog = Some(Dialog::SaveOverFile(path, then));
        } else {
            self.save_over(context, &path, then);
        }
    }

    /// Saves as a file, whatever is there.
    pub(crate) fn save_over(&mut self, context: &Context, path: &Path, then: Option<Leaving>) {
        let saved = self
            .workspace
            .document
            .save_as(&self.workspace.session, path);
        if saved.is_ok() {
            self.file.is_named = true;
            self.file.export_choices = ExportChoices::for_document(path);
        }
        self.after_saving(context, saved, then);
    }

    fn after_saving(
        &mut self,
        context: &Context,
        saved: Result<(), Diagnostic>,
        then: Option<Leaving>,
    ) {
        if self.workspace.report(saved).is_some() {
            let path = self.document().path().to_owned();
            self.watch_document();
            self.remember_file(&path);
            self.workspace.say(format!("Saved {}", path.display()));
            // It may be in another folder now.
            self.follow_project();
            match then {
                Some(Leaving::CloseTab) => self.drop_tab(self.file.id),
                Some(Leaving::Quit) => self.quit_if_saved(context),
                None => {}
            }
        }
    }

    /// Turns a request to close the window into the Quit command, unless nothing can be lost.
    pub(crate) fn guard_closing(&mut self, context: &Context) {
        if self.may_close || !context.input(|input| input.viewport().close_requested()) {
            return;
        }
        // A field hands its text over only when it is left, so the document may be about to
        // change.
        let field = field_in_use(context);
        if let Some(field) = field {
            context.memory_mut(|memory| memory.surrender_focus(field));
        }
        if field.is_some() || self.export.is_some() || !self.tabs_at_risk().is_empty() {
            context.send_viewport_cmd(ViewportCommand::CancelClose);
            self.was_asked_to_close = true;
        }
    }

    pub(crate) fn quit(&mut self, context: &Context) {
        if self.export.is_some() {
            self.dialog = Some(Dialog::Exporting);
        } else {
            self.quit_if_saved(context);
        }
    }

    /// Asks about the first tab that has something to lose. Its answer leads back here.
    pub(crate) fn quit_if_saved(&mut self, context: &Context) {
        if let Some(&id) = self.tabs_at_risk().first() {
            return self.ask_before_leaving(id, Leaving::Quit);
        }
        // Ending the process under an export could leave temporary files, or half a set of maps.
        if let Some(export) = self.export.take() {
            export.stop();
        }
        self.may_close = true;
        context.send_viewport_cmd(ViewportCommand::Close);
    }

    pub(crate) fn close_tab_if_saved(&mut self, id: TabId) {
        if self.tabs_at_risk().contains(&id) {
            self.ask_before_leaving(id, Leaving::CloseTab);
        } else {
            self.drop_tab(id);
        }
    }

    fn ask_before_leaving(&mut self, id: TabId, leaving: Leaving) {
        self.show_tab(id);
        self.file.loss = self.find_loss(&self.file, self.document());
        self.dialog = Some(Dialog::Unsaved(leaving));
    }

    pub(crate) fn discard(&mut self, context: &Context, leaving: Leaving) {
        self.drop_tab(self.file.id);
        if leaving == Leaving::Quit {
            self.quit_if_saved(context);
        }
    }
}

/// These are here, since only from inside can an export be held up for as long as a test needs.
#[cfg(test)]
mod tests {
    use super::*;
    use crate::task::Task;
    use egui::{Key, Modifiers, ViewportEvent, ViewportId};
    use egui_kittest::Harness;
    use egui_kittest::kittest::Queryable;
    use std::sync::mpsc::{Sender, channel};
    use std::time::Duration;
    use texgraph::{Export, Graph, Options, Progress, Session};

    /// An editor whose export of `wall_height.png` waits until the sender is dropped or the export
    /// is stopped.
    fn exporting(folder: &Path) -> (Harness<'static, Editor>, Sender<()>) {
        let mut session = Session::default();
        let text =
            r#"Graph(size: (8, 8), nodes: {"n": (type: "noise/white")}, outputs: {"height": "n"})"#;
        let compiled = session.compile(Graph::parse(text).unwrap(), &Options::default());
        let progress = Progress::default();
        let bake = session.start_bake(&compiled, &Export::new(folder, "wall"), progress.clone());
        let mut harness = Harness::builder()
            .with_size([1600.0, 960.0])
            .build_ui_state(
                |ui, editor: &mut Editor| editor.show(ui),
                Editor::new(session),
            );

        let (hold, held) = channel();
        let task = Task::start_with(&harness.ctx, progress.clone(), move || {
            let timed_out = Err(std::sync::mpsc::RecvTimeoutError::Timeout);
            while !progress.is_cancelled()
                && held.recv_timeout(Duration::from_millis(5)) == timed_out
            {}
            let mut report = crate::export::ExportReport::default();
            report.add(bake.compute()?.write()?);
            Ok(report)
        });
        harness.state_mut().export = Some(task);
        (harness, hold)
    }

    fn press(harness: &mut Harness<Editor>, key: Key) {
        harness.key_press_modifiers(Modifiers::COMMAND, key);
        harness.run_steps(3);
    }

    fn click(harness: &mut Harness<Editor>, label: &str) {
        harness.get_by_label(label).click();
        harness.run_steps(3);
    }

    fn finish(harness: &mut Harness<Editor>, hold: Sender<()>) {
        drop(hold);
        while harness.state().export.is_some() {
            harness.step();
        }
        harness.run_steps(3);
    }

    #[test]
    fn closing_the_window_waits_for_an_export() {
        let folder = tempfile::tempdir().unwrap();
        let (mut harness, hold) = exporting(folder.path());
        harness
            .input_mut()
            .viewports
            .get_mut(&ViewportId::ROOT)
            .unwrap()
            .events
            .push(ViewportEvent::Close);
        harness.step();
        assert!(
            harness.output().viewport_output[&ViewportId::ROOT]
                .commands
                .contains(&ViewportCommand::CancelClose)
        );
        harness.run_steps(3);
        assert!(!harness.state().may_close);

        finish(&mut harness, hold);
        assert!(harness.state().may_close && folder.path().join("wall_height.png").is_file());
    }

    #[test]
    fn an_export_outlasts_a_cancelled_quit_a_new_document_and_another_export() {
        let folder = tempfile::tempdir().unwrap();
        let (mut harness, hold) = exporting(folder.path());
        press(&mut harness, Key::Q);
        click(&mut harness, "Cancel");
        press(&mut harness, Key::N);
        press(&mut harness, Key::E);
        harness.get_by_label_contains("An export is running");

        finish(&mut harness, hold);
        assert!(!harness.state().may_close && folder.path().join("wall_height.png").is_file());
    }

    #[test]
    fn an_export_that_fails_keeps_the_window_open() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let (mut harness, hold) = exporting(file.path());
        press(&mut harness, Key::Q);
        finish(&mut harness, hold);
        harness.get_by_label_contains("Nothing was exported");
        assert!(!harness.state().may_close);
    }

    #[test]
    fn an_export_that_is_stopped_to_quit_leaves_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let (mut harness, _hold) = exporting(folder.path());
        press(&mut harness, Key::Q);
        click(&mut harness, "Stop and quit");
        assert!(harness.state().may_close);
        assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);
    }
}
