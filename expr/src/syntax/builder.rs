//! Makes a tree node by node, and binds each name to the nearest `let` around it.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::{Node, Term, last_subtree};

#[derive(Default)]
pub(crate) struct Builder {
    nodes: Vec<Node>,
    /// The names of the `let`s that enclose the next node, outermost first.
    bindings: Vec<Arc<str>>,
    /// For each name, its positions among the bindings.
    positions: HashMap<Arc<str>, Vec<usize>>,
}

impl Builder {
    /// Adds a node, whose children are the subtrees that were completed last.
    pub(crate) fn push(&mut self, mut term: Term, span: Range<usize>) {
        match &term {
            Term::Free(name) | Term::Local { name, .. } => term = self.resolve(name.clone()),
            Term::Bind(name) => {
                let positions = self.positions.entry(name.clone()).or_default();
                positions.push(self.bindings.len());
                self.bindings.push(name.clone());
            }
            Term::Unbind => {
                if let Some(name) = self.bindings.pop() {
                    self.positions.entry(name).or_default().pop();
                }
            }
            _ => {}
        }
        let size = 1 + self.nodes.len() - self.start_of_last(term.child_count());
        self.nodes.push(Node { term, span, size });
    }

    pub(crate) fn extend(&mut self, nodes: &[Node]) {
        for node in nodes {
            self.push(node.term.clone(), node.span.clone());
        }
    }

    pub(crate) fn last_subtree(&self) -> &[Node] {
        last_subtree(&self.nodes)
    }

    /// Removes the subtree that was completed last, which is not a `Bind`.
    pub(crate) fn pop_subtree(&mut self) -> Vec<Node> {
        self.nodes.split_off(self.start_of_last(1))
    }

    pub(crate) fn finish(self) -> Vec<Node> {
        self.nodes
    }

    /// Where the last `count` subtrees start.
    fn start_of_last(&self, count: usize) -> usize {
        let mut start = self.nodes.len();
        for _ in 0..count {
            start -= self.nodes[start - 1].size;
        }
        start
    }

    fn resolve(&self, name: Arc<str>) -> Term {
        match self.positions.get(&name).and_then(|all| all.last()) {
            Some(innermost) => Term::Local {
                name,
                skip: self.bindings.len() - 1 - innermost,
            },
            None => Term::Free(name),
        }
    }
}
