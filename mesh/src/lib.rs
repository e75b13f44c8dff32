//! Bakes maps from meshes: normals, occlusion, curvature and more. It knows nothing of graphs or of
//! image files.
//!
//! | Stage | Module |
//! |---|---|
//! | A file's bytes become a [`Mesh`] | `read` |
//! | Each texel is given a triangle of the low mesh | `coverage` |
//! | A ray carries that point to the high mesh, if there is one | `projection`, `tracer`, `tree` |
//! | A [`Map`] is measured there, at several points where the texel holds an edge | `sampling`, `maps` |
//! | Noise is filtered, and the islands are padded | `denoise`, `padding` |
//!
//! A texel depends only on the meshes, the settings and its own place, so a map has the same bits
//! for any number of threads.
//!
//! ```
//! use std::sync::Arc;
//! use texgraph_mesh::{Baker, Map, Mesh, Meshes, Request, Watcher};
//!
//! let floor = b"v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 0 1\nf 1/1 2/2 3/3";
//! let low = Mesh::read(floor, "floor.obj", &mut |_| Err("it refers to no other file".into()))?;
//! let baker = Baker::new(Meshes::new(Arc::new(low)))?;
//! let planes = baker.bake(Map::World, &Request::new([8, 8]), &Watcher::NONE)?;
//! assert_eq!([planes[0][0], planes[1][0], planes[2][0]], [0.5, 0.5, 1.0]);
//! # Ok::<(), texgraph_mesh::MeshError>(())
//! ```

mod baker;
mod cage;
mod coverage;
mod denoise;
mod error;
mod maps;
mod mesh;
mod padding;
mod parts;
mod projection;
mod read;
mod sampling;
mod sets;
mod tracer;
mod tree;
mod unwrapping;

pub use baker::{Baker, MAX_RAYS, Meshes, Request, Watcher};
pub use error::{ErrorKind, MeshError};
pub use maps::Map;
pub use mesh::{Corner, Mesh, Triangle};
pub use read::{MAX_TRIANGLES, ReadBeside};
pub use sets::{Set, Tile};
