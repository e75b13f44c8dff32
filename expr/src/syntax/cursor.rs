//! The parser's place among the tokens, and the errors that it has found.

use std::ops::Range;

use super::Operator;
use super::token::{self, Token};
use crate::error::{BAD_EXPRESSION, Error, LIMIT};

const MAX_DEPTH: usize = 128;

/// An error that comes sooner than this after another is taken to follow from it, and is dropped.
const TOKENS_BETWEEN_ERRORS: usize = 2;

pub(super) struct Cursor<'a> {
    source: &'a str,
    /// The next token, which has not been consumed.
    pub(super) token: Token,
    /// That token's span.
    pub(super) span: Range<usize>,
    /// Where the token before it ends.
    consumed_to: usize,
    pub(super) errors: Vec<Error>,
    tokens_since_error: usize,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(source: &'a str) -> Self {
        let mut cursor = Self {
            source,
            token: Token::End,
            span: 0..0,
            consumed_to: 0,
            errors: Vec::new(),
            tokens_since_error: TOKENS_BETWEEN_ERRORS,
        };
        cursor.read_token();
        cursor
    }

    pub(super) fn is_at(&self, mark: &'static str) -> bool {
        self.token == Token::Mark(mark)
    }

    /// Consumes a token, and gives its span.
    pub(super) fn advance(&mut self) -> Range<usize> {
        let consumed = self.span.clone();
        if self.token != Token::End {
            self.consumed_to = consumed.end;
            self.tokens_since_error += 1;
            self.read_token();
        }
        consumed
    }

    /// Passes over a token that has been reported.
    pub(super) fn skip(&mut self) {
        self.advance();
        self.tokens_since_error = 0;
    }

    /// Consumes a mark if it is next, and says whether it was.
    pub(super) fn eat(&mut self, mark: &'static str) -> bool {
        let is_next = self.is_at(mark);
        if is_next {
            self.advance();
        }
        is_next
    }

    /// Like [`eat`](Self::eat), for a mark that it is an error to leave out.
    pub(super) fn expect(&mut self, mark: &'static str) -> bool {
        let is_next = self.eat(mark);
        if !is_next {
            self.report_expected(&format!("`{mark}`"), None);
        }
        is_next
    }

    /// Consumes the `)` that closes the bracket at `open`.
    pub(super) fn close(&mut self, open: Range<usize>, wanted: &str) {
        if self.token == Token::End {
            self.report("this `(` is never closed", None, open);
        } else if !self.eat(")") {
            self.report_expected(wanted, None);
        }
    }

    pub(super) fn name(&mut self, wanted: &str) -> Option<&'a str> {
        if self.token != Token::Name {
            self.report_expected(wanted, None);
            return None;
        }
        Some(&self.source[self.advance()])
    }

    /// The depth inside the form that the next token opens. Past the limit, the text ends here.
    pub(super) fn deeper(&mut self, depth: usize) -> usize {
        if depth >= MAX_DEPTH && (self.token != Token::End || self.errors.is_empty()) {
            let message = format!("this expression is nested more than {MAX_DEPTH} deep");
            let error = Error::new(LIMIT, message, self.span.clone());
            self.errors
                .push(error.with_help("name the inner parts with `let`"));
            self.tokens_since_error = 0;
            self.token = Token::End;
        }
        depth + 1
    }

    #[cold]
    pub(super) fn report_expected(&mut self, wanted: &str, help: Option<&str>) {
        if self.token == Token::End {
            // The end of the text cannot be underlined, so the span is the last character's.
            let end = self.consumed_to;
            let start = self.source.floor_char_boundary(end.saturating_sub(1));
            let message = format!("expected {wanted}, but the expression ends here");
            return self.report(&message, help, start..end);
        }
        let found = &self.source[self.span.clone()];
        let for_equals = "compare with `==`, or bind a name with `let k = a; body`";
        let help = help.or((found == "=").then_some(for_equals));
        self.report_here(&format!("expected {wanted}, but found `{found}`"), help);
    }

    pub(super) fn report_here(&mut self, message: &str, help: Option<&str>) {
        self.report(message, help, self.span.clone());
    }

    #[cold]
    pub(super) fn report(&mut self, message: &str, help: Option<&str>, span: Range<usize>) {
        let error = Error::new(BAD_EXPRESSION, message, span);
        self.record(match help {
            Some(help) => error.with_help(help),
            None => error,
        });
    }

    fn record(&mut self, error: Error) {
        if self.tokens_since_error >= TOKENS_BETWEEN_ERRORS {
            self.errors.push(error);
        }
        self.tokens_since_error = 0;
    }

    /// Moves to the next token, past any text that is none.
    fn read_token(&mut self) {
        self.token = loop {
            match token::next(self.source, self.span.end) {
                Ok((token, span)) => {
                    self.span = span;
                    break token;
                }
                Err(error) => {
                    self.span = error.span();
                    self.record(error);
                }
            }
            match &self.source[self.span.clone()] {
                "**" => break Token::Operator(Operator::Power),
                text if token::starts_number(text) => break Token::BadNumber,
                _ => {}
            }
        };
    }
}
