//! Runs a native node's CPU function.

use super::{Cpu, image};
use crate::job::Work;
use crate::{RunError, Texels};
use texgraph_compiler::{Shape, Step};
use texgraph_native::NativeError;

/// An image for the node to fill.
struct Output {
    port: usize,
    size: [u32; 2],
    planes: Vec<Vec<f32>>,
}

impl Cpu {
    pub(super) fn run_native(
        &self,
        native: &texgraph_native::Work,
        step: &Step,
        work: &Work,
    ) -> Result<Vec<Texels>, RunError> {
        let mut inputs = Vec::new();
        for &resource in &step.reads {
            inputs.push(work.images.in_memory(resource)?[0].planes().collect());
        }
        let mut outputs = self.allocate_outputs(step, work)?;

        let mut cpu = texgraph_native::Cpu::new(
            &native.call,
            inputs,
            planes_by_port(&mut outputs),
            &self.planes,
            &work.progress.cancelled,
            self.level,
        );
        let result = native.node.run(&native.call, &mut cpu);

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

        outputs
            .into_iter()
            .map(|output| image(output.size, output.planes).map(Texels::from))
            .collect()
    }

    fn allocate_outputs(&self, step: &Step, work: &Work) -> Result<Vec<Output>, RunError> {
        let mut outputs = Vec::new();
        for write in &step.writes {
            let shape = work.plan.resources[write.resource].shape;
            let Shape::Image { size, channels, .. } = shape else {
                return Err(RunError::malformed("a native node must write images"));
            };
            outputs.push(Output {
                port: write.port,
                size,
                planes: self.planes.take(size, channels as usize)?,
            });
        }
        Ok(outputs)
    }
}

/// The planes of each of the node's output ports. A port that the plan does not need has none.
fn planes_by_port(outputs: &mut [Output]) -> Vec<Vec<&mut [f32]>> {
    let mut ports = Vec::new();
    for output in outputs {
        if ports.len() <= output.port {
            ports.resize_with(output.port + 1, Vec::new);
        }
        ports[output.port] = output.planes.iter_mut().map(Vec::as_mut_slice).collect();
    }
    ports
}
