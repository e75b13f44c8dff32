//! Text to [`Ron`], with messages that name the likely cause of a mistake.
//!
//! It is recursive descent over the text itself, with no list of tokens, and it stops at the first
//! error. Each level of brackets passes on its `depth`, whose limit bounds the stack.

use super::lex::{self, OpeningQuote, Quoting};
use super::{Ron, RonData};
use crate::{Code, Diagnostic, MAX_FILE_BYTES, Source, Span};
use std::num::NonZeroU32;
use std::ops::Range;
use std::sync::Arc;

const MAX_DEPTH: usize = 64;
const CONFLICT_MARKERS: [&str; 3] = ["<<<<<<<", "=======", ">>>>>>>"];

pub(super) fn parse(source: &Arc<Source>) -> Result<Ron, Diagnostic> {
    if source.text().len() > MAX_FILE_BYTES {
        return Err(crate::source::too_large(Span::new(source, 0..0)));
    }
    let mut parser = Parser {
        source,
        text: source.text(),
        at: 0,
    };
    // A merge conflict explains any error, wherever the parser happened to stop.
    parser
        .file()
        .map_err(|error| parser.merge_conflict().unwrap_or(error))
}

/// The word that a file's value starts with, or nothing.
pub(super) fn opening_word(source: &Arc<Source>) -> &str {
    let mut parser = Parser {
        source,
        text: source.text(),
        at: 0,
    };
    match parser.skip_preamble() {
        Ok(()) => parser.word(),
        Err(_) => "",
    }
}

struct Parser<'a> {
    source: &'a Arc<Source>,
    text: &'a str,
    /// The cursor: the offset of the first byte that has not been read.
    at: usize,
}

type Parsed<T> = Result<T, Diagnostic>;

// The grammar.
impl<'a> Parser<'a> {
    /// Skips comments, and attributes such as `#![enable(implicit_some)]`, which mean nothing here.
    fn skip_preamble(&mut self) -> Parsed<()> {
        self.skip_trivia()?;
        while self.rest().starts_with("#!") {
            let Some(close) = self.rest().find(']') else {
                return Err(self.error(self.at..self.at + 2, "this `#![` is never closed"));
            };
            self.at += close + 1;
            self.skip_trivia()?;
        }
        Ok(())
    }

    fn file(&mut self) -> Parsed<Ron> {
        self.skip_preamble()?;
        if self.rest().is_empty() {
            let error = self.error(0..0, "this file is empty");
            return Err(error.with_help("the smallest graph is `Graph()`"));
        }

        let value = self.value(0)?;
        self.skip_trivia()?;
        if !self.rest().is_empty() {
            return Err(self.unexpected("the end of the file"));
        }
        Ok(value)
    }

    fn value(&mut self, depth: usize) -> Parsed<Ron> {
        self.skip_trivia()?;
        let start = self.at;
        if let Some(quote) = lex::opening_quote(self.rest()) {
            let text = self.string(quote)?;
            return Ok(self.finish(start, text));
        }
        let data = match self.rest().chars().next() {
            Some('[') => RonData::List(self.sequence(']', depth, Self::value)?),
            Some('{') => RonData::Map(self.sequence('}', depth, Self::map_entry)?),
            Some('(') => self.record_or_tuple(None, depth)?,
            Some('\'') => self.character()?,
            Some('0'..='9' | '-' | '+' | '.') => self.number()?,
            Some(first) if first.is_alphabetic() || first == '_' => return self.named(depth),
            _ => return Err(self.unexpected("a value")),
        };
        Ok(self.finish(start, data))
    }

    /// A value that starts with a word: that word alone, or `Name(..)`.
    fn named(&mut self, depth: usize) -> Parsed<Ron> {
        let start = self.at;
        let word = self.word();
        let end = self.at;
        self.skip_trivia()?;
        if !self.rest().starts_with('(') {
            self.at = end;
            let data = match word {
                "true" => RonData::Bool(true),
                "false" => RonData::Bool(false),
                "inf" => RonData::Float(f64::INFINITY),
                "NaN" => RonData::Float(f64::NAN),
                _ => RonData::Word(word.into()),
            };
            return Ok(self.finish(start, data));
        }
        match self.record_or_tuple(Some(word.into()), depth)? {
            RonData::Tuple(_, mut items) if word == "Some" && items.len() == 1 => {
                let mut inner = items.remove(0);
                inner.outer_end = NonZeroU32::new(self.at as u32);
                Ok(inner)
            }
            data => Ok(self.finish(start, data)),
        }
    }

