//! `texgraph lsp` as a process, and under a real editor. The tests of what it answers are in `lsp/`.

use crate::command::Sandbox;
use crate::manual::blocks;
use serde_json::{Value, json};
use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};

/// Runs the server on these methods, of which all but `exit` are requests.
fn serve(arguments: &[&str], methods: &[&str]) -> Output {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(arguments);
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut server = command.spawn().unwrap();
    let mut input = server.stdin.take().unwrap();
    for (id, &method) in methods.iter().enumerate() {
        let mut message = json!({"jsonrpc": "2.0", "method": method, "params": {}});
        if method != "exit" {
            message["id"] = id.into();
        }
        let body = message.to_string();
        write!(input, "Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    }
    // After `exit` it must not wait for the end of its input.
    let _still_open = methods.contains(&"exit").then_some(input);
    server.wait_with_output().unwrap()
}

#[test]
fn it_prints_only_the_protocol_and_exits_as_that_says() {
    let arguments = ["lsp", "--stdio", "--clientProcessId=1", "--json"];
    let output = serve(&arguments, &["initialize", "shutdown", "exit"]);
    assert_eq!(output.status.code(), Some(0));
    let printed = String::from_utf8(output.stdout).unwrap();
    let frames: Vec<&str> = printed.split("Content-Length: ").collect();
    assert_eq!(frames.len(), 3);
    assert_eq!(frames[0], "");
    for frame in &frames[1..] {
        let (length, body) = frame.split_once("\r\n\r\n").unwrap();
        assert_eq!(length, body.len().to_string());
    }

    for methods in [&["initialize", "exit"][..], &["initialize"], &[]] {
        assert_eq!(serve(&["lsp"], methods).status.code(), Some(1));
    }
}

/// Waits for a diagnostic, types a wire up to its source, and asks for a completion.
const SCRIPT: &str = r#"
local function run()
  vim.cmd("edit wall.ron")
  assert(vim.wait(120000, function() return #vim.diagnostic.get(0) > 0 end), "no diagnostic came")
  local diagnostic = vim.diagnostic.get(0)[1]
  local line = vim.api.nvim_buf_get_lines(0, diagnostic.lnum, diagnostic.lnum + 1, true)[1]

  local typed = '        "soft": (type: "filter/blur", wires: {"in": "cracks.'
  vim.api.nvim_buf_set_lines(0, 2, 2, true, { typed })
  local params = {
    textDocument = { uri = vim.uri_from_bufnr(0) },
    position = { line = 2, character = #typed },
  }
  local _, answer = next(vim.lsp.buf_request_sync(0, "textDocument/completion", params, 120000))
  return {
    code = diagnostic.code,
    underlined = line:sub(diagnostic.col + 1, diagnostic.end_col),
    completions = vim.tbl_map(function(item) return item.label end, answer.result),
  }
end
local _, result = pcall(run)
vim.fn.writefile({ vim.fn.json_encode(result) }, "result.json")
vim.cmd("qall!")
"#;

const WALL: &str = r#"Graph(
    nodes: {
        "größe🧱": (type: "noise/perlim"),
        "cracks": (type: "stone/cracks"),
    },
)"#;

#[test]
fn neovim_set_up_from_the_manual_gets_a_diagnostic_and_a_completion() {
    if Command::new("nvim").arg("--version").output().is_err() {
        assert!(std::env::var_os("CI").is_none(), "CI needs `nvim`");
        // Written straight to the stream, since the test harness hides what a passing test prints.
        _ = std::io::stderr().write_all(b"the test in Neovim was skipped: there is no `nvim`\n");
        return;
    }
    let sandbox = Sandbox::new();
    let server = sandbox.command(&[]);
    let program = json!(Path::new(server.get_program()));
    let [new, old] = blocks("docs/language-server.md", "lua").try_into().unwrap();
    let set_up = format!("if vim.lsp.enable then\n{new}else\n{old}end\n");
    let set_up = set_up.replace(r#""texgraph", "lsp""#, &format!(r#"{program}, "lsp""#));
    let cracks = r#"Graph(nodes: {"n": (type: "value")}, outputs: {"depth": "n", "id": "n"})"#;
    sandbox
        .write("init.lua", set_up)
        .write("script.lua", SCRIPT)
        .write("texgraph.ron", r#"Project(libraries: ["nodes"])"#)
        .write("nodes/stone/cracks.ron", cracks)
        .write("wall.ron", WALL.replace('\n', "\r\n"));

    let mut neovim = Command::new("nvim");
    neovim.args(["--headless", "-n", "-i", "NONE", "-u", "init.lua"]);
    neovim.args(["-c", "luafile script.lua"]);
    for folder in ["CONFIG", "DATA", "STATE", "CACHE"] {
        neovim.env(format!("XDG_{folder}_HOME"), sandbox.path("home"));
    }
    let output = neovim.current_dir(sandbox.path("")).output().unwrap();

    let result: Value = serde_json::from_slice(&sandbox.read("result.json")).unwrap();
    let expected = json!({
        "code": "unknown-type",
        "underlined": "\"noise/perlim\"",
        "completions": ["cracks.depth", "cracks.id"],
    });
    let printed = String::from_utf8_lossy(&output.stderr);
    assert_eq!(result, expected, "{printed}");
}
