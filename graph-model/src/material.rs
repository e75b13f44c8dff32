//! The materials that a graph's outputs make up.

use crate::Name;
use indexmap::IndexMap;
use std::ops::RangeInclusive;

/// Some of a graph's outputs, which are exported together as one engine material.
///
/// A graph that declares none is one material, whose maps are found by their names.
///
/// ```
/// # use texgraph_graph_model as texgraph;
/// use texgraph::Graph;
///
/// let graph = Graph::parse(r#"Graph(
///     nodes: {"n": (type: "noise/perlin")},
///     outputs: {"grain": "n"},
///     materials: {"Oak": (maps: {"roughness": "grain"})},
/// )"#)?;
/// assert_eq!(graph.materials["Oak"].maps["roughness"], "grain");
/// # Ok::<(), texgraph_graph_model::Diagnostic>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Material {
    /// The output that plays each role, such as `base_color` or `clearcoat`.
    pub maps: IndexMap<Name, Name>,
    /// The outputs that are baked with it, and play no role.
    pub others: Vec<Name>,
    /// The UDIM tiles that it covers. It has a set of maps for each, baked with the graph's input
    /// [`TILE_INPUT`](Self::TILE_INPUT) set to that tile.
    pub tiles: Vec<u32>,
}

impl Material {
    /// The input, of a graph or of a kernel, that says which tile is being baked.
    pub const TILE_INPUT: &str = "udim";
    /// The numbers of tiles: ten to a row, from the bottom left.
    pub const TILES: RangeInclusive<u32> = 1001..=2000;

    /// The names of all its outputs.
    pub fn outputs(&self) -> impl Iterator<Item = &Name> {
        self.maps.values().chain(&self.others)
    }

    /// Forgets the outputs that do not pass a test.
    #[doc(hidden)]
    pub fn retain_outputs(&mut self, is_kept: impl Fn(&Name) -> bool) {
        self.maps.retain(|_, output| is_kept(output));
        self.others.retain(is_kept);
    }
}

/// Whether a picture's path stands for a set of files, one to a tile.
pub fn is_tile_set(path: &str) -> bool {
    path.contains("<UDIM>") || path.contains("<UVTILE>")
}

/// The file that a set has for one of [`Material::TILES`].
///
/// ```
/// # use texgraph_graph_model::tile_path;
/// assert_eq!(tile_path("skin.<UDIM>.png", 1012), "skin.1012.png");
/// assert_eq!(tile_path("skin.<UVTILE>.png", 1012), "skin.u2_v2.png");
/// ```
pub fn tile_path(set: &str, tile: u32) -> String {
    let position = tile.saturating_sub(*Material::TILES.start());
    let column = position % 10 + 1;
    let row = position / 10 + 1;
    set.replace("<UDIM>", &tile.to_string())
        .replace("<UVTILE>", &format!("u{column}_v{row}"))
}
