//! Dependency files, in the syntax that Make and Ninja share.

use crate::report::Report;
use crate::signals::uninterrupted;
use std::path::{Path, PathBuf};
use texgraph::{Code, Diagnostic, Session};

/// In `--depfile a.ron b.ron` the depfile's own name was forgotten, and writing it would cost a
/// graph.
pub(crate) fn check_name(depfile: &Path, session: &Session) -> Result<(), Diagnostic> {
    let extension = depfile.extension().unwrap_or_default();
    let is_graph = extension.eq_ignore_ascii_case("ron") || session.is_imported(depfile);
    if !is_graph {
        return Ok(());
    }
    let name = depfile.display();
    let message = format!("`{name}` is the name of a graph, not of a depfile");
    let help = "`--depfile` takes the file to write, such as `wall.d`";
    Err(Diagnostic::error(Code::IO, message).with_help(help))
}

/// Writes one rule, by which the targets depend on the inputs.
pub(crate) fn write(
    report: &mut Report,
    depfile: &Path,
    targets: &[PathBuf],
    inputs: &[&Path],
) -> Option<()> {
    let targets = report.accept(escape_all(targets))?;
    let inputs = report.accept(escape_all(inputs))?;
    note_misread_paths(report, &[&targets[..], &inputs[..]].concat());

    let mut rule = format!("{}: {}\n", targets.join(" "), inputs.join(" \\\n  "));
    // Without a rule of its own, an input that has since been renamed would stop Make from baking.
    for input in &inputs {
        rule += &format!("\n{input}:\n");
    }
    report.accept(uninterrupted(|| {
        texgraph::save_file(depfile, rule.as_bytes())
    }))?;
    Some(())
}

/// Notes the characters for which neither tool has an escape that the other would read.
fn note_misread_paths(report: &Report, paths: &[String]) {
    for (tool, misread) in [("Make", "=%"), ("Ninja", "*^<>`'\"&?")] {
        for path in paths {
            if let Some(character) = path.chars().find(|&one| misread.contains(one)) {
                report.note(&format!(
                    "note: {tool} may misread the {character:?} in the depfile's path {path}"
                ));
                break;
            }
        }
    }
    // Ninja takes the backslash and the first dollar together, and splits at the second.
    if let Some(path) = paths.iter().find(|path| path.contains("\\$")) {
        report.note(&format!(
            "note: Ninja may misread the `\\$` in the depfile's path {path}"
        ));
    }
}

fn escape_all(paths: &[impl AsRef<Path>]) -> Result<Vec<String>, Diagnostic> {
    paths.iter().map(|path| escape(path.as_ref())).collect()
}

fn escape(path: &Path) -> Result<String, Diagnostic> {
    let Some(text) = nameable_text(path) else {
        let message = format!("a depfile cannot name the path {path:?}");
        return Err(Diagnostic::error(Code::IO, message).with_help("rename that file"));
    };
    let mut escaped = String::new();
    let mut backslashes = 0;
    for (position, character) in text.char_indices() {
        let follows_drive_letter = cfg!(windows) && position == 1;
        match character {
            // Backslashes count as themselves, except before a space.
            ' ' => escaped.push_str(&"\\".repeat(backslashes + 1)),
            '#' => escaped.push('\\'),
            ':' if !follows_drive_letter => escaped.push('\\'),
            '$' => escaped.push('$'),
            _ => {}
        }
        escaped.push(character);
        match character {
            '\\' => backslashes += 1,
            _ => backslashes = 0,
        }
    }
    Ok(escaped)
}

/// A path as text, unless it holds something that no escape can make both tools read.
fn nameable_text(path: &Path) -> Option<String> {
    let text = path.to_str()?;
    // To Make, `;` starts a command and `|` another list. Ninja has no escape for either, or for a
    // last backslash.
    if text.contains(char::is_control) || text.contains([';', '|']) || text.ends_with('\\') {
        return None;
    }
    let text = if cfg!(windows) {
        without_verbatim_prefix(text).replace('\\', "/")
    } else {
        text.into()
    };
    let looks_escaped = text.contains("\\#") || text.contains("\\:");
    (!looks_escaped).then_some(text)
}

/// Windows gives canonical paths in a form that neither tool matches with the plain one.
fn without_verbatim_prefix(path: &str) -> String {
    match path.strip_prefix(r"\\?\") {
        Some(rest) => rest
            .strip_prefix(r"UNC\")
            .map_or(rest.into(), |share| format!(r"\\{share}")),
        None => path.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_never_becomes_a_command() {
        assert_eq!(escape(Path::new("a #$.ron")).unwrap(), r"a\ \#$$.ron");
        assert!(
            ["a;b.ron", "a|b.ron", "a\nb.ron", "a\\"]
                .iter()
                .all(|name| escape(Path::new(name)).is_err())
        );
    }

    #[test]
    fn verbatim_paths_become_plain() {
        let paths = [r"\\?\C:\a.ron", r"\\?\UNC\farm\art\a.ron", r"C:\a.ron"];
        assert_eq!(
            paths.map(without_verbatim_prefix),
            [r"C:\a.ron", r"\\farm\art\a.ron", r"C:\a.ron"]
        );
    }
}
