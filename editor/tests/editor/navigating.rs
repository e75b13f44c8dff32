//! Finding one's way round a large graph, and tidying it.

use crate::user::User;
use egui::{Event, Key, Modifiers, Pos2, vec2};

const FAR_APART: &str = r#"Graph(
    meta: (editor: (comments: [(text: "Rust goes here", at: (3000, 0), size: (200, 60))])),
    nodes: {
        "soft_clouds": (type: "noise/perlin", at: (0, 0)),
        "soft": (type: "filter/blur", wires: {"in": "soft_clouds"}, at: (4000, 2000)),
        "wall": (type: "part", at: (0, 2000)),
    },
    subgraphs: {"part": Graph(nodes: {"mortar": (type: "pattern/bricks")}, outputs: {"out": "mortar"})},
)"#;

const SCATTERED: &str = r#"Graph(nodes: {
    "a": (type: "color/invert", at: (0, 30)),
    "b": (type: "color/blend", at: (200, 0)),
    "c": (type: "color/invert", at: (900, 600)),
})"#;

impl User {
    fn go_to_found(&mut self, text: &str) {
        self.control(Key::F);
        self.enter(text);
    }

    /// Where the canvas puts what it is asked to show.
    fn middle_of_canvas(&mut self) -> Pos2 {
        self.click("node soft");
        self.press(Modifiers::NONE, Key::F);
        self.find("node soft").center()
    }

    fn has_at(&self, label: &str, place: Pos2) -> bool {
        self.find(label).center().distance(place) < 1.0
    }
}

#[test]
fn a_node_is_found_by_name_or_type_in_any_graph_of_the_file() {
    let mut user = User::opening(FAR_APART);
    let middle = user.middle_of_canvas();
    user.go_to_found("PERLIN");
    assert!(user.has_at("node soft_clouds", middle));
    user.go_to_found("soft");
    assert!(
        user.has_at("node soft", middle),
        "the whole name comes first"
    );
    user.go_to_found("rust");
    assert!(user.has_at("comment Rust goes here", middle));
    user.go_to_found("mort");
    assert!(user.has_at("node mortar", middle));

    user.control(Key::F);
    user.harness.event(Event::Text("wall".into()));
    user.look();
    user.click("go to top › wall");
    assert!(user.has_at("node wall", middle));
    user.go_to_found("qqq");
    assert!(user.sees("Nothing matches"));
    assert_eq!(user.text(), FAR_APART);
}

#[test]
fn the_minimap_moves_the_view_and_is_there_only_when_it_helps() {
    let mut user = User::opening(FAR_APART);
    assert!(!user.sees("minimap"), "the whole graph is in view");
    let middle = user.middle_of_canvas();
    let map = user.find("minimap");
    let whole = user.find("node Inputs").union(user.find("node Outputs"));

    user.click("minimap");
    let shown = user.find("node Inputs").union(user.find("node Outputs"));
    assert!((shown.center().x - middle.x).abs() < 1.0);

    // The map is the graph's width, and a margin of 10 at each side.
    user.drag_by("minimap", vec2(30.0, 0.0));
    let way = shown.left() - user.find("node Inputs").left();
    assert!((way - 30.0 * whole.width() / (map.width() - 20.0)).abs() < 1.0);

    user.press(Modifiers::NONE, Key::M);
    assert!(!user.sees("minimap"));
    assert_eq!(user.text(), FAR_APART);
}

#[test]
fn nodes_are_aligned_and_distributed_in_one_step_each() {
    let mut user = User::opening(SCATTERED);
    user.control(Key::A);
    let mut after = |key| {
        user.press(Modifiers::SHIFT, key);
        let places = ["a", "b", "c"].map(|id| user.place(id));
        let cards = ["node a", "node b", "node c"].map(|label| user.find(label));
        user.control(Key::Z);
        assert_eq!(user.text(), SCATTERED);
        (places, cards)
    };
    let is_level = |[a, b, c]: [f32; 3]| (a - b).abs() < 1.0 && (b - c).abs() < 1.0;

    let (places, _) = after(Key::W);
    assert_eq!(places, [0.0, 200.0, 900.0].map(|x| Pos2::new(x, 0.0)));
    assert!(is_level(after(Key::S).1.map(|card| card.bottom())));
    assert!(is_level(after(Key::M).1.map(|card| card.center().y)));
    assert_eq!(after(Key::D).0.map(|at| at.x), [900.0; 3]);
    let (places, [a, b, _]) = after(Key::A);
    assert_eq!(places.map(|at| at.x), [0.0; 3]);
    assert!(!a.intersects(b), "they make room for each other");

    assert_eq!(after(Key::H).0.map(|at| at.x), [0.0, 450.0, 900.0]);
    let (_, [a, b, c]) = after(Key::V);
    assert!(((a.top() - b.bottom()) - (c.top() - a.bottom())).abs() < 1.0);
}

#[test]
fn the_places_of_the_inputs_and_outputs_are_kept_in_the_file() {
    let mut user = User::opening(SCATTERED);
    let from_node = |user: &User, label| {
        let node = user.find("node a");
        (user.find(label).min - node.min) * 128.0 / node.width()
    };
    let labels = ["node Inputs", "node Outputs"];
    let before = labels.map(|label| from_node(&user, label));
    for label in labels {
        let title = user.find(label).center_top() + vec2(0.0, 6.0);
        user.drag(title, title + vec2(0.0, 120.0));
    }
    let reopened = User::opening(&user.text());
    for (label, before) in labels.into_iter().zip(before) {
        assert!(from_node(&user, label).y > before.y + 100.0);
        assert!((from_node(&reopened, label) - from_node(&user, label)).length() < 1.0);
    }
    user.press(Modifiers::NONE, Key::L);
    assert!(user.graph().meta.is_none());

    // Where another tool has the whole of `meta`, the card moves on the screen alone.
    let text = SCATTERED.replace("Graph(", r#"Graph(meta: "mine", "#);
    let mut user = User::opening(&text);
    user.drag_by("node Inputs", vec2(0.0, 120.0));
    assert!(from_node(&user, "node Inputs").y > before[0].y + 100.0);
    assert_eq!(user.text(), text);
}
