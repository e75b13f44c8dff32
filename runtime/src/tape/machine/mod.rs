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
//! along the image's width, and then runs `per_batch` for every batch of its bands. Several tapes
//! may be [linked](Link), and a worker then takes each band through all of them.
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
use bands::{Bands, band_rows};
use rayon::prelude::*;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use worker::{Memory, Run, Stream, work};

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
    /// Stops the pass, with these lines to blame, if any lane is in the mask.
    Trap { mask: Operand, lines: Vec<u32> },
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
    /// Those rows, with this many more before them and after them.
    Window(&'a [u32], usize),
    /// In one of the targets. If the tape writes that one, see [`Tape::may_overwrite`].
    InTarget(usize),
}

/// One tape of a chain, with the planes that it reads and writes.
pub(crate) struct Link<'a> {
    pub tape: &'a Tape,
    pub sources: Vec<Plane<'a>>,
    /// The planes of each write binding in turn, and then any that it only reads. No two are equal.
    pub targets: Vec<Slot>,
}

/// A plane of which each worker has the rows of its own band.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Slot {
    /// One of the planes that the chain is given.
    Whole(usize),
    /// One that holds no other rows, and nothing that outlasts the band.
    Scratch(usize),
}

/// An error, and the position of the link that met it.
pub(crate) type LinkError = (usize, TapeError);

/// The texels that some tapes are run for.
#[derive(Clone)]
pub(crate) struct Area<'a> {
    /// The planes that are written hold just these, in their whole width.
    pub rows: Range<usize>,
    /// Runs that start and end at multiples of 16, or at the image's edge. None stands for all.
    pub columns: Option<&'a [Range<usize>]>,
}

impl Area<'_> {
    pub(crate) fn rows(rows: Range<usize>) -> Self {
        Self {
            rows,
            columns: None,
        }
    }
}

/// The workers of one chain, which keep their memory from one run of rows to the next.
pub(crate) struct Workers(Vec<Memory>);

impl Workers {
    /// So many threads of the current rayon pool. One is the caller's, and needs no pool.
    pub(crate) fn new(threads: usize) -> Self {
        Self((0..threads).map(|_| Memory::default()).collect())
    }

    /// Runs tapes of one size over an area. Each call must have the same tapes and columns.
    pub(crate) fn run(
        &mut self,
        links: &[Link<'_>],
        area: Area<'_>,
        planes: Vec<&mut [f32]>,
        cancelled: &AtomicBool,
    ) -> Result<(), LinkError> {
        let Some(first) = links.first() else {
            return Ok(());
        };
        let [width, height] = first.tape.size.map(|side| side as usize);
        let texels = width * area.rows.len();
        if texels == 0 || planes.iter().any(|plane| plane.len() != texels) {
            let error = TapeError::unsupported("a pass's planes do not have its size");
            return Err((0, error));
        }

        let error = OnceLock::new();
        let all_columns = 0..width;
        let mut runs = Vec::new();
        let mut scratch_count = 0;
        for link in links {
            runs.push(Run {
                link,
                streams: link.tape.streams(&link.sources, area.rows.start),
                planes: link.tape.fetched_planes(&link.sources),
                width,
                columns: area.columns.unwrap_or(std::slice::from_ref(&all_columns)),
                first_row: area.rows.start,
                cancelled,
                error: &error,
            });
            for slot in &link.targets {
                if let Slot::Scratch(position) = slot {
                    scratch_count = scratch_count.max(position + 1);
                }
            }
        }

        let threads = self.0.len();
        let band_rows = band_rows([width, height], area.rows.len(), threads, scratch_count > 0);
        let bands = Bands::new(planes, width, area.rows, band_rows, threads);
        let run_worker = |(worker, memory): (usize, &mut Memory)| {
            memory.provide_scratch(scratch_count, band_rows * width);
            if let Err(own) = work(&runs, memory, || bands.take(worker)) {
                error.get_or_init(|| own);
            }
        };
        match &mut self.0[..bands.workers()] {
            [only] => run_worker((0, only)),
            memories => memories.par_iter_mut().enumerate().for_each(run_worker),
        }
        error.into_inner().map_or(Ok(()), Err)
    }
}

impl Tape {
    /// Fills the targets, which are the planes of each write binding in turn.
    #[cfg(test)]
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

    /// Fills targets that hold these rows of the planes of each write binding in turn.
    pub(crate) fn run_rows(
        &self,
        rows: Range<usize>,
        threads: usize,
        sources: &[Plane<'_>],
        targets: &mut [Vec<f32>],
        cancelled: &AtomicBool,
    ) -> Result<(), TapeError> {
        let link = Link {
            tape: self,
            sources: sources.to_vec(),
            targets: (0..targets.len()).map(Slot::Whole).collect(),
        };
        let planes = targets.iter_mut().map(Vec::as_mut_slice).collect();
        let result = Workers::new(threads).run(&[link], Area::rows(rows), planes, cancelled);
        result.map_err(|(_, error)| error)
    }

    /// Whether any texel of a plane is read for another texel.
    pub(crate) fn fetches_from(&self, plane: usize) -> bool {
        let mut instructions = self.per_column.iter().chain(&self.per_batch);
        instructions.any(|instruction| {
            matches!(instruction, Instruction::Compute { planes, .. } if planes.contains(&plane))
        })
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
            Plane::Apart(words) | Plane::Window(words, _) => words,
            // No kernel fetches from these.
            Plane::Rows(_) | Plane::InTarget(_) => &[],
        });
        let tables = self.tables.iter().map(Vec::as_slice);
        sources.chain(tables).collect()
    }

    /// The planes of the pass's own size that it reads, most likely near the texel in hand, when the
    /// targets start at `first_row`.
    fn streams<'a>(&self, sources: &[Plane<'a>], first_row: usize) -> Vec<Stream<'a>> {
        let first_plane = |instruction: &Instruction| instruction.planes_read().next();
        let mut read: Vec<usize> = self.per_batch.iter().filter_map(first_plane).collect();
        read.sort_unstable();
        read.dedup();

        let [width, height] = self.size.map(|side| side as usize);
        let stream = |plane: usize| match *sources.get(plane)? {
            Plane::Apart(words) if words.len() == width * height => {
                Some(Stream { words, start: 0 })
            }
            Plane::Rows(words) => Some(Stream {
                words,
                start: first_row * width,
            }),
            Plane::Window(words, margin) => Some(Stream {
                words: &words[margin * width..],
                start: first_row * width,
            }),
            _ => None,
        };
        read.into_iter().filter_map(stream).collect()
    }
}
