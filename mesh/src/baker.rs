//! Bakes the maps of one low mesh, and keeps what they share.

use crate::cage::check_cage;
use crate::coverage::Coverage;
use crate::denoise::denoise;
use crate::maps::curvature::Curvature;
use crate::maps::hemisphere::Hemisphere;
use crate::maps::id::Palette;
use crate::maps::{self, Map};
use crate::padding::pad;
use crate::parts::Matches;
use crate::projection::{High, Point, Projection};
use crate::sampling::Sampler;
use crate::tracer::{Space, Tracer};
use crate::{ErrorKind, Mesh, MeshError, Set};
use glam::{Mat3, Vec3, Vec4};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

/// The most rays from one texel.
pub const MAX_RAYS: u32 = 65_536;
const DEFAULT_RAYS: u32 = 64;
/// The side of the map on which overlaps and misses are counted.
const SURVEY_SIDE: u32 = 256;
/// In diagonals. Beyond it, an `f32` tells only about 2,000 places apart across the mesh.
const FURTHEST_FROM_ORIGIN: f32 = 4000.0;

/// The meshes of a bake, and how the low one finds the high one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Meshes {
    /// The mesh whose UVs the maps follow.
    pub low: Arc<Mesh>,
    /// The mesh that is measured in its place.
    pub high: Option<Arc<Mesh>>,
    /// How far outside and inside the low mesh the high one is looked for. By default, it is measured.
    pub reach: Option<f32>,
    /// The low mesh with its vertices moved outwards. Rays start there, in place of a reach.
    pub cage: Option<Arc<Mesh>>,
    /// Whether a low part looks only for the high parts with its name, as `lid_low` for `lid_high`.
    pub matches_names: bool,
}

impl Meshes {
    /// A low mesh alone.
    pub fn new(low: Arc<Mesh>) -> Self {
        Self {
            low,
            high: None,
            reach: None,
            cage: None,
            matches_names: false,
        }
    }
}

/// What is asked of a map.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Request {
    /// Its width and height, neither of which is 0.
    pub size: [u32; 2],
    /// The triangles that it shows.
    pub set: Set,
    /// How many rays a texel casts, from 1 to [`MAX_RAYS`], if the map [takes any](Map::takes_rays).
    pub rays: u32,
    /// How many texels the islands are padded by. By default, everywhere.
    pub padding: Option<u32>,
}

impl Request {
    /// A map of all materials on the tile 1001.
    pub fn new(size: [u32; 2]) -> Self {
        Self {
            size,
            set: Set::default(),
            rays: DEFAULT_RAYS,
            padding: None,
        }
    }
}

/// Follows a bake from other threads.
pub struct Watcher<'a> {
    /// Once it is set, the bake soon ends with [`ErrorKind::Cancelled`].
    pub cancelled: Option<&'a AtomicBool>,
    /// It is told the share of a map that is done.
    pub progress: &'a (dyn Fn(f32) + Sync),
}

impl Watcher<'_> {
    /// One that never cancels.
    pub const NONE: Self = Self {
        cancelled: None,
        progress: &|_| {},
    };

    pub(crate) fn is_cancelled(&self) -> bool {
        self.cancelled.is_some_and(|flag| flag.load(Relaxed))
    }

    pub(crate) fn check(&self) -> Result<(), MeshError> {
        if self.is_cancelled() {
            return Err(MeshError::new(
                ErrorKind::Cancelled,
                "the bake was cancelled",
            ));
        }
        Ok(())
    }
}

/// Bakes any number of maps from the same meshes, on the current rayon pool.
pub struct Baker {
    meshes: Meshes,
    space: Space,
    islands: Vec<u32>,
    matches: Option<Matches>,
    // Each is made when a map first needs it. None uses rayon, whose threads could wait for themselves.
    tracer: OnceLock<Tracer>,
    tangents: OnceLock<Vec<[Vec4; 3]>>,
    reach: OnceLock<f32>,
}

impl Baker {
    /// Checks that the meshes go together. No ray is cast yet.
    pub fn new(meshes: Meshes) -> Result<Self, MeshError> {
        let Meshes {
            low, high, cage, ..
        } = &meshes;
        let space = Space::around(low);
        if let Some(cage) = cage {
            check_cage(low, cage, space.diagonal)?;
        }
        let high = high.as_ref().filter(|_| meshes.matches_names);
        Ok(Self {
            space,
            islands: low.islands(),
            matches: high.map(|high| Matches::by_name(low, high)),
            meshes,
            tracer: OnceLock::new(),
            tangents: OnceLock::new(),
            reach: OnceLock::new(),
        })
    }

