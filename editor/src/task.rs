//! Work that the window must not wait for.

use std::sync::mpsc::{Receiver, TryRecvError, channel};
use texgraph::{Code, Diagnostic, Progress};

/// Work on a thread of its own. Dropping it cancels it.
pub(crate) struct Task<T> {
    result: Receiver<Result<T, Diagnostic>>,
    pub(crate) progress: Progress,
}

impl<T: Send + 'static> Task<T> {
    /// The work is given the progress by which it is cancelled.
    pub(crate) fn start(
        context: &egui::Context,
        work: impl FnOnce(Progress) -> Result<T, Diagnostic> + Send + 'static,
    ) -> Self {
        let progress = Progress::default();
        Self::start_with(context, progress.clone(), move || work(progress))
    }

    /// For work that has been prepared with a progress already.
    pub(crate) fn start_with(
        context: &egui::Context,
        progress: Progress,
        work: impl FnOnce() -> Result<T, Diagnostic> + Send + 'static,
    ) -> Self {
        let (sender, result) = channel();
        let context = context.clone();
        // A thread that cannot start drops its sender, which `finished` reports.
        let _ = std::thread::Builder::new().spawn(move || {
            yield_to_the_window();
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

    /// Waits for the result.
    pub(crate) fn wait(self) -> Result<T, Diagnostic> {
        self.result.recv().unwrap_or_else(|_| Err(stopped_early()))
    }

    /// The result, if the work is done. It is given once.
    pub(crate) fn poll(&self) -> Option<Result<T, Diagnostic>> {
        match self.result.try_recv() {
            Ok(result) => Some(result),
            Err(TryRecvError::Empty) => None,
            Err(TryRecvError::Disconnected) => Some(Err(stopped_early())),
        }
    }

    /// Empties the slot and gives the result, if the work is done.
    pub(crate) fn finished(slot: &mut Option<Self>) -> Option<Result<T, Diagnostic>> {
        let result = slot.as_ref()?.poll()?;
        *slot = None;
        Some(result)
    }
}

/// On Linux, niceness is a thread's own, and passes to the render workers that this one starts.
fn yield_to_the_window() {
    // If it is refused, frames are only less even.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::nice(10);
}

fn stopped_early() -> Diagnostic {
    Diagnostic::error(Code::BACKEND, "a worker thread stopped early")
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        self.progress.cancel();
    }
}
