//! Repeated nodes: against rounds written out by hand, and what they cost in memory and in reruns.

use std::fmt::Write;
use texgraph::plan::{Contents, TexturePlan};
use texgraph::{Backend, Code, Config, Document, Graph, Options, Session, Target};
use texgraph_tests::{Random, bake, gap, images, parse, session, targets};

/// Statements that make the next `a` and `b` from the last, with a number `k` and the round's seed.
const STEPS: &[&str] = &[
    r#"(type: "math/mix", wires: {"a": "$a", "b": "$b", "amount": "$k"})"#,
    r#"(type: "filter/blur", wires: {"in": "$a"}, values: {"=radius": "0.1 + k / 8"})"#,
    r#"(type: "filter/warp", wires: {"in": "$b", "by": "$a"})"#,
    r#"(type: "noise/perlin", wires: {"persistence": "$b"}, values: {"octaves": 2})"#,
    r#"(type: "math/add", wires: {"a": "$b", "b": "$k"}, values: {"repeat": 2})"#,
    r#"(type: "value", wires: {"in": "$b"})"#,
];

/// A graph whose `nodes` may use a sub-graph `step`, and whose outputs are those of `last`.
fn with_step(nodes: &str, last: &str, [next_a, next_b]: [&str; 2]) -> Graph {
    parse(&format!(
        r#"Graph(
            size: (24, 16),
            inputs: {{"Count": Int(), "Gain": Float(default: 1)}},
            nodes: {{
                "a": (type: "noise/perlin"),
                "b": (type: "noise/value"),
                {nodes}
            }},
            outputs: {{"a": "{last}.a", "b": "{last}.b"}},
            subgraphs: {{"step": Graph(
                inputs: {{"a": Float(), "b": Float(), "k": Float()}},
                nodes: {{"a": {next_a}, "b": {next_b}}},
                outputs: {{"a": "a", "b": "b"}},
            )}},
        )"#
    ))
}

fn repeated(steps: [&str; 2]) -> Graph {
    let node = r#""all": (
        type: "step",
        wires: {"a": "a", "b": "b", "repeat": "$Count"},
        values: {"=k": "Gain * iteration / 8", "=seed": "iteration"},
    )"#;
    with_step(node, "all", steps)
}

fn written_out(count: usize, steps: [&str; 2]) -> Graph {
    let mut nodes = r#""0": (type: "step", bypass: true, wires: {"a": "a", "b": "b"}),"#.to_owned();
    for round in 0..count {
        let next = round + 1;
        let k = round as f32 / 8.0;
        _ = write!(
            nodes,
            r#""{next}": (type: "step", wires: {{"*": "{round}"}}, values: {{"k": {k}, "seed": {round}}}),"#
        );
    }
    with_step(&nodes, &count.to_string(), steps)
}

fn rounds(count: usize) -> Options {
    Options::default().set("Count", count as i64)
}

#[test]
fn rounds_equal_a_chain_written_by_hand_and_so_does_their_flat_graph() {
    let mut fresh = session(Backend::Cpu);
    // This one has a cache, so its plans differ from one count to the next.
    let mut caching = Session::new(Config::default().backend(Backend::Cpu));
    for seed in 0..60 {
        let random = &mut Random(seed);
        let steps = [random.pick(STEPS), random.pick(STEPS)];
        for _ in 0..3 {
            let count = random.below(7);
            let expected = bake(&mut fresh, written_out(count, steps), &Options::default());

            let compiled = caching.compile(repeated(steps), &rounds(count));
            let printed = compiled.to_flat_graph().to_ron();
            assert!(!printed.contains("repeat"), "{printed}");
            let direct = images(&caching, &compiled);
            let from_flat = bake(&mut fresh, parse(&printed), &Options::default());
            for found in [direct, from_flat] {
                for (found, expected) in found.iter().zip(&expected) {
                    assert_eq!(gap(found, expected), 0.0, "{count} rounds of {steps:?}");
                }
            }
        }
    }
}

