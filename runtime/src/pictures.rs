//! Gives a job its pictures, each just before the first step that reads it.

use crate::job::Work;
use crate::{RunError, Runtime, Texels, lock, memory};
use rayon::prelude::*;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};
use texgraph_compiler::{Contents, Key, Shape, Step, TexturePlan};
use texgraph_images::Image;

/// A picture that need not be in memory until a step reads it.
pub trait LazyPicture: Send + Sync + std::fmt::Debug {
    /// Names its texels, so that they can be cached. One that is always at hand needs no name.
    fn key(&self) -> Option<Key>;

    /// The most memory that loading takes, besides the image.
    fn working_bytes(&self) -> u64;

    /// The image. It is called on the runtime's threads.
    fn load(&self, loading: &Loading) -> Result<Arc<Image>, RunError>;
}

/// How a picture that is slow to load keeps in touch with its job.
pub struct Loading<'a> {
    /// Once it is set, the load may fail at once.
    pub cancelled: &'a AtomicBool,
    /// It takes the share of the picture that is done.
    pub progress: &'a (dyn Fn(f32) + Sync),
}

impl Loading<'_> {
    /// Runs a load that belongs to no job.
    pub fn unwatched<R>(load: impl FnOnce(&Loading) -> R) -> R {
        load(&Loading {
            cancelled: &AtomicBool::new(false),
            progress: &|_| {},
        })
    }
}

impl LazyPicture for Arc<Image> {
    fn key(&self) -> Option<Key> {
        None
    }

    fn working_bytes(&self) -> u64 {
        0
    }

    fn load(&self, _: &Loading) -> Result<Arc<Image>, RunError> {
        Ok(self.clone())
    }
}

/// A plan's pictures stay in the memory cache if together they take no more than this. Larger ones
/// stay only once they have been needed twice, which happens in an editor and not in a bake.
const ALWAYS_KEPT_BYTES: u64 = 256 << 20;

/// A resource of a plan that is a picture.
struct PictureResource {
    resource: usize,
    shape: Shape,
    picture: Arc<dyn LazyPicture>,
}

impl Runtime {
    /// Loads those of these resources that are pictures and that the job does not hold yet.
    pub(crate) fn load_pictures(
        &self,
        work: &mut Work,
        resources: impl IntoIterator<Item = usize>,
    ) -> Result<(), RunError> {
        // Take what the memory cache has.
        let mut missing = Vec::new();
        for needed in work.pictures_among(resources) {
            if work.images.holds(needed.resource) {
                continue;
            }
            let key = needed.picture.key();
            match key.and_then(|key| self.cache.in_memory(key)) {
                Some(texels) => work.images.set(needed.resource, texels),
                None => missing.push(needed),
            }
        }
        if missing.is_empty() {
            return Ok(());
        }

        // Load the rest together.
        self.make_room_to_load(&missing)?;
        let progress = &work.progress;
        let shares = Mutex::new(vec![0.0; missing.len()]);
        let load = |(position, needed): (usize, &PictureResource)| {
            let report = |share| {
                let mut shares = lock(&shares);
                shares[position] = share;
                progress.set_fraction(shares.iter().sum::<f32>() / shares.len() as f32);
            };
            needed.picture.load(&Loading {
                cancelled: &progress.cancelled,
                progress: &report,
            })
        };
        let images: Vec<_> = self.install(|| missing.par_iter().enumerate().map(load).collect());
        if progress.is_cancelled() {
            return Err(RunError::Cancelled);
        }
        for (needed, image) in missing.into_iter().zip(images) {
            let texels = Texels::from(image?);
            if let Some(key) = needed.picture.key() {
                self.offer_picture_to_cache(work, key, &texels);
            }
            work.images.set(needed.resource, texels);
        }
        Ok(())
    }

    /// Decoders abort when an allocation fails, so they start only when there is room.
    fn make_room_to_load(&self, missing: &[PictureResource]) -> Result<(), RunError> {
        let mut bytes = 0;
        for PictureResource { shape, picture, .. } in missing {
            if picture.key().is_none() {
                // It is in memory already.
                continue;
            }
            bytes += shape.bytes() + picture.working_bytes();
            // A picture's planes end up in the pool, so they must displace as many, or the pool
            // would only grow.
            if let Shape::Image { size, channels, .. } = *shape {
                let planes = &self.backends.cpu.planes;
                planes.free_spare_of(size, channels as usize);
            }
        }
        self.make_room(bytes, 0)
    }

    fn offer_picture_to_cache(&self, work: &Work, key: Key, texels: &Texels) {
        let was_loaded_before = self.cache.note_picture_loaded(key);
        if !was_loaded_before && all_picture_bytes(&work.plan) > ALWAYS_KEPT_BYTES {
            return;
        }
        // The job's estimate does not count what the cache holds on to.
        let needed = work.peak_bytes().saturating_add(texels.shape().bytes());
        if memory::has_room_for(needed) {
            self.cache.keep_in_memory(key, texels);
        }
    }
}

impl Work {
    /// The most memory that loading takes for any one step, whose pictures are loaded together.
    pub(crate) fn loading_bytes(&self) -> u64 {
        let steps = self.plan.steps.iter();
        steps
            .map(|step| self.loading_bytes_of(step))
            .max()
            .unwrap_or(0)
    }

    /// What loading a step's pictures takes, besides their images.
    pub(crate) fn loading_bytes_of(&self, step: &Step) -> u64 {
        let pictures = self.pictures_among(step.reads.iter().copied());
        let bytes = pictures.iter().map(|read| read.picture.working_bytes());
        bytes.sum()
    }

    fn pictures_among(&self, resources: impl IntoIterator<Item = usize>) -> Vec<PictureResource> {
        let mut pictures = Vec::new();
        for resource in resources {
            if let Some(entry) = self.plan.resources.get(resource)
                && let Contents::Picture(position) = entry.contents
            {
                pictures.push(PictureResource {
                    resource,
                    shape: entry.shape,
                    picture: self.pictures[position].clone(),
                });
            }
        }
        pictures
    }
}

fn all_picture_bytes(plan: &TexturePlan) -> u64 {
    plan.resources
        .iter()
        .filter(|resource| matches!(resource.contents, Contents::Picture(_)))
        .map(|resource| resource.shape.bytes())
        .sum()
}
