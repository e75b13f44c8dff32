//! Another order for a schedule's tasks, in which the targets advance together.
//!
//! A depth-first order finishes one target before it begins the next. Where materials are layered,
//! it makes the colour of every layer first, and keeps each layer's height alive until the normal
//! map's turn. So memory grows with the layers.
//!
//! # Method
//!
//! 1. List the tasks depth-first again, always entering the input with the most work behind it
//!    first. Cut that list into *runs*: one for each branch off the main chain of the first target,
//!    and one for each other target.
//! 2. Take the runs in turn, and find how many bytes each task would *free* by running early. A
//!    value of an earlier run offers its bytes, in equal shares, to its later readers. A task hands
//!    on what it is offered in the same way, but no more than its own images take.
//! 3. A task that frees more than its own images take moves up, to just after the last task of an
//!    earlier run that it depends on. What it needs of its own run moves up just as far as it must.
//!
//! ```text
//! depth-first:   height1 colour1 height2 colour2 mix_colours | rough1 rough2 mix_roughs
//! interleaved:   height1 rough1 colour1 height2 rough2 mix_roughs colour2 mix_colours
//! ```
//!
//! It is an estimate that knows nothing of passes. So the planner groups both orders, and takes
//! this one only if it holds clearly less.
//!
//! # Invariants
//!
//! - Each task still comes after those that it reads.
//! - No task crosses the frontier of an edit.

use super::Ops;
use super::order::{Schedule, TaskId};
use crate::op::ValueId;
use std::collections::{HashMap, HashSet};
use texgraph_graph_model::define_ids;
use texgraph_graph_model::table::{Id, Table};

/// The same schedule, with its tasks in the order that is described above.
pub(super) fn interleave(ops: &Ops, schedule: &Schedule) -> Schedule {
    let mut order = Vec::new();
    for side in schedule.sides() {
        let nodes = find_nodes(ops, schedule, &side);
        let runs = list_runs(&nodes);
        let moved = move_up(&nodes, &runs);
        order.extend(moved.into_iter().map(|node| side[node.index()]));
    }
    schedule.reordered(&order)
}

/// A task, among those on its side of the frontier.
struct Node {
    /// The tasks that it reads, each once, and those with the most work behind them first.
    inputs: Vec<NodeId>,
    readers: Vec<NodeId>,
    /// What its images take.
    bytes: f64,
    /// Whether its images stay when its readers have run.
    is_kept: bool,
    /// The number of tasks behind it. One that has several readers is shared out among them.
    work: f64,
}

define_ids! {
    /// The position of a [`Node`] on its side of the frontier.
    NodeId;
}

type Nodes = Table<NodeId, Node>;

fn find_nodes(ops: &Ops, schedule: &Schedule, side: &[TaskId]) -> Nodes {
    let mut nodes = Nodes::default();
    let mut makers: HashMap<ValueId, NodeId> = HashMap::new();
    for &task in side {
        let task = &schedule.tasks[task];
        let id = nodes.next_id();
        let mut inputs = Vec::new();
        for value in ops[task.op].inputs() {
            if let Some(&maker) = makers.get(&value)
                && nodes[maker].readers.last() != Some(&id)
            {
                nodes[maker].readers.push(id);
                inputs.push(maker);
            }
        }
        makers.extend(task.values().map(|value| (value, id)));
        nodes.push(Node {
            inputs,
            readers: Vec::new(),
            bytes: task.values().map(|value| ops.bytes(value) as f64).sum(),
            is_kept: task.values().any(|value| schedule.outlives_plan(value)),
            work: 1.0,
        });
    }

    // Work can be shared out only once all the readers are known.
    for id in nodes.ids() {
        let mut inputs = std::mem::take(&mut nodes[id].inputs);
        let share = |&input: &NodeId| nodes[input].work / nodes[input].readers.len() as f64;
        inputs.sort_by(|a, b| share(b).total_cmp(&share(a)));
        let behind: f64 = inputs.iter().map(share).sum();
        nodes[id].work += behind;
        nodes[id].inputs = inputs;
    }
    nodes
}

