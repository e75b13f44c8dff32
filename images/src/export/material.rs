//! What an engine's material file has to say, whichever the engine.

use super::{Channel, emission};
use crate::Image;
use crate::cutout::Transparency;

/// A material, with the file name of each map that it has.
#[derive(Clone, Debug)]
pub(super) struct Material {
    pub(super) name: String,
    pub(super) base_color: Option<String>,
    pub(super) normal: Option<String>,
    pub(super) height: Option<String>,
    pub(super) emissive: Option<String>,
    /// Occlusion, roughness and metallic.
    pub(super) packed: Option<String>,
    /// False if there is no base colour, or only a white one that carries the opacity.
    pub(super) has_base_color: bool,
    /// The channel that becomes the base colour's alpha.
    pub(super) alpha: Option<Channel>,
    /// The source that is the emissive map, if that is divided by its strength.
    pub(super) light: Option<usize>,
    pub(super) relief: Option<ReliefSources>,
}

/// The sources that together say how deep the parallax should be.
#[derive(Clone, Copy, Debug)]
pub(super) struct ReliefSources {
    pub(super) height: usize,
    pub(super) normal: usize,
}

impl Material {
    pub(super) fn emission_strength(&self, sources: &[&Image]) -> f32 {
        match self.light {
            Some(source) => emission::strength(sources[source]),
            None => 1.0,
        }
    }
}

/// How to draw a material whose alpha is this channel, if it has one.
pub(super) fn transparency(alpha: Option<Channel>, sources: &[&Image]) -> Transparency {
    match alpha.and_then(|alpha| alpha.plane(sources)) {
        Some(alpha) => Transparency::of(alpha),
        None => Transparency::Opaque,
    }
}
