//! Signals, and what a killed process leaves behind.

use crate::command::{Sandbox, report};
use libc::{SIGHUP, SIGINT, SIGKILL, SIGSTOP, SIGTERM, c_int};
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant, SystemTime};

/// Its height is staged at once, and its colour then takes seconds to compress.
const SLOW: &str = r#"Graph(size: (2048, 2048), outputs: {"height": "r", "base_color": "c"}, nodes: {
    "r": (type: "noise/white"), "g": (type: "noise/white", values: {"seed": 1}),
    "c": (type: "color/combine", wires: {"r": "r", "g": "g"})})"#;

/// Starts a command with one signal ignored, or none, whatever the test runner's own are.
#[expect(
    unsafe_code,
    reason = "a child's signals can be set only between fork and exec"
)]
fn start(sandbox: &Sandbox, line: &str, ignored: Option<c_int>) -> Child {
    let mut command = sandbox.command(&line.split(' ').collect::<Vec<_>>());
    // SAFETY: `signal` may be called between fork and exec.
    unsafe {
        command.pre_exec(move || {
            for signal in [SIGINT, SIGTERM, SIGHUP] {
                libc::signal(
                    signal,
                    if ignored == Some(signal) {
                        libc::SIG_IGN
                    } else {
                        libc::SIG_DFL
                    },
                );
            }
            Ok(())
        });
    }
    command
        .arg("--json")
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap()
}

#[expect(unsafe_code, reason = "the standard library sends only SIGKILL")]
fn send(child: &Child, signal: c_int) {
    // SAFETY: the call takes no pointers, and the child has not been waited for, so the id is still its own.
    unsafe { libc::kill(child.id() as libc::pid_t, signal) };
}

fn wait_until(is_done: impl Fn() -> bool) {
    let started = Instant::now();
    while !is_done() {
        // The deadline only keeps a failure from hanging.
        assert!(started.elapsed().as_secs() < 120, "it never happened");
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// A bake that has a claim and a temporary file in `out`, and is still encoding.
fn encoding(sandbox: &Sandbox) -> Child {
    let before = sandbox.list("out");
    let child = start(
        sandbox.write("slow.ron", SLOW),
        "bake slow.ron --format ktx2 --threads 1 --no-cache",
        None,
    );
    wait_until(|| {
        sandbox
            .list("out")
            .iter()
            .filter(|name| !before.contains(name))
            .count()
            >= 2
    });
    child
}

#[test]
fn an_interrupt_stops_a_batch_and_leaves_only_whole_sets() {
    let sandbox = Sandbox::new();
    let child = start(
        sandbox.write("g.ron", SLOW),
        "bake g.ron --size 256 --seed 1..20000",
        None,
    );
    wait_until(|| {
        sandbox
            .list("out")
            .iter()
            .any(|name| name.starts_with("g_2_"))
    });
    send(&child, SIGINT);
    let (status, report) = report(&child.wait_with_output().unwrap());
    assert_eq!(
        (status, report["diagnostics"][0]["code"].as_str()),
        (130, Some("cancelled"))
    );
    let names = sandbox.list("out");
    assert!(names.len().is_multiple_of(2) && names.iter().all(|name| name.ends_with(".png")));
}

#[test]
fn signals_during_encoding_leave_no_file() {
    for signals in [
        &[SIGINT][..],
        &[SIGTERM],
        &[SIGHUP],
        &[SIGINT, SIGTERM],
        &[SIGINT; 3],
    ] {
        let sandbox = Sandbox::new();
        let mut child = encoding(&sandbox);
        for &signal in signals {
            send(&child, signal);
        }
        assert_eq!(
            (child.wait().unwrap().code(), sandbox.list("out")),
            (Some(130), vec![]),
            "{signals:?}"
        );
    }
}

#[test]
fn an_ignored_signal_stays_ignored() {
    for signal in [SIGHUP, SIGINT] {
        let sandbox = Sandbox::new();
        let mut child = start(
            sandbox.write("g.ron", SLOW),
            "bake g.ron --size 128 --seed 1..200",
            Some(signal),
        );
        wait_until(|| !sandbox.list("out").is_empty());
        send(&child, signal);
        std::io::copy(child.stdout.as_mut().unwrap(), &mut std::io::sink()).unwrap();
        assert_eq!(
            (child.wait().unwrap().code(), sandbox.list("out").len()),
            (Some(0), 400)
        );
    }
}

#[test]
fn a_later_run_sweeps_up_after_a_kill_but_not_after_the_living() {
    let sandbox = Sandbox::new();
    let mut child = encoding(&sandbox);
    send(&child, SIGSTOP);
    let temporary = sandbox.list("out");
    sandbox.json("bake slow.ron --size 4 --output height");
    let survivors = sandbox.list("out");
    send(&child, SIGKILL);
    child.wait().unwrap();
    assert!(
        temporary.iter().all(|name| survivors.contains(name)),
        "{temporary:?} {survivors:?}"
    );

    // This bake changes no file.
    sandbox.json("bake slow.ron --size 4 --output height");
    assert_eq!(sandbox.list("out"), ["slow_height.png"]);
}

#[test]
fn only_texgraphs_own_leftovers_are_swept() {
    let sandbox = Sandbox::new();
    let own = [
        ".texgraph-0123456789abcdef.tmp",
        ".texgraph-my notes.tmp",
        ".texgraph-notes.tmp",
        "wall.tmp",
    ];
    for name in own.into_iter().chain([".texgraph-Ab12Cd.tmp"]) {
        let path = format!("out/{name}");
        let file = std::fs::File::options()
            .write(true)
            .open(sandbox.write(&path, "words").path(&path))
            .unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(86_400))
            .unwrap();
    }
    // The first release may be writing this one now.
    sandbox
        .write("out/.texgraph-Ef34Gh.tmp", "half")
        .json("new out/z.ron");
    let mut wanted = [&own[..], &[".texgraph-Ef34Gh.tmp", "z.ron"]].concat();
    wanted.sort_unstable();
    assert_eq!(sandbox.list("out"), wanted);
}
