//! Checks the faces that a reader finds, and cuts them into triangles.

use super::check_count;
use crate::{Corner, ErrorKind, Mesh, MeshError, Triangle};
use earcut::Earcut;
use glam::{Vec2, Vec3};
use indexmap::IndexSet;

/// The square of any larger coordinate would leave too little of an `f32`'s range.
const MAX_COORDINATE: f32 = 1e15;
/// Cutting a face up may take time that is the square of its corners.
const MAX_CORNERS: usize = 65_536;

/// A corner of a face, as a file gives it.
#[derive(Clone, Copy)]
pub(super) struct Vertex {
    pub(super) position: Vec3,
    pub(super) normal: Option<Vec3>,
    pub(super) uv: Option<Vec2>,
}

/// The names that the faces from now on have, each with its position once a triangle has used it.
#[derive(Default)]
pub(super) struct Names {
    used: IndexSet<String>,
    current: String,
    position: Option<u32>,
}

impl Names {
    pub(super) fn set(&mut self, name: &str) {
        self.current = name.into();
        self.position = None;
    }

    fn position(&mut self) -> u32 {
        *self.position.get_or_insert_with(|| {
            let name = if self.current.is_empty() {
                "default"
            } else {
                &self.current
            };
            self.used.insert_full(name.into()).0 as u32
        })
    }
}

#[derive(Default)]
pub(super) struct Builder {
    pub(super) corners: Vec<Corner>,
    triangles: Vec<Triangle>,
    pub(super) parts: Names,
    pub(super) materials: Names,
    /// With those that have no area.
    triangles_read: usize,
}

impl Builder {
    /// Makes room for a count of triangles that the file is long enough to hold.
    pub(super) fn reserve(&mut self, triangles: usize) {
        self.triangles.reserve(triangles);
        self.corners.reserve(3 * triangles);
    }

    /// Adds a face, and gives its flat normal. A corner with no normal of its own takes that.
    pub(super) fn add_face(&mut self, face: &[Vertex]) -> Result<Vec3, MeshError> {
        self.triangles_read += face.len().saturating_sub(2).max(1);
        check_count(self.triangles_read)?;
        check_face(face)?;

        let flat = flat_normal(face);
        let first = self.corners.len() as u32;
        for vertex in face {
            self.corners.push(Corner {
                position: vertex.position,
                // Exporters write zeros and NaNs for the normals of slivers.
                normal: vertex.normal.and_then(Vec3::try_normalize).unwrap_or(flat),
                uv: vertex.uv.unwrap_or_default(),
            });
        }

        let has_uvs = face.iter().all(|vertex| vertex.uv.is_some());
        if is_convex(face, flat) {
            for last in 2..face.len() as u32 {
                self.add_triangle([first, first + last - 1, first + last], has_uvs);
            }
        } else {
            for triangle in cut_ears(face, flat) {
                self.add_triangle(triangle.map(|corner| first + corner), has_uvs);
            }
        }
        Ok(flat)
    }

    fn add_triangle(&mut self, corners: [u32; 3], has_uvs: bool) {
        let [a, b, c] = corners.map(|corner| self.corners[corner as usize]);
        let side = |to: Corner| (to.position - a.position).as_dvec3();
        if side(b).cross(side(c)).length_squared() > 0.0 {
            self.triangles.push(Triangle {
                corners,
                part: self.parts.position(),
                material: self.materials.position(),
                has_uvs: has_uvs && (b.uv - a.uv).perp_dot(c.uv - a.uv) != 0.0,
            });
        }
    }

    pub(super) fn finish(self) -> Result<Mesh, MeshError> {
        if self.triangles.is_empty() {
            let help = "points and lines are not baked; is the file cut short?";
            return Err(MeshError::invalid("it has no faces with an area").with_help(help));
        }
        Ok(Mesh {
            corners: self.corners,
            triangles: self.triangles,
            parts: self.parts.used.into_iter().collect(),
            materials: self.materials.used.into_iter().collect(),
        })
    }
}

fn check_face(face: &[Vertex]) -> Result<(), MeshError> {
    if face.len() > MAX_CORNERS {
        let message = format!("a face has more than the limit of {MAX_CORNERS} corners");
        return Err(MeshError::new(ErrorKind::Limit, message));
    }
    let is_usable = |number: &f32| number.abs() <= MAX_COORDINATE;
    for Vertex { position, uv, .. } in face {
        if !position.to_array().iter().all(is_usable) {
            return Err(unusable("position", position));
        }
        if let Some(uv) = uv.filter(|uv| !uv.to_array().iter().all(is_usable)) {
            return Err(unusable("UV", uv));
        }
    }
    Ok(())
}

fn unusable(what: &str, value: impl std::fmt::Display) -> MeshError {
    MeshError::invalid(format!("a vertex has the {what} {value}"))
        .with_help("every coordinate must be a finite number below 1e15")
}

/// The direction of the sum of the areas of a fan, which suits a face that is bent or hollow too.
fn flat_normal(face: &[Vertex]) -> Vec3 {
    let side = |vertex: &Vertex| (vertex.position - face[0].position).as_dvec3();
    let areas = face
        .windows(2)
        .map(|pair| side(&pair[0]).cross(side(&pair[1])));
    let normal = areas.sum::<glam::DVec3>().try_normalize();
    normal.map_or(Vec3::Z, |normal| normal.as_vec3())
}

fn is_convex(face: &[Vertex], normal: Vec3) -> bool {
    let at = |corner: usize| face[corner % face.len()].position;
    let turns_left = |corner: usize| {
        let turn = (at(corner + 1) - at(corner)).cross(at(corner + 2) - at(corner + 1));
        turn.dot(normal) >= 0.0
    };
    face.len() <= 3 || (0..face.len()).all(turns_left)
}

/// The triangles of a face that is not convex, each running the way that the face does.
fn cut_ears(face: &[Vertex], normal: Vec3) -> Vec<[u32; 3]> {
    let (across, up) = normal.any_orthonormal_pair();
    let flatten = |vertex: &Vertex| {
        let offset = vertex.position - face[0].position;
        [offset.dot(across), offset.dot(up)].map(f64::from)
    };
    let mut corners: Vec<u32> = Vec::new();
    Earcut::new().earcut(face.iter().map(flatten), &[], &mut corners);

    let mut triangles = corners.as_chunks::<3>().0.to_vec();
    for triangle in &mut triangles {
        let [a, b, c] = triangle.map(|corner| face[corner as usize].position);
        if (b - a).cross(c - a).dot(normal) < 0.0 {
            triangle.reverse();
        }
    }
    triangles
}
