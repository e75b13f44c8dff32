//! Casts rays at one mesh. Every ray hits both sides of a face.
//!
//! Rays work in a [`Space`] in which the low mesh has a diagonal of 1 around the origin, so that one
//! tolerance suits a mesh of any size, anywhere.

use crate::Mesh;
use crate::tree::Tree;
use glam::{Vec3, Vec3A};
use obvhs::aabb::Aabb;
use obvhs::ray::Ray;

/// How far a ray starts from the face that it leaves, in diagonals.
pub(crate) const CLEARANCE: f32 = 2e-5;
/// A triangle reaches past its edges by this share of itself, so that no ray slips between two.
const OVERLAP: f32 = 1e-4;
/// Two normals whose dot product is above this are the same but for rounding.
const FLAT: f32 = 0.999_999;
/// A triangle further away than this many diagonals is left out, since its arithmetic would overflow.
const HORIZON: f32 = 1e6;

/// The move and the scale from a file's units to the rays'.
#[derive(Clone, Copy)]
pub(crate) struct Space {
    centre: Vec3,
    /// In the file's units.
    pub(crate) diagonal: f32,
    /// The sides of the low mesh's box, in diagonals.
    pub(crate) extent: Vec3,
}

impl Space {
    pub(crate) fn around(low: &Mesh) -> Self {
        let [least, greatest] = low.bounds();
        let diagonal = (greatest - least).as_dvec3().length() as f32;
        Self {
            centre: least.midpoint(greatest),
            diagonal,
            extent: (greatest - least) / diagonal,
        }
    }

    pub(crate) fn place(&self, position: Vec3) -> Vec3 {
        (position - self.centre) / self.diagonal
    }
}

pub(crate) struct Tracer {
    tree: Tree,
    /// In the order of the tree's leaves.
    faces: Vec<Face>,
}

#[derive(Clone, Copy)]
struct Face {
    corner: Vec3,
    sides: [Vec3; 2],
    /// Its position among the mesh's triangles.
    triangle: u32,
    /// Whether its shading normal is its own, so that the mesh need not be read for it.
    is_flat: bool,
}

/// Where a ray met a triangle.
pub(crate) struct Hit {
    pub(crate) triangle: u32,
    weights: Vec3,
    pub(crate) distance: f32,
    /// On the face itself, which the ray's own arithmetic would not be.
    pub(crate) position: Vec3,
    /// The unit normal of the face's front.
    pub(crate) facing: Vec3,
    is_flat: bool,
}

impl Hit {
    /// The shading normal, given the mesh that was hit.
    pub(crate) fn normal(&self, mesh: &Mesh) -> Vec3 {
        if self.is_flat {
            return self.facing;
        }
        mesh.normal_at(&mesh.triangles[self.triangle as usize], self.weights)
    }
}

impl Tracer {
    pub(crate) fn new(mesh: &Mesh, space: Space) -> Self {
        let mut faces = Vec::with_capacity(mesh.triangles.len());
        let mut boxes = Vec::with_capacity(mesh.triangles.len());
        for (triangle, own) in (0..).zip(&mesh.triangles) {
            let [a, b, c] = mesh
                .corners_of(own)
                .map(|corner| space.place(corner.position));
            let least = a.min(b).min(c) - CLEARANCE / 4.0;
            let greatest = a.max(b).max(c) + CLEARANCE / 4.0;
            if least.min_element() > -HORIZON && greatest.max_element() < HORIZON {
                let facing = (b - a).cross(c - a).normalize_or_zero();
                boxes.push(Aabb::new(least.into(), greatest.into()));
                faces.push(Face {
                    corner: a,
                    sides: [b - a, c - a],
                    triangle,
                    is_flat: mesh
                        .corners_of(own)
                        .iter()
                        .all(|corner| corner.normal.dot(facing) > FLAT),
                });
            }
        }

        let tree = Tree::new(&boxes);
        let in_order = tree.order().iter().map(|&index| faces[index as usize]);
        Self {
            faces: in_order.collect(),
            tree,
        }
    }

    /// The first hit within a length, among the triangles that `counts`.
    pub(crate) fn first_hit(
        &self,
        origin: Vec3,
        direction: Vec3,
        length: f32,
        counts: impl Fn(u32) -> bool,
    ) -> Option<Hit> {
        let ray = ray(origin, direction, length);
        let distance_to = |ray: &Ray, index: usize| {
            let face = &self.faces[index];
            match face.meet(ray) {
                Some((distance, _)) if counts(face.triangle) => distance,
                _ => f32::INFINITY,
            }
        };
        let face = &self.faces[self.tree.find::<false>(ray, distance_to)?];
        let (distance, [u, v]) = face.meet(&ray)?;
        let [first, second] = face.sides;
        Some(Hit {
            triangle: face.triangle,
            weights: Vec3::new(1.0 - u - v, u, v),
            distance,
            position: face.corner + first * u + second * v,
            facing: unit_cross(first, second).unwrap_or(-direction),
            is_flat: face.is_flat,
        })
    }

    /// Whether a ray meets nothing, however far it goes.
    pub(crate) fn is_open(&self, origin: Vec3, direction: Vec3) -> bool {
        let ray = ray(origin, direction, f32::INFINITY);
        let distance_to = |ray: &Ray, index: usize| {
            self.faces[index]
                .meet(ray)
                .map_or(f32::INFINITY, |(distance, _)| distance)
        };
        self.tree.find::<true>(ray, distance_to).is_none()
    }
}

impl Face {
    /// How far along a ray it lies, and how far along each of its sides, by Möller and Trumbore's method.
    #[inline(always)]
    fn meet(&self, ray: &Ray) -> Option<(f32, [f32; 2])> {
        let [first, second] = self.sides.map(Vec3A::from);
        let across = ray.direction.cross(second);
        let scale = 1.0 / first.dot(across);
        let offset = ray.origin - Vec3A::from(self.corner);
        let u = offset.dot(across) * scale;
        let up = offset.cross(first);
        let v = ray.direction.dot(up) * scale;
        let distance = second.dot(up) * scale;
        // A ray in the face's plane makes these NaN or infinite, and so misses.
        let is_hit =
            (u >= -OVERLAP) & (v >= -OVERLAP) & (u + v <= 1.0 + OVERLAP) & (distance >= 0.0);
        is_hit.then_some((distance, [u, v]))
    }
}

fn ray(origin: Vec3, direction: Vec3, length: f32) -> Ray {
    // The wide tree misses everything along a direction that holds -0. Adding 0 makes that 0.
    Ray::new(origin.into(), (direction + 0.0).into(), 0.0, length)
}

/// The direction of a cross product, even of two sides so short that its square is not an `f32`.
pub(crate) fn unit_cross(first: Vec3, second: Vec3) -> Option<Vec3> {
    Some(
        first
            .as_dvec3()
            .cross(second.as_dvec3())
            .try_normalize()?
            .as_vec3(),
    )
}
