//! Just enough of WGSL's grammar to rename things and to bound a text before naga sees it.

use std::ops::Range;

/// A word, a number or one mark. White space and comments lie between tokens.
#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub(super) text: &'a str,
    pub(super) start: usize,
    /// Whether it is a word that may refer to a declaration: not a member, where it is declared or where it is read.
    pub(super) is_name: bool,
}

impl Token<'_> {
    pub(super) fn range(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }
}

pub(super) fn is_identifier(text: &str) -> bool {
    let mut characters = text.chars();
    characters
        .next()
        .is_some_and(|first| first.is_alphabetic() || first == '_')
        && characters.all(|c| c.is_alphanumeric() || c == '_')
        && text != "_"
        && !text.starts_with("__")
}

/// The tokens of a text, or the place of a comment that is never closed.
pub(super) fn tokenize(text: &str) -> Result<Vec<Token<'_>>, Range<usize>> {
    let (mut tokens, mut at, mut in_struct) = (Vec::<Token>::new(), 0, false);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let ends_line = |c| matches!(c, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}');
        let in_word =
            |c: char| c.is_alphanumeric() || c == '_' || (first.is_ascii_digit() && c == '.');
        let length = match first {
            '/' if rest.starts_with("//") => rest.find(ends_line).unwrap_or(rest.len()),
            '/' if rest.starts_with("/*") => block_comment(rest).ok_or(at..at + 2)?,
            // WGSL counts the marks of writing direction as white space too.
            _ if first.is_whitespace() || matches!(first, '\u{200e}' | '\u{200f}') => {
                first.len_utf8()
            }
            _ => {
                let length = rest
                    .find(|c| !in_word(c))
                    .unwrap_or(rest.len())
                    .max(first.len_utf8());
                let word = &rest[..length];
                let before = tokens.last().map_or("", |token| token.text);
                in_struct = word == "struct" || (in_struct && word != "}");
                if let (Some(member), true) = (tokens.last_mut(), in_struct && word == ":") {
                    member.is_name = false;
                }
                tokens.push(Token {
                    text: word,
                    start: at,
                    is_name: is_identifier(word) && before != ".",
                });
                length
            }
        };
        at += length;
    }
    Ok(tokens)
}

fn block_comment(text: &str) -> Option<usize> {
    let (mut at, mut open) = (2, 1);
    while open > 0 {
        match text.as_bytes().get(at..at + 2)? {
            b"/*" => (open, at) = (open + 1, at + 2),
            b"*/" => (open, at) = (open - 1, at + 2),
            _ => at += 1,
        }
    }
    Some(at)
}

/// A declaration at the top level of a module.
pub(super) struct Item<'a> {
    pub(super) keyword: Token<'a>,
    pub(super) name: &'a str,
    pub(super) tokens: &'a [Token<'a>],
}

pub(super) fn items<'a>(tokens: &'a [Token<'a>]) -> Vec<Item<'a>> {
    let mut depth = 0;
    let ends = |token: &Token| {
        depth += i32::from(token.text == "{") - i32::from(token.text == "}");
        depth == 0 && matches!(token.text, "}" | ";")
    };
    let item = |tokens: &'a [Token<'a>]| {
        let after_address_space = if tokens.get(1)?.text == "<" { 4 } else { 1 };
        Some(Item {
            keyword: tokens[0],
            name: tokens.get(after_address_space)?.text,
            tokens,
        })
    };
    tokens.split_inclusive(ends).filter_map(item).collect()
}

/// What is wrong with the shape of a text.
pub(super) enum Misshapen {
    Unbalanced(Range<usize>),
    TooDeep(Range<usize>),
}

/// naga recurses once per operator of an expression, per bracket and per `else`, so their nesting is bounded.
pub(super) const MAX_NESTING: usize = 400;

pub(super) fn check_shape(tokens: &[Token]) -> Result<(), Misshapen> {
    // For each open bracket: the token, and the depth where it stands.
    let (mut open, mut depth) = (Vec::<(&Token, usize)>::new(), 0);
    for (position, token) in tokens.iter().enumerate() {
        let outside = open.last().map_or(0, |&(_, depth)| depth);
        match token.text {
            "(" | "[" | "{" => {
                depth += 2;
                open.push((token, depth));
            }
            ")" | "]" | "}" => match open
                .pop()
                .map(|(opener, depth)| ((opener.text, token.text), depth))
            {
                Some((("(", ")") | ("[", "]"), before)) => {
                    depth = before - 2 + usize::from(token.text == "]")
                }
                Some((("{", "}"), before))
                    if tokens
                        .get(position + 1)
                        .is_some_and(|next| next.text == "else") =>
                {
                    depth = before
                }
                Some((("{", "}"), _)) => depth = open.last().map_or(0, |&(_, depth)| depth),
                _ => return Err(Misshapen::Unbalanced(token.range())),
            },
            "," | ";" => depth = outside,
            "+" | "-" | "*" | "/" | "%" | "&" | "|" | "^" | "<" | ">" | "!" | "~" | "." => {
                depth += 1
            }
            _ => {}
        }
        if depth > MAX_NESTING {
            return Err(Misshapen::TooDeep(token.range()));
        }
    }
    open.pop().map_or(Ok(()), |(token, _)| {
        Err(Misshapen::Unbalanced(token.range()))
    })
}
