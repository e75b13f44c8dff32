//! A diagnostic as a person reads it: the line at fault, then the line of each instance on the way there.

use miette::{
    GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteError, MietteSpanContents,
    SourceCode, SourceSpan, SpanContents,
};
use std::fmt::{self, Display};
use std::io::IsTerminal;
use texgraph::{Diagnostic, Span};

/// A generated file may be one huge line, so only this many bytes are shown on each side of a fault.
const MARGIN: usize = 100;

pub(crate) fn render(diagnostic: &Diagnostic) -> String {
    let path = diagnostic.path();
    let mut label = path.last().map(|id| format!("node `{id}`"));
    if let Some(port) = diagnostic.port() {
        label = Some(label.map_or(format!("port `{port}`"), |node| {
            format!("{node}, port `{port}`")
        }));
    }
    let instance = |(depth, id): (usize, &texgraph::Name)| {
        let message = if depth == 0 {
            format!("in `{id}`, the node to select")
        } else {
            format!("in `{id}`")
        };
        Block {
            message,
            span: id.span().clone(),
            ..Block::default()
        }
    };
    let outer = path.iter().enumerate().rev().skip(usize::from(
        path.last()
            .is_some_and(|id| is_near(id.span(), diagnostic.span())),
    ));
    let mut message = diagnostic.message().to_owned();
    if diagnostic.span().source().is_none() {
        // With no node, a label would only repeat the port that the message names.
        let label = label.take().filter(|_| {
            !path.is_empty() || diagnostic.port().is_none_or(|port| !message.contains(port))
        });
        message += &label.map_or(String::new(), |label| format!(" ({label})"));
    }
    let block = Block {
        diagnostic: Some(diagnostic.clone()),
        message,
        label,
        span: diagnostic.span().clone(),
        instances: outer.map(instance).collect(),
    };

    let has_colour = std::io::stderr().is_terminal()
        && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let theme = if has_colour {
        GraphicalTheme::unicode()
    } else {
        GraphicalTheme::unicode_nocolor()
    };
    let handler = GraphicalReportHandler::new_themed(theme)
        .with_context_lines(0)
        .with_wrap_lines(false)
        .with_show_related_as_nested(true);
    let mut text = String::new();
    if handler.render_report(&mut text, &block).is_err() {
        return diagnostic.to_string();
    }
    text.replacen("\n\n", "\n", 1)
}

/// Whether a fault is written in the same file as its node, so that the label says enough.
fn is_near(node: &Span, fault: &Span) -> bool {
    node.source().map(|source| source.path()) == fault.source().map(|source| source.path())
        && node
            .line_and_column()
            .zip(fault.line_and_column())
            .is_none_or(|((node, _), (fault, _))| (node..node + 8).contains(&fault))
}

#[derive(Debug, Default)]
struct Block {
    /// An instance on the way has none.
    diagnostic: Option<Diagnostic>,
    message: String,
    label: Option<String>,
    span: Span,
    instances: Vec<Block>,
}

impl Display for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Block {}

impl Block {
    /// The bytes to show, and those of them to underline: never more than a line.
    fn window(&self) -> Option<(std::ops::Range<usize>, std::ops::Range<usize>)> {
        let (text, fault) = (self.span.source()?.text(), self.span.range());
        let earliest = text.ceil_char_boundary(fault.start.saturating_sub(MARGIN));
        let start = text[earliest..fault.start]
            .rfind(['\n', '\r'])
            .map_or(earliest, |at| earliest + at + 1);
        let latest = text.floor_char_boundary(fault.start + 2 * MARGIN);
        let end = text[fault.start..latest]
            .find(['\n', '\r'])
            .map_or(latest, |at| fault.start + at);
        Some((start..end, fault.start..fault.end.min(end)))
    }
}

impl miette::Diagnostic for Block {
    fn code(&self) -> Option<Box<dyn Display + '_>> {
        let diagnostic = self.diagnostic.as_ref()?;
        Some(Box::new(format!(
            "{}[{}]",
            if diagnostic.is_error() {
                "error"
            } else {
                "warning"
            },
            diagnostic.code()
        )))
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
        Some(Box::new(std::iter::once(
            LabeledSpan::new_primary_with_span(self.label.clone(), self.window()?.1),
        )))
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
        let found = self
            .span
            .source()
            .zip(self.window())
            .zip(self.span.line_and_column());
        let ((source, (shown, _)), (line, column)) = found.ok_or(MietteError::OutOfBounds)?;
        let (name, bytes) = (
            source.path().display().to_string(),
            &source.text().as_bytes()[shown.clone()],
        );
        Ok(Box::new(MietteSpanContents::new_named(
            name,
            bytes,
            shown.into(),
            line - 1,
            column - 1,
            1,
        )))
    }
}
