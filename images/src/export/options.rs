//! The choices that an export offers.

use std::fmt;
use std::str::FromStr;

/// The format of the images that are written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// PNG of 8 bits, but 16 for `height`.
    #[default]
    Png,
    /// PNG of 16 bits.
    Png16,
    /// OpenEXR: linear `f32`, unclamped.
    Exr,
    /// KTX 2.0, block-compressed, with a full mip chain.
    Ktx2,
    /// DirectDraw Surface, block-compressed, with a full mip chain.
    Dds,
}

impl Format {
    /// Every format.
    pub const ALL: &'static [Self] = &[Self::Png, Self::Png16, Self::Exr, Self::Ktx2, Self::Dds];

    /// The name that [`FromStr`] reads.
    pub fn name(self) -> &'static str {
        match self {
            Self::Png => "png",
            Self::Png16 => "png16",
            Self::Exr => "exr",
            Self::Ktx2 => "ktx2",
            Self::Dds => "dds",
        }
    }

    pub(super) fn extension(self) -> &'static str {
        if self == Self::Png16 {
            "png"
        } else {
            self.name()
        }
    }
}

/// An engine's way of packing and describing a material.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Preset {
    /// Occlusion, roughness and metallic in one file, and a `.gltf` with the material on a mesh.
    Gltf,
    /// Occlusion, roughness and metallic in one file, and a `.tres`.
    Godot,
    /// Occlusion, roughness and metallic in one file, and normals with green down.
    Unreal,
    /// A mask map, and a `.meta` for each texture.
    Unity,
}

impl Preset {
    /// Every preset.
    pub const ALL: &'static [Self] = &[Self::Gltf, Self::Godot, Self::Unreal, Self::Unity];

    /// The name that [`FromStr`] reads.
    pub fn name(self) -> &'static str {
        match self {
            Self::Gltf => "gltf",
            Self::Godot => "godot",
            Self::Unreal => "unreal",
            Self::Unity => "unity",
        }
    }

    /// The formats that the preset's own files can describe.
    pub(super) fn formats(self) -> &'static [Format] {
        match self {
            Self::Gltf => &[Format::Png, Format::Png16],
            Self::Unity => &[Format::Png, Format::Png16, Format::Exr],
            Self::Godot | Self::Unreal => Format::ALL,
        }
    }

    /// The extension of the file that describes the material, if the preset writes one.
    pub(super) fn material_extension(self) -> Option<&'static str> {
        match self {
            Self::Gltf => Some("gltf"),
            Self::Godot => Some("tres"),
            Self::Unreal | Self::Unity => None,
        }
    }

    pub(super) fn writes_material(self) -> bool {
        self.material_extension().is_some()
    }
}

impl FromStr for Format {
    type Err = UnknownName;

    fn from_str(text: &str) -> Result<Self, UnknownName> {
        parse(text, "format", Self::ALL, Self::name)
    }
}

impl FromStr for Preset {
    type Err = UnknownName;

    fn from_str(text: &str) -> Result<Self, UnknownName> {
        parse(text, "preset", Self::ALL, Self::name)
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl fmt::Display for Preset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

fn parse<T: Copy>(
    text: &str,
    what: &'static str,
    all: &[T],
    name: fn(T) -> &'static str,
) -> Result<T, UnknownName> {
    let found = all
        .iter()
        .find(|&&choice| name(choice).eq_ignore_ascii_case(text));
    found.copied().ok_or_else(|| UnknownName {
        what,
        name: text.to_owned(),
        known: all.iter().copied().map(name).collect(),
    })
}

/// A name that is not that of a [`Format`] or a [`Preset`]. It prints with the choices.
#[derive(Clone, Debug)]
pub struct UnknownName {
    what: &'static str,
    name: String,
    known: Vec<&'static str>,
}

impl fmt::Display for UnknownName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "there is no {} `{}`; choose from {}",
            self.what,
            self.name,
            self.known.join(", ")
        )
    }
}

impl std::error::Error for UnknownName {}
