//! Whole-image nodes written in Rust: the [`NativeNode`] trait, and the nodes that come with
//! texgraph.
//!
//! The compiler asks a node for its ports and its dispatches, and the runtime calls its CPU
//! function. Neither knows any node by name.

mod call;
mod cpu;
mod gpu;
mod node;
mod nodes;
mod pages;
mod plan;
pub mod pyramid;
mod tiles;
mod work;

pub use call::{Call, CallInput};
pub use cpu::{Cpu, NativeError, PartOfImage, PlanePool};
pub use gpu::{Dispatcher, Gpu};
pub use node::{Measurement, NativeNode};
pub use nodes::{shipped, shipped_names};
pub use pages::zeroed;
pub use plan::{Algorithm, Binding, Shape};
pub use work::{NativeCode, Work, read_ports};
