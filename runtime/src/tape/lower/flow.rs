//! Masks: how the lanes of one batch go different ways through the same instructions.
//!
//! # Method
//!
//! A *mask* is a node that is all ones in some lanes and zero in the others. Lowering follows each
//! path through the program in turn, with two things in hand:
//!
//! - `mask`, the lanes that are on this path, and
//! - `cells`, the node that each variable holds on this path.
//!
//! Operations are not masked: every lane computes every path. Nor are assignments, which only make
//! a cell name another node. The lanes are told apart where paths *meet*, by a `Select` for each
//! cell in which the paths differ.
//!
//! - An **`if`** lowers each side from the same cells, and selects by its condition. If that is a
//!   constant, only one side is lowered.
//! - A **jump** (`break`, `continue` or `return`) saves the mask and the cells as an [`Exit`], and
//!   leaves no lane on the path. At the end of its [`Target`], `join` takes those lanes back, and
//!   selects by their mask. Each case of a `switch` ends with a jump.
//! - A **loop** is unrolled, or keeps its mask and cells in variables: see [`super::loops`].
//! - A **guard** skips a path at run time if no lane of the batch is on it. One goes around each
//!   side of an `if`, each case, and whatever follows a statement at which lanes may have jumped.
//!
//! # Example
//!
//! Take a batch of three lanes, in which `x` is -1, 1 and 3. Write `n` for the node `x < 0.0` and
//! `b` for `x > 2.0`. After each line, the state is:
//!
//! ```text
//!                    mask     its lanes   cell `a`          exits
//! var a = 1.0;       TRUE     1 1 1       1
//! if x < 0.0 {       n        1 0 0       1
//!     return 0.0;    ZERO     0 0 0                         n returns 0
//! }                  !n       0 1 1       1
//! if x > 2.0 {       !n & b   0 0 1       1
//!     a = x;         !n & b   0 0 1       x
//! }                  !n       0 1 1       Select(b, x, 1)
//! return a;          ZERO     0 0 0                         also, !n returns Select(b, x, 1)
//! ```
//!
//! At the end of the function `join` merges the two exits into `Select(!n, Select(b, x, 1), 0)`,
//! which is 0, 1 and 3.
//!
//! # Invariants
//!
//! 1. The *active* lanes are `outer & mask`. A call, or a loop that is not unrolled, moves `mask`
//!    into `outer` and starts again from `TRUE`. So a helper's own control flow can stay constant,
//!    or narrow, when only some lanes call it.
//! 2. A cell is right in the active lanes, and may hold anything in the others. A mask is right in
//!    the lanes of `outer`, and may hold anything in the others.
//! 3. Each lane of `outer` is on one path: this one, a side of an `if` or a case that is waiting,
//!    or an exit. So exits can be merged in any order.
//! 4. Skipping a guard spoils only what was computed inside it. For cells that is harmless, as no
//!    lane was active. Masks must stay right, so `close_guard` ands them with the mask on entry.

use super::{Frame, Lowering, Result};
use crate::tape::TapeError;
use crate::tape::graph::{Id, TRUE, ZERO};
use crate::tape::op::Op;
use naga::{Block, Statement, SwitchCase, SwitchValue};

/// Copying this many cells counts as one step of lowering.
const CELLS_COPIED_PER_STEP: usize = 32;

/// Something that a statement can jump to the end of.
pub(super) enum Target {
    Function,
    Switch,
    /// If it is not unrolled, it has a result for each cell that it changes.
    Loop(Vec<LoopResult>),
    /// The body of a loop, before its `continuing` block.
    Iteration,
}

/// The variable that keeps what each lane had in a cell when it left a loop.
#[derive(Clone, Copy)]
pub(super) struct LoopResult {
    pub cell: usize,
    pub variable: Id,
}

#[derive(Clone, Copy)]
pub(super) enum Jump {
    Break,
    Continue,
    Return,
}

impl Jump {
    fn stops_at(self, target: &Target) -> bool {
        match self {
            Self::Break => matches!(target, Target::Switch | Target::Loop(_)),
            Self::Continue => matches!(target, Target::Iteration),
            // Lanes return from inside loops by breaking out of each in turn.
            Self::Return => matches!(target, Target::Function | Target::Loop(_)),
        }
    }
}

