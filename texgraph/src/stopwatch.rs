//! Times compiling, encoding and the passes of a profile, where there is a clock.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// Bare WebAssembly has no clock, and `Instant::now` panics there.
const HAS_CLOCK: bool = !cfg!(all(target_family = "wasm", target_os = "unknown"));

/// Measures the time since it was started. With no clock, that is always zero.
pub(crate) struct Stopwatch(Option<Instant>);

impl Stopwatch {
    pub(crate) fn start() -> Self {
        Self(HAS_CLOCK.then(Instant::now))
    }

    pub(crate) fn elapsed(&self) -> Duration {
        self.0.map_or(Duration::ZERO, |start| start.elapsed())
    }
}

/// Measures for how long at least one of several threads has been at some work.
#[derive(Default)]
pub(crate) struct SharedStopwatch(Mutex<Shifts>);

#[derive(Default)]
struct Shifts {
    working: usize,
    /// When the first of those began.
    since: Option<Stopwatch>,
    total: Duration,
}

impl SharedStopwatch {
    pub(crate) fn time<R>(&self, work: impl FnOnce() -> R) -> R {
        let mut shifts = self.shifts();
        shifts.working += 1;
        shifts.since.get_or_insert_with(Stopwatch::start);
        drop(shifts);

        let result = work();

        let mut shifts = self.shifts();
        shifts.working -= 1;
        if shifts.working == 0
            && let Some(since) = shifts.since.take()
        {
            shifts.total += since.elapsed();
        }
        result
    }

    pub(crate) fn elapsed(&self) -> Duration {
        self.shifts().total
    }

    fn shifts(&self) -> MutexGuard<'_, Shifts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
