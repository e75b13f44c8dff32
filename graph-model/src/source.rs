//! The text of files, and places in it.

use crate::{Code, Diagnostic, MAX_FILE_BYTES};
use std::borrow::Borrow;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::{Deref, Range};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

/// The text of one file, or of something that stands in for one.
pub struct Source {
    path: PathBuf,
    text: String,
    encoding: Encoding,
    line_starts: OnceLock<Vec<u32>>,
}

#[derive(Clone, Copy)]
enum Encoding {
    Utf8,
    MarkedUtf8,
    Utf16Little,
    Utf16Big,
}

impl Source {
    /// Text that is already in memory. Paths in it are relative to the folder of `path`.
    pub fn new(path: impl Into<PathBuf>, text: impl Into<String>) -> Arc<Self> {
        Self::encoded(path.into(), text.into(), Encoding::Utf8)
    }

    fn encoded(path: PathBuf, mut text: String, mut encoding: Encoding) -> Arc<Self> {
        if text.starts_with('\u{feff}') {
            text.remove(0);
            if matches!(encoding, Encoding::Utf8) {
                encoding = Encoding::MarkedUtf8;
            }
        }
        Arc::new(Self {
            path,
            text,
            encoding,
            line_starts: OnceLock::new(),
        })
    }

    /// Decodes a file's bytes: UTF-8, or UTF-16 with a byte-order mark.
    pub fn decode(path: impl Into<PathBuf>, bytes: Vec<u8>) -> Result<Arc<Self>, Diagnostic> {
        let path = path.into();
        if bytes.len() > MAX_FILE_BYTES {
            return Err(too_large(Span::new(&Self::new(path, ""), 0..0)));
        }
        let unreadable = |path, readable: String| {
            let source = Self::new(path, readable);
            Diagnostic::error(Code::SYNTAX, "this file is not text in UTF-8 or UTF-16")
                .with_help("if it is a graph, save it again with the encoding UTF-8")
                .at(Span::new(&source, source.text.len()..source.text.len()))
        };
        let (encoding, unit): (_, fn([u8; 2]) -> u16) = match bytes[..] {
            [0xff, 0xfe, ..] => (Encoding::Utf16Little, u16::from_le_bytes),
            [0xfe, 0xff, ..] => (Encoding::Utf16Big, u16::from_be_bytes),
            _ => {
                return String::from_utf8(bytes)
                    .map(|text| Self::new(&path, text))
                    .map_err(|error| {
                        let readable = &error.as_bytes()[..error.utf8_error().valid_up_to()];
                        unreadable(path, String::from_utf8_lossy(readable).into_owned())
                    });
            }
        };
        let (pairs, rest) = bytes.as_chunks();
        match String::from_utf16(&pairs.iter().copied().map(unit).collect::<Vec<_>>()) {
            Ok(text) if rest.is_empty() => Ok(Self::encoded(path, text, encoding)),
            _ => Err(unreadable(path, String::new())),
        }
    }

    /// The bytes that a save should write: the text, in the encoding that it was read in.
    #[doc(hidden)]
    pub fn to_bytes(&self) -> Vec<u8> {
        let marked = || std::iter::once(0xfeff).chain(self.text.encode_utf16());
        match self.encoding {
            Encoding::Utf8 => self.text.clone().into_bytes(),
            Encoding::MarkedUtf8 => format!("\u{feff}{}", self.text).into_bytes(),
            Encoding::Utf16Little => marked().flat_map(u16::to_le_bytes).collect(),
            Encoding::Utf16Big => marked().flat_map(u16::to_be_bytes).collect(),
        }
    }

    /// The same file, in the same encoding, with other text.
    #[doc(hidden)]
    pub fn with_text(&self, text: String) -> Arc<Self> {
        Self::encoded(self.path.clone(), text, self.encoding)
    }

    /// The file's path, as it was given.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The folder that paths in this file are relative to.
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// The text, without a byte-order mark.
    pub fn text(&self) -> &str {
        &self.text
    }

