//! [`Expr`], from which everything else in the crate is reached.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use crate::check::check;
use crate::lower::{Evaluator, Operand, lower};
use crate::program::{MAX_OPERATIONS, Target};
use crate::syntax::{self, Builder, Digits, Node, Parsed, Term};
use crate::{Error, Functions, Type, Value, Wgsl, wgsl};

/// An expression, parsed from text or [built in Rust](crate::build).
///
/// Two are equal when their trees are. `Display` prints a canonical text that parses back to the
/// same tree, and serde reads and writes the source text, or else [the tree](crate::tagged).
///
/// Equality and `Display` take each literal as an `f32`. The format `{:#}` keeps the further digits
/// that an `f64` holds.
///
/// ```
/// let expr = texgraph_expr::Expr::parse("((a))*( b+1e-1 )")?;
/// assert_eq!(expr.to_string(), "a * (b + 0.1)");
/// # Ok::<(), texgraph_expr::Error>(())
/// ```
#[derive(Clone)]
pub struct Expr {
    pub(crate) nodes: Vec<Node>,
    origin: Origin,
    warnings: Vec<Error>,
}

#[derive(Clone)]
enum Origin {
    Text(Box<str>),
    /// A text that has errors.
    Recovered {
        length: usize,
    },
    /// Rust, so that its spans are all empty.
    Built,
}

impl Expr {
    /// Reads an expression. It fails with `bad-expression`, or with `limit` past 64 KiB or 128
    /// levels of nesting.
    pub fn parse(source: &str) -> Result<Self, Error> {
        let (expr, errors) = Self::parse_recovering(source);
        match errors.into_iter().next() {
            Some(first) => Err(first),
            None => Ok(expr),
        }
    }

    /// Reads as much of a text as it can, for an editor. The first error is the one that
    /// [`parse`](Self::parse) gives.
    ///
    /// What cannot be read becomes an [invalid node](crate::tree::Form::Invalid), which prints as
    /// `?` and fails [`check`](Self::check).
    ///
    /// ```
    /// let (expr, errors) = texgraph_expr::Expr::parse_recovering("mix(a, , t * 2");
    /// assert_eq!(expr.to_string(), "mix(a, ?, t * 2)");
    /// assert_eq!(errors.len(), 2);
    /// ```
    pub fn parse_recovering(source: &str) -> (Self, Vec<Error>) {
        let Parsed {
            nodes,
            errors,
            warnings,
        } = syntax::parse(source);
        let origin = if errors.is_empty() {
            Origin::Text(source.into())
        } else {
            let length = source.len();
            Origin::Recovered { length }
        };
        let expr = Self {
            nodes,
            origin,
            warnings,
        };
        (expr, errors)
    }

    /// The warnings about its text. The only one is `ambiguous`, for `-a^2`.
    pub fn warnings(&self) -> &[Error] {
        &self.warnings
    }

    /// Every occurrence of a name that no `let` binds, with its span, in source order. That
    /// includes a bare `pi` or `tau`, since the caller may bind them.
    pub fn free_names(&self) -> impl Iterator<Item = (&str, Range<usize>)> {
        self.nodes.iter().filter_map(|node| match &node.term {
            Term::Free(name) => Some((&**name, node.span.clone())),
            _ => None,
        })
    }

    /// How many numbers, names, operators and calls it holds, as a measure of the work of
    /// evaluating it.
    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    /// Finds the type of the result, given those of the free names, or else every independent
    /// error.
    pub fn check(
        &self,
        functions: &Functions,
        types: impl FnMut(&str) -> Option<Type>,
    ) -> Result<Type, Vec<Error>> {
        check(&self.nodes, functions, types)
    }

    /// Checks the expression and computes it in `f32`, with the same bits on every machine. A
    /// result that is not finite is returned as it is.
    pub fn eval(
        &self,
        functions: &Functions,
        mut values: impl FnMut(&str) -> Option<Value>,
    ) -> Result<Value, Vec<Error>> {
        let inputs = self.bind(functions, |name| {
            values(name).map(|value| Operand::constant(&Evaluator, &value))
        })?;
        let result = lower(&Evaluator, &self.nodes, functions, &inputs);
        Ok(result.to_value())
    }

    /// Checks the expression, folds its constants and writes it as WGSL. `names` gives each free
    /// name's type and the WGSL identifier that holds it.
    ///
    /// Beyond the errors of [`check`](Self::check), more than 10,000 operations is `limit`, and a
    /// host's function with no WGSL form is `constant-only` unless its arguments are constants.
    pub fn to_wgsl(
        &self,
        functions: &Functions,
        names: impl FnMut(&str) -> Option<(Type, String)>,
    ) -> Result<Wgsl, Vec<Error>> {
        wgsl::write(self, functions, Target::Wgsl, names)
    }

