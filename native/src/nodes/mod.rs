//! The native nodes that come with texgraph. Each has its ports, its CPU code and its dispatches in
//! one module.
//!
//! On the CPU, results are the same to the bit for any number of threads and any instruction set:
//! each value is summed in one fixed order, with no fused multiply-add and no platform maths
//! library.
//!
//! On a GPU, every dispatch stays within WebGPU's default limits up to 4096². Up to 16384², no
//! invocation runs more than 65,535 loop iterations, after which lavapipe silently leaves its
//! loops. Numbers are uniforms, so shaders differ only in the format that they write.

mod blur;
mod distance;
mod extremes;
mod histogram;
mod regions;

use crate::NativeNode;
use std::sync::Arc;

/// A texel is inside a mask if it is above this. The nodes' WGSL has the same number.
const MASK_THRESHOLD: f32 = 0.5;

/// The axes, as positions in a size or a pair of coordinates.
const X: usize = 0;
const Y: usize = 1;

type Constructor = fn() -> Arc<dyn NativeNode>;

const NODES: &[(&str, Constructor)] = &[
    ("color/auto_levels", || Arc::new(extremes::AutoLevels)),
    ("color/equalize", || {
        Arc::new(histogram::Histogram::Equalize)
    }),
    ("color/match", || Arc::new(histogram::Histogram::Match)),
    ("filter/blur", || Arc::new(blur::Blur)),
    ("region/distance", || Arc::new(distance::Distance)),
    ("region/flood_fill", || Arc::new(regions::FloodFill)),
    ("region/nearest", || Arc::new(distance::Nearest)),
];

/// The shipped native node of this type.
pub fn shipped(name: &str) -> Option<Arc<dyn NativeNode>> {
    NODES
        .iter()
        .find(|(own, _)| *own == name)
        .map(|(_, construct)| construct())
}

/// The types of the shipped native nodes.
pub fn shipped_names() -> impl Iterator<Item = &'static str> {
    NODES.iter().map(|(name, _)| *name)
}
