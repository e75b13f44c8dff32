//! A field for WGSL, with line numbers and with errors marked on their lines.

use super::field::Draft;
use crate::overdue::{is_overdue, is_waiting};
use crate::theme;
use egui::text::{LayoutJob, TextFormat};
use egui::text_edit::TextEditOutput;
use egui::{
    Align2, Color32, Id, Key, Margin, Rect, RichText, TextBuffer, TextEdit, TextStyle, Ui, pos2,
};
use texgraph::{Diagnostic, Name};

const GUTTER_WIDTH: i8 = 30;
const KEYWORDS: &[&str] = &[
    "alias", "break", "case", "const", "continue", "default", "else", "false", "fn", "for", "if",
    "let", "loop", "return", "struct", "switch", "true", "var", "while",
];
/// That of the field of a kernel in a graph's file.
const USUAL_INDENT: &str = "            ";

/// A diagnostic, on a line of the field. The first is 1.
pub(super) struct Mark<'a> {
    line: usize,
    diagnostic: &'a Diagnostic,
}

impl<'a> Mark<'a> {
    /// The place of a diagnostic in the text that was compiled, if it lies in it.
    pub(super) fn of(diagnostic: &'a Diagnostic, compiled: &Name) -> Option<Self> {
        let (place, whole) = (diagnostic.span(), compiled.span());
        let start = place.range().start;
        if place.source()?.path() != whole.source()?.path() || !whole.range().contains(&start) {
            return None;
        }
        // The file may spell the text with escapes, so each line is asked where it starts there.
        let shown = Indented::of(compiled);
        let ends = shown.code.match_indices('\n');
        let line_starts: Vec<usize> = ends.map(|(end, _)| shown.before.len() + end + 1).collect();
        let earlier_lines =
            line_starts.partition_point(|&at| whole.within_string(at..at).range().start <= start);
        Some(Self {
            line: earlier_lines + 1,
            diagnostic,
        })
    }
}

/// Shows code, and gives its new text for the file: on Ctrl+Enter, when the field is left, or when
/// it has waited long enough.
pub(super) fn show(ui: &mut Ui, name: &str, written: &str, marks: &[Mark]) -> Option<String> {
    let indented = Indented::of(written);
    let applied = indented.without_indent();
    let id = ui.id().with(("code", name));
    let mut draft = Draft::load(ui, id, &applied);
    // The file may have been reloaded under a draft that had nothing new.
    if !is_waiting(ui, id) && Indented::of(&draft.text).without_indent() != applied {
        draft.text = applied.clone();
    }

    let output = show_editor(ui, id, &mut draft.text);
    let response = theme::named(output.response.response.clone(), &format!("{name} code"));
    let typed = Indented::of(&draft.text);
    let code = typed.without_indent();
    let is_applied = code == applied;
    let blank_lines = typed.before.matches('\n').count();
    // Lines that are being typed have moved from where the errors were found.
    paint_lines(
        ui,
        &output,
        if is_applied { marks } else { &[] },
        blank_lines,
    );
    for Mark { line, diagnostic } in marks {
        let text = format!(
            "Line {}: {}",
            line + blank_lines,
            theme::explain(diagnostic)
        );
        ui.label(
            RichText::new(text)
                .small()
                .color(theme::of_severity(diagnostic)),
        );
    }

    let is_left = draft.finish(ui, &response).is_some();
    let is_entered = ui.input(|input| input.key_pressed(Key::Enter) && input.modifiers.command);
    let is_done = is_left || is_entered;
    let is_due = is_overdue(ui, id, !is_applied && !is_done) || is_done;
    (is_due && !is_applied).then(|| indented.with_code(&code))
}

fn show_editor(ui: &mut Ui, id: Id, text: &mut String) -> TextEditOutput {
    let mut layouter = |ui: &Ui, text: &dyn TextBuffer, width: f32| {
        let mut job = coloured(ui, text.as_str());
        job.wrap.max_width = width;
        job.keep_trailing_whitespace = true;
        ui.painter().layout_job(job)
    };
    let margin = Margin {
        left: GUTTER_WIDTH,
        ..Margin::same(4)
    };
    TextEdit::multiline(text)
        .id(id)
        .code_editor()
        .margin(margin)
        .desired_rows(3)
        .desired_width(f32::INFINITY)
        .layouter(&mut layouter)
        .show(ui)
}

