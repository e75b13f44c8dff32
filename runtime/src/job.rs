//! A plan that is being run, and the loop that drives it.
//!
//! A job runs one step at a time. A step is a future that owns the job's images while it runs, and
//! hands them back when it ends. So a step that must wait for the GPU is simply left pending in the
//! job, and the next poll goes on with it.

use crate::drain::Drains;
use crate::executor::{Executor, poll_once};
use crate::pool::Claim;
use crate::read_back::InFlight;
use crate::spill::Budget;
use crate::sweep::Layout;
use crate::{Backend, LazyPicture, Progress, RunError, Runtime, Texels, lock, memory};
use std::collections::HashSet;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::Poll;
use texgraph_compiler::{Key, TexturePlan};
use texgraph_images::Image;

/// A plan that is being run, made by [`Runtime::start`] or
/// [`Planning::start`](crate::Planning::start). Dropping it abandons the work.
pub struct Job {
    /// As it was after the latest step, except that a pending step has the images.
    pub(crate) work: Work,
    /// The resources as they are before the first step, from which the CPU can start again if the
    /// GPU fails.
    pub(crate) given: Images,
    /// Its share of the pools.
    pub(crate) claim: Claim,
    pub(crate) notes: Vec<String>,
    /// A step that is waiting for the GPU. The mutex only makes the job `Sync`.
    pending: Option<Mutex<RunningStep>>,
    outcome: Option<Result<Vec<Texels>, RunError>>,
}

/// All that a step reads and changes.
pub(crate) struct Work {
    pub(crate) executor: Arc<dyn Executor>,
    pub(crate) plan: Arc<TexturePlan>,
    pub(crate) pictures: Arc<[Arc<dyn LazyPicture>]>,
    pub(crate) images: Images,
    /// The images that go to the memory cache although they are neither outputs nor a frontier.
    pub(crate) kept: Arc<HashSet<Key>>,
    /// What it keeps within by spilling images, where it runs on the CPU.
    pub(crate) budget: Option<Budget>,
    /// How it runs on the CPU. A GPU always goes step by step.
    pub(crate) layout: Arc<Layout>,
    pub(crate) drains: Arc<Drains>,
    pub(crate) in_flight: InFlight,
    pub(crate) next_step: usize,
    pub(crate) progress: Progress,
    pub(crate) stats: Stats,
}

/// A step that gives its job's work back, whether it succeeds or not.
type RunningStep = Pin<Box<dyn Future<Output = (Work, Result<(), RunError>)> + Send>>;

/// What came of polling a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// The current step is waiting for the GPU.
    Pending,
    /// A step has ended, and there is more to do.
    Advanced,
    /// The outputs are complete.
    Finished,
}

/// The work that a job did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// The steps that ran, fused passes and whole-image ones alike.
    pub passes_run: usize,
    /// The pipelines or tapes that had to be built because no earlier step had them.
    pub shaders_compiled: usize,
}

impl Runtime {
    /// Runs as much of a job's current step as it can without waiting for the GPU. A job that has
    /// ended gives the same answer again.
    pub fn poll(&self, job: &mut Job) -> Result<Status, RunError> {
        if job.outcome.is_none() {
            let Poll::Ready(result) = self.poll_step(job) else {
                return Ok(Status::Pending);
            };
            match result {
                Ok(()) if job.work.has_run_every_step() => self.end(job, job.work.outputs()),
                Ok(()) => {}
                Err(error) => {
                    if let Err(error) = self.fall_back(job, error) {
                        self.end(job, Err(error));
                    }
                }
            }
        }
        match &job.outcome {
            None => Ok(Status::Advanced),
            Some(Ok(_)) => Ok(Status::Finished),
            Some(Err(error)) => Err(error.clone()),
        }
    }

    /// Runs a job's current step to its end, waiting for the GPU if it must, and says whether the
    /// job has finished.
    pub fn advance(&self, job: &mut Job) -> Result<bool, RunError> {
        loop {
            match self.poll(job)? {
                Status::Pending => self.wait(),
                Status::Advanced => return Ok(false),
                Status::Finished => return Ok(true),
            }
        }
    }

    /// Sleeps until a job that is [pending](Status::Pending) may be able to go on.
    pub fn wait(&self) {
        self.backends.wait();
    }

    /// Goes on with the pending step, or else begins the next.
    fn poll_step(&self, job: &mut Job) -> Poll<Result<(), RunError>> {
        let pending = job.pending.take();
        if job.work.progress.is_cancelled() {
            return Poll::Ready(Err(RunError::Cancelled));
        }
        let step = pending.unwrap_or_else(|| Mutex::new(self.begin_step(&mut job.work)));
        let Poll::Ready((work, result)) = poll_once(lock(&step).as_mut()) else {
            job.pending = Some(step);
            return Poll::Pending;
        };
        job.work = work;
        Poll::Ready(result)
    }

