//! Turns the nodes of a document or a node graph into a graph, each after those that it reads.

use crate::instance::Catalog;
use crate::library::Library;
use crate::literal::Tokens;
use crate::value::{Broken, Feed, Outputs, Shape, Stop, Value, fault, only};
use crate::xml::Element;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;
use texgraph_graph_model::{Code, Diagnostic, Files, Graph, IndexMap, Kernel, Name, Node, Span};

/// Each distinct set of file names gives a definition a sub-graph of its own, so a small document can ask for many.
const MAX_WORK: usize = 1_000_000;

/// The elements that describe things other than nodes.
const NOT_NODES: &[&str] = &[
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

/// What all the graphs of one document share.
pub(crate) struct Importer<'a> {
    pub(crate) root: Element<'a>,
    pub(crate) files: &'a dyn Files,
    pub(crate) library: Rc<Library>,
    pub(crate) catalog: Catalog<'a>,
    pub(crate) units: HashMap<&'a str, f64>,
    pub(crate) subgraphs: IndexMap<Name, Arc<Graph>>,
    pub(crate) kernels: IndexMap<Name, Arc<Kernel>>,
    /// The sub-graph, and the results inside it, of a node graph with given file names, strings and tokens.
    pub(crate) instances: HashMap<(usize, String), (Name, Rc<Outputs>)>,
    /// The node graphs that are being converted, outermost first.
    pub(crate) open: Vec<Element<'a>>,
    /// The names that each expression reads.
    pub(crate) free_names: HashMap<Arc<str>, Rc<[String]>>,
    /// The limit that the document has passed, which ends the import.
    pub(crate) limit: Option<Diagnostic>,
    work: usize,
}

impl<'a> Importer<'a> {
    pub(crate) fn new(root: Element<'a>, files: &'a dyn Files) -> Result<Self, Diagnostic> {
        let units = root
            .children_called("unitdef")
            .flat_map(|definition| definition.children_called("unit"));
        let units = units
            .filter_map(|unit| Some((unit.name(), unit.text("scale").parse().ok()?)))
            .collect();
        let (subgraphs, kernels, instances, open, free_names) = Default::default();
        let (library, catalog) = (Rc::new(Library::new()?), Catalog::new(root));
        Ok(Self {
            root,
            files,
            library,
            catalog,
            units,
            subgraphs,
            kernels,
            instances,
            open,
            free_names,
            limit: None,
            work: 0,
        })
    }

    pub(crate) fn import(mut self) -> Result<Graph, Diagnostic> {
        let root = self.root;
        let mut scope = Scope::new(&mut self, root);
        scope.read_document_inputs();
        scope.convert_all();
        scope.write_outputs();
        let mut graph = scope.graph;
        (graph.subgraphs, graph.kernels) = (self.subgraphs, self.kernels);
        self.limit.map_or(Ok(graph), Err)
    }

    pub(crate) fn spend(&mut self, work: usize, span: &Span) {
        self.work += work;
        if self.work > MAX_WORK && self.limit.is_none() {
            let message = "converting this document would take more than the limit of 1,000,000 nodes and inputs";
            self.limit = Some(Diagnostic::error(Code::LIMIT, message).at(span.clone()));
        }
    }
}

/// One graph in the making.
pub(crate) struct Scope<'a, 'b> {
    pub(crate) importer: &'b mut Importer<'a>,
    pub(crate) element: Element<'a>,
    pub(crate) graph: Graph,
    pub(crate) interface: HashMap<&'a str, Value>,
    pub(crate) tokens: Tokens,
    /// Its nodes, node graphs and outputs.
    pub(crate) members: IndexMap<&'a str, Element<'a>>,
    /// By the index of the element.
    pub(crate) results: HashMap<usize, Result<Outputs, Broken>>,
    /// The geometric properties that inputs have defaulted to.
    pub(crate) geometry: HashMap<(String, Shape), Value>,
    /// The names of missing pictures that have had their warning.
    pub(crate) missed: HashSet<Span>,
}

