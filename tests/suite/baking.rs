//! `texgraph bake`: its files, its batches and its depfiles.

use crate::command::Sandbox;
use serde_json::json;

const GREYS: &str = r#"Graph(size: (4, 2), nodes: {"half": (type: "value", values: {"in": 0.5}), "tint": (type: "value", values: {"in": Color(0.5, 0.5, 0.5)}), "noise": (type: "noise/white")},
    outputs: {"base_color": "half", "roughness": "half", "height": "half", "a/tint": "tint", "noise": "noise"})"#;

#[test]
fn files_are_named_and_encoded_by_usage() {
    let sandbox = Sandbox::new();
    let graph = &sandbox.write("wall.ron", GREYS).json("bake wall.ron")["graphs"][0];
    assert_eq!(
        sandbox.list("out"),
        ["a_tint", "base_color", "height", "noise", "roughness"]
            .map(|name| format!("wall_{name}.png"))
    );
    assert!(
        graph["backend"] == "cpu"
            && graph["outputs"][3]["name"] == "a/tint"
            && graph["ms"]["run"].is_number()
    );
    for (name, wanted) in [
        ("base_color", &[188][..]),
        ("roughness", &[128]),
        ("height", &[128, 0]),
        ("a_tint", &[188; 3]),
    ] {
        let mut reader = png::Decoder::new(std::io::Cursor::new(
            sandbox.read(&format!("out/wall_{name}.png")),
        ))
        .read_info()
        .unwrap();
        assert!(
            reader
                .next_row()
                .unwrap()
                .unwrap()
                .data()
                .starts_with(wanted),
            "{name}"
        );
    }
}

#[test]
fn a_broken_graph_writes_nothing_and_does_not_stop_the_batch() {
    let sandbox = Sandbox::new();
    sandbox
        .write("bad.ron", GREYS.replace("noise/white", "noise/wite"))
        .write("good.ron", GREYS);
    assert_eq!(
        sandbox.error("bake bad.ron good.ron --output noise --output height --seed 8..10")["code"],
        "unknown-type"
    );
    assert_eq!(sandbox.list("out").len(), 6);
    sandbox.json("bake good.ron --seed 9 --name alone --output noise");
    assert!(
        sandbox.read("out/good_9_noise.png") == sandbox.read("out/alone_noise.png")
            && sandbox.read("out/good_9_noise.png") != sandbox.read("out/good_8_noise.png")
    );
}

#[test]
fn two_outputs_for_one_path_are_refused_before_anything_is_written() {
    let sandbox = Sandbox::new();
    sandbox
        .write("first.ron", GREYS)
        .write("a/wall.ron", GREYS)
        .write("b/Wall.ron", GREYS)
        .write(
            "own.ron",
            GREYS.replace("\"noise\": \"noise\"", "\"a:tint\": \"noise\""),
        );
    for line in [
        "bake first.ron a/wall.ron b/Wall.ron",
        "bake first.ron a/wall.ron --name same",
        "bake own.ron",
    ] {
        assert_eq!(
            (&sandbox.error(line)["code"], sandbox.list("out").len()),
            (&json!("same-path"), 0),
            "{line}"
        );
    }
}

#[test]
fn a_file_that_cannot_be_written_leaves_the_others_as_they_were() {
    let sandbox = Sandbox::new();
    sandbox
        .write("wall.ron", GREYS)
        .write("out/wall_height.png", "old")
        .write("out/wall_noise.png/in_the_way", "");
    assert_eq!(sandbox.error("bake wall.ron")["code"], "io");
    assert_eq!(
        (
            sandbox.list("out").len(),
            &sandbox.read("out/wall_height.png")[..]
        ),
        (2, &b"old"[..])
    );
}

