//! Turns a graph into a tape, reusing registers by liveness so that a batch stays in cache.

use super::graph::{Graph, Id, Item, Kind, ROW, TRUE};
use super::machine::{Instruction, LANES, Tape};
use super::op::Op;
use super::prune::{self, Needed};
use super::simd::{BLOCK, Operand, Operands, memo};

/// The most values that are kept for each column. With more, a strip of them would not fit the second-level cache.
const COLUMN_VALUES: usize = 128;

/// The most instructions that get a memo, for the same reason.
const MEMOS: usize = 16;

pub(super) fn allocate(mut graph: Graph) -> Tape {
    let stored = graph.items().iter().filter_map(|item| match *item {
        Item::Store { value, .. } => Some(value),
        _ => None,
    });
    let stored: Vec<Id> = stored.collect();
    let required: Vec<usize> = (0..graph.regions.len())
        .filter(|&region| graph.regions[region].required)
        .collect();
    let wide = prune::wide_nodes(&graph);
    let mut needed = Needed::find(&graph, &stored, &required, |_| false);
    prune::merge(&mut graph, &mut needed, &wide);
    let row_words = (graph.size[0] as usize).next_multiple_of(BLOCK) + BLOCK;
    let columns = prune::column_values(&graph, &needed, COLUMN_VALUES);

    let mut memory = Memory::new(&graph, wide);
    let row = memory.pin(ROW, BLOCK).offset as usize;
    let mut constants = Vec::new();
    for id in 0..graph.nodes.len() as Id {
        if let Some(word) = graph.known(id).filter(|_| needed.has(id)) {
            constants.push((memory.pin(id, BLOCK).offset as usize, word));
        }
    }
    for &id in &columns {
        memory.pin(id, row_words);
    }

    let needed = Needed::find(&graph, &columns, &[], |_| false);
    let items = graph
        .items()
        .iter()
        .filter(|item| matches!(item, Item::Define(id) if needed.has(*id)));
    let per_column = memory.instructions(&items.copied().collect::<Vec<_>>());

    let is_column = |id| columns.binary_search(&id).is_ok();
    let needed = Needed::find(&graph, &stored, &required, is_column);
    let items = graph.items().iter().filter(|item| match **item {
        Item::Define(id) => needed.has(id) && !is_column(id),
        Item::Assign { variable, .. } => needed.has(variable),
        Item::Enter(region) | Item::Leave(region) => needed.regions[region],
        Item::Store { .. } => true,
    });
    let per_batch = memory.instructions(&items.copied().collect::<Vec<_>>());
    Tape {
        size: graph.size,
        level: graph.level,
        words: memory.words,
        row,
        constants,
        per_column,
        per_batch,
        tables: graph.tables,
    }
}

/// The layout of one thread's memory.
struct Memory<'a> {
    graph: &'a Graph,
    wide: Vec<bool>,
    places: Vec<Option<Operand>>,
    /// Whether each node keeps its place for the whole pass.
    pinned: Vec<bool>,
    /// The offsets of unused narrow and wide registers, the most recently used last.
    free: [Vec<u32>; 2],
    words: usize,
    memos: usize,
}

impl<'a> Memory<'a> {
    fn new(graph: &'a Graph, wide: Vec<bool>) -> Self {
        let nodes = graph.nodes.len();
        Self {
            graph,
            wide,
            places: vec![None; nodes],
            pinned: vec![false; nodes],
            free: Default::default(),
            words: 0,
            memos: 0,
        }
    }

    fn grow(&mut self, words: usize) -> u32 {
        self.words += words;
        (self.words - words) as u32
    }

    fn pin(&mut self, id: Id, words: usize) -> Operand {
        let wide = self.wide[id as usize];
        let place = Operand {
            offset: self.grow(words),
            wide,
            column_mask: if wide { u32::MAX } else { 0 },
        };
        self.places[id as usize] = Some(place);
        self.pinned[id as usize] = true;
        place
    }

    /// Where a node lies. The first to ask gives it a register.
    fn place(&mut self, id: Id) -> Operand {
        let place = self.places[id as usize].unwrap_or_else(|| {
            let wide = self.wide[id as usize];
            let offset = self.free[usize::from(wide)].pop();
            let offset = offset.unwrap_or_else(|| self.grow(if wide { LANES } else { BLOCK }));
            Operand {
                offset,
                wide,
                column_mask: 0,
            }
        });
        self.places[id as usize] = Some(place);
        place
    }

    fn release(&mut self, id: Id) {
        if !self.pinned[id as usize]
            && let Some(place) = self.places[id as usize].take()
        {
            self.free[usize::from(place.wide)].push(place.offset);
        }
    }

