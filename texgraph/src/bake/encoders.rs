//! Encodes a bake's files while it computes, so that their images need not wait for the end.
//!
//! A PNG takes its rows as they are made, and its images may never be whole. Any other file can be
//! encoded once its images are done, which pays where many would wait, as the maps of several
//! materials do.

use super::explain_encoding;
use crate::Compiled;
use crate::recipe::Recipe;
use crate::stopwatch::SharedStopwatch;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use texgraph_compiler::TexturePlan;
use texgraph_graph_model::Diagnostic;
use texgraph_images::{Encoded, ExportError, ExportFile, Image, PackedImage, Packing, RowEncoder};
use texgraph_runtime::{Backend, Drain, ImageSink, Progress, RowSink, RunError, Runtime, Sink};

/// Encoding whole images early ends sweeps, so it must save one part in this many of the memory.
const MEMORY_PER_SAVING: u64 = 8;

/// An encoder for each file that a bake computes.
pub(crate) struct Encoders {
    files: Vec<Arc<Encoder>>,
    stopwatch: Arc<SharedStopwatch>,
    runtime: Runtime,
    /// The most that one file takes if it is encoded afterwards, from whole images.
    bytes_to_wait: u64,
}

impl Encoders {
    pub(super) fn new(
        files: &[(&Path, &Recipe)],
        compiled: &Compiled,
        runtime: &Runtime,
        progress: &Progress,
    ) -> Self {
        let stopwatch = Arc::<SharedStopwatch>::default();
        let encoder = |&(path, recipe): &(&Path, &Recipe)| Encoder {
            file: recipe.file.clone(),
            path: path.into(),
            size: compiled.size(),
            progress: progress.clone(),
            stopwatch: stopwatch.clone(),
            state: Mutex::default(),
        };
        let needs = files
            .iter()
            .map(|(_, recipe)| recipe.bytes_to_encode(compiled));
        Self {
            files: files.iter().map(encoder).map(Arc::new).collect(),
            runtime: runtime.clone(),
            bytes_to_wait: needs.max().unwrap_or(0),
            stopwatch,
        }
    }

    /// Checks that the budget lets each file be encoded afterwards, from whole images.
    pub(crate) fn check_can_wait(&self) -> Result<(), RunError> {
        self.runtime.check_budget(self.bytes_to_wait)
    }

    /// A refusal of a bake in sweeps, unless one that spills would need a smaller budget.
    pub(crate) fn with_least_need(&self, error: RunError) -> RunError {
        match (&error, self.check_can_wait()) {
            (&RunError::OutOfMemory { needed, .. }, Err(other)) if self.bytes_to_wait < needed => {
                other
            }
            _ => error,
        }
    }

    /// The drains that are worth having in a plan. `targets` has each file's position here, and those
    /// of its sources among the plan's outputs.
    pub(crate) fn drains(
        &self,
        plan: &TexturePlan,
        targets: Vec<(usize, Range<usize>)>,
        backend: Backend,
    ) -> Vec<Drain> {
        // A GPU's job reads every file back itself, so that it can fall back if that fails.
        let is_on_gpu = backend == Backend::Gpu;
        let outputs = plan.outputs.iter();
        let output_bytes = outputs.map(|output| plan.resources[output.resource].shape.bytes());
        // The memory cache would hold on to small outputs anyway.
        let is_small = output_bytes.sum::<u64>() <= self.runtime.memory_cache_bytes();
        if is_small && self.check_can_wait().is_ok() && !is_on_gpu {
            return Vec::new();
        }

        let with_images = targets
            .into_iter()
            .filter(|(_, outputs)| !outputs.is_empty());
        let all: Vec<Drain> = with_images
            .map(|(target, outputs)| self.files[target].clone().drain(outputs))
            .collect();
        let mut by_rows = all.clone();
        by_rows.retain(|drain| matches!(drain.sink, Sink::Rows(_)));
        if by_rows.len() == all.len() || is_on_gpu {
            return all;
        }
        let peak = self.runtime.peak_memory_in_sweeps(plan, &by_rows);
        if self.runtime.peak_memory_in_sweeps(plan, &all) <= peak - peak / MEMORY_PER_SAVING {
            all
        } else {
            by_rows
        }
    }

    /// A file, if it has been encoded.
    pub(super) fn take(&self, file: usize) -> Option<Result<Encoded, Diagnostic>> {
        let encoder = &self.files[file];
        let is_cancelled = || encoder.progress.is_cancelled();
        let encoded = match std::mem::take(&mut *encoder.state()) {
            State::Streaming(rows) if rows.is_complete() => rows.finish(&is_cancelled),
            State::Done(encoded) => encoded,
            State::Waiting | State::Streaming(_) => return None,
        };
        Some(explain_encoding(encoded, &encoder.path, &encoder.progress))
    }

    /// For how long any of them has been at work.
    pub(super) fn time(&self) -> Duration {
        self.stopwatch.elapsed()
    }
}

struct Encoder {
    file: ExportFile,
    path: PathBuf,
    size: [u32; 2],
    progress: Progress,
    stopwatch: Arc<SharedStopwatch>,
    state: Mutex<State>,
}

#[derive(Default)]
enum State {
    #[default]
    Waiting,
    Streaming(Box<RowEncoder>),
    Done(Result<Encoded, ExportError>),
}

impl Encoder {
    fn drain(self: Arc<Self>, outputs: Range<usize>) -> Drain {
        let kept_bytes = self.file.most_bytes(self.size);
        Drain {
            outputs,
            kept_bytes,
            working_bytes: self
                .file
                .working_bytes(self.size)
                .saturating_sub(kept_bytes),
            sink: if self.file.can_stream() {
                Sink::Rows(self)
            } else {
                Sink::Images(self)
            },
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl RowSink for Encoder {
    fn take_rows(&self, rows: Range<usize>, sources: &[Vec<&[f32]>]) {
        self.stopwatch.time(|| {
            let mut state = self.state();
            if rows.start == 0
                && let Some(encoder) = self.file.row_encoder(self.size)
            {
                *state = State::Streaming(Box::new(encoder));
            }
            if let State::Streaming(encoder) = &mut *state {
                encoder.push(rows.len(), &sources[0], &|| self.progress.is_cancelled());
            }
        });
    }

    fn packing(&self, channels: &[usize]) -> Option<Packing> {
        self.file.packing(*channels.first()?)
    }

    fn take_packed(&self, image: &PackedImage) {
        let is_cancelled = || self.progress.is_cancelled();
        let encode = || self.file.encode_packed(&is_cancelled, self.size, image);
        *self.state() = State::Done(self.stopwatch.time(encode));
    }
}

impl ImageSink for Encoder {
    fn take_images(&self, sources: &[Arc<Image>]) {
        let sources: Vec<&Image> = sources.iter().map(Arc::as_ref).collect();
        let is_cancelled = || self.progress.is_cancelled();
        let encode = || self.file.encode_unless(&is_cancelled, self.size, &sources);
        *self.state() = State::Done(self.stopwatch.time(encode));
    }
}
