//! What browsers refuse in the way a text is written: operators that need brackets, literals, and
//! depth.
//!
//! naga has already accepted the text, so one walk over its tokens is enough. It keeps a stack of
//! open brackets, each with the operators that it has held since the last comma, semicolon or
//! assignment.

use super::Refusal;
use crate::wgsl::kernel_text::Part;
use crate::wgsl::tokens::Token;
use std::collections::HashSet;
use std::ops::Range;

/// Browsers count statements within statements against this, and separately brackets and prefix
/// operators.
const MAX_DEPTH: usize = 127;

/// Marks of more than one character, the longest first.
const LONG_MARKS: &[&str] = &[
    "<<=", ">>=", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "++", "--", "->", "+=", "-=",
    "*=", "/=", "%=", "&=", "|=", "^=",
];
/// The binary operators by how tightly naga binds them, the loosest first.
const PRECEDENCE: &[(&[&str], Family)] = &[
    (&["||"], Family::Logical),
    (&["&&"], Family::Logical),
    (&["|"], Family::Bitwise),
    (&["^"], Family::Bitwise),
    (&["&"], Family::Bitwise),
    (&["==", "!="], Family::Comparison),
    (&["<", "<=", ">", ">="], Family::Comparison),
    (&["<<", ">>"], Family::Shift),
    (&["+", "-"], Family::Arithmetic),
    (&["*", "/", "%"], Family::Arithmetic),
];
/// Keywords that an expression follows, so that a `-` after one is a prefix.
const BEFORE_EXPRESSIONS: &[&str] = &["return", "if", "while", "switch", "case", "const_assert"];

/// The spans are in `text`, which is a kernel's helpers or its body.
pub(in crate::wgsl) fn check_text(text: &str, tokens: &[Token], part: Part) -> Vec<Refusal> {
    let mut walk = Walk::default();
    if let Some(at) = text.find('\0') {
        walk.refuse(
            "a NUL character, even in a comment",
            "remove it",
            at..at + 1,
        );
    }
    // A body stands in the braces of a function.
    if part == Part::Body {
        walk.bracket.parser_depth = 1;
        walk.bracket.statement_depth = 1;
    }

    // A word may be several tokens, and then the later ones are passed over.
    let mut end = 0;
    for token in tokens {
        if token.start >= end {
            let word = walk.word_at(&text[token.start..], token);
            end = token.start + word.len();
            walk.visit(word, token.start..end);
        }
    }
    walk.refusals
}

#[derive(Clone, Copy, PartialEq)]
enum Family {
    Logical,
    Bitwise,
    Comparison,
    Shift,
    Arithmetic,
}

#[derive(Clone, Copy)]
struct Operator<'a> {
    text: &'a str,
    family: Family,
    precedence: usize,
}

impl<'a> Operator<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let precedence = PRECEDENCE
            .iter()
            .position(|(operators, _)| operators.contains(&text))?;
        Some(Self {
            text,
            family: PRECEDENCE[precedence].1,
            precedence,
        })
    }
}

/// The operators of one expression, outside its brackets.
#[derive(Default)]
struct Run<'a> {
    last: Option<Operator<'a>>,
    logical: Option<Operator<'a>>,
    /// The comparison since the last logical operator.
    comparison: Option<Operator<'a>>,
    is_reported: bool,
}

impl<'a> Run<'a> {
    /// Adds an operator, and gives an earlier one that WGSL wants bracketed apart from it.
    fn push(&mut self, next: Operator<'a>) -> Option<Operator<'a>> {
        use Family::{Arithmetic, Bitwise, Comparison, Logical, Shift};

        // Bitwise operators mix with no other beside them, and shifts with no arithmetic.
        let last = self.last.replace(next);
        let neighbour = last.filter(|last| match (last.family, next.family) {
            (Bitwise, _) | (_, Bitwise) => last.text != next.text,
            (Shift, Shift | Arithmetic) | (Arithmetic, Shift) => true,
            _ => false,
        });

        // However far apart they are, `&&` and `||` do not mix, and comparisons do not chain.
        let same_family = match next.family {
            Logical => {
                self.comparison = None;
                let earlier = self.logical.replace(next);
                earlier.filter(|earlier| earlier.text != next.text)
            }
            Comparison => self.comparison.replace(next),
            _ => None,
        };
        neighbour.or(same_family)
    }
}

/// An open bracket of any kind, or the whole text.
#[derive(Default)]
struct Bracket<'a> {
    run: Run<'a>,
    /// Whether it is the `<` of a type.
    is_template: bool,
    /// For braces, the first word of the statement that they belong to.
    owner: &'a str,
    /// The first word of the statement in hand.
    head: &'a str,
    /// How many `else if`s the statement in hand has had.
    chained: usize,
    statement_depth: usize,
    /// How many brackets and prefix operators lie around it.
    parser_depth: usize,
    /// For a loop that has had a `continue`, the names that it has declared since.
    skippable: Option<HashSet<&'a str>>,
}

