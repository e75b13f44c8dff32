//! The main memory of images. An image has one plane of `f32`s for each channel.

use crate::pool::{Claim, Pool};
use crate::sweep::Layout;
use crate::texels::area;
use crate::{RunError, lock, memory};
use std::sync::{Arc, Mutex};
use texgraph_compiler::TexturePlan;
use texgraph_images::Image;
use texgraph_native::{PlanePool, zeroed};

/// Hands out planes, and keeps those that come back by their length.
#[derive(Default)]
pub(crate) struct Planes(Mutex<Pool<usize, Vec<f32>>>);

impl Planes {
    /// Keeps as many planes as a job's plan can use.
    pub(crate) fn allow(&self, claim: &Claim, plan: &TexturePlan, layout: &Layout) {
        let counts = memory::planes_needed(plan, layout);
        lock(&self.0).allow(claim, counts);
    }

    /// Planes for an image of this size. They may hold anything.
    pub(crate) fn take(&self, size: [u32; 2], count: usize) -> Result<Vec<Vec<f32>>, RunError> {
        (0..count).map(|_| self.take_one(area(size))).collect()
    }

    /// Planes of which little will be written. Only the pages that are take any memory.
    pub(crate) fn take_sparse(size: [u32; 2], count: usize) -> Result<Vec<Vec<f32>>, RunError> {
        let refused = |()| RunError::memory_refused((area(size) * size_of::<f32>()) as u64);
        let plane = |_| bytemuck::allocation::try_zeroed_vec(area(size)).map_err(refused);
        (0..count).map(plane).collect()
    }

    fn take_one(&self, length: usize) -> Result<Vec<f32>, RunError> {
        if let Some(spare) = lock(&self.0).take(&length) {
            return Ok(spare);
        }
        let bytes = length as u64 * size_of::<f32>() as u64;
        zeroed(length).map_err(|_| RunError::memory_refused(bytes))
    }

    /// Takes back an image's planes, unless something else holds it.
    pub(crate) fn recycle(&self, image: Arc<Image>) {
        if let Some(image) = Arc::into_inner(image) {
            for plane in image.into_planes() {
                self.give_back(plane);
            }
        }
    }

    pub(crate) fn free_spare(&self) {
        lock(&self.0).clear();
    }

    /// Frees up to `count` spare planes for images of this size.
    pub(crate) fn free_spare_of(&self, size: [u32; 2], count: usize) {
        for _ in 0..count {
            lock(&self.0).take(&area(size));
        }
    }
}

impl PlanePool for Planes {
    fn borrow(&self, length: usize) -> Option<Vec<f32>> {
        let mut pool = lock(&self.0);
        let long_enough = pool.kinds().copied().filter(|&spare| spare >= length);
        let shortest = long_enough.min()?;
        pool.take(&shortest)
    }

    fn give_back(&self, plane: Vec<f32>) {
        lock(&self.0).give(plane.len(), plane);
    }
}
