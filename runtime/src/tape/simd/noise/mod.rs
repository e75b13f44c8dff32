//! Functions of the prelude that run as single instructions. Each gives the same bits as its WGSL.

mod lattice;
mod perlin;
mod voronoi;

use super::{Kernel, kernel, materialx};
use lattice::{column_key, hash_cell, row_key};
use texgraph_maths::hash;

pub(super) use lattice::fade;

/// A function of the prelude and the code that stands for it.
pub(crate) struct Native {
    pub name: &'static str,
    /// The number of scalars in its arguments. The kernel gets them in order.
    pub inputs: usize,
    /// The number of scalars in its result.
    pub outputs: usize,
    /// Roughly how many additions take as long.
    pub cost: u32,
    pub kernel: Kernel,
}

impl Native {
    /// Whether its kernel can share work between rows through a [memo](super::memo).
    pub(crate) fn uses_memo(&self) -> bool {
        matches!(self.name, "perlin_noise" | "expr_perlin")
    }
}

/// A new row is all that a new instruction needs: lowering finds it by name, and a test compares it
/// with the WGSL.
pub(crate) const NATIVES: &[Native] = &[
    Native {
        name: "hash",
        inputs: 1,
        outputs: 1,
        cost: 3,
        kernel: kernel!(|value| [hash(value)]),
    },
    Native {
        name: "hash_cell",
        inputs: 3,
        outputs: 1,
        cost: 6,
        kernel: kernel!(|x, y, seed| [hash_cell(column_key(x), row_key(y), seed)]),
    },
    Native {
        name: "value_noise",
        inputs: 5,
        outputs: 1,
        cost: 20,
        kernel: lattice::value_noise,
    },
    Native {
        name: "perlin_noise",
        inputs: 5,
        outputs: 1,
        cost: 25,
        kernel: perlin::noise::<perlin::Tiling, 5>,
    },
    Native {
        name: "expr_perlin",
        inputs: 2,
        outputs: 1,
        cost: 25,
        kernel: perlin::noise::<perlin::Endless, 2>,
    },
    Native {
        name: "voronoi",
        inputs: 6,
        outputs: 3,
        cost: 60,
        kernel: voronoi::nearest,
    },
    Native {
        name: "voronoi_edge",
        inputs: 8,
        outputs: 1,
        cost: 150,
        kernel: voronoi::edge,
    },
    Native {
        name: "mx_cell2",
        inputs: 2,
        outputs: 1,
        cost: 12,
        kernel: kernel!(|x, y| [materialx::cell([x, y, x.filled(0.0)], 2)]),
    },
    Native {
        name: "mx_cell3",
        inputs: 3,
        outputs: 1,
        cost: 12,
        kernel: kernel!(|x, y, z| [materialx::cell([x, y, z], 3)]),
    },
    Native {
        name: "mx_perlin2",
        inputs: 3,
        outputs: 1,
        cost: 25,
        kernel: materialx::perlin::<false, 3>,
    },
    Native {
        name: "mx_perlin3",
        inputs: 4,
        outputs: 1,
        cost: 35,
        kernel: materialx::perlin::<true, 4>,
    },
    Native {
        name: "mx_worley2",
        inputs: 3,
        outputs: 3,
        cost: 60,
        kernel: materialx::worley::<false, 3, 18>,
    },
    Native {
        name: "mx_worley3",
        inputs: 4,
        outputs: 3,
        cost: 250,
        kernel: materialx::worley::<false, 4, 81>,
    },
    Native {
        name: "mx_nearest2",
        inputs: 3,
        outputs: 3,
        cost: 60,
        kernel: materialx::worley::<true, 3, 18>,
    },
    Native {
        name: "mx_nearest3",
        inputs: 4,
        outputs: 3,
        cost: 250,
        kernel: materialx::worley::<true, 4, 81>,
    },
];
