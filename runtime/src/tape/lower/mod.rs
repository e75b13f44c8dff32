//! Evaluates a shader with its uniforms known, leaving a graph of whatever depends on the texel.
//!
//! # Method
//!
//! Lowering is an interpreter for naga's IR whose scalars are nodes of the graph instead of
//! numbers. It starts at `main`, with the texel's column and row as the only values that it does
//! not know. The graph folds whatever has constant inputs, so work that is the same for every texel
//! is done here, once, and only the rest is left as nodes.
//!
//! - A vector, matrix, array or structure is a flat list of scalars ([`value`]).
//! - A variable is a run of *cells*, one for each scalar. A cell names the node that it holds at
//!   this point of the program, so loads and stores leave nothing in the graph.
//! - A call is inlined, unless one instruction stands for the function.
//! - Branches and loops become masks and selects ([`flow`], [`loops`]).
//!
//! # Invariants
//!
//! - An expression is evaluated at its `Emit` statement, and keeps that value whatever is stored
//!   afterwards. Each iteration of an unrolled loop emits it afresh.
//! - The cells are a stack. A call adds its own, and removes them when it ends.
//! - A boolean is all ones or all zeros, so any boolean can serve as a mask.
//! - All work is counted in steps of `effort`, so that no shader takes unbounded time or memory to lower.

mod builtin;
mod expression;
mod flow;
mod image;
mod loops;
mod operator;
mod packing;
mod reach;
mod value;

use super::graph::{COLUMN, Graph, Id, ROW, TRUE, ZERO};
use super::{Extent, Pass, Shader, TapeError, planes_of};
use flow::{Exit, Jump, Target};
use loops::Loop;
use naga::valid::FunctionInfo;
use naga::{AddressSpace, ArraySize, Binding, BuiltIn, Function, Handle, Statement, TypeInner};
use value::{Pointer, Value};

pub(super) use flow::inner_blocks;

/// The most steps of lowering and nodes, together, for one pass. It keeps the graph to a few
/// hundred megabytes.
const MAX_STEPS: usize = 6_000_000;
/// The most scalars in one type.
const MAX_SCALARS: usize = 1 << 18;
/// Declaring this many cells counts as one step.
const CELLS_DECLARED_PER_STEP: usize = 8;

type Result<T> = std::result::Result<T, TapeError>;

pub(super) fn lower(shader: &Shader, pass: &Pass<'_>) -> Result<Graph> {
    let [main] = &shader.module.entry_points[..] else {
        return Err(TapeError::unsupported(
            "a pass needs exactly one entry point",
        ));
    };
    if shader.type_sizes.iter().any(|&size| size > MAX_SCALARS) {
        return Err(TapeError::unsupported(format!(
            "a type holds more than {MAX_SCALARS} numbers"
        )));
    }

    let mut planes = Vec::new();
    for read in pass.reads {
        match read.extent {
            Extent::Whole(levels) => planes.extend(planes_of(levels).map(Some)),
            _ => planes.resize(planes.len() + read.plane_count(), None),
        }
    }
    let mut lowering = Lowering {
        shader,
        pass,
        graph: Graph::new(pass.size, planes.len(), pass.level),
        planes,
        stored: vec![false; pass.channels.len()],
        globals: Vec::new(),
        cells: Vec::new(),
        mask: TRUE,
        outer: TRUE,
        calls: Vec::new(),
        effort: 0,
    };
    lowering.declare_globals()?;

    let mut arguments = Vec::new();
    for argument in &main.function.arguments {
        if argument.binding != Some(Binding::BuiltIn(BuiltIn::GlobalInvocationId)) {
            return Err(TapeError::unsupported(
                "`main` may only take `global_invocation_id`",
            ));
        }
        arguments.push(Value::Data(vec![COLUMN, ROW, ZERO]));
    }
    lowering.inline(&main.function, shader.info.get_entry_point(0), arguments)?;

    // A loop with no way out may come before the stores, and is reported when it runs.
    let endless = !lowering.graph.required_regions().is_empty();
    if lowering.stored.contains(&false) && !endless {
        return Err(TapeError::unsupported(
            "the shader does not store to one of the pass's images",
        ));
    }
    Ok(lowering.graph)
}

fn unsupported() -> TapeError {
    TapeError::unsupported("this expression cannot run on the CPU")
}