    fn record_or_tuple(&mut self, name: Option<Arc<str>>, depth: usize) -> Parsed<RonData> {
        if self.opens_record()? {
            let fields = self.sequence(')', depth, Self::field)?;
            Ok(RonData::Record(name, fields))
        } else {
            let items = self.sequence(')', depth, Self::value)?;
            Ok(RonData::Tuple(name, items))
        }
    }

    /// Whether a word and a colon follow the `(` at the cursor, which stays where it is.
    fn opens_record(&mut self) -> Parsed<bool> {
        let open = self.at;
        self.at += 1;
        self.skip_trivia()?;
        let is_record = !self.word().is_empty() && self.eat(':')?;
        self.at = open;
        Ok(is_record)
    }

    /// The items between the bracket at the cursor and `close`.
    fn sequence<T>(
        &mut self,
        close: char,
        depth: usize,
        item: impl Fn(&mut Self, usize) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let open = self.at;
        if depth >= MAX_DEPTH {
            return Err(self.too_deep());
        }
        self.at += 1;
        let mut items = Vec::new();
        let mut may_continue = true;
        while !self.eat(close)? {
            if self.rest().is_empty() {
                return Err(self.unclosed_bracket(open));
            }
            if !may_continue {
                return Err(self.missing_comma(close));
            }
            items.push(item(self, depth + 1)?);
            may_continue = self.eat(',')?;
        }
        items.shrink_to_fit();
        Ok(items)
    }

    fn field(&mut self, depth: usize) -> Parsed<(Ron, Ron)> {
        let start = self.at;
        let name = self.word();
        if name.is_empty() {
            return Err(self.unexpected("the name of a field, without quotes"));
        }
        let key = self.finish(start, RonData::Word(name.into()));
        self.colon()?;
        Ok((key, self.value(depth)?))
    }

    fn map_entry(&mut self, depth: usize) -> Parsed<(Ron, Ron)> {
        let key = self.value(depth)?;
        self.colon()?;
        Ok((key, self.value(depth)?))
    }

    fn colon(&mut self) -> Parsed<()> {
        if !self.eat(':')? {
            return Err(self.unexpected("`:`"));
        }
        Ok(())
    }

    /// An identifier, which is empty if there is none. After `r#` it may also hold `.`, `+` and
    /// `-`.
    fn word(&mut self) -> &'a str {
        let is_raw = self.rest().starts_with("r#");
        if is_raw {
            self.at += "r#".len();
        }
        let belongs = |c: char| c.is_alphanumeric() || c == '_' || (is_raw && ".+-".contains(c));
        let word = lex::take_while(self.rest(), belongs);
        self.at += word.len();
        word
    }

    fn number(&mut self) -> Parsed<RonData> {
        let start = self.at;
        let belongs = |c: char| c.is_ascii_alphanumeric() || "+-._".contains(c);
        let written = lex::take_while(self.rest(), belongs);
        self.at += written.len();
        lex::number(written)
            .ok_or_else(|| self.error(start..self.at, format!("`{written}` is not a number")))
    }

    /// A character in single quotes, which reads as a string.
    fn character(&mut self) -> Parsed<RonData> {
        let inside = &self.rest()[1..];
        if let Some((character, length)) = lex::next_character(inside, Quoting::Escaped)
            && inside[length..].starts_with('\'')
        {
            self.at += length + "''".len();
            return Ok(RonData::Text(character.to_string().into()));
        }
        let message = "text goes in double quotes, not single ones";
        Err(self.error(self.at..self.at + 1, message))
    }

    fn string(&mut self, quote: OpeningQuote) -> Parsed<RonData> {
        let start = self.at;
        self.at += quote.length;
        let mut text = String::new();
        loop {
            // Copy, in one go, the characters that stand for themselves.
            let plain = lex::plain_run(self.rest());
            text.push_str(plain);
            self.at += plain.len();

            if let Some(after) = self.rest().strip_prefix('"')
                && after.starts_with(quote.hashes)
            {
                self.at += 1 + quote.hashes.len();
                self.check_string_end(start)?;
                return Ok(RonData::Text(text.into()));
            }
            if self.rest().is_empty() {
                return Err(self.error(start..start + quote.length, "this string is never closed"));
            }
            let Some((character, length)) = lex::next_character(self.rest(), quote.quoting) else {
                let message = "this backslash starts no known escape";
                let error = self.error(self.at..self.at + 2, message);
                return Err(error.with_help("in a path, write `/` or `\\\\`"));
            };
            text.push(character);
            self.at += length;
        }
    }

    /// A string that runs straight into a word was closed by the quote that should have opened the
    /// next one.
    fn check_string_end(&self, start: usize) -> Parsed<()> {
        let starts_a_string = |c: char| c.is_alphanumeric() || "$=~@#".contains(c);
        if !self.rest().starts_with(starts_a_string) {
            return Ok(());
        }
        if let Some(offset) = self.text[start..self.at].find(['“', '”']) {
            let at = start + offset;
            return Err(self.curly_quote(at..at + '“'.len_utf8()));
        }
        let message = "this string seems to lack its closing quote";
        Err(self.error(start..start + 1, message))
    }
}

