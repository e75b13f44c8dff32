//! Kernels, options, docs, names, variants and conditions, edited in the inspector.

use crate::user::{User, images};
use egui::{Event, Key, Modifiers, vec2};

impl User {
    /// Replaces all the text of a field of code, and leaves the cursor in it.
    fn write_code(&mut self, field: &str, code: &str) {
        self.click(field);
        self.control(Key::A);
        self.harness.event(Event::Paste(code.into()));
        self.look();
    }

    fn choose(&mut self, menu: &str, entry: &str) {
        self.click(menu);
        self.click(entry);
    }
}

const RINGS: &str = r##"Graph(
    nodes: {"one": (type: "rings"), "other": (type: "noise/perlin")},
    outputs: {"height": "one"},
    kernels: {
        // Kept.
        "rings": Kernel(
            outputs: {"out": Float()}, // Kept too.
            body: r#"
                let radius = length(uv - 0.5);
                out = fract(radius);
            "#,
        ),
    },
)"##;

#[test]
fn a_new_kernel_is_written_and_given_a_port() {
    let mut user = User::opening("Graph()");
    user.click("New kernel");
    user.fill("Type name field", "tint");
    user.choose("Add a kernel input", "Float");
    user.click("kernel input input details");
    user.fill("name field", "offset");
    user.fill("default field", "0.25");
    user.choose("kernel output out kind", "Float");
    user.write_code(
        "body code",
        "let twice = 2.0 * offset;\nout = twice + amount;",
    );
    user.control(Key::Enter);
    assert_eq!(user.graph().nodes["kernel"].type_name, "tint");

    let with_output = user
        .text()
        .replacen("Graph(", r#"Graph(outputs: {"height": "kernel"},"#, 1);
    assert_eq!(images(&with_output), [[1.5; 32 * 32]]);
}

#[test]
fn an_error_in_a_kernel_is_shown_at_its_line() {
    let mut user = User::opening(RINGS);
    user.click("node one");
    user.write_code(
        "body code",
        "let radius = length(uv - 0.5);\n\nout = fract(radios);",
    );
    user.control(Key::Enter);
    assert!(user.reads("Line 3: "));
    let expected = RINGS
        .replace("5);\n", "5);\n\n")
        .replace("(radius)", "(radios)");
    assert_eq!(user.text(), expected);

    user.write_code("helpers code", "fn half() -> f32 {\n    return @;\n}");
    user.control(Key::Enter);
    assert!(user.reads("Line 2: a kernel cannot use `@`"));
}

#[test]
fn code_reaches_the_document_while_it_is_being_typed() {
    let mut user = User::opening(RINGS);
    user.click("node one");
    user.write_code("body code", "\n  out = 0.25;\n");
    assert_eq!(user.text(), RINGS);
    let let_time_pass = |user: &mut User| {
        let later = user.harness.ctx.input(|input| input.time) + 5.0;
        user.harness.input_mut().time = Some(later);
        user.harness.step();
        user.harness.input_mut().time = None;
        user.look();
    };
    let_time_pass(&mut user);
    assert!(
        user.text()
            .contains("r#\"\n                out = 0.25;\n            \"#")
    );

    // The cursor is still on the last line, which the file does not have.
    user.harness.event(Event::Text("  out += 0.5;".into()));
    user.look();
    let_time_pass(&mut user);
    assert_eq!(images(&user.text()), [[0.75; 32 * 32]]);
    assert!(user.text().contains("0.25;\n                out += 0.5;\n"));
}

#[test]
fn code_is_kept_when_another_node_is_dragged_or_escape_is_pressed() {
    let mut user = User::opening(RINGS);
    user.click("node one");
    user.write_code("body code", "out = 0.25;");
    user.press(Modifiers::NONE, Key::Escape);
    assert!(user.text().contains("out = 0.25;"));
    user.write_code("body code", "out = 0.75;");
    user.drag_by("node other", vec2(40.0, 0.0));
    assert!(user.text().contains("out = 0.75;"));
}

const WALL: &str = r#"Graph(
    inputs: {
        "Wear": Float(default: 0.25), // How worn.
        "Weather": Choice(options: ["dry", "wet"]),
        "Puddles": Float(),
    },
    nodes: {
        "part": (type: "part", values: {"Deep": false}),
        "shown": (type: "value", values: {"=in": "Wear * 2"}),
    },
    outputs: {"bumps": "shown"},
    subgraphs: {
        // A part.
        "part": Graph(
            inputs: {"Deep": Bool(), "Depth": Float(shown_if: "Deep")},
            outputs: {"out": "$Depth"},
        ),
    },
)"#;

