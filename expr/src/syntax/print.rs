//! Prints a tree with the fewest brackets that parse back to it.
//!
//! A built tree may be of any depth, so the printer keeps a stack of the pieces that are still to
//! be written, and replaces each subtree on it with that subtree's own pieces.

use super::operator::Precedence;
use super::{Digits, Literal, MAX_BYTES, Node, Operator, Term};

pub(crate) fn print(nodes: &[Node], digits: Digits) -> String {
    let spaced = write(nodes, digits, " ");
    // Spaces alone must not make an expression too long to read back.
    if spaced.len() <= MAX_BYTES {
        spaced
    } else {
        write(nodes, digits, "")
    }
}

/// The position of a node in a tree's list.
#[derive(Clone, Copy)]
struct NodeId(usize);

#[derive(Clone)]
enum Piece<'a> {
    Text(&'a str),
    Owned(String),
    Number(Literal),
    /// A space that the parser does not need.
    Gap,
    /// The subtree under `root`, in brackets if it is looser than `loosest`.
    Subtree {
        root: NodeId,
        loosest: Precedence,
    },
}

fn write(nodes: &[Node], digits: Digits, gap: &str) -> String {
    let children = children_of_each(nodes);
    let mut text = String::new();
    let mut pending = vec![Piece::Subtree {
        root: NodeId(nodes.len() - 1),
        loosest: Precedence::Let,
    }];
    while let Some(piece) = pending.pop() {
        match piece {
            Piece::Text(piece) => text.push_str(piece),
            Piece::Owned(piece) => text.push_str(&piece),
            Piece::Number(literal) => text.push_str(&literal.text(digits)),
            Piece::Gap => text.push_str(gap),
            Piece::Subtree { root, loosest } => {
                let term = &nodes[root.0].term;
                if precedence(term) < loosest {
                    text.push('(');
                    pending.push(Piece::Text(")"));
                }
                let pieces = pieces(nodes, term, &children[root.0]);
                pending.extend(pieces.into_iter().rev());
            }
        }
    }
    text
}

fn children_of_each(nodes: &[Node]) -> Vec<Vec<NodeId>> {
    let mut children = Vec::with_capacity(nodes.len());
    let mut roots = Vec::new();
    for (index, node) in nodes.iter().enumerate() {
        children.push(roots.split_off(roots.len() - node.term.child_count()));
        roots.push(NodeId(index));
    }
    children
}

fn precedence(term: &Term) -> Precedence {
    match term {
        Term::Bind(_) | Term::Unbind => Precedence::Let,
        Term::If => Precedence::If,
        Term::Binary(operator) => operator.precedence(),
        // A number is looser than a suffix because `1.x` would not read back.
        Term::Negate | Term::Not | Term::Number(_) => Precedence::Prefix,
        Term::Swizzle(_) | Term::Index(_) => Precedence::Suffix,
        Term::Free(_) | Term::Local { .. } | Term::Call { .. } | Term::Invalid { .. } => {
            Precedence::Atom
        }
    }
}

/// What one node is written as, from left to right.
fn pieces<'a>(nodes: &[Node], term: &'a Term, children: &[NodeId]) -> Vec<Piece<'a>> {
    use Piece::{Gap, Owned, Text};
    let child = |position: usize, loosest| Piece::Subtree {
        root: children[position],
        loosest,
    };
    match term {
        Term::Number(literal) => vec![Piece::Number(*literal)],
        Term::Free(name) | Term::Local { name, .. } => vec![Text(name)],
        Term::Negate => vec![Text("-"), child(0, Precedence::Prefix)],
        Term::Not => vec![Text("not "), child(0, Precedence::Prefix)],
        Term::Binary(Operator::Power) => {
            let [mut base, exponent] = Operator::Power.loosest_operands();
            // The brackets of `(-a)^2` are not needed, but without them it draws a warning.
            if matches!(nodes[children[0].0].term, Term::Negate | Term::Not) {
                base = Precedence::Suffix;
            }
            vec![child(0, base), Text("^"), child(1, exponent)]
        }
        Term::Binary(operator) => {
            let [left, right] = operator.loosest_operands();
            let is_word = matches!(operator, Operator::And | Operator::Or);
            let space = if is_word { Text(" ") } else { Gap };
            let symbol = Text(operator.symbol());
            vec![
                child(0, left),
                space.clone(),
                symbol,
                space,
                child(1, right),
            ]
        }
        Term::If => vec![
            Text("if "),
            child(0, Precedence::Or),
            Text(" then "),
            child(1, Precedence::If),
            Text(" else "),
            child(2, Precedence::If),
        ],
        Term::Bind(name) => vec![
            Text("let "),
            Text(name),
            Gap,
            Text("="),
            Gap,
            child(0, Precedence::If),
            Text(";"),
            Gap,
        ],
        Term::Unbind => vec![child(0, Precedence::Let), child(1, Precedence::Let)],
        Term::Swizzle(letters) => vec![child(0, Precedence::Suffix), Text("."), Text(letters)],
        Term::Index(index) => vec![child(0, Precedence::Suffix), Owned(format!("[{index}]"))],
        Term::Call { name, .. } => call(name, children),
        Term::Invalid { part_count: 0 } => vec![Text("?")],
        Term::Invalid { .. } => call("?", children),
    }
}

fn call<'a>(name: &'a str, arguments: &[NodeId]) -> Vec<Piece<'a>> {
    let mut pieces = vec![Piece::Text(name), Piece::Text("(")];
    for (position, &root) in arguments.iter().enumerate() {
        if position > 0 {
            pieces.extend([Piece::Text(","), Piece::Gap]);
        }
        let loosest = Precedence::Let;
        pieces.push(Piece::Subtree { root, loosest });
    }
    pieces.push(Piece::Text(")"));
    pieces
}
