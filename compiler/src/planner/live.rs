//! Chooses the order in which a plan holds the least memory.

use super::fuse::{Group, MAX_WRITES, group};
use super::interleave::interleave;
use super::order::Schedule;
use super::stages::narrow;
use super::{Fusion, Ops};
use crate::Shape;
use crate::op::ValueId;
use std::collections::{HashMap, HashSet};

/// Depth-first tasks fuse best, so another order must save one part in this many of the memory.
const MEMORY_PER_SAVING: u64 = 8;

/// A schedule and its groups.
type Grouped = (Schedule, Vec<Group>);

/// A schedule in the best of several orders, and its groups.
pub(super) fn group_sparingly(ops: &Ops, depth_first: Schedule, fusion: Fusion) -> Grouped {
    let groups = group(ops, &depth_first, fusion);
    let mut best = (depth_first, groups);
    best = reorder_if_better(ops, best, fusion, interleave, peak_bytes);
    if fusion == Fusion::Fused {
        best = reorder_if_better(ops, best, fusion, narrow, peak_bytes_in_chains);
    }
    best
}

fn reorder_if_better(
    ops: &Ops,
    (schedule, groups): Grouped,
    fusion: Fusion,
    reorder: fn(&Ops, &Schedule) -> Schedule,
    peak_of: fn(&Ops, &Schedule, &[Group]) -> u64,
) -> Grouped {
    let peak = peak_of(ops, &schedule, &groups);
    let goal = peak - peak / MEMORY_PER_SAVING;
    if least_bytes(ops, &schedule) < goal {
        let reordered = reorder(ops, &schedule);
        let groups = group(ops, &reordered, fusion);
        if peak_of(ops, &reordered, &groups) <= goal {
            return (reordered, groups);
        }
    }
    (schedule, groups)
}

/// What no order is likely to better: the targets, and a plane for each image of one pass.
fn least_bytes(ops: &Ops, schedule: &Schedule) -> u64 {
    let targets = schedule.targets.iter();
    let plane = |target: &ValueId| Shape::image(ops[target.op].size, 1).bytes();
    let largest_plane = targets.clone().map(plane).max().unwrap_or(0);
    let of_targets: u64 = targets.map(|&target| ops.bytes(target)).sum();
    of_targets + MAX_WRITES as u64 * largest_plane
}

/// For each value that is read and is no target, the position of the last step that reads it.
pub(super) fn last_steps(
    ops: &Ops,
    schedule: &Schedule,
    groups: &[Group],
) -> HashMap<ValueId, usize> {
    let mut last_steps = HashMap::new();
    for (step, group) in groups.iter().enumerate() {
        for input in group.inputs(ops, schedule) {
            last_steps.insert(input, step);
        }
    }
    for target in &schedule.targets {
        last_steps.remove(target);
    }
    last_steps
}

/// The most bytes of images that are alive at once. One that no step makes counts from its first
/// reader.
fn peak_bytes(ops: &Ops, schedule: &Schedule, groups: &[Group]) -> u64 {
    let last_steps = last_steps(ops, schedule, groups);
    let made = schedule.tasks.values().flat_map(|task| task.values());
    let made: HashSet<ValueId> = made.collect();
    let mut live = HashSet::new();
    let mut bytes = 0;
    let mut peak = 0;
    for (step, group) in groups.iter().enumerate() {
        let inputs = group.inputs(ops, schedule);
        let given = inputs.filter(|input| !made.contains(input));
        let is_done = |value: ValueId| {
            last_steps.get(&value) == Some(&step) && !schedule.outlives_plan(value)
        };
        let writes = group.writes.iter().copied();
        for value in given.chain(writes.filter(|&write| !is_done(write))) {
            if live.insert(value) {
                bytes += ops.bytes(value);
            }
        }
        peak = peak.max(bytes);
        for input in group.inputs(ops, schedule) {
            if is_done(input) && live.remove(&input) {
                bytes -= ops.bytes(input);
            }
        }
    }
    peak
}

/// The same, if passes run together until one needs the whole of what another has made.
fn peak_bytes_in_chains(ops: &Ops, schedule: &Schedule, groups: &[Group]) -> u64 {
    let mut chains: Vec<Group> = Vec::new();
    // What the last chain has made, unless it is a whole-image step.
    let mut made: HashSet<ValueId> = HashSet::new();
    for group in groups {
        let own_ops = group
            .tasks
            .iter()
            .map(|&task| &ops[schedule.tasks[task].op]);
        let is_pass = own_ops.clone().all(|op| !op.action.is_whole_image());
        let mut whole_inputs = own_ops.flat_map(|op| op.whole_inputs());
        let joins = is_pass && !made.is_empty() && !whole_inputs.any(|input| made.contains(&input));
        match chains.last_mut() {
            Some(chain) if joins => {
                chain.tasks.extend(&group.tasks);
                chain.writes.extend(&group.writes);
            }
            _ => {
                chains.push(group.clone());
                made.clear();
            }
        }
        if is_pass {
            made.extend(&group.writes);
        }
    }
    peak_bytes(ops, schedule, &chains)
}
