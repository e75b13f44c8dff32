//! The one shape that every error and warning has.

use crate::suggest::{MAX_CANDIDATES, did_you_mean};
use crate::{Code, Name, Span};
use serde::ser::{Serialize, SerializeStruct, Serializer};
use std::fmt;
use std::path::Path;

/// Help lists the known names only if there are at most this many.
const MAX_CHOICES_LISTED: usize = 24;

/// Whether a diagnostic stops a bake.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// The result can be used.
    Warning,
    /// Something that was asked for cannot be made.
    Error,
}

/// An error or a warning: what is wrong, where it is written, and which node the author can select
/// to mend it.
///
/// It serialises as an entry of `diagnostics` in the command line's JSON.
///
/// ```
/// # use texgraph_graph_model as texgraph;
/// use texgraph::{Code, Diagnostic};
///
/// let error = Diagnostic::error(Code::new("no-scale"), "the graph has no size")
///     .with_help("add one to `meta`");
/// assert!(error.is_error());
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Diagnostic(Box<Parts>);

/// These are boxed, so that a `Result` with a diagnostic in it stays small.
#[derive(Clone, Debug, PartialEq)]
struct Parts {
    severity: Severity,
    code: Code,
    message: String,
    help: Option<String>,
    span: Span,
    path: Vec<Name>,
    port: Option<String>,
}

impl Diagnostic {
    /// An error, so far with no span.
    pub fn error(code: Code, message: impl Into<String>) -> Self {
        Self(Box::new(Parts {
            severity: Severity::Error,
            code,
            message: message.into(),
            help: None,
            span: Span::default(),
            path: vec![],
            port: None,
        }))
    }

    /// A warning, so far with no span.
    pub fn warning(code: Code, message: impl Into<String>) -> Self {
        Self::error(code, message).with_severity(Severity::Warning)
    }

    /// Replaces the severity.
    pub fn with_severity(mut self, severity: Severity) -> Self {
        self.0.severity = severity;
        self
    }

    /// Says what to do about it.
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// Helps with the nearest of the `known` names to a misspelt one, or else lists them if they
    /// are few.
    pub fn with_suggestion<T: AsRef<str>>(
        self,
        misspelt: &str,
        known: impl IntoIterator<Item = T>,
    ) -> Self {
        let known: Vec<T> = known.into_iter().take(MAX_CANDIDATES).collect();
        if let Some(help) = did_you_mean(misspelt, &known) {
            return self.with_help(help);
        }
        if known.is_empty() || known.len() > MAX_CHOICES_LISTED {
            return self;
        }
        let quote = |name: &T| format!("`{}`", name.as_ref());
        let names: Vec<String> = known.iter().map(quote).collect();
        self.with_help(format!("the choices are {}", names.join(", ")))
    }

    /// Gives it a span, unless it has one already.
    pub fn at(mut self, span: Span) -> Self {
        self.0.span = self.0.span.or(&span);
        self
    }

    /// Names the port concerned, unless one is named already.
    pub fn on_port(mut self, port: &str) -> Self {
        self.0.port.get_or_insert_with(|| port.into());
        self
    }

    /// Names a port, in place of any that it named.
    #[doc(hidden)]
    #[must_use]
    pub fn moved_to_port(mut self, port: &str) -> Self {
        self.0.port = Some(port.into());
        self
    }

    /// Gives the ids that lead from the author's canvas to the node that it is about.
    #[doc(hidden)]
    pub fn with_path(mut self, path: Vec<Name>) -> Self {
        self.0.path = path;
        self
    }

    /// How bad it is.
    pub fn severity(&self) -> Severity {
        self.0.severity
    }

    /// Whether it is an error.
    pub fn is_error(&self) -> bool {
        self.0.severity == Severity::Error
    }

    /// Its stable code.
    pub fn code(&self) -> Code {
        self.0.code
    }

    /// A plain statement of what is wrong.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// What to do about it.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// Where it points.
    pub fn span(&self) -> &Span {
        &self.0.span
    }

    /// The ids from the blamed node down to the node that it is about, each with its span.
    pub fn path(&self) -> &[Name] {
        &self.0.path
    }

    /// The node to blame: the outermost one, on the author's own canvas.
    pub fn node(&self) -> Option<&str> {
        self.node_within::<&str>(&[])
    }

    /// The node to blame for someone who is looking inside the instance that these ids lead to.
    pub fn node_within<T: AsRef<str>>(&self, instance: &[T]) -> Option<&str> {
        for (id, entered) in self.path().iter().zip(instance) {
            if id != entered.as_ref() {
                return None;
            }
        }
        self.path().get(instance.len()).map(Name::as_str)
    }

    /// The port concerned, on the last node of the path.
    pub fn port(&self) -> Option<&str> {
        self.0.port.as_deref()
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.span().source().is_some() {
            write!(f, "{}: ", self.span())?;
        }
        if !self.path().is_empty() {
            write!(f, "in `{}`: ", self.path().join(" > "))?;
        }
        // With no place in a text to look at, the port has to be named.
        if let Some(port) = self.port().filter(|_| self.span().text().is_empty())
            && !self.message().contains(&format!("`{port}`"))
        {
            write!(f, "on `{port}`: ")?;
        }
        write!(f, "{} [{}]", self.message(), self.code())
    }
}

impl std::error::Error for Diagnostic {}

impl Serialize for Diagnostic {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let file = self.span().source().map(|source| source.path());
        let position = self.span().line_and_column();
        let path: Vec<&str> = self.path().iter().map(Name::as_str).collect();
        let mut record = serializer.serialize_struct("Diagnostic", 10)?;
        record.serialize_field("severity", &self.severity())?;
        record.serialize_field("code", self.code().as_str())?;
        record.serialize_field("message", self.message())?;
        record.serialize_field("help", &self.help())?;
        record.serialize_field("node", &self.node())?;
        record.serialize_field("path", &(!path.is_empty()).then_some(path))?;
        record.serialize_field("port", &self.port())?;
        record.serialize_field("file", &file.map(Path::to_string_lossy))?;
        record.serialize_field("line", &position.map(|(line, _)| line))?;
        record.serialize_field("column", &position.map(|(_, column)| column))?;
        record.end()
    }
}
