//! Times functions and processes.

use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};

/// Makes this program act as the command line, and then print its peak memory.
const PROBE: &str = "TEXGRAPH_FIGURES_PROBE";

pub(crate) fn timed<T>(work: impl FnOnce() -> T) -> (Duration, T) {
    let started = Instant::now();
    let result = work();
    (started.elapsed(), result)
}

/// The least of each time over some rounds. Times that are compared share a round, and so the machine's other load.
pub(crate) fn best_of<const N: usize>(
    rounds: usize,
    round: impl FnMut(usize) -> [Duration; N],
) -> [Duration; N] {
    let least = |best: [Duration; N], next: [Duration; N]| {
        std::array::from_fn(|index| best[index].min(next[index]))
    };
    (0..rounds).map(round).fold([Duration::MAX; N], least)
}

/// The value after a label in one of Linux's descriptions of the system.
pub(crate) fn system_field(path: &str, label: &str) -> Option<String> {
    let text = std::fs::read_to_string(path).ok()?;
    Some(
        text.lines()
            .find(|line| line.starts_with(label))?
            .split_once(':')?
            .1
            .trim()
            .into(),
    )
}

/// The peak that a parent is told includes the parent's own, so the process has to report on itself.
pub(crate) fn act_as_probe() -> Option<ExitCode> {
    std::env::var_os(PROBE)?;
    let status = texgraph_cli::run(texgraph::Config::default());
    eprintln!(
        "\n{}",
        system_field("/proc/self/status", "VmHWM").unwrap_or_default()
    );
    Some(status)
}

/// Has a script beside this file do a job, and gives the last line that it prints. `command` starts Python.
pub(crate) fn python(command: &str, script: &str, job: &str, paths: &[&Path]) -> String {
    let mut words = command.split_whitespace();
    let output = Command::new(words.next().unwrap())
        .args(words)
        .arg(texgraph_tests::repository("tests/benches/figures").join(script))
        .arg(job)
        .args(paths)
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    let printed = String::from_utf8(output.stdout).unwrap();
    printed.lines().last().unwrap().into()
}

/// The codes of the errors in a command's report.
pub(crate) fn errors(report: &Value) -> Vec<&str> {
    let diagnostics = report["diagnostics"].as_array().unwrap().iter();
    diagnostics
        .filter(|error| error["severity"] == "error")
        .map(|error| error["code"].as_str().unwrap())
        .collect()
}

/// An empty folder in which the command line runs, on the CPU and with a cache of its own.
pub(crate) struct Folder {
    folder: tempfile::TempDir,
    program: PathBuf,
}

impl Folder {
    pub(crate) fn new() -> Self {
        Self::with_program(env!("CARGO_BIN_EXE_texgraph-under-test").as_ref())
    }

    /// One in which another build of the command line is timed.
    pub(crate) fn with_program(program: &Path) -> Self {
        Self {
            folder: tempfile::tempdir().unwrap(),
            program: program.into(),
        }
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The time from a process's start to its end, and its report, whether or not it succeeded.
    pub(crate) fn attempt(&self, line: &str, file: &Path) -> (Duration, Value) {
        let mut command = self.command(&self.program, line, file);
        let (time, output) = timed(|| command.output().unwrap());
        (
            time,
            serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{line}: {output:?}")),
        )
    }

    /// Like [`Folder::attempt`], for a command that must succeed.
    pub(crate) fn run(&self, line: &str, file: &Path) -> (Duration, Value) {
        let (time, report) = self.attempt(line, file);
        assert!(
            errors(&report).is_empty(),
            "{line} {}: {report}",
            file.display()
        );
        (time, report)
    }

    /// The most resident bytes of a process, on a system that tells.
    pub(crate) fn peak_memory(&self, line: &str, file: &Path) -> Option<u64> {
        let output = self
            .command(&std::env::current_exe().unwrap(), line, file)
            .env(PROBE, "1")
            .output()
            .unwrap();
        let kibibytes = String::from_utf8_lossy(&output.stderr)
            .lines()
            .last()?
            .strip_suffix(" kB")?
            .parse::<u64>();
        Some(kibibytes.ok()? << 10)
    }

    fn command(&self, program: &Path, line: &str, file: &Path) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.folder.path())
            .args(line.split(' '))
            .arg(file)
            .arg("--json");
        command
            .env("TEXGRAPH_BACKEND", "cpu")
            .env("TEXGRAPH_CACHE_DIR", self.path("cache"));
        command
    }
}