#[derive(Default)]
struct Walk<'a> {
    bracket: Bracket<'a>,
    enclosing: Vec<Bracket<'a>>,
    previous: &'a str,
    /// Whether an operator here would be a binary one.
    is_after_operand: bool,
    /// How many prefix operators have come in a row.
    prefixes: usize,
    /// Whether the depth has been reported, which it is only once.
    is_too_deep: bool,
    refusals: Vec<Refusal>,
}

impl<'a> Walk<'a> {
    /// The whole operator or number that `rest` starts with, which may be several tokens.
    fn word_at(&self, rest: &'a str, token: &Token) -> &'a str {
        let closes_template = self.bracket.is_template && token.text == ">";
        if !closes_template
            && let Some(mark) = LONG_MARKS.iter().find(|&&mark| rest.starts_with(mark))
        {
            return mark;
        }
        &rest[..number_length(rest).unwrap_or(token.text.len())]
    }

    fn visit(&mut self, word: &'a str, span: Range<usize>) {
        if self.previous == "}" && word != "else" {
            self.end_statement();
        }
        if self.bracket.head.is_empty() {
            self.bracket.head = word;
        }

        // Follow brackets, statements and operators.
        let is_mark = word.bytes().all(|byte| byte.is_ascii_punctuation());
        let is_prefix = !self.is_after_operand && matches!(word, "-" | "!" | "~" | "*" | "&");
        match word {
            _ if is_prefix => {}
            "(" | "[" => self.open(Bracket::default()),
            "<" if takes_template(self.previous) => self.open(Bracket {
                is_template: true,
                ..Bracket::default()
            }),
            ">" if self.bracket.is_template => self.close(),
            "{" => self.open_block(),
            ")" | "]" | "}" => {
                // A variable with the name of a type may have been compared, and so have left a `<`
                // open.
                while self.bracket.is_template {
                    self.close();
                }
                self.close();
            }
            ";" => {
                self.check_depth(self.bracket.statement_depth + 1, span.clone());
                self.end_statement();
            }
            "." => {}
            _ if !is_mark => self.visit_word(word, span.clone()),
            _ => match Operator::parse(word) {
                Some(operator) => self.visit_operator(operator, span.clone()),
                None => self.bracket.run = Run::default(),
            },
        }

        // Check both depths, and note what the next word needs to know about this one.
        self.prefixes = if is_prefix { self.prefixes + 1 } else { 0 };
        self.check_depth(self.bracket.statement_depth, span.clone());
        self.check_depth(self.bracket.parser_depth + self.prefixes, span);
        self.is_after_operand =
            matches!(word, ")" | "]") || !(is_mark || BEFORE_EXPRESSIONS.contains(&word));
        self.previous = word;
    }

    fn visit_operator(&mut self, second: Operator<'a>, span: Range<usize>) {
        let Some(first) = self.bracket.run.push(second) else {
            return;
        };
        if self.bracket.run.is_reported {
            return;
        }
        self.bracket.run.is_reported = true;

        let meaning = if first.precedence >= second.precedence {
            format!("(a {} b) {} c", first.text, second.text)
        } else {
            format!("a {} (b {} c)", first.text, second.text)
        };
        let what = format!(
            "`{}` and `{}` together without brackets",
            first.text, second.text
        );
        let help = format!("add brackets; as it stands it means `{meaning}`");
        self.refuse(&what, &help, span);
    }

    /// A name, a keyword or a number.
    fn visit_word(&mut self, word: &'a str, span: Range<usize>) {
        match (self.previous, word) {
            ("else", "if") => self.bracket.chained += 1,
            ("let" | "var" | "const", _) => {
                if let Some(names) = &mut self.bracket.skippable {
                    names.insert(word);
                }
            }
            (_, "continue") => {
                let mut outwards =
                    std::iter::once(&mut self.bracket).chain(self.enclosing.iter_mut().rev());
                if let Some(innermost) =
                    outwards.find(|bracket| matches!(bracket.owner, "loop" | "for" | "while"))
                {
                    innermost.skippable.get_or_insert_default();
                }
            }
            _ if self.previous != "." && self.may_be_skipped(word) => {
                let what = format!(
                    "`{word}` in `continuing`, since a `continue` can skip its declaration"
                );
                self.refuse(&what, "declare it before the first `continue`", span);
            }
            _ if rounds_down_to_largest_float(word) => {
                let what = "a literal above the largest `f32`";
                self.refuse(what, "write `3.4028234e38`, which is the same `f32`", span);
            }
            _ => {}
        }
    }

    /// Whether this is in a `continuing` block, whose loop declares the name after a `continue`.
    fn may_be_skipped(&self, name: &str) -> bool {
        let declares = |bracket: &Bracket| {
            bracket
                .skippable
                .as_ref()
                .is_some_and(|names| names.contains(name))
        };
        self.enclosing
            .iter()
            .any(|bracket| bracket.head == "continuing" && declares(bracket))
    }

    fn open_block(&mut self) {
        let Bracket {
            head,
            chained,
            statement_depth,
            ..
        } = self.bracket;
        // Browsers count a statement and its block apart, and each `else if` as lying within the
        // last.
        let levels = if matches!(head, "{" | "fn" | "struct" | "continuing" | "switch") {
            1
        } else {
            2 + chained
        };
        self.bracket.run = Run::default();
        self.open(Bracket {
            owner: head,
            statement_depth: statement_depth + levels,
            ..Bracket::default()
        });
    }

    fn open(&mut self, mut bracket: Bracket<'a>) {
        bracket.parser_depth = self.bracket.parser_depth + self.prefixes + 1;
        let outer = std::mem::replace(&mut self.bracket, bracket);
        self.enclosing.push(outer);
    }

    fn close(&mut self) {
        self.bracket = self.enclosing.pop().unwrap_or_default();
    }

    fn end_statement(&mut self) {
        self.bracket.run = Run::default();
        self.bracket.head = "";
        self.bracket.chained = 0;
    }

    fn check_depth(&mut self, depth: usize, span: Range<usize>) {
        if depth > MAX_DEPTH && !self.is_too_deep {
            self.is_too_deep = true;
            let what =
                format!("statements, `else if`s or brackets that lie more than {MAX_DEPTH} deep");
            let help = "use `switch`, an early `return` or a helper, \
                        and split long expressions with `let`";
            self.refuse(&what, help, span);
        }
    }

    fn refuse(&mut self, what: &str, help: &str, span: Range<usize>) {
        self.refusals.push(Refusal::new(what, help, span));
    }
}

/// Whether a `<` after this word opens a list of types.
fn takes_template(word: &str) -> bool {
    let is_matrix = matches!(
        word.as_bytes(),
        [b'm', b'a', b't', b'2'..=b'4', b'x', b'2'..=b'4']
    );
    let is_texture =
        word.starts_with("texture_") && naga::keywords::wgsl::BUILTIN_IDENTIFIERS.contains(&word);
    is_matrix
        || is_texture
        || matches!(
            word,
            "array" | "atomic" | "bitcast" | "ptr" | "var" | "vec2" | "vec3" | "vec4"
        )
}

/// The length of the number that a text starts with, including the sign of its exponent.
fn number_length(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let exponent = match bytes {
        [b'0', b'x' | b'X', ..] => b'p',
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => b'e',
        _ => return None,
    };
    let is_in_number = |at: usize| match bytes[at] {
        b'+' | b'-' => bytes[at - 1].eq_ignore_ascii_case(&exponent),
        byte => byte == b'.' || byte.is_ascii_alphanumeric(),
    };
    let end = (1..bytes.len()).find(|&at| !is_in_number(at));
    Some(end.unwrap_or(bytes.len()))
}

/// naga refuses larger literals by itself, where they have to be an `f32`.
fn rounds_down_to_largest_float(word: &str) -> bool {
    let number = word.trim_end_matches('f').parse::<f64>().unwrap_or(0.0);
    number > f64::from(f32::MAX) && number as f32 == f32::MAX
}
