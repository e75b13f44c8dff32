//! What a host draws: node types, ports, and what each came to in a compiled graph.

use super::request::bad_request;
use super::{Json, graph, value};
use crate::{
    Compiled, Diagnostic, NodeCost, NodeType, NodeView, Port, PortView, Ron, RonData, Seam, Target,
    Value, WrittenFile,
};
use serde_json::{Map, json};

/// A node type, given its [outputs](crate::Session::output_ports).
pub fn node_type(name: &str, node_type: &NodeType, outputs: &[Port]) -> Json {
    let output = |port: &Port| {
        let kind = port.kind.to_string();
        json!({"name": port.name.as_str(), "kind": kind, "doc": port.doc})
    };
    json!({
        "type": name,
        "doc": node_type.doc(),
        "aliases": graph::names(node_type.aliases()),
        "compound": matches!(node_type, NodeType::Graph(_)),
        "inputs": node_type.inputs().iter().map(port).collect::<Json>(),
        "outputs": outputs.iter().map(output).collect::<Json>(),
        "can_repeat": node_type.can_repeat(),
        "takes_edges": node_type.takes_edges(),
    })
}

/// An input, with all that a widget for it needs. Every field is there, if only as `null`.
pub fn port(port: &Port) -> Json {
    let default = if port.defaults_to_uv {
        "Uv".into()
    } else {
        port_value(port, &port.default_value())
    };
    json!({
        "name": port.name.as_str(),
        "kind": port.kind.to_string(),
        "doc": port.doc,
        "default": default,
        "min": port.min.as_ref().map(|min| port_value(port, min)),
        "max": port.max.as_ref().map(|max| port_value(port, max)),
        "options": (!port.options.is_empty()).then(|| graph::names(&port.options)),
        "unit": port.unit.map(|unit| format!("{unit:?}")),
        "constant": port.needs_constant(),
        "group": (!port.group.is_empty()).then_some(&port.group),
        "shown_if": port.shown_if.as_deref(),
        "slider": port.slider.map(|range| value::write(&range.into())),
    })
}

/// A constant on a port. A choice is its option's name, and a colour is its linear channels.
pub fn port_value(port: &Port, value: &Value) -> Json {
    match value {
        Value::Color(channels) => value::write(&(*channels).into()),
        _ => with_plain_colours(&port.write(value)),
    }
}

/// The stops of a gradient are known to be colours, so none needs marking as one.
fn with_plain_colours(ron: &Ron) -> Json {
    match ron.data() {
        RonData::List(items) | RonData::Tuple(_, items) => {
            items.iter().map(with_plain_colours).collect()
        }
        _ => value::write(ron),
    }
}

/// A node that keeps some outputs from tiling, without its warning.
pub fn seam(seam: &Seam) -> Json {
    let axes = [("x", seam.axes.x), ("y", seam.axes.y)];
    let axes = axes.into_iter().filter(|&(_, has_seam)| has_seam);
    json!({
        "node": seam.diagnostic.node(),
        "path": graph::names(seam.diagnostic.path()),
        "axes": axes.map(|(axis, _)| axis).collect::<Json>(),
        "outputs": graph::names(&seam.outputs),
    })
}

/// One file of a bake.
pub fn written_file(file: &WrittenFile) -> Json {
    json!({
        "name": file.name,
        "path": file.path.to_string_lossy(),
        "written": file.written,
        "frame": file.frame,
        "scale": file.scale,
        "offset": file.offset,
    })
}

/// Each node's share of the work, with its milliseconds if they were measured.
pub fn node_costs(costs: &[NodeCost]) -> Json {
    let entry = |cost: &NodeCost| {
        let milliseconds = cost.time.map(|time| time.as_micros() as f64 / 1000.0);
        json!({"node": cost.id.as_str(), "share": cost.share, "ms": milliseconds})
    };
    costs.iter().map(entry).collect()
}

/// The reply to `compile`, with the nodes of the instance that `inside` leads to.
pub(super) fn compiled(compiled: &Compiled, inside: &[String]) -> Result<Json, Diagnostic> {
    let mut inputs = Vec::new();
    for input in &compiled.graph().inputs {
        inputs.push(fed_port(input, compiled.input(&input.name).as_ref()));
    }
    let mut outputs = Vec::new();
    for name in compiled.outputs() {
        outputs.push(output(compiled, name, &Target::output(name.as_str())));
    }

    let canvas = match inside {
        [] => Some(&**compiled.graph()),
        _ => compiled.inside(inside),
    };
    let Some(canvas) = canvas else {
        let path = inside.join("/");
        return Err(bad_request(format!(
            "`{path}` is no instance of a sub-graph"
        )));
    };
    let mut nodes = Map::new();
    for id in canvas.nodes.keys() {
        let path = [inside, &[id.to_string()]].concat();
        if let Some(view) = compiled.node(&path) {
            nodes.insert(id.to_string(), node(compiled, &path, &view));
        }
    }
    Ok(json!({
        "diagnostics": compiled.diagnostics(),
        "size": compiled.size(),
        "inputs": inputs,
        "outputs": outputs,
        "tiles": compiled.tiles(),
        "pictures": compiled.pictures_needed(),
        "graph": graph::graph(canvas),
        "nodes": nodes,
    }))
}

fn node(compiled: &Compiled, path: &[String], view: &NodeView) -> Json {
    let mut inputs = Vec::new();
    for (input, fed) in &view.inputs {
        inputs.push(fed_port(input, Some(fed)));
    }
    let mut outputs = Vec::new();
    for (name, _) in &view.outputs {
        outputs.push(output(
            compiled,
            name,
            &Target::node(path).port(name.as_str()),
        ));
    }
    json!({"inputs": inputs, "outputs": outputs})
}

fn fed_port(input: &Port, view: Option<&PortView>) -> Json {
    let value = view.and_then(|view| view.value.as_ref());
    let kind = view.and_then(|view| view.kind);
    let mut json = port(input);
    json["value"] = value.map(|value| port_value(input, value)).into();
    json["value_kind"] = kind.map(|kind| kind.to_string()).into();
    json
}

fn output(compiled: &Compiled, name: &str, target: &Target) -> Json {
    let kind = compiled.kind(target).map(|kind| kind.to_string());
    json!({"name": name, "kind": kind, "key": compiled.key(target)})
}
