//! Estimates a plan's memory, by walking its steps and counting what is held at each.

use crate::chain::{Chain, Pace, ROWS_PER_BAND_ROW};
use crate::texels::{area, level_size};
use std::collections::{HashMap, HashSet};
use texgraph_compiler::{Contents, Shape, TexturePlan};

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
    peak_at(plan, Pace::Steps)
}

/// Like [`peak_memory`], for a bake. That runs passes together in bands of rows where it can, and so
/// stores fewer images.
///
/// ```
/// assert_eq!(texgraph_runtime::peak_memory_of_bake(&Default::default()), 0);
/// ```
pub fn peak_memory_of_bake(plan: &TexturePlan) -> u64 {
    peak_at(plan, Pace::Chains)
}

pub(crate) fn peak_at(plan: &TexturePlan, pace: Pace) -> u64 {
    let plane_bytes = |(length, count): (usize, usize)| {
        (length as u64).saturating_mul((count * size_of::<f32>()) as u64)
    };
    let computed = saturating_sum(planes_needed(plan, pace).into_iter().map(plane_bytes));
    let scratch = Chain::all(plan, pace).map(|chain| scratch_bytes(plan, chain));
    saturating_sum([
        given_bytes(plan),
        peak_picture_bytes(plan),
        computed,
        scratch.max().unwrap_or(0),
    ])
}

/// The working space of a whole-image step, or the bands of a chain's transient images.
fn scratch_bytes(plan: &TexturePlan, chain: Chain<'_>) -> u64 {
    let mut held = HashMap::new();
    let mut most = 0;
    for (position, step) in chain.steps.iter().enumerate() {
        for write in &step.writes {
            if chain.is_transient(position, write)
                && let Some(resource) = plan.resources.get(write.resource)
            {
                held.insert(write.resource, resource.shape.bytes());
            }
        }
        most = most.max(saturating_sum(held.values().copied()));
        held.retain(|resource, _| !step.releases.contains(resource));
    }
    (most / ROWS_PER_BAND_ROW as u64).max(chain.steps[0].scratch_bytes)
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
pub(crate) fn planes_needed(plan: &TexturePlan, pace: Pace) -> HashMap<usize, usize> {
    let mut count = PlaneCount {
        plan,
        releasable: HashSet::new(),
        live: HashMap::new(),
        most: HashMap::new(),
    };
    for chain in Chain::all(plan, pace) {
        count.add_chain(chain);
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
    fn add_chain(&mut self, chain: Chain<'_>) {
        let mut freed_after = Vec::new();
        for (position, step) in chain.steps.iter().enumerate() {
            // A fused pass writes over the images that it has spent, so they count as freed first.
            for &resource in &step.releases {
                if !self.releasable.remove(&resource) {
                    continue;
                }
                if chain.spends(resource) {
                    self.free(resource);
                } else {
                    freed_after.push(resource);
                }
            }
            for write in &step.writes {
                if chain.is_transient(position, write) {
                    continue;
                }
                self.allocate(write.resource);
                // The cache goes on holding a frontier image after its release.
                if !write.frontier {
                    self.releasable.insert(write.resource);
                }
            }
        }
        for resource in freed_after {
            self.free(resource);
        }
    }

    fn allocate(&mut self, resource: usize) {
        for (length, count) in self.planes_of(resource) {
            let live = self.live.entry(length).or_default();
            *live += count;
            let most = self.most.entry(length).or_default();
            *most = (*most).max(*live);
        }
    }

    fn free(&mut self, resource: usize) {
        for (length, count) in self.planes_of(resource) {
            *self.live.entry(length).or_default() -= count;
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
