//! The project file: `texgraph build`, and what other commands take from the project above a graph.

use crate::command::{Sandbox, report};
use crate::watching::Watching;
use serde_json::{Value, json};
use std::process::Output;
use std::time::SystemTime;
use texgraph::json::Service;
use texgraph::{Config, DiskFiles, Files, Progress};

/// Its outputs are just its inputs, so what a file must hold is plain.
const SLAB: &str = r#"Graph(
    size: (8, 4),
    inputs: {"Rough": Float(default: 0.8), "Lift": Float(default: 0.4)},
    variants: {"dry": {}, "worn": {"Rough": 0.6, "Lift": 0.2}},
    outputs: {"roughness": "$Rough", "height": "$Lift"},
)"#;
/// Needs a library's type and a token.
const TINTED: &str = r#"Graph(
    size: 2,
    nodes: {"n": (type: "studio/level", values: {"@Level": "wear"})},
    outputs: {"mask": "n"},
)"#;

fn level(code: &str) -> String {
    format!(
        r#"Graph(
            inputs: {{"Level": Float()}},
            nodes: {{"n": (type: "expr", wires: {{"k": "$Level"}}, values: {{"code": "{code}"}})}},
            outputs: {{"out": "n"}},
        )"#
    )
}

fn project(bakes: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("slab.ron", SLAB);
    sandbox.write("texgraph.ron", format!("Project(bakes: [\n{bakes}])"));
    sandbox
}

/// A project in `game`, whose graph `game/art/g.ron` comes to 0.25.
fn game() -> Sandbox {
    let sandbox = Sandbox::new();
    let text =
        r#"Project(libraries: ["nodes"], tokens: "tokens.ron", bakes: [(graph: "art/g.ron")])"#;
    sandbox.write("game/texgraph.ron", text);
    sandbox.write("game/tokens.ron", r#"{"wear": 0.5}"#);
    sandbox.write("game/nodes/studio/level.ron", level("k / 2"));
    sandbox.write("game/art/g.ron", TINTED);
    sandbox
}

fn run_in(sandbox: &Sandbox, folder: &str, line: &str) -> Output {
    let mut command = sandbox.command(&line.split(' ').collect::<Vec<_>>());
    command.current_dir(sandbox.path(folder)).output().unwrap()
}

fn mean(sampled: &Value) -> &Value {
    &sampled["outputs"]["mask"]["mean"][0]
}

/// A PNG's size, and the first channel of its first texel in hundredths.
fn first_texel(sandbox: &Sandbox, name: &str) -> ([u32; 2], u32) {
    let decoder = png::Decoder::new(std::io::Cursor::new(sandbox.read(name)));
    let mut reader = decoder.read_info().unwrap();
    let mut texels = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut texels).unwrap();
    let hundredths = (f32::from(texels[0]) / 2.55).round() as u32;
    ([frame.width, frame.height], hundredths)
}

fn times_of_change(sandbox: &Sandbox, folder: &str) -> Vec<SystemTime> {
    let folder = sandbox.path(folder);
    let files = DiskFiles.list(&folder).unwrap().into_iter();
    let time = |file| folder.join(file).metadata().unwrap().modified().unwrap();
    files.map(time).collect()
}

#[test]
fn every_variant_size_and_seed_gets_files_of_its_own() {
    let sandbox = project(
        r#"(graph: "slab.ron", sizes: [16, (2, 6)], variants: ["dry", "worn"], outputs: ["roughness"]),
           (graph: "slab.ron", name: "rock", out: "a/b", seeds: [7, "1..2"], outputs: ["height"], format: exr),
           (graph: "slab.ron", out: "one", sizes: [4], variants: ["worn"])"#,
    );
    sandbox.json("build");
    assert_eq!(sandbox.list("out").len(), 4);
    for (name, expected) in [
        ("out/slab_dry_16_roughness.png", ([16, 8], 80)),
        ("out/slab_dry_2x6_roughness.png", ([2, 6], 80)),
        ("out/slab_worn_16_roughness.png", ([16, 8], 60)),
        ("out/slab_worn_2x6_roughness.png", ([2, 6], 60)),
        ("one/slab_height.png", ([4, 2], 20)),
    ] {
        assert_eq!(first_texel(&sandbox, name), expected, "{name}");
    }
    let seeds = [1, 2, 7].map(|seed| format!("rock_{seed}_height.exr"));
    assert_eq!(sandbox.list("a/b"), seeds);
}

