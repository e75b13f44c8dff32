//! What jobs share, and what a host can ask of it outside a job.

use crate::backends::Backends;
use crate::cache::Cache;
use crate::executor::Executor;
use crate::{Backend, RunError, RuntimeOptions, Texels, memory};
use std::sync::{Arc, Mutex};
use texgraph_compiler::OneTexel;
use texgraph_images::Image;

/// Asking the system how much memory is free takes longer than work of this size does.
const TOO_LITTLE_TO_ASK: u64 = 4 << 20;

/// The threads, device, shaders and caches that jobs share. So do its clones.
///
/// The crate's documentation has an example.
#[derive(Clone)]
pub struct Runtime {
    pub(crate) options: Arc<RuntimeOptions>,
    pub(crate) backends: Arc<Backends>,
    pub(crate) cache: Arc<Cache>,
    /// A note that waits for a job to carry it, since the job that lost the device may have to be
    /// planned again.
    pub(crate) pending_note: Arc<Mutex<Option<String>>>,
    /// The back end that [`Runtime::choose`] has held this clone to.
    pub(crate) chosen: Option<Backend>,
}

impl Runtime {
    /// Makes a runtime. It is cheap: the threads and the device are started when first needed.
    pub fn new(options: RuntimeOptions) -> Self {
        Self {
            backends: Arc::new(Backends::new(&options)),
            cache: Arc::new(Cache::new(&options)),
            pending_note: Arc::default(),
            chosen: None,
            options: Arc::new(options),
        }
    }

    /// The same threads, with a memory cache of their own and none on disk. It is for work on the
    /// CPU whose images nobody else will want.
    #[must_use]
    pub fn with_own_cache(&self, bytes: u64) -> Self {
        let mut options = RuntimeOptions::clone(&self.options).memory_cache(bytes);
        options.disk_cache = None;
        Self {
            backends: self.backends.clone(),
            cache: Arc::new(Cache::new(&options)),
            pending_note: Arc::default(),
            chosen: Some(Backend::Cpu),
            options: Arc::new(options),
        }
    }

    /// The back end that a new job runs on.
    pub(crate) fn executor(&self) -> Result<Arc<dyn Executor>, RunError> {
        match self.chosen {
            Some(Backend::Cpu) => Ok(self.backends.cpu.clone()),
            _ => self.backends.current(),
        }
    }

    /// Where jobs run, which is never `Auto`. Until it is asked to [choose](Self::choose), `Auto`
    /// takes a GPU if there is one.
    pub fn backend(&self) -> Backend {
        match self.executor() {
            Ok(executor) => executor.backend(),
            // The host insists on a GPU, and each job will say that there is none.
            Err(_) => Backend::Gpu,
        }
    }

    /// The name of the GPU in use, if there is one.
    pub fn adapter_name(&self) -> Option<String> {
        let executor = self.backends.current().ok()?;
        Some(executor.adapter()?.name.clone())
    }

    /// An image's values. If they are on the GPU, this waits for them.
    pub fn read(&self, texels: &Texels) -> Result<Arc<Image>, RunError> {
        if texels.is_spilled() {
            self.make_room_in_system(texels.shape().bytes(), 0)?;
        }
        let reading = self.backends.owner_of(texels).read(texels, 0);
        match self.backends.block_on(reading) {
            Err(_) if self.abandon_gpu_if_lost() => Err(RunError::Replan),
            result => result,
        }
    }

    /// The channels of each image that a pass writes, at one texel. It always runs on the CPU and on
    /// this thread, so every back end has the same constants.
    pub fn run_one_texel(&self, pass: &OneTexel) -> Result<Vec<Vec<f32>>, RunError> {
        self.backends.cpu.run_one_texel(pass)
    }

