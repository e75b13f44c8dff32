//! Bounds a kernel's arrays and structures from its tokens alone.
//!
//! naga writes a constant out in full wherever it is used, before anything can be asked of its
//! module. Forty constants that each hold the last one twice would take all the memory there is.
//!
//! # Method
//!
//! A small recursive parser gives every name and expression an [`Extent`]: an upper bound on the
//! elements that it holds. It reads each declaration after those that it names, so their extents
//! are known. It knows no types and refuses no syntax, since naga will; and the nesting of brackets
//! has been bounded, which bounds its recursion.

use super::kernel_text::{KernelText, Part};
use super::measure::{MAX_ELEMENTS, too_many_elements};
use super::tokens::{Item, Token, items};
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use texgraph_graph_model::{Code, Diagnostic};

/// How deep arrays and structures may lie within each other.
const MAX_DEPTH: usize = 15;
/// The elements of all the values that a kernel names, each counted every time.
const MAX_COPIED: u64 = 1 << 20;
/// These counts are estimates, so only what is this many times too large is refused here. The exact
/// count comes from naga's types.
const SLACK: u64 = 16;

pub(super) fn check_extents(source: &KernelText) -> Result<(), Diagnostic> {
    if !source.has_any_word(&["array", "struct"]) {
        return Ok(());
    }
    let mut walk = Walk::default();
    let mut check = |part: Part, tokens| {
        walk.statements(tokens).map_err(|error| {
            Diagnostic::error(Code::LIMIT, error.message).at(part.span(source.kernel, error.span))
        })
    };
    for item in in_order_of_use(items(source.tokens(Part::Helpers))) {
        check(Part::Helpers, item.tokens)?;
    }
    check(Part::Body, source.tokens(Part::Body))
}

/// What is too large, and at which token.
struct LimitError {
    message: String,
    span: Range<usize>,
}

impl LimitError {
    fn new(message: impl Into<String>, token: &Token) -> Self {
        Self {
            message: message.into(),
            span: token.range(),
        }
    }
}

/// Puts each declaration after those that it names, and functions last. Declarations in a cycle are
/// left out, since naga refuses them.
fn in_order_of_use<'t, 'a>(items: Vec<Item<'t, 'a>>) -> Vec<Item<'t, 'a>> {
    let (functions, declarations): (Vec<_>, Vec<_>) = items
        .into_iter()
        .partition(|item| matches!(item.keyword.text, "fn" | "const_assert"));
    let mut unordered: HashSet<&str> = declarations.iter().map(|item| item.name).collect();

    let mut waiting = Vec::new();
    for item in declarations {
        let mut dependencies = HashSet::new();
        // The first two tokens are the keyword and its own name.
        for token in item.tokens.iter().skip(2) {
            if token.is_name && unordered.contains(token.text) {
                dependencies.insert(token.text);
            }
        }
        waiting.push((dependencies, item));
    }

    let mut ordered = Vec::new();
    while let Some(ready) = waiting
        .iter()
        .position(|(dependencies, _)| dependencies.is_disjoint(&unordered))
    {
        let (_, item) = waiting.swap_remove(ready);
        unordered.remove(item.name);
        ordered.push(item);
    }
    ordered.extend(functions);
    ordered
}

/// The most that a type or a value can hold. A number, a vector and a matrix are each one element.
#[derive(Clone, Copy, Default)]
struct Extent {
    /// The elements of the whole, then of its largest part, of the largest part of that, and so on
    /// down to zeros.
    levels: [u64; MAX_DEPTH + 1],
    /// Whether the length of an array in it is the result of arithmetic, and so is not counted.
    has_computed_length: bool,
}

impl Extent {
    fn elements(self) -> u64 {
        self.levels[0].max(1)
    }

    /// A bound on both.
    fn or(mut self, other: Self) -> Self {
        for (own, other) in self.levels.iter_mut().zip(other.levels) {
            *own = other.max(*own);
        }
        self.has_computed_length |= other.has_computed_length;
        self
    }

