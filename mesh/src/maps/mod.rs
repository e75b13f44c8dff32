//! The maps, and what each measures at a point.

pub(crate) mod curvature;
pub(crate) mod hemisphere;
pub(crate) mod id;

use crate::Mesh;
use crate::mesh::blend;
use crate::projection::Point;
use crate::sampling::Edge;
use crate::tracer::Space;
use glam::{BVec3, Mat3, Vec3, Vec4};

/// What a map measures. Directions are encoded from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Map {
    /// The high mesh's shading normal in the low mesh's MikkTSpace, with green up the image.
    Normal,
    /// 0.5, plus the distance from the low mesh out to the high one over twice the reach.
    Height,
    /// The cosine-weighted share of the hemisphere that is open, at any distance.
    Ao,
    /// The cosine-weighted mean open direction, in the file's axes.
    Bent,
    /// 0.5 where the surface is flat, more where it is convex, and less in hollows.
    Curvature,
    /// The cosine-weighted mean length of inward rays, over the low mesh's diagonal.
    Thickness,
    /// The low point within the low mesh's bounding box.
    Position,
    /// The shading normal, in the file's axes.
    World,
    /// A flat colour for each material, in linear light.
    Id,
    /// 1 on the texels that have a triangle. It is never padded.
    Mask,
    /// The low point from the centre of the bounding box, over its longest side, plus 0.5. Unlike
    /// [`Position`](Self::Position), it has one scale on all axes.
    Point,
    /// The x axis of the low mesh's MikkTSpace, in the file's axes. It is interpolated as a shader
    /// does it, and so may be shorter than 1.
    Tangent,
    /// Likewise its y axis, which points up the image.
    Bitangent,
}

impl Map {
    /// Every map.
    pub const ALL: [Self; 13] = [
        Self::Normal,
        Self::Height,
        Self::Ao,
        Self::Bent,
        Self::Curvature,
        Self::Thickness,
        Self::Position,
        Self::World,
        Self::Id,
        Self::Mask,
        Self::Point,
        Self::Tangent,
        Self::Bitangent,
    ];

    /// Its name in files and flags.
    pub fn name(self) -> &'static str {
        match self {
            Self::Normal => "normal",
            Self::Height => "height",
            Self::Ao => "ao",
            Self::Bent => "bent",
            Self::Curvature => "curvature",
            Self::Thickness => "thickness",
            Self::Position => "position",
            Self::World => "world",
            Self::Id => "id",
            Self::Mask => "mask",
            Self::Point => "point",
            Self::Tangent => "tangent",
            Self::Bitangent => "bitangent",
        }
    }

    /// The map of this name.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|map| map.name() == name)
    }

    /// One or three.
    pub fn channels(self) -> usize {
        match self {
            Self::Height | Self::Ao | Self::Curvature | Self::Thickness | Self::Mask => 1,
            Self::Normal
            | Self::Bent
            | Self::Position
            | Self::World
            | Self::Id
            | Self::Point
            | Self::Tangent
            | Self::Bitangent => 3,
        }
    }

    /// Whether the number of rays changes it.
    pub fn takes_rays(self) -> bool {
        matches!(self, Self::Ao | Self::Bent | Self::Thickness)
    }

    /// Whether a high mesh changes it.
    pub fn takes_high_mesh(self) -> bool {
        !matches!(
            self,
            Self::Position | Self::Point | Self::Tangent | Self::Bitangent | Self::Mask
        )
    }

    /// The least edge that it antialiases. An id is never mixed, and some maps are smooth anyway.
    pub(crate) fn least_edge(self) -> Option<Edge> {
        match self {
            Self::Normal | Self::World => Some(Edge::Soft),
            Self::Height | Self::Ao | Self::Bent | Self::Thickness => Some(Edge::Sharp),
            Self::Curvature
            | Self::Position
            | Self::Point
            | Self::Tangent
            | Self::Bitangent
            | Self::Id
            | Self::Mask => None,
        }
    }

    pub(crate) fn is_direction(self) -> bool {
        matches!(self, Self::Normal | Self::Bent | Self::World)
    }

    /// What it has beyond the padding.
    pub(crate) fn background(self) -> Vec3 {
        match self {
            Self::Normal => Vec3::new(0.5, 0.5, 1.0),
            Self::Height
            | Self::Curvature
            | Self::Bent
            | Self::World
            | Self::Tangent
            | Self::Bitangent => Vec3::splat(0.5),
            Self::Ao | Self::Thickness => Vec3::ONE,
            Self::Position | Self::Point | Self::Id | Self::Mask => Vec3::ZERO,
        }
    }
}

/// The low mesh's tangent, bitangent and normal as a shader interpolates them: neither normalised nor
/// made orthogonal.
pub(crate) fn tangent_frame(low: &Mesh, tangents: &[[Vec4; 3]], point: &Point) -> Mat3 {
    let index = point.low_triangle.index();
    let normals = low
        .corners_of(&low.triangles[index])
        .map(|corner| corner.normal);
    let normal = blend(normals, point.low_weights);
    let tangent = blend(tangents[index].map(Vec4::truncate), point.low_weights);
    let bitangent = normal.cross(tangent) * tangents[index][0].w;
    Mat3::from_cols(tangent, bitangent, normal)
}

/// What a shader with this frame must be given to rebuild a point's normal.
pub(crate) fn in_tangent_space(frame: Mat3, point: &Point) -> Vec3 {
    if point.high_triangle.is_none() {
        return Vec3::Z;
    }
    (frame.inverse() * point.normal).normalize_or(Vec3::Z)
}

/// A point's place in the low mesh's box, which is 0.5 along an axis with no extent.
pub(crate) fn in_box(space: Space, point: &Point) -> Vec3 {
    let has_extent: BVec3 = space.extent.cmpgt(Vec3::splat(1e-6));
    let offset = Vec3::select(has_extent, point.low_position / space.extent, Vec3::ZERO);
    (offset + 0.5).clamp(Vec3::ZERO, Vec3::ONE)
}
