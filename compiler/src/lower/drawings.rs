//! The nodes that the host draws: `source/text` and `source/svg`.
//!
//! Every input of theirs is a constant. The host turns those into a picture of the graph's own
//! size, which a plan then lists like any other.

use super::{Lowering, PictureInfo};
use crate::op::{Argument, ValueId};
use crate::program::Slot;
use crate::{Intent, Meaning};
use std::path::PathBuf;
use texgraph_graph_model::{Builtin, Diagnostic, Kind, Operand, Port, Primitive, Value};

/// What one such node asks for.
#[derive(Clone, Copy)]
pub struct Drawing<'a> {
    primitive: &'a Primitive,
    inputs: &'a [Operand],
    size: [u32; 2],
}

/// The picture that the host will make of a [`Drawing`].
#[derive(Clone, Debug)]
pub struct Drawn {
    /// What a plan calls it.
    pub reference: String,
    /// It has one channel for text, and four for an SVG.
    pub info: PictureInfo,
    /// What will be missing from it.
    pub warnings: Vec<Diagnostic>,
}

impl<'a> Drawing<'a> {
    /// The name of the node's type.
    pub fn type_name(&self) -> &'a str {
        &self.primitive.name
    }

    /// Whether it is text, and not an SVG.
    pub fn is_text(&self) -> bool {
        self.primitive.builtin == Some(Builtin::Text)
    }

    /// The image's width and height.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// The value of a number or a `Bool`.
    pub fn number(&self, port: &str) -> f32 {
        let number = self.input(port).and_then(|(_, value)| value.as_number());
        number.unwrap_or_default()
    }

    /// The value of a `Vec2`.
    pub fn vec2(&self, port: &str) -> [f32; 2] {
        match self.input(port) {
            Some((_, &Value::Vec2(pair))) => pair,
            _ => [self.number(port); 2],
        }
    }

    /// The value of a `Text`, or the option of a `Choice`.
    pub fn text(&self, port: &str) -> &'a str {
        match self.input(port) {
            Some((_, Value::Text(text))) => text,
            Some((port, &Value::Choice(option))) => &port.options[option as usize],
            _ => "",
        }
    }

    /// The port that names its font or its document.
    pub fn file_port(&self) -> &'static str {
        if self.is_text() { "font" } else { "file" }
    }

    /// The path on that port, unless it is empty.
    pub fn file(&self) -> Option<PathBuf> {
        match self.input(self.file_port())? {
            (_, Value::Text(path)) if !path.is_empty() => Some(path.to_path()),
            _ => None,
        }
    }

    /// All that the picture depends on but its files, in a form for hashing.
    pub fn settings(&self) -> String {
        let mut settings = format!("{} {:?}", self.type_name(), self.size);
        for Port { name, kind, .. } in &self.primitive.kernel.inputs {
            settings += &match kind {
                _ if name == self.file_port() => continue,
                Kind::Text | Kind::Choice => format!(" {:?}", self.text(name)),
                _ => format!(" {:?}", self.vec2(name)),
            };
        }
        settings
    }

    fn input(&self, name: &str) -> Option<(&'a Port, &'a Value)> {
        let mut ports = self.primitive.kernel.inputs.iter().zip(self.inputs);
        match ports.find(|(port, _)| port.name == name)? {
            (port, Operand::Constant(value)) => Some((port, value)),
            _ => None,
        }
    }
}

impl Lowering<'_> {
    /// The outputs of either node.
    pub(super) fn drawing(&mut self, primitive: &Primitive, inputs: &[Operand]) -> Vec<Slot> {
        let drawing = Drawing {
            primitive,
            inputs,
            size: self.program.size,
        };
        let slots = self.drawn(drawing).and_then(|picture| {
            if drawing.is_text() {
                Some(vec![self.slot_of(picture)])
            } else {
                self.svg_slots(picture)
            }
        });
        slots.unwrap_or_else(|| super::pictures::broken_slots(&primitive.kernel))
    }

    fn drawn(&mut self, drawing: Drawing<'_>) -> Option<ValueId> {
        // An input that is no constant is broken, and has been reported.
        let is_constant = |input: &Operand| matches!(input, Operand::Constant(_));
        if !drawing.inputs.iter().all(is_constant) {
            return None;
        }
        if let Some(file) = drawing.file() {
            let path = file.to_string_lossy().into_owned();
            self.program.pictures.push((self.node, path));
        }
        let drawn = self.pictures.draw(drawing);
        let drawn = self.ok_or_report(drawn)?;
        for warning in drawn.warnings {
            self.report(warning);
        }
        let picture = self.picture_operation(&drawn.reference, drawn.info);
        self.program.pictures.push((self.node, drawn.reference));
        Some(picture)
    }

    /// The colour, the grey and the alpha.
    fn svg_slots(&mut self, picture: ValueId) -> Option<Vec<Slot>> {
        let colour = self.decoded(picture)?;
        let mut slots = vec![Slot {
            meaning: Meaning::new(Intent::Color),
            ..self.slot_of(colour)
        }];
        for (name, body) in [
            ("grey", "out = luminance(a.rgb) * a.a;"),
            ("alpha", "out = a.a;"),
        ] {
            let arguments = vec![Argument::Texel(picture, Kind::Color)];
            let channel = self.own_call(name, arguments, Kind::Float, body, self.program.size)?;
            slots.push(self.slot_of(channel));
        }
        Some(slots)
    }
}
