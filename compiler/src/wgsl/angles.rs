//! Replaces a kernel's `sin`, `cos` and `tan` with the prelude's, which no driver rounds coarsely.
//!
//! The prelude has a function for each size of vector, so the replacement waits until naga has
//! inferred the types. By then naga has also evaluated each call on a constant, and those stay as
//! they are written, since a `const` may call only WGSL's own functions.

use super::check::Checked;
use super::prelude::Excerpt;
use super::tokens::tokenize;
use super::writer::LoneModule;
use naga::{Expression, MathFunction, TypeInner};
use std::collections::BTreeMap;

/// The function's own text with those calls replaced. No line is added or removed.
pub(super) fn replace_calls(
    module: &LoneModule,
    checked: &Checked,
    prelude: &mut Excerpt,
) -> String {
    let mut text = String::new();
    let mut copied_to = module.own_start;
    for (start, call) in find_calls(&module.text, checked) {
        let name = match call.lanes {
            1 => format!("tg_{}", call.name),
            lanes => format!("tg_{}{lanes}", call.name),
        };
        prelude.include(&name);
        text += &module.text[copied_to..start];
        text += &name;
        copied_to = start + call.name.len();
    }
    text + &module.text[copied_to..]
}

struct Call {
    name: &'static str,
    lanes: u8,
}

/// The calls that are left for the shader to make, by where their names start in the text.
fn find_calls(text: &str, checked: &Checked) -> BTreeMap<usize, Call> {
    let mut calls = BTreeMap::new();
    for (function, info) in checked.own_functions() {
        for (handle, expression) in function.expressions.iter() {
            let Some(name) = replaced_function(expression) else {
                continue;
            };
            let lanes = match info[handle].ty.inner_with(&checked.module.types) {
                TypeInner::Vector { size, .. } => *size as u8,
                _ => 1,
            };
            if let Some(span) = function.expressions.get_span(handle).to_range()
                && let Some(offset) = find_word(&text[span.clone()], name)
            {
                calls.insert(span.start + offset, Call { name, lanes });
            }
        }
    }
    calls
}

fn replaced_function(expression: &Expression) -> Option<&'static str> {
    let Expression::Math { fun, .. } = expression else {
        return None;
    };
    match fun {
        MathFunction::Sin => Some("sin"),
        MathFunction::Cos => Some("cos"),
        MathFunction::Tan => Some("tan"),
        _ => None,
    }
}

/// Where a word first starts, outside comments.
fn find_word(text: &str, word: &str) -> Option<usize> {
    let tokens = tokenize(text).ok()?;
    Some(tokens.iter().find(|token| token.text == word)?.start)
}
