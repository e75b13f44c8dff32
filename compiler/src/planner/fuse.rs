//! Fusion: cuts the schedule's tasks into groups, each of which becomes one step.
//!
//! Within a fused pass a value is a local variable. It costs an image only if something outside
//! the pass needs it, so longer passes mean less memory traffic.
//!
//! # Method
//!
//! Grow a pass task by task, then keep the longest prefix that stores at most four images. Start
//! the next pass at the first task that is left.
//!
//! [`Fuser::grow_pass`] takes tasks in the schedule's order, and stops before one that
//!
//! - gathers a value of the pass, since other texels of that value do not exist yet;
//! - works at another size;
//! - would take the pass past a limit: see [`Footprint`]; or
//! - lies across the frontier of an edit, or in another [stage](super::stages).
//!
//! A whole-image task (a native node or a pyramid) is always a step of its own. If it reads a value
//! of the growing pass, the pass ends. If not, it runs ahead of the pass, which goes on growing.
//!
//! The limit on stored images cannot be one more reason to stop, since their number falls as well
//! as rises: a task that is the last to read some values saves storing them. Hence the second
//! stage, [`Fuser::longest_storable_prefix`]. Only targets and values at the frontier are stored
//! whatever follows, so growing does stop once there are too many of those.
//!
//! # Examples
//!
//! ```text
//! task                       step      stores
//! noise                      pass 1
//! levels(noise)              pass 1    levels    the blur reads this pass, which ends it
//! blur(levels)               a step    blur
//! stripes                    pass 2
//! blend(blur, stripes)       pass 2    blend     the normal gathers from this pass, which ends it
//! normal(gathers blend)      pass 3    normal    a target
//! ```
//!
//! Now take five noises and then their sum. Ending the pass after each task would store 1, 2, 3, 4,
//! 5 and 1 images, so all six are one pass. If the last task gathered the noises instead, the pass
//! would stop growing at five, its longest storable prefix would be four, and the fifth noise would
//! start the next pass.
//!
//! # Invariants
//!
//! - Every task is in exactly one group, and a group comes after those whose values it reads.
//! - A pass stores exactly those of its values that are targets, are at the frontier, or are read
//!   by a later group. There are at most [`MAX_WRITES`].
//! - A pass takes its first task whatever the limits say, and one task is always storable. So every
//!   round makes progress.

use super::order::{Schedule, TaskId};
use super::{Fusion, Ops};
use crate::Shape;
use crate::op::{Action, Argument, Op, ValueId};
use crate::wgsl::Function;
use std::collections::HashMap;
use std::ops::RangeInclusive;
use texgraph_graph_model::table::Table;

/// WebGPU's default limit on sampled textures.
pub(crate) const MAX_READS: usize = 16;
/// WebGPU's default limit on storage textures.
pub(super) const MAX_WRITES: usize = 4;
/// WebGPU's default limit on a uniform buffer, in rows of 16 bytes.
const MAX_UNIFORM_ROWS: usize = 4096;
/// A driver's compile time grows faster than the shader, so a pass stops at about this many
/// operations.
const MAX_WEIGHT: u32 = 900;
/// What calling a function adds to its own operations.
const CALL_WEIGHT: u32 = 2;
/// lavapipe ends all loops once an invocation has had 65,535 iterations. At this weight, no two
/// kernels that may loop for long share a pass.
const LONG_LOOP_WEIGHT: u32 = MAX_WEIGHT / 2;
/// All that a pass reads is in memory at once, so large pictures are read by separate passes. A
/// pass may read as much as [`MAX_READS`] images of its own size would take, within this range.
const PICTURE_BYTES: RangeInclusive<u64> = (32 << 20)..=(256 << 20);

