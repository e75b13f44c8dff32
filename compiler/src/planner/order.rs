//! Which operations must run, and in what order.

use super::fuse::MAX_WRITES;
use super::{History, Ops};
use crate::op::{Action, ValueId};
use std::collections::{HashMap, HashSet};

/// A value that takes fewer operations per texel than this is not worth a pass and an image of its own.
const LEAST_FRONTIER_COST: u32 = 24;

/// An operation, for some of its outputs.
pub(super) struct Task {
    pub(super) op: u32,
    pub(super) ports: Vec<u32>,
}

impl Task {
    pub(super) fn values(&self) -> impl Iterator<Item = ValueId> {
        self.ports.iter().map(|&port| ValueId { op: self.op, port })
    }
}

pub(super) struct Schedule {
    pub(super) tasks: Vec<Task>,
    /// The tasks before this one redo earlier work. No pass spans it, so that the passes after it are the very ones
    /// that the next edit will need.
    pub(super) first_new: usize,
    pub(super) frontier: HashSet<ValueId>,
    pub(super) targets: HashSet<ValueId>,
}

pub(super) fn schedule(ops: &Ops, targets: Vec<ValueId>, history: &mut dyn History) -> Schedule {
    let is_leaf = |op: u32| {
        matches!(
            ops.get(op).action,
            Action::Picture { .. } | Action::Constant(_)
        )
    };
    let may_be_kept = |op: u32| match &ops.get(op).action {
        Action::Call(_) => true,
        Action::Native(native) => !native.is_measurement,
        Action::Pyramid | Action::Picture { .. } | Action::Constant(_) => false,
    };

    let (mut stored, mut reached, mut pending) = (HashSet::new(), HashSet::new(), targets.clone());
    let (mut ports, mut computed) = (HashMap::<u32, Vec<u32>>::new(), Vec::new());
    while let Some(value) = pending.pop() {
        if is_leaf(value.op) || !reached.insert(value) {
            continue;
        }
        if may_be_kept(value.op) && history.is_stored(ops.key(value)) {
            stored.insert(value);
            continue;
        }
        let needed = ports.entry(value.op).or_default();
        if needed.is_empty() {
            computed.push(value.op);
            pending.extend(ops.get(value.op).inputs());
        }
        needed.push(value.port);
    }

    computed.sort_unstable();
    let is_old = |op: u32| may_be_kept(op) && ops.get(op).cost >= LEAST_FRONTIER_COST;
    let old: HashSet<u32> = computed
        .iter()
        .copied()
        .filter(|&op| is_old(op) && history.was_seen(ops.get(op).key))
        .collect();
    history.see(
        &computed
            .iter()
            .filter(|&&op| is_old(op))
            .map(|&op| ops.get(op).key)
            .collect::<Vec<_>>(),
    );
    // An operation that is never kept is new only if something new reads it.
    let mut new: HashSet<u32> = targets
        .iter()
        .map(|value| value.op)
        .filter(|op| !old.contains(op))
        .collect();
    let mut frontier = Vec::new();
    for &op in computed.iter().rev() {
        if new.contains(&op) || (is_old(op) && !old.contains(&op)) {
            for input in ops.get(op).inputs().filter(|input| !stored.contains(input)) {
                if old.contains(&input.op) {
                    frontier.push(input)
                } else {
                    _ = new.insert(input.op)
                }
            }
        }
    }

    let mut tasks = Vec::new();
    let old_targets = targets.iter().filter(|value| old.contains(&value.op));
    let mut visit = |roots: Vec<ValueId>, tasks: &mut Vec<Task>| {
        depth_first(ops, roots, &stored, &mut ports, tasks)
    };
    visit(old_targets.chain(&frontier).copied().collect(), &mut tasks);
    let first_new = tasks.len();
    visit(targets.clone(), &mut tasks);
    Schedule {
        tasks,
        first_new,
        frontier: frontier.into_iter().collect(),
        targets: targets.into_iter().collect(),
    }
}

/// Adds a task for each operation in `ports` that the roots reach, after those that it reads, and takes it out.
fn depth_first(
    ops: &Ops,
    roots: Vec<ValueId>,
    stored: &HashSet<ValueId>,
    ports: &mut HashMap<u32, Vec<u32>>,
    tasks: &mut Vec<Task>,
) {
    enum Visit {
        Enter(ValueId),
        Leave(u32, Vec<u32>),
    }
    let mut pending: Vec<Visit> = roots.into_iter().rev().map(Visit::Enter).collect();
    while let Some(visit) = pending.pop() {
        match visit {
            Visit::Enter(value) => {
                let Some(needed) = (!stored.contains(&value))
                    .then(|| ports.remove(&value.op))
                    .flatten()
                else {
                    continue;
                };
                pending.push(Visit::Leave(value.op, needed));
                // Inputs with the most stored images behind them go first, so that the rest fuse with their reader.
                let mut inputs: Vec<_> = ops
                    .get(value.op)
                    .arguments
                    .iter()
                    .filter_map(|argument| Some((argument, argument.value()?)))
                    .collect();
                inputs.reverse();
                inputs.sort_by_key(|(argument, input)| {
                    ops.get(input.op).stage
                        + u32::from(matches!(argument, crate::op::Argument::Image(_)))
                });
                pending.extend(inputs.into_iter().map(|(_, input)| Visit::Enter(input)));
            }
            Visit::Leave(op, mut needed) => {
                needed.sort_unstable();
                tasks.extend(needed.chunks(MAX_WRITES).map(|ports| Task {
                    op,
                    ports: ports.into(),
                }));
            }
        }
    }
}
