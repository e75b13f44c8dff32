//! The prelude's reads of an image, in a version for each sort of edges.
//!
//! `sample` wraps, and so do its kin. Each has the versions `sample_wrap`, `sample_clamp` and
//! `sample_clear`, and a kernel's plain `sample` is renamed to the one that its node asks for.

use super::tokens::{Item, items, tokenize};
use texgraph_graph_model::Edges;

/// The reads that `edges.wgsl` has versions of.
const WRITTEN: [&str; 3] = ["load", "sample_nearest", "sample_level"];
/// The reads that only call others, and so differ only in which versions they call.
const DERIVED: [&str; 4] = ["sample", "sample_area", "sample_footprint", "slope"];

pub(super) fn reads() -> impl Iterator<Item = &'static str> {
    WRITTEN.into_iter().chain(DERIVED)
}

pub(super) fn version_of(read: &str, edges: Edges) -> String {
    format!("{read}_{}", edges.name())
}

/// The text of every version, given the prelude that has the plain reads.
pub(super) fn versions(prelude: &str) -> String {
    let mut text = include_str!("edges.wgsl").to_owned();
    let tokens = tokenize(prelude).unwrap_or_default();
    for item in items(&tokens) {
        if WRITTEN.contains(&item.name) || DERIVED.contains(&item.name) {
            text += &forwarding(prelude, &item);
        }
        if DERIVED.contains(&item.name) {
            text += &renamed(prelude, &item, Edges::Clamp);
            text += &renamed(prelude, &item, Edges::Clear);
        }
    }
    text
}

/// The version that wraps, which calls the plain read, since the CPU knows that by its name.
fn forwarding(prelude: &str, read: &Item) -> String {
    let body = read.tokens.iter().position(|token| token.text == "{");
    let signature = &read.tokens[..body.unwrap_or_default()];
    let mut arguments = Vec::new();
    for pair in signature.windows(2) {
        if pair[1].text == ":" {
            arguments.push(pair[0].text);
        }
    }
    let signature = &prelude[read.keyword.start..read.tokens[signature.len()].start];
    format!(
        "\n{}{{\n    return {}({});\n}}\n",
        signature.replacen(read.name, &version_of(read.name, Edges::Wrap), 1),
        read.name,
        arguments.join(", ")
    )
}

/// A read with its own name, and those of the reads that it calls, changed to their versions.
fn renamed(prelude: &str, read: &Item, edges: Edges) -> String {
    let mut text = String::from("\n");
    let mut copied_to = read.keyword.start;
    for token in read.tokens {
        text += &prelude[copied_to..token.start];
        copied_to = token.range().end;
        if reads().any(|name| name == token.text) {
            text += &version_of(token.text, edges);
        } else {
            text += token.text;
        }
    }
    text + "\n"
}
