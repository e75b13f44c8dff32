//! The window is drawn only when something has happened.

use crate::tabs::FIRST;
use crate::user::User;
use egui::{Key, ViewportId};
use std::sync::mpsc::channel;
use std::time::Duration;

/// Steps until a frame asks for no other, however much later.
fn settle(user: &mut User) {
    user.wait_until(|user| {
        let editor = user.harness.state();
        !editor.is_busy() && !editor.is_searching_for_seams()
    });
    user.wait_until(|user| {
        user.harness.output().viewport_output[&ViewportId::ROOT].repaint_delay == Duration::MAX
    });
}

#[test]
fn an_idle_window_asks_for_no_frame_wherever_the_focus_is() {
    let mut user = User::opening(FIRST);
    let state = user.path("state");
    user.harness.state_mut().set_state_folder(state);
    user.fill("Level field", "0.75");
    settle(&mut user);
    user.click("Level field");
    settle(&mut user);
    user.control(Key::O);
    settle(&mut user);
    user.click("Cancel");
    user.click("Start");
    settle(&mut user);
}

#[test]
fn a_change_on_disk_wakes_the_window() {
    let mut user = User::opening(FIRST);
    settle(&mut user);
    let (wake, woken) = channel();
    let context = &user.harness.ctx;
    context.set_request_repaint_callback(move |_| _ = wake.send(()));

    let changed = FIRST.replace("0.5", "0.9");
    texgraph::save_file(user.path("graph.ron"), changed.as_bytes()).unwrap();
    woken.recv_timeout(Duration::from_secs(120)).unwrap();
    user.look();
    assert_eq!(user.text(), changed);
}
