//! The CPU back end: fused passes run as tapes, and whole-image steps as native code.
//!
//! Results are the same to the bit for any number of threads and any instruction set. So each value
//! is summed in one fixed order, with no fused multiply-add and no platform maths library.

mod banded;
mod fused;
mod native;
mod planes;
mod pyramid;
mod slots;
mod sweep;
mod threads;

pub(crate) use planes::Planes;
pub(crate) use threads::{ThreadCount, Threads};

use crate::chain::Chain;
use crate::executor::{Executor, MemoryNeed, Task};
use crate::job::Work;
use crate::pool::Claim;
use crate::{Backend, RunError, RuntimeOptions, Texels, memory};
use fearless_simd::Level;
use std::sync::Arc;
use texgraph_compiler::{Algorithm, Step};
use texgraph_images::Image;

/// The CPU back end. A GPU's jobs use its threads and planes too, for pictures and read-backs.
pub(crate) struct Cpu {
    pub(crate) threads: Threads,
    pub(crate) planes: Planes,
    level: Level,
    shaders: fused::Shaders,
}

impl Cpu {
    pub(crate) fn new(options: &RuntimeOptions) -> Self {
        Self {
            threads: Threads::new(options.threads),
            planes: Planes::default(),
            level: options.instruction_set.level().unwrap_or_else(Level::new),
            shaders: fused::Shaders::new(),
        }
    }

    fn run_step(&self, step: &Step, work: &mut Work) -> Result<Vec<Texels>, RunError> {
        let Some(algorithm) = &step.algorithm else {
            let written = self.run_chain(Chain::of_one(step), work)?;
            return Ok(written.into_iter().flatten().collect());
        };
        if step.native.work().is_some() {
            return self.run_native(step, work);
        }
        let (Algorithm::Pyramid, &[source]) = (algorithm, &step.reads[..]) else {
            return Err(RunError::malformed(format_args!(
                "{algorithm:?} has no code"
            )));
        };
        let pyramid = self.pyramid(&work.images.in_memory(source)?[0])?;
        Ok(vec![pyramid; step.writes.len()])
    }
}

impl Executor for Cpu {
    fn backend(&self) -> Backend {
        Backend::Cpu
    }

    fn prepare(&self, work: &Work, claim: &Claim) -> Result<MemoryNeed, RunError> {
        let plan = &work.plan;
        self.planes.allow(claim, plan, &work.layout);
        // Each worker's stack and heap take address space, so they must exist before what is left
        // is measured.
        if self.threads.start().is_none() {
            self.threads.check_room()?;
        }
        Ok(MemoryNeed {
            peak: work.peak_bytes(),
            resident: memory::given_bytes(plan),
        })
    }

    fn can_run(&self, _step: &Step) -> bool {
        true
    }

    fn run<'a>(&'a self, step: &'a Step, work: &'a mut Work) -> Task<'a, Vec<Texels>> {
        Box::pin(async move { self.threads.install(|| self.run_step(step, work)) })
    }

    fn finish<'a>(&'a self, _work: &'a mut Work) -> Task<'a, ()> {
        Box::pin(async { Ok(()) })
    }

    fn read<'a>(&'a self, texels: &'a Texels, level: u32) -> Task<'a, Arc<Image>> {
        Box::pin(async move {
            if let Some(image) = texels.spilled() {
                return self
                    .threads
                    .install(|| image.read_level(level, &self.planes));
            }
            let levels = texels.levels_in_memory().ok_or(RunError::Replan)?;
            Ok(levels[level as usize].clone())
        })
    }

    fn recycle(&self, texels: Texels) {
        let levels = texels.levels_in_memory().unwrap_or_default().to_vec();
        drop(texels);
        for image in levels {
            self.planes.recycle(image);
        }
    }

    fn free_spare_memory(&self) {
        self.planes.free_spare();
    }
}

/// An image made of planes that a step has filled.
pub(crate) fn image(size: [u32; 2], planes: Vec<Vec<f32>>) -> Result<Arc<Image>, RunError> {
    match Image::from_planes(size, planes) {
        Some(image) => Ok(Arc::new(image)),
        None => Err(RunError::malformed(format_args!(
            "an image of {size:?} has no texels or the wrong channels"
        ))),
    }
}
