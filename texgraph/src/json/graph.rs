//! Graphs to JSON and back.
//!
//! The fields are those of a file. Ports are an array of objects, each with its `name` and `kind`.
//! JSON is read by way of a file's text, so that it is checked exactly as a file is.

use super::request::bad_request;
use super::{Json, value};
use crate::{
    Diagnostic, Graph, IndexMap, Kernel, Material, Name, Node, Port, Ron, RonData, Source,
};
use serde_json::{Map, json};
use std::path::Path;

/// A graph as JSON. Comments, and whatever the reader found wrong, are left out.
///
/// ```
/// use texgraph::{Graph, json};
///
/// let graph = Graph::parse(r#"Graph(nodes: {"n": (type: "noise/perlin")}, seed: 7)"#)?;
/// let written = json::graph(&graph);
/// assert_eq!(written["nodes"]["n"]["type"], "noise/perlin");
/// assert_eq!(json::read_graph(&written, "clouds.ron")?.seed, 7);
/// # Ok::<(), texgraph::Diagnostic>(())
/// ```
pub fn graph(graph: &Graph) -> Json {
    json!({
        "doc": graph.doc,
        "aliases": names(&graph.aliases),
        "size": graph.size,
        "seed": graph.seed,
        "edges": graph.edges.map(|edges| edges.to_string()),
        "meta": graph.meta.as_ref().map(value::write),
        "inputs": declarations(&graph.inputs),
        "variants": object(&graph.variants, |values| object(values, value::write)),
        "nodes": object(&graph.nodes, node),
        "outputs": object(&graph.outputs, name),
        "usages": object(&graph.usages, name),
        "default_outputs": names(&graph.default_outputs),
        "materials": object(&graph.materials, material),
        "subgraphs": object(&graph.subgraphs, |inner| self::graph(inner)),
        "kernels": object(&graph.kernels, |shared| kernel(shared)),
    })
}

fn node(node: &Node) -> Json {
    json!({
        "type": name(&node.type_name),
        "wires": object(&node.wires, name),
        "values": object(&node.values, value::write),
        "at": node.at.map(|at| value::write(&at.into())),
        "bypass": node.bypass,
        "doc": node.doc,
        "meta": node.meta.as_ref().map(value::write),
    })
}

fn material(material: &Material) -> Json {
    json!({
        "maps": object(&material.maps, name),
        "others": names(&material.others),
        "tiles": material.tiles,
    })
}

fn kernel(kernel: &Kernel) -> Json {
    json!({
        "doc": kernel.doc,
        "aliases": names(&kernel.aliases),
        "meta": kernel.meta.as_ref().map(value::write),
        "inputs": declarations(&kernel.inputs),
        "outputs": declarations(&kernel.outputs),
        "helpers": name(&kernel.helpers),
        "body": name(&kernel.body),
    })
}

/// Ports with only the fields that a file would write.
fn declarations(ports: &[Port]) -> Json {
    let mut list = Vec::new();
    for port in ports {
        let mut fields = json!({"name": name(&port.name), "kind": port.kind.to_string()});
        for (field, written) in Ron::from(port).as_entries().unwrap_or_default() {
            fields[field.to_string()] = value::write(written);
        }
        list.push(fields);
    }
    list.into()
}

fn object<T>(map: &IndexMap<Name, T>, write: impl Fn(&T) -> Json) -> Json {
    let entries = map.iter().map(|(key, item)| (key.as_str(), write(item)));
    entries.collect()
}

fn name(name: &Name) -> Json {
    name.as_str().into()
}

pub(super) fn names(names: &[Name]) -> Json {
    names.iter().map(name).collect()
}

/// Reads what [`graph`] writes, as if it were a file at `path`. Any field may be left out.
///
/// As with a file, smaller errors are reported when the graph is compiled.
pub fn read_graph(json: &Json, path: impl AsRef<Path>) -> Result<Graph, Diagnostic> {
    let text = format!("{}\n", graph_tree(json)?);
    Graph::read(&Source::new(path.as_ref(), text))
}

/// Reads one input's declaration, which must have no errors.
pub(super) fn read_input(json: &Json) -> Result<Port, Diagnostic> {
    let mut graph = read_graph(&json!({"inputs": [json]}), "<input>")?;
    if let Some(error) = graph.faults.iter().find(|found| found.is_error()) {
        return Err(error.clone());
    }
    let port = graph.inputs.pop();
    port.ok_or_else(|| bad_request("an input is missing"))
}

type Tree = Result<Ron, Diagnostic>;

fn graph_tree(json: &Json) -> Tree {
    record(Some("Graph"), json, |field, json| match field {
        "inputs" => ports_tree(json),
        "variants" => map(json, |values| map(values, value::read)),
        "nodes" => map(json, node_tree),
        "outputs" | "usages" => map(json, value::read),
        "materials" => map(json, material_tree),
        "subgraphs" => map(json, graph_tree),
        "kernels" => map(json, kernel_tree),
        _ => value::read(json),
    })
}

fn node_tree(json: &Json) -> Tree {
    record(None, json, |field, json| match field {
        "wires" | "values" => map(json, value::read),
        _ => value::read(json),
    })
}

fn material_tree(json: &Json) -> Tree {
    record(None, json, |field, json| match field {
        "maps" => map(json, value::read),
        _ => value::read(json),
    })
}

fn kernel_tree(json: &Json) -> Tree {
    record(Some("Kernel"), json, |field, json| match field {
        "inputs" | "outputs" => ports_tree(json),
        _ => value::read(json),
    })
}

fn ports_tree(json: &Json) -> Tree {
    let Some(ports) = json.as_array() else {
        return Err(unexpected("an array of ports", json));
    };
    let mut entries = Vec::new();
    for port in ports {
        let kind = port["kind"].as_str().filter(|kind| value::is_word(kind));
        let (Some(name), Some(kind)) = (port["name"].as_str(), kind) else {
            return Err(unexpected("a port with a `name` and a `kind`", port));
        };
        let mut rest = fields(port)?.clone();
        rest.retain(|field, _| field != "name" && field != "kind");
        let tree = record(Some(kind), &rest.into(), |_, json| value::read(json))?;
        entries.push((name.into(), tree));
    }
    Ok(RonData::Map(entries).into())
}

/// An object as a record, less the fields that say nothing.
fn record(name: Option<&str>, json: &Json, read: impl Fn(&str, &Json) -> Tree) -> Tree {
    let mut entries = Vec::new();
    for (field, json) in fields(json)? {
        if !value::is_word(field) {
            return Err(bad_request(format!(
                "nothing in a graph has a field `{field}`"
            )));
        }
        if !json.is_null() {
            entries.push((value::word(field), read(field, json)?));
        }
    }
    Ok(RonData::Record(name.map(Into::into), entries).into())
}

fn map(json: &Json, read: impl Fn(&Json) -> Tree) -> Tree {
    let mut entries = Vec::new();
    for (key, json) in fields(json)? {
        entries.push((key.as_str().into(), read(json)?));
    }
    Ok(RonData::Map(entries).into())
}

fn fields(json: &Json) -> Result<&Map<String, Json>, Diagnostic> {
    json.as_object()
        .ok_or_else(|| unexpected("an object", json))
}

fn unexpected(what: &str, found: &Json) -> Diagnostic {
    let found = found.to_string();
    bad_request(format!(
        "expected {what} in the graph, but found `{found:.60}`"
    ))
}
