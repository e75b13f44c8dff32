//! Text to [`Ron`], with messages that name the likely cause of a mistake.

use super::{Ron, RonData};
use crate::{Code, Diagnostic, MAX_FILE_BYTES, Source, Span};
use std::ops::Range;
use std::sync::Arc;

const MAX_DEPTH: usize = 64;

pub(super) fn parse(source: &Arc<Source>) -> Result<Ron, Diagnostic> {
    if source.text().len() > MAX_FILE_BYTES {
        return Err(crate::source::too_large(Span::new(source, 0..0)));
    }
    let mut parser = Parser {
        source,
        text: source.text(),
        at: 0,
    };
    parser
        .file()
        .map_err(|error| conflict_marker(source).unwrap_or(error))
}

/// A conflict explains any error, wherever the parser happened to stop.
fn conflict_marker(source: &Arc<Source>) -> Option<Diagnostic> {
    let text = source.text();
    let markers = ["<<<<<<<", "=======", ">>>>>>>"]
        .into_iter()
        .flat_map(|marker| text.match_indices(marker));
    let start = markers
        .map(|(start, _)| start)
        .find(|&start| start == 0 || text[..start].ends_with('\n'))?;
    let error = Diagnostic::error(Code::SYNTAX, "this file holds a Git merge conflict marker");
    Some(
        error
            .with_help("finish the merge: keep one side and remove the markers")
            .at(Span::new(source, start..start + 7)),
    )
}

struct Parser<'a> {
    source: &'a Arc<Source>,
    text: &'a str,
    at: usize,
}

type Parsed<T> = Result<T, Diagnostic>;

impl<'a> Parser<'a> {
    fn file(&mut self) -> Parsed<Ron> {
        self.skip()?;
        while self.rest().starts_with("#!") {
            let end = self
                .rest()
                .find(']')
                .ok_or_else(|| self.error(self.at..self.at + 2, "this `#![` is never closed"))?;
            self.at += end + 1;
            self.skip()?;
        }
        if self.rest().is_empty() {
            return Err(self
                .error(0..0, "this file is empty")
                .with_help("the smallest graph is `Graph()`"));
        }
        let value = self.value(0)?;
        self.skip()?;
        if self.rest().is_empty() {
            Ok(value)
        } else {
            Err(self.unexpected("the end of the file"))
        }
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn error(&self, range: Range<usize>, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(Code::SYNTAX, message).at(Span::new(self.source, range))
    }

    fn unexpected(&self, expected: &str) -> Diagnostic {
        let Some(found) = self.rest().chars().next() else {
            return self.error(
                self.at..self.at,
                format!("the file ends where {expected} should be"),
            );
        };
        let range = self.at..self.at + found.len_utf8();
        let plain = || {
            self.error(
                range.clone(),
                format!("expected {expected}, but found `{}`", found.escape_debug()),
            )
        };
        match found {
            '“' | '”' | '„' | '‘' | '’' | '«' | '»' => self.curly_quote(range),
            '\0' => self
                .error(range, "this file holds zero bytes: it is not text, or it is UTF-16 with no byte-order mark")
                .with_help("if it is a graph, save it again with the encoding UTF-8"),
            '"' => self.error(range, format!("expected {expected}, but found a string")),
            '#' => plain().with_help("a colour goes in quotes, and a comment starts with `//`"),
            '=' => plain().with_help("a name is followed by `:`, and an expression is written `\"=port\": \"A * 2\"`"),
            '−' | '–' => plain().with_help("that is a typographic dash; a minus is `-`"),
            _ => plain(),
        }
    }

    fn curly_quote(&self, range: Range<usize>) -> Diagnostic {
        self.error(
            range,
            "this is a curly quote, as word processors and chat programs make them",
        )
        .with_help("replace curly quotes with straight ones: \"")
    }

    fn skip(&mut self) -> Parsed<()> {
        self.at = skip_trivia(self.text, self.at)
            .map_err(|at| self.error(at..at + 2, "this comment is never closed"))?;
        Ok(())
    }

    fn eat(&mut self, mark: char) -> Parsed<bool> {
        self.skip()?;
        let found = self.rest().starts_with(mark);
        self.at += usize::from(found);
        Ok(found)
    }

    fn finish(&self, start: usize, data: RonData) -> Ron {
        Ron {
            data,
            span: Span::new(self.source, start..self.at),
            outer_end: self.at as u32,
        }
    }

    fn value(&mut self, depth: usize) -> Parsed<Ron> {
        self.skip()?;
        let (start, rest) = (self.at, self.rest());
        let data = match rest.chars().next() {
            _ if opening_quote(rest).is_some() => self.string()?,
            Some('[') => {
                RonData::List(self.sequence(']', depth, |parser| parser.value(depth + 1))?)
            }
            Some('{') => RonData::Map(self.sequence('}', depth, |parser| {
                let key = parser.value(depth + 1)?;
                parser.entry(key, depth)
            })?),
            Some('(') => self.parentheses(None, depth)?,
            Some('\'') => self.character()?,
            Some('0'..='9' | '-' | '+' | '.') => self.number()?,
            Some(first) if first.is_alphabetic() || first == '_' => return self.named(depth),
            _ => return Err(self.unexpected("a value")),
        };
        Ok(self.finish(start, data))
    }

    fn word(&mut self) -> &'a str {
        let raw = self.rest().strip_prefix("r#");
        let rest = raw.unwrap_or(self.rest());
        let continues =
            |c: char| c.is_alphanumeric() || c == '_' || (raw.is_some() && ".+-".contains(c));
        let word = &rest[..rest.find(|c| !continues(c)).unwrap_or(rest.len())];
        self.at += word.len() + 2 * usize::from(raw.is_some());
        word
    }

