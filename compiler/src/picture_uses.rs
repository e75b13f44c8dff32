//! Decides whether a picture whose `space` is `auto` is sRGB, from what the graph does with it.
//!
//! A file does not say whether it is a photograph or a normal map, but the outputs that it reaches
//! do. So one walk goes backwards from the outputs, and notes on each value the [`Uses`] that it is
//! put to. A picture is then read against the default only where its codes would plainly come out
//! wrong. Where it may have been meant either way, it keeps the default and gets a warning.

use crate::Program;
use crate::lower::built_in_kind;
use crate::meaning::may_be_colour;
use crate::program::SlotId;
use std::collections::HashMap;
use texgraph_expr::{Effect, Expr, Functions, LaneFact};
use texgraph_graph_model::table::Table;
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

/// How a picture is read where that differs from the default, which decodes its colour and not its
/// grey.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Reading {
    pub(crate) colour_is_data: bool,
    pub(crate) grey_is_srgb: bool,
}

/// What was decided, by flat node.
#[derive(Default)]
pub(crate) struct Decisions {
    pub(crate) readings: HashMap<FlatNodeId, Reading>,
    pub(crate) warnings: Vec<FlatDiagnostic>,
}

/// Decides for each of the program's [`undecided_pictures`](Program::undecided_pictures).
pub(crate) fn decide(
    flat: &FlatGraph,
    program: &Program,
    functions: &Functions,
    purpose_of: &dyn Fn(&str) -> Purpose,
) -> Decisions {
    let mut decisions = Decisions::default();
    let Some(&first_picture) = program.undecided_pictures.first() else {
        return decisions;
    };

    // Follow the uses back from the outputs, as far as the first picture.
    let mut walk = Walk {
        program,
        functions,
        uses: program.slots.side_table(Uses::default()),
    };
    for (name, operand) in &flat.outputs {
        let uses = Uses::of_output(purpose_of(name), program.kind(operand));
        walk.note(operand, uses);
    }
    for (id, node) in flat.iter().rev() {
        if id < first_picture {
            break;
        }
        walk.pass_to_inputs(id, node);
    }

    // Decide from the uses of each picture's first two outputs: its colour and its grey.
    for &node in &program.undecided_pictures {
        let mut outputs = program.slots_of(node).map(|slot| walk.uses[slot]);
        let (Some(colour), Some(grey)) = (outputs.next(), outputs.next()) else {
            continue;
        };
        let reading = Reading {
            colour_is_data: !colour.as_colour && (colour.as_normal || colour.stored_as_data),
            grey_is_srgb: grey.stored_as_colour && !grey.stored_as_data && !grey.as_number,
        };
        if reading != Reading::default() {
            decisions.readings.insert(node, reading);
        }
        if let Some(diagnostic) = ambiguity(colour, grey, reading) {
            decisions.warnings.push(FlatDiagnostic {
                node: Some(node),
                diagnostic,
            });
        }
    }
    decisions
}

/// A warning about a picture that may have been meant either way, given the uses of its outputs.
fn ambiguity(colour: Uses, grey: Uses, reading: Reading) -> Option<Diagnostic> {
    let (message, help) = if colour.as_colour && colour.as_normal {
        (
            "this picture is used both as a colour and as a normal map, \
             and is decoded from sRGB for both",
            "take the normal map from its output `xyz`; or set `space` to `srgb` or `linear`",
        )
    } else if colour.as_number && !colour.as_colour && !reading.colour_is_data {
        (
            "this picture is decoded from sRGB, but only its numbers are used",
            "set `space` to `linear` if it holds data, or to `srgb` if it holds colour",
        )
    } else if grey.stored_as_colour && !reading.grey_is_srgb {
        (
            "this grey picture is used both as data and as a colour, \
             which comes out lighter since sRGB is not decoded",
            "take the colour from a `Color` input or the picture's output `out`; \
             or set `space` to `linear`",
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

    fn is_unused(self) -> bool {
        self == Self::default()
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
            as_number: !self.is_unused(),
            ..Self::default()
        }
    }

    /// The uses of a value that is taken for a colour on the way to a result with these uses.
    fn taken_as_colour(self) -> Self {
        Self {
            as_colour: !self.is_unused(),
            ..Self::default()
        }
    }
}

/// The walk backwards. A node is visited after all its readers, so its uses are complete by then.
struct Walk<'a> {
    program: &'a Program,
    functions: &'a Functions,
    uses: Table<SlotId, Uses>,
}

