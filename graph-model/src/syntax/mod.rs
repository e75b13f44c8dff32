//! RON as a tree that knows where each part was written.
//!
//! The `ron` crate gives no spans, keeps only the last of two equal keys and loses bare names, so
//! files are read here.

mod lex;
mod parse;
mod print;
mod splice;

pub(crate) use lex::offset_in_literal;
pub(crate) use splice::splice;

use crate::{Diagnostic, Kind, Name, Source, Span};
use std::num::NonZeroU32;
use std::sync::Arc;

/// A round number just below the largest `i64`.
const MAX_WHOLE_FLOAT: f64 = 9e18;

/// Any RON value, with its span. It compares by its data alone, and prints as RON.
///
/// ```
/// # use texgraph_graph_model as texgraph;
/// use texgraph::Ron;
///
/// let meta: Ron = "(width_cm: 200, tags: [Stone])".parse().unwrap();
/// assert_eq!(meta.get("width_cm").and_then(Ron::as_number), Some(200.0));
/// ```
#[derive(Clone, Debug)]
pub struct Ron {
    data: RonData,
    span: Span,
    /// For a value that was parsed, where it ends with any `Some(..)` around it.
    outer_end: Option<NonZeroU32>,
}

/// The shapes of a [`Ron`]. `Some(x)` reads as `x`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum RonData {
    /// `8`
    Integer(i64),
    /// `0.5`
    Float(f64),
    /// `true`
    Bool(bool),
    /// `"text"`
    Text(Arc<str>),
    /// A bare name, such as `Multiply` or `None`.
    Word(Arc<str>),
    /// `[a, b]`
    List(Vec<Ron>),
    /// `(a, b)` or `Name(a, b)`
    Tuple(Option<Arc<str>>, Vec<Ron>),
    /// `(field: a)` or `Name(field: a)`. Its keys are words.
    Record(Option<Arc<str>>, Vec<(Ron, Ron)>),
    /// `{key: a}`
    Map(Vec<(Ron, Ron)>),
}

impl Ron {
    /// Reads a whole source as one value.
    pub fn read(source: &Arc<Source>) -> Result<Self, Diagnostic> {
        parse::parse(source)
    }

    /// The word that a source starts with, such as `Graph`, even if the rest cannot be read.
    #[doc(hidden)]
    pub fn opening_word(source: &Arc<Source>) -> &str {
        parse::opening_word(source)
    }

    /// What someone means by typing `text` for a port of some kind: as in a file, but quotes and
    /// outer brackets are optional. With `Kind::Text`, even a number is a string.
    pub fn from_typed(text: &str, kind: Kind) -> Self {
        let takes_text = kind == Kind::Text;
        let parsed = text
            .parse::<Self>()
            .or_else(|_| format!("[{text}]").parse());
        let Ok(parsed) = parsed else {
            return text.into();
        };
        let means_what_it_parses_as = match parsed.data() {
            RonData::Text(_) => true,
            RonData::Word(_) => false,
            // Blank text in the brackets that were added is no list.
            RonData::List(items) if items.is_empty() => text.trim() == "[]",
            _ => !takes_text,
        };
        if means_what_it_parses_as {
            parsed.at(Span::default())
        } else {
            text.into()
        }
    }

    /// The same value, as if it were written at `span`.
    pub fn at(self, span: Span) -> Self {
        Self {
            data: self.data,
            span,
            outer_end: None,
        }
    }

    /// What it holds.
    pub fn data(&self) -> &RonData {
        &self.data
    }

    /// Where it was written.
    pub fn span(&self) -> &Span {
        &self.span
    }

    /// Its value, if it is a number.
    pub fn as_number(&self) -> Option<f64> {
        match self.data {
            RonData::Integer(number) => Some(number as f64),
            RonData::Float(number) => Some(number),
            _ => None,
        }
    }

    /// Its value, if it is a whole number, however that is written.
    pub fn as_integer(&self) -> Option<i64> {
        match self.data {
            RonData::Integer(number) => Some(number),
            RonData::Float(number) if number.fract() == 0.0 && number.abs() < MAX_WHOLE_FLOAT => {
                Some(number as i64)
            }
            _ => None,
        }
    }

    /// Its text, if it is a string.
    pub fn as_text(&self) -> Option<&str> {
        if let RonData::Text(text) = &self.data {
            Some(text)
        } else {
            None
        }
    }

