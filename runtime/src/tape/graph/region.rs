//! The order in which a graph's nodes run, as a tree of regions.
//!
//! - A *guard* is skipped when its mask has no lane. If it has any, the contents run for all lanes.
//!   So a guard only saves time, but skipping it leaves its registers holding anything at all.
//! - A *loop* runs its contents once, and again while its mask has any lane. Values pass from one
//!   iteration to the next, and out of the loop, only through variables.
//! - A *trap* is empty, and stops the pass if its mask has any lane.
//!
//! Each open region collects its own items, so that a node can still be added to an outer one,
//! before the loop that is being built. Closing a region moves its items into its parent, between
//! an `Enter` and a `Leave`. In the end the whole tape has them all, as one flat list.

use super::{Graph, Id, Kind, TRUE, Varies, ZERO};
use crate::tape::op::Op;
use crate::tape::table::TableIndex;

/// Testing a mask takes about as long as this many additions, so a guard around less is dissolved.
const GUARD_COST: u32 = 8;

pub(in crate::tape) struct Region {
    pub kind: RegionKind,
    pub parent: RegionId,
    /// The lanes that need a guard's contents, or that need another iteration of a loop.
    pub mask: Id,
    /// Whether it must run even if nothing uses its results.
    pub required: bool,
    /// Its position among the open regions, until it is closed.
    depth: Option<usize>,
    /// Roughly how many additions take as long as its contents.
    cost: u32,
    items: Vec<Item>,
}

#[derive(PartialEq)]
pub(in crate::tape) enum RegionKind {
    WholeTape,
    Guard,
    /// A guard that would not have saved time. Its contents belong to its parent.
    Dissolved,
    Loop {
        /// The lines to blame if it does not end.
        lines: Vec<u32>,
    },
    Trap {
        /// The lines to blame for a read past its reach.
        lines: Vec<u32>,
    },
}

impl Region {
    pub(in crate::tape) fn is_loop(&self) -> bool {
        matches!(self.kind, RegionKind::Loop { .. })
    }

    pub(in crate::tape) fn is_dissolved(&self) -> bool {
        self.kind == RegionKind::Dissolved
    }

    pub(super) fn is_open(&self) -> bool {
        self.depth.is_some()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::tape) struct RegionId(u32);

/// The region that holds all the others, and is its own parent.
pub(in crate::tape) const WHOLE_TAPE: RegionId = RegionId(0);

impl TableIndex for RegionId {
    fn from_position(position: usize) -> Self {
        Self(position as u32)
    }

    fn position(self) -> usize {
        self.0 as usize
    }
}

/// One step in the order of execution.
#[derive(Clone, Copy, Debug)]
pub(in crate::tape) enum Item {
    /// Computes a node, or starts the life of a variable.
    Define(Id),
    Assign(Assignment),
    Enter(RegionId),
    Leave(RegionId),
    /// Writes one of the pass's planes.
    Store {
        plane: usize,
        value: Id,
    },
}

/// Sets a variable in the lanes of a mask. The other lanes keep what they hold.
#[derive(Clone, Copy, Debug)]
pub(in crate::tape) struct Assignment {
    pub variable: Id,
    pub value: Id,
    pub mask: Id,
    pub region: RegionId,
}

impl Graph {
    /// Everything in order of execution, once all guards and loops are closed.
    pub(in crate::tape) fn items(&self) -> &[Item] {
        &self.regions[WHOLE_TAPE].items
    }

    /// The regions that must run even if nothing uses their results.
    pub(in crate::tape) fn required_regions(&self) -> Vec<RegionId> {
        let regions = self.regions.ids();
        regions.filter(|&id| self.regions[id].required).collect()
    }

    /// The region that a node lies in, now that some guards have been dissolved.
    pub(in crate::tape) fn home(&self, id: Id) -> RegionId {
        let mut region = self.nodes[id].region;
        while self.regions[region].is_dissolved() {
            region = self.regions[region].parent;
        }
        region
    }

    /// The innermost open region that is outside every loop in which these values stay the same.
    pub(super) fn outside_loops(&self, inputs: &[Id]) -> RegionId {
        let depths = inputs.iter().map(|&input| self.open_depth(input));
        let deepest = depths.max().unwrap_or(0);
        for &region in &self.open[deepest + 1..] {
            if self.regions[region].is_loop() {
                return self.regions[region].parent;
            }
        }
        self.current()
    }

