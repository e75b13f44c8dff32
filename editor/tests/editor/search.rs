//! Searching for a type of node.

use crate::user::User;
use egui::{Event, Key, Modifiers};
use std::sync::Arc;
use texgraph::{Graph, Options, Session, Target};

const OWN: &str = r#"Graph(
    nodes: {"up": (type: "surface/normal")},
    kernels: {"halve": Kernel(
        doc: "Half as bright.",
        inputs: {"image": Float},
        outputs: {"out": Float},
        body: "out = image * 0.5;",
    )},
)"#;

fn search(user: &mut User, text: &str) {
    user.press(Modifiers::NONE, Key::Space);
    user.harness.event(Event::Text(text.into()));
    user.look();
}

#[test]
fn the_highlighted_type_shows_its_picture_and_doc() {
    let mut user = User::opening(OWN);
    search(&mut user, "bl");
    user.wait_until(|user| user.sees("picture of color/blend"));
    user.press(Modifiers::NONE, Key::ArrowDown);
    user.wait_until(|user| user.sees("picture of filter/blur"));
    assert!(user.reads("A Gaussian blur") && !user.sees("picture of color/blend"));
    user.press(Modifiers::NONE, Key::Escape);

    search(&mut user, "halve");
    user.wait_until(|user| user.sees("picture of halve"));
    assert!(user.sees("Half as bright."));
    assert_eq!(user.text(), OWN);
}

#[test]
fn a_type_of_a_library_folder_shows_its_picture_or_its_error() {
    let mut user = User::opening("Graph()");
    let moss = r#"Graph(nodes: {"n": (type: "noise/perlin")}, outputs: {"out": "n"})"#;
    std::fs::write(user.path("library/moss.ron"), moss).unwrap();
    std::fs::write(user.path("library/torn.ron"), "Graph(nodes: {").unwrap();
    search(&mut user, "moss");
    user.wait_until(|user| user.sees("picture of moss"));
    user.press(Modifiers::NONE, Key::Escape);
    search(&mut user, "torn");
    assert!(user.reads("never closed") && !user.sees("picture of torn"));
}

#[test]
fn every_example_that_needs_no_file_or_mesh_shows_something() {
    let mut session = Session::default();
    let file = Arc::new(Graph::parse(OWN).unwrap());
    let mut blank = Vec::new();
    for name in session.type_names(&file) {
        let example = session.example_of(&file, &name).unwrap();
        let compiled = session.compile(example, &Options::default().size([48; 2]));
        let rendered = session.render(&compiled, &[Target::output("out")]);
        let pixels = rendered.and_then(|rendered| rendered.rgba8(0));
        let pixels = pixels.unwrap_or_default();
        if pixels.chunks(4).all(|texel| *texel == pixels[..4]) {
            blank.push(name);
        }
    }
    blank.retain(|name| !name.contains("mesh") && !name.ends_with("triplanar"));
    assert_eq!(blank, ["color/mean", "source/bitmap", "source/svg"]);
}

#[test]
fn a_dropped_wire_prefers_the_types_that_take_it() {
    let mut user = User::opening(OWN);
    let normals = user.find("output out of up").center();
    user.drag(normals, normals + egui::vec2(20.0, 200.0));
    user.enter("nor");
    assert_eq!(user.graph().nodes["normal_combine"].wires["in"], "up");

    user.press(Modifiers::NONE, Key::Space);
    user.enter("nor");
    assert_eq!(user.graph().nodes["normal"].type_name, "surface/normal");
}
