//! Runs a native node's CPU function.

use super::{Cpu, image};
use crate::job::Images;
use crate::{Progress, RunError, Texels, lock};
use texgraph_compiler::{Shape, Step, TexturePlan};
use texgraph_native::{NativeError, PlanePool, Work};

impl Cpu {
    pub(super) fn run_native(
        &self,
        work: &Work,
        plan: &TexturePlan,
        step: &Step,
        images: &Images,
        progress: &Progress,
    ) -> Result<Vec<Texels>, RunError> {
        let mut inputs = Vec::new();
        for &resource in &step.reads {
            inputs.push(images.in_memory(resource)?[0].planes().collect());
        }
        let mut written = Vec::new();
        for write in &step.writes {
            let Shape::Image { size, channels, .. } = plan.resources[write.resource].shape else {
                return Err(RunError::malformed("a native node must write images"));
            };
            written.push((size, self.planes(size, channels as usize)?));
        }
        let mut outputs: Vec<Vec<&mut [f32]>> = Vec::new();
        for (write, (_, planes)) in step.writes.iter().zip(&mut written) {
            outputs.resize_with(outputs.len().max(write.port + 1), Vec::new);
            outputs[write.port] = planes.iter_mut().map(Vec::as_mut_slice).collect();
        }

        let mut cpu = texgraph_native::Cpu::new(
            &work.call,
            inputs,
            outputs,
            self,
            &progress.cancelled,
            self.level,
        );
        let result = work.node.run(&work.call, &mut cpu);
        // A node may have stopped half way, so nothing of this step may reach the cache.
        if progress.is_cancelled() {
            return Err(RunError::Cancelled);
        }
        let blame = |message| RunError::Kernel {
            node: step.nodes.first().map(|node| node.node),
            message,
        };
        match (result, cpu.unwritten_output()) {
            (Err(NativeError::OutOfMemory(bytes)), _) => Err(RunError::memory_refused(bytes)),
            (Err(error), _) => Err(blame(error.to_string())),
            (Ok(()), Some(output)) => Err(blame(format!(
                "`{}` did not write its output `{output}`",
                work.name
            ))),
            (Ok(()), None) => written
                .into_iter()
                .map(|(size, planes)| Ok(image(size, planes)?.into()))
                .collect(),
        }
    }
}

impl PlanePool for Cpu {
    fn borrow(&self, length: usize) -> Option<Vec<f32>> {
        let mut pool = lock(&self.pool);
        let shortest = pool
            .kinds()
            .copied()
            .filter(|&spare| spare >= length)
            .min()?;
        pool.take(&shortest)
    }

    fn give_back(&self, plane: Vec<f32>) {
        self.recycle_planes(vec![plane]);
    }
}
