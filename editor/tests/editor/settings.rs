//! Library folders, tokens and the project, set from inside and remembered.

use crate::recovery::start_with;
use crate::user::User;
use egui::{Key, Modifiers};
use std::fs;
use tempfile::TempDir;
use texgraph_editor::Editor;

const GRAPH: &str = r#"Graph(
    size: 8,
    nodes: {
        "part": (type: "shade"),
        "n": (type: "noise/perlin", values: {"@persistence": "wear"}),
    },
    outputs: {"roughness": "part", "height": "n"},
)"#;

/// A graph, and beside it each thing that it needs, where nothing finds it unasked.
fn studio() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [
        ("graph.ron", GRAPH),
        (
            "nodes/shade.ron",
            r#"Graph(inputs: {"v": Float()}, outputs: {"out": "$v"})"#,
        ),
        ("tokens.ron", r#"{"wear": 0.25}"#),
        (
            "game.ron",
            r#"Project(libraries: ["nodes"], tokens: {"wear": 0.5})"#,
        ),
    ] {
        texgraph::save_file(folder.path().join(name), text.as_bytes()).unwrap();
    }
    folder
}

fn start_in(studio: &TempDir, prepare: fn(&mut Editor)) -> User {
    start_with(&studio.path().join("state"), |editor| {
        prepare(editor);
        editor.open(studio.path().join("graph.ron")).unwrap();
    })
}

fn errors(user: &mut User) -> [bool; 2] {
    user.wait_until(|user| !user.harness.state().is_busy());
    [user.sees("error on part"), user.sees("error on n")]
}

#[test]
fn a_library_folder_and_tokens_are_set_remembered_and_removed() {
    let studio = studio();
    let mut user = start_in(&studio, |_| {});
    assert_eq!(errors(&mut user), [true, true]);
    user.control(Key::Comma);
    user.click("Add a folder…");
    user.wait_until(|user| user.reads("🗀 nodes"));
    user.click("🗀 nodes");
    user.click("Choose");
    assert_eq!(errors(&mut user), [false, true]);
    user.click("Choose a table…");
    user.go_to(&studio.path().join("tokens.ron"));
    user.press(Modifiers::NONE, Key::Enter);
    assert!(errors(&mut user) == [false, false] && !user.sees("Done"));

    let mut next = start_in(&studio, |_| {});
    assert_eq!(errors(&mut next), [false, false]);
    next.control(Key::Comma);
    next.click(&format!("Remove {}", studio.path().join("nodes").display()));
    next.click("Remove the tokens");
    assert_eq!(errors(&mut next), [true, true]);
    assert_eq!(errors(&mut start_in(&studio, |_| {})), [true, true]);
}

#[test]
fn a_chosen_project_is_remembered_and_gives_way_to_the_host() {
    let studio = studio();
    let mut user = start_in(&studio, |_| {});
    user.control(Key::Comma);
    user.click("Always this one…");
    user.go_to(&studio.path().join("nodes/shade.ron"));
    assert!(user.sees("None is in use.") && !studio.path().join("state/settings.ron").exists());
    user.click("Always this one…");
    user.go_to(&studio.path().join("game.ron"));
    assert_eq!(errors(&mut user), [false, false]);

    assert_eq!(
        errors(&mut start_in(&studio, Editor::ignore_projects)),
        [true, true]
    );
    let mut next = start_in(&studio, |_| {});
    assert_eq!(errors(&mut next), [false, false]);
    next.control(Key::Comma);
    next.click("No project");
    assert_eq!(errors(&mut next), [true, true]);
    assert_eq!(errors(&mut start_in(&studio, |_| {})), [true, true]);
}

#[test]
fn damaged_settings_are_named_and_not_replaced() {
    let studio = studio();
    let file = studio.path().join("state/settings.ron");
    texgraph::save_file(&file, b"Settings(libraries: 3)").unwrap();
    let mut user = start_in(&studio, |_| {});
    assert!(user.reads("settings.ron`: expected a list"));
    user.control(Key::Comma);
    user.click("No project");
    assert!(user.reads("This will not be remembered"));
    assert_eq!(fs::read_to_string(file).unwrap(), "Settings(libraries: 3)");
}
