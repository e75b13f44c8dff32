//! Weighting colours by alpha, so that what is transparent lends a filter no colour.
//!
//! A `Color` has straight alpha between nodes. It is premultiplied on its way into a filter and
//! divided again after, by small operations that fuse with their neighbours. Every other kind is
//! data, and is filtered lane by lane.

use super::Lowering;
use crate::op::{Action, Argument, ValueId};
use texgraph_graph_model::Kind;

impl Lowering<'_> {
    /// The image multiplied by its alpha, if it is a `Color` that may be translucent.
    pub(super) fn premultiplied(&mut self, image: ValueId) -> Option<ValueId> {
        let is_opaque_constant = matches!(self.op(image).action, Action::Constant([.., 1.0]));
        if self.kind_of(image) != Kind::Color || is_opaque_constant {
            return Some(image);
        }
        self.map_colour("premultiply", image)
    }

    /// The inverse of [`premultiplied`](Self::premultiplied), for the result of a filter.
    pub(super) fn unpremultiplied(&mut self, image: ValueId) -> Option<ValueId> {
        if self.kind_of(image) != Kind::Color {
            return Some(image);
        }
        self.map_colour("unpremultiply", image)
    }

    /// Calls a function of the prelude on each texel of a colour.
    fn map_colour(&mut self, function: &str, image: ValueId) -> Option<ValueId> {
        let arguments = vec![Argument::Texel(image, Kind::Color)];
        let body = format!("out = {function}(a);");
        self.own_call(function, arguments, Kind::Color, &body, self.op(image).size)
    }
}
