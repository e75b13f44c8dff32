//! [`Expr`], from which everything else in the crate is reached.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use crate::check::check;
use crate::lower::{Evaluator, Operand, lower};
use crate::program::Target;
use crate::syntax::{self, Node, Parsed, Term};
use crate::{Error, Functions, Type, Value, Wgsl, wgsl};

/// An expression, parsed from text or [built in Rust](crate::build).
///
/// Two are equal when their trees are. `Display` prints a canonical text that parses back to the
/// same tree, and serde reads and writes the source text.
///
/// ```
/// let expr = texgraph_expr::Expr::parse("((a))*( b+1e-1 )")?;
/// assert_eq!(expr.to_string(), "a * (b + 0.1)");
/// # Ok::<(), texgraph_expr::Error>(())
/// ```
#[derive(Clone)]
pub struct Expr {
    pub(crate) nodes: Vec<Node>,
    /// `None` for one that was built in Rust.
    source: Option<Box<str>>,
    warnings: Vec<Error>,
}

impl Expr {
    /// Reads an expression. It fails with `bad-expression`, or with `limit` past 64 KiB or 128
    /// levels of nesting.
    pub fn parse(source: &str) -> Result<Self, Error> {
        let Parsed { nodes, warnings } = syntax::parse(source)?;
        Ok(Self {
            nodes,
            source: Some(source.into()),
            warnings,
        })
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
        Ok(Value::from_fn(result.ty, |lane| {
            f32::from_bits(result.lanes()[lane])
        }))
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
            Ok(wgsl) if wgsl.operation_count() <= wgsl::MAX_OPERATIONS / 2 => Ok(wgsl),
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
        0..self.source.as_ref().map_or(0, |source| source.len())
    }

    /// The tree of a term over some children. It has no text, so it has no spans.
    pub(crate) fn join(children: impl IntoIterator<Item = Self>, term: Term) -> Self {
        let mut nodes = Vec::new();
        for mut child in children {
            if child.source.is_some() {
                for node in &mut child.nodes {
                    node.span = 0..0;
                }
            }
            // Taking over the first list keeps a long sum linear.
            if nodes.is_empty() {
                nodes = child.nodes;
            } else {
                nodes.append(&mut child.nodes);
            }
        }
        nodes.push(Node { term, span: 0..0 });
        Self {
            nodes,
            source: None,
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
        f.pad(&syntax::print(&self.nodes))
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
        if let Some(source) = &self.source {
            return serializer.serialize_str(source);
        }
        // A built tree can pass the limits or hold any text as a name, and what cannot be read back
        // must not be saved.
        let text = self.to_string();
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