impl Walk<'_> {
    fn note(&mut self, operand: &Operand, uses: Uses) {
        if let Some(slot) = self.program.slot_id(operand) {
            self.uses[slot] = self.uses[slot].or(uses);
        }
    }

    fn is_vector(&self, operand: &Operand) -> bool {
        may_be_colour(self.program.kind(operand))
    }

    /// Notes on a node's inputs what follows from the uses of its outputs.
    fn pass_to_inputs(&mut self, id: FlatNodeId, node: &FlatNode) {
        for (output, slot) in self.program.slots_of(id).enumerate() {
            let result = self.uses[slot];
            if result.is_unused() {
                continue;
            }
            match &node.work {
                Work::Convert(..) => self.note(&node.inputs[0], result),
                Work::Primitive(primitive) if primitive.builtin == Some(Builtin::Expr) => {
                    self.pass_through_expression(primitive, node, result);
                }
                Work::Primitive(primitive) => {
                    if let Some(output) = primitive.kernel.outputs.get(output) {
                        self.pass_through_kernel(id, primitive, node, output, slot);
                    }
                }
                _ => {}
            }
        }
    }

    fn pass_through_kernel(
        &mut self,
        id: FlatNodeId,
        primitive: &Primitive,
        node: &FlatNode,
        output: &Port,
        slot: SlotId,
    ) {
        // Alpha is never decoded, so what is done with it says nothing.
        if is_shipped(primitive, "color/split") && output.name == "a" {
            return;
        }
        let result = self.uses[slot];
        let makes_vector = may_be_colour(self.program.slots[slot].kind);
        let reads_vector = node.inputs.iter().any(|operand| self.is_vector(operand));
        let ports = primitive.kernel.inputs.iter().zip(&node.inputs);
        for (input, (port, operand)) in ports.enumerate() {
            if self.program.is_pruned(id, input) {
                continue;
            }
            let uses = if keeps_values(primitive, port, output) {
                result
            } else if port.kind == Kind::Color {
                result.taken_as_colour()
            } else if self.is_vector(operand) && makes_vector {
                result.reworked()
            } else if reads_vector {
                result.steering()
            } else {
                grey_to_result(result)
            };
            self.note(operand, uses);
        }
    }

    fn pass_through_expression(&mut self, primitive: &Primitive, node: &FlatNode, result: Uses) {
        let Some((Operand::Constant(Value::Text(code)), operands)) = node.inputs.split_first()
        else {
            return;
        };
        let Ok(expression) = Expr::parse(code) else {
            return;
        };
        let ports = &primitive.kernel.inputs[1..];
        let mut kinds = HashMap::new();
        for (port, operand) in ports.iter().zip(operands) {
            let kind = self.program.kind(operand).unwrap_or(Kind::Float);
            kinds.insert(port.name.as_str(), kind);
        }

        let reads_vector = operands.iter().any(|operand| self.is_vector(operand));
        for (port, operand) in ports.iter().zip(operands) {
            if operand.node().is_none() {
                continue;
            }
            let uses = if self.is_vector(operand) {
                let lanes = follow_channels(&expression, self.functions, &port.name, &kinds);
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

/// For each lane of an expression's result, the channels of one input that it is made from.
fn follow_channels(
    expression: &Expr,
    functions: &Functions,
    input: &str,
    kinds: &HashMap<&str, Kind>,
) -> Vec<Channels> {
    expression.trace(functions, |name| {
        let kind = kinds
            .get(name)
            .copied()
            .unwrap_or_else(|| built_in_kind(name));
        let lanes = 0..kind.channels().unwrap_or(1);
        lanes
            .map(|lane| Channels::at(lane, name == input))
            .collect()
    })
}

/// The uses of a grey from which, with other greys alone, a result is computed. It may be a channel
/// of a colour.
fn grey_to_result(result: Uses) -> Uses {
    Uses {
        as_colour: result.as_colour,
        ..result.steering()
    }
}

/// The uses of a vector, given which of its channels each lane of an expression's result is made
/// from.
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
    /// One bit for each of the three.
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
