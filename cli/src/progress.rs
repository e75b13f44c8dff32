//! A progress bar, for work that turns out to be long and only on a terminal.

use crate::report::Report;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use std::io::IsTerminal;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};
use texgraph::Progress;

const STEPS_PER_JOB: u64 = 1000;
const PATIENCE: Duration = Duration::from_millis(400);

/// The number and the name of a job that has begun.
type Begun = (u64, String);

pub(crate) struct Bar(Option<(Sender<Begun>, JoinHandle<()>)>);

impl Bar {
    pub(crate) fn show(report: &mut Report, jobs: u64, progress: &Progress) -> Self {
        if !std::io::stderr().is_terminal() {
            return Self(None);
        }
        let bar =
            ProgressBar::with_draw_target(Some(jobs * STEPS_PER_JOB), ProgressDrawTarget::hidden());
        bar.set_style(
            ProgressStyle::with_template("{bar:30} {percent:>3}% {eta} {wide_msg}")
                .unwrap_or_else(|_| ProgressStyle::default_bar()),
        );
        report.bar = Some(bar.clone());
        let ((sender, receiver), progress, started) =
            (mpsc::channel(), progress.clone(), Instant::now());
        let mut job = 0;
        let follow = move || {
            loop {
                match receiver.recv_timeout(Duration::from_millis(80)) {
                    Ok((next, name)) => (job, ()) = (next, bar.set_message(name)),
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => return bar.finish_and_clear(),
                }
                if bar.is_hidden() && started.elapsed() > PATIENCE {
                    bar.set_draw_target(ProgressDrawTarget::stderr());
                }
                bar.set_position(
                    job * STEPS_PER_JOB + (progress.fraction() * STEPS_PER_JOB as f32) as u64,
                );
            }
        };
        Self(
            std::thread::Builder::new()
                .spawn(follow)
                .ok()
                .map(|thread| (sender, thread)),
        )
    }

    pub(crate) fn begin(&self, job: u64, name: &str) {
        if let Some((sender, _)) = &self.0 {
            _ = sender.send((job, name.into()));
        }
    }

    pub(crate) fn hide(self, report: &mut Report) {
        if let Some((sender, thread)) = self.0 {
            drop(sender);
            _ = thread.join();
        }
        report.bar = None;
    }
}
