//! What inlining takes, and the limits on it.
//!
//! The linker counts every node for one round, since a count of rounds may not be known before the
//! walk. The walk adds the further rounds of each node before it starts on the first.

use crate::ids::NodeId;
use crate::template::{Role, Template, Templates};

const MAX_NODES: u64 = 1_000_000;
const MAX_WORK: u64 = 50_000_000;

/// An amount of inlining. Its sums stop at the greatest number, which is past every limit.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cost {
    /// Flat nodes.
    pub(crate) nodes: u64,
    /// Instances, ports and expression tokens together.
    pub(crate) work: u64,
}

impl Cost {
    pub(crate) fn of_work(work: u64) -> Self {
        Self { nodes: 0, work }
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        Self {
            nodes: self.nodes.saturating_add(other.nodes),
            work: self.work.saturating_add(other.work),
        }
    }

    pub(crate) fn minus(self, other: Self) -> Self {
        Self {
            nodes: self.nodes.saturating_sub(other.nodes),
            work: self.work.saturating_sub(other.work),
        }
    }

    pub(crate) fn times(self, count: u64) -> Self {
        Self {
            nodes: self.nodes.saturating_mul(count),
            work: self.work.saturating_mul(count),
        }
    }

    /// The limit that this is past, in words that follow "would".
    pub(crate) fn exceeded_limit(self) -> Option<&'static str> {
        if self.nodes > MAX_NODES {
            Some("give more than the limit of 1,000,000 nodes")
        } else if self.work > MAX_WORK {
            Some("take more than the limit of 50,000,000 instances, ports and expression tokens")
        } else {
            None
        }
    }
}

/// What one instance of a graph or one round of a node takes, with everything inside it.
#[derive(Clone, Copy, Default)]
pub(crate) struct InstanceCost {
    /// With one round for each node inside.
    pub(crate) once: Cost,
    /// With as many rounds as the nodes inside have typed. It lets nested repeats be refused at the
    /// outermost, before any of them has run.
    pub(crate) as_typed: Cost,
    /// Levels of sub-graphs.
    pub(crate) depth: usize,
}

/// What one round of a node takes.
pub(crate) fn of_round(templates: &Templates, template: &Template, node: NodeId) -> InstanceCost {
    let own = template.nodes[node].own_cost;
    let Role::SubGraph(inner) = template.role(node) else {
        return InstanceCost {
            once: own,
            as_typed: own,
            depth: 0,
        };
    };
    let inner = templates[inner].cost;
    InstanceCost {
        once: own.plus(inner.once),
        as_typed: own.plus(inner.as_typed),
        depth: inner.depth + 1,
    }
}