impl<'a, 'b> Scope<'a, 'b> {
    pub(crate) fn new(importer: &'b mut Importer<'a>, element: Element<'a>) -> Self {
        let mut graph = Graph::default();
        (graph.doc, graph.span) = (element.text("doc").into(), element.tag().span().clone());
        let mut members: IndexMap<&str, Element> = IndexMap::new();
        for child in element
            .children()
            .filter(|child| !NOT_NODES.contains(&child.tag().as_str()))
        {
            let file = |element: Element| element.span().source().map(Arc::as_ptr);
            let first = *members.entry(child.name()).or_insert(child);
            let complaint = match () {
                () if child.name().is_empty() => (
                    Code::SYNTAX,
                    format!("this `<{}>` has no `name`", child.tag()),
                ),
                // As in MaterialX, an included element gives way to an earlier one of its name.
                () if first.index == child.index || file(first) != file(child) => continue,
                () => (
                    Code::DUPLICATE,
                    format!("`{}` stands twice here", child.name()),
                ),
            };
            graph
                .faults
                .push(Diagnostic::error(complaint.0, complaint.1).at(child.span()));
        }
        let (interface, tokens, results, geometry, missed) = Default::default();
        Self {
            importer,
            element,
            graph,
            interface,
            tokens,
            members,
            results,
            geometry,
            missed,
        }
    }

    pub(crate) fn is_document(&self) -> bool {
        self.element.index == self.importer.root.index
    }

    pub(crate) fn convert_all(&mut self) {
        // A node graph that implements a definition is converted where it is used.
        let wanted = self
            .members
            .values()
            .filter(|&&member| !self.importer.catalog.is_implementation(member));
        let mut pending: Vec<(Element, bool)> =
            wanted.rev().map(|&member| (member, false)).collect();
        let mut entered = HashSet::new();
        while let Some((element, is_ready)) =
            pending.pop().filter(|_| self.importer.limit.is_none())
        {
            if is_ready {
                self.convert(element);
            } else if entered.insert(element.index) {
                pending.push((element, true));
                let sources = element
                    .inputs()
                    .chain([element])
                    .filter_map(|input| self.member(source_name(input)?));
                pending.extend(sources.map(|source| (source, false)));
            }
        }
    }

