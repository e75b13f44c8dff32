//! From causes, which are flat nodes, to warnings on nodes that the author can change.

use super::suspects::Reason;
use super::wiring::primitive;
use super::{Axes, Axis, Cause, Seam};
use crate::Compiled;
use std::collections::BTreeSet;
use texgraph_graph_model::{
    Catalog, Code, Diagnostic, FlatNode, Graph, IndexMap, Name, Node, NodeType, Operand, Value,
};
use texgraph_library::Library;

const NOT_MEANT_TO: &str = "if the graph is not meant to tile, give it `edges: Clamp`";

/// A seam for each node that has a cause in it, in the file's order. The rounds of a node are one.
pub(super) fn seams(compiled: &Compiled, causes: &[Cause]) -> Vec<Seam> {
    let library = Library::default();
    let mut by_node: IndexMap<Vec<Name>, Vec<&Cause>> = IndexMap::default();
    for cause in causes {
        let path = authors_path(compiled, cause, &library);
        by_node.entry(path).or_default().push(cause);
    }

    let nodes = &compiled.graph().nodes;
    by_node.sort_by_cached_key(|path, _| path.first().and_then(|id| nodes.get_index_of(id)));

    let mut seams = Vec::new();
    for (path, causes) in by_node {
        let axes = Axes {
            x: causes.iter().any(|cause| cause.axis == Axis::X),
            y: causes.iter().any(|cause| cause.axis == Axis::Y),
        };
        let positions: BTreeSet<_> = causes.iter().flat_map(|cause| &cause.outputs).collect();
        let outputs = positions.into_iter().map(|&at| &compiled.outputs()[at]);
        let outputs: Vec<Name> = outputs.cloned().collect();
        seams.push(Seam {
            diagnostic: warning(compiled, causes[0], path, axes, &outputs),
            axes,
            outputs,
        });
    }
    seams
}

/// The ids that lead to a cause, as far as the first shipped node, whose inside is not the author's.
fn authors_path(compiled: &Compiled, cause: &Cause, library: &Library) -> Vec<Name> {
    let mut path = compiled.path_of(cause.blamed.index());
    let is_shipped = |length: &usize| {
        let written = written_node(compiled, &path[..*length]);
        let name = written.map(|(_, node)| node.type_name.as_str());
        let shipped = name.and_then(|name| library.node_type(name));
        match (shipped, compiled.inside(&path[..*length])) {
            (Some(NodeType::Graph(shipped)), Some(own)) => is_same_file(&shipped, own),
            _ => false,
        }
    };
    if let Some(length) = (1..path.len()).find(is_shipped) {
        path.truncate(length);
    }

    // Edges are inherited, and the innermost node that sets them is the one to change.
    let sets_edges = |length: &usize| {
        written_node(compiled, &path[..*length]).is_some_and(|(_, node)| {
            node.wires.contains_key("edges") || node.values.keys().any(|key| key.ends_with("edges"))
        })
    };
    if cause.suspect.reason == Reason::Edges
        && let Some(length) = (1..=path.len()).rfind(sets_edges)
    {
        path.truncate(length);
    }
    path
}

fn is_same_file(a: &Graph, b: &Graph) -> bool {
    let [a, b] = [a, b].map(|graph| graph.span.source().map(|source| source.path()));
    a == b
}

/// The id and the entry of the node that these ids lead to.
fn written_node<'a>(compiled: &'a Compiled, path: &[Name]) -> Option<(&'a Name, &'a Node)> {
    let (id, instance) = path.split_last()?;
    compiled.inside(instance)?.nodes.get_key_value(id)
}

