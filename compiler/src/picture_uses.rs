//! Decides whether a picture whose `space` is `auto` is sRGB, from what the graph does with it.
//!
//! A file does not say whether it is a photograph or a normal map, but the outputs that it reaches do. So one walk
//! goes backwards from the outputs, and notes on each value the [`Uses`] that it is put to. A picture is then read
//! against the default only where its codes would plainly come out wrong. Where it may have been meant either way, it
//! keeps the default and gets a warning.

use crate::Program;
use std::collections::HashMap;
use texgraph_expr::{Effect, Expr, LaneFact};
use texgraph_graph_model::{
    Builtin, Code, Diagnostic, FlatDiagnostic, FlatGraph, FlatNode, FlatNodeId, Kind, Operand,
    Port, Primitive, Value, Work,
};

/// What an output's name says that it is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// A colour of the material, which is written as sRGB whatever its kind.
    MaterialColor,
    /// Some other colour.
    Color,
    /// A normal map.
    Normal,
    /// Any other data.
    Data,
    /// The name does not say.
    Unknown,
}

/// How a picture is read where that differs from the default, which decodes its colour and not its grey.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Reading {
    pub(crate) colour_is_data: bool,
    pub(crate) grey_is_srgb: bool,
}

/// What was decided, by flat node.
#[derive(Default)]
pub(crate) struct Decisions {
    pub(crate) readings: HashMap<usize, Reading>,
    pub(crate) warnings: Vec<FlatDiagnostic>,
}

/// Decides for each of the program's [`undecided_pictures`](Program::undecided_pictures).
pub(crate) fn decide(
    flat: &FlatGraph,
    program: &Program,
    purpose_of: &dyn Fn(&str) -> Purpose,
) -> Decisions {
    let mut decisions = Decisions::default();
    let Some(&first_picture) = program.undecided_pictures.first() else {
        return decisions;
    };

    let mut walk = Walk {
        program,
        uses: vec![Uses::default(); program.slots.len()],
    };
    for (name, operand) in &flat.outputs {
        walk.note(
            operand,
            Uses::of_output(purpose_of(name), program.kind(operand)),
        );
    }
    for (position, node) in flat.nodes.iter().enumerate().skip(first_picture).rev() {
        walk.pass_to_inputs(position, node);
    }

    for &node in &program.undecided_pictures {
        let slots = program.slots_of(node);
        let &[colour, grey, ..] = &walk.uses[slots] else {
            continue;
        };
        let reading = Reading {
            colour_is_data: !colour.as_colour && (colour.as_normal || colour.stored_as_data),
            grey_is_srgb: grey.stored_as_colour && !grey.stored_as_data && !grey.as_number,
        };
        if reading != Reading::default() {
            decisions.readings.insert(node, reading);
        }
        if let Some(diagnostic) = doubt(colour, grey, reading) {
            decisions.warnings.push(FlatDiagnostic {
                node: FlatNodeId::from_index(node),
                diagnostic,
            });
        }
    }
    decisions
}

fn doubt(colour: Uses, grey: Uses, reading: Reading) -> Option<Diagnostic> {
    let (message, help) = if colour.as_colour && colour.as_normal {
        (
            "this picture is used both as a colour and as a normal map, and is decoded from sRGB for both",
            "take the normal map from its output `xyz`; or set `space` to `srgb` or `linear`",
        )
    } else if colour.as_number && !colour.as_colour && !reading.colour_is_data {
        (
            "this picture is decoded from sRGB, but only its numbers are used",
            "set `space` to `linear` if it holds data, or to `srgb` if it holds colour",
        )
    } else if grey.stored_as_colour && !reading.grey_is_srgb {
        (
            "this grey picture is used both as data and as a colour, which comes out lighter since sRGB is not decoded",
            "take the colour from a `Color` input or the picture's output `out`; or set `space` to `linear`",
        )
    } else {
        return None;
    };
    Some(Diagnostic::warning(Code::COLOR_SPACE, message).with_help(help))
}

