//! Bounds a kernel's arrays and structures from its tokens alone.
//!
//! naga writes a constant out in full wherever it is used, before anything can be asked of its module. Forty constants
//! that each hold the last one twice would take all the memory there is.

use super::check::MAX_ARRAY;
use super::tokens::{Item, Token, items};
use std::collections::{HashMap, HashSet};
use std::ops::Range;

const MAX_DEPTH: usize = 15;
/// The elements of all the values that a kernel names, each counted every time.
const MAX_COPIED: u64 = 1 << 20;
/// These counts are estimates, so only a gross excess is refused here. The exact count comes from naga's types.
const SLACK: u64 = 16;

/// What is too large, and where.
pub(super) struct Excess {
    pub(super) message: String,
    pub(super) place: Range<usize>,
    pub(super) is_in_helpers: bool,
}

pub(super) fn check_extents(helpers: &[Token], body: &[Token]) -> Result<(), Excess> {
    if !helpers
        .iter()
        .chain(body)
        .any(|token| matches!(token.text, "array" | "struct"))
    {
        return Ok(());
    }
    let mut walk = Walk::default();
    for item in in_order_of_use(items(helpers)) {
        walk.statements(item.tokens)?;
    }
    walk.statements(body).map_err(|excess| Excess {
        is_in_helpers: false,
        ..excess
    })
}

/// Puts each declaration after those that it names, and functions last. naga refuses any that are left in a cycle.
fn in_order_of_use(items: Vec<Item<'_>>) -> Vec<Item<'_>> {
    let (last, declarations): (Vec<_>, Vec<_>) = items
        .into_iter()
        .partition(|item| matches!(item.keyword.text, "fn" | "const_assert"));
    let mut unplaced: HashSet<&str> = declarations.iter().map(|item| item.name).collect();
    let mut waiting = Vec::new();
    for item in declarations {
        let names = item
            .tokens
            .iter()
            .skip(2)
            .filter(|token| token.is_name && unplaced.contains(token.text));
        waiting.push((names.map(|token| token.text).collect::<HashSet<_>>(), item));
    }
    let mut ordered = Vec::new();
    while let Some(ready) = waiting
        .iter()
        .position(|(names, _)| names.is_disjoint(&unplaced))
    {
        let (_, item) = waiting.swap_remove(ready);
        unplaced.remove(item.name);
        ordered.push(item);
    }
    ordered.into_iter().chain(last).collect()
}

/// The most that a type or a value can hold. A number, a vector and a matrix are each one element.
#[derive(Clone, Copy, Default)]
struct Extent {
    /// The elements of the whole, then of its largest part, of the largest part of that, and so on down to zeros.
    levels: [u64; MAX_DEPTH + 1],
    /// Whether the length of an array in it is the result of arithmetic, and so is not counted.
    has_computed_length: bool,
}

impl Extent {
    fn elements(self) -> u64 {
        self.levels[0].max(1)
    }

    fn or(mut self, other: Self) -> Self {
        self.levels
            .iter_mut()
            .zip(other.levels)
            .for_each(|(own, other)| *own = other.max(*own));
        Self {
            has_computed_length: self.has_computed_length || other.has_computed_length,
            ..self
        }
    }

    /// An array or a structure of so many elements in all, of which this is the largest part.
    fn within(mut self, elements: u64) -> Self {
        self.levels.rotate_right(1);
        self.levels[0] = elements.max(1);
        self
    }

    fn part(mut self) -> Self {
        self.levels[0] = 0;
        self.levels.rotate_left(1);
        self
    }

    fn of_parts(parts: &[Self]) -> Self {
        parts
            .iter()
            .copied()
            .fold(Self::default(), Self::or)
            .within(parts.iter().map(|part| part.elements()).sum())
    }
}

/// Scopes are ignored: a name stands for the largest thing that has been declared under it.
#[derive(Default)]
struct Walk<'a> {
    extents: HashMap<&'a str, Extent>,
    /// The constants, with their values if those are plain whole numbers.
    numbers: HashMap<&'a str, Option<u64>>,
    copied: u64,
    /// How many `array<` have not been closed.
    open_types: usize,
}

