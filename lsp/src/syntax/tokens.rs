//! Cuts any text into RON's tokens, leaving out what can be none.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Bracket {
    Round,
    Square,
    Curly,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum TokenKind {
    Open(Bracket),
    Close(Bracket),
    Comma,
    Colon,
    /// A name or a number. The one that is put at the cursor is empty.
    Word,
    Text,
}

#[derive(Clone, Debug)]
pub(super) struct Token {
    pub(super) kind: TokenKind,
    pub(super) range: Range<usize>,
    /// For the first token of a line, the space before it.
    pub(super) indent: Option<Indent>,
}

/// Tabs and spaces are counted apart, since only the editor knows how wide a tab is.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Indent {
    tabs: usize,
    spaces: usize,
}

impl Indent {
    /// Whether it may be the deeper of the two, at some width of a tab.
    pub(super) fn may_exceed(self, other: Self) -> bool {
        self.tabs > other.tabs || self.spaces > other.spaces
    }
}

const LINE_ENDS: [char; 2] = ['\n', '\r'];

pub(super) fn scan(text: &str, cursor: Option<usize>) -> Vec<Token> {
    let mut scanner = Scanner {
        text,
        at: 0,
        cursor,
        indent: Some(Indent::default()),
        tokens: Vec::new(),
    };
    loop {
        scanner.leave_room_at_cursor();
        match scanner.rest().chars().next() {
            Some(next) => scanner.step(next),
            None => return scanner.tokens,
        }
    }
}

struct Scanner<'a> {
    text: &'a str,
    at: usize,
    cursor: Option<usize>,
    /// The space so far on a line that has no token yet.
    indent: Option<Indent>,
    tokens: Vec<Token>,
}

impl<'a> Scanner<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    /// Adds an empty word if this is the cursor, and a key or a value could start here.
    fn leave_room_at_cursor(&mut self) {
        if self.cursor != Some(self.at) || self.rest().starts_with(is_in_word) {
            return;
        }
        let follows_a_value = matches!(
            self.tokens.last().map(|token| token.kind),
            Some(TokenKind::Close(_) | TokenKind::Word | TokenKind::Text)
        );
        // On a new line, the comma before it may only have been forgotten.
        if !follows_a_value || self.indent.is_some() {
            self.tokens.push(Token {
                kind: TokenKind::Word,
                range: self.at..self.at,
                indent: None,
            });
        }
    }

    /// Moves past the token, comment or other character that starts with `next`.
    fn step(&mut self, next: char) {
        let rest = self.rest();
        if let Some(length) = comment_length(rest) {
            let end = self.at + length;
            // Typing at the end of a line's comment only adds to it.
            if self.cursor == Some(end) && !rest[..length].ends_with("*/") {
                self.cursor = None;
            }
            self.at = end;
        } else if let Some(length) = self.string_length() {
            self.add(TokenKind::Text, length);
        } else if is_in_word(next) {
            self.add(TokenKind::Word, word_length(rest));
        } else if let Some(kind) = mark(next) {
            self.add(kind, 1);
        } else {
            self.skip(next);
        }
    }

    fn add(&mut self, kind: TokenKind, length: usize) {
        let range = self.at..self.at + length;
        self.at = range.end;
        self.tokens.push(Token {
            kind,
            range,
            indent: self.indent.take(),
        });
    }

    fn skip(&mut self, character: char) {
        self.at += character.len_utf8();
        // Were each escaped quote to open a string, a run of them would take quadratic time.
        if character == '\\' && self.rest().starts_with(['"', '\\']) {
            self.at += 1;
        }
        match (character, &mut self.indent) {
            ('\n' | '\r', indent) => *indent = Some(Indent::default()),
            ('\t', Some(indent)) => indent.tabs += 1,
            (' ', Some(indent)) => indent.spaces += 1,
            _ => {}
        }
    }

    /// The length of the string that starts here, if one does.
    fn string_length(&self) -> Option<usize> {
        let rest = self.rest();
        if let Some(length) = raw_string_length(rest).or_else(|| character_length(rest)) {
            return Some(length);
        }
        let inside = rest.strip_prefix('"')?;
        let next_quote = next_quote(inside);
        // A quote that runs into more text is not the end of this string, but the start of another.
        if let Some(length) = next_quote
            && may_follow_string(&inside[length + 1..])
        {
            return Some(length + "\"\"".len());
        }
        let inside = &inside[..next_quote.unwrap_or(inside.len())];
        Some(1 + self.unclosed_length(inside))
    }

    /// How much of the text after an opening quote was meant for a string that is never closed.
    /// That is at least what has been typed up to the cursor, and at most the rest of the line.
    fn unclosed_length(&self, after_quote: &str) -> usize {
        let to_cursor = self
            .cursor
            .and_then(|cursor| cursor.checked_sub(self.at + 1));
        if let Some((typed, rest)) = to_cursor.and_then(|at| after_quote.split_at_checked(at))
            && !typed.contains(LINE_ENDS)
        {
            return typed.len() + length_while(rest, |next| is_in_word(next) || next == '/');
        }
        length_while(after_quote, |next| !",}\r\n".contains(next))
    }
}

