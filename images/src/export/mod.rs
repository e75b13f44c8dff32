//! Turns outputs into files: which there are, what each is packed from, and its bytes.

mod emission;
mod engines;
mod layout;
mod memory;
mod notes;
mod options;
mod packed;

use rayon::prelude::*;

use self::emission::Emission;
use self::engines::{Material, UnityTexture};
pub use self::layout::layout;
pub use self::notes::notes;
use self::options::Fault;
pub use self::options::{ExportError, Format, Preset, UnknownName};
use self::packed::Lane;
pub(crate) use self::packed::{Depth, Packed, Rows};
use crate::Image;
use crate::cancel::Cancel;
use crate::formats::blocks::MipChain;
use crate::formats::{exr, png};
use crate::usage::Usage;

/// One file to write, as [`layout`] planned it.
///
/// The methods that take `sources` want one image for each entry of [`sources`](Self::sources), in that order and all
/// of the given size.
#[derive(Clone, Debug)]
pub struct ExportFile {
    name: String,
    file_name: String,
    sources: Vec<usize>,
    body: Body,
}

#[derive(Clone, Debug)]
enum Body {
    Image(Map),
    Gltf(Material),
    Godot(Material),
    Unity(UnityTexture),
}

#[derive(Clone, Debug)]
struct Map {
    lanes: Vec<Lane<Channel>>,
    format: Format,
    usage: Option<Usage>,
    is_color: bool,
    exr_alpha: exr::Alpha,
    warns_if_translucent: bool,
    /// `None` unless it is an emissive map in a format that stops at 1.
    emission: Option<Emission>,
}

/// A channel of one of a file's sources.
#[derive(Clone, Copy, Debug)]
struct Channel {
    source: usize,
    channel: usize,
}

impl Channel {
    fn plane<'a>(self, sources: &[&'a Image]) -> Option<&'a [f32]> {
        sources.get(self.source)?.plane(self.channel)
    }
}

/// A file's bytes, and what was noticed while making them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Encoded {
    /// The whole file.
    pub bytes: Vec<u8>,
    /// The positions, among the outputs, of those that held NaN or infinity. Such values were taken as 0.
    pub not_finite: Vec<usize>,
    /// Whether a `Vec4` left the base colour translucent, which is usually a mistake.
    pub translucent: bool,
    /// The brightest value of a map that [limits emission](ExportFile::limits_emission), if that is above 1. Otherwise 1.
    pub emission_strength: f32,
}

impl ExportFile {
    /// The output's name, or else `orm`, `mask`, `gltf`, `tres`, or a texture's name followed by `.meta`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The name to write it under, free of characters that some platform forbids.
    pub fn file_name(&self) -> &str {
        &self.file_name
    }

    /// The positions, among the outputs, of those whose texels it needs.
    pub fn sources(&self) -> &[usize] {
        &self.sources
    }

    /// Everything that the bytes depend on other than the size and the sources' texels, to be hashed into a cache key.
    pub fn recipe(&self) -> String {
        let name = if self.is_image() { "" } else { &self.file_name };
        format!("{name:?} {:?}", self.body)
    }

    /// Whether people edit this file, so that one that exists must be left as it is.
    pub fn keeps_existing(&self) -> bool {
        matches!(self.body, Body::Godot(_) | Body::Unity(_))
    }

    /// Whether it is an image, and not a text file for an engine.
    pub fn is_image(&self) -> bool {
        self.map().is_some()
    }

    /// Whether the file stores colour through the sRGB curve.
    pub fn is_srgb(&self) -> bool {
        self.map()
            .is_some_and(|map| map.is_color && map.format != Format::Exr)
    }

    /// Whether it is an emissive map in a format that stops at 1.
    pub fn limits_emission(&self) -> bool {
        self.map().is_some_and(|map| map.emission.is_some())
    }

    /// What to tell the user if an engine will not show this map at its [strength](Encoded::emission_strength).
    ///
    /// `read` is given the name of a file in the same folder, and gives its text as the bake has left it.
    pub fn emission_note(
        &self,
        strength: f32,
        read: impl FnOnce(&str) -> Option<String>,
    ) -> Option<String> {
        self.map()?
            .emission
            .as_ref()?
            .note(&self.file_name, strength, read)
    }

    /// Sets what keeps a Unity GUID apart from that of a file of the same name elsewhere, such as the folder.
    #[must_use]
    pub fn with_salt(mut self, salt: &str) -> Self {
        if let Body::Unity(texture) = &mut self.body {
            salt.clone_into(&mut texture.salt);
        }
        self
    }

    /// Makes the file's bytes.
    pub fn encode(&self, size: [u32; 2], sources: &[&Image]) -> Result<Encoded, ExportError> {
        self.encode_unless(&|| false, size, sources)
    }

    /// Like [`encode`](Self::encode), but fails soon after `is_cancelled` has become true, which it must then stay.
    pub fn encode_unless(
        &self,
        is_cancelled: &(dyn Fn() -> bool + Sync),
        size: [u32; 2],
        sources: &[&Image],
    ) -> Result<Encoded, ExportError> {
        if size.contains(&0)
            || sources.len() != self.sources.len()
            || sources.iter().any(|image| image.size() != size)
        {
            return Err(Fault::WrongSources {
                file: self.file_name.clone(),
            }
            .into());
        }
        let text = match &self.body {
            Body::Image(map) => return self.encode_image(map, size, sources, Cancel(is_cancelled)),
            Body::Gltf(material) => material.to_gltf(size, sources),
            Body::Godot(material) => material.to_godot(sources),
            Body::Unity(texture) => texture.to_meta(&self.file_name, size, sources),
        };
        Ok(Encoded {
            bytes: text.into_bytes(),
            not_finite: Vec::new(),
            translucent: false,
            emission_strength: 1.0,
        })
    }

