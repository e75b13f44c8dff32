//! No text makes the server panic or hang, and every answer is one that an editor can use.

use crate::editor::{Editor, files_in, position};
use serde_json::json;
use texgraph::{Graph, Source};

/// Asks everything at an offset. A panic in the server would fail the request.
fn ask_all(editor: &mut Editor, text: &str, offset: usize) {
    editor.ask_at("hover", "a.ron", offset);
    editor.ask_at("definition", "a.ron", offset);
    let items = editor.ask_at("completion", "a.ron", offset);

    // The protocol asks for an edit on the cursor's line and around it.
    let cursor = position(text, offset);
    if let Some(range) = items.pointer("/0/textEdit/range") {
        let places = [&range["start"], &cursor, &range["end"]];
        let is_on_line = places.iter().all(|place| place["line"] == cursor["line"]);
        let columns = places.map(|place| place["character"].as_u64());
        assert!(is_on_line && columns.is_sorted(), "{offset} in {text}");
    }
}

fn ask_for_outline(editor: &mut Editor) {
    let params = json!({"textDocument": {"uri": editor.uri("a.ron")}});
    editor.ask("textDocument/documentSymbol", params);
}

#[test]
fn every_offset_near_the_end_of_a_truncated_example() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut editor = Editor::new();
    for (_, whole) in files_in("examples") {
        let text = &whole[..whole.floor_char_boundary(random.usize(..whole.len()))];
        editor.edit("a.ron", text);
        ask_for_outline(&mut editor);
        for offset in text.len().saturating_sub(120)..=text.len() {
            if text.is_char_boundary(offset) {
                ask_all(&mut editor, text, offset);
            }
        }
    }
    assert_eq!(editor.log, [""; 0]);
}

#[test]
fn every_offset_of_a_mangled_graph() {
    const GRAPH: &str = r##"Graph(inputs: {"é": Choice(options: ["a"], default: A)},
  nodes: {"🧱": (type: "k", wires: {"i": "$é"}, values: {"=i": r#"é + 1"#, "@i": 'x'})},
  kernels: {"k": Kernel(inputs: {"i": Any(used: "i")})}, outputs: {"o": Some("🧱.o")})"##;
    const SCRAPS: [&str; 22] = [
        "\"", "\\", "(", ")", "{", "}", "[", "]", ",", ":", "\n", "\r", "//", "/*", "r#", "r#\"",
        "'", "#![", "\u{feff}", "\0", "🧱", "\\u{",
    ];
    let mut random = fastrand::Rng::with_seed(2);
    let mut editor = Editor::new();
    for _ in 0..40 {
        let mut text = GRAPH.to_owned();
        for _ in 0..random.usize(1..6) {
            let start = text.floor_char_boundary(random.usize(..text.len()));
            let end = text.floor_char_boundary(start + random.usize(..4));
            text.replace_range(start..end, random.choice(SCRAPS).unwrap());
        }
        editor.edit("a.ron", &text);
        ask_for_outline(&mut editor);
        for offset in (0..=text.len()).filter(|&offset| text.is_char_boundary(offset)) {
            ask_all(&mut editor, &text, offset);
        }
    }
    assert_eq!(editor.log, [""; 0]);
}

/// Were any of these to take quadratic time or to recurse, the test would not end.
#[test]
fn long_runs_of_one_thing() {
    let mut editor = Editor::new();
    for scrap in [
        "(", "{", "[(", ")", "\"", "\\\",", "\"a,", "r#\"", "r", "#", "/*", "é:", "\n",
    ] {
        let text = format!("Graph(nodes: {{{}", scrap.repeat(100_000));
        editor.check("a.ron", &text);
        ask_for_outline(&mut editor);
        ask_all(&mut editor, &text, text.len());
    }
    assert_eq!(editor.log, [""; 0]);
}

/// texgraph's own parser says where each node's type is, and the server's must agree.
#[test]
fn every_type_in_the_examples_is_found_where_texgraph_finds_it() {
    let mut editor = Editor::new();
    for (path, text) in files_in("examples") {
        let Ok(file) = Graph::read(&Source::new(&path, text.as_str())) else {
            continue;
        };
        let uri = format!("file://{}", path.display());
        editor.edit(&uri, &text);
        let inner = file
            .subgraphs
            .values()
            .flat_map(|graph| graph.nodes.values());
        for node in file.nodes.values().chain(inner) {
            let hover = editor.ask_at("hover", &uri, node.type_name.span().range().start);
            let shown = hover["contents"]["value"].as_str().unwrap_or_default();
            let heading = format!("`{}`", node.type_name);
            assert!(shown.starts_with(&heading), "{}", node.type_name.span());
        }
        editor.close(&uri);
    }
}
