//! What a plan needs of a GPU: its limits, its pool, and main memory.

use super::image::stored_channels;
use crate::error::Bytes;
use crate::{RunError, memory};
use std::collections::{HashMap, HashSet};
use texgraph_compiler::{Contents, Shape, TexturePlan};

/// Refuses a plan with an image or a buffer that the device cannot hold.
pub(super) fn check_limits(plan: &TexturePlan, limits: &wgpu::Limits) -> Result<(), RunError> {
    let longest = limits.max_texture_dimension_2d;
    let largest = u64::min(
        limits.max_storage_buffer_binding_size,
        limits.max_buffer_size,
    );
    for resource in &plan.resources {
        if let Shape::Image { size, .. } = resource.shape {
            let [width, height] = size;
            if width.max(height) > longest {
                return Err(RunError::Device(format!(
                    "an image of {width}x{height} is beyond the GPU's limit of {longest} texels \
                     a side"
                )));
            }
        } else if resource.shape.bytes() > largest {
            return Err(RunError::Device(format!(
                "a buffer of {} is beyond the GPU's limit of {}",
                Bytes(resource.shape.bytes()),
                Bytes(largest)
            )));
        }
    }
    Ok(())
}

/// How many allocations of each shape are worth keeping for a plan.
pub(super) fn pool_allowance(plan: &TexturePlan) -> HashMap<Shape, usize> {
    let mut steps_using = HashMap::<Shape, usize>::new();
    for step in &plan.steps {
        let written = step.writes.iter().map(|write| &write.resource);
        let shapes: HashSet<Shape> = written
            .chain(&step.releases)
            .map(|&resource| plan.resources[resource].shape)
            .collect();
        for shape in shapes {
            *steps_using.entry(shape).or_default() += 1;
        }
    }

    // Each radius of blur has working images of its own shape, which would pile up. So a shape is
    // kept only if it has the outputs' size, or if several steps use it.
    let mut allowance = HashMap::new();
    for resource in &plan.resources {
        let shape = resource.shape;
        let is_full_size = matches!(shape, Shape::Image { size, .. } if size == plan.size);
        let is_shared = steps_using.get(&shape).is_some_and(|&steps| steps > 1);
        if resource.contents == Contents::Computed && (is_full_size || is_shared) {
            *allowance.entry(shape).or_default() += 1;
        }
    }
    allowance
}

/// The main memory that a plan takes on an adapter that keeps its images there.
pub(super) fn main_memory_on_software(plan: &TexturePlan) -> u64 {
    // At worst, a picture is held as three planes and as a texture of four channels.
    let mut bytes = memory::peak_picture_bytes(plan).saturating_mul(3 + 4) / 3;
    for resource in &plan.resources {
        if matches!(resource.contents, Contents::Picture(_)) {
            continue;
        }
        let mut stored = resource.shape;
        if let Shape::Image { channels, .. } = &mut stored {
            *channels = stored_channels(*channels);
        }
        bytes = bytes.saturating_add(stored.bytes());
    }
    bytes
}
