//! Backups of unsaved work, and getting it back after a kill.
//!
//! A kill is stood in for by copying the state folder while the editor runs. The copy is what would
//! be left: the files as they are at that moment, with no locks on them.

use crate::tabs::{FIRST, open, tabs};
use crate::user::User;
use egui::{Key, Modifiers, Vec2};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use texgraph::Session;
use texgraph_editor::Editor;

fn editing() -> User {
    let mut user = User::opening(FIRST);
    let state = user.path("state");
    user.harness.state_mut().set_state_folder(state);
    user.fill("Level field", "0.75");
    user
}

/// Another editor, with a state folder, and whatever else is done before its first frame.
pub(crate) fn start_with(state: &Path, prepare: impl FnOnce(&mut Editor)) -> User {
    let mut editor = Editor::new(Session::default());
    editor.set_preview_size(32);
    editor.set_state_folder(state);
    prepare(&mut editor);
    User::at(editor, tempfile::tempdir().unwrap())
}

fn files_in(folder: PathBuf) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten();
    entries.map(|entry| entry.unwrap().path()).collect()
}

fn backups(state: &Path) -> Vec<String> {
    let files = files_in(state.join("backups")).into_iter();
    let files = files.filter(|file| file.extension().unwrap() == "ron");
    files
        .filter_map(|file| fs::read_to_string(file).ok())
        .collect()
}

/// Draws no frame. The deadline only turns a hang into a failure.
fn wait(is_done: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !is_done() {
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(20));
    }
}

fn wait_for_backup(user: &User, text: &str) {
    let state = user.path("state");
    wait(|| backups(&state).iter().any(|backup| backup.ends_with(text)));
}

/// Gives the state folder as a kill would leave it, once the document on show is backed up.
fn kill(user: &User) -> PathBuf {
    wait_for_backup(user, &user.text());
    fs::create_dir_all(user.path("left/backups")).unwrap();
    for file in files_in(user.path("state/backups")) {
        let copy = user.path("left/backups").join(file.file_name().unwrap());
        // A temporary file may have gone by now.
        let _ = fs::copy(file, copy);
    }
    user.path("left")
}

#[test]
fn work_is_backed_up_with_no_further_frame_and_recovered_at_the_next_start() {
    let killed = editing();
    let state = kill(&killed);
    assert_eq!(killed.on_disk(), FIRST);

    let mut user = start_with(&state, |editor| {
        editor.open(killed.path("graph.ron")).unwrap()
    });
    user.press(Modifiers::NONE, Key::Enter);
    assert!(user.text() == killed.text() && tabs(&user) == ["graph.ron"]);
    assert_eq!(killed.on_disk(), FIRST);
    user.control(Key::Z);
    assert_eq!(user.text(), FIRST);
    user.control(Key::Y);
    user.control(Key::S);
    assert_eq!(killed.on_disk(), FIRST.replace("0.5", "0.75"));
    wait(|| files_in(state.join("backups")).is_empty());
}

#[test]
fn a_drag_is_backed_up_while_it_goes_on() {
    let mut user = editing();
    user.control(Key::S);
    let start = user.find("Level slider").left_center() + Vec2::X * 8.0;
    user.hold(start, start + Vec2::X * 30.0);
    user.harness.step();
    let early = user.graph().to_ron();

    // The pointer never rests, so a backup that waited for stillness would never come. Only the
    // values from here on count.
    let state = user.path("state");
    let deadline = Instant::now() + Duration::from_secs(120);
    let mut texts = Vec::new();
    for step in (40..60).cycle() {
        user.harness.hover_at(start + Vec2::X * step as f32);
        user.harness.step();
        texts.push(user.graph().to_ron());
        assert!(!texts.contains(&early));
        let is_of_late = |backup: &String| texts.iter().any(|text| backup.ends_with(text));
        if backups(&state).iter().any(is_of_late) {
            return;
        }
        assert!(Instant::now() < deadline, "it never happened");
    }
}

