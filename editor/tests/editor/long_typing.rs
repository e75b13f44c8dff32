//! Text that takes long to type reaches the document, and so the backup, before it is finished.

use crate::user::User;
use egui::{Event, Key, Modifiers, vec2};

const GRAPH: &str = r#"Graph(
    nodes: {"sum": (type: "expr", values: {"code": "x"}, at: (0, 0))},
    outputs: {"height": "sum"},
)"#;

/// Types twice into the field that has the focus, with five seconds after each, and then abandons it.
fn type_slowly(user: &mut User) {
    let before = user.text();
    for (typed, expected) in [("* 12", "* 12"), ("34", "* 1234")] {
        user.harness.event(Event::Text(typed.into()));
        user.look();
        assert!(!user.text().contains(expected));
        let later = user.harness.ctx.input(|input| input.time) + 5.0;
        user.harness.input_mut().time = Some(later);
        user.look();
        assert!(user.text().contains(expected), "{}", user.text());
        assert_eq!(user.text().matches("* 12").count(), 1);
    }
    user.press(Modifiers::NONE, Key::Escape);
    assert!(!user.text().contains("* 12"), "{before}\n{}", user.text());
}

#[test]
fn code_and_docs_arrive_by_themselves_until_they_are_abandoned() {
    for field in ["code field", "note field"] {
        let mut user = User::opening(GRAPH);
        user.click("node sum");
        user.click(field);
        type_slowly(&mut user);
        assert_eq!(user.value("sum", "code").unwrap(), r#""x""#);
    }
}

#[test]
fn so_does_a_comment() {
    let mut user = User::opening(GRAPH);
    let below = user.find("node sum").center_bottom() + vec2(0.0, 100.0);
    user.harness.hover_at(below);
    user.press(Modifiers::NONE, Key::C);
    type_slowly(&mut user);
}
