//! Which of a mesh's triangles share one set of maps.

use crate::{ErrorKind, Mesh, MeshError, Triangle};
use glam::Vec2;
use std::collections::BTreeSet;
use std::fmt;

/// One unit square of UV space. They are ordered as UDIM numbers are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tile {
    row: i32,
    column: i32,
}

impl Tile {
    /// The tile with a UDIM number from 1001 to 2000.
    pub fn from_udim(udim: u32) -> Option<Self> {
        let position = udim.checked_sub(1001).filter(|&position| position < 1000)? as i32;
        Some(Self {
            row: position / 10,
            column: position % 10,
        })
    }

    /// Its UDIM number, unless it lies where there are none.
    pub fn udim(self) -> Option<u32> {
        let has_number = (0..10).contains(&self.column) && (0..100).contains(&self.row);
        has_number.then(|| (1001 + 10 * self.row + self.column) as u32)
    }

    /// The UV of its bottom left corner.
    pub fn corner(self) -> Vec2 {
        Vec2::new(self.column as f32, self.row as f32)
    }

    fn at(uv: Vec2) -> Self {
        Self {
            row: uv.y.floor() as i32,
            column: uv.x.floor() as i32,
        }
    }

    /// The numbered tiles whose centres lie in a triangle or on its border.
    fn centred_within([a, b, c]: [Vec2; 3]) -> impl Iterator<Item = Self> {
        let first = Self::at(a.min(b).min(c));
        let last = Self::at(a.max(b).max(c));
        let rows = first.row.max(0)..=last.row.min(99);
        let columns = first.column.max(0)..=last.column.min(9);
        let tiles =
            rows.flat_map(move |row| columns.clone().map(move |column| Self { row, column }));
        tiles.filter(move |tile| {
            let centre = tile.corner() + 0.5;
            let sides =
                [(a, b), (b, c), (c, a)].map(|(from, to)| (to - from).perp_dot(centre - from));
            sides.iter().all(|&side| side >= 0.0) || sides.iter().all(|&side| side <= 0.0)
        })
    }
}

impl fmt::Display for Tile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.udim() {
            Some(udim) => udim.fmt(f),
            None => write!(f, "at UV ({}, {})", self.column, self.row),
        }
    }
}

/// The triangles that share one set of maps. All others only occlude.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Set {
    /// A position in [`Mesh::materials`], or all of them.
    pub material: Option<u32>,
    /// The tile that the maps show.
    pub tile: Tile,
}

impl Set {
    /// Whether a triangle has UVs and the set's material. It may still lie outside the tile.
    pub fn admits(&self, triangle: &Triangle) -> bool {
        triangle.has_uvs && self.material.is_none_or(|own| own == triangle.material)
    }
}

impl Mesh {
    /// The tiles that one material uses, or any, in order. A triangle uses the tile that holds its
    /// centre, and each numbered tile whose centre it holds, but none that it merely spills into.
    pub fn tiles(&self, material: Option<u32>) -> Vec<Tile> {
        let set = Set {
            material,
            ..Set::default()
        };
        let mut tiles = BTreeSet::new();
        for triangle in self
            .triangles
            .iter()
            .filter(|triangle| set.admits(triangle))
        {
            let [a, b, c] = self.corners_of(triangle).map(|corner| corner.uv);
            tiles.insert(Tile::at((a + b + c) / 3.0));
            tiles.extend(Tile::centred_within([a, b, c]));
        }
        tiles.into_iter().collect()
    }

    /// The set of one material or of all, on one tile. By default that is 1001 if it is used, and else
    /// the first that is.
    pub fn set(&self, material: Option<&str>, tile: Option<Tile>) -> Result<Set, MeshError> {
        let position = material.map(|name| self.find_material(name)).transpose()?;
        let tiles = self.tiles(position);
        let subject = material.map_or("it".into(), |name| format!("its material `{name}`"));
        let Some(&first) = tiles.first() else {
            let error = MeshError::new(ErrorKind::NoUvs, format!("{subject} has no UVs"));
            return Err(error.with_help("unwrap it, and export it with its UVs"));
        };

        let is_used = tiles.contains(&tile.unwrap_or_default());
        if let Some(tile) = tile.filter(|_| !is_used) {
            let used: Vec<String> = tiles.iter().take(20).map(Tile::to_string).collect();
            let error = MeshError::invalid(format!("{subject} has nothing on tile {tile}"));
            return Err(error.with_help(format!("choose from {}", used.join(", "))));
        }
        Ok(Set {
            material: position,
            tile: if is_used {
                tile.unwrap_or_default()
            } else {
                first
            },
        })
    }

    fn find_material(&self, name: &str) -> Result<u32, MeshError> {
        let position = self.materials.iter().position(|own| own == name);
        position.map(|position| position as u32).ok_or_else(|| {
            let known = &self.materials[..self.materials.len().min(20)];
            MeshError::invalid(format!("it has no material `{name}`"))
                .with_help(format!("choose from {}", known.join(", ")))
        })
    }
}
