//! The nodes that read pictures.

use super::Lowering;
use crate::op::{Action, Argument, ValueId};
use crate::picture_uses::Reading;
use crate::program::Slot;
use crate::{Intent, Key, Meaning};
use texgraph_graph_model::{Code, Diagnostic, Kernel, Kind, Name, Operand, Value};

/// Starts the reference to a map of the mesh.
pub const MESH_MAP: &str = "meshmap:";
/// Starts the reference to a picture that feeds one of the graph's inputs.
pub const INPUT: &str = "input:";

/// Whether a picture's name is one that the host answers for, and not a path.
pub fn is_reference(name: &str) -> bool {
    name.starts_with(MESH_MAP) || name.starts_with(INPUT)
}

/// What the compiler needs to know about the host's pictures. It never sees their texels.
pub trait Pictures {
    /// Describes the picture at a path, or with a reference such as `meshmap:curvature`.
    fn describe(&mut self, reference: &str) -> Result<PictureInfo, Diagnostic>;
}

/// A picture's shape and identity.
#[derive(Clone, Copy, Debug)]
pub struct PictureInfo {
    size: [u32; 2],
    channels: usize,
    contents: Key,
    linear: bool,
}

impl PictureInfo {
    /// A picture of one to four channels. `contents` must change whenever a texel does.
    pub fn new(size: [u32; 2], channels: usize, contents: Key) -> Self {
        Self {
            size,
            channels,
            contents,
            linear: false,
        }
    }

    /// Says that its colours are never sRGB, as in an EXR file.
    pub fn linear(self) -> Self {
        Self {
            linear: true,
            ..self
        }
    }
}

