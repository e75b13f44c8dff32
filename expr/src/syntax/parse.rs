//! Text to a tree, by recursive descent.
//!
//! ```text
//! expression = { "let" name "=" choice ";" } choice
//! choice     = { "if" binary "then" choice "else" } binary
//! binary     = operand { operator operand }
//! operand    = { "-" | "not" } atom { "." name | "[" number "]" }
//! atom       = number | name | name "(" arguments ")" | "(" expression ")" | block | braced
//! braced     = "if" binary block "else" { "if" binary block "else" } block
//! block      = "{" expression "}"
//! ```
//!
//! Each rule is a method that appends its subtree to the nodes. The parser recurses only where the
//! text nests, which [`MAX_DEPTH`] bounds. Whatever is in braces above is a loop, so a long sum or
//! a long chain of `let` or `else if` takes no stack.

use std::collections::HashMap;
use std::ops::Range;

use super::operator::Precedence;
use super::token::{self, Token};
use super::{MAX_BYTES, Node, Operator, Term};
use crate::error::{AMBIGUOUS, BAD_EXPRESSION, Error, LIMIT};

const MAX_DEPTH: usize = 128;

pub(crate) struct Parsed {
    pub(crate) nodes: Vec<Node>,
    pub(crate) warnings: Vec<Error>,
}

pub(crate) fn parse(source: &str) -> Result<Parsed, Error> {
    if source.len() > MAX_BYTES {
        let length = source.len();
        let message = format!("this expression is {length} bytes long, and the limit is 64 KiB");
        return Err(Error::new(LIMIT, message, 0..source.ceil_char_boundary(1)));
    }
    let (token, span) = token::next(source, 0)?;
    if token == Token::End {
        let message = "the expression is empty";
        return Err(Error::new(BAD_EXPRESSION, message, 0..source.len()));
    }

    let mut parser = Parser {
        source,
        token,
        span,
        consumed_to: 0,
        nodes: Vec::new(),
        warnings: Vec::new(),
        scope: Scope::default(),
    };
    parser.expression(0)?;
    match parser.token {
        Token::End => Ok(Parsed {
            nodes: parser.nodes,
            warnings: parser.warnings,
        }),
        Token::Mark(")") => Err(parser.error_here("this `)` closes no bracket")),
        _ => Err(parser.expected("an operator")),
    }
}

struct Parser<'a> {
    source: &'a str,
    /// The next token, which has not been consumed.
    token: Token,
    /// That token's span.
    span: Range<usize>,
    /// Where the token before it ends.
    consumed_to: usize,
    nodes: Vec<Node>,
    warnings: Vec<Error>,
    scope: Scope<'a>,
}

/// The rules of the grammar. `depth` is how deeply the text is nested where a rule starts.
impl<'a> Parser<'a> {
    fn expression(&mut self, depth: usize) -> Result<(), Error> {
        let mut bound_names = Vec::new();
        while self.eat("let")? {
            let (name, span) = self.name("a name after `let`")?;
            self.expect("=")?;
            self.choice(depth)?;
            self.expect(";")?;
            self.push(Term::Bind(name.into()), span.clone());
            self.scope.bind(name);
            bound_names.push((name, span));
        }
        self.choice(depth)?;
        for (name, span) in bound_names.into_iter().rev() {
            self.scope.unbind(name);
            self.push(Term::Unbind, span);
        }
        Ok(())
    }

    fn choice(&mut self, depth: usize) -> Result<(), Error> {
        let mut if_spans = Vec::new();
        loop {
            if self.token != Token::Mark("if") {
                self.operand(depth)?;
                break;
            }
            let inner = self.deeper(depth)?;
            let if_span = self.advance()?;
            self.binary(inner)?;
            // Only now does it show that this `if` is a braced one, and so the first operand.
            if self.token == Token::Mark("{") {
                self.braced_branches(depth, if_span)?;
                self.suffixes()?;
                break;
            }
            if_spans.push(if_span);
            if !self.eat("then")? {
                return Err(self.expected("`then` or `{`"));
            }
            self.choice(inner)?;
            self.expect("else")?;
        }
        self.operators(depth)?;
        // Each `if` is the `else` branch of the one before, so the last is complete first.
        for span in if_spans.into_iter().rev() {
            self.push(Term::If, span);
        }
        Ok(())
    }

