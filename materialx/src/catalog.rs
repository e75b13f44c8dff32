//! What a document defines for itself, and which of its definitions a node means.
//!
//! A `<nodedef>` declares the ports of a category of node, and a `<nodegraph>` implements it. The
//! two are tied by a `nodedef` attribute, on the graph or on an `<implementation>` that names both.

use crate::xml::{Element, ElementId, MAX_DEPTH};
use std::collections::HashMap;
use texgraph_graph_model::IndexMap;

/// Each node is compared with every definition of its category, so later ones are passed over.
const MAX_OVERLOADS: usize = 256;

/// A document's top-level elements, by names without their namespaces.
#[derive(Default)]
pub(crate) struct Catalog<'a> {
    by_tag_and_name: HashMap<(&'a str, &'a str), Element<'a>>,
    definitions_by_category: HashMap<&'a str, Vec<Element<'a>>>,
    graph_of_definition: HashMap<ElementId, Element<'a>>,
    definition_of_graph: HashMap<ElementId, Element<'a>>,
    /// Every `<token>`, by the [`token_holder`] around it and its name.
    tokens: HashMap<(ElementId, &'a str), Element<'a>>,
}

/// A node graph, with the definitions that declare its ports.
pub(crate) struct Implementation<'a> {
    pub(crate) graph: Element<'a>,
    /// Its definition and those that it inherits from, the most distant first. A node graph that
    /// declares its own ports has none.
    pub(crate) definitions: Vec<Element<'a>>,
}

/// How well a definition suits a node. The least is the best, and the fields count in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    /// The node's inputs that the definition lacks, or gives another type.
    mismatched_inputs: usize,
    is_old_version: bool,
}

impl<'a> Catalog<'a> {
    pub(crate) fn new(root: Element<'a>) -> Self {
        let mut catalog = Self::default();
        for child in root.children() {
            let key = (child.tag().as_str(), local_name(child.name()));
            catalog.by_tag_and_name.entry(key).or_insert(child);
        }
        for definition in root.children_called("nodedef") {
            let category = local_name(definition.text("node"));
            let overloads = catalog.definitions_by_category.entry(category).or_default();
            if overloads.len() < MAX_OVERLOADS {
                overloads.push(definition);
            }
        }
        for token in root
            .whole_document()
            .filter(|element| element.tag() == "token")
        {
            let holder = token.parent().map_or(ElementId::ROOT, token_holder);
            catalog
                .tokens
                .entry((holder, token.name()))
                .or_insert(token);
        }
        for child in root.children() {
            if let Some((definition, graph)) = catalog.tied_by(child) {
                catalog
                    .graph_of_definition
                    .entry(definition.id)
                    .or_insert(graph);
                catalog.definition_of_graph.insert(graph.id, definition);
            }
        }
        catalog
    }

    /// The definition and the node graph that this element ties together, if it does.
    fn tied_by(&self, element: Element<'a>) -> Option<(Element<'a>, Element<'a>)> {
        let graph = match element.tag().as_str() {
            "nodegraph" => element,
            "implementation" => self.node_graph(element.text("nodegraph"))?,
            _ => return None,
        };
        let first = self.get("nodedef", element.attribute("nodedef")?)?;

        // Namespaces may reuse a name, so a definition in the graph's own is preferred.
        let namespace = graph.inherited("namespace");
        let in_namespace = self.overloads(first.text("node")).find(|other| {
            other.name() == first.name() && other.inherited("namespace") == namespace
        });
        Some((in_namespace.unwrap_or(first), graph))
    }

