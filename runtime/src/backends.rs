//! Chooses the back end that jobs run on, and finds the one that an image belongs to.

use crate::cpu::Cpu;
use crate::executor::{Executor, poll_once};
use crate::{Backend, RunError, RuntimeOptions, Texels};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::task::Poll;
use texgraph_compiler::Key;

/// A runtime's CPU, and its GPU if it has one.
pub(crate) struct Backends {
    /// What the host asked for.
    pub(crate) choice: Backend,
    pub(crate) cpu: Arc<Cpu>,
    /// It is opened when it is first needed.
    gpu: OnceLock<Result<Arc<dyn Executor>, RunError>>,
    #[cfg(feature = "gpu")]
    options: RuntimeOptions,
    /// Set once `Auto` has lost its device. The runtime is then a CPU one for good.
    is_gpu_abandoned: AtomicBool,
    /// What `Auto` has lost by not setting the GPU up. The `choice` module says why.
    pub(crate) seconds_lost: Mutex<f64>,
}

impl Backends {
    pub(crate) fn new(options: &RuntimeOptions) -> Self {
        Self {
            choice: options.chosen_backend(),
            cpu: Arc::new(Cpu::new(options)),
            gpu: OnceLock::new(),
            #[cfg(feature = "gpu")]
            options: options.clone(),
            is_gpu_abandoned: AtomicBool::new(false),
            seconds_lost: Mutex::default(),
        }
    }

    /// The GPU if jobs may use one, which is opened now, and else the CPU. It fails if the host
    /// insists on a GPU and there is none.
    pub(crate) fn current(&self) -> Result<Arc<dyn Executor>, RunError> {
        if self.choice == Backend::Cpu || self.is_gpu_abandoned() {
            return Ok(self.cpu.clone());
        }
        match self.gpu.get_or_init(|| self.open_gpu()) {
            Ok(gpu) => Ok(gpu.clone()),
            Err(_) if self.choice == Backend::Auto => Ok(self.cpu.clone()),
            Err(error) => Err(error.clone()),
        }
    }

    #[cfg(feature = "gpu")]
    fn open_gpu(&self) -> Result<Arc<dyn Executor>, RunError> {
        let gpu = crate::gpu::Gpu::open(&self.options, self.cpu.clone())?;
        Ok(Arc::new(gpu))
    }

    #[cfg(not(feature = "gpu"))]
    fn open_gpu(&self) -> Result<Arc<dyn Executor>, RunError> {
        let reason = "this program was built without GPU support";
        Err(RunError::NoAdapter(reason.into()))
    }

    /// Whether `Auto` has, or may find, a GPU of its own beside the CPU. A host that shares its
    /// device counts on finding its results there, so that leaves no choice.
    pub(crate) fn has_both(&self) -> bool {
        #[cfg(feature = "gpu")]
        if self.choice == Backend::Auto && self.options.device.is_none() {
            return match self.gpu.get() {
                Some(gpu) => gpu.is_ok() && !self.is_gpu_abandoned(),
                None => !self.options.needs_hardware() || crate::gpu::may_have_hardware(),
            };
        }
        false
    }

    /// Stands for the machine's drivers, if a job would have to load one and none has yet.
    pub(crate) fn unopened_installation(&self) -> Option<Key> {
        #[cfg(feature = "gpu")]
        if self.choice != Backend::Cpu && self.options.device.is_none() && self.gpu.get().is_none()
        {
            return crate::gpu::installation(self.options.needs_hardware());
        }
        None
    }

    /// The GPU if it has been opened, even if it has been abandoned since.
    pub(crate) fn opened_gpu(&self) -> Option<&dyn Executor> {
        self.gpu.get()?.as_deref().ok()
    }

    pub(crate) fn is_gpu_abandoned(&self) -> bool {
        self.is_gpu_abandoned.load(Relaxed)
    }

    pub(crate) fn abandon_gpu(&self) {
        self.is_gpu_abandoned.store(true, Relaxed);
    }

    /// The back end in whose memory an image is.
    pub(crate) fn owner_of(&self, texels: &Texels) -> &dyn Executor {
        match self.opened_gpu() {
            Some(gpu) if texels.is_on_device() => gpu,
            _ => &*self.cpu,
        }
    }

    /// Takes back an image. If nothing else holds it, its memory may be reused.
    pub(crate) fn recycle(&self, texels: Texels) {
        if !texels.is_on_device() || !self.is_gpu_abandoned() {
            self.owner_of(&texels).recycle(texels);
        }
    }

    /// An image with all of its mip levels in main memory. One that is there already is shared.
    pub(crate) async fn download(&self, texels: &Texels) -> Result<Texels, RunError> {
        let owner = self.owner_of(texels);
        let full_size = owner.read(texels, 0).await?;
        let mut smaller = Vec::new();
        for level in 1..texels.levels {
            smaller.push(owner.read(texels, level).await?);
        }
        Ok(Texels::in_memory(full_size, smaller))
    }

    /// Sleeps until whatever is pending may be able to go on.
    pub(crate) fn wait(&self) {
        if let Some(gpu) = self.opened_gpu() {
            gpu.wait();
        }
    }

    /// Runs a future to its end, waiting for the device as often as that takes.
    pub(crate) fn block_on<T>(&self, future: impl Future<Output = T>) -> T {
        let mut future = std::pin::pin!(future);
        loop {
            match poll_once(future.as_mut()) {
                Poll::Ready(result) => return result,
                Poll::Pending => self.wait(),
            }
        }
    }
}
