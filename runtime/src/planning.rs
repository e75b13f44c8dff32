//! Answers the planner's questions from the cache, and starts the job for the plan that results.

use crate::drain::{Drain, Drains};
use crate::identity::name_in_memory;
use crate::job::{Images, Work};
use crate::pool::Claim;
use crate::read_back::InFlight;
use crate::sweep::{Kind, Layout, Pace};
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
pub struct Planning<'a> {
    runtime: &'a Runtime,
    pinned: HashMap<Key, Texels>,
    /// The back end whose results the pinned images are.
    backend: Backend,
    foresight: Foresight,
    may_spill: bool,
    pace: Pace,
    drains: Vec<Drain>,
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
            drains: Vec::new(),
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

    /// The most main memory that a plan would take on the CPU, in sweeps and with these drains.
    pub fn peak_memory_in_sweeps(&self, plan: &TexturePlan, drains: &[Drain]) -> u64 {
        let guesses = true;
        memory::peak_at(plan, drains, self.sweeping_pace(guesses))
    }

    fn sweeping_pace(&self, guesses: bool) -> Pace {
        let threads = self.install(rayon::current_num_threads);
        Pace::Sweeps { threads, guesses }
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

    /// Lets the CPU run several steps in one poll, band by band. That is quicker and takes less
    /// memory, but [`Job::resource`] never shows the images that pass between them.
    ///
    /// If it `guesses`, a reach that varies is taken to be what it usually is. Where that is wrong,
    /// the job fails with [`RunError::PastReach`].
    #[must_use]
    pub fn in_sweeps(self, guesses: bool) -> Self {
        Self {
            pace: self.runtime.sweeping_pace(guesses),
            ..self
        }
    }

    /// Makes the bands of its sweeps as thin as they can be, which takes less memory and more time.
    #[must_use]
    pub fn in_thin_bands(mut self) -> Self {
        if let Pace::Sweeps { threads, .. } = &mut self.pace {
            *threads = 1;
        }
        self
    }

    /// Has the job hand some outputs over as it makes them. [In sweeps](Self::in_sweeps), the CPU
    /// computes only what their sinks need.
    #[must_use]
    pub fn draining(self, drains: Vec<Drain>) -> Self {
        Self { drains, ..self }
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
        mut plan: Arc<TexturePlan>,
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
        let drains = self.insert_drains(&mut plan);
        let layout = Layout::new(&plan, &drains, self.pace);
        let kept = if drains.crop() {
            complete_images_in_view(&layout)
        } else {
            self.kept_images(&plan)
        };
        let may_spill = self.may_spill;
        drop(self);

        progress.set_fraction(0.0);
        let mut job = Job::new(Work {
            executor,
            plan,
            pictures: pictures.into(),
            images,
            kept: kept.into(),
            budget: None,
            layout: layout.into(),
            drains: drains.into(),
            in_flight: InFlight::default(),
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

    fn insert_drains(&self, plan: &mut Arc<TexturePlan>) -> Drains {
        if self.drains.is_empty() {
            return Drains::default();
        }
        let plan = Arc::make_mut(plan);
        let drains = Drains::insert(plan, &self.drains);
        if drains.crop() {
            // To cache a frontier, all of it would have to be computed.
            for write in plan.steps.iter_mut().flat_map(|step| &mut step.writes) {
                write.frontier = false;
            }
        }
        drains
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

impl std::fmt::Debug for Planning<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Planning")
            .field("backend", &self.backend)
            .finish_non_exhaustive()
    }
}

/// The images that a rectangle needs all of. The next rectangle will need them too.
fn complete_images_in_view(layout: &Layout) -> HashSet<Key> {
    let flow = &layout.flow;
    let mut keys = HashSet::new();
    // The planner never asks for a pyramid, but may for its source.
    let readers = flow.stages.iter();
    for stage in readers.filter(|stage| stage.region.is_some() || stage.kind == Kind::Pyramid) {
        for image in stage.inputs.iter().filter_map(|input| input.image) {
            let maker = &flow.stages[flow.images[image].maker];
            if maker.region.is_none() && maker.kind != Kind::Pyramid {
                keys.insert(flow.images[image].key);
            }
        }
    }
    keys
}
