//! `texgraph mesh`, and the flags that go with any mesh.

use super::{Destination, Size, parse_size};
use clap::{Args, ValueEnum};
use std::path::{Path, PathBuf};
use texgraph::{MeshOptions, Split};

#[derive(Args)]
pub(crate) struct Mesh {
    /// The unwrapped mesh: OBJ, glTF or GLB
    #[arg(value_name = "LOW")]
    pub(crate) low: PathBuf,
    /// Make only this map (repeatable) [default: all but mask, point, tangent and bitangent]
    #[arg(long, value_name = "MAP", value_parser = Self::MAPS)]
    output: Vec<String>,
    /// The maps' side, or their width and height [default: 1024]
    #[arg(long, value_name = "N|WxH", value_parser = parse_size)]
    pub(crate) size: Option<Size>,
    #[command(flatten)]
    pub(crate) destination: Destination,
    /// Bake again whenever a mesh changes
    #[arg(long)]
    pub(crate) watch: bool,
    #[command(flatten)]
    pub(crate) flags: MeshFlags,
}

impl Mesh {
    const MAPS: [&str; 13] = [
        "normal",
        "height",
        "ao",
        "bent",
        "curvature",
        "thickness",
        "position",
        "world",
        "id",
        "mask",
        "point",
        "tangent",
        "bitangent",
    ];
    /// How many of those are made when none is named.
    const USUAL_MAPS: usize = 9;

    pub(crate) fn maps(&self) -> Vec<&str> {
        if self.output.is_empty() {
            return Self::MAPS[..Self::USUAL_MAPS].into();
        }
        self.output.iter().map(String::as_str).collect()
    }
}

#[derive(Args)]
#[command(next_help_heading = "Mesh")]
#[group(requires = "low")]
pub(crate) struct MeshFlags {
    /// Measure this detailed mesh in the low one's place; it may also be PLY or STL
    #[arg(long, value_name = "HIGH")]
    high: Option<PathBuf>,
    /// How far outside and inside the low mesh to look for the high one [default: measured]
    #[arg(long, value_name = "D", allow_negative_numbers = true)]
    reach: Option<f32>,
    /// Start the rays on this inflated copy of the low mesh, in place of a reach
    #[arg(long, value_name = "MESH", conflicts_with = "reach")]
    cage: Option<PathBuf>,
    /// Have each low part look only for the high parts with its name, as lid_low for lid_high
    #[arg(long)]
    match_names: bool,
    /// The rays that a texel casts for ao, bent and thickness [default: 64]
    #[arg(long, value_name = "N")]
    rays: Option<u32>,
    /// Pad the islands by so many texels [default: everywhere]
    #[arg(long, value_name = "N")]
    padding: Option<u32>,
    /// Write a set of maps for each material, or for each UDIM tile; both may be given
    #[arg(long, value_name = "BY")]
    split: Vec<SplitBy>,
}

#[derive(Clone, Copy, ValueEnum)]
enum SplitBy {
    Material,
    Tile,
}

impl MeshFlags {
    pub(crate) fn options(&self, low: &Path) -> MeshOptions {
        let mut mesh = MeshOptions::new(low);
        if let Some(high) = &self.high {
            mesh = mesh.high(high);
        }
        if let Some(reach) = self.reach {
            mesh = mesh.reach(reach);
        }
        if let Some(cage) = &self.cage {
            mesh = mesh.cage(cage);
        }
        if self.match_names {
            mesh = mesh.match_names();
        }
        if let Some(rays) = self.rays {
            mesh = mesh.rays(rays);
        }
        if let Some(padding) = self.padding {
            mesh = mesh.padding(padding);
        }
        mesh
    }

    pub(crate) fn splits(&self) -> impl Iterator<Item = Split> {
        self.split.iter().map(|flag| match flag {
            SplitBy::Material => Split::Material,
            SplitBy::Tile => Split::Tile,
        })
    }
}
