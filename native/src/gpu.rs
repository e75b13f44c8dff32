//! What a native node sees when it lays out its work for a GPU.

use crate::{Binding, Call, Shape};
use std::fmt;

/// The side of a workgroup of an [`Entry::Grid`].
const GRID_WORKGROUP: u32 = 8;
/// The length of a workgroup of an [`Entry::Line`].
const LINE_WORKGROUP: u32 = 64;

/// The resources of one call, and the dispatches that are added to its step. Resources are numbered
/// as in the plan.
pub struct Gpu<'a> {
    call: &'a Call,
    inputs: &'a [usize],
    outputs: &'a [Option<usize>],
    pub(crate) plan: &'a mut dyn Dispatcher,
}

/// The plan that a step's dispatches go into.
#[doc(hidden)]
pub trait Dispatcher {
    /// See [`Gpu::scratch`].
    fn scratch(&mut self, shape: Shape) -> usize;

    /// See [`Gpu::dispatch`].
    fn dispatch(
        &mut self,
        wgsl: String,
        uniforms: Vec<[u32; 4]>,
        bindings: Vec<Binding>,
        workgroups: [u32; 3],
    );
}

impl<'a> Gpu<'a> {
    /// `inputs` has an entry for each input that is an image, and `outputs` one for each output.
    #[doc(hidden)]
    pub fn new(
        call: &'a Call,
        inputs: &'a [usize],
        outputs: &'a [Option<usize>],
        plan: &'a mut dyn Dispatcher,
    ) -> Self {
        Self {
            call,
            inputs,
            outputs,
            plan,
        }
    }

    /// The resource that holds an input, unless it takes only constants.
    pub fn input(&self, name: &str) -> Option<usize> {
        self.inputs.get(self.call.image_position(name)?).copied()
    }

    /// The resource that is to hold an output, if that is [needed](Call::needs).
    pub fn output(&self, name: &str) -> Option<usize> {
        *self.outputs.get(self.call.output_position(name)?)?
    }

    /// A resource that nothing else uses during this step. It may hold anything at first.
    pub fn scratch(&mut self, shape: Shape) -> usize {
        self.plan.scratch(shape)
    }

    /// Adds a run of a module whose compute entry point is `main`.
    ///
    /// In group 0, binding 0 is a uniform buffer of these rows, and `bindings` follow from 1. Pass
    /// numbers as uniforms, so that a slider builds no new shader.
    pub fn dispatch(
        &mut self,
        wgsl: &str,
        uniforms: &[[u32; 4]],
        bindings: &[Binding],
        workgroups: [u32; 3],
    ) {
        self.plan
            .dispatch(wgsl.into(), uniforms.into(), bindings.into(), workgroups);
    }

    /// WGSL's name for the storage format of an image with this many channels, such as `r32float`.
    pub fn format(channels: u32) -> &'static str {
        match channels {
            1 => "r32float",
            2 => "rg32float",
            _ => "rgba32float",
        }
    }
}

impl fmt::Debug for Gpu<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gpu")
            .field("call", self.call)
            .finish_non_exhaustive()
    }
}

/// A function of a WGSL module, and what each invocation of it looks after.
#[derive(Clone, Copy)]
pub(crate) enum Entry<'a> {
    /// It takes a texel of a grid of this size.
    Grid(&'a str, [u32; 2]),
    /// It takes a position along a line of this length.
    Line(&'a str, u32),
}

impl Entry<'_> {
    /// Adds a dispatch whose `main` calls this function of `module`.
    pub(crate) fn dispatch<const WORDS: usize>(
        self,
        plan: &mut dyn Dispatcher,
        module: &str,
        uniforms: [u32; WORDS],
        bindings: &[Binding],
    ) {
        let workgroups;
        let main = match self {
            Self::Grid(function, size) => {
                let [across, down] = size.map(|side| side.div_ceil(GRID_WORKGROUP));
                workgroups = [across, down, 1];
                let workgroup = format!("{GRID_WORKGROUP}, {GRID_WORKGROUP}");
                entry_point(&workgroup, &format!("{function}(id.xy)"))
            }
            Self::Line(function, length) => {
                workgroups = [length.div_ceil(LINE_WORKGROUP), 1, 1];
                entry_point(&LINE_WORKGROUP.to_string(), &format!("{function}(id.x)"))
            }
        };
        let wgsl = format!("{module}\n{main}");
        const { assert!(WORDS.is_multiple_of(4), "uniforms come in whole rows") };
        let (rows, _) = uniforms.as_chunks();
        plan.dispatch(wgsl, rows.into(), bindings.into(), workgroups);
    }
}

/// A `main` that makes one call.
fn entry_point(workgroup_size: &str, call: &str) -> String {
    format!(
        "@compute @workgroup_size({workgroup_size})\n\
         fn main(@builtin(global_invocation_id) id: vec3u) {{\n    {call};\n}}\n"
    )
}

/// A module that is written to store four channels, changed to store this many.
pub(crate) fn storing(module: &str, channels: u32) -> String {
    module.replace("rgba32float", Gpu::format(channels))
}
