//! Nothing that saves or leaves may lose the user's work, or someone else's file, without asking.

use crate::user::User;
use egui::{Event, Key, Modifiers, ViewportCommand, ViewportEvent, ViewportId};
use std::fs;
use std::path::Path;

const MINE: &str = r#"Graph(
    size: (8, 8),
    inputs: {"Level": Float(default: 0.5)},
    nodes: {"part": (type: "shade")},
    outputs: {"roughness": "part", "height": "$Level"},
    subgraphs: {
        "shade": Graph(
            // Measured from a photograph.
            nodes: {"flat": (type: "expr", values: {"code": "0.2"})},
            outputs: {"out": "flat"},
        ),
    },
)
"#;
const THEIRS: &str = "// Someone else's work.\nGraph()\n";
const UNFINISHED: &str = "// An hour's work by hand.\nGraph(nodes: {";

fn editing() -> User {
    let mut user = User::opening(MINE);
    user.fill("Level field", "0.75");
    user
}

fn write(user: &User, text: &str) {
    texgraph::save_file(user.path("graph.ron"), text.as_bytes()).unwrap();
}

fn protect(path: &Path) {
    let mut permissions = fs::metadata(path).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(path, permissions).unwrap();
}

pub(crate) fn save_as(user: &mut User, name: &str) {
    user.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::S);
    let path = user.path(name);
    user.name_the_file(&path);
}

fn has_sent(user: &User, command: &ViewportCommand) -> bool {
    user.harness.output().viewport_output[&ViewportId::ROOT]
        .commands
        .contains(command)
}

/// Asks the window to close, and says whether it does so at once.
pub(crate) fn closes(user: &mut User) -> bool {
    user.harness
        .input_mut()
        .viewports
        .get_mut(&ViewportId::ROOT)
        .unwrap()
        .events
        .push(ViewportEvent::Close);
    user.harness.step();
    let closes =
        !has_sent(user, &ViewportCommand::CancelClose) || has_sent(user, &ViewportCommand::Close);
    user.look();
    closes
}

#[test]
fn a_save_asks_before_it_replaces_a_file_with_a_syntax_error() {
    let mut user = User::opening(MINE);
    write(&user, UNFINISHED);
    user.wait_until(|user| user.reads("graph.ron:2"));
    user.fill("Level field", "0.75");
    for refuse in ["Cancel", "Reload"] {
        user.control(Key::S);
        assert!(user.reads("graph.ron has an error on disk"));
        user.click(refuse);
        assert!(user.on_disk() == UNFINISHED && user.text().contains("0.75"));
    }
    user.control(Key::S);
    user.click("Replace");
    assert_eq!(user.on_disk(), MINE.replace("0.5", "0.75"));
    assert!(!user.reads("has an error") && closes(&mut user));
}

#[test]
fn only_the_change_that_was_asked_about_is_replaced() {
    let mut user = editing();
    write(&user, THEIRS);
    user.wait_until(|user| user.sees("Keep mine"));
    user.press(Modifiers::NONE, Key::Escape);
    user.control(Key::S);
    assert_eq!(user.on_disk(), THEIRS);

    write(&user, UNFINISHED);
    user.click("Replace");
    assert_eq!(user.on_disk(), UNFINISHED);
    user.click("Save as…");
    let path = user.path("mine.ron");
    user.name_the_file(&path);
    assert!(user.on_disk() == UNFINISHED && fs::read_to_string(path).unwrap().contains("0.75"));
}

#[test]
fn what_is_kept_over_a_change_counts_as_unsaved() {
    let mut user = editing();
    write(&user, THEIRS);
    user.wait_until(|user| user.sees("Keep mine"));
    user.click("Keep mine");
    user.control(Key::Z);
    assert!(!closes(&mut user));
    user.click("Save");
    assert_eq!(user.on_disk(), MINE);
}

#[test]
fn a_save_without_edits_does_not_undo_a_change_that_the_watcher_has_yet_to_see() {
    let mut user = User::opening(MINE);
    write(&user, THEIRS);
    user.control(Key::S);
    assert_eq!(user.on_disk(), THEIRS);
}

#[test]
fn a_reload_can_be_undone() {
    let mut user = editing();
    write(&user, THEIRS);
    user.wait_until(|user| user.sees("Reload"));
    user.click("Reload");
    assert!(user.text() == THEIRS && !user.harness.state().document().is_modified());
    user.control(Key::Z);
    assert_eq!(user.text(), MINE.replace("0.5", "0.75"));
    assert!(!closes(&mut user));
}

#[test]
fn a_file_that_appeared_since_is_not_replaced_unasked() {
    let mut user = User::opening(MINE);
    let path = user.path("new.ron");
    user.harness.state_mut().create(&path);
    user.press(Modifiers::NONE, Key::Space);
    user.enter("perlin");
    fs::write(&path, THEIRS).unwrap();
    user.control(Key::S);
    assert!(user.reads("new.ron has changed on disk"));
    assert_eq!(fs::read_to_string(path).unwrap(), THEIRS);
}

