//! A material's maps, gathered by usage and made ready to sample.

use std::borrow::Cow;

use rayon::prelude::*;

use super::Output;
use super::mips::Mips;
use super::thumbnail::{as_shown, fitted};
use super::vector::{Vector, grey, vector};
use crate::Image;
use crate::relief::Heights;
use crate::texels::finite;
use crate::usage::Usage;

/// What a height of 1 is, as a share of the tile, when no normal map says.
const DEFAULT_DEPTH: f32 = 0.05;
/// More relief than this, as a share of the tile, would hide the shape under it.
const DEEPEST: f32 = 0.08;

/// The grey of a material that has no base colour.
const DEFAULT_ALBEDO: f32 = 0.45;
const BRIGHTEST_EMISSION: f32 = 1e4;

/// All of a material's maps at one texel, kept together so that one sample reads them.
type Texel = [f32; TEXEL_CHANNELS];

// Where each map starts in a texel.
const BASE_COLOR: usize = 0;
const OPACITY: usize = 3;
const NORMAL: usize = 4;
const ROUGHNESS: usize = 7;
const METALLIC: usize = 8;
const OCCLUSION: usize = 9;
const EMISSIVE: usize = 10;
const TEXEL_CHANNELS: usize = 13;

/// What lies beyond a side of the maps.
#[derive(Clone, Copy)]
pub(super) enum Edges {
    Wrap,
    Clamp,
}

pub(super) struct Material {
    /// The tile's sides, the longer being 1.
    pub(super) tile: [f32; 2],
    /// How far the lowest point lies under the highest, in the same unit.
    pub(super) relief: f32,
    edges: Edges,
    texels: Mips<TEXEL_CHANNELS>,
    /// How far each texel lies under the highest.
    depths: Mips<1>,
}

/// The material at one point.
pub(super) struct Surface {
    pub(super) base_color: Vector,
    pub(super) opacity: f32,
    /// To the right, up and out.
    pub(super) normal: Vector,
    /// GGX's α, the square of the roughness, widened by the bumps that were too small to see.
    pub(super) spread: f32,
    pub(super) metallic: f32,
    pub(super) occlusion: f32,
    pub(super) emissive: Vector,
}

impl Material {
    /// Gathers the maps, reduced so that no side is longer than `longest`.
    pub(super) fn new(outputs: &[Output<'_>], longest: u32, edges: Edges) -> Self {
        let sizes = outputs.iter().map(|(_, _, image)| image.size());
        let largest = sizes
            .max_by_key(|size| size[0].max(size[1]))
            .unwrap_or([1, 1]);
        let size = fitted(largest, longest.min(largest[0].max(largest[1])));
        let maps = Maps::new(outputs, size);
        let heights = Heights {
            size: size.map(|side| side as usize),
            values: maps.height.as_deref().and_then(|map| map.plane(0)),
        };
        let count = heights.size[0] * heights.size[1];

        // Shadows must agree with shading.
        let depth = match &maps.normal {
            Some(normal) => heights.depth_implied_by(normal),
            None => DEFAULT_DEPTH,
        };
        let texel = |at| maps.texel(at, &heights, depth, edges);
        let texels = (0..count).into_par_iter().map(texel).collect();

        // The relief is carved down from the highest point.
        let mut lowest = f32::MAX;
        let mut highest = f32::MIN;
        for at in 0..count {
            lowest = lowest.min(heights.at(at));
            highest = highest.max(heights.at(at));
        }
        let carved_depth = depth.min(DEEPEST / (highest - lowest));
        let depths = (0..count).map(|at| [(highest - heights.at(at)) * carved_depth]);

        Self {
            tile: size.map(|side| side as f32 / size[0].max(size[1]) as f32),
            relief: (highest - lowest) * carved_depth,
            edges,
            texels: Mips::new(heights.size, texels),
            depths: Mips::new(heights.size, depths.collect()),
        }
    }

    /// The mip level at which a texel is as wide as `footprint`.
    pub(super) fn level(&self, footprint: f32) -> f32 {
        self.texels.level(footprint)
    }

    /// How far under the highest point the surface lies, at a position given in tiles.
    pub(super) fn depth(&self, uv: [f32; 2], level: f32) -> f32 {
        self.depths.bilinear(uv, level)[0]
    }

    pub(super) fn surface(&self, uv: [f32; 2], level: f32) -> Surface {
        let uv = match self.edges {
            Edges::Wrap => uv,
            Edges::Clamp => self.texels.inside(uv, level),
        };
        let texel = self.texels.trilinear(uv, level);
        let vector_at = |start: usize| vector(texel[start], texel[start + 1], texel[start + 2]);

        // Averaging shortens a normal by as much as the normals under it disagree, which the eye
        // takes for roughness.
        let normal = vector_at(NORMAL);
        let length = normal.length().max(1e-3);
        let unseen_variance = (1.0 - length).max(0.0) / length;
        let spread = texel[ROUGHNESS] * texel[ROUGHNESS];
        Surface {
            base_color: vector_at(BASE_COLOR),
            opacity: texel[OPACITY],
            normal: normal * (1.0 / length),
            spread: (spread * spread + unseen_variance).sqrt().clamp(0.004, 1.0),
            metallic: texel[METALLIC],
            occlusion: texel[OCCLUSION],
            emissive: vector_at(EMISSIVE),
        }
    }
}

/// An output at the material's size, if the material has it.
type Map<'a> = Option<Cow<'a, Image>>;

struct Maps<'a> {
    base_color: Map<'a>,
    normal: Map<'a>,
    roughness: Map<'a>,
    metallic: Map<'a>,
    occlusion: Map<'a>,
    height: Map<'a>,
    emissive: Map<'a>,
    opacity: Map<'a>,
}

