//! What a back end must do: the [`Executor`] trait, which the CPU and the GPU implement.
//!
//! # Nothing here waits
//!
//! Whatever may need a device to finish returns a [`Task`], which is a future. The CPU's are ready
//! when they are first polled. The GPU's are pending while it works, and check on it each time that
//! they are polled, so they need no waker and no thread. A caller that has nothing better to do
//! calls [`Executor::wait`] between polls, and that is the only place where a thread sleeps on a
//! device.

use crate::job::Work;
use crate::pool::Claim;
use crate::{Backend, RunError, Texels};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use texgraph_compiler::{Step, TexturePlan};
use texgraph_images::{Image, PackedImage, Packing};

/// Runs a plan's steps on one kind of processor, and owns the images that are there.
pub(crate) trait Executor: Send + Sync {
    /// Which back end this is, which is never `Auto`.
    fn backend(&self) -> Backend;

    /// Checks that a plan can run, and lets the pools keep what it can reuse while `claim` lives.
    fn prepare(&self, work: &Work, claim: &Claim) -> Result<MemoryNeed, RunError>;

    /// Whether it has code for a step. One that it has none for is run on the CPU.
    fn can_run(&self, step: &Step) -> bool;

    /// Runs a step, and returns the images that it writes. It may take those that the step
    /// releases.
    fn run<'a>(&'a self, step: &'a Step, work: &'a mut Work) -> Task<'a, Vec<Texels>>;

    /// Brings the plan's outputs here, complete, after the last step.
    fn finish<'a>(&'a self, work: &'a mut Work) -> Task<'a, ()>;

    /// A mip level of one of its own images, in main memory.
    fn read<'a>(&'a self, texels: &'a Texels, level: u32) -> Task<'a, Arc<Image>>;

    /// Takes back one of its own images. If nothing else holds it, its memory may be reused.
    fn recycle(&self, texels: Texels);

    /// Frees the memory that it is keeping for reuse.
    fn free_spare_memory(&self);

    /// Sleeps until a pending task may be able to go on.
    fn wait(&self) {}

    /// How many of a plan's shaders a driver would have to compile.
    fn missing_shaders(&self, _plan: &TexturePlan) -> usize {
        0
    }

    /// The device that it drives, if it is not the CPU.
    fn adapter(&self) -> Option<&Adapter> {
        None
    }

    /// Whether the device is gone for good, and its images with it.
    fn is_lost(&self) -> bool {
        false
    }

    /// Starts to quantise and pack some images on a device. The inner task gives the bytes.
    fn pack<'a>(
        &'a self,
        _packing: &'a Packing,
        _sources: &'a [Texels],
    ) -> Task<'a, Task<'static, PackedImage>> {
        Box::pin(async { Err(no_device()) })
    }

    /// Packs four bytes a texel into a filterable texture, without leaving the device.
    #[cfg(feature = "gpu")]
    fn pack_rgba8<'a>(
        &'a self,
        _packing: &'a Packing,
        _sources: &'a [Texels],
        _format: wgpu::TextureFormat,
    ) -> Task<'a, wgpu::Texture> {
        Box::pin(async { Err(no_device()) })
    }

    /// Makes a filterable texture from rows of RGBA bytes.
    #[cfg(feature = "gpu")]
    fn upload_rgba8(
        &self,
        _size: [u32; 2],
        _bytes: &[u8],
        _format: wgpu::TextureFormat,
    ) -> Result<wgpu::Texture, RunError> {
        Err(no_device())
    }
}

fn no_device() -> RunError {
    RunError::NoAdapter("this runtime is on the CPU".into())
}

/// Work that may have to wait for a device.
pub(crate) type Task<'a, T> = Pin<Box<dyn Future<Output = Result<T, RunError>> + Send + 'a>>;

/// Runs a future as far as it can go now.
pub(crate) fn poll_once<F: Future + ?Sized>(future: Pin<&mut F>) -> Poll<F::Output> {
    future.poll(&mut Context::from_waker(Waker::noop()))
}

/// The main memory that a plan takes on a back end.
pub(crate) struct MemoryNeed {
    /// The most bytes that are held at once.
    pub(crate) peak: u64,
    /// How many of those are taken already, by the images that the plan is given.
    pub(crate) resident: u64,
}

/// A GPU.
pub(crate) struct Adapter {
    pub(crate) name: String,
    /// All that is known of it and its driver that could change a result.
    pub(crate) description: String,
}
