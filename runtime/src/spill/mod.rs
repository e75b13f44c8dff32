//! Runs a plan within a memory budget that it would not fit, by *spilling* images to files.
//!
//! The budget is the host's, or else half of what the machine has left.
//!
//! # Method
//!
//! Before each step:
//!
//! 1. Decide how it runs. If all that it reads and writes fits, it runs *at once*, as ever. If not,
//!    a fused pass runs *in bands*: it takes rows from files and gives rows to files, and only the
//!    images that it gathers from must be whole.
//! 2. Spill other images until there is room for that, starting with those that are needed last.
//! 3. Read back the spilled images that the step needs whole.
//!
//! So a plan is refused only if a native step, or the images that one pass gathers from, cannot
//! fit. An output may end in a file, from which [`Runtime::read`] fetches it.
//!
//! # Invariants
//!
//! - No texel depends on the budget: the plan is the same, and a file holds an image's own bits.
//! - A job that spills was given no cached image, since it could not let go of one.

mod file;

pub(crate) use file::SpilledImage;

use crate::chain::pass_size;
use crate::job::Work;
use crate::sweep::{Layout, Pace};
use crate::texels::Storage;
use crate::{Backend, Job, RunError, Runtime, Texels};
use std::path::Path;
use std::sync::Arc;
use texgraph_compiler::{Contents, Shape, Step, TexturePlan};

/// The most that the rows of one band take, over all its images. More would run no faster.
const MOST_BAND_BYTES: u64 = 32 << 20;

/// A job that the machine has no room for takes one part in this many of what is left. The rest is
/// for other programs, and for the system's cache of the files.
const AVAILABLE_PER_BUDGET: u64 = 2;

/// The main memory that a job may take, and where it puts the images that do not fit.
#[derive(Clone, Debug)]
pub(crate) struct Budget {
    pub(crate) bytes: u64,
    pub(crate) folder: Arc<Path>,
}

/// How a step uses memory.
struct StepNeed {
    /// The resources that it reads and that must be in memory, each once.
    whole: Vec<usize>,
    /// All that it takes, with those.
    bytes: u64,
    /// How many rows it computes at a time, if not all.
    band_rows: Option<usize>,
}

impl Runtime {
    /// Moves an image from main memory to a file, if there is a folder for it. [`Runtime::read`] reads it
    /// back.
    pub fn spill(&self, texels: Texels) -> Result<Texels, RunError> {
        let (Some(folder), Some(levels)) = (&self.options.spill_folder, texels.levels_in_memory())
        else {
            return Ok(texels);
        };
        let image = SpilledImage::create(folder, texels.size, texels.channels())?;
        self.install(|| image.append_levels(levels))?;
        Ok(Texels {
            storage: Storage::Spilled(Arc::new(image)),
            ..texels
        })
    }

    /// Gives a job a budget to spill within, unless it fits. Spilling takes fresh memory for every
    /// step, so a job that fits does without.
    pub(crate) fn spill_if_needed(&self, job: &mut Job) {
        let Some(folder) = self.options.spill_folder.clone() else {
            return;
        };
        let work = &mut job.work;
        let peak = work.peak_bytes().saturating_add(work.loading_bytes());
        let mut bytes = peak.min(self.options.budget().unwrap_or(u64::MAX));
        if let Err(error) = self.make_room_in_machine(bytes, 0)
            && let RunError::OutOfMemory {
                available: Some(available),
                ..
            } = error
        {
            bytes = available / AVAILABLE_PER_BUDGET;
            if work.executor.backend() == Backend::Cpu {
                let folder = folder.display();
                let note = format!("images were kept in `{folder}`, because {error}");
                job.notes.push(note);
            }
        }
        if bytes < peak {
            work.budget = Some(Budget { bytes, folder });
            work.layout = Layout::new(&work.plan, &work.drains, Pace::Steps).into();
        }
    }

