//! Nodes that are kernels.

use super::Lowering;
use crate::op::{Action, Argument, ValueId};
use crate::planner::MAX_READS;
use crate::program::Slot;
use crate::wgsl::Specialisation;
use texgraph_expr::{self as expr, Expr};
use texgraph_graph_model::{
    Code, Diagnostic, FlatNode, Kernel, Kind, Name, Operand, Port, Primitive, Seeds, Value,
    wrong_kind,
};

impl Lowering<'_> {
    pub(super) fn kernel(&mut self, primitive: &Primitive, node: &FlatNode) -> Vec<Slot> {
        let kernel = &primitive.kernel;
        let mut inputs = std::borrow::Cow::from(&node.inputs);
        for (position, port) in kernel.inputs.iter().enumerate() {
            if port
                .used
                .as_ref()
                .is_some_and(|used| !self.holds(used, kernel, &node.inputs))
            {
                self.program.pruned.insert((self.node, position));
                inputs.to_mut()[position] = Operand::Constant(Value::zero(port.kind));
            }
        }
        let (any, fits) = self.infer(kernel, &inputs);
        let kind = |port: &Port| {
            if port.kind == Kind::Any {
                any
            } else {
                Some(port.kind.as_read())
            }
        };
        let first =
            any.and_then(|any| self.call_kernel(primitive, &inputs, None, &node.seeds, any, fits));
        let slot = |(port, declared)| {
            Slot::new(kind(declared), first.map(|first| ValueId { port, ..first }))
        };
        (0..).zip(&kernel.outputs).map(slot).collect()
    }

    /// The one kind of a kernel's `Any` ports, if it can be known, and whether every input is known to fit.
    ///
    /// It is that of the first `Any` input that is more than a number. Numbers are spread over its channels.
    pub(super) fn infer(&mut self, kernel: &Kernel, inputs: &[Operand]) -> (Option<Kind>, bool) {
        let (mut any, mut all_fit) = (Some((Kind::Float, "")), true);
        for (port, operand) in kernel.inputs.iter().zip(inputs) {
            let fits = self.fits(&port.name, operand, port.kind);
            all_fit &= fits;
            match (
                port.kind,
                any,
                self.program
                    .kind(operand)
                    .filter(|_| fits)
                    .map(Kind::as_read),
            ) {
                (Kind::Any, Some((Kind::Float, _)), given) => {
                    any = given.map(|given| (given, port.name.as_str()))
                }
                (Kind::Any, Some((kind, first)), Some(given))
                    if given != Kind::Float && !given.converts_to(kind) =>
                {
                    let help = wrong_kind(&port.name, given, kind).help().map(String::from);
                    let error = Diagnostic::error(
                        Code::WRONG_KIND,
                        format!(
                            "`{first}` is a {kind}, so `{}` cannot be a {given}",
                            port.name
                        ),
                    );
                    self.complain(
                        help.into_iter()
                            .fold(error, Diagnostic::with_help)
                            .on_port(&port.name),
                    );
                    (any, all_fit) = (None, false);
                }
                _ => {}
            }
        }
        (any.map(|(kind, _)| kind), all_fit)
    }

    /// Checks the kernel even where its inputs are broken, so that its own faults are reported in the same run.
    ///
    /// `measured` feeds one more input than there are `inputs`, as in the kernel of a native node that measures.
    pub(super) fn call_kernel(
        &mut self,
        primitive: &Primitive,
        inputs: &[Operand],
        measured: Option<ValueId>,
        seeds: &Seeds,
        any: Kind,
        fits: bool,
    ) -> Option<ValueId> {
        let ports = || primitive.kernel.inputs.iter().zip(inputs);
        let switch = |operand: &Operand| {
            if let Operand::Constant(value) = operand {
                value.as_number().unwrap_or(0.0) as u32
            } else {
                0
            }
        };
        let specialisation = Specialisation {
            any,
            shipped: primitive.shipped,
            first_colour: ports().position(|(port, operand)| {
                port.kind == Kind::Any && self.program.kind(operand) == Some(Kind::Color)
            }),
            switches: ports()
                .filter(|(port, _)| matches!(port.kind, Kind::Bool | Kind::Choice))
                .map(|(_, operand)| switch(operand))
                .collect(),
        };
        let function = self
            .specialise(primitive, specialisation)
            .map_err(|error| self.complain(error))
            .ok()?;
        for warning in function.warnings(&primitive.kernel) {
            self.complain(warning);
        }
        if !fits {
            return None;
        }

        let mut arguments = Vec::new();
        for (port, operand) in ports() {
            let kind = if port.kind == Kind::Any {
                any
            } else {
                port.kind
            };
            arguments.push(match operand {
                _ if port.gather => self.gathered(port, operand, kind, &primitive.kernel, inputs),
                Operand::Constant(Value::Bool(_) | Value::Choice(_) | Value::Text(_)) => continue,
                &Operand::Constant(Value::Int(number)) => Some(Argument::Numbers(
                    [
                        number.clamp(i32::MIN.into(), i32::MAX.into()) as u32,
                        0,
                        0,
                        0,
                    ],
                    Kind::Int,
                )),
                Operand::Constant(value @ (Value::Gradient(_) | Value::Curve(_))) => {
                    self.stops.stops(value).map(Argument::Stops)
                }
                _ => self.texel(operand, kind),
            });
        }
        let mut arguments: Vec<Argument> = arguments.into_iter().collect::<Option<_>>()?;
        arguments.extend(measured.map(Argument::Image));
        arguments.extend(
            function
                .reads_seed
                .then(|| Argument::Seed(seed_word(seeds))),
        );
        self.pack(&mut arguments);
        Some(self.call(function, arguments, self.program.size))
    }

    fn gathered(
        &mut self,
        port: &Port,
        operand: &Operand,
        kind: Kind,
        kernel: &Kernel,
        inputs: &[Operand],
    ) -> Option<Argument> {
        let mut image = match (operand, self.texel(operand, kind)?) {
            (Operand::Constant(Value::Text(path)), _) => {
                let (picture, _) = self.picture_at(path, &port.name)?;
                if self.kind_of(picture) == Kind::Float {
                    self.converted(picture, Kind::Vec3)?
                } else {
                    picture
                }
            }
            (_, Argument::Numbers(words, _)) => self.add(
                Action::Constant(words.map(f32::from_bits)),
                Vec::new(),
                vec![kind],
                [1, 1],
            ),
            _ => self.image(operand, kind)?,
        };
        let is_constant = matches!(self.op(image).action, Action::Constant(_));
        if port
            .premultiply
            .as_ref()
            .is_some_and(|when| self.holds(when, kernel, inputs))
        {
            image = self.premultiplied(image)?;
        }
        if !is_constant
            && port
                .pyramid
                .as_ref()
                .is_some_and(|when| self.holds(when, kernel, inputs))
        {
            image = self.pyramid(image);
        }
        Some(Argument::Image(image))
    }

    /// Gathers grey images four to a texture until a node reads no more textures than WebGPU promises.
    pub(super) fn pack(&mut self, arguments: &mut [Argument]) {
        if arguments.len() <= MAX_READS {
            return;
        }
        let mut reads: Vec<ValueId> = arguments.iter().filter_map(Argument::value).collect();
        reads.sort_by_key(|value| (value.op, value.port));
        reads.dedup();
        let surplus = reads.len().saturating_sub(MAX_READS);
        let is_gathered = |value| {
            arguments
                .iter()
                .any(|argument| matches!(*argument, Argument::Image(image) if image == value))
        };
        reads.retain(|&value| self.kind_of(value) == Kind::Float && !is_gathered(value));
        for group in reads.chunks(4).take(surplus.div_ceil(3)) {
            let lanes = (0..4)
                .map(|lane| Argument::Texel(group[lane % group.len()], Kind::Float))
                .collect();
            let Some(packed) = self.own_call(
                "pack",
                lanes,
                Kind::Vec4,
                "out = vec4f(a, b, c, d);",
                self.program.size,
            ) else {
                return;
            };
            for argument in arguments.iter_mut() {
                if let Argument::Texel(value, kind) = *argument
                    && let Some(lane) = group.iter().position(|&member| member == value)
                {
                    *argument = Argument::Lane(packed, lane as u8, kind);
                }
            }
        }
    }

    /// Whether one of a port's conditions may be true. It may if it reads an input that is not a constant.
    pub(super) fn holds(&mut self, condition: &Name, kernel: &Kernel, inputs: &[Operand]) -> bool {
        let parsed = self
            .conditions
            .entry(condition.to_string())
            .or_insert_with(|| Expr::parse(condition));
        let mut varies = false;
        let lookup = |name: &str| {
            let operand = inputs.get(kernel.inputs.iter().position(|port| port.name == name)?)?;
            let constant = match operand {
                Operand::Constant(value) => expr::Value::from_slice(value.as_read().channels()),
                _ => None,
            };
            varies |= constant.is_none();
            constant
        };
        match parsed
            .as_ref()
            .map_err(|error| vec![error.clone()])
            .and_then(|parsed| parsed.eval(&self.compiler.functions, lookup))
        {
            _ if varies => true,
            Ok(value) => value.as_slice().iter().any(|&number| number != 0.0),
            Err(errors) => {
                errors
                    .iter()
                    .for_each(|error| self.complain(super::expression::placed(error, condition)));
                true
            }
        }
    }
}

pub(super) fn seed_word(seeds: &Seeds) -> u32 {
    (seeds.hash() >> 32) as u32
}
