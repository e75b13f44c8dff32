//! Loops, which lanes may leave in different iterations. Read [`super::flow`] first.
//!
//! # Method
//!
//! A loop is first *unrolled*: its body is lowered again and again, until no lane is left. That
//! works if all lanes leave in the same iteration, and soon enough. Otherwise the attempt is
//! dropped, and the body is lowered once, as a loop that the machine repeats. Each cell that the
//! body may change then has two variables:
//!
//! - The *carried* one is its value at the start of an iteration. It is updated in every lane, even
//!   those that have left, so that a counter stays narrow.
//! - The *result* is its value after the loop. It is assigned at each `break`, under the mask of
//!   the lanes that break there. A lane leaves only once, so its result is never overwritten.
//!
//! The mask is carried too, and the loop repeats while any lane is active.
//!
//! A `return` in a loop sets the frame's `returned` cell, and acts as a `break`. After the loop,
//! the lanes in which that cell is set return again, and so on out to the end of the function.
//!
//! # Example
//!
//! `var i = 0; loop { if i >= n { break; } i++; }` becomes the following. On the right are three
//! iterations of a batch of two lanes, in which `n` is 0 and 2.
//!
//! ```text
//! i = 0, running = TRUE
//! Loop                                       i = 0    i = 1    i = 2
//!     leaving = running & (i >= n)           1 0      0 0      0 1
//!     result = Select(leaving, i, result)    0 ?      0 ?      0 2
//!     i = i + 1
//!     running = running & !(i >= n)          0 1      0 1      0 0
//! Repeat if any lane is in outer & running
//! ```

use super::flow::{Jump, LoopResult, Target, inner_blocks};
use super::value::Value;
use super::{Frame, Lowering, Result};
use crate::tape::graph::{Id, TRUE, ZERO};
use naga::valid::GlobalUse;
use naga::{Block, Expression, Function, Handle, Statement};

/// The most steps of lowering to spend on unrolling one loop.
const UNROLL_STEPS: usize = 24_000;
/// A computed index costs as much as its whole array, so a loop near a large one gets more steps.
const UNROLL_STEPS_PER_CELL: usize = 100;
/// After this many steps in a pass, no loop is unrolled.
const UNROLL_UNTIL: usize = 400_000;
/// The steps that it takes to give a cell its variables.
const STEPS_PER_CHANGED_CELL: usize = 4;

/// The parts of a loop statement.
pub(super) struct Loop<'a> {
    pub body: &'a Block,
    pub continuing: &'a Block,
    pub break_if: Option<Handle<Expression>>,
    pub span: naga::Span,
}

impl<'a> Lowering<'a> {
    pub(super) fn repeat(&mut self, frame: &mut Frame<'a>, repeated: &Loop<'a>) -> Result<()> {
        if !self.try_to_unroll(frame, repeated)? {
            self.machine_loop(frame, repeated)?;
        }
        let returned = self.cells[frame.returned];
        if returned != ZERO {
            self.jump_if(frame, returned, Jump::Return);
            self.cells[frame.returned] = ZERO;
        }
        Ok(())
    }

    /// Tells whether the loop was unrolled. If not, the mask, cells and exits are as they were.
    fn try_to_unroll(&mut self, frame: &mut Frame<'a>, repeated: &Loop<'a>) -> Result<bool> {
        let entry = self.entry(frame);
        let entry_cells = self.copy_cells();
        let effort = UNROLL_STEPS + UNROLL_STEPS_PER_CELL * self.cells.len();
        let last_step = UNROLL_UNTIL.min(self.effort + effort);

        frame.targets.push(Target::Loop(Vec::new()));
        while self.mask != ZERO && frame.exits.len() == entry.exits && self.effort < last_step {
            self.iteration(frame, repeated)?;
        }
        if self.mask == ZERO {
            self.join(frame, entry);
            return Ok(true);
        }

        // Nothing reads the nodes of the attempt, so they are pruned.
        frame.targets.pop();
        frame.exits.truncate(entry.exits);
        self.mask = entry.mask;
        self.cells = entry_cells;
        Ok(false)
    }

    fn iteration(&mut self, frame: &mut Frame<'a>, repeated: &Loop<'a>) -> Result<()> {
        let entry = self.entry(frame);
        self.effort += 1;
        frame.targets.push(Target::Iteration);
        self.block(frame, repeated.body)?;
        self.join(frame, entry);

        self.block(frame, repeated.continuing)?;
        if let Some(condition) = repeated.break_if
            && self.mask != ZERO
        {
            let condition = self.scalar(frame, condition)?;
            self.jump_if(frame, condition, Jump::Break);
        }
        Ok(())
    }

