//! Keeps a kernel to its own gradients and curves.
//!
//! A `Stops` points into the uniforms, which the nodes of a pass share, and it is a kernel's only way to them. So a
//! kernel may copy one, read its `count` and make an empty one, but may not make another, change one or learn where it
//! points. The check is on naga's types, so aliases, arrays and pointers hide nothing.

use super::check::{Checked, Flaw, statements};
use naga::{Arena, Expression, Handle, Literal, Statement, Type, TypeInner};
use texgraph_graph_model::Code;

const FIRST: u32 = 0;
const HELP: &str = "pass a `Gradient` or `Curve` input to `gradient_at` or `curve_at` as it is";

/// Refuses a kernel whose texels could depend on the other nodes of its pass.
pub(super) fn check_stops(checked: &Checked) -> Result<(), Flaw> {
    let module = &checked.module;
    let Some((stops, _)) = module
        .types
        .iter()
        .find(|(_, declared)| declared.name.as_deref() == Some("Stops"))
    else {
        return Ok(());
    };
    check_constructors(&module.global_expressions, stops)?;
    for (function, info) in checked.own_functions() {
        check_constructors(&function.expressions, stops)?;

        let member_of_stops = |handle: Handle<Expression>| {
            let Expression::AccessIndex { base, index } = function.expressions[handle] else {
                return None;
            };
            let whole = match *info[base].ty.inner_with(&module.types) {
                TypeInner::Pointer { base: pointee, .. } => Some(pointee),
                _ => info[base].ty.handle(),
            };
            (whole == Some(stops)).then_some(index)
        };
        let is_pointer = |handle: Handle<Expression>| {
            info[handle]
                .ty
                .inner_with(&module.types)
                .pointer_space()
                .is_some()
        };
        for (statement, span) in statements(&function.body) {
            let may_be_written = match statement {
                Statement::Store { pointer, .. } => std::slice::from_ref(pointer),
                Statement::Call { arguments, .. } => arguments,
                _ => &[],
            };
            if may_be_written
                .iter()
                .any(|&handle| is_pointer(handle) && member_of_stops(handle).is_some())
            {
                return Err(refusal("change a `Stops`", span));
            }
        }
        for (handle, _) in function.expressions.iter() {
            if member_of_stops(handle) == Some(FIRST) {
                return Err(refusal(
                    "read the `first` of a `Stops`",
                    function.expressions.get_span(handle),
                ));
            }
        }
    }
    Ok(())
}

fn check_constructors(expressions: &Arena<Expression>, stops: Handle<Type>) -> Result<(), Flaw> {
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
            return Err(refusal("make a `Stops`", expressions.get_span(handle)));
        }
    }
    Ok(())
}

fn refusal(what: &str, span: naga::Span) -> Flaw {
    let message = format!("a kernel cannot {what}, which points among the values of other nodes");
    Flaw {
        help: Some(HELP),
        ..Flaw::new(Code::KERNEL, message, span)
    }
}
