//! A mesh, whatever file it came from.

use glam::{Vec2, Vec3};

/// Triangles in the file's axes, after any node transforms.
///
/// Every number is finite, every index is in range, and there is at least one triangle.
#[derive(Clone, Debug, Default)]
pub struct Mesh {
    pub(crate) corners: Vec<Corner>,
    pub(crate) triangles: Vec<Triangle>,
    pub(crate) parts: Vec<String>,
    pub(crate) materials: Vec<String>,
}

/// One corner of one of the file's faces. Only the triangles of that face share it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Corner {
    /// Where it is.
    pub position: Vec3,
    /// The shading normal, of unit length.
    pub normal: Vec3,
    /// Its place in the texture, with v = 0 at the bottom.
    pub uv: Vec2,
}

/// A triangle that has an area. It runs anticlockwise as seen from the front.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Triangle {
    /// Positions in [`Mesh::corners`].
    pub corners: [u32; 3],
    /// A position in [`Mesh::parts`].
    pub part: u32,
    /// A position in [`Mesh::materials`].
    pub material: u32,
    /// Whether its corners have UVs that enclose an area. If not, it only occludes.
    pub has_uvs: bool,
}

impl Mesh {
    /// The corners of all its faces, in the file's order.
    pub fn corners(&self) -> &[Corner] {
        &self.corners
    }

    /// Its triangles.
    pub fn triangles(&self) -> &[Triangle] {
        &self.triangles
    }

    /// The names of its objects. One that has no name is `default`.
    pub fn parts(&self) -> &[String] {
        &self.parts
    }

    /// The names of its materials. Faces that have none share one called `default`.
    pub fn materials(&self) -> &[String] {
        &self.materials
    }

    /// The corners of one of its triangles.
    pub fn corners_of(&self, triangle: &Triangle) -> [&Corner; 3] {
        triangle.corners.map(|index| &self.corners[index as usize])
    }

    /// The least and the greatest corner of the box around its triangles.
    pub fn bounds(&self) -> [Vec3; 2] {
        let mut least = Vec3::INFINITY;
        let mut greatest = Vec3::NEG_INFINITY;
        for triangle in &self.triangles {
            for corner in self.corners_of(triangle) {
                least = least.min(corner.position);
                greatest = greatest.max(corner.position);
            }
        }
        [least, greatest]
    }

    /// The shading normal at a point of a triangle.
    pub(crate) fn normal_at(&self, triangle: &Triangle, weights: Vec3) -> Vec3 {
        let normals = self.corners_of(triangle).map(|corner| corner.normal);
        blend(normals, weights).normalize_or(normals[0])
    }
}

/// What the three corners of a triangle have, at the point with these barycentric weights.
pub(crate) fn blend([a, b, c]: [Vec3; 3], weights: Vec3) -> Vec3 {
    a * weights.x + b * weights.y + c * weights.z
}
