//! The sides that a model is seen from, and where its points fall in the picture.

use super::vector::{Vector, vector};
use crate::model::{Model, bounds};

/// From the model's centre, in halves of its longest extent.
const DISTANCE: f32 = 7.0;
/// The share of the picture's side that the model takes.
const FILL: f32 = 0.88;

/// A side to look from.
pub(super) struct View {
    pub(super) label: &'static str,
    /// Degrees round the y axis, from z towards x.
    turn: f32,
    /// Degrees above the horizon.
    rise: f32,
}

impl View {
    /// Between them they show the top, the bottom and all round.
    pub(super) const ALL: [Self; 4] = [
        Self::new("front", 30.0, 15.0),
        Self::new("from above", 120.0, 50.0),
        Self::new("back", 210.0, 15.0),
        Self::new("from below", 300.0, -45.0),
    ];

    const fn new(label: &'static str, turn: f32, rise: f32) -> Self {
        Self { label, turn, rise }
    }
}

/// Takes a model into the studio, where the eye is at the origin and looks along −z.
pub(super) struct Camera {
    /// The model's directions that are to the right, up and towards the eye.
    axes: [Vector; 3],
    centre: Vector,
    scale: f32,
    /// The slopes, to the right and upwards, of the ray through the middle of the picture.
    aim: [f32; 2],
    /// The pixels for a slope of 1.
    zoom: f32,
    half_side: f32,
}

impl Camera {
    /// A camera whose picture the model just fits.
    pub(super) fn new(model: &Model, view: &View, side: u32) -> Self {
        let corners = || model.faces().flat_map(|face| &face.corners);
        let (sin_turn, cos_turn) = libm::sincosf(view.turn.to_radians());
        let (sin_rise, cos_rise) = libm::sincosf(view.rise.to_radians());
        let right = vector(cos_turn, 0.0, -sin_turn);
        let out = vector(sin_turn * cos_rise, sin_rise, cos_turn * cos_rise);
        let (centre, reach) = centre_and_reach(corners().map(|corner| corner.position));
        let mut camera = Self {
            axes: [right, out.cross(right), out],
            centre,
            scale: 1.0 / reach,
            aim: [0.0; 2],
            zoom: 1.0,
            half_side: side as f32 / 2.0,
        };

        let slopes = corners().map(|corner| {
            let point = camera.place(corner.position.into());
            [point.x / -point.z, point.y / -point.z, 0.0]
        });
        let (aim, widest_slope) = centre_and_reach(slopes);
        camera.aim = [aim.x, aim.y];
        camera.zoom = FILL * camera.half_side / widest_slope;
        camera
    }

    /// One of the model's directions, in the studio.
    pub(super) fn turn(&self, direction: Vector) -> Vector {
        self.axes.map(|axis| axis.dot(direction)).into()
    }

    /// One of the model's points, in the studio.
    pub(super) fn place(&self, position: Vector) -> Vector {
        self.turn((position - self.centre) * self.scale) - vector(0.0, 0.0, DISTANCE)
    }

    /// One of the model's points, as pixels from the left, pixels from the top, and depth.
    pub(super) fn project(&self, position: Vector) -> Vector {
        let point = self.place(position);
        let depth = -point.z;
        vector(
            self.half_side + (point.x / depth - self.aim[0]) * self.zoom,
            self.half_side - (point.y / depth - self.aim[1]) * self.zoom,
            depth,
        )
    }
}

/// The centre of the box around some points, and half of its longest side.
fn centre_and_reach(points: impl Iterator<Item = [f32; 3]>) -> (Vector, f32) {
    // Halving first keeps the largest numbers finite.
    let [least, greatest] = bounds(points).map(|corner| Vector::from(corner) * 0.5);
    let reach = greatest - least;
    (least + greatest, reach.x.max(reach.y).max(reach.z))
}
