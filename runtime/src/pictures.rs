//! Gives a job its pictures, each just before the first step that reads it.

use crate::job::Job;
use crate::runtime::Runtime;
use crate::{RunError, Texels, lock, memory};
use rayon::prelude::*;
use std::sync::Arc;
use texgraph_compiler::{Contents, Key, Shape, Step, TexturePlan};
use texgraph_images::Image;

/// A plan's pictures stay in the memory cache if together they take no more than this. Larger ones stay only once they
/// have been needed twice, which happens in an editor and not in a bake.
const ALWAYS_KEPT_BYTES: u64 = 256 << 20;

/// A picture that need not be in memory until a step reads it.
pub trait LazyPicture: Send + Sync + std::fmt::Debug {
    /// Names its texels, so that they can be cached. One that is always at hand needs no name.
    fn key(&self) -> Option<Key>;

    /// The most memory that loading takes, besides the image.
    fn working_bytes(&self) -> u64;

    /// The image. It is called on the runtime's threads.
    fn load(&self) -> Result<Arc<Image>, RunError>;
}

impl LazyPicture for Arc<Image> {
    fn key(&self) -> Option<Key> {
        None
    }

    fn working_bytes(&self) -> u64 {
        0
    }

    fn load(&self) -> Result<Arc<Image>, RunError> {
        Ok(self.clone())
    }
}

/// The pictures among some resources, as pairs of the resource and its position in the plan's list of pictures.
fn pictures_among(
    plan: &TexturePlan,
    resources: impl IntoIterator<Item = usize>,
) -> Vec<(usize, usize)> {
    let picture = |resource: usize| match plan.resources.get(resource)?.contents {
        Contents::Picture(position) => Some((resource, position)),
        _ => None,
    };
    resources.into_iter().filter_map(picture).collect()
}

impl Job {
    /// The most memory that loading takes for any one step, whose pictures are loaded together.
    pub(crate) fn loading_bytes(&self) -> u64 {
        let of_step = |step: &Step| {
            let pictures = pictures_among(&self.plan, step.reads.iter().copied());
            pictures
                .iter()
                .map(|&(_, position)| self.pictures[position].working_bytes())
                .sum()
        };
        self.plan.steps.iter().map(of_step).max().unwrap_or(0)
    }
}

impl Runtime {
    /// Loads those of these resources that are pictures and that the job does not hold yet.
    pub(crate) fn load_pictures(
        &self,
        job: &mut Job,
        resources: impl IntoIterator<Item = usize>,
    ) -> Result<(), RunError> {
        let mut missing = Vec::new();
        for (resource, position) in pictures_among(&job.plan, resources) {
            let picture = job.pictures[position].clone();
            let held = &mut job.images.0[resource];
            *held = held
                .take()
                .or_else(|| self.cache.remembered(picture.key()?));
            if held.is_none() {
                missing.push((resource, picture));
            }
        }
        if missing.is_empty() {
            return Ok(());
        }

        let mut needed = 0;
        for (resource, picture) in missing
            .iter()
            .filter(|(_, picture)| picture.key().is_some())
        {
            let shape = job.plan.resources[*resource].shape;
            needed += shape.bytes() + picture.working_bytes();
            // A picture's planes end up in the pool, so they must displace as many, or the pool would only grow.
            if let Shape::Image { size, channels, .. } = shape {
                self.cpu.free_spare_planes_of(size, channels as usize);
            }
        }
        // Decoders abort when an allocation fails, so they start only when there is room.
        self.make_room(needed, 0)?;
        let images: Vec<_> = self.install(|| {
            missing
                .par_iter()
                .map(|(_, picture)| picture.load())
                .collect()
        });
        for ((resource, picture), image) in missing.into_iter().zip(images) {
            let texels = Texels::from(image?);
            if let Some(key) = picture
                .key()
                .filter(|&key| self.is_worth_keeping(job, key, &texels))
            {
                self.cache.insert(key, &texels);
            }
            job.images.0[resource] = Some(texels);
        }
        Ok(())
    }

    fn is_worth_keeping(&self, job: &Job, key: Key, texels: &Texels) -> bool {
        let mut loaded_before = lock(&self.pictures_loaded);
        let was_loaded_before = loaded_before.get(key).is_some();
        loaded_before.insert(key, (), 1);
        let pictures = pictures_among(&job.plan, 0..job.plan.resources.len());
        let total: u64 = pictures
            .iter()
            .map(|&(resource, _)| job.plan.resources[resource].shape.bytes())
            .sum();
        // The job's estimate does not count what the cache holds on to.
        let has_room = || {
            memory::has_room_for(
                memory::peak_memory(&job.plan).saturating_add(texels.shape().bytes()),
            )
        };
        (was_loaded_before || total <= ALWAYS_KEPT_BYTES) && has_room()
    }
}
