//! Flattening, against an interpreter that never flattens and against its own printed result.

use crate::cases::case_files;
use crate::random_graphs::Model;
use texgraph::{Backend, Config, Graph, MemoryFiles, Options, Session};
use texgraph_tests::{Random, bake, images, parse, repository, session};

fn small() -> Options {
    Options::default().size([4, 1])
}

#[test]
fn a_random_nested_graph_has_the_values_of_a_naive_interpreter() {
    let mut session = session(Backend::Cpu);
    for seed in 0..300 {
        let model = Model::new(&mut Random(seed));
        let baked = bake(&mut session, parse(&model.text()), &small());
        let mut noise = |run: &[i64]| {
            let text = format!(
                r#"Graph(nodes: {{"n": (type: "noise/white", values: {{"seed": {run:?}}})}}, outputs: {{"out": "n"}})"#
            );
            bake(&mut session, parse(&text), &small())[0]
                .texel(2, 0)
                .unwrap()[0]
        };
        let got = [0, 1].map(|output| baked[output].texel(2, 0).unwrap()[0]);
        assert_eq!(
            got,
            model.evaluate(0.625, &mut noise),
            "seed {seed}:\n{}",
            model.text()
        );
    }
}

fn assert_flat_graph_bakes_the_same(session: &mut Session, graph: Graph, options: &Options) {
    let compiled = session.compile(graph, options);
    if !compiled.has_errors() {
        let flat = parse(&compiled.to_flat_graph().to_ron());
        assert!(flat.subgraphs.is_empty() && flat.inputs.is_empty());
        let again = session.compile(flat, &Options::default());
        // These warnings are about text and wires that the flat graph copies.
        let copied = ["ambiguous", "missing-glyph", "not-portable", "unused-wire"];
        for diagnostic in again.diagnostics() {
            let code = diagnostic.code();
            let had_it = compiled.diagnostics().iter().any(|own| own.code() == code);
            assert!(had_it && copied.contains(&code.as_str()), "{diagnostic}");
        }
        assert_eq!(
            images(session, &again),
            images(session, &compiled),
            "{}",
            again.graph().to_ron()
        );
    }
}

#[test]
fn the_flat_graph_bakes_to_the_same_images() {
    let mut session = session(Backend::Cpu);
    for seed in 0..150 {
        let graph = parse(&Model::new(&mut Random(seed)).text());
        assert_flat_graph_bakes_the_same(&mut session, graph, &small().seed(seed as i64));
    }
    let examples = std::fs::read_dir(repository("examples"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    for file in case_files().into_iter().chain(examples) {
        if let Ok(graph) = session.open(file) {
            assert_flat_graph_bakes_the_same(
                &mut session,
                graph,
                &Options::default().size([24, 16]),
            );
        }
    }
}

#[test]
fn a_conversion_at_a_border_and_a_kernel_that_hides_a_shipped_node_survive_flattening() {
    let graph = parse(
        r#"Graph(
        nodes: {
            "ramp": (type: "expr", values: {"code": "x"}),
            "own": (type: "math/add", wires: {"a": "ramp"}),
            "grey": (type: "paint", wires: {"in": "own"}),
            "dim": (type: "math/multiply", wires: {"a": "grey"}, values: {"b": Color(0.5, 0.25, 0.3, 0.1)}),
        },
        outputs: {"out": "dim"},
        subgraphs: {"paint": Graph(inputs: {"in": Color()}, outputs: {"out": "$in"})},
        kernels: {"math/add": Kernel(inputs: {"a": Float()}, outputs: {"out": Float()}, body: "out = a * 4.0;")},
    )"#,
    );
    let mut session = session(Backend::Cpu);
    assert_eq!(
        bake(&mut session, graph.clone(), &small())[0].texel(0, 0),
        Some([0.25, 0.125, 0.15, 1.0])
    );
    assert_flat_graph_bakes_the_same(&mut session, graph, &small());
}

#[test]
fn types_are_found_in_the_file_then_in_folders_then_among_the_hosts() {
    let constant = |value: i32| {
        format!(
            r#"Graph(nodes: {{"k": (type: "value", values: {{"in": {value}}})}}, outputs: {{"out": "k"}})"#
        )
    };
    let files = MemoryFiles::default();
    for (path, value) in [
        ("first/a.ron", 1),
        ("second/a.ron", 2),
        ("second/b.ron", 3),
        ("first/own.ron", 4),
    ] {
        files.insert(path, constant(value));
    }
    let config = Config::default()
        .files(files)
        .library("first")
        .library("second");
    let mut session = Session::new(
        config
            .subgraph("b", parse(&constant(5)))
            .subgraph("c", parse(&constant(6))),
    );
    let graph = format!(
        r#"Graph(nodes: {{"a": (type: "a"), "b": (type: "b"), "c": (type: "c"), "own": (type: "own")}},
        outputs: {{"a": "a", "b": "b", "c": "c", "own": "own"}}, subgraphs: {{"own": {}}})"#,
        constant(7)
    );
    let compiled = session.compile(parse(&graph), &small());
    let values: Vec<f32> = images(&session, &compiled)
        .iter()
        .map(|image| image.texel(0, 0).unwrap()[0])
        .collect();
    assert_eq!(values, [1.0, 3.0, 6.0, 7.0]);
    assert_eq!(
        compiled
            .diagnostics()
            .iter()
            .map(|error| error.code().as_str())
            .collect::<Vec<_>>(),
        ["shadowed"; 3]
    );
}