#[test]
fn a_bakes_values_lie_over_the_graphs_variant_of_the_same_name() {
    let sandbox = project(
        r#"(graph: "slab.ron", variants: {"worn": {"Rough": 0}, "wet": {"Lift": 1}}),
           (graph: "slab.ron", name: "set", set: {"Rough": 1}, variants: {"worn": {}, "wet": {"Rough": 0}})"#,
    );
    sandbox.json("build");
    for (stem, expected) in [
        ("slab_worn", [0, 20]),
        ("slab_wet", [80, 100]),
        ("set_worn", [100, 20]),
        ("set_wet", [0, 40]),
    ] {
        let value = |map| first_texel(&sandbox, &format!("out/{stem}_{map}.png")).1;
        assert_eq!(["roughness", "height"].map(value), expected, "{stem}");
    }
}

#[test]
fn bake_tells_several_variants_apart_by_name() {
    let sandbox = project("");
    let baked =
        sandbox.json("bake slab.ron --variant dry --variant worn --seed 3..3 --output height");
    assert_eq!(baked["graphs"][1]["variant"], "worn");
    assert_eq!(first_texel(&sandbox, "out/slab_dry_3_height.png").1, 40);
    assert_eq!(first_texel(&sandbox, "out/slab_worn_3_height.png").1, 20);
    let error = sandbox.error("sample slab.ron --variant dry --variant worn");
    assert_eq!(error["code"], "out-of-range");
}

#[test]
fn a_second_build_computes_and_touches_nothing() {
    let sandbox = game();
    sandbox.json("build game --depfile game/out/all.d");
    let before = times_of_change(&sandbox, "game/out");
    let again = sandbox.json("build game --depfile game/out/all.d");
    assert_eq!(again["graphs"][0]["passes_run"], 0);
    assert_eq!(again["graphs"][0]["outputs"][0]["written"], false);
    assert_eq!(times_of_change(&sandbox, "game/out"), before);

    let depfile = String::from_utf8(sandbox.read("game/out/all.d")).unwrap();
    assert!(depfile.starts_with("game/out/g_mask.png: "), "{depfile}");
    for file in [
        "texgraph.ron",
        "tokens.ron",
        "art/g.ron",
        "nodes/studio/level.ron",
    ] {
        assert!(depfile.contains(&format!("\ngame/{file}:\n")), "{depfile}");
    }
}

#[test]
fn paths_are_relative_to_the_project_wherever_the_command_runs() {
    let sandbox = game();
    sandbox
        .write("slab.ron", SLAB)
        .json("bake slab.ron -o game/scans");
    sandbox.write(
        "game/art/copy.ron",
        r#"Graph(
            size: 2,
            inputs: {"Scan": Float(), "File": Text()},
            nodes: {"p": (type: "source/bitmap", wires: {"file": "$File"}, values: {"space": "linear"})},
            outputs: {"height": "$Scan", "roughness": "p.grey"},
        )"#,
    );
    sandbox.write(
        "game/texgraph.ron",
        r#"Project(bakes: [(
            graph: "art\\copy.ron",
            pictures: {"Scan": "scans/slab_roughness.png"},
            set: {"File": "scans/slab_height.png"},
        )])"#,
    );
    for (folder, line) in [
        ("", "build game/texgraph.ron"),
        ("game", "build"),
        ("game/art", "build"),
        ("game/art", "build .."),
    ] {
        let output = run_in(&sandbox, folder, line);
        assert!(output.status.success(), "{line}: {output:?}");
        assert_eq!(first_texel(&sandbox, "game/out/copy_height.png").1, 80);
        assert_eq!(first_texel(&sandbox, "game/out/copy_roughness.png").1, 40);
        std::fs::remove_dir_all(sandbox.path("game/out")).unwrap();
    }
}

