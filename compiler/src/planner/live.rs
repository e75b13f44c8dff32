//! Chooses the order in which a plan holds the least memory.

use super::fuse::{Group, group};
use super::interleave::interleave;
use super::order::Schedule;
use super::{Fusion, Ops};
use crate::op::ValueId;
use std::collections::{HashMap, HashSet};

/// Depth-first tasks fuse best, so another order must save one part in this many of the memory.
const MEMORY_PER_SAVING: u64 = 8;

/// A schedule in the better of two orders, and its groups.
pub(super) fn group_sparingly(
    ops: &Ops,
    depth_first: Schedule,
    fusion: Fusion,
) -> (Schedule, Vec<Group>) {
    let groups = group(ops, &depth_first, fusion);
    let peak = peak_bytes(ops, &depth_first, &groups);
    let goal = peak - peak / MEMORY_PER_SAVING;

    // Any order ends with the targets in memory.
    let targets = depth_first.targets.iter();
    let least: u64 = targets.map(|&target| ops.bytes(target)).sum();
    if least < goal {
        let interleaved = interleave(ops, &depth_first);
        let groups = group(ops, &interleaved, fusion);
        if peak_bytes(ops, &interleaved, &groups) <= goal {
            return (interleaved, groups);
        }
    }
    (depth_first, groups)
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
        for value in given.chain(group.writes.iter().copied()) {
            if live.insert(value) {
                bytes += ops.bytes(value);
            }
        }
        peak = peak.max(bytes);
        for input in group.inputs(ops, schedule) {
            let is_done = last_steps.get(&input) == Some(&step) && !schedule.outlives_plan(input);
            if is_done && live.remove(&input) {
                bytes -= ops.bytes(input);
            }
        }
    }
    peak
}
