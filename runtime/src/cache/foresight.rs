//! What a job caches for edits that have not happened yet, and how much.

use super::Cache;
use std::collections::HashSet;
use std::time::Duration;
use texgraph_compiler::{Key, Shape, TexturePlan};

/// One job's predictions may take one part in this many of the memory cache.
const MEMORY_PER_PREDICTION: u64 = 4;
/// Or one part in this many of the disk cache, which must last for many graphs.
const DISK_PER_PREDICTION: u64 = 16;
/// The images that one job had to store anyway may take one part in this many of the memory cache.
const MEMORY_PER_KEEPING: u64 = 2;
/// And they may be this many, so that memory does not grow with the length of a chain.
const MOST_KEPT: usize = 32;
/// With fewer operations per texel than this, an image is as quick to compute as to read.
const LEAST_KEPT_COST: u32 = 24;
/// A predicted image is many times the size of a finished file, and may never be read. Until it is,
/// the disk cache evicts it as if it were this old.
pub(super) const UNREAD_AGE: Duration = Duration::from_secs(30 * 24 * 3600);

/// What a job caches besides its outputs and the frontier of an edit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Foresight {
    /// Nothing, as when no edit will follow.
    #[default]
    None,
    /// The frontier that the planner predicts for an edit to the graph's inputs.
    Predicted,
    /// That, and in memory the images that its steps had to store anyway.
    Stored,
}

impl Cache {
    /// The most bytes that one job may cache for a predicted edit.
    pub(crate) fn room_for_predictions(&self) -> u64 {
        let on_disk = self.disk.as_ref().map_or(0, |disk| disk.budget);
        (self.memory_budget / MEMORY_PER_PREDICTION).max(on_disk / DISK_PER_PREDICTION)
    }

    /// Chooses among the images that a plan stores for its own use, and gives their keys and bytes.
    ///
    /// The last are taken first, since they save the most.
    pub(crate) fn choose_kept(&self, plan: &TexturePlan) -> (HashSet<Key>, u64) {
        let room = self.memory_budget / MEMORY_PER_KEEPING;
        let mut keys = HashSet::new();
        let mut bytes = 0;
        for write in plan.steps.iter().flat_map(|step| &step.writes).rev() {
            let shape = plan.resources[write.resource].shape;
            // The planner never asks for a pyramid or a measurement.
            let is_plain =
                matches!(shape, Shape::Image { size, levels: 1, .. } if size == plan.size);
            let is_output = plan.outputs.iter().any(|output| output.key == write.key);
            if !is_plain || is_output || write.frontier || write.cost < LEAST_KEPT_COST {
                continue;
            }
            if keys.len() == MOST_KEPT || bytes + shape.bytes() > room {
                break;
            }
            keys.insert(write.key);
            bytes += shape.bytes();
        }
        (keys, bytes)
    }
}