/// Every node once, depth-first, in runs.
fn list_runs(nodes: &Nodes) -> Vec<Vec<NodeId>> {
    let mut ends: Vec<NodeId> = nodes.ids().collect();
    ends.retain(|&id| nodes[id].readers.is_empty());
    ends.sort_by(|&a, &b| nodes[b].work.total_cmp(&nodes[a].work));

    let heaviest_input = |&id: &NodeId| nodes[id].inputs.first().copied();
    let main_chain: Vec<NodeId> =
        std::iter::successors(ends.first().copied(), heaviest_input).collect();
    let mut roots = Vec::new();
    for &link in main_chain.iter().rev() {
        roots.extend(&nodes[link].inputs);
        roots.push(link);
    }
    roots.extend(ends);

    let mut is_reached = nodes.side_table(false);
    let mut runs = Vec::new();
    for root in roots {
        if !is_reached[root] {
            runs.push(list_run(nodes, root, &mut is_reached));
        }
    }
    runs
}

/// A node, after all that it needs and that no earlier run has reached.
fn list_run(nodes: &Nodes, root: NodeId, is_reached: &mut Table<NodeId, bool>) -> Vec<NodeId> {
    let mut run = Vec::new();
    // Each node on the way upstream, with the inputs that are left to look at.
    let mut path = vec![(root, nodes[root].inputs.iter())];
    is_reached[root] = true;
    while let Some((id, inputs)) = path.last_mut() {
        if let Some(&input) = inputs.find(|&&input| !is_reached[input]) {
            is_reached[input] = true;
            path.push((input, nodes[input].inputs.iter()));
        } else {
            run.push(*id);
            path.pop();
        }
    }
    run
}

/// What moving a node up would do.
#[derive(Clone, Copy, Default)]
struct Move {
    /// The earliest slot that it could have.
    earliest: usize,
    /// The bytes that it would free.
    frees: f64,
}

/// The nodes of all the runs, with those that free memory moved up.
fn move_up(nodes: &Nodes, runs: &[Vec<NodeId>]) -> Vec<NodeId> {
    // A node's slot is its position in the list, or that of the node which it has moved up to.
    let mut order = runs.concat();
    let mut slots = nodes.side_table(0);
    for (position, &id) in order.iter().enumerate() {
        slots[id] = position;
    }

    // What each node offers to each reader that has not been looked at yet.
    let mut offers = nodes.side_table(Move::default());
    let mut moves = nodes.side_table(Move::default());
    for run in runs {
        // Forwards, find what each node would free, and how early it could run.
        for &id in run {
            let node = &nodes[id];
            for &input in &node.inputs {
                moves[id].earliest = moves[id].earliest.max(offers[input].earliest);
                moves[id].frees += offers[input].frees;
            }
            offers[id] = Move {
                earliest: moves[id].earliest,
                frees: node.share_of(moves[id].frees.min(node.bytes), node.readers.len()),
            };
        }

        // Backwards, move up those that free enough, and take along what they need.
        let members: HashSet<NodeId> = run.iter().copied().collect();
        for &id in run.iter().rev() {
            let node = &nodes[id];
            if moves[id].frees > node.bytes {
                slots[id] = moves[id].earliest;
            }
            let mut later_readers = 0;
            for &reader in &node.readers {
                if members.contains(&reader) {
                    slots[id] = slots[id].min(slots[reader]);
                } else {
                    later_readers += 1;
                }
            }
            offers[id] = Move {
                earliest: slots[id],
                frees: node.share_of(node.bytes, later_readers),
            };
        }
    }

    // The sort is stable, so within a slot each node stays after those that it reads.
    order.sort_by_key(|&id| slots[id]);
    order
}

impl Node {
    /// What each of some readers gains of the bytes that it offers them.
    fn share_of(&self, bytes: f64, readers: usize) -> f64 {
        if self.is_kept {
            0.0
        } else {
            bytes / readers.max(1) as f64
        }
    }
}
