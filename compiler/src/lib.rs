//! Compiles a flat texture graph to a plan of fused WGSL passes.
//!
//! [`Compiler::compile`] infers kinds, checks each kernel and merges equal nodes, giving a [`Program`]. That depends
//! on the graph alone. [`Program::plan`] then prunes, orders and fuses what some outputs need, given what is stored.

mod key;
mod lone_step;
mod lower;
mod meaning;
mod op;
mod picture_uses;
mod plan;
mod planner;
mod program;
mod wgsl;

pub use key::Key;
#[doc(hidden)]
pub use lone_step::{lone_native_step, lone_pyramid_step};
pub use lower::{Compiler, INPUT, MESH_MAP, PictureInfo, Pictures, curve_at, is_reference};
pub use meaning::{Alpha, Intent, Meaning};
pub use picture_uses::Purpose;
pub use plan::{
    Contents, Dispatch, NodeLines, Parameter, PictureNeed, PlanOutput, Resource, Step, TexturePlan,
    Write,
};
pub use planner::{Fusion, History, NoHistory};
pub use program::Program;
pub use texgraph_native::{Algorithm, Binding, Shape};

pub use wgsl::PRELUDE;