#[test]
fn bad_texels_are_blamed_on_the_first_node_to_make_them_on_every_bake() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "g.ron",
        r#"Graph(size: (4, 4), outputs: {"height": "after", "base_color": "dim"}, nodes: {"x": (type: "expr", values: {"code": "x"}),
        "root": (type: "expr", wires: {"a": "x"}, values: {"code": "sqrt(a - 0.5)"}), "after": (type: "color/invert", wires: {"in": "root"}),
        "dim": (type: "expr", values: {"code": "c * 0.8", "c": Color(1, 0, 0)})})"#,
    );
    assert_eq!(
        (
            &sandbox.error("bake g.ron --deny-warnings")["severity"],
            sandbox.list("out").len()
        ),
        (&json!("error"), 0)
    );
    for _ in 0..2 {
        let report = sandbox.json("bake g.ron");
        let blamed: Vec<_> = report["diagnostics"]
            .as_array()
            .unwrap()
            .iter()
            .map(|error| format!("{} {}", error["code"], error["node"]))
            .collect();
        assert_eq!(blamed, [r#""not-finite" "root""#, r#""translucent" "dim""#]);
    }
}

#[test]
fn bc1_warns_of_the_alpha_that_it_cuts_unless_that_is_a_cutout() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "g.ron",
        r##"Graph(size: 16, outputs: {"glass": "glass", "leaf": "leaf"}, nodes: {
        "x": (type: "expr", values: {"code": "x"}), "half": (type: "expr", values: {"code": "x > 0.5"}),
        "glass": (type: "color/gradient_map", wires: {"in": "x"}, values: {"gradient": [(0, "#80c0ff00"), (1, "#80c0ff")]}),
        "leaf": (type: "color/gradient_map", wires: {"in": "half"}, values: {"gradient": [(0, "#40802000"), (1, "#408020")]})})"##,
    );
    let warnings = |format: &str| {
        let report = sandbox.json(&format!("bake g.ron --format {format}"));
        let found = report["diagnostics"].as_array().unwrap().iter();
        Vec::from_iter(found.map(|found| format!("{} {}", found["code"], found["node"])))
    };
    for _ in 0..2 {
        assert_eq!(warnings("bc1"), [r#""cut-alpha" "glass""#]);
    }
    assert!(warnings("dds").is_empty());
}

#[test]
fn an_engines_own_file_is_left_as_it_is() {
    let sandbox = Sandbox::new();
    sandbox
        .write("wall.ron", GREYS)
        .json("bake wall.ron --preset godot");
    assert!(
        sandbox.list("out").contains(&"wall_orm.png".into())
            && !sandbox.list("out").contains(&"wall_roughness.png".into())
    );
    sandbox
        .write("out/wall.tres", "tuned")
        .json("bake wall.ron --preset godot");
    assert_eq!(sandbox.read("out/wall.tres"), b"tuned");
    let refused = sandbox.run("bake wall.ron --preset doom --json");
    assert_eq!((refused.status.code(), refused.stdout.len()), (Some(2), 0));
}

/// Runs the manual's own Ninja file, with a part whose name needs escaping.
#[test]
#[cfg(unix)]
fn ninja_rebakes_when_a_part_changes_and_not_otherwise() {
    if !has_ninja() {
        return;
    }
    let part = |value| {
        format!(
            r#"Graph(nodes: {{"n": (type: "value", values: {{"in": {value}}})}}, outputs: {{"out": "n"}})"#
        )
    };
    let sandbox = Sandbox::new();
    let name = "parts/worn #2 $edge.ron";
    let rules = crate::manual::blocks("docs/automation.md", "ninja")
        .remove(0)
        .replace(
            "texgraph bake",
            &format!("{} bake", crate::command::PROGRAM),
        );
    sandbox.write("build.ninja", rules).write(name, part(0));
    sandbox.write(
        "wall.ron",
        format!(
            r#"Graph(size: (2, 2), nodes: {{"n": (type: "./{name}")}}, outputs: {{"undeclared": "n", "height": "n", "base_color": "n"}})"#
        ),
    );
    let has_work = || {
        let mut ninja = std::process::Command::new("ninja");
        let output = ninja
            .current_dir(sandbox.path(""))
            .env("TEXGRAPH_CACHE_DIR", sandbox.path("cache"))
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stdout)
        );
        !String::from_utf8_lossy(&output.stdout).contains("no work to do")
    };
    assert_eq!([has_work(), has_work()], [true, false]);
    let before = sandbox.read("out/wall_height.png");
    // File times are coarser than the clock.
    std::thread::sleep(std::time::Duration::from_millis(50));
    sandbox.write(name, part(1));
    assert_eq!(
        [
            has_work(),
            has_work(),
            sandbox.read("out/wall_height.png") == before
        ],
        [true, false, false]
    );
}

/// Whatever the installed Ninja does not read back from a depfile must have been refused or noted.
#[test]
#[cfg(unix)]
fn every_path_that_ninja_misreads_is_refused_or_noted() {
    if !has_ninja() {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write(
        "build.ninja",
        "rule copy\n  command = cp g.d o.d && touch o\n  depfile = o.d\n  deps = gcc\nbuild o: copy\n",
    );
    let ninja = |arguments: &[&str]| {
        std::process::Command::new("ninja")
            .args(arguments)
            .current_dir(sandbox.path(""))
            .output()
            .unwrap()
            .stdout
    };
    let characters =
        (' '..='~').filter(|&character| !character.is_alphanumeric() && character != '/');
    for name in characters
        .flat_map(|character| [format!("a{character}b.ron"), format!("a\\{character}b.ron")])
    {
        let checked = sandbox
            .write(&name, GREYS)
            .command(&["check", &name, "--depfile", "g.d"])
            .output()
            .unwrap();
        if checked.status.success() && !String::from_utf8_lossy(&checked.stderr).contains("Ninja") {
            _ = std::fs::remove_file(sandbox.path("o"));
            ninja(&[]);
            let read = String::from_utf8(ninja(&["-t", "deps"])).unwrap();
            assert!(
                read.lines().any(|line| line.trim_start() == name),
                "{name}: {read}"
            );
        }
    }
}

#[cfg(unix)]
fn has_ninja() -> bool {
    let is_installed = std::process::Command::new("ninja")
        .arg("--version")
        .output()
        .is_ok();
    if !is_installed {
        assert!(std::env::var_os("CI").is_none(), "ninja is not installed");
        eprintln!("skipped: ninja is not installed");
    }
    is_installed
}
