//! Panning, zooming and framing.

use super::Canvas;
use crate::workspace::Workspace;
use egui::emath::TSTransform;
use egui::{Pos2, Rect, Ui, Vec2};
use std::ops::RangeInclusive;
use texgraph::Name;

pub(super) const ZOOMS: RangeInclusive<f32> = 0.08..=2.5;
/// The room that is left around what is framed.
const FRAME_MARGIN: f32 = 24.0;
/// The zoom's logarithm changes by this for each point that the wheel scrolls.
const ZOOM_PER_POINT: f32 = 0.004;

impl Canvas {
    /// Fits some nodes and the selected notes, or else the whole graph, into the next frame.
    pub(crate) fn frame(&mut self, nodes: &[Name]) {
        self.to_frame = Some(nodes.into());
    }

    /// Brings the selection into view, if it is not.
    pub(crate) fn reveal_selection(&mut self) {
        self.reveals_selection = true;
    }

    /// This frame's transform from the graph's space to that of a panel of this size. An instance
    /// that is seen for the first time is framed whole.
    pub(super) fn update_view(&mut self, workspace: &Workspace, size: Vec2) -> TSTransform {
        let centred = |area: Rect, zoom: f32| {
            TSTransform::new(size / 2.0 - area.center().to_vec2() * zoom, zoom)
        };
        let to_frame = self.to_frame.take();
        let mut view = match self.views.get(&workspace.instance) {
            Some(&view) if to_frame.is_none() => view,
            _ => {
                let area =
                    self.bounds_of_parts(&self.with_selected_notes(&to_frame.unwrap_or_default()));
                let area = area
                    .unwrap_or_else(|| self.bounds_of(&[]))
                    .expand(FRAME_MARGIN);
                let zoom_to_fit = (size / area.size()).min_elem();
                centred(area, zoom_to_fit.clamp(*ZOOMS.start(), 1.0))
            }
        };
        if std::mem::take(&mut self.reveals_selection) && !workspace.selection.is_empty() {
            let selected = self.bounds_of(&workspace.selection);
            let panel = Rect::from_min_size(Pos2::ZERO, size);
            if !panel.contains_rect(view * selected) {
                view = centred(selected, view.scaling);
            }
        }
        // The first compilation may bring a timeline or problems, which take some of the room.
        if workspace.is_opening() {
            self.to_frame = Some(Vec::new());
        }
        self.views.insert(workspace.instance.clone(), view);
        view
    }

    /// Moves what is in view by a way in the graph's space.
    pub(super) fn move_view(&mut self, instance: &[Name], way: Vec2) {
        if let Some(view) = self.views.get_mut(instance) {
            view.translation -= way * view.scaling;
        }
    }

    pub(super) fn pan_and_zoom(&mut self, ui: &Ui, instance: &[Name]) {
        let (Some(pointer), Some(view)) = (self.pointer, self.views.get_mut(instance)) else {
            return;
        };
        let before = *view;
        ui.input(|input| {
            // The point under the pointer stays where it is.
            let scroll = input.smooth_scroll_delta();
            let factor = input.zoom_delta() * (scroll.y * ZOOM_PER_POINT).exp();
            let zoom = (view.scaling * factor).clamp(*ZOOMS.start(), *ZOOMS.end());
            view.translation += pointer.to_vec2() * (view.scaling - zoom) + Vec2::X * scroll.x;
            view.scaling = zoom;

            // A right button that does not move is a click, which opens a menu.
            let mouse = &input.pointer;
            if mouse.middle_down() || mouse.secondary_down() && mouse.is_decidedly_dragging() {
                view.translation += mouse.delta();
            }
        });
        if *view != before {
            ui.ctx().request_repaint();
        }
    }
}