    /// Spills what a step has no room beside, and reads back what it needs whole. Gives the
    /// rows of a band, if it must run in bands.
    pub(crate) fn make_room_for_step(
        &self,
        step: &Step,
        work: &mut Work,
        budget: &Budget,
    ) -> Result<Option<usize>, RunError> {
        let need = StepNeed::of(step, work, budget);
        let planes = &self.backends.cpu.planes;
        planes.free_spare();

        let mut others: Vec<usize> = (0..work.plan.resources.len()).collect();
        others.retain(|resource| {
            work.images.is_in_memory(*resource) && !need.whole.contains(resource)
        });
        let mut bytes = need.bytes + total_bytes(&work.plan, &others);
        if bytes > budget.bytes {
            others.sort_by_cached_key(|&resource| steps_until_read(work, resource));
        }
        while bytes > budget.bytes
            && let Some(resource) = others.pop()
        {
            let spilled = self.spill(work.images.get(resource)?.clone())?;
            work.images.set(resource, spilled);
            bytes -= total_bytes(&work.plan, &[resource]);
        }

        for &resource in &need.whole {
            if let Ok(texels) = work.images.get(resource)
                && texels.is_spilled()
            {
                let restored = self.backends.block_on(self.backends.download(texels))?;
                work.images.set(resource, restored);
            }
        }
        Ok(need.band_rows)
    }
}

impl Work {
    /// The budget that it must spill to meet, if it must.
    pub(crate) fn spilling_budget(&self) -> Option<Budget> {
        let is_on_cpu = self.executor.backend() == Backend::Cpu;
        self.budget.clone().filter(|_| is_on_cpu)
    }
}

/// The most bytes that any one step of a job takes within a budget, or as near to it as it can get.
pub(crate) fn largest_step_bytes(work: &Work, budget: &Budget) -> u64 {
    let needs = work
        .plan
        .steps
        .iter()
        .map(|step| StepNeed::of(step, work, budget));
    needs.map(|need| need.bytes).max().unwrap_or(0)
}

impl StepNeed {
    fn of(step: &Step, work: &Work, budget: &Budget) -> Self {
        let plan = &work.plan;
        let mut reads = step.reads.clone();
        reads.sort_unstable();
        reads.dedup();
        let writes: Vec<usize> = step.writes.iter().map(|write| write.resource).collect();
        let working = step.scratch_bytes + work.loading_bytes_of(step);

        let at_once = working + total_bytes(plan, &reads) + total_bytes(plan, &writes);
        let size = match pass_size(step, plan) {
            Some(size) if at_once > budget.bytes => size,
            _ => {
                return Self {
                    whole: reads,
                    bytes: at_once,
                    band_rows: None,
                };
            }
        };

        let (banded, whole): (Vec<usize>, Vec<usize>) = reads
            .into_iter()
            .partition(|&resource| is_read_by_rows(step, plan, resource, size));
        let fixed = working + total_bytes(plan, &whole);
        let row = (total_bytes(plan, &banded) + total_bytes(plan, &writes)) / u64::from(size[1]);
        let room = budget.bytes.saturating_sub(fixed).min(MOST_BAND_BYTES);
        let rows = (room / row).clamp(1, size[1].into());
        Self {
            whole,
            bytes: fixed + rows * row,
            band_rows: Some(rows as usize),
        }
    }
}

/// Whether a pass needs only those rows of a resource that it is computing. A picture is decoded
/// whole.
fn is_read_by_rows(step: &Step, plan: &TexturePlan, position: usize, size: [u32; 2]) -> bool {
    let resource = &plan.resources[position];
    matches!(resource.shape, Shape::Image { size: own, levels: 1, .. } if own == size)
        && resource.contents == Contents::Computed
        && !step.gathers.contains(&position)
}

/// How many steps come before the next that reads a resource. For an output, that may be all.
fn steps_until_read(work: &Work, resource: usize) -> usize {
    let steps = work.plan.steps[work.next_step..].iter();
    steps
        .take_while(|step| !step.reads.contains(&resource))
        .count()
}

fn total_bytes(plan: &TexturePlan, resources: &[usize]) -> u64 {
    let shapes = resources
        .iter()
        .map(|&resource| plan.resources[resource].shape);
    shapes.map(|shape| shape.bytes()).sum()
}
