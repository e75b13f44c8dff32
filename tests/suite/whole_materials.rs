//! Wires and outputs that carry whole materials, and the nodes that move them.

use std::fmt::Write;
use texgraph::{Backend, Code, Document, Image, Options};
use texgraph_tests::{backends, bake, gap, parse, session};

/// A lopsided hill that is flat at the borders, with the normals of its own height.
const HILL: &str = r#""hill": Graph(
    nodes: {
        "height": (type: "expr", values: {"code": "let p = (uv - 0.5) * vec2(7, 11); exp(-dot(p, p)) * (1 + 0.4 * p.x)"}),
        "normal": (type: "surface/normal", wires: {"in": "height"}),
    },
    outputs: {"height": "height", "normal": "normal"},
)"#;

/// The moved normals, and the normals of the moved height at some depth.
fn normals_both_ways(backend: Backend, node: &str, depth: f32) -> Vec<std::sync::Arc<Image>> {
    let graph = parse(&format!(
        r#"Graph(size: 256, subgraphs: {{{HILL}}}, outputs: {{"moved": "moved.normal", "derived": "derived"}}, nodes: {{
            "hill": (type: "hill"),
            "moved": (wires: {{"*": "hill"}}, {node}),
            "derived": (type: "surface/normal", wires: {{"in": "moved.height"}}, values: {{"depth": {depth}}}),
        }})"#
    ));
    bake(&mut session(backend), graph, &Options::default())
}

#[test]
fn a_transformed_material_has_the_normals_of_its_transformed_height() {
    let transforms = [
        (30.0, [1.0, 1.0]),
        (-110.0, [-1.0, 1.0]),
        (65.0, [1.2, 0.7_f32]),
    ];
    for backend in backends() {
        for (rotation, [across, down]) in transforms {
            let node = format!(
                r#"type: "surface/material_transform", values: {{"rotation": {rotation}, "scale": ({across}, {down}), "edges": Clear}}"#
            );
            let depth = 0.05 * (across * down).abs().sqrt();
            let normals = normals_both_ways(backend, &node, depth);
            let gap = gap(&normals[0], &normals[1]);
            assert!(gap < 0.005, "{node}: {gap}");
        }
    }
}

#[test]
fn scattered_copies_have_the_normals_of_their_heights() {
    let node = r#"type: "place/material_scatter", values: {
        "columns": 2, "rows": 2, "size_jitter": 0, "position_jitter": 0, "height_jitter": 0,
    }"#;
    for backend in backends() {
        let normals = normals_both_ways(backend, node, 0.025);
        let gap = gap(&normals[0], &normals[1]);
        assert!(gap < 0.01, "{gap}");
        let red = normals[0].planes().next().unwrap();
        assert!(red.iter().any(|&tilt| tilt > 0.6), "the copies are flat");
    }
}

#[test]
fn each_copy_is_one_cell_of_the_atlas_and_every_cell_is_used() {
    let graph = r#"Graph(size: 256, outputs: {"out": "copies"}, nodes: {
        "atlas": (type: "expr", values: {"code": "(1 + floor(3 * x) + 3 * floor(2 * y)) / 8"}),
        "copies": (type: "place/atlas_scatter", wires: {"in": "atlas"}, values: {
            "atlas_columns": 3, "columns": 8, "rows": 8, "size_jitter": 0, "position_jitter": 0, "rotation_jitter": 0,
        }),
    })"#;
    for backend in backends() {
        let found = bake(&mut session(backend), parse(graph), &Options::default());
        let mut uses = [0; 6];
        for copy in 0..64_u32 {
            let at = |x: u32, y: u32| {
                8.0 * found[0]
                    .texel(copy % 8 * 32 + x, copy / 8 * 32 + y)
                    .unwrap()[0]
            };
            let cell = at(16, 16).round();
            // A cell is two thirds as wide as it is high, and so is its copy.
            for (x, y) in [(16, 16), (9, 3), (22, 28)] {
                assert!((at(x, y) - cell).abs() < 1e-3, "{} in {cell}", at(x, y));
            }
            assert_eq!(at(3, 16), 0.0);
            uses[cell as usize - 1] += 1;
        }
        assert!(uses.iter().all(|&count| count > 3), "{uses:?}");
    }
}

#[test]
fn an_output_that_a_star_stands_for_can_be_renamed_and_removed() {
    let mut session = session(Backend::Cpu);
    let graph = format!(
        r#"Graph(nodes: {{"hill": (type: "hill")}}, outputs: {{"*": "hill.*"}}, subgraphs: {{{HILL}}})"#
    );
    let mut document = Document::new(&session, parse(&graph)).unwrap();
    let inside =
        |edit: &mut texgraph::Edit| edit.enter(Some("hill"))?.rename_output("height", "rise");
    document.edit(&mut session, inside).unwrap();
    assert_eq!(document.graph().outputs["height"], "hill.rise");

    let mut document = Document::new(&session, parse(&graph)).unwrap();
    document
        .edit(&mut session, |edit| edit.remove_output("normal"))
        .unwrap();
    assert!(document.graph().outputs.keys().eq(["height"].iter()));
}

#[test]
fn outputs_that_double_at_each_level_meet_a_limit() {
    let mut graphs = r#""0": Graph(inputs: {"x": Float()}, outputs: {"x": "$x"}),"#.to_owned();
    for level in 1..60 {
        let inner = level - 1;
        _ = write!(
            graphs,
            r#""{level}": Graph(nodes: {{"n": (type: "{inner}")}}, outputs: {{"a*": "n.*", "b*": "n.*"}}),"#
        );
    }
    let graph = format!(
        r#"Graph(nodes: {{"n": (type: "59")}}, outputs: {{"*": "n.*"}}, subgraphs: {{{graphs}}})"#
    );
    let compiled = session(Backend::Cpu).compile(parse(&graph), &Options::default());
    assert_eq!(compiled.diagnostics()[0].code(), Code::LIMIT);
}
