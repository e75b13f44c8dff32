//! Evaluates a shader with its uniforms known, leaving a graph of whatever depends on the texel.
//!
//! Calls are inlined, and every value is a list of scalars. Variables are *cells*, which name the node that they
//! hold at this point of the program. A branch copies the cells, and paths that meet select between their copies.

mod builtin;
mod expression;
mod flow;
mod image;
mod packing;

use super::graph::{COLUMN, Graph, Id, ROW, TRUE, ZERO};
use super::{Pass, Shader, TapeError, planes_of};
use expression::{Pointer, Value};
use flow::{Exit, Target};
use naga::{AddressSpace, ArraySize, Function, Handle, Statement, TypeInner, valid::FunctionInfo};

/// The most steps of lowering and nodes, together, for one pass. It keeps the graph to a few hundred megabytes.
const MAX_STEPS: usize = 6_000_000;
/// The most scalars in one type.
const MAX_SCALARS: usize = 1 << 18;

type Result<T> = std::result::Result<T, TapeError>;

pub(super) fn lower(shader: &Shader, pass: &Pass<'_>, nesting: usize) -> Result<Graph> {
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
    let planes = pass
        .reads
        .iter()
        .flat_map(|levels| planes_of(levels))
        .collect::<Vec<_>>();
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
        nesting,
        steps: 0,
    };
    lowering.declare_globals()?;
    let mut arguments = Vec::new();
    for argument in &main.function.arguments {
        if !matches!(
            argument.binding,
            Some(naga::Binding::BuiltIn(naga::BuiltIn::GlobalInvocationId))
        ) {
            return Err(TapeError::unsupported(
                "`main` may only take `global_invocation_id`",
            ));
        }
        arguments.push(Value::Data(vec![COLUMN, ROW, ZERO]));
    }
    lowering.inline(&main.function, shader.info.get_entry_point(0), arguments)?;
    let endless = lowering.graph.regions.iter().any(|region| region.required);
    if lowering.stored.contains(&false) && !endless {
        return Err(TapeError::unsupported(
            "the shader does not store to one of the pass's images",
        ));
    }
    Ok(lowering.graph)
}

pub(super) fn too_deep() -> TapeError {
    TapeError::unsupported("blocks and calls are nested too deeply")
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
    planes: Vec<&'a [u32]>,
    /// Whether each write binding has been stored to.
    stored: Vec<bool>,
    globals: Vec<Value>,
    /// The private globals, and then the locals of each function that is being inlined.
    cells: Vec<Id>,
    /// The lanes that reach this point, of those in `outer`. Keeping the two apart lets a helper's control flow stay
    /// the same for all lanes when only some of them call it.
    mask: Id,
    /// The lanes that entered the innermost call or loop.
    outer: Id,
    /// Where each function that is being inlined was called.
    calls: Vec<naga::Span>,
    /// How much deeper blocks may nest.
    nesting: usize,
    /// A measure of the time spent so far.
    steps: usize,
}

/// A function that is being inlined.
struct Frame<'a> {
    function: &'a Function,
    info: &'a FunctionInfo,
    arguments: Vec<Value>,
    values: Vec<Option<Value>>,
    /// The first cell of each local variable.
    locals: Vec<usize>,
    /// The cell that tells whether a lane left a loop to return, and then those of the result.
    result: std::ops::Range<usize>,
    /// What `break`, `continue` and `return` can leave, outermost first.
    targets: Vec<Target>,
    /// The paths that have left for a target and not yet been merged there.
    exits: Vec<Exit>,
}

impl<'a> Lowering<'a> {
    fn declare_globals(&mut self) -> Result<()> {
        let (module, reads) = (&self.shader.module, self.pass.reads.len());
        for (_, global) in module.global_variables.iter() {
            let binding = global
                .binding
                .as_ref()
                .map(|binding| binding.binding as usize);
            let value = match (global.space, binding) {
                (AddressSpace::Private, _) => {
                    let initial = match global.init {
                        Some(init) => self.constant(init)?,
                        None => vec![ZERO; self.shader.type_sizes[global.ty.index()]],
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
        self.steps += initial.len() / 8;
        self.cells.extend(initial);
        self.cells.len() - initial.len()
    }

    fn result_size(&self, function: &Function) -> usize {
        function
            .result
            .as_ref()
            .map_or(0, |result| self.shader.type_sizes[result.ty.index()])
    }

    fn inline(
        &mut self,
        function: &'a Function,
        info: &'a FunctionInfo,
        arguments: Vec<Value>,
    ) -> Result<Vec<Id>> {
        let first = self.declare(&vec![ZERO; 1 + self.result_size(function)]);
        let frame = &mut Frame {
            function,
            info,
            arguments,
            values: vec![None; function.expressions.len()],
            locals: Vec::new(),
            result: first..self.cells.len(),
            targets: vec![Target::Function],
            exits: Vec::new(),
        };
        for (_, local) in function.local_variables.iter() {
            let initial = match local.init {
                Some(init) => self.data(frame, init)?,
                None => vec![ZERO; self.shader.type_sizes[local.ty.index()]],
            };
            frame.locals.push(self.declare(&initial));
        }
        let (mask, outer) = (self.mask, self.outer);
        (self.mask, self.outer) = (TRUE, self.graph.and(outer, mask));
        self.block(frame, &function.body)?;
        self.join(frame, 0, TRUE);
        (self.mask, self.outer) = (mask, outer);
        let result = self.cells[first + 1..frame.result.end].to_vec();
        self.cells.truncate(first);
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
                return Ok(self.graph.outputs(op, &inputs)[..op.outputs()].to_vec());
            }
        }
        if let Some(texel) =
            self.native_fetch(function.name.as_deref().unwrap_or_default(), &arguments)
        {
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
        if self.steps + self.graph.nodes.len() > MAX_STEPS {
            return Err(TapeError::unsupported(
                "the shader is too large once its calls are inlined",
            ));
        }
        match *statement {
            Statement::Emit(ref range) => range
                .clone()
                .try_for_each(|handle| self.emit(frame, handle))?,
            Statement::Block(ref block) => self.block(frame, block)?,
            Statement::If {
                condition,
                ref accept,
                ref reject,
            } => {
                let condition = self.data(frame, condition)?[0];
                self.branch(frame, condition, accept, reject)?;
            }
            Statement::Switch {
                selector,
                ref cases,
            } => {
                let selector = self.data(frame, selector)?[0];
                self.switch(frame, selector, cases)?;
            }
            Statement::Loop {
                ref body,
                ref continuing,
                break_if,
            } => {
                self.repeat(
                    frame,
                    &flow::Loop {
                        body,
                        continuing,
                        break_if,
                        span,
                    },
                )?;
            }
            Statement::Break => self.leave(frame, |target| {
                matches!(target, Target::Switch | Target::Loop(_))
            }),
            Statement::Continue => self.leave(frame, |target| matches!(target, Target::Iteration)),
            Statement::Return { value } => {
                if let Some(value) = value {
                    let value = self.data(frame, value)?;
                    self.cells
                        .splice(frame.result.start + 1..frame.result.end, value);
                }
                self.leave_function(frame);
            }
            Statement::Store { pointer, value } => {
                let (pointer, value) = (self.value(frame, pointer)?, self.data(frame, value)?);
                self.store(pointer.pointer()?, &value)?;
            }
            Statement::ImageStore {
                image,
                coordinate,
                value,
                ..
            } => {
                let (image, coordinate) =
                    (self.value(frame, image)?, self.data(frame, coordinate)?);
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
