//! The parts of a plan that a native node speaks of.

use serde::{Deserialize, Serialize};

/// The size and format of a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Shape {
    /// An `f32` texture: `r32float`, `rg32float`, or `rgba32float` for three or four channels.
    Image {
        /// The width and height of level 0. Each further level halves both, rounding down, to at
        /// least 1.
        size: [u32; 2],
        /// From one to four.
        channels: u32,
        /// The number of mip levels, which is 1 except for a pyramid.
        levels: u32,
    },
    /// A storage buffer. A step assumes nothing about what it holds at first.
    Buffer {
        /// Its length in 32-bit words.
        words: u64,
    },
}

impl Shape {
    /// An image with one level.
    pub fn image(size: [u32; 2], channels: u32) -> Self {
        Self::Image {
            size,
            channels,
            levels: 1,
        }
    }

    /// The bytes that its values take, with no padding.
    pub fn bytes(self) -> u64 {
        match self {
            Self::Image {
                size,
                channels,
                levels,
            } => (0..levels)
                .map(|level| size.map(|side| u64::from((side >> level).max(1))))
                .map(|[width, height]| width * height * u64::from(channels) * 4)
                .sum(),
            Self::Buffer { words } => words * 4,
        }
    }
}

/// How a dispatch sees a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Binding {
    /// Every level of an image, as a `texture_2d<f32>` that is not filterable.
    Read(usize),
    /// One level of an image, likewise.
    ReadLevel(usize, u32),
    /// One level of an image, as a write-only storage texture.
    Write(usize, u32),
    /// A read-write storage buffer.
    Buffer(usize),
}

/// What a whole-image step does, for a back end that has its own code for it.
///
/// All but [`Native`](Self::Native) read one image, and wrap at its borders. A node that does
/// not wrap is `Native`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Algorithm {
    /// A Gaussian blur of every channel.
    Blur {
        /// The standard deviation, in texels. It is above 0.
        sigma: f32,
    },
    /// The exact distance to the nearest texel above 0.5, divided by the range, and at most 1.
    Distance {
        /// The distance that gives 1, in texels. With 0, every texel but those above 0.5 is 1.
        range: f32,
    },
    /// Finds the 4-connected regions above 0.5. The step writes those of [`Algorithm::outputs`]
    /// that are needed, as each write's `port` says, and all are 0 outside the regions: a random
    /// number in (0, 1] per region; the place in the region's bounding box, from 0 to 1; and that
    /// box's centre and size, in uv.
    Regions {
        /// Chooses the random numbers.
        seed: u32,
    },
    /// One texel that holds the least and the greatest finite value in the first channels, or two
    /// zeros.
    Extremes {
        /// How many channels count.
        channels: u32,
    },
    /// The image with a full chain of mip levels, each the area-weighted average of the one before.
    Pyramid,
    /// Any other native node. If its step has no dispatches, only that node's Rust can run it.
    #[non_exhaustive]
    Native {
        /// The node's type.
        name: String,
    },
}

impl Algorithm {
    /// The shape of each image that it can write, given the one that it reads. For
    /// [`Native`](Self::Native), see the step's writes.
    pub fn outputs(&self, size: [u32; 2], channels: u32) -> Vec<Shape> {
        match self {
            Self::Blur { .. } => vec![Shape::image(size, channels)],
            Self::Distance { .. } => vec![Shape::image(size, 1)],
            Self::Regions { .. } => [1, 2, 2, 2]
                .map(|channels| Shape::image(size, channels))
                .into(),
            Self::Extremes { .. } => vec![Shape::image([1, 1], 2)],
            Self::Pyramid => vec![Shape::Image {
                size,
                channels,
                levels: size[0].max(size[1]).max(1).ilog2() + 1,
            }],
            Self::Native { .. } => Vec::new(),
        }
    }
}
