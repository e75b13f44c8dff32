//! What naga says about generated WGSL, and what kernels may not do beyond that.

use naga::valid::{CallError, FunctionError, FunctionInfo, ModuleInfo, ValidationError};
use naga::{Block, Expression, Handle, Literal, Module, Statement, SwitchValue, TypeInner};
use std::ops::Range;
use texgraph_graph_model::Code;

const MAX_OPERATIONS: u32 = 10_000;
pub(super) const MAX_ARRAY: u64 = 1024;
/// They are no work for a GPU, but the CPU follows each one as it inlines.
const MAX_ASSIGNMENTS: u32 = 100_000;
const MAX_CALL_DEPTH: u32 = 32;
/// A guess at how often a loop runs, for estimates of cost.
const LOOP_WEIGHT: u32 = 8;

/// A fault in generated WGSL.
pub(crate) struct Flaw {
    pub(crate) code: Code,
    pub(crate) message: String,
    pub(crate) help: Option<&'static str>,
    /// The places concerned, the most exact first.
    pub(crate) places: Vec<Range<usize>>,
}

impl Flaw {
    pub(super) fn new(code: Code, message: impl Into<String>, span: naga::Span) -> Self {
        Self {
            code,
            message: message.into(),
            help: None,
            places: span.to_range().into_iter().collect(),
        }
    }
}

/// A kernel's module, once naga has accepted it.
pub(super) struct Checked {
    pub(super) module: Module,
    info: ModuleInfo,
    /// Where the prelude ends in the module's text.
    own_start: usize,
}

impl Checked {
    pub(super) fn new(text: &str, own_start: usize) -> Result<Self, Flaw> {
        let (module, info) = validate(text)?;
        Ok(Self {
            module,
            info,
            own_start,
        })
    }

    /// The kernel's function and its helpers, with the types of their expressions.
    pub(super) fn own_functions(&self) -> impl Iterator<Item = (&naga::Function, &FunctionInfo)> {
        let functions = &self.module.functions;
        let is_own = |handle| {
            functions
                .get_span(handle)
                .to_range()
                .is_none_or(|place| place.start >= self.own_start)
        };
        let own = functions.iter().filter(move |&(handle, _)| is_own(handle));
        own.map(|(handle, function)| (function, &self.info[handle]))
    }
}

