//! The path of a preset's file, with placeholders such as `{name}`.

use std::ops::Range;
use texgraph_graph_model::{Code, Diagnostic, Name};
use texgraph_images::{is_forbidden_in_names, no_device};

/// A placeholder with nothing to say takes one of these away with it.
const SEPARATORS: [char; 4] = ['_', '-', '.', ' '];

/// What a template leaves to each bake.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Placeholder {
    Name,
    Variant,
    Size,
    Width,
    Height,
    Seed,
    Material,
    Udim,
    Frame,
    Sheet,
}

const PLACEHOLDERS: &[(&str, Placeholder)] = &[
    ("name", Placeholder::Name),
    ("variant", Placeholder::Variant),
    ("size", Placeholder::Size),
    ("width", Placeholder::Width),
    ("height", Placeholder::Height),
    ("seed", Placeholder::Seed),
    ("material", Placeholder::Material),
    ("udim", Placeholder::Udim),
    ("frame", Placeholder::Frame),
    ("sheet", Placeholder::Sheet),
];

/// A path below the export's folder.
#[derive(Clone, Debug)]
pub(super) struct Template {
    /// As it was written.
    pub(super) text: Name,
    /// All that comes before the extension's dot.
    parts: Vec<Part>,
    pub(super) extension: String,
}

#[derive(Clone, Debug, PartialEq)]
enum Part {
    Text(String),
    Placeholder(Placeholder),
}

impl Template {
    pub(super) fn parse(text: &Name) -> Result<Self, Diagnostic> {
        check_stays_inside(text)?;
        let is_extension = |end: &str| !end.is_empty() && end.chars().all(char::is_alphanumeric);
        let split = text.rsplit_once('.').filter(|(_, end)| is_extension(end));
        let Some((path, extension)) = split else {
            let message = format!("`{text}` has no extension to choose its format");
            let error = Diagnostic::error(Code::SYNTAX, message);
            return Err(error.with_help("end it with one, such as `.png`"));
        };

        let mut parts = Vec::new();
        let mut start = 0;
        while start < path.len() {
            let rest = &path[start..];
            let end = match rest.find('{') {
                Some(0) => rest.find('}').map_or(path.len(), |close| start + close + 1),
                Some(open) => start + open,
                None => path.len(),
            };
            parts.push(Part::parse(text, start..end)?);
            start = end;
        }
        Ok(Self {
            text: text.clone(),
            parts,
            extension: extension.into(),
        })
    }

    pub(super) fn has(&self, placeholder: Placeholder) -> bool {
        self.parts.contains(&Part::Placeholder(placeholder))
    }

    pub(super) fn has_named(&self, name: &str) -> bool {
        Placeholder::named(name).is_some_and(|placeholder| self.has(placeholder))
    }

    /// The path, with `/` between folders. `ending` goes just before the extension.
    pub(super) fn fill(
        &self,
        value_of: impl Fn(Placeholder) -> String,
        ending: &str,
    ) -> Result<String, Diagnostic> {
        let mut path = String::new();
        let mut owes_separator = false;
        for part in &self.parts {
            match part {
                Part::Text(text) if std::mem::take(&mut owes_separator) => {
                    path += text.strip_prefix(SEPARATORS).unwrap_or(text);
                }
                Part::Text(text) => path += text,
                Part::Placeholder(placeholder) => match value_of(*placeholder) {
                    value if !value.is_empty() => path += &value,
                    _ if path.ends_with(SEPARATORS) => drop(path.pop()),
                    _ => owes_separator = path.is_empty() || path.ends_with('/'),
                },
            }
        }
        path += ending;

        if path.is_empty() || path.ends_with('/') {
            let message = format!("`{}` leaves this file no name", self.text);
            return Err(Diagnostic::error(Code::BAD_PATH, message).with_help("add `{name}` to it"));
        }
        let path = format!("{path}.{}", self.extension);
        check_stays_inside(path.trim_start_matches('/'))?;
        let names = path.split('/').filter(|name| !matches!(*name, "" | "."));
        Ok(names.map(no_device).collect::<Vec<_>>().join("/"))
    }
}

impl Placeholder {
    fn named(name: &str) -> Option<Self> {
        let &(_, placeholder) = PLACEHOLDERS.iter().find(|(own, _)| *own == name)?;
        Some(placeholder)
    }
}

impl Part {
    /// Reads some bytes of a template, which start with `{` or hold none.
    fn parse(template: &Name, range: Range<usize>) -> Result<Self, Diagnostic> {
        let text = &template[range.clone()];
        let part = match text.strip_prefix('{') {
            Some(inside) => Self::placeholder(inside),
            None => Self::text(text),
        };
        part.map_err(|error| error.at(template.span().within_string(range)))
    }

    fn placeholder(after_brace: &str) -> Result<Self, Diagnostic> {
        let Some(name) = after_brace.strip_suffix('}') else {
            let error = Diagnostic::error(Code::SYNTAX, "this `{` is never closed");
            return Err(error.with_help("a placeholder is written like `{name}`"));
        };
        let Some(placeholder) = Placeholder::named(name) else {
            let message = format!("there is no placeholder `{{{name}}}`");
            let known = PLACEHOLDERS.iter().map(|(own, _)| own);
            return Err(Diagnostic::error(Code::UNKNOWN_NAME, message).with_suggestion(name, known));
        };
        Ok(Self::Placeholder(placeholder))
    }

    fn text(text: &str) -> Result<Self, Diagnostic> {
        if text.contains('}') {
            let error = Diagnostic::error(Code::SYNTAX, "this `}` closes no placeholder");
            return Err(error.with_help("a placeholder is written like `{name}`"));
        }
        let text = text.replace('\\', "/");
        if let Some(forbidden) = text.chars().find(|&c| c != '/' && is_forbidden_in_names(c)) {
            let forbidden = forbidden.escape_debug();
            let message = format!("`{forbidden}` cannot be in a file's name on every platform");
            return Err(Diagnostic::error(Code::BAD_PATH, message).with_help("use `_` or `-`"));
        }
        Ok(Self::Text(text))
    }
}

/// Refuses a path that is absolute, or that goes up a folder.
fn check_stays_inside(path: &str) -> Result<(), Diagnostic> {
    let mut names = path.split(['/', '\\']);
    let first = names.clone().next().unwrap_or_default();
    let is_absolute = path.starts_with(['/', '\\']) || first.ends_with(':');
    if is_absolute || names.any(|name| name == "..") {
        let message = format!("`{path}` leads out of the folder that is baked to");
        return Err(Diagnostic::error(Code::BAD_PATH, message)
            .with_help("a preset's paths lie below that folder; bake to one further up"));
    }
    Ok(())
}
