//! The points of gradients and curves. In both, a click adds a point, a drag moves one and a right
//! click removes one.

use crate::theme;
use egui::{Pos2, Rect, Response, Sense, Ui};

pub(super) const HINT: &str = "Click to add a point, drag to move one, right-click to remove one";

pub(super) fn rounded(number: f32) -> f32 {
    (number * 1000.0).round() / 1000.0
}

/// A position kept between those of a point's neighbours, so that the points stay in order.
pub(super) fn between(wanted: f32, index: usize, position: impl Fn(usize) -> Option<f32>) -> f32 {
    let low = index.checked_sub(1).and_then(&position);
    let high = position(index + 1);
    rounded(wanted.clamp(0.0, 1.0))
        .max(low.unwrap_or(f32::MIN))
        .min(high.unwrap_or(f32::MAX))
}

pub(super) fn handle(ui: &Ui, name: &str, index: usize, area: Rect) -> Response {
    let response = ui.interact(
        area,
        ui.id().with(("point", index)),
        Sense::click_and_drag(),
    );
    theme::named(response, &format!("{name} point {index}"))
}

pub(super) fn dragged_to(response: &Response) -> Option<Pos2> {
    response
        .interact_pointer_pos()
        .filter(|_| response.dragged_by(egui::PointerButton::Primary))
}
