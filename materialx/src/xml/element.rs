//! A view of one element of a document.

use super::{Document, ElementId, Record};
use texgraph_graph_model::{Name, Span};

#[derive(Clone, Copy)]
pub(crate) struct Element<'a> {
    document: &'a Document,
    pub(crate) id: ElementId,
}

impl<'a> Element<'a> {
    pub(super) fn new(document: &'a Document, id: ElementId) -> Self {
        Self { document, id }
    }

    fn record(self) -> &'a Record {
        &self.document.records[self.id.0]
    }

    /// Its tag, which for a node is the category.
    pub(crate) fn tag(self) -> &'a Name {
        &self.record().tag
    }

    /// An attribute, unless it is missing or empty.
    pub(crate) fn attribute(self, name: &str) -> Option<&'a Name> {
        self.written(name).filter(|value| !value.is_empty())
    }

    /// An attribute, even if it is empty.
    fn written(self, name: &str) -> Option<&'a Name> {
        let attributes = &self.record().attributes;
        let (_, value) = attributes.iter().find(|(key, _)| **key == *name)?;
        Some(value)
    }

    /// An attribute of its own or of the nearest element around it, unless that one is empty.
    pub(crate) fn inherited(self, name: &str) -> Option<&'a Name> {
        let nearest = self.ancestry().find_map(|element| element.written(name));
        nearest.filter(|value| !value.is_empty())
    }

    /// An attribute's text, which is empty if it is missing.
    pub(crate) fn text(self, name: &str) -> &'a str {
        self.attribute(name).map_or("", Name::as_str)
    }

    pub(crate) fn name(self) -> &'a str {
        self.text("name")
    }

    pub(crate) fn type_name(self) -> &'a str {
        self.text("type")
    }

    /// Where its name is written, or else its tag.
    pub(crate) fn span(self) -> Span {
        self.attribute("name").unwrap_or(self.tag()).span().clone()
    }

    /// Its name, with its [`span`](Self::span).
    pub(crate) fn spanned_name(self) -> Name {
        Name::new(self.name(), self.span())
    }

    /// The element around it. The root of a file has none, even if the file is included.
    pub(crate) fn parent(self) -> Option<Self> {
        Some(Self::new(self.document, self.record().parent?))
    }

    /// Itself, and then the elements around it.
    pub(crate) fn ancestry(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |element| element.parent())
    }

    pub(crate) fn children(self) -> impl Iterator<Item = Self> {
        let ids = self.record().children.iter();
        ids.map(move |&id| Self::new(self.document, id))
    }

    pub(crate) fn children_called(self, tag: &'static str) -> impl Iterator<Item = Self> {
        self.children().filter(move |child| child.tag() == tag)
    }

    /// Its inputs, some of which were `parameter` before 1.38.
    pub(crate) fn inputs(self) -> impl Iterator<Item = Self> {
        self.children()
            .filter(|child| matches!(child.tag().as_str(), "input" | "parameter"))
    }

    pub(crate) fn outputs(self) -> impl Iterator<Item = Self> {
        self.children_called("output")
    }

    pub(crate) fn tokens(self) -> impl Iterator<Item = Self> {
        self.children_called("token")
    }

    /// Every element of its document, includes and all.
    pub(crate) fn whole_document(self) -> impl Iterator<Item = Self> {
        let ids = (0..self.document.records.len()).map(ElementId);
        ids.map(move |id| Self::new(self.document, id))
    }

    /// The node, node graph or output that this input or output reads.
    pub(crate) fn source_name(self) -> Option<&'a Name> {
        self.attribute("nodename")
            .or(self.attribute("nodegraph"))
            .or(self.attribute("output"))
    }

    /// Whether it takes its value from another element.
    pub(crate) fn is_connected(self) -> bool {
        self.source_name().is_some() || self.attribute("interfacename").is_some()
    }

    /// Whether it has a value of its own, and no connection.
    pub(crate) fn is_literal(self) -> bool {
        self.attribute("value").is_some() && !self.is_connected()
    }
}
