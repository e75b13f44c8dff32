//! Shares what a noise works out for a batch with the batches below it, for as long as they lie in
//! the same cells.
//!
//! A memo is a header of one block, and then [`VALUES`] blocks for each block of the batch. The
//! header holds the last batch's column and height, whether the height moves slowly, and the *key*:
//! everything that the values were computed from. They are reused only if the key is the same.

use super::{BLOCK, Call, lanes::Lanes};
use fearless_simd::Simd;
use std::cell::Cell;

/// How many values a memo holds for each lane.
pub(crate) const VALUES: usize = 9;
/// If a row moves further than this through a cell, writing a memo costs more than reading it
/// saves.
const LONGEST_STEP: f32 = 0.5;

/// The words of an instruction's memo, for batches of this many lanes.
pub(crate) const fn words(lanes: usize) -> usize {
    BLOCK + VALUES * lanes
}

/// The memo of an instruction whose first input depends on the column alone, whose second is a
/// height in cells, and whose others are the same in every lane.
pub(super) struct Memo<'a> {
    /// Whether it already holds this batch's values. If not, they must all be written.
    pub is_ready: bool,
    blocks: std::slice::Iter<'a, [[Cell<u32>; BLOCK]; VALUES]>,
}

impl<'a> Memo<'a> {
    /// `None` if the instruction has no memo, or would not gain by it.
    #[inline(always)]
    pub(super) fn of<const INPUTS: usize>(call: &Call<'a>) -> Option<Self> {
        let (header, values) = call.memory[call.operands.memo? as usize..].split_at(BLOCK);
        let [last_column, last_height, is_slow, key @ ..] = header else {
            return None;
        };
        // The column stands for the first input. Adding 1 keeps it from matching a zeroed memory.
        let mut inputs = [call.column as u32 + 1; INPUTS];
        for (input, word) in inputs.iter_mut().enumerate().skip(1) {
            *word = call.scalar(input);
        }

        // The step from the row above can be measured only within one strip.
        let height = f32::from_bits(inputs[1]);
        let above = f32::from_bits(last_height.replace(inputs[1]));
        if last_column.replace(inputs[0]) == inputs[0] {
            is_slow.set(((height - above).abs() <= LONGEST_STEP).into());
        }
        if is_slow.get() == 0 {
            return None;
        }

        // Only the row of cells counts, not the height within it.
        inputs[1] = height.floor().to_bits();
        let mut changes = 0;
        for (old, new) in key.iter().zip(inputs) {
            changes |= old.replace(new) ^ new;
        }
        Some(Self {
            is_ready: changes == 0,
            blocks: values.as_chunks().0.as_chunks().0[..call.blocks as usize].iter(),
        })
    }

    /// The next block's values.
    #[inline(always)]
    pub(super) fn read<S: Simd>(&mut self, simd: S) -> [Lanes<S>; VALUES] {
        let mut values = [Lanes::splat(simd, 0); VALUES];
        if let Some(block) = self.blocks.next() {
            for (value, cells) in values.iter_mut().zip(block) {
                *value = Lanes::from_cells(simd, cells);
            }
        }
        values
    }

    /// Sets the next block's values.
    #[inline(always)]
    pub(super) fn write<S: Simd>(&mut self, values: &[Lanes<S>; VALUES]) {
        if let Some(block) = self.blocks.next() {
            for (value, cells) in values.iter().zip(block) {
                value.to_cells(cells);
            }
        }
    }
}
