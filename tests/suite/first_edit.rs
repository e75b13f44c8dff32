//! The first edit of a graph finds images cached, and a first bake stores little for it.

use crate::command::Sandbox;
use std::sync::Arc;
use texgraph::{Backend, Config, Graph, Options, Session};
use texgraph_tests::{backends, bake, parse, repository, session, targets};

fn sandbox_with(file: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("g.ron", std::fs::read(repository(file)).unwrap());
    sandbox
}

/// The passes that a bake of `g.ron` runs, in a process of its own.
fn passes_run(sandbox: &Sandbox, flags: &str) -> u64 {
    let report = sandbox.json(&format!("bake g.ron --size 128 {flags}"));
    report["graphs"][0]["passes_run"].as_u64().unwrap()
}

fn cached_bytes(sandbox: &Sandbox) -> u64 {
    sandbox.json("cache info")["bytes"].as_u64().unwrap()
}

/// The passes that a render of every output runs.
fn render(session: &mut Session, graph: &Arc<Graph>, options: &Options) -> usize {
    let compiled = session.compile(graph.clone(), options);
    let rendered = session.render(&compiled, &targets(&compiled)).unwrap();
    rendered.stats().passes_run
}

#[test]
fn the_first_change_of_a_late_input_runs_only_the_tail_in_another_process() {
    for (file, change, output, passes) in [
        ("tests/bench/edit.ron", "Contrast=0.3", "mask", 1),
        ("examples/brick_wall.ron", "Mortar=#123456", "base_color", 2),
        ("examples/marble_tiles.ron", "Dark=#123456", "base_color", 3),
    ] {
        let sandbox = sandbox_with(file);
        assert!(passes_run(&sandbox, "-o out") > 5);
        let rerun = passes_run(&sandbox, &format!("--set {change}"));
        assert!(rerun <= passes, "{file}: {rerun} passes");

        passes_run(&sandbox, &format!("--set {change} --no-cache -o fresh"));
        let [cached, fresh] =
            ["out", "fresh"].map(|folder| sandbox.read(&format!("{folder}/g_{output}.png")));
        assert!(cached == fresh, "{file}");
    }
}

#[test]
fn an_input_is_followed_through_wires_keys_value_nodes_and_sub_graphs() {
    let routes = [
        r#"(type: "math/multiply", wires: {"a": "head", "b": "$Gain"})"#,
        r#"(type: "math/multiply", wires: {"a": "head"}, values: {"=b": "Gain * 2"})"#,
        r#"(type: "math/multiply", wires: {"a": "head", "b": "doubled"})"#,
        r#"(type: "scaled", wires: {"in": "head"}, values: {"=By": "Gain"})"#,
    ];
    for route in routes {
        let sandbox = Sandbox::new();
        let graph = format!(
            r#"Graph(
                inputs: {{"Gain": Float(default: 0.5)}},
                nodes: {{
                    "noise": (type: "noise/perlin"),
                    "head": (type: "filter/blur", wires: {{"in": "noise"}}),
                    "doubled": (type: "value", values: {{"=in": "Gain * 2"}}),
                    "tail": {route},
                }},
                outputs: {{"out": "tail"}},
                subgraphs: {{"scaled": Graph(
                    inputs: {{"in": Float(), "By": Float()}},
                    nodes: {{"n": (type: "math/multiply", wires: {{"a": "$in"}}, values: {{"=b": "By"}})}},
                    outputs: {{"out": "n"}},
                )}},
            )"#
        );
        sandbox.write("g.ron", graph);
        let passes =
            ["0.5", "0.25"].map(|gain| passes_run(&sandbox, &format!("--set Gain={gain}")));
        assert_eq!(passes, [3, 1], "{route}");
    }
}

#[test]
fn a_first_bake_of_any_example_stores_few_planes_and_a_range_of_seeds_none() {
    const PLANE_BYTES: u64 = 128 * 128 * 4;
    for file in std::fs::read_dir(repository("examples")).unwrap() {
        let file = format!("examples/{}", file.unwrap().file_name().display());
        let [one, range] = ["--seed 1", "--seed 1..1"].map(|seeds| {
            let sandbox = sandbox_with(&file);
            passes_run(&sandbox, seeds);
            let files = sandbox.list("out").into_iter();
            let written = files.map(|name| sandbox.read(&format!("out/{name}")).len() as u64);
            (cached_bytes(&sandbox) - written.sum::<u64>()) / PLANE_BYTES
        });
        assert!(one <= 10 && range == 0, "{file}: {one} and {range} planes");
    }
}

#[test]
fn a_full_cache_drops_images_that_no_edit_has_read_before_finished_files() {
    let sandbox = sandbox_with("tests/bench/edit.ron");
    let bake = |seed: u32| passes_run(&sandbox, &format!("--cache-size 1 --seed {seed}"));
    // Each bake stores an image of 64 KiB, so that sixteen would fill the cache.
    for seed in 0..20 {
        assert!(bake(seed) > 0);
    }
    assert_eq!(bake(0), 0);
    let edit = "--cache-size 1 --seed 19 --set Contrast=0.3";
    assert_eq!(passes_run(&sandbox, edit), 1);
}

/// A noise that is blurred so many times, and then scaled by a number that is no input.
fn blurs(count: usize, gain: f32) -> Arc<Graph> {
    let mut nodes = r#""n0": (type: "noise/perlin"),"#.to_owned();
    for blur in 0..count {
        let next = blur + 1;
        nodes += &format!(r#""n{next}": (type: "filter/blur", wires: {{"in": "n{blur}"}}),"#);
    }
    Arc::new(parse(&format!(
        r#"Graph(size: (64, 64), outputs: {{"out": "tail"}}, nodes: {{{nodes}
            "tail": (type: "math/multiply", wires: {{"a": "n{count}"}}, values: {{"b": {gain:?}}}),
        }})"#
    )))
}

#[test]
fn a_session_keeps_the_last_images_that_a_render_had_to_store() {
    let options = Options::default();
    for backend in backends() {
        let mut editing = Session::new(Config::default().backend(backend));
        assert_eq!(render(&mut editing, &blurs(50, 0.5), &options), 52);
        assert_eq!(render(&mut editing, &blurs(50, 0.25), &options), 1);
        assert_eq!(render(&mut editing, &blurs(51, 0.25), &options), 2);
        assert_eq!(render(&mut editing, &blurs(30, 0.25), &options), 1);
        assert!(
            bake(&mut editing, blurs(40, 0.25), &options)
                == bake(&mut session(backend), blurs(40, 0.25), &options)
        );
        // What is kept does not grow with the chain, so its start is gone.
        assert_eq!(render(&mut editing, &blurs(5, 0.25), &options), 7);
    }
}

#[test]
fn nothing_is_stored_for_an_edit_where_the_bake_itself_barely_fits() {
    let text = std::fs::read_to_string(repository("examples/marble_tiles.ron")).unwrap();
    let graph = Arc::new(parse(&text));
    let options = Options::default().longer_side(128);
    let plan = Session::default().compile(graph.clone(), &options).plan();
    let config = Config::default().backend(Backend::Cpu);
    let mut tight = Session::new(config.memory_limit(texgraph::plan::peak_memory(&plan)));
    assert_eq!(render(&mut tight, &graph, &options), plan.steps.len());
}
