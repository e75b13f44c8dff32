//! A small map of the whole graph, which moves the view when it is clicked or dragged.

use super::Canvas;
use super::drawing::CLICK_AND_DRAG;
use super::pen::Pen;
use super::selection::drag_movement;
use crate::theme;
use egui::emath::TSTransform;
use egui::{Align2, Color32, Id, Mesh, PointerButton, Rect, Stroke, StrokeKind, Ui, Vec2, vec2};
use texgraph::Name;

const LARGEST: Vec2 = vec2(210.0, 140.0);
const SMALLEST: Vec2 = vec2(70.0, 50.0);
/// Between the map and the canvas's corner, and between the graph and the map's edge.
const MARGIN: f32 = 10.0;

impl Canvas {
    pub(crate) fn toggle_minimap(&mut self) {
        self.hides_minimap = !self.hides_minimap;
    }

    /// It is there only while some of the graph is out of view.
    pub(super) fn show_minimap(
        &mut self,
        ui: &Ui,
        pen: &Pen,
        selected: &[bool],
        instance: &[Name],
    ) {
        let id = Id::new("minimap");
        let graph = self.bounds_of(&[]);
        let in_view = pen.visible();
        if self.hides_minimap || in_view.contains_rect(graph) && !ui.ctx().is_being_dragged(id) {
            return;
        }

        let scale = ((LARGEST - Vec2::splat(2.0 * MARGIN)) / graph.size()).min_elem();
        let size = (graph.size() * scale + Vec2::splat(2.0 * MARGIN)).max(SMALLEST);
        let corner = pen.painter.clip_rect().shrink(MARGIN);
        let map = Align2::RIGHT_BOTTOM.align_size_within_rect(size, corner);
        let to_map = TSTransform::new(map.center() - graph.center() * scale, scale);
        self.paint_minimap(pen, map, to_map, selected);

        // A press beside the view's rectangle brings that under the pointer, and a drag carries it.
        let response = ui.interact(map, id, CLICK_AND_DRAG);
        pen.announce(id, pen.view.inverse() * map, || "minimap".into());
        let press = ui.input(|input| input.pointer.press_origin());
        let is_beside = |at: &egui::Pos2| !(to_map * in_view).contains(*at);
        let target = match press.filter(is_beside) {
            Some(at) if response.drag_started_by(PointerButton::Primary) => Some(at),
            _ => response
                .interact_pointer_pos()
                .filter(|_| response.clicked()),
        };
        let mut way = target.map_or(Vec2::ZERO, |at| to_map.inverse() * at - in_view.center());
        if response.dragged_by(PointerButton::Primary) {
            way += drag_movement(&response) / scale;
        }
        if way != Vec2::ZERO {
            self.move_view(instance, way);
            ui.ctx().request_repaint();
        }
    }

    fn paint_minimap(&self, pen: &Pen, map: Rect, to_map: TSTransform, selected: &[bool]) {
        let painter = pen.painter.with_clip_rect(map);
        let edge = Stroke::new(1.0, theme::RAISED);
        painter.rect(map, 4.0, theme::WELL, edge, StrokeKind::Inside);

        // One mesh keeps hundreds of cards cheap.
        let mut mesh = Mesh::default();
        for note in &self.notes.all {
            mesh.add_colored_rect(to_map * note.area, note.colour.gamma_multiply(0.25));
        }
        for ((card, &area), &is_selected) in self.cards.iter().zip(&self.areas).zip(selected) {
            let colour = match card.diagnostics.first() {
                _ if is_selected => theme::ACCENT,
                Some(worst) => theme::of_severity(worst),
                None => card.colour.lerp_to_gamma(Color32::WHITE, 0.2),
            };
            let area = to_map * area;
            let size = area.size().max(Vec2::splat(1.5));
            mesh.add_colored_rect(Rect::from_center_size(area.center(), size), colour);
        }
        painter.add(mesh);

        let in_view = (to_map * pen.visible()).intersect(map.shrink(1.0));
        if in_view.is_positive() {
            let fill = Color32::from_white_alpha(8);
            let edge = Stroke::new(1.0, theme::FAINT);
            painter.rect(in_view, 2.0, fill, edge, StrokeKind::Inside);
        }
    }
}
