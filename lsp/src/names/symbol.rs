//! A name with what there is to say about it.

use lsp_types::CompletionItemKind as Icon;
use texgraph::{Name, Node, NodeType, Port, Ron, Span};

/// How a name is written.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Spelling {
    Quoted,
    Bare,
    /// Bare, and followed by a colon.
    Field,
}

#[derive(Clone)]
pub(crate) struct Symbol {
    pub(crate) name: String,
    pub(crate) kind: Icon,
    pub(crate) spelling: Spelling,
    /// One line of plain text, such as a port's kind and range.
    pub(crate) detail: String,
    /// Markdown that also reads as plain text.
    pub(crate) doc: String,
    /// Where it is declared. That may be nowhere.
    pub(crate) definition: Span,
    /// The type whose ports a hover lists. They would be too much for each of many completions.
    ports_of: Option<NodeType>,
}

impl Symbol {
    pub(super) fn new(name: &str, kind: Icon, spelling: Spelling) -> Self {
        Self {
            name: name.into(),
            kind,
            spelling,
            detail: String::new(),
            doc: String::new(),
            definition: Span::default(),
            ports_of: None,
        }
    }

    pub(super) fn named(self, name: &str) -> Self {
        Self {
            name: name.into(),
            ..self
        }
    }

    pub(super) fn defined_at(self, span: &Span) -> Self {
        Self {
            definition: span.clone(),
            ..self
        }
    }

    pub(super) fn node_type(name: &str, node_type: NodeType) -> Self {
        let detail = match node_type {
            NodeType::Graph(_) => "graph",
            NodeType::Primitive(_) => "kernel",
        };
        Self {
            detail: detail.into(),
            doc: node_type.doc().into(),
            ports_of: Some(node_type),
            ..Self::broken_type(name)
        }
    }

    /// A type of which only the name is known.
    pub(super) fn broken_type(name: &str) -> Self {
        Self::new(name, Icon::Class, Spelling::Quoted)
    }

    pub(super) fn port(port: &Port) -> Self {
        Self {
            detail: facts_of(port),
            doc: port.doc.clone(),
            definition: port.name.span().clone(),
            ..Self::new(&port.name, Icon::Property, Spelling::Quoted)
        }
    }

    /// A resolver's key for a port, such as `=radius`.
    pub(super) fn key(prefix: &str, doc: &str, port: &Port) -> Self {
        Self {
            doc: paragraphs([port.doc.as_str(), doc]),
            ..Self::port(port).named(&format!("{prefix}{}", port.name))
        }
    }

    /// The key of a wire that feeds every port with a prefix.
    pub(super) fn star(prefix: &str) -> Self {
        Self {
            doc: format!(
                "Feeds each input `{prefix}NAME` that is given nothing else from the output `NAME` \
                of one node."
            ),
            ..Self::new(&format!("{prefix}*"), Icon::Keyword, Spelling::Quoted)
        }
    }

    pub(super) fn option(port: &Port, option: &Name) -> Self {
        let is_default = port.write(&port.default_value()).as_text() == Some(option);
        Self {
            detail: if is_default { "default" } else { "" }.into(),
            doc: port.doc.clone(),
            ..Self::choice(option)
        }
    }

    /// A name of which there is nothing to say but where it is declared.
    pub(super) fn choice(name: &Name) -> Self {
        Self::new(name, Icon::EnumMember, Spelling::Quoted).defined_at(name.span())
    }

    /// One output of a node, or with no port the node itself, which stands for its first.
    pub(super) fn node(
        id: &Name,
        node: &Node,
        node_type: Option<NodeType>,
        port: Option<&str>,
    ) -> Self {
        let mut symbol = Self::new(id, Icon::Variable, Spelling::Quoted).defined_at(id.span());
        symbol.detail = node.type_name.to_string();
        let mut output_doc = "";
        if let Some(NodeType::Primitive(primitive)) = &node_type {
            let mut outputs = primitive.kernel.outputs.iter();
            let is_meant = |output: &&Port| port.is_none_or(|port| output.name == port);
            if let Some(output) = outputs.find(is_meant) {
                symbol.detail = format!("{}, from {}", output.kind, node.type_name);
                output_doc = &output.doc;
            }
        }
        let type_doc = node_type.as_ref().map_or("", NodeType::doc);
        symbol.doc = paragraphs([node.doc.as_str(), type_doc, output_doc]);
        symbol
    }

