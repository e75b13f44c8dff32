//! Where the scene is seen from, and lit from. The shape lies within the unit sphere, with y up.

use egui::Vec2;
use glam::camera::rh::proj::directx::{orthographic, perspective};
use glam::camera::rh::view::look_at_mat4;
use glam::{Mat4, Vec3};

const DISTANCE: f32 = 4.6;
/// Half of what is in view at the target before any zoom, along the picture's shorter side.
const HALF_VIEW: f32 = 1.15;
/// How far from the middle a displaced shape may reach.
const REACH: f32 = 1.4;
const RADIANS_PER_POINT: f32 = 0.009;
/// Straight above, no way is up.
const STEEPEST: f32 = 1.55;

/// A direction, in radians from the z axis towards x, and above the horizon.
#[derive(Clone, Copy)]
pub(super) struct Bearing {
    pub(super) azimuth: f32,
    pub(super) elevation: f32,
}

impl Bearing {
    pub(super) fn direction(self) -> Vec3 {
        let (sine, cosine) = self.azimuth.sin_cos();
        let (up, level) = self.elevation.sin_cos();
        Vec3::new(sine * level, up, cosine * level)
    }

    /// Follows a drag.
    pub(super) fn turn(&mut self, points: Vec2) {
        self.azimuth += points.x * RADIANS_PER_POINT;
        self.elevation = (self.elevation - points.y * RADIANS_PER_POINT).clamp(-STEEPEST, STEEPEST);
    }

    /// What a light that is far off this way sees of the shape.
    pub(super) fn shadow_from_world(self) -> Mat4 {
        let view = look_at_mat4(self.direction() * REACH, Vec3::ZERO, Vec3::Y);
        orthographic(-REACH, REACH, -REACH, REACH, 0.0, 2.0 * REACH) * view
    }
}

/// It circles its target. It zooms as a lens does, and so never ends up inside the shape.
pub(super) struct Camera {
    pub(super) bearing: Bearing,
    target: Vec3,
    zoom: f32,
}

impl Default for Camera {
    fn default() -> Self {
        Self {
            bearing: Bearing {
                azimuth: 0.45,
                elevation: 0.26,
            },
            target: Vec3::ZERO,
            zoom: 1.0,
        }
    }
}

impl Camera {
    /// The near side of the shape follows the drag.
    pub(super) fn orbit(&mut self, points: Vec2) {
        self.bearing.turn(-points / self.zoom.max(1.0).sqrt());
    }

    /// Follows a drag in a picture of `size` points.
    pub(super) fn pan(&mut self, points: Vec2, size: Vec2) {
        let length = points * (2.0 * HALF_VIEW / (self.zoom * size.min_elem().max(1.0)));
        let in_view = Vec3::new(-length.x, length.y, 0.0);
        let in_world = self.view_from_world().inverse().transform_vector3(in_view);
        self.target = (self.target + in_world).clamp_length_max(REACH);
    }

    pub(super) fn zoom_by(&mut self, factor: f32) {
        self.zoom = (self.zoom * factor).clamp(0.3, 24.0);
    }

    pub(super) fn view_from_world(&self) -> Mat4 {
        let eye = self.target + self.bearing.direction() * DISTANCE;
        look_at_mat4(eye, self.target, Vec3::Y)
    }

    /// `aspect` is the picture's width over its height.
    pub(super) fn clip_from_view(&self, aspect: f32) -> Mat4 {
        let half_height = HALF_VIEW / (self.zoom * aspect.min(1.0));
        let field = 2.0 * (half_height / DISTANCE).atan();
        let near = DISTANCE - 2.0 * REACH;
        let far = DISTANCE + 2.0 * REACH;
        perspective(field, aspect, near, far)
    }
}
