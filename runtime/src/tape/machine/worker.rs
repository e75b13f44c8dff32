//! One thread's part of a pass: the order in which it visits batches, and the interpreter's loop.

use super::bands::Band;
use super::endless::LoopWatch;
use super::prefetch::Prefetcher;
use super::{Instruction, LANES, Link, LinkError, Plane, Slot};
use crate::tape::TapeError;
use crate::tape::graph::TEXEL_COST;
use crate::tape::simd::{BLOCK, Call, Operand, Operands, fetch::copy};
use fearless_simd::dispatch;
use std::cell::Cell;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// A tape up to this long waits for memory, which is quickest along rows. A longer one goes down a
/// band in *strips* one batch wide, so that the values of its columns and the texels that it
/// gathers are still in cache for the next row.
const LIGHT_TAPE: usize = 24;

/// What the workers share of one link.
pub(super) struct Run<'a> {
    pub link: &'a Link<'a>,
    /// The sources that lie apart, and then the tables.
    pub planes: Vec<&'a [u32]>,
    /// The planes that are worth prefetching.
    pub streams: Vec<Stream<'a>>,
    pub width: usize,
    pub columns: &'a [Range<usize>],
    /// The row at which the targets, and the sources that are only some rows, start.
    pub first_row: usize,
    pub cancelled: &'a AtomicBool,
    /// The first error of any worker.
    pub error: &'a OnceLock<LinkError>,
}

/// Some rows of a plane.
pub(super) struct Stream<'a> {
    pub words: &'a [u32],
    /// The index of the first in the whole plane.
    pub start: usize,
}

/// What one worker keeps for a chain.
#[derive(Default)]
pub(super) struct Memory {
    /// For each link, with its pinned values in place. There are none until it first works.
    words: Vec<Vec<u32>>,
    scratch: Vec<Vec<f32>>,
}

impl Memory {
    /// Makes sure of so many scratch planes, each of at least this length.
    pub(super) fn provide_scratch(&mut self, count: usize, length: usize) {
        if self
            .scratch
            .first()
            .is_none_or(|plane| plane.len() < length)
        {
            self.scratch = (0..count).map(|_| vec![0.0; length]).collect();
        }
    }
}

/// Takes bands through every link on this thread, until there are no more.
pub(super) fn work<'b>(
    runs: &[Run<'_>],
    Memory { words, scratch }: &mut Memory,
    next_band: impl Fn() -> Option<Band<'b>>,
) -> Result<(), LinkError> {
    let is_new = words.is_empty();
    if is_new {
        // A kernel checks that a whole batch fits after each operand, even a narrow one at the very
        // end. One more block leaves room to start at a cache line.
        let words_of = |run: &Run<'_>| vec![0_u32; run.link.tape.words + LANES + BLOCK];
        words.extend(runs.iter().map(words_of));
    }
    let mut workers = Vec::new();
    for (link, (run, words)) in runs.iter().zip(words).enumerate() {
        let mut worker = Worker::new(run, words);
        if is_new {
            let result = worker.compute_pinned_values();
            result.map_err(|error| (link, error))?;
        }
        workers.push(worker);
    }

    while let Some(band) = next_band() {
        let whole_count = band.targets.len();
        let position = |slot: Slot| match slot {
            Slot::Whole(position) => position,
            Slot::Scratch(position) => whole_count + position,
        };
        let mut planes: Vec<&mut [f32]> = band.targets;
        planes.extend(scratch.iter_mut().map(Vec::as_mut_slice));

        // Each link borrows its planes in the order that its tape numbers them.
        for (link, worker) in workers.iter_mut().enumerate() {
            let slots = &runs[link].link.targets;
            let mut targets = Vec::new();
            for &slot in slots {
                targets.push(std::mem::take(&mut planes[position(slot)]));
            }
            let result = worker.compute_band(band.rows.clone(), &mut targets);
            result.map_err(|error| (link, error))?;
            for (&slot, target) in slots.iter().zip(targets) {
                planes[position(slot)] = target;
            }
        }
    }
    Ok(())
}

