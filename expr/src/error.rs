//! The one type for errors and warnings, and their codes.

use std::fmt;
use std::ops::Range;

/// An error in an expression, or a warning about one.
///
/// ```
/// let error = texgraph_expr::Expr::parse("1 + * 2").unwrap_err();
/// assert_eq!((error.code(), error.span()), ("bad-expression", 4..5));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    code: &'static str,
    message: Box<str>,
    help: Option<Box<str>>,
    span: Range<usize>,
}

pub(crate) const AMBIGUOUS: &str = "ambiguous";
pub(crate) const BAD_EXPRESSION: &str = "bad-expression";
pub(crate) const CONSTANT_ONLY: &str = "constant-only";
pub(crate) const LIMIT: &str = "limit";
pub(crate) const UNKNOWN_FUNCTION: &str = "unknown-function";
pub(crate) const UNKNOWN_NAME: &str = "unknown-name";
#[cfg(feature = "cranelift")]
pub(crate) const UNSUPPORTED: &str = "unsupported";
pub(crate) const WRONG_KIND: &str = "wrong-kind";

impl Error {
    pub(crate) fn new(
        code: &'static str,
        message: impl Into<Box<str>>,
        span: Range<usize>,
    ) -> Self {
        Self {
            code,
            message: message.into(),
            help: None,
            span,
        }
    }

    pub(crate) fn with_help(mut self, help: impl Into<Box<str>>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// One of `bad-expression`, `unknown-name`, `unknown-function`, `wrong-kind`, `constant-only`,
    /// `limit`, `unsupported` and the warning `ambiguous`.
    pub fn code(&self) -> &'static str {
        self.code
    }

    /// What is wrong.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// How to put it right.
    pub fn help(&self) -> Option<&str> {
        self.help.as_deref()
    }

    /// The bytes of the source text that it is about. It is empty for a part that was built in
    /// Rust, which has no text.
    pub fn span(&self) -> Range<usize> {
        self.span.clone()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
