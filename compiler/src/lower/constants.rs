//! Evaluates the nodes that are the same at every texel, for the flattener to fold.
//!
//! # Method
//!
//! Each node that is asked about is lowered as it will be in the real program, into a small program
//! of its own. So its kinds, its pruning and its WGSL are exactly those of its image. Each new
//! operation then becomes a pass of one texel, with the values that it reads as uniforms, and the
//! caller runs that. A pass's text holds no number, so a changed number builds no new one.

use super::{Compiler, Lowering, Memos, PictureInfo, Pictures};
use crate::Program;
use crate::op::{Action, Argument, OpId, ValueId};
use crate::wgsl::{Call, write_pass};
use std::collections::HashMap;
use texgraph_graph_model::table::Id;
use texgraph_graph_model::{
    Builtin, Code, Diagnostic, FlatGraph, FlatNode, FlatNodeId, Kind, Operand, Value, Work,
};

/// The operations that one graph may have evaluated.
const MAX_COST: u64 = 50_000_000;
/// A pass that fails may have spent a second in an endless loop, so only a few may.
const FAILURE_COST: u64 = MAX_COST / 4;

/// A fused pass of which one texel is wanted. It reads no image.
#[derive(Debug)]
#[non_exhaustive]
pub struct OneTexel {
    /// Its WGSL.
    pub shader: String,
    /// The uniform buffer at binding 0, which holds the whole image's size.
    pub uniforms: Vec<[u32; 4]>,
    /// How many channels each image that it writes has.
    pub channels: Vec<usize>,
}

/// Runs a pass, and gives the channels of each image that it writes.
pub type RunOneTexel<'a> = &'a dyn Fn(&OneTexel) -> Result<Vec<Vec<f32>>, Diagnostic>;

/// The constants that have been found in one flat graph, which may still be growing.
pub struct Constants {
    /// The nodes that have been asked about, and no others.
    program: Program,
    memos: Memos,
    /// The id that each of those nodes has in `program`.
    own_ids: HashMap<FlatNodeId, FlatNodeId>,
    /// The channels of each value that has been computed.
    values: HashMap<ValueId, Vec<f32>>,
    cost: u64,
}

impl Constants {
    /// None yet, for a graph's size and time.
    pub fn new(compiler: &mut Compiler, flat: &FlatGraph) -> Self {
        let mut program = Program::empty_for(flat);
        compiler.add_copy_functions(&mut program);
        Self {
            program,
            memos: Memos::default(),
            own_ids: HashMap::new(),
            values: HashMap::new(),
            cost: 0,
        }
    }

    /// The value of each output of a node, or `None` if it reads its place or an image.
    ///
    /// Ask about each node once, and after those that it reads.
    pub fn evaluate(
        &mut self,
        compiler: &mut Compiler,
        flat: &FlatGraph,
        id: FlatNodeId,
        run: RunOneTexel,
    ) -> Result<Option<Vec<Value>>, Diagnostic> {
        let Some(node) = self.with_own_ids(&flat[id]).filter(is_pointwise) else {
            return Ok(None);
        };
        let Some(own_id) = FlatNodeId::from_index(self.own_ids.len()) else {
            return Ok(None);
        };
        self.own_ids.insert(id, own_id);

        // Lower it. The real program will repeat any warnings.
        let first_new = self.program.ops.next_id();
        let mut lowering = Lowering {
            compiler,
            pictures: &mut NoPictures,
            readings: &HashMap::new(),
            program: &mut self.program,
            memos: &mut self.memos,
            node: own_id,
            edges: node.edges,
        };
        let slots = lowering.lower(&node);
        self.program.push_node(slots.clone());
        for found in std::mem::take(&mut self.program.diagnostics) {
            if found.diagnostic.is_error() {
                return Err(found.diagnostic);
            }
        }

        // An output's operation is not new if an equal node came first, but that may have failed.
        let new = first_new.up_to(self.program.ops.next_id());
        let outputs = slots.iter().filter_map(|slot| Some(slot.value?.op));
        for op in new.chain(outputs) {
            self.compute(op, run)?;
        }

        let constant = |value: ValueId| {
            let kind = self.program.ops[value.op].outputs[value.port as usize];
            to_value(self.values.get(&value)?, kind)
        };
        Ok(slots.iter().map(|slot| constant(slot.value?)).collect())
    }

