//! Runs a fused pass's WGSL on the CPU.
//!
//! A tape is built for each run, when the uniforms and the images are known. `lower` evaluates as much of the shader
//! as it can and leaves a `graph` of scalar operations; `prune` keeps and merges those that matter; `allocate` gives
//! them registers; and `machine` runs them over batches of texels from one row, with the kernels in `simd`.
//!
//! Every rewrite is exact, so a texel's bits depend on neither the instruction set, the threads nor what was known.

mod allocate;
mod graph;
mod lower;
mod machine;
mod op;
mod prefetch;
mod prune;
mod simd;
mod simplify;
#[cfg(test)]
mod tests;

use fearless_simd::Level;
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use std::sync::Arc;
use texgraph_images::Image;

pub(crate) use machine::{Plane, Tape};

/// How deeply blocks and calls may nest when they are lowered on the caller's stack, and on a large one.
const NESTING: [usize; 2] = [96, 24_000];
const LARGE_STACK: usize = 128 << 20;

/// A fused pass's shader, parsed and validated.
pub(crate) struct Shader {
    module: naga::Module,
    info: ModuleInfo,
    /// The offset at which each line of the text starts.
    line_starts: Vec<usize>,
    /// The number of scalars in each type.
    type_sizes: Vec<usize>,
    /// The single instruction that stands for each function, where there is one.
    natives: Vec<Option<op::Op>>,
}

/// What a tape is built for.
pub(crate) struct Pass<'a> {
    /// The width and height of every image that it writes.
    pub size: [u32; 2],
    pub uniforms: &'a [[u32; 4]],
    /// The mip levels of each read binding.
    pub reads: &'a [&'a [Arc<Image>]],
    /// How many planes each write binding has.
    pub channels: &'a [usize],
    pub level: Level,
}

/// An image's planes in the order that a tape numbers them: by channel, and then by mip level.
pub(crate) fn planes_of(levels: &[Arc<Image>]) -> impl Iterator<Item = &[u32]> {
    let channel = move |channel| {
        levels
            .iter()
            .filter_map(move |image| image.planes().nth(channel))
    };
    (0..levels.first().map_or(0, |image| image.channels()))
        .flat_map(channel)
        .map(bytemuck::cast_slice)
}

/// Why a pass did not finish.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum TapeError {
    /// The shader holds something that a tape cannot do.
    Unsupported {
        line: Option<u32>,
        message: String,
    },
    /// The line of a loop that did not end, and then that of each call around it, out to `main`. Lines count from 1.
    EndlessLoop {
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

impl Shader {
    /// Does the work that depends on the text alone.
    pub(crate) fn parse(wgsl: &str) -> Result<Self, TapeError> {
        on_large_stack(|| {
            let fault = |place: Option<naga::SourceLocation>, message| TapeError::Unsupported {
                line: place.map(|place| place.line_number),
                message,
            };
            let module = naga::front::wgsl::parse_str(wgsl)
                .map_err(|error| fault(error.location(wgsl), error.to_string()))?;
            let capabilities = Capabilities::default() | Capabilities::SHADER_FLOAT16_IN_FLOAT32;
            let info = Validator::new(ValidationFlags::all(), capabilities)
                .validate(&module)
                .map_err(|error| fault(error.location(wgsl), error.to_string()))?;
            let line_starts = std::iter::once(0)
                .chain(wgsl.match_indices('\n').map(|(at, _)| at + 1))
                .collect();
            let type_sizes = lower::type_sizes(&module);
            let names = module
                .functions
                .iter()
                .map(|(_, function)| function.name.as_deref());
            let natives = names.map(|name| name.and_then(op::Op::native)).collect();
            Ok(Self {
                module,
                info,
                line_starts,
                type_sizes,
                natives,
            })
        })
    }

    /// Builds the tape for one run.
    pub(crate) fn tape(&self, pass: &Pass<'_>) -> Result<Tape, TapeError> {
        let graph = match lower::lower(self, pass, NESTING[0]) {
            Err(error) if error == lower::too_deep() => {
                on_large_stack(|| lower::lower(self, pass, NESTING[1]))
            }
            lowered => lowered,
        }?;
        Ok(allocate::allocate(graph))
    }

    fn line(&self, span: naga::Span) -> Option<u32> {
        span.to_range().map(|range| {
            self.line_starts
                .partition_point(|&start| start <= range.start) as u32
        })
    }
}

/// Runs work that recurses as deeply as a user's kernel nests, which may be more than the caller's stack holds.
fn on_large_stack<T: Send>(
    work: impl FnOnce() -> Result<T, TapeError> + Send,
) -> Result<T, TapeError> {
    if !crate::memory::has_room_for_thread(LARGE_STACK) {
        return Err(TapeError::NoThread(format!(
            "the memory limit leaves no room for its stack of {} MiB",
            LARGE_STACK >> 20
        )));
    }
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .stack_size(LARGE_STACK)
            .spawn_scoped(scope, work);
        let thread = thread.map_err(|error| TapeError::NoThread(error.to_string()))?;
        thread
            .join()
            .unwrap_or_else(|_| Err(TapeError::unsupported("the shader could not be translated")))
    })
}