// The cursor.
impl<'a> Parser<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn skip_trivia(&mut self) -> Parsed<()> {
        self.at = lex::skip_trivia(self.text, self.at).map_err(|comment| {
            let opening = comment.start..comment.start + "/*".len();
            self.error(opening, "this comment is never closed")
        })?;
        Ok(())
    }

    /// Moves past an ASCII mark if it comes next, and says whether it did.
    fn eat(&mut self, mark: char) -> Parsed<bool> {
        self.skip_trivia()?;
        let found = self.rest().starts_with(mark);
        if found {
            self.at += 1;
        }
        Ok(found)
    }

    /// The value that reaches from `start` to the cursor.
    fn finish(&self, start: usize, data: RonData) -> Ron {
        Ron {
            data,
            span: Span::new(self.source, start..self.at),
            outer_end: NonZeroU32::new(self.at as u32),
        }
    }
}

// The errors.
impl Parser<'_> {
    fn error(&self, range: Range<usize>, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(Code::SYNTAX, message).at(Span::new(self.source, range))
    }

    /// The error for the character at the cursor, with help if it is a common mistake.
    fn unexpected(&self, expected: &str) -> Diagnostic {
        let Some(found) = self.rest().chars().next() else {
            let message = format!("the file ends where {expected} should be");
            return self.error(self.at..self.at, message);
        };
        let range = self.at..self.at + found.len_utf8();
        match found {
            '“' | '”' | '„' | '‘' | '’' | '«' | '»' => self.curly_quote(range),
            '\0' => {
                let message = "this file holds zero bytes: it is not text, or it is UTF-16 with \
                    no byte-order mark";
                self.error(range, message)
                    .with_help("if it is a graph, save it again with the encoding UTF-8")
            }
            '"' => self.error(range, format!("expected {expected}, but found a string")),
            _ => {
                let message = format!("expected {expected}, but found `{}`", found.escape_debug());
                let error = self.error(range, message);
                match help_for_mark(found) {
                    Some(help) => error.with_help(help),
                    None => error,
                }
            }
        }
    }

    fn missing_comma(&self, close: char) -> Diagnostic {
        let error = self.unexpected(&format!("`,` or `{close}`"));
        if error.help().is_some() {
            error
        } else if self.rest().starts_with(':') {
            error.with_help("a field's name has no quotes; a map uses `{ }`")
        } else {
            error.with_help("is a comma or a bracket missing before this?")
        }
    }

    fn unclosed_bracket(&self, open: usize) -> Diagnostic {
        let bracket = &self.text[open..open + 1];
        let message = format!("this `{bracket}` is never closed: the file ends first");
        self.error(open..open + 1, message)
    }

    fn too_deep(&self) -> Diagnostic {
        let message = format!("brackets are nested deeper than the limit of {MAX_DEPTH}");
        Diagnostic::error(Code::LIMIT, message).at(Span::new(self.source, self.at..self.at + 1))
    }

    fn curly_quote(&self, range: Range<usize>) -> Diagnostic {
        let message = "this is a curly quote, as word processors and chat programs make them";
        self.error(range, message)
            .with_help("replace curly quotes with straight ones: \"")
    }

    /// The error for a conflict marker at the start of any line.
    fn merge_conflict(&self) -> Option<Diagnostic> {
        for marker in CONFLICT_MARKERS {
            for (start, _) in self.text.match_indices(marker) {
                if start == 0 || self.text[..start].ends_with('\n') {
                    let message = "this file holds a Git merge conflict marker";
                    let help = "finish the merge: keep one side and remove the markers";
                    let error = self.error(start..start + marker.len(), message);
                    return Some(error.with_help(help));
                }
            }
        }
        None
    }
}

/// Help for a character that is usually the sign of one particular mistake.
fn help_for_mark(mark: char) -> Option<&'static str> {
    match mark {
        '#' => Some("a colour goes in quotes, and a comment starts with `//`"),
        '=' => {
            Some("a name is followed by `:`, and an expression is written `\"=port\": \"A * 2\"`")
        }
        '−' | '–' => Some("that is a typographic dash; a minus is `-`"),
        _ => None,
    }
}
