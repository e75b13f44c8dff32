//! Runs a native node's CPU function.

use super::{Cpu, image};
use crate::job::Work;
use crate::{RunError, Texels};
use texgraph_compiler::{Shape, Step};
use texgraph_native::{NativeError, PartOfImage};

impl Cpu {
    /// Runs a native node's step over whole images.
    pub(super) fn run_native(&self, step: &Step, work: &Work) -> Result<Vec<Texels>, RunError> {
        let mut inputs = Vec::new();
        for &resource in &step.reads {
            inputs.push(work.images.in_memory(resource)?[0].planes().collect());
        }
        let mut outputs = Vec::new();
        for write in &step.writes {
            let shape = work.plan.resources[write.resource].shape;
            let Shape::Image { size, channels, .. } = shape else {
                return Err(RunError::malformed("a native node must write images"));
            };
            outputs.push((size, self.planes.take(size, channels as usize)?));
        }

        let targets = outputs.iter_mut();
        let targets = targets.map(|(_, planes)| planes.iter_mut().map(Vec::as_mut_slice).collect());
        self.call_native(step, None, inputs, targets.collect(), work)?;
        let texels = |(size, planes)| image(size, planes).map(Texels::from);
        outputs.into_iter().map(texels).collect()
    }

    /// Has a node fill the planes of each of its step's writes, which hold a part or else all of it.
    pub(super) fn call_native(
        &self,
        step: &Step,
        part: Option<PartOfImage>,
        inputs: Vec<Vec<&[f32]>>,
        targets: Vec<Vec<&mut [f32]>>,
        work: &Work,
    ) -> Result<(), RunError> {
        let Some(native) = step.native.work() else {
            return Err(RunError::malformed("a native node's step has no code"));
        };
        // A port that the plan does not need has no planes.
        let mut ports = Vec::new();
        for (write, planes) in step.writes.iter().zip(targets) {
            ports.resize_with(ports.len().max(write.port + 1), Vec::new);
            ports[write.port] = planes;
        }

        let cancelled = &work.progress.cancelled;
        let call = &native.call;
        let mut cpu =
            texgraph_native::Cpu::new(call, inputs, ports, &self.planes, cancelled, self.level);
        if let Some(part) = part {
            cpu = cpu.for_part(part);
        }
        let result = native.node.run(call, &mut cpu);

        // A node may have stopped half way, so nothing of this step may reach the cache.
        if work.progress.is_cancelled() {
            return Err(RunError::Cancelled);
        }
        let node_error = |message| RunError::Kernel {
            node: step.nodes.first().map(|lines| lines.node),
            message,
        };
        match result {
            Ok(()) => {}
            Err(NativeError::OutOfMemory(bytes)) => return Err(RunError::memory_refused(bytes)),
            Err(error) => return Err(node_error(error.to_string())),
        }
        if let Some(output) = cpu.unwritten_output() {
            let message = format!("`{}` did not write its output `{output}`", native.name);
            return Err(node_error(message));
        }
        Ok(())
    }
}
