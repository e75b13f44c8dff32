//! Turns a graph into a tape, reusing registers so that a batch stays in the processor's cache.
//!
//! # Method
//!
//! Each worker has one array of words, and an operand is an offset into it. There are three sizes:
//!
//! | Value | Words | Kept |
//! |---|---|---|
//! | A constant, or the row | one block | for the whole pass (*pinned*) |
//! | A column value | one for each column of the image | for the whole pass (*pinned*) |
//! | Any other | a batch if it is wide, and else one block | in a *register*, until its last read |
//!
//! Registers are given out by a linear scan. [`last_reads`] finds the item at which each value
//! dies. One walk over the items then gives each new value the register of its size that was freed
//! last, which is the likeliest to be in cache, or else grows the array. Nothing is ever spilled.
//!
//! # Invariants
//!
//! - A value from before a loop that is read in it lives until that loop ends, since the next
//!   iteration reads it again.
//! - An output may share a register with an input that dies at the same instruction. So a kernel
//!   must read a block of lanes before it writes that block.
//! - Guards do not affect lifetimes. A value from a skipped guard is whatever its register last
//!   held, and lowering makes sure that no lane's result depends on that.

use super::graph::{Assignment, Graph, Id, Item, Kind, ROW, RegionId, RegionKind, TRUE};
use super::machine::{Instruction, LANES, Tape};
use super::op::Op;
use super::prune::{self, Needed};
use super::simd::{BLOCK, Operand, Operands, memo};
use super::table::Table;
use std::ops::Range;

/// The most values that are kept for each column. With more, a strip of them would not fit the
/// second-level cache.
const MAX_COLUMN_VALUES: usize = 128;
/// The most instructions that get a memo, for the same reason.
const MAX_MEMOS: usize = 16;
/// A narrow instruction takes about this many times less time than a wide one.
const NARROW_SAVING: u32 = 8;

pub(super) fn allocate(mut graph: Graph) -> Tape {
    // Find what is needed, and how often.
    let stored = stored_values(&graph);
    let required = graph.required_regions();
    let wide = prune::wide_nodes(&graph);
    let mut needed = Needed::find(&graph, &stored, &required, &[]);
    prune::merge(&mut graph, &mut needed, &wide);
    let columns = prune::column_values(&graph, &needed, MAX_COLUMN_VALUES);

    // Lay out what lasts for the whole pass.
    let mut allocator = Allocator::new(&graph, wide);
    let row = allocator.pin(ROW, BLOCK);
    let mut constants = Vec::new();
    for id in graph.nodes.ids() {
        if let Some(word) = graph.constant(id)
            && needed.has(id)
        {
            constants.push((allocator.pin(id, BLOCK), word));
        }
    }
    let row_words = (graph.size[0] as usize).next_multiple_of(BLOCK) + BLOCK;
    for &id in &columns {
        allocator.pin(id, row_words);
    }

    let per_column = allocator.instructions(&column_items(&graph, &columns));
    let per_batch = allocator.instructions(&batch_items(&graph, &stored, &required, &columns));
    Tape {
        size: graph.size,
        level: graph.level,
        words: allocator.words,
        row,
        constants,
        per_column,
        per_batch,
        tables: graph.tables,
    }
}

fn stored_values(graph: &Graph) -> Vec<Id> {
    let stored = graph.items().iter().filter_map(|item| match *item {
        Item::Store { value, .. } => Some(value),
        _ => None,
    });
    stored.collect()
}

/// The items that compute the column values.
fn column_items(graph: &Graph, columns: &[Id]) -> Vec<Item> {
    let needed = Needed::find(graph, columns, &[], &[]);
    let is_needed = |item: &Item| matches!(*item, Item::Define(id) if needed.has(id));
    graph.items().iter().copied().filter(is_needed).collect()
}

/// The items that each batch runs, given the column values.
fn batch_items(graph: &Graph, stored: &[Id], required: &[RegionId], columns: &[Id]) -> Vec<Item> {
    let needed = Needed::find(graph, stored, required, columns);
    let is_needed = |item: &Item| match *item {
        Item::Define(id) => needed.has(id) && columns.binary_search(&id).is_err(),
        Item::Assign(assignment) => needed.has(assignment.variable),
        Item::Enter(region) | Item::Leave(region) => needed.has_region(region),
        Item::Store { .. } => true,
    };
    graph.items().iter().copied().filter(is_needed).collect()
}

