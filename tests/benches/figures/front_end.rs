//! How `texgraph check` scales with the graph.

use crate::measure::{Folder, best_of, errors};
use crate::table::{Goal, Table, mebibytes, time};
use std::time::Duration;

pub(crate) fn tables() -> Vec<Table> {
    let mut table = Table::of_ratios();
    let folder = Folder::new();
    let save = |name: &str, text: String| {
        std::fs::write(folder.path(name), text).unwrap();
        folder.path(name)
    };
    let memory = |table: &mut Table, name: &str, file: &_| match folder.peak_memory("check", file) {
        Some(peak) => table.fact(
            &format!("{name}: peak memory"),
            &mebibytes(peak),
            "< 1 GiB",
            peak < 1 << 30,
        ),
        None => table.skip(&format!("{name}: peak memory"), "this system does not tell"),
    };
    for (names, texts) in [
        (["nested 5", "nested 4"], [5, 4].map(nested)),
        (
            ["chain 100,000", "chain 10,000"],
            [100_000, 10_000].map(chain),
        ),
    ] {
        let [large, small] = texts;
        let files = [save("large.ron", large), save("small.ron", small)];
        let times = best_of(5, |_| {
            files.each_ref().map(|file| folder.run("check", file).0)
        });
        table.ratio(&names.join(" over "), times, Goal::AtMost(15.0));
        memory(&mut table, names[0], &files[0]);
    }

    let file = save("diamonds.ron", diamonds(64));
    let [checked] = best_of(3, |_| [folder.run("check", &file).0]);
    table.fact(
        "diamonds 64",
        &time(checked),
        "< 100 ms",
        checked < Duration::from_millis(100),
    );

    let file = save("too_large.ron", nested(9));
    let (refused, report) = folder.attempt("check", &file);
    assert_eq!(errors(&report), ["limit"]);
    table.fact(
        "nested 9: refused after",
        &time(refused),
        "< 1 s",
        refused < Duration::from_secs(1),
    );
    memory(&mut table, "nested 9", &file);
    vec![table]
}

fn graph(nodes: impl Iterator<Item = String>, output: &str, subgraphs: &[String]) -> String {
    let nodes = nodes.collect::<Vec<_>>().join(",\n");
    let subgraphs = subgraphs.join(",\n");
    let start = r#""n0": (type: "expr", values: {"code": "x / 2"})"#;
    format!(
        r#"Graph(nodes: {{{start}, {nodes}}}, outputs: {{"out": "{output}"}}, subgraphs: {{{subgraphs}}})"#
    )
}

/// Ten instances a level, with an expression on every port.
fn nested(depth: usize) -> String {
    let level = |level: usize| {
        let inner = format!("level{}", level - 1);
        let (kind, port, key) = if level == 1 {
            ("math/add", "a", "=b")
        } else {
            (&*inner, "in", "=Step")
        };
        let node = |(index, factor): (usize, i32)| {
            let source = index
                .checked_sub(1)
                .map_or("$in".into(), |before| format!("n{before}"));
            format!(
                r#""n{index}": (type: "{kind}", wires: {{"{port}": "{source}"}}, values: {{"{key}": "Step * {factor}"}})"#
            )
        };
        let nodes: Vec<_> = [1, -1, 1, -1, 1, -1, 1, -1, 1, 0]
            .into_iter()
            .enumerate()
            .map(node)
            .collect();
        let inputs = r#"{"in": Float(), "Step": Float()}"#;
        format!(
            r#""level{level}": Graph(inputs: {inputs}, nodes: {{{}}}, outputs: {{"out": "n9"}})"#,
            nodes.join(",\n")
        )
    };
    let top =
        format!(r#""top": (type: "level{depth}", wires: {{"in": "n0"}}, values: {{"Step": 0.5}})"#);
    graph(
        std::iter::once(top),
        "top",
        &(1..=depth).map(level).collect::<Vec<_>>(),
    )
}

fn chain(count: usize) -> String {
    let node = |index: usize| {
        let before = index - 1;
        let step = [-0.5, 0.5][index % 2];
        format!(
            r#""n{index}": (type: "math/add", wires: {{"a": "n{before}"}}, values: {{"b": {step}}})"#
        )
    };
    graph((1..=count).map(node), &format!("n{count}"), &[])
}

/// Each node reads the one before it twice, which doubles the number of paths.
fn diamonds(count: usize) -> String {
    let node = |index: usize| {
        let wires = format!(r#"{{"a": "n{0}", "b": "n{0}"}}"#, index - 1);
        format!(r#""n{index}": (type: "expr", wires: {wires}, values: {{"code": "(a + b) / 2"}})"#)
    };
    graph((1..=count).map(node), &format!("n{count}"), &[])
}