fn deselect(user: &mut User) {
    let between = user.find("node part").center_top() - vec2(0.0, 25.0);
    user.click_at(between);
    assert!(user.sees("graph doc field"));
}

#[test]
fn options_are_added_renamed_and_removed() {
    let mut user = User::opening(WALL);
    user.click("Weather details");
    user.fill("new option field", "icy");
    user.fill("option wet field", "rainy");
    user.click("Remove option dry");
    assert_eq!(
        user.text(),
        WALL.replace(r#""dry", "wet""#, r#""rainy", "icy""#)
    );

    user.choose("Add an input", "Choice");
    assert!(user.graph().input("Input").unwrap().options.len() > 1);
}

#[test]
fn docs_names_edges_and_usages_are_edited() {
    let mut user = User::opening(WALL);
    user.fill("graph doc field", "A wall");
    user.click("Wear details");
    user.fill("doc field", "Its age");
    user.choose("graph edges", "clamp");
    user.choose("output bumps usage", "height");
    user.fill("type part field", "piece");
    user.click("node part");
    user.fill("note field", "The first");
    user.double_click("node part");
    user.fill("Type name field", "brick");
    user.fill("graph doc field", "One brick");

    let graph = user.graph();
    assert_eq!(graph.doc, "A wall");
    assert_eq!(graph.inputs[0].doc, "Its age");
    assert_eq!(graph.edges, Some(texgraph::Edges::Clamp));
    assert_eq!(graph.usages["bumps"], "height");
    assert_eq!(graph.nodes["part"].type_name, "brick");
    assert_eq!(graph.nodes["part"].doc, "The first");
    assert_eq!(graph.subgraphs["brick"].doc, "One brick");
    assert!(user.text().contains("// How worn.") && user.text().contains("// A part."));
}

#[test]
fn variants_are_saved_switched_changed_and_deleted() {
    let mut user = User::opening(WALL);
    let wear = |user: &User, variant: &str| user.graph().variants[variant]["Wear"].as_number();
    user.click("Save as a variant");
    user.enter("new");
    user.click("Save as a variant");
    user.enter("old");
    user.fill("Wear field", "0.75");
    assert_eq!(
        [wear(&user, "new"), wear(&user, "old")],
        [Some(0.25), Some(0.75)]
    );
    assert!(user.text().contains("Float(default: 0.25), // How worn."));

    // The graph is computed with the variant that is active.
    for (variant, doubled) in [("variant new", "→ 0.5"), ("variant old", "→ 1.5")] {
        user.click(variant);
        user.click("node shown");
        assert!(user.sees(doubled));
        deselect(&mut user);
    }
    user.choose("variant menu", "Make these the defaults");
    assert!(user.text().contains("Float(default: 0.75)"));
    user.choose("variant menu", "Delete this variant");
    user.fill("Wear field", "0.5");
    user.choose("variant menu", "Update new with these values");
    assert_eq!(wear(&user, "new"), Some(0.5));
    assert_eq!(user.graph().variants.len(), 1);
}

#[test]
fn an_input_is_shown_only_when_another_has_some_value() {
    let mut user = User::opening(WALL);
    user.click("Puddles details");
    user.choose("condition input", "when Weather");
    user.choose("condition value", "wet");
    assert!(user.text().contains(r#"Float(shown_if: "Weather == wet")"#));
    user.click("Puddles details");
    assert!(!user.sees("Puddles slider"));
    user.choose("Weather", "wet");
    assert!(user.sees("Puddles slider"));
    user.choose("Weather", "dry");
    user.click("List 1 hidden");

    user.click("Puddles details");
    user.choose("condition input", "when Wear");
    user.choose("condition test", "is below");
    user.fill("condition value field", "0.5");
    assert!(user.text().contains(r#"shown_if: "Wear < 0.5""#));
    user.fill("condition field", "Ware");
    assert!(user.reads("did you mean"));
    user.choose("condition input", "always");
    assert!(user.text().contains(r#""Puddles": Float()"#));
}

#[test]
fn an_instances_port_is_shown_by_that_instances_values() {
    let mut user = User::opening(WALL);
    user.click("node part");
    assert!(!user.sees("Depth slider"));
    user.fill("Deep field", "true");
    assert!(user.sees("Depth slider"));
    user.fill("Deep field", "=Wear > 1");
    assert!(!user.sees("Depth slider"));
}
