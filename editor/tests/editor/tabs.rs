//! Several documents in one window.

use crate::losing_work::{closes, save_as};
use crate::user::User;
use egui::{Event, Key, Modifiers};
use std::fs;
use texgraph::{Options, Session};

pub(crate) const FIRST: &str = r#"Graph(
    size: 8,
    inputs: {"Level": Float(default: 0.5)},
    outputs: {"height": "$Level"},
)
"#;

pub(crate) fn open(user: &mut User, name: &str) {
    user.control(Key::O);
    let path = user.path(name);
    user.go_to(&path);
}

pub(crate) fn tabs(user: &User) -> Vec<String> {
    let documents = user.harness.state().documents();
    let names = documents.map(|document| document.path().file_name().unwrap());
    names.map(|name| name.to_str().unwrap().into()).collect()
}

/// `graph.ron` and `second.ron`, of which the second is on show.
fn with_two_tabs() -> User {
    let mut user = User::opening(FIRST);
    fs::write(user.path("second.ron"), FIRST.replace("0.5", "0.25")).unwrap();
    open(&mut user, "second.ron");
    user
}

#[test]
fn each_tab_has_its_own_document_and_history() {
    let mut user = with_two_tabs();
    user.fill("Level field", "0.75");
    assert!(user.sees("second.ron is unsaved") && !user.sees("graph.ron is unsaved"));
    user.click("tab graph.ron");
    user.control(Key::Z);
    assert_eq!(user.text(), FIRST);

    user.control(Key::N);
    user.click("add a tab");
    let all = ["graph.ron", "second.ron", "untitled.ron", "untitled_2.ron"];
    assert_eq!(tabs(&user), all);
    user.press(Modifiers::CTRL, Key::Tab);
    assert_eq!(user.text(), FIRST);
    for _ in 0..3 {
        user.press(Modifiers::CTRL | Modifiers::SHIFT, Key::Tab);
    }
    assert!(user.text().contains("0.75"));
    user.control(Key::Z);
    assert!(user.text().contains("0.25") && !user.sees("second.ron is unsaved"));
}

#[test]
fn a_file_is_in_one_tab_only() {
    let mut user = with_two_tabs();
    let roundabout = user.path("library/../graph.ron");
    user.harness.state_mut().open_in_tab(roundabout).unwrap();
    assert!(tabs(&user).len() == 2 && user.text() == FIRST);

    fs::write(user.path("broken.ron"), "Graph(").unwrap();
    open(&mut user, "broken.ron");
    assert!(tabs(&user).len() == 2 && user.reads("broken.ron:1"));
}

#[test]
fn what_is_being_typed_stays_with_its_tab() {
    let ways: [fn(&mut User); 2] = [
        |user| user.press(Modifiers::CTRL, Key::Tab),
        |user| user.click("tab graph.ron"),
    ];
    for switch in ways {
        let mut user = with_two_tabs();
        user.click("Level field");
        user.harness.event(Event::Text("0.75".into()));
        user.look();
        switch(&mut user);
        assert_eq!(user.text(), FIRST);
        user.click("tab second.ron");
        assert_eq!(user.text(), FIRST.replace("0.5", "0.75"));
    }
}

#[test]
fn closing_a_tab_asks_only_about_its_own_work() {
    let mut user = with_two_tabs();
    user.fill("Level field", "0.75");
    user.control(Key::N);
    user.click("close graph.ron");
    assert_eq!(tabs(&user), ["second.ron", "untitled.ron"]);

    user.click("close second.ron");
    assert!(user.reads("Save the changes to second.ron?"));
    user.click("Discard");
    assert_eq!(tabs(&user), ["untitled.ron"]);
    let second = fs::read_to_string(user.path("second.ron")).unwrap();
    assert!(second.contains("0.25"));

    user.control(Key::W);
    assert!(user.sees("New graph") && !user.sees("tab untitled.ron"));
}

