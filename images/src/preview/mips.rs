//! A tiling image with its smaller levels, sampled at positions that are given in tiles.

use rayon::prelude::*;

/// Every level, from the whole image down to one texel.
pub(super) struct Mips<const CHANNELS: usize> {
    levels: Vec<Level<CHANNELS>>,
}

struct Level<const CHANNELS: usize> {
    size: [usize; 2],
    texels: Vec<[f32; CHANNELS]>,
}

impl<const CHANNELS: usize> Mips<CHANNELS> {
    pub(super) fn new(size: [usize; 2], texels: Vec<[f32; CHANNELS]>) -> Self {
        let levels = std::iter::successors(Some(Level { size, texels }), Level::halved);
        Self {
            levels: levels.collect(),
        }
    }

    /// The level at which a texel is as wide as `footprint`, a share of the longer side.
    pub(super) fn level(&self, footprint: f32) -> f32 {
        let [width, height] = self.levels[0].size;
        let texels = (footprint * width.max(height) as f32).max(1.0);
        libm::log2f(texels).min((self.levels.len() - 1) as f32)
    }

    /// The nearest position at which sampling `level` takes nothing from the far side.
    pub(super) fn inside(&self, uv: [f32; 2], level: f32) -> [f32; 2] {
        let size = self.levels[level.ceil() as usize].size;
        std::array::from_fn(|axis| {
            let half_texel = 0.5 / size[axis] as f32;
            uv[axis].clamp(half_texel, 1.0 - half_texel)
        })
    }

    /// Samples the finer of the two levels around `level`.
    #[inline(always)]
    pub(super) fn bilinear(&self, uv: [f32; 2], level: f32) -> [f32; CHANNELS] {
        self.levels[level as usize].sample(uv)
    }

    /// Blends the two levels around `level`.
    #[inline(always)]
    pub(super) fn trilinear(&self, uv: [f32; 2], level: f32) -> [f32; CHANNELS] {
        let finer = level as usize;
        let between = level - finer as f32;
        let texel = self.levels[finer].sample(uv);
        if between > 0.0 {
            mix(&texel, &self.levels[finer + 1].sample(uv), between)
        } else {
            texel
        }
    }
}

impl<const CHANNELS: usize> Level<CHANNELS> {
    /// The next level, unless this is the last.
    fn halved(&self) -> Option<Self> {
        if self.size == [1, 1] {
            return None;
        }
        let [width, height] = self.size.map(|side| side.div_ceil(2));
        let centre = |at: usize, side: usize| (at as f32 + 0.5) / side as f32;
        let texel = |at| self.sample([centre(at % width, width), centre(at / width, height)]);
        Some(Self {
            size: [width, height],
            texels: (0..width * height).into_par_iter().map(texel).collect(),
        })
    }

    /// Interpolates between the four nearest texels, wrapping.
    #[inline(always)]
    fn sample(&self, [u, v]: [f32; 2]) -> [f32; CHANNELS] {
        let [width, height] = self.size;
        let (left, right, across) = neighbours(u, width);
        let (top, bottom, down) = neighbours(v, height);
        let texel = |x: usize, y: usize| &self.texels[y * width + x];
        let row = |y: usize| mix(texel(left, y), texel(right, y), across);
        mix(&row(top), &row(bottom), down)
    }
}

/// The texels on each side of a coordinate, and how far it is from the first to the second.
#[inline(always)]
fn neighbours(coordinate: f32, side: usize) -> (usize, usize, f32) {
    let fraction = coordinate - (coordinate as i32) as f32;
    let wrapped = if fraction < 0.0 {
        fraction + 1.0
    } else {
        fraction
    };
    let position = wrapped * side as f32 + 0.5;
    let after = (position as u32 as usize).min(side);
    let first = if after == 0 { side - 1 } else { after - 1 };
    let second = if after == side { 0 } else { after };
    (first, second, position - after as f32)
}

#[inline(always)]
fn mix<const CHANNELS: usize>(
    from: &[f32; CHANNELS],
    to: &[f32; CHANNELS],
    amount: f32,
) -> [f32; CHANNELS] {
    std::array::from_fn(|channel| from[channel] + (to[channel] - from[channel]) * amount)
}
