//! What a command has to say, for a person or as one JSON object.

use crate::terminal;
use serde_json::{Map, Value, json};
use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;
use texgraph::{Code, Diagnostic, Severity};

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

    /// Reports those that have not been reported already. Says whether none of them is an error.
    pub(crate) fn complain<'a>(
        &mut self,
        diagnostics: impl IntoIterator<Item = &'a Diagnostic>,
    ) -> bool {
        let (mut is_fine, earlier) = (true, self.diagnostics.len());
        for diagnostic in diagnostics {
            let diagnostic = diagnostic.clone().with_severity(if self.deny_warnings {
                Severity::Error
            } else {
                diagnostic.severity()
            });
            is_fine &= !diagnostic.is_error();
            if !self.diagnostics[..earlier].contains(&diagnostic) {
                if !self.json {
                    self.note(&terminal::render(&diagnostic));
                }
                self.diagnostics.push(diagnostic);
            }
        }
        is_fine
    }

    pub(crate) fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// A result's value, or else nothing and its error reported.
    pub(crate) fn accept<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|error| self.complain([&error])).ok()
    }

    /// Declares a command's fields, which are `null` unless it gets as far as setting them.
    pub(crate) fn declare(&mut self, fields: &[&str]) {
        self.fields
            .extend(fields.iter().map(|&field| (field.into(), Value::Null)));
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
        // A reader that has gone, as `head` does, is no reason to stop.
        let mut print = || _ = writeln!(stream, "{line}");
        match &self.bar {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }

    /// Ends the report, and leaves this one empty for the next round of a watch.
    pub(crate) fn finish(&mut self) -> ExitCode {
        let errors = self
            .diagnostics
            .iter()
            .filter(|diagnostic| diagnostic.is_error())
            .count();
        let was_cancelled = self
            .diagnostics
            .iter()
            .any(|diagnostic| diagnostic.code() == Code::CANCELLED);
        if self.json {
            let mut object = Map::from_iter([("diagnostics".into(), json!(self.diagnostics))]);
            object.append(&mut self.fields);
            self.print(&mut std::io::stdout(), &Value::Object(object).to_string());
        } else if let Some(first) = self
            .diagnostics
            .iter()
            .find(|diagnostic| diagnostic.is_error())
            .filter(|_| !was_cancelled)
        {
            let advice = first
                .code()
                .explanation()
                .map(|_| format!("; `texgraph explain {}` says more", first.code()));
            self.note(&format!(
                "{}{}",
                count(errors, "error"),
                advice.unwrap_or_default()
            ));
        }
        self.diagnostics.clear();
        ExitCode::from(if was_cancelled {
            130
        } else {
            u8::from(errors > 0)
        })
    }
}

pub(crate) fn count(number: usize, noun: &str) -> String {
    let ending = if noun.ends_with('s') { "es" } else { "s" };
    format!("{number} {noun}{}", if number == 1 { "" } else { ending })
}

pub(crate) fn milliseconds(time: Duration) -> f64 {
    time.as_micros() as f64 / 1000.0
}

pub(crate) fn mebibytes(bytes: u64) -> String {
    format!("{:.1} MiB", bytes as f64 / f64::from(1 << 20))
}