impl Run<'_> {
    fn check_stop(&self) -> Result<(), TapeError> {
        if self.cancelled.load(Relaxed) || self.error.get().is_some() {
            return Err(TapeError::Cancelled);
        }
        Ok(())
    }
}

struct Worker<'a> {
    run: &'a Run<'a>,
    memory: &'a [Cell<u32>],
    loops: LoopWatch<'a>,
    prefetcher: Prefetcher,
}

/// Where a batch's first texel lies, and its length.
#[derive(Clone, Copy)]
struct Batch {
    column: usize,
    /// How many texels it has.
    texels: usize,
    /// Its index in a whole plane.
    in_image: usize,
    /// Its index in a band's part of a plane.
    in_band: usize,
}

impl<'a> Worker<'a> {
    fn new(run: &'a Run<'a>, words: &'a mut [u32]) -> Self {
        let block_bytes = size_of::<[u32; BLOCK]>();
        let to_cache_line = words.as_ptr().align_offset(block_bytes).min(BLOCK);
        Self {
            run,
            memory: Cell::from_mut(&mut words[to_cache_line..]).as_slice_of_cells(),
            loops: LoopWatch::default(),
            prefetcher: Prefetcher::default(),
        }
    }

    fn compute_pinned_values(&mut self) -> Result<(), TapeError> {
        let tape = self.run.link.tape;
        for &(offset, word) in &tape.constants {
            self.fill_block(offset, word);
        }
        for columns in self.run.columns.iter().flat_map(|run| pieces(run, LANES)) {
            let batch = Batch {
                column: columns.start,
                texels: columns.len(),
                in_image: columns.start,
                in_band: columns.start,
            };
            self.execute(&tape.per_column, batch, &mut [])?;
        }
        Ok(())
    }

    fn compute_band(
        &mut self,
        rows: Range<usize>,
        targets: &mut [&mut [f32]],
    ) -> Result<(), TapeError> {
        let tape = self.run.link.tape;
        let width = self.run.width;
        let is_light = tape.per_batch.len() <= LIGHT_TAPE;
        let strip_width = if is_light { width } else { LANES };
        let runs = self.run.columns.iter();
        for strip in runs.flat_map(|run| pieces(run, strip_width)) {
            for row in rows.clone() {
                self.fill_block(tape.row, row as u32);
                for columns in pieces(&strip, LANES) {
                    self.run.check_stop()?;
                    let column = columns.start;
                    let batch = Batch {
                        column,
                        texels: columns.len(),
                        in_image: row * width + column,
                        in_band: (row - rows.start) * width + column,
                    };
                    if strip_width < width {
                        self.prefetch_below(batch, targets);
                    }
                    self.execute(&tape.per_batch, batch, targets)?;
                }
            }
        }
        Ok(())
    }

    fn fill_block(&self, offset: usize, word: u32) {
        for cell in &self.memory[offset..][..BLOCK] {
            cell.set(word);
        }
    }

    /// Has the texels further down the strip fetched while this batch runs.
    fn prefetch_below(&mut self, batch: Batch, targets: &[&mut [f32]]) {
        let run = self.run;
        let written = batch.in_band + run.width;
        let writes = targets
            .iter()
            .filter_map(|plane| plane.get(written..written + LANES))
            .map(bytemuck::cast_slice);
        // A slope has already read the next row, so reads look two ahead.
        let read = batch.in_image + 2 * run.width;
        let streams = run.streams.iter();
        let reads =
            streams.filter_map(|stream| stream.words.get(read - stream.start..)?.get(..LANES));
        let steps = run.link.tape.per_batch.len();
        self.prefetcher.aim(writes.chain(reads), steps);
    }

