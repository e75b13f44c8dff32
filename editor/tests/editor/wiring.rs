//! Drawing wires, and the gestures that rewire a graph.

use crate::user::{User, images};
use egui::{Color32, Event, Key, Modifiers, PointerButton, Pos2, Shape, vec2};

pub(crate) const CHAIN: &str = r#"Graph(
    nodes: {
        "clouds": (type: "noise/perlin", at: (0, 0)),
        "soft": (type: "filter/blur", wires: {"in": "clouds"}, values: {"radius": 0.05}, at: (480, 0)),
        "flip": (type: "color/invert", at: (200, 400)),
        "tint": (type: "color/gradient_map", at: (400, 400)),
    },
    outputs: {"height": "soft"},
)"#;

/// The colour of a wire that would take the node which is over it.
const LIT: Color32 = Color32::from_rgb(240, 160, 70);

impl User {
    /// Half way between two pins, where a wire with no reroute points passes.
    pub(crate) fn between(&self, from: &str, to: &str) -> Pos2 {
        self.find(from).center().lerp(self.find(to).center(), 0.5)
    }

    pub(crate) fn middle_of_chain(&self) -> Pos2 {
        self.between("output out of clouds", "input in of soft")
    }

    pub(crate) fn title_of(&self, node: &str) -> Pos2 {
        self.find(&format!("node {node}")).center_top() + vec2(0.0, 12.0)
    }

    /// The source of the wire into a port.
    pub(crate) fn wire(&self, node: &str, port: &str) -> Option<String> {
        let graph = self.graph();
        graph.nodes[node].wires.get(port).map(ToString::to_string)
    }

    fn sees_a_lit_wire(&mut self) -> bool {
        self.look();
        let lit = egui::epaint::ColorMode::Solid(LIT);
        let mut shapes = self.harness.output().shapes.iter();
        shapes.any(|clipped| {
            matches!(&clipped.shape, Shape::Path(path) if !path.closed && path.stroke.color == lit)
        })
    }

    /// Every piece of text that is painted within an area, with its colour.
    fn texts_in(&self, area: egui::Rect) -> Vec<(String, Color32)> {
        let mut texts = Vec::new();
        for clipped in &self.harness.output().shapes {
            if let Shape::Text(text) = &clipped.shape
                && area.contains_rect(text.visual_bounding_rect())
                && !text.galley.elided
            {
                texts.push((text.galley.text().to_owned(), text.fallback_color));
            }
        }
        texts
    }
}

#[test]
fn a_wire_is_painted_over_a_card_that_it_crosses() {
    let user = User::opening(&CHAIN.replace("(200, 400)", "(240, 60)"));
    let card = user.find("node flip");
    assert!(card.contains(user.middle_of_chain()));
    let shapes = &user.harness.output().shapes;
    let is_wire = |shape: &Shape| matches!(shape, Shape::Path(_));
    let wire = shapes.iter().rposition(|clipped| {
        let bounds = clipped.shape.visual_bounding_rect().expand(1.0);
        is_wire(&clipped.shape) && bounds.contains(user.middle_of_chain())
    });
    let body = shapes.iter().rposition(|clipped| {
        let bounds = clipped.shape.visual_bounding_rect();
        !is_wire(&clipped.shape) && bounds.contains(user.middle_of_chain())
    });
    assert!(body.is_some() && wire > body);
}

#[test]
fn long_names_are_shown_whole() {
    let [id, port] = [
        "N_tiledimage_coat_roughness",
        "transmission_extra_roughness",
    ];
    let output = "standard_surface_specular_anisotropy";
    let user = User::opening(&format!(
        r#"Graph(
            nodes: {{
                "clouds": (type: "noise/perlin"),
                "{id}": (type: "expr", wires: {{"{port}": "clouds"}}, values: {{"code": "{port}"}}),
            }},
            outputs: {{"{output}": "{id}"}},
        )"#
    ));
    for (card, name) in [(id, id), (id, port), ("Outputs", output)] {
        let texts = user.texts_in(user.find(&format!("node {card}")));
        let written: String = texts.into_iter().map(|(text, _)| text).collect();
        assert!(written.contains(name), "{name} is not in {written}");
    }
}

