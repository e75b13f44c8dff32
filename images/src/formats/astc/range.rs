//! ASTC's ranges of integers: how a list of them is packed, and what each stands for.
//!
//! A range has 1, 3 or 5 times a power of two integers. Each is stored as its low bits and a digit
//! of that base. Five digits of base 3 share 8 bits, and three of base 5 share 7.

use crate::formats::ramp::Scale;

/// Every range's size, from the least.
pub(super) const SIZES: [u16; 21] = [
    2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32, 40, 48, 64, 80, 96, 128, 160, 192, 256,
];

/// A range, with the values that its integers stand for.
pub(super) struct Range {
    size: Size,
    pub(super) scale: Scale,
    /// The integer for each level of the scale. They are not in order.
    integers: Vec<u8>,
    /// The shared bits for each group of digits, read as one number with the first digit lowest.
    packed_digits: Vec<u8>,
}

/// A range's size, which is `base << bits`.
#[derive(Clone, Copy)]
pub(super) struct Size {
    base: u32,
    bits: u32,
}

impl Size {
    pub(super) fn new(size: u16) -> Self {
        let bits = size.trailing_zeros();
        Self {
            base: u32::from(size >> bits),
            bits,
        }
    }

    /// How many of a group's shared bits follow each of its integers.
    fn shares(self) -> &'static [u32] {
        match self.base {
            3 => &[2, 2, 1, 2, 1],
            5 => &[3, 2, 2],
            _ => &[0],
        }
    }

    /// The bits that so many integers take.
    pub(super) fn length(self, count: usize) -> u32 {
        let shares = self.shares().iter().cycle().take(count);
        shares.map(|share| self.bits + share).sum()
    }
}

impl Range {
    /// A range for the ends of ramps, which has at least 6 integers.
    pub(super) fn of_ends(size: u16) -> Self {
        let (factor, pattern) = match size {
            6 => (204, "000000000"),
            10 => (113, "000000000"),
            12 => (93, "b000b0bb0"),
            20 => (54, "b0000bb00"),
            24 => (44, "cb000cbcb"),
            40 => (26, "cb0000cbc"),
            48 => (22, "dcb000dcb"),
            80 => (13, "dcb0000dc"),
            96 => (11, "edcb000ed"),
            160 => (6, "edcb0000e"),
            192 => (5, "fedcb000f"),
            _ => (0, "000000000"),
        };
        let size = Size::new(size);
        Self::new(size, |integer| {
            expand(integer, size, factor, pattern) as f32
        })
    }

    /// A range for the steps of ramps, which has at most 32 integers.
    pub(super) fn of_steps(size: u16) -> Self {
        let (factor, pattern) = match size {
            6 => (50, "0000000"),
            10 => (28, "0000000"),
            12 => (23, "b000b0b"),
            20 => (13, "b0000b0"),
            24 => (11, "cb000cb"),
            _ => (0, "0000000"),
        };
        let size = Size::new(size);
        Self::new(size, |integer| {
            let sixty_fourths = if size.bits == 0 {
                64 * integer / (size.base - 1)
            } else {
                let expanded = expand(integer, size, factor, pattern);
                expanded + u32::from(expanded > 32)
            };
            sixty_fourths as f32 * (255.0 / 64.0)
        })
    }

    fn new(size: Size, value: impl Fn(u32) -> f32) -> Self {
        let mut integers: Vec<u32> = (0..size.base << size.bits).collect();
        integers.sort_by(|&one, &other| value(one).total_cmp(&value(other)));

        // Invert the decoder. The least packing wins, since a group that is cut short has its high
        // bits read as 0.
        let mut packed_digits = vec![0; size.base.pow(size.shares().len() as u32) as usize];
        for packed in (0..1 << size.shares().iter().sum::<u32>()).rev() {
            let digits = match size.base {
                3 => as_number(&unpack_base_3(packed), 3),
                5 => as_number(&unpack_base_5(packed), 5),
                _ => 0,
            };
            packed_digits[digits] = packed as u8;
        }
        Self {
            size,
            scale: Scale::new(integers.iter().copied().map(value)),
            integers: integers.iter().map(|&integer| integer as u8).collect(),
            packed_digits,
        }
    }

