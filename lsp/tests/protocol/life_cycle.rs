//! Starting, stopping, and messages that make no sense.

use crate::editor::Editor;
use serde_json::{Value, json};
use texgraph::{Config, Progress};
use texgraph_lsp::{Ending, Server};

fn refusal(editor: &mut Editor, method: &str, params: Value) -> i32 {
    editor.try_ask(method, params).unwrap_err().code
}

#[test]
fn requests_are_refused_with_the_protocols_codes() {
    let mut editor = Editor::uninitialised(|_| Server::new(Config::default()));
    assert_eq!(refusal(&mut editor, "shutdown", Value::Null), -32002);
    // Lua has one kind of table, so Neovim has sent lists for empty objects.
    let started = editor.ask("initialize", json!({"capabilities": []}));
    assert_eq!(started["capabilities"]["textDocumentSync"]["change"], 1);
    assert_eq!(refusal(&mut editor, "initialize", json!({})), -32600);
    assert_eq!(refusal(&mut editor, "textDocument/fly", json!({})), -32601);
    assert_eq!(refusal(&mut editor, "textDocument/hover", json!(7)), -32602);
    assert_eq!(editor.ask("shutdown", Value::Null), Value::Null);
    assert_eq!(refusal(&mut editor, "textDocument/hover", json!(7)), -32600);
    editor.tell("exit", Value::Null);
    assert_eq!(editor.wait(), Ending::ShutDown);
}

#[test]
fn it_ends_when_the_editor_leaves_or_the_host_cancels() {
    assert_eq!(Editor::new().leave(), Ending::Abandoned);

    let mut editor = Editor::new();
    editor.tell("exit", Value::Null);
    assert_eq!(editor.wait(), Ending::Abandoned);

    let progress = Progress::default();
    let editor = Editor::with(|_| Server::new(Config::default()).cancelled_by(progress.clone()));
    progress.cancel();
    assert_eq!(editor.wait(), Ending::Cancelled);
}

#[test]
fn a_bad_message_is_logged_and_the_next_is_served() {
    let mut editor = Editor::new();
    editor.send_bytes(b"Content-Length: 5\r\n\r\n{nope");
    editor.send_bytes(b"Content-Length: 2\r\n\r\n\xff\xfe");
    editor.tell("textDocument/didOpen", json!({"textDocument": 3}));
    editor.tell("$/cancelRequest", json!({"id": 1}));
    assert_eq!(editor.offers("a.ron", "Graph(edges: ¦)").len(), 3);
    assert_eq!(editor.log.len(), 3, "{:?}", editor.log);
}

#[test]
fn a_file_or_a_position_that_is_not_there_has_no_answer() {
    let mut editor = Editor::new();
    editor.edit("a.ron", "Graph()\n");
    for name in ["a.ron", "never_opened.ron"] {
        let params = json!({
            "textDocument": {"uri": editor.uri(name)},
            "position": {"line": u32::MAX, "character": u32::MAX},
        });
        assert_eq!(editor.ask("textDocument/hover", params), Value::Null);
    }
}
