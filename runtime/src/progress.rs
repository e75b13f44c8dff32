//! Watching and cancelling a job from another thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

/// Lets any thread watch a job and cancel it. Clones share their state.
///
/// ```
/// let progress = texgraph_runtime::Progress::default();
/// progress.clone().cancel();
/// assert!(progress.is_cancelled());
/// ```
#[derive(Clone, Debug, Default)]
pub struct Progress {
    pub(crate) cancelled: Arc<AtomicBool>,
    fraction: Arc<AtomicU32>,
    /// How many equal parts of the work come before and after the one that this handle reports on.
    parts_before: usize,
    parts_after: usize,
}

impl Progress {
    /// Makes the job end with [`RunError::Cancelled`](crate::RunError::Cancelled), within its
    /// current step or after it. It cannot be undone.
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// Whether [`Progress::cancel`] was called.
    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }

    /// The share of the job's steps that have run, from 0 to 1.
    pub fn fraction(&self) -> f32 {
        f32::from_bits(self.fraction.load(Relaxed))
    }

    /// The flag that cancelling sets.
    #[doc(hidden)]
    pub fn cancel_flag(&self) -> Arc<AtomicBool> {
        self.cancelled.clone()
    }

    /// A handle for one of several jobs that run in turn, so that the fraction is of them all.
    #[doc(hidden)]
    #[must_use]
    pub fn part(&self, position: usize, count: usize) -> Self {
        Self {
            parts_before: position,
            parts_after: count.saturating_sub(position + 1),
            ..self.clone()
        }
    }

    pub(crate) fn set_fraction(&self, of_part: f32) {
        let count = self.parts_before + 1 + self.parts_after;
        let fraction = (self.parts_before as f32 + of_part) / count as f32;
        self.fraction.store(fraction.to_bits(), Relaxed);
    }
}
