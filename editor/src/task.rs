//! Work that the window must not wait for.

use std::sync::mpsc::{Receiver, TryRecvError, channel};
use texgraph::{Code, Diagnostic, Progress};

/// Work on a thread of its own. Dropping it cancels it.
pub(crate) struct Task<T> {
    result: Receiver<Result<T, Diagnostic>>,
    pub(crate) progress: Progress,
}

impl<T: Send + 'static> Task<T> {
    pub(crate) fn start(
        context: &egui::Context,
        progress: Progress,
        work: impl FnOnce() -> Result<T, Diagnostic> + Send + 'static,
    ) -> Self {
        let (sender, result) = channel();
        let context = context.clone();
        // A thread that cannot start drops its sender, which `finished` reports.
        let _ = std::thread::Builder::new().spawn(move || {
            if sender.send(work()).is_ok() {
                context.request_repaint();
            }
        });
        Self { result, progress }
    }

    /// Cancels it, and waits until it has ended.
    pub(crate) fn stop(self) {
        self.progress.cancel();
        let _ = self.result.recv();
    }

    /// Empties the slot and gives the result, if the work is done.
    pub(crate) fn finished(slot: &mut Option<Self>) -> Option<Result<T, Diagnostic>> {
        let result = match slot.as_ref()?.result.try_recv() {
            Ok(result) => result,
            Err(TryRecvError::Empty) => return None,
            Err(TryRecvError::Disconnected) => Err(Diagnostic::error(
                Code::BACKEND,
                "a worker thread stopped early",
            )),
        };
        *slot = None;
        Some(result)
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        self.progress.cancel();
    }
}