    fn largest(extents: &[Self]) -> Self {
        extents.iter().copied().fold(Self::default(), Self::or)
    }

    /// An array or a structure of so many elements in all, of which this is the largest part.
    fn within(mut self, elements: u64) -> Self {
        self.levels.rotate_right(1);
        self.levels[0] = elements.max(1);
        self
    }

    /// A bound on any one element or member.
    fn part(mut self) -> Self {
        self.levels[0] = 0;
        self.levels.rotate_left(1);
        self
    }

    /// An array or a structure that is made of these.
    fn of_parts(parts: &[Self]) -> Self {
        let elements = parts.iter().map(|part| part.elements()).sum();
        Self::largest(parts).within(elements)
    }
}

/// The parser. Each method reads from the front of `rest`, and leaves there what it has not read.
///
/// Scopes are ignored: a name stands for the largest thing that has been declared under it.
#[derive(Default)]
struct Walk<'a> {
    extents: HashMap<&'a str, Extent>,
    /// The constants, with their values if those are plain whole numbers.
    numbers: HashMap<&'a str, Option<u64>>,
    /// The elements of all the values named so far.
    copied: u64,
    /// How many `array<` have not been closed.
    open_types: usize,
}

impl<'a> Walk<'a> {
    fn statements(&mut self, mut rest: &[Token<'a>]) -> Result<(), LimitError> {
        while let [first, after @ ..] = rest {
            if is_declaration_keyword(first)
                && let [name, value @ ..] = after
            {
                rest = value;
                self.declaration(first.text, name, &mut rest)?;
            } else if ends_expression(first) {
                rest = after;
            } else {
                self.expression(&mut rest)?;
            }
        }
        Ok(())
    }

    /// Reads what follows the name in a declaration, and notes what that name may hold.
    fn declaration(
        &mut self,
        keyword: &str,
        name: &Token<'a>,
        rest: &mut &[Token<'a>],
    ) -> Result<(), LimitError> {
        let after_name = *rest;
        let extent = if keyword == "struct" {
            skip(rest, "{");
            Extent::of_parts(&self.list(rest)?)
        } else {
            self.expression(rest)?
        };
        refuse_if_large(extent, name)?;
        let known = self.extents.entry(name.text).or_default();
        *known = known.or(extent);

        // A constant may be the length of an array.
        if keyword == "const" {
            let read = &after_name[..after_name.len() - rest.len()];
            let value = read.rsplit(|token| token.text == "=").next();
            let number = value.and_then(|value| self.number(value));
            let known = self.numbers.entry(name.text).or_insert(number);
            *known = known.zip(number).map(|(old, new)| old.max(new));
        }
        Ok(())
    }

    /// Reads expressions between commas, and the bracket that closes them.
    fn list(&mut self, rest: &mut &[Token<'a>]) -> Result<Vec<Extent>, LimitError> {
        let mut parts = Vec::new();
        loop {
            if continues_expression(rest) {
                parts.push(self.expression(rest)?);
            }
            if !skip(rest, ",") {
                skip_if(rest, |text| matches!(text, ")" | "]" | "}"));
                return Ok(parts);
            }
        }
    }

    /// No operator makes an array larger, so an expression is as large as its largest term.
    fn expression(&mut self, rest: &mut &[Token<'a>]) -> Result<Extent, LimitError> {
        let mut largest = Extent::default();
        while continues_expression(rest) {
            let mut extent = self.term(rest)?;
            loop {
                if skip(rest, "[") {
                    self.list(rest)?;
                } else if skip(rest, ".") {
                    skip_if(rest, |member| member.starts_with(char::is_alphabetic));
                } else {
                    break;
                }
                extent = extent.part();
            }
            largest = largest.or(extent);
        }
        Ok(largest)
    }

    /// Reads one token, with its brackets if it is a bracket, an array, a call or a constructor.
    fn term(&mut self, rest: &mut &[Token<'a>]) -> Result<Extent, LimitError> {
        let Some((first, after)) = rest.split_first() else {
            return Ok(Extent::default());
        };
        *rest = after;
        let extent = match first.text {
            "(" | "[" => return Ok(Extent::largest(&self.list(rest)?)),
            "array" if skip(rest, "(") => Extent::of_parts(&self.list(rest)?),
            "array" if skip(rest, "<") => {
                self.open_types += 1;
                if self.open_types > MAX_DEPTH {
                    return Err(too_deep(first));
                }
                let extent = self.array_type(rest)?;
                self.open_types -= 1;
                extent
            }
            name if first.is_name => self.extents.get(name).copied().unwrap_or_default(),
            _ => return Ok(Extent::default()),
        };
        refuse_if_large(extent, first)?;
        self.copied += extent.levels[0];
        if self.copied > MAX_COPIED {
            let message = "counted at every use, the arrays and structures here \
                           pass the limit of a million elements";
            return Err(LimitError::new(message, first));
        }
        // What a function returns is not a constant, and what a constructor makes is as large as
        // its type.
        if skip(rest, "(") && self.list(rest)?.is_empty() && extent.has_computed_length {
            let message = "for `()` to fill an array with zeros, \
                           its length must be a number or a constant that is one";
            return Err(LimitError::new(message, first));
        }
        Ok(extent)
    }

    /// Reads what follows `array<`.
    fn array_type(&mut self, rest: &mut &[Token<'a>]) -> Result<Extent, LimitError> {
        let element = self.expression(rest)?;
        if !skip(rest, ",") {
            return Ok(element);
        }
        // The length counts only if it is a number or a constant, alone.
        let plain = match *rest {
            [length, next, ..]
                if matches!(next.text, ">" | ",") && rest.get(2).is_none_or(is_after_type) =>
            {
                self.number(&[*length])
            }
            _ => None,
        };
        // A length can hold `>` only inside brackets.
        while rest.first().is_some_and(|token| {
            token.text != ">" && (token.text == "," || !ends_expression(token))
        }) {
            self.term(rest)?;
        }
        skip(rest, ">");
        let extent = element.within(element.elements().saturating_mul(plain.unwrap_or(1)));
        Ok(Extent {
            has_computed_length: extent.has_computed_length || plain.is_none(),
            ..extent
        })
    }

    /// The value of some tokens, if they are one whole number or the name of one.
    fn number(&self, tokens: &[Token]) -> Option<u64> {
        let [token] = tokens else { return None };
        match self.numbers.get(token.text) {
            Some(&number) => number,
            None => token.text.trim_end_matches(['i', 'u']).parse().ok(),
        }
    }
}

fn is_after_type(token: &Token) -> bool {
    matches!(token.text, "(" | ">" | "=") || ends_expression(token)
}

fn is_declaration_keyword(token: &Token) -> bool {
    matches!(token.text, "const" | "let" | "alias" | "struct")
}

fn ends_expression(token: &Token) -> bool {
    matches!(token.text, "," | ";" | ")" | "]" | "{" | "}") || is_declaration_keyword(token)
}

fn continues_expression(rest: &[Token]) -> bool {
    rest.first().is_some_and(|token| !ends_expression(token))
}

/// Reads the next token if it is this one, and says whether it was.
fn skip(rest: &mut &[Token], text: &str) -> bool {
    skip_if(rest, |next| next == text)
}

fn skip_if(rest: &mut &[Token], is_wanted: impl Fn(&str) -> bool) -> bool {
    let is_there = rest.first().is_some_and(|token| is_wanted(token.text));
    if is_there {
        *rest = &rest[1..];
    }
    is_there
}

fn too_deep(token: &Token) -> LimitError {
    let message = format!("arrays and structures are nested deeper than the limit of {MAX_DEPTH}");
    LimitError::new(message, token)
}

fn refuse_if_large(extent: Extent, token: &Token) -> Result<(), LimitError> {
    if extent.levels[MAX_DEPTH] > 0 {
        return Err(too_deep(token));
    }
    if extent.elements() > SLACK * MAX_ELEMENTS {
        return Err(LimitError::new(too_many_elements(), token));
    }
    Ok(())
}