/// The groups, in the order that they run in.
pub(super) fn group(ops: &Ops, schedule: &Schedule, fusion: Fusion) -> Vec<Group> {
    let mut fuser = Fuser {
        ops,
        schedule,
        fusion,
        lifetimes: lifetimes(ops, schedule),
        is_grouped: schedule.tasks.side_table(false),
        groups: Vec::new(),
    };
    for start in schedule.tasks.ids() {
        if fuser.is_grouped[start] {
            continue;
        }
        if fuser.op(start).action.is_whole_image() {
            fuser.add_whole_image_step(start);
        } else {
            let tasks = fuser.grow_pass(start);
            let pass = fuser.longest_storable_prefix(tasks);
            fuser.add(pass);
        }
    }
    fuser.groups
}

/// The tasks of one step, and the values that it stores.
#[derive(Clone)]
pub(super) struct Group {
    pub(super) tasks: Vec<TaskId>,
    pub(super) writes: Vec<ValueId>,
}

impl Group {
    /// The values that its tasks read, once for each argument. Some may be its own.
    pub(super) fn inputs(&self, ops: &Ops, schedule: &Schedule) -> impl Iterator<Item = ValueId> {
        let tasks = self.tasks.iter();
        tasks.flat_map(|&task| ops[schedule.tasks[task].op].inputs())
    }
}

/// How long a value is needed. Longer is greater.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Lifetime {
    /// Until this task, which is the last to read it.
    Until(TaskId),
    /// After the plan, since it is a target or lies at the frontier.
    BeyondPlan,
}

fn lifetimes(ops: &Ops, schedule: &Schedule) -> HashMap<ValueId, Lifetime> {
    let mut lifetimes = HashMap::new();
    for task in schedule.tasks.ids() {
        for input in ops[schedule.tasks[task].op].inputs() {
            lifetimes.insert(input, Lifetime::Until(task));
        }
    }
    for &value in schedule.targets.iter().chain(&schedule.frontier) {
        lifetimes.insert(value, Lifetime::BeyondPlan);
    }
    lifetimes
}

struct Fuser<'a> {
    ops: &'a Ops<'a>,
    schedule: &'a Schedule,
    fusion: Fusion,
    lifetimes: HashMap<ValueId, Lifetime>,
    is_grouped: Table<TaskId, bool>,
    groups: Vec<Group>,
}

impl<'a> Fuser<'a> {
    /// The most tasks, from `start` on, that can run as one pass if it may store any number of
    /// images. Whole-image tasks that can run ahead of them become groups on the way.
    fn grow_pass(&mut self, start: TaskId) -> Vec<TaskId> {
        let mut tasks = Vec::new();
        let mut made = Vec::new();
        let mut footprint = Footprint::new(self.op(start).size);
        let mut certain_writes = 0;
        for task in self.schedule.fusable_from(start) {
            // This one ran ahead of an earlier pass.
            if self.is_grouped[task] {
                continue;
            }

            let op = self.op(task);
            if op.action.is_whole_image() {
                if op.inputs().any(|input| made.contains(&input)) {
                    break;
                }
                self.add_whole_image_step(task);
                continue;
            }

            footprint.add(op, &made, self.ops);
            let may_join = self.fusion == Fusion::Fused && footprint.can_run();
            if task != start && !may_join {
                break;
            }
            tasks.push(task);
            for value in self.schedule.tasks[task].values() {
                made.push(value);
                if self.lifetimes.get(&value) == Some(&Lifetime::BeyondPlan) {
                    certain_writes += 1;
                }
            }

            // No later task saves storing these, so no longer prefix could be storable.
            if certain_writes > MAX_WRITES {
                break;
            }
        }
        tasks
    }

    /// The longest prefix of a grown pass that leaves at most [`MAX_WRITES`] values to store.
    fn longest_storable_prefix(&self, mut tasks: Vec<TaskId>) -> Group {
        let mut length = 0;
        let mut writes = Vec::new();
        // What the pass would store if it ended with the task in hand.
        let mut live = Vec::new();
        for (position, &task) in tasks.iter().enumerate() {
            live.extend(self.schedule.tasks[task].values());
            live.retain(|&value| self.is_needed_after(value, task));
            if live.len() <= MAX_WRITES {
                length = position + 1;
                writes.clone_from(&live);
            }
        }
        tasks.truncate(length);
        Group { tasks, writes }
    }

