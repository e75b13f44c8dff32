//! Estimates a plan's memory, by walking its sweeps and counting what is held at each.

use crate::drain::{Drain, Drains};
use crate::sweep::{Flow, ImageId, Layout, Pace};
use crate::validate::validate;
use std::borrow::Cow;
use std::collections::HashMap;
use texgraph_compiler::{Contents, TexturePlan};

/// The most bytes that the CPU back end holds at once to run a plan, one step at a time.
///
/// That covers the images it is given, each picture from its first reader to its last, the images
/// it makes, the pool of spare ones, and the working space of whole-image steps for the worst
/// input.
///
/// ```
/// assert_eq!(texgraph_runtime::peak_memory(&Default::default()), 0);
/// ```
pub fn peak_memory(plan: &TexturePlan) -> u64 {
    peak_at(plan, &[], Pace::Steps)
}

/// Like [`peak_memory`], for a bake that keeps its outputs to the end. That runs steps together in
/// bands of rows where it can, and so stores fewer images.
///
/// ```
/// assert_eq!(texgraph_runtime::peak_memory_of_bake(&Default::default()), 0);
/// ```
pub fn peak_memory_of_bake(plan: &TexturePlan) -> u64 {
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let guesses = true;
    peak_at(plan, &[], Pace::Sweeps { threads, guesses })
}

/// The peak of a plan that may not be valid, in which case it could not run and takes nothing.
pub(crate) fn peak_at(plan: &TexturePlan, drains: &[Drain], pace: Pace) -> u64 {
    if validate(plan).is_err() {
        return 0;
    }
    let mut plan = Cow::Borrowed(plan);
    let drains = match drains {
        [] => Drains::default(),
        _ => Drains::insert(plan.to_mut(), drains),
    };
    peak_of(&plan, &drains, &Layout::new(&plan, &drains, pace))
}

pub(crate) fn peak_of(plan: &TexturePlan, drains: &Drains, layout: &Layout) -> u64 {
    let flow = &layout.flow;
    let plane_bytes = |(length, count): (usize, usize)| {
        (length as u64).saturating_mul((count * size_of::<f32>()) as u64)
    };
    let pooled = planes_needed(plan, layout).into_iter().map(plane_bytes);
    let whole = layout
        .sweeps
        .iter()
        .flat_map(|sweep| sweep.whole_images(flow));
    let cropped = whole.filter(|&image| flow.is_cropped(image));
    let working = layout.sweeps.iter().map(|sweep| sweep.working_bytes(flow));
    saturating_sum([
        given_bytes(plan),
        peak_picture_bytes(plan),
        saturating_sum(pooled),
        saturating_sum(cropped.map(|image| flow.bytes(image))),
        working.max().unwrap_or(0),
        saturating_sum(drains.iter().map(|drain| drain.kept_bytes)),
    ])
}

/// The most bytes of pictures that are held at once.
pub(crate) fn peak_picture_bytes(plan: &TexturePlan) -> u64 {
    let mut held = HashMap::new();
    let mut most = 0;
    for step in &plan.steps {
        for &position in &step.reads {
            if let Some(resource) = plan.resources.get(position)
                && matches!(resource.contents, Contents::Picture(_))
            {
                held.insert(position, resource.shape.bytes());
            }
        }
        most = most.max(saturating_sum(held.values().copied()));
        for position in &step.releases {
            held.remove(position);
        }
    }
    most
}

/// The bytes of the images that exist before the first step.
pub(crate) fn given_bytes(plan: &TexturePlan) -> u64 {
    let given = plan
        .resources
        .iter()
        .filter(|resource| !matches!(resource.contents, Contents::Computed | Contents::Picture(_)));
    saturating_sum(given.map(|resource| resource.shape.bytes()))
}

/// For each length of plane, the most that have been taken from the pool and not yet given back.
pub(crate) fn planes_needed(plan: &TexturePlan, layout: &Layout) -> HashMap<usize, usize> {
    let flow = &layout.flow;
    let mut count = PlaneCount {
        flow,
        live: HashMap::new(),
        most: HashMap::new(),
    };
    // The whole images that each stage is the last to hold.
    let mut freed = vec![Vec::new(); flow.stages.len()];
    for sweep in &layout.sweeps {
        // A chain writes over the images that it has spent, so they count as freed first.
        let spent = sweep.spent_images(flow, plan);
        for image in freed[sweep.stages.start].extract_if(.., |image| spent.contains(image)) {
            count.free(image);
        }
        for image in sweep
            .whole_images(flow)
            .filter(|&made| !flow.is_cropped(made))
        {
            count.allocate(image);
            if let Some(stage) = flow.images[image].freed_by {
                freed[stage].push(image);
            }
        }
        for &image in freed[sweep.stages.clone()].iter().flatten() {
            count.free(image);
        }
    }
    count.most
}

/// Counts planes by their length, as a plan's sweeps take and release them.
struct PlaneCount<'a> {
    flow: &'a Flow,
    live: HashMap<usize, usize>,
    most: HashMap<usize, usize>,
}

impl PlaneCount<'_> {
    fn allocate(&mut self, image: ImageId) {
        for (length, count) in self.flow.planes(image) {
            let live = self.live.entry(length).or_default();
            *live += count;
            let most = self.most.entry(length).or_default();
            *most = (*most).max(*live);
        }
    }

    fn free(&mut self, image: ImageId) {
        for (length, count) in self.flow.planes(image) {
            *self.live.entry(length).or_default() -= count;
        }
    }
}

fn saturating_sum(bytes: impl IntoIterator<Item = u64>) -> u64 {
    bytes.into_iter().fold(0, u64::saturating_add)
}
