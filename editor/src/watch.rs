//! Noticing files that change on disk, without waking the window for those that do not.
//!
//! A thread asks for the files' times and lengths a few times a second, which costs next to
//! nothing. Those only say when to look: the contents decide. A host's own files have no times, so
//! the contents are also compared now and then, as seldom as keeps that cheap.

use crate::task::Task;
use crate::workspace::Workspace;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};
use texgraph::{FilesRead, Progress};

const BETWEEN_GLANCES: Duration = Duration::from_millis(400);
const LEAST_BETWEEN_READINGS: Duration = Duration::from_secs(2);
/// With no sign of a change, the pause after a reading is this many times as long as it took.
const PAUSE_PER_READING: u32 = 1000;

/// What some files are to the editor.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Watched {
    Project,
    Tokens,
    Document,
    /// What compiling read.
    Dependencies,
}

type Lists = BTreeMap<Watched, Arc<FilesRead>>;
type Change = (Watched, Arc<FilesRead>);

#[derive(Default)]
pub(crate) struct Watch {
    lists: Arc<Mutex<Lists>>,
    /// The workspace's compilation that the dependencies are of.
    compilation: Option<u64>,
    /// It ends at the first change.
    waiting: Option<Task<Option<Change>>>,
}

impl Watch {
    /// Watches these files, in place of the last of their kind, until one changes.
    pub(crate) fn follow(&mut self, watched: Watched, files: FilesRead) {
        lock(&self.lists).insert(watched, Arc::new(files));
    }

    pub(crate) fn forget(&mut self, watched: Watched) {
        lock(&self.lists).remove(&watched);
    }

    /// For when another workspace takes the place of the last.
    pub(crate) fn forget_dependencies(&mut self) {
        self.compilation = None;
        self.forget(Watched::Dependencies);
    }

    /// Gives what has changed, if anything has.
    pub(crate) fn update(
        &mut self,
        context: &egui::Context,
        workspace: &Workspace,
    ) -> Option<Watched> {
        if self.compilation.replace(workspace.compilations) != Some(workspace.compilations) {
            self.follow(Watched::Dependencies, workspace.dependencies.clone());
        }
        let change = Task::finished(&mut self.waiting).and_then(|ended| ended.ok().flatten());

        // Files that have been read anew in the meantime are not stale.
        let mut changed = None;
        if let Some((watched, files)) = change {
            let mut lists = lock(&self.lists);
            if lists
                .get(&watched)
                .is_some_and(|now| Arc::ptr_eq(now, &files))
            {
                lists.remove(&watched);
                changed = Some(watched);
            }
        }

        if self.waiting.is_none() {
            let lists = self.lists.clone();
            let wait = move |progress| Ok(wait_for_change(&lists, &progress));
            self.waiting = Some(Task::start(context, wait));
        }
        changed
    }
}

fn lock(lists: &Mutex<Lists>) -> MutexGuard<'_, Lists> {
    lists.lock().unwrap_or_else(PoisonError::into_inner)
}

/// `None` if it is cancelled first.
fn wait_for_change(lists: &Mutex<Lists>, progress: &Progress) -> Option<Change> {
    let mut last_stamps = Vec::new();
    let mut next_reading = Instant::now();
    loop {
        std::thread::sleep(BETWEEN_GLANCES);
        if progress.is_cancelled() {
            return None;
        }
        let lists = lock(lists).clone();
        let stamps = stamps(&lists);
        let started = Instant::now();
        if stamps == last_stamps && started < next_reading {
            continue;
        }
        if let Some(change) = lists.into_iter().find(|(_, files)| files.has_changed()) {
            return Some(change);
        }
        last_stamps = stamps;
        next_reading = started + LEAST_BETWEEN_READINGS.max(started.elapsed() * PAUSE_PER_READING);
    }
}

/// The time and the length of each file that is on the disk.
fn stamps(lists: &Lists) -> Vec<Option<(SystemTime, u64)>> {
    let paths = lists.values().flat_map(|files| files.paths());
    let stamp = |file: std::fs::Metadata| Some((file.modified().ok()?, file.len()));
    paths.map(|path| stamp(path.metadata().ok()?)).collect()
}
