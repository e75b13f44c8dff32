//! `texgraph nodes`: a line for every node type or for those that a search finds, or the ports of one.

use super::Context;
use super::describe::{say_inputs, say_outputs};
use crate::advice;
use serde_json::Value;
use std::sync::Arc;
use texgraph::{Graph, IndexMap, Name, Severity, json, search_types};

/// Words whose full stop ends no sentence, in lower case.
const ABBREVIATIONS: &[&str] = &[
    "approx.", "cf.", "dr.", "e.g.", "eq.", "fig.", "i.e.", "incl.", "rec.", "ref.", "st.", "vs.",
];

/// Shows one type's docs and ports.
pub(super) fn describe(context: &mut Context, name: &str) -> Option<()> {
    context.report.set("nodes", Value::Array(Vec::new()));
    context.enter_project("".as_ref())?;
    let node_type = context.session.node_type(&no_file(), name);
    let node_type = context.report.accept(node_type)?;
    let outputs = context.session.output_ports(&node_type);

    let report = &mut context.report;
    report.say(&format!("{name}\n{}", node_type.doc()));
    let aliases: Vec<&str> = node_type.aliases().iter().map(Name::as_str).collect();
    if !aliases.is_empty() {
        report.say(&format!("Also called: {}", aliases.join(", ")));
    }
    if let Some(advice) = advice::for_node_type(name) {
        report.say(advice);
    }
    say_inputs(report, node_type.inputs());
    say_outputs(report, &outputs);
    let entry = json::node_type(name, &node_type, &outputs);
    report.set("nodes", Value::Array(vec![entry]));
    Some(())
}

/// Lists the types that a query finds, which for an empty one is all.
pub(super) fn list(context: &mut Context, query: &str) -> Option<()> {
    context.report.declare(&["nodes"]);
    context.enter_project("".as_ref())?;
    let file = no_file();
    let mut types = IndexMap::new();
    for name in context.session.type_names(&file) {
        context.check_not_cancelled()?;
        match context.session.node_type(&file, &name) {
            Ok(node_type) => _ = types.insert(name, node_type),
            // A library folder may hold files that are not nodes, such as a table of tokens.
            Err(error) => {
                let warning = error.with_severity(Severity::Warning);
                context.report.add_all([&warning]);
            }
        }
    }

    let mut entries = Vec::new();
    let known = types
        .iter()
        .map(|(name, node_type)| (name.as_str(), node_type));
    for name in search_types(query, known) {
        let node_type = &types[name];
        let summary = first_sentence(node_type.doc());
        context.report.say(&format!("{name:26} {summary}"));
        let outputs = context.session.output_ports(node_type);
        entries.push(json::node_type(name, node_type, &outputs));
    }
    if entries.is_empty() {
        context
            .report
            .note(&format!("no node type matches `{query}`"));
    }
    context.report.set("nodes", entries.into());
    Some(())
}

/// Types are looked up as they would be from a file that defines none.
fn no_file() -> Arc<Graph> {
    Arc::default()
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