/// The positions of the item that defines a value, and of the last item that needs it.
#[derive(Clone, Copy)]
struct Life {
    birth: usize,
    death: usize,
}

/// For each item, the values that nothing after it reads.
fn last_reads(graph: &Graph, items: &[Item]) -> Vec<Vec<Id>> {
    let mut region_ends = graph.regions.map(|_| 0);
    for (position, item) in items.iter().enumerate() {
        if let Item::Leave(region) = *item {
            region_ends[region] = position;
        }
    }

    let mut lives = graph.nodes.map(|_| None::<Life>);
    // From the `Enter` to the `Leave` of each loop around the item in hand, outermost first.
    let mut loops = Vec::<Range<usize>>::new();
    for (position, &item) in items.iter().enumerate() {
        let mut read = |ids: &[Id]| {
            for &id in ids {
                // A value that none of these items defines is pinned.
                let Some(life) = &mut lives[id] else {
                    continue;
                };
                let entered_since = loops.iter().find(|span| span.start > life.birth);
                let needed_until = entered_since.map_or(position, |span| span.end);
                life.death = life.death.max(needed_until);
            }
        };
        match item {
            Item::Define(id) => {
                read(&graph.nodes[id].inputs);
                for output in graph.with_further_outputs(id) {
                    lives[output] = Some(Life {
                        birth: position,
                        death: position,
                    });
                }
            }
            Item::Assign(assignment) => {
                read(&[assignment.variable, assignment.value, assignment.mask]);
            }
            Item::Store { value, .. } => read(&[value]),
            // A loop reads its mask at its end, and a guard at its start.
            Item::Enter(region) if graph.regions[region].is_loop() => {
                loops.push(position..region_ends[region]);
            }
            Item::Leave(region) if graph.regions[region].is_loop() => {
                read(&[graph.regions[region].mask]);
                loops.pop();
            }
            Item::Enter(region) => read(&[graph.regions[region].mask]),
            Item::Leave(_) => {}
        }
    }

    let mut dying = vec![Vec::new(); items.len()];
    for id in lives.ids() {
        if let Some(life) = lives[id] {
            dying[life.death].push(id);
        }
    }
    dying
}

/// Lays out one worker's memory.
struct Allocator<'a> {
    graph: &'a Graph,
    wide: Table<Id, bool>,
    /// Where each value lies, while it is live.
    operands: Table<Id, Option<Operand>>,
    pinned: Table<Id, bool>,
    /// The offsets of unused registers, the most recently used last.
    free_narrow: Vec<u32>,
    free_wide: Vec<u32>,
    /// The length of the memory so far.
    words: usize,
    memos: usize,
}

impl<'a> Allocator<'a> {
    fn new(graph: &'a Graph, wide: Table<Id, bool>) -> Self {
        Self {
            graph,
            wide,
            operands: graph.nodes.map(|_| None),
            pinned: graph.nodes.map(|_| false),
            free_narrow: Vec::new(),
            free_wide: Vec::new(),
            words: 0,
            memos: 0,
        }
    }

    /// Adds to the memory, and gives the offset of the new words.
    fn grow(&mut self, words: usize) -> u32 {
        let offset = self.words as u32;
        self.words += words;
        offset
    }

    /// Gives a value words of its own for the whole pass, and tells their offset.
    fn pin(&mut self, id: Id, words: usize) -> usize {
        let offset = self.grow(words);
        let wide = self.wide[id];
        // Only column values are both pinned and wide.
        let column_mask = if wide { u32::MAX } else { 0 };
        self.operands[id] = Some(Operand {
            offset,
            wide,
            column_mask,
        });
        self.pinned[id] = true;
        offset as usize
    }

    fn free_registers(&mut self, wide: bool) -> &mut Vec<u32> {
        if wide {
            &mut self.free_wide
        } else {
            &mut self.free_narrow
        }
    }

    /// Where a value lies. The first to ask gives it a register.
    fn operand(&mut self, id: Id) -> Operand {
        if let Some(operand) = self.operands[id] {
            return operand;
        }
        let wide = self.wide[id];
        let offset = match self.free_registers(wide).pop() {
            Some(offset) => offset,
            None => self.grow(if wide { LANES } else { BLOCK }),
        };
        let operand = Operand {
            offset,
            wide,
            column_mask: 0,
        };
        self.operands[id] = Some(operand);
        operand
    }

