//! A compiled graph, from which plans are made.

use crate::op::{Action, Argument, Op, Place, ValueId};
use crate::wgsl::{Function, validate};
use crate::{Key, Meaning, Parameter, TexturePlan};
use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;
use texgraph_graph_model::{
    Code, Diagnostic, FlatDiagnostic, FlatGraph, FlatNodeId, Kind, Operand,
};

/// A flat graph with its kinds inferred, its kernels checked and its equal nodes merged.
#[derive(Default)]
pub struct Program {
    pub(crate) size: [u32; 2],
    pub(crate) time: f32,
    pub(crate) ops: Vec<Op>,
    /// For each flat node, where its outputs start in `slots`.
    pub(crate) first_slots: Vec<u32>,
    pub(crate) slots: Vec<Slot>,
    /// The flat nodes' inputs that a constant switches off.
    pub(crate) pruned: HashSet<(usize, usize)>,
    pub(crate) faults: Vec<FlatDiagnostic>,
    pub(crate) pictures: Vec<(usize, String)>,
    /// The flat nodes, in order, that read a picture which may be sRGB and leave that to be decided by its uses.
    pub(crate) undecided_pictures: Vec<usize>,
    pub(crate) parameters: Vec<Parameter>,
    /// For each kind of image, a function that gives its argument.
    pub(crate) copies: Vec<Arc<Function>>,
}

/// One output of a flat node. Downstream of a fault there is no value, but the kind may still be known.
#[derive(Clone, Copy, Default)]
pub(crate) struct Slot {
    pub(crate) kind: Option<Kind>,
    pub(crate) value: Option<ValueId>,
    pub(crate) meaning: Meaning,
}

impl Slot {
    /// An output that means what its kind says.
    pub(crate) fn new(kind: Option<Kind>, value: Option<ValueId>) -> Self {
        Self {
            kind,
            value,
            meaning: kind.map(Meaning::of_kind).unwrap_or_default(),
        }
    }
}

/// What makes the image of an operand.
pub(crate) enum Maker {
    Existing(ValueId),
    New(Op),
}

impl Program {
    /// What the compiler found wrong, in needed nodes and in others.
    pub fn diagnostics(&self) -> &[FlatDiagnostic] {
        &self.faults
    }

    /// Each flat node that reads a picture, with that picture's reference, whether or not it was found.
    pub fn pictures(&self) -> impl Iterator<Item = (FlatNodeId, &str)> {
        self.pictures
            .iter()
            .filter_map(|(node, reference)| Some((FlatNodeId::from_index(*node)?, &**reference)))
    }

    /// An operand's kind, unless a fault hides it.
    pub fn kind(&self, operand: &Operand) -> Option<Kind> {
        match operand {
            Operand::Constant(value) => Some(value.kind()),
            Operand::Uv => Some(Kind::Vec2),
            _ => self.slot(operand).kind,
        }
    }

    /// Whether an operand is colour or data.
    pub fn meaning(&self, operand: &Operand) -> Meaning {
        match operand {
            Operand::Constant(value) => Meaning::of_kind(value.kind()),
            _ => self.slot(operand).meaning,
        }
    }

    /// The key of an operand's image, if it can be made.
    pub fn key(&self, operand: &Operand) -> Option<Key> {
        Some(match self.maker(operand)? {
            Maker::Existing(value) => self.ops[value.op as usize].output_key(value.port),
            Maker::New(op) => op.key,
        })
    }

    /// For each node of the flat graph that this was compiled from, whether any of these operands depends on it.
    pub fn needed<'a>(
        &self,
        flat: &FlatGraph,
        operands: impl IntoIterator<Item = &'a Operand>,
    ) -> Vec<bool> {
        let source = |operand: &Operand| operand.node().map(FlatNodeId::index);
        let mut needed = vec![false; flat.nodes.len()];
        operands
            .into_iter()
            .filter_map(source)
            .for_each(|node| needed[node] = true);
        for (position, node) in flat.nodes.iter().enumerate().rev() {
            for (input, operand) in node.inputs.iter().enumerate() {
                if let Some(source) = source(operand)
                    .filter(|_| needed[position] && !self.pruned.contains(&(position, input)))
                {
                    needed[source] = true;
                }
            }
        }
        needed
    }

    pub(crate) fn slot(&self, operand: &Operand) -> Slot {
        self.slot_index(operand)
            .map(|index| self.slots[index])
            .unwrap_or_default()
    }

    /// Where in `slots` an operand is, if it is the output of a node that has been lowered.
    pub(crate) fn slot_index(&self, operand: &Operand) -> Option<usize> {
        let &Operand::Output { node, port } = operand else {
            return None;
        };
        let index = (self.first_slots.get(node.index())? + port) as usize;
        (index < self.slots.len()).then_some(index)
    }

    /// Where in `slots` a flat node's outputs are.
    pub(crate) fn slots_of(&self, node: usize) -> Range<usize> {
        let end = self
            .first_slots
            .get(node + 1)
            .map_or(self.slots.len(), |&next| next as usize);
        self.first_slots[node] as usize..end
    }

    pub(crate) fn copy(&self, argument: Argument, kind: Kind, place: Place) -> Option<Op> {
        let function = self
            .copies
            .iter()
            .find(|function| function.outputs == [kind])?
            .clone();
        Some(Op::new(
            Action::Call(function),
            vec![argument],
            vec![kind],
            place,
            |op| &self.ops[op as usize],
        ))
    }

    pub(crate) fn maker(&self, operand: &Operand) -> Option<Maker> {
        let kind = self.kind(operand)?.as_read();
        let (argument, node) = match operand {
            Operand::Constant(value) => (
                Argument::channels(value.as_read().channels(), kind),
                usize::MAX,
            ),
            Operand::Uv => (Argument::Uv, usize::MAX),
            _ => {
                let value = self.slot(operand).value?;
                match &self.ops[value.op as usize] {
                    Op {
                        action: Action::Picture { .. },
                        node,
                        ..
                    } => (Argument::Texel(value, kind), *node),
                    _ => return Some(Maker::Existing(value)),
                }
            }
        };
        self.copy(
            argument,
            kind,
            Place {
                size: self.size,
                time: self.time,
                node,
            },
        )
        .map(Maker::New)
    }
}

impl TexturePlan {
    /// Has naga check every shader. Each kernel has been checked by itself already, so this seldom finds anything.
    #[doc(hidden)]
    pub fn validate(&self) -> Vec<FlatDiagnostic> {
        let mut unchecked = vec![true; self.shaders.len()];
        let mut faults = Vec::new();
        for step in &self.steps {
            for dispatch in step
                .dispatches
                .iter()
                .filter(|dispatch| std::mem::take(&mut unchecked[dispatch.shader]))
            {
                let shader = &self.shaders[dispatch.shader];
                let Err(flaw) = validate(shader) else {
                    continue;
                };
                let line = flaw.places.first().map_or(0, |place| {
                    shader[..place.start].matches('\n').count() as u32 + 1
                });
                let wrote = step
                    .nodes
                    .iter()
                    .find(|node| node.call == line || node.function.contains(&line));
                let node = wrote
                    .or(step.nodes.first())
                    .and_then(|wrote| FlatNodeId::from_index(wrote.node));
                faults.push(FlatDiagnostic {
                    node,
                    diagnostic: Diagnostic::error(Code::KERNEL, flaw.message),
                });
            }
        }
        faults
    }
}
