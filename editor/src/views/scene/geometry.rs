//! The triangles of each shape, cut finely where height is to move them.

use crate::views::passes::{Order, Pass, Work};
use glam::{Quat, Vec2, Vec3, Vec4, vec2, vec3, vec4};
use std::collections::HashMap;
use std::f32::consts::{FRAC_PI_2, PI, TAU};
use texgraph::{Code, Diagnostic, Key, MeshTriangle};

/// How many squares lie along a tile of a built-in shape, if it is displaced and if it is not.
const FINE: f32 = 176.0;
const COARSE: f32 = 40.0;
/// A displaced mesh is cut into no more triangles than this, unless it has more already.
const TRIANGLE_BUDGET: usize = 300_000;
const TILES_ROUND: f32 = 3.0;
const RIGHT: Vec4 = vec4(1.0, 0.0, 0.0, 1.0);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    Sphere,
    Cube,
    Cylinder,
    Plane,
    /// The user's own.
    Mesh,
}

impl Shape {
    pub(super) const BUILT_IN: [Self; 4] = [Self::Sphere, Self::Cube, Self::Cylinder, Self::Plane];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Sphere => "Sphere",
            Self::Cube => "Cube",
            Self::Cylinder => "Cylinder",
            Self::Plane => "Plane",
            Self::Mesh => "Mesh",
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct GeometryOrder {
    pub(super) shape: Shape,
    /// That of the user's mesh, if it is the shape.
    pub(super) mesh: Option<Key>,
    /// The maps' width over their height.
    pub(super) aspect: f32,
    pub(super) is_displaced: bool,
}

impl Order for GeometryOrder {
    type Made = Geometry;
    const HAS_DRAFT: bool = false;
    const SETTLING_TIME: f64 = 0.0;

    fn work(&self, pass: Pass) -> Work<Geometry> {
        let order = *self;
        let compiled = pass.compiled().clone();
        let gpu = pass.workspace.gpu.as_ref();
        let most_bytes = gpu.map_or(u64::MAX, |gpu| gpu.device.limits().max_buffer_size);
        Box::new(move || {
            let density = if order.is_displaced { FINE } else { COARSE };
            let mut geometry = Geometry {
                shape: order.shape,
                vertices: Vec::new(),
                indices: Vec::new(),
                spacing: 1.0 / density,
                floor: None,
            };
            match order.shape {
                Shape::Sphere => geometry.add_sphere(order.aspect),
                Shape::Cube => geometry.add_cube(order.aspect),
                Shape::Cylinder => geometry.add_cylinder(order.aspect),
                Shape::Plane => geometry.add_plane(order.aspect),
                Shape::Mesh => {
                    let triangles = compiled.mesh_triangles();
                    check_fits(triangles.len(), most_bytes)?;
                    geometry.add_mesh(&triangles, order.is_displaced);
                }
            }
            Ok(geometry)
        })
    }
}

fn check_fits(triangle_count: usize, most_bytes: u64) -> Result<(), Diagnostic> {
    let most = most_bytes / size_of::<[PackedVertex; 3]>() as u64;
    if triangle_count as u64 <= most {
        return Ok(());
    }
    let message = format!("the mesh has {triangle_count} triangles, and this GPU can show {most}");
    Err(Diagnostic::error(Code::LIMIT, message))
}

/// Triangles within the unit sphere, which run anticlockwise as seen from the front.
pub(super) struct Geometry {
    pub(super) shape: Shape,
    pub(super) vertices: Vec<PackedVertex>,
    pub(super) indices: Vec<u32>,
    /// About how far apart the vertices are, in tiles.
    pub(super) spacing: f32,
    pub(super) floor: Option<Floor>,
}

/// Where a shape stands, and so casts a soft shadow.
#[derive(Clone, Copy)]
pub(super) struct Floor {
    pub(super) height: f32,
    pub(super) radius: f32,
}

/// The shader's `Vertex`.
pub(super) type PackedVertex = [f32; 16];

pub(super) const VERTEX_ATTRIBUTES: [wgpu::VertexAttribute; 6] = wgpu::vertex_attr_array![
    0 => Float32x3, 1 => Float32x3, 2 => Float32x4, 3 => Float32x2, 4 => Float32x3, 5 => Float32,
];

#[derive(Clone, Copy)]
struct Vertex {
    position: Vec3,
    normal: Vec3,
    /// To the right in the maps. The normal crossed with it, times its `w`, points up them.
    tangent: Vec4,
    uv: Vec2,
    /// Where a displacement as long as a tile takes it. It fades where the maps are cut, or the
    /// surface would tear there.
    lift: Vec3,
}

impl Geometry {
    /// Adds a grid that is `tiles` across and down, given its vertex at each place from 0 to 1.
    fn add_grid(&mut self, tiles: Vec2, vertex_at: impl Fn(Vec2) -> Vertex) {
        let squares = (tiles / self.spacing).ceil().max(Vec2::ONE);
        let columns = squares.x as u32;
        let first = self.vertices.len() as u32;
        for row in 0..=squares.y as u32 {
            for column in 0..=columns {
                let vertex = vertex_at(vec2(column as f32, row as f32) / squares);
                self.vertices.push(vertex.pack(true));
                if row > 0 && column > 0 {
                    let right = first + row * (columns + 1) + column;
                    let above = right - columns - 1;
                    self.indices.extend([above - 1, right - 1, right]);
                    self.indices.extend([above - 1, right, above]);
                }
            }
        }
    }