/// Numbers the lines, and tints those that have a mark. A long line takes several rows.
fn paint_lines(ui: &Ui, output: &TextEditOutput, marks: &[Mark], blank_lines: usize) {
    let field = output.response.response.rect;
    let font = TextStyle::Monospace.resolve(ui.style());
    let mut line = 1;
    let mut starts_line = true;
    for row in &output.galley.rows {
        let rows = row.rect().translate(output.galley_pos.to_vec2()).y_range();
        let mark = marks.iter().find(|mark| mark.line + blank_lines == line);
        let colour = mark.map(|mark| theme::of_severity(mark.diagnostic));
        if let Some(colour) = colour {
            let band = Rect::from_x_y_ranges(field.x_range(), rows);
            ui.painter()
                .rect_filled(band, 0.0, colour.gamma_multiply(0.18));
        }
        if starts_line {
            let corner = pos2(output.galley_pos.x - 8.0, rows.min);
            let colour = colour.unwrap_or(theme::FAINT.gamma_multiply(0.7));
            ui.painter()
                .text(corner, Align2::RIGHT_TOP, line, font.clone(), colour);
        }
        starts_line = row.ends_with_newline;
        line += usize::from(starts_line);
    }
}

/// WGSL with its comments, keywords and numbers told apart.
fn coloured(ui: &Ui, wgsl: &str) -> LayoutJob {
    let font = TextStyle::Monospace.resolve(ui.style());
    let mut job = LayoutJob::simple(String::new(), font.clone(), theme::TEXT, 0.0);
    let mut rest = wgsl;
    while let Some(first) = rest.chars().next() {
        let (length, colour) = first_token(rest, first);
        job.append(
            &rest[..length],
            0.0,
            TextFormat::simple(font.clone(), colour),
        );
        rest = &rest[length..];
    }
    job
}

/// The length and the colour of what a text starts with.
fn first_token(text: &str, first: char) -> (usize, Color32) {
    let length_while = |goes_on: &dyn Fn(char) -> bool| {
        text.find(|character| !goes_on(character))
            .unwrap_or(text.len())
    };
    if text.starts_with("//") {
        return (length_while(&|next| next != '\n'), theme::FAINT);
    }
    if first.is_ascii_digit() {
        let length = length_while(&|next| next.is_alphanumeric() || next == '.');
        return (length, theme::FORMULA);
    }
    let word = &text[..length_while(&|next| next.is_alphanumeric() || next == '_')];
    if KEYWORDS.contains(&word) {
        return (word.len(), theme::ACCENT);
    }
    (word.len().max(first.len_utf8()), theme::TEXT)
}

/// Code as a file holds it: on lines of its own, and indented to line up with what is around it.
struct Indented<'a> {
    /// The blank lines before the code.
    before: &'a str,
    /// Still with its indent.
    code: &'a str,
    indent: &'a str,
    /// The blank lines after it, of which the last indents the closing quote.
    after: &'a str,
}

impl<'a> Indented<'a> {
    fn of(written: &'a str) -> Self {
        let blank_start = &written[..written.len() - written.trim_start().len()];
        let (before, rest) = written.split_at(blank_start.rfind('\n').map_or(0, |end| end + 1));
        let code_end = rest.trim_end().len();
        let line_end = rest[code_end..].find('\n');
        let (code, after) = rest.split_at(line_end.map_or(rest.len(), |length| code_end + length));

        let lines = code.lines().filter(|line| !line.trim().is_empty());
        let indents = lines.map(|line| &line[..line.len() - line.trim_start().len()]);
        Self {
            before,
            code,
            indent: indents.min_by_key(|indent| indent.len()).unwrap_or(""),
            after,
        }
    }

    fn without_indent(&self) -> String {
        let lines = self.code.trim_end().split('\n');
        let lines = lines.map(|line| line.strip_prefix(self.indent).unwrap_or(line));
        lines.collect::<Vec<_>>().join("\n")
    }

    /// Other code, laid out as this was. One line that has become several gets the usual layout.
    fn with_code(&self, code: &str) -> String {
        if code.trim().is_empty() {
            return String::new();
        }
        if self.before.is_empty() && !self.code.contains('\n') && code.contains('\n') {
            let lines = indent_lines(code, &format!("{USUAL_INDENT}    "));
            return format!("\n{lines}\n{USUAL_INDENT}");
        }
        [self.before, &indent_lines(code, self.indent), self.after].concat()
    }
}

fn indent_lines(code: &str, indent: &str) -> String {
    let indented = |line: &str| match line {
        "" => String::new(),
        _ => format!("{indent}{line}"),
    };
    code.split('\n')
        .map(indented)
        .collect::<Vec<_>>()
        .join("\n")
}
