//! Alpha that is tested against a threshold and not blended, as that of leaves and fences is.

use crate::texels::finite;

/// The alpha from which a texel of a cutout is drawn: the default of glTF, Godot and Unity.
pub(crate) const THRESHOLD: f32 = 0.5;

/// From here, alpha has the 8-bit code of 1.
const LOWEST_OPAQUE: f32 = 254.5 / 255.0;

/// How far a corrected alpha is kept from the threshold, so that block compression seldom moves it
/// across.
const MARGIN: f32 = 0.25;

/// A texel's rank has its alpha in the upper bits and a dither in these lower ones.
const DITHER_BITS: u32 = 20;
const LARGEST_ALPHA: f32 = (u32::MAX >> DITHER_BITS) as f32;

/// How a material's alpha is to be drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Transparency {
    Opaque,
    Cutout,
    Blended,
}

impl Transparency {
    /// Only alpha that is all 0 or 1, to 8 bits, is a cutout.
    pub(crate) fn exactly(alpha: &[f32]) -> Self {
        match count_below(alpha, LOWEST_OPAQUE) {
            0 => Self::Opaque,
            not_opaque if not_opaque == count_below(alpha, 1.0 - LOWEST_OPAQUE) => Self::Cutout,
            _ => Self::Blended,
        }
    }

    /// Alpha that is nearly all 0 or 1 is a cutout, which engines draw faster and without sorting.
    pub(crate) fn of(alpha: &[f32]) -> Self {
        if count_below(alpha, LOWEST_OPAQUE) == 0 {
            return Self::Opaque;
        }
        let clear = count_below(alpha, 0.05);
        let partial = count_below(alpha, 0.95) - clear;
        if partial * 4 < clear {
            Self::Cutout
        } else {
            Self::Blended
        }
    }
}

/// The share of a cutout's texels that are drawn.
#[derive(Clone, Copy)]
pub(crate) struct Coverage(f64);

impl Coverage {
    /// `None` unless this alpha is a cutout.
    pub(crate) fn of(alpha: &[f32]) -> Option<Self> {
        let is_cutout = Transparency::of(alpha) == Transparency::Cutout;
        is_cutout.then(|| Self(count_drawn(alpha) as f64 / alpha.len() as f64))
    }

    /// Changes the alpha of a mip level so that this share of it is drawn.
    ///
    /// Filtering pulls alpha towards its mean, so thin shapes fall below the threshold and narrow
    /// holes close. Here the texels are ranked by alpha, and the right number are taken from the
    /// top. Their alphas are stretched over the range above the threshold, and the others' over the
    /// range below. A fine regular pattern filters to one flat value, so equal alphas are ranked by
    /// a dither.
    pub(crate) fn restore(self, alpha: &mut [f32], width: usize) {
        let wanted = (self.0 * alpha.len() as f64).round() as usize;
        if wanted == count_drawn(alpha) {
            return;
        }
        let rank_of = |at: usize, value: f32| rank(value, at % width, at / width);
        let mut ranks: Vec<u32> = alpha
            .iter()
            .enumerate()
            .map(|(at, &value)| rank_of(at, value))
            .collect();
        let lowest_drawn = match wanted {
            0 => u32::MAX,
            _ => *ranks.select_nth_unstable(alpha.len() - wanted).1,
        };

        let edge = ((lowest_drawn >> DITHER_BITS) as f32 / LARGEST_ALPHA).clamp(1e-3, 1.0 - 1e-3);
        for (at, value) in alpha.iter_mut().enumerate() {
            *value = if rank_of(at, *value) >= lowest_drawn {
                let above = ((*value - edge) / (1.0 - edge)).max(0.0);
                THRESHOLD + MARGIN + above * (1.0 - THRESHOLD - MARGIN)
            } else {
                (*value / edge).min(1.0) * (THRESHOLD - MARGIN)
            };
        }
    }
}

fn rank(alpha: f32, x: usize, y: usize) -> u32 {
    // The R2 sequence, as fractions of 2³², spreads any share of the texels evenly.
    let dither = (x as u32)
        .wrapping_mul(0xc13f_a9a9)
        .wrapping_add((y as u32).wrapping_mul(0x91e1_0da5));
    let level = (alpha.clamp(0.0, 1.0) * LARGEST_ALPHA + 0.5) as u32;
    level << DITHER_BITS | dither >> (u32::BITS - DITHER_BITS)
}

fn count_drawn(alpha: &[f32]) -> usize {
    alpha.len() - count_below(alpha, THRESHOLD)
}

fn count_below(alpha: &[f32], limit: f32) -> usize {
    alpha.iter().filter(|&&alpha| finite(alpha) < limit).count()
}