/// The number of scalars in each of a module's types.
pub(super) fn type_sizes(module: &naga::Module) -> Vec<usize> {
    let mut sizes = Vec::new();
    for (_, ty) in module.types.iter() {
        sizes.push(size_of(&ty.inner, &sizes));
    }
    sizes
}

fn size_of(ty: &TypeInner, sizes: &[usize]) -> usize {
    match *ty {
        TypeInner::Vector { size, .. } => size as usize,
        TypeInner::Matrix { columns, rows, .. } => columns as usize * rows as usize,
        TypeInner::Array {
            base,
            size: ArraySize::Constant(length),
            ..
        } => sizes[base.index()].saturating_mul(length.get() as usize),
        TypeInner::Struct { ref members, .. } => members.iter().fold(0, |sum, member| {
            sum.saturating_add(sizes[member.ty.index()])
        }),
        _ => 1,
    }
}

struct Lowering<'a> {
    shader: &'a Shader,
    pass: &'a Pass<'a>,
    graph: Graph,
    /// The planes of every read binding that is whole, for reads at constant coordinates.
    planes: Vec<Option<&'a [u32]>>,
    /// Whether each write binding has been stored to.
    stored: Vec<bool>,
    globals: Vec<Value>,
    /// The private globals, and then the locals of each function that is being inlined.
    cells: Vec<Id>,
    /// The lanes that reach this point, of those in `outer`.
    mask: Id,
    /// The lanes that entered the innermost call, or loop that is not unrolled.
    outer: Id,
    /// Where each function that is being inlined was called.
    calls: Vec<naga::Span>,
    /// A measure of the time spent so far.
    effort: usize,
}

/// A function that is being inlined.
struct Frame<'a> {
    function: &'a Function,
    info: &'a FunctionInfo,
    arguments: Vec<Value>,
    /// The value of each expression that has been evaluated.
    values: Vec<Option<Value>>,
    /// The first cell of each local variable.
    locals: Vec<usize>,
    /// The cell that tells whether a lane left a loop in order to return.
    returned: usize,
    /// The cells of the value that it returns.
    result: std::ops::Range<usize>,
    /// What `break`, `continue` and `return` can leave, outermost first.
    targets: Vec<Target>,
    /// The paths that have left for a target and not yet been merged there.
    exits: Vec<Exit>,
}

impl<'a> Lowering<'a> {
    fn declare_globals(&mut self) -> Result<()> {
        // The uniforms are binding 0. The images that are read follow, and then those written.
        let reads = self.pass.reads.len();
        for (_, global) in self.shader.module.global_variables.iter() {
            let binding = global
                .binding
                .as_ref()
                .map(|binding| binding.binding as usize);
            let value = match (global.space, binding) {
                (AddressSpace::Private, _) => {
                    let initial = match global.init {
                        Some(init) => self.global_expression(init)?,
                        None => vec![ZERO; self.shader.size_of(global.ty)],
                    };
                    Value::Pointer(Pointer::to_cell(self.declare(&initial)))
                }
                (AddressSpace::Uniform, Some(0)) => Value::Pointer(Pointer::to_uniforms()),
                (AddressSpace::Handle, Some(binding @ 1..)) if binding <= reads => {
                    Value::Read(binding - 1)
                }
                (AddressSpace::Handle, Some(binding @ 1..))
                    if binding <= reads + self.stored.len() =>
                {
                    Value::Write(binding - 1 - reads)
                }
                _ => {
                    let name = global.name.as_deref().unwrap_or_default();
                    return Err(TapeError::unsupported(format!(
                        "the pass has nothing to bind to `{name}`"
                    )));
                }
            };
            self.globals.push(value);
        }
        Ok(())
    }

    /// Adds cells, and gives the position of the first.
    fn declare(&mut self, initial: &[Id]) -> usize {
        self.effort += initial.len() / CELLS_DECLARED_PER_STEP;
        self.cells.extend(initial);
        self.cells.len() - initial.len()
    }

    fn result_size(&self, function: &Function) -> usize {
        function
            .result
            .as_ref()
            .map_or(0, |result| self.shader.size_of(result.ty))
    }