    /// The linear values of the map, packed and flipped as in the file, in one, three or four channels.
    ///
    /// Alpha is kept even if it is all 1, and emission is not divided by its strength. A source that is missing or of another size reads as black, and so does a
    /// file that is not an image.
    pub fn pack(&self, size: [u32; 2], sources: &[&Image]) -> Image {
        self.packed(size, sources).to_image(Cancel::NEVER)
    }

    /// The map of [`pack`](Self::pack) as rows of RGBA bytes, encoded as in a PNG of 8 bits, with grey repeated.
    pub fn to_rgba8(&self, size: [u32; 2], sources: &[&Image]) -> Vec<u8> {
        let map = self.packed(size, sources).to_rgba();
        let quantizers = map.quantizers(Depth::Eight);
        let row_bytes = map.size[0] as usize * 4;
        let mut bytes = vec![0; row_bytes * map.size[1] as usize];
        let rows = || Rows::new(&map, &quantizers, Depth::Eight);
        bytes
            .par_chunks_mut(row_bytes)
            .enumerate()
            .for_each_init(rows, |rows, (y, row)| rows.read(y, row));
        bytes
    }

    fn map(&self) -> Option<&Map> {
        match &self.body {
            Body::Image(map) => Some(map),
            _ => None,
        }
    }

    fn packed<'a>(&self, size: [u32; 2], sources: &[&'a Image]) -> Packed<'a> {
        let size = size.map(|side| side.max(1));
        let Some(map) = self.map() else {
            return Packed {
                size,
                lanes: vec![Lane::Constant(0.0)],
                is_color: false,
                usage: None,
            };
        };
        let find = |Channel { source, channel }| {
            sources
                .get(source)
                .filter(|image| image.size() == size)?
                .plane(channel)
        };
        let lanes = map
            .lanes
            .iter()
            .zip([0.0, 0.0, 0.0, 1.0])
            .map(|(lane, missing)| lane.map(missing, find))
            .collect();
        Packed {
            size,
            lanes,
            is_color: map.is_color,
            usage: map.usage,
        }
    }

    fn encode_image(
        &self,
        map: &Map,
        size: [u32; 2],
        sources: &[&Image],
        cancel: Cancel<'_>,
    ) -> Result<Encoded, ExportError> {
        let emission_strength = if map.emission.is_some() {
            emission::strength(sources[0])
        } else {
            1.0
        };
        let dimmed;
        let packed =
            if emission_strength > 1.0 && matches!(map.emission, Some(Emission::Scaled { .. })) {
                dimmed = emission::dimmed(sources[0], emission_strength);
                self.packed(size, &[&dimmed])
            } else {
                self.packed(size, sources)
            };

        let depth = if map.format == Format::Png16 {
            Depth::Sixteen
        } else {
            Depth::Eight
        };
        let packed = match map.format {
            Format::Exr => packed.keep_alpha_if(|alpha| alpha != 1.0),
            _ => packed.keep_alpha_if(|alpha| depth.is_translucent(alpha)),
        };
        let (bytes, faulty_lanes) = match map.format {
            Format::Png | Format::Png16 => {
                let (bytes, faulty_lanes) = png::write(&packed, depth, cancel);
                (Ok(bytes), faulty_lanes)
            }
            Format::Exr => (
                exr::write(packed.to_image(cancel), map.exr_alpha, cancel).map_err(Box::from),
                packed.not_finite(),
            ),
            Format::Ktx2 => (
                MipChain::new(&packed, cancel).to_ktx2(),
                packed.not_finite(),
            ),
            Format::Dds => (MipChain::new(&packed, cancel).to_dds(), packed.not_finite()),
        };
        if cancel.is_requested() {
            return Err(Fault::Cancelled.into());
        }
        let bytes = bytes.map_err(|cause| Fault::Encoder {
            file: self.file_name.clone(),
            cause: cause.to_string(),
        })?;

        let faulty = map
            .lanes
            .iter()
            .enumerate()
            .filter(|(position, _)| faulty_lanes >> position & 1 == 1);
        let mut not_finite: Vec<_> = faulty
            .filter_map(|(_, lane)| Some(self.sources[lane.plane()?.source]))
            .collect();
        not_finite.sort_unstable();
        not_finite.dedup();
        let translucent = map.warns_if_translucent
            && packed
                .lanes
                .get(3)
                .is_some_and(|alpha| alpha.any(|alpha| Depth::Eight.is_translucent(alpha)));
        Ok(Encoded {
            bytes,
            not_finite,
            translucent,
            emission_strength,
        })
    }
}

/// Encodes linear colour, such as a [`preview`](crate::preview), as an sRGB PNG of 8 bits.
pub fn encode_srgb_png(image: &Image) -> Vec<u8> {
    let map = Packed {
        is_color: true,
        ..Packed::data(image)
    };
    png::write(
        &map.keep_alpha_if(|alpha| Depth::Eight.is_translucent(alpha)),
        Depth::Eight,
        Cancel::NEVER,
    )
    .0
}
