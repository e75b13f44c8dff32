//! What `Auto` does when the GPU fails.
//!
//! If the GPU refuses one job, for its size or for want of memory, that job starts again on the
//! CPU, and the next tries the GPU again. If the device is lost, the runtime abandons it for good,
//! along with every image in the memory cache.

use crate::read_back::InFlight;
use crate::{Backend, Job, RunError, Runtime, lock};
use std::sync::Arc;
use texgraph_compiler::{Contents, TexturePlan};

impl Runtime {
    /// Starts a job again on the CPU, if the error is one that `Auto` recovers from. Any other is
    /// passed on.
    pub(crate) fn fall_back(&self, job: &mut Job, error: RunError) -> Result<(), RunError> {
        let may_fall_back = self.backends.choice == Backend::Auto && job.backend() == Backend::Gpu;
        let is_gpu_error = matches!(error, RunError::Device(_) | RunError::OutOfMemory { .. });
        if !(may_fall_back && is_gpu_error) {
            return Err(error);
        }

        if !self.abandon_gpu_if_lost() {
            job.notes.push(note_on_falling_back(&error));
        }
        if reads_stored_images(&job.work.plan) {
            // Even those read from disk are the GPU's work, and must not flow into what is cached
            // as the CPU's.
            return Err(RunError::Replan);
        }
        self.attach_pending_note(job);

        // Drop what the GPU has made before measuring the room that the CPU has.
        job.work.images = job.given.clone();
        job.work.in_flight = InFlight::default();
        job.work.next_step = 0;
        job.work.executor.free_spare_memory();
        job.work.executor = self.backends.cpu.clone();
        self.admit(&job.work, &job.claim)
    }

    /// The runtime that is to make an image again after [reading](Self::read) it has failed, and a
    /// note that says why. There is none unless `Auto` recovers from the error.
    pub fn after_failed_read(&self, error: &RunError) -> Option<(Arc<Self>, String)> {
        let cause = match error {
            RunError::Device(_) => error,
            RunError::Replan => &RunError::gpu_lost(),
            _ => return None,
        };
        let may_fall_back =
            self.backends.choice == Backend::Auto && self.chosen != Some(Backend::Cpu);
        may_fall_back.then(|| (self.held_to(Backend::Cpu), note_on_falling_back(cause)))
    }

    /// Gives up the GPU if `Auto` has lost it, and says whether it has been given up.
    pub(crate) fn abandon_gpu_if_lost(&self) -> bool {
        if self.backends.is_gpu_abandoned() {
            return true;
        }
        let is_lost = self.backends.choice == Backend::Auto
            && self.backends.opened_gpu().is_some_and(|gpu| gpu.is_lost());
        if is_lost {
            self.backends.abandon_gpu();
            self.cache.forget_images();
            let note = "the GPU was lost, so work goes on on the CPU";
            *lock(&self.pending_note) = Some(note.into());
        }
        is_lost
    }

    /// Has a job carry the news that the GPU was lost, unless another has.
    pub(crate) fn attach_pending_note(&self, job: &mut Job) {
        if let Some(note) = lock(&self.pending_note).take() {
            job.notes.push(note);
        }
    }
}

fn note_on_falling_back(error: &RunError) -> String {
    format!("this ran on the CPU, because {error}")
}

fn reads_stored_images(plan: &TexturePlan) -> bool {
    let mut resources = plan.resources.iter();
    resources.any(|resource| matches!(resource.contents, Contents::Stored(_)))
}
