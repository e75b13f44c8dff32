//! How an image file is encoded from its one source.

use std::error::Error;

use super::scaling::{Fit, Scaling};
use super::{Depth, Encoded, Format, Lane, Packed};
use crate::Image;
use crate::cancel::Cancel;
use crate::cutout::Transparency;
use crate::formats::blocks::{Codec, MipChain};
use crate::formats::{exr, png, tga, tiff};
use crate::usage::Usage;

/// What each lane reads as if the source lacks it.
const OPAQUE_BLACK: [f32; 4] = [0.0, 0.0, 0.0, 1.0];

#[derive(Clone, Debug)]
pub(super) struct Map {
    /// Those of its source.
    pub(super) channels: usize,
    pub(super) format: Format,
    pub(super) usage: Option<Usage>,
    pub(super) wraps: bool,
    pub(super) is_color: bool,
    /// Whether a colour's fourth channel is data, and no coverage.
    pub(super) is_alpha_data: bool,
    pub(super) exr_alpha: exr::Alpha,
    pub(super) warns_if_translucent: bool,
    /// `None` if the format holds any value, or those outside 0..1 mean nothing.
    pub(super) fit: Option<Fit>,
}

impl Map {
    /// Makes the file.
    pub(super) fn encode(
        &self,
        source: &Image,
        cancel: Cancel<'_>,
    ) -> Result<Encoded, Box<dyn Error>> {
        let scaling = match &self.fit {
            Some(fit) => fit.scaling(source),
            None => Scaling::NONE,
        };
        let is_changed = scaling != Scaling::NONE && self.is_rescaled();
        let rescaled = is_changed.then(|| scaling.stored(source));
        let packed = self.packed(source.size(), rescaled.as_ref().unwrap_or(source).planes());

        // Alpha is left out if the file would hold nothing but 1 there.
        let depth = self.depth();
        let packed = match self.format {
            Format::Exr => packed.keep_alpha_if(|alpha| alpha != 1.0),
            _ => packed.keep_alpha_if(|alpha| depth.is_translucent(alpha)),
        };
        let (bytes, not_finite) = self.write(&packed, cancel)?;
        Ok(Encoded {
            bytes,
            not_finite,
            translucent: self.is_wrongly_translucent(&packed),
            cut_alpha: self.cuts_alpha(&packed),
            scaling,
        })
    }

    /// Whether the map should be opaque, and some of these texels are not.
    pub(super) fn is_wrongly_translucent(&self, packed: &Packed<'_>) -> bool {
        let is_translucent =
            |alpha: &Lane<&[f32]>| alpha.any(|value| Depth::Eight.is_translucent(value));
        self.warns_if_translucent && packed.lanes.get(3).is_some_and(is_translucent)
    }

    /// Whether these texels need more than the one bit of alpha that the format has.
    fn cuts_alpha(&self, packed: &Packed<'_>) -> bool {
        let Some(Lane::Copy(alpha)) = packed.lanes.get(3) else {
            return false;
        };
        self.format == Format::Bc1
            && self.is_alpha_coverage()
            && Transparency::of(alpha) == Transparency::Blended
    }

    /// Whether values outside 0..1 are brought into it, and not clipped.
    pub(super) fn is_rescaled(&self) -> bool {
        !matches!(self.fit, None | Some(Fit::ClipLight))
    }

    /// The channels of the file. No format has two, so blue is then 0.
    pub(super) fn lane_count(&self) -> usize {
        if self.channels == 2 { 3 } else { self.channels }
    }

    /// The file's lanes, given each channel that its source has.
    pub(super) fn lanes<Plane>(&self, planes: impl IntoIterator<Item = Plane>) -> Vec<Lane<Plane>> {
        let planes = planes.into_iter().take(self.channels);
        let mut lanes: Vec<_> = planes.map(Lane::Copy).collect();
        let missing = &OPAQUE_BLACK[lanes.len()..self.lane_count()];
        lanes.extend(missing.iter().copied().map(Lane::Constant));
        lanes
    }

    /// The map over some planes of this size.
    pub(super) fn packed<'a>(
        &self,
        size: [u32; 2],
        planes: impl IntoIterator<Item = &'a [f32]>,
    ) -> Packed<'a> {
        Packed {
            size,
            lanes: self.lanes(planes),
            is_color: self.is_color,
            is_alpha_coverage: self.is_alpha_coverage(),
            usage: self.usage,
            wraps: self.wraps,
        }
    }

    /// Whether a fourth channel says how much of a colour is there.
    pub(super) fn is_alpha_coverage(&self) -> bool {
        self.is_color && !self.is_alpha_data
    }

    pub(super) fn depth(&self) -> Depth {
        match self.format {
            Format::Png16 | Format::Tiff16 => Depth::Sixteen,
            _ => Depth::Eight,
        }
    }

    /// The file's bytes, and whether it met a value that is not finite.
    fn write(
        &self,
        packed: &Packed<'_>,
        cancel: Cancel<'_>,
    ) -> Result<(Vec<u8>, bool), Box<dyn Error>> {
        let mips = |codec| MipChain::new(packed, codec, cancel);
        let bytes = match self.format {
            // This writer notices such values as it goes, which saves a scan.
            Format::Png | Format::Png16 => return Ok(png::write(packed, self.depth(), cancel)),
            Format::Exr => exr::write(packed.to_image(cancel), self.exr_alpha, cancel)?,
            Format::Tga => tga::write(packed, cancel)?,
            Format::Tiff | Format::Tiff16 => tiff::write(packed, self.depth(), cancel)?,
            Format::Ktx2 => mips(Codec::best_for(packed)).to_ktx2()?,
            Format::Dds => mips(Codec::best_for(packed)).to_dds()?,
            Format::Bc1 => mips(Codec::Bc1).to_dds()?,
            Format::Astc => mips(Codec::Astc).to_ktx2()?,
        };
        Ok((bytes, packed.has_not_finite()))
    }
}