    fn braced(&mut self, depth: usize) -> Result<(), Error> {
        let inner = self.deeper(depth)?;
        let if_span = self.advance()?;
        self.binary(inner)?;
        if self.token == Token::Mark("then") {
            let error = Error::new(BAD_EXPRESSION, "expected a value, but found `if`", if_span);
            return Err(error.with_help("put brackets around the whole `if`"));
        }
        self.braced_branches(depth, if_span)
    }

    /// What follows the first condition of a braced `if`.
    fn braced_branches(&mut self, depth: usize, if_span: Range<usize>) -> Result<(), Error> {
        let mut if_spans = vec![if_span];
        loop {
            self.block(depth)?;
            self.expect("else")?;
            if self.token != Token::Mark("if") {
                break;
            }
            let inner = self.deeper(depth)?;
            if_spans.push(self.advance()?);
            self.binary(inner)?;
        }
        self.block(depth)?;
        for span in if_spans.into_iter().rev() {
            self.push(Term::If, span);
        }
        Ok(())
    }

    fn block(&mut self, depth: usize) -> Result<(), Error> {
        let inner = self.deeper(depth)?;
        self.expect("{")?;
        self.expression(inner)?;
        self.expect("}")
    }

    fn binary(&mut self, depth: usize) -> Result<(), Error> {
        self.operand(depth)?;
        self.operators(depth)
    }

    /// What follows the first operand of `binary`.
    ///
    /// It groups operators by the shunting-yard method: each waits on a stack until its right
    /// operand is complete, which is when an operator comes that can take it as a left operand.
    fn operators(&mut self, depth: usize) -> Result<(), Error> {
        let mut waiting: Vec<(Operator, Range<usize>)> = Vec::new();
        let mut operand_depth = depth;
        while let Token::Operator(operator) = self.token {
            let [loosest_left, _] = operator.loosest_operands();
            while let Some((complete, span)) =
                waiting.pop_if(|(earlier, _)| earlier.precedence() >= loosest_left)
            {
                self.push(Term::Binary(complete), span);
            }
            if is_comparison(operator)
                && let Some(&(earlier, _)) = waiting.last()
                && is_comparison(earlier)
            {
                let error = self.error_here("comparisons do not chain");
                return Err(error.with_help("write `a < b and b < c`"));
            }

            // Powers group to the right, so a chain of them nests.
            operand_depth = if operator == Operator::Power {
                self.deeper(operand_depth)?
            } else {
                depth
            };
            waiting.push((operator, self.advance()?));
            self.operand(operand_depth)?;
        }
        for (operator, span) in waiting.into_iter().rev() {
            self.push(Term::Binary(operator), span);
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
            let span = self.advance()?;
            prefixes.push(Node { term, span });
        }
        self.atom(depth)?;
        self.suffixes()?;

        if self.token == Token::Operator(Operator::Power)
            && let Some(minus) = prefixes.iter().find(|prefix| prefix.term == Term::Negate)
        {
            let message = "the minus applies before the power, so `-a^2` is `(-a)^2`";
            let warning = Error::new(AMBIGUOUS, message, minus.span.start..self.span.end)
                .with_help("write `(-a)^2` or `-(a^2)` to say which you mean");
            self.warnings.push(warning);
        }
        self.nodes.extend(prefixes.into_iter().rev());
        Ok(())
    }

    fn atom(&mut self, depth: usize) -> Result<(), Error> {
        match self.token {
            Token::Number(number) => {
                let span = self.advance()?;
                self.push(Term::Number(number), span);
                Ok(())
            }
            Token::Mark("(") => self.bracketed(depth),
            Token::Mark("{") => self.block(depth),
            Token::Mark("if") => self.braced(depth),
            Token::Mark("let") => {
                let help = "put brackets around the whole `let`";
                Err(self.expected("a value").with_help(help))
            }
            _ => self.name_or_call(depth),
        }
    }

    fn bracketed(&mut self, depth: usize) -> Result<(), Error> {
        let inner = self.deeper(depth)?;
        let open = self.advance()?;
        self.expression(inner)?;
        if self.token == Token::Mark(",") {
            let help = "write a vector as `vec2(a, b)` or `vec3(a, b, c)`";
            return Err(self.expected("`)`").with_help(help));
        }
        self.close(open, "an operator or `)`")
    }

