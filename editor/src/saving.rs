//! Saving, reloading and leaving the document, none of which loses anyone's work without asking.
//!
//! The watcher may be a second behind, so it only says when to look. Each decision looks at the
//! disk for itself.

use crate::dialogs::{Dialog, Leaving};
use crate::editor::{Editor, UNTITLED, field_in_use};
use crate::export::ExportChoices;
use crate::file_dialogs::{Chooser, absolute};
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
    fn file_change(&self) -> Option<FileChange> {
        if !self.is_named {
            return None;
        }
        self.document().file_change()
    }

    /// Why the file that the document came from no longer opens, if it does not.
    fn find_loss(&self) -> Option<Loss> {
        let change = self.file_change()?;
        if self.workspace.session.open(self.document().path()).is_ok() {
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

    /// Has the watcher report the file's next change.
    pub(crate) fn watch_document(&mut self) {
        if self.is_named {
            self.watch
                .watch_document(&self.workspace.session, self.workspace.document.path());
        } else {
            self.watch.forget_document();
        }
        self.loss = self.find_loss();
    }

    pub(crate) fn meet_change_on_disk(&mut self) {
        self.watch_document();
        if let Some(loss @ Loss::Deleted) = self.loss {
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
        if !self.is_named {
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
        let chooser = Chooser::save_as(self.document().path(), then);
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
        if self.is_named && path == absolute(self.document().path()) {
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
            self.is_named = true;
            self.export_choices = ExportChoices::for_document(path);
            self.workspace.compile();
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
            self.watch_document();
            self.workspace
                .say(format!("Saved {}", self.document().path().display()));
            if let Some(leaving) = then {
                self.leave(context, leaving);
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
        if field.is_some()
            || self.export.is_some()
            || self.document().is_modified()
            || self.find_loss().is_some()
        {
            context.send_viewport_cmd(ViewportCommand::CancelClose);
            self.was_asked_to_close = true;
        }
    }

    pub(crate) fn quit(&mut self, context: &Context) {
        if self.export.is_some() {
            self.dialog = Some(Dialog::Exporting);
        } else {
            self.leave_if_saved(context, Leaving::Quit);
        }
    }

    pub(crate) fn leave_if_saved(&mut self, context: &Context, leaving: Leaving) {
        self.loss = self.find_loss();
        if self.document().is_modified() || self.loss.is_some() {
            self.dialog = Some(Dialog::Unsaved(leaving));
        } else {
            self.leave(context, leaving);
        }
    }

    pub(crate) fn leave(&mut self, context: &Context, leaving: Leaving) {
        match leaving {
            Leaving::New => self.replace(Document::empty(UNTITLED), false),
            Leaving::Open(path) => {
                let opened = self.open(path);
                self.workspace.report(opened);
            }
            Leaving::Quit => {
                // Ending the process under an export could leave temporary files, or half a set of
                // maps.
                if let Some(export) = self.export.take() {
                    export.stop();
                }
                self.may_close = true;
                context.send_viewport_cmd(ViewportCommand::Close);
            }
        }
        context.request_repaint();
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
        let task = Task::start(&harness.ctx, progress.clone(), move || {
            let timed_out = Err(std::sync::mpsc::RecvTimeoutError::Timeout);
            while !progress.is_cancelled()
                && held.recv_timeout(Duration::from_millis(5)) == timed_out
            {}
            bake.compute()?.write()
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
