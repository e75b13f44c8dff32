//! Reads `nodes.txt`, whose opening comment gives its grammar.
//!
//! Nothing is skipped but blank lines and comments: any other line that does not fit the grammar
//! is an error that names it.

use super::{Definition, Parameter, ParameterType, Step, Work};
use crate::literal::parse_numbers;
use crate::value::Shape;
use std::collections::HashMap;
use texgraph_graph_model::{Code, Diagnostic};

const STEP_INDENT: usize = 4;
const CONTINUATION_INDENT: usize = 8;

/// The definitions of each category, in the order in which they are written.
pub(super) fn definitions(
    text: &'static str,
) -> Result<HashMap<&'static str, Vec<Definition>>, Diagnostic> {
    let statements = statements(text)?;
    let mut definitions: HashMap<_, Vec<_>> = HashMap::new();
    for block in statements.chunk_by(|_, next| next.is_step) {
        let (categories, definition) = definition(&block[0], &block[1..])?;
        for category in categories.split_whitespace() {
            definitions
                .entry(category)
                .or_default()
                .push(definition.clone());
        }
    }
    Ok(definitions)
}

/// A definition's header or one of its steps, with the lines that continue it.
struct Statement {
    is_step: bool,
    first: Line,
    continuations: Vec<Line>,
}

#[derive(Clone, Copy)]
struct Line {
    /// Counted from 1.
    number: usize,
    /// Without its indentation.
    text: &'static str,
}

impl Line {
    fn error(self, reason: &str) -> Diagnostic {
        let Self { number, text } = self;
        let message = format!("line {number} of the built-in library, `{text}`: {reason}");
        Diagnostic::error(Code::SYNTAX, message)
    }
}

/// Groups the lines by their indentation. The first statement is a header.
fn statements(text: &'static str) -> Result<Vec<Statement>, Diagnostic> {
    let mut statements: Vec<Statement> = Vec::new();
    for (number, indented) in (1..).zip(text.lines()) {
        let text = indented.trim();
        if text.is_empty() || indented.starts_with('#') {
            continue;
        }
        let line = Line { number, text };
        let indent = indented.len() - indented.trim_start().len();
        match (indent, statements.last_mut()) {
            (0, _) | (STEP_INDENT, Some(_)) => statements.push(Statement {
                is_step: indent == STEP_INDENT,
                first: line,
                continuations: Vec::new(),
            }),
            (CONTINUATION_INDENT, Some(statement)) => statement.continuations.push(line),
            (_, Some(_)) => return Err(line.error("expected an indent of 0, 4 or 8 spaces")),
            (_, None) => return Err(line.error("expected a definition before this")),
        }
    }
    Ok(statements)
}

/// A definition, and the categories that it is for.
fn definition(
    header: &Statement,
    steps: &[Statement],
) -> Result<(&'static str, Definition), Diagnostic> {
    let line = header.first;
    let malformed = || line.error("expected `categories -> types | inputs`");
    let (categories, signature) = line.text.split_once(" -> ").ok_or_else(malformed)?;
    let (types, inputs) = signature.split_once('|').ok_or_else(malformed)?;

    let types: Vec<_> = types.split_whitespace().collect();
    if types.is_empty() {
        return Err(malformed());
    }
    for &type_name in &types {
        if !matches!(type_name, "numbers" | "matrices" | "multioutput") {
            check_type(type_name, line)?;
        }
    }

    let mut parameters = Vec::new();
    for word in inputs.split_whitespace() {
        parameters.push(parameter(word, line)?);
    }
    for &continuation in &header.continuations {
        for word in continuation.text.split_whitespace() {
            parameters.push(parameter(word, continuation)?);
        }
    }

    let steps = steps.iter().map(step).collect::<Result<Vec<_>, _>>()?;
    if !steps.iter().any(|step| step.is_output) {
        return Err(line.error("no step is called `out` or marked with `>`"));
    }
    let definition = Definition {
        types,
        parameters,
        steps,
    };
    Ok((categories, definition))
}

fn parameter(word: &'static str, line: Line) -> Result<Parameter, Diagnostic> {
    let malformed = || line.error(&format!("expected `name:type=default`, but found `{word}`"));
    let (name, rest) = word.split_once(':').ok_or_else(malformed)?;
    let (written_type, default) = rest.split_once('=').ok_or_else(malformed)?;
    if !is_name(name) {
        return Err(malformed());
    }
    let declared_type = match written_type.trim_end_matches('~') {
        "T" => ParameterType::Own,
        "A" => ParameterType::Any,
        type_name => {
            check_type(type_name, line)?;
            ParameterType::Named(type_name)
        }
    };

    let is_default_valid = Shape::of(written_type) == Shape::Text
        || parse_numbers(default).is_some_and(|numbers| !numbers.is_empty())
        || default == "identity"
        || crate::geometry::category_of(default).is_some();
    if !is_default_valid {
        return Err(line.error(&format!("`{default}` is not a default for `{name}`")));
    }
    Ok(Parameter {
        name,
        declared_type,
        accepts_float: written_type.ends_with('~'),
        default,
    })
}

