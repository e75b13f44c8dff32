//! The compiler's own form of a graph: operations that are identified by what they compute.

use crate::Key;
use crate::lower::Stops;
use crate::wgsl::Function;
use std::sync::Arc;
use texgraph_graph_model::Kind;
use texgraph_native::Work;

/// Roughly the operations per texel of reading an image once, and of a native node such as the blur.
const SCAN_COST: u32 = 8;
const NATIVE_COST: u32 = 48;

/// One output of one operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ValueId {
    pub(crate) op: u32,
    pub(crate) port: u32,
}

/// An operation reads only operations before it.
pub(crate) struct Op {
    pub(crate) action: Action,
    pub(crate) arguments: Vec<Argument>,
    pub(crate) size: [u32; 2],
    pub(crate) outputs: Vec<Kind>,
    pub(crate) key: Key,
    /// The first flat node that asked for it.
    pub(crate) node: usize,
    /// Operations per texel, with all that lies upstream. What is reached by two ways counts twice.
    pub(crate) cost: u32,
    /// The most stored images that lie in a row upstream of it.
    pub(crate) stage: u32,
}

pub(crate) enum Action {
    Call(Arc<Function>),
    /// Its arguments are the node's images.
    Native(Box<NativeAction>),
    /// Its one argument, with mip levels.
    Pyramid,
    Picture {
        reference: Arc<str>,
        contents: Key,
    },
    /// An image of one texel, for a gathered input that is given a constant.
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
}

#[derive(Clone)]
pub(crate) enum Argument {
    /// The bits of an `Int`, a `Float`, a vector or a `Color`.
    Numbers([u32; 4], Kind),
    Seed(u32),
    Stops(Arc<Stops>),
    Uv,
    /// A value at this texel, converted to a kind.
    Texel(ValueId, Kind),
    /// One channel of a value at this texel, converted to a kind.
    Lane(ValueId, u8, Kind),
    /// A value as a whole image.
    Image(ValueId),
}

impl Argument {
    /// A constant of an image's kind, from its channels. A single number fills them.
    pub(crate) fn channels(channels: &[f32], kind: Kind) -> Self {
        let filler = if let [number] = channels {
            *number
        } else {
            1.0
        };
        let channel = |lane| match channels.get(lane) {
            _ if Some(lane) >= kind.channels() => 0.0,
            Some(&channel) => channel,
            None if lane == 3 && kind == Kind::Color => 1.0,
            None => filler,
        };
        Self::Numbers(std::array::from_fn(|lane| channel(lane).to_bits()), kind)
    }

    pub(crate) fn value(&self) -> Option<ValueId> {
        match *self {
            Self::Texel(value, _) | Self::Lane(value, ..) | Self::Image(value) => Some(value),
            _ => None,
        }
    }
}

impl Op {
    /// Makes an operation of the size that it works at. `earlier` finds those that it reads.
    pub(crate) fn new<'a>(
        action: Action,
        arguments: Vec<Argument>,
        outputs: Vec<Kind>,
        place: Place,
        earlier: impl Fn(u32) -> &'a Op,
    ) -> Self {
        let mut bytes = Vec::with_capacity(128);
        bytes.extend(place.size.map(u32::to_le_bytes).as_flattened());
        bytes.extend(outputs.iter().map(|&kind| kind as u8));
        let (tag, mut cost) = match &action {
            Action::Call(function) => {
                bytes.extend(function.key.as_bytes());
                bytes.extend(
                    function
                        .reads_time
                        .then_some(place.time.to_le_bytes())
                        .into_iter()
                        .flatten(),
                );
                ("call", function.cost)
            }
            Action::Native(native) => {
                bytes.extend(native.key.as_bytes());
                (
                    "native",
                    if native.is_measurement {
                        SCAN_COST
                    } else {
                        NATIVE_COST
                    },
                )
            }
            Action::Pyramid => ("pyramid", SCAN_COST),
            Action::Picture { contents, .. } => {
                bytes.extend(contents.as_bytes());
                ("picture", 0)
            }
            Action::Constant(channels) => {
                bytes.extend(channels.map(f32::to_le_bytes).as_flattened());
                ("constant", 0)
            }
        };
        let mut stage = 0;
        for argument in &arguments {
            match *argument {
                Argument::Numbers(words, kind) => bytes.extend(
                    [0, kind as u8]
                        .iter()
                        .chain(words.map(u32::to_le_bytes).as_flattened()),
                ),
                Argument::Seed(seed) => bytes.extend([1].into_iter().chain(seed.to_le_bytes())),
                Argument::Stops(ref stops) => bytes.extend([2].iter().chain(stops.key.as_bytes())),
                Argument::Uv => bytes.push(3),
                Argument::Texel(_, kind) => bytes.extend([4, kind as u8]),
                Argument::Lane(_, lane, kind) => bytes.extend([5, lane, kind as u8]),
                Argument::Image(_) => bytes.push(6),
            }
            if let Some(value) = argument.value() {
                let source = earlier(value.op);
                bytes.extend(
                    source
                        .key
                        .as_bytes()
                        .iter()
                        .chain(&value.port.to_le_bytes()),
                );
                cost = cost.saturating_add(source.cost);
                stage = stage.max(source.stage + u32::from(matches!(argument, Argument::Image(_))));
            }
        }
        let key = Key::of(&[tag.as_bytes(), &bytes]);
        Self {
            action,
            arguments,
            size: place.size,
            outputs,
            key,
            node: place.node,
            cost,
            stage,
        }
    }

    pub(crate) fn output_key(&self, port: u32) -> Key {
        if port == 0 {
            self.key
        } else {
            Key::of(&[self.key.as_bytes(), &port.to_le_bytes()])
        }
    }

    pub(crate) fn inputs(&self) -> impl Iterator<Item = ValueId> {
        self.arguments.iter().filter_map(Argument::value)
    }
}

/// Where and when an operation runs, and for whom.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub(crate) size: [u32; 2],
    pub(crate) time: f32,
    pub(crate) node: usize,
}
