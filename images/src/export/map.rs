//! An image file: which channels of its sources it is packed from, and how it is encoded.

use std::error::Error;

use super::scaling::{Fit, Scaling};
use super::{Depth, Encoded, Format, Lane, LaneSet, Packed};
use crate::Image;
use crate::cancel::Cancel;
use crate::formats::blocks::MipChain;
use crate::formats::{exr, png};
use crate::usage::Usage;

/// What each lane reads as if its source is missing.
pub(super) const OPAQUE_BLACK: [f32; 4] = [0.0, 0.0, 0.0, 1.0];

#[derive(Clone, Debug)]
pub(super) struct Map {
    pub(super) lanes: Vec<Lane<Channel>>,
    pub(super) format: Format,
    pub(super) usage: Option<Usage>,
    pub(super) is_color: bool,
    pub(super) exr_alpha: exr::Alpha,
    pub(super) warns_if_translucent: bool,
    /// `None` if the format holds any value, or those outside 0..1 mean nothing.
    pub(super) fit: Option<Fit>,
}

/// A channel of one of a file's sources.
#[derive(Clone, Copy, Debug)]
pub(super) struct Channel {
    pub(super) source: usize,
    pub(super) channel: usize,
}

impl Channel {
    pub(super) fn plane<'a>(self, sources: &[&'a Image]) -> Option<&'a [f32]> {
        sources.get(self.source)?.plane(self.channel)
    }
}

impl Map {
    /// Makes the file. [`Encoded::not_finite`] holds positions in `sources`, perhaps repeated.
    pub(super) fn encode(
        &self,
        size: [u32; 2],
        sources: &[&Image],
        cancel: Cancel<'_>,
    ) -> Result<Encoded, Box<dyn Error>> {
        let scaling = match &self.fit {
            Some(fit) => fit.scaling(sources[0]),
            None => Scaling::NONE,
        };
        let stored;
        let packed = if scaling != Scaling::NONE && self.is_rescaled() {
            stored = scaling.stored(sources[0]);
            self.packed(size, &[&stored])
        } else {
            self.packed(size, sources)
        };

        // Alpha is left out if the file would hold nothing but 1 there.
        let depth = self.depth();
        let packed = match self.format {
            Format::Exr => packed.keep_alpha_if(|alpha| alpha != 1.0),
            _ => packed.keep_alpha_if(|alpha| depth.is_translucent(alpha)),
        };
        let (bytes, not_finite) = self.write(&packed, cancel)?;
        Ok(Encoded {
            bytes,
            not_finite: self.sources_of(not_finite),
            translucent: self.is_wrongly_translucent(&packed),
            scaling,
        })
    }

    /// Whether the map should be opaque, and some of these texels are not.
    pub(super) fn is_wrongly_translucent(&self, packed: &Packed<'_>) -> bool {
        let is_translucent =
            |alpha: &Lane<&[f32]>| alpha.any(|value| Depth::Eight.is_translucent(value));
        self.warns_if_translucent && packed.lanes.get(3).is_some_and(is_translucent)
    }

    /// Whether values outside 0..1 are brought into it, and not clipped.
    pub(super) fn is_rescaled(&self) -> bool {
        !matches!(self.fit, None | Some(Fit::ClipLight))
    }

    /// The lanes over these sources. One of another size counts as missing.
    pub(super) fn packed<'a>(&self, size: [u32; 2], sources: &[&'a Image]) -> Packed<'a> {
        let find = |channel: Channel| {
            let fits = sources.get(channel.source)?.size() == size;
            channel.plane(sources).filter(|_| fits)
        };
        self.packed_from(size, find)
    }

    /// The lanes over whichever planes `find` gives.
    pub(super) fn packed_from<'a>(
        &self,
        size: [u32; 2],
        find: impl Fn(Channel) -> Option<&'a [f32]> + Copy,
    ) -> Packed<'a> {
        let lanes = self.lanes.iter().zip(OPAQUE_BLACK);
        Packed {
            size,
            lanes: lanes
                .map(|(lane, missing)| lane.map(missing, find))
                .collect(),
            is_color: self.is_color,
            usage: self.usage,
        }
    }

    pub(super) fn depth(&self) -> Depth {
        match self.format {
            Format::Png16 => Depth::Sixteen,
            _ => Depth::Eight,
        }
    }

    /// The file's bytes, and the lanes that held a value that is not finite.
    fn write(
        &self,
        packed: &Packed<'_>,
        cancel: Cancel<'_>,
    ) -> Result<(Vec<u8>, LaneSet), Box<dyn Error>> {
        let bytes = match self.format {
            // This writer notices such values as it goes, which saves a scan.
            Format::Png | Format::Png16 => return Ok(png::write(packed, self.depth(), cancel)),
            Format::Exr => exr::write(packed.to_image(cancel), self.exr_alpha, cancel)?,
            Format::Ktx2 => MipChain::new(packed, cancel).to_ktx2()?,
            Format::Dds => MipChain::new(packed, cancel).to_dds()?,
        };
        Ok((bytes, packed.not_finite()))
    }

    pub(super) fn sources_of(&self, lanes: LaneSet) -> Vec<usize> {
        let mut sources = Vec::new();
        for (position, lane) in self.lanes.iter().enumerate() {
            if lanes.contains(position)
                && let Some(channel) = lane.plane()
            {
                sources.push(channel.source);
            }
        }
        sources
    }
}