#[test]
fn a_project_reads_the_same_however_it_was_saved() {
    let text = "// Maps.\n#![enable(implicit_some)]\nProject(\n  tokens: {\"wear\": 1},\n  libraries: [\"nodes\"],\n)\n";
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let wide = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let unnamed = text.replace("Project", "").into_bytes();
    let sandbox = game();
    for bytes in [marked.into_bytes(), wide, unnamed] {
        sandbox.write("game/texgraph.ron", bytes);
        assert_eq!(mean(&sandbox.json("sample game/art/g.ron")), 0.5);
    }
}

#[test]
fn each_mistake_is_shown_where_it_is_written() {
    // The last word is where the error must point.
    for (bake, code, help, place) in [
        (
            r#"(graph: "slab.ron", szies: [4])"#,
            "unknown-field",
            "`sizes`",
            "szies",
        ),
        (
            r#"(grpah: "slab.ron")"#,
            "unknown-field",
            "`graph`",
            "grpah",
        ),
        (r#"(out: "maps")"#, "syntax", "", "(out"),
        (r#""slab.ron""#, "syntax", "", r#""slab"#),
        (r#"(graph: "slub.ron")"#, "io", "", r#""slub"#),
        (r#"(graph: "slab.ron", sizes: [4, 0])"#, "limit", "", "0]"),
        (
            r#"(graph: "slab.ron", sizes: [4, 4])"#,
            "duplicate",
            "",
            "4]",
        ),
        (
            r#"(graph: "slab.ron", seeds: "8..1")"#,
            "syntax",
            "",
            r#""8"#,
        ),
        (
            r#"(graph: "slab.ron", seeds: "0..9000000000")"#,
            "limit",
            "",
            r#""slab"#,
        ),
        (
            r#"(graph: "slab.ron", format: "pgn")"#,
            "unsupported",
            "`png`",
            r#""pgn"#,
        ),
        (
            r#"(graph: "slab.ron", preset: "unrael")"#,
            "unknown-preset",
            "`unreal`",
            r#""unr"#,
        ),
        (
            r#"(graph: "slab.ron", variants: ["wet"])"#,
            "unknown-variant",
            "`worn`",
            r#""wet"#,
        ),
        (
            r#"(graph: "slab.ron", variants: {"a": {"Ruogh": 1}})"#,
            "unknown-port",
            "`Rough`",
            r#""Ru"#,
        ),
        (
            r#"(graph: "slab.ron", set: {"Rough": (1, 2)})"#,
            "wrong-kind",
            "",
            "(1,",
        ),
        (
            r#"(graph: "slab.ron", outputs: ["hieght"])"#,
            "unknown-output",
            "`height`",
            r#""slab"#,
        ),
    ] {
        let sandbox = project(bake);
        for command in ["build", "check texgraph.ron"] {
            let error = sandbox.error(command);
            let found = ["code", "file", "line", "column"].map(|field| error[field].clone());
            let column = bake.find(place).unwrap() + 1;
            assert_eq!(
                json!(found),
                json!([code, "texgraph.ron", 2, column]),
                "{error}"
            );
            assert!(error["help"].to_string().contains(help), "{error}");
        }
        assert_eq!(sandbox.list("out"), [""; 0]);
    }
}

#[test]
fn a_broken_graph_does_not_stop_the_others() {
    let sandbox = project(r#"(graph: "broken.ron"), (graph: "absent.ron"), (graph: "slab.ron")"#);
    sandbox.write("broken.ron", "Graph(");
    let (status, built) = report(&sandbox.run("build --json"));
    assert_eq!(status, 1);
    assert_eq!(built["diagnostics"].as_array().unwrap().len(), 2);
    assert_eq!(built["graphs"].as_array().unwrap().len(), 3);
    assert_eq!(
        sandbox.list("out"),
        ["slab_height.png", "slab_roughness.png"]
    );
}

#[test]
fn nothing_is_written_if_two_bakes_share_a_path_or_one_would_replace_an_input() {
    let sandbox = project(
        r#"(graph: "slab.ron", out: "fine"),
           (graph: "slab.ron"),
           (graph: "slab.ron", out: "x/../out", name: "Slab"),
           (graph: "slab.ron", out: "later")"#,
    );
    for command in ["build", "check texgraph.ron"] {
        let error = sandbox.error(command);
        assert_eq!(
            (&error["code"], &error["line"]),
            (&json!("same-path"), &json!(4))
        );
    }
    assert_eq!(sandbox.list("fine"), [""; 0]);

    let sandbox = project(
        r#"(graph: "slab.ron", set: {"Lift": 1}),
           (graph: "slab.ron", name: "copy", pictures: {"Rough": "out/slab_height.png"})"#,
    );
    sandbox.json("bake slab.ron");
    assert_eq!(sandbox.error("build")["code"], "same-path");
    assert_eq!(first_texel(&sandbox, "out/slab_height.png").1, 40);
    assert_eq!(sandbox.list("out").len(), 2);

    let text = r#"Project(bakes: [
        (graph: "slab.ron", out: "fine"),
        (graph: "slab.ron", pictures: {"Rough": "out/slab_height.png"}),
    ])"#;
    sandbox.write("texgraph.ron", text);
    assert_eq!(sandbox.error("build")["code"], "same-path");
    assert_eq!(sandbox.list("fine"), [""; 0]);

    let document = r#"<materialx version="1.39"><constant name="c" type="float"/>
        <output name="height" type="float" nodename="c"/></materialx>"#;
    sandbox.write("a.mtlx", document);
    let error = sandbox.error("import a.mtlx -o texgraph.ron");
    assert!(
        error["message"]
            .to_string()
            .contains("over the project file")
    );
}

#[test]
fn only_the_bakes_that_are_named_are_made() {
    let sandbox = project(
        r#"(graph: "slab.ron", name: "floor_a"), (graph: "slab.ron", name: "floor_b"), (graph: "absent.ron")"#,
    );
    for (filter, count) in [
        ("floor_b", 1),
        ("floor_*", 2),
        ("slab", 2),
        ("*_a --only *_b", 2),
    ] {
        let built = sandbox.json(&format!("build --only {filter}"));
        assert_eq!(built["graphs"].as_array().unwrap().len(), count, "{filter}");
    }
    assert_eq!(
        sandbox.error("build --only flor_a")["help"],
        "did you mean `floor_a`?"
    );
    assert!(
        sandbox.error("build floor_a")["help"]
            .to_string()
            .contains("--only")
    );
}

#[test]
fn commands_take_the_project_above_their_graph_and_flags_lie_over_it() {
    let sandbox = game();
    for command in ["bake", "check", "info", "flatten", "compile", "preview"] {
        sandbox.json(&format!("{command} game/art/g.ron"));
    }
    let (_, from_inside) = report(&run_in(&sandbox, "game/art", "sample g.ron --json"));
    assert_eq!(mean(&from_inside), 0.25);
    assert!(
        run_in(&sandbox, "game/art", "nodes studio/level")
            .status
            .success()
    );

    sandbox.write("other.ron", r#"{"unrelated": 0}"#);
    sandbox.write("mine.ron", r#"{"wear": 1}"#);
    sandbox.write("mine/studio/level.ron", level("k / 4"));
    for (flags, expected, warnings) in [
        ("--tokens other.ron", 0.25, 0),
        ("--tokens mine.ron", 0.5, 0),
        ("--lib mine", 0.125, 1),
        ("--lib game/art/../nodes --lib game/art", 0.25, 0),
    ] {
        let sampled = sandbox.json(&format!("sample game/art/g.ron {flags}"));
        assert_eq!(mean(&sampled), expected, "{flags}");
        assert_eq!(sampled["diagnostics"].as_array().unwrap().len(), warnings);
    }
    let error = sandbox.error("sample game/art/g.ron --no-project");
    assert_eq!(error["code"], "unknown-type");
}

#[test]
fn the_graphs_of_a_batch_each_have_their_own_project() {
    let sandbox = game();
    let text = r#"Project(libraries: ["../nodes"], tokens: {"wear": 2})"#;
    sandbox.write("game/mod/texgraph.ron", text);
    sandbox.write("game/mod/h.ron", TINTED);
    sandbox.write("broken/texgraph.ron", "Project(");
    sandbox.write("broken/slab.ron", SLAB);
    sandbox.write("loose.ron", TINTED);
    let line = "bake game/art/g.ron game/mod/h.ron broken/slab.ron loose.ron --seed 1..2 --json";
    let (_, baked) = report(&sandbox.run(line));
    let errors = baked["diagnostics"].as_array().unwrap().iter();
    let codes: Vec<&Value> = errors.map(|error| &error["code"]).collect();
    assert_eq!(codes, ["syntax", "unknown-type"]);
    assert_eq!(sandbox.list("out").len(), 4);
    assert_eq!(first_texel(&sandbox, "out/g_2_mask.png").1, 25);
    assert_eq!(first_texel(&sandbox, "out/h_2_mask.png").1, 100);
}

#[test]
fn a_file_that_only_has_a_projects_name_is_passed_over() {
    let sandbox = game();
    let unnamed = SLAB.replace("Graph", "");
    for text in [SLAB, &unnamed, "Graph(oops", "", r#"{"tokens": 1}"#] {
        sandbox.write("game/art/texgraph.ron", text);
        assert_eq!(mean(&sandbox.json("sample game/art/g.ron")), 0.25, "{text}");
    }
    sandbox.write("texgraph.ron", SLAB);
    sandbox.json("check texgraph.ron");
    sandbox.json("bake texgraph.ron");
    assert_eq!(first_texel(&sandbox, "out/texgraph_height.png").1, 40);

    let help = |line| sandbox.error(line)["help"].to_string();
    assert!(help("build texgraph.ron").contains("texgraph bake"));
    assert!(help("bake game/texgraph.ron").contains("texgraph build"));
}

#[test]
fn a_watch_follows_the_project_file_and_keeps_the_last_good_files() {
    let sandbox = game();
    let watch = Watching::start(&sandbox, "build game");
    assert_eq!(watch.next_code(), None);

    sandbox.save_by_rename("game/texgraph.ron", "Project(");
    assert_eq!(watch.next_code().as_deref(), Some("syntax"));
    assert_eq!(first_texel(&sandbox, "game/out/g_mask.png").1, 25);

    let text =
        r#"Project(libraries: ["nodes"], tokens: {"wear": 2}, bakes: [(graph: "art/g.ron")])"#;
    sandbox.save_by_rename("game/texgraph.ron", text);
    assert_eq!(watch.next_code(), None);
    assert_eq!(first_texel(&sandbox, "game/out/g_mask.png").1, 100);
}

#[test]
fn a_watch_sees_a_nearer_project_appear() {
    let sandbox = game();
    let watch = Watching::start(&sandbox, "bake game/art/g.ron");
    assert_eq!(watch.next_code(), None);
    sandbox.save_by_rename("game/art/texgraph.ron", "Project()");
    assert_eq!(watch.next_code().as_deref(), Some("unknown-type"));
}

fn with_preset(entries: &str, bakes: &str) -> Sandbox {
    let sandbox = project("");
    let text = format!("Project(bakes: [{bakes}], presets: {{\"studio\": {{{entries}}}}})");
    sandbox.write("texgraph.ron", text);
    sandbox
}

#[test]
fn a_projects_preset_names_the_files_of_builds_and_of_bakes() {
    let sandbox = with_preset(
        r#""{size}/T_{name}_{variant}.png": (texel: "1 - roughness")"#,
        r#"(graph: "slab.ron", preset: "studio", sizes: [4, 2], variants: {"dry": {}, "wet": {"Rough": 0}})"#,
    );
    sandbox.json("build");
    sandbox.json("bake slab.ron --preset studio --variant worn");
    sandbox.json("bake slab.ron --preset studio --seed 5..5");
    for (name, expected) in [
        ("out/4/T_slab_dry.png", ([4, 2], 20)),
        ("out/4/T_slab_wet.png", ([4, 2], 100)),
        ("out/2/T_slab_wet.png", ([2, 1], 100)),
        ("out/8/T_slab_worn.png", ([8, 4], 40)),
        ("out/8/T_slab_5.png", ([8, 4], 20)),
    ] {
        assert_eq!(first_texel(&sandbox, name), expected, "{name}");
    }
    let error = sandbox.error("bake slab.ron --preset stduio");
    assert_eq!(error["help"], "did you mean `studio`?");
    let refused = sandbox.run("bake slab.ron --preset studio --no-project");
    assert_eq!(refused.status.code(), Some(2));
}

#[test]
fn a_preset_must_tell_apart_what_is_baked_with_it() {
    let entry = r#""{seed}/{name}.png": (texel: "height")"#;
    let sandbox = with_preset(
        entry,
        r#"(graph: "slab.ron", preset: "studio", seeds: [1, 2])"#,
    );
    sandbox.json("build");
    assert_eq!(sandbox.list("out/2"), ["slab.png"]);

    let sandbox = with_preset(
        entry,
        r#"(graph: "slab.ron", preset: "studio", sizes: [1, 2])"#,
    );
    let error = sandbox.error("build");
    assert_eq!(error["code"], "same-path");
    assert!(error["help"].to_string().contains("{size}"));
    assert_eq!(sandbox.list("out"), [""; 0]);

    let broken = r#""{nmae}.png": (texel: "height")"#;
    let sandbox = with_preset(broken, r#"(graph: "slab.ron", preset: "studio")"#);
    assert_eq!(sandbox.error("build")["help"], "did you mean `name`?");
}

#[test]
fn the_json_form_works_in_a_project() {
    let sandbox = game();
    let text = r#"Project(
        libraries: ["nodes", "absent"],
        tokens: "tokens.ron",
        presets: {"unreal": {"T_{name}.png": (texel: "mask")}},
    )"#;
    sandbox.write("game/texgraph.ron", text);
    let mut service = Service::new("{}", Config::default()).unwrap();
    let mut call = |name, arguments: Value| {
        let reply = service.call(name, &arguments.to_string(), &[], &Progress::default());
        reply.map(|reply| reply.json)
    };
    let found = call("set_project", json!({"folder": sandbox.path("game/art")})).unwrap();
    assert_eq!(found["presets"][0], "unreal");
    assert_eq!(found["diagnostics"][0]["severity"], "warning");

    let graph = json!({"file": sandbox.path("game/art/g.ron")});
    let bake = json!({"graph": graph, "folder": sandbox.path("out"), "preset": "unreal"});
    call("bake", bake.clone()).unwrap();
    assert_eq!(first_texel(&sandbox, "out/T_g.png").1, 25);
    call("set_project", json!({})).unwrap();
    assert!(call("bake", bake).is_err());
}

#[test]
fn a_bake_makes_what_the_same_flags_would() {
    let sandbox = project(
        r#"(graph: "fire.ron", out: "built", sizes: [8], seed: 3, time: 0.25, supersample: 2, frames: 6, sheet: (3, 2))"#,
    );
    sandbox.write(
        "fire.ron",
        r#"Graph(
            nodes: {
                "n": (type: "noise/perlin", values: {"octaves": 4}),
                "e": (type: "expr", wires: {"n": "n"}, values: {"code": "fract(n + time)"}),
            },
            outputs: {"height": "e"},
        )"#,
    );
    sandbox.json("build --no-cache");
    sandbox
        .json("bake fire.ron --size 8 --seed 3 --time 0.25 --supersample 2 --frames 6 --sheet 3x2");
    assert_eq!(first_texel(&sandbox, "built/fire_height.png").0, [24, 16]);
    assert_eq!(
        sandbox.read("built/fire_height.png"),
        sandbox.read("out/fire_height.png")
    );
}

#[test]
#[cfg(unix)]
fn a_link_may_lead_into_a_project_or_out_of_it() {
    let sandbox = game();
    sandbox.write("shared/h.ron", TINTED);
    for (link, target, graph) in [("in", "game/art", "g"), ("game/out", "shared", "h")] {
        std::os::unix::fs::symlink(sandbox.path(target), sandbox.path(link)).unwrap();
        let sampled = sandbox.json(&format!("sample {link}/{graph}.ron"));
        assert_eq!(mean(&sampled), 0.25);
    }
}
