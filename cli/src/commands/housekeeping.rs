//! The commands that read no graph: `new`, `explain`, `cache` and `completions`.

use crate::arguments::{Arguments, CacheAction};
use crate::report::{Report, mebibytes};
use crate::signals::uninterrupted;
use clap::CommandFactory;
use serde_json::json;
use std::path::Path;
use texgraph::{Code, Diagnostic, DiskCache, save_file};

/// Each example's name and text.
const MATERIALS: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/materials.rs"));

pub(super) fn new(report: &mut Report, file: &Path, from: Option<&str>) -> Option<()> {
    report.declare(&["path"]);
    let text = match from.map(|name| name.trim_end_matches(".ron")) {
        None => Ok(include_str!("starter.ron")),
        Some(wanted) => MATERIALS
            .iter()
            .find(|(name, _)| *name == wanted)
            .map(|(_, text)| *text)
            .ok_or_else(|| {
                let error = Diagnostic::error(
                    Code::UNKNOWN_NAME,
                    format!("there is no example `{wanted}`"),
                );
                error.with_suggestion(wanted, MATERIALS.iter().map(|(name, _)| name))
            }),
    };
    let text = report.accept(text)?;
    if file.symlink_metadata().is_ok() {
        let error = Diagnostic::error(
            Code::IO,
            format!("`{}` exists already, and is left as it is", file.display()),
        );
        return report.accept(Err(error.with_help("choose another name")));
    }
    report.accept(uninterrupted(|| save_file(file, text.as_bytes())))?;
    report.say(&format!(
        "wrote {0}; see it with `texgraph preview {0}`",
        file.display()
    ));
    report.set("path", file.to_string_lossy().into());
    Some(())
}

pub(super) fn explain(report: &mut Report, wanted: Option<&str>) -> Option<()> {
    report.declare(&["codes"]);
    let codes: Vec<&Code> = Code::ALL
        .iter()
        .filter(|code| wanted.is_none_or(|wanted| code.as_str().eq_ignore_ascii_case(wanted)))
        .collect();
    if let (Some(wanted), []) = (wanted, &codes[..]) {
        let error = Diagnostic::error(
            Code::UNKNOWN_NAME,
            format!("texgraph has no code `{wanted}`"),
        )
        .with_help("`texgraph explain` lists them");
        return report.accept(Err(
            error.with_suggestion(wanted, Code::ALL.iter().map(|code| code.as_str()))
        ));
    }
    codes.iter().for_each(|code| {
        report.say(&format!(
            "{code}: {}",
            code.explanation().unwrap_or_default()
        ))
    });
    report.set(
        "codes",
        codes
            .iter()
            .map(|code| json!({"code": code.as_str(), "explanation": code.explanation()}))
            .collect(),
    );
    Some(())
}

pub(super) fn cache(
    report: &mut Report,
    action: &CacheAction,
    cache: Option<DiskCache>,
) -> Option<()> {
    report.declare(&["folder", "entries", "bytes", "budget"]);
    let homeless = || {
        Diagnostic::error(Code::IO, "this system has no folder for caches")
            .with_help("name one with `--cache-dir`")
    };
    let cache = report.accept(cache.ok_or_else(homeless))?;
    let folder = cache.folder().display();
    let (verb, info) = match action {
        CacheAction::Info => ("holds", Ok(cache.info())),
        CacheAction::Clear => ("is cleared of", cache.clear()),
    };
    let info = report.accept(info.map_err(|error| {
        Diagnostic::error(Code::IO, format!("cannot clear `{folder}`: {error}"))
    }))?;
    report.say(&format!(
        "{folder} {verb} {} entries, {}; its budget is {}",
        info.entries,
        mebibytes(info.bytes),
        mebibytes(info.budget)
    ));
    for (field, value) in [
        ("folder", json!(folder.to_string())),
        ("entries", json!(info.entries)),
        ("bytes", json!(info.bytes)),
        ("budget", json!(info.budget)),
    ] {
        report.set(field, value);
    }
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
