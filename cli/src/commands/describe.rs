//! What `info` and `nodes` share: ports as text and as JSON, and stand-ins for mesh maps.

use crate::report::Report;
use serde_json::json;
use std::sync::Arc;
use texgraph::{Compiled, Image, Options, Picture, Port, Ron, RonData, Value};

pub(super) type Json = serde_json::Value;

pub(super) fn say_inputs(report: &Report, ports: &[Port]) {
    if !ports.is_empty() {
        report.say("\ninputs");
    }
    for port in ports {
        say_port(report, port, Some(default_as_text(port)));
    }
}

pub(super) fn say_outputs(report: &Report, ports: &[Port]) {
    if !ports.is_empty() {
        report.say("\noutputs");
    }
    for port in ports {
        say_port(report, port, None);
    }
}

fn say_port(report: &Report, port: &Port, default: Option<String>) {
    let mut facts = vec![port.kind.to_string()];
    if let Some(default) = default {
        facts.push(format!("default {default}"));
    }
    if let Some(min) = &port.min {
        facts.push(format!("min {min}"));
    }
    if let Some(max) = &port.max {
        facts.push(format!("max {max}"));
    }
    if let Some(unit) = port.unit {
        facts.push(format!("{unit:?}"));
    }
    if port.constant {
        facts.push("constant".into());
    }
    if !port.options.is_empty() {
        facts.push(format!("one of {}", port.options.join(" | ")));
    }
    report.say(&format!("  {:16} {}", port.name, facts.join(", ")));
    for line in port.doc.lines() {
        report.say(&format!("  {:16} {line}", ""));
    }
}

/// As a file would write it, but on one line.
fn default_as_text(port: &Port) -> String {
    if port.defaults_to_uv {
        return "Uv".into();
    }
    let written = port.write(&port.default_value()).to_string();
    let words: Vec<&str> = written.split_whitespace().collect();
    words.join(" ")
}

pub(super) fn port_to_json(port: &Port) -> Json {
    let default = if port.defaults_to_uv {
        "Uv".into()
    } else {
        value_to_json(port, &port.default_value())
    };
    let options: Vec<&str> = port.options.iter().map(|option| option.as_str()).collect();
    json!({
        "name": port.name.as_str(),
        "kind": port.kind.to_string(),
        "doc": port.doc,
        "default": default,
        "min": port.min.as_ref().map(|min| value_to_json(port, min)),
        "max": port.max.as_ref().map(|max| value_to_json(port, max)),
        "options": (!options.is_empty()).then_some(options),
        "unit": port.unit.map(|unit| format!("{unit:?}")),
        "constant": port.needs_constant(),
        "group": (!port.group.is_empty()).then_some(&port.group),
    })
}

pub(super) fn value_to_json(port: &Port, value: &Value) -> Json {
    match value {
        // Its linear channels, where a file would have hexadecimal sRGB.
        Value::Color(channels) => ron_to_json(&(*channels).into()),
        _ => ron_to_json(&port.write(value)),
    }
}

fn ron_to_json(ron: &Ron) -> Json {
    match ron.data() {
        RonData::Integer(number) => json!(number),
        RonData::Float(number) => json!(number),
        RonData::Bool(flag) => json!(flag),
        RonData::List(items) | RonData::Tuple(_, items) => items.iter().map(ron_to_json).collect(),
        _ => json!(ron.as_text()),
    }
}

pub(super) fn mesh_maps_needed(compiled: &Compiled) -> Vec<&str> {
    let mut names = compiled.pictures_needed();
    names.retain(|name| name.starts_with("meshmap:"));
    names
}

/// Supplies one black texel for each of these pictures.
pub(super) fn with_blank_pictures(mut options: Options, names: &[&str]) -> Options {
    let Some(blank) = Image::from_planes([1, 1], vec![vec![0.0]]) else {
        return options;
    };
    let blank = Picture::linear(Arc::new(blank));
    for &name in names {
        options = options.picture(name, blank.clone());
    }
    options
}
