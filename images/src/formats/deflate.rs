//! A zlib writer for filtered rows of texels, whose pieces are compressed independently.
//!
//! Filtered texture rows are small numbers and runs of zeros, so a Huffman code fitted to each
//! piece gains most of what a search for matches would. Each piece ends on a byte boundary and
//! refers to no other, so threads can make the pieces of one stream, with the same bytes however
//! many threads there are.
//!
//! # Why this is not a library
//!
//! It stays only while whole bakes are at least 10% faster for it. That holds for EXR, and not for
//! PNG. These are the CPU time and the files of all eight examples together:
//!
//! | Compressor | PNG | EXR | Threads in one PNG |
//! |---|---|---|---|
//! | This one | 11.0 s, 160 MB | 16.2 s, 1,203 MB | any number |
//! | `fdeflate` 0.3.7 | 11.5 s, 172 MB | 16.7 s, 1,309 MB | one |
//! | `png` 0.18.1, `Fast` | 11.8 s, 172 MB | | one |
//! | `zlib-rs` 0.6.10, Huffman only | 14.4 s, 165 MB | 23.2 s, 1,202 MB | any number |
//!
//! `fdeflate` has one fixed code, made for PNG, with which EXR is not compressed at all. That
//! leaves `zlib-rs`, and EXR bakes take 30% less time than with it. PNG bakes take only 5% less
//! than with `fdeflate`, and use this because it is here.
//!
//! The first row is `texgraph bake --size 2048 --backend cpu --no-cache`, with `--format exr` for
//! EXR, on a shared Xeon with two cores. The others are that time, less this compressor's and plus
//! the library's, timed in turns on the bakes' own filtered bytes. `png` filters for itself, so its
//! row exchanges the filters too. Wall-clock time on many cores has not been measured.

use super::huffman::{Code, LONGEST_CODE, SYMBOLS, canonical_codes, code_lengths};

/// What a zlib stream starts with.
pub(super) const HEADER: [u8; 2] = [0x78, 0x01];

const END_OF_BLOCK: usize = 256;
const FIRST_LENGTH_SYMBOL: usize = 257;
const SHORTEST_RUN: usize = 3;
const LONGEST_RUN: usize = 258;

/// A code is fitted to one in every `SAMPLE_STEP` windows, unless the piece is small.
const SAMPLE_WINDOW: usize = 256;
const SAMPLE_STEP: usize = 11;
const SMALLEST_SAMPLED_PIECE: usize = 16_384;
/// Room for a block's header, and for the whole word that the last write stores.
const OVERHEAD_BYTES: usize = 256;
/// The most bits to write at once. With seven pending, they fit in a `u64`.
const LONGEST_WRITE: u32 = 56;

const ADLER_MODULUS: u64 = 65_521;

/// The Adler-32 of some bytes, in a form that can be joined to that of the bytes that follow.
#[derive(Clone, Copy)]
pub(super) struct Checksum {
    adler: u32,
    length: usize,
}

/// Appends `data` to `output` as blocks that end on a byte boundary, so that any other piece may
/// follow.
#[inline(always)]
pub(super) fn compress(data: &[u8], output: &mut Vec<u8>) -> Checksum {
    // A sample is enough to fit the code, as long as every symbol gets one.
    let mut counts = Counts([1; SYMBOLS]);
    let is_small = data.len() < SMALLEST_SAMPLED_PIECE;
    let step = if is_small { 1 } else { SAMPLE_STEP };
    for window in data.chunks(SAMPLE_WINDOW).step_by(step) {
        tokenize(window, &mut counts);
    }
    let lengths = code_lengths(counts.0);

    let start = output.len();
    let most_bytes = data.len() * usize::from(LONGEST_CODE) / 8 + OVERHEAD_BYTES;
    output.resize(start + most_bytes, 0);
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
    const EMPTY_FINAL_BLOCK: [u8; 2] = [0x03, 0x00];

    // Adler-32 is a sum of the bytes, and a sum of those sums. Each piece's were taken from a start
    // of 1, so at each of its bytes the second sum missed what the first had gained before it.
    let mut low = 1;
    let mut high = 0;
    for Checksum { adler, length } in pieces {
        let gained = low + ADLER_MODULUS - 1;
        high = (high + u64::from(adler >> 16) + gained * length as u64) % ADLER_MODULUS;
        low = (gained + u64::from(adler & 0xffff)) % ADLER_MODULUS;
    }
    let adler = (high << 16 | low) as u32;
    [&EMPTY_FINAL_BLOCK[..], &adler.to_be_bytes()].concat()
}

