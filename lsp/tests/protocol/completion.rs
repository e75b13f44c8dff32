//! What is offered where, in whole and in half-typed text.

use crate::editor::{CURSOR, Editor, position};
use serde_json::Value;
use texgraph::resolve::Tokens;
use texgraph::{Config, Graph, Kernel, Kind, Source};
use texgraph_lsp::Server;

/// A file with a line among its nodes. What comes after that line must count too.
fn among_nodes(line: &str) -> String {
    format!(
        r#"Graph(
    inputs: {{"Größe": Float(), "Tint": Color()}},
    nodes: {{
        "bricks": (type: "pattern/bricks"),
        {line}
        "later": (type: "pair"),
    }},
    outputs: {{"height": "bricks"}},
    subgraphs: {{
        "pair": Graph(
            inputs: {{"Mode": Choice(options: ["near", "far"]), "Flip": Bool()}},
            nodes: {{"inner": (type: "rings")}},
            outputs: {{"left": "inner", "right": "inner"}},
        ),
    }},
    kernels: {{"rings": Kernel(outputs: {{"out": Float()}}, body: "out = 1.0;")}},
)"#
    )
}

/// A line as it is at each stage of being typed: whole, with nothing after the cursor, and with
/// only the quote or only the brackets closed by the editor.
fn stages(line: &str) -> Vec<String> {
    let (typed, rest) = line.split_once(CURSOR).unwrap();
    let quote = if rest.starts_with('"') { "\"" } else { "" };
    let rests = [rest, "", quote, &rest[quote.len()..]];
    Vec::from(rests.map(|rest| format!("{typed}{CURSOR}{rest}")))
}

#[track_caller]
pub(crate) fn assert_offers(offers: &[String], wanted: &[&str], unwanted: &[&str], text: &str) {
    let is_offered = |name: &&str| offers.iter().any(|offer| offer == name);
    let is_right = wanted.iter().all(is_offered) && !unwanted.iter().any(is_offered);
    assert!(is_right, "{text}\n{offers:?}");
}

