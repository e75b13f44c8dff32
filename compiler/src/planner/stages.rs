//! Moves tasks across the points at which whole images must be stored, so that fewer are.
//!
//! A *stage* is some whole-image tasks, and then fusable ones of which none gathers from another. A
//! bake on the CPU runs a stage's passes together, band by band, so what it holds whole is only what
//! crosses from one stage to the next.
//!
//! # Method
//!
//! Most tasks of two neighbouring stages could run in either. Those that feed a whole-image task or
//! are gathered must be in the first, and those that read the results must be in the second. The
//! choice that leaves the fewest bytes between the two is the minimum cut of a network:
//!
//! | Edge | Capacity | So that |
//! |---|---|---|
//! | From a task to each value that it makes | The value's bytes | A value that crosses is paid for once |
//! | From a value to each reader | Unlimited | It crosses if any reader is in the second stage |
//! | From a task to the maker of each input | Unlimited | No task runs before its inputs |
//!
//! The source stands for all that comes before the cut, and the sink for all that comes after. The
//! cuts are made from the last stage to the first and back, so a task can move over several.
//!
//! ```text
//! before:   cells height | blur(height) colour(cells) dirty(colour, blur)     7 planes of `cells` cross
//! after:    cells height colour(cells) | blur(height) dirty(colour, blur)     3 of `colour` do
//! ```

use super::Ops;
use super::order::{Schedule, TaskId};
use crate::op::{Op, ValueId};
use petgraph::Direction::{Incoming, Outgoing};
use petgraph::algo::ford_fulkerson;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;
use std::collections::{HashMap, HashSet};
use texgraph_graph_model::table::Table;

/// Two stages with more tasks than this stay as they are, which keeps planning linear.
const MOST_TASKS: usize = 512;
/// More than any cut, with room to add to it.
const UNLIMITED: u64 = u64::MAX / 4;

/// The same work in stages, with as little as possible crossing between them.
pub(super) fn narrow(ops: &Ops, schedule: &Schedule) -> Schedule {
    let [old, new] = schedule.sides();
    let mut stages = find_stages(ops, schedule, &old);
    let first_new = stages.len();
    stages.extend(find_stages(ops, schedule, &new));

    // A cut goes by the stage that follows it. No task crosses the frontier of an edit.
    let cuts = (1..stages.len()).filter(|&second| second != first_new);
    let mut cutter = Cutter::new(ops, schedule, stages);
    for second in cuts.clone().rev().chain(cuts) {
        cutter.cut_before(second);
    }

    let tasks = |stage: Stage| [stage.whole, stage.fusable].concat();
    let stages: Vec<Vec<TaskId>> = cutter.stages.into_iter().map(tasks).collect();
    schedule.in_stages(&stages)
}

#[derive(Default)]
struct Stage {
    whole: Vec<TaskId>,
    fusable: Vec<TaskId>,
}

/// Starts a stage at each task that needs the whole of a value which the stage in hand fuses.
fn find_stages(ops: &Ops, schedule: &Schedule, tasks: &[TaskId]) -> Vec<Stage> {
    let mut stages = Vec::new();
    let mut stage = Stage::default();
    let mut fused = HashSet::new();
    for &task in tasks {
        let op = &ops[schedule.tasks[task].op];
        if op.whole_inputs().any(|input| fused.contains(&input)) {
            stages.push(std::mem::take(&mut stage));
            fused = HashSet::new();
        }
        if op.action.is_whole_image() {
            stage.whole.push(task);
        } else {
            stage.fusable.push(task);
            fused.extend(schedule.tasks[task].values());
        }
    }
    stages.push(stage);
    stages
}

struct Cutter<'a> {
    ops: &'a Ops<'a>,
    schedule: &'a Schedule,
    stages: Vec<Stage>,
    /// The position of each task's stage.
    stage_of: Table<TaskId, usize>,
    makers: HashMap<ValueId, TaskId>,
    readers: HashMap<ValueId, Vec<TaskId>>,
}

impl<'a> Cutter<'a> {
    fn new(ops: &'a Ops<'a>, schedule: &'a Schedule, stages: Vec<Stage>) -> Self {
        let mut stage_of = schedule.tasks.side_table(0);
        for (position, stage) in stages.iter().enumerate() {
            for &task in stage.whole.iter().chain(&stage.fusable) {
                stage_of[task] = position;
            }
        }
        let mut makers = HashMap::new();
        let mut readers: HashMap<ValueId, Vec<TaskId>> = HashMap::new();
        for (id, task) in schedule.tasks.iter() {
            makers.extend(task.values().map(|value| (value, id)));
            for input in ops[task.op].inputs() {
                readers.entry(input).or_default().push(id);
            }
        }
        Self {
            ops,
            schedule,
            stages,
            stage_of,
            makers,
            readers,
        }
    }