    /// A plane for each of a map's [channels](Map::channels), in rows from the top left.
    pub fn bake(
        &self,
        map: Map,
        request: &Request,
        watcher: &Watcher,
    ) -> Result<Vec<Vec<f32>>, MeshError> {
        let coverage = Coverage::new(&self.meshes.low, request.set, request.size, watcher)?;
        let mut values = self.measure(map, &coverage, request.rays, watcher)?;
        if map.takes_rays() {
            values = denoise(&values, &coverage, &self.islands, request.rays);
        }
        if map.is_direction() {
            for value in &mut values {
                *value = value.normalize_or(Vec3::Z) * 0.5 + 0.5;
            }
        }
        if map != Map::Mask {
            values = pad(&values, &coverage, request.padding, map.background());
        }
        let plane = |channel| values.iter().map(|value| value[channel]).collect();
        Ok((0..map.channels()).map(plane).collect())
    }

    /// The value at each texel that has a triangle. A grey is in `x`, and a direction is not yet encoded.
    fn measure(
        &self,
        map: Map,
        coverage: &Coverage,
        rays: u32,
        watcher: &Watcher,
    ) -> Result<Vec<Vec3>, MeshError> {
        let Meshes { low, high, .. } = &self.meshes;
        let projection = self.projection(map.takes_high_mesh());
        let sampler = Sampler {
            coverage,
            islands: &self.islands,
            projection,
            least_edge: map.least_edge(),
        };
        let mean_of = |measure: &(dyn Fn(&Point) -> Vec3 + Sync)| {
            sampler.each_texel(watcher, |_, points| {
                points.iter().map(measure).sum::<Vec3>() / points.len() as f32
            })
        };
        let with_rays = |measure: fn(&Hemisphere, [usize; 2], &[Point]) -> Vec3| {
            let hemisphere = Hemisphere::new(self.tracer(), rays);
            sampler.each_texel(watcher, |texel, points| measure(&hemisphere, texel, points))
        };

        match map {
            Map::Normal if high.is_none() => mean_of(&|_| Vec3::Z),
            Map::Normal => mean_of(&|point| maps::in_tangent_space(self.frame(point), point)),
            Map::Tangent => mean_of(&|point| self.frame(point).x_axis * 0.5 + 0.5),
            Map::Bitangent => mean_of(&|point| self.frame(point).y_axis * 0.5 + 0.5),
            Map::Height => {
                let reach = projection.high.map_or(1.0, |high| high.reach);
                mean_of(&|point| Vec3::X * (0.5 + 0.5 * point.rise / reach))
            }
            Map::Ao => with_rays(|rays, texel, points| Vec3::X * rays.occlusion(texel, points)),
            Map::Bent => with_rays(|rays, texel, points| rays.bent_normal(texel, points)),
            Map::Thickness => {
                with_rays(|rays, texel, points| Vec3::X * rays.thickness(texel, points))
            }
            Map::Curvature => {
                let curvature = Curvature::new(
                    self.measured_mesh(),
                    self.tracer(),
                    self.texel_side(coverage),
                );
                mean_of(&|point| Vec3::X * curvature.at(point))
            }
            Map::Position => mean_of(&|point| maps::in_box(self.space, point)),
            Map::Point => {
                mean_of(&|point| point.low_position / self.space.extent.max_element() + 0.5)
            }
            Map::World => mean_of(&|point| point.normal),
            Map::Id => {
                let palette = Palette::new(low, high.as_deref());
                mean_of(&|point| palette.at(point))
            }
            Map::Mask => mean_of(&|_| Vec3::X),
        }
    }

    /// The distance that gives a height of 1, in the file's units, if there is a high mesh. For a cage
    /// it is the furthest that a vertex has moved.
    pub fn reach(&self) -> Option<f32> {
        Some(self.projection(true).high?.reach * self.space.diagonal)
    }

