//! Nodes that are kernels: their kinds, their function, and the arguments that it is called with.

use super::Lowering;
use crate::Reach;
use crate::op::{Action, Argument, OpId, ValueId};
use crate::planner::MAX_READS;
use crate::program::Slot;
use crate::wgsl::{Function, Specialisation, port_kind};
use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;
use texgraph_graph_model::{
    Code, Diagnostic, Edges, FlatNode, Kernel, Kind, Material, Name, Operand, Port, Primitive,
    Seeds, Value, tile_path, wrong_kind,
};

/// The WGSL that one graph may have checked. A kernel counts once for each specialisation.
const MAX_TEXT_BYTES: usize = 16 << 20;
/// How many grey images one texture can hold.
const LANES: usize = 4;

/// The functions of one graph's kernels.
#[derive(Default)]
pub(super) struct Memo {
    /// By the kernel's address, which is far cheaper to hash than its text.
    functions: HashMap<(*const Kernel, Specialisation), Result<Arc<Function>, Diagnostic>>,
    /// The length of the kernels in `functions`.
    text_bytes: usize,
}

/// What a node's inputs say about its kinds.
pub(super) struct Inference {
    /// The one kind of its `Any` ports, unless an error hides it.
    pub(super) any: Option<Kind>,
    /// Whether every input is known to fit its port.
    pub(super) all_fit: bool,
}

/// One node's use of a kernel.
pub(super) struct KernelUse<'a> {
    pub(super) primitive: &'a Primitive,
    pub(super) inputs: &'a [Operand],
    /// For a native node that measures: the measurement, which feeds one more port than `inputs`.
    pub(super) measured: Option<ValueId>,
    pub(super) seeds: &'a Seeds,
    /// The kind of its `Any` ports.
    pub(super) any: Kind,
}

impl KernelUse<'_> {
    fn ports(&self) -> impl Iterator<Item = (&Port, &Operand)> {
        self.primitive.kernel.inputs.iter().zip(self.inputs)
    }

    /// The file that a path means. Of a set of tiles, the kernel's own input picks one.
    fn file_of(&self, path: &Name) -> Name {
        let mut ports = self.ports();
        match ports.find(|(port, _)| port.name == Material::TILE_INPUT) {
            Some((_, &Operand::Constant(Value::Int(tile)))) => {
                let tile = u32::try_from(tile).unwrap_or_default();
                Name::new(tile_path(path, tile), path.span().clone())
            }
            _ => path.clone(),
        }
    }
}

