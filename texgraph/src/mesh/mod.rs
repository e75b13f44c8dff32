//! The mesh that a compilation is for, which answers every `meshmap:` that is not supplied.
//!
//! Compiling hashes the meshes' files and reads the low one. A map is a picture that is baked when a
//! pass first needs it, under a key of only what changes it. It is kept in memory and on disk, so no
//! edit of a graph casts a ray again.
//!
//! | Module | Its job |
//! |---|---|
//! | [`options`] | What the host asks for |
//! | [`source`] | The files, read and checked once for many compilations |
//! | [`survey`] | What rays find out about the meshes as a whole |
//! | [`maps`] | A map, as a picture |
//! | [`model`] | The low mesh, for previews, glTF files and hosts |
//! | [`copies`] | Faces that reuse others' texels from another tile |

mod copies;
mod maps;
mod model;
mod options;
mod source;
mod survey;

pub use model::{MeshTriangle, MeshVertex};
pub use options::{MeshOptions, Split};
pub(crate) use source::KnownMeshes;

use crate::{Compiled, Session};
use source::Source;
use std::sync::{Arc, OnceLock};
use survey::Survey;
use texgraph_graph_model::{Code, Diagnostic, Node};
use texgraph_images::Model;
use texgraph_mesh::{MAX_RAYS, Request, Tile};
use texgraph_runtime::DiskCache;

/// One set of maps of some meshes, at one size.
pub(crate) struct MeshJob {
    options: MeshOptions,
    source: Arc<Source>,
    request: Request,
    survey: Survey,
    disk_cache: Option<DiskCache>,
    model: OnceLock<Arc<Model>>,
}

impl MeshJob {
    /// The node that each output goes through, so that it too is padded beyond the islands.
    pub(crate) fn padding_node(&self) -> Node {
        let node = Node::new("mesh/pad");
        match self.request.padding {
            // A little more keeps rounding from deciding about those at just that distance.
            Some(texels) => node.with_value(
                "distance",
                (texels as f32 + 0.01) / self.request.size[0] as f32,
            ),
            None => node,
        }
    }

    /// The tile that files are named after, which is one that was asked for.
    pub(crate) fn named_tile(&self) -> Option<u32> {
        self.options.tile
    }
}

impl Session {
    /// The options for each set of maps that a mesh has, when it is split by material or by tile.
    ///
    /// ```
    /// # use texgraph::{Config, MemoryFiles, MeshOptions, Session, Split};
    /// let obj = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 0 1\n\
    ///            usemtl wood\nf 1/1 2/2 3/3\nusemtl iron\nf 3/3 2/2 1/1";
    /// let files = MemoryFiles::default();
    /// files.insert("door.obj", obj);
    /// let mut session = Session::new(Config::default().files(files));
    /// let sets = session.mesh_sets(&MeshOptions::new("door.obj"), Split::Material)?;
    /// assert_eq!(sets[1].material_name(), Some("iron"));
    /// # Ok::<(), texgraph::Diagnostic>(())
    /// ```
    pub fn mesh_sets(
        &mut self,
        options: &MeshOptions,
        split: Split,
    ) -> Result<Vec<MeshOptions>, Diagnostic> {
        let source = self.mesh_source(options)?;
        let low = &source.low;
        let whole = low.set(options.material.as_deref(), None);
        let whole = whole.map_err(|error| source.explain(&error))?;

        let mut sets = Vec::new();
        match split {
            Split::Material => {
                for (position, name) in (0..).zip(low.materials()) {
                    if whole.material.is_none_or(|own| own == position)
                        && !low.tiles(Some(position)).is_empty()
                    {
                        sets.push(options.clone().material(name));
                    }
                }
            }
            Split::Tile => {
                let numbers = low.tiles(whole.material).into_iter().filter_map(Tile::udim);
                sets.extend(numbers.map(|tile| options.clone().tile(tile)));
            }
        }
        // UVs may all lie where no tile has a number.
        if sets.is_empty() {
            sets.push(options.clone());
        }
        Ok(sets)
    }

    pub(crate) fn mesh_job(
        &mut self,
        options: &MeshOptions,
        size: [u32; 2],
        supersample: u32,
    ) -> Result<MeshJob, Diagnostic> {
        let mut request = Request::new(size.map(|side| side * supersample));
        request.rays = options.rays.unwrap_or(request.rays);
        request.padding = options
            .padding
            .map(|texels| texels.saturating_mul(supersample));
        if !(1..=MAX_RAYS).contains(&request.rays) {
            return Err(out_of_range(format!(
                "a texel casts from 1 to {MAX_RAYS} rays, not {}",
                request.rays
            )));
        }
        if let Some(reach) = options
            .reach
            .filter(|reach| !(reach.is_finite() && *reach > 0.0))
        {
            return Err(out_of_range(format!(
                "a reach is a length above 0, not {reach}"
            )));
        }
        let no_such_tile = |tile| out_of_range(format!("a tile is from 1001 to 2000, not {tile}"));
        let tile = options
            .tile
            .map(|tile| Tile::from_udim(tile).ok_or_else(|| no_such_tile(tile)));
        let tile = tile.transpose()?;

        let source = self.mesh_source(options)?;
        let set = source.low.set(options.material.as_deref(), tile);
        request.set = set.map_err(|error| source.explain(&error))?;
        let disk_cache = self.disk_cache.clone();
        let mut survey = self
            .runtime
            .install(|| source.survey(request.set, disk_cache.as_ref()))?;
        survey
            .notes
            .extend(notes_on_options(options, &source, &request));
        Ok(MeshJob {
            options: options.clone(),
            source,
            request,
            survey,
            disk_cache,
            model: OnceLock::new(),
        })
    }
}

/// What was asked for to no effect, or chosen for want of being asked for.
fn notes_on_options(options: &MeshOptions, source: &Source, request: &Request) -> Vec<String> {
    let mut notes = Vec::new();
    let steers_rays = options.reach.is_some() || options.cage.is_some() || options.matches_names;
    if options.high.is_none() && steers_rays {
        notes.push("a reach, a cage and matching by name do nothing without a high mesh".into());
    }
    let tiles = source.low.tiles(request.set.material);
    if options.tile.is_none() && tiles.len() > 1 && request.set.tile != Tile::default() {
        notes.push(format!(
            "of the {} tiles that the mesh uses, only tile {} is baked",
            tiles.len(),
            request.set.tile
        ));
    }
    if options.tile.is_some()
        && let Some(tile) = tiles.iter().find(|tile| tile.udim().is_none())
    {
        notes.push(format!(
            "the tile {tile} has no UDIM number, so its faces get no maps of their own"
        ));
    }
    notes
}

fn out_of_range(message: String) -> Diagnostic {
    Diagnostic::error(Code::OUT_OF_RANGE, message)
}

impl Compiled {
    /// What the user should know about its [mesh](crate::Options::mesh), such as that islands overlap
    /// or that rays miss. A bake's notes include these.
    pub fn mesh_notes(&self) -> &[String] {
        self.0.mesh.as_ref().map_or(&[], |job| &job.survey.notes)
    }

    /// The reach that was given, measured or taken from the cage, if there is a high mesh. The height
    /// map is 1 at this distance above the low mesh, and 0 as far below.
    pub fn mesh_reach(&self) -> Option<f32> {
        self.0.mesh.as_ref()?.survey.reach
    }
}
