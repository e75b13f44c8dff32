//! Groups tasks into passes.

use super::order::Schedule;
use super::{Fusion, Ops};
use crate::Shape;
use crate::op::{Action, Argument, Op, ValueId};
use std::collections::HashMap;

/// WebGPU's default limits: sampled textures, storage textures, and rows of 16 bytes in a uniform buffer.
pub(crate) const MAX_READS: usize = 16;
pub(super) const MAX_WRITES: usize = 4;
const MAX_UNIFORM_ROWS: usize = 4096;
/// A driver's compile time grows faster than the shader, so a pass stops at about this many operations.
const BUDGET: u32 = 900;
/// lavapipe ends all loops once an invocation has had 65,535 iterations, so kernels with loops of their own keep apart.
const LOOP_WEIGHT: u32 = BUDGET / 2;
/// All that a pass reads is in memory at once, so large pictures are read by separate passes.
const MAX_PICTURE_BYTES: u64 = 256 << 20;

/// The tasks of one step, and the values that it stores.
pub(super) struct Group {
    pub(super) tasks: Vec<usize>,
    pub(super) writes: Vec<ValueId>,
}

pub(super) fn group(ops: &Ops, schedule: &Schedule, fusion: Fusion) -> Vec<Group> {
    let tasks = &schedule.tasks;
    let mut last_reader: HashMap<ValueId, usize> = HashMap::new();
    for (position, task) in tasks.iter().enumerate() {
        last_reader.extend(ops.get(task.op).inputs().map(|input| (input, position)));
    }
    last_reader.extend(
        schedule
            .targets
            .iter()
            .chain(&schedule.frontier)
            .map(|&value| (value, usize::MAX)),
    );

    let (mut groups, mut done) = (Vec::new(), vec![false; tasks.len()]);
    for start in 0..tasks.len() {
        let mut pass = OpenPass::default();
        // The longest run of tasks so far that leaves few enough values to store. A run of one always does.
        let mut best = None;
        let end = if start < schedule.first_new {
            schedule.first_new
        } else {
            tasks.len()
        };
        for position in start..end {
            let (task, op) = (&tasks[position], ops.get(tasks[position].op));
            if done[position] {
                if pass.tasks.is_empty() {
                    break;
                } else {
                    continue;
                }
            }
            if op.action.is_whole_image() {
                // A whole-image step that needs nothing from the open pass runs before it, and leaves it open.
                if op.inputs().any(|input| pass.made.contains(&input)) {
                    break;
                }
                groups.push(Group {
                    tasks: vec![position],
                    writes: task.values().collect(),
                });
                done[position] = true;
                if pass.tasks.is_empty() {
                    break;
                } else {
                    continue;
                }
            }
            let has_room = pass.take(op, ops) && fusion == Fusion::Fused;
            if !has_room && !pass.tasks.is_empty() {
                break;
            }
            pass.tasks.push(position);
            pass.made.extend(task.values());
            pass.live.extend(task.values());
            pass.live.retain(|value| {
                last_reader
                    .get(value)
                    .is_some_and(|&reader| reader > position)
            });
            if pass.live.len() <= MAX_WRITES {
                best = Some((pass.tasks.len(), pass.live.clone()));
            }
            // What the plan must store stays live, so with too many of those no longer run can do.
            pass.kept += task
                .values()
                .filter(|value| last_reader.get(value) == Some(&usize::MAX))
                .count();
            if pass.kept > MAX_WRITES {
                break;
            }
        }
        if let Some((length, writes)) = best {
            pass.tasks.truncate(length);
            pass.tasks
                .iter()
                .for_each(|&position| done[position] = true);
            groups.push(Group {
                tasks: pass.tasks,
                writes,
            });
        }
    }
    groups
}

/// The size of a picture, or of a pyramid such as shrinks one. Any other value counts as 0.
fn picture_bytes(ops: &Ops, value: ValueId) -> u64 {
    let op = ops.get(value.op);
    let is_picture = matches!(op.action, Action::Picture { .. } | Action::Pyramid);
    let channels = ops.kind(value).channels().unwrap_or(1) as u32;
    if is_picture {
        Shape::image(op.size, channels).bytes()
    } else {
        0
    }
}

#[derive(Default)]
struct OpenPass {
    tasks: Vec<usize>,
    size: Option<[u32; 2]>,
    made: Vec<ValueId>,
    /// What it has made that something after it reads.
    live: Vec<ValueId>,
    /// How many of those are targets or lie at the frontier.
    kept: usize,
    reads: Vec<ValueId>,
    picture_bytes: u64,
    weight: u32,
    uniform_rows: usize,
}

impl OpenPass {
    /// Counts an operation in, and says whether the pass can still run.
    fn take(&mut self, op: &Op, ops: &Ops) -> bool {
        let mut can_run = *self.size.get_or_insert(op.size) == op.size;
        for argument in &op.arguments {
            self.uniform_rows += if let Argument::Stops(stops) = argument {
                stops.rows.len() + 1
            } else {
                1
            };
            let Some(value) = argument.value() else {
                continue;
            };
            // What a task reads is usually what the one before it made.
            if self.made.iter().rev().any(|&made| made == value) {
                can_run &= !matches!(argument, Argument::Image(_));
            } else if !self.reads.contains(&value) {
                self.reads.push(value);
                let bytes = picture_bytes(ops, value);
                can_run &= bytes == 0
                    || self.picture_bytes == 0
                    || self.picture_bytes + bytes <= MAX_PICTURE_BYTES;
                self.picture_bytes += bytes;
            }
        }
        if let Action::Call(function) = &op.action {
            self.weight += function.operations
                + 2
                + if function.may_loop_long {
                    LOOP_WEIGHT
                } else {
                    0
                };
        }
        can_run
            && self.weight <= BUDGET
            && self.reads.len() <= MAX_READS
            && self.uniform_rows < MAX_UNIFORM_ROWS
    }
}