    pub(super) fn graph_output((name, source): (&Name, &Name)) -> Self {
        Self {
            detail: format!("from {source}"),
            definition: name.span().clone(),
            ..Self::new(name, Icon::Field, Spelling::Quoted)
        }
    }

    pub(super) fn token((name, value): (&Name, &Ron)) -> Self {
        Self {
            detail: on_one_line(&value.to_string()),
            definition: name.span().clone(),
            ..Self::new(name, Icon::Constant, Spelling::Quoted)
        }
    }

    /// An input, as an expression reads it.
    pub(super) fn variable(port: &Port) -> Self {
        Self {
            kind: Icon::Variable,
            spelling: Spelling::Bare,
            ..Self::port(port)
        }
    }

    /// A name that an `expr` node gives its code, with the wire or value behind it.
    pub(super) fn given(name: &str, source: &str) -> Self {
        Self {
            detail: on_one_line(source),
            ..Self::new(name, Icon::Variable, Spelling::Bare)
        }
    }

    pub(super) fn function(name: &str) -> Self {
        Self {
            detail: "function".into(),
            ..Self::new(name, Icon::Function, Spelling::Bare)
        }
    }

    pub(crate) fn hover_text(&self) -> String {
        let mut heading = format!("`{}`", self.name);
        if !self.detail.is_empty() {
            heading += &format!(": {}", self.detail);
        }
        let inputs = self.ports_of.as_ref().map(list_inputs).unwrap_or_default();
        let outputs = self.ports_of.as_ref().map(list_outputs).unwrap_or_default();
        paragraphs([heading.as_str(), &self.doc, &inputs, &outputs])
    }
}

fn list_inputs(node_type: &NodeType) -> String {
    let item = |port: &Port| format!("`{}`: {}. {}", port.name, facts_of(port), port.doc);
    list("Inputs", node_type.inputs().iter().map(item))
}

fn list_outputs(node_type: &NodeType) -> String {
    match node_type {
        NodeType::Graph(graph) => {
            let names = graph.outputs.keys();
            list("Outputs", names.map(|name| format!("`{name}`")))
        }
        NodeType::Primitive(primitive) => {
            let item = |port: &Port| format!("`{}`: {}. {}", port.name, port.kind, port.doc);
            list("Outputs", primitive.kernel.outputs.iter().map(item))
        }
    }
}

/// A list under a heading, or with no items nothing.
fn list(heading: &str, items: impl Iterator<Item = String>) -> String {
    let items: String = items
        .map(|item| format!("\n- {}", on_one_line(&item)))
        .collect();
    if items.is_empty() {
        return items;
    }
    format!("{heading}:\n{items}")
}

/// Such as `Float = 0.5, from 0 to 1, a length`.
fn facts_of(port: &Port) -> String {
    let mut facts = port.kind.to_string();
    if port.defaults_to_uv {
        facts += " = Uv";
    } else if port.default.is_some() {
        facts += &format!(" = {}", port.write(&port.default_value()));
    }
    match (&port.min, &port.max) {
        (Some(min), Some(max)) => facts += &format!(", from {min} to {max}"),
        (Some(min), None) => facts += &format!(", at least {min}"),
        (None, Some(max)) => facts += &format!(", at most {max}"),
        (None, None) => {}
    }
    match port.unit {
        Some(texgraph::Unit::Length) => facts += ", a length",
        Some(texgraph::Unit::Angle) => facts += ", in degrees",
        _ => {}
    }
    if port.constant {
        facts += ", constant";
    }
    if !port.options.is_empty() {
        facts += &format!(", one of {}", port.options.join(", "));
    }
    on_one_line(&facts)
}

fn paragraphs<const COUNT: usize>(texts: [&str; COUNT]) -> String {
    let texts: Vec<&str> = texts.into_iter().filter(|text| !text.is_empty()).collect();
    texts.join("\n\n")
}

fn on_one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
