//! The parts of RON that are read from text alone: comments, numbers, quotes and escapes.

use super::RonData;

const RADIX_PREFIXES: [(&str, u32); 3] = [("0x", 16), ("0o", 8), ("0b", 2)];
const TYPE_SUFFIXES: [&str; 10] = [
    "f32", "f64", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64",
];
/// The search for the `}` of a `\u{..}` escape gives up after this many bytes.
const MAX_UNICODE_ESCAPE: usize = 12;

/// A `/*` with no `*/`.
pub(super) struct UnclosedComment {
    pub(super) start: usize,
}

/// The offset past any white space and comments that start at `at`.
#[inline]
pub(super) fn skip_trivia(text: &str, mut at: usize) -> Result<usize, UnclosedComment> {
    loop {
        let rest = text[at..].trim_start();
        at = text.len() - rest.len();
        if rest.starts_with("//") {
            at += rest.find(['\n', '\r']).unwrap_or(rest.len());
        } else if rest.starts_with("/*") {
            at += block_comment_length(rest).ok_or(UnclosedComment { start: at })?;
        } else {
            return Ok(at);
        }
    }
}

/// The length of the block comment that `text` starts with, which may have others inside it.
fn block_comment_length(text: &str) -> Option<usize> {
    let mut length = "/*".len();
    let mut depth = 1_usize;
    while depth > 0 {
        match text.as_bytes().get(length..length + 2)? {
            b"/*" => {
                depth += 1;
                length += 2;
            }
            b"*/" => {
                depth -= 1;
                length += 2;
            }
            _ => length += 1,
        }
    }
    Some(length)
}

/// The start of `text`, up to the first character that does not `belong`.
#[inline]
pub(super) fn take_while(text: &str, belongs: impl Fn(char) -> bool) -> &str {
    let length = text.find(|character| !belongs(character));
    &text[..length.unwrap_or(text.len())]
}

/// Reads a number as Rust spells it, with any `_`, radix prefix or type suffix.
pub(super) fn number(written: &str) -> Option<RonData> {
    let plain = written.replace('_', "");
    let unsigned = plain.strip_prefix(['+', '-']).unwrap_or(&plain);
    let sign = &plain[..plain.len() - unsigned.len()];
    for (prefix, radix) in RADIX_PREFIXES {
        if let Some(digits) = unsigned.strip_prefix(prefix) {
            let integer = i64::from_str_radix(&format!("{sign}{digits}"), radix).ok()?;
            return Some(RonData::Integer(integer));
        }
    }
    let bare = TYPE_SUFFIXES
        .iter()
        .find_map(|suffix| plain.strip_suffix(suffix))
        .unwrap_or(&plain);
    match bare.parse() {
        Ok(integer) => Some(RonData::Integer(integer)),
        Err(_) => bare.parse().ok().map(RonData::Float),
    }
}

/// Whether a backslash in a string starts an escape.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quoting {
    Escaped,
    Raw,
}

/// How a string starts: `"`, `r#"`, `b"` and so on.
#[derive(Clone, Copy)]
pub(super) struct OpeningQuote<'a> {
    pub(super) length: usize,
    pub(super) quoting: Quoting,
    /// What must follow a `"` for it to close the string.
    pub(super) hashes: &'a str,
}

/// The opening quote of a string, if `text` starts with one.
#[inline]
pub(super) fn opening_quote(text: &str) -> Option<OpeningQuote<'_>> {
    let mut rest = text.strip_prefix('b').unwrap_or(text);
    let mut quoting = Quoting::Escaped;
    let mut hashes = "";
    if let Some(raw) = rest.strip_prefix('r') {
        quoting = Quoting::Raw;
        hashes = take_while(raw, |character| character == '#');
        rest = &raw[hashes.len()..];
    }
    let inside = rest.strip_prefix('"')?;
    Some(OpeningQuote {
        length: text.len() - inside.len(),
        quoting,
        hashes,
    })
}

/// The start of `text`, up to the first character that may end a string or spell another.
#[inline]
pub(super) fn plain_run(text: &str) -> &str {
    // All three are ASCII, so the search need not decode characters.
    let is_special = |byte| matches!(byte, b'"' | b'\\' | b'\r');
    let length = text.bytes().position(is_special);
    &text[..length.unwrap_or(text.len())]
}

/// The next character of a string's value, and how many bytes spell it. CRLF is one line feed.
///
/// `None` at the end of the text, and at an escape that is not valid.
pub(super) fn next_character(text: &str, quoting: Quoting) -> Option<(char, usize)> {
    let from_hex = |digits: &str| char::from_u32(u32::from_str_radix(digits, 16).ok()?);
    match text.as_bytes() {
        [b'\r', b'\n', ..] => Some(('\n', 2)),
        [b'\\', escape @ ..] if quoting == Quoting::Escaped => match escape {
            [b'n', ..] => Some(('\n', 2)),
            [b'r', ..] => Some(('\r', 2)),
            [b't', ..] => Some(('\t', 2)),
            [b'0', ..] => Some(('\0', 2)),
            [mark @ (b'\\' | b'"' | b'\''), ..] => Some((char::from(*mark), 2)),
            [b'x', ..] => Some((from_hex(text.get(2..4)?)?, 4)),
            [b'u', b'{', ..] => {
                let mut bytes = text.bytes().take(MAX_UNICODE_ESCAPE);
                let close = bytes.position(|byte| byte == b'}')?;
                Some((from_hex(&text[3..close])?, close + 1))
            }
            _ => None,
        },
        _ => {
            let character = text.chars().next()?;
            Some((character, character.len_utf8()))
        }
    }
}

/// Where, in a string as it is written, a byte of its value is.
pub(crate) fn offset_in_literal(literal: &str, offset: usize) -> Option<usize> {
    let quote = opening_quote(literal)?;
    let mut at = quote.length;
    let mut decoded = 0;
    while decoded < offset {
        let (character, length) = next_character(&literal[at..], quote.quoting)?;
        at += length;
        decoded += character.len_utf8();
    }
    Some(at)
}
