//! The compiler's own form of a graph: operations that are identified by what they compute.
//!
//! # Keys
//!
//! An operation's key is a hash of everything that decides its texels:
//!
//! - its size, and the kinds of its outputs;
//! - its action: a function's key (and the time, if the function reads it), a native call's key, a
//!   picture's contents or a constant's channels;
//! - each argument: the bits of a constant or, for a value, how it is read, which output it is, and
//!   the key of the operation that makes it.
//!
//! So a key covers all that lies upstream, and one pass in order computes every key. In
//! `noise -> levels -> tint`, an edit to `levels` changes its key and that of `tint`, and leaves
//! that of `noise` alone.
//!
//! # Invariants
//!
//! - An operation reads only operations before it, so ascending [`OpId`]s are an order to run in.
//! - Equal keys mean equal texels. Merging equal nodes and the cache both rest on this, so whatever
//!   an action or an argument gains must go into its key.
//! - Ids, names, paths and positions are in no key. Moving a node, or inlining its sub-graph, keeps
//!   its key.

use crate::lower::Stops;
use crate::wgsl::Function;
use crate::{Key, Reach};
use std::ops::Index;
use std::sync::Arc;
use texgraph_graph_model::define_ids;
use texgraph_graph_model::{FlatNodeId, Kind};
use texgraph_native::Work;

/// Roughly the operations per texel of reading an image once.
const SCAN_COST: u32 = 8;
/// Roughly the operations per texel of a native node such as the blur.
const NATIVE_COST: u32 = 48;

/// An action on some arguments, which makes an image for each of its outputs.
pub(crate) struct Op {
    pub(crate) action: Action,
    pub(crate) arguments: Vec<Argument>,
    pub(crate) size: [u32; 2],
    pub(crate) outputs: Vec<Kind>,
    pub(crate) key: Key,
    /// The first flat node that asked for it. The image of a constant output has none.
    pub(crate) node: Option<FlatNodeId>,
    /// Operations per texel, with all that lies upstream. What is reached by two ways counts twice.
    pub(crate) cost: u32,
    /// The most images that must be stored, one after another, before it can run.
    pub(crate) stage: u32,
}

define_ids! {
    /// The position of an [`Op`] in its program.
    OpId;
}

/// One output of one operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ValueId {
    pub(crate) op: OpId,
    pub(crate) port: u32,
}

impl OpId {
    pub(crate) fn output(self, port: u32) -> ValueId {
        ValueId { op: self, port }
    }
}

/// The size and the time that an operation runs at, and the flat node that it runs for.
#[derive(Clone, Copy)]
pub(crate) struct Context {
    pub(crate) size: [u32; 2],
    pub(crate) time: f32,
    pub(crate) node: Option<FlatNodeId>,
}

impl Op {
    /// Makes an operation, with its key. `earlier` holds those that it reads.
    pub(crate) fn new(
        action: Action,
        arguments: Vec<Argument>,
        outputs: Vec<Kind>,
        context: Context,
        earlier: &impl Index<OpId, Output = Op>,
    ) -> Self {
        let key = structural_key(&action, &arguments, &outputs, context, earlier);

        let mut cost = action.cost();
        let mut stage = 0;
        for argument in &arguments {
            if let Some(value) = argument.value() {
                let source = &earlier[value.op];
                cost = cost.saturating_add(source.cost);
                stage = stage.max(argument.stage_after(source));
            }
        }

        Self {
            action,
            arguments,
            size: context.size,
            outputs,
            key,
            node: context.node,
            cost,
            stage,
        }
    }

    /// The key of one output. The first output has the operation's own.
    pub(crate) fn output_key(&self, port: u32) -> Key {
        if port == 0 {
            self.key
        } else {
            Key::of(&[self.key.as_bytes(), &port.to_le_bytes()])
        }
    }

    /// The values that it reads, once for each argument that reads them.
    pub(crate) fn inputs(&self) -> impl Iterator<Item = ValueId> {
        self.arguments.iter().filter_map(Argument::value)
    }

    /// Those of them that must be stored whole before it can run.
    pub(crate) fn whole_inputs(&self) -> impl Iterator<Item = ValueId> {
        let arguments = self.arguments.iter();
        arguments
            .filter(|argument| argument.is_gathered() || self.action.is_whole_image())
            .filter_map(Argument::value)
    }
}

fn structural_key(
    action: &Action,
    arguments: &[Argument],
    outputs: &[Kind],
    context: Context,
    earlier: &impl Index<OpId, Output = Op>,
) -> Key {
    let mut bytes = Vec::with_capacity(128);
    bytes.extend(context.size.map(u32::to_le_bytes).as_flattened());
    bytes.extend(outputs.iter().map(|&kind| kind as u8));
    action.write_key(context.time, &mut bytes);
    for argument in arguments {
        argument.write_key(&mut bytes);
        if let Some(value) = argument.value() {
            bytes.extend(earlier[value.op].key.as_bytes());
            bytes.extend(value.port.to_le_bytes());
        }
    }
    Key::of(&[action.tag().as_bytes(), &bytes])
}

/// What an operation does.
pub(crate) enum Action {
    /// Runs a kernel's function at each texel. Only calls are fused.
    Call(Arc<Function>),
    /// Runs a native node, whose images are the arguments.
    Native(Box<NativeAction>),
    /// Gives its one argument mip levels.
    Pyramid,
    /// Stands for a picture that the host supplies.
    Picture { reference: Arc<str>, contents: Key },
    /// Stands for an image of one texel, for a gathered input that is given a constant.
    Constant([f32; 4]),
}

/// One call of a native node.
pub(crate) struct NativeAction {
    pub(crate) work: Work,
    /// Stands for the node, its constants and its seed.
    pub(crate) key: Key,
    /// Whether it writes a measurement, which is small, quick to make and never cached.
    pub(crate) is_measurement: bool,
}

