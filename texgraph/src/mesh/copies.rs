//! Finds the faces that reuse others' texels from a whole tile away.
//!
//! Artists move mirrored and stacked islands off the tile, so that only one of each is baked. A face
//! is such a copy if, moved back by whole tiles, its centre is that of a face of its material.

use std::collections::HashSet;
use texgraph_mesh::{Mesh, Set, Triangle};

/// Centres are the same if they lie in neighbouring cells of a grid with this many a side.
const CELLS: f32 = 16_384.0;

/// The material and the cell of each face on a set's tile.
#[derive(Default)]
pub(super) struct Originals(HashSet<(u32, [i32; 2])>);

impl Originals {
    pub(super) fn of(mesh: &Mesh, set: Set) -> Self {
        let mut originals = HashSet::new();
        for triangle in mesh.triangles().iter().filter(|own| set.admits(own)) {
            let (tile, cell) = locate(mesh, triangle);
            if tile == set.tile.corner().to_array() {
                originals.insert((triangle.material, cell));
            }
        }
        Self(originals)
    }

    /// The corner of the tile that a face lies on, if it is one of them or a copy of one.
    pub(super) fn tile_of_copy(&self, mesh: &Mesh, triangle: &Triangle) -> Option<[f32; 2]> {
        let (tile, [column, row]) = locate(mesh, triangle);
        let mut around = (0..9).map(|near| [column + near % 3 - 1, row + near / 3 - 1]);
        let is_copy = around.any(|cell| self.0.contains(&(triangle.material, cell)));
        is_copy.then_some(tile)
    }
}

/// The corner of the tile that holds a face's centre, and its cell there.
fn locate(mesh: &Mesh, triangle: &Triangle) -> ([f32; 2], [i32; 2]) {
    let [a, b, c] = mesh.corners_of(triangle).map(|corner| corner.uv);
    let centre = (a + b + c) / 3.0;
    let tile = centre.floor();
    (tile.into(), ((centre - tile) * CELLS).as_ivec2().into())
}
