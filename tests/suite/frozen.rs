//! Files keep opening, and keep baking the same picture.
//!
//! Each folder under `frozen/` holds files as a release saved them, with the values that it baked, written as cases
//! are. They are never edited: a new node gets a new file. A later release may warn about them.

use crate::cases::check_despite_warnings;
use crate::command::Sandbox;
use serde_json::Value;
use std::path::{Path, PathBuf};
use texgraph::{DiskFiles, Files, Graph, Session};
use texgraph_tests::repository;

/// Every file of every release, relative to `frozen/`.
fn frozen_files() -> Vec<PathBuf> {
    DiskFiles.list(&repository("tests/frozen")).unwrap()
}

/// The graphs that carry their values, which are all but the parts of others and what describes the interface.
fn frozen_graphs() -> Vec<PathBuf> {
    let is_graph = |file: &&PathBuf| {
        !file
            .iter()
            .any(|part| part == "_parts" || part == "interface")
    };
    frozen_files()
        .iter()
        .filter(is_graph)
        .map(|file| repository("tests/frozen").join(file))
        .collect()
}

/// The file of this name from each release's `interface/`, with its text.
pub(crate) fn interface_files(name: &str) -> Vec<(PathBuf, String)> {
    let mut found = Vec::new();
    for file in frozen_files()
        .iter()
        .filter(|file| file.ends_with(Path::new("interface").join(name)))
    {
        let path = repository("tests/frozen").join(file);
        let text = std::fs::read_to_string(&path).unwrap();
        found.push((path, text));
    }
    assert!(!found.is_empty(), "no release has a `{name}`");
    found
}

#[test]
fn frozen_files_bake_the_same() {
    let mut failures = Vec::new();
    for file in frozen_graphs() {
        if let Err(error) = check_despite_warnings(&Sandbox::new(), &file) {
            failures.push(format!("{}: {error}", file.display()));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn frozen_files_open_whole() {
    for file in frozen_graphs()
        .iter()
        .filter(|file| file.extension().unwrap() == "ron")
    {
        assert_eq!(
            Session::default().open(file).unwrap().to_ron(),
            std::fs::read_to_string(file).unwrap()
        );
    }
}

#[test]
fn every_shipped_node_is_frozen() {
    let texts: String = frozen_graphs()
        .iter()
        .map(|file| std::fs::read_to_string(file).unwrap())
        .collect();
    let mut missing = Session::default().type_names(&Graph::default());
    missing.retain(|name| !texts.contains(&format!("(type: \"{name}\"")));
    assert_eq!(missing, [""; 0]);
}

#[test]
fn nodes_keep_their_ports() {
    let report = Sandbox::new().json("nodes");
    let mut failures = Vec::new();
    for (_, text) in interface_files("nodes.jsonl") {
        for line in text.lines() {
            let old: Value = serde_json::from_str(line).unwrap();
            match namesake(&report["nodes"], &old, "type") {
                Some(new) => failures.extend(changed_ports(&old, new)),
                None => failures.push(format!("{} is gone", old["type"])),
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn namesake<'a>(list: &'a Value, old: &Value, key: &str) -> Option<&'a Value> {
    list.as_array()
        .unwrap()
        .iter()
        .find(|new| new[key] == old[key])
}

fn changed_ports(old_node: &Value, new_node: &Value) -> Vec<String> {
    let mut changes = Vec::new();
    for side in ["inputs", "outputs"] {
        // A bypass passes the first input on, and a wire that names no port reads the first output.
        let first = &old_node[side][0]["name"];
        if !first.is_null() && *first != new_node[side][0]["name"] {
            changes.push(format!(
                "{}: {first} is no longer the first of its {side}",
                old_node["type"]
            ));
        }
        for old in old_node[side].as_array().unwrap() {
            let new = namesake(&new_node[side], old, "name");
            if !new.is_some_and(|new| {
                if side == "inputs" {
                    takes_as_much(old, new)
                } else {
                    gives_the_same(old, new)
                }
            }) {
                changes.push(format!(
                    "{}: {old} has become {}",
                    old_node["type"],
                    new.unwrap_or(&Value::Null)
                ));
            }
        }
    }
    changes
}

/// Whether an input takes all that it did, with the same meaning.
fn takes_as_much(old: &Value, new: &Value) -> bool {
    let is_same = ["kind", "default", "unit"]
        .iter()
        .all(|&key| old[key].is_null() || old[key] == new[key]);
    let limit = |port: &Value, key: &str, unlimited: f64| port[key].as_f64().unwrap_or(unlimited);
    let reaches_as_low = limit(new, "min", f64::MIN) <= limit(old, "min", f64::MIN);
    let reaches_as_high = limit(new, "max", f64::MAX) >= limit(old, "max", f64::MAX);
    // A file may choose an option by its position, so new ones go last.
    let options = |port: &Value| port["options"].as_array().cloned().unwrap_or_default();
    let keeps_options = options(new).starts_with(&options(old));
    let still_takes_images = old["constant"] == true || new["constant"] == false;
    is_same && reaches_as_low && reaches_as_high && keeps_options && still_takes_images
}

/// `Any` promises no kind, so it may give way to one.
fn gives_the_same(old: &Value, new: &Value) -> bool {
    old["kind"] == "Any" || old["kind"] == new["kind"]
}
