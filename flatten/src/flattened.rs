//! The result of a walk.

use crate::Origins;
use texgraph_graph_model::{Diagnostic, FlatGraph, Operand};

/// A flat graph and the way back from it.
#[derive(Default)]
#[non_exhaustive]
pub struct Flattened {
    /// The nodes. If the graph as a whole is past a limit there are none, and no outputs.
    pub graph: FlatGraph,
    /// Where they came from, and what was wrong.
    pub origins: Origins,
}

impl Flattened {
    /// What the walk found, errors first. An error that no output depends on is a warning.
    ///
    /// The kinds of images and the code of kernels are not checked until a graph is compiled.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let mut needed = vec![false; self.graph.nodes.len()];
        for node in self.graph.outputs.values().filter_map(Operand::node) {
            needed[node.index()] = true;
        }
        // A node's readers all come after it, so one pass backwards is enough.
        for (id, node) in self.graph.iter().rev() {
            if needed[id.index()] {
                for source in node.inputs.iter().filter_map(Operand::node) {
                    needed[source.index()] = true;
                }
            }
        }
        self.origins
            .report(&[], |node| needed.get(node) != Some(&false))
    }
}
