//! A material's maps, gathered by usage and made ready to sample.

use std::borrow::Cow;

use rayon::prelude::*;

use super::vector::{Vector, vector};
use super::{Output, as_shown, fitted};
use crate::Image;
use crate::relief::Heights;
use crate::texels::finite;
use crate::usage::Usage;

/// What a height of 1 is, as a share of the tile, when no normal map says.
const DEFAULT_DEPTH: f32 = 0.05;
/// More relief than this, as a share of the tile, would hide the shape under it.
const DEEPEST: f32 = 0.08;

/// Base colour, opacity, normal, roughness, metallic, occlusion and emissive.
type Texel = [f32; 13];

pub(super) struct Material {
    /// The tile's sides, the longer being 1.
    pub(super) tile: [f32; 2],
    /// How far the lowest point lies under the highest, in the same unit.
    pub(super) relief: f32,
    texels: Mips<13>,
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
    pub(super) fn new(outputs: &[Output<'_>], longest: u32) -> Self {
        let largest = outputs
            .iter()
            .map(|(.., image)| image.size())
            .max_by_key(|size| size[0].max(size[1]));
        let largest = largest.unwrap_or([1, 1]);
        let size = fitted(largest, longest.min(largest[0].max(largest[1])));
        let tile = size.map(|side| side as f32 / size[0].max(size[1]) as f32);
        let find = |usage| {
            let &(.., image) = outputs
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
        let stand_in = outputs.first().filter(|_| !is_material);
        let stand_in = stand_in
            .map(|&(name, content, image)| Cow::Owned(as_shown(name, content, image, size)));
        let base_color = find(Usage::BaseColor).or(stand_in);
        let normal = find(Usage::Normal).filter(|normal| normal.channels() >= 3);
        let [roughness, metallic, occlusion, height, emissive, opacity] = [
            Usage::Roughness,
            Usage::Metallic,
            Usage::Occlusion,
            Usage::Height,
            Usage::Emissive,
            Usage::Opacity,
        ]
        .map(find);

        let heights = Heights {
            size: size.map(|side| side as usize),
            values: height.as_deref().and_then(|map| map.plane(0)),
        };
        let encoded_normal = |at| color(&normal, at, 0.5) - vector(0.5, 0.5, 0.5);
        // Shadows must agree with shading.
        let depth = normal
            .as_ref()
            .map_or(DEFAULT_DEPTH, |normal| heights.depth_implied_by(normal));
        let texel = |at: usize| {
            let unit = |value: f32| value.clamp(0.0, 1.0);
            let base = color(&base_color, at, 0.45).map(unit);
            let glow = color(&emissive, at, 0.0).map(|value| value.clamp(0.0, 1e4));
            let normal = if normal.is_some() {
                encoded_normal(at).map(|part| part.clamp(-1.0, 1.0))
            } else {
                let [right, up] = heights.slope(at);
                vector(-right * depth, -up * depth, 1.0)
            };
            let normal = vector(normal.x, normal.y, normal.z.max(1e-3)).unit();
            let opacity = unit(
                read(&opacity, 0, at)
                    .or(read(&base_color, 3, at))
                    .unwrap_or(1.0),
            );
            let [roughness, metallic, occlusion] =
                [(&roughness, 1.0), (&metallic, 0.0), (&occlusion, 1.0)]
                    .map(|(map, missing)| unit(read(map, 0, at).unwrap_or(missing)));
            let Vector { x, y, z } = normal;
            [
                base.x, base.y, base.z, opacity, x, y, z, roughness, metallic, occlusion, glow.x,
                glow.y, glow.z,
            ]
        };
        let count = heights.size[0] * heights.size[1];
        let texels: Vec<Texel> = (0..count).into_par_iter().map(texel).collect();

        let (lowest, highest) = (0..count)
            .map(|at| heights.at(at))
            .fold((f32::MAX, f32::MIN), |(low, high), height| {
                (low.min(height), high.max(height))
            });
        let depth = depth.min(DEEPEST / (highest - lowest));
        let depths = (0..count)
            .map(|at| [(highest - heights.at(at)) * depth])
            .collect();
        Self {
            tile,
            relief: (highest - lowest) * depth,
            texels: Mips::new(heights.size, texels),
            depths: Mips::new(heights.size, depths),
        }
    }

    /// The mip level at which a texel is as wide as `footprint`.
    pub(super) fn level(&self, footprint: f32) -> f32 {
        let [width, height] = self.texels.0[0].size;
        libm::log2f((footprint * width.max(height) as f32).max(1.0))
            .min((self.texels.0.len() - 1) as f32)
    }

    /// How far under the highest point the surface lies, at a place given in tiles.
    pub(super) fn depth(&self, place: [f32; 2], level: f32) -> f32 {
        self.depths.0[level as usize].sample(place)[0]
    }

    pub(super) fn surface(&self, place: [f32; 2], level: f32) -> Surface {
        let mut texel = self.texels.0[level as usize].sample(place);
        let between = level - (level as usize) as f32;
        if between > 0.0 {
            texel = mix(
                &texel,
                &self.texels.0[level as usize + 1].sample(place),
                between,
            );
        }
        let [
            red,
            green,
            blue,
            opacity,
            x,
            y,
            z,
            roughness,
            metallic,
            occlusion,
            glow @ ..,
        ] = texel;
        // Averaging shortens a normal by as much as the normals under it disagree, which the eye takes for roughness.
        let length = vector(x, y, z).length().max(1e-3);
        let spread = roughness * roughness;
        Surface {
            base_color: vector(red, green, blue),
            opacity,
            normal: vector(x, y, z) * (1.0 / length),
            spread: (spread * spread + (1.0 - length).max(0.0) / length)
                .sqrt()
                .clamp(0.004, 1.0),
            metallic,
            occlusion,
            emissive: vector(glow[0], glow[1], glow[2]),
        }
    }
}

fn read(map: &Option<Cow<'_, Image>>, channel: usize, at: usize) -> Option<f32> {
    Some(finite(map.as_deref()?.plane(channel)?[at]))
}

fn color(map: &Option<Cow<'_, Image>>, at: usize, missing: f32) -> Vector {
    let red = read(map, 0, at).unwrap_or(missing);
    read(map, 1, at).map_or(vector(red, red, red), |green| {
        vector(red, green, read(map, 2, at).unwrap_or(0.0))
    })
}

struct Mips<const CHANNELS: usize>(Vec<Level<CHANNELS>>);

struct Level<const CHANNELS: usize> {
    size: [usize; 2],
    texels: Vec<[f32; CHANNELS]>,
}

impl<const CHANNELS: usize> Mips<CHANNELS> {
    fn new(size: [usize; 2], texels: Vec<[f32; CHANNELS]>) -> Self {
        let halve = |level: &Level<CHANNELS>| {
            let size = level.size.map(|side| side.div_ceil(2));
            let centre = |at: usize, axis: usize| (at as f32 + 0.5) / size[axis] as f32;
            let texel =
                |at: usize| level.sample([centre(at % size[0], 0), centre(at / size[0], 1)]);
            (size != level.size).then(|| Level {
                size,
                texels: (0..size[0] * size[1]).into_par_iter().map(texel).collect(),
            })
        };
        Self(std::iter::successors(Some(Level { size, texels }), halve).collect())
    }
}

impl<const CHANNELS: usize> Level<CHANNELS> {
    /// Interpolates between the four nearest texels, wrapping.
    #[inline(always)]
    fn sample(&self, place: [f32; 2]) -> [f32; CHANNELS] {
        let (left, right, across) = neighbours(place[0], self.size[0]);
        let (top, bottom, down) = neighbours(place[1], self.size[1]);
        let row = |y: usize| {
            mix(
                &self.texels[y * self.size[0] + left],
                &self.texels[y * self.size[0] + right],
                across,
            )
        };
        mix(&row(top), &row(bottom), down)
    }
}

/// The texels on each side of a place along one axis, and how far it is from the first to the second.
#[inline(always)]
fn neighbours(place: f32, side: usize) -> (usize, usize, f32) {
    let part = place - (place as i32) as f32;
    let position = if part < 0.0 { part + 1.0 } else { part } * side as f32 + 0.5;
    let second = (position as u32 as usize).min(side);
    (
        if second == 0 { side - 1 } else { second - 1 },
        if second == side { 0 } else { second },
        position - second as f32,
    )
}

#[inline(always)]
fn mix<const CHANNELS: usize>(
    from: &[f32; CHANNELS],
    to: &[f32; CHANNELS],
    amount: f32,
) -> [f32; CHANNELS] {
    std::array::from_fn(|channel| from[channel] + (to[channel] - from[channel]) * amount)
}
