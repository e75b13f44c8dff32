//! Branches and loops, in which lanes may go different ways.

use super::{Frame, Lowering, Result, expression::Value, too_deep};
use crate::tape::TapeError;
use crate::tape::graph::{Id, TRUE, ZERO};
use crate::tape::op::Op;
use naga::{Block, Expression, Handle, Statement, SwitchCase, SwitchValue};

/// The most steps of lowering to spend on unrolling one loop, and the point in a pass after which none is unrolled.
const UNROLL_STEPS: usize = 24_000;
const UNROLL_UNTIL: usize = 400_000;

pub(super) struct Loop<'a> {
    pub body: &'a Block,
    pub continuing: &'a Block,
    pub break_if: Option<Handle<Expression>>,
    pub span: naga::Span,
}

/// Somewhere that a statement can jump to the end of.
pub(super) enum Target {
    Function,
    Switch,
    /// If it is not unrolled, it has a variable for each cell that it changes, to hold what a lane leaves with.
    Loop(Vec<(usize, Id)>),
    Iteration,
}

/// Lanes that have jumped, and their cells at the time.
pub(super) struct Exit {
    target: usize,
    mask: Id,
    cells: Vec<Id>,
}

/// The state at the start of a guard.
struct Guard {
    mask: Id,
    exits: usize,
}

impl<'a> Lowering<'a> {
    pub(super) fn block(&mut self, frame: &mut Frame<'a>, block: &'a Block) -> Result<()> {
        self.nesting = self.nesting.checked_sub(1).ok_or_else(too_deep)?;
        let (mut guard, mut mask) = (None, self.mask);
        for (statement, &span) in block.span_iter() {
            // Once some lanes have left, the rest of the block may have none.
            if self.mask != mask {
                guard
                    .into_iter()
                    .for_each(|guard| self.close_guard(frame, guard));
                guard = Some(self.open_guard(frame));
                mask = self.mask;
            }
            if self.mask == ZERO {
                break;
            }
            self.steps += 1;
            self.statement(frame, statement, span)
                .map_err(|error| self.placed(error, span))?;
        }
        guard
            .into_iter()
            .for_each(|guard| self.close_guard(frame, guard));
        self.nesting += 1;
        Ok(())
    }

    fn placed(&self, error: TapeError, span: naga::Span) -> TapeError {
        match error {
            _ if error == too_deep() => error,
            TapeError::Unsupported {
                line: None,
                message,
            } => TapeError::Unsupported {
                line: self.shader.line(span),
                message,
            },
            _ => error,
        }
    }

    fn open_guard(&mut self, frame: &Frame<'a>) -> Guard {
        let active = self.graph.and(self.outer, self.mask);
        self.graph.open_guard(active);
        Guard {
            mask: self.mask,
            exits: frame.exits.len(),
        }
    }

    /// Masks that were computed in a guard are meaningless when it is skipped, so they are cut down to its own.
    fn close_guard(&mut self, frame: &mut Frame<'a>, guard: Guard) {
        if self.graph.close_guard() {
            self.mask = self.graph.and(guard.mask, self.mask);
            for exit in &mut frame.exits[guard.exits..] {
                exit.mask = self.graph.and(guard.mask, exit.mask);
            }
        }
    }

    /// Runs a block for the lanes of a mask.
    fn guarded(&mut self, frame: &mut Frame<'a>, mask: Id, block: &'a Block) -> Result<()> {
        self.mask = mask;
        if mask != ZERO && !block.is_empty() {
            let guard = self.open_guard(frame);
            self.block(frame, block)?;
            self.close_guard(frame, guard);
        }
        Ok(())
    }

    fn copy_cells(&mut self) -> Vec<Id> {
        self.steps += self.cells.len() / 32;
        self.cells.clone()
    }

    /// Takes the cells of another path in the lanes where a condition holds.
    fn merge(&mut self, condition: Id, cells: &[Id]) {
        for (cell, &other) in self
            .cells
            .iter_mut()
            .zip(cells)
            .filter(|(cell, other)| cell != other)
        {
            *cell = self.graph.select(condition, other, *cell);
            self.steps += 1;
        }
    }

    pub(super) fn branch(
        &mut self,
        frame: &mut Frame<'a>,
        condition: Id,
        yes: &'a Block,
        no: &'a Block,
    ) -> Result<()> {
        if let TRUE | ZERO = condition {
            return self.block(frame, if condition == TRUE { yes } else { no });
        }
        let (entry, exits, cells) = (self.mask, frame.exits.len(), self.copy_cells());
        let mask = self.graph.and(entry, condition);
        self.guarded(frame, mask, yes)?;
        let (yes_mask, yes_cells) = (self.mask, std::mem::replace(&mut self.cells, cells));
        let opposite = self.graph.not(condition);
        let mask = self.graph.and(entry, opposite);
        self.guarded(frame, mask, no)?;
        if self.mask == ZERO {
            self.cells = yes_cells;
        } else if yes_mask != ZERO {
            self.merge(condition, &yes_cells);
        }
        self.mask = if frame.exits.len() == exits {
            entry
        } else {
            self.graph.or(yes_mask, self.mask)
        };
        Ok(())
    }

