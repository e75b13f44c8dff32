//! What `info` and `nodes` share: ports as text.

use crate::report::Report;
use texgraph::Port;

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
