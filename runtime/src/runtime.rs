//! Runs jobs: chooses their back end, feeds them from the cache, and falls back when the GPU fails.

use crate::cache::{Cache, is_worth_writing};
use crate::cpu::Cpu;
use crate::gpu::Gpu;
use crate::job::{Images, validate};
use crate::lru::Lru;
use crate::texels::Place;
use crate::{
    Backend, Job, LazyPicture, Progress, RunError, RuntimeOptions, Stats, Texels, lock, memory,
};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use texgraph_compiler::{Contents, Key, Resource, Shape, Step, TexturePlan};
use texgraph_images::Image;

const PICTURES_REMEMBERED: u64 = 4096;

/// The threads, device, shaders and caches that jobs share. The crate's documentation has an example.
pub struct Runtime {
    options: RuntimeOptions,
    backend: Backend,
    pub(crate) cpu: Cpu,
    gpu: OnceLock<Result<Gpu, RunError>>,
    /// Set once `Auto` has lost its device. The runtime is then a CPU one for good.
    is_gpu_abandoned: AtomicBool,
    /// Waits for a job to carry it, since the job that lost the device may have to be planned again.
    pending_note: Mutex<Option<String>>,
    pub(crate) cache: Cache,
    /// The pictures that jobs have loaded lately, whether or not they were kept.
    pub(crate) pictures_loaded: Mutex<Lru<()>>,
}

impl Runtime {
    /// Makes a runtime. It is cheap: the threads and the device are started when they are first needed.
    pub fn new(options: RuntimeOptions) -> Self {
        Self {
            backend: options.backend.unwrap_or(if options.device.is_some() {
                Backend::Auto
            } else {
                Backend::Cpu
            }),
            cpu: Cpu::new(options.threads, options.instruction_set),
            gpu: OnceLock::new(),
            is_gpu_abandoned: AtomicBool::new(false),
            pending_note: Mutex::default(),
            cache: Cache::new(
                options.memory_cache.unwrap_or(512 << 20),
                options.disk_cache.clone(),
            ),
            pictures_loaded: Mutex::new(Lru::new(PICTURES_REMEMBERED)),
            options,
        }
    }

    /// Where jobs run, which is never `Auto`.
    pub fn backend(&self) -> Backend {
        if self.backend == Backend::Gpu || matches!(self.gpu(), Ok(Some(_))) {
            Backend::Gpu
        } else {
            Backend::Cpu
        }
    }

    /// The name of the GPU in use, if there is one.
    pub fn adapter_name(&self) -> Option<String> {
        Some(self.gpu().ok()??.name().to_owned())
    }

    /// Stands for all that decides a result besides its key: the build, the back end, the adapter and its driver.
    pub fn identity(&self) -> Key {
        let adapter = self
            .gpu()
            .ok()
            .flatten()
            .map(Gpu::description)
            .unwrap_or_default();
        Key::of(&[
            self.options.fingerprint.as_bytes(),
            self.backend().name().as_bytes(),
            adapter.as_bytes(),
        ])
    }

    /// Whether a plan may count on an image. If so, it has been loaded and is held until the next job starts.
    pub fn is_stored(&self, key: Key) -> bool {
        self.cache.pin(key, &|| self.identity(), &self.cpu)
    }

    /// Whether [`Runtime::mark_seen`] had this key lately, in this process or another with the same disk cache.
    pub fn was_seen(&self, key: Key) -> bool {
        lock(&self.cache.seen).contains(key)
    }

    /// Remembers the keys of a graph, so that the next plan can find the frontier of an edit.
    pub fn mark_seen(&self, keys: &[Key]) {
        lock(&self.cache.seen).extend(keys);
    }

    /// Prepares to run a plan, given the pictures that it lists. A plan that cannot fit is refused here.
    pub fn start(
        &self,
        plan: Arc<TexturePlan>,
        pictures: Vec<Arc<Image>>,
        progress: Progress,
    ) -> Result<Job, RunError> {
        let pictures = pictures
            .into_iter()
            .map(|image| Arc::new(image) as Arc<dyn LazyPicture>);
        self.start_lazily(plan, pictures.collect(), progress)
    }

