//! A program that takes one node at a time, for those who ask what a graph would give if some of its
//! nodes were changed.

use super::{Compiler, Lowering, Memos, Pictures};
use crate::Program;
use crate::op::{Action, Argument, Context, Op};
use crate::program::Slot;
use std::collections::HashMap;
use texgraph_graph_model::{FlatGraph, FlatNode, FlatNodeId, Operand};

/// A flat graph's program, to which more nodes can be added. Each is numbered after the last.
///
/// Kernels are remembered by their addresses, so those of its nodes must outlive it. Its pictures
/// are read in the default way, whatever they are used for.
pub struct Growing<'a> {
    compiler: &'a mut Compiler,
    pictures: &'a mut dyn Pictures,
    program: Program,
    memos: Memos,
}

impl<'a> Growing<'a> {
    /// Starts with the nodes of a graph, under their own ids.
    pub fn new(
        compiler: &'a mut Compiler,
        pictures: &'a mut dyn Pictures,
        flat: &FlatGraph,
    ) -> Self {
        let mut program = Program::empty_for(flat);
        compiler.add_copy_functions(&mut program);
        let mut growing = Self {
            compiler,
            pictures,
            program,
            memos: Memos::default(),
        };
        for node in &flat.nodes {
            growing.add(node);
        }
        growing
    }

    /// The program so far.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// Adds a node, unless there is no id left for it.
    pub fn add(&mut self, node: &FlatNode) -> Option<FlatNodeId> {
        let id = self.program.next_node()?;
        let mut lowering = Lowering {
            compiler: self.compiler,
            pictures: self.pictures,
            readings: &HashMap::new(),
            program: &mut self.program,
            memos: &mut self.memos,
            node: id,
            edges: node.edges,
        };
        let slots = lowering.lower(node);
        self.program.push_node(slots);
        Some(id)
    }

    /// Whether the kernel that makes an operand reads `uv` or `texel`.
    pub fn reads_place(&self, operand: &Operand) -> bool {
        let Some(value) = self.program.slot(operand).value else {
            return false;
        };
        let op = &self.program.ops[value.op];
        let Action::Call(function) = &op.action else {
            return false;
        };
        let is_uv = |argument: &Argument| matches!(argument, Argument::Uv);
        function.reads_place || op.arguments.iter().any(is_uv)
    }

    /// What the kernel that makes an operand gives where its `uv` and `texel` are those of `place`,
    /// an image of `Vec2`. Its inputs that are not gathered stay those of the texel in hand.
    ///
    /// It reads further than its reaches say, so its plan must not be run in sweeps.
    pub fn displace(&mut self, operand: &Operand, place: &Operand) -> Option<Operand> {
        let node = self.program.next_node()?;
        let slot = self.program.slot(operand);
        let value = slot.value?;
        let op = &self.program.ops[value.op];
        let Action::Call(function) = &op.action else {
            return None;
        };

        let mut arguments = op.arguments.clone();
        arguments.push(Argument::Place(self.program.slot(place).value?));
        let displaced = Op::new(
            Action::Call(function.clone()),
            arguments,
            op.outputs.clone(),
            Context {
                size: op.size,
                time: self.program.time,
                node: op.node,
            },
            &self.program.ops,
        );
        let entry = self.memos.ops.entry(displaced.key);
        let displaced = *entry.or_insert_with(|| self.program.ops.push(displaced));
        self.program.push_node(vec![Slot {
            value: Some(displaced.output(value.port)),
            ..slot
        }]);
        Some(Operand::Output { node, port: 0 })
    }
}
