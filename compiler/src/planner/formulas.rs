//! Adds the operations of [`Formula`]s to those of a program.

use super::Ops;
use crate::formula::{Access, Form};
use crate::op::{Action, Argument, Op, ValueId};
use crate::program::Maker;
use crate::{Formula, Key, Program, Reach};
use texgraph_graph_model::{Kind, Operand};

impl Formula {
    /// The key of its image, if that can be made.
    pub fn key(&self, program: &Program) -> Option<Key> {
        let mut ops = Ops::of(program);
        let value = ops.add_formula(program, self)?;
        Some(ops.key(value))
    }
}

impl Ops<'_> {
    /// The value that is a formula's image, unless an error upstream rules one out.
    pub(super) fn add_formula(&mut self, program: &Program, formula: &Formula) -> Option<ValueId> {
        let call = match &formula.0 {
            Form::Call(call) => call,
            Form::Operand(operand) => {
                return Some(match program.maker(operand)? {
                    Maker::Existing(value) => value,
                    Maker::New(op) => self.add(op).output(0),
                });
            }
        };
        let mut arguments = Vec::new();
        for (input, access) in &call.inputs {
            arguments.push(match *access {
                Access::Texel(kind) => self.texel_of(program, input, kind)?,
                Access::Gathered => {
                    Argument::Image(self.add_formula(program, input)?, Reach::Anywhere)
                }
            });
        }
        let action = Action::Call(call.function.clone());
        let outputs = call.function.outputs.clone();
        let context = program.context_of_no_node(call.size);
        let op = Op::new(action, arguments, outputs, context, self);
        Some(self.add(op).output(0))
    }

    /// A formula at this texel. A constant is a uniform, and needs no image.
    fn texel_of(&mut self, program: &Program, formula: &Formula, kind: Kind) -> Option<Argument> {
        let Form::Operand(Operand::Constant(value)) = &formula.0 else {
            return Some(Argument::Texel(self.add_formula(program, formula)?, kind));
        };
        match *value.as_read().channels() {
            [] => None,
            [x, y] => Some(Argument::channels(&[x, y, 0.0], kind)),
            ref channels => Some(Argument::channels(channels, kind)),
        }
    }
}
