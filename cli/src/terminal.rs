//! A diagnostic as a person reads it: the line that it is about, then the line of each instance on
//! the way there. miette does the drawing.

use miette::{
    GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteError, MietteSpanContents,
    SourceCode, SourceSpan, SpanContents,
};
use std::fmt::{self, Display};
use std::io::IsTerminal;
use std::ops::Range;
use texgraph::{Diagnostic, Span};

/// A generated file may be one huge line, so only this many bytes are shown on each side of a span.
const MARGIN: usize = 100;
/// A span within this many lines of its node's id is taken to be in that node.
const NEAR_LINES: usize = 8;

pub(crate) fn render(diagnostic: &Diagnostic) -> String {
    let handler = GraphicalReportHandler::new_themed(theme())
        .with_context_lines(0)
        .with_wrap_lines(false)
        .with_show_related_as_nested(true);
    let mut text = String::new();
    if handler
        .render_report(&mut text, &main_block(diagnostic))
        .is_err()
    {
        return diagnostic.to_string();
    }
    // miette leaves a blank line under the code.
    text.replacen("\n\n", "\n", 1)
}

fn theme() -> GraphicalTheme {
    let allows_colour = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    if allows_colour && std::io::stderr().is_terminal() {
        GraphicalTheme::unicode()
    } else {
        GraphicalTheme::unicode_nocolor()
    }
}

fn main_block(diagnostic: &Diagnostic) -> Block {
    let mut message = diagnostic.message().to_owned();
    let mut label = match (diagnostic.path().last(), diagnostic.port()) {
        (Some(id), Some(port)) => Some(format!("node `{id}`, port `{port}`")),
        (Some(id), None) => Some(format!("node `{id}`")),
        (None, Some(port)) => Some(format!("port `{port}`")),
        (None, None) => None,
    };
    // With no line to hang it on, the label joins the message, unless it would only repeat it.
    if diagnostic.span().source().is_none()
        && let Some(label) = label.take()
    {
        let names_port = diagnostic.port().is_some_and(|port| message.contains(port));
        let is_repeated = names_port && diagnostic.path().is_empty();
        if !is_repeated {
            message += &format!(" ({label})");
        }
    }
    Block {
        diagnostic: Some(diagnostic.clone()),
        message,
        label,
        span: diagnostic.span().clone(),
        instances: instance_blocks(diagnostic),
    }
}

/// A block for each node on the diagnostic's path, from the inside out.
fn instance_blocks(diagnostic: &Diagnostic) -> Vec<Block> {
    let mut path = diagnostic.path();
    if let [outer @ .., innermost] = path
        && is_near(innermost.span(), diagnostic.span())
    {
        path = outer;
    }
    let mut blocks = Vec::new();
    for (depth, id) in path.iter().enumerate().rev() {
        let message = match depth {
            0 => format!("in `{id}`, the node to select"),
            _ => format!("in `{id}`"),
        };
        blocks.push(Block {
            message,
            span: id.span().clone(),
            ..Block::default()
        });
    }
    blocks
}

/// Whether a span is written just under its node's id, so that the label says enough.
fn is_near(node: &Span, span: &Span) -> bool {
    let node_file = node.source().map(|source| source.path());
    let span_file = span.source().map(|source| source.path());
    if node_file != span_file {
        return false;
    }
    match (node.line_and_column(), span.line_and_column()) {
        (Some((first, _)), Some((line, _))) => (first..first + NEAR_LINES).contains(&line),
        _ => true,
    }
}

/// A message over one line of source.
#[derive(Debug, Default)]
struct Block {
    /// An instance on the way has none.
    diagnostic: Option<Diagnostic>,
    message: String,
    label: Option<String>,
    span: Span,
    instances: Vec<Block>,
}

/// The bytes of a source that a block shows: never more than a line.
struct Excerpt {
    shown: Range<usize>,
    underlined: Range<usize>,
}

impl Display for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Block {}

impl Block {
    fn excerpt(&self) -> Option<Excerpt> {
        let text = self.span.source()?.text();
        let span = self.span.range();
        let earliest = text.ceil_char_boundary(span.start.saturating_sub(MARGIN));
        let start = match text[earliest..span.start].rfind(['\n', '\r']) {
            Some(line_break) => earliest + line_break + 1,
            None => earliest,
        };
        let latest = text.floor_char_boundary(span.start + 2 * MARGIN);
        let end = match text[span.start..latest].find(['\n', '\r']) {
            Some(line_break) => span.start + line_break,
            None => latest,
        };
        Some(Excerpt {
            shown: start..end,
            underlined: span.start..span.end.min(end),
        })
    }
}

impl miette::Diagnostic for Block {
    fn code(&self) -> Option<Box<dyn Display + '_>> {
        let diagnostic = self.diagnostic.as_ref()?;
        let severity = if diagnostic.is_error() {
            "error"
        } else {
            "warning"
        };
        Some(Box::new(format!("{severity}[{}]", diagnostic.code())))
    }

    fn severity(&self) -> Option<miette::Severity> {
        Some(match &self.diagnostic {
            Some(diagnostic) if diagnostic.is_error() => miette::Severity::Error,
            Some(_) => miette::Severity::Warning,
            None => miette::Severity::Advice,
        })
    }

    fn help(&self) -> Option<Box<dyn Display + '_>> {
        Some(Box::new(self.diagnostic.as_ref()?.help()?))
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        self.span.source().map(|_| self as &dyn SourceCode)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        let underlined = self.excerpt()?.underlined;
        let label = LabeledSpan::new_primary_with_span(self.label.clone(), underlined);
        Some(Box::new(std::iter::once(label)))
    }

    fn related(&self) -> Option<Box<dyn Iterator<Item = &dyn miette::Diagnostic> + '_>> {
        Some(Box::new(
            self.instances
                .iter()
                .map(|block| block as &dyn miette::Diagnostic),
        ))
    }
}

impl SourceCode for Block {
    fn read_span(
        &self,
        _span: &SourceSpan,
        _before: usize,
        _after: usize,
    ) -> Result<Box<dyn SpanContents<'_> + '_>, MietteError> {
        let source = self.span.source().ok_or(MietteError::OutOfBounds)?;
        let shown = self.excerpt().ok_or(MietteError::OutOfBounds)?.shown;
        let (line, column) = self
            .span
            .line_and_column()
            .ok_or(MietteError::OutOfBounds)?;
        let name = source.path().display().to_string();
        let bytes = &source.text().as_bytes()[shown.clone()];
        let line_count = 1;
        // miette counts lines and columns from 0.
        let contents = MietteSpanContents::new_named(
            name,
            bytes,
            shown.into(),
            line - 1,
            column - 1,
            line_count,
        );
        Ok(Box::new(contents))
    }
}
