//! Lowering: from flat nodes to operations.
//!
//! One pass goes through the flat nodes in order, so a node's inputs are lowered before it. For
//! each node it infers the kinds, has the kernel checked, and adds operations. An operation whose
//! key is already there is not added again, which merges equal nodes as they are made.
//!
//! An error never stops the pass. The node's outputs get no value, and nor do those downstream,
//! which report nothing more. Their kinds are kept where they are known, so that errors of their
//! own are still found.
//!
//! This file holds what all nodes share. Each sort of node has a module of its own.

mod alpha;
mod constants;
mod drawings;
mod expression;
mod formulas;
mod growing;
mod kernel;
mod native;
mod pictures;
mod placement;
mod port_rules;
mod resize;
mod stops;

pub use constants::{Constants, OneTexel, RunOneTexel};
pub use drawings::{Drawing, Drawn};
pub(crate) use expression::built_in_kind;
pub use expression::{diagnostic_of, is_built_in_name};
pub use formulas::{Average, Variable};
pub use growing::Growing;
pub use pictures::{INPUT, MESH_MAP, PictureInfo, Pictures, is_reference};
pub use placement::Placement;
pub(crate) use stops::Stops;
pub use stops::curve_at;

use crate::Reach;
use crate::op::{Action, Argument, Context, Op, OpId, ValueId};
use crate::picture_uses::{self, Reading};
use crate::planner::Rounds;
use crate::program::Slot;
use crate::wgsl::{Function, Specialisation};
use crate::{Key, Meaning, Program, Purpose, meaning};
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use texgraph_expr::{Expr, Functions};
use texgraph_graph_model::{
    Builtin, Diagnostic, Edges, FlatDiagnostic, FlatGraph, FlatNode, FlatNodeId, Kernel, Kind,
    Name, Operand, Port, Primitive, Work, wrong_kind,
};
use texgraph_native::NativeNode;

/// A compiler forgets its functions when it has this many, so that an editor's cannot grow forever.
const MAX_FUNCTIONS: usize = 4096;

const IMAGE_KINDS: [Kind; 5] = [Kind::Float, Kind::Vec2, Kind::Vec3, Kind::Vec4, Kind::Color];

/// Turns flat graphs into [`Program`]s. It remembers the kernels that it has checked, so keep it
/// between edits.
#[derive(Default)]
pub struct Compiler {
    /// What `expr` nodes may call.
    functions: Functions,
    natives: HashMap<Name, Arc<dyn NativeNode>>,
    /// The kernels' functions that naga has accepted, by their keys.
    checked: HashMap<Key, Arc<Function>>,
    /// Once it is set, the nodes that are left come to nothing.
    pub cancelled: Arc<AtomicBool>,
}

impl Compiler {
    /// A compiler whose `expr` nodes may call these functions, and which has the code of the host's
    /// native nodes.
    pub fn new(functions: Functions, natives: HashMap<Name, Arc<dyn NativeNode>>) -> Self {
        Self {
            functions,
            natives,
            ..Self::default()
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
        if self.checked.len() > MAX_FUNCTIONS {
            self.checked.clear();
        }
        // A picture's uses can be followed only once kinds are known, so a graph that reads one as
        // data is lowered twice.
        let mut program = self.lower(flat, pictures, &HashMap::new());
        let decisions = picture_uses::decide(flat, &program, &self.functions, purpose_of);
        if !decisions.readings.is_empty() {
            program = self.lower(flat, pictures, &decisions.readings);
        }
        program.diagnostics.extend(decisions.warnings);
        program
    }

    fn lower(
        &mut self,
        flat: &FlatGraph,
        pictures: &mut dyn Pictures,
        readings: &HashMap<FlatNodeId, Reading>,
    ) -> Program {
        let mut program = Program::empty_for(flat);
        self.add_copy_functions(&mut program);

        let mut memos = Memos::default();
        for (id, node) in flat.iter() {
            let mut lowering = Lowering {
                compiler: self,
                pictures,
                readings,
                program: &mut program,
                memos: &mut memos,
                node: id,
                edges: node.edges,
            };
            let slots = lowering.lower(node);
            program.push_node(slots);
        }
        program.rounds = Rounds::new(flat, &program);
        program
    }

    /// A plan may need these, and has no compiler to build them.
    fn add_copy_functions(&mut self, program: &mut Program) {
        for kind in IMAGE_KINDS {
            match self.copy_function(kind) {
                Ok(function) => program.copies.push(function),
                Err(diagnostic) => program.diagnostics.push(FlatDiagnostic {
                    node: None,
                    diagnostic,
                }),
            }
        }
    }

    fn copy_function(&mut self, kind: Kind) -> Result<Arc<Function>, Diagnostic> {
        self.own_function(
            "copy",
            vec![Port::new("in", kind)],
            kind,
            "out = in;",
            Edges::Wrap,
        )
    }

    /// A kernel's function for one specialisation. It is built and checked only once.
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

    /// The function of a small kernel of the compiler's own, which has one output, `out`.
    fn own_function(
        &mut self,
        name: &str,
        inputs: Vec<Port>,
        output: Kind,
        body: &str,
        edges: Edges,
    ) -> Result<Arc<Function>, Diagnostic> {
        let mut kernel = Kernel::default();
        kernel.inputs = inputs;
        kernel.outputs = vec![Port::new("out", output)];
        kernel.body = body.into();
        let specialisation = Specialisation {
            edges,
            ..Specialisation::of(output)
        };
        self.function(name, &kernel, &specialisation)
    }
}

/// What is worked out once for all the nodes of a graph, since many share it.
#[derive(Default)]
struct Memos {
    /// The program's operations, by their keys.
    ops: HashMap<Key, OpId>,
    kernels: kernel::Memo,
    /// The code of each `expr` and the names of its arguments, by its function's key.
    codes: HashMap<Key, (Name, Vec<Name>)>,
    expressions: expression::Memo,
    /// The ports' rules, by their text.
    conditions: HashMap<String, Result<Expr, texgraph_expr::Error>>,
    stops: stops::Memo,
    /// By the address of their ports.
    native_types: HashMap<*const Kernel, Arc<native::NativeType>>,
}

/// The lowering of one flat node.
///
/// A method that gives `None` has reported why, or has met a value that an earlier error withheld.
struct Lowering<'a> {
    compiler: &'a mut Compiler,
    pictures: &'a mut dyn Pictures,
    /// The pictures that are not read in the default way.
    readings: &'a HashMap<FlatNodeId, Reading>,
    program: &'a mut Program,
    memos: &'a mut Memos,
    node: FlatNodeId,
    edges: Edges,
}

