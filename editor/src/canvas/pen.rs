//! Painting in the graph's space.

use egui::emath::TSTransform;
use egui::{Align, Align2, Color32, FontId, Id, Painter, Pos2, Rect, Stroke, StrokeKind};

/// Text that would be smaller than this on the screen is left out.
const SMALLEST_TEXT: f32 = 4.0;

/// Takes places and sizes in the graph's space, and paints them on the screen.
pub(crate) struct Pen {
    /// In the screen's space, and clipped to the canvas.
    pub(super) painter: Painter,
    /// From the graph's space to the screen's.
    pub(super) view: TSTransform,
}

impl Pen {
    pub(super) fn zoom(&self) -> f32 {
        self.view.scaling
    }

    /// The part of the graph's space that is on the screen.
    pub(super) fn visible(&self) -> Rect {
        self.view.inverse() * self.painter.clip_rect()
    }

    pub(super) fn fill(&self, area: Rect, corner: f32, colour: Color32) {
        self.painter
            .rect_filled(self.view * area, corner * self.zoom(), colour);
    }

    /// Its width is on the screen, so that it shows at every zoom.
    pub(super) fn outline(&self, area: Rect, corner: f32, stroke: Stroke) {
        let corner = corner * self.zoom();
        self.painter
            .rect_stroke(self.view * area, corner, stroke, StrokeKind::Outside);
    }

    pub(super) fn dot(&self, centre: Pos2, radius: f32, fill: Color32, rim: Color32) {
        let rim = Stroke::new(1.5 * self.zoom(), rim);
        self.painter
            .circle(self.view * centre, radius * self.zoom(), fill, rim);
    }

    /// Writes one line, which is sharp at every zoom. One that is too long is made smaller.
    pub(super) fn write(&self, area: Rect, align: Align, text: &str, size: f32, colour: Color32) {
        let area = self.view * area;
        let size = size * self.zoom();
        if size < SMALLEST_TEXT || !self.painter.clip_rect().intersects(area) {
            return;
        }
        let lay_out = |size| {
            self.painter
                .layout_no_wrap(text.into(), font_of_size(size), colour)
        };
        let mut galley = lay_out(size);
        if galley.size().x > area.width() {
            galley = lay_out(size * area.width() / galley.size().x);
        }
        let place = Align2([align, Align::Center]).align_size_within_rect(galley.size(), area);
        self.painter.galley(place.min, galley, colour);
    }

    /// Writes text that wraps, from an area's top. What does not fit is cut off.
    pub(super) fn write_paragraph(&self, area: Rect, text: &str, size: f32, colour: Color32) {
        let area = self.view * area;
        let size = size * self.zoom();
        if size >= SMALLEST_TEXT {
            let painter = self.painter.with_clip_rect(area.expand(size / 2.0));
            let galley = painter.layout(text.into(), font_of_size(size), colour, area.width());
            painter.galley(area.min, galley, colour);
        }
    }

    /// Tells screen readers of a part of the canvas. The label is made only if one is listening.
    pub(super) fn announce(&self, id: Id, area: Rect, label: impl FnOnce() -> String) {
        let Rect { min, max } = self.view * area;
        let [left, top, right, bottom] = [min.x, min.y, max.x, max.y].map(f64::from);
        self.painter.ctx().accesskit_node_builder(id, |node| {
            node.set_role(egui::accesskit::Role::Button);
            node.set_label(label());
            node.set_bounds(egui::accesskit::Rect::new(left, top, right, bottom));
        });
    }
}

/// Each size takes room in the font's atlas, so they come in steps of a half.
pub(super) fn font_of_size(size: f32) -> FontId {
    FontId::proportional((size * 2.0).floor().max(2.0) / 2.0)
}
