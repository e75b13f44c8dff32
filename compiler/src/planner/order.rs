//! Which operations must run, in what order, and where the frontier of an edit lies.
//!
//! # Method
//!
//! 1. [`find_needs`] walks upstream from the *targets*, the values that were asked for. It stops at
//!    any value that is *cached*, so nothing that only such a value needs will run.
//! 2. [`recall`] asks the history which of the operations that must run are *old*: an earlier bake
//!    planned the same key, though it may have cached nothing.
//! 3. [`find_frontier`] finds the old values that a *new* operation reads.
//! 4. [`Lister`] lists the tasks depth-first: the old work, and then the new. It keeps the
//!    [rounds](super::rounds) of a repeated node in order.
//!
//! # The edit frontier
//!
//! A value is *stored* when a step writes it to an image, and *cached* when that image outlives the
//! bake. Caching only the targets would leave little for an edit to reuse, and caching every value
//! would undo fusion.
//!
//! Instead the planner finds out where the author is working. An edit changes the keys of the
//! edited node and of all that is downstream, and no others. So the place where old keys feed new
//! ones is just upstream of the edit, and the next edit is likely to be at the same node. The
//! values there, the *frontier*, are stored and cached.
//!
//! Take `noise -> blend -> levels -> tint`, with the author dragging a slider of `levels`:
//!
//! | Bake | Old | Cached | Passes | Frontier |
//! |---|---|---|---|---|
//! | First | | | `[noise, blend, levels, tint]` | |
//! | After one edit | `noise`, `blend` | | `[noise, blend]`, `[levels, tint]` | `blend` |
//! | After another | | `blend` | `[levels, tint]` | |
//!
//! The second bake redoes the old work once, to cache `blend`. The third runs only what the slider
//! changes, with the shader that the second has already built. If the slider is an input of the
//! graph, the first bake may [predict](super::predict) that frontier, and then no work is redone.
//!
//! Only an operation that is [`is_tracked`] can be old. The others are too cheap to cache, or are
//! never cached. Such a one counts as new if it is a target or a new operation reads it, so the
//! frontier passes upstream of it, or vanishes.
//!
//! # Invariants
//!
//! - Each value that a task reads is cached, is supplied by the host, or is made by an earlier
//!   task.
//! - Each value is made by at most one task, and a task makes at most [`MAX_WRITES`] values. So any
//!   task can be a step by itself.
//! - The tasks that make the frontier and the old targets, and all that they need, come before
//!   [`Schedule::first_new`].

use super::fuse::MAX_WRITES;
use super::predict::predict_frontier;
use super::rounds::{RoundId, Rounds};
use super::{History, Ops};
use crate::Key;
use crate::op::{Op, OpId, ValueId};
use std::collections::{HashMap, HashSet};
use texgraph_graph_model::define_ids;
use texgraph_graph_model::table::{Id, Table};

/// A value that takes fewer operations per texel than this, with all that is upstream, is quicker
/// to compute again than to store in a pass of its own.
const MIN_FRONTIER_COST: u32 = 24;

pub(super) fn schedule(
    ops: &Ops,
    rounds: &Rounds,
    targets: &[ValueId],
    history: &mut dyn History,
) -> Schedule {
    let mut needs = Needs::default();
    find_needs(ops, targets, history, &mut needs);

    // One more round is an edit too, and may need values that no target does.
    let is_needed = |value| needs.reached.contains(&value);
    let mut last_carried = rounds.last_carried(ops, is_needed, history.room_for_predictions());
    find_needs(ops, &last_carried, history, &mut needs);
    last_carried.retain(|value| !needs.cached.contains(value));

    let old = recall(ops, &needs.ops, history);
    let mut frontier = find_frontier(ops, targets, &needs, &old);
    rounds.bound_frontier(&mut frontier);
    // An edit shows where the author is working, which is better than a guess.
    let mut predicted = Vec::new();
    if frontier.is_empty() {
        let room = history.room_for_predictions();
        predicted = predict_frontier(ops, &needs.ops, targets, room);
        rounds.bound_frontier(&mut predicted);
    }

    let mut lister = Lister {
        ops,
        rounds,
        listed_rounds: HashSet::new(),
        cached: needs.cached,
        unlisted: needs.ports,
        tasks: Table::default(),
    };
    let old_targets = targets.iter().filter(|target| old.contains(&target.op));
    for &value in old_targets.chain(&frontier) {
        lister.list_tasks_for(value);
    }
    let first_new = lister.tasks.next_id();
    for &value in targets.iter().chain(&last_carried) {
        lister.list_tasks_for(value);
    }
    frontier.append(&mut last_carried);

    Schedule {
        tasks: lister.tasks,
        first_new,
        stage_starts: Vec::new(),
        is_predicted: !predicted.is_empty(),
        frontier: frontier.into_iter().chain(predicted).collect(),
        targets: targets.iter().copied().collect(),
    }
}