#[test]
fn untitled_and_hidden_tabs_are_recovered_from_the_start_screen() {
    let mut killed = editing();
    let edited = killed.text();
    killed.control(Key::N);
    killed.press(Modifiers::NONE, Key::Space);
    killed.enter("perlin");
    wait_for_backup(&killed, &edited);
    let state = kill(&killed);

    let mut user = start_with(&state, Editor::show_start_screen);
    user.click("Recover untitled.ron");
    assert!(user.text() == killed.text() && user.sees("untitled.ron is unsaved"));
    user.control(Key::S);
    assert!(user.sees("File name:"));
    user.click("Cancel");

    user.click("Start");
    assert!(!user.sees("Recover untitled.ron"));
    user.click("Recover graph.ron");
    assert!(user.text() == edited && tabs(&user) == ["untitled.ron", "graph.ron"]);
}

#[test]
fn work_that_is_put_off_is_offered_when_its_file_is_opened() {
    let killed = editing();
    let state = kill(&killed);
    let mut user = start_with(&state, |_| {});
    user.click("Later");
    fs::write(user.path("other.ron"), FIRST).unwrap();
    open(&mut user, "other.ron");
    assert!(!user.sees("Later"));

    user.control(Key::O);
    user.go_to(&killed.path("graph.ron"));
    user.click("Discard graph.ron");
    assert!(user.text() == FIRST && !user.sees("Later"));
    assert!(files_in(state.join("backups")).is_empty());
}

#[test]
fn recovered_work_does_not_replace_a_file_that_changed_meanwhile() {
    let killed = editing();
    let state = kill(&killed);
    let theirs = FIRST.replace("0.5", "0.1");
    fs::write(killed.path("graph.ron"), &theirs).unwrap();

    let mut user = start_with(&state, |_| {});
    user.click("Recover");
    assert!(user.reads("its file has changed since"));
    user.control(Key::S);
    assert!(user.reads("graph.ron has changed on disk") && killed.on_disk() == theirs);
    user.click("Replace");
    assert!(killed.on_disk().contains("0.75"));
}

#[test]
fn editors_do_not_take_each_others_work() {
    let running = editing();
    let state = kill(&running);
    let beside = start_with(&running.path("state"), |_| {});
    assert!(!beside.sees("Later"));

    let mut first = start_with(&state, |_| {});
    let mut second = start_with(&state, |_| {});
    first.click("Recover");
    second.click("Discard graph.ron");
    assert!(second.reads("another editor has taken up that work"));
    assert_eq!(backups(&state).len(), 1);
}

#[test]
fn work_that_is_discarded_on_quitting_leaves_no_backup() {
    let mut user = editing();
    wait_for_backup(&user, &user.text());
    user.control(Key::Q);
    user.click("Discard");
    *user.harness.state_mut() = Editor::new(Session::default());
    assert!(files_in(user.path("state/backups")).is_empty());
}

#[test]
fn a_damaged_backup_is_named_and_left_alone() {
    let state = tempfile::tempdir().unwrap();
    let file = state.path().join("backups/1.ron");
    texgraph::save_file(&file, b"// texgraph backup {\nGraph()").unwrap();
    let user = start_with(state.path(), Editor::show_start_screen);
    assert!(user.reads("1.ron`: its first line is not a backup's") && !user.sees("Recover 1.ron"));
    assert!(file.is_file());
}

#[test]
fn a_backup_that_cannot_be_written_is_reported_and_tried_again() {
    let mut user = User::opening(FIRST);
    let state = user.path("state");
    fs::write(&state, "A file is in the way.").unwrap();
    user.harness.state_mut().set_state_folder(&state);
    user.fill("Level field", "0.75");
    user.wait_until(|user| user.reads("Unsaved work is not being backed up"));
    fs::remove_file(&state).unwrap();
    wait_for_backup(&user, &user.text());
}
