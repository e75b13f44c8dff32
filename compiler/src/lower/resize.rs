//! Brings a picture of any size to the graph's.
//!
//! The picture is first resampled into its [`Placement`], and its border is drawn out over whatever
//! is left. That rest is cleared in a last step, once the number of channels is settled.

use super::{Lowering, Placement};
use crate::Reach;
use crate::op::{Argument, ValueId};
use texgraph_graph_model::{Edges, Kind};

/// The mean of the area that a texel covers, which is bilinear where the picture is enlarged.
const STRETCH: &str = "out = to_any(sample_footprint(a, uv, \
                       vec2f(1.0 / resolution.x, 0.0), vec2f(0.0, 1.0 / resolution.y)));";

// In these, `b` is the placement: its origin and then its extent.

const LINEAR: &str = "
    let place = (vec2f(texel) + 0.5 - b.xy) / b.zw;
    out = to_any(sample_footprint(a, place, vec2f(1.0 / b.z, 0.0), vec2f(0.0, 1.0 / b.w)));";

/// A centre may fall on the border of two texels. The nudge settles that alike on every back end.
const NEAREST: &str = "
    let p = (vec2f(texel) + 0.5 - b.xy) * (vec2f(textureDimensions(a)) / b.zw);
    out = to_any(load(a, vec2i(floor(p * 1.000001 + 1e-4))));";

/// Catmull-Rom, held within the four nearest texels so that an edge gets no halo.
const CUBIC: &str = "
    let p = (vec2f(texel) + 0.5 - b.xy) * (vec2f(textureDimensions(a)) / b.zw) - 0.5;
    let t = p - floor(p);
    let before = t * (t * (1.0 - 0.5 * t) - 0.5);
    let first = 1.0 + t * t * (1.5 * t - 2.5);
    let second = t * (0.5 + t * (2.0 - 1.5 * t));
    let after = t * t * (0.5 * t - 0.5);
    let down = vec4f(before.y, first.y, second.y, after.y);
    var sum = vec4f(0.0);
    var least = vec4f(3e38);
    var most = vec4f(-3e38);
    for (var row = 0; row < 4; row++) {
        let at = vec2i(floor(p)) + vec2i(0, row - 1);
        let left = load(a, at);
        let right = load(a, at + vec2i(1, 0));
        let outer = load(a, at - vec2i(1, 0)) * before.x + load(a, at + vec2i(2, 0)) * after.x;
        sum += (left * first.x + right * second.x + outer) * down[row];
        if row == 1 || row == 2 {
            least = min(least, min(left, right));
            most = max(most, max(left, right));
        }
    }
    out = to_any(clamp(sum, least, most));";

const CLEAR_AROUND: &str = "
    let from_corner = vec2f(texel) + 0.5 - b.xy;
    let inside = saturate(min(from_corner, b.zw - from_corner) + 0.5);
    let share = inside.x * inside.y;
    let faded = select(a * share, vec4f(a.rgb, a.a * share), ANY_IS_COLOR);
    out = to_any(select(vec4f(0.0), faded, share > 0.0));";

/// How one picture is resized.
#[derive(Clone, Copy)]
pub(super) struct Resize {
    from: [u32; 2],
    to: [u32; 2],
    place: Placement,
    filter: Filter,
}

#[derive(Clone, Copy, PartialEq)]
enum Filter {
    Linear,
    Cubic,
    Nearest,
}

impl Resize {
    /// Takes options of the ports `fit` and `filter`.
    pub(super) fn new(from: [u32; 2], to: [u32; 2], fit: &str, filter: &str) -> Self {
        let picture = from.map(|side| side as f32);
        let place = Placement::new(fit, picture, to);
        let is_enlarged = place.extent[0] > picture[0] || place.extent[1] > picture[1];
        let filter = match filter {
            _ if fit == "original" => Filter::Nearest,
            "nearest" => Filter::Nearest,
            "cubic" if is_enlarged => Filter::Cubic,
            _ => Filter::Linear,
        };
        Self {
            from,
            to,
            place,
            filter,
        }
    }

    /// Over the whole image, with the linear filter.
    pub(super) fn stretch(from: [u32; 2], to: [u32; 2]) -> Self {
        Self::new(from, to, "stretch", "linear")
    }

    /// Whether any texel is a mixture of the picture's.
    pub(super) fn blends(&self) -> bool {
        self.from != self.to && self.filter != Filter::Nearest
    }

    /// Whether the picture's borders are the image's.
    fn is_flush(&self) -> bool {
        self.place.extent == self.to.map(|side| side as f32)
    }

    fn shrinks(&self) -> bool {
        (0..2).any(|axis| self.place.extent[axis] < self.from[axis] as f32)
    }

    fn placement(&self) -> Argument {
        let numbers = [self.place.origin, self.place.extent];
        Argument::channels(numbers.as_flattened(), Kind::Vec4)
    }
}

impl Lowering<'_> {
    /// An image of the picture's size, at the graph's.
    pub(super) fn resized(&mut self, mut image: ValueId, resize: Resize) -> Option<ValueId> {
        if resize.from == resize.to {
            return Some(image);
        }
        // A border that is not the image's has nothing to wrap round to.
        if !resize.is_flush() {
            self.edges = Edges::Clamp;
        }
        if resize.shrinks() && resize.filter == Filter::Cubic {
            // It grows one way and shrinks the other, and a cubic cannot average.
            let smaller = [0, 1].map(|axis| resize.from[axis].min(resize.to[axis]));
            image = self.resized(image, Resize::stretch(resize.from, smaller))?;
        } else if resize.shrinks() && resize.filter == Filter::Linear {
            image = self.pyramid(image);
        }

        let mut arguments = vec![Argument::Image(image, Reach::Anywhere)];
        let body = match resize.filter {
            Filter::Linear if resize.is_flush() => STRETCH,
            Filter::Linear => LINEAR,
            Filter::Cubic => CUBIC,
            Filter::Nearest => NEAREST,
        };
        if body != STRETCH {
            arguments.push(resize.placement());
        }
        self.own_call("fit", arguments, self.kind_of(image), body, resize.to)
    }

    /// A resized image with zeros around the picture, which for a colour is transparent.
    pub(super) fn cleared_around(&mut self, image: ValueId, resize: Resize) -> Option<ValueId> {
        if (0..2).all(|axis| resize.place.extent[axis] >= resize.to[axis] as f32) {
            return Some(image);
        }
        let arguments = vec![Argument::Texel(image, Kind::Color), resize.placement()];
        let kind = self.kind_of(image);
        self.own_call("clear", arguments, kind, CLEAR_AROUND, resize.to)
    }
}
