//! Dependency files, in the syntax that Make and Ninja share.

use crate::report::Report;
use crate::signals::uninterrupted;
use std::path::{Path, PathBuf};
use texgraph::{Code, Diagnostic, Session};

/// In `--depfile a.ron b.ron` the depfile's own name was forgotten, and writing it would cost a graph.
pub(crate) fn check_name(depfile: &Path, session: &Session) -> Result<(), Diagnostic> {
    let extension = depfile.extension().unwrap_or_default();
    let is_graph = extension.eq_ignore_ascii_case("ron") || session.is_imported(depfile);
    let error = Diagnostic::error(
        Code::IO,
        format!(
            "`{}` is the name of a graph, not of a depfile",
            depfile.display()
        ),
    );
    if is_graph {
        Err(error.with_help("`--depfile` takes the file to write, such as `wall.d`"))
    } else {
        Ok(())
    }
}

/// Writes one rule, by which the targets depend on the inputs.
pub(crate) fn write(
    report: &mut Report,
    depfile: &Path,
    targets: &[PathBuf],
    inputs: &[&Path],
) -> Option<()> {
    let targets = report.accept(
        targets
            .iter()
            .map(|path| escape(path))
            .collect::<Result<Vec<_>, _>>(),
    )?;
    let inputs = report.accept(
        inputs
            .iter()
            .map(|path| escape(path))
            .collect::<Result<Vec<_>, _>>(),
    )?;
    // Neither tool has an escape for these that the other would read.
    for (tool, characters) in [("Make", "=%"), ("Ninja", "*^<>`'\"&?")] {
        let misread = |path: &'_ String| {
            path.chars()
                .find(|&character| characters.contains(character))
        };
        if let Some((path, character)) = targets
            .iter()
            .chain(&inputs)
            .find_map(|path| Some((path, misread(path)?)))
        {
            report.note(&format!(
                "note: {tool} may misread the {character:?} in the depfile's path {path}"
            ));
        }
    }
    // Ninja takes the backslash and the first dollar together, and splits at the second.
    if let Some(path) = targets
        .iter()
        .chain(&inputs)
        .find(|path| path.contains("\\$"))
    {
        report.note(&format!(
            "note: Ninja may misread the `\\$` in the depfile's path {path}"
        ));
    }
    let mut rule = format!("{}: {}\n", targets.join(" "), inputs.join(" \\\n  "));
    // Without a rule of its own, an input that has since been renamed would stop Make from baking again.
    rule.extend(inputs.iter().map(|input| format!("\n{input}:\n")));
    report
        .accept(uninterrupted(|| {
            texgraph::save_file(depfile, rule.as_bytes())
        }))
        .map(drop)
}

fn escape(path: &Path) -> Result<String, Diagnostic> {
    let unfit = || {
        Diagnostic::error(Code::IO, format!("a depfile cannot name the path {path:?}"))
            .with_help("rename that file")
    };
    // To Make, `;` starts a command and `|` another list. Ninja has no escape for either, or for a last backslash.
    let is_fit = |text: &&str| {
        !text.contains(|c: char| c.is_control() || ";|".contains(c)) && !text.ends_with('\\')
    };
    let text = path.to_str().filter(is_fit).ok_or_else(unfit)?;
    let text = if cfg!(windows) {
        without_verbatim_prefix(text).replace('\\', "/")
    } else {
        text.into()
    };
    if text.contains("\\#") || text.contains("\\:") {
        return Err(unfit());
    }
    let (mut escaped, mut backslashes) = (String::new(), 0);
    for (position, character) in text.char_indices() {
        match character {
            // Backslashes count as themselves, except before a space.
            ' ' => escaped.push_str(&"\\".repeat(backslashes + 1)),
            '#' => escaped.push('\\'),
            ':' if !(cfg!(windows) && position == 1) => escaped.push('\\'),
            '$' => escaped.push('$'),
            _ => {}
        }
        backslashes = if character == '\\' {
            backslashes + 1
        } else {
            0
        };
        escaped.push(character);
    }
    Ok(escaped)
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
