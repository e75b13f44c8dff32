//! Scalar operations in order of execution, interned and folded as they are built.
//!
//! Control flow is data: both sides of a branch are computed and then selected from. A *guard* only saves time, by
//! skipping its contents when no lane needs them, which leaves their registers holding anything at all. A *loop*
//! repeats its contents while any lane asks, and talks to the world through variables.

use super::op::{Op, Source};
use super::simd::{BLOCK, Call, MAX_INPUTS, MAX_OUTPUTS, Operand, Operands};
use fearless_simd::Level;
use std::cell::Cell;

/// A node's position. Inputs come before the nodes that use them.
pub(super) type Id = u32;

/// The constant with no bits set: 0, 0.0 and false.
pub(super) const ZERO: Id = 0;
/// The constant with every bit set.
pub(super) const TRUE: Id = 1;
pub(super) const COLUMN: Id = 2;
pub(super) const ROW: Id = 3;

/// The bits of [`Node::varies`].
pub(super) const BY_COLUMN: u8 = 1;
pub(super) const BY_ROW: u8 = 2;
pub(super) const BY_ITERATION: u8 = 4;

/// Testing a mask takes about as long as this many additions, so a guard around less is dropped.
const GUARD_COST: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Constant(u32),
    /// The texel's row, which the machine sets.
    Row,
    /// The texel's own word in a plane of the pass's size.
    Texel(usize),
    Op(Op),
    /// A further output of its one input. These follow that node directly.
    Output,
    Variable,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Inputs {
    ids: [Id; MAX_INPUTS],
    count: u8,
}

impl FromIterator<Id> for Inputs {
    fn from_iter<T: IntoIterator<Item = Id>>(ids: T) -> Self {
        let mut inputs = Self::default();
        for (slot, id) in inputs.ids.iter_mut().zip(ids) {
            *slot = id;
            inputs.count += 1;
        }
        inputs
    }
}

