//! Searching the graph for seams on another thread, once it has stopped changing.

use crate::task::Task;
use crate::workspace::Workspace;
use texgraph::Seam;

const SECONDS_TO_SETTLE: f64 = 0.5;

/// Each revision of the graph's contents is searched once at most, and the next cancels that.
#[derive(Default)]
pub(crate) struct SeamSearch {
    revision: u64,
    /// When that revision came, until its search has started.
    waiting_since: Option<f64>,
    task: Option<Task<Vec<Seam>>>,
}

impl SeamSearch {
    /// Whether the workspace's seams are yet to be brought up to date.
    pub(crate) fn is_pending(&self, workspace: &Workspace) -> bool {
        let is_stale = workspace.is_compiling() || self.revision != workspace.contents_revision;
        is_stale || self.waiting_since.is_some() || self.task.is_some()
    }

    /// Says whether the workspace's seams have changed. No search starts while other work `is_busy`,
    /// which asks for a frame when it ends.
    pub(crate) fn update(
        &mut self,
        context: &egui::Context,
        workspace: &mut Workspace,
        is_busy: bool,
    ) -> bool {
        let now = context.input(|input| input.time);
        if self.revision != workspace.contents_revision {
            self.revision = workspace.contents_revision;
            self.task = None;
            self.waiting_since = (!workspace.compiled.has_errors()).then_some(now);
        }
        if let Some(since) = self.waiting_since {
            let left = since + SECONDS_TO_SETTLE - now;
            if left > 0.0 {
                context.request_repaint_after_secs(left as f32);
            } else if !is_busy {
                self.start(context, workspace);
            }
        }

        // What stops a search, such as a damaged picture, stops the preview too, which reports it.
        let Some(found) = Task::finished(&mut self.task) else {
            return false;
        };
        let seams = found.into_iter().flatten().map(|seam| seam.diagnostic);
        workspace.seams = seams.collect();
        true
    }

    fn start(&mut self, context: &egui::Context, workspace: &Workspace) {
        let mut session = workspace.session.sibling();
        let graph = workspace.file().clone();
        let options = workspace.options_without_mesh();
        let search = move |progress| session.find_seams(graph, &options, &progress);
        self.task = Some(Task::start(context, search));
        self.waiting_since = None;
    }
}