    fn named(&mut self, depth: usize) -> Parsed<Ron> {
        let start = self.at;
        let word = self.word();
        let end = self.at;
        self.skip()?;
        if !self.rest().starts_with('(') {
            self.at = end;
            let data = match word {
                "true" | "false" => RonData::Bool(word == "true"),
                "inf" => RonData::Float(f64::INFINITY),
                "NaN" => RonData::Float(f64::NAN),
                _ => RonData::Word(word.into()),
            };
            return Ok(self.finish(start, data));
        }
        Ok(match self.parentheses(Some(word.into()), depth)? {
            RonData::Tuple(_, mut items) if word == "Some" && items.len() == 1 => Ron {
                outer_end: self.at as u32,
                ..items.remove(0)
            },
            data => self.finish(start, data),
        })
    }

    fn parentheses(&mut self, name: Option<Arc<str>>, depth: usize) -> Parsed<RonData> {
        let open = self.at;
        self.at += 1;
        self.skip()?;
        let is_record = !self.word().is_empty() && self.eat(':')?;
        self.at = open;
        if !is_record {
            return Ok(RonData::Tuple(
                name,
                self.sequence(')', depth, |parser| parser.value(depth + 1))?,
            ));
        }
        let fields = self.sequence(')', depth, |parser| {
            let start = parser.at;
            match parser.word() {
                "" => Err(parser.unexpected("the name of a field, without quotes")),
                word => parser.entry(parser.finish(start, RonData::Word(word.into())), depth),
            }
        })?;
        Ok(RonData::Record(name, fields))
    }

    fn entry(&mut self, key: Ron, depth: usize) -> Parsed<(Ron, Ron)> {
        if self.eat(':')? {
            Ok((key, self.value(depth + 1)?))
        } else {
            Err(self.unexpected("`:`"))
        }
    }

