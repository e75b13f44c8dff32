//! Looks up what a wire or a graph's output reads: `$input`, `node` or `node.port`.

use crate::ids::{NodeId, OutputId};
use crate::template::{Link, Template};
use texgraph_graph_model::{Code, Diagnostic, Endpoint, Graph, Name, StarWire};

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

/// The same for a graph's output. One such as `"*": "node.*"` is left only if it could not be spelled
/// out.
pub(super) fn link_output(
    template: &Template,
    name: &Name,
    source: &Name,
    suggestions: &mut Suggestions,
) -> Result<Link, Diagnostic> {
    let link = link(template, source, suggestions);
    match Graph::star_output(name, source) {
        Some((_, id)) if link.is_err() && template.find_node(id).is_some() => {
            let message = format!("the outputs that `{name}` stands for have too many names");
            Err(Diagnostic::error(Code::LIMIT, message).at(name.span().clone()))
        }
        _ => link,
    }
}

/// The node that a wire such as `*` reads, or an error at its span.
pub(super) fn link_star(
    template: &Template,
    wire: StarWire,
    suggestions: &mut Suggestions,
) -> Result<NodeId, Diagnostic> {
    let StarWire { key, source, .. } = wire;
    let node = match wire.node() {
        Some(id) => template
            .find_node(id)
            .ok_or_else(|| unknown_node(template, id, suggestions)),
        None => Err(
            unknown_source(format!("`{key}` reads a whole node, not `{source}`"))
                .with_help("give it a node's id alone"),
        ),
    };
    node.map_err(|error| error.at(source.span().clone()))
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
            if port == "*" {
                return error.with_help("to take all its outputs, end the name on the left in `*`");
            }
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