#[test]
fn quitting_asks_about_each_tab() {
    let mut user = with_two_tabs();
    user.fill("Level field", "0.75");
    user.click("tab graph.ron");
    user.fill("Level field", "0.125");
    user.control(Key::N);

    assert!(!closes(&mut user));
    assert!(user.reads("Save the changes to graph.ron?"));
    user.click("Save");
    assert!(user.reads("Save the changes to second.ron?"));
    user.click("Cancel");
    assert!(user.on_disk().contains("0.125") && user.text().contains("0.75"));

    assert!(!closes(&mut user));
    user.click("Discard");
    assert!(closes(&mut user));
}

#[test]
fn a_save_in_one_tab_shows_in_another_that_uses_the_file() {
    let mut user = User::opening(FIRST);
    let outer = r#"Graph(nodes: {"part": (type: "./graph.ron")}, outputs: {"base_color": "part"})"#;
    fs::write(user.path("outer.ron"), outer).unwrap();
    open(&mut user, "outer.ron");
    let before = user.picture();

    user.click("tab graph.ron");
    user.fill("Level field", "1");
    user.control(Key::S);
    user.click("tab outer.ron");
    let after = user.picture();
    assert_ne!(after, before);

    let mut fresh = User::opening(FIRST);
    let outer = user.path("outer.ron");
    fresh.harness.state_mut().open(outer).unwrap();
    assert_eq!(fresh.picture(), after);
}

#[test]
fn a_file_that_changed_behind_another_tab_is_reloaded_when_it_is_shown() {
    let mut user = with_two_tabs();
    let changed = FIRST.replace("0.5", "0.9");
    fs::write(user.path("graph.ron"), &changed).unwrap();
    user.click("tab graph.ron");
    assert_eq!(user.text(), changed);
}

#[test]
fn each_tab_is_in_its_own_project() {
    let uses_token = r#"Graph(
        nodes: {"n": (type: "noise/perlin", values: {"@persistence": "wear"})},
        outputs: {"height": "n"},
    )"#;
    let mut user = User::opening(uses_token);
    let project = r#"Project(tokens: {"wear": 0.25})"#;
    texgraph::save_file(user.path("game/texgraph.ron"), project.as_bytes()).unwrap();
    fs::write(user.path("game/inside.ron"), uses_token).unwrap();
    open(&mut user, "game/inside.ron");
    for _ in 0..2 {
        user.picture();
        assert!(!user.sees("error on n"));
        user.click("tab graph.ron");
        user.wait_until(|user| user.sees("error on n"));
        user.click("tab inside.ron");
    }
}

#[test]
fn the_history_survives_save_as_with_its_paths() {
    let text = r#"Graph(
        inputs: {"Level": Float(default: 0.5)},
        nodes: {"part": (type: "./library/part.ron")},
        outputs: {"height": "part"},
    )"#;
    let mut user = User::opening(text);
    fs::write(user.path("library/part.ron"), FIRST).unwrap();
    user.fill("Level field", "0.75");
    user.fill("Level field", "1");
    user.control(Key::Z);
    save_as(&mut user, "deep/er/moved.ron");

    let moved = text.replace("./library", "../../library");
    assert_eq!(user.text(), moved.replace("0.5", "0.75"));
    user.control(Key::Z);
    assert_eq!(user.text(), moved);
    let compiled = Session::default().compile(user.graph(), &Options::default());
    assert!(!compiled.has_errors() && user.sees("moved.ron is unsaved"));
    user.control(Key::Y);
    assert!(!user.sees("moved.ron is unsaved"));
    user.control(Key::Y);
    user.control(Key::S);
    let on_disk = fs::read_to_string(user.path("deep/er/moved.ron")).unwrap();
    assert!(on_disk == user.text() && on_disk.contains("default: 1") && user.on_disk() == text);
}

#[test]
fn the_history_survives_the_first_save() {
    let mut user = User::opening(FIRST);
    user.control(Key::N);
    user.press(Modifiers::NONE, Key::Space);
    user.enter("perlin");
    user.control(Key::S);
    let path = user.path("new.ron");
    user.name_the_file(&path);
    assert!(fs::read_to_string(&path).unwrap().contains("noise/perlin"));
    user.control(Key::Z);
    assert!(user.graph().nodes.is_empty() && user.harness.state().document().path() == path);
}
