//! The 3D view: the graph's outputs as a material, lit on a shape.
//!
//! | Module | Its job |
//! |---|---|
//! | [`controls`], [`camera`], [`mesh`] | What the user chooses |
//! | [`maps`], [`geometry`], [`environment`] | What is drawn |
//! | [`stage`], [`pipelines`], [`frame`], [`drawing`] | Drawing it on the window's device |
//! | [`still`] | The picture to show when there is no device |

mod camera;
mod controls;
mod drawing;
mod environment;
mod frame;
mod geometry;
mod maps;
mod mesh;
mod pipelines;
mod stage;
mod still;

pub(crate) use mesh::{MeshRole, use_mesh};

use super::pane::Pane;
use super::passes::Passes;
use crate::gpu::Gpu;
use crate::theme;
use crate::workspace::Workspace;
use controls::Setup;
use egui::{Color32, ColorImage, Context, Rect, RichText, TextureId, Vec2};
use geometry::{GeometryOrder, Shape};
use maps::MapsOrder;
use stage::Stage;
use std::path::PathBuf;
use still::StillOrder;
use texgraph::Diagnostic;
use texgraph::preview::PreviewShape;

const HINT: &str = "Right-drag moves the light";

#[derive(Default)]
pub(super) struct SceneView {
    setup: Setup,
    maps: Passes<MapsOrder>,
    geometry: Passes<GeometryOrder>,
    stage: Option<Stage>,
    /// Why the device cannot draw the scene. It is tried again with another shape or size of maps.
    failure: Option<(Diagnostic, Shape, u32)>,
    still: Passes<StillOrder>,
    /// The shorter side of the picture, in pixels.
    side: u32,
    has_height: bool,
    /// Whether the graph has no output that can be shown.
    is_bare: bool,
    /// The low mesh that the workspace had when it was last looked at.
    mesh_file: Option<PathBuf>,
}

impl SceneView {
    pub(super) fn picture(&self) -> Option<&ColorImage> {
        match &self.stage {
            Some(stage) => stage.picture(),
            None => self.still.made.as_ref().map(|still| &*still.picture),
        }
    }

    pub(super) fn is_busy(&self) -> bool {
        let is_undrawn = self.maps.made.is_some() || self.geometry.made.is_some();
        is_undrawn || self.maps.is_busy() || self.geometry.is_busy() || self.still.is_busy()
    }

    /// Has the full maps wait for other work, whose images they then find in the cache.
    pub(super) fn hold_back(&mut self, is_held_back: bool) {
        self.maps.is_held_back = is_held_back;
        self.still.is_held_back = is_held_back;
    }

    pub(super) fn forget_document(&mut self) {
        self.forget_scene();
        self.still = Passes::default();
    }

    fn forget_scene(&mut self) {
        self.maps = Passes::default();
        self.geometry = Passes::default();
        if let Some(stage) = &mut self.stage {
            stage.clear();
        }
    }

    /// The device to draw on, unless there is none that can.
    fn gpu(&self, workspace: &Workspace) -> Option<Gpu> {
        workspace.gpu.clone().filter(|_| self.failure.is_none())
    }

    pub(super) fn update(&mut self, context: &Context, workspace: &mut Workspace, is_shown: bool) {
        self.failure.take_if(|(_, shape, side)| {
            *shape != self.setup.shape || *side != workspace.preview_side
        });
        self.follow_mesh(workspace);
        if !is_shown {
            return self.forget_document();
        }

        let compiled = &workspace.compiled;
        let maps = MapsOrder::of(compiled);
        self.has_height = maps.has_height;
        self.is_bare = maps.images().next().is_none();
        if self.gpu(workspace).is_none() {
            let still = StillOrder {
                maps,
                shape: still_shape(self.setup.shape).unwrap_or(PreviewShape::Sphere),
                // Steps of 64 pixels keep a drag of the strip's edge from relighting at every size.
                side: self.side.next_multiple_of(64).min(workspace.preview_side),
            };
            self.forget_scene();
            let still = (!self.is_bare).then_some(still);
            return self.still.update(context, workspace, still);
        }

        let [width, height] = compiled.graph().size;
        let shape = self.setup.shape;
        let geometry = GeometryOrder {
            shape,
            mesh: compiled.mesh_key().filter(|_| shape == Shape::Mesh),
            aspect: width as f32 / height as f32,
            is_displaced: self.has_height && self.setup.displacement() > 0.0,
        };
        self.still = Passes::default();
        self.geometry.update(context, workspace, Some(geometry));
        self.maps.update(context, workspace, Some(maps));
    }

