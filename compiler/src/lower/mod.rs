//! Flat nodes to operations: kinds are inferred, and equal operations are merged as they are made.

mod alpha;
mod expression;
mod kernel;
mod native;
mod pictures;
mod stops;

pub use pictures::{INPUT, MESH_MAP, PictureInfo, Pictures, is_reference};
pub(crate) use stops::Stops;
pub use stops::curve_at;

use crate::op::{Action, Argument, Op, Place, ValueId};
use crate::picture_uses::{self, Reading};
use crate::program::Slot;
use crate::wgsl::{Function, Specialisation};
use crate::{Key, Meaning, Parameter, Program, Purpose, meaning};
use std::collections::HashMap;
use std::sync::Arc;
use texgraph_expr::Functions;
use texgraph_graph_model::{
    Builtin, Code, Diagnostic, FlatDiagnostic, FlatGraph, FlatNode, FlatNodeId, Kernel, Kind, Name,
    Operand, Port, Primitive, Work, wrong_kind,
};
use texgraph_native::NativeNode;

/// An editor's compiler forgets its functions when it has this many.
const MOST_FUNCTIONS: usize = 4096;
/// The WGSL that one graph may have checked. A kernel counts once for each combination of kinds and switches.
const MAX_TEXT_BYTES: usize = 16 << 20;

/// Turns flat graphs into [`Program`]s. It remembers the kernels that it has checked, so keep it between edits.
#[derive(Default)]
pub struct Compiler {
    functions: Functions,
    natives: HashMap<Name, Arc<dyn NativeNode>>,
    checked: HashMap<Key, Arc<Function>>,
}

impl Compiler {
    /// A compiler whose `expr` nodes may call these functions, and which has the code of the host's native nodes.
    pub fn new(functions: Functions, natives: HashMap<Name, Arc<dyn NativeNode>>) -> Self {
        Self {
            functions,
            natives,
            checked: HashMap::new(),
        }
    }

    /// Compiles what it can of a graph. See [`Program::diagnostics`] for the rest.
    ///
    /// `purpose_of` says what an output is for, given its name.
    pub fn compile(
        &mut self,
        flat: &FlatGraph,
        pictures: &mut dyn Pictures,
        purpose_of: &dyn Fn(&str) -> Purpose,
    ) -> Program {
        if self.checked.len() > MOST_FUNCTIONS {
            self.checked.clear();
        }
        // A picture's uses can be followed only once kinds are known, so a graph that reads one as data is lowered twice.
        let mut program = self.lower(flat, pictures, &HashMap::new());
        let decisions = picture_uses::decide(flat, &program, purpose_of);
        if !decisions.readings.is_empty() {
            program = self.lower(flat, pictures, &decisions.readings);
        }
        program.faults.extend(decisions.warnings);
        program
    }

    fn lower(
        &mut self,
        flat: &FlatGraph,
        pictures: &mut dyn Pictures,
        readings: &HashMap<usize, Reading>,
    ) -> Program {
        let written = |operand: &Operand| {
            if let Operand::Constant(value) = operand {
                Some(value.to_string())
            } else {
                None
            }
        };
        let parameters = flat.settings.iter().map(|(name, operand)| Parameter {
            name: name.to_string(),
            value: written(operand),
        });
        let program = Program {
            size: flat.size,
            time: flat.time,
            parameters: parameters.collect(),
            ..Program::default()
        };
        let (merged, specialised, expressions, conditions, stops) = Default::default();
        let mut lowering = Lowering {
            compiler: self,
            pictures,
            readings,
            program,
            merged,
            specialised,
            expressions,
            conditions,
            stops,
            native_types: HashMap::new(),
            text_bytes: 0,
            node: 0,
        };
        lowering.program.copies = [Kind::Float, Kind::Vec2, Kind::Vec3, Kind::Vec4, Kind::Color]
            .into_iter()
            .filter_map(|kind| {
                lowering.own_function("copy", &[Port::new("in", kind)], kind, "out = in;")
            })
            .collect();
        for (position, node) in flat.nodes.iter().enumerate() {
            lowering.node = position;
            let slots = lowering.lower(node);
            lowering
                .program
                .first_slots
                .push(lowering.program.slots.len() as u32);
            lowering.program.slots.extend(slots);
        }
        lowering.program
    }

    fn function(
        &mut self,
        name: &str,
        kernel: &Kernel,
        specialisation: &Specialisation,
    ) -> Result<Arc<Function>, Diagnostic> {
        let key = specialisation.key(kernel);
        if let Some(function) = self.checked.get(&key) {
            return Ok(function.clone());
        }
        let function = Arc::new(Function::build(name, kernel, specialisation)?);
        self.checked.insert(key, function.clone());
        Ok(function)
    }
}