/// The ways in which a value reaches the outputs.
#[derive(Clone, Copy, Default, PartialEq)]
struct Uses {
    /// As a colour, or as a channel of one.
    as_colour: bool,
    /// As the vector of a normal map.
    as_normal: bool,
    /// As a number that is worked on, or that masks something.
    as_number: bool,
    /// With its values unchanged, in a file of colour.
    stored_as_colour: bool,
    /// With its values unchanged, in a file of data.
    stored_as_data: bool,
}

impl Uses {
    fn of_output(purpose: Purpose, kind: Option<Kind>) -> Self {
        let none = Self::default();
        match purpose {
            Purpose::MaterialColor => Self {
                as_colour: true,
                stored_as_colour: true,
                ..none
            },
            Purpose::Normal => Self {
                as_normal: true,
                stored_as_data: true,
                ..none
            },
            Purpose::Data => Self {
                stored_as_data: true,
                ..none
            },
            Purpose::Color | Purpose::Unknown => Self {
                as_colour: kind == Some(Kind::Color),
                ..none
            },
        }
    }

    fn or(self, other: Self) -> Self {
        Self {
            as_colour: self.as_colour || other.as_colour,
            as_normal: self.as_normal || other.as_normal,
            as_number: self.as_number || other.as_number,
            stored_as_colour: self.stored_as_colour || other.stored_as_colour,
            stored_as_data: self.stored_as_data || other.stored_as_data,
        }
    }

    /// The uses of a value, given those of one that is computed from it channel by channel.
    fn reworked(self) -> Self {
        let as_number = self.as_number || (self.stored_as_data && !self.as_normal);
        Self {
            as_number,
            stored_as_colour: false,
            stored_as_data: false,
            ..self
        }
    }

    /// The uses of a value that only steers a result with these uses.
    fn steering(self) -> Self {
        Self {
            as_number: self != Self::default(),
            ..Self::default()
        }
    }

    /// The uses of a value that is taken for a colour on the way to a result with these uses.
    fn taken_as_colour(self) -> Self {
        Self {
            as_colour: self != Self::default(),
            ..Self::default()
        }
    }
}

struct Walk<'a> {
    program: &'a Program,
    /// One for each of the program's slots.
    uses: Vec<Uses>,
}

impl Walk<'_> {
    fn note(&mut self, operand: &Operand, uses: Uses) {
        if let Some(slot) = self.program.slot_index(operand) {
            self.uses[slot] = self.uses[slot].or(uses);
        }
    }

    fn is_vector(&self, operand: &Operand) -> bool {
        has_colour_channels(self.program.kind(operand))
    }

    fn pass_to_inputs(&mut self, position: usize, node: &FlatNode) {
        let slots = self.program.slots_of(position);
        if self.uses[slots.clone()]
            .iter()
            .all(|uses| *uses == Uses::default())
        {
            return;
        }
        match &node.work {
            Work::Convert(..) => self.note(&node.inputs[0], self.uses[slots.start]),
            Work::Primitive(primitive) if primitive.builtin == Some(Builtin::Expr) => {
                self.pass_through_expression(primitive, node, slots.start);
            }
            Work::Primitive(primitive) => {
                for (slot, output) in slots.zip(&primitive.kernel.outputs) {
                    self.pass_through_kernel(position, primitive, node, (slot, output));
                }
            }
            _ => {}
        }
    }

    fn pass_through_kernel(
        &mut self,
        position: usize,
        primitive: &Primitive,
        node: &FlatNode,
        output: (usize, &Port),
    ) {
        let (slot, output) = output;
        let result = self.uses[slot];
        // Alpha is never decoded, so what is done with it says nothing.
        if result == Uses::default() || (is_shipped(primitive, "color/split") && output.name == "a")
        {
            return;
        }
        let makes_vector = has_colour_channels(self.program.slots[slot].kind);
        let reads_vector = node.inputs.iter().any(|operand| self.is_vector(operand));
        for (index, (port, operand)) in primitive.kernel.inputs.iter().zip(&node.inputs).enumerate()
        {
            let uses = match port.kind {
                _ if self.program.pruned.contains(&(position, index)) => continue,
                _ if keeps_values(primitive, port, output) => result,
                Kind::Color => result.taken_as_colour(),
                _ if self.is_vector(operand) && makes_vector => result.reworked(),
                _ if reads_vector => result.steering(),
                _ => grey_to_result(result),
            };
            self.note(operand, uses);
        }
    }

    fn pass_through_expression(&mut self, primitive: &Primitive, node: &FlatNode, slot: usize) {
        let Some((Operand::Constant(Value::Text(code)), operands)) = node.inputs.split_first()
        else {
            return;
        };
        let Ok(expression) = Expr::parse(code) else {
            return;
        };
        let result = self.uses[slot];
        let ports = || primitive.kernel.inputs[1..].iter().zip(operands);
        let widths: HashMap<&str, usize> = ports()
            .map(|(port, operand)| {
                (
                    port.name.as_str(),
                    self.program
                        .kind(operand)
                        .and_then(Kind::channels)
                        .unwrap_or(1),
                )
            })
            .collect();
        let reads_vector = operands.iter().any(|operand| self.is_vector(operand));
        for (port, operand) in
            ports().filter(|(_, operand)| matches!(operand, Operand::Output { .. }))
        {
            let uses = if self.is_vector(operand) {
                let lanes = expression.trace(|name| {
                    let own_width = if matches!(name, "uv" | "resolution") {
                        2
                    } else {
                        1
                    };
                    let width = widths.get(name).copied().unwrap_or(own_width);
                    (0..width)
                        .map(|lane| Channels::at(lane, port.name == name))
                        .collect()
                });
                vector_to_result(&lanes, result)
            } else if reads_vector {
                result.steering()
            } else {
                grey_to_result(result)
            };
            self.note(operand, uses);
        }
    }
}

