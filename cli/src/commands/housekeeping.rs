//! The commands that read no graph: `new`, `explain`, `cache` and `completions`.

use super::Context;
use crate::advice;
use crate::arguments::{Arguments, CacheAction};
use crate::report::{Report, mebibytes};
use crate::signals::uninterrupted;
use clap::CommandFactory;
use serde_json::json;
use std::path::Path;
use texgraph::{Code, Diagnostic, DiskCache, save_file};

/// Each example's name and text.
const MATERIALS: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/materials.rs"));

pub(super) fn new(context: &mut Context, file: &Path, from: Option<&str>) -> Option<()> {
    context.check_writes([("the new graph", file)])?;
    let report = &mut context.report;
    report.declare(&["path"]);
    let text = match from {
        Some(name) => report.accept(example(name.trim_end_matches(".ron")))?,
        None => include_str!("starter.ron"),
    };
    let name = file.display();
    if file.symlink_metadata().is_ok() {
        let message = format!("`{name}` exists already, and is left as it is");
        let error = Diagnostic::error(Code::IO, message);
        return report.fail(error.with_help("choose another name"));
    }
    report.accept(uninterrupted(|| save_file(file, text.as_bytes())))?;
    report.say(&format!(
        "wrote {name}; see it with `texgraph preview {name}`"
    ));
    report.set("path", file.to_string_lossy().into());
    Some(())
}

fn example(wanted: &str) -> Result<&'static str, Diagnostic> {
    if let Some((_, text)) = MATERIALS.iter().find(|(name, _)| *name == wanted) {
        return Ok(text);
    }
    let message = format!("there is no example `{wanted}`");
    let names = MATERIALS.iter().map(|(name, _)| name);
    Err(Diagnostic::error(Code::UNKNOWN_NAME, message).with_suggestion(wanted, names))
}

pub(super) fn explain(report: &mut Report, wanted: Option<&str>) -> Option<()> {
    report.declare(&["codes"]);
    let codes = match wanted {
        Some(name) => vec![report.accept(find_code(name))?],
        None => Code::ALL.to_vec(),
    };
    let mut entries = Vec::new();
    for code in codes {
        let explanation = advice::explanation(code);
        report.say(&format!("{code}: {explanation}"));
        entries.push(json!({"code": code.as_str(), "explanation": explanation}));
    }
    report.set("codes", entries.into());
    Some(())
}

fn find_code(wanted: &str) -> Result<Code, Diagnostic> {
    let is_wanted = |code: &&Code| code.as_str().eq_ignore_ascii_case(wanted);
    if let Some(&code) = Code::ALL.iter().find(is_wanted) {
        return Ok(code);
    }
    let message = format!("texgraph has no code `{wanted}`");
    // The suggestion replaces the help, if there is one to make.
    Err(Diagnostic::error(Code::UNKNOWN_NAME, message)
        .with_help("`texgraph explain` lists them")
        .with_suggestion(wanted, Code::ALL.iter().map(|code| code.as_str())))
}

pub(super) fn cache(
    report: &mut Report,
    action: &CacheAction,
    cache: Option<DiskCache>,
) -> Option<()> {
    report.declare(&["folder", "entries", "bytes", "budget"]);
    let Some(cache) = cache else {
        let error = Diagnostic::error(Code::IO, "this system has no folder for caches");
        return report.fail(error.with_help("name one with `--cache-dir`"));
    };
    let folder = cache.folder().display();
    let (verb, info) = match action {
        CacheAction::Info => ("holds", cache.info()),
        CacheAction::Clear => match cache.clear() {
            Ok(removed) => ("is cleared of", removed),
            Err(error) => {
                let message = format!("cannot clear `{folder}`: {error}");
                return report.fail(Diagnostic::error(Code::IO, message));
            }
        },
    };
    report.say(&format!(
        "{folder} {verb} {} entries, {}; its budget is {}",
        info.entries,
        mebibytes(info.bytes),
        mebibytes(info.budget)
    ));
    report.set("folder", folder.to_string().into());
    report.set("entries", info.entries.into());
    report.set("bytes", info.bytes.into());
    report.set("budget", info.budget.into());
    Some(())
}

pub(super) fn completions(report: &mut Report, shell: clap_complete::Shell) -> Option<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "texgraph", &mut script);
    let script = String::from_utf8_lossy(&script);
    report.say(&script);
    report.set("script", script.into());
    Some(())
}
