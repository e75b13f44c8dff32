//! Noticing files that change on disk.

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
    /// Whether the document, the tokens and the dependencies have changed.
    look: Option<Task<[bool; 3]>>,
    looked_at: f64,
}

impl Watch {
    /// Watches a graph's file from now on, even if it is missing or broken.
    pub(crate) fn watch_document(&mut self, session: &Session, path: &Path) {
        session.take_files_read();
        _ = session.open(path);
        self.document = Some(session.take_files_read());
        self.look = None;
    }

    pub(crate) fn forget_document(&mut self) {
        (self.document, self.look) = (None, None);
    }

    pub(crate) fn load_tokens(
        &mut self,
        workspace: &mut Workspace,
        path: PathBuf,
    ) -> Result<(), Diagnostic> {
        workspace.session.take_files_read();
        let faults = workspace.session.load_tokens(&path).err();
        self.tokens = Some((path, workspace.session.take_files_read()));
        workspace.compile();
        faults
            .and_then(|faults| faults.into_iter().next())
            .map_or(Ok(()), Err)
    }

    /// Takes up changes to other files, and says whether the document's own has changed.
    pub(crate) fn update(&mut self, context: &egui::Context, workspace: &mut Workspace) -> bool {
        context.request_repaint_after(Duration::from_secs_f64(SECONDS_BETWEEN_LOOKS));
        if let Some(Ok([document, tokens, dependencies])) = Task::finished(&mut self.look) {
            if let Some((path, _)) = self.tokens.take_if(|_| tokens) {
                let loaded = self.load_tokens(workspace, path);
                workspace.report(loaded);
            } else if dependencies {
                workspace.compile();
            }
            return document;
        }
        let now = context.input(|input| input.time);
        if self.look.is_none() && now - self.looked_at >= SECONDS_BETWEEN_LOOKS {
            let tokens = self.tokens.as_ref().map(|(_, files)| files.clone());
            let files = [
                self.document.clone(),
                tokens,
                Some(workspace.dependencies.clone()),
            ];
            let look =
                move || Ok(files.map(|files| files.is_some_and(|files| files.has_changed())));
            (self.look, self.looked_at) =
                (Some(Task::start(context, Progress::default(), look)), now);
        }
        false
    }
}
