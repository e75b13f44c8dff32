//! A plan as stages, and the images that pass between them.
//!
//! A plan writes each resource many times. Here each image has an entry of its own.

use super::Pace;
use super::crop::Region;
use crate::chain::{Chain, ROWS_PER_BAND_ROW, pass_size, reads_picture};
use crate::drain::{Drains, Sink};
use crate::texels::{area, level_size};
use std::collections::HashMap;
use std::ops::Range;
use texgraph_compiler::{Algorithm, Key, Reach, Shape, Step, TexturePlan};

/// Thinner bands would hold less, but what a thread works out for its columns would serve fewer rows.
const ROWS_PER_THREAD: usize = 32;
/// A large image has bands in proportion, since its reaches are too.
const MOST_BANDS: usize = 64;
/// With fewer, a sweep would hold most of its images, so many threads get fewer rows each.
const FEWEST_BANDS: usize = 24;
/// The bands of a job that has a rectangle to make are thin, so that little else is computed.
const CROPPED_BAND_ROWS: usize = 64;

/// A position in [`Flow::stages`].
pub(crate) type StageId = usize;
/// A position in [`Flow::images`].
pub(crate) type ImageId = usize;

pub(crate) struct Flow {
    pub(crate) size: [u32; 2],
    pub(crate) band_rows: usize,
    pub(crate) stages: Vec<Stage>,
    /// Those that stages make for other stages, or for the job. A chain's transient ones are not
    /// among them.
    pub(crate) images: Vec<Made>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Passes,
    Pyramid,
    Native,
    Drain,
}

pub(crate) struct Stage {
    pub(crate) kind: Kind,
    pub(crate) steps: Range<usize>,
    /// The images from before it that it reads, each once.
    pub(crate) inputs: Vec<Input>,
    pub(crate) outputs: Range<ImageId>,
    /// Whether it can compute some bands without the others.
    pub(crate) runs_in_bands: bool,
    /// How many bands it computes at a time. A native node goes over its whole reach for each task.
    pub(crate) stride: usize,
    pub(crate) loads_pictures: bool,
    /// What it has to compute, if not everything.
    pub(crate) region: Option<Region>,
    /// Its working space when it computes all its rows at once.
    pub(crate) scratch_bytes: u64,
    /// Its working space in a sweep, summed over the tasks for all bands.
    pub(crate) task_bytes: u64,
}

#[derive(Clone, Copy)]
pub(crate) struct Input {
    pub(crate) resource: usize,
    /// There is none for an image that the job is given.
    pub(crate) image: Option<ImageId>,
    /// There is none if it is read only at the texel in hand.
    pub(crate) reach: Option<Reach>,
}

pub(crate) struct Made {
    pub(crate) key: Key,
    pub(crate) size: [u32; 2],
    pub(crate) channels: usize,
    levels: u32,
    pub(crate) maker: StageId,
    /// The stage after which nothing holds it. There is none for an output, or for a frontier, which
    /// the cache holds.
    pub(crate) freed_by: Option<StageId>,
    /// Whether some stage reads more of it at a time than a window of three bands holds.
    is_read_whole: bool,
    is_frontier: bool,
}

impl Input {
    /// How far from the texel in hand it is read, unless that may be anywhere.
    pub(crate) fn texels_away(&self) -> Option<usize> {
        match self.reach {
            None => Some(0),
            Some(Reach::Texels(reach)) => Some(reach as usize),
            Some(_) => None,
        }
    }

    fn guess_reach(&mut self) {
        if let Some(Reach::Usually(reach)) = self.reach {
            self.reach = Some(Reach::Texels(reach));
        }
    }
}

impl Stage {
    pub(crate) fn chain<'a>(&self, plan: &'a TexturePlan) -> Chain<'a> {
        Chain {
            steps: &plan.steps[self.steps.clone()],
        }
    }
}

impl Flow {
    pub(super) fn new(plan: &TexturePlan, drains: &Drains, pace: Pace, band_rows: usize) -> Self {
        let mut flow = Self {
            size: plan.size,
            band_rows,
            stages: Vec::new(),
            images: Vec::new(),
        };
        // The image that each resource holds at this point of the plan.
        let mut held = HashMap::new();
        let mut next = 0;
        while let Some(step) = plan.steps.get(next) {
            let chain = match pace {
                Pace::Steps => Chain::of_one(step),
                Pace::Sweeps { .. } => Chain::starting_at(plan, next),
            };
            let mut stage = flow.describe(chain, next, plan, drains);
            flow.connect(&mut stage, plan, &mut held);
            if matches!(pace, Pace::Sweeps { guesses: true, .. }) {
                stage.inputs.iter_mut().for_each(Input::guess_reach);
            }
            for input in &stage.inputs {
                if let Some(image) = input.image {
                    let is_read_whole = input.reach.is_some()
                        && (drains.crop() || !flow.fits_window(&stage, input));
                    flow.images[image].is_read_whole |= is_read_whole;
                }
            }
            next = stage.steps.end;
            flow.stages.push(stage);
        }
        flow.share_first_levels();
        flow
    }

