//! Answering dialogs from the keyboard.

use crate::tabs::{FIRST, tabs};
use crate::user::User;
use egui::{Event, Key, Modifiers};
use std::fs;

fn asked_to_save() -> User {
    let mut user = User::opening(FIRST);
    user.fill("Level field", "0.75");
    user.control(Key::W);
    user
}

#[test]
fn enter_gives_the_usual_answer_and_escape_cancels() {
    let mut user = asked_to_save();
    user.press(Modifiers::NONE, Key::Escape);
    assert!(!user.sees("Discard") && user.text().contains("0.75") && user.on_disk() == FIRST);
    user.control(Key::W);
    user.press(Modifiers::NONE, Key::Enter);
    assert!(user.on_disk().contains("0.75") && user.sees("New graph"));
}

#[test]
fn tab_moves_to_another_answer() {
    let mut user = asked_to_save();
    user.press(Modifiers::NONE, Key::Tab);
    user.press(Modifiers::NONE, Key::Enter);
    assert!(user.on_disk() == FIRST && user.sees("New graph"));
}

#[test]
fn an_enter_that_is_held_answers_one_question_only() {
    let mut user = User::opening(FIRST);
    user.fill("Level field", "0.75");
    user.control(Key::N);
    user.press(Modifiers::NONE, Key::Space);
    user.enter("perlin");
    user.control(Key::Q);
    for _ in 0..3 {
        user.harness.key_down(Key::Enter);
        user.look();
    }
    assert!(user.on_disk().contains("0.75") && user.reads("Save the changes to untitled.ron?"));
}

#[test]
fn the_file_dialog_takes_a_name_at_once_and_escape_leaves_it() {
    let mut user = User::opening(FIRST);
    let shifted = Modifiers::COMMAND | Modifiers::SHIFT;
    user.press(shifted, Key::S);
    user.look();
    user.press(Modifiers::NONE, Key::Escape);
    assert!(!user.sees("File name:"));

    user.press(shifted, Key::S);
    user.look();
    user.enter("copy");
    assert_eq!(fs::read_to_string(user.path("copy.ron")).unwrap(), FIRST);
    assert_eq!(tabs(&user), ["copy.ron"]);
}

#[test]
fn enter_in_a_field_of_the_export_dialog_exports() {
    let mut user = User::opening(FIRST);
    user.control(Key::E);
    user.click("Export name");
    user.control(Key::A);
    user.harness.event(Event::Text("slab".into()));
    user.press(Modifiers::NONE, Key::Enter);
    user.wait_until(|user| user.reads("Exported"));
    assert!(user.path("out/slab_height.png").is_file());
}
