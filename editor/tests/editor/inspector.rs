//! Changing values.

use crate::user::User;
use egui::{Key, vec2};
use texgraph::Ron;

const TWO_INSTANCES: &str = r#"Graph(
    inputs: {"Amount": Float(default: 0.25)},
    nodes: {
        "soft": (type: "filter/blur", values: {"radius": 0.01}),
        "one": (type: "twice", values: {"Number": 1.5}),
        "other": (type: "twice", values: {"Number": 4}),
        "sum": (type: "math/add", wires: {"a": "one.out", "b": "other"}),
    },
    outputs: {"height": "sum"},
    subgraphs: {"twice": Graph(
        inputs: {"Number": Float()},
        nodes: {"double": (type: "value", values: {"=in": "Number * 2"})},
        outputs: {"out": "double"},
    )},
)"#;

#[test]
fn a_field_takes_values_expressions_ranges_and_tokens() {
    let mut user = User::opening(TWO_INSTANCES);
    std::fs::write(user.path("tokens.ron"), r#"{"wide": 0.0625}"#).unwrap();
    let tokens = user.path("tokens.ron");
    user.harness.state_mut().load_tokens(&tokens).unwrap();
    user.click("node soft");
    user.fill("radius field", "=Amount / 5");
    assert_eq!(user.value("soft", "=radius").unwrap(), r#""Amount / 5""#);
    assert!(user.sees("→ 0.05"));

    user.fill("radius field", "~0.03, 0.03");
    assert!(user.sees("→ 0.03"));
    user.fill("radius field", "@wide");
    assert!(user.sees("→ 0.0625"));
    std::fs::write(tokens, r#"{"wide": 0.125}"#).unwrap();
    user.wait_until(|user| user.sees("→ 0.125"));

    user.fill("radius field", "0.02");
    assert_eq!(
        user.graph().nodes["soft"].values.keys().collect::<Vec<_>>(),
        [&"radius"]
    );
    user.fill("radius field", "wide");
    assert_eq!(user.value("soft", "radius").unwrap(), "0.02");
}

#[test]
fn each_instance_shows_its_own_values() {
    let mut user = User::opening(TWO_INSTANCES);
    for (instance, setting, doubled) in [("node one", "1.5", "→ 3"), ("node other", "4", "→ 8")]
    {
        user.double_click(instance);
        assert!(user.sees(setting));
        user.click("node double");
        assert!(user.sees(doubled));
        user.click("graph.ron");
    }
}

#[test]
fn things_are_exposed_renamed_and_bypassed() {
    let mut user = User::opening(TWO_INSTANCES);
    user.click("node soft");
    user.click("radius menu");
    user.click("Expose as an input…");
    user.enter("Softness");
    user.fill("Node name field", "blur");
    user.click("Bypass");
    assert_eq!(user.graph().nodes["blur"].wires["radius"], "$Softness");
    assert!(user.graph().nodes["blur"].bypass);

    user.double_click("node one");
    user.click("Number details");
    user.fill("name field", "Count");
    user.fill("output out field", "result");
    assert_eq!(user.value("one", "Count").unwrap(), "1.5");
    assert_eq!(user.graph().nodes["sum"].wires["a"], "one.result");
    assert!(!user.reads("PROBLEMS"));
}

#[test]
fn gradients_and_curves_gain_move_and_lose_points() {
    let mut user = User::opening(
        r##"Graph(inputs: {"Ramp": Gradient(default: [(0, "#000"), (1, "#fff")]), "Tone": Curve(default: [(0, 0), (1, 1)])})"##,
    );
    let is = |user: &User, input: &str, expected: &str| {
        let port = user.graph().input(input).cloned().unwrap();
        assert_eq!(
            port.default_value(),
            port.read(&expected.parse::<Ron>().unwrap()).unwrap()
        );
    };
    user.click("Ramp gradient");
    is(
        &user,
        "Ramp",
        r##"[(0, "#000"), (0.5, "#bcbcbc"), (1, "#fff")]"##,
    );
    user.drag_by("Ramp point 1", vec2(-300.0, 0.0));
    user.right_click("Ramp point 2");
    is(&user, "Ramp", r##"[(0, "#000"), (0, "#bcbcbc")]"##);

    user.click("Tone curve");
    user.drag_by("Tone point 1", vec2(0.0, -100.0));
    is(&user, "Tone", "[(0, 0), (0.5, 1), (1, 1)]");
    user.control(Key::Z);
    is(&user, "Tone", "[(0, 0), (0.5, 0.5), (1, 1)]");
}

#[test]
fn a_colour_is_picked_or_typed() {
    let mut user = User::opening(r##"Graph(inputs: {"Tint": Color(default: "#808080")})"##);
    user.fill("Tint field", "#ff0000");
    assert!(user.text().contains("#ff0000"));
    user.click("Tint colour");
    user.click_at(user.find("Tint colour").center_bottom() + vec2(0.0, 150.0));
    let picked = user.graph().input("Tint").unwrap().default_value();
    assert!(
        matches!(picked.channels(), &[red, green, blue, 1.0] if red < 1.0 && red > green && green == blue),
        "{picked}"
    );
}

#[test]
fn the_curve_that_is_drawn_is_the_one_that_a_node_applies() {
    let points = [
        [0.1, 0.2],
        [0.3, 0.9],
        [0.5, 1.0],
        [0.5, 0.4],
        [0.7, 0.5],
        [0.9, 0.0],
    ];
    let applied = crate::user::images(&format!(
        r#"Graph(size: (32, 1), outputs: {{"out": "curve"}}, nodes: {{
            "ramp": (type: "expr", values: {{"code": "x"}}),
            "curve": (type: "color/curve", wires: {{"in": "ramp"}}, values: {{"curve": {points:?}}}),
        }})"#
    ));
    assert_eq!(applied[0].len(), 32);
    for (texel, applied) in applied[0].iter().enumerate() {
        assert!(
            (texgraph::preview::curve_at(&points, (texel as f32 + 0.5) / 32.0) - applied).abs()
                < 1e-5
        );
    }
}

#[test]
fn a_long_label_is_whole_and_above_its_control() {
    let user = User::opening(
        r#"Graph(inputs: {"transmission_extra_roughness": Float(), "coat": Float()})"#,
    );
    let label = user.find("transmission_extra_roughness");
    let slider = user.find("transmission_extra_roughness slider");
    assert!(label.right() > slider.left() && label.bottom() <= slider.top());
    assert!(user.find("coat").right() < user.find("coat slider").left());
}