    /// A stage with no inputs or outputs yet.
    fn describe(&self, chain: Chain, first: usize, plan: &TexturePlan, drains: &Drains) -> Stage {
        let step = &chain.steps[0];
        let has_plan_size = |resource: usize| matches!(plan.resources[resource].shape, Shape::Image { size, .. } if size == plan.size);
        let writes_plan_size = step
            .writes
            .iter()
            .all(|write| has_plan_size(write.resource));
        let mut stage = Stage {
            kind: Kind::Passes,
            steps: first..first + chain.steps.len(),
            inputs: Vec::new(),
            outputs: 0..0,
            runs_in_bands: writes_plan_size && step.reads.iter().copied().all(has_plan_size),
            stride: 1,
            loads_pictures: reads_picture(step, plan),
            region: None,
            scratch_bytes: step.scratch_bytes,
            task_bytes: 0,
        };
        if let Some(drain) = drains.at(first) {
            stage.kind = Kind::Drain;
            stage.runs_in_bands &= !matches!(drain.sink, Sink::Images(_));
            stage.scratch_bytes = drain.working_bytes;
            stage.task_bytes = drain.working_bytes;
        } else if step.algorithm == Some(Algorithm::Pyramid) {
            stage.kind = Kind::Pyramid;
        } else if step.algorithm.is_some() {
            let reach = native_reach(step);
            stage.kind = Kind::Native;
            stage.runs_in_bands &= reach.is_some();
            stage.stride = reach.unwrap_or(0).div_ceil(self.band_rows).max(1);
            // A task has its own rows in hand, and those within reach on both sides.
            stage.task_bytes = step.scratch_bytes * 3 * stage.stride as u64;
        } else {
            stage.runs_in_bands = pass_size(step, plan) == Some(plan.size);
            stage.task_bytes = transient_bytes(chain, plan);
            stage.scratch_bytes = stage.task_bytes / ROWS_PER_BAND_ROW as u64;
        }
        stage
    }

    /// Gives the next stage its inputs and outputs.
    fn connect(
        &mut self,
        stage: &mut Stage,
        plan: &TexturePlan,
        held: &mut HashMap<usize, ImageId>,
    ) {
        let id = self.stages.len();
        let chain = stage.chain(plan);
        let first_output = self.images.len();
        let mut written = Vec::new();
        for (position, step) in chain.steps.iter().enumerate() {
            for &resource in step.reads.iter().filter(|read| !written.contains(*read)) {
                let image = held.get(&resource).copied();
                let reach = step.reach(resource);
                match stage.inputs.iter_mut().find(|own| own.resource == resource) {
                    Some(input) => {
                        input.reach = [input.reach, reach].into_iter().flatten().reduce(Reach::or);
                    }
                    None => stage.inputs.push(Input {
                        resource,
                        image,
                        reach,
                    }),
                }
            }
            for resource in &step.releases {
                if let Some(image) = held.remove(resource)
                    && !self.images[image].is_frontier
                {
                    self.images[image].freed_by = Some(id);
                }
            }
            for write in &step.writes {
                written.push(write.resource);
                if !chain.is_transient(position, write)
                    && let Shape::Image {
                        size,
                        channels,
                        levels,
                    } = plan.resources[write.resource].shape
                {
                    held.insert(write.resource, self.images.len());
                    self.images.push(Made {
                        key: write.key,
                        size,
                        channels: channels as usize,
                        levels,
                        maker: id,
                        freed_by: None,
                        is_read_whole: false,
                        is_frontier: write.frontier,
                    });
                }
            }
        }
        stage.outputs = first_output..self.images.len();
    }

    /// Whether what a stage gathers for one band can be copied out of the neighbouring bands.
    fn fits_window(&self, stage: &Stage, input: &Input) -> bool {
        let can_take_window = match stage.kind {
            Kind::Passes => true,
            Kind::Native => stage.inputs.len() == 1,
            Kind::Pyramid | Kind::Drain => false,
        };
        let is_near = input
            .texels_away()
            .is_some_and(|reach| reach <= self.band_rows);
        can_take_window && is_near && 3 * self.band_rows <= self.size[1] as usize
    }

    /// A pyramid's first level is its source's own memory, which therefore lasts as long.
    fn share_first_levels(&mut self) {
        for stage in &self.stages {
            if stage.kind == Kind::Pyramid
                && let Some(source) = stage.inputs.first().and_then(|input| input.image)
            {
                for pyramid in stage.outputs.clone() {
                    let both = self.images[source]
                        .freed_by
                        .zip(self.images[pyramid].freed_by);
                    self.images[source].freed_by = both.map(|(own, other)| own.max(other));
                }
            }
        }
    }

