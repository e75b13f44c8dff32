//! Estimates a plan's memory, by walking its steps and counting what is held at each.

use crate::cpu::is_spent;
use crate::texels::{area, level_size};
use std::collections::{HashMap, HashSet};
use texgraph_compiler::{Contents, Shape, TexturePlan};

/// The most bytes that the CPU back end holds at once to run a plan.
///
/// That covers the images it is given, each picture from its first reader to its last, the images
/// it makes, the pool of spare ones, and the working space of whole-image steps for the worst
/// input.
///
/// ```
/// assert_eq!(texgraph_runtime::peak_memory(&Default::default()), 0);
/// ```
pub fn peak_memory(plan: &TexturePlan) -> u64 {
    let plane_bytes = |(length, count): (usize, usize)| {
        (length as u64).saturating_mul((count * size_of::<f32>()) as u64)
    };
    let computed = saturating_sum(planes_needed(plan).into_iter().map(plane_bytes));
    let scratch = plan.steps.iter().map(|step| step.scratch_bytes).max();
    saturating_sum([
        given_bytes(plan),
        peak_picture_bytes(plan),
        computed,
        scratch.unwrap_or(0),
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

/// For each length of plane, the most that the plan's steps have written and not yet released.
pub(crate) fn planes_needed(plan: &TexturePlan) -> HashMap<usize, usize> {
    let mut count = PlaneCount {
        plan,
        releasable: HashSet::new(),
        live: HashMap::new(),
        most: HashMap::new(),
    };
    for step in &plan.steps {
        // A fused pass writes over the images that it has spent, so they count as released first.
        let (spent, released_after): (Vec<usize>, Vec<usize>) = step
            .releases
            .iter()
            .partition(|&&resource| is_spent(step, resource));
        for resource in spent {
            count.release(resource);
        }
        for write in &step.writes {
            count.allocate(write.resource);
            // The cache goes on holding a frontier image after its release.
            if !write.frontier {
                count.releasable.insert(write.resource);
            }
        }
        for resource in released_after {
            count.release(resource);
        }
    }
    count.most
}

/// Counts planes by their length, as a plan's steps take and release them.
struct PlaneCount<'a> {
    plan: &'a TexturePlan,
    /// The resources whose planes will go back to the pool.
    releasable: HashSet<usize>,
    live: HashMap<usize, usize>,
    most: HashMap<usize, usize>,
}

impl PlaneCount<'_> {
    fn allocate(&mut self, resource: usize) {
        for (length, count) in self.planes_of(resource) {
            let live = self.live.entry(length).or_default();
            *live += count;
            let most = self.most.entry(length).or_default();
            *most = (*most).max(*live);
        }
    }

    fn release(&mut self, resource: usize) {
        if self.releasable.remove(&resource) {
            for (length, count) in self.planes_of(resource) {
                *self.live.entry(length).or_default() -= count;
            }
        }
    }

    /// The length and the number of a resource's planes, for each mip level.
    fn planes_of(&self, resource: usize) -> Vec<(usize, usize)> {
        // A host may ask about a plan that has not been validated.
        let shape = self.plan.resources.get(resource).map(|entry| entry.shape);
        let Some(Shape::Image {
            size,
            channels,
            levels,
        }) = shape
        else {
            return Vec::new();
        };
        (0..levels.min(u32::BITS))
            .map(|level| (area(level_size(size, level)), channels as usize))
            .collect()
    }
}

fn saturating_sum(bytes: impl IntoIterator<Item = u64>) -> u64 {
    bytes.into_iter().fold(0, u64::saturating_add)
}