fn warning(
    compiled: &Compiled,
    cause: &Cause,
    path: Vec<Name>,
    axes: Axes,
    outputs: &[Name],
) -> Diagnostic {
    let written = written_node(compiled, &path);
    let subject = match written {
        Some((id, _)) => format!("`{id}`"),
        None => supplied_picture(compiled, cause),
    };
    let outputs = list(outputs);
    let message = format!("a seam shows in {outputs}: {subject} does not tile along {axes}");
    let type_name = written.map_or("", |(_, node)| node.type_name.as_str());
    let flat = &compiled.0.flattened.graph[cause.blamed];
    let (port, advice) = advice(cause, type_name, flat);

    let mut warning = Diagnostic::warning(Code::SEAM, message);
    warning = warning.with_help(format!("{advice}; {NOT_MEANT_TO}"));
    if let Some((id, node)) = written {
        if let Some(port) = port {
            warning = warning.on_port(port);
        }
        let value = port.and_then(|port| node.values.get(port));
        warning = warning.at(value.map_or(id.span(), |value| value.span()).clone());
    }
    warning.with_path(path)
}

/// Words for a cause that is no node: the picture that the host feeds an input with.
fn supplied_picture(compiled: &Compiled, cause: &Cause) -> String {
    let settings = &compiled.0.flattened.graph.settings;
    let is_fed = |(_, operand): &&(Name, Operand)| operand.node() == Some(cause.blamed);
    match settings.iter().find(is_fed) {
        Some((input, _)) => format!("the picture for the input `{input}`"),
        None => "an input".into(),
    }
}

/// The port that is to blame, if one is, and what to do.
fn advice(cause: &Cause, type_name: &str, flat: &FlatNode) -> (Option<&'static str>, &'static str) {
    const TRANSFORM: &str = "it tiles at quarter turns, and at scales of 1, 1/2, 1/3 and so on; \
        `space/safe_transform` takes the nearest turn and scale that do";
    const GRADIENT: &str = "`pattern/waves` is a ramp that tiles, or mask this one at the border";
    const PICTURE: &str = "pass the picture through `space/make_it_tile` or `space/patch_to_tile`";
    const WORDS: &str =
        "draw the words within the border, and then move them with `space/transform`";
    const PLACES: &str = "coordinates tile only if they are multiplied by whole numbers, and are \
        read by something that repeats, such as the `uv` of a noise node";
    const EXPRESSION: &str = "make it give the same at 0 as at 1, as `sin(tau * x)` does, and scale \
        coordinates only by whole numbers";
    const PERLIN: &str = "the function `perlin` never repeats, so use the node `noise/perlin`";
    const OTHER: &str = "fade it out before the border, or follow it with `space/make_it_tile`";

    if cause.blamed != cause.suspect.node {
        return (None, PLACES);
    }
    match (cause.suspect.reason, type_name) {
        (Reason::Edges, _) => (Some("edges"), "set its `edges` to `Wrap`"),
        (_, "source/text") => (Some("position"), WORDS),
        (Reason::Picture, _) => (None, PICTURE),
        (_, "space/transform") if is_askew(flat) => (Some("rotation"), TRANSFORM),
        (_, "space/transform") => (Some("scale"), TRANSFORM),
        (_, "source/linear_gradient" | "source/angular_gradient") => (None, GRADIENT),
        (_, "source/uv") => (None, PLACES),
        (_, "expr") if calls_perlin(flat) => (Some("code"), PERLIN),
        (_, "expr") => (Some("code"), EXPRESSION),
        _ => (None, OTHER),
    }
}

fn calls_perlin(expression: &FlatNode) -> bool {
    let code = expression.inputs.first();
    matches!(code, Some(Operand::Constant(Value::Text(code))) if code.contains("perlin("))
}

/// Whether a transform turns by anything but whole quarters.
fn is_askew(node: &FlatNode) -> bool {
    let ports = primitive(node).map_or(&[][..], |primitive| &primitive.kernel.inputs);
    let mut inputs = ports.iter().zip(&node.inputs);
    match inputs.find(|(port, _)| port.name == "rotation") {
        Some((_, Operand::Constant(Value::Float(angle)))) => angle % 90.0 != 0.0,
        _ => true,
    }
}

/// Some names, in words.
fn list(names: &[Name]) -> String {
    const MOST_NAMED: usize = 5;
    let mut words: Vec<String> = names.iter().map(|name| format!("`{name}`")).collect();
    if words.len() > MOST_NAMED {
        words.truncate(MOST_NAMED - 1);
        words.push(format!("{} more outputs", names.len() - words.len()));
    }
    match words.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => words.concat(),
    }
}
