//! A compiled graph, from which plans are made.
//!
//! A program has two levels. Its operations are what can run. Its slots, one for each output of
//! each flat node, say which operation's value that output is. Equal nodes have slots of their own
//! that name one value.

use crate::op::{Action, Argument, Context, Op, OpId, ValueId};
use crate::planner::Rounds;
use crate::wgsl::Function;
use crate::{Key, Meaning, Parameter};
use std::collections::HashSet;
use std::sync::Arc;
use texgraph_graph_model::define_ids;
use texgraph_graph_model::table::{Id, Table};
use texgraph_graph_model::{FlatDiagnostic, FlatGraph, FlatNodeId, InputSet, Kind, Operand};

/// A flat graph with its kinds inferred, its kernels checked and its equal nodes merged.
#[derive(Default)]
pub struct Program {
    pub(crate) size: [u32; 2],
    pub(crate) time: f32,
    pub(crate) ops: Table<OpId, Op>,
    pub(crate) rounds: Rounds,
    pub(crate) slots: Table<SlotId, Slot>,
    /// For each flat node that has been lowered, the slot of its first output.
    first_slots: Vec<SlotId>,
    /// The inputs that a constant switches off, each as a node and the input's position.
    pub(crate) pruned: HashSet<(FlatNodeId, usize)>,
    pub(crate) diagnostics: Vec<FlatDiagnostic>,
    pub(crate) pictures: Vec<(FlatNodeId, String)>,
    /// The nodes, in order, whose picture may be sRGB, and which leave that to its uses to decide.
    pub(crate) undecided_pictures: Vec<FlatNodeId>,
    pub(crate) parameters: Vec<Parameter>,
    /// For each kind of image, a function that gives its argument.
    pub(crate) copies: Vec<Arc<Function>>,
    /// The graph's inputs that each operation depends on. It is empty if that is not known.
    pub(crate) influences: Table<OpId, InputSet>,
}

/// One output of a flat node. Downstream of an error there is no value, but the kind may be known.
#[derive(Clone, Copy, Default)]
pub(crate) struct Slot {
    pub(crate) kind: Option<Kind>,
    pub(crate) value: Option<ValueId>,
    pub(crate) meaning: Meaning,
}

define_ids! {
    /// The position of a [`Slot`] in its program. A node's slots are consecutive.
    SlotId;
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
    /// One of the program's operations.
    Existing(ValueId),
    /// An operation that a plan must add, which copies a constant, `uv` or a picture to an image.
    New(Op),
}

impl Program {
    /// The compiler's errors and warnings, about needed nodes and about others.
    pub fn diagnostics(&self) -> &[FlatDiagnostic] {
        &self.diagnostics
    }

    /// Each flat node that reads a picture, with the picture's reference, even if it is missing.
    pub fn pictures(&self) -> impl Iterator<Item = (FlatNodeId, &str)> {
        self.pictures
            .iter()
            .map(|(node, reference)| (*node, reference.as_str()))
    }

    /// Lets plans foresee edits, given the graph's inputs that reach each flat node's constants.
    pub fn set_influences(&mut self, of_nodes: &[InputSet]) {
        self.influences = Table::default();
        for op in self.ops.values() {
            let own = op.node.and_then(|node| of_nodes.get(node.index()));
            let mut influence = own.copied().unwrap_or_default();
            for input in op.inputs() {
                influence |= self.influences[input.op];
            }
            self.influences.push(influence);
        }
    }