    /// Shows a mesh as soon as it is chosen, and a sphere once it is gone.
    fn follow_mesh(&mut self, workspace: &Workspace) {
        let file = workspace.mesh.as_ref().map(|mesh| mesh.low_file());
        if file == self.mesh_file.as_deref() {
            return;
        }
        self.mesh_file = file.map(Into::into);
        if file.is_some() && workspace.gpu.is_some() {
            self.setup.shape = Shape::Mesh;
        } else if self.setup.shape == Shape::Mesh {
            self.setup.shape = Shape::Sphere;
        }
    }

    /// Gives the mesh that the user wants to choose a file for.
    pub(super) fn show(&mut self, mut pane: Pane, workspace: &mut Workspace) -> Option<MeshRole> {
        let has_gpu = workspace.gpu.is_some();
        let can_be_shown = |shape| has_gpu || still_shape(shape).is_some();
        let mesh_to_choose = self
            .setup
            .choose_shape(&mut pane.header, workspace, can_be_shown);

        let pixels = pane.picture.rect.size() * pane.painter.pixels_per_point();
        let size = [pixels.x, pixels.y].map(|side| side.round() as u32);
        self.side = size[0].min(size[1]);
        if let Some(gpu) = self.gpu(workspace) {
            self.setup.choose_environment(&mut pane.header);
            self.setup.show_fields(&mut pane.footer, self.has_height);
            self.setup.follow_pointer(&pane);
            match gpu.checked(|| self.draw(&gpu, size)) {
                Ok(Some(texture)) => paint(&pane, texture, pane.picture.rect),
                Ok(None) => {}
                Err(error) => {
                    self.stage = None;
                    self.failure = Some((error, self.setup.shape, workspace.preview_side));
                }
            }
        } else if let Some(still) = &self.still.made {
            let area = pane.picture.rect;
            let square = Rect::from_center_size(area.center(), Vec2::splat(area.size().min_elem()));
            paint(&pane, still.texture.id(), square);
        }
        controls::choose_size(&mut pane.header, workspace);

        if let Some(message) = self.message(workspace) {
            pane.announce(&message);
        }
        pane.caption(self.caption(workspace).small());
        mesh_to_choose
    }

    fn draw(&mut self, gpu: &Gpu, size: [u32; 2]) -> Option<TextureId> {
        let stage = self.stage.get_or_insert_with(|| Stage::new(gpu));
        if let Some(maps) = self.maps.made.take() {
            stage.set_maps(&maps);
        }
        if let Some(geometry) = self.geometry.made.take() {
            stage.set_geometry(&geometry);
        }
        stage.draw(&self.setup, size)
    }

    /// Why the picture is not that of the material.
    fn message(&self, workspace: &Workspace) -> Option<String> {
        let has_errors = workspace.compiled.has_errors();
        let lacks_mesh = self.setup.shape == Shape::Mesh && workspace.compiled.mesh_key().is_none();
        let errors = [&self.maps.error, &self.geometry.error, &self.still.error];
        if let Some(error) = errors.into_iter().flatten().next() {
            Some(theme::explain(error))
        } else if has_errors && mesh::is_wanting(workspace) {
            Some("This graph reads mesh maps: load a mesh from the menu of shapes".into())
        } else if lacks_mesh && has_errors {
            Some("The mesh cannot be used: see the problems".into())
        } else if self.is_bare && has_errors {
            Some("The maps cannot be made: see the problems".into())
        } else {
            None
        }
    }

    fn caption(&self, workspace: &Workspace) -> RichText {
        let warn = |text: String| RichText::new(text).color(theme::WARNING);
        let notes = workspace.compiled.mesh_notes();
        if let Some((error, ..)) = &self.failure {
            warn(theme::explain(error))
        } else if self.is_bare {
            RichText::new("Wire a node to Outputs to see it here").weak()
        } else if workspace.compiled.has_errors() {
            warn("Maps with errors are left out".into())
        } else if !notes.is_empty() {
            warn(notes.join("; "))
        } else if workspace.gpu.is_none() {
            RichText::new("This window has no GPU, so the camera and the light are fixed").weak()
        } else {
            RichText::new(HINT).weak()
        }
    }
}

fn still_shape(shape: Shape) -> Option<PreviewShape> {
    match shape {
        Shape::Sphere => Some(PreviewShape::Sphere),
        Shape::Plane => Some(PreviewShape::Plane),
        _ => None,
    }
}

fn paint(pane: &Pane, texture: TextureId, area: Rect) {
    pane.painter
        .image(texture, area, theme::WHOLE, Color32::WHITE);
}