    /// Like [`Runtime::start`], but a picture is loaded when a step first reads it, and let go after its last reader.
    pub fn start_lazily(
        &self,
        plan: Arc<TexturePlan>,
        pictures: Vec<Arc<dyn LazyPicture>>,
        progress: Progress,
    ) -> Result<Job, RunError> {
        validate(&plan)?;
        let gpu = self.gpu()?;
        let given: Result<_, _> = plan
            .resources
            .iter()
            .map(|resource| self.given(resource, pictures.len()))
            .collect();
        self.cache.unpin_all();
        let given = Images(given?);
        progress.set_fraction(0.0);
        let mut job = Job {
            plan,
            pictures,
            images: given.clone(),
            given,
            next_step: 0,
            is_on_gpu: gpu.is_some(),
            progress,
            stats: Stats::default(),
            notes: Vec::new(),
            outcome: None,
        };
        self.cpu.prepare(&job.plan);
        match gpu {
            Some(gpu) => gpu
                .prepare(&job.plan)
                .and_then(|main_memory| {
                    self.make_room(main_memory.saturating_add(job.loading_bytes()), 0)
                })
                .or_else(|error| self.fall_back(&mut job, error))?,
            None => self.make_room_on_cpu(&job)?,
        }
        job.notes.extend(lock(&self.pending_note).take());
        Ok(job)
    }

    /// Runs a job's next step, and says whether the job has finished. One that has ended gives the same answer again.
    pub fn advance(&self, job: &mut Job) -> Result<bool, RunError> {
        if job.outcome.is_none()
            && let Err(error) = self.step(job).or_else(|error| self.fall_back(job, error))
        {
            job.outcome = Some(Err(error));
        }
        let Some(outcome) = &job.outcome else {
            return Ok(false);
        };
        job.given = Images::default();
        job.images
            .0
            .drain(..)
            .flatten()
            .for_each(|texels| self.release(texels));
        outcome.as_ref().map(|_| true).map_err(RunError::clone)
    }

    /// An image's values, fetched from the GPU if they are there.
    pub fn read(&self, texels: &Texels) -> Result<Arc<Image>, RunError> {
        self.read_level(texels, 0).map_err(|error| {
            if self.abandon_lost_gpu() {
                RunError::Replan
            } else {
                error
            }
        })
    }

    /// Makes a filterable texture from rows of RGBA bytes, in a format such as `Rgba8Unorm` or `Rgba8UnormSrgb`.
    #[cfg(feature = "gpu")]
    pub fn upload_rgba8(
        &self,
        size: [u32; 2],
        bytes: &[u8],
        format: wgpu::TextureFormat,
    ) -> Result<wgpu::Texture, RunError> {
        let gpu = self
            .gpu()?
            .ok_or_else(|| RunError::NoAdapter("this runtime is on the CPU".into()))?;
        gpu.upload_rgba8(size, bytes, format)
    }

    /// Takes back an image that is no longer needed. If nothing else holds it, later jobs reuse its memory.
    pub fn recycle(&self, image: Arc<Image>) {
        self.cpu.recycle(image);
    }

    /// Checks that there is memory for work outside a job, such as encoding, whose allocations would abort if they
    /// failed. Caches are emptied if that helps.
    pub fn make_room_for(&self, bytes: u64) -> Result<(), RunError> {
        // Work runs on the calling thread if there are no workers, but they must not start after this has measured.
        _ = self.cpu.start_threads();
        self.make_room_in_system(bytes, 0)
    }

    /// Whether work of this many bytes could run beside other work with no risk. Under a limit of the process's own it
    /// never can, since the two would each measure the same free memory.
    pub fn has_room_to_spare(&self, bytes: u64) -> bool {
        memory::mappable().is_none() && memory::has_room_for(bytes)
    }