/// The work of a plan, in an order that it can run in.
pub(super) struct Schedule {
    pub(super) tasks: Table<TaskId, Task>,
    /// The tasks before this one redo old work. No pass has tasks on both sides, so that the passes
    /// from here on are those that the next edit will need, unless both sides read a cheap value.
    first_new: TaskId,
    /// Where each [stage](super::stages) starts, if the tasks have been put in stages.
    stage_starts: Vec<TaskId>,
    /// The old values that new operations read, or else those that an edit is predicted to read.
    /// They are stored, and marked for the cache.
    pub(super) frontier: HashSet<ValueId>,
    /// Whether the frontier is that of an edit which has not happened yet.
    pub(super) is_predicted: bool,
    /// The values that were asked for.
    pub(super) targets: HashSet<ValueId>,
}

impl Schedule {
    /// The tasks that redo old work, and then the others.
    pub(super) fn sides(&self) -> [Vec<TaskId>; 2] {
        let old = TaskId::new(0).up_to(self.first_new);
        let new = self.first_new.up_to(self.tasks.next_id());
        [old.collect(), new.collect()]
    }

    /// The same work in another order, which must keep each task on its side.
    pub(super) fn reordered(&self, order: &[TaskId]) -> Self {
        let tasks: Vec<Task> = order.iter().map(|&task| self.tasks[task].clone()).collect();
        Self {
            tasks: tasks.into(),
            stage_starts: Vec::new(),
            frontier: self.frontier.clone(),
            targets: self.targets.clone(),
            ..*self
        }
    }

    /// The same work in these stages, which must keep each task on its side.
    pub(super) fn in_stages(&self, stages: &[Vec<TaskId>]) -> Self {
        let mut schedule = self.reordered(&stages.concat());
        let mut start = 0;
        for stage in stages {
            schedule.stage_starts.push(TaskId::new(start));
            start += stage.len();
        }
        schedule
    }

    /// Whether a value is a target or lies at the frontier.
    pub(super) fn outlives_plan(&self, value: ValueId) -> bool {
        self.targets.contains(&value) || self.frontier.contains(&value)
    }

    /// A task, and those after it that are in its stage and on its side of the frontier.
    pub(super) fn fusable_from(&self, start: TaskId) -> impl Iterator<Item = TaskId> + use<> {
        let end_of_side = if start < self.first_new {
            self.first_new
        } else {
            self.tasks.next_id()
        };
        let next_stage = self.stage_starts.partition_point(|&first| first <= start);
        match self.stage_starts.get(next_stage) {
            Some(&end) => start.up_to(end.min(end_of_side)),
            None => start.up_to(end_of_side),
        }
    }
}

/// An operation, for some of its outputs. One with many outputs takes several tasks.
#[derive(Clone)]
pub(super) struct Task {
    pub(super) op: OpId,
    pub(super) ports: Vec<u32>,
}

define_ids! {
    /// The position of a [`Task`] in its schedule.
    TaskId;
}

impl Task {
    /// The values that it makes.
    pub(super) fn values(&self) -> impl Iterator<Item = ValueId> {
        self.ports.iter().map(|&port| self.op.output(port))
    }
}

/// What the targets depend on.
#[derive(Default)]
struct Needs {
    /// The values that are cached or must be computed.
    reached: HashSet<ValueId>,
    /// The values that come from the cache.
    cached: HashSet<ValueId>,
    /// The operations that must run, each after those that it reads.
    ops: Vec<OpId>,
    /// For each of those, the outputs that it must make.
    ports: HashMap<OpId, Vec<u32>>,
}

/// Adds what some values depend on to `needs`.
fn find_needs(ops: &Ops, targets: &[ValueId], history: &mut dyn History, needs: &mut Needs) {
    let mut pending = targets.to_vec();
    while let Some(value) = pending.pop() {
        let op = &ops[value.op];
        if op.action.is_supplied() || !needs.reached.insert(value) {
            continue;
        }
        if op.action.is_cacheable() && history.is_cached(ops.key(value)) {
            needs.cached.insert(value);
            continue;
        }
        let ports = needs.ports.entry(value.op).or_default();
        if ports.is_empty() {
            needs.ops.push(value.op);
            pending.extend(op.inputs());
        }
        ports.push(value.port);
    }
    needs.ops.sort_unstable();
}

