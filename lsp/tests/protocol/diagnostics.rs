//! What is published, and where.

use crate::editor::{Editor, codes, files_in, range_of};
use serde_json::json;
use texgraph::resolve::{Answers, Claim, SubGraphScope, SubGraphValues};
use texgraph::{Config, MemoryFiles, Port};
use texgraph_lsp::Server;

const USER: &str = r#"Graph(nodes: {"part": (type: "./part.ron")}, outputs: {"height": "part"})"#;
const PART: &str = r#"Graph(nodes: {"n": (type: "noise/perlin")}, outputs: {"out": "n"})"#;

#[test]
fn a_mistake_has_its_code_help_and_range_in_any_spelling_of_the_file() {
    let text = "Graph(doc: \"Größe 🧱\", nodes: {\"🧱\": (type: \"noise/perlim\"),\n\
        \t/* é */ \"b\": (type: \"filter/blur\", values: {\"radios\": 1})}, outputs: {\"o\": \"🧱\"})";
    let mut editor = Editor::new();
    let spellings = [
        text.to_owned(),
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        format!("\u{feff}{text}"),
    ];
    for text in spellings {
        let found = editor.check("my wörk/a.ron", &text);
        assert_eq!(codes(&found), ["unknown-type", "unknown-port"]);
        assert_eq!(found[0]["range"], range_of(&text, "\"noise/perlim\""));
        assert_eq!(found[1]["range"], range_of(&text, "\"radios\""));
        assert_eq!([&found[0]["severity"], &found[1]["severity"]], [1, 2]);
        let message = found[0]["message"].as_str().unwrap();
        assert!(message.ends_with("help: did you mean `noise/perlin`?"));
    }
    assert!(editor.check("my wörk/a.ron", PART).is_empty());
}

#[test]
fn a_change_of_a_range_is_applied() {
    let mut editor = Editor::new();
    let text = format!("\u{feff}/* 🧱 */ {PART}");
    editor.check("a.ron", &text);
    let params = json!({
        "textDocument": {"uri": editor.uri("a.ron"), "version": 100},
        "contentChanges": [{"range": range_of(&text, "perlin"), "text": "nope"}],
    });
    editor.tell("textDocument/didChange", params);
    let found = editor.expect_codes("a.ron", &["unknown-type"]);
    let changed = text.replace("perlin", "nope");
    assert_eq!(found[0]["range"], range_of(&changed, "\"noise/nope\""));
}

