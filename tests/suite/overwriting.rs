//! No command writes over a file that it read.

use crate::command::Sandbox;
use texgraph::preview::encode_srgb_png;
use texgraph::{Code, Export, Image, Options, Session};

const WALL: &str = r#"Graph(size: (4, 4), outputs: {"roughness": "n", "height": "p.grey"},
    nodes: {"p": (type: "source/bitmap", values: {"file": "wall_height.png"}), "n": (type: "noise/white")})"#;
const PLAIN: &str = r#"Graph(size: (4, 4), inputs: {"in": Float()}, outputs: {"height": "$in"})"#;

fn picture() -> Vec<u8> {
    encode_srgb_png(&Image::from_planes([2, 1], vec![vec![0.25, 0.75]]).unwrap())
}

fn wall() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write("wall.ron", WALL)
        .write("wall_height.png", picture())
        .write("plain.ron", PLAIN);
    sandbox
}

/// The command must fail with both roles in its message, and leave the folder and the file as they were.
fn assert_refused(sandbox: &Sandbox, line: &str, roles: [&str; 2], file: &str) {
    let state = || (sandbox.list(""), sandbox.list("out"), sandbox.read(file));
    let before = state();
    let error = sandbox.error(&format!("{line} --no-cache"));
    let message = error["message"].as_str().unwrap();
    assert!(
        error["code"] == "same-path" && roles.iter().all(|role| message.contains(role)),
        "{line}: {error}"
    );
    assert!(state() == before, "{line}");
}

#[test]
fn a_picture_is_safe_from_every_command_and_spelling() {
    let sandbox = wall();
    sandbox.write("sub/x", "");
    for (line, written) in [
        ("bake wall.ron -o .", "the output `height`"),
        ("bake wall.ron -o sub/..", "the output `height`"),
        ("bake wall.ron -o not/yet/../..", "the output `height`"),
        ("check wall.ron -o .", "the output `height`"),
        ("preview wall.ron -o ./wall_height.png", "the preview"),
        ("preview wall.ron --nodes -o wall_height.png", "the preview"),
        (
            "preview wall.ron --output roughness -o wall_height.png",
            "the preview",
        ),
        ("bake wall.ron --depfile wall_height.png", "the depfile"),
        ("compile wall.ron --depfile wall_height.png", "the depfile"),
        ("sample wall.ron --depfile wall_height.png", "the depfile"),
        (
            "bake plain.ron --name wall -o . --input in=wall_height.png",
            "the output `height`",
        ),
        (
            "bake plain.ron --name wall -o . --input meshmap:curvature=wall_height.png",
            "the output `height`",
        ),
    ] {
        assert_refused(
            &sandbox,
            line,
            [written, "the picture `wall_height.png`"],
            "wall_height.png",
        );
    }
    sandbox.json("bake wall.ron");
    sandbox.json("bake wall.ron -o . --output roughness");
}

#[test]
fn a_picture_of_a_node_that_nothing_needs_is_safe() {
    let sandbox = wall();
    sandbox.write("wall.ron", WALL.replace("p.grey", "n"));
    assert_refused(
        &sandbox,
        "bake wall.ron -o .",
        ["`height`", "the picture"],
        "wall_height.png",
    );
}

#[test]
fn a_batch_spares_what_any_of_its_graphs_reads() {
    let sandbox = wall();
    sandbox
        .write("other/wall.ron", PLAIN)
        .write("reader.ron", WALL);
    for files in ["other/wall.ron reader.ron", "reader.ron other/wall.ron"] {
        let line = format!("bake {files} -o .");
        assert_refused(
            &sandbox,
            &line,
            ["an output of `other/wall.ron`", "`reader.ron` reads"],
            "wall_height.png",
        );
    }
}

#[test]
fn a_depfile_does_not_replace_an_output() {
    let sandbox = wall();
    assert_refused(
        &sandbox,
        "bake plain.ron --depfile ./out/plain_height.png",
        ["two", "plain_height"],
        "plain.ron",
    );
}

