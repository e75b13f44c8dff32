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
//! Each rule is a method that appends exactly one subtree. The parser recurses only where the text
//! nests, which [`Cursor::deeper`] bounds. Whatever is in braces above is a loop, so a long sum or
//! a long chain of `let` or `else if` takes no stack.
//!
//! No rule fails. After reporting an error, it goes on as if a missing mark were there, puts an
//! `Invalid` node for a missing value, and joins stray values to the one before with another.

use std::ops::Range;

use super::cursor::Cursor;
use super::operator::Precedence;
use super::token::Token;
use super::{Builder, MAX_BYTES, Node, Operator, Term};
use crate::error::{AMBIGUOUS, BAD_EXPRESSION, Error, LIMIT};

pub(crate) struct Parsed {
    pub(crate) nodes: Vec<Node>,
    pub(crate) errors: Vec<Error>,
    pub(crate) warnings: Vec<Error>,
}

pub(crate) fn parse(source: &str) -> Parsed {
    if source.len() > MAX_BYTES {
        let length = source.len();
        let message = format!("this expression is {length} bytes long, and the limit is 64 KiB");
        return unreadable(Error::new(LIMIT, message, 0..source.ceil_char_boundary(1)));
    }
    let cursor = Cursor::new(source);
    if cursor.token == Token::End && cursor.errors.is_empty() {
        let message = "the expression is empty";
        return unreadable(Error::new(BAD_EXPRESSION, message, 0..source.len()));
    }

    let mut parser = Parser {
        cursor,
        tree: Builder::default(),
        warnings: Vec::new(),
    };
    parser.whole_text();
    Parsed {
        nodes: parser.tree.finish(),
        errors: parser.cursor.errors,
        warnings: parser.warnings,
    }
}

/// What is made of a text of which nothing is read.
fn unreadable(error: Error) -> Parsed {
    let mut tree = Builder::default();
    tree.push(Term::Invalid { part_count: 0 }, error.span());
    Parsed {
        nodes: tree.finish(),
        errors: vec![error],
        warnings: Vec::new(),
    }
}

struct Parser<'a> {
    cursor: Cursor<'a>,
    tree: Builder,
    warnings: Vec<Error>,
}