    pub(super) fn switch(
        &mut self,
        frame: &mut Frame<'a>,
        selector: Id,
        cases: &'a [SwitchCase],
    ) -> Result<()> {
        let matches = cases.iter().map(|case| match case.value {
            SwitchValue::I32(value) => self.graph.with_word(Op::SameBits, selector, value as u32),
            SwitchValue::U32(value) => self.graph.with_word(Op::SameBits, selector, value),
            SwitchValue::Default => ZERO,
        });
        let matches: Vec<Id> = matches.collect();
        let matched = matches
            .iter()
            .fold(ZERO, |matched, &this| self.graph.or(matched, this));
        let (entry, exits, cells) = (self.mask, frame.exits.len(), self.copy_cells());
        frame.targets.push(Target::Switch);
        let mut chosen = ZERO;
        for (case, this) in cases.iter().zip(matches) {
            let this = if case.value == SwitchValue::Default {
                self.graph.not(matched)
            } else {
                this
            };
            chosen = self.graph.or(chosen, this);
            // In WGSL only the empty cases of a list of values fall through.
            if !case.fall_through {
                self.cells.clone_from(&cells);
                let mask = self.graph.and(entry, std::mem::replace(&mut chosen, ZERO));
                self.guarded(frame, mask, &case.body)?;
                self.leave(frame, |target| matches!(target, Target::Switch));
            }
        }
        self.join(frame, exits, entry);
        Ok(())
    }

    /// Sends the lanes that are here to the end of the innermost target of some kind.
    pub(super) fn leave(&mut self, frame: &mut Frame<'a>, is_target: impl Fn(&Target) -> bool) {
        let (target, mask) = (
            frame.targets.iter().rposition(is_target).unwrap_or(0),
            self.mask,
        );
        if mask == ZERO {
            return;
        }
        if let Target::Loop(variables) = &frame.targets[target] {
            variables
                .iter()
                .for_each(|&(cell, variable)| self.graph.assign(variable, self.cells[cell], mask));
            self.steps += variables.len();
        }
        frame.exits.push(Exit {
            target,
            mask,
            cells: self.copy_cells(),
        });
        self.mask = ZERO;
    }

    /// Lanes return from inside loops by breaking out of each in turn.
    pub(super) fn leave_function(&mut self, frame: &mut Frame<'a>) {
        self.cells[frame.result.start] = TRUE;
        self.leave(frame, |target| {
            matches!(target, Target::Function | Target::Loop(_))
        });
    }

    /// Ends the innermost target, which the lanes of `entry` entered when there were `exits` exits.
    pub(super) fn join(&mut self, frame: &mut Frame<'a>, exits: usize, entry: Id) {
        frame.targets.pop();
        let target = frame.targets.len();
        for exit in frame
            .exits
            .extract_if(exits.., |exit| exit.target == target)
        {
            if self.mask == ZERO {
                self.cells = exit.cells;
            } else {
                self.merge(exit.mask, &exit.cells);
            }
            self.mask = self.graph.or(self.mask, exit.mask);
        }
        if frame.exits.len() == exits && self.mask != ZERO {
            self.mask = entry;
        }
    }

    pub(super) fn repeat(&mut self, frame: &mut Frame<'a>, repeated: &Loop<'a>) -> Result<()> {
        let (entry, exits, cells) = (self.mask, frame.exits.len(), self.copy_cells());
        if self.unroll(frame, repeated)? {
            self.join(frame, exits, entry);
        } else {
            // Nothing reads the nodes of the attempt, so they are pruned.
            frame.targets.pop();
            frame.exits.truncate(exits);
            (self.mask, self.cells) = (entry, cells);
            self.real_loop(frame, repeated)?;
        }
        let returned = self.cells[frame.result.start];
        if returned != ZERO {
            let (mask, stayed) = (self.mask, self.graph.not(returned));
            self.mask = self.graph.and(mask, returned);
            self.leave_function(frame);
            self.mask = self.graph.and(mask, stayed);
            self.cells[frame.result.start] = ZERO;
        }
        Ok(())
    }

    /// Tells whether all lanes leave in the same iteration, and soon enough.
    fn unroll(&mut self, frame: &mut Frame<'a>, repeated: &Loop<'a>) -> Result<bool> {
        // A computed index costs as much as its whole array, so a loop near a large one is worth more effort.
        let effort = UNROLL_STEPS + 100 * self.cells.len();
        let (exits, limit) = (frame.exits.len(), UNROLL_UNTIL.min(self.steps + effort));
        frame.targets.push(Target::Loop(Vec::new()));
        while self.mask != ZERO && frame.exits.len() == exits && self.steps < limit {
            self.iteration(frame, repeated)?;
        }
        Ok(self.mask == ZERO)
    }

