//! Prints a tree with the fewest brackets that parse back to it.

use super::{MAX_BYTES, Node, Operator, Term};

/// How tightly a form holds together, loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Rank {
    Let,
    If,
    Or,
    And,
    Comparison,
    Sum,
    Product,
    Power,
    Prefix,
    Suffix,
    Atom,
}

enum Piece<'a> {
    Text(&'a str),
    Owned(String),
    /// A space that is only there for the eye.
    Gap,
    /// The subtree that ends at a node, in brackets if it is looser than the rank.
    Tree(usize, Rank),
}

pub(crate) fn print(nodes: &[Node]) -> String {
    let spaced = write(nodes, " ");
    // Spaces alone must not make an expression too long to read back.
    if spaced.len() <= MAX_BYTES {
        spaced
    } else {
        write(nodes, "")
    }
}

fn write(nodes: &[Node], gap: &str) -> String {
    let starts = subtree_starts(nodes);
    let mut text = String::new();
    let mut pending = vec![Piece::Tree(nodes.len() - 1, Rank::Let)];
    while let Some(piece) = pending.pop() {
        match piece {
            Piece::Text(piece) => text.push_str(piece),
            Piece::Owned(piece) => text.push_str(&piece),
            Piece::Gap => text.push_str(gap),
            Piece::Tree(root, least) => {
                let mut end = root;
                let mut children = vec![0; child_count(&nodes[root].term)];
                for child in children.iter_mut().rev() {
                    *child = end - 1;
                    end = starts[end - 1];
                }
                let (rank, pieces) = form(nodes, &nodes[root].term, &children);
                if rank < least {
                    text.push('(');
                    pending.push(Piece::Text(")"));
                }
                pending.extend(pieces.into_iter().rev());
            }
        }
    }
    text
}

fn child_count(term: &Term) -> usize {
    match term {
        Term::Number(_) | Term::Free(_) | Term::Local { .. } => 0,
        Term::Negate | Term::Not | Term::Bind(_) | Term::Swizzle(_) | Term::Index(_) => 1,
        Term::Binary(_) | Term::Unbind => 2,
        Term::If => 3,
        Term::Call { count, .. } => *count,
    }
}

fn subtree_starts(nodes: &[Node]) -> Vec<usize> {
    let mut starts: Vec<usize> = Vec::with_capacity(nodes.len());
    for (index, node) in nodes.iter().enumerate() {
        starts.push((0..child_count(&node.term)).fold(index, |end, _| starts[end - 1]));
    }
    starts
}

fn form<'a>(nodes: &[Node], term: &'a Term, children: &[usize]) -> (Rank, Vec<Piece<'a>>) {
    use Piece::{Gap, Owned, Text};
    let child = |index: usize, least| Piece::Tree(children[index], least);
    match term {
        // A number ranks below a suffix because `1.x` would not read back.
        Term::Number(number) => (Rank::Prefix, vec![Owned(literal(*number))]),
        Term::Free(name) | Term::Local { name, .. } => (Rank::Atom, vec![Text(name)]),
        Term::Negate => (Rank::Prefix, vec![Text("-"), child(0, Rank::Prefix)]),
        Term::Not => (Rank::Prefix, vec![Text("not "), child(0, Rank::Prefix)]),
        Term::Binary(operator) => {
            let (rank, left, right) = match operator {
                Operator::Power => {
                    // The brackets of `(-a)^2` are not needed, but without them it draws a warning.
                    let signed = matches!(nodes[children[0]].term, Term::Negate | Term::Not);
                    let base = child(0, if signed { Rank::Suffix } else { Rank::Prefix });
                    return (Rank::Power, vec![base, Text("^"), child(1, Rank::Power)]);
                }
                Operator::Or => (Rank::Or, Rank::Or, Rank::And),
                Operator::And => (Rank::And, Rank::And, Rank::Comparison),
                Operator::Add | Operator::Subtract => (Rank::Sum, Rank::Sum, Rank::Product),
                Operator::Multiply | Operator::Divide | Operator::Remainder => {
                    (Rank::Product, Rank::Product, Rank::Power)
                }
                _ => (Rank::Comparison, Rank::Sum, Rank::Sum),
            };
            let gap = || if rank <= Rank::And { Text(" ") } else { Gap };
            (
                rank,
                vec![
                    child(0, left),
                    gap(),
                    Text(operator.symbol()),
                    gap(),
                    child(1, right),
                ],
            )
        }
        Term::If => {
            let (condition, then, otherwise) =
                (child(0, Rank::Or), child(1, Rank::If), child(2, Rank::If));
            (
                Rank::If,
                vec![
                    Text("if "),
                    condition,
                    Text(" then "),
                    then,
                    Text(" else "),
                    otherwise,
                ],
            )
        }
        Term::Bind(name) => (
            Rank::Let,
            vec![
                Text("let "),
                Text(name),
                Gap,
                Text("="),
                Gap,
                child(0, Rank::If),
                Text(";"),
                Gap,
            ],
        ),
        Term::Unbind => (Rank::Let, vec![child(0, Rank::Let), child(1, Rank::Let)]),
        Term::Swizzle(letters) => (
            Rank::Suffix,
            vec![child(0, Rank::Suffix), Text("."), Text(letters)],
        ),
        Term::Index(index) => (
            Rank::Suffix,
            vec![child(0, Rank::Suffix), Owned(format!("[{index}]"))],
        ),
        Term::Call { name, .. } => {
            let mut pieces = vec![Text(name), Text("(")];
            for index in 0..children.len() {
                if index > 0 {
                    pieces.extend([Text(","), Gap]);
                }
                pieces.push(child(index, Rank::Let));
            }
            pieces.push(Text(")"));
            (Rank::Atom, pieces)
        }
    }
}

fn literal(number: f32) -> String {
    if number.is_infinite() {
        // This is the first power of ten that overflows.
        return "1e39".to_owned();
    }
    let (plain, scientific) = (number.to_string(), format!("{number:e}"));
    if plain.len() > scientific.len() + 2 {
        scientific
    } else {
        plain
    }
}