/// Lanes that have jumped, and their cells at the time.
pub(super) struct Exit {
    /// A position in the frame's targets.
    target: usize,
    mask: Id,
    cells: Vec<Id>,
}

/// The state on entering a branch, a target or a guard.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub mask: Id,
    /// How many exits the frame had. Any after these were taken inside.
    pub exits: usize,
}

impl<'a> Lowering<'a> {
    pub(super) fn block(&mut self, frame: &mut Frame<'a>, block: &'a Block) -> Result<()> {
        let mut guard = None;
        let mut guarded_mask = self.mask;
        for (statement, &span) in block.span_iter() {
            // Once some lanes have jumped, the rest of the block may have none.
            if self.mask != guarded_mask {
                if let Some(guard) = guard {
                    self.close_guard(frame, guard);
                }
                guard = Some(self.open_guard(frame));
                guarded_mask = self.mask;
            }
            if self.mask == ZERO {
                break;
            }
            self.effort += 1;
            self.statement(frame, statement, span)
                .map_err(|error| self.with_line(error, span))?;
        }
        if let Some(guard) = guard {
            self.close_guard(frame, guard);
        }
        Ok(())
    }

    /// Gives an error the line of a span, unless it has one from further in.
    fn with_line(&self, mut error: TapeError, span: naga::Span) -> TapeError {
        if let TapeError::Unsupported { line, .. } = &mut error {
            *line = line.or_else(|| self.shader.line(span));
        }
        error
    }

    pub(super) fn branch(
        &mut self,
        frame: &mut Frame<'a>,
        condition: Id,
        yes: &'a Block,
        no: &'a Block,
    ) -> Result<()> {
        match condition {
            TRUE => return self.block(frame, yes),
            ZERO => return self.block(frame, no),
            _ => {}
        }
        let entry = self.entry(frame);
        let entry_cells = self.copy_cells();

        self.mask = self.graph.and(entry.mask, condition);
        self.guarded(frame, yes)?;
        let yes_mask = self.mask;
        let yes_cells = std::mem::replace(&mut self.cells, entry_cells);

        let opposite = self.graph.not(condition);
        self.mask = self.graph.and(entry.mask, opposite);
        self.guarded(frame, no)?;
        let no_mask = self.mask;

        // The sides meet. One from which every lane has jumped has nothing to give.
        if no_mask == ZERO {
            self.cells = yes_cells;
        } else if yes_mask != ZERO {
            self.merge(condition, &yes_cells);
        }
        self.mask = if frame.exits.len() == entry.exits {
            entry.mask
        } else {
            self.graph.or(yes_mask, no_mask)
        };
        Ok(())
    }

    pub(super) fn switch(
        &mut self,
        frame: &mut Frame<'a>,
        selector: Id,
        cases: &'a [SwitchCase],
    ) -> Result<()> {
        // Find the lanes that have each case's value, and those that have any.
        let mut has_value = Vec::new();
        for case in cases {
            has_value.push(match case.value {
                SwitchValue::I32(word) => self.graph.with_word(Op::SameBits, selector, word as u32),
                SwitchValue::U32(word) => self.graph.with_word(Op::SameBits, selector, word),
                SwitchValue::Default => ZERO,
            });
        }
        let mut has_any_value = ZERO;
        for &lanes in &has_value {
            has_any_value = self.graph.or(has_any_value, lanes);
        }

        let entry = self.entry(frame);
        let entry_cells = self.copy_cells();
        frame.targets.push(Target::Switch);
        let mut chosen = ZERO;
        for (case, has_value) in cases.iter().zip(has_value) {
            let lanes = match case.value {
                SwitchValue::Default => self.graph.not(has_any_value),
                _ => has_value,
            };
            chosen = self.graph.or(chosen, lanes);
            // In WGSL only the empty cases of a list of values fall through.
            if case.fall_through {
                continue;
            }
            self.cells.clone_from(&entry_cells);
            self.mask = self.graph.and(entry.mask, chosen);
            self.guarded(frame, &case.body)?;
            self.jump(frame, Jump::Break);
            chosen = ZERO;
        }
        self.join(frame, entry);
        Ok(())
    }