impl Action {
    /// Whether it is a step of its own, and never part of a fused pass.
    pub(crate) fn is_whole_image(&self) -> bool {
        matches!(self, Self::Native(_) | Self::Pyramid)
    }

    /// Whether its image comes from outside the plan, so that no step computes it.
    pub(crate) fn is_supplied(&self) -> bool {
        matches!(self, Self::Picture { .. } | Self::Constant(_))
    }

    /// Whether a cache may hold its images.
    pub(crate) fn is_cacheable(&self) -> bool {
        match self {
            Self::Call(_) => true,
            Self::Native(native) => !native.is_measurement,
            Self::Pyramid | Self::Picture { .. } | Self::Constant(_) => false,
        }
    }

    /// Roughly its own operations per texel.
    pub(crate) fn cost(&self) -> u32 {
        match self {
            Self::Call(function) => function.cost,
            Self::Native(native) if native.is_measurement => SCAN_COST,
            Self::Native(_) => NATIVE_COST,
            Self::Pyramid => SCAN_COST,
            Self::Picture { .. } | Self::Constant(_) => 0,
        }
    }

    /// Keeps the keys of different variants apart.
    fn tag(&self) -> &'static str {
        match self {
            Self::Call(_) => "call",
            Self::Native(_) => "native",
            Self::Pyramid => "pyramid",
            Self::Picture { .. } => "picture",
            Self::Constant(_) => "constant",
        }
    }

    fn write_key(&self, time: f32, bytes: &mut Vec<u8>) {
        match self {
            Self::Call(function) => {
                bytes.extend(function.key.as_bytes());
                // What ignores the time keeps its key from frame to frame.
                if function.reads_time {
                    bytes.extend(time.to_le_bytes());
                }
            }
            Self::Native(native) => bytes.extend(native.key.as_bytes()),
            Self::Pyramid => {}
            Self::Picture { contents, .. } => bytes.extend(contents.as_bytes()),
            Self::Constant(channels) => bytes.extend(channels.map(f32::to_le_bytes).as_flattened()),
        }
    }
}

/// What an operation is given.
#[derive(Clone)]
pub(crate) enum Argument {
    /// The bits of an `Int`, a `Float`, a vector or a `Color`.
    Numbers([u32; 4], Kind),
    Seed(u32),
    /// A gradient or a curve.
    Stops(Arc<Stops>),
    Uv,
    /// A value at this texel, converted to a kind.
    Texel(ValueId, Kind),
    /// One channel of a value at this texel, converted to a kind.
    Lane(ValueId, u8, Kind),
    /// A value that is gathered: read at other texels. An earlier step must have stored it.
    Image(ValueId, Reach),
    /// A `Vec2` at this texel, which is no parameter: the call takes it for its `uv`.
    Place(ValueId),
}

impl Argument {
    /// A constant of an image's kind, from its channels.
    ///
    /// A single number fills every channel but a colour's alpha. Other missing channels are 1.
    pub(crate) fn channels(channels: &[f32], kind: Kind) -> Self {
        let mut words = [0; 4];
        for (lane, word) in words
            .iter_mut()
            .enumerate()
            .take(kind.channels().unwrap_or(0))
        {
            let is_alpha = lane == 3 && kind == Kind::Color;
            let channel = match channels {
                [number] if !is_alpha => *number,
                _ => channels.get(lane).copied().unwrap_or(1.0),
            };
            *word = channel.to_bits();
        }
        Self::Numbers(words, kind)
    }

    /// A constant `Int`, clamped to the 32 bits that WGSL has for it.
    pub(crate) fn int(number: i64) -> Self {
        let clamped = number.clamp(i32::MIN.into(), i32::MAX.into());
        Self::Numbers([clamped as u32, 0, 0, 0], Kind::Int)
    }

    /// The value that it reads, unless it is a constant or `uv`.
    pub(crate) fn value(&self) -> Option<ValueId> {
        match *self {
            Self::Texel(value, _) | Self::Lane(value, ..) | Self::Image(value, _) => Some(value),
            Self::Place(value) => Some(value),
            Self::Numbers(..) | Self::Seed(_) | Self::Stops(_) | Self::Uv => None,
        }
    }

    /// How far away it is read, if it is gathered.
    pub(crate) fn reach(&self) -> Option<Reach> {
        match *self {
            Self::Image(_, reach) => Some(reach),
            _ => None,
        }
    }

    pub(crate) fn is_gathered(&self) -> bool {
        matches!(self, Self::Image(..))
    }

    /// The earliest [`Op::stage`] of an operation with this argument, whose value `source` makes.
    pub(crate) fn stage_after(&self, source: &Op) -> u32 {
        source.stage + u32::from(self.is_gathered())
    }

    /// Writes a byte that tells the variants apart, and then all that it holds but its value.
    fn write_key(&self, bytes: &mut Vec<u8>) {
        match *self {
            Self::Numbers(words, kind) => {
                bytes.extend([0, kind as u8]);
                bytes.extend(words.map(u32::to_le_bytes).as_flattened());
            }
            Self::Seed(seed) => {
                bytes.push(1);
                bytes.extend(seed.to_le_bytes());
            }
            Self::Stops(ref stops) => {
                bytes.push(2);
                bytes.extend(stops.key.as_bytes());
            }
            Self::Uv => bytes.push(3),
            Self::Texel(_, kind) => bytes.extend([4, kind as u8]),
            Self::Lane(_, lane, kind) => bytes.extend([5, lane, kind as u8]),
            // A reach decides no texel.
            Self::Image(..) => bytes.push(6),
            Self::Place(_) => bytes.push(7),
        }
    }
}
