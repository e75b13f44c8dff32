//! Answers the planner's questions from the cache, and starts the job for the plan that results.

use crate::chain::Pace;
use crate::identity::name_in_memory;
use crate::job::{Images, Work};
use crate::pool::Claim;
use crate::validate::validate;
use crate::{
    Backend, Foresight, Job, LazyPicture, Progress, RunError, Runtime, Stats, Texels, memory, spill,
};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use texgraph_compiler::{Contents, History, Key, Resource, Shape, TexturePlan};
use texgraph_images::Image;

/// One job's view of the cache while its plan is being made: give it to the planner as its
/// [`History`], and then [`start`](Self::start) the plan.
///
/// Each image that it says is cached is loaded and pinned, so the plan can count on it whatever
/// other jobs do to the cache meanwhile.
#[derive(Debug)]
pub struct Planning<'a> {
    runtime: &'a Runtime,
    pinned: HashMap<Key, Texels>,
    /// The back end whose results the pinned images are.
    backend: Backend,
    foresight: Foresight,
    may_spill: bool,
    pace: Pace,
}

impl Runtime {
    /// Begins to plan a job.
    pub fn planning(&self) -> Planning<'_> {
        Planning {
            runtime: self,
            pinned: HashMap::new(),
            backend: self.backend(),
            foresight: Foresight::None,
            may_spill: false,
            pace: Pace::Steps,
        }
    }

    /// Starts a plan that was made without [`Runtime::planning`], with pictures that are at hand.
    pub fn start(
        &self,
        plan: Arc<TexturePlan>,
        pictures: Vec<Arc<Image>>,
        progress: Progress,
    ) -> Result<Job, RunError> {
        let pictures = pictures
            .into_iter()
            .map(|image| Arc::new(image) as Arc<dyn LazyPicture>);
        self.planning().start(plan, pictures.collect(), progress)
    }

    /// Gets a job's back end ready for it, and checks that there is memory for it there.
    pub(crate) fn admit(&self, work: &Work, claim: &Claim) -> Result<(), RunError> {
        let need = work.executor.prepare(work, claim)?;
        let mut needed = need.peak.saturating_add(work.loading_bytes());
        if let Some(budget) = work.spilling_budget() {
            let largest_step = spill::largest_step_bytes(work, &budget);
            needed = needed.min(budget.bytes).max(largest_step);
        }
        self.make_room(needed, need.resident)
    }
}

impl History for Planning<'_> {
    fn is_cached(&mut self, key: Key) -> bool {
        let Some(texels) = self.cached(key) else {
            return false;
        };
        self.pinned.insert(key, texels);
        true
    }

    fn was_seen(&mut self, key: Key) -> bool {
        self.runtime.cache.was_seen(key)
    }

    fn see(&mut self, keys: &[Key]) {
        self.runtime.cache.mark_seen(keys);
    }

    fn room_for_predictions(&mut self) -> u64 {
        match self.foresight {
            Foresight::None => 0,
            _ => self.runtime.cache.room_for_predictions(),
        }
    }
}