    /// Sends the lanes on this path to the end of the innermost target that the jump stops at.
    pub(super) fn jump(&mut self, frame: &mut Frame<'a>, jump: Jump) {
        if let Jump::Return = jump {
            self.cells[frame.returned] = TRUE;
        }
        if self.mask == ZERO {
            return;
        }
        let mut targets = frame.targets.iter();
        let target = targets.rposition(|target| jump.stops_at(target));
        let target = target.unwrap_or(0);
        if let Target::Loop(results) = &frame.targets[target] {
            for &LoopResult { cell, variable } in results {
                self.graph.assign(variable, self.cells[cell], self.mask);
            }
            self.effort += results.len();
        }
        frame.exits.push(Exit {
            target,
            mask: self.mask,
            cells: self.copy_cells(),
        });
        self.mask = ZERO;
    }

    /// Sends the lanes in which a condition holds on a jump. The others stay on this path.
    pub(super) fn jump_if(&mut self, frame: &mut Frame<'a>, condition: Id, jump: Jump) {
        let before = self.mask;
        let opposite = self.graph.not(condition);
        self.mask = self.graph.and(before, condition);
        self.jump(frame, jump);
        self.mask = self.graph.and(before, opposite);
    }

    /// Ends the innermost target, and takes back the lanes that jumped there.
    pub(super) fn join(&mut self, frame: &mut Frame<'a>, entry: Entry) {
        frame.targets.pop();
        let target = frame.targets.len();
        let arrives = |exit: &mut Exit| exit.target == target;
        for exit in frame.exits.extract_if(entry.exits.., arrives) {
            if self.mask == ZERO {
                self.cells = exit.cells;
            } else {
                self.merge(exit.mask, &exit.cells);
            }
            self.mask = self.graph.or(self.mask, exit.mask);
        }
        // If no lane jumped further, all are back, and the mask on entry says so more cheaply.
        if frame.exits.len() == entry.exits && self.mask != ZERO {
            self.mask = entry.mask;
        }
    }

    /// Takes the cells of another path in the lanes where a condition holds.
    fn merge(&mut self, condition: Id, other_cells: &[Id]) {
        for (cell, &other) in self.cells.iter_mut().zip(other_cells) {
            if *cell != other {
                *cell = self.graph.select(condition, other, *cell);
                self.effort += 1;
            }
        }
    }

    /// Lowers a block so that a batch with no active lane can skip it.
    fn guarded(&mut self, frame: &mut Frame<'a>, block: &'a Block) -> Result<()> {
        if self.mask != ZERO && !block.is_empty() {
            let guard = self.open_guard(frame);
            self.block(frame, block)?;
            self.close_guard(frame, guard);
        }
        Ok(())
    }

    fn open_guard(&mut self, frame: &Frame<'a>) -> Entry {
        let active = self.graph.and(self.outer, self.mask);
        self.graph.open_guard(active);
        self.entry(frame)
    }

    /// A mask that was computed in a guard holds anything if that is skipped. The mask on entry was
    /// then empty, so anding the two gives the right answer either way.
    fn close_guard(&mut self, frame: &mut Frame<'a>, entry: Entry) {
        let may_be_skipped = self.graph.close_guard();
        if may_be_skipped {
            self.mask = self.graph.and(entry.mask, self.mask);
            for exit in &mut frame.exits[entry.exits..] {
                exit.mask = self.graph.and(entry.mask, exit.mask);
            }
        }
    }

    pub(super) fn entry(&self, frame: &Frame<'a>) -> Entry {
        Entry {
            mask: self.mask,
            exits: frame.exits.len(),
        }
    }

    pub(super) fn copy_cells(&mut self) -> Vec<Id> {
        self.effort += self.cells.len() / CELLS_COPIED_PER_STEP;
        self.cells.clone()
    }
}

/// The blocks that lie directly in a statement.
pub(in crate::tape) fn inner_blocks(statement: &Statement) -> Vec<&Block> {
    match statement {
        Statement::Block(block) => vec![block],
        Statement::If { accept, reject, .. } => vec![accept, reject],
        Statement::Switch { cases, .. } => cases.iter().map(|case| &case.body).collect(),
        Statement::Loop {
            body, continuing, ..
        } => vec![body, continuing],
        _ => Vec::new(),
    }
}
