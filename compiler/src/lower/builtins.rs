//! The nodes that work on whole images.

use super::Lowering;
use super::kernel::seed_word;
use crate::op::{Action, Argument, ValueId};
use crate::program::Slot;
use crate::{Algorithm, Shape};
use texgraph_graph_model::{Builtin, FlatNode, Kernel, Kind, Operand, Port, Value};

/// Below this many texels, a Gaussian leaves every texel as it is.
const LEAST_SIGMA: f32 = 0.15;

impl Lowering<'_> {
    pub(super) fn builtin(&mut self, builtin: Builtin, ports: &Kernel, node: &FlatNode) -> Vec<Slot> {
        let (any, fits) = self.infer(ports, &node.inputs);
        let values = any.filter(|_| fits).and_then(|any| self.builtin_values(builtin, node, any));
        let broken = |port: &Port| Slot::new(if port.kind == Kind::Any { any } else { Some(port.kind) }, None);
        values.map_or_else(
            || ports.outputs.iter().map(broken).collect(),
            |values| values.into_iter().map(|value| self.slot_of(value)).collect(),
        )
    }

    fn builtin_values(&mut self, builtin: Builtin, node: &FlatNode, any: Kind) -> Option<Vec<ValueId>> {
        let constant = |position: usize| {
            if let Some(Operand::Constant(value)) = node.inputs.get(position) { Some(value) } else { None }
        };
        let size = self.program.size;
        let in_texels = |length: &Value| Some((length.as_number()? * size[0] as f32).min(1e9));
        Some(match builtin {
            Builtin::Blur => {
                let (image, sigma) = (self.image(&node.inputs[0], any)?, in_texels(constant(1)?)? / 3.0);
                vec![if sigma < LEAST_SIGMA || constant(0).is_some() {
                    image
                } else {
                    self.filter_by_alpha(image, |lowering, image| {
                        Some(lowering.whole(Algorithm::Blur { sigma }, image))
                    })?
                }]
            }
            Builtin::Distance => {
                let mask = self.image(&node.inputs[0], Kind::Float)?;
                vec![self.whole(Algorithm::Distance { range: in_texels(constant(1)?)? }, mask)]
            }
            Builtin::FloodFill => {
                let mask = self.image(&node.inputs[0], Kind::Float)?;
                let first = self.whole(Algorithm::Regions { seed: seed_word(&node.seeds) }, mask);
                (0..4).map(|port| ValueId { port, ..first }).collect()
            }
            Builtin::AutoLevels => {
                let image = self.image(&node.inputs[0], any)?;
                let channels = if any == Kind::Color { 3 } else { any.channels()? as u32 };
                let extremes = self.whole(Algorithm::Extremes { channels }, image);
                let body = "let range = load(b, vec2i(0)).xy;
                    out = a;
                    if range.y > range.x {
                        let stretched = from_any((a - range.x) / (range.y - range.x));
                        out = to_any(select(stretched, vec4f(stretched.rgb, from_any(a).a), ANY_IS_COLOR));
                    }";
                vec![self.own_call(
                    "stretch",
                    vec![Argument::Texel(image, any), Argument::Image(extremes)],
                    any,
                    body,
                    size,
                )?]
            }
            _ => return None,
        })
    }

    pub(super) fn whole(&mut self, algorithm: Algorithm, image: ValueId) -> ValueId {
        let (size, kind) = (self.op(image).size, self.kind_of(image));
        let kind_of = |shape| match (&algorithm, shape) {
            (Algorithm::Blur { .. } | Algorithm::Pyramid, _) => kind,
            (_, Shape::Image { channels: 1, .. }) => Kind::Float,
            _ => Kind::Vec2,
        };
        let outputs = algorithm.outputs(size, 1).into_iter().map(kind_of).collect();
        self.add(Action::Whole(algorithm), vec![Argument::Image(image)], outputs, size)
    }
}
