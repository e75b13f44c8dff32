//! The trait that a native node implements.

use crate::{Algorithm, Call, Cpu, Gpu, NativeError};
use texgraph_graph_model::Kind;

/// A node that works on whole images, as a sort or a Fourier transform must and a kernel cannot.
///
/// Its results are cached, so they must depend on nothing but the [`Call`] and the input images.
///
/// ```
/// # use texgraph_native::{Call, Cpu, NativeError, NativeNode};
/// /// Turns an image half way round.
/// struct HalfTurn;
///
/// impl NativeNode for HalfTurn {
///     fn ports(&self) -> &str {
///         r#"Kernel(inputs: {"in": Any}, outputs: {"out": Any})"#
///     }
///
///     fn version(&self) -> u32 {
///         1
///     }
///
///     fn run(&self, _call: &Call, cpu: &mut Cpu) -> Result<(), NativeError> {
///         for (source, target) in cpu.input("in").into_iter().zip(cpu.output("out")) {
///             target.copy_from_slice(source);
///             target.reverse();
///         }
///         Ok(())
///     }
/// }
/// ```
pub trait NativeNode: Send + Sync {
    /// Its doc and ports, written as in a kernel's file. It needs no `body`.
    ///
    /// An input that takes only constants is read from the [`Call`]. Every other input is an image
    /// of the graph's size, and so is every output. If an input's `premultiply` holds, a `Color`
    /// arrives multiplied by its alpha, and the `Color` outputs are divided by theirs afterwards.
    fn ports(&self) -> &str;

    /// Raise this whenever the same inputs would give other texels, so that no cache serves the old
    /// ones.
    fn version(&self) -> u32;

    /// Writes the outputs on the CPU. It runs in the session's rayon pool.
    fn run(&self, call: &Call, cpu: &mut Cpu) -> Result<(), NativeError>;

    /// Adds the WGSL that writes the outputs on a GPU. With none, a GPU bake takes this step
    /// through main memory.
    fn dispatch(&self, _call: &Call, _gpu: &mut Gpu) {}

    /// Whether it reads [`Call::seed`]. If not, nodes that differ only in their seeds are computed
    /// once.
    fn reads_seed(&self) -> bool {
        false
    }

    /// Whether its one output would just be its first input, so that it need not run.
    fn changes_nothing(&self, _call: &Call) -> bool {
        false
    }

    /// The most bytes that [`run`](Self::run) takes besides its images, so that work which cannot
    /// fit is refused.
    fn scratch_bytes(&self, _call: &Call) -> u64 {
        0
    }

    /// For a node that only measures its inputs, as a histogram does: the small image that it
    /// writes instead of its outputs. The `body` of its [`ports`](Self::ports) then computes those,
    /// and fuses like any kernel.
    fn measurement(&self) -> Option<Measurement> {
        None
    }

    /// How many texels away it reads, if it can write just some rows of its outputs.
    #[doc(hidden)]
    fn reach(&self, _call: &Call) -> Option<u32> {
        None
    }

    /// The name that plans have for this work, if they have one of its own.
    #[doc(hidden)]
    fn algorithm(&self, _call: &Call) -> Option<Algorithm> {
        None
    }
}

/// The image that a measuring node writes. See [`NativeNode::measurement`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Measurement {
    /// The output that the node writes it as, and the gathered input that the `body` reads it as.
    pub name: String,
    /// What each texel holds.
    pub kind: Kind,
    /// Its width and height.
    pub size: [u32; 2],
}

impl Measurement {
    /// A measurement from its parts.
    pub fn new(name: impl Into<String>, kind: Kind, size: [u32; 2]) -> Self {
        Self {
            name: name.into(),
            kind,
            size,
        }
    }
}
