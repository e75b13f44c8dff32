//! The one shape that every complaint has.

use crate::{Code, Name, Span};
use serde::ser::{Serialize, SerializeStruct, Serializer};
use std::fmt;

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

/// A complaint: what is wrong, where it is written, and which node the author can select to mend it.
///
/// It serialises as an entry of `diagnostics` in the command line's JSON.
///
/// ```
/// use texgraph_graph_model::{Code, Diagnostic};
///
/// let complaint = Diagnostic::error(Code::new("no-scale"), "the graph has no size").with_help("add one to `meta`");
/// assert!(complaint.is_error());
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Diagnostic(Box<Parts>);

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
    /// An error, so far with no place.
    pub fn error(code: Code, message: impl Into<String>) -> Self {
        let (severity, message) = (Severity::Error, message.into());
        Self(Box::new(Parts {
            severity,
            code,
            message,
            help: None,
            span: Span::default(),
            path: vec![],
            port: None,
        }))
    }

    /// A warning, so far with no place.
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

    /// Helps with the nearest of the `known` names to a misspelt one, or else with a list of the first few.
    pub fn with_suggestion<T: AsRef<str>>(
        self,
        misspelt: &str,
        known: impl IntoIterator<Item = T>,
    ) -> Self {
        let known: Vec<T> = known.into_iter().take(MOST_CANDIDATES).collect();
        match did_you_mean(misspelt, &known) {
            Some(help) => self.with_help(help),
            None if known.is_empty() || known.len() > 24 => self,
            None => {
                let names: Vec<_> = known
                    .iter()
                    .map(|name| format!("`{}`", name.as_ref()))
                    .collect();
                self.with_help(format!("the choices are {}", names.join(", ")))
            }
        }
    }

    /// Gives it a place, unless it has one already.
    pub fn at(mut self, span: Span) -> Self {
        self.0.span = self.0.span.or(&span);
        self
    }

    /// Names the port concerned, unless one is named already.
    pub fn on_port(mut self, port: &str) -> Self {
        self.0.port.get_or_insert_with(|| port.into());
        self
    }

    /// Gives the ids that lead from the author's canvas to the node at fault.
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

    /// Where the fault is written.
    pub fn span(&self) -> &Span {
        &self.0.span
    }

    /// The ids from the blamed node down to the node at fault, each with the place where it is written.
    pub fn path(&self) -> &[Name] {
        &self.0.path
    }

    /// The node to blame: the outermost one, on the author's own canvas.
    pub fn node(&self) -> Option<&str> {
        self.node_within::<&str>(&[])
    }

    /// The node to blame for someone who is looking inside the instance that these ids lead to.
    pub fn node_within<T: AsRef<str>>(&self, instance: &[T]) -> Option<&str> {
        let inside = self
            .path()
            .iter()
            .zip(instance)
            .all(|(id, wanted)| id == wanted.as_ref());
        self.path()
            .get(instance.len())
            .filter(|_| inside)
            .map(Name::as_str)
    }

    /// The port concerned, on the last node of the path.
    pub fn port(&self) -> Option<&str> {
        self.0.port.as_deref()
    }
}

/// Bounds the search for a suggestion, which a huge graph with many faults would otherwise make quadratic.
const MOST_CANDIDATES: usize = 2000;
/// Comparing two names takes the product of their lengths, and one search stops when those add up to this.
const MOST_STEPS: usize = 500_000;

/// Help that names the nearest of `known`, if any is near.
pub fn did_you_mean<T: AsRef<str>>(
    misspelt: &str,
    known: impl IntoIterator<Item = T>,
) -> Option<String> {
    if misspelt.len() > 200 {
        return None;
    }
    let wanted = misspelt.to_lowercase();
    let allowed = wanted.chars().count().div_ceil(3);
    let mut steps = 0;
    // Distances are in half edits, so that an abbreviation can rank between one slip and two.
    let mut distance = |name: &str| {
        if name.len() > 400 || steps > MOST_STEPS {
            return usize::MAX;
        }
        let name = name.to_lowercase();
        // `perlin` is near `noise/perlin`, although many letters apart.
        if name.rsplit('/').next() == wanted.rsplit('/').next() {
            return usize::from(name != wanted);
        }
        // `cols` is short for `columns`, although it is nearer to `rows`.
        let mut letters = name.chars();
        let has_same_start = wanted.len() >= 4 && wanted.chars().take(3).eq(name.chars().take(3));
        if has_same_start
            && wanted
                .chars()
                .all(|letter| letters.any(|own| own == letter))
        {
            return (2 * (name.len() - wanted.len())).min(3);
        }
        if name.len().abs_diff(wanted.len()) > 2 * allowed {
            return usize::MAX;
        }
        steps += name.len() * wanted.len();
        2 * strsim::osa_distance(&wanted, &name)
    };
    let scored = known
        .into_iter()
        .take(MOST_CANDIDATES)
        .map(|name| (distance(name.as_ref()), name));
    let (least, nearest) = scored
        .filter(|(_, name)| name.as_ref() != misspelt)
        .min_by_key(|(score, _)| *score)?;
    (least <= 2 * allowed).then(|| format!("did you mean `{}`?", nearest.as_ref()))
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.span().source().is_some() {
            write!(f, "{}: ", self.span())?;
        }
        if !self.path().is_empty() {
            write!(f, "in `{}`: ", self.path().join(" > "))?;
        }
        write!(f, "{} [{}]", self.message(), self.code())
    }
}

impl std::error::Error for Diagnostic {}

impl Serialize for Diagnostic {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let place = self.span().line_and_column();
        let path: Vec<&str> = self.path().iter().map(Name::as_str).collect();
        let mut record = serializer.serialize_struct("Diagnostic", 10)?;
        record.serialize_field("severity", &self.severity())?;
        record.serialize_field("code", self.code().as_str())?;
        record.serialize_field("message", self.message())?;
        record.serialize_field("help", &self.help())?;
        record.serialize_field("node", &self.node())?;
        record.serialize_field("path", &Some(path).filter(|path| !path.is_empty()))?;
        record.serialize_field("port", &self.port())?;
        record.serialize_field(
            "file",
            &self
                .span()
                .source()
                .map(|source| source.path().to_string_lossy()),
        )?;
        record.serialize_field("line", &place.map(|(line, _)| line))?;
        record.serialize_field("column", &place.map(|(_, column)| column))?;
        record.end()
    }
}
