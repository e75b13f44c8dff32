//! `texgraph build`: the bakes that a project file lists.

use super::batch::{self, Tally};
use super::request::Request;
use super::{Context, watch};
use crate::arguments::Build;
use crate::report::count;
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use texgraph::{BakeSet, Code, Diagnostic, Project};

pub(super) fn run(context: Context, arguments: &Build) -> ExitCode {
    watch::run_rounds(context, arguments.watch, |context| {
        context.report.set("project", Value::Null);
        context.report.set("graphs", json!([]));
        context.load_tokens(arguments.tokens.as_deref())?;
        let project = open(context, arguments.project.as_deref())?;
        let path = project.path().to_string_lossy();
        context.report.set("project", path.as_ref().into());

        let mut requests = Request::of_project(&project);
        context
            .report
            .accept(check_names(&project, &arguments.only))?;
        if !arguments.only.is_empty() {
            let is_wanted = |set| arguments.only.iter().any(|name| matches(name, set));
            let wanted = requests.iter().filter(|request| is_wanted(&request.set));
            requests = wanted.cloned().collect();
        }
        let tally = batch::bake(context, &requests, false)?;
        context.report.say(&format!("{path}: {}", describe(&tally)));
        Some(())
    })
}

/// The project in a file or a folder, or else the one in or above the working folder.
fn open(context: &mut Context, place: Option<&Path>) -> Option<Arc<Project>> {
    let Some(place) = place else {
        if let Some(project) = context.find_project(Path::new(""))? {
            return Some(project);
        }
        let message = "there is no project `texgraph.ron` in this folder or above it";
        let help = r#"the smallest is `Project(bakes: [(graph: "slab.ron")])`"#;
        return context
            .report
            .fail(Diagnostic::error(Code::IO, message).with_help(help));
    };
    if place.is_dir() {
        return context.open_project(&place.join(Project::FILE_NAME));
    }
    if place.extension().is_none() && !place.exists() {
        let name = place.display();
        let error = Diagnostic::error(Code::IO, format!("there is no file or folder `{name}`"));
        let help = format!("to make only the bakes of that name, use `--only {name}`");
        return context.report.fail(error.with_help(help));
    }
    context.open_project(place)
}

/// Refuses a filter that lets nothing through, which is surely a slip.
fn check_names(project: &Project, patterns: &[String]) -> Result<(), Diagnostic> {
    for pattern in patterns {
        if !project.bakes().iter().any(|set| matches(pattern, set)) {
            let message = format!("`{}` has no bake `{pattern}`", project.path().display());
            let names: BTreeSet<&str> = project.bakes().iter().map(BakeSet::name).collect();
            let error = Diagnostic::error(Code::UNKNOWN_OUTPUT, message);
            return Err(error.with_suggestion(pattern, names));
        }
    }
    Ok(())
}

/// Whether a pattern fits a bake's name or its graph's.
fn matches(pattern: &str, set: &BakeSet) -> bool {
    fits(pattern, set.name()) || fits(pattern, &super::stem(set.graph()))
}

/// Whether a name is a pattern with some text in the place of each `*`.
fn fits(pattern: &str, name: &str) -> bool {
    let Some((start, after)) = pattern.split_once('*') else {
        return pattern == name;
    };
    let (middle, end) = after.rsplit_once('*').unwrap_or(("", after));
    let inside = name
        .strip_prefix(start)
        .and_then(|rest| rest.strip_suffix(end));
    let mut pieces = middle.split('*');
    let skip_past = |rest, piece| str::split_once(rest, piece).map(|(_, after)| after);
    inside.is_some_and(|inside| pieces.try_fold(inside, skip_past).is_some())
}

fn describe(tally: &Tally) -> String {
    let mut text = format!(
        "{} written, {} unchanged",
        count(tally.written, "file"),
        tally.unchanged
    );
    if tally.failed > 0 {
        text += &format!(", {} not made", count(tally.failed, "bake"));
    }
    text
}

#[cfg(test)]
mod tests {
    use super::fits;

    #[test]
    fn a_star_stands_for_any_text() {
        for pattern in [
            "wet_slab",
            "*",
            "wet*",
            "*slab",
            "w*_*b",
            "**t*",
            "wet_*slab",
        ] {
            assert!(fits(pattern, "wet_slab"), "{pattern}");
        }
        for pattern in ["", "wet", "slab*", "*wet", "*s*_*", "wet_s*_slab"] {
            assert!(!fits(pattern, "wet_slab"), "{pattern}");
        }
    }
}
