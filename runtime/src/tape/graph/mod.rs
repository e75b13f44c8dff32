//! The scalar operations that lowering leaves for the machine, and the order in which they run.
//!
//! # Method
//!
//! Every operation is asked for through [`Graph::op`], which does the first of these that applies:
//!
//! 1. If all its inputs are constants, it *folds* it to a constant.
//! 2. If an identity gives its result more cheaply, it takes that ([`simplify`]).
//! 3. If the same operation has been built before, and is sure to have run, it gives that node.
//! 4. It adds a node, outside any loop in which the inputs stay the same.
//!
//! There are no branches here. Both sides of an `if` are computed, and a `Select` chooses between
//! them. All that is left of control flow is a tree of guards and loops ([`region`]).
//!
//! # Invariants
//!
//! - A node's inputs have lower ids than it has.
//! - Operations are pure and give a result for any words at all. So one may be moved, dropped, or
//!   run for lanes that do not need it.
//! - Each constant has one node, so comparing an id with [`ZERO`] or [`TRUE`] tests its value.

mod node;
mod region;
mod simplify;

use super::op::{Op, Source};
use super::simd::{BLOCK, Call, MAX_INPUTS, MAX_OUTPUTS, Operand, Operands};
use super::table::Table;
use fearless_simd::Level;
use std::cell::Cell;

pub(super) use node::{COLUMN, Id, Inputs, Kind, Node, ROW, TRUE, Varies, ZERO};
pub(super) use region::{Assignment, Item, Region, RegionId, RegionKind, WHOLE_TAPE};

/// Reading a batch's own texels takes about as long as this many additions.
pub(super) const TEXEL_COST: u32 = 2;

pub(super) struct Graph {
    /// The width and height of the pass.
    pub size: [u32; 2],
    pub level: Level,
    pub nodes: Table<Id, Node>,
    pub regions: Table<RegionId, Region>,
    /// Constant arrays that are read at computed indices. They are numbered as planes, after those
    /// of the images.
    pub tables: Vec<Vec<u32>>,
    image_planes: usize,
    /// The regions that are being built, outermost first. The whole tape is always among them.
    open: Vec<RegionId>,
    interned: naga::FastHashMap<(Op, Inputs), Id>,
    constants: naga::FastHashMap<u32, Id>,
}

impl Graph {
    pub(super) fn new(size: [u32; 2], image_planes: usize, level: Level) -> Self {
        let mut graph = Self {
            size,
            level,
            nodes: Table::new(),
            regions: Table::new(),
            tables: Vec::new(),
            image_planes,
            open: Vec::new(),
            interned: Default::default(),
            constants: Default::default(),
        };
        graph.open(RegionKind::WholeTape, TRUE);

        // The nodes that have names, in the order of their ids.
        graph.word(0);
        graph.word(u32::MAX);
        graph.push_leaf(Kind::Op(Op::Column), WHOLE_TAPE, Varies::BY_COLUMN);
        graph.push_leaf(Kind::Row, WHOLE_TAPE, Varies::BY_ROW);
        graph.append(WHOLE_TAPE, Item::Define(COLUMN), Op::Column.cost());
        graph
    }

    /// The result of an operation with one output.
    pub(super) fn op(&mut self, op: Op, inputs: &[Id]) -> Id {
        self.op_outputs(op, inputs)[0]
    }

    /// The results of an operation, followed by zeros.
    pub(super) fn op_outputs(&mut self, op: Op, inputs: &[Id]) -> [Id; MAX_OUTPUTS] {
        let reads_plane = op.source().is_some();
        if !reads_plane && inputs.iter().all(|&input| self.is_constant(input)) {
            return self.fold(op, inputs);
        }

        // One order for inputs that commute lets `a + b` find `b + a`, and puts a constant last.
        let mut inputs: Inputs = inputs.iter().copied().collect();
        let order = |id| (self.is_constant(id), id);
        if op.commutes() && order(inputs[0]) > order(inputs[1]) {
            inputs.swap(0, 1);
        }

        let first = match self.simplify(op, &inputs) {
            Some(simpler) => simpler,
            None => self.intern(op, inputs),
        };
        let mut outputs = [ZERO; MAX_OUTPUTS];
        for (output, id) in outputs[..op.outputs()].iter_mut().enumerate() {
            *id = first.output(output);
        }
        outputs
    }

    /// Runs the instruction's own kernel, so that a folded result cannot differ from a computed
    /// one.
    fn fold(&mut self, op: Op, inputs: &[Id]) -> [Id; MAX_OUTPUTS] {
        // The memory has a block for each input, and then one for each output.
        let mut blocks = [[0; BLOCK]; MAX_INPUTS + MAX_OUTPUTS];
        for (block, &input) in blocks.iter_mut().zip(inputs) {
            *block = [self.constant(input).unwrap_or(0); BLOCK];
        }
        let operand = |block| Operand {
            offset: (block * BLOCK) as u32,
            ..Operand::default()
        };
        let operands = Operands {
            inputs: std::array::from_fn(operand),
            outputs: std::array::from_fn(|output| operand(MAX_INPUTS + output)),
            memo: None,
        };
        op.kernel()(&Call {
            level: self.level,
            memory: Cell::from_mut(blocks.as_flattened_mut()).as_slice_of_cells(),
            operands: &operands,
            planes: &[],
            blocks: 1,
            column: 0,
            width: 1,
        });
        std::array::from_fn(|output| match blocks[MAX_INPUTS + output][0] {
            // Most outputs are unused, and need no look-up.
            0 => ZERO,
            word => self.word(word),
        })
    }

