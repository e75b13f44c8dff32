//! Keeping a backup of each document that has unsaved work.
//!
//! At the end of every frame, the window hands each such document that has changed to a thread. That
//! writes the latest a moment later by its own clock, so it does not matter whether another frame
//! comes, or a hundred. A backup is removed when its work is saved or discarded, so any that
//! outlives its editor is work to [recover](crate::recovery).

use crate::backup_file::BackupFile;
use crate::tabs::TabId;
use crate::{Editor, theme};
use egui::Context;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Weak};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};
use texgraph::{Backup, Diagnostic, Graph};

/// How long a change waits for others before it is written.
const DELAY: Duration = Duration::from_secs(1);

pub(crate) struct Autosave {
    pub(crate) folder: PathBuf,
    /// The graph that was last handed over, for each tab that has a backup.
    handed_over: HashMap<TabId, Weak<Graph>>,
    requests: Sender<Request>,
    failures: Receiver<Diagnostic>,
    thread: Option<JoinHandle<()>>,
}

enum Request {
    /// With the window, to be woken if that fails.
    Write(TabId, Backup, Context),
    /// A tab's work was recovered from this file, which goes on being its backup.
    Adopt(TabId, BackupFile),
    Remove(TabId),
    Finish,
}

impl Autosave {
    pub(crate) fn start(folder: PathBuf) -> std::io::Result<Self> {
        let (requests, inbox) = channel();
        let (outbox, failures) = channel();
        let writer = Writer {
            folder: folder.clone(),
            files: HashMap::new(),
            waiting: HashMap::new(),
            failures: outbox,
            is_failing: false,
        };
        let thread = std::thread::Builder::new().spawn(move || writer.run(&inbox))?;
        Ok(Self {
            folder,
            handed_over: HashMap::new(),
            requests,
            failures,
            thread: Some(thread),
        })
    }

    pub(crate) fn adopt(&mut self, tab: TabId, file: BackupFile) {
        self.handed_over.insert(tab, Weak::new());
        self.send(Request::Adopt(tab, file));
    }

    fn send(&self, request: Request) {
        // The thread listens until this is dropped.
        let _ = self.requests.send(request);
    }
}

impl Drop for Autosave {
    /// The process may be about to end, so what was asked for is waited for.
    fn drop(&mut self) {
        self.send(Request::Finish);
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

impl Editor {
    /// Brings the backups up to date with the tabs.
    pub(crate) fn back_up(&mut self, context: &Context) {
        let Some(mut autosave) = self.autosave.take() else {
            return;
        };
        let mut before = std::mem::take(&mut autosave.handed_over);
        for (file, document) in self.each_tab() {
            if !file.is_unsaved(document) {
                continue;
            }
            let graph = Arc::downgrade(document.graph());
            if !before
                .remove(&file.id)
                .is_some_and(|last| last.ptr_eq(&graph))
            {
                autosave.send(Request::Write(file.id, document.backup(), context.clone()));
            }
            autosave.handed_over.insert(file.id, graph);
        }
        for saved_or_closed in before.into_keys() {
            autosave.send(Request::Remove(saved_or_closed));
        }

        if let Ok(failure) = autosave.failures.try_recv() {
            let cause = theme::explain(&failure);
            self.workspace
                .say_error(format!("Unsaved work is not being backed up: {cause}"));
            context.request_repaint();
        }
        self.autosave = Some(autosave);
    }
}

/// The thread's side.
struct Writer {
    folder: PathBuf,
    files: HashMap<TabId, BackupFile>,
    /// What has yet to be written. One that fails stays here, and is tried again.
    waiting: HashMap<TabId, (Backup, Context)>,
    failures: Sender<Diagnostic>,
    /// Whether the user has been told, and nothing has changed since.
    is_failing: bool,
}

impl Writer {
    fn run(mut self, requests: &Receiver<Request>) {
        let mut due: Option<Instant> = None;
        loop {
            let patience = due.map(|due| due.saturating_duration_since(Instant::now()));
            match requests.recv_timeout(patience.unwrap_or(Duration::MAX)) {
                Ok(Request::Write(tab, backup, context)) => {
                    self.waiting.insert(tab, (backup, context));
                    self.is_failing = false;
                }
                Ok(Request::Adopt(tab, file)) => {
                    self.remove(tab);
                    self.files.insert(tab, file);
                }
                Ok(Request::Remove(tab)) => self.remove(tab),
                Err(RecvTimeoutError::Timeout) => {}
                Ok(Request::Finish) | Err(RecvTimeoutError::Disconnected) => {
                    return self.write_waiting();
                }
            }
            if due.take_if(|due| *due <= Instant::now()).is_some() {
                self.write_waiting();
            }
            if !self.waiting.is_empty() {
                due.get_or_insert_with(|| Instant::now() + DELAY);
            }
        }
    }

    fn remove(&mut self, tab: TabId) {
        self.waiting.remove(&tab);
        if let Some(file) = self.files.remove(&tab) {
            file.remove();
        }
    }

    fn write_waiting(&mut self) {
        for (tab, (backup, context)) in std::mem::take(&mut self.waiting) {
            let Err(error) = self.write(tab, &backup) else {
                continue;
            };
            if !self.is_failing {
                self.is_failing = true;
                let _ = self.failures.send(error);
                context.request_repaint();
            }
            self.waiting.insert(tab, (backup, context));
        }
    }

    fn write(&mut self, tab: TabId, backup: &Backup) -> Result<(), Diagnostic> {
        let file = match self.files.entry(tab) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(BackupFile::create(&self.folder)?),
        };
        file.write(backup)
    }
}