    /// Makes a filterable texture from rows of RGBA bytes, in a format such as `Rgba8Unorm` or
    /// `Rgba8UnormSrgb`.
    #[cfg(feature = "gpu")]
    pub fn upload_rgba8(
        &self,
        size: [u32; 2],
        bytes: &[u8],
        format: wgpu::TextureFormat,
    ) -> Result<wgpu::Texture, RunError> {
        self.backends.current()?.upload_rgba8(size, bytes, format)
    }

    /// Makes the same from images on the GPU, by a packing of four lanes and a byte for each.
    #[cfg(feature = "gpu")]
    pub fn pack_rgba8(
        &self,
        packing: &texgraph_images::Packing,
        sources: &[Texels],
        format: wgpu::TextureFormat,
    ) -> Result<wgpu::Texture, RunError> {
        let gpu = self.backends.current()?;
        self.backends
            .block_on(gpu.pack_rgba8(packing, sources, format))
    }

    /// Takes back an image that is no longer needed. If nothing else holds it, later jobs reuse its
    /// memory.
    pub fn recycle(&self, image: Arc<Image>) {
        self.backends.cpu.planes.recycle(image);
    }

    /// Runs a function on the runtime's threads, so that its use of rayon keeps to them.
    pub fn install<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        self.backends.cpu.threads.install(work)
    }

    /// Checks that there is memory for work outside a job, such as encoding, whose allocations
    /// would abort if they failed. Caches are emptied if that helps.
    pub fn make_room_for(&self, bytes: u64) -> Result<(), RunError> {
        // The work can do without workers, but they must not start after this has measured.
        self.backends.cpu.threads.start();
        if self.options.budget().is_some() {
            self.backends.cpu.planes.free_spare();
        }
        self.make_room_in_system(bytes, 0)
    }

    /// Whether work of this many bytes could run beside other work with no risk. Under a budget,
    /// or a limit of the process's own, it never can, since each would count on the same memory.
    pub fn has_room_to_spare(&self, bytes: u64) -> bool {
        self.options.budget().is_none()
            && memory::mappable().is_none()
            && memory::has_room_for(bytes)
    }

    /// The most bytes that the memory cache holds.
    pub fn memory_cache_bytes(&self) -> u64 {
        self.options.cache_bytes()
    }

    /// Checks that work of this many bytes is within the host's budget, if it has set one.
    pub fn check_budget(&self, needed: u64) -> Result<(), RunError> {
        match self.options.budget() {
            Some(budget) if budget < needed => Err(RunError::OutOfMemory {
                needed,
                available: Some(budget),
            }),
            _ => Ok(()),
        }
    }

    /// Whether a job could have this many bytes of main memory with nothing given up for it.
    pub fn has_room_for(&self, bytes: u64) -> bool {
        if self.check_budget(bytes).is_err() {
            return false;
        }
        match self.options.memory_limit {
            Some(limit) => bytes <= limit,
            None => bytes <= TOO_LITTLE_TO_ASK || memory::has_room_for(bytes),
        }
    }

    /// Checks that a job can have `needed` bytes of main memory, of which `resident` are taken
    /// already.
    pub(crate) fn make_room(&self, needed: u64, resident: u64) -> Result<(), RunError> {
        self.check_budget(needed)?;
        self.make_room_in_machine(needed, resident)
    }

    /// The same whatever the budget is.
    pub(crate) fn make_room_in_machine(&self, needed: u64, resident: u64) -> Result<(), RunError> {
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
        if needed <= TOO_LITTLE_TO_ASK || memory::has_room_for(needed.saturating_sub(resident)) {
            return Ok(());
        }

        // Give up all that is kept only for speed, and measure again.
        self.cache.forget_images();
        self.backends.cpu.planes.free_spare();
        let Some(free) = memory::available() else {
            return Ok(());
        };
        let available = free
            .saturating_add(resident)
            .saturating_sub(memory::HEADROOM);
        if available < needed {
            return Err(RunError::OutOfMemory {
                needed,
                available: Some(available),
            });
        }
        Ok(())
    }
}

impl std::fmt::Debug for Runtime {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Runtime")
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}
