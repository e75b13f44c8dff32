//! `texgraph nodes`: a line for every node type, or the ports of one.

use super::Context;
use super::describe::{say_inputs, say_outputs};
use crate::advice;
use std::sync::Arc;
use texgraph::{Graph, Severity, json};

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
        let outputs = context.session.output_ports(&node_type);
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
        entries.push(json::node_type(&name, &node_type, &outputs));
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
