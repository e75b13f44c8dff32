//! A plan that is being run.

use crate::texels::Place;
use crate::{Backend, LazyPicture, RunError, Texels};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use texgraph_compiler::{Shape, TexturePlan};
use texgraph_images::Image;

/// A plan that is being run, made by [`Runtime::start`](crate::Runtime::start). Dropping it abandons the work.
#[derive(Debug)]
pub struct Job {
    pub(crate) plan: Arc<TexturePlan>,
    pub(crate) pictures: Vec<Arc<dyn LazyPicture>>,
    /// The resources as they are before the first step, from which the CPU can start again if the GPU fails.
    pub(crate) given: Images,
    pub(crate) images: Images,
    pub(crate) next_step: usize,
    pub(crate) is_on_gpu: bool,
    pub(crate) progress: Progress,
    pub(crate) stats: Stats,
    pub(crate) notes: Vec<String>,
    pub(crate) outcome: Option<Result<Vec<Texels>, RunError>>,
}

impl Job {
    /// The images, in the order of the plan's outputs. There are none until the job has finished.
    pub fn outputs(&self) -> Vec<Texels> {
        self.outcome
            .clone()
            .and_then(Result::ok)
            .unwrap_or_default()
    }

    /// The image that a resource of the plan holds between two steps, if it holds one.
    pub fn resource(&self, resource: usize) -> Option<&Texels> {
        self.images.get(resource).ok()
    }

    /// The work done so far.
    pub fn stats(&self) -> Stats {
        self.stats
    }

    /// What the user should know, such as why the job fell back to the CPU.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Where this job runs, which is not the runtime's back end if it fell back.
    pub fn backend(&self) -> Backend {
        if self.is_on_gpu {
            Backend::Gpu
        } else {
            Backend::Cpu
        }
    }
}

/// What each of a plan's resources holds at the moment.
#[derive(Clone, Debug, Default)]
pub(crate) struct Images(pub(crate) Vec<Option<Texels>>);

impl Images {
    pub(crate) fn get(&self, resource: usize) -> Result<&Texels, RunError> {
        let texels = self.0.get(resource).and_then(Option::as_ref);
        texels.ok_or_else(|| {
            RunError::malformed(format_args!(
                "resource {resource} is read while it holds no image"
            ))
        })
    }

    /// The mip levels of an image that the CPU is to read.
    pub(crate) fn in_memory(&self, resource: usize) -> Result<&[Arc<Image>], RunError> {
        match &self.get(resource)?.place {
            Place::Memory(levels) => Ok(levels),
            Place::Device(_) => Err(RunError::Replan),
        }
    }
}

/// Checks that a plan's positions and shapes make sense, since it may have been read from a file.
pub(crate) fn validate(plan: &TexturePlan) -> Result<(), RunError> {
    for (index, resource) in plan.resources.iter().enumerate() {
        let is_possible = match resource.shape {
            Shape::Image {
                size,
                channels,
                levels,
            } => is_possible_image(size, channels, levels),
            Shape::Buffer { words } => (1..1 << 48).contains(&words),
            _ => false,
        };
        if !is_possible {
            return Err(RunError::malformed(format_args!(
                "resource {index} has the shape {:?}",
                resource.shape
            )));
        }
    }
    for (index, step) in plan.steps.iter().enumerate() {
        let writes = step.writes.iter().map(|write| &write.resource);
        if step
            .reads
            .iter()
            .chain(writes)
            .chain(&step.releases)
            .any(|&resource| resource >= plan.resources.len())
            || step
                .dispatches
                .iter()
                .any(|dispatch| dispatch.shader >= plan.shaders.len())
        {
            return Err(RunError::malformed(format_args!(
                "step {index} names a resource or shader that is missing"
            )));
        }
    }
    Ok(())
}

pub(crate) fn is_possible_image(size: [u32; 2], channels: u32, levels: u32) -> bool {
    size.iter().all(|side| (1..=1 << 24).contains(side))
        && (1..=4).contains(&channels)
        && (1..=25).contains(&levels)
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
}

impl Progress {
    /// Makes the job end with [`RunError::Cancelled`], within its current step or after it. It cannot be undone.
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

    pub(crate) fn set_fraction(&self, fraction: f32) {
        self.fraction.store(fraction.to_bits(), Relaxed);
    }
}
