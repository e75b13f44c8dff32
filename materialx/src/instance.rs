//! Node graphs and custom definitions, which become sub-graphs.

use crate::literal::Tokens;
use crate::scope::{Scope, port_name};
use crate::value::{Feed, Outputs, Shape, Stop, Value, fault, is_color, kind_of};
use crate::xml::{Element, MAX_DEPTH};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;
use texgraph_graph_model::{self as model, Code, Diagnostic, IndexMap, Kind, Name, Node, Port};

/// A document's definitions, by names without their namespaces.
#[derive(Default)]
pub(crate) struct Catalog<'a> {
    named: HashMap<(&'a str, &'a str), Element<'a>>,
    by_category: HashMap<&'a str, Vec<Element<'a>>>,
    /// The node graph of each definition, by the definition's index.
    graphs: HashMap<usize, Element<'a>>,
    /// The definition of each such node graph, by the graph's index.
    definitions: HashMap<usize, Element<'a>>,
    /// By the `holder` of the element around them, and their names.
    tokens: HashMap<(usize, &'a str), Element<'a>>,
}

/// Each node is compared with every definition of its category, so later ones are passed over.
const MAX_OVERLOADS: usize = 256;

/// An element's index, with the roots of all the files counted as one.
fn holder(element: Element) -> usize {
    if element.ancestry().nth(1).is_some() {
        element.index
    } else {
        0
    }
}

fn local(name: &str) -> &str {
    name.rsplit(':').next().unwrap_or(name)
}

impl<'a> Catalog<'a> {
    pub(crate) fn new(root: Element<'a>) -> Self {
        let mut catalog = Self::default();
        for child in root.children() {
            catalog
                .named
                .entry((child.tag(), local(child.name())))
                .or_insert(child);
        }
        for definition in root.children_called("nodedef") {
            let overloads = catalog
                .by_category
                .entry(local(definition.text("node")))
                .or_default();
            overloads.extend(Some(definition).filter(|_| overloads.len() < MAX_OVERLOADS));
        }
        for token in root.everything().filter(|element| element.tag() == "token") {
            catalog
                .tokens
                .entry((token.ancestry().nth(1).map_or(0, holder), token.name()))
                .or_insert(token);
        }
        for child in root.children() {
            let graph = match child.tag().as_str() {
                "nodegraph" => Some(child),
                "implementation" => catalog.node_graph(child.text("nodegraph")),
                _ => None,
            };
            let Some((graph, name)) = graph.zip(child.attribute("nodedef")) else {
                continue;
            };
            // Namespaces may reuse a name, so a definition in the same one comes first.
            let Some(any) = catalog.get("nodedef", name) else {
                continue;
            };
            let namespace = |element: Element<'a>| element.inherited("namespace");
            let mut alike = catalog
                .by_category
                .get(local(any.text("node")))
                .into_iter()
                .flatten()
                .copied();
            let definition = alike
                .find(|other| other.name() == any.name() && namespace(*other) == namespace(graph));
            catalog
                .graphs
                .entry(definition.unwrap_or(any).index)
                .or_insert(graph);
            catalog
                .definitions
                .insert(graph.index, definition.unwrap_or(any));
        }
        catalog
    }

