//! A map as it goes into a file: a view of an image's planes, so that nothing is copied.

use rayon::prelude::*;

use crate::Image;
use crate::cancel::Cancel;
use crate::quantize::Quantizer;
use crate::texels::finite;
use crate::usage::Usage;

/// The values in one piece of a parallel scan.
pub(super) const SCAN_CHUNK: usize = 1 << 14;

/// The channels of one file, which are called lanes to tell them from those of its source.
#[derive(Clone)]
pub(crate) struct Packed<'a> {
    pub(crate) size: [u32; 2],
    /// Grey, or red, green and blue, with or without alpha.
    pub(crate) lanes: Vec<Lane<&'a [f32]>>,
    pub(crate) is_color: bool,
    /// Whether a fourth lane says how much of a colour is there, and so weights its mips.
    pub(crate) is_alpha_coverage: bool,
    pub(crate) usage: Option<Usage>,
    /// Whether its mips are filtered across the border.
    pub(crate) wraps: bool,
}

/// Where one channel of a file comes from.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Lane<Plane> {
    Constant(f32),
    Copy(Plane),
}

impl Lane<&[f32]> {
    /// Fills `output` with the values from `start` on, as they are written.
    fn read(self, start: usize, output: &mut [f32]) {
        match self {
            Self::Constant(value) => output.fill(value),
            Self::Copy(plane) => {
                for (written, &value) in output.iter_mut().zip(&plane[start..]) {
                    *written = finite(value);
                }
            }
        }
    }

    /// Whether any value, as it is written, passes the test.
    pub(crate) fn any(self, test: impl Fn(f32) -> bool + Sync) -> bool {
        // Not stopping within a chunk lets the test vectorise.
        let scan = |chunk: &[f32]| {
            let mut found = false;
            for &value in chunk {
                found |= test(finite(value));
            }
            found
        };
        match self {
            Self::Constant(value) => test(value),
            Self::Copy(plane) => plane.par_chunks(SCAN_CHUNK).any(scan),
        }
    }
}

/// The bits in each channel of a file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Depth {
    Eight,
    Sixteen,
}

impl Depth {
    pub(crate) fn bytes(self) -> usize {
        if self == Self::Eight { 1 } else { 2 }
    }

    /// Whether an alpha is written as less than the largest code.
    pub(crate) fn is_translucent(self, alpha: f32) -> bool {
        let half_a_code = match self {
            Self::Eight => 0.5 / 255.0,
            Self::Sixteen => 0.5 / 65535.0,
        };
        1.0 - alpha > half_a_code
    }
}

impl<'a> Packed<'a> {
    /// An image's own channels, with blue 0 if it has two.
    pub(crate) fn data(image: &'a Image) -> Self {
        let mut lanes: Vec<_> = image.planes().map(Lane::Copy).collect();
        if lanes.len() == 2 {
            lanes.push(Lane::Constant(0.0));
        }
        Self {
            size: image.size(),
            lanes,
            is_color: false,
            is_alpha_coverage: false,
            usage: None,
            wraps: true,
        }
    }

    /// Drops alpha unless some value of it passes the test.
    pub(crate) fn keep_alpha_if(mut self, matters: impl Fn(f32) -> bool + Sync) -> Self {
        if self.lanes.get(3).is_some_and(|alpha| !alpha.any(matters)) {
            self.lanes.pop();
        }
        self
    }

    /// The map with four lanes: grey is repeated, and a missing alpha is 1.
    pub(crate) fn to_rgba(&self) -> Self {
        let mut map = self.clone();
        map.lanes.resize(self.lanes.len().max(3), self.lanes[0]);
        map.lanes.resize(4, Lane::Constant(1.0));
        map
    }

    /// Copies the lanes out, with every value finite.
    pub(crate) fn to_image(&self, cancel: Cancel<'_>) -> Image {
        const CHUNK: usize = 1 << 16;
        let plane = |lane: &Lane<&[f32]>| {
            let mut values = vec![0.0; self.size[0] as usize * self.size[1] as usize];
            values
                .par_chunks_mut(CHUNK)
                .enumerate()
                .for_each(|(number, chunk)| {
                    if !cancel.is_requested() {
                        lane.read(number * CHUNK, chunk);
                    }
                });
            values
        };
        Image::new(self.size, self.lanes.iter().map(plane).collect())
    }

    /// Whether any value is NaN or infinite.
    pub(crate) fn has_not_finite(&self) -> bool {
        self.lanes.iter().any(|lane| match lane {
            Lane::Copy(plane) => plane.par_chunks(SCAN_CHUNK).any(has_not_finite),
            Lane::Constant(_) => false,
        })
    }

    /// The quantizers for the first three lanes and for alpha, which is never sRGB.
    pub(crate) fn quantizers(&self, depth: Depth) -> [Quantizer; 2] {
        match (depth, self.is_color) {
            (Depth::Eight, true) => [Quantizer::srgb8(), Quantizer::DATA8],
            (Depth::Eight, false) => [Quantizer::DATA8, Quantizer::DATA8],
            (Depth::Sixteen, true) => [Quantizer::srgb16(), Quantizer::DATA16],
            (Depth::Sixteen, false) => [Quantizer::DATA16, Quantizer::DATA16],
        }
    }
}

/// Whether any value is NaN or infinite. Not stopping at the first lets it vectorise.
#[inline(always)]
pub(super) fn has_not_finite(values: &[f32]) -> bool {
    let mut found = false;
    for value in values {
        found |= !value.is_finite();
    }
    found
}
