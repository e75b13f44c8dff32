//! A tree for any text, however broken.
//!
//! texgraph's parser stops at the first error, and a file is seldom whole at the moment when its
//! author asks for a completion. This one never fails, and gives a valid file the same tree.
//!
//! 1. [`tokens`] cuts the text up. It ends the strings that lack a closing quote, and puts an empty
//!    word at the cursor if something could be written there.
//! 2. [`brackets`] closes the brackets that are left open, guided by indentation.
//! 3. This file builds the tree, whether or not commas and colons are where they should be.

mod brackets;
mod tokens;

use std::ops::Range;
use std::sync::Arc;
use texgraph::{Ron, RonData, Source, Span};
use tokens::{Bracket, Token, TokenKind};

/// The tree of a text. With a cursor, it has a word or a string there wherever one may be typed.
///
/// A key that lacks a value has `None`, with no span.
pub(crate) fn read(source: &Arc<Source>, cursor: Option<usize>) -> Ron {
    let tokens = brackets::balance(tokens::scan(source.text(), cursor));
    let mut builder = Builder {
        source,
        rest: &tokens,
    };
    let mut top = builder.entries().into_iter().map(|entry| entry.first);
    let Some(first) = top.next() else {
        return missing();
    };
    // Stray words may come before the record, as a merge conflict's markers do.
    let has_brackets = |value: &Ron| value.as_name().is_none() && value.as_number().is_none();
    if has_brackets(&first) {
        return first;
    }
    top.find(has_brackets).unwrap_or(first)
}

/// The name before a value's brackets.
pub(crate) fn record_name(value: &Ron) -> Option<&str> {
    match value.data() {
        RonData::Record(name, _) | RonData::Tuple(name, _) => name.as_deref(),
        _ => None,
    }
}

/// The bytes between the quotes of a string with this span.
pub(crate) fn inside_quotes(span: &Span) -> Range<usize> {
    let Range { start, end } = span.range();
    let Some((before, rest)) = span.text().split_once('"') else {
        return start..end;
    };
    let hashes = before.trim_start_matches(['b', 'r']);
    let inside = rest.strip_suffix(&format!("\"{hashes}")).unwrap_or(rest);
    let start = start + before.len() + 1;
    start..start + inside.len()
}

fn missing() -> Ron {
    RonData::Word("None".into()).into()
}

/// An item, or a key and what follows its colon.
struct Entry {
    first: Ron,
    value: Option<Ron>,
}

/// Its recursion is as deep as the brackets, which [`brackets::balance`] limits.
struct Builder<'a> {
    source: &'a Arc<Source>,
    rest: &'a [Token],
}

impl<'a> Builder<'a> {
    fn kind_ahead(&self, count: usize) -> Option<TokenKind> {
        self.rest.get(count).map(|token| token.kind)
    }

    fn take(&mut self) -> Option<&'a Token> {
        self.rest.split_off_first()
    }

    /// The entries up to the next closing bracket, which is left to be taken.
    fn entries(&mut self) -> Vec<Entry> {
        let mut entries = Vec::new();
        while !matches!(self.kind_ahead(0), None | Some(TokenKind::Close(_))) {
            let Some(first) = self.value() else {
                self.take();
                continue;
            };
            let mut value = None;
            if self.kind_ahead(0) == Some(TokenKind::Colon) {
                self.take();
                value = Some(self.value_of_key().unwrap_or_else(missing));
            }
            entries.push(Entry { first, value });
        }
        entries
    }

    /// What follows a colon, unless that is the next entry's key.
    fn value_of_key(&mut self) -> Option<Ron> {
        if self.kind_ahead(1) == Some(TokenKind::Colon) {
            return None;
        }
        self.value()
    }

    /// The value that starts here. If none does, nothing is taken.
    fn value(&mut self) -> Option<Ron> {
        let token = self.rest.first()?;
        let span = Span::new(self.source, token.range.clone());
        let start = token.range.start;
        let is_before_brackets = self.kind_ahead(1) == Some(TokenKind::Open(Bracket::Round));
        match token.kind {
            TokenKind::Open(bracket) => Some(self.group(bracket, None, start)),
            TokenKind::Word if is_before_brackets => {
                self.take();
                Some(self.group(Bracket::Round, Some(span.text().into()), start))
            }
            TokenKind::Word => self.take().map(|_| word(span)),
            TokenKind::Text => self.take().map(|_| string(span)),
            TokenKind::Close(_) | TokenKind::Comma | TokenKind::Colon => None,
        }
    }

    /// The value in the brackets that open here.
    fn group(&mut self, bracket: Bracket, name: Option<Arc<str>>, start: usize) -> Ron {
        self.take();
        let mut entries = self.entries();
        let end = self.take().map_or(start, |close| close.range.end);

        let has_keys = entries.iter().any(|entry| entry.value.is_some());
        if name.as_deref() == Some("Some") && entries.len() == 1 && !has_keys {
            return entries.remove(0).first;
        }
        let entries = entries.into_iter();
        let item = |entry: Entry| entry.first;
        let pair = |entry: Entry| (entry.first, entry.value.unwrap_or_else(missing));
        let data = match bracket {
            Bracket::Square => RonData::List(entries.map(item).collect()),
            Bracket::Curly => RonData::Map(entries.map(pair).collect()),
            Bracket::Round if has_keys => RonData::Record(name, entries.map(pair).collect()),
            Bracket::Round => RonData::Tuple(name, entries.map(item).collect()),
        };
        Ron::from(data).at(Span::new(self.source, start..end))
    }
}

/// A name, a number or a `bool`.
fn word(span: Span) -> Ron {
    let as_name = |_| RonData::Word(span.text().into()).into();
    span.text().parse::<Ron>().unwrap_or_else(as_name).at(span)
}

/// A string that is not closed, or has a bad escape, stands for its text as it is written.
fn string(span: Span) -> Ron {
    let text = span.source().map_or("", |source| source.text());
    let as_written = |_| Ron::from(&text[inside_quotes(&span)]);
    span.text()
        .parse::<Ron>()
        .unwrap_or_else(as_written)
        .at(span)
}