    fn inline(
        &mut self,
        function: &'a Function,
        info: &'a FunctionInfo,
        arguments: Vec<Value>,
    ) -> Result<Vec<Id>> {
        // Give the call its cells.
        let returned = self.declare(&[ZERO]);
        let result = self.declare(&vec![ZERO; self.result_size(function)]);
        let frame = &mut Frame {
            function,
            info,
            arguments,
            values: vec![None; function.expressions.len()],
            locals: Vec::new(),
            returned,
            result: result..self.cells.len(),
            targets: vec![Target::Function],
            exits: Vec::new(),
        };
        for (_, local) in function.local_variables.iter() {
            let initial = match local.init {
                Some(init) => self.data(frame, init)?,
                None => vec![ZERO; self.shader.size_of(local.ty)],
            };
            frame.locals.push(self.declare(&initial));
        }

        // Lower its body under a mask of its own. Every lane that enters comes back.
        let callers_mask = self.mask;
        let callers_outer = self.outer;
        self.outer = self.graph.and(callers_outer, callers_mask);
        self.mask = TRUE;
        let entry = self.entry(frame);
        self.block(frame, &function.body)?;
        self.join(frame, entry);
        self.mask = callers_mask;
        self.outer = callers_outer;

        let result = self.cells[frame.result.clone()].to_vec();
        self.cells.truncate(returned);
        Ok(result)
    }

    fn call(
        &mut self,
        callee: Handle<Function>,
        arguments: Vec<Value>,
        span: naga::Span,
    ) -> Result<Vec<Id>> {
        let shader = self.shader;
        let function = &shader.module.functions[callee];
        if let Some(op) = shader.natives[callee.index()] {
            let inputs: Vec<Id> = arguments
                .iter()
                .filter_map(|value| value.data().ok())
                .flatten()
                .copied()
                .collect();
            if op.fits(inputs.len(), self.result_size(function)) {
                return Ok(self.graph.op_outputs(op, &inputs)[..op.outputs()].to_vec());
            }
        }
        let name = function.name.as_deref().unwrap_or_default();
        if let Some(texel) = self.native_fetch(name, &arguments) {
            return Ok(texel);
        }
        self.calls.push(span);
        let result = self.inline(function, &shader.info[callee], arguments)?;
        self.calls.pop();
        Ok(result)
    }

    fn statement(
        &mut self,
        frame: &mut Frame<'a>,
        statement: &'a Statement,
        span: naga::Span,
    ) -> Result<()> {
        if self.effort + self.graph.nodes.len() > MAX_STEPS {
            return Err(TapeError::unsupported(
                "the shader is too large once its calls are inlined",
            ));
        }
        match *statement {
            Statement::Emit(ref range) => {
                for handle in range.clone() {
                    self.emit(frame, handle)?;
                }
            }
            Statement::Block(ref block) => self.block(frame, block)?,
            Statement::If {
                condition,
                ref accept,
                ref reject,
            } => {
                let condition = self.scalar(frame, condition)?;
                self.branch(frame, condition, accept, reject)?;
            }
            Statement::Switch {
                selector,
                ref cases,
            } => {
                let selector = self.scalar(frame, selector)?;
                self.switch(frame, selector, cases)?;
            }
            Statement::Loop {
                ref body,
                ref continuing,
                break_if,
            } => {
                let repeated = Loop {
                    body,
                    continuing,
                    break_if,
                    span,
                };
                self.repeat(frame, &repeated)?;
            }
            Statement::Break => self.jump(frame, Jump::Break),
            Statement::Continue => self.jump(frame, Jump::Continue),
            Statement::Return { value } => {
                if let Some(value) = value {
                    let value = self.data(frame, value)?;
                    self.cells.splice(frame.result.clone(), value);
                }
                self.jump(frame, Jump::Return);
            }
            Statement::Store { pointer, value } => {
                let pointer = self.value(frame, pointer)?;
                let value = self.data(frame, value)?;
                self.store(pointer.pointer()?, &value)?;
            }
            Statement::ImageStore {
                image,
                coordinate,
                value,
                ..
            } => {
                let image = self.value(frame, image)?;
                let coordinate = self.data(frame, coordinate)?;
                let value = self.data(frame, value)?;
                self.store_texel(&image, &coordinate, &value)?;
            }
            Statement::Call {
                function,
                ref arguments,
                result,
            } => {
                let arguments = arguments
                    .iter()
                    .map(|&argument| self.value(frame, argument))
                    .collect::<Result<_>>()?;
                let value = self.call(function, arguments, span)?;
                if let Some(result) = result {
                    frame.values[result.index()] = Some(Value::Data(value));
                }
            }
            _ => {
                return Err(TapeError::unsupported(
                    "this statement cannot run on the CPU",
                ));
            }
        }
        Ok(())
    }
}