struct Lowering<'a> {
    compiler: &'a mut Compiler,
    pictures: &'a mut dyn Pictures,
    /// By flat node, the pictures that are not read in the default way.
    readings: &'a HashMap<usize, Reading>,
    program: Program,
    merged: HashMap<Key, u32>,
    /// By the kernel's address, which is far cheaper to hash than its text.
    specialised: HashMap<(*const Kernel, Specialisation), Result<Arc<Function>, Diagnostic>>,
    expressions: expression::Memo,
    conditions: HashMap<String, Result<texgraph_expr::Expr, texgraph_expr::Error>>,
    stops: stops::Memo,
    /// By the address of their ports.
    native_types: HashMap<*const Kernel, Arc<native::NativeType>>,
    /// The length of the kernels in `specialised`.
    text_bytes: usize,
    /// The flat node in hand.
    node: usize,
}

impl Lowering<'_> {
    fn lower(&mut self, node: &FlatNode) -> Vec<Slot> {
        match &node.work {
            Work::Primitive(primitive) => match primitive.builtin {
                Some(Builtin::Expr) => vec![self.expression(&primitive.kernel, &node.inputs)],
                Some(Builtin::Bitmap) => self.bitmap(&primitive.kernel, &node.inputs),
                Some(Builtin::MeshMap) => vec![self.mesh_map(&primitive.kernel, &node.inputs)],
                Some(Builtin::Native) => {
                    let slots = self.native(primitive, node);
                    self.with_meanings(slots, primitive, node)
                }
                _ => {
                    let slots = self.kernel(primitive, node);
                    self.with_meanings(slots, primitive, node)
                }
            },
            Work::Convert(port, kind) => {
                let fits = self.fits(port, &node.inputs[0], *kind);
                let value = fits.then(|| self.image(&node.inputs[0], *kind)).flatten();
                let (given, meaning) = self.kind_and_meaning(&node.inputs[0]);
                vec![Slot {
                    kind: Some(*kind),
                    value,
                    meaning: meaning.converted(given, *kind),
                }]
            }
            // A constant's kind may itself be a result of the fault, so only a computing node's is passed on.
            Work::Poisoned => vec![Slot {
                value: None,
                ..self.program.slot(&node.inputs[0])
            }],
            _ => vec![Slot::default()],
        }
    }

    /// Gives a node's outputs the meanings that follow from those of its inputs.
    fn with_meanings(
        &self,
        mut slots: Vec<Slot>,
        primitive: &Primitive,
        node: &FlatNode,
    ) -> Vec<Slot> {
        if slots
            .iter()
            .all(|slot| slot.kind.and_then(Kind::channels) < Some(3))
        {
            return slots;
        }
        let is_used = |input: usize| !self.program.pruned.contains(&(self.node, input));
        let given: Vec<(Kind, Meaning)> = (node.inputs.iter().enumerate())
            .map(|(input, operand)| {
                self.kind_and_meaning(if is_used(input) {
                    operand
                } else {
                    &Operand::Uv
                })
            })
            .collect();
        for (output, slot) in slots.iter_mut().enumerate() {
            slot.meaning = meaning::of_kernel_output(primitive, output, &given);
        }
        slots
    }

    /// An operand whose kind is hidden by an error counts as a number.
    fn kind_and_meaning(&self, operand: &Operand) -> (Kind, Meaning) {
        (
            self.program.kind(operand).unwrap_or(Kind::Float),
            self.program.meaning(operand),
        )
    }

    /// A kernel's function for one use of it, which is built only once.
    fn specialise(
        &mut self,
        primitive: &Primitive,
        specialisation: Specialisation,
    ) -> Result<Arc<Function>, Diagnostic> {
        let kernel = &primitive.kernel;
        let entry = self
            .specialised
            .entry((Arc::as_ptr(kernel), specialisation));
        let function = entry.or_insert_with_key(|(_, specialisation)| {
            self.text_bytes += kernel.helpers.len() + kernel.body.len();
            if self.text_bytes > MAX_TEXT_BYTES {
                let message =
                    "counted once for each combination of kinds and switches, the kernels pass the limit of 16 MiB";
                return Err(Diagnostic::error(Code::LIMIT, message));
            }
            self.compiler.function(&primitive.name, kernel, specialisation)
        });
        function.clone()
    }

    fn complain(&mut self, diagnostic: Diagnostic) {
        self.program.faults.push(FlatDiagnostic {
            node: FlatNodeId::from_index(self.node),
            diagnostic,
        });
    }

    /// Whether an operand may feed a port of this kind. One that is known not to is a fault.
    fn fits(&mut self, port: &str, operand: &Operand, wanted: Kind) -> bool {
        let Some(given) = self.program.kind(operand) else {
            return false;
        };
        if !given.converts_to(wanted) {
            self.complain(wrong_kind(port, given, wanted).on_port(port));
        }
        given.converts_to(wanted)
    }

    fn place(&self, size: [u32; 2]) -> Place {
        Place {
            size,
            time: self.program.time,
            node: self.node,
        }
    }

    fn op(&self, value: ValueId) -> &Op {
        &self.program.ops[value.op as usize]
    }

    fn kind_of(&self, value: ValueId) -> Kind {
        self.op(value).outputs[value.port as usize]
    }

    fn slot_of(&self, value: ValueId) -> Slot {
        Slot::new(Some(self.kind_of(value)), Some(value))
    }

    /// Gives the first output of this operation, or of an equal one that there already is.
    fn intern(&mut self, op: Op) -> ValueId {
        let ops = &mut self.program.ops;
        let op = *self.merged.entry(op.key).or_insert_with(|| {
            ops.push(op);
            ops.len() as u32 - 1
        });
        ValueId { op, port: 0 }
    }

    fn add(
        &mut self,
        action: Action,
        arguments: Vec<Argument>,
        outputs: Vec<Kind>,
        size: [u32; 2],
    ) -> ValueId {
        self.intern(Op::new(
            action,
            arguments,
            outputs,
            self.place(size),
            |op| &self.program.ops[op as usize],
        ))
    }

    fn call(
        &mut self,
        function: Arc<Function>,
        arguments: Vec<Argument>,
        size: [u32; 2],
    ) -> ValueId {
        let outputs = function.outputs.clone();
        self.add(Action::Call(function), arguments, outputs, size)
    }

    /// An image with its mip levels.
    fn pyramid(&mut self, image: ValueId) -> ValueId {
        self.add(
            Action::Pyramid,
            vec![Argument::Image(image)],
            vec![self.kind_of(image)],
            self.op(image).size,
        )
    }

    /// An operand at this texel, as a kind that it converts to.
    fn texel(&mut self, operand: &Operand, kind: Kind) -> Option<Argument> {
        match operand {
            Operand::Constant(value) => Some(Argument::channels(value.as_read().channels(), kind)),
            Operand::Uv => Some(Argument::Uv),
            _ => self
                .program
                .slot(operand)
                .value
                .map(|value| Argument::Texel(value, kind)),
        }
    }

    /// An operand as an image of the graph's size and of a kind that it converts to.
    fn image(&mut self, operand: &Operand, kind: Kind) -> Option<ValueId> {
        match self.texel(operand, kind)? {
            Argument::Texel(value, _) => self.converted(value, kind),
            argument => self
                .program
                .copy(argument, kind, self.place(self.program.size))
                .map(|op| self.intern(op)),
        }
    }

    fn converted(&mut self, value: ValueId, kind: Kind) -> Option<ValueId> {
        if self.kind_of(value) == kind {
            return Some(value);
        }
        self.program
            .copy(
                Argument::Texel(value, kind),
                kind,
                self.place(self.op(value).size),
            )
            .map(|op| self.intern(op))
    }

    /// A small kernel of the compiler's own, with one output, `out`.
    fn own_function(
        &mut self,
        name: &str,
        inputs: &[Port],
        output: Kind,
        body: &str,
    ) -> Option<Arc<Function>> {
        let mut kernel = Kernel::default();
        (kernel.inputs, kernel.outputs, kernel.body) =
            (inputs.into(), vec![Port::new("out", output)], body.into());
        self.compiler
            .function(name, &kernel, &Specialisation::of(output))
            .map_err(|error| self.complain(error))
            .ok()
    }

    /// Runs a kernel of the compiler's own, whose inputs are `a`, `b` and so on.
    fn own_call(
        &mut self,
        name: &str,
        arguments: Vec<Argument>,
        output: Kind,
        body: &str,
        size: [u32; 2],
    ) -> Option<ValueId> {
        let port = |(argument, name): (&Argument, char)| {
            let kind = if let Argument::Texel(_, kind) = argument {
                *kind
            } else {
                Kind::Vec4
            };
            let mut port = Port::new(name.to_string(), kind);
            port.gather = matches!(argument, Argument::Image(_));
            port
        };
        let inputs: Vec<Port> = arguments.iter().zip('a'..).map(port).collect();
        let function = self.own_function(name, &inputs, output, body)?;
        Some(self.call(function, arguments, size))
    }
}
