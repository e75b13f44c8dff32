//! `--watch`: running a command again whenever a file that it read has changed.

use super::Context;
use crate::report::count;
use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher};
use std::collections::HashSet;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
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

/// Runs one round of a command, or if it `watches` one after every change. Each round has its own
/// depfile and report.
pub(super) fn run_rounds(
    mut context: Context,
    watches: bool,
    mut round: impl FnMut(&mut Context) -> Option<()>,
) -> ExitCode {
    let mut watch = None;
    if watches {
        watch = context.report.accept(Watch::new());
    }
    loop {
        round(&mut context);
        let files_read = context.write_depfile();
        context.trim_cache();
        let status = context.report.finish();
        let Some(watch) = &mut watch else {
            return status;
        };
        if context.progress.is_cancelled() {
            return status;
        }

        let files = count(files_read.found().len(), "file");
        let mut note = format!("watching {files} (Ctrl-C stops)");
        if status != ExitCode::SUCCESS {
            note = format!("the last good files are kept; {note}");
        }
        context.report.note(&note);
        if !watch.wait(&files_read, &context.progress) {
            return ExitCode::SUCCESS;
        }
    }
}

/// Events only say when to look. The files' contents decide whether anything has changed.
struct Watch {
    watcher: RecommendedWatcher,
    /// The paths that each event is about, if it says.
    events: Receiver<Vec<PathBuf>>,
    folders: HashSet<PathBuf>,
    /// The names of the files, and of the folders that lead to them.
    names: HashSet<OsString>,
}

impl Watch {
    fn new() -> Result<Self, Diagnostic> {
        let (sender, events) = mpsc::channel();
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            let event = event.unwrap_or_default();
            if !matches!(event.kind, EventKind::Access(_)) {
                let _ = sender.send(event.paths);
            }
        });
        let watcher = watcher
            .map_err(|error| Diagnostic::error(Code::IO, format!("cannot watch files: {error}")))?;
        Ok(Self {
            watcher,
            events,
            folders: HashSet::new(),
            names: HashSet::new(),
        })
    }

    /// Waits until the contents of a file differ. Gives `false` if it is interrupted first.
    fn wait(&mut self, files: &FilesRead, progress: &Progress) -> bool {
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
            let event = self.events.recv_timeout(SETTLE);
            if event.is_ok_and(|paths| self.may_matter(&paths)) {
                next_look = Instant::now();
                self.wait_for_quiet();
            }
        }
        false
    }

    /// A project is looked for in every folder above a graph, and some of those are never quiet.
    fn may_matter(&self, paths: &[PathBuf]) -> bool {
        let mut names = paths.iter().filter_map(|path| path.file_name());
        paths.is_empty() || names.any(|name| self.names.contains(name))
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
                self.names.extend(spelling.iter().map(OsString::from));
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