#[test]
fn an_unsaved_sub_graph_counts_for_the_files_that_use_it() {
    let mut editor = Editor::new();
    editor.save("part.ron", PART);
    let user = USER.replace(r#""height": "part""#, r#""height": "part.out""#);
    assert!(editor.check("user.ron", &user).is_empty());

    editor.edit("part.ron", &PART.replace("\"out\"", "\"renamed\""));
    editor.expect_codes("user.ron", &["unknown-source"]);
    editor.close("part.ron");
    editor.expect_codes("user.ron", &[]);
}

#[test]
fn a_mistake_in_another_file_shows_there_and_on_the_node_that_uses_it() {
    let mut editor = Editor::new();
    let broken = format!("// 🧱\r\n{}", PART.replace("perlin", "nope"));
    editor.save("part.ron", format!("\u{feff}{broken}"));
    let here = editor.check("user.ron", USER);
    let there = editor.expect_codes("part.ron", &["unknown-type"]);

    let place = range_of(&broken, "\"noise/nope\"");
    assert_eq!(there[0]["range"], place);
    assert_eq!(codes(&here), ["unknown-type"]);
    assert_eq!(here[0]["range"], range_of(USER, "\"part\""));
    let cause = json!({"uri": editor.uri("part.ron"), "range": place});
    assert_eq!(here[0]["relatedInformation"][0]["location"], cause);

    // Found by the checks of both files, it still shows once.
    assert_eq!(codes(&editor.check("part.ron", &broken)), ["unknown-type"]);
    editor.close("part.ron");
    editor.close("user.ron");
    editor.expect_codes("part.ron", &[]);
    editor.expect_codes("user.ron", &[]);
}

#[test]
fn a_file_that_is_loaded_again_gets_its_diagnostics_again() {
    let mut editor = Editor::new();
    let uri = editor.uri("a.ron");
    let document = json!({"uri": uri, "languageId": "ron", "version": 0, "text": USER});
    for _ in 0..2 {
        editor.tell("textDocument/didOpen", json!({"textDocument": document}));
        editor.expect_codes("a.ron", &["unknown-type"]);
        editor.published.clear();
        editor.close("a.ron");
    }
}

#[test]
fn a_change_on_disk_is_noticed() {
    let mut editor = Editor::new();
    assert_eq!(codes(&editor.check("user.ron", USER)), ["unknown-type"]);
    editor.save("part.ron", PART);
    editor.expect_codes("user.ron", &[]);
}

#[test]
fn a_kernel_file_is_checked_by_itself() {
    let mut editor = Editor::new();
    let text = "Kernel(outputs: {\"out\": Float()}, body: \"\n  // é\n  out = nope;\")";
    let found = editor.check("rings.ron", text);
    assert_eq!(codes(&found), ["kernel"]);
    assert_eq!(found[0]["range"], range_of(text, "nope"));
    assert_eq!(found[0]["severity"], 1);
    let mended = text.replace("nope", "0.5");
    assert!(editor.check("rings.ron", &mended).is_empty());
}

#[test]
fn a_type_that_nothing_uses_yet_is_checked() {
    let text = r#"Graph(
        subgraphs: {
            "draft": Graph(nodes: {"n": (type: "nope")}, outputs: {"out": "n"}),
            "sound": Graph(
                inputs: {"in": Any(), "file": Text()},
                nodes: {
                    "n": (type: "expr", wires: {"c": "$in"}, values: {"code": "c.g"}),
                    "picture": (type: "source/bitmap", wires: {"file": "$file"}),
                },
                outputs: {"out": "n"},
            ),
        },
        kernels: {"k": Kernel(outputs: {"out": Float()}, body: "out = nope;")},
    )"#;
    let found = Editor::new().check("a.ron", text);
    assert_eq!(codes(&found), ["unknown-type", "kernel"]);
    assert_eq!([&found[0]["severity"], &found[1]["severity"]], [2, 2]);
}

#[test]
fn a_mesh_map_is_not_missed_but_a_picture_is() {
    let text = r#"Graph(nodes: {
        "map": (type: "source/mesh_map"),
        "picture": (type: "source/bitmap", values: {"file": "nope.png"}),
    }, outputs: {"a": "map", "b": "picture"})"#;
    let found = Editor::new().check("a.ron", text);
    assert_eq!(codes(&found), ["missing-image"]);
    assert_eq!(found[0]["range"], range_of(text, "\"nope.png\""));
}

