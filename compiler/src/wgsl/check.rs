//! Has naga check generated WGSL, and holds the walks over its module that other checks share.

use super::WgslError;
use crate::stack::{need_to_parse, thread_stack};
use naga::valid::{Capabilities, FunctionInfo, ModuleInfo, ValidationFlags, Validator};
use naga::{Block, Expression, Handle, Module, Statement};

/// A kernel's module, once naga has accepted it.
pub(super) struct Checked {
    pub(super) module: Module,
    info: ModuleInfo,
    /// Where the prelude ends in the module's text.
    own_start: usize,
}

impl Checked {
    pub(super) fn new(text: &str, own_start: usize) -> Result<Self, WgslError> {
        let (module, info) = validate(text)?;
        Ok(Self {
            module,
            info,
            own_start,
        })
    }

    /// The kernel's function and its helpers, with the types of their expressions.
    pub(super) fn own_functions(&self) -> impl Iterator<Item = (&naga::Function, &FunctionInfo)> {
        let functions = self.module.functions.iter();
        functions
            .filter(|&(handle, _)| !self.is_in_prelude(handle))
            .map(|(handle, function)| (function, &self.info[handle]))
    }

    /// Whether the kernel, or anything that it calls, uses one of these variables of the module.
    pub(super) fn uses_any_global(&self, names: &[&str]) -> bool {
        self.module.global_variables.iter().any(|(handle, global)| {
            let is_named = names.contains(&global.name.as_deref().unwrap_or_default());
            is_named
                && self
                    .own_functions()
                    .any(|(_, info)| !info[handle].is_empty())
        })
    }

    fn is_in_prelude(&self, function: Handle<naga::Function>) -> bool {
        let span = self.module.functions.get_span(function).to_range();
        span.is_some_and(|span| span.start < self.own_start)
    }
}

/// Parses and validates a whole module, on a thread of its own if it nests too deeply for this one.
pub(crate) fn validate(text: &str) -> Result<(Module, ModuleInfo), WgslError> {
    let Some(stack) = thread_stack(need_to_parse(text)) else {
        return validate_here(text);
    };
    std::thread::scope(|scope| {
        let builder = std::thread::Builder::new().stack_size(stack);
        match builder.spawn_scoped(scope, || validate_here(text)) {
            Ok(thread) => thread
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            // The bound is several times what an optimised build takes, so this is likely to do.
            Err(_) => validate_here(text),
        }
    })
}

fn validate_here(text: &str) -> Result<(Module, ModuleInfo), WgslError> {
    let module = match naga::front::wgsl::parse_str(text) {
        Ok(module) => module,
        Err(error) => return Err(WgslError::from_parser(&error)),
    };
    // `pack2x16float` and its relatives are core WGSL, but naga asks for this capability.
    let capabilities = Capabilities::SHADER_FLOAT16_IN_FLOAT32;
    match Validator::new(ValidationFlags::all(), capabilities).validate(&module) {
        Ok(info) => Ok((module, info)),
        Err(error) => Err(WgslError::from_validator(&error, &module)),
    }
}

/// Every statement in a block, however deep. A block's own statements come before those within
/// them.
pub(super) fn statements(block: &Block) -> Vec<(&Statement, naga::Span)> {
    let mut statements = Vec::new();
    let mut pending = vec![block];
    while let Some(block) = pending.pop() {
        for (statement, &span) in block.span_iter() {
            statements.push((statement, span));
            match statement {
                Statement::Block(inner) => pending.push(inner),
                Statement::If { accept, reject, .. } => pending.extend([accept, reject]),
                Statement::Loop {
                    body, continuing, ..
                } => pending.extend([body, continuing]),
                Statement::Switch { cases, .. } => {
                    pending.extend(cases.iter().map(|case| &case.body));
                }
                _ => {}
            }
        }
    }
    statements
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
