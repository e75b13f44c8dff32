//! Finds which of a graph's nodes a tape needs, and how often each must be computed.
//!
//! # Method
//!
//! Lowering builds whatever the shader says, used or not. These steps then cut the work down:
//!
//! 1. [`wide_nodes`] finds the values that differ along a row. The others are *narrow*, and are
//!    computed for one block of lanes instead of a whole batch.
//! 2. [`Needed::find`] walks back from the stores. Whatever it does not reach stays off the tape.
//! 3. [`merge`] joins neighbouring operations into single instructions, which saves writing a
//!    register and reading it back.
//! 4. [`column_values`] chooses values that are computed once for each column, not for each row.
//!
//! # Invariants
//!
//! - A needed node needs its inputs and the regions around it. A needed region needs its mask. A
//!   needed variable needs every assignment to it.
//! - Whatever reads a wide value is wide, and so is a variable that is given one, or is assigned
//!   under a wide mask.
//! - A merged instruction rounds as its parts do, and no work is done more often for being merged.

use super::graph::{
    Assignment, COLUMN, Graph, Id, Inputs, Item, Kind, RegionId, Varies, WHOLE_TAPE,
};
use super::op::Op;
use super::table::Table;

/// The nodes and regions that some results depend on.
pub(super) struct Needed {
    /// How many times each node is read. One that is never read is not needed.
    uses: Table<Id, u32>,
    regions: Table<RegionId, bool>,
}

impl Needed {
    /// Walks back from some results and regions. It does not look behind the nodes in `given`,
    /// which must be sorted.
    pub(super) fn find(graph: &Graph, results: &[Id], regions: &[RegionId], given: &[Id]) -> Self {
        let assignments = assignments_by_variable(graph);
        let mut needed = Self {
            uses: graph.nodes.map(|_| 0),
            regions: graph.regions.map(|_| false),
        };
        needed.regions[WHOLE_TAPE] = true;

        let mut pending_nodes = results.to_vec();
        let mut pending_regions = regions.to_vec();
        loop {
            while let Some(id) = pending_regions.pop() {
                if needed.regions[id] {
                    continue;
                }
                needed.regions[id] = true;
                let region = &graph.regions[id];
                if !region.is_dissolved() {
                    pending_nodes.push(region.mask);
                }
                pending_regions.push(region.parent);
            }

            let Some(id) = pending_nodes.pop() else {
                return needed;
            };
            needed.uses[id] += 1;
            let seen_before = needed.uses[id] > 1;
            if seen_before || given.binary_search(&id).is_ok() {
                continue;
            }
            pending_nodes.extend_from_slice(&graph.nodes[id].inputs);
            pending_regions.push(graph.nodes[id].region);
            for assignment in assignments.get(&id).into_iter().flatten() {
                pending_nodes.extend([assignment.value, assignment.mask]);
                pending_regions.push(assignment.region);
            }
        }
    }

    pub(super) fn has(&self, id: Id) -> bool {
        self.uses[id] > 0
    }

    pub(super) fn has_region(&self, id: RegionId) -> bool {
        self.regions[id]
    }
}

fn assignments_by_variable(graph: &Graph) -> naga::FastHashMap<Id, Vec<Assignment>> {
    let mut by_variable = naga::FastHashMap::<Id, Vec<_>>::default();
    for &item in graph.items() {
        if let Item::Assign(assignment) = item {
            let assignments = by_variable.entry(assignment.variable).or_default();
            assignments.push(assignment);
        }
    }
    by_variable
}

/// Whether each node may differ between the lanes of a batch.
pub(super) fn wide_nodes(graph: &Graph) -> Table<Id, bool> {
    let mut wide = graph
        .nodes
        .map(|node| node.varies.includes(Varies::BY_COLUMN));
    // A variable is read before it is assigned, so each one that widens calls for another sweep.
    loop {
        let mut a_variable_widened = false;
        for &item in graph.items() {
            match item {
                Item::Define(id) if graph.nodes[id].inputs.iter().any(|&input| wide[input]) => {
                    for output in graph.with_further_outputs(id) {
                        wide[output] = true;
                    }
                }
                Item::Assign(assignment) if wide[assignment.value] || wide[assignment.mask] => {
                    a_variable_widened |= !wide[assignment.variable];
                    wide[assignment.variable] = true;
                }
                _ => {}
            }
        }
        if !a_variable_widened {
            return wide;
        }
    }
}

/// About `limit` values at most, sorted, that depend on the column alone and that each row would
/// otherwise compute again.
pub(super) fn column_values(graph: &Graph, needed: &Needed, limit: usize) -> Vec<Id> {
    let is_by_column = |&id: &Id| needed.has(id) && graph.nodes[id].varies == Varies::BY_COLUMN;
    let by_column: Vec<Id> = graph.nodes.ids().filter(is_by_column).collect();

    // A value that is read only by others like it need not be kept.
    let mut uses_by_column = graph.nodes.map(|_| 0);
    for &id in &by_column {
        for &input in graph.nodes[id].inputs.iter() {
            uses_by_column[input] += 1;
        }
    }
    let is_read_by_rows = |id| needed.uses[id] > uses_by_column[id];

    // An operation is computed whole, so its outputs are kept together or not at all.
    let mut values = Vec::new();
    for id in by_column {
        if graph.nodes[id].kind == Kind::Output {
            continue;
        }
        let outputs = || graph.with_further_outputs(id);
        if id == COLUMN || (outputs().any(is_read_by_rows) && values.len() < limit) {
            values.extend(outputs().filter(|&output| needed.has(output)));
        }
    }
    values
}

/// Moves each operation that is read only once into its reader, where one instruction does both.
pub(super) fn merge(graph: &mut Graph, needed: &mut Needed, wide: &Table<Id, bool>) {
    for id in graph.nodes.ids() {
        if !needed.has(id) {
            continue;
        }
        while let Some(merger) = find_merger(graph, needed, wide, id) {
            needed.uses[merger.absorbed] = 0;
            graph.nodes[id].kind = Kind::Op(merger.op);
            graph.nodes[id].inputs = merger.inputs;
        }
    }
}

/// What a node becomes by taking over the work of one of its inputs.
struct Merger {
    absorbed: Id,
    op: Op,
    inputs: Inputs,
}

fn find_merger(graph: &Graph, needed: &Needed, wide: &Table<Id, bool>, id: Id) -> Option<Merger> {
    let outer = &graph.nodes[id];
    let Kind::Op(outer_op) = outer.kind else {
        return None;
    };
    for (position, &input) in outer.inputs.iter().enumerate() {
        let inner = &graph.nodes[input];
        let Kind::Op(inner_op) = inner.kind else {
            continue;
        };
        let Some(op) = outer_op.merged(position, inner_op) else {
            continue;
        };
        // An operation that runs less often than its reader stays where it is.
        let runs_as_often = wide[input] == wide[id]
            && (inner.varies == Varies::BY_COLUMN) == (outer.varies == Varies::BY_COLUMN)
            && graph.home(input) == graph.home(id);
        if runs_as_often && needed.uses[input] == 1 {
            let before = &outer.inputs[..position];
            let after = &outer.inputs[position + 1..];
            let inputs = inner.inputs.iter().chain(before).chain(after);
            return Some(Merger {
                absorbed: input,
                op,
                inputs: inputs.copied().collect(),
            });
        }
    }
    None
}