impl Lowering<'_> {
    pub(super) fn kernel(&mut self, primitive: &Primitive, node: &FlatNode) -> Vec<Slot> {
        let kernel = &primitive.kernel;
        let inputs = self.prune(kernel, &node.inputs);
        let Inference { any, all_fit } = self.infer(kernel, &inputs);

        let mut op = None;
        if let Some(any) = any {
            let usage = KernelUse {
                primitive,
                inputs: &inputs,
                measured: None,
                seeds: &node.seeds,
                any,
            };
            // The kernel is checked even if its inputs are broken, so that one run reports both.
            if let Some(function) = self.function_for(&usage)
                && all_fit
            {
                op = self.call_kernel(function, &usage);
            }
        }

        let mut slots = Vec::new();
        for (port, output) in (0..).zip(&kernel.outputs) {
            let kind = match output.kind {
                Kind::Any => any,
                declared => Some(declared.as_read()),
            };
            slots.push(Slot::new(kind, op.map(|op| op.output(port))));
        }
        slots
    }

    /// The inputs, with zero in place of each one that its port's `used` condition switches off.
    fn prune<'i>(&mut self, kernel: &Kernel, inputs: &'i [Operand]) -> Cow<'i, [Operand]> {
        let mut pruned = Cow::from(inputs);
        for (position, port) in kernel.inputs.iter().enumerate() {
            if let Some(used) = &port.used
                && !self.may_hold(used, kernel, inputs)
            {
                self.program.pruned.insert((self.node, position));
                pruned.to_mut()[position] = Operand::Constant(Value::zero(port.kind));
            }
        }
        pruned
    }

    /// Checks each input against its port, and finds the kind of the `Any` ports.
    ///
    /// That is the kind of the first `Any` input that is more than a number. Numbers are spread
    /// over its channels.
    pub(super) fn infer(&mut self, kernel: &Kernel, inputs: &[Operand]) -> Inference {
        let mut any = Some(Kind::Float);
        let mut deciding_port = "";
        let mut all_fit = true;
        for (port, operand) in kernel.inputs.iter().zip(inputs) {
            let fits = self.check_fit(&port.name, operand, port.kind);
            all_fit &= fits;
            if port.kind != Kind::Any {
                continue;
            }
            let given = if fits {
                self.program.kind(operand).map(Kind::as_read)
            } else {
                None
            };
            match (any, given) {
                (Some(Kind::Float), _) => {
                    any = given;
                    deciding_port = port.name.as_str();
                }
                (Some(kind), Some(given)) if given != Kind::Float && !given.converts_to(kind) => {
                    self.report(mixed_kinds(deciding_port, kind, &port.name, given));
                    any = None;
                    all_fit = false;
                }
                _ => {}
            }
        }
        Inference { any, all_fit }
    }

    /// The checked function for one use of a kernel. Its warnings are reported on this node.
    pub(super) fn function_for(&mut self, usage: &KernelUse) -> Option<Arc<Function>> {
        let specialisation = self.specialisation(usage);
        let built = self.specialise(usage.primitive, specialisation);
        let function = self.ok_or_report(built)?;
        for warning in function.warnings(&usage.primitive.kernel) {
            self.report(warning);
        }
        Some(function)
    }

    fn specialisation(&self, usage: &KernelUse) -> Specialisation {
        let first_colour = usage.ports().position(|(port, operand)| {
            port.kind == Kind::Any && self.program.kind(operand) == Some(Kind::Color)
        });
        let mut switches = Vec::new();
        for (port, operand) in usage.ports() {
            if matches!(port.kind, Kind::Bool | Kind::Choice) {
                switches.push(match operand {
                    Operand::Constant(value) => value.as_number().unwrap_or(0.0) as u32,
                    _ => 0,
                });
            }
        }
        // What gathers nothing is the same under any edges, and so shares its function and its key.
        let mut ports = usage.ports();
        let gathers = ports.any(|(port, _)| port.gather);
        Specialisation {
            any: usage.any,
            first_colour,
            switches,
            edges: if gathers { self.edges } else { Edges::Wrap },
            shipped: usage.primitive.shipped,
        }
    }

    fn specialise(
        &mut self,
        primitive: &Primitive,
        specialisation: Specialisation,
    ) -> Result<Arc<Function>, Diagnostic> {
        let kernel = &primitive.kernel;
        let memo = &mut self.memos.kernels;
        let entry = memo.functions.entry((Arc::as_ptr(kernel), specialisation));
        let function = entry.or_insert_with_key(|(_, specialisation)| {
            memo.text_bytes += kernel.helpers.len() + kernel.body.len();
            if memo.text_bytes > MAX_TEXT_BYTES {
                let message = "counted once for each combination of kinds and switches, \
                               the kernels pass the limit of 16 MiB";
                return Err(Diagnostic::error(Code::LIMIT, message));
            }
            self.compiler
                .function(&primitive.name, kernel, specialisation)
        });
        function.clone()
    }

    /// Adds the call of a kernel's function, for a use whose inputs all fit.
    pub(super) fn call_kernel(
        &mut self,
        function: Arc<Function>,
        usage: &KernelUse,
    ) -> Option<OpId> {
        // Go on after a missing argument, since a later one may have an error to report.
        let mut found = Vec::new();
        for (port, operand) in usage.ports() {
            if port.gather {
                found.push(self.gathered(port, operand, usage));
            } else if !is_compiled_in(operand) {
                found.push(self.argument(operand, port_kind(port, usage.any)));
            }
        }
        let mut arguments: Vec<Argument> = found.into_iter().collect::<Option<_>>()?;

        if let Some(measured) = usage.measured {
            arguments.push(Argument::Image(measured, Reach::Anywhere));
        }
        if function.reads_seed {
            arguments.push(Argument::Seed(seed_word(usage.seeds)));
        }
        self.pack(&mut arguments);
        Some(self.call(function, arguments, self.program.size))
    }

    /// The argument for an input that is not gathered.
    fn argument(&mut self, operand: &Operand, kind: Kind) -> Option<Argument> {
        match operand {
            Operand::Constant(Value::Int(number)) => Some(Argument::int(*number)),
            Operand::Constant(value @ (Value::Gradient(_) | Value::Curve(_))) => {
                self.memos.stops.stops(value).map(Argument::Stops)
            }
            _ => self.texel(operand, kind),
        }
    }

    /// The image for a gathered input: decoded, premultiplied and with mip levels, as its port asks.
    fn gathered(&mut self, port: &Port, operand: &Operand, usage: &KernelUse) -> Option<Argument> {
        let kernel = &usage.primitive.kernel;
        let mut image = self.image_to_gather(port, operand, usage)?;
        let is_one_texel = matches!(self.op(image).action, Action::Constant(_));
        if let Some(condition) = &port.srgb
            && self.may_hold(condition, kernel, usage.inputs)
        {
            image = self.decoded_channels(image)?;
        }
        if let Some(condition) = &port.premultiply
            && self.may_hold(condition, kernel, usage.inputs)
        {
            image = self.premultiplied(image)?;
        }
        if let Some(condition) = &port.pyramid
            && !is_one_texel
            && self.may_hold(condition, kernel, usage.inputs)
        {
            image = self.pyramid(image);
        }
        Some(Argument::Image(image, self.reach(port, image, usage)))
    }

    fn image_to_gather(
        &mut self,
        port: &Port,
        operand: &Operand,
        usage: &KernelUse,
    ) -> Option<ValueId> {
        // A gathered `Text` is the path of a picture, which is read at its own size.
        if let Operand::Constant(Value::Text(path)) = operand {
            let (picture, _) = self.picture_at(&usage.file_of(path), &port.name)?;
            if self.kind_of(picture) == Kind::Float {
                return self.converted(picture, Kind::Vec3);
            }
            return Some(picture);
        }
        let kind = port_kind(port, usage.any);
        if let Argument::Numbers(words, _) = self.texel(operand, kind)? {
            let action = Action::Constant(words.map(f32::from_bits));
            return Some(self.add(action, Vec::new(), vec![kind], [1, 1]).output(0));
        }
        self.image(operand, kind)
    }

    /// Packs grey images four to a texture, until a node reads no more than WebGPU promises.
    pub(super) fn pack(&mut self, arguments: &mut [Argument]) {
        if arguments.len() <= MAX_READS {
            return;
        }
        let mut reads: Vec<ValueId> = arguments.iter().filter_map(Argument::value).collect();
        reads.sort_unstable();
        reads.dedup();
        // Each pack turns four textures into one.
        let packs_needed = reads.len().saturating_sub(MAX_READS).div_ceil(LANES - 1);

        // A kernel samples what it gathers for itself, so that must stay as it is.
        let is_gathered = |value| {
            let mut gathered = arguments.iter().filter(|argument| argument.is_gathered());
            gathered.any(|argument| argument.value() == Some(value))
        };
        reads.retain(|&value| self.kind_of(value) == Kind::Float && !is_gathered(value));

        for greys in reads.chunks(LANES).take(packs_needed) {
            let Some(packed) = self.packed(greys) else {
                return;
            };
            for argument in arguments.iter_mut() {
                if let Argument::Texel(value, kind) = *argument
                    && let Some(lane) = greys.iter().position(|&grey| grey == value)
                {
                    *argument = Argument::Lane(packed, lane as u8, kind);
                }
            }
        }
    }

    /// An image with a grey in each lane. Fewer than four greys are repeated.
    fn packed(&mut self, greys: &[ValueId]) -> Option<ValueId> {
        let lanes = greys.iter().cycle().take(LANES);
        let arguments = lanes
            .map(|&grey| Argument::Texel(grey, Kind::Float))
            .collect();
        let body = "out = vec4f(a, b, c, d);";
        self.own_call("pack", arguments, Kind::Vec4, body, self.program.size)
    }
}

/// Whether an operand is part of a function's text, or of nothing, and so is no argument.
fn is_compiled_in(operand: &Operand) -> bool {
    matches!(
        operand,
        Operand::Constant(Value::Bool(_) | Value::Choice(_) | Value::Text(_))
    )
}

/// The error for an `Any` input that does not fit the kind which an earlier one decided.
fn mixed_kinds(deciding_port: &str, kind: Kind, port: &str, given: Kind) -> Diagnostic {
    let message = format!("`{deciding_port}` is a {kind}, so `{port}` cannot be a {given}");
    let error = Diagnostic::error(Code::WRONG_KIND, message).on_port(port);
    match wrong_kind(port, given, kind).help() {
        Some(help) => error.with_help(help),
        None => error,
    }
}

/// The 32 bits of a node's randomness that its code is given.
pub(super) fn seed_word(seeds: &Seeds) -> u32 {
    (seeds.hash() >> 32) as u32
}
