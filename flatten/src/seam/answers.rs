//! What a resolver says about a node's ports.

use super::Claim;
use texgraph_graph_model::{Diagnostic, Kind, Name, Value};

/// A resolver's values and diagnostics for one node.
#[derive(Debug, Default)]
pub struct Answers {
    pub(crate) values: Vec<(Name, Answer)>,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

impl Answers {
    /// Gives a port its value.
    pub fn set(&mut self, port: &Name, value: impl Into<Value>) {
        self.give(port, Answer::Value(value.into()));
    }

    /// Gives a port an expression that is evaluated at each texel, as an `expr` node's is.
    ///
    /// It can read the enclosing graph's inputs, and those nodes that are among the claim's
    /// [`sources`](crate::SubGraphValues::sources), by their names.
    pub fn expression(&mut self, port: &Name, code: impl Into<Name>) {
        self.give(port, Answer::Expression(code.into()));
    }

    /// Gives a port a picture, as `source/bitmap` would. Its path is relative to the file that holds
    /// the key.
    pub fn picture(&mut self, port: &Name, path: impl Into<Name>) {
        self.give(port, Answer::Picture(path.into()));
    }

    /// Like [`picture`](Self::picture), read as a kind and not as the port's own. A `Float` is the
    /// first channel and a vector the first few, as data.
    pub fn picture_as(&mut self, port: &Name, path: impl Into<Name>, kind: Kind) {
        self.give(port, Answer::PictureAs(path.into(), kind));
    }

    /// Wires a port to one of its claim's [`sources`](crate::SubGraphValues::sources).
    pub fn source(&mut self, port: &Name, source: impl Into<Name>) {
        self.give(port, Answer::Source(source.into()));
    }

    fn give(&mut self, port: &Name, answer: Answer) {
        self.values.push((port.clone(), answer));
    }

    /// What a port has been given.
    pub fn get(&self, port: &str) -> Option<&Answer> {
        let (_, answer) = self.values.iter().find(|(own, _)| *own == port)?;
        Some(answer)
    }

    /// What has been reported.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// Reports an error or a warning about a claim. The flattener adds the node, and a diagnostic
    /// with no span points at the key's value.
    pub fn report(&mut self, claim: &Claim, diagnostic: Diagnostic) {
        let diagnostic = diagnostic.on_port(&claim.port().name);
        let span = claim.value().span().clone();
        self.diagnostics.push(diagnostic.at(span));
    }

    /// The same as [`report`](Self::report).
    pub fn complain(&mut self, claim: &Claim, diagnostic: Diagnostic) {
        self.report(claim, diagnostic);
    }

    /// Adds another resolver's answers.
    pub fn append(&mut self, mut other: Answers) {
        self.values.append(&mut other.values);
        self.diagnostics.append(&mut other.diagnostics);
    }
}

/// What a resolver has given one port.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Answer {
    /// From [`Answers::set`].
    Value(Value),
    /// From [`Answers::expression`].
    Expression(Name),
    /// From [`Answers::picture`].
    Picture(Name),
    /// From [`Answers::picture_as`].
    PictureAs(Name, Kind),
    /// From [`Answers::source`].
    Source(Name),
}