    /// The depth of the innermost open region around a node.
    fn open_depth(&self, id: Id) -> usize {
        let mut region = &self.regions[self.nodes[id].region];
        loop {
            match region.depth {
                Some(depth) => return depth,
                None => region = &self.regions[region.parent],
            }
        }
    }

    fn current(&self) -> RegionId {
        self.open.last().copied().unwrap_or(WHOLE_TAPE)
    }

    pub(super) fn append(&mut self, region: RegionId, item: Item, cost: u32) {
        let region = &mut self.regions[region];
        region.items.push(item);
        region.cost = region.cost.saturating_add(cost);
    }

    pub(super) fn open(&mut self, kind: RegionKind, mask: Id) -> RegionId {
        let id = self.regions.push(Region {
            kind,
            parent: self.current(),
            mask,
            required: false,
            depth: Some(self.open.len()),
            cost: 0,
            items: Vec::new(),
        });
        self.open.push(id);
        id
    }

    /// Moves the contents of the innermost open region into its parent.
    fn close(&mut self) {
        let id = self.current();
        self.open.pop();
        let region = &mut self.regions[id];
        region.depth = None;
        let items = std::mem::take(&mut region.items);
        let cost = region.cost;
        let is_dissolved = region.is_dissolved();

        let parent = self.current();
        let parent = &mut self.regions[parent];
        parent.cost = parent.cost.saturating_add(cost);
        if is_dissolved {
            parent.items.extend(items);
        } else {
            parent.items.push(Item::Enter(id));
            parent.items.extend(items);
            parent.items.push(Item::Leave(id));
        }
    }

    pub(in crate::tape) fn open_guard(&mut self, mask: Id) {
        self.open(RegionKind::Guard, mask);
    }

    /// Closes a guard, and tells whether it was kept, so that its contents may be skipped.
    pub(in crate::tape) fn close_guard(&mut self) -> bool {
        let id = self.current();
        let guard = &mut self.regions[id];
        let saves_time = guard.cost >= GUARD_COST && guard.mask != TRUE;
        if !saves_time {
            guard.kind = RegionKind::Dissolved;
        }
        self.close();
        saves_time
    }

    /// Stops the pass here if any lane is in the mask.
    pub(in crate::tape) fn trap(&mut self, mask: Id, lines: Vec<u32>) {
        if mask != ZERO {
            self.open(RegionKind::Trap { lines }, mask);
            self.require();
            self.close();
        }
    }

    /// A variable for a loop that is about to open. It holds anything until it is assigned.
    pub(in crate::tape) fn variable(&mut self) -> Id {
        let id = self.push_leaf(Kind::Variable, self.current(), Varies::BY_ITERATION);
        self.append(self.current(), Item::Define(id), 0);
        id
    }

    /// Sets a variable in the lanes of a mask.
    pub(in crate::tape) fn assign(&mut self, variable: Id, value: Id, mask: Id) {
        let region = self.current();
        let assignment = Assignment {
            variable,
            value,
            mask,
            region,
        };
        // At this cost, any guard around an assignment is kept.
        self.append(region, Item::Assign(assignment), GUARD_COST);
    }

    /// Opens a loop that changes these variables from one iteration to the next.
    pub(in crate::tape) fn open_loop(&mut self, lines: Vec<u32>, carried: &[Id]) {
        // Its mask is not known until it closes.
        let id = self.open(RegionKind::Loop { lines }, ZERO);
        self.regions[id].cost = GUARD_COST;
        // The variables count as part of the loop, so that nothing that reads them is moved out.
        for &variable in carried {
            self.nodes[variable].region = id;
        }
    }

    /// Makes the innermost open region run even if nothing uses its results.
    pub(in crate::tape) fn require(&mut self) {
        let id = self.current();
        self.regions[id].required = true;
    }

    /// Gives each carried variable its next value, all at once, and repeats the loop while any lane
    /// is in `again`.
    pub(in crate::tape) fn close_loop(&mut self, carried: &[Id], next: &[Id], again: Id) {
        let mut changes = Vec::new();
        for (&variable, &value) in carried.iter().zip(next) {
            if value == variable {
                continue;
            }
            // Another variable may be assigned before it is read, as when two are swapped.
            let value = match self.nodes[value].kind {
                Kind::Variable => self.op(Op::Copy, &[value]),
                _ => value,
            };
            changes.push((variable, value));
        }
        for (variable, value) in changes {
            self.assign(variable, value, TRUE);
        }
        let id = self.current();
        self.regions[id].mask = again;
        self.close();
    }
}
