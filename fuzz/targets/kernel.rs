//! The input is a kernel's body, and after a `$` its helpers. Whatever passes the check must run on the CPU.
#![no_main]

use std::sync::{Arc, LazyLock};
use texgraph::Graph;

/// The kernel has a port of each sort: varying, uniform, constant and gathered.
static GRAPH: LazyLock<Graph> = LazyLock::new(|| {
    let text = r#"Graph(
        nodes: {
            "ramp": (type: "expr", values: {"code": "x * 3 - y"}),
            "fuzzed": (type: "fuzzed", wires: {"in": "ramp", "a": "ramp", "image": "ramp"}),
        },
        outputs: {"out": "fuzzed.out", "colour": "fuzzed.colour"},
        kernels: {"fuzzed": Kernel(
            inputs: {
                "in": Any(), "a": Float(), "b": Float(default: 0.5), "count": Int(default: 3), "flag": Bool(),
                "mode": Choice(options: ["one", "two"]), "stops": Gradient(), "image": Float(gather: true),
            },
            outputs: {"out": Float(), "colour": Color()},
            body: "",
        )},
    )"#;
    let graph = Graph::parse(text).unwrap();
    assert!(
        texgraph_fuzz::sandbox()
            .compile(graph.clone())
            .diagnostics()
            .is_empty()
    );
    graph
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (body, helpers) = text.split_once('$').unwrap_or((text, ""));
    let mut graph = GRAPH.clone();
    let kernel = Arc::make_mut(&mut graph.kernels[0]);
    (kernel.body, kernel.helpers) = (body.into(), helpers.into());
    let mut sandbox = texgraph_fuzz::sandbox();
    let compiled = sandbox.compile(graph);
    if !compiled.has_errors() {
        sandbox.run(&compiled);
    }
});
