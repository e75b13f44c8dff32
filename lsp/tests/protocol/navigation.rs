//! Hover, go to definition and the outline.

use crate::editor::{CURSOR, Editor, range_of};
use serde_json::{Value, json};
use texgraph::Config;
use texgraph_lsp::Server;

const WALL: &str = r#"Graph(
    inputs: {"Größe": Float(default: 0.5, min: 0, max: 2, doc: "How big."), "Mode": Int()},
    nodes: {
        "🧱": (type: "rings", doc: "The pattern.", values: {"=count": "Größe * 2"}),
        "soft": (type: "soften", wires: {"in": "🧱.edge", "Radius": "$Größe"}),
        "cracks": (type: "stone/cracks", values: {"Width": 3, "pic:mask": "photos/dirt.png"}),
        "edge": (type: "./parts/edge.ron"),
        "sum": (type: "expr", wires: {"left": "soft"}, values: {"code": "2 * left"}),
        "noise": (type: "noise/perlin"),
        "blur": (type: "filter/blur"),
    },
    outputs: {"height": "sum"},
    subgraphs: {
        "soften": Graph(
            doc: "Makes it soft.",
            inputs: {"in": Any(), "Radius": Float(unit: Length, doc: "How soft."), "Mode": Bool()},
            nodes: {"sum": (type: "value", wires: {"in": "$Mode"})},
            outputs: {"out": "sum"},
        ),
    },
    kernels: {
        "rings": Kernel(
            inputs: {"count": Float(doc: "How many.")},
            outputs: {"out": Float(), "edge": Vec2(doc: "The rim.")},
        ),
    },
)"#;
const CRACKS: &str = "// é\r\nGraph(inputs: {\"Width\": Float(), \"mask\": Float()})";

fn editor() -> Editor {
    let editor = Editor::with(|folder| {
        let config = Config::default().library(folder.join("my wörk"));
        Server::new(config).copies_folder(folder.join("copies"))
    });
    editor.save("my wörk/stone/cracks.ron", CRACKS);
    editor.save("parts/edge.ron", "Kernel(outputs: {\"out\": Float()})");
    editor.save("photos/dirt.png", "");
    editor
}

/// Asks about the wall, at the cursor in a part of its text.
fn ask(editor: &mut Editor, method: &str, part: &str) -> Value {
    let text = WALL.replacen(&part.replace(CURSOR, ""), part, 1);
    editor.ask_in(method, "wall.ron", &text)
}

#[test]
fn hover_gives_the_docs_of_types_ports_sources_and_fields() {
    let cases: &[(&str, &[&str])] = &[
        (
            r#"type: "sof¦ten""#,
            &[
                "Makes it soft.",
                "`Radius`: Float, a length. How soft.",
                "`out`",
            ],
        ),
        (r#"type: ¦"noise/perlin""#, &["`octaves`: Int"]),
        (r#""Rad¦ius": "$"#, &["How soft."]),
        (r#""=co¦unt""#, &["How many.", "expression"]),
        (r#""$Grö¦ße""#, &["Float = 0.5, from 0", "How big."]),
        ("Grö¦ße * 2", &["How big."]),
        (
            "🧱.ed¦ge",
            &["Vec2, from rings", "The pattern.", "The rim."],
        ),
        (r#""Width": ¦3"#, &["`Width`: Float"]),
        ("wi¦res", &["source"]),
    ];
    let mut editor = editor();
    for (part, wanted) in cases {
        let hover = ask(&mut editor, "hover", part);
        assert_eq!(hover["contents"]["kind"], "markdown", "{part}");
        let text = hover["contents"]["value"].as_str().unwrap();
        assert!(wanted.iter().all(|one| text.contains(one)), "{text}");
    }
    let hover = ask(&mut editor, "hover", "🧱.ed¦ge");
    assert_eq!(hover["range"], range_of(WALL, "🧱.edge"));
    assert_eq!(ask(&mut editor, "hover", "How ¦big"), Value::Null);
}

#[test]
fn a_definition_in_the_file_is_the_one_in_scope() {
    let mut editor = editor();
    for (part, declaration) in [
        ("¦🧱.edge", r#""🧱": ("#),
        ("$¦Größe", r#""Größe": Float"#),
        ("¦Größe * 2", r#""Größe": Float"#),
        ("$Mo¦de", r#""Mode": Bool"#),
        (r#""height": "¦sum""#, r#""sum": (type: "expr""#),
        (r#""out": "¦sum""#, r#""sum": (type: "value""#),
        (r#"type: "¦soften""#, r#""soften": Graph"#),
        (r#"type: "¦rings""#, r#""rings": Kernel"#),
        (r#""¦Radius": "$"#, r#""Radius": Float"#),
        ("2 * le¦ft", r#""left": "soft""#),
    ] {
        let found = ask(&mut editor, "definition", part);
        assert_eq!(found["uri"], editor.uri("wall.ron"), "{part}");
        let start = &range_of(WALL, declaration)["start"];
        assert_eq!(&found["range"]["start"], start, "{part}");
    }
}

#[test]
fn a_definition_may_be_in_another_file() {
    let mut editor = editor();
    for (part, file, line) in [
        ("stone/¦cracks", "my wörk/stone/cracks.ron", 1),
        ("./parts/¦edge.ron", "parts/edge.ron", 0),
        ("photos/¦dirt.png", "photos/dirt.png", 0),
    ] {
        let found = ask(&mut editor, "definition", part);
        assert_eq!(found["uri"], editor.uri(file));
        assert_eq!(found["range"]["start"]["line"], line);
    }
    let port = ask(&mut editor, "definition", "Wid¦th");
    assert_eq!(port["range"], range_of(CRACKS, "\"Width\""));
}

#[test]
fn a_shipped_node_opens_as_a_copy() {
    let mut editor = editor();
    let copy = "copies/shipped/noise/perlin.ron";
    let found = ask(&mut editor, "definition", "noise/¦perlin");
    assert_eq!(found["uri"], editor.uri(copy));
    let original = include_str!("../../../library/nodes/noise/perlin.ron");
    assert_eq!(
        std::fs::read_to_string(editor.path(copy)).unwrap(),
        original
    );

    let native = ask(&mut editor, "definition", "filter/¦blur");
    assert_eq!(native["uri"], editor.uri("copies/native/filter/blur.ron"));
    let with_no_folder = ask(&mut Editor::new(), "definition", "noise/¦perlin");
    assert_eq!(with_no_folder, Value::Null);
}

#[test]
fn the_outline_lists_what_a_file_declares_in_order() {
    let mut editor = editor();
    editor.edit("wall.ron", WALL);
    let params = json!({"textDocument": {"uri": editor.uri("wall.ron")}});
    let outline = editor.ask("textDocument/documentSymbol", params);
    let names = |symbols: &Value| {
        let symbols = symbols.as_array().unwrap().iter();
        let names: Vec<&str> = symbols.map(|one| one["name"].as_str().unwrap()).collect();
        names.join(" ")
    };
    let all = "Größe Mode 🧱 soft cracks edge sum noise blur height soften rings";
    assert_eq!(names(&outline), all);
    assert_eq!(names(&outline[10]["children"]), "in Radius Mode sum out");
    assert_eq!(outline[2]["detail"], "rings");
    assert_eq!(outline[2]["selectionRange"], range_of(WALL, "\"🧱\""));
}
