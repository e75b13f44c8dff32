//! Errors in generated WGSL, and how naga's become ours.
//!
//! The errors of naga's validator are enums, and are matched by variant. Its WGSL front end keeps
//! its own enum private: a `ParseError` has only a message, labels and notes. So [`classify`] reads
//! that message. Nothing else here decides anything from naga's words, and the tests fail if those
//! words change.

use super::check::statements;
use naga::front::wgsl::ParseError;
use naga::proc::{LayoutError, LayoutErrorInner};
use naga::valid::{
    CallError, ConstExpressionError, ExpressionError, FunctionError, LiteralError, TypeError,
    ValidationError, WidthError,
};
use naga::{Module, Statement, WithSpan};
use std::error::Error;
use std::ops::Range;
use texgraph_graph_model::Code;

/// An error in generated WGSL, found by naga or by one of our own rules.
pub(crate) struct WgslError {
    pub(super) code: Code,
    pub(super) cause: Cause,
    pub(crate) message: String,
    pub(super) help: Option<&'static str>,
    /// The bytes of the module that it concerns, the most exact first.
    pub(crate) spans: Vec<Range<usize>>,
}

/// The errors that more can be said about, once the kernel behind the WGSL is known.
#[derive(Debug, PartialEq)]
pub(super) enum Cause {
    UnknownName,
    Redefinition,
    /// The parser met a `return`, and `expected` says what it wanted there.
    UnexpectedReturn {
        expected: String,
    },
    Other,
}

impl WgslError {
    /// An error that one of our own rules has found.
    pub(super) fn new(code: Code, message: impl Into<String>, span: naga::Span) -> Self {
        Self {
            code,
            cause: Cause::Other,
            message: message.into(),
            help: None,
            spans: span.to_range().into_iter().collect(),
        }
    }

    pub(super) fn from_parser(error: &ParseError) -> Self {
        let (code, cause) = classify(error.message());
        let mut message = error.message().to_owned();
        for note in error.notes() {
            message += ": ";
            message += note;
        }
        let labels = error.labels();
        Self {
            code,
            cause,
            message,
            help: None,
            spans: labels.filter_map(|(span, _)| span.to_range()).collect(),
        }
    }

