//! A colour for each material.

use crate::Mesh;
use crate::projection::Point;
use glam::Vec3;
use indexmap::IndexSet;
use texgraph_maths::srgb;

/// The colours of a low and a high mesh's materials. Those of one name have one colour.
pub(crate) struct Palette<'a> {
    low: (&'a Mesh, Vec<Vec3>),
    high: Option<(&'a Mesh, Vec<Vec3>)>,
}

impl<'a> Palette<'a> {
    pub(crate) fn new(low: &'a Mesh, high: Option<&'a Mesh>) -> Self {
        // A PLY or an STL has no materials, and then the low mesh's say more.
        let high = high.filter(|mesh| mesh.materials != ["default"]);
        let mut names = IndexSet::new();
        let mut with_colours = |mesh: &'a Mesh| {
            let positions = mesh.materials.iter().map(|name| names.insert_full(name).0);
            (mesh, positions.map(colour).collect())
        };
        Self {
            low: with_colours(low),
            high: high.map(with_colours),
        }
    }

    pub(crate) fn at(&self, point: &Point) -> Vec3 {
        let ((mesh, colours), triangle) = match (&self.high, point.high_triangle) {
            (Some(high), Some(triangle)) => (high, triangle as usize),
            _ => (&self.low, point.low_triangle.index()),
        };
        colours[mesh.triangles[triangle].material as usize]
    }
}

/// The bits of a number are dealt to red, green and blue in turn, from the top of each down. So the
/// first colours are far apart, and all differ in an 8-bit sRGB file.
fn colour(position: usize) -> Vec3 {
    // Flipping the low bits keeps every colour off black, which is the background.
    let mut codes = [0x3f_u8; 3];
    for bit in 0..24 {
        codes[bit % 3] ^= (((position + 1) >> bit & 1) << (7 - bit / 3)) as u8;
    }
    Vec3::from(codes.map(|code| srgb::to_linear(f64::from(code) / 255.0) as f32))
}
