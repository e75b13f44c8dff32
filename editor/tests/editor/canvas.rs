//! Adding, moving, wiring and copying nodes.

use crate::user::User;
use egui::{Color32, Event, Key, Modifiers, vec2};

const CLOUDS: &str = r##"Graph(
    inputs: {"Tint": Color(default: "#f80")},
    nodes: {
        "clouds": (type: "noise/perlin"),
        "soft": (type: "filter/blur", wires: {"in": "clouds"}),
        "flip": (type: "color/invert"),
    },
    outputs: {"height": "soft"},
)"##;

#[test]
fn a_graph_can_be_built_from_nothing() {
    let mut user = User::opening("Graph()");
    user.press(Modifiers::NONE, Key::Space);
    user.enter("perlin");
    let loose_end = user.find("output out of perlin").center();
    user.drag(loose_end, loose_end + vec2(60.0, 150.0));
    user.enter("invert");
    assert_eq!(user.graph().nodes["invert"].wires["in"], "perlin");
    user.drag_onto("output out of invert", "input new… of Outputs");
    assert_eq!(user.graph().outputs["invert"], "invert");

    user.click("Tiled");
    let inverted = user.picture();
    user.click("node perlin");
    let is_inverse =
        |(plain, inverted): (&Color32, &Color32)| plain.r().abs_diff(255 - inverted.r()) <= 1;
    assert!(user.picture().iter().zip(&inverted).all(is_inverse));

    user.control(Key::Z);
    user.control(Key::Z);
    assert_eq!(
        user.graph().nodes.len(),
        1,
        "a node and its wire are one step"
    );
}

#[test]
fn letters_that_follow_a_space_at_once_are_a_search_and_not_commands() {
    let mut user = User::opening(CLOUDS);
    for (key, text) in [(Key::Space, " "), (Key::B, "b"), (Key::L, "l")] {
        user.type_at_once(key, text);
    }
    user.look();
    assert_eq!(user.text(), CLOUDS);
    user.enter("end");
    assert_eq!(user.graph().nodes["blend"].type_name, "color/blend");
}

#[test]
fn a_type_can_be_dragged_from_the_palette() {
    let mut user = User::opening(CLOUDS);
    let target = user.find("node soft").center_bottom() + vec2(0.0, 200.0);
    user.drag(user.find("expr").center(), target);
    assert!(user.find("node expr").contains(target));
}

#[test]
fn wires_are_made_refused_and_removed() {
    let mut user = User::opening(CLOUDS);
    user.drag_onto("output out of soft", "input in of flip");
    assert_eq!(user.graph().nodes["flip"].wires["in"], "soft");

    let before = user.text();
    user.drag_onto("output out of flip", "input in of soft");
    assert_eq!(user.text(), before);
    assert!(user.reads("No wire"));

    user.right_click("input in of flip");
    assert!(user.graph().nodes["flip"].wires.is_empty());

    user.drag_onto("output Tint of Inputs", "node clouds");
    user.click("octaves");
    assert!(
        user.graph().nodes["clouds"].wires.is_empty(),
        "a colour is no whole number"
    );
    user.press(Modifiers::NONE, Key::Escape);
    user.drag_onto("output out of clouds", "node flip");
    user.click("in");
    assert_eq!(user.graph().nodes["flip"].wires["in"], "clouds");
}

#[test]
fn places_are_written_only_once_a_node_is_moved() {
    let mut user = User::opening(CLOUDS);
    user.click("node soft");
    assert_eq!(user.text(), CLOUDS);

    let before = ["node soft", "node clouds"].map(|label| user.find(label).min);
    user.drag_by("node soft", vec2(30.0, 90.0));
    assert!(
        user.find("node soft")
            .min
            .distance(before[0] + vec2(30.0, 90.0))
            < 1.0
    );
    assert_eq!(user.find("node clouds").min, before[1]);
    assert!(user.graph().nodes.values().all(|node| node.at.is_some()));
    user.control(Key::Z);
    assert_eq!(
        (user.text().as_str(), user.find("node soft").min),
        (CLOUDS, before[0])
    );
}

#[test]
fn a_boxed_selection_is_copied_pasted_and_deleted() {
    let mut user = User::opening(CLOUDS);
    let (clouds, soft) = (user.find("node clouds"), user.find("node soft"));
    user.drag(clouds.left_top() - vec2(15.0, 15.0), soft.center());
    assert!(user.sees("2 nodes"));
    let copied = user.copy();
    user.paste(&copied);
    assert_eq!(user.graph().nodes["soft_2"].wires["in"], "clouds_2");

    user.press(Modifiers::NONE, Key::Delete);
    assert_eq!(
        user.graph().nodes.keys().collect::<Vec<_>>(),
        [&"clouds", &"soft", &"flip"]
    );
    let before = user.text();
    user.harness.event(Event::Paste("a shopping list".into()));
    user.look();
    assert_eq!(user.text(), before);
}

#[test]
fn a_new_group_does_not_cover_a_card_that_stood_between_its_members() {
    let mut user = User::opening(
        r#"Graph(nodes: {
            "clouds": (type: "noise/perlin", at: (0, 0)),
            "between": (type: "noise/voronoi", at: (200, 0)),
            "soft": (type: "filter/blur", wires: {"in": "clouds"}, at: (400, 0)),
        })"#,
    );
    user.control(Key::A);
    user.harness
        .event(Event::ModifiersChanged(Modifiers::SHIFT));
    user.click("node between");
    user.harness.event(Event::ModifiersChanged(Modifiers::NONE));
    user.control(Key::G);
    user.enter("pair");
    assert_eq!(user.graph().nodes.len(), 2);
    assert!(!user.find("node pair").intersects(user.find("node between")));
}