    /// Like [`to_wgsl`](Self::to_wgsl), for the body of a texgraph kernel. Perlin noise is a call
    /// to the kernels' prelude, which the CPU runs as one instruction.
    #[doc(hidden)]
    pub fn to_kernel_wgsl(
        &self,
        functions: &Functions,
        mut names: impl FnMut(&str) -> Option<(Type, String)>,
    ) -> Result<Wgsl, Vec<Error>> {
        match wgsl::write(self, functions, Target::Kernel, &mut names) {
            Ok(wgsl) if wgsl.operation_count() <= MAX_OPERATIONS / 2 => Ok(wgsl),
            // Noises that are written out share operations, and calls do not. So it is the
            // written-out form that decides whether a large expression is within the limit.
            _ => self.to_wgsl(functions, names),
        }
    }

    /// Checks the expression, and gives what each free name stands for, in order. It asks only
    /// once, so what is lowered is what was checked, even if `operands` changes its answers.
    pub(crate) fn bind<Lane: Copy>(
        &self,
        functions: &Functions,
        mut operands: impl FnMut(&str) -> Option<Operand<Lane>>,
    ) -> Result<Vec<Option<Operand<Lane>>>, Vec<Error>> {
        let mut inputs = Vec::new();
        check(&self.nodes, functions, |name| {
            let operand = operands(name);
            inputs.push(operand);
            operand.map(|operand| operand.ty)
        })?;
        Ok(inputs)
    }

    /// The span of its whole text.
    pub(crate) fn span(&self) -> Range<usize> {
        match &self.origin {
            Origin::Text(source) => 0..source.len(),
            Origin::Recovered { length } => 0..*length,
            Origin::Built => 0..0,
        }
    }

    /// The tree of a term over some children. It has no text, so it has no spans.
    pub(crate) fn join(children: impl IntoIterator<Item = Self>, term: Term) -> Self {
        let mut nodes = Vec::new();
        for child in children {
            let mut child = child.without_text();
            // Taking over the first list keeps a long sum linear.
            if nodes.is_empty() {
                nodes = child.nodes;
            } else {
                nodes.append(&mut child.nodes);
            }
        }
        nodes.push(Node {
            term,
            span: 0..0,
            size: nodes.len() + 1,
        });
        Self {
            nodes,
            origin: Origin::Built,
            warnings: Vec::new(),
        }
    }

    /// The one tree that a builder holds, with no spans.
    pub(crate) fn built(builder: Builder) -> Self {
        Self::without_spans(builder.finish())
    }

    pub(crate) fn without_text(self) -> Self {
        match self.origin {
            Origin::Built => self,
            _ => Self::without_spans(self.nodes),
        }
    }

    fn without_spans(mut nodes: Vec<Node>) -> Self {
        for node in &mut nodes {
            node.span = 0..0;
        }
        Self {
            nodes,
            origin: Origin::Built,
            warnings: Vec::new(),
        }
    }
}

impl PartialEq for Expr {
    fn eq(&self, other: &Self) -> bool {
        let own_terms = self.nodes.iter().map(|node| &node.term);
        let other_terms = other.nodes.iter().map(|node| &node.term);
        own_terms.eq(other_terms)
    }
}

// No literal is NaN, so every tree equals itself.
impl Eq for Expr {}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = if f.alternate() {
            Digits::Double
        } else {
            Digits::Single
        };
        f.pad(&syntax::print(&self.nodes, digits))
    }
}

impl fmt::Debug for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Expr({self})")
    }
}

impl FromStr for Expr {
    type Err = Error;

    fn from_str(source: &str) -> Result<Self, Error> {
        Self::parse(source)
    }
}

impl serde::Serialize for Expr {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if let Origin::Text(source) = &self.origin {
            return serializer.serialize_str(source);
        }
        // A built tree can pass the limits or hold any text as a name, and what cannot be read back
        // must not be saved.
        let text = format!("{self:#}");
        match Self::parse(&text) {
            Ok(read) if read == *self => serializer.serialize_str(&text),
            Ok(_) => Err(serde::ser::Error::custom(
                "a name in this expression is not an identifier",
            )),
            Err(error) => Err(serde::ser::Error::custom(format_args!(
                "this expression has no valid text: {error}"
            ))),
        }
    }
}

impl<'de> serde::Deserialize<'de> for Expr {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let source = String::deserialize(deserializer)?;
        Self::parse(&source).map_err(serde::de::Error::custom)
    }
}
