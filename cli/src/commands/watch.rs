//! Waiting for a file that a bake read to change.

use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher};
use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};
use texgraph::{Code, Diagnostic, FilesRead, Progress};

/// An editor's save is several events, and between them the file may be missing or half written.
const SETTLE: Duration = Duration::from_millis(60);
/// Network drives and some containers send no events, so files are also looked at this often, unless that is slow.
const POLL: Duration = Duration::from_secs(2);

pub(super) struct Watch {
    watcher: RecommendedWatcher,
    events: Receiver<()>,
    folders: HashSet<PathBuf>,
}

impl Watch {
    pub(super) fn new() -> Result<Self, Diagnostic> {
        let (sender, events) = mpsc::channel();
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            if !event.is_ok_and(|event| matches!(event.kind, EventKind::Access(_))) {
                _ = sender.send(());
            }
        });
        let watcher = watcher
            .map_err(|error| Diagnostic::error(Code::IO, format!("cannot watch files: {error}")))?;
        Ok(Self {
            watcher,
            events,
            folders: HashSet::new(),
        })
    }

    /// Waits until the contents of a file differ. Gives `false` if it is interrupted first.
    pub(super) fn wait(&mut self, files: &FilesRead, progress: &Progress) -> bool {
        let mut next_look = Instant::now();
        while !progress.is_cancelled() {
            if Instant::now() >= next_look {
                self.follow(files);
                let started = Instant::now();
                if files.has_changed() {
                    return true;
                }
                next_look = Instant::now() + POLL.max(started.elapsed() * 50);
            }
            if self.events.recv_timeout(SETTLE).is_ok() {
                next_look = Instant::now();
                while next_look.elapsed() < 10 * SETTLE && self.events.recv_timeout(SETTLE).is_ok()
                {
                }
            }
        }
        false
    }

    /// Watches folders and not files, since saving by rename replaces a file.
    fn follow(&mut self, files: &FilesRead) {
        let spellings = files
            .paths()
            .flat_map(|path| {
                [
                    std::path::absolute(path).ok(),
                    std::fs::canonicalize(path).ok(),
                ]
            })
            .flatten();
        let folders: HashSet<PathBuf> = spellings
            .filter_map(|path| {
                path.ancestors()
                    .skip(1)
                    .find(|folder| folder.is_dir())
                    .map(PathBuf::from)
            })
            .collect();
        // Whatever cannot be watched is still polled.
        self.folders
            .difference(&folders)
            .for_each(|folder| _ = self.watcher.unwatch(folder));
        folders
            .difference(&self.folders)
            .for_each(|folder| _ = self.watcher.watch(folder, RecursiveMode::NonRecursive));
        self.folders = folders;
    }
}
