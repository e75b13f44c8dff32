//! Finds what a tape needs of a graph, and merges neighbouring operations.

use super::graph::{BY_COLUMN, COLUMN, Graph, Id, Inputs, Item, Kind};

/// The nodes and regions that some results depend on.
pub(super) struct Needed {
    /// How many times each node is read. One that is never read is not needed.
    pub uses: Vec<u32>,
    pub regions: Vec<bool>,
}

impl Needed {
    /// Walks back from some results and regions, stopping at the nodes that are `given`.
    pub(super) fn find(
        graph: &Graph,
        results: &[Id],
        regions: &[usize],
        given: impl Fn(Id) -> bool,
    ) -> Self {
        let mut assignments = naga::FastHashMap::<Id, Vec<_>>::default();
        for &item in graph.items() {
            if let Item::Assign {
                variable,
                value,
                mask,
                region,
            } = item
            {
                assignments
                    .entry(variable)
                    .or_default()
                    .push((value, mask, region));
            }
        }
        let mut needed = Self {
            uses: vec![0; graph.nodes.len()],
            regions: vec![false; graph.regions.len()],
        };
        needed.regions[0] = true;
        let (mut nodes, mut regions) = (results.to_vec(), regions.to_vec());
        loop {
            if let Some(region) = regions.pop() {
                if !std::mem::replace(&mut needed.regions[region], true) {
                    nodes.extend(
                        graph.regions[region]
                            .is_kept()
                            .then_some(graph.regions[region].mask),
                    );
                    regions.push(graph.regions[region].parent);
                }
            } else if let Some(id) = nodes.pop() {
                needed.uses[id as usize] += 1;
                if needed.uses[id as usize] > 1 || given(id) {
                    continue;
                }
                nodes.extend_from_slice(&graph.node(id).inputs);
                regions.push(graph.node(id).region);
                for &(value, mask, region) in assignments.get(&id).into_iter().flatten() {
                    nodes.extend([value, mask]);
                    regions.push(region);
                }
            } else {
                return needed;
            }
        }
    }

    pub(super) fn has(&self, id: Id) -> bool {
        self.uses[id as usize] > 0
    }
}

/// Whether each node may differ between the lanes of a batch.
pub(super) fn wide_nodes(graph: &Graph) -> Vec<bool> {
    let mut wide: Vec<bool> = graph
        .nodes
        .iter()
        .map(|node| node.varies & BY_COLUMN != 0)
        .collect();
    let mut spreading = true;
    while std::mem::take(&mut spreading) {
        for &item in graph.items() {
            match item {
                Item::Define(id)
                    if graph
                        .node(id)
                        .inputs
                        .iter()
                        .any(|&input| wide[input as usize]) =>
                {
                    wide[id as usize..][..graph.node(id).outputs()].fill(true);
                }
                Item::Assign {
                    variable,
                    value,
                    mask,
                    ..
                } if wide[value as usize] || wide[mask as usize] => {
                    spreading |= !std::mem::replace(&mut wide[variable as usize], true);
                }
                _ => {}
            }
        }
    }
    wide
}

/// Up to `limit` values that depend on the column alone and that each row would otherwise compute again.
pub(super) fn column_values(graph: &Graph, needed: &Needed, limit: usize) -> Vec<Id> {
    let mut inner_uses = vec![0; graph.nodes.len()];
    let by_column = || {
        (0..graph.nodes.len() as Id)
            .filter(|&id| needed.has(id) && graph.node(id).varies == BY_COLUMN)
    };
    for id in by_column() {
        graph
            .node(id)
            .inputs
            .iter()
            .for_each(|&input| inner_uses[input as usize] += 1);
    }
    // A node with several outputs is computed whole, so its outputs are kept together or not at all.
    let mut values = Vec::new();
    for id in by_column().filter(|&id| graph.node(id).kind != Kind::Output) {
        let outputs = id..id + graph.node(id).outputs() as Id;
        let read_later = outputs
            .clone()
            .any(|output| needed.uses[output as usize] > inner_uses[output as usize]);
        if id == COLUMN || read_later && values.len() < limit {
            values.extend(outputs.filter(|&output| needed.has(output)));
        }
    }
    values
}

/// Folds each operation that is read only once into its reader, where one instruction can do both.
pub(super) fn merge(graph: &mut Graph, needed: &mut Needed, wide: &[bool]) {
    for id in 0..graph.nodes.len() as Id {
        while needed.has(id)
            && let Some((inner, kind, inputs)) = merger(graph, needed, wide, id)
        {
            needed.uses[inner as usize] = 0;
            let node = &mut graph.nodes[id as usize];
            (node.kind, node.inputs) = (kind, inputs);
        }
    }
}

fn merger(graph: &Graph, needed: &Needed, wide: &[bool], id: Id) -> Option<(Id, Kind, Inputs)> {
    let outer = graph.node(id);
    let Kind::Op(op) = outer.kind else {
        return None;
    };
    outer
        .inputs
        .iter()
        .enumerate()
        .find_map(|(position, &input)| {
            let inner = graph.node(input);
            let Kind::Op(inner_op) = inner.kind else {
                return None;
            };
            let merged = op.merged(position, inner_op)?;
            // An operation that runs less often than its reader stays where it is.
            let alike = wide[input as usize] == wide[id as usize]
                && (inner.varies == BY_COLUMN) == (outer.varies == BY_COLUMN)
                && graph.home(input) == graph.home(id);
            let others = outer
                .inputs
                .iter()
                .enumerate()
                .filter(|&(other, _)| other != position)
                .map(|(_, &input)| input);
            (alike && needed.uses[input as usize] == 1).then(|| {
                (
                    input,
                    Kind::Op(merged),
                    inner.inputs.iter().copied().chain(others).collect(),
                )
            })
        })
}