    /// Its text and span, if it is a string or a bare name.
    pub fn as_name(&self) -> Option<Name> {
        match &self.data {
            RonData::Text(text) | RonData::Word(text) => {
                Some(Name::new(text.clone(), self.span.clone()))
            }
            _ => None,
        }
    }

    /// Its items, if it is a list or a tuple with no name.
    pub fn as_items(&self) -> Option<&[Ron]> {
        match &self.data {
            RonData::List(items) | RonData::Tuple(None, items) => Some(items),
            _ => None,
        }
    }

    /// Its keys and values, if it is a map or a record.
    pub fn as_entries(&self) -> Option<&[(Ron, Ron)]> {
        match &self.data {
            RonData::Map(entries) | RonData::Record(_, entries) => Some(entries),
            RonData::Tuple(_, items) if items.is_empty() => Some(&[]),
            _ => None,
        }
    }

    /// The value under a key of a map or a field of a record.
    pub fn get(&self, key: &str) -> Option<&Ron> {
        self.as_entries()?
            .iter()
            .find(|(name, _)| name.key_text() == Some(key))
            .map(|(_, value)| value)
    }

    /// Where it ends in its source, with any `Some(..)` around it. `None` unless it was parsed.
    fn outer_end(&self) -> Option<usize> {
        Some(self.outer_end?.get() as usize)
    }

    /// Its text, if it is a string or a bare name, either of which a key may be.
    pub(crate) fn key_text(&self) -> Option<&str> {
        if let RonData::Text(text) | RonData::Word(text) = &self.data {
            Some(text)
        } else {
            None
        }
    }

    pub(crate) fn word(name: &str) -> Self {
        RonData::Word(name.into()).into()
    }

    /// What it is, for a message that says it is the wrong thing.
    pub fn describe(&self) -> String {
        match &self.data {
            RonData::Integer(_) | RonData::Float(_) => "a number".into(),
            RonData::Bool(value) => format!("`{value}`"),
            RonData::Text(_) => "a string".into(),
            RonData::Word(word) => format!("`{word}`"),
            RonData::List(items) | RonData::Tuple(None, items) => {
                format!("a list of {}", items.len())
            }
            RonData::Tuple(Some(name), _) | RonData::Record(Some(name), _) => {
                format!("a `{name}(..)`")
            }
            RonData::Record(None, _) => "a record".into(),
            RonData::Map(_) => "a map".into(),
        }
    }
}

impl PartialEq for Ron {
    fn eq(&self, other: &Self) -> bool {
        match (&self.data, &other.data) {
            (RonData::Float(a), RonData::Float(b)) => a.to_bits() == b.to_bits(),
            (a, b) => a == b,
        }
    }
}

impl std::str::FromStr for Ron {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self, Diagnostic> {
        Self::read(&Source::new("", text))
    }
}

impl From<RonData> for Ron {
    fn from(data: RonData) -> Self {
        Self {
            data,
            span: Span::default(),
            outer_end: None,
        }
    }
}

impl From<f64> for Ron {
    fn from(number: f64) -> Self {
        RonData::Float(number).into()
    }
}

impl From<f32> for Ron {
    /// Widens by way of the shortest decimal, so that 0.1 is written as 0.1.
    fn from(number: f32) -> Self {
        match number.to_string().parse::<f64>() {
            Ok(short) if short as f32 == number => short.into(),
            _ => f64::from(number).into(),
        }
    }
}

impl From<i64> for Ron {
    fn from(number: i64) -> Self {
        RonData::Integer(number).into()
    }
}

impl From<i32> for Ron {
    fn from(number: i32) -> Self {
        i64::from(number).into()
    }
}

impl From<bool> for Ron {
    fn from(value: bool) -> Self {
        RonData::Bool(value).into()
    }
}

impl From<&str> for Ron {
    fn from(text: &str) -> Self {
        RonData::Text(text.into()).into()
    }
}

impl From<&Name> for Ron {
    fn from(text: &Name) -> Self {
        Ron::from(text.as_str()).at(text.span().clone())
    }
}

impl<const N: usize> From<[f32; N]> for Ron {
    fn from(numbers: [f32; N]) -> Self {
        RonData::Tuple(None, numbers.map(Ron::from).into()).into()
    }
}
