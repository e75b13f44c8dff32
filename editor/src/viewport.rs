//! The preview: the material lit on a shape, or one image tiled.

use crate::pictures::{Pictures, Subject};
use crate::theme;
use crate::workspace::Workspace;
use egui::{Align2, Color32, ComboBox, FontId, Rect, Sense, Ui, Vec2, vec2};
use texgraph::preview::PreviewShape;
use texgraph::{Name, Target};

pub(crate) struct Viewport {
    /// `None` is the tiled view.
    shape: Option<PreviewShape>,
    /// The graph's output that is tiled when no node is selected.
    output: Option<Name>,
    /// The selected node's output that is tiled.
    port: Option<Name>,
    /// How many tiles fit across, and the place in the middle.
    tiles: f32,
    centre: Vec2,
}

impl Default for Viewport {
    fn default() -> Self {
        Self {
            shape: Some(PreviewShape::Sphere),
            output: None,
            port: None,
            tiles: 2.0,
            centre: Vec2::splat(1.0),
        }
    }
}

impl Viewport {
    /// Draws the preview, and says what it should show.
    pub(crate) fn show(
        &mut self,
        ui: &mut Ui,
        workspace: &mut Workspace,
        pictures: &Pictures,
    ) -> Subject {
        let node = workspace.only_selected().map(|id| workspace.path_to(&id));
        let (names, chosen): (Vec<Name>, _) =
            match node.as_ref().and_then(|path| workspace.compiled.node(path)) {
                Some(view) => (
                    view.outputs.into_iter().map(|(name, _)| name).collect(),
                    &mut self.port,
                ),
                None => (
                    workspace.file().outputs.keys().cloned().collect(),
                    &mut self.output,
                ),
            };
        let name = chosen
            .clone()
            .filter(|name| names.contains(name))
            .or(names.first().cloned())
            .unwrap_or("".into());
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 3.0;
            ui.selectable_value(&mut self.shape, Some(PreviewShape::Sphere), "Sphere");
            ui.selectable_value(&mut self.shape, Some(PreviewShape::Plane), "Plane");
            ui.selectable_value(&mut self.shape, None, "Tiled")
                .on_hover_text("The selected node, or else an output");
            ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
                choose_size(ui, workspace);
                if self.shape.is_none() {
                    ComboBox::from_id_salt("tiled")
                        .width(90.0)
                        .truncate()
                        .selected_text(&*name)
                        .show_ui(ui, |ui| {
                            for name in &names {
                                ui.selectable_value(chosen, Some(name.clone()), name.as_str());
                            }
                        });
                }
            });
        });
        let side = ui
            .available_width()
            .min(ui.ctx().content_rect().height() * 0.45);
        let (area, response) =
            ui.allocate_exact_size(vec2(ui.available_width(), side), Sense::click_and_drag());
        ui.painter().rect_filled(area, 3.0, theme::WELL);
        match pictures.preview() {
            Some((_, texture)) if self.shape.is_some() => {
                let square = Rect::from_center_size(area.center(), Vec2::splat(side));
                egui::Image::new(texture)
                    .corner_radius(3.0)
                    .paint_at(ui, square);
            }
            Some((_, texture)) => {
                let window = self.pan_and_zoom(ui, &response, texture.aspect_ratio());
                ui.painter()
                    .image(texture.id(), area, window, Color32::WHITE);
            }
            None => {
                let text = if pictures.is_busy(workspace) {
                    ""
                } else if workspace.file().outputs.is_empty() {
                    "Wire a node to Outputs to see it here"
                } else {
                    "This image cannot be made: see the problems"
                };
                ui.painter().text(
                    area.center(),
                    Align2::CENTER_CENTER,
                    text,
                    FontId::default(),
                    theme::FAINT,
                );
            }
        }
        // Steps of 64 pixels keep a drag of the panel's edge from relighting at every width.
        let pixels = ((side * ui.pixels_per_point()) as u32)
            .next_multiple_of(64)
            .min(workspace.preview_side);
        match (self.shape, node) {
            (Some(shape), _) => Subject::Lit(shape, pixels),
            (None, Some(path)) => Subject::Flat(Target::node(path).port(&*name)),
            (None, None) => Subject::Flat(Target::output(&*name)),
        }
    }

    /// Gives the part of the endless tiling that is in view.
    fn pan_and_zoom(&mut self, ui: &Ui, response: &egui::Response, aspect: f32) -> Rect {
        if response.double_clicked() {
            self.tiles = Self::default().tiles;
            self.centre = Self::default().centre;
        }
        if response.hovered() {
            let zoom = ui
                .input(|input| input.zoom_delta() * (input.smooth_scroll_delta().y * 0.003).exp());
            self.tiles = (self.tiles / zoom).clamp(0.03, 12.0);
        }
        let per_point = vec2(1.0, aspect) * self.tiles / response.rect.width();
        self.centre -= response.drag_delta() * per_point;
        Rect::from_center_size(self.centre.to_pos2(), response.rect.size() * per_point)
    }
}

fn choose_size(ui: &mut Ui, workspace: &mut Workspace) {
    let before = workspace.preview_side;
    let menu = ComboBox::from_id_salt("preview size")
        .width(56.0)
        .selected_text(before.to_string())
        .show_ui(ui, |ui| {
            for side in [128, 256, 512, 1024, 2048] {
                ui.selectable_value(&mut workspace.preview_side, side, side.to_string());
            }
        });
    menu.response
        .on_hover_text("The size that the preview's maps are made at");
    if workspace.preview_side != before {
        workspace.compile();
    }
}
