//! Runs a tape over every batch of a pass.

use super::TapeError;
use super::prefetch::Prefetcher;
use super::simd::{BLOCK, Call, Kernel, Operand, Operands, fetch::copy};
use rayon::prelude::*;
use std::cell::Cell;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

/// The most texels in a batch. With half as many the examples bake a tenth slower, and twice as many gain nothing.
pub(super) const LANES: usize = 1024;
/// About how many texels a thread takes at a time.
const BAND_TEXELS: usize = 256 << 10;
/// A tape up to this long waits for memory, which is quickest along rows. A longer one goes down a band in strips,
/// so that the values of its columns and the texels that it gathers are still in cache for the next row.
const LIGHT_TAPE: usize = 24;

/// A nest of loops is endless once one batch has passed both of these in it. Counting rather than timing gives every
/// machine the same answer. The work is in additions of a whole batch, and takes about a second.
const ENDLESS_WORK: u64 = 20_000_000;
const ENDLESS_ITERATIONS: u64 = 1 << 17;

pub(crate) struct Tape {
    pub(super) size: [u32; 2],
    pub(super) level: fearless_simd::Level,
    /// The length of a thread's memory.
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

/// Where one of the planes that a tape reads lies.
#[derive(Clone, Copy)]
pub(crate) enum Plane<'a> {
    Apart(&'a [u32]),
    /// In one of the targets, until each texel is overwritten. See [`Tape::may_overwrite`].
    InTarget(usize),
}

pub(super) enum Instruction {
    Compute {
        kernel: Kernel,
        operands: Operands,
        planes: Range<usize>,
        cost: u32,
    },
    /// Jumps to `end` if no lane is in the mask.
    Guard {
        mask: Operand,
        end: usize,
    },
    /// Starts a loop, with the lines to blame if it does not end.
    Loop {
        lines: Vec<u32>,
    },
    /// Goes back to just after the loop's start if any lane is in the mask.
    Repeat {
        mask: Operand,
        start: usize,
    },
    /// Reads the batch's own texels.
    Load {
        plane: usize,
        value: Operand,
    },
    Store {
        plane: usize,
        value: Operand,
    },
}

impl Instruction {
    fn planes(&self) -> Range<usize> {
        match *self {
            Self::Compute { ref planes, .. } => planes.clone(),
            Self::Load { plane, .. } => plane..plane + 1,
            _ => 0..0,
        }
    }
}

impl Tape {
    /// Whether each texel of a plane is read only for that same texel, and before anything is stored there.
    pub(crate) fn may_overwrite(&self, plane: usize) -> bool {
        let mut has_stored = false;
        self.per_column
            .iter()
            .chain(&self.per_batch)
            .all(|instruction| {
                has_stored |= matches!(instruction, Instruction::Store { .. });
                !instruction.planes().contains(&plane)
                    || !has_stored && matches!(instruction, Instruction::Load { .. })
            })
    }