impl<'a> Walk<'a> {
    fn statements(&mut self, mut rest: &[Token<'a>]) -> Result<(), Excess> {
        while let [first, after @ ..] = rest {
            match (first.text, after) {
                ("const" | "let" | "alias" | "struct", [name, value @ ..]) => {
                    rest = value;
                    let extent = if first.text == "struct" {
                        skip(&mut rest, "{");
                        Extent::of_parts(&self.list(&mut rest)?)
                    } else {
                        self.expression(&mut rest)?
                    };
                    refuse_if_large(extent, name)?;
                    self.extents
                        .entry(name.text)
                        .and_modify(|old| *old = old.or(extent))
                        .or_insert(extent);
                    if first.text == "const" {
                        let written = value[..value.len() - rest.len()]
                            .rsplit(|token| token.text == "=")
                            .next();
                        let number = written.and_then(|written| self.number(written));
                        let greater = |old: &mut Option<u64>| {
                            *old = old.zip(number).map(|(old, new)| old.max(new))
                        };
                        self.numbers
                            .entry(name.text)
                            .and_modify(greater)
                            .or_insert(number);
                    }
                }
                _ if ends_expression(first) => rest = after,
                _ => _ = self.expression(&mut rest)?,
            }
        }
        Ok(())
    }

    /// Reads expressions between commas, and the bracket that closes them.
    fn list(&mut self, rest: &mut &[Token<'a>]) -> Result<Vec<Extent>, Excess> {
        let mut parts = Vec::new();
        loop {
            if rest.first().is_some_and(|token| !ends_expression(token)) {
                parts.push(self.expression(rest)?);
            }
            if !skip(rest, ",") {
                _ = skip(rest, ")") || skip(rest, "]") || skip(rest, "}");
                return Ok(parts);
            }
        }
    }

    /// No operator makes an array larger, so an expression is as large as its largest term.
    fn expression(&mut self, rest: &mut &[Token<'a>]) -> Result<Extent, Excess> {
        let mut largest = Extent::default();
        while rest.first().is_some_and(|token| !ends_expression(token)) {
            let mut extent = self.term(rest)?;
            loop {
                if skip(rest, "[") {
                    self.list(rest)?;
                } else if !skip(rest, ".") {
                    break;
                } else if rest
                    .first()
                    .is_some_and(|member| member.text.starts_with(char::is_alphabetic))
                {
                    *rest = &rest[1..];
                }
                extent = extent.part();
            }
            largest = largest.or(extent);
        }
        Ok(largest)
    }

    fn term(&mut self, rest: &mut &[Token<'a>]) -> Result<Extent, Excess> {
        let Some((first, after)) = rest.split_first() else {
            return Ok(Extent::default());
        };
        *rest = after;
        let extent = match first.text {
            "(" | "[" => {
                return Ok(self
                    .list(rest)?
                    .into_iter()
                    .fold(Extent::default(), Extent::or));
            }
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
            let message = "counted at every use, the arrays and structures here pass the limit of a million elements";
            return Err(excess(message.into(), first));
        }
        // What a function returns is not a constant, and what a constructor makes is as large as its type.
        if skip(rest, "(") && self.list(rest)?.is_empty() && extent.has_computed_length {
            let message = "for `()` to fill an array with zeros, its length must be a number or a constant that is one";
            return Err(excess(message.into(), first));
        }
        Ok(extent)
    }

    /// Reads what follows `array<`.
    fn array_type(&mut self, rest: &mut &[Token<'a>]) -> Result<Extent, Excess> {
        let element = self.expression(rest)?;
        if !skip(rest, ",") {
            return Ok(element);
        }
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

    fn number(&self, tokens: &[Token]) -> Option<u64> {
        let [token] = tokens else { return None };
        self.numbers
            .get(token.text)
            .copied()
            .unwrap_or_else(|| token.text.trim_end_matches(['i', 'u']).parse().ok())
    }
}

fn is_after_type(token: &Token) -> bool {
    matches!(token.text, "(" | ">" | "=") || ends_expression(token)
}

fn ends_expression(token: &Token) -> bool {
    matches!(
        token.text,
        "," | ";" | ")" | "]" | "{" | "}" | "const" | "let" | "alias" | "struct"
    )
}

fn skip(rest: &mut &[Token], text: &str) -> bool {
    let is_there = rest.first().is_some_and(|token| token.text == text);
    *rest = &rest[usize::from(is_there)..];
    is_there
}

fn excess(message: String, token: &Token) -> Excess {
    Excess {
        message,
        place: token.range(),
        is_in_helpers: true,
    }
}

fn too_deep(token: &Token) -> Excess {
    excess(
        format!("arrays and structures are nested deeper than the limit of {MAX_DEPTH}"),
        token,
    )
}

fn refuse_if_large(extent: Extent, token: &Token) -> Result<(), Excess> {
    if extent.levels[MAX_DEPTH] > 0 {
        return Err(too_deep(token));
    }
    if extent.elements() > SLACK * MAX_ARRAY {
        return Err(excess(
            format!("an array or a structure holds more than the limit of {MAX_ARRAY} elements"),
            token,
        ));
    }
    Ok(())
}
