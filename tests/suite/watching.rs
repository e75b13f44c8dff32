//! `--watch`.

use crate::command::Sandbox;
use serde_json::Value;
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

/// A command that runs with `--watch` until this is dropped.
pub(crate) struct Watching {
    child: Child,
    reports: Receiver<Value>,
}

impl Watching {
    pub(crate) fn start(sandbox: &Sandbox, line: &str) -> Self {
        let arguments: Vec<&str> = line.split(' ').chain(["--watch", "--json"]).collect();
        let mut command = sandbox.command(&arguments);
        command.stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let (sender, reports) = mpsc::channel();
        std::thread::spawn(move || {
            lines
                .map_while(Result::ok)
                .try_for_each(|line| sender.send(serde_json::from_str(&line).unwrap()))
        });
        Self { child, reports }
    }

    /// Waits for the next round, and gives the code of its first diagnostic.
    pub(crate) fn next_code(&self) -> Option<String> {
        let report = self.reports.recv_timeout(Duration::from_secs(120)).unwrap();
        report["diagnostics"][0]["code"].as_str().map(String::from)
    }
}

impl Drop for Watching {
    fn drop(&mut self) {
        _ = self.child.kill().and_then(|()| self.child.wait());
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
    let watch = Watching::start(&sandbox, "bake g.ron --tokens tokens.ron");
    assert_eq!(watch.next_code().as_deref(), Some("unknown-type"));
    sandbox.save_by_rename("parts/p.ron", part("0.25"));
    assert_eq!(watch.next_code(), None);
    let good = sandbox.read("out/g_out.png");
    sandbox.save_by_rename("parts/p.ron", part("oops("));
    assert_eq!(
        (
            watch.next_code().as_deref(),
            sandbox.read("out/g_out.png") == good
        ),
        (Some("syntax"), true)
    );
    sandbox.save_by_rename("parts/p.ron", part("0.25"));
    assert_eq!(watch.next_code(), None);
    sandbox.save_by_rename("tokens.ron", r#"{"k": 0.5}"#);
    assert_eq!(
        (watch.next_code(), sandbox.read("out/g_out.png") == good),
        (None, false)
    );
}

#[test]
fn a_preview_follows_its_graph_and_keeps_the_last_good_picture() {
    let graph = |code| {
        let node = format!(r#"(type: "expr", values: {{"code": "{code}"}})"#);
        format!(r#"Graph(size: 8, nodes: {{"n": {node}}}, outputs: {{"height": "n"}})"#)
    };
    for line in ["preview g.ron -o p.png", "preview g.ron -o p.png --nodes"] {
        let sandbox = Sandbox::new();
        sandbox.write("g.ron", graph("x"));
        let watch = Watching::start(&sandbox, line);
        assert_eq!(watch.next_code(), None);
        let first = sandbox.read("p.png");

        sandbox.save_by_rename("g.ron", graph("x +"));
        assert_eq!(watch.next_code().as_deref(), Some("bad-expression"));
        assert!(sandbox.read("p.png") == first);

        sandbox.save_by_rename("g.ron", graph("y"));
        assert_eq!(watch.next_code(), None);
        assert!(sandbox.read("p.png") != first);
    }
}