    /// Runs some instructions for one batch.
    fn execute(
        &mut self,
        instructions: &'a [Instruction],
        batch: Batch,
        targets: &mut [&mut [f32]],
    ) -> Result<(), TapeError> {
        let run = self.run;
        let level = run.link.tape.level;
        let texels = batch.texels;
        let blocks = texels.div_ceil(BLOCK) as u32;
        let mut call = Call {
            level,
            memory: self.memory,
            operands: &Operands::default(),
            planes: &[],
            blocks,
            column: batch.column,
            width: run.width,
        };
        let mut next = 0;
        while let Some(instruction) = instructions.get(next) {
            next += 1;
            self.prefetcher.step();
            match instruction {
                Instruction::Compute {
                    kernel,
                    operands,
                    planes,
                    cost,
                } => {
                    call.blocks = if operands.outputs[0].wide { blocks } else { 1 };
                    call.operands = operands;
                    if !planes.is_empty() {
                        call.planes = &run.planes[planes.clone()];
                    }
                    kernel(&call);
                    call.blocks = blocks;
                    self.loops.add_work(*cost);
                }
                Instruction::Guard { mask, end } => {
                    if !has_any_lane(&call, *mask) {
                        next = *end;
                    }
                    self.loops.add_work(1);
                }
                Instruction::Loop { lines } => self.loops.enter(lines),
                Instruction::Repeat { mask, start } => {
                    if has_any_lane(&call, *mask) {
                        run.check_stop()?;
                        self.loops.repeat()?;
                        next = start + 1;
                    } else {
                        self.loops.leave();
                    }
                }
                Instruction::Trap { mask, lines } => {
                    if has_any_lane(&call, *mask) {
                        let lines = lines.clone();
                        return Err(TapeError::PastReach { lines });
                    }
                }
                Instruction::Load { plane, value } => {
                    let source = match run.link.sources[*plane] {
                        Plane::Apart(words) => &words[batch.in_image..],
                        Plane::Rows(words) => &words[batch.in_image - run.first_row * run.width..],
                        Plane::Window(words, margin) => {
                            &words
                                [batch.in_image + margin * run.width - run.first_row * run.width..]
                        }
                        Plane::InTarget(target) => {
                            bytemuck::cast_slice(&targets[target][batch.in_band..])
                        }
                    };
                    let (words, past_the_row) = call.words(*value).split_at(texels);
                    dispatch!(level, _ => copy(source, words));
                    for word in past_the_row {
                        word.set(source[texels - 1]);
                    }
                    self.loops.add_work(TEXEL_COST);
                }
                Instruction::Store { plane, value } => {
                    let words = call.words(*value);
                    let target = &mut targets[*plane][batch.in_band..batch.in_band + texels];
                    if value.wide {
                        dispatch!(level, _ => store(words, target));
                    } else {
                        dispatch!(level, _ => target.fill(canonical(words[0].get())));
                    }
                }
            }
        }
        Ok(())
    }
}

/// Cuts a run of columns into pieces of at most this length.
fn pieces(run: &Range<usize>, length: usize) -> impl Iterator<Item = Range<usize>> + use<> {
    let end = run.end;
    let starts = run.clone().step_by(length);
    starts.map(move |start| start..end.min(start + length))
}

fn has_any_lane(call: &Call<'_>, mask: Operand) -> bool {
    let words = call.words(mask);
    dispatch!(call.level, _ => {
        // With no early exit inside a chunk, each is a few vector instructions.
        for chunk in words.chunks(8 * BLOCK) {
            let mut union = 0;
            for word in chunk {
                union |= word.get();
            }
            if union != 0 {
                return true;
            }
        }
        false
    })
}

#[inline(always)]
fn store(words: &[Cell<u32>], target: &mut [f32]) {
    for (texel, word) in target.iter_mut().zip(words) {
        *texel = canonical(word.get());
    }
}

/// Processors disagree about the sign and payload of the NaN that an operation makes, so only one
/// is ever stored.
#[inline(always)]
fn canonical(word: u32) -> f32 {
    const MAGNITUDE: u32 = 0x7fff_ffff;
    const QUIET_NAN: u32 = 0x7fc0_0000;
    let is_nan = word & MAGNITUDE > f32::INFINITY.to_bits();
    f32::from_bits(if is_nan { QUIET_NAN } else { word })
}
