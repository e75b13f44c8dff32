//! The expressions on a kernel's ports, which say how an input is needed and how far it is read.
//!
//! A reach may depend on an image, as a warp's does. It then has no bound, but a good guess lets a
//! bake run in bands, and the CPU checks every read. So the rule is tried at a few *probes*: the
//! images are taken to be 0 or 1, and the `expr` nodes that follow them are evaluated.

use super::Lowering;
use super::expression::diagnostic_of;
use super::kernel::KernelUse;
use crate::Reach;
use crate::op::{Action, Argument, ValueId};
use texgraph_expr::{self as expr, Expr};
use texgraph_graph_model::{Kernel, Kind, Name, Operand, Port};

/// Each bit of a probe's number is the value of some of the images.
const PROBE_BITS: usize = 2;
/// How many `expr` nodes in a row a probe looks through.
const PROBE_DEPTH: u32 = 2;

/// Why a rule has no value.
enum Unknown {
    /// It reads an image that it has no number for.
    Varies,
    /// It has an error, which has been reported.
    Broken,
}

impl Lowering<'_> {
    /// Whether one of a port's conditions may be true. It may if it reads an input that is not a
    /// constant, or if it has an error.
    pub(super) fn may_hold(
        &mut self,
        condition: &Name,
        kernel: &Kernel,
        inputs: &[Operand],
    ) -> bool {
        match self.evaluate_rule(condition, kernel, inputs, None) {
            Ok(value) => value.as_slice().iter().any(|&number| number != 0.0),
            Err(_) => true,
        }
    }

    /// How far from its own texel a kernel reads the image on a gathered port.
    pub(super) fn reach(&mut self, port: &Port, image: ValueId, usage: &KernelUse) -> Reach {
        let size = self.program.size;
        let source = self.op(image);
        let has_levels = matches!(source.action, Action::Pyramid);
        let Some(rule) = port.reach.as_ref().filter(|_| source.size == size) else {
            return Reach::Anywhere;
        };
        let mut reach_at = |probe| {
            let lengths = self.evaluate_rule(rule, &usage.primitive.kernel, usage.inputs, probe)?;
            let reaches = lengths.as_slice().iter();
            let reaches = reaches.map(|&length| Reach::of_length(length, size, has_levels));
            Ok(reaches.fold(Reach::Texels(0), Reach::or))
        };
        let reach = match reach_at(None) {
            Err(Unknown::Varies) => {
                let mut probes = 0..1 << PROBE_BITS;
                probes.try_fold(Reach::Usually(0), |so_far, probe| {
                    Ok(so_far.or(reach_at(Some(probe))?))
                })
            }
            exact => exact,
        };
        reach.unwrap_or(Reach::Anywhere)
    }

    /// The value of a port's rule. Without a probe, it can read only inputs that are constants.
    fn evaluate_rule(
        &mut self,
        rule: &Name,
        kernel: &Kernel,
        inputs: &[Operand],
        probe: Option<usize>,
    ) -> Result<expr::Value, Unknown> {
        let conditions = &mut self.memos.conditions;
        if !conditions.contains_key(rule.as_str()) {
            conditions.insert(rule.to_string(), Expr::parse(rule));
        }

        let mut varies = false;
        let value_named = |name: &str| {
            let Some(position) = kernel.inputs.iter().position(|port| port.name == name) else {
                return self.resolution().filter(|_| name == "resolution");
            };
            let value = match inputs.get(position)? {
                Operand::Constant(value) => expr::Value::from_slice(value.as_read().channels()),
                operand => probe
                    .zip(self.program.slot(operand).value)
                    .and_then(|(probe, value)| self.probe(value, probe, position, PROBE_DEPTH)),
            };
            varies |= value.is_none();
            value
        };
        let result = match &self.memos.conditions[rule.as_str()] {
            Ok(parsed) => parsed.eval(&self.compiler.functions, value_named),
            Err(error) => Err(vec![error.clone()]),
        };
        if varies {
            return Err(Unknown::Varies);
        }

        for error in result.as_ref().err().into_iter().flatten() {
            let span = rule.span().within_string(error.span());
            self.report(diagnostic_of(error).at(span));
        }
        result.map_err(|_| Unknown::Broken)
    }

    /// What an image is taken to be at a probe, where it feeds the input at this position.
    fn probe(
        &self,
        value: ValueId,
        probe: usize,
        position: usize,
        depth: u32,
    ) -> Option<expr::Value> {
        let bit_at = |position: usize| (probe >> (position % PROBE_BITS) & 1) as f32;
        let filled = |kind: Kind, number| expr::Value::from_slice(&[number; 4][..kind.channels()?]);
        let op = self.op(value);
        let code = match &op.action {
            Action::Call(function) if depth > 0 => self.memos.codes.get(&function.key),
            _ => None,
        };
        let Some((code, names)) = code else {
            return filled(self.kind_of(value), bit_at(position));
        };

        let value_named = |name: &str| {
            let Some(argument) = names.iter().position(|own| *own == name) else {
                return match name {
                    "resolution" => self.resolution(),
                    "uv" => filled(Kind::Vec2, bit_at(0)),
                    "x" | "y" => filled(Kind::Float, bit_at(0)),
                    _ => None,
                };
            };
            match *op.arguments.get(argument)? {
                Argument::Numbers(words, kind) => {
                    expr::Value::from_slice(&words.map(f32::from_bits)[..kind.channels()?])
                }
                Argument::Texel(value, _) => self.probe(value, probe, argument, depth - 1),
                _ => None,
            }
        };
        let parsed = Expr::parse(code).ok()?;
        parsed.eval(&self.compiler.functions, value_named).ok()
    }

    fn resolution(&self) -> Option<expr::Value> {
        expr::Value::from_slice(&self.program.size.map(|side| side as f32))
    }
}
