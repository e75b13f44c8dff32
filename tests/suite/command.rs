//! Runs the command line as a process, in a folder and with a cache of its own.

use serde_json::Value;
use std::path::PathBuf;
use std::process::{Command, Output};

pub(crate) const PROGRAM: &str = env!("CARGO_BIN_EXE_texgraph-under-test");

pub(crate) struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
        self
    }

    /// Replaces a file at once, as many editors do.
    pub(crate) fn save_by_rename(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let temporary = format!("{name}.tmp");
        self.write(&temporary, bytes);
        std::fs::rename(self.path(&temporary), self.path(name)).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// The names in a folder, in order. One that does not exist has none.
    pub(crate) fn list(&self, folder: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.path(folder)).into_iter().flatten();
        let mut names: Vec<String> = entries
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    /// Runs a line of arguments, split at spaces.
    pub(crate) fn run(&self, line: &str) -> Output {
        self.command(&line.split(' ').collect::<Vec<_>>())
            .output()
            .unwrap()
    }

    /// The report of a command that must succeed.
    pub(crate) fn json(&self, line: &str) -> Value {
        let (status, report) = report(&self.run(&format!("{line} --json")));
        assert_eq!(status, 0, "{line}: {report}");
        report
    }

    /// The one diagnostic of a command that must fail.
    pub(crate) fn error(&self, line: &str) -> Value {
        let (status, report) = report(&self.run(&format!("{line} --json")));
        assert_eq!(
            (status, report["diagnostics"].as_array().unwrap().len()),
            (1, 1),
            "{line}: {report}"
        );
        report["diagnostics"][0].clone()
    }

    pub(crate) fn command(&self, arguments: &[&str]) -> Command {
        // A bundle of these tests runs away from where it was built.
        let program = std::env::var_os("TEXGRAPH_PROGRAM").unwrap_or(PROGRAM.into());
        let mut command = Command::new(program);
        command.current_dir(self.path("")).args(arguments);
        command
            .env("TEXGRAPH_CACHE_DIR", self.path("cache"))
            .env("TEXGRAPH_BACKEND", "cpu");
        command
    }
}

/// The exit status and the JSON report of a command that was given `--json`.
pub(crate) fn report(output: &Output) -> (i32, Value) {
    let report = serde_json::from_slice(&output.stdout);
    (
        output.status.code().unwrap(),
        report.unwrap_or_else(|_| panic!("no JSON: {}", String::from_utf8_lossy(&output.stderr))),
    )
}
