//! Looks up what a wire or a graph's output reads: `$input`, `node` or `node.port`.

use crate::ids::{NodeId, OutputId};
use crate::template::{Link, Template};
use texgraph_graph_model::{Code, Diagnostic, Endpoint, Name};

/// What a source names in its graph, or an error at its span.
pub(super) fn link(
    template: &Template,
    source: &Name,
    suggestions: &mut Suggestions,
) -> Result<Link, Diagnostic> {
    let link = match Endpoint::parse(source) {
        Endpoint::Input(name) => link_input(template, name, suggestions),
        Endpoint::Node(name, port) => match template.find_node(name) {
            Some(node) => find_output(template, node, port, suggestions)
                .map(|output| Link::Node { node, output }),
            None if source.parse::<f32>().is_ok() => Err(number_as_source(source)),
            None => Err(unknown_node(template, name, suggestions)),
        },
    };
    link.map_err(|error| error.at(source.span().clone()))
}

/// The node that a `*` wire reads, or an error at its span.
pub(super) fn link_star(
    template: &Template,
    source: &Name,
    suggestions: &mut Suggestions,
) -> Result<NodeId, Diagnostic> {
    if let Some(node) = template.find_node(source) {
        return Ok(node);
    }
    let error = match Endpoint::parse(source) {
        Endpoint::Node(name, None) => unknown_node(template, name, suggestions),
        _ => unknown_source(format!("`*` reads a whole node, not `{source}`"))
            .with_help("give it a node's id alone"),
    };
    Err(error.at(source.span().clone()))
}

fn link_input(
    template: &Template,
    name: &str,
    suggestions: &mut Suggestions,
) -> Result<Link, Diagnostic> {
    if let Some(&input) = template.input_ids.get(name) {
        return Ok(Link::Input(input));
    }
    let error = unknown_source(format!("this graph has no input `{name}`"));
    let inputs = template.graph.inputs.iter();
    let known = inputs.map(|port| format!("${}", port.name));
    Err(suggestions.add(error, &format!("${name}"), known))
}

/// A node's output of this name, or with no name its first.
fn find_output(
    template: &Template,
    node: NodeId,
    port: Option<&str>,
    suggestions: &mut Suggestions,
) -> Result<OutputId, Diagnostic> {
    // A node of no known type has its own error, so any output is taken to exist.
    let Some(interface) = &template.nodes[node].interface else {
        return Ok(OutputId::FIRST);
    };
    let name = template.name(node);
    match port {
        Some(port) => interface.output_ids.get(port).copied().ok_or_else(|| {
            let error = unknown_source(format!("`{name}` has no output `{port}`"));
            suggestions.add(error, port, &interface.outputs)
        }),
        None if interface.outputs.is_empty() => {
            Err(unknown_source(format!("`{name}` has no outputs")))
        }
        None => Ok(OutputId::FIRST),
    }
}

fn unknown_node(template: &Template, name: &str, suggestions: &mut Suggestions) -> Diagnostic {
    let error = unknown_source(format!("this graph has no node `{name}`"));
    if template.input_ids.contains_key(name) {
        return error.with_help(format!("did you mean the input, `${name}`?"));
    }
    suggestions.add(error, name, template.graph.nodes.keys())
}

fn number_as_source(source: &str) -> Diagnostic {
    unknown_source(format!("`{source}` is a number, not a node"))
        .with_help("type it under `values`; for a constant output, add a `value` node")
}

fn unknown_source(message: String) -> Diagnostic {
    Diagnostic::error(Code::UNKNOWN_SOURCE, message)
}

/// Rations "did you mean" hints. Each is a search, and only so many errors are ever shown.
#[derive(Default)]
pub(super) struct Suggestions {
    asked: usize,
}

impl Suggestions {
    const LIMIT: usize = 1000;

    pub(super) fn add<T: AsRef<str>>(
        &mut self,
        error: Diagnostic,
        misspelt: &str,
        known: impl IntoIterator<Item = T>,
    ) -> Diagnostic {
        self.asked += 1;
        if self.asked >= Self::LIMIT {
            return error;
        }
        error.with_suggestion(misspelt, known)
    }
}
