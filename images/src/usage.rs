//! What an output holds, and what its name says that it is for.

/// The kind of an output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Content {
    /// One channel.
    Float,
    /// Two channels of data.
    Vec2,
    /// Three channels of data.
    Vec3,
    /// Four channels of data.
    Vec4,
    /// Linear red, green and blue.
    Rgb,
    /// Linear red, green and blue, and straight alpha.
    Color,
}

impl Content {
    /// The number of channels in an image of this kind.
    pub fn channels(self) -> usize {
        match self {
            Self::Float => 1,
            Self::Vec2 => 2,
            Self::Vec3 | Self::Rgb => 3,
            Self::Vec4 | Self::Color => 4,
        }
    }
}

/// The part that a map plays in a material.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Usage {
    BaseColor,
    Normal,
    Roughness,
    Metallic,
    Occlusion,
    Height,
    Emissive,
    Opacity,
}

impl Usage {
    /// Recognises an output's name, ignoring case and separators.
    pub(crate) fn of(name: &str) -> Option<Self> {
        let letters: String = name
            .chars()
            .filter(|c| c.is_alphanumeric())
            .map(|c| c.to_ascii_lowercase())
            .collect();
        Some(match letters.as_str() {
            "basecolor" | "albedo" | "diffuse" => Self::BaseColor,
            "normal" => Self::Normal,
            "roughness" => Self::Roughness,
            "metallic" => Self::Metallic,
            "occlusion" | "ao" => Self::Occlusion,
            "height" => Self::Height,
            "emissive" => Self::Emissive,
            "opacity" => Self::Opacity,
            _ => return None,
        })
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::BaseColor => "base_color",
            Self::Normal => "normal",
            Self::Roughness => "roughness",
            Self::Metallic => "metallic",
            Self::Occlusion => "occlusion",
            Self::Height => "height",
            Self::Emissive => "emissive",
            Self::Opacity => "opacity",
        }
    }
}

/// Whether an output's name says what it is for, so that presets and previews can find it.
pub fn has_usage(name: &str) -> bool {
    Usage::of(name).is_some()
}

/// Whether an output is colour, to be stored as sRGB, and not data. Its usage decides, and without
/// one its kind.
pub(crate) fn is_color(usage: Option<Usage>, content: Content) -> bool {
    match usage {
        Some(usage) => matches!(usage, Usage::BaseColor | Usage::Emissive),
        None => matches!(content, Content::Rgb | Content::Color),
    }
}