#[test]
#[cfg(unix)]
fn links_are_seen_through_to_every_kind_of_input() {
    use std::os::unix::fs::symlink;
    let sandbox = wall();
    sandbox
        .write(
            "g.ron",
            r#"Graph(size: (4, 4), nodes: {"n": (type: "./plain.ron")}, outputs: {"height": "n"})"#,
        )
        .write("tokens.ron", "{}")
        .write("out/x", "");
    symlink(".", sandbox.path("here")).unwrap();
    assert_refused(
        &sandbox,
        "bake wall.ron -o here",
        ["`height`", "the picture"],
        "wall_height.png",
    );

    for (input, role) in [
        ("g.ron", "the graph"),
        ("plain.ron", "the sub-graph"),
        ("tokens.ron", "the tokens"),
    ] {
        for (line, file, written) in [
            ("bake g.ron", "out/g_height.png", "the output"),
            ("bake g.ron --preset gltf", "out/g.gltf", "the engine's"),
            ("compile g.ron", "out/g.plan.json", "the plan"),
        ] {
            for link in [symlink, std::fs::hard_link] {
                link(sandbox.path(input), sandbox.path(file)).unwrap();
                assert_refused(
                    &sandbox,
                    &format!("{line} --tokens tokens.ron"),
                    [written, role],
                    input,
                );
                std::fs::remove_file(sandbox.path(file)).unwrap();
            }
        }
    }
}

#[test]
fn a_materialx_include_is_safe() {
    let sandbox = Sandbox::new();
    let part = r#"<materialx version="1.39"><constant name="c" type="float"/></materialx>"#;
    sandbox.write("part.ron", part).write("out/x", "").write(
        "m.mtlx",
        r#"<materialx version="1.39" xmlns:xi="http://www.w3.org/2001/XInclude"><xi:include href="part.ron"/>
        <output name="height" type="float" nodename="c"/></materialx>"#,
    );
    assert_refused(
        &sandbox,
        "import m.mtlx -o part.ron",
        ["the imported graph", "the included"],
        "part.ron",
    );
    std::fs::hard_link(sandbox.path("part.ron"), sandbox.path("out/m_height.png")).unwrap();
    assert_refused(
        &sandbox,
        "bake m.mtlx --size 4",
        ["the output `height`", "the included"],
        "part.ron",
    );
}

#[test]
fn a_host_is_protected_too_and_only_by_what_the_graph_reads() {
    let sandbox = wall();
    let mut session = Session::default();
    let export = Export::new(sandbox.path(""), "wall");
    let mut bake = |file| {
        let compiled = session.compile(
            session.open(sandbox.path(file)).unwrap(),
            &Options::default(),
        );
        session.take_files_read();
        session.bake(&compiled, &export)
    };
    for _ in 0..2 {
        assert_eq!(bake("wall.ron").unwrap_err().code(), Code::SAME_PATH);
        assert_eq!(sandbox.read("wall_height.png"), picture());
    }
    assert!(bake("plain.ron").unwrap().files[0].written);
}

#[test]
fn check_refuses_what_bake_would() {
    let sandbox = Sandbox::new();
    let long = "x".repeat(250);
    for (outputs, flags, code) in [
        (&["Mask", "mask"][..], "", "same-path"),
        (&["a/b", "a:b"], "", "same-path"),
        (&["orm", "roughness"], " --preset godot", "same-path"),
        (&["albedo", "base_color"], " --preset unity", "unsupported"),
        (&["height"], " --preset gltf --format exr", "unsupported"),
        (&["height", &long], "", "io"),
        (&[], "", "unknown-output"),
    ] {
        let outputs: String = outputs
            .iter()
            .map(|name| format!("{name:?}: \"n\", "))
            .collect();
        sandbox.write(
            "g.ron",
            format!(r#"Graph(nodes: {{"n": (type: "noise/white")}}, outputs: {{{outputs}}})"#),
        );
        let [checked, baked] =
            ["check", "bake"].map(|verb| sandbox.error(&format!("{verb} g.ron{flags}")));
        assert!(
            checked == baked && checked["code"] == code,
            "{checked} {baked}"
        );
    }
    assert_eq!(sandbox.list("out"), [""; 0]);

    sandbox
        .write("a/g.ron", PLAIN)
        .write("b/g.ron", PLAIN)
        .json("check a/g.ron b/g.ron");
    assert_eq!(
        sandbox.error("check a/g.ron b/g.ron -o out")["code"],
        "same-path"
    );
}
