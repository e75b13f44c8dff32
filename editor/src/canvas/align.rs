//! Lining the selected nodes up, and spacing them evenly.

use super::Canvas;
use super::parts::Parts;
use crate::workspace::Workspace;
use egui::{Align, Rect, Vec2};

/// The least room that is left between two cards, across and down.
const LEAST_GAP: Vec2 = egui::vec2(40.0, 20.0);

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Alignment {
    Left,
    Right,
    Top,
    Bottom,
    /// With their middles at one height.
    Row,
    SpreadAcross,
    SpreadDown,
}

/// A coordinate's position in a point.
const X: usize = 0;
const Y: usize = 1;

impl Canvas {
    pub(crate) fn align(&mut self, workspace: &mut Workspace, alignment: Alignment) {
        self.refresh(workspace);
        let Parts { cards, .. } = self.selected_parts(workspace);
        let mut areas: Vec<Rect> = cards.iter().map(|&card| self.areas[card]).collect();
        match alignment {
            Alignment::Left => line_up(&mut areas, X, Align::Min),
            Alignment::Right => line_up(&mut areas, X, Align::Max),
            Alignment::Top => line_up(&mut areas, Y, Align::Min),
            Alignment::Bottom => line_up(&mut areas, Y, Align::Max),
            Alignment::Row => line_up(&mut areas, Y, Align::Center),
            Alignment::SpreadAcross => spread(&mut areas, X),
            Alignment::SpreadDown => spread(&mut areas, Y),
        }
        for (card, area) in cards.into_iter().zip(areas) {
            self.areas[card] = Rect::from_min_size(area.min.round(), area.size());
        }
        self.save_places(workspace);
    }
}

/// Gives areas one coordinate for a side or their middles. Those that would then overlap make room
/// along the line.
fn line_up(areas: &mut [Rect], axis: usize, side: Align) {
    let bounds = areas.iter().copied().fold(Rect::NOTHING, Rect::union);
    let along = 1 - axis;
    let mut end_of_last = f32::NEG_INFINITY;
    for area in in_order(areas, along) {
        let room = bounds.size()[axis] - area.size()[axis];
        put(area, axis, bounds.min[axis] + room * side.to_factor());
        if area.min[along] < end_of_last {
            put(area, along, end_of_last + LEAST_GAP[along]);
        }
        end_of_last = area.max[along];
    }
}

/// Makes the gaps between areas equal. The first stays, and so does the last if there is room.
fn spread(areas: &mut [Rect], axis: usize) {
    let areas = in_order(areas, axis);
    let [first, .., last] = &areas[..] else {
        return;
    };
    let filled: f32 = areas.iter().map(|area| area.size()[axis]).sum();
    let free = last.max[axis] - first.min[axis] - filled;
    let gap = LEAST_GAP[axis].max(free / (areas.len() - 1) as f32);
    let mut start = first.min[axis];
    for area in areas {
        put(area, axis, start);
        start = area.max[axis] + gap;
    }
}

fn in_order(areas: &mut [Rect], axis: usize) -> Vec<&mut Rect> {
    let mut areas: Vec<&mut Rect> = areas.iter_mut().collect();
    areas.sort_by(|first, second| first.min[axis].total_cmp(&second.min[axis]));
    areas
}

/// Moves an area along an axis, so that it starts at a coordinate.
fn put(area: &mut Rect, axis: usize, start: f32) {
    let mut corner = area.min;
    corner[axis] = start;
    *area = Rect::from_min_size(corner, area.size());
}
