//! The pass in front of dew: it enforces the limits, keeps spans, and takes out brackets, keywords and sugar.
//!
//! It recurses only where the text nests, which is bounded. Sums, `let`s and `else if`s are loops.

use std::collections::HashMap;
use std::ops::Range;

use super::group::{Step, post_order};
use super::token::{self, Token};
use super::{MAX_BYTES, MAX_DEPTH, Node, Operator, Term};
use crate::error::{AMBIGUOUS, BAD_EXPRESSION, Error, LIMIT};

/// Gives the tree and its warnings.
pub(crate) fn parse(source: &str) -> Result<(Vec<Node>, Vec<Error>), Error> {
    if source.len() > MAX_BYTES {
        let message = format!(
            "this expression is {} bytes long, and the limit is 64 KiB",
            source.len()
        );
        return Err(Error::new(LIMIT, message, 0..source.ceil_char_boundary(1)));
    }
    let (token, span) = token::next(source, 0)?;
    if token == Token::End {
        return Err(Error::new(
            BAD_EXPRESSION,
            "the expression is empty",
            0..source.len(),
        ));
    }
    let mut parser = Parser {
        source,
        token,
        span,
        nodes: Vec::new(),
        warnings: Vec::new(),
        levels: HashMap::new(),
        bound: 0,
    };
    parser.expression(0)?;
    match parser.token {
        Token::End => Ok((parser.nodes, parser.warnings)),
        Token::Mark(")") => Err(Error::new(
            BAD_EXPRESSION,
            "this `)` closes no bracket",
            parser.span,
        )),
        _ => Err(parser.expected("an operator")),
    }
}

struct Parser<'a> {
    source: &'a str,
    token: Token,
    span: Range<usize>,
    nodes: Vec<Node>,
    warnings: Vec<Error>,
    /// For each name, the positions among the `bound` bindings in scope that bind it.
    levels: HashMap<&'a str, Vec<usize>>,
    bound: usize,
}

impl<'a> Parser<'a> {
    fn expression(&mut self, depth: usize) -> Result<(), Error> {
        let mut names = Vec::new();
        while self.eat("let")? {
            let (name, span) = self.name("a name after `let`")?;
            self.expect("=")?;
            self.choice(depth)?;
            self.expect(";")?;
            self.push(Term::Bind(name.into()), span.clone());
            self.levels.entry(name).or_default().push(self.bound);
            self.bound += 1;
            names.push((name, span));
        }
        self.choice(depth)?;
        for (name, span) in names.into_iter().rev() {
            self.levels.entry(name).or_default().pop();
            self.bound -= 1;
            self.push(Term::Unbind, span);
        }
        Ok(())
    }

    fn choice(&mut self, depth: usize) -> Result<(), Error> {
        let mut keywords = Vec::new();
        while self.token == Token::Mark("if") {
            let inner = self.deeper(depth)?;
            keywords.push(self.advance()?);
            self.run(inner)?;
            self.expect("then")?;
            self.choice(inner)?;
            self.expect("else")?;
        }
        self.run(depth)?;
        self.nodes
            .extend(keywords.into_iter().rev().map(|span| Node {
                term: Term::If,
                span,
            }));
        Ok(())
    }

    /// Operands with binary operators between them.
    fn run(&mut self, depth: usize) -> Result<(), Error> {
        let start = self.nodes.len();
        let (mut operators, mut spans, mut lengths) = (Vec::new(), Vec::new(), Vec::new());
        let mut operand_depth = depth;
        let mut compared = false;
        loop {
            let before = self.nodes.len();
            self.operand(operand_depth)?;
            let length = self.nodes.len() - before;
            let Token::Operator(operator) = self.token else {
                if operators.is_empty() {
                    return Ok(());
                }
                lengths.push(length);
                break;
            };
            if operator.is_comparison() && compared {
                let error = Error::new(
                    BAD_EXPRESSION,
                    "comparisons do not chain",
                    self.span.clone(),
                );
                return Err(error.with_help("write `a < b and b < c`"));
            }
            compared = (compared || operator.is_comparison())
                && !matches!(operator, Operator::And | Operator::Or);
            // Powers group to the right, so a chain of them nests.
            operand_depth = if operator == Operator::Power {
                self.deeper(operand_depth)?
            } else {
                depth
            };
            lengths.push(length);
            operators.push(operator);
            spans.push(self.advance()?);
        }
        let steps = post_order(&operators).map_err(|_| {
            Error::new(
                BAD_EXPRESSION,
                "these operators do not go together",
                spans[0].clone(),
            )
        })?;
        let mut operands = self.nodes.split_off(start).into_iter();
        for step in steps {
            match step {
                Step::Operand(index) => self.nodes.extend(operands.by_ref().take(lengths[index])),
                Step::Operator(index) => {
                    self.push(Term::Binary(operators[index]), spans[index].clone())
                }
            }
        }
        Ok(())
    }

