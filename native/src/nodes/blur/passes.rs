//! How a Gaussian blur is cut into passes. Both back ends follow it, so they differ only in
//! rounding.

use texgraph_graph_model::{Edges, MAX_SIDE};

/// Above this standard deviation, in texels, shrinking and growing an axis takes less work than one
/// pass along it.
const WIDEST_DIRECT: f32 = 2.5;
/// The texels that a shrunken axis keeps per standard deviation. Aliasing is then below 0.0005.
const TEXELS_PER_SIGMA: f32 = 1.3;
/// The standard deviations that a pass reaches to either side. The weight beyond is below 0.0005.
const REACH: f32 = 3.5;
/// A blur this wide, as a share of the axis, leaves it flat to within 0.0002, and so does any wider
/// one.
const FLAT: f32 = 0.7;
/// Where an axis does not wrap, it is padded by so many standard deviations, which covers a pass.
const PADDING: f32 = 4.0;
/// No blur is wider than this many texels, which keeps a GPU's loops below 65,535 turns.
const WIDEST: f32 = FLAT * MAX_SIDE as f32;

/// One pass along one axis: each new texel is a normalised, Gaussian-weighted sum of old ones.
#[derive(Clone, Copy, Debug)]
pub(super) struct Resampling {
    pub(super) from: Axis,
    pub(super) to: Axis,
    /// The taps to either side of the old texel that holds a new texel's centre.
    pub(super) radius: u32,
    /// A tap that is `d` old texels from that centre weighs `exp(falloff * d * d)`.
    pub(super) falloff: f32,
}

/// A line of texels. With their padding, the two of a pass cover the same stretch.
#[derive(Clone, Copy, Debug)]
pub(super) struct Axis {
    pub(super) length: u32,
    /// The texels at either end that no image holds.
    pub(super) padding: u32,
}

impl Axis {
    pub(super) fn padded_length(self) -> u32 {
        self.length + 2 * self.padding
    }
}

impl Resampling {
    /// The one or two passes that blur an axis.
    ///
    /// Two Gaussians of σ / √2 make one of σ, and after the first there is so little detail left
    /// that a texel or so per σ holds it all. So a wide blur costs about seven taps per texel each
    /// way, whatever its radius.
    ///
    /// The first spreads the image past its ends, and the second brings some of that back. So where
    /// the ends do not meet, the shrunken axis also holds what lies beyond them.
    pub(super) fn for_blur(length: u32, sigma: f32, edges: Edges) -> Vec<Self> {
        let wraps = edges == Edges::Wrap;
        let widest = if wraps { FLAT * length as f32 } else { WIDEST };
        let sigma = sigma.max(0.01).min(widest);
        let mut axis = Axis { length, padding: 0 };
        if sigma <= WIDEST_DIRECT {
            return vec![Self::new(axis, axis, sigma)];
        }
        if !wraps {
            axis.padding = (PADDING * sigma).ceil() as u32;
        }
        let whole = axis.padded_length() as f32;
        let kept = (whole * TEXELS_PER_SIGMA / sigma).ceil();
        let shrunken = Axis {
            length: kept as u32,
            padding: 0,
        };
        let half = sigma * std::f32::consts::FRAC_1_SQRT_2;
        vec![
            Self::new(axis, shrunken, half),
            Self::new(shrunken, axis, half * kept / whole),
        ]
    }

    /// How many texels away the passes of a blur read, all told.
    pub(super) fn reach(passes: &[Self]) -> u32 {
        let whole = passes[0].from.padded_length();
        // A pass's taps lie around the old texel that holds the new one's centre.
        let reach_of = |pass: &Self| {
            let texels = u64::from(pass.radius + 1) * u64::from(whole);
            texels.div_ceil(pass.from.padded_length().into()) as u32
        };
        passes.iter().map(reach_of).sum()
    }

    fn new(from: Axis, to: Axis, sigma: f32) -> Self {
        Self {
            from,
            to,
            radius: (REACH * sigma - 0.5).ceil() as u32,
            falloff: -0.5 / (sigma * sigma),
        }
    }
}
