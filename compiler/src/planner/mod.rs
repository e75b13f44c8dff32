//! From a program to a plan, in three stages:
//!
//! 1. [`order`] finds the operations that must run, given what is cached, and lists them as tasks.
//!    It asks [`predict`] which values the next edit will want.
//! 2. [`fuse`] cuts that list into groups, one for each step, and says what each group stores.
//!    [`live`] has it cut the lists of [`interleave`] and [`stages`] too, and keeps the one that
//!    holds least.
//! 3. [`assemble`] writes each group's step, and gives each stored value a resource.
//!
//! The planner changes speed and memory, never a texel: any order and any grouping give the same
//! images, but for rounding.

mod assemble;
mod formulas;
mod fuse;
mod interleave;
mod live;
mod order;
mod predict;
mod rounds;
mod stages;
#[cfg(test)]
mod tests;
pub(crate) mod whole;

pub(crate) use fuse::MAX_READS;
pub(crate) use rounds::Rounds;

use crate::op::{Action, Op, OpId, ValueId};
use crate::{Algorithm, Formula, Key, Program, Shape, TexturePlan};
use std::collections::HashMap;
use std::ops::Index;
use texgraph_graph_model::table::{Id, Table};
use texgraph_graph_model::{InputSet, Kind};

impl Program {
    /// Plans the images of some named operands or formulas. Those that cannot be made are left out of the
    /// plan's outputs.
    pub fn plan(
        &self,
        wanted: &[(String, impl Clone + Into<Formula>)],
        fusion: Fusion,
        history: &mut dyn History,
    ) -> TexturePlan {
        let mut ops = Ops::of(self);
        let mut outputs = Vec::new();
        for (name, image) in wanted {
            if let Some(value) = ops.add_formula(self, &image.clone().into()) {
                outputs.push((name.clone(), value));
            }
        }
        let targets: Vec<ValueId> = outputs.iter().map(|&(_, value)| value).collect();

        let schedule = order::schedule(&ops, &self.rounds, &targets, history);
        let (schedule, groups) = live::group_sparingly(&ops, schedule, fusion);
        let mut plan = assemble::assemble(&ops, &schedule, &groups, outputs, self.time);
        plan.version = TexturePlan::VERSION;
        plan.size = self.size;
        plan.parameters = self.parameters.clone();
        plan
    }
}

/// What earlier bakes left behind.
pub trait History {
    /// Whether this image is cached. If so the plan will count on it, and compute nothing that only
    /// it needs.
    fn is_cached(&mut self, key: Key) -> bool;

    /// Whether an earlier plan scheduled this value. One that feeds a new value is the frontier of
    /// an edit.
    fn was_seen(&mut self, key: Key) -> bool;

    /// Notes the values that the plan schedules and that would be worth caching.
    fn see(&mut self, keys: &[Key]);

    /// The most bytes that the plan may cache for edits that have not happened yet.
    fn room_for_predictions(&mut self) -> u64 {
        0
    }
}

/// The history of a first bake.
#[derive(Clone, Copy, Debug, Default)]
pub struct NoHistory;

impl History for NoHistory {
    fn is_cached(&mut self, _key: Key) -> bool {
        false
    }

    fn was_seen(&mut self, _key: Key) -> bool {
        false
    }

    fn see(&mut self, _keys: &[Key]) {}
}

/// How many nodes share a pass.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fusion {
    /// As many as the limits on size and bindings allow.
    #[default]
    Fused,
    /// One: the baseline for benchmarks and tests.
    PassPerNode,
}

/// A program's operations, followed by those that one plan adds for its [`formulas`].
struct Ops<'a> {
    program: &'a Table<OpId, Op>,
    influences: &'a Table<OpId, InputSet>,
    added: Vec<Op>,
    added_by_key: HashMap<Key, OpId>,
}

impl<'a> Ops<'a> {
    fn of(program: &'a Program) -> Self {
        Self {
            program: &program.ops,
            influences: &program.influences,
            added: Vec::new(),
            added_by_key: HashMap::new(),
        }
    }

    /// Adds an operation, unless an equal one has been added.
    fn add(&mut self, op: Op) -> OpId {
        *self.added_by_key.entry(op.key).or_insert_with(|| {
            self.added.push(op);
            OpId::new(self.program.len() + self.added.len() - 1)
        })
    }

    fn kind(&self, value: ValueId) -> Kind {
        self[value.op].outputs[value.port as usize]
    }

    fn channels(&self, value: ValueId) -> u32 {
        self.kind(value).channels().unwrap_or(1) as u32
    }

    /// What a value takes when it is stored.
    fn shape(&self, value: ValueId) -> Shape {
        let op = &self[value.op];
        let channels = self.channels(value);
        match &op.action {
            Action::Pyramid => Algorithm::Pyramid.outputs(op.size, channels)[0],
            _ => Shape::image(op.size, channels),
        }
    }

    fn bytes(&self, value: ValueId) -> u64 {
        self.shape(value).bytes()
    }

    /// The graph's inputs that an operation depends on.
    fn influence(&self, op: OpId) -> InputSet {
        if self.program.get(op).is_some() {
            return self.influences.get(op).copied().unwrap_or_default();
        }
        let mut influence = InputSet::NONE;
        for input in self[op].inputs() {
            influence |= self.influence(input.op);
        }
        influence
    }

    fn key(&self, value: ValueId) -> Key {
        self[value.op].output_key(value.port)
    }
}

impl Index<OpId> for Ops<'_> {
    type Output = Op;

    fn index(&self, id: OpId) -> &Op {
        match self.program.get(id) {
            Some(op) => op,
            None => &self.added[id.index() - self.program.len()],
        }
    }
}
