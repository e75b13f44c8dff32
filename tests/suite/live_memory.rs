//! A plan's memory follows the width of the work, and not the number of layers or outputs.

use texgraph::plan::peak_memory;
use texgraph::{Backend, Graph, Options, Session};
use texgraph_tests::{Random, bake, parse, session, write_layers};

const SIDE: u32 = 32;

/// The most planes that a bake of every output holds at once, with its scratch space.
fn peak_planes(graph: impl Into<std::sync::Arc<Graph>>) -> u64 {
    const LARGE: u32 = 1024;
    let compiled = Session::default().compile(graph, &Options::default().longer_side(LARGE));
    assert_eq!(compiled.diagnostics(), []);
    peak_memory(&compiled.plan()) / u64::from(LARGE * LARGE * 4)
}

#[test]
fn forty_layered_examples_take_at_most_twice_the_memory_of_four() {
    let folder = tempfile::tempdir().unwrap();
    let [few, many] = [4, 40].map(|count| {
        let file = write_layers(folder.path(), count);
        peak_planes(Session::default().open(file).unwrap())
    });
    assert!(many <= 2 * few, "{many} planes against {few}");
}

/// How the chains of a [`stack`] are wired.
#[derive(Clone, Copy, Debug)]
struct Wiring {
    /// Whether each mix has the layers below on its second input, and not on its first.
    is_upside_down: bool,
    /// Whether every layer also reads one image that they all share.
    shares_an_image: bool,
    /// Whether the chains end in one output.
    is_joined: bool,
}

/// Three chains of mixes, each of which reads every layer's stored height.
fn stack(layers: usize, wiring: Wiring) -> Graph {
    let mut nodes = r#""grain": (type: "noise/white"),"#.to_owned();
    for n in 0..layers {
        let height = format!("height{n}");
        let other = if wiring.shares_an_image {
            "grain"
        } else {
            &height
        };
        nodes += &format!(
            r#""noise{n}": (type: "noise/perlin", values: {{"seed": {n}}}),
            "{height}": (type: "filter/blur", wires: {{"in": "noise{n}"}}),"#
        );
        for (chain, code) in [("a", "h * g"), ("b", "h + g"), ("c", "h * h - g")] {
            nodes += &format!(
                r#""own_{chain}{n}": (type: "expr", wires: {{"h": "{height}", "g": "{other}"}}, values: {{"code": "{code}"}}),"#
            );
            let own = format!("own_{chain}{n}");
            let below = n
                .checked_sub(1)
                .map_or(own.clone(), |n| format!("{chain}{n}"));
            let [first, second] = if wiring.is_upside_down {
                [own, below]
            } else {
                [below, own]
            };
            nodes += &format!(
                r#""{chain}{n}": (type: "math/mix", wires: {{"a": "{first}", "b": "{second}"}}),"#
            );
        }
    }
    let top = layers - 1;
    let ends = format!(r#""a": "a{top}", "b": "b{top}", "c": "c{top}""#);
    nodes +=
        &format!(r#""all": (type: "expr", wires: {{{ends}}}, values: {{"code": "a * b + c"}}),"#);
    let outputs = if wiring.is_joined {
        r#""out": "all""#
    } else {
        &ends
    };
    parse(&format!(
        "Graph(nodes: {{{nodes}}}, outputs: {{{outputs}}})"
    ))
}

#[test]
fn memory_stops_growing_with_the_layers_however_they_are_wired() {
    for bits in 0..8 {
        let wiring = Wiring {
            is_upside_down: bits & 1 != 0,
            shares_an_image: bits & 2 != 0,
            is_joined: bits & 4 != 0,
        };
        let [some, many] = [50, 200].map(|layers| peak_planes(stack(layers, wiring)));
        assert!(many == some && many < 25, "{wiring:?}: {some}, {many}");
    }
}

/// Chains that take in one new noise after another, with random extra wires among recent nodes.
fn random_layers(random: &mut Random) -> (Graph, usize) {
    let chains = 2 + random.below(4);
    let mut nodes = String::new();
    let mut names: Vec<String> = Vec::new();
    let mut ends = Vec::new();
    for n in 0..4 + random.below(12) {
        let source = random.pick(&["noise/perlin", "noise/voronoi", "pattern/bricks"]);
        let filter = random.pick(&["filter/blur", "space/transform", "color/invert"]);
        nodes += &format!(
            r#""s{n}": (type: "{source}", values: {{"seed": {n}}}),
            "f{n}": (type: "{filter}", wires: {{"in": "s{n}"}}),"#
        );
        names.extend([format!("s{n}"), format!("f{n}")]);
        ends.resize(chains, "f0".to_owned());
        for (chain, end) in ends.iter_mut().enumerate() {
            let recent = random.pick(&names[names.len().saturating_sub(4)..]);
            let name = format!("c{n}_{chain}");
            nodes += &format!(
                r#""{name}": (type: "expr", wires: {{"a": "{end}", "b": "f{n}", "c": "{recent}"}},
                    values: {{"code": "a * 0.7 + b * c * k", "k": 0.{chain}5}}),"#
            );
            if random.below(4) == 0 {
                names.push(name.clone());
            }
            *end = name;
        }
    }
    let outputs = ends.iter().enumerate();
    let outputs: String = outputs
        .map(|(chain, end)| format!(r#""o{chain}": "{end}","#))
        .collect();
    let text = format!("Graph(nodes: {{{nodes}}}, outputs: {{{outputs}}})");
    (parse(&text), chains)
}

#[test]
fn outputs_that_are_made_together_have_the_bits_that_each_has_alone() {
    let random = &mut Random(16);
    let mut session = session(Backend::Cpu);
    let options = Options::default().longer_side(SIDE);
    for case in 0..30 {
        let (graph, chains) = random_layers(random);
        let together = bake(&mut session, graph.clone(), &options);
        for (chain, image) in together.iter().enumerate().take(chains) {
            let only = options.clone().output(format!("o{chain}").as_str());
            let alone = bake(&mut session, graph.clone(), &only);
            assert!(*image == alone[0], "case {case}, output {chain}");
        }
    }
}

#[test]
fn an_edit_to_the_top_of_many_layers_runs_only_the_top_and_gives_the_same_bits() {
    let folder = tempfile::tempdir().unwrap();
    let file = write_layers(folder.path(), 10);
    let text = std::fs::read_to_string(&file).unwrap();
    let (rest, top) = text.split_at(text.rfind(r#""by_height": 1"#).unwrap());
    let options = Options::default().longer_side(SIDE);
    let mut editing = Session::default();
    let mut passes = Vec::new();
    for share in ["0.9", "0.8", "0.7"] {
        std::fs::write(&file, rest.to_owned() + &top.replacen('1', share, 1)).unwrap();
        let graph = editing.open(&file).unwrap();
        let compiled = editing.compile(graph.clone(), &options);
        let targets = texgraph_tests::targets(&compiled);
        let rendered = editing.render(&compiled, &targets).unwrap();
        passes.push(rendered.stats().passes_run);
        let fresh = bake(&mut session(Backend::Cpu), graph, &options);
        assert!((0..5).all(|target| rendered.image(target).unwrap() == fresh[target]));
    }
    // Five maps are more than one pass may store.
    assert!(passes[0] > 50 && passes[2] <= 2, "{passes:?}");
}
