//! Frames and comments.

use crate::user::{User, images};
use egui::{Event, Key, Modifiers, Pos2, Rect, vec2};
use texgraph::{Graph, Ron};

const ROW: &str = r#"Graph(
    // Another tool's.
    meta: (/* Wide. */ width_cm: 200),
    nodes: {
        "clouds": (type: "noise/perlin", at: (0, 0)),
        "soft": (type: "filter/blur", wires: {"in": "clouds"}, at: (200, 0)),
        "flip": (type: "color/invert", wires: {"in": "soft"}, at: (500, 0)),
    },
    outputs: {"height": "flip"},
)"#;

/// `ROW` with its first two nodes in a frame, which has a comment in it too.
fn framed() -> String {
    let editor = r#"editor: (
        frames: [(text: "Shape", at: (-30, -60), size: (400, 420), later: 7), "damaged"],
        comments: [(text: "Why?", at: (0, 280), size: (200, 60))],
    )"#;
    ROW.replace("width_cm: 200", &format!("width_cm: 200, {editor}"))
}

/// The text and the area of each note of a kind, as the file has them.
fn notes_of(graph: &Graph, key: &str) -> Vec<(String, Rect)> {
    let point = |note: &Ron, field| {
        let [x, y] =
            [0, 1].map(|axis| note.get(field).unwrap().as_items().unwrap()[axis].as_number());
        Pos2::new(x.unwrap() as f32, y.unwrap() as f32)
    };
    let list = graph
        .meta
        .as_ref()
        .and_then(|meta| meta.get("editor")?.get(key)?.as_items());
    let note = |note: &Ron| {
        let text = note.get("text")?.as_text()?.into();
        Some((
            text,
            Rect::from_min_size(point(note, "at"), point(note, "size").to_vec2()),
        ))
    };
    list.unwrap_or_default().iter().filter_map(note).collect()
}

impl User {
    fn frames(&self) -> Vec<(String, Rect)> {
        notes_of(&self.graph(), "frames")
    }

    fn comments(&self) -> Vec<(String, Rect)> {
        notes_of(&self.graph(), "comments")
    }

    pub(crate) fn place(&self, node: &str) -> Pos2 {
        self.graph().nodes[node].at.unwrap().into()
    }

    /// How many points on the screen one of the graph's is. A node's card is 128 wide.
    fn zoom(&self) -> f32 {
        self.find("node soft").width() / 128.0
    }

    fn select_two(&mut self) {
        let start = self.find("node clouds").min - vec2(10.0, 10.0);
        self.drag(start, self.find("node soft").center());
    }
}

#[test]
fn a_frame_is_made_around_the_selection_and_titled_in_one_step() {
    let mut user = User::opening(ROW);
    user.select_two();
    user.press(Modifiers::NONE, Key::J);
    user.enter("Large shapes");
    let [(title, area)] = &user.frames()[..] else {
        panic!("{}", user.text())
    };
    assert_eq!(title, "Large shapes");
    let inside = ["clouds", "soft", "flip"].map(|node| area.contains(user.place(node)));
    assert_eq!(inside, [true, true, false]);
    assert!(user.text().contains("/* Wide. */ width_cm: 200"));
    assert!(images(&user.text()) == images(ROW));
    user.control(Key::Z);
    assert_eq!(user.text(), ROW);
    assert!(!user.sees("frame Large shapes"));
}

#[test]
fn a_frame_carries_what_is_in_it_unless_alt_is_down() {
    let mut user = User::opening(&framed());
    let way = vec2(20.0, 100.0);
    user.drag_by("frame Shape", way * user.zoom());
    assert_eq!(user.frames()[0].1.min, Pos2::new(-30.0, -60.0) + way);
    assert_eq!(user.comments()[0].1.min, Pos2::new(0.0, 280.0) + way);
    assert_eq!(user.place("soft"), Pos2::new(200.0, 0.0) + way);
    assert_eq!(user.place("flip"), Pos2::new(500.0, 0.0));
    assert!(user.text().contains("later: 7") && user.text().contains("\"damaged\""));
    user.control(Key::Z);
    assert_eq!(user.text(), framed());

    user.harness.event(Event::ModifiersChanged(Modifiers::ALT));
    user.drag_by("frame Shape", way * user.zoom());
    assert_eq!(user.frames()[0].1.min, Pos2::new(-30.0, -60.0) + way);
    assert_eq!(user.place("soft"), Pos2::new(200.0, 0.0));
}

