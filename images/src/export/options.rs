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
    /// TGA of 8 bits.
    Tga,
    /// TIFF of 8 bits, but 16 for `height`.
    Tiff,
    /// TIFF of 16 bits.
    Tiff16,
    /// BC1 in a DDS file, with a full mip chain. A colour's alpha has one bit.
    Bc1,
    /// ASTC with blocks of 4×4 in a KTX 2.0 file, with a full mip chain.
    Astc,
}

impl Format {
    /// Every format.
    pub const ALL: &'static [Self] = &[
        Self::Png,
        Self::Png16,
        Self::Exr,
        Self::Ktx2,
        Self::Dds,
        Self::Tga,
        Self::Tiff,
        Self::Tiff16,
        Self::Bc1,
        Self::Astc,
    ];

    /// The name that [`FromStr`] reads.
    pub fn name(self) -> &'static str {
        match self {
            Self::Png => "png",
            Self::Png16 => "png16",
            Self::Exr => "exr",
            Self::Ktx2 => "ktx2",
            Self::Dds => "dds",
            Self::Tga => "tga",
            Self::Tiff => "tiff",
            Self::Tiff16 => "tiff16",
            Self::Bc1 => "bc1",
            Self::Astc => "astc",
        }
    }

    /// The extension of its files, without the dot.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Png16 => "png",
            Self::Tiff16 => "tiff",
            Self::Bc1 => "dds",
            Self::Astc => "ktx2",
            _ => self.name(),
        }
    }

    /// The usual format for files with this extension, in either case.
    ///
    /// ```
    /// # use texgraph_images::Format;
    /// let tiff = Format::from_extension("TIF").unwrap();
    /// assert_eq!(tiff.with_bits(16), Some(Format::Tiff16));
    /// assert_eq!(Format::Tga.with_bits(16), None);
    /// ```
    pub fn from_extension(extension: &str) -> Option<Self> {
        if extension.eq_ignore_ascii_case("tif") {
            return Some(Self::Tiff);
        }
        let mut formats = Self::ALL.iter().copied();
        formats.find(|format| format.extension().eq_ignore_ascii_case(extension))
    }

    /// The format of the same kind that has so many bits in each channel, if there is one. Those
    /// that compress blocks count as having 8.
    pub fn with_bits(self, bits: u32) -> Option<Self> {
        match (self, bits) {
            (Self::Png | Self::Png16, 8) => Some(Self::Png),
            (Self::Png | Self::Png16, 16) => Some(Self::Png16),
            (Self::Tiff | Self::Tiff16, 8) => Some(Self::Tiff),
            (Self::Tiff | Self::Tiff16, 16) => Some(Self::Tiff16),
            (Self::Exr, 32) => Some(self),
            (Self::Tga | Self::Ktx2 | Self::Dds | Self::Bc1 | Self::Astc, 8) => Some(self),
            _ => None,
        }
    }

    /// Whether it holds compressed blocks, and mips.
    pub(super) fn is_block_compressed(self) -> bool {
        matches!(self, Self::Ktx2 | Self::Dds | Self::Bc1 | Self::Astc)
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
        use Format::{Astc, Bc1, Dds, Exr, Ktx2, Png, Png16, Tga, Tiff, Tiff16};

        match self {
            Self::Gltf => &[Png, Png16],
            Self::Godot => &[Png, Png16, Exr, Ktx2, Dds, Tga, Bc1, Astc],
            Self::Unity => &[Png, Png16, Exr, Tga, Tiff, Tiff16],
            Self::Unreal => Format::ALL,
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