    /// Shares out the fusable tasks of a stage and the one before it, if fewer bytes then cross.
    fn cut_before(&mut self, second: usize) {
        let first = second - 1;
        let tasks = [first, second].map(|stage| &self.stages[stage].fusable[..]);
        if tasks[0].len() + tasks[1].len() > MOST_TASKS {
            return;
        }
        let tasks = tasks.concat();
        let network = self.network(&tasks, second);
        let (bytes, before) = network.minimum_cut();
        if bytes >= network.bytes_crossing {
            return;
        }

        self.stages[first].fusable.clear();
        self.stages[second].fusable.clear();
        for task in tasks {
            let is_before = before.contains(&network.tasks[&task]);
            let stage = if is_before { first } else { second };
            self.stages[stage].fusable.push(task);
            self.stage_of[task] = stage;
        }
    }

    /// The network for these tasks, which are of the stage `second` and of the one before it.
    fn network(&self, tasks: &[TaskId], second: usize) -> Network {
        let mut network = Network::new(tasks);
        let mut values = Vec::new();
        for &task in tasks {
            values.extend(self.schedule.tasks[task].values());
            values.extend(self.op(task).inputs());
        }
        values.sort_unstable();
        values.dedup();

        // No task makes a picture or a cached image, and so no cut saves one.
        values.retain(|value| self.makers.contains_key(value));
        let mut nodes = HashMap::new();
        for value in values {
            nodes.insert(value, self.add_value(&mut network, value, second));
        }

        for &task in tasks {
            let reader = network.tasks[&task];
            for input in self.op(task).inputs() {
                if let Some(&value) = nodes.get(&input) {
                    let maker = self.node_of(&network, self.makers[&input], second);
                    network.keep_in_order(reader, value);
                    network.keep_in_order(maker, reader);
                }
            }
            for input in self.op(task).whole_inputs() {
                if let Some(maker) = self.makers.get(&input)
                    && let Some(&maker) = network.tasks.get(maker)
                {
                    network.keep_in_order(maker, network.source);
                    network.keep_in_order(network.sink, reader);
                }
            }
        }
        for &task in &self.stages[second].whole {
            for input in self.op(task).inputs() {
                if let Some(maker) = self.makers.get(&input)
                    && let Some(&maker) = network.tasks.get(maker)
                {
                    network.keep_in_order(maker, network.source);
                }
            }
        }
        network
    }

    /// Gives a value its node, which lies after the cut if the value is needed there.
    fn add_value(&self, network: &mut Network, value: ValueId, second: usize) -> NodeIndex {
        let bytes = self.ops.bytes(value);
        let maker = self.makers[&value];
        let maker_node = self.node_of(network, maker, second);
        let node = network.graph.add_node(());
        network.graph.add_edge(maker_node, node, bytes);

        let outlives_plan = self.schedule.outlives_plan(value);
        let readers = self.readers.get(&value).into_iter().flatten().rev();
        let mut late_readers = readers.filter(|&&reader| self.stage_of[reader] >= second);
        let is_needed_late = outlives_plan || late_readers.clone().next().is_some();
        if is_needed_late && self.stage_of[maker] < second {
            network.bytes_crossing += bytes;
        }
        if outlives_plan || late_readers.any(|reader| !network.tasks.contains_key(reader)) {
            network.keep_in_order(network.sink, node);
        }
        node
    }

    /// A task's own node, or else the source or the sink, since it cannot move.
    fn node_of(&self, network: &Network, task: TaskId, second: usize) -> NodeIndex {
        match network.tasks.get(&task) {
            Some(&node) => node,
            None if self.stage_of[task] < second => network.source,
            None => network.sink,
        }
    }

    fn op(&self, task: TaskId) -> &'a Op {
        &self.ops[self.schedule.tasks[task].op]
    }
}

struct Network {
    graph: DiGraph<(), u64>,
    source: NodeIndex,
    sink: NodeIndex,
    /// The node of each task that may move.
    tasks: HashMap<TaskId, NodeIndex>,
    /// What the cut costs where it is now.
    bytes_crossing: u64,
}

impl Network {
    fn new(tasks: &[TaskId]) -> Self {
        let mut graph = DiGraph::new();
        let source = graph.add_node(());
        let sink = graph.add_node(());
        let tasks = tasks.iter().map(|&task| (task, graph.add_node(())));
        Self {
            tasks: tasks.collect(),
            graph,
            source,
            sink,
            bytes_crossing: 0,
        }
    }

    /// Forbids a cut that has `later` before it and `earlier` after it.
    fn keep_in_order(&mut self, earlier: NodeIndex, later: NodeIndex) {
        self.graph.add_edge(later, earlier, UNLIMITED);
    }

    /// The capacity of the least cut, and the nodes before it: those that more flow could reach.
    fn minimum_cut(&self) -> (u64, HashSet<NodeIndex>) {
        let (bytes, flows) = ford_fulkerson(&self.graph, self.source, self.sink);
        let mut reached = HashSet::new();
        let mut pending = vec![self.source];
        while let Some(node) = pending.pop() {
            if !reached.insert(node) {
                continue;
            }
            for edge in self.graph.edges_directed(node, Outgoing) {
                if flows[edge.id().index()] < *edge.weight() {
                    pending.push(edge.target());
                }
            }
            for edge in self.graph.edges_directed(node, Incoming) {
                if flows[edge.id().index()] > 0 {
                    pending.push(edge.source());
                }
            }
        }
        (bytes, reached)
    }
}
