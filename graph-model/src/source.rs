//! The text of files, and spans in it.

use crate::syntax::offset_in_literal;
use crate::{Code, Diagnostic, MAX_FILE_BYTES, resolve_path};
use std::borrow::Borrow;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::{Deref, Range};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

const BYTE_ORDER_MARK: char = '\u{feff}';

/// The text of one file, or of something that stands in for one.
pub struct Source {
    path: PathBuf,
    text: String,
    encoding: Encoding,
    /// The offset of each line, found when a line's number is first asked for.
    line_starts: OnceLock<Vec<u32>>,
}

#[derive(Clone, Copy)]
enum Encoding {
    Utf8,
    /// UTF-8 with a byte-order mark.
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
        if text.starts_with(BYTE_ORDER_MARK) {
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
        let (encoding, text) = match bytes[..] {
            [0xff, 0xfe, ..] => (
                Encoding::Utf16Little,
                decode_utf16(&bytes, u16::from_le_bytes),
            ),
            [0xfe, 0xff, ..] => (Encoding::Utf16Big, decode_utf16(&bytes, u16::from_be_bytes)),
            _ => (Encoding::Utf8, decode_utf8(bytes)),
        };
        match text {
            Ok(text) => Ok(Self::encoded(path, text, encoding)),
            Err(NotText { readable_start }) => {
                let source = Self::new(path, readable_start);
                let end = source.text.len();
                let message = "this file is not text in UTF-8 or UTF-16";
                Err(Diagnostic::error(Code::SYNTAX, message)
                    .with_help("if it is a graph, save it again with the encoding UTF-8")
                    .at(Span::new(&source, end..end)))
            }
        }
    }

    /// The bytes that a save should write: the text, in the encoding that it was read in.
    #[doc(hidden)]
    pub fn to_bytes(&self) -> Vec<u8> {
        let marked = || format!("{BYTE_ORDER_MARK}{}", self.text);
        match self.encoding {
            Encoding::Utf8 => self.text.clone().into_bytes(),
            Encoding::MarkedUtf8 => marked().into_bytes(),
            Encoding::Utf16Little => encode_utf16(&marked(), u16::to_le_bytes),
            Encoding::Utf16Big => encode_utf16(&marked(), u16::to_be_bytes),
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
        let starts = self.line_starts.get_or_init(|| line_starts(&self.text));
        let line = starts.partition_point(|&start| start as usize <= offset);
        let line_start = starts[line - 1] as usize;
        let column = self.text[line_start..offset].chars().count() + 1;
        (line, column)
    }
}

/// Bytes that could not be decoded.
struct NotText {
    /// What comes before the first bad byte, where that is known, so that an error can point at it.
    readable_start: String,
}

fn decode_utf8(bytes: Vec<u8>) -> Result<String, NotText> {
    String::from_utf8(bytes).map_err(|error| {
        let readable = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let readable_start = String::from_utf8_lossy(readable).into_owned();
        NotText { readable_start }
    })
}

fn decode_utf16(bytes: &[u8], to_unit: fn([u8; 2]) -> u16) -> Result<String, NotText> {
    let (pairs, odd_byte) = bytes.as_chunks();
    let units: Vec<u16> = pairs.iter().copied().map(to_unit).collect();
    match String::from_utf16(&units) {
        Ok(text) if odd_byte.is_empty() => Ok(text),
        _ => Err(NotText {
            readable_start: String::new(),
        }),
    }
}

fn encode_utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(to_bytes).collect()
}

/// A line ends with LF, CRLF or a CR alone.
fn line_starts(text: &str) -> Vec<u32> {
    let bytes = text.as_bytes();
    let mut starts = vec![0];
    for (at, &byte) in bytes.iter().enumerate() {
        let is_lone_return = byte == b'\r' && bytes.get(at + 1) != Some(&b'\n');
        if byte == b'\n' || is_lone_return {
            starts.push(at as u32 + 1);
        }
    }
    starts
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
    /// An empty span at the top of the same file.
    #[doc(hidden)]
    #[must_use]
    pub fn top_of_file(&self) -> Self {
        self.source()
            .map(|file| Self::new(file, 0..0))
            .unwrap_or_default()
    }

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
        match self.source {
            Some(_) => self.clone(),
            None => other.clone(),
        }
    }

    /// For the span of a string, the span of some bytes of its value, whatever escapes lie before
    /// them.
    pub fn within_string(&self, range: Range<usize>) -> Span {
        let literal_start = self.start as usize;
        if let Some(source) = &self.source
            && let Some(start) = offset_in_literal(self.text(), range.start)
            && let Some(end) = offset_in_literal(self.text(), range.end)
        {
            return Span::new(source, literal_start + start..literal_start + end);
        }
        self.clone()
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

/// A piece of text with the span where it was written. It compares and hashes as the text alone.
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
        let folder = match self.span.source() {
            Some(source) => source.folder(),
            None => Path::new(""),
        };
        resolve_path(folder, &self.text)
    }

    /// The same text at a place, unless it was written in a file. As a path, it is then relative to
    /// the file of that place.
    #[doc(hidden)]
    #[must_use]
    pub fn or_in(self, place: &Span) -> Self {
        let is_a_file = |source: &Arc<Source>| !source.path().as_os_str().is_empty();
        if self.span.source().is_some_and(is_a_file) || place.source().is_none() {
            return self;
        }
        Self::new(self.text, place.clone())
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
