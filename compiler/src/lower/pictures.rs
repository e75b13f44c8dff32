//! The nodes that read pictures: `source/bitmap` and `source/mesh_map`.
//!
//! A picture is an operation with the size and the values of its file. Decoding sRGB, fitting it to
//! the graph's size and picking channels are small kernels after it. They are added for every
//! output, and a plan runs only those that are needed.

use super::resize::Resize;
use super::{Drawing, Drawn, Lowering};
use crate::Reach;
use crate::op::{Action, Argument, ValueId};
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

    /// Describes the picture that it will make for a `source/text` or a `source/svg`.
    fn draw(&mut self, drawing: Drawing<'_>) -> Result<Drawn, Diagnostic> {
        let message = format!("this build cannot draw `{}`", drawing.type_name());
        let help = "build texgraph with the cargo feature `drawing`";
        Err(Diagnostic::error(Code::UNSUPPORTED, message).with_help(help))
    }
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

    /// How many channels it has.
    pub fn channels(&self) -> usize {
        self.channels
    }

    /// Whether its colours are never sRGB.
    pub fn is_linear(&self) -> bool {
        self.linear
    }

    /// Says that its colours are never sRGB, as in an EXR file.
    pub fn linear(self) -> Self {
        Self {
            linear: true,
            ..self
        }
    }
}

/// The outputs of a node whose picture cannot be had. They keep their kinds.
pub(super) fn broken_slots(ports: &Kernel) -> Vec<Slot> {
    let outputs = ports.outputs.iter();
    outputs
        .map(|port| Slot::new(Some(port.kind), None))
        .collect()
}