    pub(crate) fn maker(&self, input: &Input) -> Option<StageId> {
        Some(self.images[input.image?].maker)
    }

    /// The images that a run of stages makes.
    pub(super) fn made_by(&self, stages: &Range<StageId>) -> Range<ImageId> {
        self.stages[stages.start].outputs.start..self.stages[stages.end - 1].outputs.end
    }

    pub(crate) fn band_count(&self) -> usize {
        (self.size[1] as usize).div_ceil(self.band_rows).max(1)
    }

    /// The texels in a full band.
    pub(crate) fn band_length(&self) -> usize {
        self.band_rows * self.size[0] as usize
    }

    pub(crate) fn rows_of(&self, bands: Range<usize>) -> Range<usize> {
        bands.start * self.band_rows..(bands.end * self.band_rows).min(self.size[1] as usize)
    }

    /// Whether only some of an image's texels are computed.
    pub(crate) fn is_cropped(&self, image: ImageId) -> bool {
        self.stages[self.images[image].maker].region.is_some()
    }

    /// Whether an image exists only as bands, in a sweep of these stages.
    pub(crate) fn is_banded(&self, image: ImageId, stages: &Range<StageId>) -> bool {
        let image = &self.images[image];
        let maker = &self.stages[image.maker];
        stages.contains(&image.maker)
            && image.freed_by.is_some_and(|stage| stage < stages.end)
            && !image.is_read_whole
            && maker.stride == 1
            && maker.kind != Kind::Pyramid
    }

    /// The length and the number of the planes that an image has of its own, for each mip level.
    pub(crate) fn planes(&self, image: ImageId) -> impl Iterator<Item = (usize, usize)> + use<> {
        let Made {
            size,
            channels,
            levels,
            maker,
            ..
        } = self.images[image];
        let shared_levels = u32::from(self.stages[maker].kind == Kind::Pyramid);
        (shared_levels..levels).map(move |level| (area(level_size(size, level)), channels))
    }

    /// What an image takes when it is whole. Of a cropped one, only the rows that are written count.
    pub(crate) fn bytes(&self, image: ImageId) -> u64 {
        let planes = self.planes(image);
        let texels: u64 = planes.map(|(length, count)| (length * count) as u64).sum();
        let bytes = texels * size_of::<f32>() as u64;
        match &self.stages[self.images[image].maker].region {
            Some(region) => bytes / self.band_count() as u64 * region.band_count() as u64,
            None => bytes,
        }
    }

    /// For each stage, the bytes of the images that were made before it and are not yet freed.
    pub(super) fn bytes_held_before(&self) -> Vec<u64> {
        let mut freed = vec![0_u64; self.stages.len()];
        let mut held = 0_u64;
        let mut before = Vec::new();
        for (id, stage) in self.stages.iter().enumerate() {
            before.push(held);
            for image in stage.outputs.clone() {
                let bytes = self.bytes(image);
                held = held.saturating_add(bytes);
                if let Some(last) = self.images[image].freed_by {
                    freed[last] = freed[last].saturating_add(bytes);
                }
            }
            held = held.saturating_sub(freed[id]);
        }
        before
    }
}

/// The rows of the thinnest bands that are worth having.
pub(super) fn band_rows(plan: &TexturePlan, drains: &Drains, pace: Pace) -> usize {
    let height = plan.size[1] as usize;
    match pace {
        Pace::Steps => height.max(1),
        Pace::Sweeps { .. } if drains.crop() => CROPPED_BAND_ROWS,
        Pace::Sweeps { threads, .. } => {
            let thickest = (height / FEWEST_BANDS).max(2 * ROWS_PER_THREAD);
            (height / MOST_BANDS).max(thickest.min(ROWS_PER_THREAD * threads))
        }
    }
}

/// The furthest that a native node reads, if it can compute just some rows.
fn native_reach(step: &Step) -> Option<usize> {
    let work = step.native.work()?;
    Some(work.node.reach(&work.call)? as usize)
}

/// The most bytes that a chain's transient images would take at once if they were whole.
fn transient_bytes(chain: Chain, plan: &TexturePlan) -> u64 {
    let mut held = HashMap::new();
    let mut most = 0;
    for (position, step) in chain.steps.iter().enumerate() {
        for write in &step.writes {
            if chain.is_transient(position, write) {
                held.insert(write.resource, plan.resources[write.resource].shape.bytes());
            }
        }
        most = held.values().sum::<u64>().max(most);
        held.retain(|resource, _| !step.releases.contains(resource));
    }
    most
}
