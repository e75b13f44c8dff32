//! Reroute points on wires.

use crate::user::{User, images};
use crate::wiring::CHAIN;
use egui::{Key, Modifiers, PointerButton, Pos2, vec2};

const POINT: &str = "reroute 1 to in of soft";

fn is_near(user: &User, label: &str, place: Pos2) -> bool {
    user.find(label).center().distance(place) < 1.5
}

/// The chain, with this `meta` on the node that its wire leads to.
fn with_meta(meta: &str) -> String {
    CHAIN.replace("at: (480, 0)", &format!("at: (480, 0), meta: {meta}"))
}

#[test]
fn a_point_is_added_dragged_and_removed_and_changes_no_texel() {
    let text = with_meta("(studio: Approved)");
    let mut user = User::opening(&text);
    let wire = user.middle_of_chain();
    user.clicks(wire, PointerButton::Primary, 2);
    assert!(is_near(&user, POINT, wire));

    user.drag_by(POINT, vec2(20.0, -120.0));
    assert!(user.text().contains("studio: Approved"));
    assert_eq!(images(&user.text()), images(CHAIN));
    let reopened = User::opening(&user.text());
    assert!(is_near(&reopened, POINT, wire + vec2(20.0, -120.0)));

    user.right_click(POINT);
    assert!(!user.sees(POINT));
    assert_eq!(
        user.graph().nodes["soft"].meta,
        "(studio: Approved)".parse().ok()
    );
    assert_eq!(user.wire("soft", "in").unwrap(), "clouds");
}

#[test]
fn points_move_only_with_both_ends_of_their_wire() {
    let mut user = User::opening(&with_meta(r#"(editor: (reroutes: {"in": [(-150, 40)]}))"#));
    let place = user.find(POINT).center();
    user.drag_by("node soft", vec2(0.0, 60.0));
    assert!(is_near(&user, POINT, place));
    user.control(Key::A);
    user.drag_by("node soft", vec2(0.0, 60.0));
    assert!(is_near(&user, POINT, place + vec2(0.0, 60.0)));
}

#[test]
fn points_survive_renames_and_go_with_their_wire() {
    let mut user = User::opening(CHAIN);
    let wire = user.between("output out of soft", "input height of Outputs");
    user.clicks(wire, PointerButton::Primary, 2);
    user.fill("output height field", "bumps");
    user.click("node soft");
    user.fill("Node name field", "smooth");
    assert!(is_near(&user, "reroute 1 to bumps of Outputs", wire));

    user.click("node smooth");
    user.press(Modifiers::NONE, Key::Delete);
    assert_eq!(user.graph().meta, None);
}

#[test]
fn a_node_goes_into_a_wire_between_its_points() {
    let route = r#"(editor: (reroutes: {"in": [(-320, -60), (-30, -60)]}))"#;
    let mut user = User::opening(&with_meta(route));
    let first = user.find(POINT).center();
    let second = user.find("reroute 2 to in of soft").center();
    user.drag(user.find("node flip").center(), first.lerp(second, 0.5));
    assert!(is_near(&user, "reroute 1 to in of flip", first));
    assert!(is_near(&user, POINT, second));
    assert!(!user.sees("reroute 2 to in of soft"));
}

#[test]
fn meta_of_another_shape_is_kept() {
    let damaged = with_meta(r#"(editor: (reroutes: {"in": [7, (1e30, 0), ("a", 1)]}))"#);
    assert!(!User::opening(&damaged).sees(POINT));

    let foreign = with_meta("\"a note\"");
    let mut user = User::opening(&foreign);
    user.clicks(user.middle_of_chain(), PointerButton::Primary, 2);
    assert!(user.reads("`meta` is a string") && !user.sees(POINT));
    assert_eq!(user.text(), foreign);
}