fn step(statement: &Statement) -> Result<Step, Diagnostic> {
    let line = statement.first;
    let malformed = || line.error("expected `name = work` or `name:type = work`");
    let (left, start_of_work) = line.text.split_once(" = ").ok_or_else(malformed)?;

    let marked = left.strip_prefix("> ");
    let declared = marked.unwrap_or(left);
    let (name, type_name) = match declared.split_once(':') {
        Some((name, type_name)) => (name, Some(type_name)),
        None => (declared, None),
    };
    if !is_name(name) {
        return Err(malformed());
    }
    if let Some(type_name) = type_name {
        check_type(type_name, line)?;
    }

    let mut text = start_of_work.to_owned();
    for continuation in &statement.continuations {
        text.push(' ');
        text.push_str(continuation.text);
    }
    Ok(Step {
        name,
        type_name,
        is_output: marked.is_some() || name == "out",
        work: work(text, line)?,
    })
}

fn work(text: String, line: Line) -> Result<Work, Diagnostic> {
    let Some(command) = text.strip_prefix('@') else {
        return Ok(Work::Formula(text));
    };
    let words: Vec<_> = command.split_whitespace().collect();
    match words[..] {
        ["plane"] => Ok(Work::Plane),
        ["picture"] => Ok(Work::Picture),
        ["decode"] => Ok(Work::Decode),
        ["kernel", name] => Ok(Work::Kernel(format!("materialx/{name}"))),
        [category] if category != "kernel" => Ok(Work::Call(category.to_owned())),
        _ => {
            Err(line
                .error("expected `@category`, `@kernel NAME`, `@plane`, `@picture` or `@decode`"))
        }
    }
}

fn check_type(type_name: &str, line: Line) -> Result<(), Diagnostic> {
    if Shape::of(type_name) == Shape::Other {
        return Err(line.error(&format!("there is no type `{type_name}`")));
    }
    Ok(())
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn deeper_lines_continue_a_header_or_a_step() {
        let text = "# A comment.\n\
                    add plus -> float | a:T=0\n        b:T~=1\n\
                    \n    out = a\n        + b\n";
        let read = definitions(text).unwrap();
        for category in ["add", "plus"] {
            let definition = &read[category][0];
            let names: Vec<_> = definition
                .parameters
                .iter()
                .map(|input| input.name)
                .collect();
            assert_eq!(names, ["a", "b"]);
            assert_eq!(definition.steps[0].work, Work::Formula("a + b".into()));
        }
    }

    #[test]
    fn a_line_that_cannot_be_read_is_an_error_that_names_it() {
        let cases = [
            ("    out = 1", 1, "expected a definition"),
            ("f float |\n    out = 1", 1, "categories -> types"),
            ("f -> float\n    out = 1", 1, "categories -> types"),
            ("f -> |\n    out = 1", 1, "categories -> types"),
            ("f -> flaot |\n    out = 1", 1, "no type `flaot`"),
            ("f -> float | a=0\n    out = a", 1, "found `a=0`"),
            ("f -> float |\n        a:T\n    out = a", 2, "found `a:T`"),
            ("f -> float | a:vec2=0\n    out = a", 1, "no type `vec2`"),
            ("f -> float | a:T=O.5\n    out = a", 1, "not a default"),
            ("# f\n\nf -> float |\n    a = 1", 3, "no step is called"),
            ("f -> float |\n    out=1", 2, "name = work"),
            ("f -> float |\n    >out = 1", 2, "name = work"),
            ("f -> float |\n    out:real = 1", 2, "no type `real`"),
            ("f -> float |\n    out = @kernel", 2, "@kernel NAME"),
            ("f -> float |\n    out = 1\n    + 2", 3, "name = work"),
            ("f -> float |\n    out = 1\n      + 2", 3, "indent"),
            ("f -> float |\n\tout = 1", 2, "indent"),
        ];
        for (text, line, reason) in cases {
            let error = definitions(text).unwrap_err();
            let message = error.message();
            assert!(message.starts_with(&format!("line {line} ")), "{message}");
            assert!(message.contains(reason), "{message}");
        }
    }
}
