//! What a command has to say, for a person or as one JSON object.

use crate::{advice, terminal};
use serde_json::{Map, Value, json};
use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;
use texgraph::{Code, Diagnostic, Severity};

/// The status of a command that was cancelled: the one that a shell gives for Ctrl-C.
pub(crate) const CANCELLED_STATUS: u8 = 130;

/// Text is printed as it comes. JSON is gathered, and printed by [`Report::finish`].
pub(crate) struct Report {
    json: bool,
    pub(crate) deny_warnings: bool,
    diagnostics: Vec<Diagnostic>,
    fields: Map<String, Value>,
    /// While there is one, lines are printed above it.
    pub(crate) bar: Option<indicatif::ProgressBar>,
}

impl Report {
    pub(crate) fn new(json: bool, deny_warnings: bool) -> Self {
        Self {
            json,
            deny_warnings,
            diagnostics: Vec::new(),
            fields: Map::new(),
            bar: None,
        }
    }

    /// Reports those that no earlier call has. Gives `None` if any of them is an error.
    pub(crate) fn add_all<'a>(
        &mut self,
        diagnostics: impl IntoIterator<Item = &'a Diagnostic>,
    ) -> Option<()> {
        let earlier = self.diagnostics.len();
        let mut has_error = false;
        for diagnostic in diagnostics {
            let mut diagnostic = advice::add_to(diagnostic.clone());
            if self.deny_warnings {
                diagnostic = diagnostic.with_severity(Severity::Error);
            }
            has_error |= diagnostic.is_error();
            if self.diagnostics[..earlier].contains(&diagnostic) {
                continue;
            }
            if !self.json {
                self.note(&terminal::render(&diagnostic));
            }
            self.diagnostics.push(diagnostic);
        }
        (!has_error).then_some(())
    }

    /// Reports why a command stops, and gives the `None` that it returns.
    pub(crate) fn fail<T>(&mut self, error: Diagnostic) -> Option<T> {
        self.add_all([&error]);
        None
    }

    /// A result's value, or else `None` with its error reported.
    pub(crate) fn accept<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        match result {
            Ok(value) => Some(value),
            Err(error) => self.fail(error),
        }
    }

    /// Like [`accept`](Self::accept), for what fails with several diagnostics.
    pub(crate) fn accept_all<T>(&mut self, result: Result<T, Vec<Diagnostic>>) -> Option<T> {
        result.map_err(|errors| self.add_all(&errors)).ok()
    }

    pub(crate) fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// Declares a command's JSON fields, which are `null` unless it gets as far as setting them.
    pub(crate) fn declare(&mut self, fields: &[&str]) {
        for field in fields {
            self.set(field, Value::Null);
        }
    }

    pub(crate) fn set(&mut self, field: &str, value: Value) {
        self.fields.insert(field.into(), value);
    }

    /// Prints a line of the result, for a person.
    pub(crate) fn say(&self, line: &str) {
        if !self.json {
            self.print(&mut std::io::stdout(), line);
        }
    }

    /// Prints a line that is not part of the result.
    pub(crate) fn note(&self, line: &str) {
        self.print(&mut std::io::stderr(), line);
    }

    fn print(&self, stream: &mut dyn Write, line: &str) {
        let mut print = || {
            // A reader that has gone, as `head` does, is no reason to stop.
            let _ = writeln!(stream, "{line}");
        };
        match &self.bar {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }

    /// Ends the report, and leaves this one empty for the next round of a watch.
    pub(crate) fn finish(&mut self) -> ExitCode {
        let diagnostics = std::mem::take(&mut self.diagnostics);
        let errors: Vec<&Diagnostic> = diagnostics.iter().filter(|one| one.is_error()).collect();
        let was_cancelled = diagnostics.iter().any(|one| one.code() == Code::CANCELLED);

        if self.json {
            let mut object = Map::new();
            object.insert("diagnostics".into(), json!(diagnostics));
            object.append(&mut self.fields);
            self.print(&mut std::io::stdout(), &Value::Object(object).to_string());
        } else if !was_cancelled && let Some(first) = errors.first() {
            let mut summary = count(errors.len(), "error");
            if first.code().explanation().is_some() {
                summary += &format!("; `texgraph explain {}` says more", first.code());
            }
            self.note(&summary);
        }

        if was_cancelled {
            ExitCode::from(CANCELLED_STATUS)
        } else if errors.is_empty() {
            ExitCode::SUCCESS
        } else {
            ExitCode::from(1)
        }
    }
}

/// A number with its noun, as in `1 pass` and `2 passes`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    match number {
        1 => format!("1 {noun}"),
        _ if noun.ends_with('s') => format!("{number} {noun}es"),
        _ => format!("{number} {noun}s"),
    }
}

pub(crate) fn milliseconds(time: Duration) -> f64 {
    time.as_micros() as f64 / 1000.0
}

pub(crate) fn mebibytes(bytes: u64) -> String {
    format!("{:.1} MiB", bytes as f64 / f64::from(1 << 20))
}
