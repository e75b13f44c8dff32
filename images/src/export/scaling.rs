//! Values outside 0..1, which only EXR can hold.
//!
//! Light is divided by its brightest value, for a material to multiply back. A graph that declares
//! no material, exported with no material file, has its light clipped instead, and a note says so.
//! A displacement is stretched over 0..1.

use rayon::prelude::*;

use super::packed::SCAN_CHUNK;
use super::{gltf, godot};
use crate::Image;
use crate::texels::finite;

/// Up to here a value has the 8-bit code of 1, so rounding in a graph does not count as bright
/// light.
const BRIGHTEST_WHITE: f32 = 1.002;

/// How far a stated strength may be from the right one, as a share of it.
const STRENGTH_TOLERANCE: f32 = 0.005;

/// A displacement in 0..1 that spans this much keeps 12 of its 16 bits, and is left as it is.
const WIDE_ENOUGH: f32 = 1.0 / 16.0;

/// How to get a map's values back from its file: `value = stored × scale + offset`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scaling {
    /// What multiplies a stored value.
    pub scale: f32,
    /// What is then added.
    pub offset: f32,
}

impl Scaling {
    /// The file holds the values themselves.
    pub const NONE: Self = Self {
        scale: 1.0,
        offset: 0.0,
    };

    /// The values to store. Alpha is left as it is.
    pub(super) fn stored(self, image: &Image) -> Image {
        let mut planes = Vec::new();
        for (plane, scaling) in image.planes().zip([self, self, self, Self::NONE]) {
            let store = |value: &f32| (value - scaling.offset) / scaling.scale;
            planes.push(plane.par_iter().map(store).collect());
        }
        Image::new(image.size(), planes)
    }
}

/// What a map of integers does with values outside 0..1.
#[derive(Clone, Debug)]
pub(super) enum Fit {
    ClipLight,
    /// It is divided by its strength, which the material file of this name states.
    DimLight {
        material: Option<String>,
    },
    /// It is divided by its peak, which a glTF extension states.
    Divide,
    Stretch,
}

impl Fit {
    /// The scaling that brings an image into 0..1.
    pub(super) fn scaling(&self, image: &Image) -> Scaling {
        if !matches!(self, Self::Stretch) {
            return Scaling {
                scale: peak(image),
                offset: 0.0,
            };
        }
        let [lowest, highest] = extremes(image.planes());
        let span = (highest - lowest).min(f32::MAX);
        let is_flat = span == 0.0;
        let is_within = lowest >= 0.0 && highest <= 1.0;
        if is_within && (is_flat || span >= WIDE_ENOUGH) {
            return Scaling::NONE;
        }
        Scaling {
            scale: if is_flat { 1.0 } else { span },
            offset: lowest,
        }
    }

    /// What to tell the user about a map that needs this scaling. `read` gives the text of a file
    /// beside it.
    pub(super) fn note(
        &self,
        map: &str,
        Scaling { scale, offset }: Scaling,
        read: impl FnOnce(&str) -> Option<String>,
    ) -> Option<String> {
        match self {
            // A material that was kept, or left out of the bake, may state the strength of an
            // earlier map.
            Self::DimLight {
                material: Some(material),
            } => {
                let text = read(material).unwrap_or_default();
                let stated = gltf::stated_strength(&text).or_else(|| godot::stated_strength(&text));
                let relative_error = (stated.unwrap_or(1.0) / scale - 1.0).abs();
                (relative_error > STRENGTH_TOLERANCE).then(|| {
                    format!(
                        "`{map}` needs an emission strength of {scale}, which `{material}` does \
                         not give it; set it there"
                    )
                })
            }
            Self::Stretch => Some(format!(
                "`{map}` holds the displacement with scale {scale} and offset {offset}: \
                 displacement = texel * scale + offset"
            )),
            Self::DimLight { material: None } if scale > 1.0 => Some(format!(
                "`{map}` is divided by {scale}; give it that emission strength in the engine"
            )),
            Self::ClipLight if scale > 1.0 => Some(format!(
                "emission reaches {scale}, and `{map}` is clipped at 1; the `exr` format keeps \
                 it, or divide it by {scale} in the graph and multiply it by as much in the engine"
            )),
            _ => None,
        }
    }
}

/// The greatest value of red, green or blue, or 1 if none is greater.
pub(super) fn peak(image: &Image) -> f32 {
    let [_, highest] = extremes(image.planes());
    divisor(highest)
}

/// What brings this value down to 1 or less.
pub(super) fn divisor(highest: f32) -> f32 {
    if highest > BRIGHTEST_WHITE {
        highest
    } else {
        1.0
    }
}

/// The least and the greatest value of red, green and blue.
pub(super) fn extremes<'a>(planes: impl Iterator<Item = &'a [f32]>) -> [f32; 2] {
    const EMPTY: [f32; 2] = [f32::MAX, f32::MIN];
    let join = |a: [f32; 2], b: [f32; 2]| [a[0].min(b[0]), a[1].max(b[1])];
    let of_chunk = |chunk: &[f32]| {
        let ranges = chunk.iter().map(|&value| [finite(value); 2]);
        ranges.fold(EMPTY, join)
    };
    let mut range = EMPTY;
    for plane in planes.take(3) {
        let of_chunks = plane.par_chunks(SCAN_CHUNK).map(of_chunk);
        range = join(range, of_chunks.reduce(|| EMPTY, join));
    }
    range
}
