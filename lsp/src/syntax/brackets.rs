//! Makes brackets pair up.
//!
//! Where they do already, the layout means nothing. Where they do not, it shows what was meant: a
//! line that is indented no further than the line of an open bracket is not inside that bracket.
//! So a half-typed node ends where the next begins, and the rest of the file keeps its meaning.

use super::tokens::{Bracket, Indent, Token, TokenKind};

/// What lies deeper is dropped. It is texgraph's own limit.
const MAX_DEPTH: usize = 64;

/// The tokens with each bracket closed by one of its kind. Those that are added are empty.
pub(super) fn balance(tokens: Vec<Token>) -> Vec<Token> {
    if is_balanced(&tokens) {
        return tokens;
    }
    let mut repair = Repair::default();
    for token in tokens {
        if repair.open.len() > MAX_DEPTH {
            break;
        }
        repair.add(token);
    }
    repair.close_down_to(0);
    repair.tokens
}

fn is_balanced(tokens: &[Token]) -> bool {
    let mut open = Vec::new();
    for token in tokens {
        match token.kind {
            TokenKind::Open(_) if open.len() == MAX_DEPTH => return false,
            TokenKind::Open(bracket) => open.push(bracket),
            TokenKind::Close(bracket) if open.pop() != Some(bracket) => return false,
            _ => {}
        }
    }
    open.is_empty()
}

#[derive(Default)]
struct Repair {
    tokens: Vec<Token>,
    /// The outermost is the file's record, which stays open to the end whatever follows.
    open: Vec<OpenBracket>,
    /// The indentation of the current line.
    indent: Indent,
}

struct OpenBracket {
    bracket: Bracket,
    /// The indentation of its line.
    indent: Indent,
    /// Whether its author leaves what is inside it level with its own line.
    is_flat: bool,
}

impl Repair {
    fn add(&mut self, token: Token) {
        if let Some(indent) = token.indent {
            self.start_line(indent, token.kind);
        }
        match token.kind {
            TokenKind::Open(bracket) => self.open.push(OpenBracket {
                bracket,
                indent: self.indent,
                is_flat: false,
            }),
            TokenKind::Close(bracket) => {
                let depth = self.open.iter().rposition(|open| open.bracket == bracket);
                let Some(depth @ 1..) = depth else {
                    return;
                };
                self.close_down_to(depth + 1);
                self.open.pop();
            }
            _ => {}
        }
        self.tokens.push(token);
    }

    /// Closes the brackets that a line with this indentation and first token is outside of.
    fn start_line(&mut self, indent: Indent, first: TokenKind) {
        self.indent = indent;
        let previous = self.tokens.last().map(|token| token.kind);
        if let (Some(TokenKind::Open(_)), Some(open)) = (previous, self.open.last_mut()) {
            open.is_flat = open.indent == indent;
        }

        // A closing bracket belongs level with its opening line, and a file may have no indentation.
        let may_be_level = matches!(first, TokenKind::Close(_)) || indent == Indent::default();
        let holds_line = |open: &OpenBracket| {
            indent.may_exceed(open.indent)
                || (open.indent == indent && (open.is_flat || may_be_level))
        };
        let innermost = self.open.iter().rposition(holds_line);
        self.close_down_to(innermost.unwrap_or(0) + 1);
    }

    fn close_down_to(&mut self, depth: usize) {
        let end = self.tokens.last().map_or(0, |token| token.range.end);
        let closed = self.open.drain(depth.min(self.open.len())..);
        for open in closed.rev() {
            self.tokens.push(Token {
                kind: TokenKind::Close(open.bracket),
                range: end..end,
                indent: None,
            });
        }
    }
}