/// The rules of the grammar. `depth` is how deeply the text is nested where a rule starts.
impl Parser<'_> {
    fn whole_text(&mut self) {
        self.expression(0);
        loop {
            self.strays(0, "an operator");
            match self.cursor.token {
                Token::End => return,
                Token::Mark(")") => self.cursor.report_here("this `)` closes no bracket", None),
                _ => self.cursor.report_expected("an operator", None),
            }
            self.cursor.skip();
        }
    }

    fn expression(&mut self, depth: usize) {
        let mut name_spans = Vec::new();
        while self.cursor.eat("let") {
            let span = self.cursor.span.clone();
            let name = self.cursor.name("a name after `let`").unwrap_or("?");
            self.cursor.expect("=");
            self.choice(depth);
            self.cursor.expect(";");
            self.tree.push(Term::Bind(name.into()), span.clone());
            name_spans.push(span);
        }
        self.choice(depth);
        for span in name_spans.into_iter().rev() {
            self.tree.push(Term::Unbind, span);
        }
    }

    fn choice(&mut self, depth: usize) {
        let mut if_spans = Vec::new();
        loop {
            if !self.cursor.is_at("if") {
                self.operand(depth);
                break;
            }
            let inner = self.cursor.deeper(depth);
            let if_span = self.cursor.advance();
            self.binary(inner);
            // Only now does it show that this `if` is a braced one, and so the first operand.
            if self.cursor.is_at("{") {
                self.braced_branches(depth, if_span);
                self.suffixes(depth);
                break;
            }
            if_spans.push(if_span);
            self.then_branch(inner);
        }
        self.operators(depth);
        self.end_chain(if_spans);
    }

    /// From a `then` to its `else`.
    fn then_branch(&mut self, depth: usize) {
        if !self.cursor.eat("then") {
            self.cursor.report_expected("`then` or `{`", None);
        }
        self.choice(depth);
        self.cursor.expect("else");
    }

    /// Each `if` of a chain is the `else` branch of the one before, so the last is complete first.
    fn end_chain(&mut self, if_spans: Vec<Range<usize>>) {
        for span in if_spans.into_iter().rev() {
            self.tree.push(Term::If, span);
        }
    }

    fn braced(&mut self, depth: usize) {
        let inner = self.cursor.deeper(depth);
        let if_span = self.cursor.advance();
        self.binary(inner);
        if !self.cursor.is_at("then") {
            return self.braced_branches(depth, if_span);
        }
        let message = "expected a value, but found `if`";
        let help = "put brackets around the whole `if`";
        self.cursor.report(message, Some(help), if_span.clone());
        self.then_branch(inner);
        self.choice(inner);
        self.tree.push(Term::If, if_span);
    }

    /// What follows the first condition of a braced `if`.
    fn braced_branches(&mut self, depth: usize, if_span: Range<usize>) {
        let mut if_spans = vec![if_span];
        loop {
            self.block(depth);
            if !self.cursor.expect("else") {
                self.missing_value();
                break;
            }
            if !self.cursor.is_at("if") {
                self.block(depth);
                break;
            }
            let inner = self.cursor.deeper(depth);
            if_spans.push(self.cursor.advance());
            self.binary(inner);
        }
        self.end_chain(if_spans);
    }

    fn block(&mut self, depth: usize) {
        let inner = self.cursor.deeper(depth);
        let is_open = self.cursor.expect("{");
        self.expression(inner);
        if is_open {
            self.strays(inner, "`}`");
            self.cursor.expect("}");
        }
    }

    fn binary(&mut self, depth: usize) {
        self.operand(depth);
        self.operators(depth);
    }

    /// What follows the first operand of `binary`.
    ///
    /// It groups operators by the shunting-yard method: each waits on a stack until its right
    /// operand is complete, which is when an operator comes that can take it as a left operand.
    fn operators(&mut self, depth: usize) {
        let mut waiting: Vec<(Operator, Range<usize>)> = Vec::new();
        let mut operand_depth = depth;
        while let Token::Operator(operator) = self.cursor.token {
            let [loosest_left, _] = operator.loosest_operands();
            while let Some((complete, span)) =
                waiting.pop_if(|(earlier, _)| earlier.precedence() >= loosest_left)
            {
                self.tree.push(Term::Binary(complete), span);
            }
            if operator.is_comparison()
                && let Some(&(earlier, _)) = waiting.last()
                && earlier.is_comparison()
            {
                let help = "write `a < b and b < c`";
                self.cursor
                    .report_here("comparisons do not chain", Some(help));
            }

            // Powers group to the right, so a chain of them nests.
            operand_depth = if operator.precedence() == Precedence::Power {
                self.cursor.deeper(operand_depth)
            } else {
                depth
            };
            waiting.push((operator, self.cursor.advance()));
            self.operand(operand_depth);
        }
        for (operator, span) in waiting.into_iter().rev() {
            self.tree.push(Term::Binary(operator), span);
        }
    }

    fn operand(&mut self, mut depth: usize) {
        let mut prefixes = Vec::new();
        loop {
            let term = match self.cursor.token {
                Token::Operator(Operator::Subtract) => Term::Negate,
                Token::Mark("not") => Term::Not,
                _ => break,
            };
            depth = self.cursor.deeper(depth);
            prefixes.push((term, self.cursor.advance()));
        }
        self.atom(depth);
        self.suffixes(depth);

        if self.cursor.token == Token::Operator(Operator::Power)
            && let Some((_, minus)) = prefixes.iter().find(|(term, _)| *term == Term::Negate)
        {
            let message = "the minus applies before the power, so `-a^2` is `(-a)^2`";
            let warning = Error::new(AMBIGUOUS, message, minus.start..self.cursor.span.end)
                .with_help("write `(-a)^2` or `-(a^2)` to say which you mean");
            self.warnings.push(warning);
        }
        for (term, span) in prefixes.into_iter().rev() {
            self.tree.push(term, span);
        }
    }

    fn atom(&mut self, depth: usize) {
        match self.cursor.token {
            Token::Number(number) => self.tree.push(Term::Number(number), self.cursor.advance()),
            Token::BadNumber => {
                let span = self.cursor.advance();
                self.tree.push(Term::Invalid { part_count: 0 }, span);
            }
            Token::Mark("(") => self.bracketed(depth),
            Token::Mark("{") => self.block(depth),
            Token::Mark("if") => self.braced(depth),
            Token::Mark("let") => {
                let help = "put brackets around the whole `let`";
                self.cursor.report_expected("a value", Some(help));
                let inner = self.cursor.deeper(depth);
                self.expression(inner);
            }
            _ => self.name_or_call(depth),
        }
    }

    fn bracketed(&mut self, depth: usize) {
        let wanted = "an operator or `)`";
        let inner = self.cursor.deeper(depth);
        let open = self.cursor.advance();
        self.expression(inner);
        self.strays(inner, wanted);
        while self.cursor.is_at(",") {
            let help = "write a vector as `vec2(a, b)` or `vec3(a, b, c)`";
            self.cursor.report_expected("`)`", Some(help));
            self.cursor.skip();
            self.strays(inner, wanted);
        }
        self.cursor.close(open, wanted);
    }

    fn name_or_call(&mut self, depth: usize) {
        let span = self.cursor.span.clone();
        let Some(name) = self.cursor.name("a value") else {
            return self.missing_value();
        };
        let term = if self.cursor.is_at("(") {
            Term::call(name, self.arguments(depth))
        } else {
            Term::Free(name.into())
        };
        self.tree.push(term, span);
    }

    /// Gives the number of arguments.
    fn arguments(&mut self, depth: usize) -> usize {
        let wanted = "an operator, `,` or `)`";
        let inner = self.cursor.deeper(depth);
        let open = self.cursor.advance();
        let mut count = 0;
        while !matches!(self.cursor.token, Token::Mark(")") | Token::End) {
            self.expression(inner);
            self.strays(inner, wanted);
            count += 1;
            if !self.cursor.eat(",") {
                break;
            }
        }
        self.cursor.close(open, wanted);
        count
    }

    fn suffixes(&mut self, depth: usize) {
        loop {
            match self.cursor.token {
                Token::Mark(".") => self.swizzle(),
                Token::Mark("[") => self.index(depth),
                _ => return,
            }
        }
    }

    fn swizzle(&mut self) {
        let dot = self.cursor.advance();
        let span = self.cursor.span.clone();
        match self.cursor.name("a swizzle such as `x` or `rgb`") {
            Some(letters) => self.tree.push(Term::Swizzle(letters.into()), span),
            None => self.tree.push(Term::Invalid { part_count: 1 }, dot),
        }
    }

    fn index(&mut self, depth: usize) {
        let open = self.cursor.advance();
        match self.cursor.token {
            Token::Number(number) if number.single().fract() == 0.0 => {
                let span = self.cursor.advance();
                self.tree.push(Term::Index(number.single() as usize), span);
            }
            _ => {
                let help = "an index is written out, as in `v[1]`";
                self.cursor.report_expected("a whole number", Some(help));
                let inner = self.cursor.deeper(depth);
                self.expression(inner);
                self.tree.push(Term::Invalid { part_count: 2 }, open);
            }
        }
        self.cursor.expect("]");
    }
}

/// Recovery.
impl Parser<'_> {
    fn missing_value(&mut self) {
        let at = self.cursor.span.start;
        self.tree.push(Term::Invalid { part_count: 0 }, at..at);
    }

    /// Reads whatever stands between a complete value and the next mark that could end it.
    fn strays(&mut self, depth: usize, wanted: &str) {
        while !self.cursor.token.ends_a_value() {
            self.cursor.report_expected(wanted, None);
            let at = self.cursor.span.start;
            match self.cursor.token {
                Token::Operator(_) => self.operators(depth),
                Token::Mark("=" | "." | "[") => self.cursor.skip(),
                _ => {
                    self.expression(depth);
                    self.tree.push(Term::Invalid { part_count: 2 }, at..at);
                }
            }
        }
    }
}
