//! How much a kernel does, and the WGSL that one of the back ends could not run.
//!
//! naga keeps types after their parts and functions after those that they call. So one pass over
//! each measures everything as if it were inlined, with the results so far in a side table.

use super::WgslError;
use super::check::root;
use naga::{
    ArraySize, Block, Expression, Function, Handle, Literal, Module, Span, Statement, SwitchCase,
    SwitchValue, TypeInner,
};
use texgraph_graph_model::Code;

/// The elements of one array or structure.
pub(super) const MAX_ELEMENTS: u64 = 1024;
const MAX_OPERATIONS: u32 = 10_000;
/// They are no work for a GPU, but the CPU follows each one as it inlines.
const MAX_ASSIGNMENTS: u32 = 100_000;
const MAX_CALL_DEPTH: u32 = 32;
/// A guess at how often a loop runs.
const LOOP_RUNS: u32 = 8;
/// What reading a texel costs, in arithmetic operations.
const LOAD_COST: u32 = 4;

/// How much a function does, with everything that it calls inlined.
#[derive(Clone, Copy, Default)]
pub(super) struct Size {
    /// The size of its code, which is what a driver's compile time follows.
    pub(super) operations: u32,
    /// Like `operations`, with each loop counted several times.
    pub(super) cost: u32,
    call_depth: u32,
    assignments: u32,
}

/// Measures the function called `name`, and refuses what either back end cannot run.
pub(super) fn measure(module: &Module, name: &str) -> Result<Size, WgslError> {
    check_types(module)?;

    let mut sizes = Vec::new();
    let mut wanted = Size::default();
    for (handle, function) in module.functions.iter() {
        let size = match function.name.as_deref() {
            // These count as one operation, as they do where a kernel calls them by WGSL's names.
            Some("tg_sin" | "tg_cos") => Size {
                cost: 1,
                ..Size::default()
            },
            _ => measure_function(module, function, &sizes)?,
        };
        check_size(size, module.functions.get_span(handle))?;
        if function.name.as_deref() == Some(name) {
            wanted = size;
        }
        sizes.push(size);
    }
    Ok(wanted)
}

pub(super) fn too_many_elements() -> String {
    format!("an array or a structure holds more than the limit of {MAX_ELEMENTS} elements")
}

fn check_types(module: &Module) -> Result<(), WgslError> {
    let mut elements: Vec<u64> = Vec::new();
    for (handle, declared) in module.types.iter() {
        let count = match &declared.inner {
            TypeInner::Array {
                base,
                size: ArraySize::Constant(length),
                ..
            } => elements[base.index()] * u64::from(length.get()),
            TypeInner::Struct { members, .. } => members
                .iter()
                .map(|member| elements[member.ty.index()])
                .sum(),
            _ => 1,
        };
        if count > MAX_ELEMENTS {
            let span = module.types.get_span(handle);
            return Err(WgslError::new(Code::LIMIT, too_many_elements(), span));
        }
        elements.push(count);
    }
    Ok(())
}

fn check_size(size: Size, span: Span) -> Result<(), WgslError> {
    let message = if size.operations > MAX_OPERATIONS {
        "with its helpers inlined, this has more than the limit of 10,000 operations".into()
    } else if size.assignments > MAX_ASSIGNMENTS {
        "with its helpers inlined, this has more than the limit of 100,000 assignments".into()
    } else if size.call_depth > MAX_CALL_DEPTH {
        format!("helpers call each other deeper than the limit of {MAX_CALL_DEPTH}")
    } else {
        return Ok(());
    };
    Err(WgslError::new(Code::LIMIT, message, span))
}

fn measure_function(
    module: &Module,
    function: &Function,
    callees: &[Size],
) -> Result<Size, WgslError> {
    let mut walk = Walk {
        module,
        function,
        callees,
        size: Size::default(),
        pending: vec![(&function.body, 1)],
    };
    while let Some((block, runs)) = walk.pending.pop() {
        for (statement, &span) in block.span_iter() {
            if let Err(what) = walk.statement(statement, runs) {
                return Err(WgslError::new(
                    Code::KERNEL,
                    format!("a kernel cannot {what}"),
                    span,
                ));
            }
        }
    }
    Ok(walk.size)
}

/// Something that is refused, to follow the words "a kernel cannot".
type Forbidden = &'static str;

struct Walk<'a> {
    module: &'a Module,
    function: &'a Function,
    /// The size of each earlier function.
    callees: &'a [Size],
    size: Size,
    /// The blocks still to visit, each with a guess at how often it runs. One that a constant
    /// switches off runs 0 times: it counts for nothing, but is still checked.
    pending: Vec<(&'a Block, u32)>,
}