    /// An operand's kind, unless an error hides it.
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
        match self.maker(operand)? {
            Maker::Existing(value) => Some(self.ops[value.op].output_key(value.port)),
            Maker::New(op) => Some(op.key),
        }
    }

    /// For each node of the flat graph that this was compiled from, whether any of these operands
    /// depends on it.
    pub fn needed<'a>(
        &self,
        flat: &FlatGraph,
        operands: impl IntoIterator<Item = &'a Operand>,
    ) -> Vec<bool> {
        let mut needed = vec![false; flat.nodes.len()];
        for node in operands.into_iter().filter_map(Operand::node) {
            needed[node.index()] = true;
        }
        // A node's readers all come after it, so one pass backwards is enough.
        for (id, node) in flat.iter().rev() {
            if !needed[id.index()] {
                continue;
            }
            for (input, operand) in node.inputs.iter().enumerate() {
                if let Some(source) = operand.node()
                    && !self.is_pruned(id, input)
                {
                    needed[source.index()] = true;
                }
            }
        }
        needed
    }

    /// A program with no nodes yet, and with a graph's size, time and parameters.
    pub(crate) fn empty_for(flat: &FlatGraph) -> Self {
        let mut parameters = Vec::new();
        for (name, operand) in &flat.settings {
            let value = match operand {
                Operand::Constant(value) => Some(value.to_string()),
                _ => None,
            };
            let name = name.to_string();
            parameters.push(Parameter {
                name,
                value,
                uniforms: None,
            });
        }
        Self {
            size: flat.size,
            time: flat.time,
            parameters,
            ..Self::default()
        }
    }

    /// The id of the next flat node, if there can be one more.
    pub(crate) fn next_node(&self) -> Option<FlatNodeId> {
        FlatNodeId::from_index(self.first_slots.len())
    }

    /// Adds the outputs of the next flat node.
    pub(crate) fn push_node(&mut self, slots: Vec<Slot>) {
        self.first_slots.push(self.slots.next_id());
        for slot in slots {
            self.slots.push(slot);
        }
    }

    pub(crate) fn is_pruned(&self, node: FlatNodeId, input: usize) -> bool {
        self.pruned.contains(&(node, input))
    }

    /// An operand's slot, which is empty unless it is the output of a node that has been lowered.
    pub(crate) fn slot(&self, operand: &Operand) -> Slot {
        match self.slot_id(operand) {
            Some(id) => self.slots[id],
            None => Slot::default(),
        }
    }

    pub(crate) fn slot_id(&self, operand: &Operand) -> Option<SlotId> {
        let &Operand::Output { node, port } = operand else {
            return None;
        };
        let first = self.first_slots.get(node.index())?;
        let id = SlotId::new(first.index() + port as usize);
        (id < self.slots.next_id()).then_some(id)
    }

    /// The slots of a flat node's outputs, in order.
    pub(crate) fn slots_of(&self, node: FlatNodeId) -> impl Iterator<Item = SlotId> + use<> {
        let first = self.first_slots[node.index()];
        let next = self.first_slots.get(node.index() + 1).copied();
        first.up_to(next.unwrap_or(self.slots.next_id()))
    }

    /// An operation that makes an image of its argument, if an image can be of this kind.
    pub(crate) fn copy(&self, argument: Argument, kind: Kind, context: Context) -> Option<Op> {
        let function = self.copies.iter().find(|copy| copy.outputs == [kind])?;
        let action = Action::Call(function.clone());
        Some(Op::new(
            action,
            vec![argument],
            vec![kind],
            context,
            &self.ops,
        ))
    }

    /// The context of an operation that a plan adds.
    pub(crate) fn context_of_no_node(&self, size: [u32; 2]) -> Context {
        Context {
            size,
            time: self.time,
            node: None,
        }
    }

    /// What makes an operand's image, unless an error upstream or its kind rules one out.
    pub(crate) fn maker(&self, operand: &Operand) -> Option<Maker> {
        let kind = self.kind(operand)?.as_read();
        let mut context = self.context_of_no_node(self.size);
        let argument = match operand {
            Operand::Constant(value) => Argument::channels(value.as_read().channels(), kind),
            Operand::Uv => Argument::Uv,
            _ => {
                let value = self.slot(operand).value?;
                let op = &self.ops[value.op];
                if !matches!(op.action, Action::Picture { .. }) {
                    return Some(Maker::Existing(value));
                }
                // A picture is the host's, so an output holds a copy of it.
                context.node = op.node;
                Argument::Texel(value, kind)
            }
        };
        self.copy(argument, kind, context).map(Maker::New)
    }
}
