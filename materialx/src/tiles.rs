//! Pictures that are sets of UDIM tiles.
//!
//! A document that reads such a set is baked once for each tile. Its graph, and each of its
//! sub-graphs, has the input `udim`, which picks the file of each set and moves the texture
//! coordinates to that tile.
//!
//! Each member of a scope knows the sets that it depends on, and a material covers the tiles that
//! any of its sets has.

use crate::import::Import;
use crate::scope::Scope;
use crate::value::{Failure, Names, Shape, Value};
use crate::xml::Element;
use std::collections::BTreeSet;
use texgraph_graph_model::{
    self as model, Code, Diagnostic, Kind, Material, Name, Port, tile_path,
};

/// The texture coordinates of the bottom left corner of the tile `udim`.
const CORNER: &str = "(let row = floor((udim - 1000.5) / 10); vec2(udim - 1001 - 10 * row, row))";

/// Looking for this many files counts as one node towards the import's limit.
const LOOKS_PER_UNIT_OF_WORK: usize = 2;

/// A set that has at least one file.
pub(crate) struct TileSet {
    pub(crate) path: Name,
    /// In ascending order.
    pub(crate) tiles: Vec<u32>,
}

/// The position of a [`TileSet`] among those of the import.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SetId(usize);

pub(crate) type Sets = BTreeSet<SetId>;

impl Import<'_> {
    /// The set at the first place where any of its files is.
    pub(crate) fn find_set(&mut self, written: &Name) -> Option<SetId> {
        if let Some(&known) = self.set_ids.get(&written.to_path()) {
            return known;
        }
        let mut found = None;
        let search = self.search;
        for path in search.candidates(written) {
            self.spend(
                self.possible_tiles.len() / LOOKS_PER_UNIT_OF_WORK,
                path.span(),
            );
            let file_of = |tile| Name::new(tile_path(&path, tile), path.span().clone());
            let mut tiles = self.possible_tiles.clone();
            tiles.retain(|&tile| search.exists(&file_of(tile).to_path()));
            if !tiles.is_empty() {
                found = Some(SetId(self.sets.len()));
                self.sets.push(TileSet { path, tiles });
                break;
            }
        }
        self.set_ids.insert(written.to_path(), found);
        found
    }

    pub(crate) fn set(&self, id: SetId) -> &TileSet {
        &self.sets[id.0]
    }

    /// The input that says which tile is baked, if the document has any.
    pub(crate) fn tile_port(&self) -> Option<Port> {
        let mut port = Port::new(Material::TILE_INPUT, Kind::Int);
        port.default = Some(model::Value::Int(self.first_tile?.into()));
        port.doc = "The UDIM tile to bake.".into();
        Some(port)
    }
}

/// The tiles to look for: those that a `udimset` lists, or else all.
pub(crate) fn possible_tiles(root: Element) -> Vec<u32> {
    let mut listed = BTreeSet::new();
    for info in root.children_called("geominfo") {
        for property in info.children().filter(|child| child.name() == "udimset") {
            let numbers = property.text("value").split([',', ' ']);
            listed.extend(numbers.filter_map(|number| number.parse::<u32>().ok()));
        }
    }
    let is_possible = |tile: &u32| listed.is_empty() || listed.contains(tile);
    Material::TILES.filter(is_possible).collect()
}

impl Scope<'_, '_> {
    /// The plane's texture coordinates, which run from 0 to 1 over the first tile.
    pub(crate) fn plane_texcoord(&mut self, id: &Name, shape: Shape) -> Result<Value, Failure> {
        let mut code = String::from("vec2(x, 1 - y)");
        if self.import.first_tile.is_some() {
            code += &format!(" + {CORNER}");
        }
        if shape == Shape::Numbers(3) {
            code = format!("vec3({code}, 0)");
        }
        self.expression(id, &code, shape, &with_tile(id, Names::new()))
    }

    /// Reads a set with the kernel's other `inputs`. A tile that it lacks gives the `border`.
    pub(crate) fn read_set(
        &mut self,
        id: &Name,
        set: SetId,
        shape: Shape,
        mut inputs: Names,
    ) -> Result<Value, Failure> {
        self.sets_read.insert(set);
        let tiles = &self.import.set(set).tiles;
        let has_tile = membership(tiles);
        let readable_tile = format!("if {has_tile} then udim else {}", tiles[0]);

        let code = format!("texcoord - {CORNER}");
        let within =
            self.expression(id, &code, Shape::Numbers(2), &with_tile(id, inputs.clone()))?;
        inputs.insert("texcoord".into(), within);
        let texel = self.read_file(id, shape, inputs.clone())?;
        if let Some((_, reader)) = self.graph.nodes.last_mut() {
            let key = format!("={}", Material::TILE_INPUT);
            reader
                .values
                .insert(key.into(), readable_tile.as_str().into());
        }

        inputs.insert("texel".into(), texel);
        let code = format!("if {has_tile} then texel else border");
        self.expression(id, &code, shape, &with_tile(id, inputs))
    }

    /// The tiles that any of these sets has, with a warning for each set that lacks some.
    pub(crate) fn tiles_of(&mut self, sets: &Sets) -> Vec<u32> {
        let mut covered = BTreeSet::<u32>::new();
        for &set in sets {
            covered.extend(&self.import.set(set).tiles);
        }
        for &set in sets {
            let TileSet { path, tiles } = self.import.set(set);
            let lacking = covered.iter().filter(|tile| !tiles.contains(tile));
            let lacking: Vec<String> = lacking.map(u32::to_string).collect();
            if !lacking.is_empty() {
                let message = format!(
                    "`{path}` has no file for {}, so the node's default stands in there",
                    lacking.join(", ")
                );
                let warning = Diagnostic::warning(Code::MISSING_IMAGE, message);
                self.graph.faults.push(warning.at(path.span().clone()));
            }
        }
        covered.into_iter().collect()
    }
}

/// The wire from the input that says which tile is baked.
pub(crate) fn tile_source(user: &Name) -> Name {
    Name::new(format!("${}", Material::TILE_INPUT), user.span().clone())
}

fn with_tile(user: &Name, mut names: Names) -> Names {
    let tile = Value::wire(tile_source(user), 1);
    names.insert(Material::TILE_INPUT.into(), tile);
    names
}

/// An expression that is true if `udim` is one of these ascending tiles.
fn membership(tiles: &[u32]) -> String {
    let mut runs = Vec::new();
    for run in tiles.chunk_by(|tile, next| tile + 1 == *next) {
        let first = run[0];
        let last = run[run.len() - 1];
        runs.push(format!("udim >= {first} and udim <= {last}"));
    }
    runs.join(" or ")
}
