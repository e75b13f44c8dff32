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

    /// Whether it is light, and not data.
    pub fn is_color(self) -> bool {
        matches!(self, Self::Rgb | Self::Color)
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
    const ALL: [Self; 8] = [
        Self::BaseColor,
        Self::Normal,
        Self::Roughness,
        Self::Metallic,
        Self::Occlusion,
        Self::Height,
        Self::Emissive,
        Self::Opacity,
    ];

    /// Recognises an output's name, ignoring case and separators.
    pub(crate) fn of(name: &str) -> Option<Self> {
        Some(match simplified(name).as_str() {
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

    /// What a preset's expressions read it as.
    pub(crate) fn content(self) -> Content {
        match self {
            Self::BaseColor | Self::Emissive => Content::Color,
            Self::Normal => Content::Vec3,
            _ => Content::Float,
        }
    }

    /// What a material that lacks it has everywhere. A grey fills the first three channels.
    pub(crate) fn default_value(self) -> [f32; 4] {
        match self {
            Self::BaseColor | Self::Roughness | Self::Occlusion | Self::Opacity => [1.0; 4],
            Self::Metallic | Self::Emissive => [0.0, 0.0, 0.0, 1.0],
            Self::Height => [0.5, 0.5, 0.5, 1.0],
            Self::Normal => [0.5, 0.5, 1.0, 1.0],
        }
    }
}

/// A name in lower case, and with no separators.
pub(crate) fn simplified(name: &str) -> String {
    let letters = name.chars().filter(|c| c.is_alphanumeric());
    letters.map(|c| c.to_ascii_lowercase()).collect()
}

/// The usual name of the usage that a name stands for, such as `occlusion` for `AO`.
pub fn usage_named(name: &str) -> Option<&'static str> {
    Usage::of(name).map(Usage::name)
}

/// The usual name of each usage.
pub fn usage_names<'a>() -> impl Iterator<Item = &'a str> {
    Usage::ALL.into_iter().map(|usage| -> &str { usage.name() })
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
        None => content.is_color(),
    }
}
