//! Publishing a sub-graph to a library folder.

use crate::user::User;
use egui::{Key, Modifiers};
use std::fs;
use std::path::{Component, Path, PathBuf};
use texgraph::{Config, Session};
use texgraph_editor::Editor;

const GRAPH: &str = r#"Graph(
    size: 8,
    nodes: {"part": (type: "shade")},
    outputs: {"roughness": "part"},
    subgraphs: {
        // Used by the next.
        "level": Graph(
            // Measured from a photograph.
            nodes: {"flat": (type: "lift")},
            outputs: {"out": "flat"},
        ),
        // The shade of old plaster.
        "shade": Graph(
            nodes: {"inner": (type: "level")}, // Only one so far.
            outputs: {"out": "inner"},
        ),
    },
    kernels: {
        // Too simple for a graph.
        "lift": Kernel(outputs: {"out": Float}, /* A fifth. */ body: "out = 0.2;"),
    },
)
"#;

fn begin(user: &mut User) {
    user.click("node part");
    user.click("Publish…");
}

#[test]
fn it_takes_the_name_that_is_typed_and_every_comment() {
    let mut user = User::opening(GRAPH);
    let before = user.picture();
    begin(&mut user);
    user.enter("wall/plaster");
    assert_eq!(user.graph().nodes["part"].type_name, "wall/plaster");
    assert_eq!(user.picture(), before);

    let published = fs::read_to_string(user.path("library/wall/plaster.ron")).unwrap();
    assert!(published.starts_with("// The shade of old plaster.\nGraph("));
    for words in [
        "Used by the next",
        "Measured from",
        "Only one",
        "Too simple",
        "A fifth",
    ] {
        assert!(published.contains(words), "{published}");
    }
}

#[test]
fn a_name_that_will_not_do_is_refused_and_can_be_typed_again() {
    let mut user = User::opening(GRAPH);
    begin(&mut user);
    for (name, refusal) in [
        ("noise/perlin", "already a type `noise/perlin`"),
        ("level", "already a type `level`"),
        ("../outside", "no name for a file"),
        (" ", "no name for a file"),
    ] {
        user.enter(name);
        assert!(user.reads(refusal) && user.text() == GRAPH, "{name}");
    }
    assert_eq!(fs::read_dir(user.path("library")).unwrap().count(), 0);
    user.enter("plaster.ron");
    assert!(user.path("library/plaster.ron").is_file());
}

/// The way to an absolute path from the working folder.
#[cfg(unix)]
fn relative(path: &Path) -> PathBuf {
    let depth = std::env::current_dir().unwrap().components().count() - 1;
    let up = std::iter::repeat_n(Component::ParentDir, depth);
    up.chain(path.components().skip(1)).collect()
}

#[cfg(unix)]
#[test]
fn a_library_folder_may_be_relative() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("library")).unwrap();
    fs::write(folder.path().join("graph.ron"), GRAPH).unwrap();
    let config = Config::default().library(relative(&folder.path().join("library")));
    let mut editor = Editor::new(Session::new(config));
    editor.set_preview_size(32);
    editor.open(folder.path().join("graph.ron")).unwrap();

    let mut user = User::at(editor, folder);
    user.picture();
    begin(&mut user);
    user.press(Modifiers::NONE, Key::Enter);
    assert!(user.path("library/shade.ron").is_file());
    assert!(!user.graph().subgraphs.contains_key("shade") && user.reads("now uses that"));
}

#[test]
fn another_folder_can_become_a_library_folder() {
    let mut user = User::opening(GRAPH);
    for (folder, becomes_library) in [("elsewhere", false), ("more", true)] {
        begin(&mut user);
        user.click("Folder");
        user.control(Key::A);
        let path = user.path(folder);
        user.harness
            .event(egui::Event::Text(path.to_str().unwrap().into()));
        user.look();
        if becomes_library {
            user.click("Add it to my library folders");
        }
        user.click("Publish");
        assert!(path.join("shade.ron").is_file());
        assert_eq!(
            user.graph().subgraphs.contains_key("shade"),
            !becomes_library
        );
    }
}
