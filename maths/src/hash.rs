//! The integer hash behind every noise and every random number in an image. Its constants are those
//! of Chris Wellons's `lowbias32`.

use std::ops::BitXor;

/// Large odd numbers, one for each axis, that spread a noise's cells apart before they are hashed.
pub const CELL_STRIDES: [u32; 3] = [0x9e37_79b1, 0x85eb_ca77, 0xc2b2_ae3d];

/// The expressions' noises have no seed, so they add this to keep the origin from hashing to zero.
pub const EXPRESSION_SALT: u32 = 0x68e3_1da4;

/// Mixes the bits of a word, or of each word in a vector.
///
/// ```
/// assert_eq!(texgraph_maths::hash(1_u32), 0x6889_90c0);
/// ```
#[inline(always)]
pub fn hash<W: Word>(value: W) -> W {
    let a = (value ^ value.shift_right(16)).wrapping_mul(0x7feb_352d);
    let b = (a ^ a.shift_right(15)).wrapping_mul(0x846c_a68b);
    b ^ b.shift_right(16)
}

/// [`hash()`] as the text of a WGSL function with the given name.
#[macro_export]
macro_rules! hash_wgsl {
    ($name:literal) => {
        concat!(
            "fn ",
            $name,
            "(value: u32) -> u32 {
    let a = (value ^ (value >> 16u)) * 0x7feb352du;
    let b = (a ^ (a >> 15u)) * 0x846ca68bu;
    return b ^ (b >> 16u);
}
"
        )
    };
}

/// What can be hashed: a `u32`, or a SIMD vector of them.
pub trait Word: Copy + BitXor<Output = Self> {
    /// Shifts zeros in from the top.
    fn shift_right(self, bits: u32) -> Self;

    /// The low 32 bits of the product.
    fn wrapping_mul(self, factor: u32) -> Self;
}

impl Word for u32 {
    #[inline(always)]
    fn shift_right(self, bits: u32) -> Self {
        self >> bits
    }

    #[inline(always)]
    fn wrapping_mul(self, factor: u32) -> Self {
        u32::wrapping_mul(self, factor)
    }
}