    fn add_sphere(&mut self, aspect: f32) {
        let tiles = vec2(TILES_ROUND, TILES_ROUND / 2.0);
        let tile = longer_side(TAU / TILES_ROUND, aspect);
        self.add_grid(tiles, |place| {
            let (outwards, tangent) = round_the_axis(place.x);
            let (level, up) = (place.y * PI).sin_cos();
            let normal = outwards * level + Vec3::Y * up;
            Vertex {
                position: normal,
                normal,
                tangent,
                uv: centred(place, tiles, aspect),
                lift: normal * (tile * fade(level, 0.35)),
            }
        });
        self.stand_on(-1.0, 0.62);
    }

    fn add_cube(&mut self, aspect: f32) {
        const HALF_SIDE: f32 = 0.66;
        const ROUNDING: f32 = 0.045;
        let sides = (0..4).map(|side| Quat::from_rotation_y(side as f32 * FRAC_PI_2));
        let ends = [FRAC_PI_2, -FRAC_PI_2].map(Quat::from_rotation_x);
        let tile = longer_side(2.0 * HALF_SIDE, aspect);
        for turn in sides.chain(ends) {
            self.add_grid(Vec2::ONE, |place| {
                // Each face is drawn in towards a smaller cube, which rounds its edges.
                let flat = (vec2(place.x - 0.5, 0.5 - place.y) * 2.0).extend(1.0) * HALF_SIDE;
                let limit = Vec3::splat(HALF_SIDE - ROUNDING);
                let core = flat.clamp(-limit, limit);
                let normal = (flat - core).normalize();
                let to_edge = place.min(1.0 - place).min_element();
                Vertex {
                    position: turn * (core + normal * ROUNDING),
                    normal: turn * normal,
                    tangent: (turn * Vec3::X.reject_from(normal).normalize()).extend(1.0),
                    uv: centred(place, Vec2::ONE, aspect),
                    lift: turn * normal * (tile * fade(to_edge, 0.03)),
                }
            });
        }
        self.stand_on(-HALF_SIDE, 0.9);
    }

    fn add_cylinder(&mut self, aspect: f32) {
        const RADIUS: f32 = 0.64;
        const HALF_HEIGHT: f32 = 0.82;
        let width = TAU * RADIUS / TILES_ROUND;
        let tile = longer_side(width, aspect);
        let tiles = vec2(TILES_ROUND, 2.0 * HALF_HEIGHT / width);
        self.add_grid(tiles, |place| {
            let (normal, tangent) = round_the_axis(place.x);
            Vertex {
                position: normal * RADIUS + Vec3::Y * (HALF_HEIGHT * (1.0 - 2.0 * place.y)),
                normal,
                tangent,
                uv: centred(place, tiles, aspect),
                lift: normal * (tile * fade(place.y.min(1.0 - place.y), 0.02)),
            }
        });
        for side in [1.0, -1.0] {
            self.add_grid(vec2(TILES_ROUND, RADIUS / width), |place| {
                let from_axis = if side > 0.0 { place.y } else { 1.0 - place.y };
                let across = round_the_axis(place.x).0 * (RADIUS * from_axis);
                let normal = Vec3::Y * side;
                Vertex {
                    position: across + normal * HALF_HEIGHT,
                    normal,
                    tangent: RIGHT,
                    uv: vec2(across.x, across.z * side * aspect) / width + 0.5,
                    lift: normal * (tile * fade(1.0 - from_axis, 0.05)),
                }
            });
        }
        self.stand_on(-HALF_HEIGHT, 0.8);
    }

    /// One whole tile, upright. It is a single tile, so it can afford twice the vertices each way.
    fn add_plane(&mut self, aspect: f32) {
        const SIDE: f32 = 1.9;
        let size = vec2(aspect, 1.0) * (SIDE / aspect.max(1.0));
        self.spacing /= 2.0;
        self.add_grid(Vec2::ONE, |place| Vertex {
            position: (vec2(place.x - 0.5, 0.5 - place.y) * size).extend(0.0),
            normal: Vec3::Z,
            tangent: RIGHT,
            uv: place,
            lift: Vec3::Z * SIDE,
        });
    }