    /// Runs a function on the runtime's threads, so that its use of rayon keeps to them.
    pub fn install<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        self.cpu.install(work)
    }

    /// The GPU, or `None` if jobs run on the CPU.
    fn gpu(&self) -> Result<Option<&Gpu>, RunError> {
        if self.backend == Backend::Cpu || self.is_gpu_abandoned.load(Relaxed) {
            return Ok(None);
        }
        match self
            .gpu
            .get_or_init(|| Gpu::open(self.backend, self.options.device.clone()))
        {
            Ok(gpu) => Ok(Some(gpu)),
            Err(_) if self.backend == Backend::Auto => Ok(None),
            Err(error) => Err(error.clone()),
        }
    }

    fn given(&self, resource: &Resource, pictures: usize) -> Result<Option<Texels>, RunError> {
        let texels = match (&resource.contents, resource.shape) {
            (Contents::Computed, _) => return Ok(None),
            (Contents::Stored(key), _) => self
                .cache
                .get(*key, &|| self.identity(), &self.cpu)
                .ok_or(RunError::Replan)?,
            (Contents::Picture(index), _) if *index < pictures => return Ok(None),
            (Contents::Picture(index), _) => {
                return Err(RunError::malformed(format_args!(
                    "picture {index} was not supplied"
                )));
            }
            (Contents::Constant(texel), Shape::Image { channels, .. }) => crate::cpu::image(
                [1, 1],
                texel
                    .iter()
                    .take(channels as usize)
                    .map(|&value| vec![value])
                    .collect(),
            )?
            .into(),
            (contents, shape) => {
                return Err(RunError::malformed(format_args!(
                    "{shape:?} cannot hold {contents:?}"
                )));
            }
        };
        Ok(Some(texels))
    }

    fn make_room_on_cpu(&self, job: &Job) -> Result<(), RunError> {
        // Each worker's stack and heap take address space, so they must exist before what is left is measured.
        self.cpu.start_threads()?;
        let needed = memory::peak_memory(&job.plan).saturating_add(job.loading_bytes());
        self.make_room(needed, memory::given_bytes(&job.plan))
    }

    /// Checks that there is main memory for `needed` bytes, of which `resident` are already taken.
    pub(crate) fn make_room(&self, needed: u64, resident: u64) -> Result<(), RunError> {
        match self.options.memory_limit {
            Some(limit) if limit < needed => Err(RunError::OutOfMemory {
                needed,
                available: Some(limit),
            }),
            Some(_) => Ok(()),
            None => self.make_room_in_system(needed, resident),
        }
    }

    fn make_room_in_system(&self, needed: u64, resident: u64) -> Result<(), RunError> {
        const TOO_LITTLE_TO_ASK: u64 = 4 << 20;
        if needed <= TOO_LITTLE_TO_ASK || memory::has_room_for(needed.saturating_sub(resident)) {
            return Ok(());
        }
        self.cache.forget_images();
        self.cpu.free_spare_planes();
        let available = memory::available().map(|left| {
            left.saturating_add(resident)
                .saturating_sub(memory::HEADROOM)
        });
        match available {
            Some(bytes) if bytes < needed => Err(RunError::OutOfMemory { needed, available }),
            _ => Ok(()),
        }
    }

    fn step(&self, job: &mut Job) -> Result<(), RunError> {
        if job.progress.is_cancelled() {
            return Err(RunError::Cancelled);
        }
        let gpu = match job.is_on_gpu {
            true => Some(
                self.gpu()?
                    .ok_or_else(|| RunError::Device("the GPU was lost".into()))?,
            ),
            false => None,
        };
        let plan = job.plan.clone();
        if let Some(step) = plan.steps.get(job.next_step) {
            self.load_pictures(job, step.reads.iter().copied())?;
            let written = match gpu {
                Some(_) if step.dispatches.is_empty() => self.run_through_memory(step, job)?,
                Some(gpu) => gpu.run(&plan, step, &mut job.images, &mut job.stats)?,
                None => {
                    self.cpu
                        .run(&plan, step, &mut job.images, &job.progress, &mut job.stats)?
                }
            };
            self.keep(&plan, step, &written)?;
            for (write, texels) in step.writes.iter().zip(written) {
                job.images.0[write.resource] = Some(texels);
            }
            for texels in step
                .releases
                .iter()
                .filter_map(|&resource| job.images.0[resource].take())
            {
                self.release(texels);
            }
            job.next_step += 1;
            job.stats.passes_run += 1;
            job.progress
                .set_fraction(job.next_step as f32 / plan.steps.len() as f32);
        }
        if job.next_step == plan.steps.len() {
            self.load_pictures(job, plan.outputs.iter().map(|output| output.resource))?;
            if let Some(gpu) = gpu {
                gpu.finish(&plan, &mut job.images)?;
            }
            let outputs = plan
                .outputs
                .iter()
                .map(|output| job.images.get(output.resource).cloned());
            job.outcome = Some(Ok(outputs.collect::<Result<_, _>>()?));
            job.progress.set_fraction(1.0);
        }
        Ok(())
    }

    /// Runs a step of a GPU's job on the CPU, since it has no WGSL. What it writes is uploaded when it is next read.
    fn run_through_memory(&self, step: &Step, job: &mut Job) -> Result<Vec<Texels>, RunError> {
        let mut copies = Images(vec![None; job.plan.resources.len()]);
        for &resource in &step.reads {
            copies.0[resource] = Some(self.in_memory(job.images.get(resource)?)?);
        }
        self.cpu
            .run(&job.plan, step, &mut copies, &job.progress, &mut job.stats)
    }

    /// Caches those of a step's images that are outputs or lie at the frontier of an edit.
    fn keep(&self, plan: &TexturePlan, step: &Step, written: &[Texels]) -> Result<(), RunError> {
        for (write, texels) in step.writes.iter().zip(written) {
            if write.frontier || plan.outputs.iter().any(|output| output.key == write.key) {
                self.cache
                    .insert(write.key, texels)
                    .into_iter()
                    .for_each(|evicted| self.release(evicted));
            }
            if write.frontier && self.cache.has_disk() && is_worth_writing(texels, write.cost) {
                let copy = self.in_memory(texels)?;
                self.cache.write(write.key, self.identity(), &copy);
                self.release(copy);
            }
        }
        Ok(())
    }

    fn release(&self, texels: Texels) {
        match texels.place {
            Place::Memory(levels) => levels.into_iter().for_each(|image| self.cpu.recycle(image)),
            Place::Device(image) => {
                if let Ok(Some(gpu)) = self.gpu() {
                    gpu.recycle(image);
                }
            }
        }
    }

    fn read_level(&self, texels: &Texels, level: u32) -> Result<Arc<Image>, RunError> {
        match &texels.place {
            Place::Memory(levels) => Ok(levels[level as usize].clone()),
            Place::Device(image) => image.read(level, &self.cpu),
        }
    }

    fn in_memory(&self, texels: &Texels) -> Result<Texels, RunError> {
        let smaller: Result<Vec<_>, _> = (1..texels.levels)
            .map(|level| self.read_level(texels, level))
            .collect();
        Ok(Texels::in_memory(self.read_level(texels, 0)?, smaller?))
    }

    /// With `Auto`, starts a job again on the CPU after the GPU failed it. Any other error is passed on.
    fn fall_back(&self, job: &mut Job, error: RunError) -> Result<(), RunError> {
        let is_device_fault = matches!(error, RunError::Device(_) | RunError::OutOfMemory { .. });
        if !(self.backend == Backend::Auto && job.is_on_gpu && is_device_fault) {
            return Err(error);
        }
        if !self.abandon_lost_gpu() {
            job.notes
                .push(format!("this ran on the CPU, because {error}"));
        } else if job
            .plan
            .resources
            .iter()
            .any(|resource| matches!(resource.contents, Contents::Stored(_)))
        {
            // Even those read from disk are the GPU's work, and must not flow into what is cached as the CPU's.
            return Err(RunError::Replan);
        }
        job.notes.extend(lock(&self.pending_note).take());
        (job.images, job.next_step, job.is_on_gpu) = (Images::default(), 0, false);
        if let Ok(Some(gpu)) = self.gpu() {
            gpu.free_spare_resources();
        }
        self.make_room_on_cpu(job)?;
        for texels in job.given.0.iter_mut().flatten() {
            *texels = self.in_memory(texels).map_err(|_| {
                self.cache.forget_images();
                RunError::Replan
            })?;
        }
        job.images = job.given.clone();
        Ok(())
    }

    /// Gives up the GPU if `Auto` has lost it, and says whether it has been given up.
    fn abandon_lost_gpu(&self) -> bool {
        if self.backend == Backend::Auto
            && self.gpu().is_ok_and(|gpu| gpu.is_some_and(Gpu::is_lost))
        {
            self.is_gpu_abandoned.store(true, Relaxed);
            self.cache.forget_images();
            *lock(&self.pending_note) = Some("the GPU was lost, so work goes on on the CPU".into());
        }
        self.is_gpu_abandoned.load(Relaxed)
    }
}

impl std::fmt::Debug for Runtime {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Runtime")
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}
