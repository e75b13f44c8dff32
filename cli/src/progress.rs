//! A progress bar, for work that turns out to be long and only on a terminal.

use crate::report::Report;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use std::io::IsTerminal;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};
use texgraph::Progress;

const STEPS_PER_JOB: u64 = 1000;
/// Work that ends sooner than this shows no bar.
const DELAY: Duration = Duration::from_millis(400);
const REDRAW_INTERVAL: Duration = Duration::from_millis(80);
const TEMPLATE: &str = "{bar:30} {percent:>3}% {eta} {wide_msg}";

/// A bar over a row of jobs that share one [`Progress`].
pub(crate) struct Bar {
    /// `None` if there is no terminal to draw on, or no thread to draw with.
    drawer: Option<Drawer>,
}

/// The thread that draws the bar until the sender is dropped.
struct Drawer {
    sender: Sender<JobStarted>,
    thread: JoinHandle<()>,
}

struct JobStarted {
    number: u64,
    name: String,
}

impl Bar {
    pub(crate) fn show(report: &mut Report, jobs: u64, progress: &Progress) -> Self {
        if !std::io::stderr().is_terminal() {
            return Self { drawer: None };
        }
        let length = Some(jobs * STEPS_PER_JOB);
        let bar = ProgressBar::with_draw_target(length, ProgressDrawTarget::hidden());
        if let Ok(style) = ProgressStyle::with_template(TEMPLATE) {
            bar.set_style(style);
        }
        report.bar = Some(bar.clone());

        let (sender, receiver) = mpsc::channel();
        let progress = progress.clone();
        let thread = std::thread::Builder::new().spawn(move || draw(&bar, &receiver, &progress));
        let drawer = thread.ok().map(|thread| Drawer { sender, thread });
        Self { drawer }
    }

    pub(crate) fn begin(&self, number: u64, name: &str) {
        if let Some(drawer) = &self.drawer {
            let name = name.into();
            // The work goes on without a bar whose thread has gone.
            let _ = drawer.sender.send(JobStarted { number, name });
        }
    }

    pub(crate) fn hide(self, report: &mut Report) {
        if let Some(drawer) = self.drawer {
            drop(drawer.sender);
            let _ = drawer.thread.join();
        }
        report.bar = None;
    }
}

fn draw(bar: &ProgressBar, jobs: &Receiver<JobStarted>, progress: &Progress) {
    let started = Instant::now();
    let mut jobs_done = 0;
    loop {
        match jobs.recv_timeout(REDRAW_INTERVAL) {
            Ok(job) => {
                jobs_done = job.number;
                bar.set_message(job.name);
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => break,
        }
        if bar.is_hidden() && started.elapsed() > DELAY {
            bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        let steps_into_job = (progress.fraction() * STEPS_PER_JOB as f32) as u64;
        bar.set_position(jobs_done * STEPS_PER_JOB + steps_into_job);
    }
    bar.finish_and_clear();
}