    /// The node for an operation, which is added unless an equal one can serve.
    fn intern(&mut self, op: Op, inputs: Inputs) -> Id {
        // A node in a closed guard may have been skipped, and one in a closed loop is out of date.
        if let Some(&id) = self.interned.get(&(op, inputs))
            && self.regions[self.home(id)].is_open()
        {
            return id;
        }

        let mut varies = match op {
            Op::Span(_) => Varies::BY_TEXEL,
            _ => Varies::NEVER,
        };
        for &input in inputs.iter() {
            varies = varies.with(self.nodes[input].varies);
        }
        let region = match varies {
            // These cost little, being computed once for each column or for one block of lanes.
            Varies::NEVER | Varies::BY_COLUMN | Varies::BY_ROW => WHOLE_TAPE,
            _ => self.outside_loops(&inputs),
        };

        let id = self.nodes.push(Node {
            kind: Kind::Op(op),
            inputs,
            region,
            varies,
        });
        for _ in 1..op.outputs() {
            self.nodes.push(Node {
                kind: Kind::Output,
                inputs: Inputs::from_iter([id]),
                region,
                varies,
            });
        }
        self.append(region, Item::Define(id), op.cost());
        self.interned.insert((op, inputs), id);
        id
    }

    /// Adds a node that has no inputs.
    fn push_leaf(&mut self, kind: Kind, region: RegionId, varies: Varies) -> Id {
        self.nodes.push(Node {
            kind,
            inputs: Inputs::default(),
            region,
            varies,
        })
    }

    /// The constant with these bits.
    pub(super) fn word(&mut self, word: u32) -> Id {
        if let Some(&id) = self.constants.get(&word) {
            return id;
        }
        let id = self.push_leaf(Kind::Constant(word), WHOLE_TAPE, Varies::NEVER);
        self.constants.insert(word, id);
        id
    }

    pub(super) fn float(&mut self, value: f32) -> Id {
        self.word(value.to_bits())
    }

    pub(super) fn and(&mut self, a: Id, b: Id) -> Id {
        self.op(Op::And, &[a, b])
    }

    pub(super) fn or(&mut self, a: Id, b: Id) -> Id {
        self.op(Op::Or, &[a, b])
    }

    pub(super) fn not(&mut self, a: Id) -> Id {
        self.op(Op::Xor, &[a, TRUE])
    }

    pub(super) fn select(&mut self, condition: Id, yes: Id, no: Id) -> Id {
        self.op(Op::Select, &[condition, yes, no])
    }

    /// Applies an operation to a value and a constant word.
    pub(super) fn with_word(&mut self, op: Op, a: Id, word: u32) -> Id {
        let b = self.word(word);
        self.op(op, &[a, b])
    }

    /// Applies an operation to a value and a constant float.
    pub(super) fn with_float(&mut self, op: Op, a: Id, value: f32) -> Id {
        self.with_word(op, a, value.to_bits())
    }

    /// The texel's own word in a plane of the pass's size.
    pub(super) fn texel(&mut self, plane: usize) -> Id {
        let region = self.outside_loops(&[]);
        let id = self.push_leaf(Kind::Texel(plane), region, Varies::BY_TEXEL);
        self.append(region, Item::Define(id), TEXEL_COST);
        id
    }

    /// The word at an index in a table that is not empty. The index is clamped.
    pub(super) fn look_up(&mut self, table: Vec<u32>, index: Id) -> Id {
        if let Some(index) = self.constant(index) {
            let index = (index as usize).min(table.len() - 1);
            return self.word(table[index]);
        }
        let position = match self.tables.iter().position(|other| *other == table) {
            Some(position) => position,
            None => {
                self.tables.push(table);
                self.tables.len() - 1
            }
        };
        let source = Source::single((self.image_planes + position) as u32);
        let level = ZERO;
        self.op(Op::Gather(source), &[index, level])
    }

    /// Writes a value to one of the pass's planes, for every texel.
    pub(super) fn store(&mut self, plane: usize, value: Id) {
        self.append(WHOLE_TAPE, Item::Store { plane, value }, 0);
    }

    /// The bits of a node, if it is a constant.
    pub(super) fn constant(&self, id: Id) -> Option<u32> {
        match self.nodes[id].kind {
            Kind::Constant(word) => Some(word),
            _ => None,
        }
    }

    pub(super) fn is_constant(&self, id: Id) -> bool {
        self.constant(id).is_some()
    }

    /// The inputs of a node, if it is this operation.
    pub(super) fn made_by(&self, id: Id, op: Op) -> Option<Inputs> {
        let node = &self.nodes[id];
        (node.kind == Kind::Op(op)).then_some(node.inputs)
    }

    /// A node, and then the further outputs that are computed with it.
    pub(super) fn with_further_outputs(&self, id: Id) -> impl Iterator<Item = Id> + use<> {
        let count = match self.nodes[id].kind {
            Kind::Op(op) => op.outputs(),
            _ => 1,
        };
        (0..count).map(move |output| id.output(output))
    }
}
