//! Diagnostics as people and hosts see them. Most single errors are files under `cases/diagnostics/`.

use crate::command::Sandbox;
use texgraph::{Code, Options, Session, Target};
use texgraph_tests::parse;

#[test]
fn a_kernels_error_three_files_deep_shows_its_own_line_and_each_instance() {
    let wrapper = |id: &str, inner: &str| {
        format!(
            "Graph(\n inputs: {{\"a\": Float}},\n nodes: {{\"{id}\": (type: \"{inner}\", wires: {{\"a\": \"$a\"}})}},\n outputs: {{\"out\": \"{id}\"}})"
        )
    };
    let sandbox = Sandbox::new();
    sandbox
        .write("wall.ron", wrapper("outermost", "./parts/one.ron"))
        .write("parts/one.ron", wrapper("second", "./two.ron"));
    sandbox
        .write("parts/two.ron", wrapper("third", "./three.ron"))
        .write("parts/three.ron", wrapper("culprit", "./k.ron"));
    sandbox.write(
        "parts/k.ron",
        "Kernel(inputs: {\"a\": Float}, outputs: {\"out\": Float},\r\n body: \"let é = a;\\n\r\n\tout = vec2f(é);\")",
    );
    let error = sandbox.error("check wall.ron");
    assert_eq!(
        (&error["code"], &error["node"], &error["line"]),
        (&"kernel".into(), &"outermost".into(), &3.into()),
        "{error}"
    );
    assert!(
        error["file"].as_str().unwrap().ends_with("k.ron")
            && error["path"].as_array().unwrap().len() == 4
    );
    let shown = String::from_utf8(sandbox.run("check wall.ron").stderr).unwrap();
    let places = [
        "k.ron:3:",
        "out = vec2f(é);",
        "three.ron:3:10",
        "two.ron:3:10",
        "one.ron:3:10",
        "wall.ron:3:10",
    ]
    .map(|text| shown.find(text));
    assert!(places.is_sorted() && places[0].is_some(), "{shown}");
}

#[test]
fn a_span_inside_an_expression_allows_for_escapes() {
    let graph =
        parse(r#"Graph(nodes: {"n": (type: "value", values: {"=in": "1 +\t\u{32} *\n Größe"})})"#);
    assert_eq!(
        Session::default()
            .compile(graph, &Options::default())
            .diagnostics()[0]
            .span()
            .text(),
        "Größe"
    );
}

#[test]
fn a_broken_graph_gives_every_image_that_can_be_made_and_blame_for_each_canvas() {
    let graph = parse(
        r#"Graph(nodes: {"wall": (type: "two")}, outputs: {"good": "wall.good", "bad": "wall.bad"}, subgraphs: {"two": Graph(
        nodes: {"fine": (type: "expr", values: {"code": "x"}), "oops": (type: "math/add", wires: {"a": "fine"}, values: {"=b": "Nope"})},
        outputs: {"good": "fine", "bad": "oops"})})"#,
    );
    let mut session = Session::default();
    let compiled = session.compile(graph.clone(), &Options::default().size([1, 1]));
    let [error] = compiled.diagnostics() else {
        panic!()
    };
    assert_eq!(
        [
            error.node(),
            error.node_within(&["wall"]),
            error.node_within(&["other"])
        ],
        [Some("wall"), Some("oops"), None]
    );
    let rendered = session
        .render(
            &compiled,
            &[
                Target::output("bad"),
                Target::output("good"),
                Target::node(["wall", "fine"]),
            ],
        )
        .unwrap();
    assert_eq!(
        [0, 1, 2].map(|target| rendered.rgba8(target).ok()),
        [
            None,
            Some(vec![128, 128, 128, 255]),
            Some(vec![128, 128, 128, 255])
        ]
    );
    assert!(
        error.is_error()
            && !session
                .compile(graph, &Options::default().output("good"))
                .has_errors()
    );
}

#[test]
fn every_code_is_explained() {
    let sandbox = Sandbox::new();
    for code in Code::ALL {
        assert!(
            sandbox.json(&format!("explain {code}"))["codes"][0]["explanation"]
                .as_str()
                .unwrap()
                .len()
                > 40
        );
    }
    assert_eq!(
        sandbox.error("explain wrong-knid")["help"],
        "did you mean `wrong-kind`?"
    );
}
