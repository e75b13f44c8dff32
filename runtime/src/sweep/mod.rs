//! How the CPU goes through a plan, so that few of its images are ever whole.
//!
//! # Method
//!
//! The image is cut into *bands* of rows, and the plan into *stages*: a [chain](crate::chain) of
//! passes, a pyramid, a native node or a [drain](crate::drain). A stage can compute one band once
//! the bands within its *reach* have been made. So a run of stages goes down the image together, in
//! one *sweep*, each a little behind those that it reads.
//!
//! ```text
//!            band 0  1  2  3  4  5  6  7
//! height          #  #  #  #  .  .  .  #     images wrap, so the last band was needed first
//! blur(height)    #  #  #  .  .  .  .  .     reaches one band
//! the file        #  #  #  .  .  .  .  .     takes each band as it comes
//! ```
//!
//! An image is whole if it outlasts its sweep, has mip levels, or is gathered from further than a band
//! away. Of any other, only the bands that are still to be read exist. A stage that gathers from
//! those is given a *window*: a copy of the rows within its reach.
//!
//! 1. [`flow`] finds the stages, and the images that pass between them.
//! 2. [`crop`] finds what each stage must compute, where only a rectangle is wanted.
//! 3. [`order`] lists the tasks of a sweep, and counts the bands that it holds.
//! 4. [`Layout`] cuts the stages into the sweeps that hold least.
//!
//! # Invariants
//!
//! - No texel is computed twice, and none depends on how the work is cut.
//! - Tasks run one after another, each on all threads. So an image is never read while it is written.

mod crop;
mod flow;
mod order;

pub(crate) use flow::{Flow, ImageId, Input, Kind, Stage, StageId};
pub(crate) use order::{Order, Task};

use crate::drain::Drains;
use std::ops::Range;
use texgraph_compiler::TexturePlan;

/// Each stage of a sweep has working memory of its own, and each candidate is tried.
const MOST_STAGES: usize = 24;
/// Bands are made thicker for as long as a plan holds no more than this, and there are this many.
const LIGHT_BYTES: u64 = 112 << 20;
const FEWEST_THICK_BANDS: usize = 16;

/// How many steps a job runs at a time on the CPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pace {
    /// One, so that a host can have its thread back after each, and every image can be kept.
    Steps,
    /// A whole sweep.
    Sweeps {
        /// How many its bands must give work to.
        threads: usize,
        /// Whether a reach that varies is taken to be what it usually is.
        guesses: bool,
    },
}

/// A plan, cut into sweeps.
pub(crate) struct Layout {
    pub(crate) flow: Flow,
    pub(crate) sweeps: Vec<Sweep>,
    /// About the most that the images which it makes take at once.
    peak_bytes: u64,
}

/// Some stages that run together.
pub(crate) struct Sweep {
    pub(crate) stages: Range<StageId>,
    /// There is none for a lone stage that computes all its rows at once. That can write over the
    /// images that it has spent.
    pub(crate) order: Option<Order>,
}

impl Layout {
    /// Lays out a valid plan.
    pub(crate) fn new(plan: &TexturePlan, drains: &Drains, pace: Pace) -> Self {
        let thin = Self::in_bands(plan, drains, pace, flow::band_rows(plan, drains, pace));
        if !matches!(pace, Pace::Sweeps { threads: 2.., .. }) || drains.crop() {
            return thin;
        }

        // Threads wait for each other after every task, and a blur goes over its reach again. So a
        // plan is quicker in thicker bands, if it is light enough for them.
        let flow = &thin.flow;
        for times in (2..=flow.band_count() / FEWEST_THICK_BANDS).rev() {
            let thick = Self::in_bands(plan, drains, pace, times * flow.band_rows);
            if thick.peak_bytes <= LIGHT_BYTES {
                return thick;
            }
        }
        thin
    }

    fn in_bands(plan: &TexturePlan, drains: &Drains, pace: Pace, band_rows: usize) -> Self {
        let mut flow = Flow::new(plan, drains, pace, band_rows);
        if pace != Pace::Steps {
            crop::find_regions(&mut flow, drains);
        }
        let (sweeps, peak_bytes) = cut(&flow, plan, pace);
        Self {
            flow,
            sweeps,
            peak_bytes,
        }
    }

    /// The sweep that starts at a step, if any does.
    pub(crate) fn sweep_at(&self, step: usize) -> Option<&Sweep> {
        let first_step = |sweep: &Sweep| self.steps(sweep).start;
        let position = self.sweeps.binary_search_by_key(&step, first_step).ok()?;
        Some(&self.sweeps[position])
    }

    pub(crate) fn steps(&self, sweep: &Sweep) -> Range<usize> {
        let stages = &self.flow.stages[sweep.stages.clone()];
        stages[0].steps.start..stages[stages.len() - 1].steps.end
    }
}

/// The best way that has been found to run the stages before some point.
struct Best {
    peak_bytes: u64,
    /// The sum of its sweeps' peaks, which settles ties in favour of few and light ones.
    total_bytes: u64,
    last: Range<StageId>,
}