    /// Lowers the body once, for the machine to repeat.
    fn machine_loop(&mut self, frame: &mut Frame<'a>, repeated: &Loop<'a>) -> Result<()> {
        let entry = self.entry(frame);
        let entry_outer = self.outer;
        let changed = self.changed_cells(frame, repeated)?;
        let mut results = Vec::new();
        for &cell in &changed {
            let variable = self.graph.variable();
            results.push(LoopResult { cell, variable });
        }

        // Move the changed cells, and then the mask, into carried variables.
        self.outer = self.graph.and(entry_outer, entry.mask);
        for &cell in &changed {
            self.cells[cell] = self.carry(self.cells[cell]);
        }
        self.mask = self.carry(TRUE);
        let carried = self.loop_state(&changed);

        self.graph
            .open_loop(self.lines_to_blame(repeated), &carried);
        frame.targets.push(Target::Loop(results.clone()));
        self.iteration(frame, repeated)?;
        frame.targets.pop();

        // Every exit has assigned its results. With none, the loop is an error even if unused.
        if frame.exits.len() == entry.exits {
            self.graph.require();
        }
        frame.exits.truncate(entry.exits);
        let next = self.loop_state(&changed);
        let again = self.graph.and(self.outer, self.mask);
        self.graph.close_loop(&carried, &next, again);

        // All the lanes that entered go on, each with what it left with.
        for LoopResult { cell, variable } in results {
            self.cells[cell] = variable;
        }
        self.mask = entry.mask;
        self.outer = entry_outer;
        self.effort += STEPS_PER_CHANGED_CELL * changed.len();
        Ok(())
    }

    /// A variable that starts with this value in every lane.
    fn carry(&mut self, initial: Id) -> Id {
        let variable = self.graph.variable();
        self.graph.assign(variable, initial, TRUE);
        variable
    }

    /// What passes from one iteration to the next: the changed cells, and then the mask.
    fn loop_state(&self, changed: &[usize]) -> Vec<Id> {
        let cells = changed.iter().map(|&cell| self.cells[cell]);
        cells.chain([self.mask]).collect()
    }

    /// The line of a loop, and then that of each call around it.
    fn lines_to_blame(&self, repeated: &Loop<'a>) -> Vec<u32> {
        let spans = std::iter::once(&repeated.span).chain(self.calls.iter().rev());
        spans.filter_map(|&span| self.shader.line(span)).collect()
    }

    /// Every cell that a loop's text might store to.
    fn changed_cells(&mut self, frame: &mut Frame<'a>, repeated: &Loop<'a>) -> Result<Vec<usize>> {
        let mut changed = vec![false; self.cells.len()];
        let mut pointers = Vec::new();
        let mut blocks = vec![repeated.body, repeated.continuing];
        while let Some(block) = blocks.pop() {
            self.effort += block.len();
            for statement in block {
                match statement {
                    Statement::Return { .. } => {
                        changed[frame.returned] = true;
                        changed[frame.result.clone()].fill(true);
                    }
                    Statement::Store { pointer, .. } => pointers.push(*pointer),
                    Statement::Call {
                        function,
                        arguments,
                        ..
                    } => {
                        let is_pointer = |&&argument: &&_| self.is_pointer(frame, argument);
                        pointers.extend(arguments.iter().filter(is_pointer));
                        self.mark_written_globals(*function, &mut changed);
                    }
                    _ => blocks.extend(inner_blocks(statement)),
                }
            }
        }

        // An index is not known yet, so a store to a part counts as one to the whole variable.
        for mut pointer in pointers {
            while let Expression::Access { base, .. } | Expression::AccessIndex { base, .. } =
                frame.function.expressions[pointer]
            {
                pointer = base;
            }
            let size = self.size(frame, pointer);
            let variable = self.value(frame, pointer)?;
            changed[variable.pointer()?.cells(size)].fill(true);
        }
        Ok((0..changed.len()).filter(|&cell| changed[cell]).collect())
    }

    fn mark_written_globals(&self, callee: Handle<Function>, changed: &mut [bool]) {
        for (handle, global) in self.shader.module.global_variables.iter() {
            if self.shader.info[callee][handle].contains(GlobalUse::WRITE)
                && let Value::Pointer(pointer) = &self.globals[handle.index()]
            {
                changed[pointer.cells(self.shader.size_of(global.ty))].fill(true);
            }
        }
    }
}
