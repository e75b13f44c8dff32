//! The seam between the flattener and resolvers.

use crate::Flattened;
use crate::expand::{Folded, Folds};
use crate::ids::NodeId;
use crate::template::Template;
use std::cell::RefCell;
use texgraph_graph_model::table::Id;
use texgraph_graph_model::{
    Diagnostic, FlatDiagnostic, FlatGraph, Graph, Name, Operand, Port, Ron, Seeds, Value,
};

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
/// use texgraph_flatten::{Answers, Claim, SubGraphScope, SubGraphValues};
/// use texgraph_graph_model::Port;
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
    /// A claim from its parts.
    #[doc(hidden)]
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
}

/// A resolver's values and diagnostics for one node.
#[derive(Debug, Default)]
pub struct Answers {
    pub(crate) values: Vec<(Name, Value)>,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

impl Answers {
    /// Gives a port its value.
    pub fn set(&mut self, port: &Name, value: impl Into<Value>) {
        self.values.push((port.clone(), value.into()));
    }

    /// Reports an error or a warning about a claim. The flattener adds the node, and a diagnostic
    /// with no span points at the key's value.
    pub fn report(&mut self, claim: &Claim, diagnostic: Diagnostic) {
        let diagnostic = diagnostic.on_port(&claim.port.name);
        let span = claim.value.span().clone();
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

/// What an input of the enclosing graph is worth in this instance.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Setting<'a> {
    /// One value, converted and clamped. What nodes compute from constants is one too, but is
    /// clamped only by an input that refuses images.
    Constant(&'a Value),
    /// It differs from texel to texel.
    Image,
    /// It has an error that is already reported. Leave the port out, and report nothing more.
    Broken,
}

/// The graph that a node is written in, as one instance of it.
pub struct SubGraphScope<'a> {
    pub(crate) template: &'a Template,
    pub(crate) flat: &'a FlatGraph,
    pub(crate) folds: &'a Folds,
    pub(crate) settings: &'a [Operand],
    pub(crate) iteration: Option<u32>,
    pub(crate) type_name: Option<&'a Name>,
    pub(crate) expansion: u64,
    pub(crate) node: NodeId,
    pub(crate) seeds: &'a Seeds,
    pub(crate) blame: &'a Name,
    /// The broken settings that were asked for. Ports that are then left out depend on their
    /// errors.
    pub(crate) broken_reads: RefCell<Vec<Operand>>,
}

impl<'a> SubGraphScope<'a> {
    /// The enclosing graph.
    pub fn graph(&self) -> &'a Graph {
        &self.template.graph
    }

    /// The enclosing graph's type, as its instance names it. The author's own graph has none.
    pub fn type_name(&self) -> Option<&'a str> {
        self.type_name.map(Name::as_str)
    }

    /// A number that, within one walk, only this expansion of the enclosing graph has.
    pub fn expansion(&self) -> u64 {
        self.expansion
    }

    /// What the enclosing graph's input of this name is worth, if it has one.
    pub fn setting(&self, name: &str) -> Option<Setting<'a>> {
        let input = self.template.input_ids.get(name)?;
        let operand = &self.settings[input.index()];
        Some(match self.folds.get(operand) {
            Folded::Constant(value) => Setting::Constant(value),
            Folded::Image => Setting::Image,
            Folded::Broken { .. } => {
                self.broken_reads.borrow_mut().push(operand.clone());
                Setting::Broken
            }
        })
    }

    /// Which round of the node is asked about, from 0.
    ///
    /// `None` if its type [cannot repeat](texgraph_graph_model::NodeType::can_repeat), and in the
    /// call about `repeat` itself.
    pub fn iteration(&self) -> Option<u32> {
        self.iteration
    }

    /// The time that is being baked.
    pub fn time(&self) -> f32 {
        self.flat.time
    }

    /// The width and height that are being baked, in texels.
    pub fn size(&self) -> [u32; 2] {
        self.flat.size
    }

    /// The id of the node whose ports are asked about.
    pub fn node_id(&self) -> &'a str {
        self.template.name(self.node)
    }

    /// That node's `meta`.
    pub fn meta(&self) -> Option<&'a Ron> {
        self.template.written(self.node).meta.as_ref()
    }

    /// That node's randomness, from its typed seed.
    pub fn seeds(&self) -> &'a Seeds {
        self.seeds
    }

    /// The id of the outermost node, the one on the author's canvas.
    pub fn blame(&self) -> &'a str {
        self.blame
    }
}