#[test]
fn a_new_graph_has_the_outputs_of_a_material_ready() {
    let mut user = User::opening("Graph()");
    assert_eq!(user.text(), "Graph()");
    let empty_pin = user.find("input roughness of Outputs").center();
    user.drag(empty_pin, empty_pin - vec2(330.0, 0.0));
    user.enter("perlin");
    assert_eq!(user.graph().outputs["roughness"], "perlin");

    user.drag_onto("output out of perlin", "input base_color of Outputs");
    let outputs = user.graph().outputs.clone();
    assert_eq!(
        outputs.keys().collect::<Vec<_>>(),
        [&"roughness", &"base_color"]
    );
    assert_eq!(images(&user.text()).len(), 2);
}

#[test]
fn a_usage_that_has_an_output_is_not_offered_again() {
    let user = User::opening(&CHAIN.replace("\"height\"", "\"Albedo\""));
    assert!(user.sees("input Albedo of Outputs") && user.sees("input height of Outputs"));
    assert!(!user.sees("input base_color of Outputs"));
}

#[test]
fn a_wire_dropped_on_outputs_offers_the_usages() {
    let mut user = User::opening(CHAIN);
    for (choice, output) in [("occlusion", "occlusion"), ("a new output", "clouds")] {
        let pin = user.find("output out of clouds").center();
        user.drag(pin, user.title_of("Outputs"));
        user.click(choice);
        assert_eq!(user.graph().outputs[output], "clouds");
    }
}

#[test]
fn a_node_dropped_on_a_wire_goes_into_it() {
    let mut user = User::opening(CHAIN);
    let wire = user.middle_of_chain();
    user.hold(user.find("node flip").center(), wire);
    assert!(user.sees_a_lit_wire());
    assert_eq!(user.text(), CHAIN);
    user.let_go(wire);
    assert!(!user.sees_a_lit_wire());
    assert_eq!(user.wire("flip", "in").unwrap(), "clouds");
    assert_eq!(user.wire("soft", "in").unwrap(), "flip");

    user.control(Key::Z);
    assert_eq!(user.text(), CHAIN, "the move and the wires are one step");
}