impl Lowering<'_> {
    /// Adds the node's operations, and gives a slot for each of its outputs.
    fn lower(&mut self, node: &FlatNode) -> Vec<Slot> {
        if let Work::Primitive(primitive) = &node.work
            && self.compiler.cancelled.load(Relaxed)
        {
            return vec![Slot::default(); primitive.kernel.outputs.len()];
        }
        match &node.work {
            Work::Primitive(primitive) => self.primitive(primitive, node),
            Work::Convert(port, kind) => vec![self.conversion(port, &node.inputs[0], *kind)],
            // A constant's kind may itself come from the error, so only a node's is passed on.
            Work::Poisoned => vec![Slot {
                value: None,
                ..self.program.slot(&node.inputs[0])
            }],
            _ => vec![Slot::default()],
        }
    }

    fn primitive(&mut self, primitive: &Primitive, node: &FlatNode) -> Vec<Slot> {
        let ports = &primitive.kernel;
        match primitive.builtin {
            Some(Builtin::Expr) => vec![self.expression(ports, &node.inputs)],
            Some(Builtin::Bitmap) => self.bitmap(ports, &node.inputs),
            Some(Builtin::Text | Builtin::Svg) => self.drawing(primitive, &node.inputs),
            Some(Builtin::MeshMap) => vec![self.mesh_map(ports, &node.inputs)],
            Some(Builtin::Native) => {
                let slots = self.native(primitive, node);
                self.with_meanings(slots, primitive, node)
            }
            _ => {
                let slots = self.kernel(primitive, node);
                self.with_meanings(slots, primitive, node)
            }
        }
    }

    /// The output of a node that converts an operand where it crosses a sub-graph's port.
    fn conversion(&mut self, port: &str, operand: &Operand, kind: Kind) -> Slot {
        let value = if self.check_fit(port, operand, kind) {
            self.image(operand, kind)
        } else {
            None
        };
        let (given, meaning) = self.kind_and_meaning(operand);
        Slot {
            kind: Some(kind),
            value,
            meaning: meaning.converted(given, kind),
        }
    }

    /// Gives a node's outputs the meanings that follow from those of its inputs.
    fn with_meanings(
        &self,
        mut slots: Vec<Slot>,
        primitive: &Primitive,
        node: &FlatNode,
    ) -> Vec<Slot> {
        if !slots.iter().any(|slot| meaning::may_be_colour(slot.kind)) {
            return slots;
        }
        let mut given = Vec::new();
        for (input, operand) in node.inputs.iter().enumerate() {
            // An input that is switched off counts as plain data, such as `uv` is.
            if self.program.is_pruned(self.node, input) {
                given.push(self.kind_and_meaning(&Operand::Uv));
            } else {
                given.push(self.kind_and_meaning(operand));
            }
        }
        for (output, slot) in slots.iter_mut().enumerate() {
            slot.meaning = meaning::of_kernel_output(primitive, output, &given);
        }
        slots
    }

    /// An operand whose kind is hidden by an error counts as a number.
    fn kind_and_meaning(&self, operand: &Operand) -> (Kind, Meaning) {
        let kind = self.program.kind(operand).unwrap_or(Kind::Float);
        (kind, self.program.meaning(operand))
    }

    /// Reports a diagnostic about this node.
    fn report(&mut self, diagnostic: Diagnostic) {
        self.program.diagnostics.push(FlatDiagnostic {
            node: Some(self.node),
            diagnostic,
        });
    }

    fn ok_or_report<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        match result {
            Ok(value) => Some(value),
            Err(error) => {
                self.report(error);
                None
            }
        }
    }

    /// Whether an operand is known to fit a port of this kind. One known not to is reported.
    fn check_fit(&mut self, port: &str, operand: &Operand, wanted: Kind) -> bool {
        let Some(given) = self.program.kind(operand) else {
            return false;
        };
        let fits = given.converts_to(wanted);
        if !fits {
            self.report(wrong_kind(port, given, wanted).on_port(port));
        }
        fits
    }

    fn context(&self, size: [u32; 2]) -> Context {
        Context {
            size,
            time: self.program.time,
            node: Some(self.node),
        }
    }

    fn op(&self, value: ValueId) -> &Op {
        &self.program.ops[value.op]
    }

    fn kind_of(&self, value: ValueId) -> Kind {
        self.op(value).outputs[value.port as usize]
    }

    fn slot_of(&self, value: ValueId) -> Slot {
        Slot::new(Some(self.kind_of(value)), Some(value))
    }

    /// Adds an operation, unless an equal one is there already.
    fn intern(&mut self, op: Op) -> OpId {
        let entry = self.memos.ops.entry(op.key);
        *entry.or_insert_with(|| self.program.ops.push(op))
    }

    fn add(
        &mut self,
        action: Action,
        arguments: Vec<Argument>,
        outputs: Vec<Kind>,
        size: [u32; 2],
    ) -> OpId {
        let context = self.context(size);
        self.intern(Op::new(
            action,
            arguments,
            outputs,
            context,
            &self.program.ops,
        ))
    }

    fn call(&mut self, function: Arc<Function>, arguments: Vec<Argument>, size: [u32; 2]) -> OpId {
        let outputs = function.outputs.clone();
        self.add(Action::Call(function), arguments, outputs, size)
    }

    /// An image with its mip levels.
    fn pyramid(&mut self, image: ValueId) -> ValueId {
        let arguments = vec![Argument::Image(image, Reach::Texels(0))];
        let outputs = vec![self.kind_of(image)];
        let size = self.op(image).size;
        self.add(Action::Pyramid, arguments, outputs, size)
            .output(0)
    }

    /// An operand at this texel, as a kind that it converts to.
    fn texel(&self, operand: &Operand, kind: Kind) -> Option<Argument> {
        match operand {
            Operand::Constant(value) => Some(Argument::channels(value.as_read().channels(), kind)),
            Operand::Uv => Some(Argument::Uv),
            _ => Some(Argument::Texel(self.program.slot(operand).value?, kind)),
        }
    }

    /// An operand as an image of the graph's size, and of a kind that it converts to.
    fn image(&mut self, operand: &Operand, kind: Kind) -> Option<ValueId> {
        match self.texel(operand, kind)? {
            Argument::Texel(value, _) => self.converted(value, kind),
            argument => self.copy(argument, kind, self.program.size),
        }
    }

    fn converted(&mut self, value: ValueId, kind: Kind) -> Option<ValueId> {
        if self.kind_of(value) == kind {
            return Some(value);
        }
        self.copy(Argument::Texel(value, kind), kind, self.op(value).size)
    }

    fn copy(&mut self, argument: Argument, kind: Kind, size: [u32; 2]) -> Option<ValueId> {
        let op = self.program.copy(argument, kind, self.context(size))?;
        Some(self.intern(op).output(0))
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
        let mut inputs = Vec::new();
        for (argument, letter) in arguments.iter().zip('a'..) {
            let kind = match *argument {
                Argument::Texel(_, kind) => kind,
                _ => Kind::Vec4,
            };
            let mut port = Port::new(letter.to_string(), kind);
            port.gather = argument.is_gathered();
            inputs.push(port);
        }
        // These gather only to resize a picture, which must not fade its border.
        let gathers = arguments.iter().any(Argument::is_gathered);
        let edges = match self.edges {
            Edges::Clamp | Edges::Clear if gathers => Edges::Clamp,
            _ => Edges::Wrap,
        };
        let built = self
            .compiler
            .own_function(name, inputs, output, body, edges);
        let function = self.ok_or_report(built)?;
        Some(self.call(function, arguments, size).output(0))
    }
}
