//! The word or string at an offset, and the keys that lead to it.

use crate::syntax::{inside_quotes, record_name};
use std::ops::Range;
use texgraph::{Name, Ron, RonData, Span};

/// What part a word or a string plays in the brackets around it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Slot {
    Key,
    /// It may also be an item of a list, or the name before a value's brackets.
    Value,
    /// An item in round brackets, which is the name of a field if a colon is still to come.
    Either,
}

pub(crate) struct Cursor<'a> {
    /// The keys from the top of the file. For a value, the last is its own.
    pub(crate) path: Vec<Name>,
    pub(crate) slot: Slot,
    /// The map or record whose entries lead here, and those around it, outermost first.
    pub(crate) parents: Vec<&'a Ron>,
    pub(crate) token: Name,
    pub(crate) is_quoted: bool,
}

impl<'a> Cursor<'a> {
    pub(crate) fn find(tree: &'a Ron, offset: usize) -> Option<Self> {
        let holds_offset = |value: &Ron| {
            let Range { start, end } = value.span().range();
            value.span().source().is_some() && (start..=end).contains(&offset)
        };
        let mut path = Vec::new();
        let mut parents = Vec::new();
        let mut slot = Slot::Value;
        let mut value = Some(tree).filter(|tree| holds_offset(tree))?;
        loop {
            if let Some(token) = token_at(value, offset) {
                return Some(Self {
                    path,
                    slot,
                    parents,
                    token,
                    is_quoted: value.as_text().is_some(),
                });
            }
            match value.data() {
                RonData::List(items) => {
                    slot = Slot::Value;
                    value = items.iter().find(|item| holds_offset(item))?;
                }
                RonData::Tuple(_, items) => {
                    slot = Slot::Either;
                    parents.push(value);
                    value = items.iter().find(|item| holds_offset(item))?;
                }
                _ => {
                    parents.push(value);
                    let mut entries = value.as_entries()?.iter();
                    let (key, inner) =
                        entries.find(|(key, inner)| holds_offset(key) || holds_offset(inner))?;
                    if holds_offset(key) {
                        slot = Slot::Key;
                        value = key;
                    } else {
                        slot = Slot::Value;
                        path.push(key.as_name()?);
                        value = inner;
                    }
                }
            }
        }
    }

    /// The bytes of the token, without any quotes.
    pub(crate) fn range(&self) -> Range<usize> {
        inside_quotes(self.token.span())
    }

    /// The other keys in the same brackets.
    pub(crate) fn other_keys(&self) -> impl Iterator<Item = Name> {
        let entries = self.parents.last().and_then(|parent| parent.as_entries());
        let keys = entries.unwrap_or_default().iter();
        keys.filter_map(|(key, _)| key.as_name())
            .filter(|key| key.span() != self.token.span())
    }
}

/// A value with no brackets, or the name before a value's brackets if the offset is on that.
fn token_at(value: &Ron, offset: usize) -> Option<Name> {
    let span = value.span();
    if let RonData::Bool(_) | RonData::Integer(_) | RonData::Float(_) = value.data() {
        return Some(Name::new(span.text(), span.clone()));
    }
    let Some(name) = record_name(value) else {
        return value.as_name();
    };
    let start = span.range().start;
    let span = Span::new(span.source()?, start..start + name.len());
    (offset <= span.range().end).then(|| Name::new(name, span))
}
