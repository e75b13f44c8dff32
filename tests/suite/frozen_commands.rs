//! Scripts that were written against a release's command line keep working.
//!
//! In a release's `interface/`, each line of `flags.txt` has a command and every flag that it takes. `runs.txt` has
//! command lines, which run among copies of `files/`, each followed by facts that must stay true. More may become true.
//!
//! ```text
//! $ TEXGRAPH_THREADS=2 bake wall.ron --json
//! status 0
//! file out/wall.tres                                         it exists afterwards
//! file out/wall_ao.png: 16x8, 8 bits, with [149] at 3,5      a PNG's size, depth and one texel's codes
//! .graphs[].seed                                             a key of the report; `[]` is some item of a list
//! .graphs[].passes: integer                                  its type
//! .graphs[].backend = "cpu"                                  its value
//! plan.origins.*[]: string                                   likewise for a plan; `*` is a key that is a number
//! ```

use crate::command::Sandbox;
use crate::frozen::interface_files;
use serde_json::Value;
use std::collections::HashSet;
use std::path::Path;
use texgraph::{DiskFiles, Files};

#[test]
fn commands_keep_their_flags() {
    let sandbox = Sandbox::new();
    // Arguments are read in order, so `--help` is reached only if all before it is understood. Nothing runs.
    let is_understood = |line: &str| sandbox.run(&format!("{line} --help")).status.success();
    for wrong in [
        "bakery",
        "bake --no-such-flag",
        "bake -z",
        "bake --format papyrus",
        "bake --watch=1",
        "bake --size",
    ] {
        assert!(!is_understood(wrong), "{wrong}");
    }

    let mut failures = Vec::new();
    for (_, text) in interface_files("flags.txt") {
        for (command, flags) in text.lines().map(|line| line.split_once(": ").unwrap()) {
            let lines = flags.split(" | ").map(|flag| format!("{command} {flag}"));
            failures.extend(
                lines
                    .filter(|line| !is_understood(line))
                    .map(|line| format!("`{line}` is refused")),
            );
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn commands_keep_their_statuses_files_and_json() {
    let mut failures = Vec::new();
    for (path, text) in interface_files("runs.txt") {
        for run in text.split("\n\n") {
            let mut lines = run.lines();
            let command = lines.next().unwrap().strip_prefix("$ ").unwrap();
            let facts = facts_of_run(command, &path.with_file_name("files"));
            let lost = lines.filter(|fact| !facts.contains(*fact));
            failures.extend(lost.map(|fact| format!("`{command}` no longer gives `{fact}`")));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn facts_of_run(line: &str, files: &Path) -> HashSet<String> {
    let sandbox = Sandbox::new();
    for file in DiskFiles.list(files).unwrap() {
        sandbox.write(
            file.to_str().unwrap(),
            std::fs::read(files.join(&file)).unwrap(),
        );
    }
    let (variables, arguments): (Vec<&str>, Vec<&str>) = line
        .split(' ')
        .partition(|word| word.starts_with("TEXGRAPH_"));
    let variables = variables
        .iter()
        .map(|variable| variable.split_once('=').unwrap());
    let output = sandbox
        .command(&arguments)
        .envs(variables)
        .output()
        .unwrap();

    let mut facts = HashSet::from([format!("status {}", output.status.code().unwrap())]);
    if let Ok(report) = serde_json::from_slice(&output.stdout) {
        describe_json("", &report, &mut facts);
    }
    for file in DiskFiles.list(&sandbox.path("")).unwrap() {
        let name = file.to_string_lossy().replace('\\', "/");
        facts.insert(format!("file {name}"));
        if name.ends_with(".png") {
            facts.extend(
                describe_png(&sandbox.read(&name)).map(|picture| format!("file {name}: {picture}")),
            );
        } else if name.ends_with(".plan.json") {
            describe_json(
                "plan",
                &serde_json::from_slice(&sandbox.read(&name)).unwrap(),
                &mut facts,
            );
        }
    }
    facts
}

fn describe_json(place: &str, value: &Value, facts: &mut HashSet<String>) {
    let type_name = match value {
        Value::Object(fields) => {
            for (key, field) in fields {
                let key = if key.parse::<u64>().is_ok() { "*" } else { key };
                describe_json(&format!("{place}.{key}"), field, facts);
            }
            "object"
        }
        Value::Array(items) => {
            for item in items {
                describe_json(&format!("{place}[]"), item, facts);
            }
            "array"
        }
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Bool(_) => "boolean",
        Value::Null => "null",
    };
    facts.insert(place.into());
    facts.insert(format!("{place}: {type_name}"));
    if !value.is_object() && !value.is_array() {
        facts.insert(format!("{place} = {value}"));
    }
}

/// `None` if the picture is too small to have the texel.
fn describe_png(bytes: &[u8]) -> Option<String> {
    let mut reader = png::Decoder::new(std::io::Cursor::new(bytes))
        .read_info()
        .unwrap();
    let mut texels = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut texels).unwrap();
    let bits = frame.bit_depth as usize;
    let row = texels.chunks(frame.line_size).nth(5)?;
    let texel = row.chunks(frame.color_type.samples() * bits / 8).nth(3)?;
    let big_endian = |code: &[u8]| code.iter().fold(0, |sum, &byte| sum << 8 | u32::from(byte));
    let codes: Vec<u32> = texel.chunks(bits / 8).map(big_endian).collect();
    Some(format!(
        "{}x{}, {bits} bits, with {codes:?} at 3,5",
        frame.width, frame.height
    ))
}
