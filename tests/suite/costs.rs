//! Which nodes cost most. Times are never compared: only who is charged, and how charges add up.

use crate::command::Sandbox;
use texgraph::{Code, Compiled, NodeCost, Options, Progress, Session};
use texgraph_tests::{backends, parse, session};

/// `thrice` does three times the work of `once`, and `pair` twice. The twins equal `once`, unread.
const GRAPH: &str = r#"Graph(
    size: (32, 32),
    nodes: {
        "start": (type: "noise/perlin"),
        "elder_twin": (type: "wave", wires: {"in": "start"}),
        "once": (type: "wave", wires: {"in": "start"}),
        "twin": (type: "wave", wires: {"in": "start"}),
        "thrice": (type: "wave", wires: {"in": "once"}, values: {"repeat": 3}),
        "pair": (type: "pair", wires: {"in": "thrice"}),
        "soft": (type: "filter/blur", wires: {"in": "once"}, values: {"radius": 0.1}),
        "unread": (type: "noise/voronoi"),
    },
    outputs: {"height": "pair", "soft": "soft"},
    subgraphs: {
        "wave": Graph(
            inputs: {"in": Float()},
            nodes: {"sine": (type: "expr", wires: {"a": "$in"}, values: {"code": "sin(a * 3) * 2"})},
            outputs: {"out": "sine"},
        ),
        "pair": Graph(
            inputs: {"in": Float()},
            nodes: {"left": (type: "wave", wires: {"in": "$in"}), "right": (type: "wave", wires: {"in": "left"})},
            outputs: {"out": "right"},
        ),
    },
)"#;

const WORKERS: [&str; 5] = ["once", "pair", "soft", "start", "thrice"];

fn compile(session: &mut Session, options: &Options) -> Compiled {
    let compiled = session.compile(parse(GRAPH), options);
    assert!(!compiled.has_errors(), "{:?}", compiled.diagnostics());
    compiled
}

fn sorted_ids(costs: &[NodeCost]) -> Vec<&str> {
    let mut ids: Vec<_> = costs.iter().map(|cost| cost.id.as_str()).collect();
    ids.sort();
    ids
}

fn share(costs: &[NodeCost], id: &str) -> f64 {
    costs.iter().find(|cost| cost.id == id).unwrap().share
}

fn assert_total(costs: &[NodeCost], expected: f64) {
    let total: f64 = costs.iter().map(|cost| cost.share).sum();
    assert!((total - expected).abs() < 1e-9, "{costs:?}");
    assert!(costs.is_sorted_by(|a, b| a.share >= b.share), "{costs:?}");
}

#[test]
fn an_estimate_sums_rounds_and_instances_and_charges_no_node_that_is_unread() {
    let costs = compile(&mut Session::default(), &Options::default()).estimate_costs();
    let nodes = costs.nodes();
    assert_eq!(sorted_ids(&nodes), WORKERS);
    assert_total(&nodes, 1.0);
    assert!(nodes.iter().all(|cost| cost.time.is_none()));

    let once = share(&nodes, "once");
    assert!((share(&nodes, "thrice") / once - 3.0).abs() < 1e-9);
    assert!((share(&nodes, "pair") / once - 2.0).abs() < 1e-9);
    assert_eq!(sorted_ids(&costs.within(&["pair"])), ["left", "right"]);
    assert_total(&costs.within(&["pair", "left"]), once);
    assert_eq!(costs.within(&["nowhere"]), []);
}

#[test]
fn a_profile_times_every_node_that_works_although_its_results_are_cached() {
    for backend in backends() {
        let mut session = Session::new(texgraph::Config::default().backend(backend));
        let compiled = compile(&mut session, &Options::default());
        texgraph_tests::images(&session, &compiled);
        let costs = session.profile(&compiled, Progress::default()).unwrap();
        let nodes = costs.nodes();
        assert_eq!(sorted_ids(&nodes), WORKERS);
        assert_total(&nodes, 1.0);
        assert_total(&costs.within(&["pair"]), share(&nodes, "pair"));
        assert!(nodes.iter().all(|cost| cost.time.is_some()));
    }
}

#[test]
fn a_profile_can_be_cancelled() {
    let mut session = session(texgraph::Backend::Cpu);
    let compiled = compile(&mut session, &Options::default());
    let progress = Progress::default();
    progress.cancel();
    let error = session.profile(&compiled, progress).unwrap_err();
    assert_eq!(error.code(), Code::CANCELLED);
}

#[test]
fn the_commands_report_the_costs_of_the_outputs_that_were_asked_for() {
    let sandbox = Sandbox::new();
    sandbox.write("g.ron", GRAPH);
    let ids = |costs: &serde_json::Value| {
        let costs = costs.as_array().unwrap().iter();
        let mut ids: Vec<_> = costs
            .map(|cost| cost["node"].as_str().unwrap().to_owned())
            .collect();
        ids.sort();
        ids
    };
    assert_eq!(ids(&sandbox.json("info g.ron")["costs"]), WORKERS);
    let some = sandbox.json("info g.ron --output height");
    assert_eq!(ids(&some["costs"]), ["once", "pair", "start", "thrice"]);

    assert!(sandbox.json("bake g.ron")["graphs"][0]["profile"].is_null());
    let baked = sandbox.json("bake g.ron --profile --output height --seed 1..2");
    let profile = &baked["graphs"][0]["profile"];
    assert_eq!(ids(profile), ["once", "pair", "start", "thrice"]);
    assert!(profile[0]["ms"].is_f64());
    assert!(baked["graphs"][1]["profile"].is_null());

    for line in ["info g.ron", "bake g.ron --profile"] {
        let text = String::from_utf8(sandbox.run(line).stdout).unwrap();
        let is_cost = |row: &str| row.starts_with("  thrice") && row.contains('%');
        assert!(text.lines().any(is_cost), "{text}");
    }
}
