//! How a kernel reaches its operands.
#![allow(
    unsafe_code,
    reason = "a bounds check per block would double the cost of a cheap instruction"
)]

use super::lanes::Lanes;
use fearless_simd::{Level, Simd, SimdBase};
use std::cell::Cell;

/// Lanes are run in whole blocks of this many, which is the widest vector of any level.
pub(crate) const BLOCK: usize = 16;
pub(crate) const MAX_INPUTS: usize = 8;
pub(crate) const MAX_OUTPUTS: usize = 4;

/// The code of an instruction.
pub(crate) type Kernel = fn(&Call<'_>);

/// Where a value lies in a thread's memory.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Operand {
    pub offset: u32,
    /// Whether it has a word for each lane. If not, it is one block of equal words, which is read
    /// again and again.
    pub wide: bool,
    /// All ones if it has a word for each column of the image, so that a batch starts part of the
    /// way along.
    pub column_mask: u32,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Operands {
    pub inputs: [Operand; MAX_INPUTS],
    pub outputs: [Operand; MAX_OUTPUTS],
    /// The offset of its [memo](super::memo), if it has one.
    pub memo: Option<u32>,
}

/// One instruction applied to one batch.
pub(crate) struct Call<'a> {
    pub level: Level,
    pub memory: &'a [Cell<u32>],
    pub operands: &'a Operands,
    /// The mip levels of the channel that it fetches from, if it fetches.
    pub planes: &'a [&'a [u32]],
    /// The number of blocks to compute.
    pub blocks: u32,
    /// The column of the first lane.
    pub column: usize,
    /// The width of the pass. Lanes beyond it repeat the last column, so that they loop no longer
    /// than a real texel.
    pub width: usize,
}

impl<'a> Call<'a> {
    /// The words of an operand in this batch.
    #[inline(always)]
    pub(crate) fn words(&self, operand: Operand) -> &'a [Cell<u32>] {
        let start = self.offset(operand);
        let length = if operand.wide {
            self.blocks as usize * BLOCK
        } else {
            BLOCK
        };
        &self.memory[start..start + length]
    }

    /// The word of the input at this position, which must be the same in every lane.
    #[inline(always)]
    pub(crate) fn scalar(&self, input: usize) -> u32 {
        self.words(self.operands.inputs[input])[0].get()
    }

    /// Whether an operand is the same in every lane. A wide one may be, such as a constant that an
    /// earlier pass stored.
    #[inline(always)]
    pub(crate) fn is_steady(&self, operand: Operand) -> bool {
        let words = self.words(operand);
        match words {
            [first, .., last] if operand.wide => {
                let differ = |bits, word: &Cell<u32>| bits | (word.get() ^ first.get());
                first == last && words.iter().fold(0, differ) == 0
            }
            _ => true,
        }
    }

    /// Applies a function to each block of lanes in turn. An output may share its register with an
    /// input.
    #[inline(always)]
    pub(crate) fn map<S: Simd, const INPUTS: usize, const OUTPUTS: usize>(
        &self,
        simd: S,
        function: impl FnMut([Lanes<S>; INPUTS]) -> [Lanes<S>; OUTPUTS],
    ) {
        // With three or four inputs a cheap instruction waits for its loads, so the usual narrow
        // ones are held in the processor's registers. Shorter vectors would not leave it enough of
        // those.
        if const { (INPUTS == 3 || INPUTS == 4) && S::u32s::LEN >= 8 } {
            let narrow = |input: usize| !self.operands.inputs[input].wide;
            if narrow(1) {
                if narrow(2) {
                    return self.map_holding::<S, INPUTS, OUTPUTS, 0b0110>(simd, function);
                } else if narrow(if INPUTS == 3 { 0 } else { 3 }) {
                    if const { INPUTS == 3 } {
                        return self.map_holding::<S, INPUTS, OUTPUTS, 0b0011>(simd, function);
                    }
                    return self.map_holding::<S, INPUTS, OUTPUTS, 0b1010>(simd, function);
                }
                return self.map_holding::<S, INPUTS, OUTPUTS, 0b0010>(simd, function);
            } else if narrow(2) {
                return self.map_holding::<S, INPUTS, OUTPUTS, 0b0100>(simd, function);
            }
        }
        self.map_holding::<S, INPUTS, OUTPUTS, 0>(simd, function)
    }

    /// `HELD` has a bit for each input that is read only once.
    #[inline(always)]
    fn map_holding<S: Simd, const INPUTS: usize, const OUTPUTS: usize, const HELD: usize>(
        &self,
        simd: S,
        mut function: impl FnMut([Lanes<S>; INPUTS]) -> [Lanes<S>; OUTPUTS],
    ) {
        let mut sources = [(std::ptr::null::<[u32; BLOCK]>(), 0); INPUTS];
        for (source, &operand) in sources.iter_mut().zip(&self.operands.inputs) {
            *source = (self.start(operand), usize::from(operand.wide));
        }
        let mut targets = [std::ptr::null_mut::<[u32; BLOCK]>(); OUTPUTS];
        for (target, &operand) in targets.iter_mut().zip(&self.operands.outputs) {
            *target = self.start(operand).cast_mut();
        }
        if self.blocks == 0 {
            return;
        }
        let mut inputs = [Lanes::splat(simd, 0); INPUTS];
        // With `filter` this loop is not unrolled, and then the inputs live on the stack, which
        // triples the cost.
        for (position, (source, _)) in sources.iter().enumerate() {
            if HELD >> position & 1 == 1 {
                // SAFETY: `start` checked that the memory has all the blocks from there, and there
                // is at least one.
                inputs[position] = Lanes::load(simd, &unsafe { source.read() });
            }
        }
        for block in 0..self.blocks as usize {
            for (position, (source, stride)) in sources.iter_mut().enumerate() {
                if HELD >> position & 1 == 0 {
                    // SAFETY: Likewise.
                    inputs[position] = Lanes::load(simd, &unsafe { source.read() });
                    *source = source.wrapping_add(*stride);
                }
            }
            for (output, target) in function(inputs).iter().zip(targets) {
                // SAFETY: Likewise, and the words are cells, which may be written through a shared
                // reference.
                unsafe { target.add(block).write(*output.0) };
            }
        }
    }

    /// The first block of an operand, after which the memory has room for a whole batch even if it
    /// is narrow.
    #[inline(always)]
    fn start(&self, operand: Operand) -> *const [u32; BLOCK] {
        let start = self.offset(operand);
        assert!(start as u64 + u64::from(self.blocks) * BLOCK as u64 <= self.memory.len() as u64);
        self.memory.as_ptr().wrapping_add(start).cast()
    }

    #[inline(always)]
    fn offset(&self, operand: Operand) -> usize {
        operand
            .offset
            .wrapping_add(self.column as u32 & operand.column_mask) as usize
    }
}

impl<S: Simd> Lanes<S> {
    #[inline(always)]
    pub(super) fn from_cells(simd: S, cells: &[Cell<u32>; BLOCK]) -> Self {
        // SAFETY: A cell has the layout of its word, and no other thread can reach it.
        Self::load(simd, &unsafe {
            cells.as_ptr().cast::<[u32; BLOCK]>().read()
        })
    }

    #[inline(always)]
    pub(super) fn to_cells(self, cells: &[Cell<u32>; BLOCK]) {
        // SAFETY: Likewise, and cells may be written through a shared reference.
        unsafe {
            cells
                .as_ptr()
                .cast::<[u32; BLOCK]>()
                .cast_mut()
                .write(*self.0)
        }
    }
}