#[cfg(unix)]
#[test]
fn a_path_to_a_pipe_is_refused_and_not_waited_for() {
    let mut editor = Editor::new();
    let mut make = std::process::Command::new("mkfifo");
    assert!(
        make.arg(editor.path("part.ron"))
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(codes(&editor.check("user.ron", USER)), ["unknown-type"]);
}

#[test]
fn other_ron_gets_no_diagnostics_and_no_completions() {
    let others = [
        r##"{"rust": "#9c4a32", "wear": ¦}"##,
        "GameConfig(window: (800, 600), ¦",
        "(name: \"orc\", body: \"large\", nodes: [1, 2], ¦)",
        "Graph(nodes: [(0, 0), (1, 1)], edges: [(0, 1)], ¦)",
        "Project(title: \"Doom\", ¦)",
        "[1, 2, ¦",
    ];
    let mut editor = Editor::new();
    for (index, text) in others.iter().enumerate() {
        assert!(editor.offers(&format!("{index}.ron"), text).is_empty());
    }
    editor.edit("empty.ron", "");
    editor.check("ours.ron", PART);
    assert_eq!(editor.published.len(), 1, "{:?}", editor.published);
}

#[test]
fn a_broken_or_unnamed_graph_is_still_one_of_ours() {
    let mut editor = Editor::new();
    let conflict = format!("<<<<<<< HEAD\n{PART}\n=======\n{PART}\n>>>>>>> theirs\n");
    let unnamed = "#![enable(implicit_some)]\n(nodes: {\"n\": (type: \"value\"";
    for text in ["// A wall.\nGraph(nodes: {", &conflict, unnamed] {
        assert_eq!(codes(&editor.check("a.ron", text)), ["syntax"], "{text}");
    }
    let found = editor.check("untitled:Untitled-1", &PART.replace("perlin", "nope"));
    assert_eq!(codes(&found), ["unknown-type"]);
}

#[test]
fn a_burst_of_edits_is_not_checked_one_by_one() {
    let mut editor = Editor::new();
    for length in "Graph(".len()..PART.len() {
        editor.edit("a.ron", &PART[..length]);
    }
    assert!(editor.check("a.ron", PART).is_empty());
    assert!(editor.published.len() < PART.len() / 2);
}

#[test]
fn a_hosts_files_and_libraries_lie_beneath_the_buffers() {
    let files = MemoryFiles::default();
    files.insert("/studio/stone/part.ron", PART);
    let config = Config::default().files(files).library("/studio");
    let mut editor = Editor::with(|_| Server::new(config));
    let user = USER.replace("./part.ron", "stone/part");
    assert!(editor.check("user.ron", &user).is_empty());
    editor.edit("file:///studio/stone/part.ron", "Graph(");
    editor.expect_codes("user.ron", &["syntax"]);
}

#[test]
fn tokens_are_read_from_their_buffer() {
    let mut editor = Editor::with(|folder| {
        Server::new(Config::default()).tokens_file(folder.join("tokens.ron"))
    });
    editor.save("tokens.ron", r#"{"wear": 0.5}"#);
    let text = r#"Graph(nodes: {"n": (type: "filter/blur", values: {"@radius": "wear"})})"#;
    assert!(editor.check("a.ron", text).is_empty());
    editor.edit("tokens.ron", r#"{"tear": 0.5}"#);
    editor.expect_codes("a.ron", &["unknown-name"]);
    editor.edit("tokens.ron", r#"{"wear": "#);
    editor.expect_codes("tokens.ron", &["syntax"]);
}

#[test]
fn a_resolver_that_panics_spoils_only_its_own_file() {
    struct Fragile;

    impl SubGraphValues for Fragile {
        fn claims(&self, _: &Port, key: &str) -> bool {
            key == "!"
        }

        fn resolve(&mut self, _: &SubGraphScope, claims: &[Claim]) -> Answers {
            assert!(claims.is_empty(), "this panic is meant");
            Answers::default()
        }
    }

    let mut editor = Editor::with(|_| Server::new(Config::default().resolver(Fragile)));
    editor.edit(
        "a.ron",
        r#"Graph(nodes: {"n": (type: "value", values: {"!": 1})})"#,
    );
    assert_eq!(codes(&editor.check("b.ron", USER)), ["unknown-type"]);
    assert!(editor.log[0].contains("a.ron"));
}

#[test]
fn the_shipped_nodes_and_the_examples_are_clean() {
    let mut editor = Editor::new();
    let files = [files_in("library/nodes"), files_in("examples")].concat();
    for (path, text) in &files {
        editor.edit(&format!("file://{}", path.display()), text);
    }
    editor.check("last.ron", PART);
    // The server answers in order, so this follows the whole of the last check.
    editor.check("after.ron", PART);
    assert!(editor.published.len() > files.len());
    for published in &editor.published {
        assert_eq!(published["diagnostics"], json!([]), "{}", published["uri"]);
    }
}
