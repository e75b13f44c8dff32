//! `texgraph info` and `texgraph nodes`.

use super::{Context, output_targets};
use crate::arguments::OneGraph;
use crate::report::{Report, count, mebibytes};
use serde_json::json;
use std::sync::Arc;
use texgraph::plan::peak_memory;
use texgraph::{
    Compiled, Graph, Image, Kind, Name, NodeType, Options, Picture, Port, Ron, RonData, Severity,
    Target, Value,
};

type Json = serde_json::Value;

pub(super) fn info(context: &mut Context, graph: &OneGraph) -> Option<()> {
    context.report.declare(&[
        "doc",
        "size",
        "inputs",
        "outputs",
        "pictures",
        "flat_nodes",
        "passes",
        "peak_memory",
    ]);
    let compiled = with_any_mesh_maps(context, graph)?;
    let report = &mut context.report;
    let (authored, [width, height]) = (compiled.graph(), compiled.size());
    report.say(&format!("{}: {width}x{height}", graph.file.display()));
    authored.doc.lines().for_each(|line| report.say(line));
    say_ports(report, "inputs", &authored.inputs);
    let input = |port: &Port| {
        let mut object = port_to_json(port);
        object["value"] = compiled
            .input(&port.name)
            .and_then(|input| input.value)
            .map_or(Json::Null, |value| value_to_json(port, &value));
        object
    };
    report.set("inputs", authored.inputs.iter().map(input).collect());

    report.say("\noutputs");
    let mut outputs = Vec::new();
    for (name, target) in compiled.outputs().iter().zip(output_targets(&compiled)) {
        let kind = compiled.kind(&target).map(|kind| kind.to_string());
        report.say(&format!(
            "  {name:16} {}",
            kind.as_deref().unwrap_or("cannot be made")
        ));
        outputs.push(json!({"name": name.as_str(), "kind": kind}));
    }
    let pictures = compiled.pictures_needed();
    if !pictures.is_empty() {
        report.say(&format!("\npictures\n  {}", pictures.join("\n  ")));
    }
    if !compiled.has_errors() {
        let plan = compiled.plan();
        let (nodes, passes) = (
            count(compiled.flat_node_count(), "node"),
            count(plan.steps.len(), "pass"),
        );
        report.say(&format!(
            "\n{nodes} in {passes}, with {} of images at the peak",
            mebibytes(peak_memory(&plan))
        ));
        report.set("passes", plan.steps.len().into());
        report.set("peak_memory", peak_memory(&plan).into());
    }
    report.set("doc", authored.doc.as_str().into());
    report.set("size", json!([width, height]));
    report.set("outputs", outputs.into());
    report.set("pictures", pictures.into());
    report.set("flat_nodes", compiled.flat_node_count().into());
    Some(())
}

/// To ask which maps a graph needs, one cannot be expected to have supplied them, so blank ones stand in.
fn with_any_mesh_maps(context: &mut Context, graph: &OneGraph) -> Option<Compiled> {
    let (authored, options) = context.open(graph)?;
    let first = context.session.compile(authored, &options);
    let mut unsupplied = mesh_maps_needed(&first);
    unsupplied.retain(|name| !graph.settings.supplies(name));
    if unsupplied.is_empty() {
        context.report.complain(first.diagnostics());
        return Some(first);
    }
    let compiled = context.session.compile(
        first.graph().clone(),
        &with_blank_pictures(options, &unsupplied),
    );
    let mended = first
        .diagnostics()
        .iter()
        .filter(|fault| !compiled.diagnostics().contains(fault));
    context.report.complain(
        &mended
            .map(|fault| fault.clone().with_severity(Severity::Warning))
            .collect::<Vec<_>>(),
    );
    context.report.complain(compiled.diagnostics());
    Some(compiled)
}

fn mesh_maps_needed(compiled: &Compiled) -> Vec<&str> {
    let mut names = compiled.pictures_needed();
    names.retain(|name| name.starts_with("meshmap:"));
    names
}

fn with_blank_pictures(options: Options, names: &[&str]) -> Options {
    let Some(blank) = Image::from_planes([1, 1], vec![vec![0.0]]) else {
        return options;
    };
    let blank = Picture::linear(Arc::new(blank));
    names.iter().fold(options, |options, name| {
        options.picture(*name, blank.clone())
    })
}