#[test]
fn a_nodes_parts_are_completed_at_every_stage_of_typing() {
    let cases: &[(&str, &[&str], &[&str])] = &[
        (
            r#""n": (type: "¦"),"#,
            &["noise/perlin", "pair", "rings"],
            &["type"],
        ),
        (
            r#""n": (type: "noise/pe¦"),"#,
            &["noise/perlin"],
            &["filter/blur"],
        ),
        (r#""n": (type: ¦),"#, &["noise/perlin"], &[]),
        (r#""n": (¦),"#, &["type", "wires"], &["nodes"]),
        (
            r#""n": (type: "pair", wi¦),"#,
            &["wires", "values"],
            &["type"],
        ),
        (
            r#""n": (type: "filter/blur", wires: {"¦"}),"#,
            &["in", "radius", "seed", "repeat", "edges", "*"],
            &["=radius"],
        ),
        (
            r#""n": (type: "filter/blur", wires: {"in": "bricks", ¦}),"#,
            &["radius"],
            &["in"],
        ),
        (
            r#""n": (type: "surface/material_blend", wires: {"¦"}),"#,
            &["top_*", "mask"],
            &["base_*"],
        ),
        (
            r#""n": (type: "filter/blur", values: {"¦"}),"#,
            &["radius", "=radius", "~radius", "=seed", "pic:in"],
            &["*", "@radius"],
        ),
        (
            r#""n": (type: "filter/blur", values: {"@¦"}),"#,
            &["@radius"],
            &[],
        ),
        (
            r#""n": (type: "pair", values: {"¦"}),"#,
            &["Mode", "Flip"],
            &[],
        ),
        (
            r#""n": (type: "pair", values: {"Mode": "¦"}),"#,
            &["near", "far"],
            &["Mode"],
        ),
        (
            r#""n": (type: "pair", values: {"Mode": N¦}),"#,
            &["near"],
            &[],
        ),
        (
            r#""n": (type: "pair", values: {"Flip": ¦}),"#,
            &["true", "false"],
            &[],
        ),
        (
            r#""n": (type: "pair", values: {"edges": "¦"}),"#,
            &["clamp"],
            &[],
        ),
        (
            r#""n": (type: "expr", values: {"code": "a * 2", "¦"}),"#,
            &["a", "=a"],
            &["repeat", "code"],
        ),
        (
            r#""n": (type: "pair", wires: {"Flip": "¦"}),"#,
            &["$Größe", "bricks", "bricks.edge", "later.right"],
            &["n", "inner", "$Mode"],
        ),
        (
            r#""n": (type: "pair", wires: {"Flip": "later.¦"}),"#,
            &["later.left", "later.right"],
            &["bricks"],
        ),
        (
            r#""n": (type: "pair", wires: {"Flip": "$G¦"}),"#,
            &["$Größe"],
            &[],
        ),
        (
            r#""n": (type: "pair", wires: {"*": "¦"}),"#,
            &["bricks", "later"],
            &["$Tint", "later.left"],
        ),
        (
            r#""n": (type: "pair", values: {"=Flip": "max(1, Gr¦"}),"#,
            &["Größe", "iteration", "floor"],
            &["uv"],
        ),
        (
            r#""n": (type: "expr", wires: {"*": "later", "b": "bricks"}, values: {"=k": "2", "code": "b + ¦"}),"#,
            &["b", "k", "left", "uv", "mix"],
            &["Tint"],
        ),
    ];
    let mut editor = Editor::new();
    for (line, wanted, unwanted) in cases {
        for line in stages(line) {
            for text in [among_nodes(&line), among_nodes(&line).replace('\n', "\r\n")] {
                assert_offers(&editor.offers("a.ron", &text), wanted, unwanted, &line);
            }
        }
    }
}

#[test]
fn the_rest_of_a_file_is_completed_even_where_it_ends_at_the_cursor() {
    let cases: &[(&str, &[&str], &[&str])] = &[
        ("¦", &["Graph", "Kernel"], &[]),
        ("// A wall.\nGr¦", &["Graph"], &[]),
        (
            "Graph(size: 8, ¦)",
            &["nodes", "subgraphs"],
            &["size", "body"],
        ),
        ("Graph(\n    size: 8\n    ¦\n)", &["nodes"], &["size"]),
        ("Graph(edges: ¦)", &["Clear"], &[]),
        (r#"Graph(inputs: {"a": ¦})"#, &["Float", "Curve"], &[]),
        (r#"Graph(inputs: {"a": Fl¦(max: 1)})"#, &["Float"], &[]),
        (
            r#"Graph(inputs: {"a": Float(¦)})"#,
            &["default"],
            &["gather"],
        ),
        (
            r#"Graph(inputs: {"a": Float(unit: Some(¦))})"#,
            &["Angle"],
            &[],
        ),
        (
            r#"Graph(inputs: {"a": Choice(options: ["b"], default: "¦")})"#,
            &["b"],
            &[],
        ),
        (
            r#"Graph(inputs: {"a": Bool()}, variants: {"wet": {"¦"}})"#,
            &["a"],
            &[],
        ),
        (
            r#"Graph(inputs: {"a": Bool()}, variants: {"wet": {"a": ¦}})"#,
            &["true"],
            &[],
        ),
        (r#"Graph(outputs: {"o": "n"}, usages: {"¦"})"#, &["o"], &[]),
        (r#"Graph(usages: {"o": "¦"})"#, &["height"], &["*"]),
        (r#"Graph(outputs: {"¦"})"#, &["base_color", "*"], &[]),
        (
            r#"Graph(nodes: {"n": (type: "value")}, outputs: {"o": "¦"})"#,
            &["n"],
            &[],
        ),
        (
            r#"Graph(nodes: {"n": (type: "value")}, outputs: {"*": "¦"})"#,
            &["n.*"],
            &["n"],
        ),
        (
            r#"Graph(nodes: {"n": (type: "value")}, outputs: {"a_*": "n.*"}, default_outputs: ["¦"])"#,
            &["a_out"],
            &["a_*"],
        ),
        (
            r#"Graph(outputs: {"o": "n"}, default_outputs: ["¦"])"#,
            &["o"],
            &[],
        ),
        (
            r#"Graph(outputs: {"o": "n"}, materials: {"M": (maps: {"normal": "¦"})})"#,
            &["o"],
            &[],
        ),
        (
            r#"Graph(subgraphs: {"s": Graph(¦)})"#,
            &["nodes"],
            &["kernels"],
        ),
        (
            r#"Graph(subgraphs: {"r": Graph(), "s": Graph(nodes: {"n": (type: "¦")})})"#,
            &["r"],
            &["s"],
        ),
        (
            r#"Graph(inputs: {"a": Any()}, subgraphs: {"s": Graph(inputs: {"b": Any()}, outputs: {"o": "¦"})})"#,
            &["$b"],
            &["$a"],
        ),
        (
            r#"Graph(kernels: {"k": Kernel(inputs: {"in": Any(¦)})})"#,
            &["gather"],
            &[],
        ),
        (r#"Kernel(doc: "", ¦)"#, &["body"], &["nodes"]),
        (
            r#"Kernel(inputs: {"r": Float(), "in": Any(reach: "¦")})"#,
            &["r"],
            &[],
        ),
        (
            "Graph(\nnodes: {\n\"a\": (type: \"value\"),\n\"b\": (type: \"value\",\nwires: {\"in\": \"¦\"})})",
            &["a"],
            &[],
        ),
        (
            "Graph(\n  nodes: {\n  \"a\": (type: \"value\"),\n  \"b\": (type: \"¦\")})",
            &["value"],
            &[],
        ),
    ];
    let mut editor = Editor::new();
    for (whole, wanted, unwanted) in cases {
        let cut = &whole[..whole.find(CURSOR).unwrap() + CURSOR.len_utf8()];
        for text in [whole, cut] {
            assert_offers(&editor.offers("a.ron", text), wanted, unwanted, text);
        }
    }
}

#[test]
fn a_line_that_was_left_half_typed_does_not_spoil_the_next() {
    let mut editor = Editor::new();
    for left in [
        r#""m": (type: "noise/pe"#,
        r#""m": (wires: {"in": "#,
        r#""m":"#,
    ] {
        let line = r#""n": (type: "pair", wires: {"Flip": "¦"}),"#;
        let text = among_nodes(&format!("{left}\n        {line}"));
        assert_offers(
            &editor.offers("a.ron", &text),
            &["m", "later.left"],
            &[],
            &text,
        );
    }
}

#[test]
fn a_line_may_be_indented_unlike_the_rest_of_its_file() {
    let mut editor = Editor::new();
    let spaces = among_nodes(r#""n": (type: "¦"#);
    let tabs = spaces.replace("    ", "\t");
    for text in [
        spaces.replace("        \"n\"", "\t\"n\""),
        tabs.replace("\t\t\"n\"", "    \"n\""),
        tabs,
    ] {
        assert_offers(&editor.offers("a.ron", &text), &["pair"], &[], &text);
    }
}

#[test]
fn nothing_is_offered_where_no_name_belongs() {
    let mut editor = Editor::new();
    for line in [
        "// ¦",
        r#""n": (/* ¦ */),"#,
        r#""n¦": (type: "pair"),"#,
        r#""n": (type: "pair"¦),"#,
        r#""n": (type: "pair", doc: "¦"),"#,
        r#""n": (type: "expr", values: {"code": "uv.¦"}),"#,
        r#""n": (type: "expr", values: {"code": "1e¦"}),"#,
    ] {
        assert_eq!(
            editor.offers("a.ron", &among_nodes(line)),
            [""; 0],
            "{line}"
        );
    }
}

/// The text after the completion with a label has been accepted.
fn accepted(editor: &mut Editor, text: &str, label: &str) -> String {
    let items = editor.ask_in("completion", "a.ron", text);
    let mut items = items.as_array().unwrap().iter();
    let edit = &items.find(|item| item["label"] == label).unwrap()["textEdit"];
    let mut text = text.replace(CURSOR, "");
    let offset = |wanted: &Value| {
        let mut offsets = (0..=text.len()).filter(|&at| text.is_char_boundary(at));
        offsets.find(|&at| position(&text, at) == *wanted).unwrap()
    };
    let range = offset(&edit["range"]["start"])..offset(&edit["range"]["end"]);
    text.replace_range(range, edit["newText"].as_str().unwrap());
    text
}

#[test]
fn a_completion_replaces_the_whole_name_and_brings_what_punctuation_it_lacks() {
    let mut editor = Editor::new();
    for (before, label, after) in [
        (
            r#""🧱": (type: "noise/p¦xx"),"#,
            "noise/perlin",
            r#""🧱": (type: "noise/perlin"),"#,
        ),
        (
            r#""n": (type: "noise/p¦),"#,
            "noise/perlin",
            r#""n": (type: "noise/perlin),"#,
        ),
        (r#""n": (type: ¦),"#, "pair", r#""n": (type: "pair"),"#),
        (r#""n": (ty¦),"#, "type", r#""n": (type: ),"#),
        (r#""n": (ty¦: "pair"),"#, "type", r#""n": (type: "pair"),"#),
        (
            r#""n": (wires: {"in": $¦}),"#,
            "$Größe",
            r#""n": (wires: {"in": "$Größe"}),"#,
        ),
        (
            r#""n": (values: {"=a": r"2*Grö¦+1"}),"#,
            "Größe",
            r#""n": (values: {"=a": r"2*Größe+1"}),"#,
        ),
    ] {
        let text = accepted(&mut editor, &among_nodes(before), label);
        assert_eq!(text, among_nodes(after));
    }
}

#[test]
fn libraries_files_and_tokens_are_offered() {
    let mut editor = Editor::with(|folder| {
        let tokens = Tokens::default().with("rust", "#9c4a32");
        Server::new(Config::default().library(folder.join("lib")).tokens(tokens))
    });
    editor.save(
        "lib/stone/cracks.ron",
        r#"Graph(inputs: {"Width": Float()})"#,
    );
    editor.save("art/a.ron", "Graph()");
    editor.save("art/edge.ron", "Graph()");
    editor.save("art/tokens.ron", "{}");
    editor.save("art/photos/dirt.png", "");
    let cases: &[(&str, &[&str], &[&str])] = &[
        (
            r#""n": (type: "¦"),"#,
            &["stone/cracks", "./edge.ron", "./photos/"],
            &["./a.ron", "./tokens.ron"],
        ),
        (
            r#""n": (type: "../lib/stone/¦"),"#,
            &["../lib/stone/cracks.ron"],
            &["value"],
        ),
        (
            r#""n": (type: "stone/cracks", values: {"¦"}),"#,
            &["Width", "@Width"],
            &[],
        ),
        (
            r#""n": (type: "value", values: {"@in": "¦"}),"#,
            &["rust"],
            &[],
        ),
        (
            r#""n": (type: "value", values: {"pic:in": "¦"}),"#,
            &["photos/"],
            &[],
        ),
        (
            r#""n": (type: "source/bitmap", values: {"file": "photos/¦"}),"#,
            &["photos/dirt.png"],
            &[],
        ),
    ];
    for (line, wanted, unwanted) in cases {
        let offers = editor.offers("art/a.ron", &among_nodes(line));
        assert_offers(&offers, wanted, unwanted, line);
    }
}

/// The names that a diagnostic's help lists as the choices, in alphabetical order.
pub(crate) fn choices(help: &str) -> Vec<&str> {
    let mut names: Vec<&str> = help.split('`').skip(1).step_by(2).collect();
    names.sort();
    names
}

#[test]
fn the_fields_on_offer_are_those_that_texgraph_reads() {
    let mut editor = Editor::new();
    for record in [
        "Graph(¦)",
        r#"Graph(nodes: {"n": (¦)})"#,
        r#"Graph(inputs: {"a": Float(¦)})"#,
        r#"Graph(materials: {"M": (¦)})"#,
        "Kernel(¦)",
        r#"Kernel(inputs: {"a": Float(¦)})"#,
    ] {
        let source = Source::new("", record.replace(CURSOR, "qqqqqqqq: 0"));
        let errors = match Graph::read(&source) {
            Ok(graph) if graph.nodes.is_empty() => graph.faults,
            Ok(graph) => graph.nodes[0].faults.clone(),
            Err(_) => Kernel::read(&source).unwrap().faults,
        };
        let mut offers = editor.offers("a.ron", record);
        offers.sort();
        assert_eq!(offers, choices(errors[0].help().unwrap()), "{record}");
    }
    let kinds: Vec<String> = Kind::ALL.iter().map(Kind::to_string).collect();
    assert_eq!(editor.offers("a.ron", r#"Graph(inputs: {"a": ¦})"#), kinds);
}
