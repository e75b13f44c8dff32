//! The picture and the doc of a type, beside the palette.

use super::Entry;
use crate::drawable::Drawable;
use crate::task::Task;
use crate::theme;
use crate::workspace::Workspace;
use egui::{Align2, Area, Context, Order, Rect, RichText, TextureOptions, Ui, vec2};
use std::collections::HashMap;
use texgraph::{Options, Target};

const SIDE: u32 = 192;
/// The room between the palette's list and the details.
const GAP: f32 = 12.0;

#[derive(Default)]
pub(super) struct Details {
    /// By the type's name. `None` where no picture can be made.
    pictures: HashMap<String, Option<Drawable>>,
    /// The picture of `rendered_type`. One is made at a time, so a search leaves no queue.
    rendering: Option<Task<Drawable>>,
    rendered_type: String,
}

impl Details {
    /// Shows them to the right of the palette, or to its left if there is no room.
    pub(super) fn show(&mut self, ui: &Ui, palette: Rect, workspace: &Workspace, entry: &Entry) {
        let context = ui.ctx();
        self.update(context, workspace, &entry.name);
        let room = context.content_rect().right() - palette.right();
        let (pivot, at) = if room > SIDE as f32 + 2.0 * GAP {
            (Align2::LEFT_TOP, palette.right_top() + vec2(GAP, -6.0))
        } else {
            (Align2::RIGHT_TOP, palette.left_top() + vec2(-GAP, -6.0))
        };
        let area = Area::new(ui.id().with("details"))
            .order(Order::Tooltip)
            .interactable(false)
            .pivot(pivot)
            .fixed_pos(at);
        area.show(context, |ui| {
            egui::Frame::menu(ui.style()).show(ui, |ui| {
                ui.set_width(SIDE as f32);
                self.show_picture(ui, &entry.name);
                describe(ui, entry);
            });
        });
    }

    fn show_picture(&self, ui: &mut Ui, name: &str) {
        let size = egui::Vec2::splat(SIDE as f32);
        match self.pictures.get(name) {
            Some(Some(texture)) => {
                let picture = egui::Image::new((texture.id(), size)).bg_fill(theme::WELL);
                ui.add(picture.alt_text(format!("picture of {name}")));
            }
            Some(None) => {}
            None => {
                let (_, place) = ui.allocate_space(size);
                ui.painter().rect_filled(place, 0.0, theme::WELL);
            }
        }
    }

    /// Takes up a picture that is finished, and starts the one that is wanted.
    fn update(&mut self, context: &Context, workspace: &Workspace, wanted: &str) {
        if let Some(result) = Task::finished(&mut self.rendering) {
            let name = std::mem::take(&mut self.rendered_type);
            self.pictures.insert(name, result.ok());
        }
        if self.rendering.is_some() || self.pictures.contains_key(wanted) {
            return;
        }
        self.rendered_type = wanted.into();
        self.rendering = Some(start_rendering(context, workspace, wanted.into()));
    }
}

fn start_rendering(context: &Context, workspace: &Workspace, type_name: String) -> Task<Drawable> {
    let mut session = workspace.session.sibling();
    let file = workspace.file().clone();
    let gpu = workspace.gpu.clone();
    let window = context.clone();
    Task::start(context, move |progress| {
        let example = session.example_of(&file, &type_name)?;
        let compiled = session.compile(example, &Options::default().size([SIDE; 2]));
        let render = session.start_render(&compiled, &[Target::output("out")], progress);
        Drawable::new(
            &window,
            gpu.as_ref(),
            &render.finish()?,
            0,
            TextureOptions::LINEAR,
        )
    })
}

fn describe(ui: &mut Ui, entry: &Entry) {
    ui.label(RichText::new(entry.name.replace('/', " / ")).strong());
    if let Some(error) = &entry.error {
        ui.colored_label(theme::ERROR, error);
    }
    let doc = entry.node_type.doc().trim();
    if !doc.is_empty() {
        ui.label(doc);
    }
    let aliases = entry.node_type.aliases().iter();
    let aliases: Vec<&str> = aliases.map(|alias| alias.as_str()).collect();
    if !aliases.is_empty() {
        let text = format!("Also called {}", aliases.join(", "));
        ui.label(RichText::new(text).small().weak());
    }
}