    fn operand(&mut self, mut depth: usize) -> Result<(), Error> {
        let mut prefixes = Vec::new();
        loop {
            let term = match self.token {
                Token::Operator(Operator::Subtract) => Term::Negate,
                Token::Mark("not") => Term::Not,
                _ => break,
            };
            depth = self.deeper(depth)?;
            prefixes.push(Node {
                term,
                span: self.advance()?,
            });
        }
        self.atom(depth)?;
        self.suffixes()?;
        if self.token == Token::Operator(Operator::Power)
            && let Some(minus) = prefixes.iter().find(|prefix| prefix.term == Term::Negate)
        {
            let message = "the minus applies before the power, so `-a^2` is `(-a)^2`";
            let warning = Error::new(AMBIGUOUS, message, minus.span.start..self.span.end);
            self.warnings
                .push(warning.with_help("write `(-a)^2` or `-(a^2)` to say which you mean"));
        }
        self.nodes.extend(prefixes.into_iter().rev());
        Ok(())
    }

    fn atom(&mut self, depth: usize) -> Result<(), Error> {
        match self.token {
            Token::Number(number) => {
                let span = self.advance()?;
                self.push(Term::Number(number), span);
            }
            Token::Mark("(") => {
                let inner = self.deeper(depth)?;
                let open = self.advance()?;
                self.expression(inner)?;
                if self.token == Token::Mark(",") {
                    return Err(self
                        .expected("`)`")
                        .with_help("write a vector as `vec2(a, b)` or `vec3(a, b, c)`"));
                }
                self.close(open, "an operator or `)`")?;
            }
            Token::Mark(keyword @ ("if" | "let")) => {
                return Err(self
                    .expected("a value")
                    .with_help(format!("put brackets around the whole `{keyword}`")));
            }
            _ => {
                let (name, span) = self.name("a value")?;
                let term = if self.token == Token::Mark("(") {
                    Term::call(name, self.arguments(depth)?)
                } else if let Some(level) = self.levels.get(name).and_then(|levels| levels.last()) {
                    Term::Local {
                        name: name.into(),
                        skip: self.bound - 1 - level,
                    }
                } else {
                    Term::Free(name.into())
                };
                self.push(term, span);
            }
        }
        Ok(())
    }

    fn arguments(&mut self, depth: usize) -> Result<usize, Error> {
        let inner = self.deeper(depth)?;
        let open = self.advance()?;
        let mut count = 0;
        while !matches!(self.token, Token::Mark(")") | Token::End) {
            self.expression(inner)?;
            count += 1;
            if !self.eat(",")? {
                break;
            }
        }
        self.close(open, "an operator, `,` or `)`")?;
        Ok(count)
    }

    fn suffixes(&mut self) -> Result<(), Error> {
        loop {
            if self.eat(".")? {
                let (letters, span) = self.name("a swizzle such as `x` or `rgb`")?;
                self.push(Term::Swizzle(letters.into()), span);
            } else if self.eat("[")? {
                let index = match self.token {
                    Token::Number(number) if number.fract() == 0.0 => number as usize,
                    _ => {
                        return Err(self
                            .expected("a whole number")
                            .with_help("an index is written out, as in `v[1]`"));
                    }
                };
                let span = self.advance()?;
                self.expect("]")?;
                self.push(Term::Index(index), span);
            } else {
                return Ok(());
            }
        }
    }

    fn push(&mut self, term: Term, span: Range<usize>) {
        self.nodes.push(Node { term, span });
    }

    fn deeper(&self, depth: usize) -> Result<usize, Error> {
        if depth < MAX_DEPTH {
            return Ok(depth + 1);
        }
        let message = format!("this expression is nested more than {MAX_DEPTH} deep");
        Err(Error::new(LIMIT, message, self.span.clone())
            .with_help("name the inner parts with `let`"))
    }

    /// Moves on, and gives the span of the token that was passed.
    fn advance(&mut self) -> Result<Range<usize>, Error> {
        let (token, span) = token::next(self.source, self.span.end)?;
        self.token = token;
        Ok(std::mem::replace(&mut self.span, span))
    }

    fn eat(&mut self, mark: &'static str) -> Result<bool, Error> {
        if self.token == Token::Mark(mark) {
            self.advance().map(|_| true)
        } else {
            Ok(false)
        }
    }

    fn expect(&mut self, mark: &'static str) -> Result<(), Error> {
        if self.eat(mark)? {
            Ok(())
        } else {
            Err(self.expected(&format!("`{mark}`")))
        }
    }

    fn close(&mut self, open: Range<usize>, wanted: &str) -> Result<(), Error> {
        if self.token == Token::End {
            return Err(Error::new(BAD_EXPRESSION, "this `(` is never closed", open));
        }
        if self.eat(")")? {
            Ok(())
        } else {
            Err(self.expected(wanted))
        }
    }

    fn name(&mut self, wanted: &str) -> Result<(&'a str, Range<usize>), Error> {
        if self.token != Token::Name {
            return Err(self.expected(wanted));
        }
        Ok((&self.source[self.span.clone()], self.advance()?))
    }

    fn expected(&self, wanted: &str) -> Error {
        if self.token == Token::End {
            // The last character is something to underline, which the end itself is not.
            let end = self.source.trim_end().len();
            let span = self.source.floor_char_boundary(end.saturating_sub(1))..end;
            return Error::new(
                BAD_EXPRESSION,
                format!("expected {wanted}, but the expression ends here"),
                span,
            );
        }
        let found = &self.source[self.span.clone()];
        let error = Error::new(
            BAD_EXPRESSION,
            format!("expected {wanted}, but found `{found}`"),
            self.span.clone(),
        );
        if found == "=" {
            error.with_help("compare with `==`, or bind a name with `let k = a; body`")
        } else {
            error
        }
    }
}
