//! What the planner does for repeated nodes, whose rounds the flattener has unrolled.
//!
//! **Memory does not grow with the count.** Depth-first order alone would break that. If each round
//! adds a noise of its own to a sum, it may make every noise before the first addition; if two
//! values are carried, it may run one to the end before it starts on the other. So each operation
//! *follows* the round before its own: whatever that round hands on is listed first.
//!
//! **One more round reruns one round.** What the last round would hand on is cached, like the
//! frontier of an edit. It is computed even if no output reads it, since a further round would.

use super::Ops;
use super::order::is_tracked;
use crate::Shape;
use crate::op::{OpId, ValueId};
use crate::program::Program;
use texgraph_graph_model::FlatGraph;
use texgraph_graph_model::define_ids;
use texgraph_graph_model::table::{Id, Table};

/// An edit to a repeated node may have a frontier in every round. That is cached only if it comes
/// to no more images than this.
const MAX_FRONTIER_IN_ROUNDS: usize = 16;

define_ids! {
    /// The position of a [`Round`] in its program.
    RoundId;
}

/// The rounds of a program's repeated nodes, in the order that they end.
#[derive(Default)]
pub(crate) struct Rounds {
    rounds: Table<RoundId, Round>,
    /// The round that each operation follows. It is empty if nothing repeats.
    followed: Table<OpId, Option<RoundId>>,
}

pub(super) struct Round {
    /// What it hands to each input of the next round, unless that is a constant or is broken.
    carried: Vec<Option<ValueId>>,
    /// The round that it follows in its turn.
    pub(super) follows: Option<RoundId>,
    is_last: bool,
}

impl Round {
    pub(super) fn carried(&self) -> impl DoubleEndedIterator<Item = ValueId> {
        self.carried.iter().copied().flatten()
    }
}

impl Rounds {
    /// The rounds of a flat graph, in terms of the program that it was lowered to.
    pub(crate) fn new(flat: &FlatGraph, program: &Program) -> Self {
        let mut own = Self::default();
        if flat.rounds.is_empty() {
            return own;
        }
        let own_id = |position: u32| RoundId::new(position as usize);
        for round in &flat.rounds {
            let carried = round.carried.iter();
            own.rounds.push(Round {
                carried: carried.map(|operand| program.slot(operand).value).collect(),
                follows: round.follows.map(own_id),
                is_last: round.is_last,
            });
        }
        // An operation belongs to the first node that asked for it. So it follows only operations
        // before it, and following makes no loop.
        for op in program.ops.values() {
            let follows = op.node.and_then(|node| flat[node].follows);
            own.followed.push(follows.map(own_id));
        }
        own
    }

    pub(super) fn get(&self, id: RoundId) -> &Round {
        &self.rounds[id]
    }

    /// The round whose carried values are to be listed before an operation.
    pub(super) fn followed_by(&self, op: OpId) -> Option<RoundId> {
        *self.followed.get(op)?
    }

    /// What one more round of each repeated node would read, as far as `room` bytes go.
    ///
    /// An input counts only if the plan needs what is carried into it in some round.
    pub(super) fn last_carried(
        &self,
        ops: &Ops,
        is_needed: impl Fn(ValueId) -> bool,
        mut room: u64,
    ) -> Vec<ValueId> {
        let mut kept = Vec::new();
        // The last to run go first, since they save the most.
        for last in self.rounds.values().rev().filter(|round| round.is_last) {
            let earlier = |round: &&Round| round.follows.map(|id| &self.rounds[id]);
            for (input, &value) in last.carried.iter().enumerate() {
                let Some(value) = value.filter(|value| is_tracked(&ops[value.op])) else {
                    continue;
                };
                let rounds = std::iter::successors(Some(last), earlier);
                let mut carried = rounds.filter_map(|round| *round.carried.get(input)?);
                let bytes = Shape::image(ops[value.op].size, ops.channels(value)).bytes();
                if bytes <= room && carried.any(&is_needed) {
                    room -= bytes;
                    kept.push(value);
                }
            }
        }
        kept
    }

    /// Drops the part of an edit's frontier that would grow with a count of rounds.
    pub(super) fn bound_frontier(&self, frontier: &mut Vec<ValueId>) {
        let is_in_later_round = |value: &ValueId| self.followed_by(value.op).is_some();
        let mut in_rounds: Vec<_> = frontier.iter().copied().filter(is_in_later_round).collect();
        in_rounds.sort_unstable();
        in_rounds.dedup();
        if in_rounds.len() > MAX_FRONTIER_IN_ROUNDS {
            frontier.retain(|value| !is_in_later_round(value));
        }
    }
}
