//! The 3D view's menus, fields and gestures.

use super::camera::{Bearing, Camera};
use super::environment::Environment;
use super::geometry::Shape;
use super::mesh::{self, MeshRole};
use crate::editor::name_of;
use crate::theme;
use crate::views::pane::Pane;
use crate::workspace::Workspace;
use egui::{Button, ComboBox, DragValue, PointerButton, Ui};

/// The light starts this far to the camera's left, in radians, where it shows relief.
const LIGHT_OFFSET: f32 = 0.95;

/// How the user has arranged the scene.
pub(super) struct Setup {
    pub(super) shape: Shape,
    pub(super) camera: Camera,
    pub(super) light: Bearing,
    pub(super) environment: Environment,
    /// How many times the maps repeat where they would lie once.
    pub(super) tiling: u32,
    /// At 1, relief is as deep as the normal map says.
    shape_displacement: f32,
    /// The user's mesh starts as an engine would show it, with none.
    mesh_displacement: f32,
    /// In stops.
    pub(super) exposure: f32,
}

impl Default for Setup {
    fn default() -> Self {
        Self {
            shape: Shape::Sphere,
            camera: Camera::default(),
            light: first_light(Environment::Studio),
            environment: Environment::Studio,
            tiling: 1,
            shape_displacement: 1.0,
            mesh_displacement: 0.0,
            exposure: 0.0,
        }
    }
}

fn first_light(environment: Environment) -> Bearing {
    Bearing {
        azimuth: Camera::default().bearing.azimuth - LIGHT_OFFSET,
        elevation: environment.light_elevation(),
    }
}

impl Setup {
    pub(super) fn displacement(&self) -> f32 {
        match self.shape {
            Shape::Mesh => self.mesh_displacement,
            _ => self.shape_displacement,
        }
    }

    /// The menu of shapes, of which only some `can_be_shown`. Gives the mesh to choose a file for.
    pub(super) fn choose_shape(
        &mut self,
        ui: &mut Ui,
        workspace: &mut Workspace,
        can_be_shown: impl Fn(Shape) -> bool,
    ) -> Option<MeshRole> {
        let mut shapes = Vec::from(Shape::BUILT_IN.map(|shape| (shape, shape.name().to_owned())));
        if let Some(mesh) = &workspace.mesh {
            shapes.push((Shape::Mesh, name_of(mesh.low_file())));
        }
        let menu = ComboBox::from_id_salt("shape").width(76.0).height(400.0);
        let menu = menu.selected_text(self.shape.name()).show_ui(ui, |ui| {
            for (shape, name) in shapes {
                let entry = Button::selectable(self.shape == shape, name);
                if ui.add_enabled(can_be_shown(shape), entry).clicked() {
                    self.shape = shape;
                }
            }
            ui.separator();
            mesh::menu(ui, workspace)
        });
        theme::named(menu.response, "Shape");
        menu.inner.flatten()
    }

    pub(super) fn choose_environment(&mut self, ui: &mut Ui) {
        let menu = ComboBox::from_id_salt("environment").width(76.0);
        let menu = menu.selected_text(self.environment.name());
        let menu = menu.show_ui(ui, |ui| {
            for environment in Environment::ALL {
                let name = environment.name();
                let entry = ui.selectable_value(&mut self.environment, environment, name);
                if entry.changed() {
                    self.light.elevation = environment.light_elevation();
                }
            }
        });
        theme::named(menu.response, "Environment");
    }

    /// Adds the fields from the right.
    pub(super) fn show_fields(&mut self, ui: &mut Ui, has_height: bool) {
        let exposure = DragValue::new(&mut self.exposure).range(-4.0..=4.0);
        let exposure = ui.add(exposure.speed(0.02).fixed_decimals(1).suffix(" EV"));
        theme::named(exposure, "Exposure of the 3D view").on_hover_text("Exposure, in stops");

        let displacement = match self.shape {
            Shape::Mesh => &mut self.mesh_displacement,
            _ => &mut self.shape_displacement,
        };
        let amount = DragValue::new(displacement).range(0.0..=20.0);
        let amount = amount.speed(0.02).fixed_decimals(1).prefix("Displace ");
        theme::named(
            ui.add_enabled(has_height, amount),
            "Displacement of the 3D view",
        )
        .on_hover_text("At 1, height is as deep as the normal map says")
        .on_disabled_hover_text("The graph has no height output");

        let tiling = DragValue::new(&mut self.tiling).range(1..=16);
        let tiling = tiling.speed(0.04).prefix("Tile ");
        let can_tile = self.shape != Shape::Mesh;
        theme::named(ui.add_enabled(can_tile, tiling), "Tiling of the 3D view")
            .on_hover_text("How many times the maps repeat");
    }

    pub(super) fn follow_pointer(&mut self, pane: &Pane) {
        let picture = &pane.picture;
        let drag = picture.drag_delta();
        let modifiers = picture.ctx.input(|input| input.modifiers);
        if picture.dragged_by(PointerButton::Secondary) || modifiers.command {
            self.light.turn(drag);
        } else if picture.dragged_by(PointerButton::Middle) || modifiers.shift {
            self.camera.pan(drag, picture.rect.size());
        } else {
            self.camera.orbit(drag);
        }
        self.camera.zoom_by(pane.zoom_delta());
        if picture.double_clicked() {
            self.camera = Camera::default();
            self.light = first_light(self.environment);
        }
    }
}

pub(super) fn choose_size(ui: &mut Ui, workspace: &mut Workspace) {
    let before = workspace.preview_side;
    let menu = ComboBox::from_id_salt("size of the maps").width(56.0);
    let menu = menu.selected_text(before.to_string()).show_ui(ui, |ui| {
        for side in [128, 256, 512, 1024, 2048] {
            ui.selectable_value(&mut workspace.preview_side, side, side.to_string());
        }
    });
    theme::named(menu.response, "Size of the maps")
        .on_hover_text("The size that the maps of both views are made at");
    if workspace.preview_side != before {
        workspace.compile();
    }
}