#[test]
fn a_node_stays_out_of_a_wire_that_it_does_not_fit_or_with_alt() {
    // The colour that `tint` gives is no height for a normal map.
    let text = CHAIN
        .replace("filter/blur", "surface/normal")
        .replace(r#""radius": 0.05"#, "");
    let mut user = User::opening(&text);
    let wire = user.middle_of_chain();
    user.hold(user.find("node tint").center(), wire);
    assert!(!user.sees_a_lit_wire());
    user.let_go(wire);
    assert!(user.find("node tint").contains(wire));
    assert_eq!(user.wire("soft", "in").unwrap(), "clouds");

    user.control(Key::Z);
    user.hold(user.find("node flip").center(), wire);
    assert!(user.sees_a_lit_wire());
    user.harness.event(Event::ModifiersChanged(Modifiers::ALT));
    assert!(!user.sees_a_lit_wire());
    user.let_go(wire);
    assert_eq!(user.wire("soft", "in").unwrap(), "clouds");
}

#[test]
fn a_type_dropped_on_a_wire_goes_into_it() {
    let mut user = User::opening(CHAIN);
    user.click("Search nodes");
    user.harness.event(Event::Text("color/levels".into()));
    user.look();
    let wire = user.between("output out of soft", "input height of Outputs");
    user.hold(user.find("color/levels").center(), wire);
    assert!(user.sees_a_lit_wire());
    user.let_go(wire);
    assert_eq!(user.wire("levels", "in").unwrap(), "soft");
    assert_eq!(user.graph().outputs["height"], "levels");
}

#[test]
fn deleting_and_reconnecting_closes_the_gap() {
    let mut user = User::opening(CHAIN);
    user.click("node soft");
    user.control(Key::Delete);
    assert!(!user.graph().nodes.contains_key("soft"));
    let bypassed = CHAIN.replace("values:", "bypass: true, values:");
    assert_eq!(images(&user.text()), images(&bypassed));

    // With nothing to pass on, the output goes too.
    user.right_click("node clouds");
    user.click("Delete and reconnect");
    assert!(user.graph().outputs.is_empty());
}

#[test]
fn a_wire_is_picked_up_from_its_input() {
    let mut user = User::opening(CHAIN);
    let pin = user.find("input in of soft").center();
    user.hold(pin, pin + vec2(-60.0, 90.0));
    user.harness.hover_at(pin);
    user.let_go(pin);
    assert_eq!(user.text(), CHAIN, "it was put back");

    user.hold(pin, pin + vec2(-60.0, 90.0));
    user.press(Modifiers::NONE, Key::Escape);
    user.let_go(pin + vec2(-60.0, 90.0));
    assert_eq!(user.text(), CHAIN, "it was abandoned");

    user.drag_onto("input in of soft", "input in of flip");
    assert_eq!(user.wire("soft", "in"), None);
    assert_eq!(user.wire("flip", "in").unwrap(), "clouds");
    user.control(Key::Z);
    assert_eq!(user.text(), CHAIN);

    user.drag_onto("input height of Outputs", "input roughness of Outputs");
    assert_eq!(
        user.graph().outputs.keys().collect::<Vec<_>>(),
        [&"roughness"]
    );
    user.drag(pin, pin + vec2(-60.0, 90.0));
    assert_eq!(user.wire("soft", "in"), None);
}

#[test]
fn a_right_click_removes_a_wire() {
    let mut user = User::opening(CHAIN);
    user.clicks(user.middle_of_chain(), PointerButton::Secondary, 1);
    assert_eq!(user.wire("soft", "in"), None);
}

#[test]
fn pins_that_would_not_take_a_held_wire_fade() {
    let mut user = User::opening(CHAIN);
    let is_faded = |user: &User, node: &str| {
        let texts = user.texts_in(user.find(&format!("node {node}")));
        let (_, colour) = texts.iter().find(|(text, _)| text == "in").unwrap();
        !colour.is_opaque()
    };
    assert!(!is_faded(&user, "tint"));
    user.drag_onto("output out of soft", "input in of flip");
    let pin = user.find("output out of flip").center();
    user.hold(pin, pin + vec2(30.0, 90.0));
    user.look();
    assert!(is_faded(&user, "soft"), "that would be a loop");
    assert!(!is_faded(&user, "tint"));
}

#[test]
fn replacing_a_type_keeps_the_wires_and_values_that_fit() {
    let mut user = User::opening(
        r#"Graph(
            nodes: {
                "a": (type: "noise/perlin"),
                "b": (type: "noise/perlin", values: {"seed": 2}),
                "blend": (type: "color/blend", wires: {"in": "a", "top": "b"}, values: {"opacity": 0.5, "seed": 7}),
            },
            outputs: {"height": "blend.out"},
        )"#,
    );
    let place = user.find("node blend").min;
    user.click("node blend");
    user.press(Modifiers::SHIFT, Key::Space);
    let heading = user.find("Replace blend with");
    assert!(heading.bottom() <= user.find("Search nodes").top());
    user.enter("filter/warp");
    assert_eq!(user.graph().nodes["warp"].type_name, "filter/warp");
    assert_eq!(user.wire("warp", "in").unwrap(), "a");
    assert_eq!(user.wire("warp", "by").unwrap(), "b");
    assert_eq!(user.value("warp", "seed").unwrap(), "7");
    assert_eq!(user.graph().outputs["height"], "warp");
    assert_eq!(user.find("node warp").min, place);
    assert!(user.reads("no place for `opacity`") && !user.reads("error on"));
}

#[test]
fn a_constant_on_a_card_follows_a_slider_while_it_is_held() {
    let mut user = User::opening(
        r#"Graph(
            inputs: {"Wear": Float(default: 0.25, min: 0, max: 3)},
            nodes: {"worn": (type: "value", wires: {"in": "$Wear"})},
        )"#,
    );
    let slider = user.find("Wear slider");
    user.hold(slider.center(), slider.right_center() + vec2(20.0, 0.0));
    user.wait_until(|user| {
        let texts = user.texts_in(user.find("node worn"));
        texts.iter().any(|(text, _)| text == "3")
    });
}

#[test]
fn escape_abandons_the_drag_of_a_card_or_a_box() {
    let mut user = User::opening(CHAIN);
    let card = user.find("node flip");
    for from in [card.left_bottom() + vec2(-30.0, 30.0), card.center()] {
        let wire = user.middle_of_chain();
        user.hold(from, wire);
        user.press(Modifiers::NONE, Key::Escape);
        user.let_go(wire);
        assert_eq!(user.sees("Node name field"), card.contains(from));
    }
    assert_eq!(user.find("node flip"), card);
    assert_eq!(user.text(), CHAIN);
}

#[test]
fn masks_and_maps_have_pins_and_settings_have_none() {
    let user = User::opening(
        r#"Graph(nodes: {
            "over": (type: "color/blend"),
            "range": (type: "color/levels"),
            "moved": (type: "surface/material_transform"),
        })"#,
    );
    assert!(user.sees("input opacity of over") && user.sees("input roughness of moved"));
    assert!(!user.sees("input in_low of range") && !user.sees("input rotation of moved"));
}