impl Planning<'_> {
    /// Has the job cache images for edits that may follow.
    #[must_use]
    pub fn foresight(self, foresight: Foresight) -> Self {
        Self { foresight, ..self }
    }

    /// Lets the CPU run several passes in one poll, band by band. That is quicker and takes less
    /// memory, but [`Job::resource`] never shows the images that pass between them.
    #[must_use]
    pub fn in_chains(self) -> Self {
        Self {
            pace: Pace::Chains,
            ..self
        }
    }

    /// Lets the job meet the [budget](crate::RuntimeOptions::memory_budget) or the machine's memory
    /// by spilling images to files. Its plan must count on no cached image.
    #[must_use]
    pub fn may_spill(self) -> Self {
        Self {
            may_spill: true,
            ..self
        }
    }

    /// Prepares to run a plan, given the pictures that it lists. A plan that cannot fit is refused
    /// here. A picture is loaded when a step first reads it, and let go after its last reader.
    pub fn start(
        mut self,
        plan: Arc<TexturePlan>,
        pictures: Vec<Arc<dyn LazyPicture>>,
        progress: Progress,
    ) -> Result<Job, RunError> {
        validate(&plan)?;
        let runtime = self.runtime;
        let executor = runtime.executor()?;
        if executor.backend() != self.backend {
            // The GPU was lost meanwhile, and its results must not flow into the CPU's.
            self.pinned.clear();
        }

        // From here the job holds the cached images that it reads, and the pins can go.
        let mut images = Images::none(&plan);
        for (position, resource) in plan.resources.iter().enumerate() {
            if let Some(texels) = self.given(resource, pictures.len())? {
                images.set(position, texels);
            }
        }
        let kept = self.kept_images(&plan);
        let may_spill = self.may_spill;
        let pace = self.pace;
        drop(self);

        progress.set_fraction(0.0);
        let mut job = Job::new(Work {
            executor,
            plan,
            pictures: pictures.into(),
            images,
            kept: kept.into(),
            budget: None,
            pace,
            next_step: 0,
            progress,
            stats: Stats::default(),
        });
        if may_spill {
            runtime.spill_if_needed(&mut job);
        }
        if let Err(error) = runtime.admit(&job.work, &job.claim) {
            runtime.fall_back(&mut job, error)?;
        }
        runtime.attach_pending_note(&mut job);
        Ok(job)
    }

    /// The images that the job leaves in the memory cache although only its own steps need them.
    fn kept_images(&self, plan: &TexturePlan) -> HashSet<Key> {
        if self.foresight < Foresight::Stored {
            return HashSet::new();
        }
        let (keys, bytes) = self.runtime.cache.choose_kept(plan);
        // The job's estimate does not count what the cache holds on to.
        let needed = memory::peak_memory(plan).saturating_add(bytes);
        if keys.is_empty() || self.runtime.has_room_for(needed) {
            keys
        } else {
            HashSet::new()
        }
    }

    fn cached(&self, key: Key) -> Option<Texels> {
        let Runtime {
            cache, backends, ..
        } = self.runtime;
        // The memory cache is asked first, since that counts as a use.
        cache
            .in_memory(name_in_memory(key, self.backend))
            .or_else(|| self.pinned.get(&key).cloned())
            .or_else(|| {
                let identity = self.runtime.identity();
                let texels = cache.load(key, identity, self.room_to_pin(), &backends.cpu.planes)?;
                cache.keep_in_memory(name_in_memory(key, self.backend), &texels);
                Some(texels)
            })
    }

    /// What the budget has left for images from the disk cache.
    fn room_to_pin(&self) -> u64 {
        let Some(budget) = self.runtime.options.budget() else {
            return u64::MAX;
        };
        let pinned = self.pinned.values().map(|texels| texels.shape().bytes());
        budget.saturating_sub(pinned.sum())
    }

    /// What a resource holds before the first step.
    fn given(&self, resource: &Resource, picture_count: usize) -> Result<Option<Texels>, RunError> {
        match (&resource.contents, resource.shape) {
            (Contents::Computed, _) => Ok(None),
            (Contents::Stored(key), _) => self.cached(*key).map(Some).ok_or(RunError::Replan),
            (Contents::Picture(position), _) if *position < picture_count => Ok(None),
            (Contents::Picture(position), _) => Err(RunError::malformed(format_args!(
                "picture {position} was not supplied"
            ))),
            (Contents::Constant(texel), Shape::Image { channels, .. }) => {
                let values = texel.iter().take(channels as usize);
                let planes = values.map(|&value| vec![value]).collect();
                Ok(Some(crate::cpu::image([1, 1], planes)?.into()))
            }
            (contents, shape) => Err(RunError::malformed(format_args!(
                "{shape:?} cannot hold {contents:?}"
            ))),
        }
    }
}
