//! What plans look like: merged, pruned, fused, within WebGPU's limits, and sparing with images.

use texgraph::Fusion;
use texgraph::plan::{Binding, Contents, TexturePlan};
use texgraph::{Backend, Options, Session};
use texgraph_tests::{backends, bake, gap, parse, repository, session};

fn graph(nodes: &str, outputs: &str) -> texgraph::Graph {
    parse(&format!(
        "Graph(size: (16, 8), nodes: {{{nodes}}}, outputs: {{{outputs}}})"
    ))
}

fn plan(nodes: &str, outputs: &str) -> TexturePlan {
    let compiled = Session::default().compile(graph(nodes, outputs), &Options::default());
    assert_eq!(compiled.diagnostics(), []);
    compiled.plan()
}

fn many(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(|number| item(number) + ",").collect()
}

fn assert_within_default_limits(plan: &TexturePlan) {
    for dispatch in plan.steps.iter().flat_map(|step| &step.dispatches) {
        let count = |is: fn(&Binding) -> bool| {
            dispatch
                .bindings
                .iter()
                .filter(|binding| is(binding))
                .count()
        };
        assert!(
            count(|binding| matches!(binding, Binding::Read(_) | Binding::ReadLevel(..))) <= 16
        );
        assert!(
            count(|binding| matches!(binding, Binding::Write(..))) <= 4
                && count(|binding| matches!(binding, Binding::Buffer(_))) <= 8
        );
        assert!(
            dispatch.uniforms.len() <= 4096
                && dispatch.workgroups.iter().all(|&groups| groups <= 65_535)
        );
    }
}

#[test]
fn pointwise_work_is_one_pass_across_sub_graph_borders_and_numbers_change_no_shader() {
    let mut session = Session::default();
    let graph = session
        .open(repository("tests/bench/pointwise.ron"))
        .unwrap();
    let [first, second, unfused] = [
        Options::default(),
        Options::default()
            .set("Contrast", 0.7)
            .seed(5)
            .longer_side(99),
        Options::default().fusion(Fusion::PassPerNode),
    ]
    .map(|options| session.compile(graph.clone(), &options).plan());
    assert_eq!(
        (
            first.steps.len(),
            first.resources.len(),
            unfused.steps.len()
        ),
        (1, 1, 22)
    );
    assert!(
        first.shaders == second.shaders
            && first.steps[0].dispatches != second.steps[0].dispatches
            && unfused.shaders.len() < 12
    );
    assert_eq!(
        serde_json::from_str::<TexturePlan>(&serde_json::to_string(&first).unwrap()).unwrap(),
        first
    );
}

#[test]
fn equal_nodes_merge_and_unneeded_ones_are_pruned() {
    let plan = plan(
        r#""a": (type: "noise/perlin"), "b": (type: "noise/perlin", values: {"scale": 4.0}, doc: "Equal."), "unused": (type: "noise/white"),
        "c": (type: "color/invert", wires: {"in": "a"}, values: {"seed": 9}), "d": (type: "color/invert", wires: {"in": "b"})"#,
        r#""c": "c", "d": "d""#,
    );
    assert_eq!(
        (
            plan.steps.len(),
            plan.steps[0].nodes.len(),
            plan.outputs[0].resource
        ),
        (1, 2, plan.outputs[1].resource)
    );
}

#[test]
fn a_long_chain_of_gathers_takes_turns_with_two_images() {
    let nodes = many(30, |n| {
        format!(
            r#""n{}": (type: "space/transform", wires: {{"in": "n{n}"}}, values: {{"offset": 0.1}})"#,
            n + 1
        )
    });
    let plan = plan(
        &format!(r#""n0": (type: "noise/white"), {nodes}"#),
        r#""out": "n30""#,
    );
    assert_eq!(
        (plan.steps.len(), plan.shaders.len(), plan.resources.len()),
        (31, 2, 2)
    );
    assert!(plan.steps.iter().all(|step| {
        step.writes
            .iter()
            .all(|write| !step.reads.contains(&write.resource))
    }));
    assert!(
        plan.resources
            .iter()
            .all(|resource| resource.contents == Contents::Computed)
    );
}

#[test]
fn wide_graphs_stay_within_default_limits_and_keep_their_values() {
    // Forty stored images into one node, and ten outputs, five of them from one kernel.
    let sources = many(40, |n| {
        format!(
            r#""r{n}": (type: "expr", values: {{"code": "k + 0 * x", "k": {n}}}), "b{n}": (type: "filter/blur", wires: {{"in": "r{n}"}}, values: {{"radius": 0.1}})"#
        )
    });
    let code = (0..40)
        .map(|n| format!("p{n} * {n}"))
        .collect::<Vec<_>>()
        .join(" + ");
    let sum = format!(
        r#""sum": (type: "expr", values: {{"code": "{code}"}}, wires: {{{}}})"#,
        many(40, |n| format!(r#""p{n}": "b{n}""#))
    );
    let bricks = ["out", "random", "uv", "center", "edge"]
        .map(|port| format!(r#""{port}": "bricks.{port}","#))
        .concat();
    let nodes = format!(r#"{sources} {sum}, "bricks": (type: "pattern/bricks")"#);
    let outputs = format!(
        r#""sum": "sum", {bricks} {}"#,
        many(4, |n| format!(r#""r{n}": "r{n}""#))
    );
    assert_within_default_limits(&plan(&nodes, &outputs));
    let unfused = bake(
        &mut session(Backend::Cpu),
        graph(&nodes, &outputs),
        &Options::default().fusion(Fusion::PassPerNode),
    );
    for backend in backends() {
        let images = bake(
            &mut session(backend),
            graph(&nodes, &outputs),
            &Options::default(),
        );
        assert!(
            (images[0].texel(3, 3).unwrap()[0] - (0..40).map(|n| n * n).sum::<i32>() as f32).abs()
                < 0.05
        );
        assert!(
            images
                .iter()
                .zip(&unfused)
                .skip(1)
                .all(|(fused, unfused)| gap(fused, unfused) < 1e-4)
        );
    }
}

#[test]
fn every_example_fits_default_limits_at_4096() {
    let mut session = Session::default();
    for file in std::fs::read_dir(repository("examples")).unwrap() {
        let compiled = session.compile(
            session.open(file.unwrap().path()).unwrap(),
            &Options::default().longer_side(4096),
        );
        let plan = compiled.plan();
        assert_eq!(
            (compiled.diagnostics(), &compiled.validate(&plan)[..]),
            (&[][..], &[][..])
        );
        assert_within_default_limits(&plan);
    }
}