pub(crate) fn validate(text: &str) -> Result<(Module, ModuleInfo), Flaw> {
    let module = naga::front::wgsl::parse_str(text).map_err(|error| Flaw {
        code: code_of(error.message()),
        message: std::iter::once(error.message())
            .chain(error.notes())
            .collect::<Vec<_>>()
            .join(": "),
        help: None,
        places: error
            .labels()
            .filter_map(|(span, _)| span.to_range())
            .collect(),
    })?;
    let capabilities = naga::valid::Capabilities::SHADER_FLOAT16_IN_FLOAT32;
    let info = naga::valid::Validator::new(naga::valid::ValidationFlags::all(), capabilities)
        .validate(&module)
        .map_err(|error| {
            // The outer errors only say that a function or an expression is invalid. The innermost says why.
            let causes = std::iter::successors(
                Some(error.as_inner() as &(dyn std::error::Error + 'static)),
                |error| error.source(),
            );
            let mut spans: Vec<_> = error
                .spans()
                .filter_map(|(span, _)| span.to_range())
                .collect();
            spans.sort_by_key(Range::len);
            let places = culprit(&module, error.as_inner())
                .and_then(naga::Span::to_range)
                .into_iter()
                .chain(spans)
                .collect();
            let message = causes.last().map(plain_words).unwrap_or_default();
            Flaw {
                code: code_of(&message),
                message,
                help: None,
                places,
            }
        })?;
    Ok((module, info))
}

/// The statement or expression that is wrong. naga's own spans lead to where its operands were first written.
fn culprit(module: &Module, error: &ValidationError) -> Option<naga::Span> {
    let ValidationError::Function { handle, source, .. } = error else {
        return None;
    };
    let function = &module.functions[*handle];
    let is_culprit = |statement: &Statement| match (source, statement) {
        (
            FunctionError::InvalidStoreTypes { pointer, value },
            Statement::Store {
                pointer: to,
                value: stored,
            },
        ) => (pointer, value) == (to, stored),
        (FunctionError::InvalidStorePointer(pointer), Statement::Store { pointer: to, .. }) => {
            pointer == to
        }
        (FunctionError::InvalidIfType(wrong), Statement::If { condition, .. }) => {
            wrong == condition
        }
        (FunctionError::InvalidReturnType { expression, .. }, Statement::Return { value }) => {
            expression == value
        }
        (
            FunctionError::InvalidCall { function, error },
            Statement::Call {
                function: callee,
                arguments,
                ..
            },
        ) => {
            function == callee
                && match error {
                    CallError::ArgumentType {
                        index,
                        seen_expression,
                        ..
                    } => arguments.get(*index) == Some(seen_expression),
                    CallError::ArgumentCount { seen, .. } => arguments.len() == *seen,
                    _ => true,
                }
        }
        _ => false,
    };
    if let FunctionError::Expression { handle, .. } = source {
        return Some(function.expressions.get_span(*handle));
    }
    statements(&function.body)
        .find(|(statement, _)| is_culprit(statement))
        .map(|(_, span)| span)
}

/// Every statement in a block, however deep.
pub(super) fn statements(block: &Block) -> impl Iterator<Item = (&Statement, naga::Span)> {
    let mut pending = Vec::new();
    let mut rest = block.span_iter();
    std::iter::from_fn(move || {
        let (statement, &span) = loop {
            match rest.next() {
                Some(next) => break next,
                None => rest = Block::span_iter(pending.pop()?),
            }
        };
        match statement {
            Statement::Block(inner) => pending.push(inner),
            Statement::If { accept, reject, .. } => pending.extend([accept, reject]),
            Statement::Loop {
                body, continuing, ..
            } => pending.extend([body, continuing]),
            Statement::Switch { cases, .. } => pending.extend(cases.iter().map(|case| &case.body)),
            _ => {}
        }
        Some((statement, span))
    })
}

/// naga has limits of its own, on nesting and on the sizes of types, which some texts meet before ours.
fn code_of(message: &str) -> Code {
    let is_limit = [
        "limit exceeded",
        "nesting limit",
        "too large",
        "exceeds limit",
    ]
    .iter()
    .any(|words| message.contains(words));
    if is_limit { Code::LIMIT } else { Code::KERNEL }
}

/// naga's validator names expressions by their numbers in an arena, and types as Rust prints them.
fn plain_words(error: &(dyn std::error::Error + 'static)) -> String {
    match (error.downcast_ref(), error.downcast_ref()) {
        (Some(FunctionError::InvalidStoreTypes { .. }), _) => {
            "this value's type is not that of the variable that it is assigned to".into()
        }
        (Some(FunctionError::InvalidReturnType { .. }), _) => {
            "this does not return the type that its function declares".into()
        }
        (Some(FunctionError::InvalidIfType(_)), _) => "this condition is not a `bool`".into(),
        (_, Some(CallError::ArgumentType { index, .. })) => {
            format!("argument {} of this call has the wrong type", index + 1)
        }
        _ => {
            let mut text = error.to_string();
            if text.starts_with("Abstract types may only appear") {
                return "a float and an integer are mixed here; convert one, as in `f32(count)`"
                    .into();
            }
            for (kind, name) in [
                ("Float, width: 4", "f32"),
                ("Sint, width: 4", "i32"),
                ("Uint, width: 4", "u32"),
                ("Bool, width: 1", "bool"),
            ] {
                text = text
                    .replace(&format!("Scalar {{ kind: {kind} }}"), name)
                    .replace(&format!("Scalar({name})"), name);
                for (size, lanes) in [("Bi", 2), ("Tri", 3), ("Quad", 4)] {
                    text = text.replace(
                        &format!("Vector {{ size: {size}, scalar: {name} }}"),
                        &format!("vec{lanes}<{name}>"),
                    );
                }
            }
            let is_handle = |word: &str| {
                word.starts_with('[')
                    && word
                        .trim_matches(['[', ']', ',', ':'])
                        .parse::<u32>()
                        .is_ok()
            };
            text.split(' ')
                .map(|word| if is_handle(word) { "a value" } else { word })
                .collect::<Vec<_>>()
                .join(" ")
        }
    }
}

/// How much a function does, with everything that it calls inlined.
#[derive(Clone, Copy, Default)]
pub(super) struct Size {
    pub(super) operations: u32,
    /// Like `operations`, with each loop counted several times.
    pub(super) cost: u32,
    call_depth: u32,
    assignments: u32,
}

/// Measures the function called `name`, and refuses what either back end cannot run.
pub(super) fn measure(module: &Module, name: &str) -> Result<Size, Flaw> {
    let mut elements = Vec::<u64>::new();
    for (handle, declared) in module.types.iter() {
        let count = match &declared.inner {
            TypeInner::Array {
                base,
                size: naga::ArraySize::Constant(length),
                ..
            } => elements[base.index()] * u64::from(length.get()),
            TypeInner::Struct { members, .. } => members
                .iter()
                .map(|member| elements[member.ty.index()])
                .sum(),
            _ => 1,
        };
        if count > MAX_ARRAY {
            let message = format!(
                "an array or a structure holds more than the limit of {MAX_ARRAY} elements"
            );
            return Err(Flaw::new(
                Code::LIMIT,
                message,
                module.types.get_span(handle),
            ));
        }
        elements.push(count);
    }
    // naga keeps functions after those that they call.
    let (mut sizes, mut wanted) = (Vec::new(), Size::default());
    for (handle, function) in module.functions.iter() {
        let size = measure_function(module, function, &sizes)?;
        let span = module.functions.get_span(handle);
        if size.operations > MAX_OPERATIONS {
            return Err(Flaw::new(
                Code::LIMIT,
                "with its helpers inlined, this has more than the limit of 10,000 operations",
                span,
            ));
        }
        if size.assignments > MAX_ASSIGNMENTS {
            let message =
                "with its helpers inlined, this has more than the limit of 100,000 assignments";
            return Err(Flaw::new(Code::LIMIT, message, span));
        }
        if size.call_depth > MAX_CALL_DEPTH {
            return Err(Flaw::new(
                Code::LIMIT,
                format!("helpers call each other deeper than the limit of {MAX_CALL_DEPTH}"),
                span,
            ));
        }
        wanted = if function.name.as_deref() == Some(name) {
            size
        } else {
            wanted
        };
        sizes.push(size);
    }
    Ok(wanted)
}

fn measure_function(
    module: &Module,
    function: &naga::Function,
    callees: &[Size],
) -> Result<Size, Flaw> {
    let literal = |handle: Handle<Expression>| {
        let expression = match function.expressions[handle] {
            Expression::Constant(constant) => {
                &module.global_expressions[module.constants[constant].init]
            }
            ref other => other,
        };
        if let Expression::Literal(literal) = expression {
            Some(*literal)
        } else {
            None
        }
    };
    let refuse = |what: &str, span| {
        Err(Flaw::new(
            Code::KERNEL,
            format!("a kernel cannot {what}"),
            span,
        ))
    };
    let mut size = Size::default();
    // A block that a constant switches off weighs nothing, but is still checked.
    let mut pending: Vec<(&Block, u32)> = vec![(&function.body, 1)];
    while let Some((block, weight)) = pending.pop() {
        let mut add = |operations: u32, cost: u32, call_depth: u32| {
            size.call_depth = size.call_depth.max(call_depth);
            size.operations = size.operations.saturating_add(operations * weight.min(1));
            size.cost = size.cost.saturating_add(cost.saturating_mul(weight));
        };
        for (statement, &span) in block.span_iter() {
            match statement {
                Statement::Emit(range) => {
                    for handle in range.clone() {
                        use Expression::*;
                        match function.expressions[handle] {
                            Unary { .. }
                            | Binary { .. }
                            | Select { .. }
                            | Relational { .. }
                            | Math { .. } => add(1, 1, 0),
                            ImageLoad { .. } => add(1, 4, 0),
                            Derivative { .. } => {
                                return refuse(
                                    "take derivatives; gather the input and use `slope`",
                                    span,
                                );
                            }
                            ImageSample { .. } => {
                                return refuse("use samplers; use `sample` or `load`", span);
                            }
                            _ => {}
                        }
                    }
                }
                Statement::Block(inner) => pending.push((inner, weight)),
                Statement::If {
                    condition,
                    accept,
                    reject,
                } => {
                    let taken =
                        |value| u32::from(literal(*condition) != Some(Literal::Bool(value)));
                    pending.extend([
                        (accept, weight * taken(false)),
                        (reject, weight * taken(true)),
                    ]);
                }
                Statement::Switch { selector, cases } => {
                    let known = literal(*selector).and_then(|value| {
                        if let Literal::I32(value) = value {
                            Some(value)
                        } else {
                            None
                        }
                    });
                    let may_run = |value: SwitchValue| !matches!((value, known), (SwitchValue::I32(case), Some(known)) if case != known);
                    // Each case is a comparison, unless the choice is made before the shader runs.
                    add(
                        if known.is_some() {
                            0
                        } else {
                            cases.len() as u32
                        },
                        0,
                        0,
                    );
                    let mut runs = false;
                    for case in cases {
                        runs |= may_run(case.value);
                        pending.push((&case.body, weight * u32::from(runs)));
                        runs &= case.fall_through;
                    }
                }
                Statement::Loop {
                    body, continuing, ..
                } => {
                    pending.extend(
                        [body, continuing].map(|block| (block, weight.saturating_mul(LOOP_WEIGHT))),
                    );
                }
                Statement::Store { pointer, .. } if is_global(function, *pointer) => {
                    return refuse(
                        "assign to `uv`, `texel`, `resolution` or `time`; declare a variable with `var`",
                        span,
                    );
                }
                Statement::Call {
                    function: callee,
                    arguments,
                    ..
                } => {
                    if arguments
                        .iter()
                        .any(|&argument| is_global(function, argument))
                    {
                        return refuse(
                            "take the address of `uv`, `texel`, `resolution` or `time`",
                            span,
                        );
                    }
                    let callee = callees[callee.index()];
                    add(callee.operations + 1, callee.cost, callee.call_depth + 1);
                    size.assignments = size
                        .assignments
                        .saturating_add(callee.assignments * weight.min(1));
                }
                Statement::Store { .. } => {
                    size.assignments = size.assignments.saturating_add(weight.min(1))
                }
                Statement::Break | Statement::Continue | Statement::Return { .. } => {}
                _ => {
                    return refuse(
                        "use this: each texel is computed by itself, with no barriers, atomics or `discard`",
                        span,
                    );
                }
            }
        }
    }
    Ok(size)
}

/// Whether an expression points into a variable that the nodes of a pass share.
fn is_global(function: &naga::Function, pointer: Handle<Expression>) -> bool {
    matches!(root(function, pointer), Expression::GlobalVariable(_))
}

/// The variable or the parameter that a pointer points into.
pub(super) fn root(function: &naga::Function, mut pointer: Handle<Expression>) -> &Expression {
    while let Expression::Access { base, .. } | Expression::AccessIndex { base, .. } =
        function.expressions[pointer]
    {
        pointer = base;
    }
    &function.expressions[pointer]
}