    /// What the author should know about a set, although its maps can be made.
    pub fn notes(&self, set: Set) -> Result<Vec<String>, MeshError> {
        let coverage = Coverage::new(&self.meshes.low, set, [SURVEY_SIDE; 2], &Watcher::NONE)?;
        let covered = coverage.covered().count().max(1);
        let percent = |count: usize| (100.0 * count as f32 / covered as f32).ceil();

        let mut notes = Vec::new();
        if coverage.shared * 1000 > covered {
            notes.push(format!("UV islands overlap on {}% of the texels in use, and the first face there is baked; move mirrored or stacked copies off the tile", percent(coverage.shared)));
        }
        if let Some(reach) = self.reach() {
            let projection = self.projection(true);
            let centres = coverage
                .covered()
                .map(|(texel, triangle)| projection.at_centre(&coverage, texel, triangle));
            let (missed, found): (Vec<Point>, Vec<Point>) =
                centres.partition(|point| point.high_triangle.is_none());
            let missed = missed.len();
            if missed * 4 > covered {
                notes.push(format!("{}% of the rays miss the high mesh within a reach of {reach}; raise the reach, and check that both meshes have the same place, scale and axes", percent(missed)));
            }
            let opposed = found.iter().filter(|point| self.faces_away(point)).count();
            if opposed * 2 > found.len() {
                notes.push(format!("the high mesh faces against the low one on {}% of the texels, so one of them is inside out; flip its normals, or apply a negative scale before exporting", percent(opposed)));
            }
        }
        notes.extend(self.unmatched_parts());
        notes.extend(self.lost_precision());
        Ok(notes)
    }

    /// Whether a point's normal is more than a right angle from the low mesh's.
    fn faces_away(&self, point: &Point) -> bool {
        let low = &self.meshes.low;
        let triangle = &low.triangles[point.low_triangle.index()];
        low.normal_at(triangle, point.low_weights).dot(point.normal) < 0.0
    }

    fn lost_precision(&self) -> Option<String> {
        let [least, greatest] = self.meshes.low.bounds();
        let distance = least.abs().max(greatest.abs()).max_element();
        let diagonals = distance / self.space.diagonal;
        (diagonals > FURTHEST_FROM_ORIGIN).then(|| format!("the mesh lies {diagonals:.0} times its own size from the origin, so its coordinates lose their detail; move it to the origin before exporting"))
    }

    fn unmatched_parts(&self) -> Option<String> {
        let parts = self
            .meshes
            .low
            .parts
            .iter()
            .zip(&self.matches.as_ref()?.of_low);
        let unmatched = parts
            .filter(|(_, group)| group.is_none())
            .map(|(name, _)| format!("`{name}`"));
        let names: Vec<String> = unmatched.take(10).collect();
        (!names.is_empty()).then(|| {
            format!(
                "no high part is named after {}, which may therefore take any",
                names.join(", ")
            )
        })
    }

    fn frame(&self, point: &Point) -> Mat3 {
        let low = &self.meshes.low;
        maps::tangent_frame(low, self.tangents.get_or_init(|| low.tangents()), point)
    }

    fn measured_mesh(&self) -> &Mesh {
        self.meshes.high.as_ref().unwrap_or(&self.meshes.low)
    }

    fn tracer(&self) -> &Tracer {
        self.tracer
            .get_or_init(|| Tracer::new(self.measured_mesh(), self.space))
    }

    fn projection(&self, takes_high_mesh: bool) -> Projection<'_> {
        let mut projection = Projection {
            meshes: &self.meshes,
            space: self.space,
            high: None,
        };
        if let Some(mesh) = self.meshes.high.as_deref().filter(|_| takes_high_mesh) {
            let mut high = High {
                mesh,
                tracer: self.tracer(),
                matches: self.matches.as_ref(),
                reach: 0.0,
            };
            high.reach = *self.reach.get_or_init(|| {
                self.given_reach()
                    .unwrap_or_else(|| projection.default_reach(high))
            });
            projection.high = Some(high);
        }
        projection
    }

    /// In diagonals.
    fn given_reach(&self) -> Option<f32> {
        let Meshes {
            low, cage, reach, ..
        } = &self.meshes;
        let moves = cage
            .iter()
            .flat_map(|cage| cage.corners.iter().zip(&low.corners));
        let furthest = moves
            .map(|(outer, own)| outer.position.distance(own.position))
            .reduce(f32::max);
        Some((furthest.or(*reach)? / self.space.diagonal).clamp(1e-6, 1e3))
    }

    /// The side of a texel on the surface, in diagonals, if all were alike.
    fn texel_side(&self, coverage: &Coverage) -> f32 {
        let low = &self.meshes.low;
        let mut in_space = 0.0;
        let mut texels = 0.0;
        for (_, triangle) in coverage.covered() {
            let [a, b, c] = low
                .corners_of(&low.triangles[triangle.index()])
                .map(|corner| self.space.place(corner.position));
            let area = f64::from((b - a).cross(c - a).length()) / 2.0;
            // Logarithms, so that a few faces with tiny islands do not count for all.
            in_space += libm::log((area / coverage.outline(triangle).area()).clamp(1e-20, 1.0));
            texels += 1.0;
        }
        libm::exp(in_space / (2.0 * f64::max(texels, 1.0))) as f32
    }
}
