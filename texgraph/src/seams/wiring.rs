//! What the search needs to know about the flat graph, before any texel is computed.

use crate::Compiled;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use texgraph_graph_model::{
    Builtin, FlatGraph, FlatNode, FlatNodeId, Kind, Name, Operand, Port, Primitive, Work,
};

/// One output of a flat node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Wire {
    pub(super) node: FlatNodeId,
    pub(super) port: u32,
}

impl Wire {
    pub(super) fn of(operand: &Operand) -> Option<Self> {
        match *operand {
            Operand::Output { node, port } => Some(Self { node, port }),
            _ => None,
        }
    }

    pub(super) fn operand(self) -> Operand {
        let Self { node, port } = self;
        Operand::Output { node, port }
    }
}

pub(super) struct Wiring<'a> {
    pub(super) compiled: &'a Compiled,
    pub(super) flat: &'a FlatGraph,
    /// What each output that was asked for is, if it is a node's and can be made.
    pub(super) outputs: Vec<Option<Wire>>,
    /// The nodes that those need, each with its outputs that are read.
    needed: BTreeMap<FlatNodeId, BTreeSet<u32>>,
    /// The nodes in those rounds of a long repeat that are taken to be like the others.
    passed_over: HashSet<FlatNodeId>,
    /// The places within a brick, a cell or a stamp, and those that are worked out from them.
    places_in_cells: HashSet<Wire>,
}

impl<'a> Wiring<'a> {
    pub(super) fn new(compiled: &'a Compiled) -> Self {
        let flat = &compiled.0.flattened.graph;
        let program = &compiled.0.program;
        let can_be_made = |operand: &&Operand| program.key(operand).is_some();
        let operands = compiled.outputs().iter().map(|name| &flat.outputs[name]);
        let is_needed = program.needed(flat, operands.clone().filter(can_be_made));

        let readers = flat.iter().filter(|(id, _)| is_needed[id.index()]);
        let read = readers.flat_map(|(_, node)| &node.inputs);
        let mut needed: BTreeMap<FlatNodeId, BTreeSet<u32>> = BTreeMap::new();
        for wire in read.chain(operands.clone()).filter_map(Wire::of) {
            if is_needed[wire.node.index()] {
                needed.entry(wire.node).or_default().insert(wire.port);
            }
        }

        let output = |operand| Wire::of(Some(operand).filter(can_be_made)?);
        let mut wiring = Self {
            compiled,
            flat,
            outputs: operands.map(output).collect(),
            passed_over: later_rounds(compiled, needed.keys().copied()),
            needed,
            places_in_cells: HashSet::new(),
        };
        let wires: Vec<Wire> = wiring.nodes().flat_map(|id| wiring.wires(id)).collect();
        for wire in wires {
            if wiring.is_place_in_cell(wire) {
                wiring.places_in_cells.insert(wire);
            }
        }
        wiring
    }

    /// The nodes that the outputs need, each after those that it reads.
    pub(super) fn nodes(&self) -> impl Iterator<Item = FlatNodeId> {
        self.needed.keys().copied()
    }

    /// Those of a node's outputs that are read.
    pub(super) fn wires(&self, node: FlatNodeId) -> impl Iterator<Item = Wire> {
        let ports = self.needed.get(&node).into_iter().flatten();
        ports.map(move |&port| Wire { node, port })
    }

    /// Whether a node's images are looked at. An output's always are.
    pub(super) fn is_examined(&self, node: FlatNodeId) -> bool {
        let is_output = || self.outputs.iter().flatten().any(|wire| wire.node == node);
        !self.passed_over.contains(&node) || is_output()
    }

    pub(super) fn is_vec2(&self, wire: Wire) -> bool {
        self.compiled.0.program.kind(&wire.operand()) == Some(Kind::Vec2)
    }

    /// Whether a node reads other texels of its inputs than the one in hand.
    pub(super) fn gathers(&self, node: FlatNodeId) -> bool {
        primitive(&self.flat[node]).is_some_and(|primitive| {
            let is_gathered = |port: &Port| port.gather && port.kind != Kind::Text;
            primitive.builtin == Some(Builtin::Native)
                || primitive.kernel.inputs.iter().any(is_gathered)
        })
    }

    /// A native node, such as a blur, spreads what it reads and is taken to leave it in its place.
    pub(super) fn may_move_texels(&self, node: FlatNodeId) -> bool {
        let is_kernel = primitive(&self.flat[node]).is_some_and(|one| one.builtin.is_none());
        is_kernel && self.gathers(node)
    }

    pub(super) fn is_upstream(&self, earlier: FlatNodeId, later: FlatNodeId) -> bool {
        let program = &self.compiled.0.program;
        program.needed(self.flat, &self.flat[later].inputs)[earlier.index()]
    }

    /// Whether a node draws the whole of this input in each of its cells. The input's border is then
    /// the outline of a stamp, which is meant.
    pub(super) fn is_stamp(&self, node: FlatNodeId, input: usize) -> bool {
        let node = &self.flat[node];
        let Some(primitive) = primitive(node) else {
            return false;
        };
        let Some(port) = primitive
            .kernel
            .inputs
            .get(input)
            .filter(|port| port.gather)
        else {
            return false;
        };
        // A compound's own kernels have names of their own, so it is their file that tells.
        let source = port.name.span().source();
        let scatters = source.is_some_and(|source| source.path().starts_with("<shipped>/place"));
        scatters || (port.kind != Kind::Vec2 && self.reads_place_in_cell(node))
    }

    fn reads_place_in_cell(&self, node: &FlatNode) -> bool {
        let mut inputs = node.inputs.iter().filter_map(Wire::of);
        inputs.any(|input| self.places_in_cells.contains(&input))
    }

    /// The shipped patterns all call that output `uv`, and none has it first.
    fn is_place_in_cell(&self, wire: Wire) -> bool {
        let node = &self.flat[wire.node];
        let is_own = primitive(node).is_some_and(|primitive| {
            let output = primitive.kernel.outputs.get(wire.port as usize);
            primitive.shipped && wire.port > 0 && output.is_some_and(|port| port.name == "uv")
        });
        is_own || (self.is_vec2(wire) && self.reads_place_in_cell(node))
    }
}

/// Of the flat nodes that one written node has made, all but the first few and then the 8th, the
/// 16th and so on.
fn later_rounds(
    compiled: &Compiled,
    nodes: impl Iterator<Item = FlatNodeId>,
) -> HashSet<FlatNodeId> {
    const FIRST_FEW: usize = 4;
    let mut counts: HashMap<Vec<Name>, usize> = HashMap::new();
    let mut later = HashSet::new();
    for node in nodes {
        let path = compiled.path_of(node.index());
        let is_written = !path.is_empty() && primitive(&compiled.0.flattened.graph[node]).is_some();
        if is_written {
            let count = counts.entry(path).or_default();
            *count += 1;
            if *count > FIRST_FEW && !count.is_power_of_two() {
                later.insert(node);
            }
        }
    }
    later
}

pub(super) fn primitive(node: &FlatNode) -> Option<&Primitive> {
    match &node.work {
        Work::Primitive(primitive) => Some(primitive),
        _ => None,
    }
}
