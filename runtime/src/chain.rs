//! Which passes the CPU can run together, a band of rows at a time.
//!
//! A pass ends at limits that a GPU sets, such as four stored images. So most of what one pass
//! stores is read by the next at the same texel, and then released. In a *chain* such an image is
//! *transient*: only the rows in hand exist, and they are still in the processor's cache when they
//! are read.

use std::collections::HashSet;
use texgraph_compiler::{Contents, Shape, Step, TexturePlan, Write};

/// Each pass of a chain has working memory of its own on every thread.
const MOST_PASSES: usize = 16;
/// The bands in hand, on all threads together, are at most one part in this many of an image.
pub(crate) const ROWS_PER_BAND_ROW: usize = 16;

/// One step of any kind, or fused passes of one size of which none gathers from another.
#[derive(Clone, Copy)]
pub(crate) struct Chain<'a> {
    pub(crate) steps: &'a [Step],
}

impl<'a> Chain<'a> {
    pub(crate) fn of_one(step: &'a Step) -> Self {
        Self {
            steps: std::slice::from_ref(step),
        }
    }

    /// The longest chain that starts at one of a plan's steps.
    pub(crate) fn starting_at(plan: &'a TexturePlan, first: usize) -> Self {
        let steps = &plan.steps[first..];
        let size = pass_size(&steps[0], plan);
        if size.is_none() {
            return Self::of_one(&steps[0]);
        }

        let mut written = HashSet::new();
        let mut length = 1;
        for pair in steps.windows(2).take(MOST_PASSES - 1) {
            written.extend(pair[0].writes.iter().map(|write| write.resource));
            let step = &pair[1];
            let gathers_own = step.gathers.iter().any(|read| written.contains(read));
            if pass_size(step, plan) != size || gathers_own || reads_picture(step, plan) {
                break;
            }
            length += 1;
        }
        Self {
            steps: &steps[..length],
        }
    }

    /// The resources that it reads and that hold an image from before it. One may come twice.
    pub(crate) fn inputs(self) -> Vec<usize> {
        let mut written = HashSet::new();
        let mut inputs = Vec::new();
        for step in self.steps {
            inputs.extend(step.reads.iter().filter(|read| !written.contains(*read)));
            written.extend(step.writes.iter().map(|write| write.resource));
        }
        inputs
    }

    /// Whether nothing after the chain needs what its step at this position writes.
    pub(crate) fn is_transient(self, position: usize, write: &Write) -> bool {
        let mut later = self.steps[position + 1..].iter();
        !write.frontier && later.any(|step| step.releases.contains(&write.resource))
    }

    /// Whether it is the last to read an image from before it, and reads each texel only for that
    /// same texel.
    pub(crate) fn spends(self, resource: usize) -> bool {
        for step in self.steps {
            if step.gathers.contains(&resource) {
                return false;
            }
            if step.releases.contains(&resource) {
                return true;
            }
        }
        false
    }
}

/// The size of a step's images, if it is a fused pass.
pub(crate) fn pass_size(step: &Step, plan: &TexturePlan) -> Option<[u32; 2]> {
    match plan.resources.get(step.writes.first()?.resource)?.shape {
        Shape::Image { size, .. } if step.algorithm.is_none() => Some(size),
        _ => None,
    }
}

/// Such a pass starts a chain, since the planner parts passes so that their pictures are not in
/// memory together.
pub(crate) fn reads_picture(step: &Step, plan: &TexturePlan) -> bool {
    let reads = step.reads.iter();
    let mut resources = reads.filter_map(|&read| plan.resources.get(read));
    resources.any(|resource| matches!(resource.contents, Contents::Picture(_)))
}
