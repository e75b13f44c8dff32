//! The formulas that several parts of texgraph must agree on, each defined once per language.
//!
//! A formula's Rust and its WGSL stand side by side. The WGSL comes from macros, so that `concat!`
//! can build it into a constant shader.

pub mod envelope;
mod hash;
pub mod srgb;

pub use hash::{CELL_STRIDES, EXPRESSION_SALT, Word, hash};