    fn name_or_call(&mut self, depth: usize) -> Result<(), Error> {
        let (name, span) = self.name("a value")?;
        let term = if self.token == Token::Mark("(") {
            Term::call(name, self.arguments(depth)?)
        } else {
            self.scope.resolve(name)
        };
        self.push(term, span);
        Ok(())
    }

    /// Gives the number of arguments.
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
                self.index()?;
            } else {
                return Ok(());
            }
        }
    }

    /// What follows a `[`.
    fn index(&mut self) -> Result<(), Error> {
        let index = match self.token {
            Token::Number(number) if number.fract() == 0.0 => number as usize,
            _ => {
                let help = "an index is written out, as in `v[1]`";
                return Err(self.expected("a whole number").with_help(help));
            }
        };
        let span = self.advance()?;
        self.expect("]")?;
        self.push(Term::Index(index), span);
        Ok(())
    }
}

/// Tokens and errors.
impl<'a> Parser<'a> {
    fn push(&mut self, term: Term, span: Range<usize>) {
        self.nodes.push(Node { term, span });
    }

    /// The depth inside the form that the next token opens.
    fn deeper(&self, depth: usize) -> Result<usize, Error> {
        if depth < MAX_DEPTH {
            return Ok(depth + 1);
        }
        let message = format!("this expression is nested more than {MAX_DEPTH} deep");
        let error = Error::new(LIMIT, message, self.span.clone());
        Err(error.with_help("name the inner parts with `let`"))
    }

    /// Consumes a token, and gives its span.
    fn advance(&mut self) -> Result<Range<usize>, Error> {
        let (token, span) = token::next(self.source, self.span.end)?;
        self.token = token;
        self.consumed_to = self.span.end;
        Ok(std::mem::replace(&mut self.span, span))
    }

    /// Consumes a mark if it is next, and says whether it was.
    fn eat(&mut self, mark: &'static str) -> Result<bool, Error> {
        let is_next = self.token == Token::Mark(mark);
        if is_next {
            self.advance()?;
        }
        Ok(is_next)
    }

    fn expect(&mut self, mark: &'static str) -> Result<(), Error> {
        if self.eat(mark)? {
            Ok(())
        } else {
            Err(self.expected(&format!("`{mark}`")))
        }
    }

    /// Consumes the `)` that closes the bracket at `open`.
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
        let span = self.advance()?;
        Ok((&self.source[span.clone()], span))
    }

    fn expected(&self, wanted: &str) -> Error {
        if self.token == Token::End {
            // The end of the text cannot be underlined, so the span is the last character's.
            let end = self.consumed_to;
            let start = self.source.floor_char_boundary(end.saturating_sub(1));
            let message = format!("expected {wanted}, but the expression ends here");
            return Error::new(BAD_EXPRESSION, message, start..end);
        }
        let found = &self.source[self.span.clone()];
        let error = self.error_here(&format!("expected {wanted}, but found `{found}`"));
        if found == "=" {
            error.with_help("compare with `==`, or bind a name with `let k = a; body`")
        } else {
            error
        }
    }

    fn error_here(&self, message: &str) -> Error {
        Error::new(BAD_EXPRESSION, message, self.span.clone())
    }
}

fn is_comparison(operator: Operator) -> bool {
    operator.precedence() == Precedence::Comparison
}

/// The `let`s that enclose the next token.
#[derive(Default)]
struct Scope<'a> {
    binding_count: usize,
    /// For each name, the positions of the bindings that bind it, outermost first.
    positions: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Scope<'a> {
    fn bind(&mut self, name: &'a str) {
        self.positions
            .entry(name)
            .or_default()
            .push(self.binding_count);
        self.binding_count += 1;
    }

    fn unbind(&mut self, name: &'a str) {
        self.positions.entry(name).or_default().pop();
        self.binding_count -= 1;
    }

    fn resolve(&self, name: &str) -> Term {
        match self
            .positions
            .get(name)
            .and_then(|positions| positions.last())
        {
            Some(innermost) => Term::Local {
                name: name.into(),
                skip: self.binding_count - 1 - innermost,
            },
            None => Term::Free(name.into()),
        }
    }
}
