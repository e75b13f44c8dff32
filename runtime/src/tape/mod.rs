//! Runs a fused pass's WGSL on the CPU, as a *tape* of SIMD instructions.
//!
//! A [`Shader`] is parsed once. A [`Tape`] is built from it for each run, when the uniforms and the
//! images are known:
//!
//! 1. [`lower`] evaluates as much of the shader as it can, and turns its control flow into masks.
//! 2. What is left is a [`graph`] of scalar operations ([`op`]), simplified as it is built.
//! 3. [`prune`] keeps the operations that matter, and merges neighbours.
//! 4. [`allocate`] gives them registers.
//! 5. [`machine`] runs them over batches of texels from one row, with the kernels in [`simd`].
//!
//! Every rewrite is exact, so a texel's bits depend on neither the instruction set, the threads nor
//! which values were constants.

mod allocate;
mod graph;
mod lower;
mod machine;
mod op;
mod prune;
mod read;
mod simd;
mod stack;
mod table;
#[cfg(test)]
mod tests;

use fearless_simd::Level;
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use op::Op;
use texgraph_compiler::stack::need_to_parse;

pub(crate) use machine::{Area, Link, Plane, Slot, Tape, Workers};
pub(crate) use read::{Extent, Read, planes_of};

/// A fused pass's shader, parsed and validated.
pub(crate) struct Shader {
    module: naga::Module,
    info: ModuleInfo,
    /// The offset at which each line of the text starts.
    line_starts: Vec<usize>,
    /// The number of scalars in each type.
    type_sizes: Vec<usize>,
    /// The single instruction that stands for each function, where there is one.
    natives: Vec<Option<Op>>,
    /// The bytes of stack that lowering it may take.
    lowering_stack: usize,
}

impl Shader {
    /// Does the work that depends on the text alone.
    pub(crate) fn parse(wgsl: &str) -> Result<Self, TapeError> {
        stack::run(need_to_parse(wgsl), || {
            let (module, info) = validate(wgsl)?;
            let mut line_starts = vec![0];
            line_starts.extend(wgsl.match_indices('\n').map(|(end, _)| end + 1));
            let functions = module.functions.iter();
            let natives = functions.map(|(_, function)| Op::native(function.name.as_deref()?));
            Ok(Self {
                natives: natives.collect(),
                type_sizes: lower::type_sizes(&module),
                lowering_stack: stack::need_to_lower(&module),
                line_starts,
                module,
                info,
            })
        })
    }

    /// Builds the tape for one run.
    pub(crate) fn tape(&self, pass: &Pass<'_>) -> Result<Tape, TapeError> {
        let graph = stack::run(self.lowering_stack, || lower::lower(self, pass))?;
        Ok(allocate::allocate(graph))
    }

    /// The line on which a span starts, counting from 1.
    fn line(&self, span: naga::Span) -> Option<u32> {
        let offset = span.to_range()?.start;
        Some(self.line_starts.partition_point(|&start| start <= offset) as u32)
    }

    /// The number of scalars in a type.
    fn size_of(&self, ty: naga::Handle<naga::Type>) -> usize {
        self.type_sizes[ty.index()]
    }
}

fn validate(wgsl: &str) -> Result<(naga::Module, ModuleInfo), TapeError> {
    let error_at = |location: Option<naga::SourceLocation>, message| TapeError::Unsupported {
        line: location.map(|location| location.line_number),
        message,
    };
    let module = naga::front::wgsl::parse_str(wgsl)
        .map_err(|error| error_at(error.location(wgsl), error.to_string()))?;
    let capabilities = Capabilities::default() | Capabilities::SHADER_FLOAT16_IN_FLOAT32;
    let info = Validator::new(ValidationFlags::all(), capabilities)
        .validate(&module)
        .map_err(|error| error_at(error.location(wgsl), error.to_string()))?;
    Ok((module, info))
}

/// What a tape is built for.
pub(crate) struct Pass<'a> {
    /// The width and height of every image that it writes.
    pub size: [u32; 2],
    pub uniforms: &'a [[u32; 4]],
    pub reads: &'a [Read<'a>],
    /// How many planes each write binding has.
    pub channels: &'a [usize],
    pub level: Level,
}

/// Why a pass did not finish.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum TapeError {
    /// The shader holds something that a tape cannot do.
    Unsupported {
        line: Option<u32>,
        message: String,
    },
    /// The line of a loop that did not end, and then that of each call around it, out to `main`.
    /// Lines count from 1.
    EndlessLoop {
        lines: Vec<u32>,
    },
    /// The lines of the calls around a read that went past its reach, likewise.
    PastReach {
        lines: Vec<u32>,
    },
    /// The system would not start a thread, for this reason.
    NoThread(String),
    Cancelled,
}

impl TapeError {
    fn unsupported(message: impl Into<String>) -> Self {
        Self::Unsupported {
            line: None,
            message: message.into(),
        }
    }
}
