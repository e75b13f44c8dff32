//! `texgraph nodes`: a line for every node type, or the ports of one.

use super::Context;
use super::describe::{
    Json, mesh_maps_needed, port_to_json, say_inputs, say_outputs, with_blank_pictures,
};
use crate::advice;
use serde_json::json;
use std::sync::Arc;
use texgraph::{Compiled, Graph, Kind, NodeType, Options, Port, Ron, Session, Severity, Target};

/// Words whose full stop ends no sentence, in lower case.
const ABBREVIATIONS: &[&str] = &[
    "approx.", "cf.", "dr.", "e.g.", "eq.", "fig.", "i.e.", "incl.", "rec.", "ref.", "st.", "vs.",
];

pub(super) fn run(context: &mut Context, wanted: Option<&str>) -> Option<()> {
    context.report.declare(&["nodes"]);
    // Types are looked up as they would be from a file that defines none.
    let file = Arc::new(Graph::default());
    let names = match wanted {
        Some(name) => vec![name.into()],
        None => context.session.type_names(&file),
    };
    // A library folder may hold files that are not nodes, such as a table of tokens.
    let severity = match wanted {
        Some(_) => Severity::Error,
        None => Severity::Warning,
    };

    let mut entries = Vec::new();
    for name in names {
        context.check_not_cancelled()?;
        let node_type = match context.session.node_type(&file, &name) {
            Ok(node_type) => node_type,
            Err(error) => {
                context.report.add_all([&error.with_severity(severity)]);
                continue;
            }
        };
        let outputs = match &node_type {
            NodeType::Graph(graph) => graph_outputs(&mut context.session, graph),
            NodeType::Primitive(primitive) => primitive.kernel.outputs.clone(),
        };
        let report = &context.report;
        if wanted.is_some() {
            report.say(&format!("{name}\n{}", node_type.doc()));
            if let Some(advice) = advice::for_node_type(&name) {
                report.say(advice);
            }
            say_inputs(report, node_type.inputs());
            say_outputs(report, &outputs);
        } else {
            report.say(&format!("{name:26} {}", first_sentence(node_type.doc())));
        }
        entries.push(type_to_json(&name, &node_type, &outputs));
    }
    context.report.set("nodes", entries.into());
    Some(())
}

/// A doc's first sentence, on one line.
///
/// A full stop does not end it after an abbreviation, before a word in lower case, or inside
/// brackets or code.
fn first_sentence(doc: &str) -> String {
    let words: Vec<&str> = doc.split_whitespace().collect();
    let mut open_brackets: usize = 0;
    let mut is_in_code = false;
    for (position, pair) in words.windows(2).enumerate() {
        let word = pair[0];
        for character in word.chars() {
            match character {
                '`' => is_in_code = !is_in_code,
                '(' => open_brackets += 1,
                ')' => open_brackets = open_brackets.saturating_sub(1),
                _ => {}
            }
        }
        let goes_on = is_in_code
            || open_brackets > 0
            || ABBREVIATIONS
                .iter()
                .any(|short| word.eq_ignore_ascii_case(short))
            || pair[1].starts_with(char::is_lowercase);
        if word.ends_with('.') && !goes_on {
            return words[..=position].join(" ");
        }
    }
    words.join(" ")
}

fn type_to_json(name: &str, node_type: &NodeType, outputs: &[Port]) -> Json {
    let output_to_json = |port: &Port| {
        let kind = port.kind.to_string();
        json!({"name": port.name.as_str(), "kind": kind, "doc": port.doc})
    };
    json!({
        "type": name,
        "doc": node_type.doc(),
        "compound": matches!(node_type, NodeType::Graph(_)),
        "inputs": node_type.inputs().iter().map(port_to_json).collect::<Json>(),
        "outputs": outputs.iter().map(output_to_json).collect::<Json>(),
    })
}

/// A graph declares no kinds for its outputs, so it is compiled with each of three kinds on its
/// `Any` inputs. An output whose kind follows them is `Any` too.
fn graph_outputs(session: &mut Session, graph: &Arc<Graph>) -> Vec<Port> {
    let mut probes = vec![Ron::from(0.5)];
    if graph.inputs.iter().any(|port| port.kind == Kind::Any) {
        probes.push(Ron::from([0.5, 0.5]));
        probes.push(Ron::from("#888"));
    }
    let mut trials = Vec::new();
    for probe in &probes {
        trials.push(compile_with_probe(session, graph, probe));
    }

    let mut outputs = Vec::new();
    for (name, source) in &graph.outputs {
        let target = Target::output(name.as_str());
        let kinds: Vec<Kind> = trials
            .iter()
            .filter_map(|trial| trial.kind(&target))
            .collect();
        // Some probes may not compile, and one alone cannot show that the kind never changes.
        let has_enough_trials = kinds.len() >= probes.len().min(2);
        let is_fixed = has_enough_trials && kinds.iter().all(|kind| *kind == kinds[0]);
        let kind = if is_fixed { kinds[0] } else { Kind::Any };

        let mut port = Port::new(name.clone(), kind);
        let id = source.split('.').next().unwrap_or_default();
        if let Some(node) = graph.nodes.get(id) {
            port.doc = node.doc.clone();
        }
        outputs.push(port);
    }
    outputs
}

fn compile_with_probe(session: &mut Session, graph: &Arc<Graph>, probe: &Ron) -> Compiled {
    let mut options = Options::default();
    for port in &graph.inputs {
        if port.kind == Kind::Any {
            options = options.set(port.name.as_str(), probe.clone());
        }
    }
    let compiled = session.compile(graph.clone(), &options);
    let missing = mesh_maps_needed(&compiled);
    if missing.is_empty() {
        return compiled;
    }
    session.compile(graph.clone(), &with_blank_pictures(options, &missing))
}
