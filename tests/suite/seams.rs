//! The search for seams names the right nodes, and no others.

use crate::command::{Sandbox, report};
use crate::library_subject::walk;
use serde_json::json;
use texgraph::preview::encode_srgb_png;
use texgraph::{Backend, Code, Config, Options, Progress, Seam, Session, json::Service};
use texgraph_tests::{bake, parse, session};

const CORPUS: &str = include_str!("seams_corpus.txt");

/// The types that the corpus has besides the shipped ones.
const TYPES: &str = r#"
    kernels: {"uneven": Kernel(
        outputs: {"out": Float()},
        body: "out = perlin_noise(uv * 4.5, vec2f(4.0), seed);",
    )},
    subgraphs: {"askew": Graph(
        inputs: {"in": Float(), "angle": Float(default: 17), "offset": Vec2()},
        nodes: {"inner": (type: "space/transform", wires: {"in": "$in", "rotation": "$angle", "offset": "$offset"})},
        outputs: {"out": "inner"},
    )},
"#;

/// The name, side and formula of each of the corpus's pictures. `n` is a noise that tiles, and `w` is
/// white noise.
const PICTURES: [(&str, u32, &str); 5] = [
    (
        "photo",
        600,
        "0.5 * perlin(x * 6.3, y * 6.3) + 0.4 * perlin(x * 21.7, y * 21.7) + 0.1 * w",
    ),
    ("grain", 256, "0.8 * w + 0.15 * x"),
    ("tiny", 16, "y"),
    ("tiling", 400, "0.9 * n + 0.1 * w"),
    (
        "tiles",
        128,
        "perlin(floor(x * 4) * 7.31 + 0.4, floor(y * 4) * 7.31 + 0.4)",
    ),
];

/// The shipped types that do not tile at their defaults, given inputs that do.
const DO_NOT_TILE: &[(&str, &str)] = &[
    ("filter/radial_blur", "node:xy"),
    ("mesh/pad", "node:xy"),
    ("source/angular_gradient", "node:xy"),
    ("source/linear_gradient", "node:x"),
    ("source/uv", "node:xy"),
    ("space/crop", "node:xy"),
    ("space/polar", "node:xy"),
    ("trim_sheet", "node/strip:y"),
];

const TURNED: &str = r#"Graph(
    nodes: {
        "noise": (type: "noise/perlin"),
        "turned": (type: "space/transform", wires: {"in": "noise"}, values: {"rotation": 30}),
        "ramp": (type: "expr", values: {"code": "y"}),
    },
    outputs: {"height": "turned", "roughness": "ramp", "metallic": "noise"},
)"#;

/// Seams as the corpus writes them.
fn labels(seams: &[Seam]) -> String {
    let label = |seam: &Seam| {
        let path = seam.diagnostic.path().iter().map(|id| id.as_str());
        let axes = seam.axes.to_string().replace(" and ", "");
        format!("{}:{axes}", path.collect::<Vec<_>>().join("/"))
    };
    let mut labels: Vec<String> = seams.iter().map(label).collect();
    labels.sort();
    labels.join(" ")
}

fn find(text: &str, options: &Options) -> Vec<Seam> {
    let found = session(Backend::Cpu).find_seams(parse(text), options, &Progress::default());
    found.unwrap()
}

fn write_pictures(sandbox: &Sandbox) {
    for (name, side, code) in PICTURES {
        let graph = parse(&format!(
            r#"Graph(
                nodes: {{
                    "n": (type: "noise/clouds"),
                    "w": (type: "noise/white"),
                    "o": (type: "expr", wires: {{"n": "n", "w": "w"}}, values: {{"code": "{code} + 0 * (n + w)"}}),
                }},
                outputs: {{"out": "o"}},
            )"#
        ));
        let options = Options::default().size([side; 2]);
        let images = bake(&mut session(Backend::Cpu), graph, &options);
        sandbox.write(&format!("{name}.png"), encode_srgb_png(&images[0]));
    }
}

/// `TEXGRAPH_SEEDS=10` tries more seeds than one.
fn seeds() -> std::ops::Range<i64> {
    0..std::env::var("TEXGRAPH_SEEDS").map_or(1, |count| count.parse().unwrap())
}

#[test]
fn the_corpus_gets_its_labels() {
    let sandbox = Sandbox::new();
    write_pictures(&sandbox);
    let mut session = session(Backend::Cpu);
    let corpus = CORPUS.replace("\r\n", "\n");
    let mut entries = corpus.split("\n# ").skip(1);
    let (_, shared) = entries.next().unwrap().split_once('\n').unwrap();

    let mut count = 0;
    let mut wrong = Vec::new();
    for entry in entries {
        let (heading, nodes) = entry.split_once('\n').unwrap();
        let (title, expected) = heading.split_once("=>").unwrap();
        let mut expected: Vec<&str> = expected.split_whitespace().collect();
        expected.sort_unstable();
        let text = format!(
            r#"Graph(nodes: {{{shared}{NL}{nodes}{NL}}}, outputs: {{"out": "o"}}, {TYPES})"#,
            NL = '\n'
        );
        sandbox.write("graph.ron", text);
        let graph = session.open(sandbox.path("graph.ron")).unwrap();
        let compiled = session.compile(graph.clone(), &Options::default());
        assert!(
            !compiled.has_errors(),
            "{title}: {}",
            compiled.diagnostics()[0]
        );

        for seed in seeds() {
            let options = Options::default().seed(seed);
            let seams = session.find_seams(graph.clone(), &options, &Progress::default());
            let found = labels(&seams.unwrap());
            if found != expected.join(" ") {
                wrong.push(format!(
                    "{title}at seed {seed}: [{found}], not {expected:?}"
                ));
            }
        }
        count += 1;
    }
    assert!(wrong.is_empty(), "of {count}:\n{}", wrong.join("\n"));
    assert!(count >= 100);
}