pub(super) fn nodes(context: &mut Context, wanted: Option<&str>) -> Option<()> {
    context.report.declare(&["nodes"]);
    let file = Arc::new(Graph::default());
    let mut types = Vec::new();
    for name in wanted.map_or_else(
        || context.session.type_names(&file),
        |name| vec![name.into()],
    ) {
        // A library folder may hold files that are not nodes, such as a table of tokens.
        let severity = if wanted.is_some() {
            Severity::Error
        } else {
            Severity::Warning
        };
        let found = context
            .session
            .node_type(&file, &name)
            .map_err(|error| error.with_severity(severity));
        let Some(node_type) = context.report.accept(found) else {
            continue;
        };
        let outputs = match &node_type {
            NodeType::Graph(graph) => graph_outputs(context, graph),
            NodeType::Primitive(primitive) => primitive.kernel.outputs.clone(),
        };
        if wanted.is_some() {
            context.report.say(&format!("{name}\n{}", node_type.doc()));
            say_ports(&context.report, "inputs", node_type.inputs());
            say_ports(&context.report, "outputs", &outputs);
        } else {
            context.report.say(&format!(
                "{name:26} {}",
                node_type
                    .doc()
                    .split_inclusive(". ")
                    .next()
                    .unwrap_or("")
                    .trim_end()
            ));
        }
        types.push(json!({
            "type": name,
            "doc": node_type.doc(),
            "compound": matches!(node_type, NodeType::Graph(_)),
            "inputs": node_type.inputs().iter().map(port_to_json).collect::<Json>(),
            "outputs": outputs.iter().map(|port| json!({"name": port.name.as_str(), "kind": port.kind.to_string(), "doc": port.doc})).collect::<Json>(),
        }));
    }
    context.report.set("nodes", types.into());
    Some(())
}

/// A graph declares no kinds for its outputs, so they are found by feeding its `Any` inputs each kind in turn.
fn graph_outputs(context: &mut Context, graph: &Arc<Graph>) -> Vec<Port> {
    let open_inputs: Vec<&Port> = graph
        .inputs
        .iter()
        .filter(|port| port.kind == Kind::Any)
        .collect();
    let probes = [Ron::from(0.5), Ron::from([0.5, 0.5]), Ron::from("#888")];
    let compile = |probe: &Ron| {
        let options = Options::default();
        let options = open_inputs.iter().fold(options, |options, port| {
            options.set(port.name.as_str(), probe.clone())
        });
        let compiled = context.session.compile(graph.clone(), &options);
        let unsupplied = mesh_maps_needed(&compiled);
        if unsupplied.is_empty() {
            return compiled;
        }
        context
            .session
            .compile(graph.clone(), &with_blank_pictures(options, &unsupplied))
    };
    let needed = if open_inputs.is_empty() {
        1
    } else {
        probes.len()
    };
    let compiled: Vec<Compiled> = probes[..needed].iter().map(compile).collect();
    let output = |(name, source): (&Name, &Name)| {
        let kinds: Vec<Kind> = compiled
            .iter()
            .filter_map(|each| each.kind(&Target::output(name.as_str())))
            .collect();
        let is_fixed = kinds.len() >= needed.min(2) && kinds.iter().all(|kind| *kind == kinds[0]);
        let mut port = Port::new(name.clone(), if is_fixed { kinds[0] } else { Kind::Any });
        port.doc = source
            .split('.')
            .next()
            .and_then(|id| graph.nodes.get(id))
            .map(|node| node.doc.clone())
            .unwrap_or_default();
        port
    };
    graph.outputs.iter().map(output).collect()
}

fn say_ports(report: &Report, heading: &str, ports: &[Port]) {
    if !ports.is_empty() {
        report.say(&format!("\n{heading}"));
    }
    for port in ports {
        let default = port
            .write(&port.default_value())
            .to_string()
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        let facts = [
            Some(port.kind.to_string()),
            (heading == "inputs").then(|| {
                format!(
                    "default {}",
                    if port.defaults_to_uv { "Uv" } else { &default }
                )
            }),
            port.min.as_ref().map(|min| format!("min {min}")),
            port.max.as_ref().map(|max| format!("max {max}")),
            port.unit.map(|unit| format!("{unit:?}")),
            port.constant.then(|| "constant".into()),
            (!port.options.is_empty()).then(|| format!("one of {}", port.options.join(" | "))),
        ];
        report.say(&format!(
            "  {:16} {}",
            port.name,
            facts.into_iter().flatten().collect::<Vec<_>>().join(", ")
        ));
        port.doc
            .lines()
            .for_each(|line| report.say(&format!("  {:16} {line}", "")));
    }
}

fn port_to_json(port: &Port) -> Json {
    json!({
        "name": port.name.as_str(),
        "kind": port.kind.to_string(),
        "doc": port.doc,
        "default": if port.defaults_to_uv { "Uv".into() } else { value_to_json(port, &port.default_value()) },
        "min": port.min.as_ref().map(|min| value_to_json(port, min)),
        "max": port.max.as_ref().map(|max| value_to_json(port, max)),
        "options": (!port.options.is_empty()).then(|| port.options.iter().map(|option| option.as_str()).collect::<Json>()),
        "unit": port.unit.map(|unit| format!("{unit:?}")),
        "constant": port.needs_constant(),
        "group": (!port.group.is_empty()).then_some(&port.group),
    })
}

fn value_to_json(port: &Port, value: &Value) -> Json {
    fn plain(ron: &Ron) -> Json {
        match ron.data() {
            RonData::Integer(number) => json!(number),
            RonData::Float(number) => json!(number),
            RonData::Bool(flag) => json!(flag),
            RonData::List(items) | RonData::Tuple(_, items) => items.iter().map(plain).collect(),
            _ => json!(ron.as_text()),
        }
    }
    plain(&if let Value::Color(channels) = value {
        (*channels).into()
    } else {
        port.write(value)
    })
}
