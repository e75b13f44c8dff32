//! Checks that a plan's positions and shapes make sense, since it may have been read from a file.

use crate::RunError;
use texgraph_compiler::{Shape, Step, TexturePlan};

// No memory holds this much. The limits only keep arithmetic on sizes from overflowing.
const LONGEST_SIDE: u32 = 1 << 24;
const MOST_LEVELS: u32 = LONGEST_SIDE.ilog2() + 1;

pub(crate) fn validate(plan: &TexturePlan) -> Result<(), RunError> {
    for (position, resource) in plan.resources.iter().enumerate() {
        let shape = resource.shape;
        if !is_possible(shape) {
            return Err(RunError::malformed(format_args!(
                "resource {position} has the shape {shape:?}"
            )));
        }
    }
    for (position, step) in plan.steps.iter().enumerate() {
        if !names_only_what_exists(step, plan) {
            return Err(RunError::malformed(format_args!(
                "step {position} names a resource or shader that is missing"
            )));
        }
    }
    Ok(())
}

/// Whether an image or a buffer could have this shape.
pub(crate) fn is_possible(shape: Shape) -> bool {
    match shape {
        Shape::Image {
            size,
            channels,
            levels,
        } => {
            size.iter().all(|side| (1..=LONGEST_SIDE).contains(side))
                && (1..=4).contains(&channels)
                && (1..=MOST_LEVELS).contains(&levels)
        }
        Shape::Buffer { words } => (1..u64::from(LONGEST_SIDE).pow(2)).contains(&words),
        _ => false,
    }
}

fn names_only_what_exists(step: &Step, plan: &TexturePlan) -> bool {
    let written = step.writes.iter().map(|write| &write.resource);
    let mut resources = step.reads.iter().chain(written).chain(&step.releases);
    let mut shaders = step.dispatches.iter().map(|dispatch| dispatch.shader);
    resources.all(|&resource| resource < plan.resources.len())
        && shaders.all(|shader| shader < plan.shaders.len())
}
