//! The low mesh as the plain triangles that previews, glTF files and hosts take.

use super::MeshJob;
use super::copies::Originals;
use crate::Compiled;
use std::sync::Arc;
use texgraph_compiler::Key;
use texgraph_images::{Finish, Model, ModelPart, ModelVertex};
use texgraph_mesh::{Set, Triangle};

/// Less than this, in UV, is rounding: a triangle that overlaps a tile so little only touches it.
const TOUCH: f32 = 1e-5;
/// A triangle's tangents, its copy in the model, and its outline in one view.
const BYTES_PER_TRIANGLE: u64 = 400;

/// One of [`Compiled::mesh_triangles`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct MeshTriangle {
    /// They run anticlockwise as seen from the front.
    pub corners: [MeshVertex; 3],
    /// Whether it wears the maps. One of another material or tile, or with no UVs, does not.
    pub is_textured: bool,
}

/// A corner of a [`MeshTriangle`], as glTF has it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct MeshVertex {
    /// In the file's axes and units.
    pub position: [f32; 3],
    /// The shading normal, of unit length.
    pub normal: [f32; 3],
    /// MikkTSpace's. The normal crossed with it, times its fourth number, points up the maps.
    pub tangent: [f32; 4],
    /// From the maps' top left.
    pub uv: [f32; 2],
}

impl MeshJob {
    /// The low mesh, wearing this job's maps.
    pub(crate) fn model(&self) -> &Arc<Model> {
        let new_model = || Arc::new(self.new_model());
        self.model.get_or_init(new_model)
    }

    /// About the most that making and drawing the [model](Self::model) takes.
    pub(crate) fn model_bytes(&self) -> u64 {
        BYTES_PER_TRIANGLE * self.source.low.triangles().len() as u64
    }
}

impl Compiled {
    /// The low [mesh](crate::Options::mesh), for a host that draws it. It is empty if there is none,
    /// or if it cannot be used.
    ///
    /// ```
    /// # use texgraph::{Config, Graph, MemoryFiles, MeshOptions, Options, Session};
    /// let obj = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 0 1\nf 1/1 2/2 3/3";
    /// let files = MemoryFiles::default();
    /// files.insert("sail.obj", obj);
    /// let mut session = Session::new(Config::default().files(files));
    /// let options = Options::default().mesh(MeshOptions::new("sail.obj"));
    /// let triangles = session.compile(Graph::parse("Graph()")?, &options).mesh_triangles();
    /// assert_eq!(triangles[0].corners[0].uv, [0.0, 1.0]);
    /// assert_eq!(triangles[0].corners[0].tangent, [1.0, 0.0, 0.0, 1.0]);
    /// # Ok::<(), texgraph::Diagnostic>(())
    /// ```
    pub fn mesh_triangles(&self) -> Vec<MeshTriangle> {
        let Some(job) = &self.0.mesh else {
            return Vec::new();
        };
        let triangle = |face: Face| MeshTriangle {
            corners: face.corners,
            is_textured: face.finish == Finish::Textured,
        };
        job.faces().map(triangle).collect()
    }

    /// A key that changes when the [triangles](Self::mesh_triangles) may, if there are any.
    pub fn mesh_key(&self) -> Option<Key> {
        let job = self.0.mesh.as_ref()?;
        let set = format!("{:?} {:?}", job.request.set, job.named_tile());
        Some(Key::of(&[job.source.low_key.as_bytes(), set.as_bytes()]))
    }
}

/// A triangle of the low mesh, as it wears a job's maps.
struct Face {
    part: u32,
    corners: [MeshVertex; 3],
    finish: Finish,
}

impl MeshJob {
    fn new_model(&self) -> Model {
        let names = self.source.low.parts().iter();
        let mut parts: Vec<ModelPart> = names.map(ModelPart::new).collect();
        for face in self.faces() {
            let vertex =
                |own: MeshVertex| ModelVertex::new(own.position, own.normal, own.tangent, own.uv);
            parts[face.part as usize].push(face.corners.map(vertex), face.finish);
        }
        Model::new(parts)
    }

    fn faces(&self) -> impl Iterator<Item = Face> {
        let mesh = &*self.source.low;
        let set = self.request.set;
        // Where a tile is asked for, the others have maps of their own.
        let originals = match self.named_tile() {
            Some(_) => Originals::default(),
            None => Originals::of(mesh, set),
        };
        let triangles = mesh.triangles().iter().zip(mesh.tangents());
        triangles.map(move |(triangle, tangents)| {
            let tile = originals.tile_of_copy(mesh, triangle);
            let [left, bottom] = tile.unwrap_or(set.tile.corner().into());
            let corners = mesh.corners_of(triangle);
            let vertices = std::array::from_fn(|at| {
                let corner = corners[at];
                // Where UVs have collapsed there is no tangent, and glTF wants one all the same.
                let tangent = tangents[at].truncate().try_normalize();
                let tangent = tangent.unwrap_or_else(|| corner.normal.any_orthonormal_vector());
                // The tangent's sign stays when v is turned over, since glTF's green is up the image too.
                MeshVertex {
                    position: corner.position.into(),
                    normal: corner.normal.into(),
                    tangent: tangent.extend(tangents[at].w).into(),
                    uv: [corner.uv.x - left, 1.0 - (corner.uv.y - bottom)],
                }
            });
            Face {
                part: triangle.part,
                corners: vertices,
                finish: finish_of(triangle, &vertices, set),
            }
        })
    }
}

fn finish_of(triangle: &Triangle, corners: &[MeshVertex; 3], set: Set) -> Finish {
    let overlaps_along = |axis: usize| {
        let places = corners.map(|corner| corner.uv[axis]);
        places.iter().any(|&at| at < 1.0 - TOUCH) && places.iter().any(|&at| at > TOUCH)
    };
    if set.material.is_some_and(|own| own != triangle.material) {
        Finish::Foreign
    } else if set.admits(triangle) && overlaps_along(0) && overlaps_along(1) {
        Finish::Textured
    } else {
        Finish::Plain
    }
}
