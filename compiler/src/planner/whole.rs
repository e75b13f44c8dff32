//! The steps that work on whole images: those of native nodes, and those that make mip levels.

use crate::{Algorithm, Binding, Dispatch, Shape, Step, Write};
use texgraph_native::{Dispatcher, Gpu, NativeCode, Work, pyramid};

/// The plan that a step is being made for.
pub(crate) trait Workspace {
    /// The position of a shader with this text.
    fn shader(&mut self, wgsl: String) -> usize;
    /// A resource that nothing else uses during this step.
    fn scratch(&mut self, shape: Shape) -> usize;
}

/// The step that runs a native node on the resources in `reads`, for the outputs in `writes` alone.
pub(crate) fn native_step(
    work: &Work,
    reads: Vec<usize>,
    writes: Vec<Write>,
    workspace: &mut dyn Workspace,
) -> Step {
    let ports: Vec<usize> = writes.iter().map(|write| write.port).collect();
    let work = Work {
        call: work.call.for_outputs(&ports),
        ..work.clone()
    };

    // The resource of each output, by its port. One that is not wanted has none.
    let last_port = ports.iter().copied().max().unwrap_or(0);
    let mut outputs = vec![None; last_port + 1];
    for write in &writes {
        outputs[write.port] = Some(write.resource);
    }

    let mut recorder = Recorder::new(workspace);
    let mut gpu = Gpu::new(&work.call, &reads, &outputs, &mut recorder);
    work.node.dispatch(&work.call, &mut gpu);

    let mut step = recorder.into_step(work.algorithm(), reads, writes);
    step.scratch_bytes = work.node.scratch_bytes(&work.call);
    step.native = NativeCode::new(work);
    step
}

/// The step that gives the one image in `reads` its mip levels.
pub(crate) fn pyramid_step(
    size: [u32; 2],
    channels: u32,
    reads: Vec<usize>,
    writes: Vec<Write>,
    workspace: &mut dyn Workspace,
) -> Step {
    let mut recorder = Recorder::new(workspace);
    pyramid::dispatch(&mut recorder, size, channels, reads[0], writes[0].resource);
    recorder.into_step(Algorithm::Pyramid, reads, writes)
}

/// Collects one step's dispatches.
struct Recorder<'a> {
    workspace: &'a mut dyn Workspace,
    dispatches: Vec<Dispatch>,
}

impl<'a> Recorder<'a> {
    fn new(workspace: &'a mut dyn Workspace) -> Self {
        Self {
            workspace,
            dispatches: Vec::new(),
        }
    }

    fn into_step(self, algorithm: Algorithm, reads: Vec<usize>, writes: Vec<Write>) -> Step {
        Step {
            cost: 0,
            algorithm: Some(algorithm),
            gathers: reads.clone(),
            writes,
            dispatches: self.dispatches,
            ..Step::reading(reads)
        }
    }
}

impl Dispatcher for Recorder<'_> {
    fn scratch(&mut self, shape: Shape) -> usize {
        self.workspace.scratch(shape)
    }

    fn dispatch(
        &mut self,
        wgsl: String,
        uniforms: Vec<[u32; 4]>,
        bindings: Vec<Binding>,
        workgroups: [u32; 3],
    ) {
        let shader = self.workspace.shader(wgsl);
        self.dispatches.push(Dispatch {
            shader,
            uniforms,
            bindings,
            workgroups,
        });
    }
}
