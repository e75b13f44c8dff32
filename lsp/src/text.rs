//! Between texgraph's byte offsets and the protocol's lines and UTF-16 columns.

use lsp_types::{Position, Range};
use std::path::Path;
use std::sync::Arc;
use texgraph::Source;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// A file's text, with what it takes to find a position in it without a scan.
pub(crate) struct Text {
    pub(crate) source: Arc<Source>,
    /// Whether the editor's text starts with a byte-order mark. A source holds none, but the editor
    /// counts it as a column.
    is_marked: bool,
    line_starts: Vec<usize>,
    /// For each character beyond ASCII, where it ends in bytes and in UTF-16 units.
    wide_ends: Vec<(usize, usize)>,
}

impl Text {
    /// The text as an editor has sent it.
    pub(crate) fn from_editor(path: &Path, text: &str) -> Self {
        Self {
            is_marked: text.starts_with(BYTE_ORDER_MARK),
            ..Self::new(Source::new(path, text))
        }
    }

    pub(crate) fn new(source: Arc<Source>) -> Self {
        let text = source.text();
        let mut line_starts = vec![0];
        let mut wide_ends = Vec::new();
        let mut units = 0;
        for (start, character) in text.char_indices() {
            let end = start + character.len_utf8();
            units += character.len_utf16();
            if !character.is_ascii() {
                wide_ends.push((end, units));
            } else if character == '\n' || (character == '\r' && !text[end..].starts_with('\n')) {
                line_starts.push(end);
            }
        }
        Self {
            source,
            is_marked: false,
            line_starts,
            wide_ends,
        }
    }

    /// The text with some of it replaced.
    pub(crate) fn edited(&self, range: Range, replacement: &str) -> Self {
        let start = self.offset(range.start);
        let end = self.offset(range.end).max(start);
        let mut text = self.source.text().to_owned();
        text.replace_range(start..end, replacement);
        if self.is_marked && range.start != Position::new(0, 0) {
            text.insert(0, BYTE_ORDER_MARK);
        }
        Self::from_editor(self.source.path(), &text)
    }

    pub(crate) fn range(&self, bytes: std::ops::Range<usize>) -> Range {
        Range::new(self.position(bytes.start), self.position(bytes.end))
    }

    fn position(&self, offset: usize) -> Position {
        let line = self.line_starts.partition_point(|&start| start <= offset) - 1;
        let column = self.units_before(offset) - self.units_before(self.line_starts[line]);
        Position::new(line as u32, (column + self.mark_on(line)) as u32)
    }

    /// A position past the end of its line, or of the text, is that end.
    pub(crate) fn offset(&self, position: Position) -> usize {
        let text = self.source.text();
        let line = position.line as usize;
        let Some(&line_start) = self.line_starts.get(line) else {
            return text.len();
        };
        let mut units_left = (position.character as usize).saturating_sub(self.mark_on(line));
        for (offset, character) in text[line_start..].char_indices() {
            if matches!(character, '\n' | '\r') || units_left < character.len_utf16() {
                return line_start + offset;
            }
            units_left -= character.len_utf16();
        }
        text.len()
    }

    fn units_before(&self, offset: usize) -> usize {
        let count = self.wide_ends.partition_point(|&(end, _)| end <= offset);
        let (end, units) = self.wide_ends[..count].last().unwrap_or(&(0, 0));
        units + (offset - end)
    }

    fn mark_on(&self, line: usize) -> usize {
        usize::from(self.is_marked && line == 0)
    }
}