fn images_computed(plan: &TexturePlan) -> usize {
    let resources = plan.resources.iter();
    resources
        .filter(|resource| resource.contents == Contents::Computed)
        .count()
}

#[test]
fn memory_does_not_grow_with_the_count() {
    let mut session = session(Backend::Cpu);
    for next_a in STEPS {
        for next_b in STEPS {
            let graph = repeated([next_a, next_b]);
            // A blur's scratch space depends on its radius, so every round has the same.
            let plan = session.compile(graph, &rounds(400).set("Gain", 0)).plan();
            let count = images_computed(&plan);
            // Fusion may join many rounds, up to the 16 images that a pass reads and the 4 that it stores.
            assert!(count <= 16 + 4, "{count} images for {next_a} and {next_b}");
        }
    }
}

/// Each round warps by a noise of its own. Depth first, all of those would be made before any warp.
const NOISE_IN_EACH_ROUND: &str = r#"Graph(
    size: (64, 64),
    inputs: {"Count": Int(), "Gain": Float(default: 1)},
    nodes: {"all": (type: "step", wires: {"repeat": "$Count", "k": "$Gain"}, values: {"=seed": "iteration"})},
    outputs: {"out": "all"},
    subgraphs: {"step": Graph(
        inputs: {"in": Float(), "k": Float()},
        nodes: {
            "noise": (type: "noise/clouds"),
            "soft": (type: "filter/blur", wires: {"in": "noise"}, values: {"radius": 0.1}),
            "sum": (type: "math/mix", wires: {"a": "soft", "b": "$in", "amount": "$k"}),
        },
        outputs: {"out": "sum"},
    )},
)"#;

#[test]
fn work_that_no_earlier_round_feeds_waits_for_its_own_round_even_after_an_edit() {
    let graph = parse(NOISE_IN_EACH_ROUND);
    let plan = Session::default()
        .compile(graph.clone(), &rounds(300))
        .plan();
    assert!(images_computed(&plan) < 30, "{}", images_computed(&plan));

    // After the edit, each round's noise is old and feeds something new.
    let room_for_sixty_images = 60 * 64 * 64 * 4;
    let config = Config::default().backend(Backend::Cpu);
    let mut session = Session::new(config.memory_limit(room_for_sixty_images));
    for gain in [0.5, 0.6, 0.7] {
        bake(&mut session, graph.clone(), &rounds(300).set("Gain", gain));
    }
}

#[test]
fn one_more_round_reruns_one_round() {
    // Each round needs a pass or two. Only `a` is read, by way of a node that is never cached.
    let warp = r#"(type: "filter/warp", wires: {"in": "$b", "by": "$a"})"#;
    let blur = r#"(type: "filter/blur", wires: {"in": "$a"}, values: {"radius": 0.2})"#;
    let mut graph = repeated([warp, blur]);
    let last = texgraph::Node::new("color/invert").with_wire("in", "all.a");
    graph.nodes.insert("last".into(), last);
    graph.outputs = [("out".into(), "last".into())].into();

    let passes = |session: &mut Session, count| {
        let compiled = session.compile(graph.clone(), &rounds(count));
        let rendered = session.render(&compiled, &targets(&compiled)).unwrap();
        rendered.stats().passes_run
    };
    let mut session = Session::new(Config::default().backend(Backend::Cpu));
    assert!(passes(&mut session, 100) >= 200);
    for count in 101..105 {
        assert_eq!(passes(&mut session, count), 2, "{count}");
    }
}

#[test]
fn a_count_past_the_limit_adds_no_node() {
    let graph = repeated([STEPS[0], STEPS[1]]);
    let compiled = Session::default().compile(graph, &rounds(500_001));
    let [error] = compiled.diagnostics() else {
        panic!("{:?}", compiled.diagnostics());
    };
    assert_eq!((error.code(), error.node()), (Code::LIMIT, Some("all")));
    assert!(compiled.flat_node_count() <= 4);
}

