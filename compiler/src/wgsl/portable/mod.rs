//! Finds WGSL that naga accepts and that browsers refuse.
//!
//! Such a kernel bakes on both back ends, so these are warnings. They matter to a host that runs
//! the plan in a browser. The rules are those that Chrome's compiler, Tint, was seen to enforce
//! where naga does not.

mod constants;
mod flow;
mod grammar;

pub(super) use grammar::check_text;

use super::check::Checked;
use naga::{Expression, MathFunction, ScalarKind, TypeInner};
use std::ops::Range;

const MAX_PARAMETERS: usize = 255;

/// Something that browsers refuse.
pub(super) struct Refusal {
    /// What is refused, to follow the words "browsers refuse".
    pub(super) what: String,
    /// How to spell it instead.
    pub(super) help: String,
    /// Its bytes in the text that was checked.
    pub(super) span: Range<usize>,
}

impl Refusal {
    fn new(what: impl Into<String>, help: impl Into<String>, span: Range<usize>) -> Self {
        Self {
            what: what.into(),
            help: help.into(),
            span,
        }
    }
}

/// What only naga's module shows. The spans are in `source`, which is the module's text.
pub(super) fn check_module(checked: &Checked, source: &str) -> Vec<Refusal> {
    let mut refusals = Vec::new();
    constants::check(checked, &mut refusals);
    flow::check(checked, &mut refusals);
    check_types(checked, source, &mut refusals);
    refusals
}

/// Checks the number of parameters, and the operands of `sign` and `bitcast`.
fn check_types(checked: &Checked, source: &str, refusals: &mut Vec<Refusal>) {
    for (function, info) in checked.own_functions() {
        if function.arguments.len() > MAX_PARAMETERS {
            let what = format!("more than {MAX_PARAMETERS} parameters or inputs");
            let help = "gather them into vectors or a structure, or split the node";
            refusals.push(Refusal::new(what, help, start_of(function)));
        }
        for (handle, expression) in function.expressions.iter() {
            let type_of = |handle: naga::Handle<Expression>| {
                info[handle].ty.inner_with(&checked.module.types)
            };
            let span = range_of(function.expressions.get_span(handle));
            match *expression {
                Expression::Math {
                    fun: MathFunction::Sign,
                    arg,
                    ..
                } if type_of(arg).scalar_kind() == Some(ScalarKind::Uint) => {
                    let what = "`sign` of an unsigned integer";
                    refusals.push(Refusal::new(what, "write `min(value, 1u)`", span));
                }
                Expression::As {
                    expr,
                    convert: None,
                    ..
                } if !may_bitcast(type_of(expr), &source[span.clone()]) => {
                    let what = "a `bitcast` that is not between numbers, or vectors of one size";
                    let help = "match the sizes, as in `bitcast<vec2u>(uv)`";
                    refusals.push(Refusal::new(what, help, span));
                }
                _ => {}
            }
        }
    }
}

/// naga ignores the size of the type that a `bitcast` names, so that is read from the call's text.
fn may_bitcast(operand: &TypeInner, call: &str) -> bool {
    let lanes = match *operand {
        _ if operand.scalar_kind() == Some(ScalarKind::Bool) => return false,
        TypeInner::Scalar(_) => 1,
        TypeInner::Vector { size, .. } => size as usize,
        _ => return false,
    };
    let target = call
        .split_once('<')
        .map_or("", |(_, target)| target.trim_start());
    let sizes = [
        ("f32", 1),
        ("i32", 1),
        ("u32", 1),
        ("vec2", 2),
        ("vec3", 3),
        ("vec4", 4),
    ];
    sizes
        .iter()
        .all(|&(name, size)| !target.starts_with(name) || size == lanes)
}

fn range_of(span: naga::Span) -> Range<usize> {
    span.to_range().unwrap_or_default()
}

/// The span of a function's first statement.
fn start_of(function: &naga::Function) -> Range<usize> {
    function
        .body
        .span_iter()
        .find_map(|(_, span)| span.to_range())
        .unwrap_or_default()
}