impl<'a> Walk<'a> {
    fn statement(&mut self, statement: &'a Statement, runs: u32) -> Result<(), Forbidden> {
        match statement {
            Statement::Emit(expressions) => {
                for handle in expressions.clone() {
                    self.expression(handle, runs)?;
                }
            }
            Statement::Block(inner) => self.pending.push((inner, runs)),
            Statement::If {
                condition,
                accept,
                reject,
            } => {
                let (accept_runs, reject_runs) = match self.literal(*condition) {
                    Some(Literal::Bool(true)) => (runs, 0),
                    Some(Literal::Bool(false)) => (0, runs),
                    _ => (runs, runs),
                };
                self.pending.push((accept, accept_runs));
                self.pending.push((reject, reject_runs));
            }
            Statement::Switch { selector, cases } => self.switch(*selector, cases, runs),
            Statement::Loop {
                body, continuing, ..
            } => {
                let runs = runs.saturating_mul(LOOP_RUNS);
                self.pending.push((body, runs));
                self.pending.push((continuing, runs));
            }
            Statement::Store { pointer, .. } => {
                if self.is_global(*pointer) {
                    return Err("assign to `uv`, `texel`, `resolution` or `time`; \
                                declare a variable with `var`");
                }
                self.add_assignments(1, runs);
            }
            Statement::Call {
                function,
                arguments,
                ..
            } => {
                if arguments.iter().any(|&argument| self.is_global(argument)) {
                    return Err("take the address of `uv`, `texel`, `resolution` or `time`");
                }
                let callee = self.callees[function.index()];
                self.add_operations(callee.operations + 1, runs);
                self.add_cost(callee.cost, runs);
                self.add_assignments(callee.assignments, runs);
                self.size.call_depth = self.size.call_depth.max(callee.call_depth + 1);
            }
            Statement::Break | Statement::Continue | Statement::Return { .. } => {}
            _ => {
                return Err("use this: each texel is computed by itself, \
                            with no barriers, atomics or `discard`");
            }
        }
        Ok(())
    }

    fn expression(&mut self, handle: Handle<Expression>, runs: u32) -> Result<(), Forbidden> {
        let cost = match self.function.expressions[handle] {
            Expression::Unary { .. }
            | Expression::Binary { .. }
            | Expression::Select { .. }
            | Expression::Relational { .. }
            | Expression::Math { .. } => 1,
            Expression::ImageLoad { .. } => LOAD_COST,
            Expression::Derivative { .. } => {
                return Err("take derivatives; gather the input and use `slope`");
            }
            Expression::ImageSample { .. } => return Err("use samplers; use `sample` or `load`"),
            _ => return Ok(()),
        };
        self.add_operations(1, runs);
        self.add_cost(cost, runs);
        Ok(())
    }

    fn switch(&mut self, selector: Handle<Expression>, cases: &'a [SwitchCase], runs: u32) {
        let chosen = match self.literal(selector) {
            Some(Literal::I32(value)) => Some(value),
            _ => None,
        };
        // Each case is a comparison, unless the choice is made before the shader runs.
        if chosen.is_none() {
            self.add_operations(cases.len() as u32, runs);
        }

        let mut is_fallen_into = false;
        for case in cases {
            let may_match = match (case.value, chosen) {
                (SwitchValue::I32(value), Some(chosen)) => value == chosen,
                _ => true,
            };
            let may_run = may_match || is_fallen_into;
            self.pending
                .push((&case.body, if may_run { runs } else { 0 }));
            is_fallen_into = may_run && case.fall_through;
        }
    }

    /// Code counts once, however often it runs.
    fn add_operations(&mut self, operations: u32, runs: u32) {
        if runs > 0 {
            self.size.operations = self.size.operations.saturating_add(operations);
        }
    }

    fn add_assignments(&mut self, assignments: u32, runs: u32) {
        if runs > 0 {
            self.size.assignments = self.size.assignments.saturating_add(assignments);
        }
    }

    fn add_cost(&mut self, cost: u32, runs: u32) {
        self.size.cost = self.size.cost.saturating_add(cost.saturating_mul(runs));
    }

    /// An expression's value, if it is a literal or a constant that is one.
    fn literal(&self, handle: Handle<Expression>) -> Option<Literal> {
        let mut expression = &self.function.expressions[handle];
        if let Expression::Constant(constant) = *expression {
            expression = &self.module.global_expressions[self.module.constants[constant].init];
        }
        match *expression {
            Expression::Literal(literal) => Some(literal),
            _ => None,
        }
    }

    /// Whether an expression points into a variable that the nodes of a pass share.
    fn is_global(&self, pointer: Handle<Expression>) -> bool {
        matches!(root(self.function, pointer), Expression::GlobalVariable(_))
    }
}
