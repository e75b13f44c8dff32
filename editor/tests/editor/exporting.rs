//! What an export says that it did.

use crate::user::User;
use egui::{Key, Modifiers};
use std::fs;
use texgraph::{Export, MeshOptions, Options, Preset, Session};

const GRAPH: &str = r#"Graph(
    size: 8,
    inputs: {"Level": Float(default: 0.5)},
    nodes: {"n": (type: "noise/perlin")},
    outputs: {"base_color": "n", "height": "$Level"},
)
"#;

fn export(user: &mut User) {
    user.control(Key::E);
    user.click("godot");
    user.press(Modifiers::NONE, Key::Enter);
    user.wait_until(|user| user.sees("The last export"));
}

#[test]
fn it_lists_what_was_written_what_was_unchanged_and_what_was_kept() {
    let mut user = User::opening(GRAPH);
    export(&mut user);
    let mut count = 0;
    for entry in fs::read_dir(user.path("out")).unwrap() {
        let name = entry.unwrap().file_name();
        assert!(
            user.sees(&format!("written {}", name.display())),
            "{name:?}"
        );
        count += 1;
    }
    assert!(user.reads(&format!("out: {count} written")));

    fs::write(user.path("out/graph.tres"), "Tuned by hand.").unwrap();
    let height = fs::read(user.path("out/graph_height.png")).unwrap();
    user.fill("Level field", "0.75");
    export(&mut user);
    assert!(user.sees("written graph_height.png") && user.sees("kept graph.tres"));
    assert!(user.sees("unchanged graph_base_color.png"));
    assert!(user.reads(&format!("1 written, {} unchanged, 1 kept", count - 2)));
    assert_ne!(fs::read(user.path("out/graph_height.png")).unwrap(), height);
    assert_eq!(
        fs::read(user.path("out/graph.tres")).unwrap(),
        b"Tuned by hand."
    );

    user.click("Close window");
    assert!(!user.sees("The last export"));
}

#[test]
fn a_graph_with_an_error_is_said_to_export_nothing() {
    let mut user = User::opening(&GRAPH.replace("noise/perlin", "noise/nothing"));
    user.control(Key::E);
    user.press(Modifiers::NONE, Key::Enter);
    user.wait_until(|user| user.reads("Nothing was exported: at `n`"));
    assert!(!user.path("out").exists() && !user.sees("The last export"));
}

#[test]
fn it_bakes_the_variant_and_the_mesh_that_are_on_show() {
    let mut user = User::opening(
        r#"Graph(
            size: 8,
            inputs: {"Level": Float(default: 0.5)},
            variants: {"high": {"Level": 0.75}},
            nodes: {"place": (type: "source/mesh_map", values: {"map": "position"})},
            outputs: {"base_color": "place", "height": "$Level"},
        )"#,
    );
    let wedge = "v 0 0 0\nv 1 0 0\nv 0 2 1\nvt 0 0\nvt 1 0\nvt 0 1\nf 1/1 2/2 3/3\n";
    fs::write(user.path("wedge.obj"), wedge).unwrap();
    user.drop_files(&["wedge.obj"], user.find("3D view").center());
    user.click("variant high");
    export(&mut user);

    let mesh = MeshOptions::new(user.path("wedge.obj"));
    let mut session = Session::default();
    let compiled = session.compile(user.graph(), &Options::default().variant("high").mesh(mesh));
    let export = Export::new(user.path("baked"), "graph").preset(Preset::Godot);
    session.bake(&compiled, &export).unwrap();
    for name in ["graph_base_color.png", "graph_height.png"] {
        let read = |folder| fs::read(user.path(folder).join(name)).unwrap();
        assert_eq!(read("out"), read("baked"));
    }

    user.control(Key::E);
    user.click("no mesh");
    user.press(Modifiers::NONE, Key::Enter);
    user.wait_until(|user| user.reads("Nothing was exported: at `place`"));
}