#[test]
fn escape_abandons_the_drag_of_a_frame() {
    let mut user = User::opening(&framed());
    let bar = user.find("frame Shape");
    let end = bar.center() + vec2(0.0, 90.0);
    user.hold(bar.center(), end);
    user.press(Modifiers::NONE, Key::Escape);
    user.let_go(end);
    assert_eq!(user.text(), framed());
    assert_eq!(user.find("frame Shape"), bar);
}

#[test]
fn a_frame_is_resized_fitted_coloured_renamed_and_deleted() {
    let mut user = User::opening(&framed());
    let corner = user.find("frame Shape").min;
    user.drag(corner, corner - vec2(20.0, 50.0) * user.zoom());
    let larger = Rect::from_min_max(Pos2::new(-50.0, -110.0), Pos2::new(370.0, 360.0));
    assert_eq!(user.frames()[0].1, larger);
    assert_eq!(user.place("clouds"), Pos2::ZERO);

    user.right_click("frame Shape");
    user.click("Fit to its contents");
    let fitted = user.frames()[0].1;
    assert_eq!(fitted.center().x, (200.0 + 128.0) / 2.0);
    assert!(fitted.width() < 400.0 && fitted.contains_rect(user.comments()[0].1));

    user.right_click("frame Shape");
    user.click("red");
    assert!(user.text().contains(r##"color: "#c55050""##));

    user.double_click("frame Shape");
    user.harness.event(Event::Text("Lost".into()));
    user.press(Modifiers::NONE, Key::Escape);
    user.double_click("frame Shape");
    user.enter("Base");
    assert_eq!(user.frames()[0].0, "Base");

    user.click("frame Base");
    user.press(Modifiers::NONE, Key::Delete);
    assert!(user.frames().is_empty());
    assert_eq!((user.graph().nodes.len(), user.comments().len()), (3, 1));
}

#[test]
fn a_comment_is_typed_in_place_grows_with_its_text_and_goes_with_it() {
    let mut user = User::opening(ROW);
    let at = user.find("node soft").center_bottom() + vec2(0.0, 100.0);
    user.harness.hover_at(at);
    user.look();
    // The key's own letter is not typed, and those that follow at once are no commands.
    for (key, text) in [(Key::C, "c"), (Key::L, "l"), (Key::I, "i")] {
        user.type_at_once(key, text);
    }
    user.look();
    user.harness.event(Event::Text("ne".into()));
    for _ in 0..5 {
        user.press(Modifiers::SHIFT, Key::Enter);
        user.harness.event(Event::Text("\"#more".into()));
    }
    // A click elsewhere ends the typing too.
    user.click("node flip");
    let (text, area) = user.comments().remove(0);
    assert_eq!(text, format!("line{}", "\n\"#more".repeat(5)));
    assert!(area.height() > 6.0 * 15.0);
    assert!(user.find("comment line").min.distance(at) < 2.0);

    user.double_click("comment line");
    user.press(Modifiers::NONE, Key::Backspace);
    user.press(Modifiers::NONE, Key::Enter);
    assert_eq!(user.text(), ROW);
}

#[test]
fn boxed_notes_are_moved_copied_and_deleted_with_the_nodes() {
    let mut user = User::opening(&framed());
    let start = user.find("frame Shape").min - vec2(12.0, 12.0);
    user.drag(start, start + vec2(440.0, 460.0) * user.zoom());
    user.drag_by("node soft", vec2(0.0, -100.0) * user.zoom());
    assert_eq!(user.frames()[0].1.min, Pos2::new(-30.0, -160.0));

    let mut other = User::opening("Graph()");
    other.paste(&user.copy());
    let corner = other.frames()[0].1.min;
    assert_eq!(other.place("soft") - corner, vec2(230.0, 60.0));
    assert_eq!(other.comments()[0].1.min - corner, vec2(30.0, 340.0));
    other.press(Modifiers::NONE, Key::Delete);
    assert!(other.graph().meta.is_none() && other.graph().nodes.is_empty());

    // A node that is clicked is selected alone.
    user.click("node soft");
    user.press(Modifiers::NONE, Key::Delete);
    assert_eq!((user.graph().nodes.len(), user.frames().len()), (2, 1));
}

#[test]
fn arranging_keeps_a_frame_whole_and_the_other_nodes_out_of_it() {
    let mut user = User::opening(&framed().replace("(500, 0)", "(-400, 700)"));
    user.press(Modifiers::NONE, Key::L);
    let frame = user.frames()[0].1;
    assert_eq!(user.place("soft") - frame.min, vec2(230.0, 60.0));
    assert!(frame.contains_rect(user.comments()[0].1));
    assert!(user.place("flip").x > frame.right());
}

#[test]
fn a_sub_graph_has_notes_of_its_own() {
    let inner = r#"Graph(nodes: {"n": (type: "noise/perlin")}, outputs: {"out": "n"})"#;
    let text = format!(r#"Graph(nodes: {{"a": (type: "part")}}, subgraphs: {{"part": {inner}}})"#);
    let mut user = User::opening(&text);
    user.double_click("node a");
    user.press(Modifiers::NONE, Key::C);
    user.harness.event(Event::Text("Inside".into()));
    user.look();
    user.click("graph.ron");
    assert_eq!(
        notes_of(&user.graph().subgraphs["part"], "comments")[0].0,
        "Inside"
    );
    assert!(user.graph().meta.is_none() && !user.sees("comment Inside"));
}

#[test]
fn meta_of_any_shape_is_shown_without_harm_and_never_replaced() {
    let odd_notes = r##"{"editor": {"frames": [(at: (1e30, 0), size: (1, 1)), (at: (0, 0), size: (-5, 0), text: 3, color: "#é")]}}"##;
    for (meta, refusal) in [
        (r#""mine""#, Some("`meta` is a string")),
        ("[1, 2]", Some("`meta` is a list of 2")),
        ("(editor: true)", Some("`editor` in `meta` is `true`")),
        (
            "(editor: (frames: 5))",
            Some("`frames` in `meta` is a number"),
        ),
        ("Tool()", None),
        (odd_notes, None),
    ] {
        let text = ROW.replace("(/* Wide. */ width_cm: 200)", meta);
        let mut user = User::opening(&text);
        assert_eq!(user.text(), text);
        user.press(Modifiers::NONE, Key::J);
        match refusal {
            Some(words) => assert!(user.reads(words) && user.text() == text, "{meta}"),
            None => assert!(
                user.sees("frame Frame") && user.text().contains(&meta[..4]),
                "{meta}"
            ),
        }
    }
}

#[test]
fn saving_takes_the_text_that_is_being_typed() {
    let mut user = User::opening(ROW);
    user.press(Modifiers::NONE, Key::C);
    user.harness.event(Event::Text("Half a thought".into()));
    user.control(Key::S);
    assert!(user.on_disk().contains("Half a thought"));
}

#[test]
fn a_new_comment_is_not_hidden_behind_a_card() {
    let mut user = User::opening(ROW);
    user.click("node soft");
    user.press(Modifiers::NONE, Key::C);
    user.enter("Here");
    let comment = user.find("comment Here");
    for card in ["node clouds", "node soft", "node flip"] {
        assert!(!user.find(card).intersects(comment), "{card}");
    }
}

#[test]
fn a_card_follows_a_drag_that_moves_and_ends_in_one_frame() {
    let mut user = User::opening(ROW);
    let from = user.find("node flip").center();
    let to = from + vec2(0.0, 200.0 * user.zoom());
    user.hold(from, from.lerp(to, 0.25));
    user.look();
    let release = Event::PointerButton {
        pos: to,
        button: egui::PointerButton::Primary,
        pressed: false,
        modifiers: Modifiers::NONE,
    };
    let events = &mut user.harness.input_mut().events;
    events.extend([Event::PointerMoved(to), release]);
    user.look();
    assert!(user.place("flip").distance(Pos2::new(500.0, 200.0)) < 2.0);
}