/// Whether the history records an operation, since caching it could save time.
pub(super) fn is_tracked(op: &Op) -> bool {
    op.action.is_cacheable() && op.cost >= MIN_FRONTIER_COST
}

/// Gives the old ones among the operations that must run, and tells the history of this bake.
fn recall(ops: &Ops, running: &[OpId], history: &mut dyn History) -> HashSet<OpId> {
    let mut old = HashSet::new();
    let mut keys: Vec<Key> = Vec::new();
    for &id in running {
        let op = &ops[id];
        if is_tracked(op) {
            keys.push(op.key);
            if history.was_seen(op.key) {
                old.insert(id);
            }
        }
    }
    history.see(&keys);
    old
}

/// The old values that a new operation reads, and that are not cached yet.
fn find_frontier(
    ops: &Ops,
    targets: &[ValueId],
    needs: &Needs,
    old: &HashSet<OpId>,
) -> Vec<ValueId> {
    let mut frontier = Vec::new();
    // The targets, and what new operations read. Going backwards meets every reader first.
    let mut wanted_by_new: HashSet<OpId> = targets.iter().map(|target| target.op).collect();
    for &id in needs.ops.iter().rev() {
        let op = &ops[id];
        let is_new = if is_tracked(op) {
            !old.contains(&id)
        } else {
            wanted_by_new.contains(&id)
        };
        if !is_new {
            continue;
        }
        for input in op.inputs() {
            if needs.cached.contains(&input) {
                continue;
            }
            if old.contains(&input.op) {
                frontier.push(input);
            } else {
                wanted_by_new.insert(input.op);
            }
        }
    }
    frontier
}

/// Lists tasks depth-first, which puts a value close to its reader: the two can then share a pass,
/// and few values are alive at once.
struct Lister<'a> {
    ops: &'a Ops<'a>,
    rounds: &'a Rounds,
    listed_rounds: HashSet<RoundId>,
    cached: HashSet<ValueId>,
    /// The operations that must run and that the walk has not reached, with their needed outputs.
    unlisted: HashMap<OpId, Vec<u32>>,
    tasks: Table<TaskId, Task>,
}

/// An entry on the walk's own stack. A chain of nodes may be too long for recursion.
enum Visit {
    /// Look at a value, and at its inputs.
    Enter(ValueId),
    /// Look at what a round hands on, and first at the rounds that it follows.
    Round(RoundId),
    /// List an operation, for these outputs. Its inputs have been listed.
    Leave(OpId, Vec<u32>),
}

impl Lister<'_> {
    /// Lists whatever a value needs that is not listed yet, each task after those that it reads.
    fn list_tasks_for(&mut self, root: ValueId) {
        let mut pending = vec![Visit::Enter(root)];
        while let Some(visit) = pending.pop() {
            match visit {
                Visit::Enter(value) if self.cached.contains(&value) => {}
                Visit::Enter(value) => {
                    if let Some(ports) = self.unlisted.remove(&value.op) {
                        pending.push(Visit::Leave(value.op, ports));
                        let inputs = self.inputs_in_order(value.op);
                        pending.extend(inputs.rev().map(Visit::Enter));
                        pending.extend(self.rounds.followed_by(value.op).map(Visit::Round));
                    }
                }
                Visit::Round(id) => {
                    if self.listed_rounds.insert(id) {
                        let round = self.rounds.get(id);
                        pending.extend(round.carried().rev().map(Visit::Enter));
                        pending.extend(round.follows.map(Visit::Round));
                    }
                }
                Visit::Leave(op, mut ports) => {
                    ports.sort_unstable();
                    for chunk in ports.chunks(MAX_WRITES) {
                        let ports = chunk.to_vec();
                        self.tasks.push(Task { op, ports });
                    }
                }
            }
        }
    }

    /// An operation's inputs, in the order to compute them in.
    ///
    /// Those with the most stored images behind them go first, since each such image ends a pass.
    /// The rest then come just before their reader, and can fuse with it.
    fn inputs_in_order(&self, op: OpId) -> impl DoubleEndedIterator<Item = ValueId> + use<> {
        let mut inputs = Vec::new();
        for argument in &self.ops[op].arguments {
            if let Some(value) = argument.value() {
                let stage = argument.stage_after(&self.ops[value.op]);
                inputs.push((stage, value));
            }
        }
        inputs.sort_by_key(|&(stage, _)| std::cmp::Reverse(stage));
        inputs.into_iter().map(|(_, value)| value)
    }
}
