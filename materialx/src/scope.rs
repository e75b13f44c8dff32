//! Turns the members of a document or of a node graph into one graph.
//!
//! A *scope* is the element whose children can name one another: the document's root, or a
//! `<nodegraph>`. Its *members* are its nodes, node graphs and outputs.
//!
//! # Method
//!
//! [`Scope::convert_all`] walks the members depth-first, on a stack of its own so that a long chain
//! cannot overflow the thread's. It converts each member after those that it reads. Converting adds
//! any number of nodes to the graph and leaves the member's [`Outputs`] in `results`, where later
//! connections look them up. A nested node graph gets a scope of its own, in `instance.rs`.
//!
//! # Invariants
//!
//! - When a member is converted, every member that it reads has its result, unless the two are on a
//!   cycle. So a missing result means a cycle, and is reported as one.
//! - An error in a member does not end the import. The member becomes a node that holds the error,
//!   and its result is [`Broken`]. What reads it is broken too, with no error of its own.
//! - Only passing a limit ends the import. The walk then stops, and the graph is thrown away.
//! - Every id carries the span of the XML that it came from, so later diagnostics point there.

use crate::catalog::local_name;
use crate::import::Import;
use crate::literal::Tokens;
use crate::tiles::Sets;
use crate::value::{Broken, Failure, Feed, Outputs, Shape, Value, fail};
use crate::xml::{Element, ElementId};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use texgraph_graph_model::{Code, Diagnostic, Graph, IndexMap, Name, Node, Span};

