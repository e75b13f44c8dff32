//! Which meshes a graph's mesh maps are baked from, and how.

use std::path::{Path, PathBuf};

/// The meshes for [`Options::mesh`](crate::Options::mesh). They are read through the session's files,
/// as OBJ, glTF, GLB, PLY or STL.
///
/// ```
/// use texgraph::{MeshOptions, Options};
///
/// let crate_mesh = MeshOptions::new("crate.glb").high("crate_high.ply").rays(256);
/// let options = Options::default().mesh(crate_mesh);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct MeshOptions {
    pub(crate) low: PathBuf,
    pub(crate) high: Option<PathBuf>,
    pub(crate) cage: Option<PathBuf>,
    pub(crate) reach: Option<f32>,
    pub(crate) matches_names: bool,
    pub(crate) rays: Option<u32>,
    pub(crate) padding: Option<u32>,
    pub(crate) material: Option<String>,
    pub(crate) tile: Option<u32>,
}

impl MeshOptions {
    /// The mesh whose UVs the maps follow.
    pub fn new(low: impl Into<PathBuf>) -> Self {
        Self {
            low: low.into(),
            high: None,
            cage: None,
            reach: None,
            matches_names: false,
            rays: None,
            padding: None,
            material: None,
            tile: None,
        }
    }

    /// Measures this detailed mesh in the low one's place.
    pub fn high(mut self, path: impl Into<PathBuf>) -> Self {
        self.high = Some(path.into());
        self
    }

    /// Looks for the high mesh this far outside and inside the low one, in the files' units. By default
    /// it is measured from the two.
    pub fn reach(mut self, distance: f32) -> Self {
        self.reach = Some(distance);
        self
    }

    /// Starts the rays on this copy of the low mesh, whose vertices are moved outwards, in place of a reach.
    pub fn cage(mut self, path: impl Into<PathBuf>) -> Self {
        self.cage = Some(path.into());
        self
    }

    /// Has each low part look only for the high parts with its name, as `lid_low` for `lid_high`.
    pub fn match_names(mut self) -> Self {
        self.matches_names = true;
        self
    }

    /// Casts so many rays from each texel for `ao`, `bent` and `thickness`. The default is 64.
    pub fn rays(mut self, count: u32) -> Self {
        self.rays = Some(count);
        self
    }

    /// Pads the maps and the outputs only so many texels beyond the islands, and not everywhere.
    pub fn padding(mut self, texels: u32) -> Self {
        self.padding = Some(texels);
        self
    }

    /// Bakes only the faces of this material. The others still occlude.
    pub fn material(mut self, name: impl Into<String>) -> Self {
        self.material = Some(name.into());
        self
    }

    /// Bakes this UDIM tile, whose number then ends the files' names.
    pub fn tile(mut self, tile: u32) -> Self {
        self.tile = Some(tile);
        self
    }

    /// The low mesh's file.
    pub fn low_file(&self) -> &Path {
        &self.low
    }

    /// The [high](Self::high) mesh's file, if there is one.
    pub fn high_file(&self) -> Option<&Path> {
        self.high.as_deref()
    }

    /// The [material](Self::material), if one is chosen.
    pub fn material_name(&self) -> Option<&str> {
        self.material.as_deref()
    }
}

/// What each set of maps is for, in [`BakeSet::split`](crate::BakeSet::split) and
/// [`Session::mesh_sets`](crate::Session::mesh_sets).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Split {
    /// One material.
    Material,
    /// One UDIM tile.
    Tile,
}