    fn iteration(&mut self, frame: &mut Frame<'a>, repeated: &Loop<'a>) -> Result<()> {
        let (entry, exits) = (self.mask, frame.exits.len());
        self.steps += 1;
        frame.targets.push(Target::Iteration);
        self.block(frame, repeated.body)?;
        self.join(frame, exits, entry);
        self.block(frame, repeated.continuing)?;
        if let Some(condition) = repeated.break_if.filter(|_| self.mask != ZERO) {
            let condition = self.data(frame, condition)?[0];
            let (mask, opposite) = (self.mask, self.graph.not(condition));
            self.mask = self.graph.and(mask, condition);
            self.leave(frame, |target| matches!(target, Target::Loop(_)));
            self.mask = self.graph.and(mask, opposite);
        }
        Ok(())
    }

    /// Lanes that have left keep computing, unheeded. So a counter stays the same for all lanes, and is cheap.
    fn real_loop(&mut self, frame: &mut Frame<'a>, repeated: &Loop<'a>) -> Result<()> {
        let changed = self.changed_cells(frame, repeated)?;
        let results: Vec<_> = changed
            .iter()
            .map(|&cell| (cell, self.graph.variable()))
            .collect();
        let (entry, outer, exits) = (self.mask, self.outer, frame.exits.len());
        self.outer = self.graph.and(outer, entry);
        self.mask = TRUE;
        let mut carried = Vec::new();
        for cell in changed.iter().map(Some).chain([None]) {
            let (variable, slot) = (
                self.graph.variable(),
                cell.map_or(&mut self.mask, |&cell| &mut self.cells[cell]),
            );
            self.graph
                .assign(variable, std::mem::replace(slot, variable), TRUE);
            carried.push(variable);
        }
        let spans = std::iter::once(&repeated.span).chain(self.calls.iter().rev());
        self.graph.open_loop(
            spans.filter_map(|&span| self.shader.line(span)).collect(),
            &carried,
        );
        frame.targets.push(Target::Loop(results.clone()));
        self.iteration(frame, repeated)?;
        frame.targets.pop();

        // Every exit is a break that has assigned its results. With none, the loop is an error even if unused.
        let ends = frame.exits.drain(exits..).count() > 0;
        if !ends {
            self.graph.require();
        }
        let next: Vec<Id> = changed
            .iter()
            .map(|&cell| self.cells[cell])
            .chain([self.mask])
            .collect();
        let again = self.graph.and(self.outer, self.mask);
        self.graph.close_loop(&carried, &next, again);
        results
            .into_iter()
            .for_each(|(cell, variable)| self.cells[cell] = variable);
        (self.mask, self.outer) = (entry, outer);
        self.steps += 4 * changed.len();
        Ok(())
    }

    /// Every cell that a loop's text might store to.
    fn changed_cells(&mut self, frame: &mut Frame<'a>, repeated: &Loop<'a>) -> Result<Vec<usize>> {
        let mut changed = vec![false; self.cells.len()];
        let mut pointers = Vec::new();
        let mut blocks = vec![repeated.body, repeated.continuing];
        while let Some(block) = blocks.pop() {
            self.steps += block.len();
            for statement in block {
                match statement {
                    Statement::Block(block) => blocks.push(block),
                    Statement::If { accept, reject, .. } => blocks.extend([accept, reject]),
                    Statement::Switch { cases, .. } => {
                        blocks.extend(cases.iter().map(|case| &case.body))
                    }
                    Statement::Loop {
                        body, continuing, ..
                    } => blocks.extend([body, continuing]),
                    Statement::Return { .. } => changed[frame.result.clone()].fill(true),
                    Statement::Store { pointer, .. } => pointers.push(*pointer),
                    Statement::Call {
                        function,
                        arguments,
                        ..
                    } => {
                        pointers.extend(
                            arguments
                                .iter()
                                .filter(|&&argument| self.is_pointer(frame, argument)),
                        );
                        for (handle, global) in self.shader.module.global_variables.iter() {
                            if self.shader.info[*function][handle]
                                .contains(naga::valid::GlobalUse::WRITE)
                                && let Value::Pointer(pointer) = &self.globals[handle.index()]
                            {
                                changed[pointer.cells(self.shader.type_sizes[global.ty.index()])]
                                    .fill(true);
                            }
                        }
                    }
                    _ => {}
                }
            }
        }
        for mut pointer in pointers {
            while let Expression::Access { base, .. } | Expression::AccessIndex { base, .. } =
                frame.function.expressions[pointer]
            {
                pointer = base;
            }
            let size = self.size(frame, pointer);
            changed[self.value(frame, pointer)?.pointer()?.cells(size)].fill(true);
        }
        Ok((0..changed.len()).filter(|&cell| changed[cell]).collect())
    }
}
