//! Huffman codes for deflate's literals and lengths.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The 256 bytes, the end of a block, and 29 ranges of lengths.
pub(super) const SYMBOLS: usize = 286;
/// One less than deflate allows, so that four codes can be written at once.
pub(super) const LONGEST_CODE: u8 = 14;

/// The leaves of a tree, which are the symbols, and then its inner nodes with the root last.
const NODES: usize = 2 * SYMBOLS - 1;

#[derive(Clone, Copy)]
pub(super) struct Code {
    pub(super) bits: u32,
    pub(super) length: u32,
}

/// The length of each symbol's code. Raising the rarest counts flattens the tree until none is too
/// long.
pub(super) fn code_lengths(counts: [u32; SYMBOLS]) -> [u8; SYMBOLS] {
    let mut least_count = counts.iter().sum::<u32>() >> (LONGEST_CODE - 1);
    loop {
        let depths = tree_depths(counts.map(|count| count.max(least_count)));
        if depths.iter().all(|&depth| depth <= LONGEST_CODE) {
            return std::array::from_fn(|symbol| depths[symbol]);
        }
        least_count = least_count * 2 + 1;
    }
}

/// A weight above a node's number, so that one comparison orders by weight and settles ties.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Subtree(u64);

impl Subtree {
    fn new(weight: u64, node: usize) -> Self {
        Self(weight << 16 | node as u64)
    }

    fn weight(&self) -> u64 {
        self.0 >> 16
    }

    fn node(&self) -> usize {
        (self.0 & 0xffff) as usize
    }
}

/// The depth of each node of the tree that comes of always joining the two lightest subtrees.
fn tree_depths(counts: [u32; SYMBOLS]) -> [u8; NODES] {
    let leaf = |symbol: usize| Reverse(Subtree::new(counts[symbol].into(), symbol));
    let mut lightest: BinaryHeap<_> = (0..SYMBOLS).map(leaf).collect();
    let mut parents = [0; NODES];
    let mut parent = SYMBOLS;
    while let Some(Reverse(first)) = lightest.pop()
        && let Some(Reverse(second)) = lightest.pop()
    {
        parents[first.node()] = parent;
        parents[second.node()] = parent;
        lightest.push(Reverse(Subtree::new(
            first.weight() + second.weight(),
            parent,
        )));
        parent += 1;
    }

    // A parent comes after its children.
    let mut depths = [0; NODES];
    for node in (0..NODES - 1).rev() {
        depths[node] = depths[parents[node]] + 1;
    }
    depths
}

/// The codes that RFC 1951 derives from their lengths, reversed to be written from the low bit.
pub(super) fn canonical_codes(lengths: &[u8; SYMBOLS]) -> [Code; SYMBOLS] {
    let mut codes = [Code { bits: 0, length: 0 }; SYMBOLS];
    let mut next = 0u32;
    for length in 1..=u32::from(LONGEST_CODE) {
        for (code, &own_length) in codes.iter_mut().zip(lengths) {
            if u32::from(own_length) == length {
                let bits = next.reverse_bits() >> (u32::BITS - length);
                *code = Code { bits, length };
                next += 1;
            }
        }
        next <<= 1;
    }
    codes
}
