//! Compiles a flat texture graph to a plan of fused WGSL passes.
//!
//! [`Compiler::compile`] infers kinds, checks each kernel and merges equal nodes, giving a
//! [`Program`]. That depends on the graph alone. [`Program::plan`] then prunes, orders and fuses
//! what some outputs need, given what is stored, into a [`TexturePlan`].
//!
//! To read the source, follow the data:
//!
//! | Module | Its job |
//! |---|---|
//! | `lower` | Flat nodes to operations |
//! | `op`, `key` | Operations, and the keys that identify them |
//! | `wgsl` | A kernel to a checked function, and functions to a pass |
//! | `meaning`, `picture_uses` | Which values and pictures are colour, and which are data |
//! | `formula` | What is computed from a program's images after it is compiled, as a preset's files are |
//! | `planner` | Ordering, the frontier of an edit, fusion, and resources |
//! | `estimate` | Roughly how much work each node is |
//! | `plan`, `uniforms` | The result, as plain data, and where it holds the graph's inputs |

mod estimate;
mod formula;
mod key;
mod lone_step;
mod lower;
mod meaning;
mod op;
mod picture_uses;
mod plan;
mod planner;
mod program;
mod reach;
#[doc(hidden)]
pub mod stack;
mod uniforms;
mod validate;
mod wgsl;

pub use formula::Formula;
pub use key::Key;
#[doc(hidden)]
pub use lone_step::{lone_native_step, lone_pyramid_step};
pub use lower::{
    Average, Compiler, Constants, Drawing, Drawn, Growing, INPUT, MESH_MAP, OneTexel, PictureInfo,
    Pictures, Placement, RunOneTexel, Variable, curve_at, diagnostic_of, is_built_in_name,
    is_reference,
};
pub use meaning::{Alpha, Intent, Meaning};
pub use picture_uses::Purpose;
pub use plan::{
    Contents, Dispatch, NodeLines, Parameter, PictureNeed, PlanOutput, Resource, Step, TexturePlan,
    Uniform, Write,
};
pub use planner::{Fusion, History, NoHistory};
pub use program::Program;
pub use reach::Reach;
pub use texgraph_native::{Algorithm, Binding, Shape};

pub use wgsl::{PRELUDE, wgsl_names};