    /// Fills the targets, which are the planes of each write binding in turn, on the threads of the current rayon pool.
    pub(crate) fn run(
        &self,
        sources: &[Plane<'_>],
        targets: &mut [Vec<f32>],
        cancelled: &AtomicBool,
    ) -> Result<(), TapeError> {
        let texels = self.size[0] as usize * self.size[1] as usize;
        if texels == 0 || targets.iter().any(|plane| plane.len() != texels) {
            return Err(TapeError::unsupported(
                "a pass's planes do not have its size",
            ));
        }
        let apart = sources.iter().map(|source| {
            if let Plane::Apart(words) = *source {
                words
            } else {
                &[]
            }
        });
        let planes: Vec<&[u32]> = apart.chain(self.tables.iter().map(Vec::as_slice)).collect();
        let [width, height] = self.size.map(|side| side as usize);
        let threads = rayon::current_num_threads();
        let band_rows = (BAND_TEXELS / width).min(height / (4 * threads)).max(1);
        let mut chunks: Vec<_> = targets
            .iter_mut()
            .map(|plane| plane.chunks_mut(band_rows * width))
            .collect();
        let bands = (0..height).step_by(band_rows).map(|first| {
            let targets: Vec<&mut [f32]> = chunks.iter_mut().filter_map(Iterator::next).collect();
            (first..height.min(first + band_rows), targets)
        });
        // Each worker starts on a share of its own, since two that touch one fresh huge page would both clear it.
        let (workers, count) = (threads.min(bands.len()), bands.len());
        let mut shares: Vec<_> = (0..workers).map(|_| VecDeque::new()).collect();
        bands
            .enumerate()
            .for_each(|(index, band)| shares[index * workers / count].push_back(band));
        let shares = Mutex::new(shares);
        let next_band = |worker: usize| {
            let mut shares = shares.lock().ok()?;
            shares[worker].pop_front().or_else(|| {
                shares
                    .iter_mut()
                    .max_by_key(|share| share.len())?
                    .pop_back()
            })
        };
        let mut streams: Vec<usize> = self
            .per_batch
            .iter()
            .filter_map(|instruction| instruction.planes().next())
            .collect();
        streams.sort_unstable();
        streams.dedup();
        let streams: Vec<_> = streams
            .into_iter()
            .map(|plane| planes[plane])
            .filter(|plane| plane.len() == width * height)
            .collect();
        let failure = OnceLock::new();
        (0..workers).into_par_iter().for_each(|index| {
            // A kernel checks that a whole batch fits after each operand, even a narrow one at the very end.
            let mut words = vec![0; self.words + LANES + BLOCK];
            let to_cache_line = words.as_ptr().align_offset(BLOCK * 4).min(BLOCK);
            let memory = Cell::from_mut(&mut words[to_cache_line..]).as_slice_of_cells();
            let worker = Worker {
                tape: self,
                memory,
                sources,
                planes: &planes,
                streams: &streams,
                width,
                cancelled,
                failure: &failure,
            };
            if let Err(error) = worker.run(|| next_band(index)) {
                failure.get_or_init(|| error);
            }
        });
        failure.into_inner().map_or(Ok(()), Err)
    }
}

struct Worker<'a> {
    tape: &'a Tape,
    memory: &'a [Cell<u32>],
    sources: &'a [Plane<'a>],
    /// The sources that lie apart, and then the tables.
    planes: &'a [&'a [u32]],
    /// The planes of the pass's own size that it reads, which is most likely near the texel in hand.
    streams: &'a [&'a [u32]],
    width: usize,
    cancelled: &'a AtomicBool,
    /// The first error of any worker.
    failure: &'a OnceLock<TapeError>,
}