    /// Frees a value's register, if it still has one.
    fn release(&mut self, id: Id) {
        if !self.pinned[id]
            && let Some(operand) = self.operands[id].take()
        {
            self.free_registers(operand.wide).push(operand.offset);
        }
    }

    fn instructions(&mut self, items: &[Item]) -> Vec<Instruction> {
        let graph = self.graph;
        let mut tape = Vec::with_capacity(items.len());
        // The position on the tape of each region's first instruction.
        let mut starts = graph.regions.map(|_| 0);
        for (&item, dying) in items.iter().zip(last_reads(graph, items)) {
            match item {
                Item::Define(id) => match graph.nodes[id].kind {
                    Kind::Op(op) => {
                        tape.push(self.compute(op, &graph.nodes[id].inputs, id, &dying));
                    }
                    Kind::Texel(plane) => {
                        let value = self.operand(id);
                        tape.push(Instruction::Load { plane, value });
                    }
                    // A variable needs a register, but no instruction until it is assigned.
                    _ => {
                        self.operand(id);
                    }
                },
                Item::Assign(assignment) => tape.push(self.assign(assignment)),
                Item::Store { plane, value } => {
                    let value = self.operand(value);
                    tape.push(Instruction::Store { plane, value });
                }
                Item::Enter(region) => {
                    starts[region] = tape.len();
                    tape.push(self.enter(region));
                }
                Item::Leave(region) => self.leave(region, starts[region], &mut tape),
            }
            for id in dying {
                self.release(id);
            }
        }
        tape
    }

    fn enter(&mut self, region: RegionId) -> Instruction {
        let region = &self.graph.regions[region];
        match &region.kind {
            RegionKind::Loop { lines } => Instruction::Loop {
                lines: lines.clone(),
            },
            RegionKind::Trap { lines } => Instruction::Trap {
                mask: self.operand(region.mask),
                lines: lines.clone(),
            },
            _ => Instruction::Guard {
                mask: self.operand(region.mask),
                // `leave` fills this in.
                end: 0,
            },
        }
    }

    /// Ends the region that began at position `start` on the tape.
    fn leave(&mut self, region: RegionId, start: usize, tape: &mut Vec<Instruction>) {
        let length = tape.len();
        match &mut tape[start] {
            Instruction::Guard { end, .. } => *end = length,
            Instruction::Loop { .. } => {
                let mask = self.operand(self.graph.regions[region].mask);
                tape.push(Instruction::Repeat { mask, start });
            }
            _ => {}
        }
    }

    fn assign(&mut self, assignment: Assignment) -> Instruction {
        let Assignment {
            variable,
            value,
            mask,
            ..
        } = assignment;
        if mask == TRUE {
            self.compute(Op::Copy, &[value], variable, &[])
        } else {
            self.compute(Op::Select, &[mask, value, variable], variable, &[])
        }
    }

    /// Outputs may take over the registers of the inputs that are among the `dying`.
    fn compute(&mut self, op: Op, inputs: &[Id], first_output: Id, dying: &[Id]) -> Instruction {
        let mut operands = Operands::default();
        for (operand, &input) in operands.inputs.iter_mut().zip(inputs) {
            *operand = self.operand(input);
        }
        operands.memo = self.memo(op, &operands.inputs[..inputs.len()]);

        for &input in inputs {
            if dying.contains(&input) {
                self.release(input);
            }
        }
        let outputs = self.graph.with_further_outputs(first_output);
        for (operand, output) in operands.outputs.iter_mut().zip(outputs) {
            *operand = self.operand(output);
        }

        let cost = if operands.outputs[0].wide {
            op.cost()
        } else {
            op.cost().div_ceil(NARROW_SAVING)
        };
        Instruction::Compute {
            kernel: op.kernel(),
            operands,
            planes: op.source().unwrap_or_default().planes(),
            cost,
        }
    }

    /// The offset of a new memo, for a noise whose first input is a column value and whose other
    /// inputs are narrow.
    fn memo(&mut self, op: Op, inputs: &[Operand]) -> Option<u32> {
        let (across, others) = inputs.split_first()?;
        let suits = across.column_mask != 0 && others.iter().all(|other| !other.wide);
        if !suits || !op.has_use_for_memo() || self.memos == MAX_MEMOS {
            return None;
        }
        self.memos += 1;
        Some(self.grow(memo::words(LANES)))
    }
}