    /// Fits the user's mesh into the unit sphere.
    fn add_mesh(&mut self, triangles: &[MeshTriangle], is_displaced: bool) {
        let corners = || triangles.iter().flat_map(|triangle| &triangle.corners);
        let positions = || corners().map(|corner| Vec3::from(corner.position));
        let least = positions().fold(Vec3::MAX, Vec3::min);
        let greatest = positions().fold(Vec3::MIN, Vec3::max);
        let centre = least / 2.0 + greatest / 2.0;
        let distances = positions().map(|position| position.distance(centre));
        let radius = distances.fold(f32::MIN_POSITIVE, f32::max);

        // Corners at one place move together, so that hard edges stay shut.
        let mut normals: HashMap<[u32; 3], Vec3> = HashMap::new();
        for corner in corners().filter(|_| is_displaced) {
            let place = corner.position.map(f32::to_bits);
            *normals.entry(place).or_default() += Vec3::from(corner.normal);
        }
        let (area, uv_area) = textured_areas(triangles);
        let tile = (area / uv_area).sqrt() / radius;
        let budget = if is_displaced { TRIANGLE_BUDGET } else { 0 };
        let cuts = (budget / triangles.len().max(1)).isqrt().max(1) as u32;

        for triangle in triangles {
            let corners = triangle.corners.map(|corner| {
                let normal = normals.get(&corner.position.map(f32::to_bits));
                let lift = normal.map_or(Vec3::ZERO, |normal| normal.normalize_or_zero() * tile);
                let vertex = Vertex {
                    position: (Vec3::from(corner.position) - centre) / radius,
                    normal: corner.normal.into(),
                    tangent: corner.tangent.into(),
                    uv: corner.uv.into(),
                    lift: if triangle.is_textured {
                        lift
                    } else {
                        Vec3::ZERO
                    },
                };
                vertex.pack(triangle.is_textured)
            });
            self.add_triangle(&corners, cuts);
        }
        self.spacing = (2.0 * uv_area / triangles.len() as f32).sqrt() / cuts as f32;
        let extent = (greatest - centre) / radius;
        self.stand_on(-extent.y, 1.25 * extent.x.max(extent.z));
    }

    /// Adds a triangle with each side cut into `cuts`. Neighbours that are cut alike leave no gap.
    fn add_triangle(&mut self, [a, b, c]: &[PackedVertex; 3], cuts: u32) {
        for row in 0..=cuts {
            for column in 0..=row {
                let weights = vec3((cuts - row) as f32, (row - column) as f32, column as f32);
                let [of_a, of_b, of_c] = (weights / cuts as f32).to_array();
                let here = self.vertices.len() as u32;
                let mixed = |at: usize| a[at] * of_a + b[at] * of_b + c[at] * of_c;
                self.vertices.push(std::array::from_fn(mixed));
                if column > 0 {
                    self.indices.extend([here - row - 1, here - 1, here]);
                }
                if column > 0 && column < row {
                    self.indices.extend([here - row - 1, here, here - row]);
                }
            }
        }
    }

    fn stand_on(&mut self, height: f32, radius: f32) {
        self.floor = Some(Floor { height, radius });
    }
}

impl Vertex {
    fn pack(self, is_textured: bool) -> PackedVertex {
        let mut packed = PackedVertex::default();
        self.position.write_to_slice(&mut packed[0..3]);
        self.normal.write_to_slice(&mut packed[3..6]);
        self.tangent.write_to_slice(&mut packed[6..10]);
        self.uv.write_to_slice(&mut packed[10..12]);
        self.lift.write_to_slice(&mut packed[12..15]);
        packed[15] = f32::from(is_textured);
        packed
    }
}

/// The area of the triangles that wear the maps, in space and in the maps.
fn textured_areas(triangles: &[MeshTriangle]) -> (f32, f32) {
    let mut area = 0.0;
    let mut uv_area = f32::MIN_POSITIVE;
    for triangle in triangles.iter().filter(|triangle| triangle.is_textured) {
        let [a, b, c] = triangle.corners.map(|corner| Vec3::from(corner.position));
        area += (b - a).cross(c - a).length() / 2.0;
        let [a, b, c] = triangle.corners.map(|corner| Vec2::from(corner.uv));
        uv_area += (b - a).perp_dot(c - a).abs() / 2.0;
    }
    (area, uv_area)
}

/// The directions outwards and onwards at some share of a turn about y, from the back.
fn round_the_axis(share: f32) -> (Vec3, Vec4) {
    let (sine, cosine) = (share.fract() * TAU).sin_cos();
    (vec3(-sine, 0.0, -cosine), vec4(-cosine, 0.0, sine, 1.0))
}

/// The UV at a place of a grid that is so many tiles' widths each way, with a tile in its middle.
fn centred(place: Vec2, tiles: Vec2, aspect: f32) -> Vec2 {
    (place - 0.5) * tiles * vec2(1.0, aspect) + 0.5
}

/// The longer side of a tile of this width.
fn longer_side(width: f32, aspect: f32) -> f32 {
    width / aspect.min(1.0)
}

/// Rises from 0 to 1 over `width`.
fn fade(distance: f32, width: f32) -> f32 {
    (distance / width).clamp(0.0, 1.0)
}