    /// The items between the bracket at the cursor and `close`.
    fn sequence<T>(
        &mut self,
        close: char,
        depth: usize,
        item: impl Fn(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let open = self.at..self.at + 1;
        if depth >= MAX_DEPTH {
            let message = format!("brackets are nested deeper than the limit of {MAX_DEPTH}");
            return Err(Diagnostic::error(Code::LIMIT, message).at(Span::new(self.source, open)));
        }
        self.at += 1;
        let (mut items, mut separated) = (Vec::new(), true);
        while !self.eat(close)? {
            if self.rest().is_empty() {
                let message = format!(
                    "this `{}` is never closed: the file ends first",
                    &self.text[open.clone()]
                );
                return Err(self.error(open, message));
            }
            if !separated {
                let error = self.unexpected(&format!("`,` or `{close}`"));
                return Err(match error.help() {
                    None if self.rest().starts_with(':') => {
                        error.with_help("a field's name has no quotes; a map uses `{ }`")
                    }
                    None => error.with_help("is a comma or a bracket missing before this?"),
                    Some(_) => error,
                });
            }
            items.push(item(self)?);
            separated = self.eat(',')?;
        }
        items.shrink_to_fit();
        Ok(items)
    }

    fn number(&mut self) -> Parsed<RonData> {
        let (start, rest) = (self.at, self.rest());
        let written = &rest[..rest
            .find(|c: char| !c.is_ascii_alphanumeric() && !"+-._".contains(c))
            .unwrap_or(rest.len())];
        self.at += written.len();
        let plain = written.replace('_', "");
        let (sign, digits) = plain.split_at(usize::from(plain.starts_with(['+', '-'])));
        let radix = [("0x", 16), ("0o", 8), ("0b", 2)]
            .into_iter()
            .find(|(prefix, _)| digits.starts_with(prefix));
        let number = match radix {
            Some((_, radix)) => i64::from_str_radix(&format!("{sign}{}", &digits[2..]), radix)
                .ok()
                .map(RonData::Integer),
            None => {
                let suffixes = [
                    "f32", "f64", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64",
                ];
                let bare = suffixes
                    .iter()
                    .find_map(|suffix| plain.strip_suffix(suffix))
                    .unwrap_or(&plain);
                bare.parse()
                    .map(RonData::Integer)
                    .ok()
                    .or_else(|| bare.parse().map(RonData::Float).ok())
            }
        };
        number.ok_or_else(|| self.error(start..self.at, format!("`{written}` is not a number")))
    }

    fn character(&mut self) -> Parsed<RonData> {
        let start = self.at;
        match next_character(&self.rest()[1..], Quoting::Escaped) {
            Some((character, length)) if self.rest()[1 + length..].starts_with('\'') => {
                self.at += length + 2;
                Ok(RonData::Text(character.to_string().into()))
            }
            _ => Err(self.error(
                start..start + 1,
                "text goes in double quotes, not single ones",
            )),
        }
    }

    fn string(&mut self) -> Parsed<RonData> {
        let start = self.at;
        let (opening, quoting) = opening_quote(self.rest()).unwrap_or((1, Quoting::Escaped));
        let hashes = self.rest()[..opening]
            .trim_start_matches(['b', 'r'])
            .trim_end_matches('"');
        self.at += opening;
        let mut text = String::new();
        loop {
            let rest = self.rest();
            let plain = rest.find(['"', '\\', '\r']).unwrap_or(rest.len());
            text.push_str(&rest[..plain]);
            self.at += plain;
            if self
                .rest()
                .strip_prefix('"')
                .is_some_and(|after| after.starts_with(hashes))
            {
                self.at += 1 + hashes.len();
                return self.closed(start, text);
            }
            let Some((character, length)) = next_character(self.rest(), quoting) else {
                return Err(match self.rest() {
                    "" => self.error(start..start + opening, "this string is never closed"),
                    _ => self
                        .error(
                            self.at..self.at + 2,
                            "this backslash starts no known escape",
                        )
                        .with_help("in a path, write `/` or `\\\\`"),
                });
            };
            text.push(character);
            self.at += length;
        }
    }

    /// A string that runs straight into a word was closed by the quote that should have opened the next one.
    fn closed(&self, start: usize, text: String) -> Parsed<RonData> {
        if !self
            .rest()
            .starts_with(|c: char| c.is_alphanumeric() || "$=~@#".contains(c))
        {
            return Ok(RonData::Text(text.into()));
        }
        Err(match self.text[start..self.at].find(['“', '”']) {
            Some(at) => self.curly_quote(start + at..start + at + 3),
            None => self.error(
                start..start + 1,
                "this string seems to lack its closing quote",
            ),
        })
    }
}

/// The offset past any white space and comments, or that of a comment that is never closed.
pub(super) fn skip_trivia(text: &str, mut at: usize) -> Result<usize, usize> {
    loop {
        let rest = text[at..].trim_start();
        at = text.len() - rest.len();
        if rest.starts_with("//") {
            at += rest.find(['\n', '\r']).unwrap_or(rest.len());
        } else if rest.starts_with("/*") {
            let (start, mut open) = (at, 0_usize);
            while at == start || open > 0 {
                match text.as_bytes().get(at..at + 2).ok_or(start)? {
                    b"/*" => (open, at) = (open + 1, at + 2),
                    b"*/" => (open, at) = (open - 1, at + 2),
                    _ => at += 1,
                }
            }
        } else {
            return Ok(at);
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Quoting {
    Escaped,
    Raw,
}

/// The length of the opening quote of a string, if `text` starts with one.
fn opening_quote(text: &str) -> Option<(usize, Quoting)> {
    let rest = text.strip_prefix('b').unwrap_or(text);
    let raw = rest
        .strip_prefix('r')
        .map(|rest| rest.trim_start_matches('#'));
    let inside = raw.unwrap_or(rest).strip_prefix('"')?;
    Some((
        text.len() - inside.len(),
        if raw.is_some() {
            Quoting::Raw
        } else {
            Quoting::Escaped
        },
    ))
}

/// The next character of a string's value, and how many bytes spell it. CRLF is one line feed.
fn next_character(text: &str, quoting: Quoting) -> Option<(char, usize)> {
    let code = |digits: &str| char::from_u32(u32::from_str_radix(digits, 16).ok()?);
    match text.as_bytes() {
        [b'\r', b'\n', ..] => Some(('\n', 2)),
        [b'\\', escape @ ..] if quoting == Quoting::Escaped => match escape {
            [b'n', ..] => Some(('\n', 2)),
            [b'r', ..] => Some(('\r', 2)),
            [b't', ..] => Some(('\t', 2)),
            [b'0', ..] => Some(('\0', 2)),
            [mark @ (b'\\' | b'"' | b'\''), ..] => Some((char::from(*mark), 2)),
            [b'x', ..] => Some((code(text.get(2..4)?)?, 4)),
            [b'u', b'{', ..] => {
                let end = text.bytes().take(12).position(|byte| byte == b'}')?;
                Some((code(&text[3..end])?, end + 1))
            }
            _ => None,
        },
        _ => text
            .chars()
            .next()
            .map(|character| (character, character.len_utf8())),
    }
}

/// Where, in a string as it is written, a byte of its value is.
pub(crate) fn offset_in_literal(literal: &str, offset: usize) -> Option<usize> {
    let (mut at, quoting) = opening_quote(literal)?;
    let mut decoded = 0;
    while decoded < offset {
        let (character, length) = next_character(&literal[at..], quoting)?;
        (at, decoded) = (at + length, decoded + character.len_utf8());
    }
    Some(at)
}