    fn member(&self, name: &str) -> Option<Element<'a>> {
        self.members
            .get(name)
            .or_else(|| self.members.get(name.rsplit(':').next()?))
            .copied()
    }

    pub(crate) fn convert(&mut self, element: Element<'a>) {
        let (id, first_node) = (
            Name::new(element.name(), element.span()),
            self.graph.nodes.len(),
        );
        self.importer.spend(element.children().count(), id.span());
        let outputs = match element.tag().as_str() {
            "nodegraph" => self.node_graph(&id, element),
            "output" => self
                .connection(element, None)
                .and_then(|value| match value {
                    Some(value) => Ok(only(value)),
                    None => fault(
                        Code::UNSUPPORTED,
                        id.span(),
                        format!("the output `{id}` is not connected"),
                    ),
                }),
            _ => self.node(&id, element),
        };
        let outputs = outputs.map_err(|stop| self.broken(&id, stop));
        if let Some((_, node)) = self.graph.nodes.iter_mut().skip(first_node).next_back() {
            node.doc = element.text("doc").into();
        }
        self.results.insert(element.index, outputs);
    }

    /// Adds the node that stands for a fault, if it is this node's own.
    pub(crate) fn broken(&mut self, id: &Name, stop: Stop) -> Broken {
        match stop {
            Stop::Upstream(broken) => broken,
            Stop::Fault(fault) => {
                let (mut node, is_unsupported) =
                    (Node::default(), fault.code() == Code::UNSUPPORTED);
                node.faults.push(fault.at(id.span().clone()));
                Broken {
                    source: self.add(id, node),
                    is_unsupported,
                }
            }
        }
    }

    /// Adds a node, and gives the id that it got.
    pub(crate) fn add(&mut self, wanted: &Name, node: Node) -> Name {
        self.importer.spend(1, wanted.span());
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

    /// A feed as the source of an output, which cannot be a typed value.
    pub(crate) fn source(&mut self, id: &Name, feed: &Feed) -> Name {
        match feed {
            Feed::Wire(source, _) => source.clone(),
            Feed::Constant(_) => self.add_with_input(id, Node::new("value"), feed),
        }
    }

    /// What an input or an output is given, if anything. It may be broken.
    pub(crate) fn connection(
        &mut self,
        input: Element<'a>,
        declared: Option<Element>,
    ) -> Result<Option<Value>, Stop> {
        let mut value = if let Some(name) = input.attribute("interfacename") {
            self.interface.get(name.as_str()).cloned().ok_or_else(|| {
                let error = Diagnostic::error(
                    Code::UNKNOWN_SOURCE,
                    format!("this graph has no input `{name}`"),
                );
                self.suggest(error, name, self.interface.keys().copied())
            })?
        } else if let Some(name) = source_name(input) {
            self.result(name, input)?
        } else if let Some(literal) = self.literal(input, declared, &self.tokens)? {
            literal
        } else {
            return self.default_geometry(input);
        };
        if let (Some(channels), Value::Numbers(feed)) = (input.attribute("channels"), &value) {
            value = self.swizzle(&Name::new(input.name(), input.span()), feed, channels)?;
        }
        if let Value::Text(text) = &mut value
            && !text.has_own_space
            && (input.attribute("colorspace").is_some() || text.color_space.is_none())
        {
            text.color_space = input.inherited("colorspace").cloned();
            text.has_own_space = input.attribute("colorspace").is_some();
        }
        match input
            .attribute("type")
            .or(declared.and_then(|declared| declared.attribute("type")))
        {
            Some(written)
                if !matches!(value, Value::Broken(_)) && Shape::of(written) != value.shape() =>
            {
                let message = format!(
                    "`{}` is a `{written}`, but is given a `{}`",
                    input.name(),
                    value.shape().type_name()
                );
                Err(Diagnostic::error(Code::WRONG_KIND, message)
                    .with_help("insert a `convert` node")
                    .at(input.span())
                    .into())
            }
            _ => Ok(Some(value)),
        }
    }

    fn result(&mut self, name: &Name, input: Element<'a>) -> Result<Value, Stop> {
        let source = match (self.member(name), self.importer.catalog.node_graph(name)) {
            (Some(member), _) => member,
            // A node graph of the document can be read from inside another, if it needs nothing from around it.
            (None, Some(graph)) if input.attribute("nodegraph").is_some() => {
                if graph.inputs().any(Element::is_connected) {
                    let message = format!(
                        "`{name}` has connected inputs, so only the document's own level can read it"
                    );
                    return fault(Code::UNSUPPORTED, name.span(), message);
                }
                if !self.results.contains_key(&graph.index) {
                    self.convert(graph);
                }
                graph
            }
            _ => {
                let error = Diagnostic::error(
                    Code::UNKNOWN_SOURCE,
                    format!("this graph has no node `{name}`"),
                );
                return Err(self
                    .suggest(error, name, self.members.keys().copied())
                    .into());
            }
        };
        let outputs = match self.results.get(&source.index) {
            Some(Ok(outputs)) => outputs,
            Some(Err(broken)) => return Ok(Value::Broken(broken.clone())),
            None => {
                return fault(
                    Code::CYCLE,
                    name.span(),
                    format!("connections lead from `{name}` back to itself"),
                );
            }
        };
        // Exporters name the output of a node that has only one in several ways.
        let port = input
            .attribute("output")
            .filter(|_| source.tag() == "nodegraph" || outputs.len() > 1);
        let value = port.map_or(outputs.values().next(), |port| outputs.get(port.as_str()));
        Ok(value.cloned().ok_or_else(|| {
            let port = port.unwrap_or(name);
            let error = Diagnostic::error(
                Code::UNKNOWN_SOURCE,
                format!("`{name}` has no output `{}`", input.text("output")),
            );
            self.suggest(error, port, outputs.keys().map(String::as_str))
        })?)
    }

    /// Only so many faults are reported, so those of a huge graph get no costly suggestion.
    pub(crate) fn suggest<'c>(
        &self,
        error: Diagnostic,
        name: &Name,
        known: impl Iterator<Item = &'c str>,
    ) -> Diagnostic {
        let error = error.at(name.span().clone());
        if self.importer.work > 2000 {
            return error;
        }
        let mut known: Vec<_> = known.take(2000).collect();
        known.sort_unstable();
        known.dedup();
        error.with_suggestion(name, known)
    }
}

/// The node, node graph or output that an input or an output reads.
fn source_name<'a>(input: Element<'a>) -> Option<&'a Name> {
    input
        .attribute("nodename")
        .or(input.attribute("nodegraph"))
        .or(input.attribute("output"))
}

/// A name that a port can have. Every node already has a `seed`.
pub(crate) fn port_name(name: &str) -> String {
    if name == "seed" {
        return "seed_".into();
    }
    let spell = |c: char| {
        if c.is_alphanumeric() || "_/:-".contains(c) {
            c.into()
        } else {
            format!("%{:x};", c as u32)
        }
    };
    name.chars().map(spell).collect()
}
