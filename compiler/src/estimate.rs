//! Roughly how much work each flat node is, with nothing planned or run.

use crate::Program;
use std::collections::HashMap;
use texgraph_graph_model::table::Id;
use texgraph_graph_model::{FlatNodeId, Operand};

impl Program {
    /// The arithmetic operations, over all its texels, of each operation that these operands need,
    /// with the flat node that it runs for. Equal nodes are computed once, for the first of them.
    pub fn estimate_work<'a>(
        &self,
        operands: impl IntoIterator<Item = &'a Operand>,
    ) -> Vec<(FlatNodeId, f64)> {
        let values = operands
            .into_iter()
            .filter_map(|operand| self.slot(operand).value);
        let mut unvisited: Vec<_> = values.collect();
        let mut is_visited = vec![false; self.ops.len()];
        let mut work = Vec::new();
        while let Some(value) = unvisited.pop() {
            if std::mem::replace(&mut is_visited[value.op.index()], true) {
                continue;
            }
            let op = &self.ops[value.op];
            unvisited.extend(op.inputs());
            if let Some(node) = op.node {
                let [width, height] = op.size.map(f64::from);
                work.push((node, f64::from(op.action.cost()) * width * height));
            }
        }
        work
    }

    /// Of equal nodes, the first may be one that is not `needed`. This maps each such flat node to
    /// the first that is needed and that its work serves.
    pub fn needed_equals(&self, needed: &[bool]) -> HashMap<usize, usize> {
        let mut equals = HashMap::new();
        let nodes = (0..needed.len()).filter(|&node| needed[node]);
        for node in nodes.filter_map(FlatNodeId::from_index) {
            for slot in self.slots_of(node) {
                if let Some(value) = self.slots[slot].value
                    && let Some(first) = self.ops[value.op].node
                    && !needed[first.index()]
                {
                    equals.entry(first.index()).or_insert(node.index());
                }
            }
        }
        equals
    }
}
