//! The tape, and how it is run over every texel of a pass.
//!
//! # Method
//!
//! The machine is an interpreter whose instructions each work on a *batch*: up to [`LANES`] texels
//! from one row, with one texel in each *lane*. So the cost of choosing an instruction is shared by
//! a thousand texels, and each kernel is a short SIMD loop over words that are in cache.
//!
//! The image is cut into *bands* of rows, which workers take as they become free ([`bands`]). Each
//! worker ([`worker`]) has a memory of its own. It fills in the constants, runs `per_column` once
//! along the image's width, and then runs `per_batch` for every batch of its bands.
//!
//! # Invariants
//!
//! - All lanes of a batch run the same instructions. The machine has no current mask: a mask is an
//!   ordinary operand, and the only jumps, `Guard` and `Repeat`, ask whether it has any lane.
//! - A texel's value does not depend on which others share its batch, band or worker.
//! - Lanes past the end of a row repeat its last texel, so they loop no longer than a real one.

mod bands;
mod endless;
mod prefetch;
mod worker;

use super::TapeError;
use super::simd::{Kernel, Operand, Operands};
use bands::Bands;
use rayon::prelude::*;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use worker::Run;

/// The most texels in a batch. With half as many the examples bake a tenth slower, and twice as
/// many gain nothing.
pub(super) const LANES: usize = 1024;

/// A pass's shader as instructions, for one size and one set of uniforms.
pub(crate) struct Tape {
    pub(super) size: [u32; 2],
    pub(super) level: fearless_simd::Level,
    /// The length of a worker's memory.
    pub(super) words: usize,
    /// The offset of the block that holds the texel's row.
    pub(super) row: usize,
    /// The offset and value of each constant block.
    pub(super) constants: Vec<(usize, u32)>,
    /// Computes the values that all rows share.
    pub(super) per_column: Vec<Instruction>,
    pub(super) per_batch: Vec<Instruction>,
    /// Planes that follow those of the images.
    pub(super) tables: Vec<Vec<u32>>,
}

pub(super) enum Instruction {
    Compute {
        kernel: Kernel,
        operands: Operands,
        /// The planes that the kernel fetches from, if any.
        planes: Range<usize>,
        /// Roughly how many additions of a whole batch take as long.
        cost: u32,
    },
    /// Jumps to `end` if no lane is in the mask.
    Guard { mask: Operand, end: usize },
    /// Starts a loop, with the lines to blame if it does not end.
    Loop { lines: Vec<u32> },
    /// Goes back to just after the loop's start if any lane is in the mask.
    Repeat { mask: Operand, start: usize },
    /// Reads the batch's own texels from a source.
    Load { plane: usize, value: Operand },
    /// Writes the batch's own texels to a target.
    Store { plane: usize, value: Operand },
}

impl Instruction {
    fn planes_read(&self) -> Range<usize> {
        match *self {
            Self::Compute { ref planes, .. } => planes.clone(),
            Self::Load { plane, .. } => plane..plane + 1,
            _ => 0..0,
        }
    }
}

/// Where one of the planes that a tape reads lies.
#[derive(Clone, Copy)]
pub(crate) enum Plane<'a> {
    Apart(&'a [u32]),
    /// Only the rows that are being computed, of which each texel is read for that same texel.
    Rows(&'a [u32]),
    /// In one of the targets, until each texel is overwritten. See [`Tape::may_overwrite`].
    InTarget(usize),
}

impl Tape {
    /// Fills the targets, which are the planes of each write binding in turn, on the threads of the
    /// current rayon pool.
    pub(crate) fn run(
        &self,
        sources: &[Plane<'_>],
        targets: &mut [Vec<f32>],
        cancelled: &AtomicBool,
    ) -> Result<(), TapeError> {
        let threads = rayon::current_num_threads();
        self.run_rows(
            0..self.size[1] as usize,
            threads,
            sources,
            targets,
            cancelled,
        )
    }

    /// Like [`run`](Self::run), with targets that hold only these rows, and on so many threads. One
    /// is the caller's, and needs no pool.
    pub(crate) fn run_rows(
        &self,
        rows: Range<usize>,
        threads: usize,
        sources: &[Plane<'_>],
        targets: &mut [Vec<f32>],
        cancelled: &AtomicBool,
    ) -> Result<(), TapeError> {
        let [width, height] = self.size.map(|side| side as usize);
        let texels = width * rows.len();
        if texels == 0 || targets.iter().any(|plane| plane.len() != texels) {
            return Err(TapeError::unsupported(
                "a pass's planes do not have its size",
            ));
        }

        let planes = self.fetched_planes(sources);
        let run = Run {
            tape: self,
            sources,
            streams: &self.streams(&planes, width * height),
            planes: &planes,
            width,
            first_row: rows.start,
            cancelled,
            error: OnceLock::new(),
        };
        let bands = Bands::new(targets, width, rows, threads);
        let work = |worker| {
            if let Err(error) = run.work(|| bands.take(worker)) {
                run.error.get_or_init(|| error);
            }
        };
        match bands.workers() {
            1 => work(0),
            workers => (0..workers).into_par_iter().for_each(work),
        }
        run.error.into_inner().map_or(Ok(()), Err)
    }

    /// Whether each texel of a plane is read only for that same texel, and before anything is
    /// stored there.
    pub(crate) fn may_overwrite(&self, plane: usize) -> bool {
        let mut has_stored = false;
        for instruction in self.per_column.iter().chain(&self.per_batch) {
            has_stored |= matches!(instruction, Instruction::Store { .. });
            let reads_own_texels = matches!(instruction, Instruction::Load { .. });
            if instruction.planes_read().contains(&plane) && (has_stored || !reads_own_texels) {
                return false;
            }
        }
        true
    }

    /// The planes as kernels number them: the sources, and then the tables.
    fn fetched_planes<'a>(&'a self, sources: &[Plane<'a>]) -> Vec<&'a [u32]> {
        let sources = sources.iter().map(|source| match *source {
            Plane::Apart(words) => words,
            // No kernel fetches from these.
            Plane::Rows(_) | Plane::InTarget(_) => &[],
        });
        let tables = self.tables.iter().map(Vec::as_slice);
        sources.chain(tables).collect()
    }

    /// The planes of the pass's own size that it reads, most likely near the texel in hand.
    fn streams<'a>(&self, planes: &[&'a [u32]], texels: usize) -> Vec<&'a [u32]> {
        let first_plane = |instruction: &Instruction| instruction.planes_read().next();
        let mut read: Vec<usize> = self.per_batch.iter().filter_map(first_plane).collect();
        read.sort_unstable();
        read.dedup();
        let read = read.into_iter().map(|plane| planes[plane]);
        read.filter(|plane| plane.len() == texels).collect()
    }
}
