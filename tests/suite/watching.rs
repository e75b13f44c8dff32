//! `texgraph bake --watch`.

use crate::command::Sandbox;
use serde_json::Value;
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::time::Duration;

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
fn it_follows_every_file_read_and_keeps_the_last_good_output() {
    let part = |value| {
        format!(
            r#"Graph(nodes: {{"n": (type: "math/add", values: {{"a": {value}, "@b": "k"}})}}, outputs: {{"out": "n"}})"#
        )
    };
    let sandbox = Sandbox::new();
    sandbox
        .write(
            "g.ron",
            r#"Graph(size: (2, 2), nodes: {"n": (type: "./parts/p.ron")}, outputs: {"out": "n"})"#,
        )
        .write("tokens.ron", r#"{"k": 0}"#);
    let mut command = sandbox.command(&[
        "bake",
        "g.ron",
        "--watch",
        "--json",
        "--tokens",
        "tokens.ron",
    ]);
    let mut child = Running(
        command
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap(),
    );
    let (lines, (sender, reports)) = (
        BufReader::new(child.0.stdout.take().unwrap()).lines(),
        std::sync::mpsc::channel(),
    );
    std::thread::spawn(move || {
        lines
            .map_while(Result::ok)
            .try_for_each(|line| sender.send(serde_json::from_str::<Value>(&line).unwrap()))
    });
    let next_code = || {
        reports.recv_timeout(Duration::from_secs(120)).unwrap()["diagnostics"][0]["code"]
            .as_str()
            .map(String::from)
    };
    let save_by_rename = |name: &str, text: String| {
        std::fs::rename(
            sandbox
                .write(&format!("{name}.tmp"), text)
                .path(&format!("{name}.tmp")),
            sandbox.path(name),
        )
        .unwrap()
    };

    assert_eq!(next_code().as_deref(), Some("unknown-type"));
    save_by_rename("parts/p.ron", part("0.25"));
    assert_eq!(next_code(), None);
    let good = sandbox.read("out/g_out.png");
    save_by_rename("parts/p.ron", part("oops("));
    assert_eq!(
        (
            next_code().as_deref(),
            sandbox.read("out/g_out.png") == good
        ),
        (Some("syntax"), true)
    );
    save_by_rename("parts/p.ron", part("0.25"));
    assert_eq!(next_code(), None);
    save_by_rename("tokens.ron", r#"{"k": 0.5}"#.into());
    assert_eq!(
        (next_code(), sandbox.read("out/g_out.png") == good),
        (None, false)
    );
}
