//! Choosing files for ports, and dropping them from the desktop.

use crate::gradients::save_picture;
use crate::user::User;
use egui::{Event, Key, Pos2, vec2};
use std::path::{Path, PathBuf};
use std::sync::Arc;

const READERS: &str = r#"Graph(
    inputs: {"Logo": Text(), "Words": Text()},
    nodes: {
        "photo": (type: "source/bitmap", at: (0, 0)),
        "logo": (type: "source/svg", wires: {"file": "$Logo"}, at: (0, 300)),
        "sign": (type: "source/text", wires: {"text": "$Words"}, at: (300, 0)),
        "soft": (type: "filter/blur", at: (300, 300)),
    },
)"#;
const PART: &str = r#"Graph(nodes: {"n": (type: "noise/perlin")}, outputs: {"out": "n"})"#;

#[derive(Debug)]
struct Dropped(PathBuf);

impl egui::DroppedFile for Dropped {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        std::fs::read(&self.0).map_err(|error| error.to_string())
    }
}

impl User {
    /// As on a desktop, the window learns where the pointer is only after the drop.
    pub(crate) fn drop_files(&mut self, names: &[&str], at: Pos2) {
        self.harness.event(Event::PointerGone);
        self.harness.step();
        for name in names {
            let file = Arc::new(Dropped(self.path(name)));
            self.harness.input_mut().dropped_files.push(file);
        }
        self.harness.step();
        self.harness.hover_at(at);
        self.look();
    }

    /// Between the cards `photo` and `sign`.
    fn background(&self) -> Pos2 {
        self.find("node photo")
            .center()
            .lerp(self.find("node sign").center(), 0.5)
    }
}

fn with_files() -> User {
    let user = User::opening(READERS);
    save_picture(&user, "pictures/moss.png", |_, _| [0.0, 1.0, 0.0]);
    save_picture(&user, "rust.PNG", |_, _| [1.0, 0.0, 0.0]);
    let svg = r#"<svg xmlns="http://www.w3.org/2000/svg" width="4" height="4"/>"#;
    for (name, text) in [
        ("mark.svg", svg),
        ("part.ron", PART),
        ("other.ron", PART),
        ("face.ttf", ""),
    ] {
        std::fs::write(user.path(name), text).unwrap();
    }
    user
}

#[test]
fn a_port_or_an_input_is_given_a_file_by_its_path_from_the_graph() {
    let mut user = with_files();
    assert!(!user.sees("Words browse"));
    user.click("Logo browse");
    assert!(user.reads("mark.svg") && !user.reads("rust.PNG"));
    user.go_to(&user.path("mark.svg"));
    assert!(user.text().contains(r#""Logo": Text(default: "mark.svg")"#));

    for (node, port, file) in [
        ("photo", "file", "pictures/moss.png"),
        ("sign", "font", "face.ttf"),
    ] {
        user.click(&format!("node {node}"));
        user.click(&format!("{port} browse"));
        user.go_to(&user.path(file));
        assert_eq!(user.value(node, port), Some(format!("{file:?}")));
    }

    user.click("node soft");
    user.click("in menu");
    user.click("Use a picture…");
    user.go_to(&user.path("rust.PNG"));
    assert_eq!(user.value("soft", "pic:in").unwrap(), r#""rust.PNG""#);
    user.click("in browse");
    user.go_to(&user.path("pictures/moss.png"));
    assert_eq!(
        user.value("soft", "pic:in").unwrap(),
        r#""pictures/moss.png""#
    );
}

#[test]
fn dropped_pictures_become_nodes_under_the_pointer() {
    let mut user = with_files();
    user.click("node photo");
    let at = user.background();
    user.drop_files(&["pictures/moss.png", "mark.svg"], at);
    let graph = user.graph();
    assert_eq!(graph.nodes["moss"].type_name, "source/bitmap");
    assert_eq!(
        user.value("moss", "file").unwrap(),
        r#""pictures/moss.png""#
    );
    assert_eq!(graph.nodes["mark"].type_name, "source/svg");
    assert_eq!(user.value("photo", "file"), None);
    assert!(user.find("node moss").min.distance(at) < 2.0);

    user.control(Key::Z);
    user.control(Key::Z);
    assert_eq!(user.text(), READERS);
}

#[test]
fn a_picture_dropped_on_a_node_or_its_inspector_becomes_its_file() {
    let mut user = with_files();
    user.drop_files(&["rust.PNG"], user.find("node photo").center());
    assert_eq!(user.value("photo", "file").unwrap(), r#""rust.PNG""#);
    user.drop_files(&["pictures/moss.png"], user.find("file field").center());
    assert_eq!(
        user.value("photo", "file").unwrap(),
        r#""pictures/moss.png""#
    );
    assert_eq!(user.graph().nodes.len(), 4);
}

#[test]
fn a_dropped_graph_is_an_instance_on_the_canvas_and_opens_elsewhere() {
    let mut user = with_files();
    user.drop_files(&["part.ron"], user.background());
    assert_eq!(user.graph().nodes["part"].type_name, "./part.ron");
    user.click("Type file browse");
    user.go_to(&user.path("other.ron"));
    assert_eq!(user.graph().nodes["part"].type_name, "./other.ron");

    user.drop_files(
        &["part.ron"],
        user.find("Node name field").center() + vec2(0.0, 4.0),
    );
    assert_eq!(
        user.harness.state().document().path(),
        user.path("part.ron")
    );
}

#[test]
fn a_dropped_mesh_gives_the_graph_its_maps() {
    let mut user = User::opening(
        r#"Graph(nodes: {"mask": (type: "source/mesh_map", values: {"map": "mask"})}, outputs: {"height": "mask"})"#,
    );
    assert!(user.reads("meshmap:mask"));
    let triangle = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 0 1\nf 1/1 2/2 3/3\n";
    std::fs::write(user.path("triangle.obj"), triangle).unwrap();
    user.drop_files(&["triangle.obj"], user.find("node mask").center());
    user.wait_until(|user| !user.reads("meshmap:mask"));
}

#[test]
fn a_file_that_cannot_be_used_is_named_and_changes_nothing() {
    let mut user = with_files();
    std::fs::write(user.path("broken.ron"), "Graph(nodes: {").unwrap();
    for name in ["notes.txt", "broken.ron"] {
        user.drop_files(&[name], user.background());
        assert!(user.reads(name), "{name}");
        assert_eq!(user.text(), READERS);
    }
}
