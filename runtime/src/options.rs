//! What a host can choose about a runtime.

use crate::DiskCache;
use crate::cpu::ThreadCount;
use fearless_simd::Level;
use std::path::Path;
use std::sync::Arc;
#[cfg(feature = "gpu")]
use std::sync::atomic::AtomicU64;

const DEFAULT_MEMORY_CACHE: u64 = 512 << 20;
/// The memory cache may have one part in this many of a memory budget.
const BUDGET_PER_CACHE: u64 = 4;

/// Where plans run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// The host's device if it has given one, and else whichever of a hardware GPU and the CPU
    /// should finish first. Work that the GPU cannot do falls back to the CPU.
    Auto,
    /// Any adapter, a software one too.
    Gpu,
    /// The CPU, whose results are the same to the bit everywhere.
    #[default]
    Cpu,
}

impl Backend {
    /// The name that the command line uses.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Gpu => "gpu",
            Self::Cpu => "cpu",
        }
    }
}

/// The widest SIMD instructions that the CPU back end may use. They change its speed and never its
/// results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum InstructionSet {
    /// The widest that this processor has.
    #[default]
    Best,
    /// What the program was compiled for: by default SSE2 on x86-64 and NEON on AArch64.
    Baseline,
    /// SSE4.2, on x86.
    Sse42,
    /// AVX2, on x86.
    Avx2,
    /// AVX-512, on x86.
    Avx512,
}

impl InstructionSet {
    /// Those that this processor has, narrowest first. [`InstructionSet::Best`] stands for the
    /// last.
    pub fn available() -> Vec<Self> {
        [Self::Baseline, Self::Sse42, Self::Avx2, Self::Avx512]
            .into_iter()
            .filter(|set| set.level().is_some())
            .collect()
    }

    pub(crate) fn level(self) -> Option<Level> {
        match self {
            Self::Best => Some(Level::new()),
            Self::Baseline => Some(Level::baseline()),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Self::Sse42 => Level::new().as_sse4_2().map(Level::Sse4_2),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Self::Avx2 => Level::new().as_avx2().map(Level::Avx2),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Self::Avx512 => Level::new().as_avx512().map(Level::Avx512),
            #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
            _ => None,
        }
    }
}

/// The settings of a [`Runtime`](crate::Runtime).
///
/// ```
/// use texgraph_runtime::{Backend, Runtime, RuntimeOptions};
///
/// let options = RuntimeOptions::default().backend(Backend::Cpu).threads(2);
/// let runtime = Runtime::new(options.memory_cache(64 << 20));
/// assert_eq!(runtime.backend(), Backend::Cpu);
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct RuntimeOptions {
    pub(crate) fingerprint: &'static str,
    backend: Option<Backend>,
    #[cfg(feature = "gpu")]
    pub(crate) device: Option<(wgpu::Device, wgpu::Queue)>,
    #[cfg(feature = "gpu")]
    pub(crate) mock_gpu: Option<Arc<AtomicU64>>,
    pub(crate) threads: ThreadCount,
    pub(crate) instruction_set: InstructionSet,
    pub(crate) memory_limit: Option<u64>,
    memory_budget: Option<u64>,
    pub(crate) spill_folder: Option<Arc<Path>>,
    memory_cache: Option<u64>,
    pub(crate) disk_cache: Option<DiskCache>,
}

impl RuntimeOptions {
    /// Names the build, so that a disk cache serves it no other build's results.
    pub fn fingerprint(self, fingerprint: &'static str) -> Self {
        Self {
            fingerprint,
            ..self
        }
    }

    /// Chooses the back end. The default is the CPU, or [`Backend::Auto`] once the host has given a
    /// device.
    pub fn backend(self, backend: Backend) -> Self {
        Self {
            backend: Some(backend),
            ..self
        }
    }

    /// Shares the host's device, so that it can draw the results. Its error handlers are left as
    /// they are.
    #[cfg(feature = "gpu")]
    pub fn device(self, device: wgpu::Device, queue: wgpu::Queue) -> Self {
        Self {
            device: Some((device, queue)),
            ..self
        }
    }

    /// For tests: takes any adapter for hardware, which is out of memory once this count is 0. Each
    /// allocation, pipeline, submission and transfer takes one from it.
    #[cfg(feature = "gpu")]
    #[doc(hidden)]
    pub fn mock_gpu(self, requests_left: Arc<AtomicU64>) -> Self {
        Self {
            mock_gpu: Some(requests_left),
            ..self
        }
    }

    /// Sets the number of worker threads. The default, 0, is one per core.
    pub fn threads(self, count: usize) -> Self {
        let threads = match count {
            0 => ThreadCount::OnePerCore,
            _ => ThreadCount::Exactly(count),
        };
        Self { threads, ..self }
    }

    /// Starts no worker threads: whichever thread asks for work does it.
    pub fn no_threads(self) -> Self {
        Self {
            threads: ThreadCount::None,
            ..self
        }
    }

    /// Chooses the CPU's instructions. If the processor lacks them, it uses the best that it has.
    pub fn instruction_set(self, instruction_set: InstructionSet) -> Self {
        Self {
            instruction_set,
            ..self
        }
    }

    /// Refuses a job that needs more bytes of main memory than this. The default is what the
    /// system, the control group and the limits on address space and data leave when the job
    /// starts.
    pub fn memory_limit(self, bytes: u64) -> Self {
        Self {
            memory_limit: Some(bytes),
            ..self
        }
    }

    /// Keeps a job and the memory cache within this many bytes of main memory.
    pub fn memory_budget(self, bytes: u64) -> Self {
        Self {
            memory_budget: Some(bytes),
            ..self
        }
    }

    /// Sets where a job that is [allowed to](crate::Planning::may_spill) puts the images that pass
    /// the budget, or the machine's memory.
    pub fn spill_folder(self, folder: &Path) -> Self {
        Self {
            spill_folder: Some(folder.into()),
            ..self
        }
    }

    /// Sets the budget for images and decoded pictures kept between jobs. A GPU's results are on
    /// the device. The default is 512 MiB, and 0 keeps none.
    pub fn memory_cache(self, bytes: u64) -> Self {
        Self {
            memory_cache: Some(bytes),
            ..self
        }
    }

    /// Keeps costly images between processes too. By default nothing is written to disk.
    pub fn disk_cache(self, cache: DiskCache) -> Self {
        Self {
            disk_cache: Some(cache),
            ..self
        }
    }

    /// The bytes that the memory cache may hold.
    pub(crate) fn cache_bytes(&self) -> u64 {
        let wanted = self.memory_cache.unwrap_or(DEFAULT_MEMORY_CACHE);
        match self.memory_budget {
            Some(budget) => wanted.min(budget / BUDGET_PER_CACHE),
            None => wanted,
        }
    }

    /// What the memory cache leaves of the host's budget.
    pub(crate) fn budget(&self) -> Option<u64> {
        Some(self.memory_budget? - self.cache_bytes())
    }

    /// Whether a software adapter is to be passed over.
    #[cfg(feature = "gpu")]
    pub(crate) fn needs_hardware(&self) -> bool {
        self.chosen_backend() == Backend::Auto && self.mock_gpu.is_none()
    }

    /// The back end that the host chose, or else the default.
    pub(crate) fn chosen_backend(&self) -> Backend {
        #[cfg(feature = "gpu")]
        if self.device.is_some() {
            return self.backend.unwrap_or(Backend::Auto);
        }
        self.backend.unwrap_or(Backend::Cpu)
    }
}