impl std::ops::Deref for Inputs {
    type Target = [Id];
    fn deref(&self) -> &[Id] {
        &self.ids[..usize::from(self.count)]
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    pub kind: Kind,
    pub inputs: Inputs,
    pub region: usize,
    pub varies: u8,
}

impl Node {
    pub(super) fn outputs(&self) -> usize {
        match self.kind {
            Kind::Op(op) => op.outputs(),
            _ => 1,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Item {
    /// Computes a node, or starts the life of a variable.
    Define(Id),
    /// Sets a variable in the lanes of a mask.
    Assign {
        variable: Id,
        value: Id,
        mask: Id,
        region: usize,
    },
    Enter(usize),
    Leave(usize),
    /// Writes one of the pass's planes.
    Store {
        plane: usize,
        value: Id,
    },
}

/// A guard, a loop, or the whole tape.
#[derive(Debug, Default)]
pub(super) struct Region {
    pub parent: usize,
    /// The lanes that need a guard's contents, or that need another iteration of a loop.
    pub mask: Id,
    /// For a loop, the lines to blame if it does not end.
    pub lines: Option<Vec<u32>>,
    /// Whether it must run even if nothing uses its results.
    pub required: bool,
    /// Its place among the open regions, until it is closed.
    depth: Option<usize>,
    /// Whether it was a guard that was dropped, so that its contents belong to its parent.
    dissolved: bool,
    cost: u32,
    items: Vec<Item>,
}

impl Region {
    pub(super) fn is_kept(&self) -> bool {
        !self.dissolved
    }
}

pub(super) struct Graph {
    pub size: [u32; 2],
    pub nodes: Vec<Node>,
    pub regions: Vec<Region>,
    /// Constant arrays that are read at computed indices. They are numbered as planes, after those of the images.
    pub tables: Vec<Vec<u32>>,
    image_planes: usize,
    open: Vec<usize>,
    interned: naga::FastHashMap<(Op, Inputs), Id>,
    constants: naga::FastHashMap<u32, Id>,
    pub level: Level,
}

impl Graph {
    pub(super) fn new(size: [u32; 2], image_planes: usize, level: Level) -> Self {
        let mut graph = Self {
            size,
            nodes: Vec::new(),
            regions: vec![Region {
                depth: Some(0),
                ..Region::default()
            }],
            tables: Vec::new(),
            image_planes,
            open: vec![0],
            interned: Default::default(),
            constants: Default::default(),
            level,
        };
        graph.word(0);
        graph.word(u32::MAX);
        graph.push(Kind::Op(Op::Column), Inputs::default(), 0, BY_COLUMN);
        graph.push(Kind::Row, Inputs::default(), 0, BY_ROW);
        graph.regions[0].items.push(Item::Define(COLUMN));
        graph
    }

    pub(super) fn node(&self, id: Id) -> &Node {
        &self.nodes[id as usize]
    }

    pub(super) fn items(&self) -> &[Item] {
        &self.regions[0].items
    }

    fn push(&mut self, kind: Kind, inputs: Inputs, region: usize, varies: u8) -> Id {
        self.nodes.push(Node {
            kind,
            inputs,
            region,
            varies,
        });
        (self.nodes.len() - 1) as Id
    }

    pub(super) fn word(&mut self, word: u32) -> Id {
        let next = self.nodes.len() as Id;
        let id = *self.constants.entry(word).or_insert(next);
        if id == next {
            self.push(Kind::Constant(word), Inputs::default(), 0, 0);
        }
        id
    }

    pub(super) fn float(&mut self, value: f32) -> Id {
        self.word(value.to_bits())
    }

    pub(super) fn known(&self, id: Id) -> Option<u32> {
        match self.node(id).kind {
            Kind::Constant(word) => Some(word),
            _ => None,
        }
    }

    /// The result of an operation with one output.
    pub(super) fn op(&mut self, op: Op, inputs: &[Id]) -> Id {
        self.outputs(op, inputs)[0]
    }

    /// The results of an operation, followed by zeros.
    pub(super) fn outputs(&mut self, op: Op, inputs: &[Id]) -> [Id; MAX_OUTPUTS] {
        if op.source().is_none() && inputs.iter().all(|&input| self.known(input).is_some()) {
            return self.fold(op, inputs);
        }
        let mut inputs: Inputs = inputs.iter().copied().collect();
        let order = |id| (self.known(id).is_some(), id);
        if op.commutes() && order(inputs[0]) > order(inputs[1]) {
            inputs.ids.swap(0, 1);
        }
        let first = self
            .simplify(op, &inputs)
            .unwrap_or_else(|| self.intern(op, inputs));
        std::array::from_fn(|output| {
            if output < op.outputs() {
                first + output as Id
            } else {
                ZERO
            }
        })
    }

    /// Runs the instruction's own kernel, so that a folded result cannot differ from a computed one.
    fn fold(&mut self, op: Op, inputs: &[Id]) -> [Id; MAX_OUTPUTS] {
        let mut words = [0; (MAX_INPUTS + MAX_OUTPUTS) * BLOCK];
        for (block, &input) in words.as_chunks_mut::<BLOCK>().0.iter_mut().zip(inputs) {
            *block = [self.known(input).unwrap_or(0); BLOCK];
        }
        let block = |block| Operand {
            offset: (block * BLOCK) as u32,
            ..Operand::default()
        };
        let operands = &Operands {
            inputs: std::array::from_fn(block),
            outputs: std::array::from_fn(|output| block(MAX_INPUTS + output)),
            memo: None,
        };
        let memory = Cell::from_mut(&mut words[..]).as_slice_of_cells();
        op.kernel()(&Call {
            level: self.level,
            memory,
            operands,
            planes: &[],
            blocks: 1,
            column: 0,
            width: 1,
        });
        std::array::from_fn(|output| match words[(MAX_INPUTS + output) * BLOCK] {
            0 => ZERO,
            word => self.word(word),
        })
    }

    fn intern(&mut self, op: Op, inputs: Inputs) -> Id {
        if let Some(&id) = self.interned.get(&(op, inputs))
            && self.regions[self.home(id)].depth.is_some()
        {
            return id;
        }
        let own = if matches!(op, Op::Span(_)) {
            BY_COLUMN | BY_ROW
        } else {
            0
        };
        let varies = inputs
            .iter()
            .fold(own, |varies, &input| varies | self.node(input).varies);
        let region = if varies <= BY_ROW {
            0
        } else {
            self.outside_loops(&inputs)
        };
        let id = self.push(Kind::Op(op), inputs, region, varies);
        for _ in 1..op.outputs() {
            self.push(Kind::Output, [id].into_iter().collect(), region, varies);
        }
        self.append(region, Item::Define(id), op.cost());
        self.interned.insert((op, inputs), id);
        id
    }

    /// The region that a node lies in, now that some guards have been dropped.
    pub(super) fn home(&self, id: Id) -> usize {
        let mut region = self.node(id).region;
        while self.regions[region].dissolved {
            region = self.regions[region].parent;
        }
        region
    }

    /// The innermost open region that is outside every loop in which these values stay the same.
    fn outside_loops(&self, inputs: &[Id]) -> usize {
        let depth = |&input: &Id| {
            let mut region = self.node(input).region;
            loop {
                match self.regions[region].depth {
                    Some(depth) => break depth,
                    None => region = self.regions[region].parent,
                }
            }
        };
        let inner = &self.open[inputs.iter().map(depth).max().unwrap_or(0) + 1..];
        let first_loop = inner
            .iter()
            .map(|&region| &self.regions[region])
            .find(|region| region.lines.is_some());
        first_loop.map_or(self.current(), |region| region.parent)
    }

    fn current(&self) -> usize {
        self.open[self.open.len() - 1]
    }

    fn append(&mut self, region: usize, item: Item, cost: u32) {
        let region = &mut self.regions[region];
        region.items.push(item);
        region.cost = region.cost.saturating_add(cost);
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
        let id = self.push(
            Kind::Texel(plane),
            Inputs::default(),
            region,
            BY_COLUMN | BY_ROW,
        );
        self.append(region, Item::Define(id), 2);
        id
    }

    /// The word at an index in a table that is not empty.
    pub(super) fn look_up(&mut self, table: Vec<u32>, index: Id) -> Id {
        if let Some(index) = self.known(index) {
            return self.word(table[(index as usize).min(table.len() - 1)]);
        }
        let position = self
            .tables
            .iter()
            .position(|known| *known == table)
            .unwrap_or(self.tables.len());
        if position == self.tables.len() {
            self.tables.push(table);
        }
        self.op(
            Op::Gather(Source {
                first: (self.image_planes + position) as u32,
                levels: 1,
            }),
            &[index, ZERO],
        )
    }

    /// A variable for a loop that is about to open. It holds anything until it is assigned.
    pub(super) fn variable(&mut self) -> Id {
        let id = self.push(
            Kind::Variable,
            Inputs::default(),
            self.current(),
            BY_ITERATION,
        );
        self.append(self.current(), Item::Define(id), 0);
        id
    }

    pub(super) fn assign(&mut self, variable: Id, value: Id, mask: Id) {
        let region = self.current();
        self.append(
            region,
            Item::Assign {
                variable,
                value,
                mask,
                region,
            },
            GUARD_COST,
        );
    }

    pub(super) fn store(&mut self, plane: usize, value: Id) {
        self.append(0, Item::Store { plane, value }, 0);
    }

    fn open(&mut self, region: Region) {
        self.regions.push(Region {
            parent: self.current(),
            depth: Some(self.open.len()),
            ..region
        });
        self.open.push(self.regions.len() - 1);
    }

    fn close(&mut self) {
        let index = self.current();
        self.open.pop();
        let region = &mut self.regions[index];
        region.depth = None;
        let (items, cost, kept, parent) = (
            std::mem::take(&mut region.items),
            region.cost,
            !region.dissolved,
            region.parent,
        );
        let parent = &mut self.regions[parent];
        parent.items.extend(kept.then_some(Item::Enter(index)));
        parent.items.extend(items);
        parent.items.extend(kept.then_some(Item::Leave(index)));
        parent.cost = parent.cost.saturating_add(cost);
    }

    pub(super) fn open_guard(&mut self, mask: Id) {
        self.open(Region {
            mask,
            ..Region::default()
        });
    }

    /// Tells whether the guard's contents may be skipped.
    pub(super) fn close_guard(&mut self) -> bool {
        let current = self.current();
        let region = &mut self.regions[current];
        let kept = region.cost >= GUARD_COST && region.mask != TRUE;
        region.dissolved = !kept;
        self.close();
        kept
    }

    /// Opens a loop that changes these variables from one iteration to the next.
    pub(super) fn open_loop(&mut self, lines: Vec<u32>, carried: &[Id]) {
        self.open(Region {
            lines: Some(lines),
            cost: GUARD_COST,
            ..Region::default()
        });
        for &variable in carried {
            self.nodes[variable as usize].region = self.current();
        }
    }

    /// Makes the innermost open region run even if nothing uses its results.
    pub(super) fn require(&mut self) {
        let current = self.current();
        self.regions[current].required = true;
    }

    /// Gives each carried variable its next value, all at once, and repeats the loop while any lane is in `again`.
    pub(super) fn close_loop(&mut self, carried: &[Id], next: &[Id], again: Id) {
        let mut changes: Vec<_> = std::iter::zip(carried, next)
            .filter(|(a, b)| a != b)
            .map(|(&a, &b)| (a, b))
            .collect();
        for (_, value) in &mut changes {
            if self.node(*value).kind == Kind::Variable {
                *value = self.op(Op::Copy, &[*value]);
            }
        }
        for (variable, value) in changes {
            self.assign(variable, value, TRUE);
        }
        let current = self.current();
        self.regions[current].mask = again;
        self.close();
    }
}
