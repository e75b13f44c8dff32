//! Encodes a file from its rows as they come, so that its image need never be whole.

use std::error::Error;

use super::map::Map;
use super::scaling::{divisor, extremes};
use super::{Encoded, ExportError, ExportFile, Format, Scaling};
use crate::cancel::Cancel;
use crate::formats::png::{Layout, Writer};
use crate::quantize::Quantizer;

/// A file that is given its rows from the top. It ends with the bytes that
/// [`ExportFile::encode`] gives.
pub struct RowEncoder {
    file: ExportFile,
    map: Map,
    size: [u32; 2],
    quantizers: [Quantizer; 2],
    /// An error is kept as its message, until the end.
    writer: Result<Writer, String>,
    not_finite: bool,
    translucent: bool,
    /// The greatest value so far, if the map is light.
    brightest: f32,
}

impl ExportFile {
    /// Whether it can be encoded a few rows at a time. That takes PNG, and a map that is not
    /// rescaled by what all its texels turn out to be.
    pub fn can_stream(&self) -> bool {
        let is_png = |map: &Map| matches!(map.format, Format::Png | Format::Png16);
        self.map().is_some_and(is_png) && !self.is_rescaled()
    }

    /// An encoder for a file of this size, if it [can stream](Self::can_stream).
    pub fn row_encoder(&self, size: [u32; 2]) -> Option<RowEncoder> {
        let map = self.map().filter(|_| self.can_stream())?;
        // The file has no alpha until some row needs it.
        let mut opaque = map.packed(size, []);
        opaque.lanes.truncate(3);
        Some(RowEncoder {
            file: self.clone(),
            map: map.clone(),
            size,
            quantizers: opaque.quantizers(map.depth()),
            writer: Ok(Writer::new(Layout::of(&opaque, size, map.depth()))),
            not_finite: false,
            translucent: false,
            brightest: 0.0,
        })
    }
}

impl RowEncoder {
    /// Adds the next rows. `planes` has those rows of each plane of the file's source.
    pub fn push(
        &mut self,
        rows: usize,
        planes: &[&[f32]],
        is_cancelled: &(dyn Fn() -> bool + Sync),
    ) {
        let cancel = Cancel(is_cancelled);
        let mut packed = self
            .map
            .packed([self.size[0], rows as u32], planes.iter().copied());
        if self.map.fit.is_some() {
            let [_, highest] = extremes(planes.iter().copied());
            self.brightest = self.brightest.max(highest);
        }

        let depth = self.map.depth();
        let lanes_so_far = self.writer.as_ref().map_or(0, |writer| writer.layout.lanes);
        if lanes_so_far < packed.lanes.len() {
            packed = packed.keep_alpha_if(|alpha| depth.is_translucent(alpha));
        }
        if lanes_so_far < packed.lanes.len() {
            let opaque = std::mem::replace(&mut self.writer, Err(String::new()));
            let add_alpha = |writer: Writer| writer.with_alpha(cancel).map_err(|e| e.to_string());
            self.writer = opaque.and_then(add_alpha);
        }

        self.translucent = self.translucent || self.map.is_wrongly_translucent(&packed);
        if let Ok(writer) = &mut self.writer {
            self.not_finite |= writer.push_floats(&packed, &self.quantizers, cancel);
        }
    }

    /// Whether it wants no more rows.
    pub fn is_complete(&self) -> bool {
        let lacks_rows = |writer: &Writer| writer.given < self.size[1] as usize;
        !self.writer.as_ref().is_ok_and(lacks_rows)
    }

    /// The file, once it [is complete](Self::is_complete).
    pub fn finish(self, is_cancelled: &(dyn Fn() -> bool + Sync)) -> Result<Encoded, ExportError> {
        let writer = self.writer.map_err(Box::<dyn Error>::from);
        let encoded = writer.map(|writer| Encoded {
            bytes: writer.finish(),
            not_finite: self.not_finite,
            translucent: self.translucent,
            cut_alpha: false,
            scaling: Scaling {
                scale: divisor(self.brightest),
                offset: 0.0,
            },
        });
        self.file.conclude(encoded, Cancel(is_cancelled))
    }
}
