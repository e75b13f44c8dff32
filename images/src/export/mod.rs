//! Turns outputs into files: which there are, what each holds, and its bytes.
//!
//! An image file is encoded from one image. Where a preset packs several outputs into one, the file
//! has an [`Expression`] for that image, which the caller computes.

mod custom;
mod error;
mod extensions;
mod gltf;
mod gltf_geometry;
mod godot;
mod layout;
mod map;
mod map_set;
mod material;
mod memory;
mod notes;
mod options;
mod packed;
mod packing;
mod rows;
mod scaling;
mod stream;
mod texel;
mod unity;

use std::sync::Arc;

use rayon::prelude::*;

pub use self::custom::CustomFile;
use self::error::Cause;
pub use self::error::ExportError;
pub use self::layout::layout;
use self::map::Map;
pub use self::map_set::{
    MapSet, MapSource, is_common_role, is_forbidden_in_names, no_device, sanitize,
};
use self::material::Material;
pub use self::notes::notes;
pub use self::options::{Format, Preset, UnknownName};
use self::packed::Lane;
pub(crate) use self::packed::{Depth, Packed};
pub use self::packing::{LaneCodes, PackedImage, Packing};
pub(crate) use self::rows::Rows;
pub use self::scaling::Scaling;
pub use self::stream::RowEncoder;
pub use self::texel::{Binding, Bound, Expression};
use self::unity::UnityTexture;
use crate::Image;
use crate::cancel::Cancel;
use crate::formats::png;
use crate::model::Model;

/// One file to write, as [`layout`] planned it.
///
/// The methods that take `sources` want the image of its [`expression`](Self::expression), or with
/// none an image for each entry of [`sources`](Self::sources). All are of the given size.
#[derive(Clone, Debug)]
pub struct ExportFile {
    name: String,
    file_name: String,
    sources: Vec<usize>,
    expression: Option<Expression>,
    body: Body,
}

#[derive(Clone, Debug)]
enum Body {
    Image(Map),
    Gltf(Material),
    Godot(Material),
    Unity(UnityTexture),
}

/// A file's bytes, and what was noticed while making them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Encoded {
    /// The whole file.
    pub bytes: Vec<u8>,
    /// Whether its image held NaN or infinity. Such values were taken as 0.
    pub not_finite: bool,
    /// Whether a `Vec4` left the base colour translucent, which is usually a mistake.
    pub translucent: bool,
    /// Whether the format has one bit of alpha, and the colour was no cutout.
    pub cut_alpha: bool,
    /// What it takes to bring the values into 0..1, if the file [has a
    /// scaling](ExportFile::has_scaling). It was applied if the file [is
    /// rescaled](ExportFile::is_rescaled).
    pub scaling: Scaling,
}

impl ExportFile {
    /// The output's name, or else `orm`, `mask`, `gltf`, `tres`, or a texture's name followed by
    /// `.meta`.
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

    /// How its image is computed from those outputs, unless it is just one of them.
    pub fn expression(&self) -> Option<&Expression> {
        self.expression.as_ref()
    }

    /// Everything that the bytes depend on other than the size and the sources' texels, to be
    /// hashed into a cache key.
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

    /// Whether it is an engine's material.
    pub fn is_material(&self) -> bool {
        matches!(self.body, Body::Gltf(_) | Body::Godot(_))
    }

