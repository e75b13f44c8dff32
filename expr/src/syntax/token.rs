use std::ops::Range;

use unicode_ident::{is_xid_continue, is_xid_start};

use super::Operator;
use crate::error::{BAD_EXPRESSION, Error};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token {
    Number(f32),
    Name,
    Operator(Operator),
    /// A keyword, or one of `( ) [ ] , ; . =`.
    Mark(&'static str),
    End,
}

const KEYWORDS: [&str; 5] = ["let", "if", "then", "else", "not"];
const MARKS: [&str; 8] = ["(", ")", "[", "]", ",", ";", ".", "="];
// A longer symbol comes before the one that it starts with.
const SYMBOLS: [Operator; 12] = {
    use Operator::*;
    [
        Add,
        Subtract,
        Multiply,
        Divide,
        Remainder,
        Power,
        LessOrEqual,
        Less,
        GreaterOrEqual,
        Greater,
        Equal,
        NotEqual,
    ]
};

/// The first token at or after the byte `from`.
pub(super) fn next(source: &str, from: usize) -> Result<(Token, Range<usize>), Error> {
    let rest = source[from..].trim_start();
    let start = source.len() - rest.len();
    let span = |length: usize| start..start + length;
    let Some(first) = rest.chars().next() else {
        return Ok((Token::End, span(0)));
    };
    if starts_with_digit(rest.strip_prefix('.').unwrap_or(rest)) {
        let text = number_text(rest);
        return match text.parse() {
            Ok(number) => Ok((Token::Number(number), span(text.len()))),
            Err(_) => Err(Error::new(
                BAD_EXPRESSION,
                format!("`{text}` is not a number"),
                span(text.len()),
            )
            .with_help("write numbers as `2`, `0.5` or `1e-3`, and products with `*`")),
        };
    }
    if first == '_' || is_xid_start(first) {
        let word = &rest[..rest.find(|c| !is_xid_continue(c)).unwrap_or(rest.len())];
        let token = match word {
            "and" => Token::Operator(Operator::And),
            "or" => Token::Operator(Operator::Or),
            _ => KEYWORDS
                .into_iter()
                .find(|&keyword| keyword == word)
                .map_or(Token::Name, Token::Mark),
        };
        return Ok((token, span(word.len())));
    }
    if rest.starts_with("**") {
        return Err(
            Error::new(BAD_EXPRESSION, "`**` is not an operator", span(2))
                .with_help("write a power as `a^b`"),
        );
    }
    if let Some(operator) = SYMBOLS
        .into_iter()
        .find(|operator| rest.starts_with(operator.symbol()))
    {
        return Ok((Token::Operator(operator), span(operator.symbol().len())));
    }
    match MARKS.into_iter().find(|mark| rest.starts_with(mark)) {
        Some(mark) => Ok((Token::Mark(mark), span(1))),
        None => Err(stray(first, span(first.len_utf8()))),
    }
}

/// Whether an expression could spell this as a name.
pub(crate) fn is_name(text: &str) -> bool {
    next(text, 0) == Ok((Token::Name, 0..text.len()))
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}

/// Takes in trailing letters too, so that `2x` is reported whole.
fn number_text(rest: &str) -> &str {
    let is_exponent_sign = |at: usize, c| {
        matches!(c, '+' | '-')
            && rest[..at].ends_with(['e', 'E'])
            && starts_with_digit(&rest[at + 1..])
    };
    let end = rest
        .char_indices()
        .find(|&(at, c)| !(c == '.' || is_xid_continue(c) || is_exponent_sign(at, c)));
    &rest[..end.map_or(rest.len(), |(at, _)| at)]
}

fn stray(character: char, span: Range<usize>) -> Error {
    let shown = if character.is_ascii_graphic() {
        character.to_string()
    } else {
        character.escape_debug().to_string()
    };
    let error = Error::new(
        BAD_EXPRESSION,
        format!("`{shown}` has no meaning in an expression"),
        span,
    );
    error.with_help(match character {
        '&' => "write `a and b`",
        '|' => "write `a or b`",
        '!' => "write `not a`",
        '?' | ':' | '{' | '}' => "write a choice as `if c then a else b`",
        '$' => "write the name without `$`",
        '#' => "write a colour as `vec3(r, g, b)`",
        '−' | '–' | '—' => "write a plain minus sign, `-`",
        '×' | '·' => "write a product with `*`",
        '÷' => "write a quotient with `/`",
        _ => "the operators are `+ - * / % ^`, comparisons, `and`, `or` and `not`",
    })
}