fn mark(character: char) -> Option<TokenKind> {
    Some(match character {
        '(' => TokenKind::Open(Bracket::Round),
        '[' => TokenKind::Open(Bracket::Square),
        '{' => TokenKind::Open(Bracket::Curly),
        ')' => TokenKind::Close(Bracket::Round),
        ']' => TokenKind::Close(Bracket::Square),
        '}' => TokenKind::Close(Bracket::Curly),
        ',' => TokenKind::Comma,
        ':' => TokenKind::Colon,
        _ => return None,
    })
}

/// With `$`, so that an input can be completed before its quotes are typed.
fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || "_.+-$".contains(character)
}

fn word_length(text: &str) -> usize {
    let name = text.strip_prefix("r#").unwrap_or(text);
    text.len() - name.len() + length_while(name, is_in_word)
}

fn length_while(text: &str, belongs: impl Fn(char) -> bool) -> usize {
    text.len() - text.trim_start_matches(belongs).len()
}

/// The length of the comment or attribute that a text starts with. One with no end takes it all.
fn comment_length(text: &str) -> Option<usize> {
    if text.starts_with("//") {
        return Some(text.find(LINE_ENDS).unwrap_or(text.len()));
    }
    if text.starts_with("#![") {
        return Some(text.find(']').map_or(text.len(), |close| close + 1));
    }
    let mut rest = text.strip_prefix("/*")?.as_bytes();
    let mut depth = 1;
    while depth > 0 && !rest.is_empty() {
        let (change, length) = match rest {
            [b'/', b'*', ..] => (1, 2),
            [b'*', b'/', ..] => (-1, 2),
            _ => (0, 1),
        };
        depth += change;
        rest = &rest[length..];
    }
    Some(text.len() - rest.len())
}

/// The length of the `r#"..."#` that a text starts with. One with no end takes it all.
fn raw_string_length(text: &str) -> Option<usize> {
    let after_letter = text.strip_prefix('r')?;
    let (hashes, rest) = after_letter.split_at(length_while(after_letter, |next| next == '#'));
    let inside = rest.strip_prefix('"')?;
    let after = inside.split_once(&format!("\"{hashes}"));
    Some(text.len() - after.map_or(0, |(_, after)| after.len()))
}

/// The length of the `'a'` or `'\n'` that a text starts with.
fn character_length(text: &str) -> Option<usize> {
    let inside = text.strip_prefix('\'')?;
    let mut rest = inside.strip_prefix('\\').unwrap_or(inside).chars();
    rest.next()?;
    Some(text.len() - rest.as_str().strip_prefix('\'')?.len())
}

/// The offset of the first quote that is not escaped.
fn next_quote(text: &str) -> Option<usize> {
    let mut bytes = text.bytes().enumerate();
    while let Some((offset, byte)) = bytes.next() {
        match byte {
            b'"' => return Some(offset),
            b'\\' => _ = bytes.next(),
            _ => {}
        }
    }
    None
}

fn may_follow_string(text: &str) -> bool {
    let is_between_values = |next: char| next.is_whitespace() || ",:)]}".contains(next);
    let is_comment = text.starts_with("//") || text.starts_with("/*");
    text.is_empty() || text.starts_with(is_between_values) || is_comment
}
