//! Commands that run inside a host's process, through `run_embedded`.

use crate::command::Sandbox;
use std::process::ExitCode;
use std::time::{Duration, Instant};
use texgraph::{Config, Progress};

const GRAPH: &str =
    r#"Graph(size: (8, 8), nodes: {"n": (type: "noise/white")}, outputs: {"height": "n"})"#;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("g.ron", GRAPH);
    sandbox
}

/// Runs a command on the sandbox's graph, with its results going to `out` there.
fn run(sandbox: &Sandbox, command: &str, out: &str, progress: &Progress) -> ExitCode {
    let graph = sandbox.path("g.ron");
    let out = sandbox.path(out);
    let mut arguments = vec!["texgraph"];
    arguments.extend(command.split(' '));
    arguments.extend([graph.to_str().unwrap(), "--out", out.to_str().unwrap()]);
    arguments.extend(["--no-cache", "--backend", "cpu"]);
    texgraph_cli::run_embedded(Config::default(), arguments, progress)
}

#[test]
fn a_cancelled_command_writes_nothing_and_does_not_affect_the_next() {
    let sandbox = sandbox();
    let cancelled = Progress::default();
    cancelled.cancel();
    for (command, out) in [
        ("bake", "out"),
        ("compile", "out"),
        ("preview", "out/a.png"),
    ] {
        assert_eq!(run(&sandbox, command, out, &cancelled), ExitCode::from(130));
        assert!(sandbox.list("out").is_empty());
    }

    let progress = Progress::default();
    assert_eq!(
        run(&sandbox, "bake --nonsense", "out", &progress),
        ExitCode::from(2)
    );
    assert_eq!(run(&sandbox, "bake", "out", &progress), ExitCode::SUCCESS);
    sandbox.json("bake g.ron --out program --backend cpu");
    assert_eq!(
        sandbox.read("out/g_height.png"),
        sandbox.read("program/g_height.png")
    );
}

#[test]
fn another_thread_stops_a_watch() {
    let sandbox = sandbox();
    let progress = Progress::default();
    let status = std::thread::scope(|scope| {
        let watch = scope.spawn(|| run(&sandbox, "bake --watch", "out", &progress));
        // The deadline only turns a hang into a failure.
        let deadline = Instant::now() + Duration::from_secs(120);
        while !sandbox.path("out/g_height.png").exists() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(5));
        }
        progress.cancel();
        watch.join().unwrap()
    });
    assert_eq!(status, ExitCode::SUCCESS);
    assert_eq!(sandbox.list("out"), ["g_height.png"]);
}

#[cfg(target_os = "linux")]
#[test]
fn no_signal_handler_is_installed() {
    let baked = run(&sandbox(), "bake", "out", &Progress::default());
    assert_eq!(baked, ExitCode::SUCCESS);

    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigCgt:"));
    let caught = u64::from_str_radix(mask.unwrap().trim(), 16).unwrap();
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        assert_eq!(caught & (1 << (signal - 1)), 0, "signal {signal}");
    }
}
