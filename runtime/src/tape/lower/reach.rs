//! Reads of an image of which only what is within reach exists.
//!
//! Each is checked. So a reach that is declared too small is an error on its node, and never a wrong texel. Most
//! coordinates depend on the row or the column alone, and then a check costs next to nothing.

use super::value::Value;
use super::{Lowering, Result};
use crate::tape::Extent;
use crate::tape::graph::{COLUMN, Id, ROW};
use crate::tape::op::Op::*;
use texgraph_compiler::Reach;

/// A texel that ends this far past the reach is still within it, since the reach counts whole texels
/// and distances are between centres. The rest of that half texel is for rounding.
const SLACK: f32 = 0.4;

impl Lowering<'_> {
    /// Checks the read of one texel, in a mip level of this size.
    pub(super) fn check_texel(&mut self, image: &Value, at: [Id; 2], size: [Id; 2]) -> Result<()> {
        for (axis, reach) in self.checked_axes(image)? {
            let texel = self.graph.op(SignedToFloat, &[at[axis]]);
            let centre = self.graph.with_float(Add, texel, 0.5);
            let side = self.graph.op(SignedToFloat, &[size[axis]]);
            let place = self.graph.op(Div, &[centre, side]);
            self.check_axis(axis, reach, place, size[axis], Reach::TEXEL_EXTENT);
        }
        Ok(())
    }

    /// Checks a bilinear read at a place in uv, in a mip level of this size.
    pub(super) fn check_sample(
        &mut self,
        image: &Value,
        place: [Id; 2],
        size: [Id; 2],
    ) -> Result<()> {
        for (axis, reach) in self.checked_axes(image)? {
            self.check_axis(axis, reach, place[axis], size[axis], Reach::BILINEAR_EXTENT);
        }
        Ok(())
    }

    /// Where a row starts in the planes at hand, given where it starts in the whole image.
    pub(super) fn start_at_hand(&mut self, image: &Value, start: Id) -> Result<Id> {
        let Extent::Window { reach, band_rows } = self.read(image)?.extent else {
            return Ok(start);
        };
        let [width, height] = self.pass.size;
        let graph = &mut self.graph;
        let into_band = graph.with_word(UnsignedRem, ROW, band_rows);
        let band_top = graph.op(WrappingSub, &[ROW, into_band]);
        let window_top = graph.with_word(WrappingAdd, band_top, height - reach);
        let window_top = graph.with_word(UnsignedRem, window_top, height);
        let window_start = graph.with_word(WrappingMul, window_top, width);

        // A window may run over the image's edge, and go on from its top.
        let offset = graph.op(WrappingSub, &[start, window_start]);
        let is_past_edge = graph.with_word(SignedShiftRight, offset, 31);
        let lap = graph.with_word(And, is_past_edge, width * height);
        Ok(graph.op(WrappingAdd, &[offset, lap]))
    }

    /// Each axis along which some of an image may be missing, with the reach along it.
    fn checked_axes(&self, image: &Value) -> Result<Vec<(usize, u32)>> {
        let reaches = match self.read(image)?.extent {
            Extent::Near(reaches) => reaches,
            Extent::Window { reach, .. } => [None, Some(reach)],
            Extent::Whole(_) | Extent::Texel => [None; 2],
        };
        let is_limited = |axis: usize| {
            let reach = reaches[axis].filter(|&reach| reach < self.pass.size[axis] / 2);
            Some((axis, reach?))
        };
        Ok([0, 1].into_iter().filter_map(is_limited).collect())
    }

    /// Stops the pass if a read of what lies within `extent` of its level's texels from `place` is
    /// beyond the reach. A place that is NaN passes, since whatever is read there gives NaN.
    fn check_axis(&mut self, axis: usize, reach: u32, place: Id, level_side: Id, extent: f32) {
        let side = self.pass.size[axis] as f32;
        let graph = &mut self.graph;
        let own_texel = graph.op(SignedToFloat, &[[COLUMN, ROW][axis]]);
        let own_centre = graph.with_float(Add, own_texel, 0.5);
        let own_place = graph.with_float(Div, own_centre, side);

        let level_side = graph.op(SignedToFloat, &[level_side]);
        let extent = graph.float(extent);
        let extent = graph.op(Div, &[extent, level_side]);
        let limit = graph.float((reach as f32 + SLACK) / side);
        let limit = graph.op(Sub, &[limit, extent]);
        let is_past = graph.op(FurtherApart, &[place, own_place, limit]);

        let is_reading = graph.and(self.mask, self.outer);
        let mask = graph.and(is_reading, is_past);
        let calls = self.calls.iter().rev();
        let lines = calls.filter_map(|&span| self.shader.line(span)).collect();
        self.graph.trap(mask, lines);
    }
}
