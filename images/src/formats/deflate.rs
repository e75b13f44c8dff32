//! A zlib writer for filtered rows of texels, whose pieces are compressed independently.
//!
//! Filtered texture rows are small numbers and runs of zeros, so a Huffman code fitted to each piece gains most of
//! what a search for matches would. The fast compressors on offer write only whole streams, which one thread must make.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// What a zlib stream starts with.
pub(super) const HEADER: [u8; 2] = [0x78, 0x01];

const END_OF_BLOCK: usize = 256;
const SYMBOLS: usize = 286;
/// Four codes and seven pending bits must fit in a `u64`.
const LONGEST_CODE: u8 = 14;
const LONGEST_RUN: usize = 258;
const ADLER_MODULUS: u64 = 65_521;

/// The Adler-32 of some bytes, in a form that can be joined to that of the bytes that follow.
#[derive(Clone, Copy)]
pub(super) struct Checksum {
    adler: u32,
    length: usize,
}

/// Appends `data` to `output` as blocks that end on a byte boundary, so that any other piece may follow.
#[inline(always)]
pub(super) fn compress(data: &[u8], output: &mut Vec<u8>) -> Checksum {
    // A sample is enough to fit the code, as long as every symbol gets one.
    let mut counts = Counts([1; SYMBOLS]);
    for window in data
        .chunks(256)
        .step_by(if data.len() < 16_384 { 1 } else { 11 })
    {
        tokenize(window, &mut counts);
    }
    let lengths = code_lengths(counts.0);

    let start = output.len();
    output.resize(start + data.len() * usize::from(LONGEST_CODE) / 8 + 256, 0);
    let mut writer = Writer {
        output,
        at: start,
        bits: 0,
        pending: 0,
        codes: &canonical_codes(&lengths),
    };
    writer.block_header(&lengths);
    tokenize(data, &mut writer);
    writer.symbol(END_OF_BLOCK);
    // An empty stored block pads to the byte boundary.
    writer.put(0, 3);
    let end = writer.at + usize::from(writer.pending > 0);
    output.truncate(end);
    output.extend([0, 0, 0xff, 0xff]);
    Checksum {
        adler: simd_adler32::adler32(&data),
        length: data.len(),
    }
}

/// What ends a stream made of these pieces: an empty final block, and the checksum of them all.
pub(super) fn trailer(pieces: impl Iterator<Item = Checksum>) -> Vec<u8> {
    let (mut low, mut high) = (1, 0);
    for Checksum { adler, length } in pieces {
        let gained = low + ADLER_MODULUS - 1;
        high = (high + u64::from(adler >> 16) + gained * length as u64) % ADLER_MODULUS;
        low = (gained + u64::from(adler & 0xffff)) % ADLER_MODULUS;
    }
    [
        &[0x03, 0x00][..],
        &((high << 16 | low) as u32).to_be_bytes(),
    ]
    .concat()
}

trait Tokens {
    fn symbol(&mut self, symbol: usize);
    fn literals(&mut self, bytes: [u8; 8]);
    /// Repeats the last byte, 3 to 258 times.
    fn repeat(&mut self, length: usize);
}

#[inline(always)]
fn tokenize(data: &[u8], tokens: &mut impl Tokens) {
    let (mut words, tail) = data.as_chunks::<8>();
    while let [word, rest @ ..] = words {
        // Two words are tested at once, since a single word of zeros is too common for a branch to be predicted.
        if u64::from_ne_bytes(*word) | rest.first().map_or(1, |next| u64::from_ne_bytes(*next)) != 0
        {
            tokens.literals(*word);
            words = rest;
            continue;
        }
        let zero_words = words.iter().take_while(|word| **word == [0; 8]).count();
        words = &words[zero_words..];
        let mut remaining = zero_words * 8;
        tokens.symbol(0);
        remaining -= 1;
        while remaining >= 3 {
            let length = remaining.min(LONGEST_RUN);
            tokens.repeat(length);
            remaining -= length;
        }
        (0..remaining).for_each(|_| tokens.symbol(0));
    }
    tail.iter().for_each(|&byte| tokens.symbol(byte.into()));
}

/// The symbol for a match's length, its extra bits, and how many of those there are.
#[inline(always)]
fn length_symbol(length: usize) -> (usize, u64, u32) {
    if length == LONGEST_RUN {
        return (285, 0, 0);
    }
    let offset = length - 3;
    let extra = (offset | 4).ilog2() - 2;
    (
        257 + 4 * extra as usize + (offset >> extra),
        offset as u64 % (1 << extra),
        extra,
    )
}

struct Counts([u32; SYMBOLS]);

impl Tokens for Counts {
    fn symbol(&mut self, symbol: usize) {
        self.0[symbol] += 1;
    }

    fn literals(&mut self, bytes: [u8; 8]) {
        bytes.into_iter().for_each(|byte| self.symbol(byte.into()));
    }