/// Finds the sweeps with the lowest peak, and that peak, by dynamic programming over where the last
/// one starts.
fn cut(flow: &Flow, plan: &TexturePlan, pace: Pace) -> (Vec<Sweep>, u64) {
    let held_before = flow.bytes_held_before();
    let mut bests: Vec<Best> = Vec::new();
    for end in 1..=flow.stages.len() {
        let mut start = end - 1;
        let mut candidates = Vec::new();
        loop {
            let bytes = held_before[start].saturating_add(added_bytes(flow, plan, start..end));
            let before = start.checked_sub(1).map(|last| &bests[last]);
            candidates.push(Best {
                peak_bytes: before.map_or(0, |best| best.peak_bytes).max(bytes),
                total_bytes: bytes.saturating_add(before.map_or(0, |best| best.total_bytes)),
                last: start..end,
            });
            if pace == Pace::Steps || start == 0 || !can_sweep(flow, start - 1..end) {
                break;
            }
            start -= 1;
        }
        let cost = |best: &Best| (best.peak_bytes, best.total_bytes);
        bests.extend(candidates.into_iter().min_by_key(cost));
    }

    let peak_bytes = bests.last().map_or(0, |best| best.peak_bytes);
    let mut sweeps = Vec::new();
    while let Some(best) = bests.pop() {
        bests.truncate(best.last.start);
        sweeps.push(Sweep::new(flow, best.last));
    }
    sweeps.reverse();
    (sweeps, peak_bytes)
}

/// Whether some stages can run together, given that all but the first can.
fn can_sweep(flow: &Flow, range: Range<StageId>) -> bool {
    let stages = &flow.stages[range.clone()];
    let [first, second, ..] = stages else {
        return true;
    };
    let needs_first_whole =
        |input: &Input| input.texels_away().is_none() && flow.maker(input) == Some(range.start);
    let mut inputs = stages.iter().flat_map(|stage| &stage.inputs);
    stages.len() <= MOST_STAGES
        && first.runs_in_bands
        && second.runs_in_bands
        && !second.loads_pictures
        // A complete image must be whole where a cropped stage reads it, for the cache to keep it.
        && first.region.is_some() == second.region.is_some()
        && !inputs.any(needs_first_whole)
}

impl Sweep {
    fn new(flow: &Flow, stages: Range<StageId>) -> Self {
        Self {
            order: is_banded(flow, &stages).then(|| Order::new(flow, stages.clone())),
            stages,
        }
    }

    /// The images that it makes whole.
    pub(crate) fn whole_images(&self, flow: &Flow) -> impl Iterator<Item = ImageId> {
        let made = flow.made_by(&self.stages);
        made.filter(|&image| self.order.is_none() || !flow.is_banded(image, &self.stages))
    }

    /// The images from before it that it writes over.
    pub(crate) fn spent_images(&self, flow: &Flow, plan: &TexturePlan) -> Vec<ImageId> {
        let stage = &flow.stages[self.stages.start];
        if self.order.is_some() || stage.kind != Kind::Passes {
            return Vec::new();
        }
        let chain = stage.chain(plan);
        let spent = stage.inputs.iter();
        let spent = spent.filter(|input| chain.spends(input.resource));
        let is_freed = |&image: &ImageId| flow.images[image].freed_by == Some(self.stages.start);
        spent
            .filter_map(|input| input.image)
            .filter(is_freed)
            .collect()
    }

    /// The most that it holds in bands and in the working space of its stages.
    pub(crate) fn working_bytes(&self, flow: &Flow) -> u64 {
        let stages = flow.stages[self.stages.clone()].iter();
        let Some(order) = &self.order else {
            return stages.map(|stage| stage.scratch_bytes).sum();
        };
        let band_share = |bytes: u64| bytes / flow.band_count() as u64;
        let scratch: u64 = stages.map(|stage| band_share(stage.task_bytes)).sum();
        let bands = order.band_planes + 3 * order.window_planes;
        scratch + (bands * flow.band_length() * size_of::<f32>()) as u64
    }
}

/// About the most that a sweep of some stages would add to what was held before it. Listing its tasks
/// would tell exactly, but takes too long for every candidate.
fn added_bytes(flow: &Flow, plan: &TexturePlan, stages: Range<StageId>) -> u64 {
    let sweep = Sweep {
        order: is_banded(flow, &stages).then(|| Order::foreseen(flow, stages.clone())),
        stages,
    };
    let made: u64 = sweep.whole_images(flow).map(|made| flow.bytes(made)).sum();
    let spent = sweep.spent_images(flow, plan).into_iter();
    let spent: u64 = spent.map(|spent| flow.bytes(spent)).sum();
    made.saturating_sub(spent) + sweep.working_bytes(flow)
}

fn is_banded(flow: &Flow, stages: &Range<StageId>) -> bool {
    stages.len() > 1 || flow.stages[stages.start].region.is_some()
}
