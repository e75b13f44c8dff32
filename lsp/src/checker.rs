//! The thread that keeps the editor's diagnostics up to date.

use crate::buffers::Buffer;
use crate::check::check;
use crate::diagnostics::ByFile;
use crate::file_kind::FileKind;
use crate::syntax;
use crate::transport::Client;
use crate::workspace::Workspace;
use lsp_types::{Diagnostic, PublishDiagnosticsNotification, PublishDiagnosticsParams, Uri};
use std::collections::HashMap;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;
use texgraph::Progress;

/// The pause in the typing that starts a check.
const PAUSE: Duration = Duration::from_millis(120);
/// How often the files that the last check read from disk are looked at.
const DISK_INTERVAL: Duration = Duration::from_secs(1);
/// That of a main thread, so that what `texgraph check` can take, this can too.
const STACK_BYTES: usize = 8 << 20;

/// The thread ends when this is dropped.
pub(crate) struct Checker {
    /// Each message asks for a check, and is the means to cancel it.
    requests: Sender<Progress>,
    latest: Progress,
}

impl Checker {
    pub(crate) fn start(workspace: Workspace, client: Client) -> io::Result<Self> {
        let (requests, receiver) = mpsc::channel();
        let worker = Worker {
            workspace,
            client,
            published: HashMap::new(),
        };
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        thread.spawn(move || worker.run(&receiver))?;
        Ok(Self {
            requests,
            latest: Progress::default(),
        })
    }

    /// Changes the buffers between two checks, so that none which is published has seen both states.
    pub(crate) fn restart(&mut self, change_buffers: impl FnOnce()) {
        self.cancel();
        change_buffers();
        self.latest = Progress::default();
        // The worker has gone only if the editor has.
        let _ = self.requests.send(self.latest.clone());
    }

    pub(crate) fn cancel(&self) {
        self.latest.cancel();
    }
}

impl Drop for Checker {
    fn drop(&mut self) {
        self.cancel();
    }
}

struct Worker {
    workspace: Workspace,
    client: Client,
    published: HashMap<Uri, Published>,
}

/// What the editor has been told of one file. One that is not open has no version or opening.
#[derive(PartialEq)]
struct Published {
    version: Option<i32>,
    opening: Option<u64>,
    list: Vec<Diagnostic>,
}

impl Worker {
    fn run(mut self, requests: &Receiver<Progress>) -> io::Result<()> {
        let mut progress = Progress::default();
        let mut is_due = false;
        loop {
            match requests.recv_timeout(if is_due { PAUSE } else { DISK_INTERVAL }) {
                Ok(latest) => {
                    progress = latest;
                    is_due = true;
                }
                Err(RecvTimeoutError::Timeout) => {
                    if is_due || self.workspace.files.disk_has_changed() {
                        self.check_all(&progress)?;
                    }
                    is_due = false;
                }
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            }
        }
    }

    /// Checks every open file, since any may use the one that changed.
    fn check_all(&mut self, progress: &Progress) -> io::Result<()> {
        self.workspace.files.forget_reads();
        let buffers = self.workspace.files.buffers.clone();
        let mut ours = Vec::new();
        for buffer in buffers.all() {
            let source = &buffer.text.source;
            if let Some(kind) = FileKind::of(source, &syntax::read(source, None)) {
                ours.push((buffer, kind));
            }
        }

        // A project may have hundreds of bakes, so the other files do not wait for it.
        ours.sort_by_key(|(_, kind)| *kind == FileKind::Project);
        let mut found = ByFile::new(&buffers);
        for (buffer, kind) in &ours {
            if *kind == FileKind::Project {
                self.publish_changes(&found.lists(), progress)?;
            }
            if !progress.is_cancelled() {
                self.check_one(buffer, *kind, &mut found, progress)?;
            }
        }

        // What has diagnostics no longer is cleared, and then forgotten.
        let mut lists = found.lists();
        for (uri, published) in &self.published {
            if !published.list.is_empty() {
                lists.entry(uri.clone()).or_default();
            }
        }
        self.published.retain(|uri, _| lists.contains_key(uri));
        self.publish_changes(&lists, progress)
    }

    /// A host's resolver may panic, and the other files must still be served.
    fn check_one(
        &mut self,
        buffer: &Buffer,
        kind: FileKind,
        found: &mut ByFile,
        progress: &Progress,
    ) -> io::Result<()> {
        let run = || check(&mut self.workspace, kind, &buffer.text.source, progress);
        let Ok(findings) = catch_unwind(AssertUnwindSafe(run)) else {
            let message = format!("the check of {} panicked", buffer.uri);
            return self.client.log_error(&message);
        };
        found.add(buffer, &findings);
        Ok(())
    }

    fn publish_changes(
        &mut self,
        lists: &HashMap<Uri, Vec<Diagnostic>>,
        progress: &Progress,
    ) -> io::Result<()> {
        for (uri, list) in lists {
            let buffer = self.workspace.files.buffers.get(uri);
            let version = buffer.as_ref().map(|buffer| buffer.version);
            // This comes after the version is read, which is then the one that was checked.
            if progress.is_cancelled() {
                break;
            }
            let now = Published {
                version,
                opening: buffer.map(|buffer| buffer.opening),
                list: list.clone(),
            };
            if self.published.get(uri) != Some(&now) {
                self.published.insert(uri.clone(), now);
                let params = PublishDiagnosticsParams::new(uri.clone(), version, list.clone());
                self.client
                    .notify::<PublishDiagnosticsNotification>(params)?;
            }
        }
        Ok(())
    }
}
