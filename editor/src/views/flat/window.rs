//! Which part of an image, and of its endless tiling, the 2D view looks at.
//!
//! A *place* is measured in tiles from the image's top left, so the image itself runs from 0 to 1.

use egui::{Pos2, Rect, Vec2, pos2, vec2};
use std::ops::Range;

const LEAST_ZOOM: f32 = 0.12;
const MOST_POINTS_PER_TEXEL: f32 = 64.0;
/// Rectangles are rendered in whole blocks of this side, so that a small pan renders nothing.
const BLOCK_SIDE: u32 = 64;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Window {
    pub(super) is_tiled: bool,
    /// At 1 the image just fits.
    zoom: f32,
    centre: Pos2,
    /// Where the view is on the screen.
    area: Rect,
    /// The graph's own size in texels.
    full_size: Vec2,
}

impl Default for Window {
    fn default() -> Self {
        Self {
            is_tiled: false,
            zoom: 1.0,
            centre: pos2(0.5, 0.5),
            area: Rect::from_min_size(Pos2::ZERO, Vec2::splat(1.0)),
            full_size: Vec2::splat(1.0),
        }
    }
}

impl Window {
    pub(super) fn set_area(&mut self, area: Rect, full_size: [u32; 2]) {
        self.area = Rect::from_min_size(area.min, area.size().max(Vec2::splat(1.0)));
        self.full_size = full_size.map(|side| side.max(1) as f32).into();
    }

    /// Shows the whole image, and if it is tiled some of its neighbours.
    pub(super) fn fit(&mut self) {
        self.zoom = if self.is_tiled { 0.5 } else { 1.0 };
        self.centre = Self::default().centre;
    }

    pub(super) fn is_zoomed_in(&self) -> bool {
        self.zoom > 1.0
    }

    /// How large a texel is on the screen, at the graph's own size.
    pub(super) fn points_per_texel(&self) -> f32 {
        self.zoom * (self.area.size() / self.full_size).min_elem()
    }

    pub(super) fn tile_size(&self) -> Vec2 {
        self.full_size * self.points_per_texel()
    }

    pub(super) fn pan(&mut self, points: Vec2) {
        self.centre -= points / self.tile_size();
        self.centre = if self.is_tiled {
            wrapped(self.centre)
        } else {
            self.centre.clamp(Pos2::ZERO, pos2(1.0, 1.0))
        };
    }

    /// Magnifies, and keeps what is at `pivot` there.
    pub(super) fn zoom_by(&mut self, factor: f32, pivot: Pos2) {
        let held = self.place_at(pivot);
        let most_zoom = self.zoom * MOST_POINTS_PER_TEXEL / self.points_per_texel();
        self.zoom = (self.zoom * factor).clamp(LEAST_ZOOM, most_zoom.max(1.0));
        self.pan(pivot - self.point_at(held));
    }

    /// The place within the image that is shown at a point of the screen, if any is.
    pub(super) fn place_in_image(&self, point: Pos2) -> Option<Pos2> {
        let place = self.place_at(point);
        (self.is_tiled || wrapped(place) == place).then_some(wrapped(place))
    }

    /// Where on the screen each copy of the image that is in view lies.
    pub(super) fn tiles(&self) -> Vec<Rect> {
        let [columns, rows] = self.in_view().map(|span| {
            // A very thin image would have thousands.
            let first = (span.start.floor() as i32).max(-32);
            first..(span.end.ceil() as i32).min(32)
        });
        let mut tiles = Vec::new();
        for row in rows {
            for column in columns.clone() {
                let corner = pos2(column as f32, row as f32);
                let opposite = corner + vec2(1.0, 1.0);
                tiles.push(Rect::from_min_max(
                    self.point_at(corner),
                    self.point_at(opposite),
                ));
            }
        }
        tiles
    }

    /// The corner and size of each rectangle that is in view, of an image with this many texels.
    /// There are up to four where tiles meet.
    pub(super) fn rectangles_in_view(&self, size: [u32; 2]) -> Vec<[[u32; 2]; 2]> {
        let [across, down] = self.in_view();
        let mut rectangles = Vec::new();
        for rows in texels_within(&down, size[1]) {
            for columns in texels_within(&across, size[0]) {
                let size = [columns.end - columns.start, rows.end - rows.start];
                rectangles.push([[columns.start, rows.start], size]);
            }
        }
        rectangles
    }

    /// The places that are in view, along each axis.
    fn in_view(&self) -> [Range<f32>; 2] {
        let mut least = self.place_at(self.area.min);
        let mut greatest = self.place_at(self.area.max);
        if !self.is_tiled {
            least = least.max(Pos2::ZERO);
            greatest = greatest.min(pos2(1.0, 1.0));
        }
        [least.x..greatest.x, least.y..greatest.y]
    }

    fn place_at(&self, point: Pos2) -> Pos2 {
        self.centre + (point - self.area.center()) / self.tile_size()
    }

    fn point_at(&self, place: Pos2) -> Pos2 {
        self.area.center() + (place - self.centre) * self.tile_size()
    }
}

fn wrapped(place: Pos2) -> Pos2 {
    (place - place.floor()).to_pos2()
}

/// The blocks that some places touch along an axis of `side` texels: one run, or two if they wrap.
fn texels_within(places: &Range<f32>, side: u32) -> Vec<Range<u32>> {
    let start = places.start - places.start.floor();
    let end = start + (places.end - places.start);
    let first = (start * side as f32) as u32 / BLOCK_SIDE * BLOCK_SIDE;
    let past = |place: f32| {
        let texel = (place * side as f32).ceil() as u32;
        texel.next_multiple_of(BLOCK_SIDE).min(side)
    };
    let mut runs = Vec::new();
    if end <= 1.0 {
        runs.push(first..past(end));
    } else if past(end - 1.0) < first {
        runs.extend([first..side, 0..past(end - 1.0)]);
    } else {
        runs.push(0..side);
    }
    runs.retain(|run| !run.is_empty());
    runs
}
