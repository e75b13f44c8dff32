//! The 3D view and the 2D view, side by side in a strip above the canvas.

mod flat;
mod pane;
mod passes;
mod scene;

pub(crate) use flat::Subject;
pub(crate) use scene::{MeshRole, use_mesh};

use crate::theme;
use crate::workspace::Workspace;
use egui::{
    Button, ColorImage, Context, CursorIcon, Frame, Margin, Panel, Rect, RichText, Sense, Ui,
};
use flat::FlatView;
use pane::{Pane, described, is_pressed_within};
use scene::SceneView;

/// The gap between the views, which can be dragged.
const DIVIDER_WIDTH: f32 = 8.0;
const LEAST_HEIGHT: f32 = 140.0;
/// What the views always leave to the canvas.
const LEAST_CANVAS_HEIGHT: f32 = 120.0;

pub(crate) struct Views {
    scene: SceneView,
    flat: FlatView,
    hidden: Vec<View>,
    /// The view that has the whole strip, and most of the canvas's room.
    enlarged: Option<View>,
    /// The 3D view's share of the strip's width.
    split: f32,
    last_used: View,
    /// That of the workspace, when the views last said what they want.
    revision: Option<u64>,
}

#[derive(Clone, Copy, PartialEq)]
enum View {
    Scene,
    Flat,
}

impl View {
    const ALL: [Self; 2] = [Self::Scene, Self::Flat];

    fn name(self) -> &'static str {
        match self {
            Self::Scene => "3D view",
            Self::Flat => "2D view",
        }
    }
}

impl Default for Views {
    fn default() -> Self {
        Self {
            scene: SceneView::default(),
            flat: FlatView::default(),
            hidden: Vec::new(),
            enlarged: None,
            split: 0.5,
            last_used: View::Scene,
            revision: None,
        }
    }
}

impl Views {
    /// The picture of the view that was used last, or of the other if that one is not on show.
    pub(crate) fn picture(&self) -> Option<&ColorImage> {
        let mut views = [self.last_used, View::Scene, View::Flat].into_iter();
        match views.find(|&view| self.is_shown(view))? {
            View::Scene => self.scene.picture(),
            View::Flat => self.flat.picture(),
        }
    }

    pub(crate) fn is_busy(&self, workspace: &Workspace) -> bool {
        self.revision != Some(workspace.revision) || self.scene.is_busy() || self.flat.is_busy()
    }

    /// Drops the document's pictures, and trades its subject for that of the next document.
    pub(crate) fn switch_document(&mut self, subject: &mut Subject) {
        self.scene.forget_document();
        self.flat.switch_document(subject);
        self.revision = None;
    }

    /// Shows the strip at the top of `ui`. Gives the mesh that the user wants to choose a file for.
    pub(crate) fn show(&mut self, ui: &mut Ui, workspace: &mut Workspace) -> Option<MeshRole> {
        if !View::ALL.into_iter().any(|view| self.is_shown(view)) {
            return None;
        }
        let most_height = (ui.available_height() - LEAST_CANVAS_HEIGHT).max(LEAST_HEIGHT);
        let panel = match self.enlarged {
            Some(_) => Panel::top("enlarged view").default_size(most_height),
            None => Panel::top("views").default_size((0.46 * ui.available_height()).min(400.0)),
        };
        let frame = Frame::new()
            .fill(theme::PANEL)
            .inner_margin(Margin::symmetric(6, 1));
        let panel = panel.frame(frame).resizable(true);
        let panel = panel.size_range(LEAST_HEIGHT..=most_height);
        panel.show(ui, |ui| self.show_strip(ui, workspace)).inner
    }

    /// Asks for the pictures of the views that are on show. Called once a frame, after any change.
    pub(crate) fn update(&mut self, context: &Context, workspace: &mut Workspace) {
        let shows_scene = self.is_shown(View::Scene);
        let shows_flat = self.is_shown(View::Flat);
        self.flat.update(context, workspace, shows_flat);
        self.scene.hold_back(self.flat.is_making_whole());
        self.scene.update(context, workspace, shows_scene);
        self.revision = Some(workspace.revision);
    }

    /// The entries of the View menu.
    pub(crate) fn menu(&mut self, ui: &mut Ui) {
        for view in View::ALL {
            let mut is_shown = self.is_shown(view);
            let label = format!("Show the {}", view.name());
            if ui.checkbox(&mut is_shown, label).changed() {
                self.set_shown(view, is_shown);
            }
        }
    }

    fn is_shown(&self, view: View) -> bool {
        !self.hidden.contains(&view) && self.enlarged.is_none_or(|enlarged| enlarged == view)
    }

    fn set_shown(&mut self, view: View, is_shown: bool) {
        self.enlarged = None;
        self.hidden.retain(|&hidden| hidden != view);
        if !is_shown {
            self.hidden.push(view);
        }
    }

    fn show_strip(&mut self, ui: &mut Ui, workspace: &mut Workspace) -> Option<MeshRole> {
        let (_, strip) = ui.allocate_space(ui.available_size());
        let mut mesh_to_choose = None;
        for (view, area) in self.divide(ui, strip) {
            if is_pressed_within(ui, area) {
                self.last_used = view;
            }
            let pane = Pane::new(ui, view.name(), area, |ui| self.show_buttons(ui, view));
            match view {
                View::Scene => mesh_to_choose = self.scene.show(pane, workspace),
                View::Flat => self.flat.show(pane, workspace),
            }
        }
        mesh_to_choose
    }

    /// Each view that is on show, with its part of the strip.
    fn divide(&mut self, ui: &Ui, strip: Rect) -> Vec<(View, Rect)> {
        if let Some(absent) = View::ALL.into_iter().find(|&view| !self.is_shown(view)) {
            let others = View::ALL.into_iter().filter(|&view| view != absent);
            return others.map(|view| (view, strip)).collect();
        }
        let middle = strip.left() + self.split * strip.width();
        let left = strip.with_max_x(middle - DIVIDER_WIDTH / 2.0);
        let right = strip.with_min_x(middle + DIVIDER_WIDTH / 2.0);

        let gap = strip.with_min_x(left.right()).with_max_x(right.left());
        let divider = ui.interact(gap, ui.id().with("divider"), Sense::DRAG);
        let divider = described(divider, "divider of the views")
            .on_hover_and_drag_cursor(CursorIcon::ResizeHorizontal);
        if let Some(pointer) = divider.interact_pointer_pos() {
            self.split = ((pointer.x - strip.left()) / strip.width()).clamp(0.2, 0.8);
        }
        vec![(View::Scene, left), (View::Flat, right)]
    }

    fn show_buttons(&mut self, ui: &mut Ui, view: View) {
        let mut is_clicked = |icon: RichText, verb: &str| {
            let name = format!("{verb} the {}", view.name());
            let button = ui.add(Button::new(icon).frame_when_inactive(false));
            theme::named(button, &name).on_hover_text(name).clicked()
        };
        if is_clicked(RichText::new("×").size(18.0), "Hide") {
            self.set_shown(view, false);
        }
        if self.enlarged == Some(view) {
            if is_clicked("🗗".into(), "Restore") {
                self.enlarged = None;
            }
        } else if is_clicked("🗖".into(), "Enlarge") {
            self.enlarged = Some(view);
        }
    }
}