    pub(crate) fn get(&self, tag: &str, name: &str) -> Option<Element<'a>> {
        self.by_tag_and_name.get(&(tag, local_name(name))).copied()
    }

    pub(crate) fn node_graph(&self, name: &str) -> Option<Element<'a>> {
        self.get("nodegraph", name)
    }

    /// The `<token>` of this name among an element's children.
    pub(crate) fn token(&self, element: Element, name: &str) -> Option<Element<'a>> {
        self.tokens.get(&(token_holder(element), name)).copied()
    }

    /// Whether an element is the node graph of a definition.
    pub(crate) fn is_implementation(&self, element: Element) -> bool {
        self.definition_of_graph.contains_key(&element.id)
    }

    pub(crate) fn categories(&self) -> impl Iterator<Item = &'a str> {
        self.definitions_by_category.keys().copied()
    }

    pub(crate) fn defines(&self, category: &str) -> bool {
        self.definitions_by_category
            .contains_key(local_name(category))
    }

    /// A node graph with its definitions, if it has any.
    pub(crate) fn with_definitions(&self, graph: Element<'a>) -> Implementation<'a> {
        let definitions = match self.definition_of_graph.get(&graph.id) {
            Some(&definition) => self.lineage(definition),
            None => Vec::new(),
        };
        Implementation { graph, definitions }
    }

    /// What a node is an instance of, if the document implements it. Of equals, the first is taken.
    pub(crate) fn find(&self, node: Element<'a>) -> Option<Implementation<'a>> {
        let overloads = self.overloads(node.tag());
        let candidates = overloads.filter_map(|definition| self.candidate(node, definition));
        let (_, best) = candidates.min_by_key(|(rank, _)| *rank)?;
        Some(best)
    }

    /// `None` if the definition has no node graph, or is not one that the node asks for.
    fn candidate(
        &self,
        node: Element<'a>,
        definition: Element<'a>,
    ) -> Option<(Rank, Implementation<'a>)> {
        let definitions = self.lineage(definition);
        let mut nearest_first = definitions.iter().rev();
        let graph = *nearest_first.find_map(|own| self.graph_of_definition.get(&own.id))?;
        if !asks_for(node, definition, &definitions) {
            return None;
        }

        let declared = merged_children(&definitions, Element::inputs);
        let is_mismatched = |input: &Element| {
            let own = declared.get(input.name());
            own.is_none_or(|own| own.type_name() != input.type_name())
        };
        let rank = Rank {
            mismatched_inputs: node.inputs().filter(is_mismatched).count(),
            is_old_version: definition.attribute("version").is_some()
                && definition.text("isdefaultversion") != "true",
        };
        Some((rank, Implementation { graph, definitions }))
    }

    fn overloads(&self, category: &'a str) -> impl Iterator<Item = Element<'a>> {
        let overloads = self.definitions_by_category.get(local_name(category));
        overloads.into_iter().flatten().copied()
    }

    /// A definition and those that it inherits from, the most distant first.
    fn lineage(&self, definition: Element<'a>) -> Vec<Element<'a>> {
        let parent = |definition: &Element| self.get("nodedef", definition.attribute("inherit")?);
        // The limit also ends a loop of inheritance.
        let nearest_first = std::iter::successors(Some(definition), parent).take(MAX_DEPTH);
        let mut lineage: Vec<_> = nearest_first.collect();
        lineage.reverse();
        lineage
    }
}

/// Whether a node names this definition, or else has its version and its type.
fn asks_for(node: Element, definition: Element, lineage: &[Element]) -> bool {
    if let Some((wanted, _)) = node.tag().rsplit_once(':')
        && let Some(namespace) = definition.inherited("namespace")
        && namespace != wanted
    {
        return false;
    }
    if let Some(name) = node.attribute("nodedef") {
        return local_name(name) == local_name(definition.name());
    }

    let outputs = merged_children(lineage, Element::outputs);
    let type_name = match outputs.len() {
        0 => definition.type_name(),
        1 => outputs[0].type_name(),
        _ => "multioutput",
    };
    let wanted_version = node.attribute("version");
    type_name == node.type_name()
        && wanted_version.is_none_or(|version| version == definition.text("version"))
}

/// Some children of several elements, by name. A later one replaces an earlier one of its name.
pub(crate) fn merged_children<'a, Children: Iterator<Item = Element<'a>>>(
    elements: &[Element<'a>],
    children_of: impl Fn(Element<'a>) -> Children,
) -> IndexMap<&'a str, Element<'a>> {
    let children = elements.iter().copied().flat_map(children_of);
    children.map(|child| (child.name(), child)).collect()
}

/// An element's id, except that the roots of all the files share their tokens.
fn token_holder(element: Element) -> ElementId {
    match element.parent() {
        Some(_) => element.id,
        None => ElementId::ROOT,
    }
}

/// A name without its namespace.
pub(crate) fn local_name(name: &str) -> &str {
    name.rsplit_once(':').map_or(name, |(_, local)| local)
}
