//! The seam between the flattener and resolvers.

mod answers;
mod mock;
mod scope;

pub use answers::{Answer, Answers};
pub use mock::MockScope;
pub use scope::{Setting, SubGraphScope};

pub(crate) use scope::{Settings, WalkSettings};

use crate::Flattened;
use texgraph_graph_model::{Diagnostic, FlatDiagnostic, Graph, Name, Port, Ron, Value};

/// A resolver: it says what ports are worth, given keys in a node's `values` that are not ports'
/// names.
///
/// 1. [`claims`](Self::claims) is asked first. A key that nobody claims is `unknown-port`, and two
///    keys for one port are `conflicting-keys`.
/// 2. A wire wins, silently: a connected port is never offered.
/// 3. [`resolve`](Self::resolve) is called once for each round of a node in each instance, with
///    all its claims, if it has any. A claim for `repeat` has a call of its own, before the rounds.
/// 4. A port that it leaves out keeps its typed value or its default.
/// 5. The scope is that of the graph which the node is written in, never the sub-graph that the
///    node stands for.
/// 6. Answers are converted and range-checked like any value.
/// 7. Shipped nodes' ports go through the same seam as sub-graph nodes' ports.
///
/// ```
/// # mod texgraph { pub use {texgraph_flatten as resolve, texgraph_graph_model::Port}; }
/// use texgraph::Port;
/// use texgraph::resolve::{Answers, Claim, SubGraphScope, SubGraphValues};
///
/// /// `"px:radius": 4` is four texels.
/// struct Texels;
///
/// impl SubGraphValues for Texels {
///     fn claims(&self, port: &Port, key: &str) -> bool {
///         key.strip_prefix("px:") == Some(&port.name)
///     }
///
///     fn resolve(&mut self, scope: &SubGraphScope, claims: &[Claim]) -> Answers {
///         let mut answers = Answers::default();
///         for claim in claims {
///             if let Some(texels) = claim.value().as_number() {
///                 answers.set(&claim.port().name, texels as f32 / scope.size()[0] as f32);
///             }
///         }
///         answers
///     }
/// }
/// ```
pub trait SubGraphValues: Send {
    /// Called once before each walk, with the author's own graph. Gives any diagnostics about it.
    fn prepare(&mut self, _authored: &Graph) -> Vec<Diagnostic> {
        Vec::new()
    }

    /// Whether `key` speaks for `port`. The answer must not change during a walk.
    fn claims(&self, port: &Port, key: &str) -> bool;

    /// Says what one node's claimed ports are worth.
    fn resolve(&mut self, scope: &SubGraphScope, claims: &[Claim]) -> Answers;

    /// Called once after each walk, with its result. Gives any diagnostics about that, which are
    /// put on the nodes that the author can select.
    fn finish(&mut self, _flattened: &Flattened) -> Vec<FlatDiagnostic> {
        Vec::new()
    }

    /// The enclosing graph's inputs that a claim names, each with its span in the claim's value, so
    /// that grouping and renaming can carry it along. `None` means that this is unknown, and such
    /// edits are refused.
    ///
    /// It also says which [settings](SubGraphScope::setting) are worth folding. With `None` all are.
    /// Otherwise one that nodes compute from constants, and that no claim names, may count as an image.
    fn reads(&self, _claim: &Claim) -> Option<Vec<Name>> {
        None
    }

    /// What a claim names in the graph that it is written in, as a wire would: `node`, `node.port`
    /// or `$input`. Each has its span in the claim's value.
    ///
    /// Only these can be [answers](Answers::source). They are expanded first, a loop through them
    /// is a `cycle`, and renaming, grouping and pasting carry them along.
    fn sources(&self, _graph: &Graph, _claim: &Claim) -> Vec<Name> {
        Vec::new()
    }

    /// The texts in a claim's value that are paths, so that they are rewritten when the graph moves
    /// to another folder.
    fn paths(&self, _claim: &Claim) -> Vec<Name> {
        Vec::new()
    }
}

/// A key that a resolver has claimed for a port.
#[derive(Clone, Copy, Debug)]
pub struct Claim<'a> {
    port: &'a Port,
    typed: Option<&'a Value>,
    key: &'a Name,
    value: &'a Ron,
}

impl<'a> Claim<'a> {
    /// A claim from its parts, as for a test with a [`MockScope`].
    pub fn new(port: &'a Port, typed: Option<&'a Value>, key: &'a Name, value: &'a Ron) -> Self {
        Self {
            port,
            typed,
            key,
            value,
        }
    }

    /// The port.
    pub fn port(&self) -> &'a Port {
        self.port
    }

    /// The value that the node also types under the port's own name, converted to its kind.
    pub fn typed(&self) -> Option<&'a Value> {
        self.typed
    }

    /// The key, such as `=radius`.
    pub fn key(&self) -> &'a Name {
        self.key
    }

    /// What is written under the key.
    pub fn value(&self) -> &'a Ron {
        self.value
    }

    /// That, if it is a text, with the span of what is between its quotes.
    pub fn text(&self) -> Option<Name> {
        let text = self.value.as_text()?;
        Some(Name::new(
            text,
            self.value.span().within_string(0..text.len()),
        ))
    }
}
