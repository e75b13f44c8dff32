//! Waiting for a file that a bake read to change.

use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher};
use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};
use texgraph::{Code, Diagnostic, FilesRead, Progress};

/// An editor's save is several events, and between them the file may be missing or half written.
/// Files are looked at once there has been no event for this long.
const SETTLE: Duration = Duration::from_millis(60);
/// A folder that is never quiet delays the look by no more than this.
const LONGEST_SETTLE: Duration = Duration::from_millis(600);
/// Network drives and some containers send no events, so files are also looked at this often.
const POLL: Duration = Duration::from_secs(2);
/// Where looking is slow, the pause between polls is this many times as long as a look.
const PAUSE_PER_LOOK: u32 = 50;

/// Events only say when to look. The files' contents decide whether anything has changed.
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
                let _ = sender.send(());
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
                next_look = Instant::now() + POLL.max(started.elapsed() * PAUSE_PER_LOOK);
            }
            if self.events.recv_timeout(SETTLE).is_ok() {
                next_look = Instant::now();
                self.wait_for_quiet();
            }
        }
        false
    }

    fn wait_for_quiet(&self) {
        let started = Instant::now();
        while started.elapsed() < LONGEST_SETTLE {
            if self.events.recv_timeout(SETTLE).is_err() {
                break;
            }
        }
    }

    /// Watches folders and not files, since saving by rename replaces a file.
    fn follow(&mut self, files: &FilesRead) {
        let mut folders = HashSet::new();
        for path in files.paths() {
            // A link may be replaced, and so may the file that it leads to.
            let spellings = [std::path::absolute(path), std::fs::canonicalize(path)];
            for spelling in spellings.into_iter().flatten() {
                if let Some(folder) = spelling.ancestors().skip(1).find(|one| one.is_dir()) {
                    folders.insert(folder.to_owned());
                }
            }
        }
        // Whatever cannot be watched is still polled.
        for folder in self.folders.difference(&folders) {
            let _ = self.watcher.unwatch(folder);
        }
        for folder in folders.difference(&self.folders) {
            let _ = self.watcher.watch(folder, RecursiveMode::NonRecursive);
        }
        self.folders = folders;
    }
}