#[test]
fn counts_that_are_computed_inside_are_refused_after_one_round() {
    let graph = parse(
        r#"Graph(
            nodes: {
                "land": (type: "noise/perlin"),
                "ages": (type: "filter/erosion", wires: {"in": "land"}, values: {"repeat": 10000}),
            },
            outputs: {"out": "ages"},
        )"#,
    );
    let compiled = Session::default().compile(graph, &Options::default());
    let [error] = compiled.diagnostics() else {
        panic!("{:?}", compiled.diagnostics());
    };
    assert_eq!((error.code(), error.port()), (Code::LIMIT, Some("repeat")));
    assert!(compiled.flat_node_count() < 1000);
}

#[test]
fn a_long_first_round_is_not_refused_if_a_key_or_a_constant_shortens_the_rest() {
    let graph = parse(
        r#"Graph(
            nodes: {
                "x": (type: "expr", values: {"code": "x"}),
                "by_key": (type: "count", wires: {"in": "x"}, values: {"=Count": "if iteration < 1 then 2000 else 0", "repeat": 600}),
                "by_carry": (type: "count_once", wires: {"in": "x"}, values: {"Count": 2000, "repeat": 600}),
            },
            outputs: {"by_key": "by_key", "by_carry": "by_carry"},
            subgraphs: {
                "count": Graph(
                    inputs: {"in": Float(), "Count": Int()},
                    nodes: {"up": (type: "math/add", wires: {"a": "$in", "repeat": "$Count"})},
                    outputs: {"out": "up"},
                ),
                "count_once": Graph(
                    inputs: {"in": Float(), "Count": Int()},
                    nodes: {"up": (type: "count", wires: {"in": "$in", "Count": "$Count"}), "none": (type: "math/add")},
                    outputs: {"in": "up", "Count": "none"},
                ),
            },
        )"#,
    );
    let compiled = Session::default().compile(graph, &Options::default());
    assert_eq!(compiled.diagnostics(), []);
}

#[test]
fn the_inside_of_a_repeated_node_is_its_last_round() {
    let mut session = session(Backend::Cpu);
    let compiled = session.compile(repeated([STEPS[0], STEPS[1]]), &rounds(5));
    let inside = compiled.key(&Target::node(["all", "a"]));
    assert!(inside.is_some());
    assert_eq!(inside, compiled.key(&Target::output("a")));
}

#[test]
fn edits_carry_a_count_along_or_are_refused() {
    let session = &mut Session::default();
    let text = r#"Graph(
        inputs: {"Count": Int(default: 3)},
        nodes: {
            "sum": (type: "math/add", values: {"=b": "iteration", "=repeat": "Count + 1"}),
            "again": (type: "math/add", wires: {"a": "sum"}, values: {"b": 1, "repeat": 2}),
        },
        outputs: {"out": "again"},
    )"#;
    let mut document = Document::new(session, parse(text)).unwrap();
    document
        .edit(session, |edit| {
            edit.rename_input("Count", "Steps")?;
            edit.expose("again", "repeat", "Again")?;
            edit.group(&["sum"], "group")
        })
        .unwrap();
    let options = Options::default()
        .size([1, 1])
        .set("Steps", 4)
        .set("Again", 5);
    let image = bake(session, document.graph().clone(), &options).remove(0);
    assert_eq!(image.texel(0, 0).unwrap()[0], 15.0);

    // No output reads the group now, so no comparison of images could refuse these.
    let refusal = document.edit(session, |edit| {
        edit.remove_node("again")?;
        edit.set_value("group", "repeat", 2)?;
        edit.ungroup("group")
    });
    assert!(refusal.unwrap_err().message().contains("`repeat`"));
    let refusal = document.edit(session, |edit| {
        edit.enter(Some("group"))?
            .rename_input("Steps", "iteration")
    });
    assert!(refusal.unwrap_err().message().contains("would hide"));
}