    /// The usage that the map is encoded for, such as `base_color`.
    pub fn usage(&self) -> Option<&'static str> {
        Some(self.map()?.usage?.name())
    }

    /// Whether its values may matter outside 0..1, where its format stops.
    pub fn has_scaling(&self) -> bool {
        self.map().is_some_and(|map| map.fit.is_some())
    }

    /// Whether such values are brought into 0..1, and not clipped.
    pub fn is_rescaled(&self) -> bool {
        self.map().is_some_and(Map::is_rescaled)
    }

    /// What to tell the user once the bake is over, if an engine needs more than these files to
    /// show this one as it was meant.
    ///
    /// `scaling` is what [encoding](Encoded::scaling) found. `read` is given the name of a file in
    /// the same folder, and gives its text as the bake has left it.
    pub fn closing_note(
        &self,
        scaling: Scaling,
        read: impl FnOnce(&str) -> Option<String>,
    ) -> Option<String> {
        let name = &self.file_name;
        match &self.body {
            Body::Image(map) => map.fit.as_ref()?.note(name, scaling, read),
            Body::Godot(material) => godot::note_if_outdated(material, name, &read(name)?),
            Body::Gltf(_) | Body::Unity(_) => None,
        }
    }

    /// Sets what keeps a Unity GUID apart from that of a file of the same name elsewhere, such as
    /// the folder.
    #[must_use]
    pub fn with_salt(mut self, salt: &str) -> Self {
        if let Body::Unity(texture) = &mut self.body {
            salt.clone_into(&mut texture.salt);
        }
        self
    }

    /// Says whether the maps tile, as they do by default. If not, their mips take nothing from the
    /// far side, and an engine is told to clamp them.
    #[must_use]
    pub fn with_wrapping(mut self, wraps: bool) -> Self {
        match &mut self.body {
            Body::Image(map) => map.wraps = wraps,
            Body::Gltf(material) | Body::Godot(material) => material.wraps = wraps,
            Body::Unity(texture) => texture.wraps = wraps,
        }
        self
    }

    /// Has a `.gltf` hold this model in place of a rectangle. Other files are left as they are.
    #[must_use]
    pub fn with_model(mut self, model: &Arc<Model>) -> Self {
        if let Body::Gltf(material) = &mut self.body {
            material.model = Some(model.clone());
        }
        self
    }

    /// Makes the file's bytes.
    pub fn encode(&self, size: [u32; 2], sources: &[&Image]) -> Result<Encoded, ExportError> {
        self.encode_unless(&|| false, size, sources)
    }

    /// Like [`encode`](Self::encode), but fails soon after `is_cancelled` has become true, which it
    /// must then stay.
    pub fn encode_unless(
        &self,
        is_cancelled: &(dyn Fn() -> bool + Sync),
        size: [u32; 2],
        sources: &[&Image],
    ) -> Result<Encoded, ExportError> {
        let wanted = if self.is_image() {
            1
        } else {
            self.sources.len()
        };
        let sources_fit =
            sources.len() == wanted && sources.iter().all(|image| image.size() == size);
        if size.contains(&0) || !sources_fit {
            let file = self.file_name.clone();
            return Err(Cause::WrongSources { file }.into());
        }
        let text = match &self.body {
            Body::Image(map) => {
                let cancel = Cancel(is_cancelled);
                return self.conclude(map.encode(sources[0], cancel), cancel);
            }
            Body::Gltf(material) => gltf::write(material, size, sources),
            Body::Godot(material) => godot::write(material, sources),
            Body::Unity(texture) => texture.to_meta(&self.file_name, size, sources),
        };
        Ok(Encoded {
            bytes: text.into_bytes(),
            not_finite: false,
            translucent: false,
            cut_alpha: false,
            scaling: Scaling::NONE,
        })
    }

    /// The linear values of the map as in the file, in one, three or four
    /// channels.
    ///
    /// Alpha is kept even if it is all 1, and nothing is rescaled. A source
    /// that is missing or of another size reads as black, and so does a file that is not an image.
    pub fn pack(&self, size: [u32; 2], sources: &[&Image]) -> Image {
        self.packed(size, sources).to_image(Cancel::NEVER)
    }

    /// The map of [`pack`](Self::pack) as rows of RGBA bytes, encoded as in a PNG of 8 bits, with
    /// grey repeated.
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
        let source = sources
            .first()
            .copied()
            .filter(|image| image.size() == size);
        match self.map() {
            Some(map) => map.packed(size, source.into_iter().flat_map(|image| image.planes())),
            None => Packed {
                size,
                lanes: vec![Lane::Constant(0.0)],
                is_color: false,
                is_alpha_coverage: false,
                usage: None,
                wraps: true,
            },
        }
    }

    /// An encoder's result as the caller knows things.
    fn conclude(
        &self,
        encoded: Result<Encoded, Box<dyn std::error::Error>>,
        cancel: Cancel<'_>,
    ) -> Result<Encoded, ExportError> {
        if cancel.is_requested() {
            return Err(Cause::Cancelled.into());
        }
        let failure = |error: Box<dyn std::error::Error>| Cause::Encoder {
            file: self.file_name.clone(),
            message: error.to_string(),
        };
        Ok(encoded.map_err(failure)?)
    }
}

/// Encodes linear colour, such as a [`preview`](crate::preview), as an sRGB PNG of 8 bits.
pub fn encode_srgb_png(image: &Image) -> Vec<u8> {
    let mut map = Packed::data(image).keep_alpha_if(|alpha| Depth::Eight.is_translucent(alpha));
    map.is_color = true;
    let (bytes, _not_finite) = png::write(&map, Depth::Eight, Cancel::NEVER);
    bytes
}