    fn is_needed_after(&self, value: ValueId, task: TaskId) -> bool {
        let lifetime = self.lifetimes.get(&value);
        lifetime.is_some_and(|&lifetime| lifetime > Lifetime::Until(task))
    }

    fn add_whole_image_step(&mut self, task: TaskId) {
        self.add(Group {
            tasks: vec![task],
            writes: self.schedule.tasks[task].values().collect(),
        });
    }

    fn add(&mut self, group: Group) {
        for &task in &group.tasks {
            self.is_grouped[task] = true;
        }
        self.groups.push(group);
    }

    fn op(&self, task: TaskId) -> &'a Op {
        &self.ops[self.schedule.tasks[task].op]
    }
}

/// What a growing pass asks of a device, apart from the images that it stores.
#[derive(Default)]
struct Footprint {
    size: [u32; 2],
    has_other_size: bool,
    gathers_own_value: bool,
    /// The images that it reads from outside, each once.
    reads: Vec<ValueId>,
    /// How many of those are pictures.
    pictures: usize,
    picture_bytes: u64,
    /// Whether the last operation added a picture that is too much beside the others.
    has_too_many_pictures: bool,
    /// Roughly the operations in its shader.
    weight: u32,
    /// An upper bound, since small arguments share rows.
    uniform_rows: usize,
}

impl Footprint {
    fn new(size: [u32; 2]) -> Self {
        Self {
            size,
            ..Self::default()
        }
    }

    /// Whether the operations that have been added can be one pass.
    fn can_run(&self) -> bool {
        !self.has_other_size
            && !self.gathers_own_value
            && !self.has_too_many_pictures
            && self.reads.len() <= MAX_READS
            && self.weight <= MAX_WEIGHT
            && self.uniform_rows < MAX_UNIFORM_ROWS
    }

    /// Counts an operation in. `made` holds the values of the operations before it in the pass.
    fn add(&mut self, op: &Op, made: &[ValueId], ops: &Ops) {
        self.has_other_size |= op.size != self.size;
        if let Action::Call(function) = &op.action {
            self.weight += weight(function);
        }

        let pictures_before = self.pictures;
        for argument in &op.arguments {
            self.uniform_rows += uniform_rows(argument);
            let Some(value) = argument.value() else {
                continue;
            };
            // What a task reads is usually what the one before it made, so search from the end.
            if made.iter().rev().any(|&own| own == value) {
                self.gathers_own_value |= argument.is_gathered();
            } else if !self.reads.contains(&value) {
                self.add_read(value, ops);
            }
        }

        // A pass that needs large pictures anyway may go on, so long as it adds no more.
        let adds_picture = self.pictures > pictures_before;
        self.has_too_many_pictures =
            adds_picture && self.pictures > 1 && self.picture_bytes > self.most_picture_bytes();
    }

    fn most_picture_bytes(&self) -> u64 {
        let of_own_size = MAX_READS as u64 * Shape::image(self.size, 4).bytes();
        of_own_size.clamp(*PICTURE_BYTES.start(), *PICTURE_BYTES.end())
    }

    fn add_read(&mut self, value: ValueId, ops: &Ops) {
        self.reads.push(value);
        // A pyramid counts as a picture, since a large picture is shrunk through one.
        let source = &ops[value.op];
        if matches!(source.action, Action::Picture { .. } | Action::Pyramid) {
            self.pictures += 1;
            self.picture_bytes += Shape::image(source.size, ops.channels(value)).bytes();
        }
    }
}

fn weight(function: &Function) -> u32 {
    let mut weight = function.operations + CALL_WEIGHT;
    if function.may_loop_long {
        weight += LONG_LOOP_WEIGHT;
    }
    weight
}

fn uniform_rows(argument: &Argument) -> usize {
    match argument {
        Argument::Stops(stops) => stops.rows.len() + 1,
        _ => 1,
    }
}
