//! Stops a loop that does not end, and finds which one to blame.
//!
//! It counts work instead of timing it, which gives every machine the same answer.

use crate::tape::TapeError;

/// A nest of loops is endless once one batch has passed both of these in it. The work is in
/// additions of a whole batch, and takes about a second.
const ENDLESS_WORK: u64 = 20_000_000;
const ENDLESS_ITERATIONS: u64 = 1 << 17;

/// The loops that a batch is in, and what it has done since it entered the outermost.
#[derive(Default)]
pub(super) struct LoopWatch<'a> {
    /// Outermost first.
    running: Vec<RunningLoop<'a>>,
    work: u64,
    iterations: u64,
}

struct RunningLoop<'a> {
    lines: &'a [u32],
    work_before: u64,
}

impl<'a> LoopWatch<'a> {
    pub(super) fn add_work(&mut self, additions: u32) {
        self.work += u64::from(additions);
    }

    pub(super) fn enter(&mut self, lines: &'a [u32]) {
        if self.running.is_empty() {
            self.work = 0;
            self.iterations = 0;
        }
        self.running.push(RunningLoop {
            lines,
            work_before: self.work,
        });
    }

    /// Counts one more iteration of the innermost loop, and fails if that is too many.
    pub(super) fn repeat(&mut self) -> Result<(), TapeError> {
        self.work += 1;
        self.iterations += 1;
        if self.work <= ENDLESS_WORK || self.iterations <= ENDLESS_ITERATIONS {
            return Ok(());
        }
        // An ordinary loop inside an endless one has not been running for long. So blame the
        // innermost that has done half of the work.
        let did_half = |running: &&RunningLoop<'_>| running.work_before <= self.work / 2;
        let culprit = self.running.iter().rfind(did_half);
        let lines = culprit.map_or(Vec::new(), |culprit| culprit.lines.to_vec());
        Err(TapeError::EndlessLoop { lines })
    }

    pub(super) fn leave(&mut self) {
        self.running.pop();
    }
}