    fn repeat(&mut self, length: usize) {
        self.symbol(length_symbol(length).0);
    }
}

#[derive(Clone, Copy)]
struct Code {
    bits: u32,
    length: u32,
}

struct Writer<'a> {
    output: &'a mut [u8],
    at: usize,
    bits: u64,
    pending: u32,
    codes: &'a [Code; SYMBOLS],
}

impl Writer<'_> {
    /// Writes up to 56 bits. Storing a whole word every time is cheaper than asking whether one is full.
    #[inline(always)]
    fn put(&mut self, bits: u64, count: u32) {
        self.bits |= bits << self.pending;
        self.pending += count;
        self.output[self.at..self.at + 8].copy_from_slice(&self.bits.to_le_bytes());
        self.at += (self.pending / 8) as usize;
        self.bits >>= self.pending & !7;
        self.pending &= 7;
    }

    /// The codes of up to four literals end to end, and their length.
    #[inline(always)]
    fn join(&self, bytes: &[u8]) -> (u64, u32) {
        let (mut bits, mut count) = (0, 0);
        for &byte in bytes {
            let code = self.codes[usize::from(byte)];
            bits |= u64::from(code.bits) << count;
            count += code.length;
        }
        (bits, count)
    }

    /// Starts a block with dynamic codes. The lengths are sent in a flat code of four bits.
    #[inline(always)]
    fn block_header(&mut self, lengths: &[u8; SYMBOLS]) {
        self.put(0b100, 3);
        self.put(SYMBOLS as u64 - 257, 5);
        // Only the distance 1 is used, but a second keeps the distance code complete, which some readers ask for.
        self.put(1, 5);
        self.put(19 - 4, 4);
        for position in 0..19 {
            // The three repeat codes come first, and are not used.
            self.put(if position < 3 { 0 } else { 4 }, 3);
        }
        for length in lengths.iter().chain(&[1, 1]) {
            self.put(u64::from(length.reverse_bits() >> 4), 4);
        }
    }
}

impl Tokens for Writer<'_> {
    #[inline(always)]
    fn symbol(&mut self, symbol: usize) {
        self.put(self.codes[symbol].bits.into(), self.codes[symbol].length);
    }

    #[inline(always)]
    fn literals(&mut self, bytes: [u8; 8]) {
        let (low, low_count) = self.join(&bytes[..4]);
        let (high, high_count) = self.join(&bytes[4..]);
        if low_count + high_count <= 56 {
            self.put(low | high << low_count, low_count + high_count);
        } else {
            self.put(low, low_count);
            self.put(high, high_count);
        }
    }

    #[inline(always)]
    fn repeat(&mut self, length: usize) {
        let (symbol, extra, count) = length_symbol(length);
        self.symbol(symbol);
        // The one further bit, a zero, is the distance 1.
        self.put(extra, count + 1);
    }
}

/// Huffman's code lengths. Raising the rarest counts flattens the tree until no code is too long.
fn code_lengths(counts: [u32; SYMBOLS]) -> [u8; SYMBOLS] {
    let mut floor = counts.iter().sum::<u32>() >> (LONGEST_CODE - 1);
    loop {
        let leaves = counts
            .iter()
            .zip(0u64..)
            .map(|(&count, node)| Reverse(u64::from(count.max(floor)) << 16 | node));
        let mut heap: BinaryHeap<_> = leaves.collect();
        let mut parents = [0; 2 * SYMBOLS - 1];
        let mut node = SYMBOLS;
        while let (Some(Reverse(first)), Some(Reverse(second))) = (heap.pop(), heap.pop()) {
            parents[(first & 0xffff) as usize] = node;
            parents[(second & 0xffff) as usize] = node;
            heap.push(Reverse(
                ((first >> 16) + (second >> 16)) << 16 | node as u64,
            ));
            node += 1;
        }
        let mut depths = [0; 2 * SYMBOLS - 1];
        for node in (0..depths.len() - 1).rev() {
            depths[node] = depths[parents[node]] + 1;
        }
        if depths.iter().all(|&depth| depth <= LONGEST_CODE) {
            return std::array::from_fn(|symbol| depths[symbol]);
        }
        floor = floor * 2 + 1;
    }
}

/// The codes that RFC 1951 derives from their lengths, reversed to be written from the low bit.
fn canonical_codes(lengths: &[u8; SYMBOLS]) -> [Code; SYMBOLS] {
    let mut codes = [Code { bits: 0, length: 0 }; SYMBOLS];
    let mut next = 0u32;
    for length in 1..=u32::from(LONGEST_CODE) {
        for (code, _) in codes
            .iter_mut()
            .zip(lengths)
            .filter(|&(_, &own)| u32::from(own) == length)
        {
            *code = Code {
                bits: next.reverse_bits() >> (32 - length),
                length,
            };
            next += 1;
        }
        next <<= 1;
    }
    codes
}