impl Lowering<'_> {
    pub(super) fn picture_at(&mut self, path: &Name, port: &str) -> Option<(ValueId, PictureInfo)> {
        if path.is_empty() {
            let error =
                Diagnostic::error(Code::MISSING_IMAGE, "this node names no picture").on_port(port);
            self.complain(error.with_help(format!("give `{port}` the path of one")));
            return None;
        }
        match is_reference(path) {
            true => self.picture(path, port),
            false => self.picture(&path.to_path().to_string_lossy(), port),
        }
    }

    fn picture(&mut self, reference: &str, port: &str) -> Option<(ValueId, PictureInfo)> {
        self.program.pictures.push((self.node, reference.into()));
        let info = self
            .pictures
            .describe(reference)
            .map_err(|error| self.complain(error.on_port(port)))
            .ok()?;
        let kind =
            [Kind::Float, Kind::Vec2, Kind::Vec3, Kind::Color][info.channels.clamp(1, 4) - 1];
        let action = Action::Picture {
            reference: reference.into(),
            contents: info.contents,
        };
        Some((self.add(action, Vec::new(), vec![kind], info.size), info))
    }

    /// The outputs of `source/bitmap`: the colour, and then the first one, two, three and four channels.
    pub(super) fn bitmap(&mut self, ports: &Kernel, inputs: &[Operand]) -> Vec<Slot> {
        let slots = match inputs {
            [
                Operand::Constant(Value::Text(path)),
                Operand::Constant(Value::Choice(space)),
            ] => self.bitmap_slots(path, &ports.inputs[1].options[*space as usize]),
            _ => None,
        };
        slots.unwrap_or_else(|| {
            ports
                .outputs
                .iter()
                .map(|port| Slot::new(Some(port.kind), None))
                .collect()
        })
    }

    fn bitmap_slots(&mut self, path: &Name, space: &str) -> Option<Vec<Slot>> {
        let (picture, info) = self.picture_at(path, "file")?;
        if space == "auto" && !info.linear {
            self.program.undecided_pictures.push(self.node);
        }
        let Reading {
            colour_is_data,
            grey_is_srgb,
        } = self.readings.get(&self.node).copied().unwrap_or_default();
        let data = self.fitted(picture)?;

        // Decoding comes first, so that light is averaged and not its encoding.
        let (colour, intent) = if colour_is_data {
            (data, Intent::Data)
        } else if space == "linear" || info.linear {
            (self.fitted_colour(picture, info)?, Intent::PossibleColor)
        } else {
            let decoded = self.decoded(picture)?;
            (self.fitted_colour(decoded, info)?, Intent::Color)
        };
        let grey = if grey_is_srgb {
            let decoded = self.decoded(picture)?;
            self.fitted(decoded)?
        } else {
            data
        };

        let colour = self.narrowed(colour, Kind::Color)?;
        let mut slots = vec![Slot {
            meaning: Meaning::new(intent),
            ..self.slot_of(colour)
        }];
        for (image, kind) in [
            (grey, Kind::Float),
            (data, Kind::Vec2),
            (data, Kind::Vec3),
            (data, Kind::Vec4),
        ] {
            let channels = self.narrowed(image, kind)?;
            slots.push(self.slot_of(channels));
        }
        Some(slots)
    }

    /// The output of `source/mesh_map`, whose kind depends on the map alone.
    pub(super) fn mesh_map(&mut self, ports: &Kernel, inputs: &[Operand]) -> Slot {
        let [Operand::Constant(Value::Choice(map))] = inputs else {
            return Slot::default();
        };
        let map = ports.inputs[0].options[*map as usize].as_str();
        let kind = match map {
            "id" => Kind::Color,
            "height" | "ao" | "curvature" | "thickness" => Kind::Float,
            _ => Kind::Vec3,
        };
        Slot::new(Some(kind), self.mesh_map_image(map, kind))
    }

    fn mesh_map_image(&mut self, map: &str, kind: Kind) -> Option<ValueId> {
        let (picture, info) = self.picture(&format!("{MESH_MAP}{map}"), "map")?;
        if map == "id" {
            let colour = if info.linear {
                self.narrowed(picture, Kind::Color)?
            } else {
                self.decoded(picture)?
            };
            return self.own_call(
                "nearest",
                vec![Argument::Image(colour)],
                Kind::Color,
                "out = sample_nearest(a, uv);",
                self.program.size,
            );
        }
        let fitted = self.fitted(picture)?;
        self.narrowed(fitted, kind)
    }

    fn decoded(&mut self, picture: ValueId) -> Option<ValueId> {
        let body = "out = vec4f(srgb_to_linear(a.rgb), a.a);";
        self.own_call(
            "decode",
            vec![Argument::Texel(picture, Kind::Color)],
            Kind::Color,
            body,
            self.op(picture).size,
        )
    }

    /// The first channels of an image, with grey spread over a colour.
    fn narrowed(&mut self, image: ValueId, kind: Kind) -> Option<ValueId> {
        if self.kind_of(image) == kind {
            return Some(image);
        }
        self.own_call(
            "channels",
            vec![Argument::Texel(image, Kind::Color)],
            kind,
            "out = to_any(a);",
            self.op(image).size,
        )
    }

    /// Like [`fitted`](Self::fitted), but weighted by alpha if the picture has any.
    fn fitted_colour(&mut self, colour: ValueId, info: PictureInfo) -> Option<ValueId> {
        if info.channels == 4 && info.size != self.program.size {
            let weighted = self.premultiplied(colour)?;
            let fitted = self.fitted(weighted)?;
            return self.unpremultiplied(fitted);
        }
        self.fitted(colour)
    }

    /// An image of any size, stretched over the graph's.
    fn fitted(&mut self, image: ValueId) -> Option<ValueId> {
        let (from, to, kind) = (self.op(image).size, self.program.size, self.kind_of(image));
        if from == to {
            return Some(image);
        }
        let image = if from[0] > to[0] || from[1] > to[1] {
            self.pyramid(image)
        } else {
            image
        };
        let body = "out = to_any(sample_footprint(a, uv, vec2f(1.0 / resolution.x, 0.0), vec2f(0.0, 1.0 / resolution.y)));";
        self.own_call("fit", vec![Argument::Image(image)], kind, body, to)
    }
}
