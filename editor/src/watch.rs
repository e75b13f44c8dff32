//! Noticing files that change on disk, by comparing their contents on another thread every second.

use crate::task::Task;
use crate::workspace::Workspace;
use std::path::{Path, PathBuf};
use std::time::Duration;
use texgraph::{Diagnostic, FilesRead, Progress, Session};

const SECONDS_BETWEEN_LOOKS: f64 = 1.0;

#[derive(Default)]
pub(crate) struct Watch {
    document: Option<FilesRead>,
    tokens: Option<(PathBuf, FilesRead)>,
    look: Option<Task<Changes>>,
    looked_at: f64,
}

/// What a look found to have changed.
struct Changes {
    document: bool,
    tokens: bool,
    dependencies: bool,
}

impl Watch {
    /// Watches a graph's file from now on, even if it is missing or broken.
    pub(crate) fn watch_document(&mut self, session: &Session, path: &Path) {
        session.take_files_read();
        // Only the record of what was read is wanted.
        let _ = session.open(path);
        self.document = Some(session.take_files_read());
        self.look = None;
    }

    pub(crate) fn forget_document(&mut self) {
        self.document = None;
        self.look = None;
    }

    pub(crate) fn load_tokens(
        &mut self,
        workspace: &mut Workspace,
        path: PathBuf,
    ) -> Result<(), Diagnostic> {
        workspace.session.take_files_read();
        let errors = workspace.session.load_tokens(&path).err();
        self.tokens = Some((path, workspace.session.take_files_read()));
        workspace.compile();
        match errors.into_iter().flatten().next() {
            Some(first) => Err(first),
            None => Ok(()),
        }
    }

    /// Takes up changes to other files, and says whether the document's own has changed.
    pub(crate) fn update(&mut self, context: &egui::Context, workspace: &mut Workspace) -> bool {
        context.request_repaint_after(Duration::from_secs_f64(SECONDS_BETWEEN_LOOKS));
        if let Some(Ok(changes)) = Task::finished(&mut self.look) {
            if let Some((path, _)) = self.tokens.take_if(|_| changes.tokens) {
                let loaded = self.load_tokens(workspace, path);
                workspace.report(loaded);
            } else if changes.dependencies {
                workspace.compile();
            }
            return changes.document;
        }
        let now = context.input(|input| input.time);
        if self.look.is_none() && now - self.looked_at >= SECONDS_BETWEEN_LOOKS {
            let tokens = self.tokens.as_ref().map(|(_, files)| files.clone());
            let document = self.document.clone();
            let dependencies = workspace.dependencies.clone();
            let look = move || {
                Ok(Changes {
                    document: document.is_some_and(|files| files.has_changed()),
                    tokens: tokens.is_some_and(|files| files.has_changed()),
                    dependencies: dependencies.has_changed(),
                })
            };
            self.look = Some(Task::start(context, Progress::default(), look));
            self.looked_at = now;
        }
        false
    }
}