impl<'a> Maps<'a> {
    fn new(outputs: &[Output<'a>], size: [u32; 2]) -> Self {
        let find = |usage| {
            let &(_, _, image) = outputs
                .iter()
                .find(|(name, ..)| Usage::of(name) == Some(usage))?;
            Some(if image.size() == size {
                Cow::Borrowed(image)
            } else {
                Cow::Owned(image.resized_as(usage == Usage::BaseColor, size))
            })
        };
        // A graph that is not a material is still worth seeing on a shape.
        let is_material = outputs.iter().any(|(name, ..)| Usage::of(name).is_some());
        let base_color = if is_material {
            find(Usage::BaseColor)
        } else {
            outputs
                .first()
                .map(|&first| Cow::Owned(as_shown(first, size)))
        };
        Self {
            base_color,
            normal: find(Usage::Normal).filter(|normal| normal.channels() >= 3),
            roughness: find(Usage::Roughness),
            metallic: find(Usage::Metallic),
            occlusion: find(Usage::Occlusion),
            height: find(Usage::Height),
            emissive: find(Usage::Emissive),
            opacity: find(Usage::Opacity),
        }
    }

    /// With no normal map, the normal is that of `heights` at this `depth`.
    fn texel(&self, at: usize, heights: &Heights, depth: f32, edges: Edges) -> Texel {
        let saturate = |value: f32| value.clamp(0.0, 1.0);
        let base_color = color(&self.base_color, at).unwrap_or(grey(DEFAULT_ALBEDO));
        let opacity = read(&self.opacity, 0, at).or(read(&self.base_color, 3, at));
        let emissive = color(&self.emissive, at).unwrap_or(grey(0.0));
        let normal = match color(&self.normal, at) {
            Some(encoded) => (encoded - grey(0.5)).map(|part| part.clamp(-1.0, 1.0)),
            None => {
                let [right, up] = heights.slope(match edges {
                    Edges::Wrap => at,
                    Edges::Clamp => off_the_border(at, heights.size),
                });
                vector(-right * depth, -up * depth, 1.0)
            }
        };

        let mut texel = [0.0; TEXEL_CHANNELS];
        let mut set_vector = |start: usize, Vector { x, y, z }| {
            texel[start..start + 3].copy_from_slice(&[x, y, z]);
        };
        set_vector(BASE_COLOR, base_color.map(saturate));
        set_vector(
            NORMAL,
            vector(normal.x, normal.y, normal.z.max(1e-3)).unit(),
        );
        set_vector(
            EMISSIVE,
            emissive.map(|value| value.clamp(0.0, BRIGHTEST_EMISSION)),
        );
        texel[OPACITY] = saturate(opacity.unwrap_or(1.0));
        texel[ROUGHNESS] = saturate(read(&self.roughness, 0, at).unwrap_or(1.0));
        texel[METALLIC] = saturate(read(&self.metallic, 0, at).unwrap_or(0.0));
        texel[OCCLUSION] = saturate(read(&self.occlusion, 0, at).unwrap_or(1.0));
        texel
    }
}

/// The nearest texel that has a neighbour on every side, if the size allows one.
fn off_the_border(at: usize, [width, height]: [usize; 2]) -> usize {
    let inward = |position: usize, side: usize| position.max(1).min(side.saturating_sub(2));
    inward(at / width, height) * width + inward(at % width, width)
}

fn read(map: &Map<'_>, channel: usize, at: usize) -> Option<f32> {
    Some(finite(map.as_deref()?.plane(channel)?[at]))
}

/// Three channels of a map. One channel is grey, and two have no blue.
fn color(map: &Map<'_>, at: usize) -> Option<Vector> {
    let red = read(map, 0, at)?;
    Some(match read(map, 1, at) {
        Some(green) => vector(red, green, read(map, 2, at).unwrap_or(0.0)),
        None => grey(red),
    })
}