    /// A node as it is wired in `program`, if all that it reads is there.
    fn with_own_ids(&self, node: &FlatNode) -> Option<FlatNode> {
        let mut own = node.clone();
        for input in &mut own.inputs {
            if let Operand::Output { node, .. } = input {
                *node = *self.own_ids.get(node)?;
            }
        }
        Some(own)
    }

    /// Fills in the values of an operation, unless they differ from texel to texel.
    fn compute(&mut self, id: OpId, run: RunOneTexel) -> Result<(), Diagnostic> {
        let op = &self.program.ops[id];
        let Action::Call(function) = &op.action else {
            return Ok(());
        };
        if function.reads_place || self.values.contains_key(&id.output(0)) {
            return Ok(());
        }
        let arguments = op.arguments.iter().map(|given| self.as_uniform(given));
        let Some(arguments) = arguments.collect::<Option<Vec<_>>>() else {
            return Ok(());
        };

        self.cost += u64::from(function.cost);
        if self.cost > MAX_COST {
            let message = "finding this graph's constants would take more than the limit of \
                           50,000,000 operations";
            return Err(Diagnostic::error(Code::LIMIT, message));
        }

        // Write a pass that stores every output, and run it.
        let ports: Vec<u32> = (0..op.outputs.len() as u32).collect();
        let writes: Vec<ValueId> = ports.iter().map(|&port| id.output(port)).collect();
        let call = Call {
            op: id,
            ports: &ports,
            node: None,
            function,
            arguments: &arguments,
        };
        let kind_of = |value: ValueId| op.outputs[value.port as usize];
        let mut pass = write_pass(&[call], &writes, op.size, self.program.time, &kind_of);
        let channels = op.outputs.iter().map(|kind| kind.channels().unwrap_or(1));
        let texel = OneTexel {
            shader: pass.shader,
            uniforms: pass.bands.swap_remove(0).uniforms,
            channels: channels.collect(),
        };
        let outputs = run(&texel).inspect_err(|_| self.cost += FAILURE_COST)?;
        self.values.extend(writes.into_iter().zip(outputs));
        Ok(())
    }

    /// An argument with its value filled in, unless that differs from texel to texel.
    fn as_uniform(&self, argument: &Argument) -> Option<Argument> {
        match *argument {
            Argument::Texel(value, kind) => {
                Some(Argument::channels(self.values.get(&value)?, kind))
            }
            Argument::Lane(value, lane, kind) => {
                let channel = *self.values.get(&value)?.get(usize::from(lane))?;
                Some(Argument::channels(&[channel], kind))
            }
            Argument::Uv | Argument::Image(..) | Argument::Place(_) => None,
            Argument::Numbers(..) | Argument::Seed(_) | Argument::Stops(_) => {
                Some(argument.clone())
            }
        }
    }
}

/// Whether a node reads each of its inputs only at the texel in hand, and reads no picture.
fn is_pointwise(node: &FlatNode) -> bool {
    match &node.work {
        Work::Convert(..) => true,
        Work::Primitive(primitive) => {
            let gathers = primitive.kernel.inputs.iter().any(|port| port.gather);
            matches!(primitive.builtin, None | Some(Builtin::Expr)) && !gathers
        }
        _ => false,
    }
}

fn to_value(channels: &[f32], kind: Kind) -> Option<Value> {
    match kind {
        Kind::Color => channels.try_into().ok().map(Value::Color),
        _ => Value::from_numbers(channels),
    }
}

/// No node that is evaluated asks for a picture.
struct NoPictures;

impl Pictures for NoPictures {
    fn describe(&mut self, reference: &str) -> Result<PictureInfo, Diagnostic> {
        let message = format!("`{reference}` is a picture, and so no constant");
        Err(Diagnostic::error(Code::NEEDS_CONSTANT, message))
    }
}
