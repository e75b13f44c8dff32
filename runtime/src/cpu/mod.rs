//! The CPU back end: fused passes run as tapes, and whole-image steps as native code.
//!
//! Results are the same to the bit for any number of threads and any instruction set. So each value is summed in one
//! fixed order, with no fused multiply-add and no platform maths library.

mod fused;
mod native;
mod pyramid;

use crate::job::Images;
use crate::pool::Pool;
use crate::texels::area;
use crate::{InstructionSet, Progress, RunError, Stats, Texels, lock, memory};
use fearless_simd::Level;
use std::sync::{Arc, Mutex, OnceLock};
use texgraph_compiler::{Algorithm, Step, TexturePlan};
use texgraph_images::Image;
use texgraph_native::zeroed;

pub(crate) use fused::is_spent;

const WORKER_STACK: usize = 8 << 20;
/// Under a limit on memory, there is one worker for this much of it. Besides its stack, each may reserve 64 MiB of
/// address space for a heap.
const ROOM_PER_WORKER: u64 = 192 << 20;

pub(crate) struct Cpu {
    thread_count: usize,
    threads: OnceLock<rayon::ThreadPool>,
    level: Level,
    /// Planes by their length.
    pool: Mutex<Pool<usize, Vec<f32>>>,
    shaders: fused::Shaders,
}

impl Cpu {
    pub(crate) fn new(thread_count: usize, instruction_set: InstructionSet) -> Self {
        let level = instruction_set.level().unwrap_or_else(Level::new);
        Self {
            thread_count,
            threads: OnceLock::new(),
            level,
            pool: Mutex::default(),
            shaders: fused::Shaders::new(),
        }
    }

    pub(crate) fn install<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        if let Ok(threads) = self.start_threads() {
            return threads.install(work);
        }
        // Otherwise rayon would start its global pool, and panic as that fails too.
        _ = rayon::ThreadPoolBuilder::new()
            .num_threads(1)
            .use_current_thread()
            .build();
        work()
    }

    /// Starts the workers, unless they are running. After a failure, the next call tries again.
    pub(crate) fn start_threads(&self) -> Result<&rayon::ThreadPool, RunError> {
        if let Some(threads) = self.threads.get() {
            return Ok(threads);
        }
        if !memory::has_room_for_thread(WORKER_STACK) {
            return Err(RunError::NoThread(
                "the memory limit leaves no room for its stack".into(),
            ));
        }
        let build = |count| {
            let builder = rayon::ThreadPoolBuilder::new()
                .num_threads(count)
                .stack_size(WORKER_STACK);
            builder
                .thread_name(|index| format!("texgraph-{index}"))
                .build()
        };
        let room = memory::mappable();
        let count = room.map_or(self.thread_count, |room| {
            let cores = std::thread::available_parallelism().map_or(1, usize::from);
            let wanted = if self.thread_count == 0 {
                cores
            } else {
                self.thread_count
            };
            wanted.min((room / ROOM_PER_WORKER) as usize).max(1)
        });
        let threads = build(count)
            .or_else(|_| build(1))
            .map_err(|error| RunError::NoThread(error.to_string()))?;
        if room.is_some() {
            // A thread's heap is reserved by its first allocation, which must come before what is left is measured.
            threads.broadcast(|_| std::hint::black_box(Box::new(0_u8)));
        }
        Ok(self.threads.get_or_init(|| threads))
    }

    /// Fits the pool to a plan.
    pub(crate) fn prepare(&self, plan: &TexturePlan) {
        lock(&self.pool).allow(memory::planes_needed(plan));
    }

    pub(crate) fn free_spare_planes(&self) {
        let mut pool = lock(&self.pool);
        for length in pool.kinds().copied().collect::<Vec<_>>() {
            while pool.take(&length).is_some() {}
        }
    }

    /// Frees up to `count` spare planes for images of this size.
    pub(crate) fn free_spare_planes_of(&self, size: [u32; 2], count: usize) {
        for _ in 0..count {
            lock(&self.pool).take(&area(size));
        }
    }

    /// Planes for an image. They may hold anything.
    pub(crate) fn planes(
        &self,
        size: [u32; 2],
        channels: usize,
    ) -> Result<Vec<Vec<f32>>, RunError> {
        let spare = || lock(&self.pool).take(&area(size));
        let fresh =
            || zeroed(area(size)).map_err(|_| RunError::memory_refused(4 * area(size) as u64));
        (0..channels)
            .map(|_| spare().map_or_else(fresh, Ok))
            .collect()
    }

    pub(crate) fn recycle(&self, image: Arc<Image>) {
        self.recycle_planes(
            Arc::into_inner(image)
                .map(Image::into_planes)
                .unwrap_or_default(),
        );
    }

    fn recycle_planes(&self, planes: Vec<Vec<f32>>) {
        for plane in planes {
            lock(&self.pool).give(plane.len(), plane);
        }
    }

    /// Runs a step, and returns the images that it writes. It may take those that the step releases.
    pub(crate) fn run(
        &self,
        plan: &TexturePlan,
        step: &Step,
        images: &mut Images,
        progress: &Progress,
        stats: &mut Stats,
    ) -> Result<Vec<Texels>, RunError> {
        self.install(
            || match (step.native.work(), &step.algorithm, &step.reads[..]) {
                (_, None, _) => self.run_fused(plan, step, images, progress, stats),
                (Some(work), ..) => self.run_native(work, plan, step, images, progress),
                (None, Some(Algorithm::Pyramid), &[source]) => {
                    Ok(vec![
                        pyramid::pyramid(self, &images.in_memory(source)?[0])?;
                        step.writes.len()
                    ])
                }
                (None, Some(algorithm), _) => Err(RunError::malformed(format_args!(
                    "{algorithm:?} has no code"
                ))),
            },
        )
    }
}

pub(crate) fn image(size: [u32; 2], planes: Vec<Vec<f32>>) -> Result<Arc<Image>, RunError> {
    let image = Image::from_planes(size, planes).map(Arc::new);
    image.ok_or_else(|| {
        RunError::malformed(format_args!(
            "an image of {size:?} has no texels or the wrong channels"
        ))
    })
}
