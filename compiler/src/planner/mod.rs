//! From a program to a plan: what must run, in what order, fused how, and into which images.

mod assemble;
mod fuse;
mod order;
pub(crate) mod whole;

pub(crate) use fuse::MAX_READS;

use crate::op::{Op, ValueId};
use crate::program::Maker;
use crate::{Key, Program, TexturePlan};
use texgraph_graph_model::{Kind, Operand};

/// What earlier bakes left behind.
pub trait History {
    /// Whether this image is stored. If so the plan will count on it, and compute nothing that only it needs.
    fn is_stored(&mut self, key: Key) -> bool;

    /// Whether an earlier bake computed this value. One that feeds a new value is the frontier of an edit.
    fn was_seen(&mut self, key: Key) -> bool;

    /// Notes the values that the plan computes.
    fn see(&mut self, keys: &[Key]);
}

/// The history of a first bake.
#[derive(Clone, Copy, Debug, Default)]
pub struct NoHistory;

impl History for NoHistory {
    fn is_stored(&mut self, _key: Key) -> bool {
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

impl Program {
    /// Plans the images of some named operands. Those that cannot be made are left out of the plan's outputs.
    pub fn plan(
        &self,
        wanted: &[(String, Operand)],
        fusion: Fusion,
        history: &mut dyn History,
    ) -> TexturePlan {
        let mut ops = Ops {
            program: &self.ops,
            added: Vec::new(),
        };
        let mut targets = Vec::new();
        for (name, operand) in wanted {
            match self.maker(operand) {
                Some(Maker::Existing(value)) => targets.push((name.clone(), value)),
                Some(Maker::New(op)) => {
                    targets.push((
                        name.clone(),
                        ValueId {
                            op: ops.len() as u32,
                            port: 0,
                        },
                    ));
                    ops.added.push(op);
                }
                None => {}
            }
        }
        let schedule = order::schedule(
            &ops,
            targets.iter().map(|&(_, value)| value).collect(),
            history,
        );
        let groups = fuse::group(&ops, &schedule, fusion);
        let plan = assemble::assemble(&ops, &schedule, &groups, targets, self.time);
        TexturePlan {
            size: self.size,
            parameters: self.parameters.clone(),
            ..plan
        }
    }
}

/// A program's operations, and those that turn constants into images for one plan.
struct Ops<'a> {
    program: &'a [Op],
    added: Vec<Op>,
}

impl Ops<'_> {
    fn len(&self) -> usize {
        self.program.len() + self.added.len()
    }

    fn get(&self, op: u32) -> &Op {
        self.program
            .get(op as usize)
            .unwrap_or_else(|| &self.added[op as usize - self.program.len()])
    }

    fn kind(&self, value: ValueId) -> Kind {
        self.get(value.op).outputs[value.port as usize]
    }

    fn key(&self, value: ValueId) -> Key {
        self.get(value.op).output_key(value.port)
    }
}