    fn line_and_column(&self, offset: usize) -> (usize, usize) {
        let starts = self.line_starts.get_or_init(|| {
            let bytes = self.text.as_bytes();
            let ends_line = |&at: &usize| {
                bytes[at] == b'\n' || (bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n'))
            };
            std::iter::once(0)
                .chain((0..bytes.len()).filter(ends_line).map(|at| at as u32 + 1))
                .collect()
        });
        let line = starts.partition_point(|&start| start as usize <= offset);
        (
            line,
            self.text[starts[line - 1] as usize..offset].chars().count() + 1,
        )
    }
}

pub(crate) fn too_large(span: Span) -> Diagnostic {
    Diagnostic::error(Code::LIMIT, "this file is larger than the limit of 64 MiB")
        .with_help("move parts of it to sub-graphs in files of their own")
        .at(span)
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Source({})", self.path.display())
    }
}

/// A stretch of a [`Source`]. The default is nowhere, which is where things made in code are.
#[derive(Clone, Default)]
pub struct Span {
    source: Option<Arc<Source>>,
    start: u32,
    end: u32,
}

impl Span {
    /// These bytes of a source, drawn in to whole characters inside it.
    pub fn new(source: &Arc<Source>, range: Range<usize>) -> Self {
        let start = source.text.floor_char_boundary(range.start);
        let end = source.text.floor_char_boundary(range.end).max(start);
        Self {
            source: Some(source.clone()),
            start: start as u32,
            end: end as u32,
        }
    }

    /// The file that it lies in.
    pub fn source(&self) -> Option<&Arc<Source>> {
        self.source.as_ref()
    }

    /// Its bytes in [`Source::text`].
    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// The text that it covers.
    pub fn text(&self) -> &str {
        self.source
            .as_ref()
            .map_or("", |source| &source.text[self.range()])
    }

    /// The line and column, in characters, of its start. Both count from 1.
    pub fn line_and_column(&self) -> Option<(usize, usize)> {
        self.source
            .as_ref()
            .map(|source| source.line_and_column(self.start as usize))
    }

    /// This span, or `other` if this one is nowhere.
    pub fn or(&self, other: &Span) -> Span {
        if self.source.is_some() { self } else { other }.clone()
    }

    /// For the span of a string, the span of some bytes of its value, whatever escapes lie before them.
    pub fn within_string(&self, range: Range<usize>) -> Span {
        let place = |offset| {
            Some(self.start as usize + crate::syntax::offset_in_literal(self.text(), offset)?)
        };
        match (&self.source, place(range.start), place(range.end)) {
            (Some(source), Some(start), Some(end)) => Span::new(source, start..end),
            _ => self.clone(),
        }
    }
}

impl PartialEq for Span {
    fn eq(&self, other: &Self) -> bool {
        self.range() == other.range()
            && self.source().map(|s| s.path()) == other.source().map(|s| s.path())
    }
}

impl Eq for Span {}

impl Hash for Span {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.range().hash(state);
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.source().zip(self.line_and_column()) {
            Some((source, (line, column))) => {
                write!(f, "{}:{line}:{column}", source.path.display())
            }
            None => f.write_str("(no file)"),
        }
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A piece of text with the place where it was written. It compares and hashes as the text alone.
#[derive(Clone, Default)]
pub struct Name {
    text: Arc<str>,
    span: Span,
}

impl Name {
    /// Text that was written at `span`.
    pub fn new(text: impl Into<Arc<str>>, span: Span) -> Self {
        Self {
            text: text.into(),
            span,
        }
    }

    /// The text.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Where it was written.
    pub fn span(&self) -> &Span {
        &self.span
    }

    /// The text as a path, which is relative to the file that it was written in.
    pub fn to_path(&self) -> PathBuf {
        crate::resolve_path(
            self.span
                .source()
                .map_or(Path::new(""), |source| source.folder()),
            &self.text,
        )
    }
}

impl<T: Into<Arc<str>>> From<T> for Name {
    fn from(text: T) -> Self {
        Self::new(text, Span::default())
    }
}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl Borrow<str> for Name {
    fn borrow(&self) -> &str {
        &self.text
    }
}

impl AsRef<str> for Name {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Eq for Name {}

impl PartialEq<str> for Name {
    fn eq(&self, other: &str) -> bool {
        *self.text == *other
    }
}

impl PartialEq<&str> for Name {
    fn eq(&self, other: &&str) -> bool {
        *self.text == **other
    }
}

impl Hash for Name {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.text.hash(state);
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.text, f)
    }
}
