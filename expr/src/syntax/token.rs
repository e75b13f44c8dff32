//! Cuts text into tokens, one at a time.

use std::ops::Range;

use unicode_ident::{is_xid_continue, is_xid_start};

use super::{Literal, Operator};
use crate::error::{BAD_EXPRESSION, Error};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token {
    Number(Literal),
    /// Stands for a number that has been reported as malformed.
    BadNumber,
    Name,
    Operator(Operator),
    /// One of [`KEYWORDS`] or [`PUNCTUATION`].
    Mark(&'static str),
    End,
}

impl Token {
    /// Whether it is one that can follow a complete value, other than to make it longer.
    pub(super) fn ends_a_value(self) -> bool {
        matches!(
            self,
            Self::End | Self::Mark(")" | "]" | "}" | "," | ";" | "then" | "else")
        )
    }
}

const KEYWORDS: [&str; 5] = ["let", "if", "then", "else", "not"];
const PUNCTUATION: [&str; 10] = ["(", ")", "[", "]", "{", "}", ",", ";", ".", "="];

/// Other spellings of the operators that are words.
const SYNONYMS: [(&str, Token); 3] = [
    ("&&", Token::Operator(Operator::And)),
    ("||", Token::Operator(Operator::Or)),
    ("!", Token::Mark("not")),
];

/// The operators that are not words. A longer symbol comes before the one that it starts with.
const SYMBOLS: [Operator; 12] = [
    Operator::Add,
    Operator::Subtract,
    Operator::Multiply,
    Operator::Divide,
    Operator::Remainder,
    Operator::Power,
    Operator::LessOrEqual,
    Operator::Less,
    Operator::GreaterOrEqual,
    Operator::Greater,
    Operator::Equal,
    Operator::NotEqual,
];

/// The first token at or after the byte `from`, and its span.
pub(super) fn next(source: &str, from: usize) -> Result<(Token, Range<usize>), Error> {
    let rest = without_leading_blanks(&source[from..]);
    let start = source.len() - rest.len();
    let span_of = |text: &str| start..start + text.len();
    let Some(first) = rest.chars().next() else {
        return Ok((Token::End, start..start));
    };

    if starts_number(rest) {
        let text = number_text(rest);
        let number = Literal::parse(text).ok_or_else(|| bad_number(text, span_of(text)))?;
        return Ok((Token::Number(number), span_of(text)));
    }
    if first == '_' || is_xid_start(first) {
        let end = rest.find(|c| !is_xid_continue(c)).unwrap_or(rest.len());
        let word = &rest[..end];
        return Ok((word_token(word), span_of(word)));
    }
    if rest.starts_with("**") {
        let error = Error::new(BAD_EXPRESSION, "`**` is not an operator", span_of("**"));
        return Err(error.with_help("write a power as `a^b`"));
    }
    if rest.starts_with("/*") {
        let error = Error::new(BAD_EXPRESSION, "`/*` starts no comment", span_of("/*"));
        return Err(error.with_help("write a comment as `// to the end of the line`"));
    }
    for operator in SYMBOLS {
        if rest.starts_with(operator.symbol()) {
            return Ok((Token::Operator(operator), span_of(operator.symbol())));
        }
    }
    for (symbol, token) in SYNONYMS {
        if rest.starts_with(symbol) {
            return Ok((token, span_of(symbol)));
        }
    }
    for mark in PUNCTUATION {
        if rest.starts_with(mark) {
            return Ok((Token::Mark(mark), span_of(mark)));
        }
    }
    Err(bad_character(first, start..start + first.len_utf8()))
}

/// Whether an expression could spell this as a name.
pub(crate) fn is_name(text: &str) -> bool {
    next(text, 0) == Ok((Token::Name, 0..text.len()))
}

/// Skips white space and comments.
fn without_leading_blanks(text: &str) -> &str {
    let mut rest = text.trim_start();
    while rest.starts_with("//") {
        let line_end = rest.find(['\n', '\r']).unwrap_or(rest.len());
        rest = rest[line_end..].trim_start();
    }
    rest
}

fn word_token(word: &str) -> Token {
    match word {
        "and" => Token::Operator(Operator::And),
        "or" => Token::Operator(Operator::Or),
        _ => match KEYWORDS.into_iter().find(|&keyword| keyword == word) {
            Some(keyword) => Token::Mark(keyword),
            None => Token::Name,
        },
    }
}

pub(super) fn starts_number(text: &str) -> bool {
    starts_with_digit(text.strip_prefix('.').unwrap_or(text))
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}

/// The number at the start of `rest`. It takes in trailing letters, so `2x` is reported whole.
fn number_text(rest: &str) -> &str {
    for (at, character) in rest.char_indices() {
        let is_exponent_sign = matches!(character, '+' | '-')
            && rest[..at].ends_with(['e', 'E'])
            && starts_with_digit(&rest[at + 1..]);
        if !(character == '.' || is_xid_continue(character) || is_exponent_sign) {
            return &rest[..at];
        }
    }
    rest
}

fn bad_number(text: &str, span: Range<usize>) -> Error {
    Error::new(BAD_EXPRESSION, format!("`{text}` is not a number"), span)
        .with_help("write numbers as `2`, `0.5` or `1e-3`, and products with `*`")
}

fn bad_character(character: char, span: Range<usize>) -> Error {
    let shown = if character.is_ascii_graphic() {
        character.to_string()
    } else {
        character.escape_debug().to_string()
    };
    let message = format!("`{shown}` has no meaning in an expression");
    let help = match character {
        '&' => "write `a && b` or `a and b`",
        '|' => "write `a || b` or `a or b`",
        '?' | ':' => "write a choice as `if c { a } else { b }`",
        '$' => "write the name without `$`",
        '#' => "write a colour as `color(r, g, b)`",
        '−' | '–' | '—' => "write a plain minus sign, `-`",
        '×' | '·' => "write a product with `*`",
        '÷' => "write a quotient with `/`",
        _ => "the operators are `+ - * / % ^`, comparisons, `and`, `or` and `not`",
    };
    Error::new(BAD_EXPRESSION, message, span).with_help(help)
}