    /// For each item, the nodes that nothing after it reads.
    fn deaths(&self, items: &[Item]) -> Vec<Vec<Id>> {
        let regions = &self.graph.regions;
        let mut ends = vec![0; regions.len()];
        for (position, item) in items.iter().enumerate() {
            if let Item::Leave(region) = *item {
                ends[region] = position;
            }
        }
        let mut lives = vec![None::<(usize, usize)>; self.graph.nodes.len()];
        let mut loops = Vec::<(usize, usize)>::new();
        for (position, &item) in items.iter().enumerate() {
            // A value from before a loop must last through all of its iterations.
            let mut read = |id: Id| {
                if let Some((birth, death)) = &mut lives[id as usize] {
                    let outermost = loops.iter().find(|(start, _)| start > birth);
                    *death = outermost.map_or(position, |&(_, end)| end).max(*death);
                }
            };
            match item {
                Item::Define(id) => {
                    self.graph.node(id).inputs.iter().copied().for_each(read);
                    lives[id as usize..][..self.graph.node(id).outputs()]
                        .fill(Some((position, position)));
                }
                Item::Assign {
                    variable,
                    value,
                    mask,
                    ..
                } => [variable, value, mask].into_iter().for_each(read),
                Item::Store { value, .. } => read(value),
                Item::Enter(region) if regions[region].lines.is_some() => {
                    loops.push((position, ends[region]))
                }
                Item::Enter(region) => read(regions[region].mask),
                Item::Leave(region) if regions[region].lines.is_some() => {
                    read(regions[region].mask);
                    loops.pop();
                }
                Item::Leave(_) => {}
            }
        }
        let mut deaths = vec![Vec::new(); items.len()];
        for (id, life) in lives.into_iter().enumerate() {
            life.into_iter()
                .for_each(|(_, death)| deaths[death].push(id as Id));
        }
        deaths
    }

    fn instructions(&mut self, items: &[Item]) -> Vec<Instruction> {
        let graph = self.graph;
        let mut tape = Vec::with_capacity(items.len());
        let mut starts = Vec::new();
        for (&item, dying) in items.iter().zip(self.deaths(items)) {
            match item {
                Item::Define(id) => match graph.node(id).kind {
                    Kind::Op(op) => tape.push(self.compute(op, &graph.node(id).inputs, id, &dying)),
                    Kind::Texel(plane) => tape.push(Instruction::Load {
                        plane,
                        value: self.place(id),
                    }),
                    _ => _ = self.place(id),
                },
                Item::Assign {
                    variable,
                    value,
                    mask: TRUE,
                    ..
                } => {
                    tape.push(self.compute(Op::Copy, &[value], variable, &[]));
                }
                Item::Assign {
                    variable,
                    value,
                    mask,
                    ..
                } => {
                    tape.push(self.compute(Op::Select, &[mask, value, variable], variable, &[]));
                }
                Item::Store { plane, value } => tape.push(Instruction::Store {
                    plane,
                    value: self.place(value),
                }),
                Item::Enter(region) => {
                    starts.push(tape.len());
                    tape.push(match &graph.regions[region].lines {
                        Some(lines) => Instruction::Loop {
                            lines: lines.clone(),
                        },
                        None => Instruction::Guard {
                            mask: self.place(graph.regions[region].mask),
                            end: 0,
                        },
                    });
                }
                Item::Leave(region) => {
                    let (start, length) = (starts.pop().unwrap_or(0), tape.len());
                    match &mut tape[start] {
                        Instruction::Guard { end, .. } => *end = length,
                        _ => tape.push(Instruction::Repeat {
                            mask: self.place(graph.regions[region].mask),
                            start,
                        }),
                    }
                }
            }
            dying.into_iter().for_each(|id| self.release(id));
        }
        tape
    }

    fn compute(&mut self, op: Op, inputs: &[Id], first_output: Id, dying: &[Id]) -> Instruction {
        let mut operands = Operands::default();
        for (operand, &input) in operands.inputs.iter_mut().zip(inputs) {
            *operand = self.place(input);
        }
        if let [across, others @ ..] = &operands.inputs[..inputs.len()]
            && op.has_use_for_memo()
            && across.column_mask != 0
            && others.iter().all(|other| !other.wide)
            && self.memos < MEMOS
        {
            (operands.memo, self.memos) = (Some(self.grow(memo::words(LANES))), self.memos + 1);
        }
        // A kernel reads a lane before it writes it, so an output can take over the register of a dying input.
        inputs
            .iter()
            .filter(|input| dying.contains(input))
            .for_each(|&input| self.release(input));
        for (operand, output) in operands.outputs[..op.outputs()]
            .iter_mut()
            .zip(first_output..)
        {
            *operand = self.place(output);
        }
        let source = op.source().unwrap_or_default();
        let planes = source.first as usize..(source.first + source.levels) as usize;
        let cost = if operands.outputs[0].wide {
            op.cost()
        } else {
            op.cost().div_ceil(8)
        };
        Instruction::Compute {
            kernel: op.kernel(),
            operands,
            planes,
            cost,
        }
    }
}
