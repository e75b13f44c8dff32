//! Light brighter than 1, which only EXR can hold.
//!
//! Where a preset writes a material, the map is divided by its brightest value and the material
//! multiplies it back. Anywhere else nothing could multiply it back, so the map is clipped, and a
//! note says so.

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

/// What an emissive map of integers does with values above 1.
#[derive(Clone, Debug)]
pub(super) enum Emission {
    Clipped,
    /// Divided by its strength, which the material file of this name states.
    Scaled {
        material: String,
    },
}

impl Emission {
    /// What to tell the user about a map of this strength. `read` gives the text of a file beside
    /// it.
    pub(super) fn note(
        &self,
        map: &str,
        strength: f32,
        read: impl FnOnce(&str) -> Option<String>,
    ) -> Option<String> {
        let Self::Scaled { material } = self else {
            return (strength > 1.0).then(|| {
                format!(
                    "emission reaches {strength}, and `{map}` is clipped at 1; the `exr` format \
                     keeps it, or divide it by {strength} in the graph and multiply it by as much \
                     in the engine"
                )
            });
        };

        // A material that was kept, or left out of the bake, may state the strength of an earlier
        // map.
        let text = read(material).unwrap_or_default();
        let stated = gltf::stated_strength(&text).or_else(|| godot::stated_strength(&text));
        let relative_error = (stated.unwrap_or(1.0) / strength - 1.0).abs();
        (relative_error > STRENGTH_TOLERANCE).then(|| {
            format!(
                "`{map}` needs an emission strength of {strength}, which `{material}` does not \
                 give it; set it there"
            )
        })
    }
}

/// The brightest value of red, green or blue, or 1 if none is brighter.
pub(super) fn strength(light: &Image) -> f32 {
    let brightest_of = |chunk: &[f32]| {
        chunk
            .iter()
            .fold(0.0, |brightest, &value| finite(value).max(brightest))
    };
    let mut brightest: f32 = 0.0;
    for plane in light.planes().take(3) {
        let of_chunks = plane.par_chunks(SCAN_CHUNK).map(brightest_of);
        brightest = brightest.max(of_chunks.reduce(|| 0.0, f32::max));
    }
    if brightest > BRIGHTEST_WHITE {
        brightest
    } else {
        1.0
    }
}

/// The light divided by its strength. Alpha is left as it is.
pub(super) fn dimmed(light: &Image, strength: f32) -> Image {
    let divisors = [strength, strength, strength, 1.0];
    let mut planes = Vec::new();
    for (plane, divisor) in light.planes().zip(divisors) {
        planes.push(plane.par_iter().map(|value| value / divisor).collect());
    }
    Image::new(light.size(), planes)
}
