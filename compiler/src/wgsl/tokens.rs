//! Just enough of WGSL's grammar to rename things, and to bound a text before naga sees it.

use std::ops::Range;

/// naga recurses once per operator of an expression, per bracket and per `else`, so their nesting
/// is bounded.
pub(super) const MAX_NESTING: usize = 400;
/// What an open bracket adds to the nesting. An operator adds 1.
const BRACKET_DEPTH: usize = 2;

/// A word, a number or one mark. White space and comments lie between tokens.
#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub(super) text: &'a str,
    pub(super) start: usize,
    /// Whether it is a word that may refer to a declaration. The member of a structure is not,
    /// either where it is declared or where it is read.
    pub(super) is_name: bool,
}

impl Token<'_> {
    pub(super) fn range(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }
}

/// The tokens of a text, or the span that opens a comment which is never closed.
pub(super) fn tokenize(text: &str) -> Result<Vec<Token<'_>>, Range<usize>> {
    let mut tokens: Vec<Token> = Vec::new();
    let mut in_struct = false;
    let mut at = 0;
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        if rest.starts_with("//") {
            at += rest.find(ends_line).unwrap_or(rest.len());
            continue;
        }
        if rest.starts_with("/*") {
            at += block_comment_length(rest).ok_or(at..at + 2)?;
            continue;
        }
        if is_blank(first) {
            at += first.len_utf8();
            continue;
        }

        let word = &rest[..token_length(rest, first)];
        match word {
            "struct" => in_struct = true,
            "}" => in_struct = false,
            _ => {}
        }
        if in_struct
            && word == ":"
            && let Some(member) = tokens.last_mut()
        {
            member.is_name = false;
        }
        let follows_dot = tokens.last().is_some_and(|token| token.text == ".");
        tokens.push(Token {
            text: word,
            start: at,
            is_name: is_identifier(word) && !follows_dot,
        });
        at += word.len();
    }
    Ok(tokens)
}

/// Where a kernel's text has names that may refer to a declaration. The text need not compile.
///
/// ```
/// let names = texgraph_compiler::wgsl_names("out = uv.x; /* not closed");
/// assert_eq!(names, [0..3, 6..8]);
/// ```
pub fn wgsl_names(text: &str) -> Vec<Range<usize>> {
    let tokens = tokenize(text).or_else(|comment| tokenize(&text[..comment.start]));
    let tokens = tokens.unwrap_or_default();
    let names = tokens.iter().filter(|token| token.is_name);
    names.map(Token::range).collect()
}

pub(super) fn is_identifier(text: &str) -> bool {
    let starts_well = text.starts_with(|first: char| first.is_alphabetic() || first == '_');
    starts_well && text.chars().all(is_in_word) && text != "_" && !text.starts_with("__")
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn ends_line(character: char) -> bool {
    matches!(character, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// WGSL counts the marks of writing direction as white space too.
fn is_blank(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{200e}' | '\u{200f}')
}

/// The length of the word, number or mark that a text starts with. `first` is its first character.
fn token_length(text: &str, first: char) -> usize {
    let is_number = first.is_ascii_digit();
    let continues = |character| is_in_word(character) || (is_number && character == '.');
    let word_length = text
        .find(|character| !continues(character))
        .unwrap_or(text.len());
    word_length.max(first.len_utf8())
}

/// The length of the block comment that a text starts with, if it is closed. Such comments nest.
fn block_comment_length(text: &str) -> Option<usize> {
    let mut at = 2;
    let mut open = 1;
    while open > 0 {
        match text.as_bytes().get(at..at + 2)? {
            b"/*" => {
                open += 1;
                at += 2;
            }
            b"*/" => {
                open -= 1;
                at += 2;
            }
            _ => at += 1,
        }
    }
    Some(at)
}

/// A declaration at the top level of a module.
pub(super) struct Item<'t, 'a> {
    pub(super) keyword: Token<'a>,
    pub(super) name: &'a str,
    /// All of it, from the keyword on.
    pub(super) tokens: &'t [Token<'a>],
}

/// Cuts a module's tokens after each `;` or `}` that is inside no braces.
pub(super) fn items<'t, 'a>(tokens: &'t [Token<'a>]) -> Vec<Item<'t, 'a>> {
    let mut depth = 0;
    let ends_item = |token: &Token| {
        match token.text {
            "{" => depth += 1,
            "}" => depth -= 1,
            _ => {}
        }
        depth == 0 && matches!(token.text, "}" | ";")
    };
    tokens.split_inclusive(ends_item).filter_map(item).collect()
}

fn item<'t, 'a>(tokens: &'t [Token<'a>]) -> Option<Item<'t, 'a>> {
    // The name follows the keyword, or its address space as in `var<private> uv`.
    let has_address_space = tokens.get(1)?.text == "<";
    let name = tokens.get(if has_address_space { 4 } else { 1 })?;
    Some(Item {
        keyword: tokens[0],
        name: name.text,
        tokens,
    })
}

/// What is wrong with the nesting of a text, and at which token.
pub(super) enum NestingError {
    Unbalanced(Range<usize>),
    TooDeep(Range<usize>),
}

/// Checks that brackets match, and that naga's recursion stays within [`MAX_NESTING`].
///
/// The depth rises with each operator and open bracket. At a comma or the end of a statement, it
/// falls back to what it was just inside the innermost bracket.
pub(super) fn check_nesting(tokens: &[Token]) -> Result<(), NestingError> {
    struct OpenBracket<'a> {
        token: Token<'a>,
        depth_inside: usize,
    }
    let depth_inside = |open: &[OpenBracket]| open.last().map_or(0, |bracket| bracket.depth_inside);

    let mut open = Vec::new();
    let mut depth = 0;
    for (position, &token) in tokens.iter().enumerate() {
        match token.text {
            "(" | "[" | "{" => {
                depth += BRACKET_DEPTH;
                open.push(OpenBracket {
                    token,
                    depth_inside: depth,
                });
            }
            ")" | "]" | "}" => {
                let Some(bracket) = open.pop() else {
                    return Err(NestingError::Unbalanced(token.range()));
                };
                let depth_before = bracket.depth_inside - BRACKET_DEPTH;
                let next = tokens.get(position + 1).map(|next| next.text);
                depth = match (bracket.token.text, token.text) {
                    ("(", ")") => depth_before,
                    // An index is an operator on what comes before it.
                    ("[", "]") => depth_before + 1,
                    // An `else` lies within its `if`.
                    ("{", "}") if next == Some("else") => bracket.depth_inside,
                    ("{", "}") => depth_inside(&open),
                    _ => return Err(NestingError::Unbalanced(token.range())),
                };
            }
            "," | ";" => depth = depth_inside(&open),
            "+" | "-" | "*" | "/" | "%" | "&" | "|" | "^" | "<" | ">" | "!" | "~" | "." => {
                depth += 1;
            }
            _ => {}
        }
        if depth > MAX_NESTING {
            return Err(NestingError::TooDeep(token.range()));
        }
    }
    match open.pop() {
        Some(unclosed) => Err(NestingError::Unbalanced(unclosed.token.range())),
        None => Ok(()),
    }
}
