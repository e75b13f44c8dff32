//! How far from a texel an operation reads.

use serde::{Deserialize, Serialize};

/// How far from the texel that it computes a step reads an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Reach {
    /// Nothing that it reads, at any mip level, depends on a texel further than this along either
    /// axis. Images wrap.
    Texels(u32),
    /// It depends on an image, as a warp's does, and so could be anywhere. It is likely to be no more
    /// than this.
    Usually(u32),
    /// Any texel.
    Anywhere,
}

impl Reach {
    /// A texel of a mip level depends on the image up to this many of its own widths from its
    /// centre, since halving an odd side takes three texels.
    #[doc(hidden)]
    pub const TEXEL_EXTENT: f32 = 1.5;
    /// A bilinear read takes texels whose centres are up to one more width away.
    #[doc(hidden)]
    pub const BILINEAR_EXTENT: f32 = Self::TEXEL_EXTENT + 1.0;

    /// One that covers both.
    #[must_use]
    pub fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Texels(a), Self::Texels(b)) => Self::Texels(a.max(b)),
            (Self::Texels(a) | Self::Usually(a), Self::Texels(b) | Self::Usually(b)) => {
                Self::Usually(a.max(b))
            }
            _ => Self::Anywhere,
        }
    }

    /// That of a kernel which samples up to a length away, in an image of this size. If there are
    /// mip levels, it samples none whose texels are longer than that.
    pub(crate) fn of_length(length: f32, size: [u32; 2], has_levels: bool) -> Self {
        let distance = length.abs() * size[0] as f32;
        if distance.is_nan() || distance >= size[0].max(size[1]) as f32 {
            return Self::Anywhere;
        }

        // A blend of two levels reads the second even where that has no share. And a kernel finds its
        // level with a logarithm, which may round up just below a power of 2.
        let coarsest = if has_levels {
            ((distance * 1.001) as u32).max(2).ilog2()
        } else {
            0
        };
        let [across, down] = size.map(|side| side as f32 / (side >> coarsest).max(1) as f32);
        let furthest = distance + Self::BILINEAR_EXTENT * across.max(down);
        Self::Texels(furthest.ceil() as u32)
    }
}