    /// Packs these levels of the scale, from the lowest bit up.
    pub(super) fn pack(&self, levels: &[u8]) -> u128 {
        let Size { base, bits } = self.size;
        let shares = self.size.shares();
        let integer = |&level: &u8| u32::from(self.integers[usize::from(level)]);
        let mut packed = 0;
        let mut length = 0;
        for group in levels.chunks(shares.len()) {
            let digits = group.iter().rev().map(|level| integer(level) >> bits);
            let digits = digits.fold(0, |number, digit| number * base + digit);
            let mut shared = u32::from(self.packed_digits[digits as usize]);
            for (level, share) in group.iter().zip(shares) {
                let field = (integer(level) % (1 << bits)) | (shared % (1 << share)) << bits;
                packed |= u128::from(field) << length;
                length += bits + share;
                shared >>= share;
            }
        }
        packed
    }
}

/// The value of an integer, in one bit fewer than `pattern` has letters.
///
/// With no digit, the bits are repeated. Otherwise the digit is multiplied by `factor`, the bits
/// are added where `pattern` has their letters, and the lowest bit mirrors the result.
fn expand(integer: u32, size: Size, factor: u32, pattern: &str) -> u32 {
    let width = pattern.len() as u32 - 1;
    if size.base == 1 {
        let copies = width.div_ceil(size.bits);
        let repeated = (0..copies).fold(0, |bits, _| bits << size.bits | integer);
        return repeated >> (copies * size.bits - width);
    }
    let bit = |letter: u8| match letter {
        b'0' => 0,
        _ => integer >> (letter - b'a') & 1,
    };
    let scattered = pattern.bytes().fold(0, |bits, at| bits << 1 | bit(at));
    let value = ((integer >> size.bits) * factor + scattered) >> 2;
    match integer & 1 {
        0 => value,
        _ => (1 << width) - 1 - value,
    }
}

fn as_number(digits: &[u32], base: u32) -> usize {
    let from_highest = digits.iter().rev();
    from_highest.fold(0, |number, digit| number * base + digit) as usize
}

/// The five digits that 8 bits hold, as the specification decodes them.
fn unpack_base_3(packed: u32) -> [u32; 5] {
    let (rest, [fourth, fifth]) = if packed >> 2 & 7 == 7 {
        (packed >> 5 << 2 | packed & 3, [2, 2])
    } else if packed >> 5 & 3 == 3 {
        (packed & 31, [packed >> 7, 2])
    } else {
        (packed & 31, [packed >> 5 & 3, packed >> 7])
    };
    let [first, second, third] = if rest & 3 == 3 {
        [(rest >> 2 & 3).min(2), rest >> 4, 2]
    } else if rest >> 2 & 3 == 3 {
        [rest & 3, 2, 2]
    } else {
        [rest & 3, rest >> 2 & 3, rest >> 4]
    };
    [first, second, third, fourth, fifth]
}

/// The three digits that 7 bits hold, as the specification decodes them.
fn unpack_base_5(packed: u32) -> [u32; 3] {
    let is_escaped = packed >> 1 & 3 == 3;
    let top = packed >> 5;
    if is_escaped && top == 0 {
        let third = if packed & 1 == 1 { 4 } else { packed >> 3 };
        return [4, 4, third];
    }
    let (rest, third) = if is_escaped {
        (packed & 0b11001 | (3 - top) << 1, 4)
    } else {
        (packed & 31, top)
    };
    if rest & 7 == 5 {
        [rest >> 3, 4, third]
    } else {
        [rest & 7, rest >> 3, third]
    }
}