#[test]
fn shipped_nodes_and_examples_have_only_the_seams_that_they_should() {
    walk(|session, subject| {
        let listed = DO_NOT_TILE.iter().find(|(name, _)| *name == subject.name);
        let expected = listed.map_or("", |(_, labels)| labels);
        for seed in seeds() {
            let (graph, options) = subject.graph(session, [256; 2], Options::default().seed(seed));
            let seams = session.find_seams(graph, &options, &Progress::default());
            let found = labels(&seams.map_err(|error| error.to_string())?);
            if found != expected {
                return Err(format!("at seed {seed}: [{found}], not [{expected}]"));
            }
        }
        Ok(())
    });
}

#[test]
fn a_warning_names_the_outputs_the_axis_and_the_port() {
    let seams = find(TURNED, &Options::default());
    let [turned, ramp] = [0, 1].map(|position| &seams[position].diagnostic);
    assert_eq!((turned.code(), turned.is_error()), (Code::SEAM, false));
    assert_eq!(
        turned.message(),
        "a seam shows in `height`: `turned` does not tile along x and y"
    );
    assert_eq!(turned.port(), Some("rotation"));
    assert!(turned.help().unwrap().contains("space/safe_transform"));
    assert_eq!(
        ramp.message(),
        "a seam shows in `roughness`: `ramp` does not tile along y"
    );
}

#[test]
fn only_the_outputs_that_are_asked_for_count() {
    let of = |output| labels(&find(TURNED, &Options::default().output(output)));
    assert_eq!([of("roughness"), of("metallic")], ["ramp:y", ""]);
}

#[test]
fn a_quarter_turn_tiles_only_on_a_square() {
    let quarter = TURNED.replace("30", "90");
    let at = |size| {
        labels(&find(
            &quarter,
            &Options::default().output("height").size(size),
        ))
    };
    assert_eq!([at([8, 8]), at([1000, 1000])], ["", ""]);
    // The height of the image is then half of a period.
    assert_eq!(at([2048, 1024]), "turned:y");
}

#[test]
fn a_graph_that_says_it_does_not_tile_has_no_seams() {
    for edges in ["Clamp", "Clear"] {
        let text = TURNED.replace("Graph(", &format!("Graph(edges: {edges},"));
        assert_eq!(find(&text, &Options::default()), []);
    }
}

#[test]
fn a_broken_node_hides_only_its_own_outputs() {
    let broken = TURNED.replace("noise/perlin", "absent");
    assert_eq!(labels(&find(&broken, &Options::default())), "ramp:y");
}

#[test]
fn a_cancelled_search_does_not_pass_for_a_clean_one() {
    let progress = Progress::default();
    progress.cancel();
    let found = Session::default().find_seams(parse(TURNED), &Options::default(), &progress);
    assert_eq!(found.unwrap_err().code(), Code::CANCELLED);
}

#[test]
fn the_command_line_searches_only_when_it_is_asked_to() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ron", TURNED);
    assert_eq!(sandbox.json("check a.ron")["diagnostics"], json!([]));

    let found = sandbox.json("check a.ron --seams --output roughness");
    let seam = json!({"node": "ramp", "path": ["ramp"], "axes": ["y"], "outputs": ["roughness"]});
    assert_eq!(found["graphs"][0]["seams"], json!([seam]));
    let warning = &found["diagnostics"][0];
    assert_eq!(
        [&warning["code"], &warning["severity"]],
        ["seam", "warning"]
    );
    assert_eq!(warning["line"], 5);

    let (status, _) = report(&sandbox.run("check a.ron --seams --deny-warnings --json"));
    assert_eq!(status, 1);
}

#[test]
fn a_supplied_picture_is_blamed_by_its_input() {
    let sandbox = Sandbox::new();
    write_pictures(&sandbox);
    sandbox.write(
        "a.ron",
        r#"Graph(inputs: {"Scan": Color()}, outputs: {"base_color": "$Scan"})"#,
    );
    let found = sandbox.json("check a.ron --seams --input Scan=photo.png");
    let message = found["diagnostics"][0]["message"].as_str().unwrap();
    assert!(
        message.contains("the picture for the input `Scan`"),
        "{message}"
    );
}

#[test]
fn the_json_form_finds_them_too() {
    let mut service = Service::new("{}", Config::default()).unwrap();
    let mut call = |text: &str| {
        let arguments = json!({"graph": {"text": text}}).to_string();
        service.call("seams", &arguments, &[], &Progress::default())
    };
    let reply = call(TURNED).unwrap().json;
    assert_eq!(reply["seams"][0]["axes"], json!(["x", "y"]));
    assert_eq!(reply["diagnostics"][1]["node"], "ramp");
    assert!(call(&TURNED.replace("noise/perlin", "absent")).is_err());
}