    pub(super) fn from_validator(error: &WithSpan<ValidationError>, module: &Module) -> Self {
        let outermost = error.as_inner();
        let code = match outermost {
            ValidationError::Layouter(LayoutError {
                inner: LayoutErrorInner::TooLarge,
                ..
            }) => Code::LIMIT,
            _ => Code::KERNEL,
        };

        // The outer errors say only that a function or an expression is invalid. The innermost
        // says why.
        let mut innermost: &(dyn Error + 'static) = outermost;
        while let Some(source) = innermost.source() {
            innermost = source;
        }

        let mut spans: Vec<_> = error
            .spans()
            .filter_map(|(span, _)| span.to_range())
            .collect();
        spans.sort_by_key(Range::len);
        if let Some(span) = culprit(module, outermost).and_then(naga::Span::to_range) {
            spans.insert(0, span);
        }

        Self {
            code,
            cause: Cause::Other,
            message: plain_words(innermost),
            help: None,
            spans,
        }
    }
}

/// What sort of error a message of naga's WGSL front end tells of.
fn classify(message: &str) -> (Code, Cause) {
    // naga has limits of its own, which some texts meet before ours.
    if message.contains("nesting limit") || message.contains("too large") {
        (Code::LIMIT, Cause::Other)
    } else if message.starts_with("no definition in scope") {
        (Code::KERNEL, Cause::UnknownName)
    } else if message.starts_with("redefinition") {
        (Code::KERNEL, Cause::Redefinition)
    } else if let Some(expected) = message.strip_suffix(", found \"return\"") {
        let expected = expected.to_owned();
        (Code::KERNEL, Cause::UnexpectedReturn { expected })
    } else {
        (Code::KERNEL, Cause::Other)
    }
}

/// The statement or expression that is wrong. naga's own spans lead to where its operands were
/// first written.
fn culprit(module: &Module, error: &ValidationError) -> Option<naga::Span> {
    let ValidationError::Function { handle, source, .. } = error else {
        return None;
    };
    let function = &module.functions[*handle];
    if let FunctionError::Expression { handle, .. } = source {
        return Some(function.expressions.get_span(*handle));
    }
    for (statement, span) in statements(&function.body) {
        if is_about(source, statement) {
            return Some(span);
        }
    }
    None
}

/// Whether an error names the operands of this statement.
fn is_about(error: &FunctionError, statement: &Statement) -> bool {
    match statement {
        Statement::Store { pointer, value } => match error {
            FunctionError::InvalidStoreTypes {
                pointer: to,
                value: stored,
            } => to == pointer && stored == value,
            FunctionError::InvalidStorePointer(to) => to == pointer,
            _ => false,
        },
        Statement::If { condition, .. } => {
            matches!(error, FunctionError::InvalidIfType(wrong) if wrong == condition)
        }
        Statement::Return { value } => match error {
            FunctionError::InvalidReturnType { expression, .. } => expression == value,
            _ => false,
        },
        Statement::Call {
            function: callee,
            arguments,
            ..
        } => match error {
            FunctionError::InvalidCall { function, error } if function == callee => match error {
                CallError::ArgumentType {
                    index,
                    seen_expression,
                    ..
                } => arguments.get(*index) == Some(seen_expression),
                CallError::ArgumentCount { seen, .. } => arguments.len() == *seen,
                _ => true,
            },
            _ => false,
        },
        _ => false,
    }
}

/// One of the validator's errors, in words for the author of a kernel.
fn plain_words(error: &(dyn Error + 'static)) -> String {
    if let Some(CallError::ArgumentType { index, .. }) = error.downcast_ref() {
        return format!("argument {} of this call has the wrong type", index + 1);
    }
    if let Some(WidthError::Abstract) = width_error(error) {
        return "a float and an integer are mixed here; convert one, as in `f32(count)`".into();
    }
    match error.downcast_ref() {
        Some(FunctionError::InvalidStoreTypes { .. }) => {
            "this value's type is not that of the variable that it is assigned to".into()
        }
        Some(FunctionError::InvalidReturnType { .. }) => {
            "this does not return the type that its function declares".into()
        }
        Some(FunctionError::InvalidIfType(_)) => "this condition is not a `bool`".into(),
        _ => without_debug_forms(error.to_string()),
    }
}

/// The [`WidthError`] in an error. naga wraps it transparently, so `source` does not lead to it.
fn width_error<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a WidthError> {
    if let Some(ExpressionError::Literal(LiteralError::Width(width))) = error.downcast_ref() {
        return Some(width);
    }
    if let Some(TypeError::WidthError(width)) = error.downcast_ref() {
        return Some(width);
    }
    match error.downcast_ref()? {
        ConstExpressionError::Literal(LiteralError::Width(width))
        | ConstExpressionError::Width(width) => Some(width),
        _ => None,
    }
}

/// The validator prints types as Rust does, and expressions as their numbers in an arena. This
/// writes the types as WGSL does, and the expressions as "a value".
fn without_debug_forms(mut message: String) -> String {
    use naga::{Scalar, TypeInner, VectorSize};
    let scalars = [
        (Scalar::F32, "f32"),
        (Scalar::I32, "i32"),
        (Scalar::U32, "u32"),
        (Scalar::BOOL, "bool"),
    ];
    for (scalar, name) in scalars {
        // A vector's form holds its scalar's, so it goes first.
        for size in [VectorSize::Bi, VectorSize::Tri, VectorSize::Quad] {
            let vector = format!("{:?}", TypeInner::Vector { size, scalar });
            message = message.replace(&vector, &format!("vec{}<{name}>", size as u8));
        }
        message = message.replace(&format!("{:?}", TypeInner::Scalar(scalar)), name);
        message = message.replace(&format!("{scalar:?}"), name);
    }

    let words = message.split(' ');
    let words = words.map(|word| if is_handle(word) { "a value" } else { word });
    words.collect::<Vec<_>>().join(" ")
}

/// Whether a word is a handle as naga prints one, such as `[12]`.
fn is_handle(word: &str) -> bool {
    let digits = word.trim_matches(['[', ']', ',', ':']);
    word.starts_with('[') && digits.parse::<u32>().is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wgsl::validate;

    fn error_in(module: &str) -> WgslError {
        validate(module).expect_err("naga accepted it")
    }

    fn error_in_body(body: &str) -> WgslError {
        error_in(&format!(
            "fn f(a: f32, n: i32, v: vec2f, w: vec3f) {{ {body} }}"
        ))
    }

    #[test]
    fn the_front_end_still_words_mistakes_as_we_expect() {
        assert_eq!(error_in_body("let b = c;").cause, Cause::UnknownName);
        assert_eq!(error_in_body("let a = 1;").cause, Cause::Redefinition);
        assert_eq!(error_in("fn f() {} fn f() {}").cause, Cause::Redefinition);

        let expected = "expected `;`".to_owned();
        let unfinished = error_in_body("let b = a return;");
        assert_eq!(unfinished.cause, Cause::UnexpectedReturn { expected });

        let other = error_in_body("let b = ;");
        assert_eq!(other.code, Code::KERNEL);
        assert_eq!(other.cause, Cause::Other);
    }

    #[test]
    fn the_front_end_still_words_its_limits_as_we_expect() {
        let braces = "{".repeat(150) + &"}".repeat(150);
        assert_eq!(error_in_body(&braces).code, Code::LIMIT);
        assert_eq!(
            error_in_body("var b: array<vec4f, 1000000000>;").code,
            Code::LIMIT
        );
        let wide = "struct S { a: array<f32, 400000000>, b: array<f32, 400000000> }";
        assert_eq!(error_in(wide).code, Code::LIMIT);
    }

    #[test]
    fn the_validator_speaks_in_the_terms_of_wgsl() {
        let message = error_in_body("let b = v + w;").message;
        assert!(message.contains("vec2<f32>"), "{message}");
        assert!(message.contains("vec3<f32>"), "{message}");
        assert!(!message.contains(['[', '{']), "{message}");
    }

    #[test]
    fn an_abstract_number_is_explained_wherever_naga_wraps_it() {
        let literal = || LiteralError::Width(WidthError::Abstract);
        let errors: [Box<dyn Error>; 4] = [
            Box::new(ExpressionError::Literal(literal())),
            Box::new(ConstExpressionError::Literal(literal())),
            Box::new(ConstExpressionError::Width(WidthError::Abstract)),
            Box::new(TypeError::WidthError(WidthError::Abstract)),
        ];
        for error in errors {
            assert!(plain_words(&*error).starts_with("a float and an integer"));
        }
    }
}