    pub(crate) fn get(&self, tag: &str, name: &str) -> Option<Element<'a>> {
        self.named.get(&(tag, local(name))).copied()
    }

    pub(crate) fn node_graph(&self, name: &str) -> Option<Element<'a>> {
        self.get("nodegraph", name)
    }

    pub(crate) fn token(&self, element: Element, name: &str) -> Option<Element<'a>> {
        self.tokens.get(&(holder(element), name)).copied()
    }

    pub(crate) fn is_implementation(&self, element: Element) -> bool {
        self.definitions.contains_key(&element.index)
    }

    pub(crate) fn categories(&self) -> impl Iterator<Item = &'a str> {
        self.by_category.keys().copied()
    }

    pub(crate) fn defines(&self, category: &str) -> bool {
        self.by_category.contains_key(local(category))
    }

    /// A definition and those that it inherits from, the most distant first.
    fn lineage(&self, definition: Element<'a>) -> Vec<Element<'a>> {
        let parent = |definition: &Element| self.get("nodedef", definition.attribute("inherit")?);
        let mut lineage: Vec<_> = std::iter::successors(Some(definition), parent)
            .take(MAX_DEPTH)
            .collect();
        lineage.reverse();
        lineage
    }

    /// The definitions of a node, and its node graph, if the document has them.
    pub(crate) fn find(&self, node: Element<'a>) -> Option<(Vec<Element<'a>>, Element<'a>)> {
        let fits = |definition: Element<'a>| {
            let lineage = self.lineage(definition);
            let graph = *lineage
                .iter()
                .rev()
                .find_map(|definition| self.graphs.get(&definition.index))?;
            let (declared, outputs) = (
                ports(&lineage, Element::inputs),
                ports(&lineage, |of| of.children_called("output")),
            );
            let made = match outputs.first() {
                Some((_, output)) if outputs.len() == 1 => output.text("type"),
                Some(_) => "multioutput",
                None => definition.text("type"),
            };
            let namespace = node
                .tag()
                .rsplit_once(':')
                .zip(definition.inherited("namespace"));
            let is_named = node
                .attribute("nodedef")
                .map(|name| local(name) == local(definition.name()));
            let is_version = node
                .attribute("version")
                .is_none_or(|version| version == definition.text("version"));
            let fits = is_named.unwrap_or(is_version && made == node.text("type"))
                && namespace.is_none_or(|((wanted, _), own)| own == wanted);
            let is_misfit = |input: &Element| {
                declared
                    .get(input.name())
                    .is_none_or(|own| own.text("type") != input.text("type"))
            };
            let is_old = definition.attribute("version").is_some()
                && definition.text("isdefaultversion") != "true";
            fits.then(|| {
                (
                    (node.inputs().filter(is_misfit).count(), is_old),
                    (lineage, graph),
                )
            })
        };
        let candidates = self
            .by_category
            .get(local(node.tag()))?
            .iter()
            .copied()
            .filter_map(fits);
        candidates
            .min_by_key(|(rank, _)| *rank)
            .map(|(_, found)| found)
    }
}

