//! How a Gaussian blur is cut into passes. Both back ends follow it, so they differ only in
//! rounding.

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

/// One pass along one axis: each new texel is a normalised, Gaussian-weighted sum of old ones,
/// which wrap.
#[derive(Clone, Copy, Debug)]
pub(super) struct Resampling {
    /// The length of the axis before.
    pub(super) from: u32,
    /// Its length afterwards.
    pub(super) to: u32,
    /// The taps to either side of the old texel that holds a new texel's centre.
    pub(super) radius: u32,
    /// A tap that is `d` old texels from that centre weighs `exp(falloff * d * d)`.
    pub(super) falloff: f32,
}

impl Resampling {
    /// The one or two passes that blur an axis.
    ///
    /// Two Gaussians of σ / √2 make one of σ, and after the first there is so little detail left
    /// that a texel or so per σ holds it all. So a wide blur costs about seven taps per texel each
    /// way, whatever its radius.
    pub(super) fn for_blur(length: u32, sigma: f32) -> Vec<Self> {
        let sigma = sigma.max(0.01).min(FLAT * length as f32);
        if sigma <= WIDEST_DIRECT {
            return vec![Self::new(length, length, sigma)];
        }
        let shrunken = (length as f32 * TEXELS_PER_SIGMA / sigma).ceil();
        let half = sigma * std::f32::consts::FRAC_1_SQRT_2;
        vec![
            Self::new(length, shrunken as u32, half),
            Self::new(shrunken as u32, length, half * shrunken / length as f32),
        ]
    }

    /// How many texels away a blur of this axis reads.
    pub(super) fn reach(length: u32, sigma: f32) -> u32 {
        // A pass's taps lie around the old texel that holds the new one's centre.
        let reach_of = |pass: Self| {
            let texels = u64::from(pass.radius + 1) * u64::from(length);
            texels.div_ceil(pass.from.into()) as u32
        };
        Self::for_blur(length, sigma)
            .into_iter()
            .map(reach_of)
            .sum()
    }

    fn new(from: u32, to: u32, sigma: f32) -> Self {
        Self {
            from,
            to,
            radius: (REACH * sigma - 0.5).ceil() as u32,
            falloff: -0.5 / (sigma * sigma),
        }
    }
}
