//! The names that an expression sees.

use super::scope::Scope;
use super::{Spelling, Symbol, terms};
use std::ops::Range;
use texgraph::{Graph, Node, Session};

/// The name at an offset in an expression, which is empty where one could start. A number is none,
/// nor is what follows a `.`.
pub(super) fn name_at(text: &str, expression: Range<usize>, offset: usize) -> Option<Range<usize>> {
    let is_in_name = |character: char| character.is_alphanumeric() || character == '_';
    let before = text.get(expression.start..offset)?;
    let before = before.trim_end_matches(is_in_name);
    let after = text.get(offset..expression.end)?;
    let after = after.trim_start_matches(is_in_name);
    let range = expression.start + before.len()..expression.end - after.len();
    let is_number = text[range.clone()].starts_with(char::is_numeric);
    (!is_number && !before.ends_with('.')).then_some(range)
}

/// An expression's own names, then the constants and the functions.
pub(super) fn names(session: &Session, own: &[Symbol]) -> Vec<Symbol> {
    let mut symbols = own.to_vec();
    symbols.extend(terms::symbols(terms::IN_ANY_EXPRESSION, Spelling::Bare));
    symbols.extend(session.functions().names().map(Symbol::function));
    symbols
}

/// The own names of a key such as `"=radius"` in this graph.
pub(super) fn names_on_port(graph: &Graph) -> Vec<Symbol> {
    let mut symbols: Vec<Symbol> = graph.inputs.iter().map(Symbol::variable).collect();
    symbols.extend(terms::symbols(terms::ON_A_PORT, Spelling::Bare));
    symbols
}

/// The own names of an `expr` node's code.
pub(super) fn names_per_texel(scope: &Scope, node: &Node) -> Vec<Symbol> {
    let mut symbols = Vec::new();
    for (key, source) in &node.wires {
        if key == "*" {
            for output in scope.outputs_of(source) {
                let name = output.split_once('.').map_or("", |(_, port)| port);
                symbols.push(Symbol::given(name, &output).defined_at(key.span()));
            }
        } else if !key.ends_with('*') {
            symbols.push(Symbol::given(key, source).defined_at(key.span()));
        }
    }
    for (key, value) in node.values.iter().filter(|(key, _)| *key != "code") {
        let mut prefixes = terms::KEYS.iter();
        let name = prefixes.find_map(|(prefix, _)| key.strip_prefix(prefix));
        let symbol = Symbol::given(name.unwrap_or(key), value.span().text());
        symbols.push(symbol.defined_at(key.span()));
    }
    symbols.extend(terms::symbols(terms::PER_TEXEL, Spelling::Bare));
    symbols
}
