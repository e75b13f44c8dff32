//! What follows from a mesh's UVs: its islands, and its tangents.

use crate::Mesh;
use bevy_mikktspace::{Geometry, TangentSpace};
use glam::Vec4;
use petgraph::unionfind::UnionFind;
use std::collections::HashMap;

impl Mesh {
    /// For each triangle, a number that those share which are joined both in space and in the texture.
    pub(crate) fn islands(&self) -> Vec<u32> {
        let mut islands = UnionFind::new(self.triangles.len());
        let mut first_users = HashMap::new();
        for (index, triangle) in (0_u32..)
            .zip(&self.triangles)
            .filter(|(_, own)| own.has_uvs)
        {
            for corner in self.corners_of(triangle) {
                let [x, y, z] = corner.position.into();
                // Adding 0 makes -0 the same as 0.
                let vertex =
                    [x, y, z, corner.uv.x, corner.uv.y].map(|number| (number + 0.0).to_bits());
                islands.union(index, *first_users.entry(vertex).or_insert(index));
            }
        }
        islands.into_labeling()
    }

    /// MikkTSpace's tangent at each corner of each triangle. Its fourth number is the sign that makes
    /// the cross product of the normal and the tangent point up the texture.
    pub fn tangents(&self) -> Vec<[Vec4; 3]> {
        let mut job = Tangents {
            mesh: self,
            found: vec![[Vec4::new(1.0, 0.0, 0.0, 1.0); 3]; self.triangles.len()],
        };
        // It has no way to fail.
        _ = bevy_mikktspace::generate_tangents(&mut job);
        job.found
    }
}

struct Tangents<'a> {
    mesh: &'a Mesh,
    found: Vec<[Vec4; 3]>,
}

impl Tangents<'_> {
    fn corner(&self, triangle: usize, corner: usize) -> &crate::Corner {
        self.mesh.corners_of(&self.mesh.triangles[triangle])[corner]
    }
}

impl Geometry for Tangents<'_> {
    fn num_faces(&self) -> usize {
        self.found.len()
    }

    fn num_vertices_of_face(&self, _triangle: usize) -> usize {
        3
    }

    fn position(&self, triangle: usize, corner: usize) -> [f32; 3] {
        self.corner(triangle, corner).position.into()
    }

    fn normal(&self, triangle: usize, corner: usize) -> [f32; 3] {
        self.corner(triangle, corner).normal.into()
    }

    fn tex_coord(&self, triangle: usize, corner: usize) -> [f32; 2] {
        self.corner(triangle, corner).uv.into()
    }

    fn set_tangent(&mut self, space: Option<TangentSpace>, triangle: usize, corner: usize) {
        if let Some(space) = space {
            self.found[triangle][corner] = space.tangent_encoded().into();
        }
    }
}