impl Lowering<'_> {
    /// The picture that a port names, by a path or a reference.
    pub(super) fn picture_at(&mut self, path: &Name, port: &str) -> Option<(ValueId, PictureInfo)> {
        if path.is_empty() {
            let error =
                Diagnostic::error(Code::MISSING_IMAGE, "this node names no picture").on_port(port);
            self.report(error.with_help(format!("give `{port}` the path of one")));
            return None;
        }
        if is_reference(path) {
            self.picture(path, port)
        } else {
            self.picture(&path.to_path().to_string_lossy(), port)
        }
    }

    fn picture(&mut self, reference: &str, port: &str) -> Option<(ValueId, PictureInfo)> {
        let described = self.pictures.describe(reference);
        // A node that reads one picture through two ports is listed, and blamed, once.
        let reading = (self.node, reference.into());
        if self.program.pictures.last() != Some(&reading) {
            self.program.pictures.push(reading);
        } else if described.is_err() {
            return None;
        }
        let info = self.ok_or_report(described.map_err(|error| error.on_port(port)))?;
        Some((self.picture_operation(reference, info), info))
    }

    /// The image that the host supplies for a reference.
    pub(super) fn picture_operation(&mut self, reference: &str, info: PictureInfo) -> ValueId {
        let kind = match info.channels {
            0 | 1 => Kind::Float,
            2 => Kind::Vec2,
            3 => Kind::Vec3,
            _ => Kind::Color,
        };
        let action = Action::Picture {
            reference: reference.into(),
            contents: info.contents,
        };
        let op = self.add(action, Vec::new(), vec![kind], info.size);
        op.output(0)
    }

    /// The outputs of `source/bitmap`: the colour, and then the first one, two, three and four
    /// channels.
    pub(super) fn bitmap(&mut self, ports: &Kernel, inputs: &[Operand]) -> Vec<Slot> {
        let slots = self.bitmap_slots(ports, inputs);
        slots.unwrap_or_else(|| broken_slots(ports))
    }

    fn bitmap_slots(&mut self, ports: &Kernel, inputs: &[Operand]) -> Option<Vec<Slot>> {
        let option = |port: usize| match inputs.get(port)? {
            &Operand::Constant(Value::Choice(at)) => {
                Some(&*ports.inputs[port].options[at as usize])
            }
            _ => None,
        };
        let Some(Operand::Constant(Value::Text(path))) = inputs.first() else {
            return None;
        };
        let [space, fit, filter] = [option(1)?, option(2)?, option(3)?];
        let (picture, info) = self.picture_at(path, "file")?;
        let resize = Resize::new(info.size, self.program.size, fit, filter);
        if space == "auto" && !info.linear {
            self.program.undecided_pictures.push(self.node);
        }
        let reading = self.readings.get(&self.node).copied().unwrap_or_default();
        let data = self.resized(picture, resize)?;

        // Decoding comes first, so that light is averaged and not its encoding.
        let (colour, intent) = if reading.colour_is_data {
            (data, Intent::Data)
        } else if space == "linear" || info.linear {
            (
                self.resized_colour(picture, info, resize)?,
                Intent::PossibleColor,
            )
        } else {
            let decoded = self.decoded(picture)?;
            (self.resized_colour(decoded, info, resize)?, Intent::Color)
        };
        let grey = if reading.grey_is_srgb {
            let decoded = self.decoded(picture)?;
            self.resized(decoded, resize)?
        } else {
            data
        };

        let colour = self.narrowed(colour, Kind::Color)?;
        let colour = self.cleared_around(colour, resize)?;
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
            let channels = self.cleared_around(channels, resize)?;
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
            "height" | "ao" | "curvature" | "thickness" | "mask" => Kind::Float,
            _ => Kind::Vec3,
        };
        Slot::new(Some(kind), self.mesh_map_image(map, kind))
    }

    fn mesh_map_image(&mut self, map: &str, kind: Kind) -> Option<ValueId> {
        let (picture, info) = self.picture(&format!("{MESH_MAP}{map}"), "map")?;
        // An average of two ids would be a third, so they are never filtered.
        if map == "id" {
            let colour = if info.linear {
                self.narrowed(picture, Kind::Color)?
            } else {
                self.decoded(picture)?
            };
            let arguments = vec![Argument::Image(colour, Reach::Anywhere)];
            let body = "out = sample_nearest(a, uv);";
            return self.own_call("nearest", arguments, Kind::Color, body, self.program.size);
        }
        let fitted = self.resized(picture, Resize::stretch(info.size, self.program.size))?;
        self.narrowed(fitted, kind)
    }

    /// A picture's colours, decoded from sRGB.
    pub(super) fn decoded(&mut self, picture: ValueId) -> Option<ValueId> {
        self.decoded_as(picture, Kind::Color)
    }

    /// An image decoded from sRGB, with no more channels than it had.
    pub(super) fn decoded_channels(&mut self, image: ValueId) -> Option<ValueId> {
        self.decoded_as(image, self.kind_of(image))
    }

    fn decoded_as(&mut self, image: ValueId, kind: Kind) -> Option<ValueId> {
        let arguments = vec![Argument::Texel(image, Kind::Color)];
        let body = "out = to_any(vec4f(srgb_to_linear(a.rgb), a.a));";
        self.own_call("decode", arguments, kind, body, self.op(image).size)
    }

    /// The first channels of an image, with grey spread over a colour.
    fn narrowed(&mut self, image: ValueId, kind: Kind) -> Option<ValueId> {
        if self.kind_of(image) == kind {
            return Some(image);
        }
        let arguments = vec![Argument::Texel(image, Kind::Color)];
        let body = "out = to_any(a);";
        self.own_call("channels", arguments, kind, body, self.op(image).size)
    }

    /// Like [`resized`](Self::resized), but weighted by alpha if the picture has any.
    fn resized_colour(
        &mut self,
        colour: ValueId,
        info: PictureInfo,
        resize: Resize,
    ) -> Option<ValueId> {
        if info.channels == 4 && resize.blends() {
            let weighted = self.premultiplied(colour)?;
            let resized = self.resized(weighted, resize)?;
            return self.unpremultiplied(resized);
        }
        self.resized(colour, resize)
    }
}