/// One graph in the making. Most of the crate's other modules add methods to it.
pub(crate) struct Scope<'a, 'import> {
    pub(crate) import: &'import mut Import<'a>,
    /// The document's root, or a node graph.
    pub(crate) element: Element<'a>,
    pub(crate) graph: Graph,
    /// What each `interfacename` stands for.
    pub(crate) interface: HashMap<&'a str, Value>,
    pub(crate) tokens: Tokens,
    pub(crate) members: IndexMap<&'a str, Element<'a>>,
    /// What each member that has been converted makes.
    pub(crate) results: HashMap<ElementId, Result<Outputs, Broken>>,
    /// The geometric properties that have nodes in this graph, by category and shape.
    pub(crate) geometry: HashMap<(&'static str, Shape), Value>,
    /// The names of missing pictures that have had their warning.
    pub(crate) missing_pictures: HashSet<Span>,
    /// The sets of tiles that the member in hand reads itself.
    pub(crate) sets_read: Sets,
    /// The sets of tiles that each member depends on.
    pub(crate) sets: HashMap<ElementId, Sets>,
}

/// An entry on the stack of the walk.
enum Visit<'a> {
    /// Schedule what the member reads.
    Enter(Element<'a>),
    /// Convert the member, now that those are done.
    Leave(Element<'a>),
}

impl<'a, 'import> Scope<'a, 'import> {
    pub(crate) fn new(import: &'import mut Import<'a>, element: Element<'a>) -> Self {
        let mut graph = Graph::default();
        graph.doc = element.text("doc").into();
        graph.span = element.tag().span().clone();
        let members = members_of(element, &mut graph.faults);
        Self {
            import,
            element,
            graph,
            interface: HashMap::new(),
            tokens: Tokens::new(),
            members,
            results: HashMap::new(),
            geometry: HashMap::new(),
            missing_pictures: HashSet::new(),
            sets_read: Sets::new(),
            sets: HashMap::new(),
        }
    }

    pub(crate) fn is_document(&self) -> bool {
        self.element.id == ElementId::ROOT
    }

    /// The member of this name, or else of this name without its namespace.
    pub(crate) fn member(&self, name: &str) -> Option<Element<'a>> {
        let exact = self.members.get(name);
        exact
            .or_else(|| self.members.get(local_name(name)))
            .copied()
    }

    /// Converts every member, each after those that it reads.
    pub(crate) fn convert_all(&mut self) {
        let mut stack = Vec::new();
        for &member in self.members.values().rev() {
            // A node graph that implements a definition is converted where it is used.
            if !self.import.catalog.is_implementation(member) {
                stack.push(Visit::Enter(member));
            }
        }

        let mut entered = HashSet::new();
        while self.import.limit_error.is_none()
            && let Some(visit) = stack.pop()
        {
            match visit {
                Visit::Enter(member) => {
                    if entered.insert(member.id) {
                        stack.push(Visit::Leave(member));
                        stack.extend(self.sources_of(member).map(Visit::Enter));
                    }
                }
                Visit::Leave(member) => self.convert(member),
            }
        }
    }

    /// The members that a member reads. An `<output>` is connected itself, and not through inputs.
    fn sources_of(&self, member: Element<'a>) -> impl Iterator<Item = Element<'a>> {
        let readers = member.inputs().chain([member]);
        readers.filter_map(|reader| self.member(reader.source_name()?))
    }

    /// Adds the nodes of one member, and records its result.
    pub(crate) fn convert(&mut self, member: Element<'a>) {
        let id = member.spanned_name();
        let nodes_before = self.graph.nodes.len();
        self.import.spend(member.children().count(), id.span());
        let outputs = match member.tag().as_str() {
            "nodegraph" => self.node_graph(&id, member),
            "output" => self.output(&id, member),
            _ => self.node(&id, member),
        };
        let result = outputs.map_err(|failure| self.add_broken(&id, failure));
        self.results.insert(member.id, result);
        self.note_sets(member);

        // The last of its nodes is the one that stands for it.
        if self.graph.nodes.len() > nodes_before
            && let Some((_, node)) = self.graph.nodes.last_mut()
        {
            node.doc = member.text("doc").into();
        }
    }

    /// Records the sets of tiles that a member reads, itself or through others.
    fn note_sets(&mut self, member: Element<'a>) {
        let mut sets = std::mem::take(&mut self.sets_read);
        if self.import.first_tile.is_none() {
            return;
        }
        for reader in member.inputs().chain([member]) {
            // A node graph of the document can be read from inside another.
            let source = reader
                .source_name()
                .and_then(|name| self.member(name).or(self.import.catalog.node_graph(name)));
            let of_source = source.and_then(|source| self.sets.get(&source.id));
            sets.extend(of_source.into_iter().flatten());
        }
        self.import.spend(sets.len(), &member.span());
        self.sets.insert(member.id, sets);
    }

    fn output(&mut self, id: &Name, output: Element<'a>) -> Result<Outputs, Failure> {
        let Some(value) = self.connection(output)? else {
            let message = format!("the output `{id}` is not connected");
            return fail(Code::UNSUPPORTED, id.span(), message);
        };
        Ok(value.into_outputs())
    }

    /// Each `<output>` with its value, once all the members are converted.
    pub(crate) fn outputs(&self) -> Vec<(Element<'a>, Value)> {
        let outputs = self
            .members
            .values()
            .filter(|member| member.tag() == "output");
        outputs
            .filter_map(|&output| Some((output, self.first_result(output)?)))
            .collect()
    }

    /// The default result of a member that has been converted.
    pub(crate) fn first_result(&self, member: Element) -> Option<Value> {
        match self.results.get(&member.id)? {
            Ok(outputs) => outputs.values().next().cloned(),
            Err(broken) => Some(Value::Broken(broken.clone())),
        }
    }

    /// The result of this name, of a member that has been converted.
    pub(crate) fn named_result(&self, member: Element, name: &str) -> Option<Value> {
        match self.results.get(&member.id)? {
            Ok(outputs) => outputs.get(name).cloned(),
            Err(broken) => Some(Value::Broken(broken.clone())),
        }
    }

    /// Adds a node, and gives its id, which is as near to `wanted` as is valid and free.
    pub(crate) fn add(&mut self, wanted: &Name, node: Node) -> Name {
        self.import.spend(1, wanted.span());
        // In the source of a wire, `.` selects a port and `$` an input of the graph.
        let mut id = wanted.replace(['.', '$'], "_");
        while self.graph.nodes.contains_key(id.as_str()) {
            id = format!("{id}#{}", self.graph.nodes.len());
        }
        let id = Name::new(id, wanted.span().clone());
        self.graph.nodes.insert(id.clone(), node);
        id
    }

    /// Adds a node that passes a feed on through its port `in`.
    pub(crate) fn add_with_input(&mut self, id: &Name, mut node: Node, feed: &Feed) -> Name {
        feed.connect(&mut node, "in", id.span());
        self.add(id, node)
    }

    /// Adds the node that holds an error, unless the error is upstream and so has one.
    pub(crate) fn add_broken(&mut self, id: &Name, failure: Failure) -> Broken {
        let error = match failure {
            Failure::Upstream(broken) => return broken,
            Failure::Error(error) => error,
        };
        let is_unsupported = error.code() == Code::UNSUPPORTED;
        let mut node = Node::default();
        node.faults.push(error.at(id.span().clone()));
        Broken {
            source: self.add(id, node),
            is_unsupported,
        }
    }

    /// A value that takes the place of something missing, with the warning that says so.
    ///
    /// Where it can be, the warning is on a node, so that it concerns only the outputs behind it.
    pub(crate) fn stand_in(&mut self, id: &Name, value: Value, warning: Diagnostic) -> Value {
        let Value::Numbers(feed) = value else {
            self.graph.faults.push(warning);
            return value;
        };
        let mut node = Node::new("value");
        node.faults.push(warning);
        Value::wire(self.add_with_input(id, node, &feed), feed.channels())
    }

    /// A feed as the source of an output. That cannot be a constant, so one gets a `value` node.
    pub(crate) fn source(&mut self, id: &Name, feed: &Feed) -> Name {
        match feed {
            Feed::Wire(source, _) => source.clone(),
            Feed::Constant(_) => self.add_with_input(id, Node::new("value"), feed),
        }
    }
}

/// The elements that describe things other than nodes, node graphs and outputs.
const NOT_MEMBERS: &[&str] = &[
    "attributedef",
    "backdrop",
    "collection",
    "geominfo",
    "geompropdef",
    "implementation",
    "input",
    "look",
    "lookgroup",
    "nodedef",
    "parameter",
    "propertyset",
    "targetdef",
    "token",
    "typedef",
    "unitdef",
    "unittypedef",
    "variantset",
];

/// The members of a scope by name. Of two with one name, the first is kept.
fn members_of<'a>(
    scope: Element<'a>,
    errors: &mut Vec<Diagnostic>,
) -> IndexMap<&'a str, Element<'a>> {
    let mut members = IndexMap::new();
    for child in scope.children() {
        if NOT_MEMBERS.contains(&child.tag().as_str()) {
            continue;
        }
        let first = *members.entry(child.name()).or_insert(child);
        // As in MaterialX, an included element gives way quietly to an earlier one of its name.
        let is_duplicate = first.id != child.id && is_in_same_file(first, child);
        if child.name().is_empty() {
            let message = format!("this `<{}>` has no `name`", child.tag());
            errors.push(Diagnostic::error(Code::SYNTAX, message).at(child.span()));
        } else if is_duplicate {
            let message = format!("`{}` stands twice here", child.name());
            errors.push(Diagnostic::error(Code::DUPLICATE, message).at(child.span()));
        }
    }
    members
}

fn is_in_same_file(first: Element, second: Element) -> bool {
    let file = |element: Element| element.span().source().map(Arc::as_ptr);
    file(first) == file(second)
}