/// What data is split into. The same split is first counted and then written.
trait Tokens {
    fn symbol(&mut self, symbol: usize);
    fn literals(&mut self, bytes: [u8; 8]);
    /// Repeats the last byte, 3 to 258 times.
    fn repeat(&mut self, length: usize);
}

/// Splits data into literals and runs of zeros, a word of eight bytes at a time.
#[inline(always)]
fn tokenize(data: &[u8], tokens: &mut impl Tokens) {
    let (mut words, tail) = data.as_chunks::<8>();
    while let [word, rest @ ..] = words {
        // Two words are tested at once, since a single word of zeros is too common for a branch to
        // be predicted.
        let next = rest.first().map_or(1, |next| u64::from_ne_bytes(*next));
        if u64::from_ne_bytes(*word) | next != 0 {
            tokens.literals(*word);
            words = rest;
            continue;
        }

        // A run is one zero, and then repeats of it.
        let zero_words = words.iter().take_while(|word| **word == [0; 8]).count();
        words = &words[zero_words..];
        let mut remaining = zero_words * 8;
        tokens.symbol(0);
        remaining -= 1;
        while remaining >= SHORTEST_RUN {
            let length = remaining.min(LONGEST_RUN);
            tokens.repeat(length);
            remaining -= length;
        }
        for _ in 0..remaining {
            tokens.symbol(0);
        }
    }
    for &byte in tail {
        tokens.symbol(byte.into());
    }
}

/// How the length of a match is written: a symbol for its range, and its offset in that range.
struct Length {
    symbol: usize,
    extra: u64,
    extra_bits: u32,
}

impl Length {
    #[inline(always)]
    fn new(length: usize) -> Self {
        if length == LONGEST_RUN {
            return Self {
                symbol: SYMBOLS - 1,
                extra: 0,
                extra_bits: 0,
            };
        }
        // The ranges double in size after every four symbols.
        let offset = length - SHORTEST_RUN;
        let extra_bits = (offset | 4).ilog2() - 2;
        Self {
            symbol: FIRST_LENGTH_SYMBOL + 4 * extra_bits as usize + (offset >> extra_bits),
            extra: offset as u64 % (1 << extra_bits),
            extra_bits,
        }
    }
}

/// How often each symbol occurs.
struct Counts([u32; SYMBOLS]);

impl Tokens for Counts {
    fn symbol(&mut self, symbol: usize) {
        self.0[symbol] += 1;
    }

    fn literals(&mut self, bytes: [u8; 8]) {
        for byte in bytes {
            self.symbol(byte.into());
        }
    }

    fn repeat(&mut self, length: usize) {
        self.symbol(Length::new(length).symbol);
    }
}

struct Writer<'a> {
    output: &'a mut [u8],
    at: usize,
    /// The bits that do not yet fill a byte, and how many there are.
    bits: u64,
    pending: u32,
    codes: &'a [Code; SYMBOLS],
}

impl Writer<'_> {
    /// Writes up to [`LONGEST_WRITE`] bits. Storing a whole word every time is cheaper than asking
    /// whether one is full.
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
        let mut bits = 0;
        let mut count = 0;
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
        const NOT_FINAL_WITH_DYNAMIC_CODES: u64 = 0b100;
        self.put(NOT_FINAL_WITH_DYNAMIC_CODES, 3);
        self.put((SYMBOLS - FIRST_LENGTH_SYMBOL) as u64, 5);
        // Only the distance 1 is used, but a second keeps the distance code complete, which some
        // readers ask for.
        self.put(1, 5);

        // The code in which the lengths are sent has 19 symbols.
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
        if low_count + high_count <= LONGEST_WRITE {
            self.put(low | high << low_count, low_count + high_count);
        } else {
            self.put(low, low_count);
            self.put(high, high_count);
        }
    }

    #[inline(always)]
    fn repeat(&mut self, length: usize) {
        let length = Length::new(length);
        self.symbol(length.symbol);
        // The one further bit, a zero, is the distance 1.
        self.put(length.extra, length.extra_bits + 1);
    }
}
