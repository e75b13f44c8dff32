//! Predicts the frontier of the first edit, so that even that edit finds its images cached.
//!
//! # Method
//!
//! The likeliest edit is to one of the graph's inputs. It changes the operations that the input
//! *influences*, and no others. So the values that those read, and that the input does not
//! influence, are the frontier which that edit would have.
//!
//! Storing the frontier of every input could take longer than the bake. So a bake has an
//! *allowance* of planes, in proportion to its work, and spends it where it saves most:
//!
//! 1. Each input's frontier is trimmed, by dropping the value that saves least for each plane until
//!    the rest are worth their planes and fit the allowance.
//! 2. An input is given up if its edit would still rerun most of what it would have.
//! 3. The inputs that are left are taken in order of the work that they save for each plane, for as
//!    long as the allowance lasts. A value that two of them share is paid for once.
//!
//! In `stones(Scale) -> levels(Contrast)`, an edit to `Scale` changes everything and has no
//! frontier. That of `Contrast` is `stones`: one plane, which saves nearly the whole bake.

use super::Ops;
use super::order::is_tracked;
use crate::Shape;
use crate::op::{OpId, ValueId};
use std::collections::{HashMap, HashSet};
use texgraph_graph_model::InputSet;

/// A plane takes about as long to write to disk as this many of [`Op::cost`](crate::op::Op)'s
/// operations, which count every round of a noise's loops. One that saves less is not stored.
const PLANE_COST: u64 = 600;
/// Storing may add about one part in this many to a bake's work.
const WORK_PER_STORING: u64 = 6;
/// An edit must be spared at least one part in this many of its work.
const WORK_PER_SAVING: u64 = 3;
/// The most visits to operations that go into trimming one frontier.
const MAX_EFFORT: usize = 1 << 18;

/// The values that are worth storing for an edit that has not happened yet.
///
/// `running` lists the operations that must run, each after those that it reads. `room` is the most
/// bytes that the values may take.
pub(super) fn predict_frontier(
    ops: &Ops,
    running: &[OpId],
    targets: &[ValueId],
    room: u64,
) -> Vec<ValueId> {
    let Some(target) = targets.first() else {
        return Vec::new();
    };
    if room == 0 || ops.influences.is_empty() {
        return Vec::new();
    }
    let mut predictor = Predictor::new(ops, running, targets);
    let work: u64 = running.iter().map(|&op| predictor.own_cost(op)).sum();
    let plane_bytes = Shape::image(ops[target.op].size, 1).bytes();
    let affordable = (work / (WORK_PER_STORING * PLANE_COST)).max(1);
    predictor.allowance = affordable.min(room / plane_bytes);

    let mut inputs = InputSet::NONE;
    for &influence in &predictor.influences {
        inputs |= influence;
    }
    let mut edits: Vec<Edit> = inputs
        .members()
        .filter_map(|input| predictor.edit_of(input))
        .collect();
    edits.sort_by_key(|edit| std::cmp::Reverse(edit.saving / predictor.planes(&edit.frontier)));

    let mut chosen = Vec::new();
    for edit in edits {
        let mut together = [&chosen[..], &edit.frontier].concat();
        together.sort_unstable();
        together.dedup();
        if predictor.planes(&together) <= predictor.allowance {
            chosen = together;
        }
    }
    chosen
}

/// What could be stored for an edit to one input.
struct Edit {
    frontier: Vec<ValueId>,
    /// The work that it spares that edit, in operations per texel.
    saving: u64,
}

struct Predictor<'a> {
    ops: &'a Ops<'a>,
    running: &'a [OpId],
    targets: &'a [ValueId],
    /// The position of each operation in `running`.
    positions: HashMap<OpId, usize>,
    /// The inputs that influence each of `running`, directly or through what it reads.
    influences: Vec<InputSet>,
    /// The most planes that may be stored.
    allowance: u64,
}

impl<'a> Predictor<'a> {
    fn new(ops: &'a Ops<'a>, running: &'a [OpId], targets: &'a [ValueId]) -> Self {
        Self {
            ops,
            running,
            targets,
            positions: running.iter().copied().zip(0..).collect(),
            influences: running.iter().map(|&op| ops.influence(op)).collect(),
            allowance: 0,
        }
    }

    /// What to store for an edit to an input, unless nothing would help it enough.
    fn edit_of(&self, input: InputSet) -> Option<Edit> {
        let mut frontier = self.frontier_of(input);
        let may_trim = frontier.len().pow(2) * self.running.len() <= MAX_EFFORT;
        while may_trim && let Some((position, saving)) = self.least_useful(input, &frontier) {
            if saving >= PLANE_COST && self.planes(&frontier) <= self.allowance {
                break;
            }
            frontier.remove(position);
        }

        let planes = self.planes(&frontier);
        if planes == 0 || planes > self.allowance {
            return None;
        }
        let unaided = self.work_after_edit(input, &[]);
        let saving = unaided - self.work_after_edit(input, &frontier);
        let helps = saving >= unaided / WORK_PER_SAVING && saving >= planes * PLANE_COST;
        helps.then_some(Edit { frontier, saving })
    }

    /// The costly values that an input does not influence, and that feed what it does.
    fn frontier_of(&self, input: InputSet) -> Vec<ValueId> {
        let mut frontier = HashSet::new();
        // What is never cached runs again too, so the frontier passes upstream of it.
        let mut reruns: Vec<bool> = self.influences.iter().map(|own| own.meets(input)).collect();
        for (position, &op) in self.running.iter().enumerate().rev() {
            if !reruns[position] {
                continue;
            }
            for value in self.ops[op].inputs() {
                let Some(&source) = self.positions.get(&value.op) else {
                    continue;
                };
                if !is_tracked(&self.ops[value.op]) {
                    reruns[source] = true;
                } else if !reruns[source] {
                    frontier.insert(value);
                }
            }
        }
        let mut frontier: Vec<ValueId> = frontier.into_iter().collect();
        frontier.sort_unstable();
        frontier
    }

    /// The position of the value that saves least for each of its planes, and how much that is.
    fn least_useful(&self, input: InputSet, frontier: &[ValueId]) -> Option<(usize, u64)> {
        let with_all = self.work_after_edit(input, frontier);
        let saving_of = |position: usize| {
            let mut others = frontier.to_vec();
            let value = others.remove(position);
            let saving = self.work_after_edit(input, &others) - with_all;
            (position, saving / self.planes(&[value]))
        };
        let savings = (0..frontier.len()).map(saving_of);
        savings.min_by_key(|&(_, saving)| saving)
    }

    /// The operations per texel that an edit to an input runs, if these sorted values are cached.
    fn work_after_edit(&self, input: InputSet, cached: &[ValueId]) -> u64 {
        let mut runs = vec![false; self.running.len()];
        for target in self.targets {
            if let Some(&position) = self.positions.get(&target.op) {
                runs[position] = self.influences[position].meets(input);
            }
        }
        let mut work = 0;
        for (position, &op) in self.running.iter().enumerate().rev() {
            if !runs[position] {
                continue;
            }
            work += self.own_cost(op);
            for value in self.ops[op].inputs() {
                if let Some(&source) = self.positions.get(&value.op)
                    && cached.binary_search(&value).is_err()
                {
                    runs[source] = true;
                }
            }
        }
        work
    }

    fn own_cost(&self, op: OpId) -> u64 {
        self.ops[op].action.cost().into()
    }

    fn planes(&self, values: &[ValueId]) -> u64 {
        let channels = values.iter().map(|&value| self.ops.channels(value));
        channels.map(u64::from).sum()
    }
}
