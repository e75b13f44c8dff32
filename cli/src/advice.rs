//! The flags and commands that mend an error.
//!
//! The library's hints serve any host, so they name none. These are added after them. Where one
//! code has several causes, the wording tells them apart, and `tests/suite/advice.rs` holds the two
//! sides together.

use texgraph::{Code, Diagnostic};

/// The diagnostic, with the command line's advice at the end of its help.
pub(crate) fn add_to(diagnostic: Diagnostic) -> Diagnostic {
    let Some(advice) = for_diagnostic(&diagnostic) else {
        return diagnostic;
    };
    let help = match diagnostic.help() {
        Some(help) => format!("{help}; {advice}"),
        None => advice,
    };
    diagnostic.with_help(help)
}

fn for_diagnostic(diagnostic: &Diagnostic) -> Option<String> {
    let message = diagnostic.message();
    let help = diagnostic.help().unwrap_or_default();
    // A near miss needs its spelling mended, and no flag.
    if help.starts_with("did you mean") {
        return None;
    }
    match diagnostic.code() {
        Code::UNKNOWN_TYPE if message.contains("no node type") && !help.contains("`./") => {
            Some("`texgraph nodes` lists the types, and `--lib` adds a folder of them".into())
        }
        Code::UNKNOWN_NAME if help.contains("no tokens") => {
            Some("give a table of them with `--tokens FILE`".into())
        }
        Code::SYNTAX if help.starts_with("a project lists") => {
            Some("`texgraph build` makes its bakes".into())
        }
        Code::SYNTAX if message.starts_with("expected `Project(..)`, but found a `Graph") => {
            Some("`texgraph bake` takes a graph".into())
        }
        Code::MISSING_IMAGE => {
            let (before, _) = message.split_once("`, which was not supplied")?;
            let (_, reference) = before.rsplit_once('`')?;
            let or_mesh = if reference.starts_with("meshmap:") {
                "`--mesh LOW` or "
            } else {
                ""
            };
            Some(format!("use {or_mesh}`--input {reference}=FILE`"))
        }
        _ => None,
    }
}

/// What `texgraph explain` says of a code: the library's explanation, then the advice.
pub(crate) fn explanation(code: Code) -> String {
    let explanation = code.explanation().unwrap_or_default();
    let advice = match code {
        Code::UNKNOWN_TYPE => "`texgraph nodes` lists the types; `--lib` adds a folder.",
        Code::UNKNOWN_PORT => {
            "`texgraph nodes TYPE` shows a node's ports, and `texgraph info FILE` a graph's."
        }
        Code::UNKNOWN_OUTPUT => "`texgraph info FILE` lists a graph's outputs.",
        Code::UNKNOWN_NAME => "`--tokens FILE` gives the table of tokens.",
        Code::MISSING_IMAGE => MESH_MAPS,
        Code::BACKEND => "The flags for that are `--backend cpu` and `--size`.",
        _ => return explanation.into(),
    };
    format!("{explanation} {advice}")
}

/// What `texgraph nodes TYPE` adds to a shipped type's doc.
pub(crate) fn for_node_type(name: &str) -> Option<&'static str> {
    (name == "source/mesh_map").then_some(MESH_MAPS)
}

const MESH_MAPS: &str =
    "`--mesh LOW` bakes the mesh maps, and `--input meshmap:NAME=FILE` supplies one.";