/// The uses of a grey from which, with other greys alone, a result is computed. It may be a channel of a colour.
fn grey_to_result(result: Uses) -> Uses {
    Uses {
        as_colour: result.as_colour,
        ..result.steering()
    }
}

/// The uses of a vector, given which of its channels each lane of an expression's result is made from.
fn vector_to_result(lanes: &[Channels], result: Uses) -> Uses {
    let made_from_it: Vec<Channels> = lanes
        .iter()
        .copied()
        .filter(|lane| lane.bits != 0)
        .collect();
    if made_from_it.is_empty() {
        Uses::default()
    } else if made_from_it.iter().all(|lane| lane.is_unchanged) {
        result
    } else if made_from_it
        .iter()
        .any(|lane| lane.bits != made_from_it[0].bits)
    {
        result.reworked()
    } else if made_from_it[0].bits.count_ones() > 1 {
        // Several channels make one number, as in a luminance.
        result.taken_as_colour()
    } else {
        result.steering()
    }
}

/// Which of the red, green and blue of one input a lane is made from.
#[derive(Clone, Copy, Default)]
struct Channels {
    bits: u8,
    is_unchanged: bool,
}

impl Channels {
    fn at(lane: usize, is_followed: bool) -> Self {
        Self {
            bits: u8::from(is_followed && lane < 3) << lane,
            is_unchanged: true,
        }
    }
}

impl LaneFact for Channels {
    fn combine(_: Effect, _: usize, operands: &[Self]) -> Self {
        Self {
            bits: operands.iter().fold(0, |bits, operand| bits | operand.bits),
            is_unchanged: false,
        }
    }
}

fn has_colour_channels(kind: Option<Kind>) -> bool {
    matches!(kind, Some(Kind::Vec3 | Kind::Vec4 | Kind::Color))
}

fn is_shipped(primitive: &Primitive, name: &str) -> bool {
    primitive.shipped && primitive.name == name
}

/// Whether an output holds an input's own values, at most moved, averaged or rearranged.
fn keeps_values(primitive: &Primitive, input: &Port, output: &Port) -> bool {
    let is_copy = primitive.kernel.body == "out = in;";
    let filters = input.gather && output.kind == Kind::Any;
    let chooses = ["color/split", "math/mix", "math/switch"]
        .iter()
        .any(|name| is_shipped(primitive, name));
    let combines = is_shipped(primitive, "color/combine") && input.name != "a";
    is_copy || combines || (input.kind == Kind::Any && (filters || chooses))
}
