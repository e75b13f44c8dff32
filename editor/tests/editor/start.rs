//! The start screen, and the recent files.

use crate::losing_work::closes;
use crate::recovery::start_with;
use crate::tabs::{FIRST, open, tabs};
use egui::{Key, Modifiers};
use std::fs;
use std::path::Path;
use texgraph_editor::Editor;

#[test]
fn every_example_is_offered_and_opens_as_a_copy() {
    let state = tempfile::tempdir().unwrap();
    let mut user = start_with(state.path(), Editor::show_start_screen);
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples");
    for entry in fs::read_dir(&examples).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        if let Some(name) = name.strip_suffix(".ron") {
            assert!(
                user.sees(&format!("example {}", name.replace('_', " "))),
                "{name}"
            );
        }
    }

    user.click("example marble tiles");
    let original = fs::read_to_string(examples.join("marble_tiles.ron")).unwrap();
    assert!(user.text() == original && tabs(&user) == ["marble_tiles.ron"]);
    user.control(Key::S);
    let path = user.path("floor.ron");
    user.name_the_file(&path);
    assert_eq!(fs::read_to_string(path).unwrap(), original);
}

#[test]
fn keys_do_not_reach_the_document_behind_the_start_screen() {
    let state = tempfile::tempdir().unwrap();
    let mut user = start_with(state.path(), |_| {});
    user.press(Modifiers::NONE, Key::Space);
    user.enter("perlin");
    let text = user.text();
    user.click("Start");
    user.control(Key::Z);
    user.harness.event(egui::Event::Paste(text.clone()));
    user.look();
    assert_eq!(user.text(), text);

    assert!(!closes(&mut user));
    assert!(user.reads("Save the changes to untitled.ron?"));
}

#[test]
fn recent_files_are_shared_by_editors_and_remembered() {
    let state = tempfile::tempdir().unwrap();
    let mut first = start_with(state.path(), |_| {});
    let mut second = start_with(state.path(), |_| {});
    for (user, name) in [(&mut first, "one.ron"), (&mut second, "two.ron")] {
        fs::write(user.path(name), format!("// {name}\n{FIRST}")).unwrap();
        open(user, name);
    }

    let mut next = start_with(state.path(), Editor::show_start_screen);
    assert!(next.find("recent two.ron").top() < next.find("recent one.ron").top());
    next.click("recent one.ron");
    assert!(next.text().starts_with("// one.ron"));

    fs::remove_file(second.path("two.ron")).unwrap();
    next.click("File");
    next.click("Open recent ⏵");
    next.click("recent two.ron");
    assert!(next.reads("there is no file") && tabs(&next) == ["one.ron"]);
}