#[test]
fn a_read_only_file_is_left_alone_and_the_work_stays_open() {
    let mut user = editing();
    protect(&user.path("graph.ron"));
    user.control(Key::W);
    user.click("Save");
    assert!(user.reads("is read-only") && user.on_disk() == MINE && user.text().contains("0.75"));

    fs::write(user.path("other.ron"), THEIRS).unwrap();
    protect(&user.path("other.ron"));
    save_as(&mut user, "other.ron");
    user.click("Replace");
    assert!(user.reads("other.ron` is read-only"));
    assert_eq!(fs::read_to_string(user.path("other.ron")).unwrap(), THEIRS);
}

#[test]
fn save_as_asks_before_it_replaces_a_file() {
    let mut user = editing();
    fs::write(user.path("other.ron"), THEIRS).unwrap();
    save_as(&mut user, "other");
    user.click("Cancel");
    assert_eq!(fs::read_to_string(user.path("other.ron")).unwrap(), THEIRS);
    user.look();
    user.click("Save");
    user.click("Replace");
    assert!(
        fs::read_to_string(user.path("other.ron"))
            .unwrap()
            .contains("0.75")
    );
}

#[test]
fn save_as_leaves_a_file_alone_when_the_file_dialog_is_told_to() {
    let mut user = editing();
    fs::write(user.path("other.ron"), THEIRS).unwrap();
    save_as(&mut user, "other.ron");
    assert!(user.reads("exists already"));
    user.click("Cancel");
    user.click("Cancel");
    assert!(!user.sees("File name:"));
    assert_eq!(fs::read_to_string(user.path("other.ron")).unwrap(), THEIRS);
    assert!(!closes(&mut user));
}

#[test]
fn a_deleted_file_is_reported_and_can_be_saved_again() {
    let mut user = User::opening(MINE);
    fs::remove_file(user.path("graph.ron")).unwrap();
    user.wait_until(|user| user.reads("graph.ron was deleted"));
    // The note outlasts the status line's.
    user.fill("Level field", "0.75");
    assert!(user.reads("the file was deleted"));
    user.control(Key::S);
    assert!(user.on_disk().contains("0.75") && !user.reads("was deleted"));
}

#[test]
fn a_deleted_file_that_comes_back_is_reloaded() {
    let mut user = User::opening(MINE);
    fs::remove_file(user.path("graph.ron")).unwrap();
    user.wait_until(|user| user.reads("was deleted"));
    write(&user, THEIRS);
    user.wait_until(|user| user.text() == THEIRS);
    assert!(!user.reads("was deleted") && closes(&mut user));
}

#[test]
fn the_only_good_copy_is_not_left_unasked() {
    let losses: [fn(&User); 2] = [
        |user| fs::remove_file(user.path("graph.ron")).unwrap(),
        |user| write(user, ""),
    ];
    let ways_to_leave: [fn(&mut User); 3] = [
        |user| user.control(Key::W),
        |user| user.control(Key::Q),
        |user| assert!(!closes(user)),
    ];
    for lose in losses {
        for leave in ways_to_leave {
            let mut user = User::opening(MINE);
            lose(&user);
            leave(&mut user);
            assert!(user.reads("the only good copy") && user.text() == MINE);
        }
    }
}

#[test]
fn a_published_sub_graph_takes_its_comments_along() {
    let mut user = User::opening(MINE);
    user.click("node part");
    user.click("Publish…");
    user.click("Publish");
    let wanted = r#"Graph(
    // Measured from a photograph.
    nodes: {"flat": (type: "expr", values: {"code": "0.2"})},
    outputs: {"out": "flat"},
)
"#;
    assert_eq!(
        fs::read_to_string(user.path("library/shade.ron")).unwrap(),
        wanted
    );
}

/// A link to itself is unreadable even for root.
#[cfg(unix)]
#[test]
fn what_cannot_be_read_is_not_replaced_unasked() {
    let mut user = editing();
    let published = user.path("library/shade.ron");
    std::os::unix::fs::symlink(&published, &published).unwrap();
    user.click("node part");
    user.click("Publish…");
    user.click("Publish");
    assert!(
        user.reads("exists already") && published.is_symlink() && user.graph().subgraphs.len() == 1
    );
    user.click("Cancel");

    let path = user.path("graph.ron");
    fs::remove_file(&path).unwrap();
    std::os::unix::fs::symlink(&path, &path).unwrap();
    user.control(Key::S);
    assert!(user.reads("graph.ron cannot be read") && path.is_symlink());
}

#[test]
fn closing_the_window_does_not_drop_what_is_being_typed() {
    let mut user = User::opening(MINE);
    user.click("Level field");
    user.harness.event(Event::Text("0.75".into()));
    user.look();
    assert!(!closes(&mut user));
    user.click("Save");
    assert!(user.on_disk().contains("0.75"));
}
