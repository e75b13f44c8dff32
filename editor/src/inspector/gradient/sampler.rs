//! The dialog that takes a gradient from a picture.

use super::fitting::fit;
use super::swatches::Swatches;
use super::{Stop, paint, written};
use crate::dialogs::answer;
use crate::inspector::slot::Slot;
use crate::task::Task;
use crate::theme;
use crate::workspace::Workspace;
use egui::{
    Color32, Context, Pos2, Sense, Slider, Stroke, TextureHandle, TextureOptions, Ui, Vec2, pos2,
    vec2,
};
use std::path::PathBuf;

const TALLEST_PICTURE: f32 = 380.0;

/// A picture, and how the user wants a gradient to be taken from it.
pub(crate) struct Sampler {
    slot: Slot,
    reading: Option<Task<Swatches>>,
    picture: Option<(Swatches, TextureHandle)>,
    /// The ends of the line that was drawn, from 0 to 1 across and down the picture.
    line: [Pos2; 2],
    is_by_lightness: bool,
    most_stops: usize,
    stops: Vec<Stop>,
}

impl Sampler {
    /// Starts to read the picture.
    pub(in crate::inspector) fn new(context: &Context, path: PathBuf, slot: Slot) -> Self {
        let read = move |_| Swatches::read(&path);
        Self {
            slot,
            reading: Some(Task::start(context, read)),
            picture: None,
            line: [pos2(0.0, 0.5), pos2(1.0, 0.5)],
            is_by_lightness: true,
            most_stops: 8,
            stops: Vec::new(),
        }
    }

    /// Gives `Some` once the dialog is done with.
    pub(crate) fn ask(&mut self, ui: &mut Ui, workspace: &mut Workspace) -> Option<()> {
        ui.heading("Take a gradient from a picture");
        let mut is_changed = false;
        if let Some(result) = Task::finished(&mut self.reading) {
            let Some(swatches) = workspace.report(result) else {
                return Some(());
            };
            let (image, options) = (swatches.to_image(), TextureOptions::LINEAR);
            self.picture = Some((swatches, ui.ctx().load_texture("sampler", image, options)));
            is_changed = true;
        }
        let Some((_, texture)) = &self.picture else {
            ui.weak("Reading the picture…");
            return answer(ui, &["Cancel"]).map(drop);
        };

        ui.weak("Drag a line across it, or take all its colours from dark to light.");
        is_changed |= self.show_picture(ui, &texture.clone());
        is_changed |= ui.horizontal(|ui| self.show_choices(ui)).inner;
        if is_changed && let Some((swatches, _)) = &self.picture {
            let colours = if self.is_by_lightness {
                swatches.by_lightness()
            } else {
                swatches.along(self.line)
            };
            self.stops = fit(&colours, self.most_stops);
        }
        let (bar, _) = ui.allocate_exact_size(vec2(ui.available_width(), 30.0), Sense::hover());
        paint(ui, &self.stops, bar);
        if self.stops.is_empty() {
            ui.colored_label(
                theme::WARNING,
                "The picture is transparent, and has no colours.",
            );
            return answer(ui, &["Cancel"]).map(drop);
        }
        if answer(ui, &["Use", "Cancel"])? == "Use" {
            workspace.change(|edit| self.slot.set(edit, written(&self.stops)));
        }
        Some(())
    }

    /// Says whether the line has moved.
    fn show_picture(&mut self, ui: &mut Ui, texture: &TextureHandle) -> bool {
        let room = vec2(ui.available_width(), TALLEST_PICTURE);
        let size = texture.size_vec2() * (room / texture.size_vec2()).min_elem();
        // A picture of one row must still be tall enough to drag on.
        let size = size.max(Vec2::splat(48.0));
        let placed = ui.vertical_centered(|ui| ui.allocate_exact_size(size, Sense::drag()));
        let (area, response) = placed.inner;
        ui.painter()
            .image(texture.id(), area, theme::WHOLE, Color32::WHITE);
        let response = theme::named(response, "Picture to sample");
        let response = response.on_hover_cursor(egui::CursorIcon::Crosshair);

        let on_picture = |at: Pos2| ((area.clamp(at) - area.min) / area.size()).to_pos2();
        let start = ui.input(|input| input.pointer.press_origin());
        let ends = start.zip(response.interact_pointer_pos());
        let drawn = ends.filter(|(start, end)| start != end);
        if let Some((start, end)) = drawn {
            self.line = [start, end].map(on_picture);
            self.is_by_lightness = false;
        }
        if !self.is_by_lightness {
            let [from, to] = self.line.map(|end| area.lerp_inside(end.to_vec2()));
            for (colour, width) in [(Color32::BLACK, 3.5), (Color32::WHITE, 1.5)] {
                ui.painter()
                    .line_segment([from, to], Stroke::new(width, colour));
                ui.painter().circle_filled(from, 3.0 + width / 2.0, colour);
            }
        }
        drawn.is_some()
    }

    /// Says whether any was changed.
    fn show_choices(&mut self, ui: &mut Ui) -> bool {
        let before = (self.is_by_lightness, self.most_stops);
        ui.selectable_value(&mut self.is_by_lightness, true, "By lightness");
        ui.selectable_value(&mut self.is_by_lightness, false, "Along the line");
        ui.add_space(12.0);
        ui.weak("Most stops");
        theme::named(
            ui.add(Slider::new(&mut self.most_stops, 2..=32)),
            "Most stops",
        );
        before != (self.is_by_lightness, self.most_stops)
    }
}