    fn begin_step(&self, work: &mut Work) -> RunningStep {
        // The images are moved and not shared, since a step reuses those that only it holds.
        let images = std::mem::take(&mut work.images);
        let mut work = work.with_images(images);
        let runtime = self.clone();
        Box::pin(async move {
            let result = runtime.run_next_step(&mut work).await;
            (work, result)
        })
    }

    /// Records how a job ended, and gives back all that it holds except its outputs.
    fn end(&self, job: &mut Job, outcome: Result<Vec<Texels>, RunError>) {
        if outcome.is_ok() {
            job.work.progress.set_fraction(1.0);
        }
        job.outcome = Some(outcome);
        job.given = Images::default();
        for texels in std::mem::take(&mut job.work.images).into_held() {
            self.backends.recycle(texels);
        }
        job.claim.end();
    }
}

impl Job {
    pub(crate) fn new(work: Work) -> Self {
        Self {
            given: work.images.clone(),
            work,
            claim: Claim::default(),
            notes: Vec::new(),
            pending: None,
            outcome: None,
        }
    }

    /// The images, in the order of the plan's outputs. There are none until the job has finished.
    pub fn outputs(&self) -> Vec<Texels> {
        match &self.outcome {
            Some(Ok(outputs)) => outputs.clone(),
            _ => Vec::new(),
        }
    }

    /// The image that a resource of the plan holds between two steps, if it holds one.
    pub fn resource(&self, resource: usize) -> Option<&Texels> {
        self.work.images.get(resource).ok()
    }

    /// The work done so far.
    pub fn stats(&self) -> Stats {
        self.work.stats
    }

    /// What the user should know, such as why the job fell back to the CPU.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Where this job runs, which is not the runtime's back end if it fell back.
    pub fn backend(&self) -> Backend {
        self.work.executor.backend()
    }
}

impl std::fmt::Debug for Job {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Job")
            .field("backend", &self.backend())
            .field("next_step", &self.work.next_step)
            .finish_non_exhaustive()
    }
}

impl Work {
    /// The same work with other images.
    pub(crate) fn with_images(&self, images: Images) -> Self {
        Self {
            executor: self.executor.clone(),
            plan: self.plan.clone(),
            pictures: self.pictures.clone(),
            images,
            kept: self.kept.clone(),
            budget: self.budget.clone(),
            layout: self.layout.clone(),
            drains: self.drains.clone(),
            in_flight: self.in_flight.clone(),
            next_step: self.next_step,
            progress: self.progress.clone(),
            stats: self.stats,
        }
    }

    /// The most main memory that it takes on the CPU, if it does not spill.
    pub(crate) fn peak_bytes(&self) -> u64 {
        memory::peak_of(&self.plan, &self.drains, &self.layout)
    }

    pub(crate) fn has_run_every_step(&self) -> bool {
        self.next_step == self.plan.steps.len()
    }

    fn outputs(&self) -> Result<Vec<Texels>, RunError> {
        let outputs = self.plan.outputs.iter();
        outputs
            .map(|output| self.images.get(output.resource).cloned())
            .collect()
    }
}

/// What each of a plan's resources holds at the moment, by its position in the plan.
#[derive(Clone, Debug, Default)]
pub(crate) struct Images(Vec<Option<Texels>>);

impl Images {
    /// A table for a plan, in which no resource holds anything.
    pub(crate) fn none(plan: &TexturePlan) -> Self {
        Self(vec![None; plan.resources.len()])
    }

    pub(crate) fn holds(&self, resource: usize) -> bool {
        matches!(self.0.get(resource), Some(Some(_)))
    }

    pub(crate) fn is_in_memory(&self, resource: usize) -> bool {
        matches!(self.0.get(resource), Some(Some(texels)) if texels.levels_in_memory().is_some())
    }

    pub(crate) fn get(&self, resource: usize) -> Result<&Texels, RunError> {
        match self.0.get(resource) {
            Some(Some(texels)) => Ok(texels),
            _ => Err(RunError::malformed(format_args!(
                "resource {resource} is read while it holds no image"
            ))),
        }
    }

    /// The mip levels of an image that the CPU is to read.
    pub(crate) fn in_memory(&self, resource: usize) -> Result<&[Arc<Image>], RunError> {
        let texels = self.get(resource)?;
        texels.levels_in_memory().ok_or(RunError::Replan)
    }

    pub(crate) fn set(&mut self, resource: usize, texels: Texels) {
        self.0[resource] = Some(texels);
    }

    pub(crate) fn take(&mut self, resource: usize) -> Option<Texels> {
        self.0[resource].take()
    }

    fn into_held(self) -> impl Iterator<Item = Texels> {
        self.0.into_iter().flatten()
    }
}
