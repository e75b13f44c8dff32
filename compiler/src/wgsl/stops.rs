//! Keeps a kernel to its own gradients and curves.
//!
//! A `Stops` points into the uniforms, which the nodes of a pass share, and it is a kernel's only
//! way to them. So a kernel may copy one, read its `count` and make an empty one, but may not make
//! another, change one or learn where it points. The check is on naga's types, so aliases, arrays
//! and pointers hide nothing.

use super::WgslError;
use super::check::{Checked, statements};
use naga::valid::FunctionInfo;
use naga::{Arena, Expression, Function, Handle, Literal, Module, Statement, Type, TypeInner};
use texgraph_graph_model::Code;

/// The position of the member of a `Stops` that says where it points.
const FIRST: u32 = 0;
const HELP: &str = "pass a `Gradient` or `Curve` input to `gradient_at` or `curve_at` as it is";

/// Refuses a kernel whose texels could depend on the other nodes of its pass.
pub(super) fn check_stops(checked: &Checked) -> Result<(), WgslError> {
    let module = &checked.module;
    let mut types = module.types.iter();
    let Some((stops, _)) = types.find(|(_, ty)| ty.name.as_deref() == Some("Stops")) else {
        return Ok(());
    };
    check_constructors(&module.global_expressions, stops)?;
    for (function, info) in checked.own_functions() {
        check_constructors(&function.expressions, stops)?;
        let members = Members {
            module,
            function,
            info,
            stops,
        };
        members.check_writes()?;
        members.check_reads()?;
    }
    Ok(())
}

/// Finds where one function uses the members of a `Stops`.
struct Members<'a> {
    module: &'a Module,
    function: &'a Function,
    info: &'a FunctionInfo,
    stops: Handle<Type>,
}

impl Members<'_> {
    fn check_writes(&self) -> Result<(), WgslError> {
        for (statement, span) in statements(&self.function.body) {
            let may_be_written = match statement {
                Statement::Store { pointer, .. } => std::slice::from_ref(pointer),
                Statement::Call { arguments, .. } => arguments,
                _ => &[],
            };
            for &handle in may_be_written {
                let is_pointer = self.type_of(handle).pointer_space().is_some();
                if is_pointer && self.member(handle).is_some() {
                    return Err(misuse("change a `Stops`", span));
                }
            }
        }
        Ok(())
    }

    fn check_reads(&self) -> Result<(), WgslError> {
        let expressions = &self.function.expressions;
        for (handle, _) in expressions.iter() {
            if self.member(handle) == Some(FIRST) {
                let span = expressions.get_span(handle);
                return Err(misuse("read the `first` of a `Stops`", span));
            }
        }
        Ok(())
    }

    /// The position of the member, if an expression is one of a `Stops` or points to one.
    fn member(&self, handle: Handle<Expression>) -> Option<u32> {
        let Expression::AccessIndex { base, index } = self.function.expressions[handle] else {
            return None;
        };
        let whole = match *self.type_of(base) {
            TypeInner::Pointer { base: pointee, .. } => Some(pointee),
            _ => self.info[base].ty.handle(),
        };
        (whole == Some(self.stops)).then_some(index)
    }

    fn type_of(&self, handle: Handle<Expression>) -> &TypeInner {
        self.info[handle].ty.inner_with(&self.module.types)
    }
}

/// Refuses to make any `Stops` but an empty one.
fn check_constructors(
    expressions: &Arena<Expression>,
    stops: Handle<Type>,
) -> Result<(), WgslError> {
    for (handle, expression) in expressions.iter() {
        let Expression::Compose { ty, components } = expression else {
            continue;
        };
        // naga may write `Stops()` out in full.
        let is_zero = |&member: &Handle<Expression>| {
            matches!(
                expressions[member],
                Expression::Literal(Literal::U32(0)) | Expression::ZeroValue(_)
            )
        };
        if *ty == stops && !components.iter().all(is_zero) {
            return Err(misuse("make a `Stops`", expressions.get_span(handle)));
        }
    }
    Ok(())
}

fn misuse(what: &str, span: naga::Span) -> WgslError {
    let message = format!("a kernel cannot {what}, which points among the values of other nodes");
    WgslError {
        help: Some(HELP),
        ..WgslError::new(Code::KERNEL, message, span)
    }
}