impl Worker<'_> {
    fn run<'b>(
        &self,
        next_band: impl Fn() -> Option<(Range<usize>, Vec<&'b mut [f32]>)>,
    ) -> Result<(), TapeError> {
        let fill = |offset: usize, word| {
            self.memory[offset..][..BLOCK]
                .iter()
                .for_each(|cell| cell.set(word))
        };
        self.tape
            .constants
            .iter()
            .for_each(|&(offset, word)| fill(offset, word));
        let (mut loops, mut ahead) = (Vec::new(), Prefetcher::default());
        for column in (0..self.width).step_by(LANES) {
            self.batch(
                &self.tape.per_column,
                [column, 0],
                &mut [],
                0,
                &mut loops,
                &mut ahead,
            )?;
        }
        while let Some((rows, mut targets)) = next_band() {
            let strip = if self.tape.per_batch.len() > LIGHT_TAPE {
                LANES
            } else {
                self.width
            };
            for left in (0..self.width).step_by(strip) {
                for (row_in_band, row) in rows.clone().enumerate() {
                    fill(self.tape.row, row as u32);
                    for column in (left..self.width.min(left + strip)).step_by(LANES) {
                        self.check_stop()?;
                        let start = row_in_band * self.width + column;
                        if strip < self.width {
                            // A slope has already read the next row, so reads look two ahead.
                            let (read, written) =
                                ((row + 2) * self.width + column, start + self.width);
                            let reads = self
                                .streams
                                .iter()
                                .filter_map(|plane| plane.get(read..read + LANES));
                            let writes = targets
                                .iter()
                                .filter_map(|plane| plane.get(written..written + LANES));
                            ahead.aim(
                                writes.map(bytemuck::cast_slice).chain(reads),
                                self.tape.per_batch.len(),
                            );
                        }
                        self.batch(
                            &self.tape.per_batch,
                            [column, row],
                            &mut targets,
                            start,
                            &mut loops,
                            &mut ahead,
                        )?;
                    }
                }
            }
        }
        Ok(())
    }

    fn check_stop(&self) -> Result<(), TapeError> {
        if self.cancelled.load(Relaxed) || self.failure.get().is_some() {
            Err(TapeError::Cancelled)
        } else {
            Ok(())
        }
    }

    /// Runs one batch, whose texels go to `start` in each target. `loops` holds the lines of each running loop and
    /// the work that was done before it.
    fn batch<'t>(
        &self,
        instructions: &'t [Instruction],
        [column, row]: [usize; 2],
        targets: &mut [&mut [f32]],
        start: usize,
        loops: &mut Vec<(&'t [u32], u64)>,
        ahead: &mut Prefetcher,
    ) -> Result<(), TapeError> {
        let Self {
            tape: &Tape { level, .. },
            memory,
            width,
            ..
        } = *self;
        let texels = LANES.min(width - column);
        let blocks = texels.div_ceil(BLOCK) as u32;
        let mut batch = Call {
            level,
            memory,
            operands: &Operands::default(),
            planes: &[],
            blocks,
            column,
            width,
        };
        let (mut next, mut work, mut iterations) = (0, 0, 0);
        while let Some(instruction) = instructions.get(next) {
            next += 1;
            ahead.step();
            match instruction {
                Instruction::Compute {
                    kernel,
                    operands,
                    planes,
                    cost,
                } => {
                    batch.blocks = if operands.outputs[0].wide { blocks } else { 1 };
                    batch.operands = operands;
                    if !planes.is_empty() {
                        batch.planes = &self.planes[planes.clone()];
                    }
                    kernel(&batch);
                    batch.blocks = blocks;
                    work += u64::from(*cost);
                }
                Instruction::Guard { mask, end } => {
                    if !any(batch.words(*mask)) {
                        next = *end;
                    }
                    work += 1;
                }
                Instruction::Loop { lines } => {
                    if loops.is_empty() {
                        (work, iterations) = (0, 0);
                    }
                    loops.push((lines, work));
                }
                Instruction::Repeat { mask, start } if any(batch.words(*mask)) => {
                    (next, work, iterations) = (start + 1, work + 1, iterations + 1);
                    self.check_stop()?;
                    if work > ENDLESS_WORK && iterations > ENDLESS_ITERATIONS {
                        // An honest loop inside an endless one has not been running for long.
                        let culprit = loops.iter().rfind(|(_, before)| *before <= work / 2);
                        return Err(TapeError::EndlessLoop {
                            lines: culprit.map_or(&[][..], |found| found.0).into(),
                        });
                    }
                }
                Instruction::Repeat { .. } => _ = loops.pop(),
                Instruction::Load { plane, value } => {
                    let source = match self.sources[*plane] {
                        Plane::Apart(words) => &words[row * width + column..],
                        Plane::InTarget(target) => bytemuck::cast_slice(&targets[target][start..]),
                    };
                    let (words, spare) = batch.words(*value).split_at(texels);
                    fearless_simd::dispatch!(level, _ => copy(source, words));
                    spare.iter().for_each(|word| word.set(source[texels - 1]));
                    work += 2;
                }
                Instruction::Store { plane, value } => {
                    let (words, target) = (
                        batch.words(*value),
                        &mut targets[*plane][start..start + texels],
                    );
                    if value.wide {
                        fearless_simd::dispatch!(level, _ => store(words, target));
                    } else {
                        fearless_simd::dispatch!(level, _ => target.fill(canonical(words[0].get())));
                    }
                }
            }
        }
        Ok(())
    }
}

fn any(mask: &[Cell<u32>]) -> bool {
    mask.as_chunks::<BLOCK>()
        .0
        .iter()
        .any(|block| block.iter().fold(0, |bits, word| bits | word.get()) != 0)
}

#[inline(always)]
fn store(words: &[Cell<u32>], target: &mut [f32]) {
    for (texel, word) in target.iter_mut().zip(words) {
        *texel = canonical(word.get());
    }
}

/// Processors disagree about the sign and payload of the NaN that an operation makes, so only one is ever stored.
#[inline(always)]
fn canonical(word: u32) -> f32 {
    f32::from_bits(if word & 0x7fff_ffff > 0x7f80_0000 {
        0x7fc0_0000
    } else {
        word
    })
}