/// The children that some elements declare, where later ones replace earlier ones of their names.
fn ports<'a, I: Iterator<Item = Element<'a>>>(
    elements: &[Element<'a>],
    children: impl Fn(Element<'a>) -> I,
) -> IndexMap<&'a str, Element<'a>> {
    elements
        .iter()
        .copied()
        .flat_map(children)
        .map(|child| (child.name(), child))
        .collect()
}

/// A port with the doc, group and slider of an input.
fn described(name: &str, kind: Kind, input: Element) -> Port {
    let mut port = Port::new(Name::new(name, input.span()), kind);
    port.doc = input
        .attribute("doc")
        .map_or(input.text("uiname"), Name::as_str)
        .into();
    port.group = input.text("uifolder").into();
    let end = |soft, hard| {
        input
            .attribute(soft)
            .or(input.attribute(hard))?
            .parse()
            .ok()
            .filter(|end: &f32| end.is_finite())
    };
    port.slider = end("uisoftmin", "uimin")
        .zip(end("uisoftmax", "uimax"))
        .map(Into::into);
    port
}

impl<'a> Scope<'a, '_> {
    pub(crate) fn read_document_inputs(&mut self) {
        for input in self.element.inputs() {
            let id = Name::new(input.name(), input.span());
            let value = self.connection(input, None).and_then(|value| {
                let value = self.expose(
                    &id,
                    input,
                    value.unwrap_or(Value::constant(Shape::of(input.text("type")), &[0.0])),
                );
                match value {
                    // An expression would read our `Color` as four numbers.
                    Value::Numbers(Feed::Wire(..)) if input.text("type") == "color3" => self
                        .expression(
                            &id,
                            "in.rgb",
                            Shape::Numbers(3),
                            &[("in".into(), value)].into(),
                        ),
                    value => Ok(value),
                }
            });
            let value = value.unwrap_or_else(|stop| Value::Broken(self.broken(&id, stop)));
            self.interface.insert(input.name(), value);
        }
    }

    /// Makes a constant an input of the whole graph, so that it can be set from outside.
    fn expose(&mut self, name: &str, input: Element, value: Value) -> Value {
        let Value::Numbers(Feed::Constant(numbers)) = &value else {
            return value;
        };
        let kind = match input.text("type") {
            "integer" => Kind::Int,
            "boolean" => Kind::Bool,
            type_name if is_color(type_name) => Kind::Color,
            _ => kind_of(numbers.len()),
        };
        let mut port = described(&port_name(name), kind, input);
        port.default =
            model::Value::from_numbers(numbers).and_then(|value| port.convert(value).ok());
        let source = Name::new(format!("${}", port.name), input.span());
        self.graph.inputs.push(port);
        Value::Numbers(Feed::Wire(source, numbers.len()))
    }

    /// A node graph that stands among the nodes, and is its own only instance.
    pub(crate) fn node_graph(&mut self, id: &Name, graph: Element<'a>) -> Result<Outputs, Stop> {
        let catalog = &self.importer.catalog;
        let lineage = catalog
            .definitions
            .get(&graph.index)
            .map_or(Vec::new(), |&found| catalog.lineage(found));
        self.instance(id, None, lineage, graph)
    }

    /// Adds a sub-graph node. Its inputs are those of `node`, or else those that the graph and its definitions declare.
    pub(crate) fn instance(
        &mut self,
        id: &Name,
        node: Option<Element<'a>>,
        mut lineage: Vec<Element<'a>>,
        graph: Element<'a>,
    ) -> Result<Outputs, Stop> {
        lineage.insert(0, graph);
        let (declared, given) = (
            ports(&lineage, Element::inputs),
            ports(node.as_slice(), Element::inputs),
        );
        self.importer.spend(declared.len(), id.span());
        if let Some((name, input)) = given.iter().find(|(name, _)| !declared.contains_key(*name)) {
            let error = Diagnostic::error(
                Code::UNKNOWN_PORT,
                format!("the definition of `{id}` has no input `{name}`"),
            );
            return Err(self
                .suggest(
                    error,
                    &Name::new(*name, input.span()),
                    declared.keys().copied(),
                )
                .into());
        }
        lineage.extend(node);
        let token = |(name, token): (&str, Element)| {
            let passed = self.tokens.get(token.text("interfacename"));
            (
                name.to_owned(),
                passed
                    .map_or(token.text("value"), String::as_str)
                    .to_owned(),
            )
        };
        let tokens: Tokens = ports(&lineage, |of| of.children_called("token"))
            .into_iter()
            .map(token)
            .collect();

        let (mut call, mut inputs, mut interface) = (Node::default(), Vec::new(), Vec::new());
        for (&name, &input) in &declared {
            let default = self.literal(input, Some(input).filter(|_| node.is_some()), &tokens);
            let fed = given
                .get(name)
                .copied()
                .filter(|fed| !fed.is_typed() || input.attribute("defaultgeomprop").is_none());
            let fed = fed.or(Some(input).filter(|input| input.is_connected()));
            let value = match (
                fed.map_or(Ok(None), |fed| {
                    self.connection(fed, Some(input).filter(|_| node.is_some()))
                }),
                default,
            ) {
                (Err(stop), _) | (Ok(None), Err(stop)) => (
                    Value::Broken(self.broken(&Name::new(name, input.span()), stop)),
                    None,
                ),
                (Ok(Some(value)), default) => (value, default.ok().flatten()),
                (Ok(None), Ok(Some(default))) => (default.clone(), Some(default)),
                (Ok(None), Ok(None)) => (
                    self.default_geometry(input)?
                        .unwrap_or(Value::constant(Shape::of(input.text("type")), &[0.0])),
                    None,
                ),
            };
            let (mut value, default) = value;
            if !matches!(value, Value::Broken(_)) && value.shape() != Shape::of(input.text("type"))
            {
                let message = format!(
                    "`{name}` takes a `{}`, not a `{}`",
                    input.text("type"),
                    value.shape().type_name()
                );
                return fault(Code::WRONG_KIND, &fed.unwrap_or(input).span(), message);
            }
            if node.is_none() && fed.is_none() && self.is_document() {
                value = self.expose(&format!("{id}/{name}"), input, value);
            }
            let mut carry = |name: &str, feed: &Feed| {
                let mut port = described(&port_name(name), kind_of(feed.channels()), input);
                if let Some(Value::Numbers(Feed::Constant(numbers))) = &default {
                    port.default = model::Value::from_numbers(numbers);
                }
                if !matches!(&default, Some(Value::Numbers(default)) if default == feed) {
                    feed.connect(&mut call, &port.name, id.span());
                }
                let source = Name::new(format!("${}", port.name), input.span());
                inputs.push(port);
                source
            };
            interface.push((name, value.cross(name, &mut carry)));
        }

        let (type_name, outputs) = self.subgraph(id, graph, inputs, interface, tokens)?;
        call.type_name = Name::new(type_name.as_str(), id.span().clone());
        let id = self.add(id, call);
        self.importer.spend(outputs.len(), id.span());
        let mut carry = |name: &str, _: &Feed| Name::new(format!("{id}.{name}"), id.span().clone());
        Ok(outputs
            .iter()
            .map(|(name, value)| (name.clone(), value.cross(name, &mut carry)))
            .collect())
    }

    /// Converts a node graph, once for each set of strings, file names and tokens, since those cannot travel on wires.
    fn subgraph(
        &mut self,
        id: &Name,
        graph: Element<'a>,
        inputs: Vec<Port>,
        interface: Vec<(&'a str, Value)>,
        tokens: Tokens,
    ) -> Result<(Name, Rc<Outputs>), Stop> {
        let importer = &mut *self.importer;
        let defaults: Vec<_> = inputs.iter().map(|port| &port.default).collect();
        let key = (graph.index, format!("{interface:?}{defaults:?}{tokens:?}"));
        importer.spend(key.1.len() / 256, id.span());
        if let Some(known) = importer.instances.get(&key) {
            return Ok(known.clone());
        }
        if let Some(start) = importer
            .open
            .iter()
            .position(|open| open.index == graph.index)
        {
            let chain: Vec<&str> = importer.open[start..]
                .iter()
                .map(|open| open.name())
                .collect();
            return fault(
                Code::RECURSION,
                id.span(),
                format!(
                    "`{0}` contains itself: {1} → {0}",
                    chain[0],
                    chain.join(" → ")
                ),
            );
        }
        if importer.open.len() == MAX_DEPTH {
            let message = format!("node graphs are nested deeper than the limit of {MAX_DEPTH}");
            return Err(importer
                .limit
                .insert(Diagnostic::error(Code::LIMIT, message).at(id.span().clone()))
                .clone()
                .into());
        }
        importer.open.push(graph);
        let mut inner = Scope::new(importer, graph);
        (inner.graph.inputs, inner.interface, inner.tokens) =
            (inputs, interface.into_iter().collect(), tokens);
        inner.convert_all();
        let mut outputs = Outputs::new();
        for (output, value) in inner.outputs() {
            value.cross(output.name(), &mut |name, feed| {
                let name = Name::new(name, output.span());
                let source = inner.source(&name, feed);
                inner.graph.outputs.insert(name, source.clone());
                source
            });
            outputs.insert(output.name().into(), value);
        }
        let converted = inner.graph;
        importer.open.pop();
        // The prefix keeps a node graph called `value` or `expr` from hiding those types.
        let mut name = format!("graph/{}", graph.name());
        while importer.subgraphs.contains_key(name.as_str()) {
            name = format!("{name}#{}", importer.subgraphs.len());
        }
        let known = (Name::new(name, graph.span()), Rc::new(outputs));
        importer
            .subgraphs
            .insert(known.0.clone(), Arc::new(converted));
        Ok(importer.instances.entry(key).or_insert(known).clone())
    }

    /// Each `<output>` with its value, once all is converted.
    pub(crate) fn outputs(&self) -> Vec<(Element<'a>, Value)> {
        let outputs = self
            .members
            .values()
            .filter(|member| member.tag() == "output");
        let value = |&output: &Element<'a>| match self.results.get(&output.index)? {
            Ok(results) => Some((output, results.first()?.1.clone())),
            Err(broken) => Some((output, Value::Broken(broken.clone()))),
        };
        outputs.filter_map(value).collect()
    }
}
