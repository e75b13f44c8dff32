//! The start screen: a new graph, a file, work to recover, or a copy of an example.

use crate::commands::Command;
use crate::editor::{Editor, name_of};
use crate::recovery::LostWork;
use crate::task::Task;
use crate::theme;
use egui::{
    Align2, Button, CentralPanel, Color32, ColorImage, FontId, Frame, Image, Label, Margin, Rect,
    RichText, ScrollArea, Sense, Stroke, StrokeKind, TextureHandle, Ui, Vec2, vec2,
};
use std::path::PathBuf;
use texgraph::{Diagnostic, Document};

struct Example {
    name: &'static str,
    text: &'static str,
    /// A JPEG file.
    picture: &'static [u8],
}

const EXAMPLES: &[Example] = include!(concat!(env!("OUT_DIR"), "/examples.rs"));

/// The side of an example's picture, in points.
const TILE: f32 = 168.0;
const GAP: f32 = 14.0;
const FILES_WIDTH: f32 = 300.0;
const MOST_COLUMNS: f32 = 5.0;

pub(crate) struct StartScreen {
    lost_work: Vec<LostWork>,
    /// One for each example, once they are decoded.
    pictures: Option<Vec<TextureHandle>>,
    decoding: Option<Task<Vec<ColorImage>>>,
}

impl Editor {
    /// Shows the start screen in place of the document, until the user picks something.
    pub fn show_start_screen(&mut self) {
        // The screen lists the same work.
        self.dialog
            .take_if(|dialog| matches!(dialog, crate::dialogs::Dialog::Recover(_)));
        self.reread_recent();
        self.start = Some(StartScreen {
            lost_work: self.find_lost_work(),
            pictures: None,
            decoding: None,
        });
    }

    pub(crate) fn show_start(&mut self, ui: &mut Ui, commands: &mut Vec<Command>) {
        // The screen is centred, and as wide as a whole number of examples needs.
        let room = ui.available_width() - FILES_WIDTH - 6.0 * GAP;
        let columns = (room / (TILE + GAP)).floor().clamp(1.0, MOST_COLUMNS);
        let width = FILES_WIDTH + 2.0 * GAP + columns * (TILE + GAP);
        let left = ((ui.available_width() - width) / 2.0).max(0.0);

        let frame = Frame::new().fill(theme::CANVAS);
        CentralPanel::default().frame(frame).show(ui, |ui| {
            ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                ui.add_space(20.0);
                ui.horizontal_top(|ui| {
                    ui.add_space(left);
                    ui.vertical(|ui| {
                        ui.set_width(FILES_WIDTH);
                        show_files(ui, &self.recent, commands);
                    });
                    ui.add_space(2.0 * GAP);
                    ui.vertical(|ui| {
                        ui.set_width(columns * (TILE + GAP) - GAP);
                        self.show_work_to_recover(ui);
                        self.show_examples(ui, columns as usize);
                    });
                });
            });
        });
    }

    fn show_work_to_recover(&mut self, ui: &mut Ui) {
        let Some(start) = &mut self.start else {
            return;
        };
        let mut lost_work = std::mem::take(&mut start.lost_work);
        if lost_work.is_empty() {
            return;
        }
        theme::section(ui, "Unsaved work from an editor that ended early");
        let frame = Frame::new()
            .fill(theme::PANEL)
            .stroke(Stroke::new(1.0, theme::ACCENT))
            .corner_radius(4)
            .inner_margin(Margin::symmetric(10, 6));
        frame.show(ui, |ui| self.show_lost_work(ui, &mut lost_work));
        ui.add_space(GAP);
        if let Some(start) = &mut self.start {
            start.lost_work = lost_work;
        }
    }

    fn show_examples(&mut self, ui: &mut Ui, columns: usize) {
        let Some(start) = &mut self.start else {
            return;
        };
        start.update_pictures(ui.ctx());
        theme::section(ui, "Start from a copy of an example");
        let mut pictures = start.pictures.iter().flatten();
        let mut chosen = None;
        for row in EXAMPLES.chunks(columns) {
            ui.horizontal(|ui| {
                ui.spacing_mut().item_spacing.x = GAP;
                for example in row {
                    if example.show(ui, pictures.next()) {
                        chosen = Some(example);
                    }
                }
            });
        }

        if let Some(example) = chosen {
            let copy = Document::with_text(format!("{}.ron", example.name), example.text);
            if let Some(copy) = self.workspace.report(copy) {
                self.make_room();
                self.replace(copy, false);
            }
            ui.ctx().request_repaint();
        }
    }
}

impl StartScreen {
    fn update_pictures(&mut self, context: &egui::Context) {
        if let Some(decoded) = Task::finished(&mut self.decoding) {
            // Without their pictures, the examples can still be chosen by name.
            let decoded = decoded.unwrap_or_default().into_iter();
            let load = |picture| context.load_texture("example", picture, Default::default());
            self.pictures = Some(decoded.map(load).collect());
        }
        if self.pictures.is_none() && self.decoding.is_none() {
            let side = (TILE * context.pixels_per_point()) as u32;
            let decode = move |_| EXAMPLES.iter().map(|one| one.decode(side)).collect();
            self.decoding = Some(Task::start(context, decode));
        }
    }
}

impl Example {
    fn decode(&self, side: u32) -> Result<ColorImage, Diagnostic> {
        let picture = texgraph::decode_picture(self.picture, self.name)?;
        let image = picture.image().resized([side, side]);
        let mut pixels = Vec::new();
        for y in 0..side {
            for x in 0..side {
                let texel = image.texel(x, y).unwrap_or_default();
                let [red, green, blue, _] = texel.map(|value| (value * 255.0).round() as u8);
                pixels.push(Color32::from_rgb(red, green, blue));
            }
        }
        Ok(ColorImage::new([side as usize; 2], pixels))
    }

    /// Says whether it was clicked.
    fn show(&self, ui: &mut Ui, picture: Option<&TextureHandle>) -> bool {
        let (area, response) = ui.allocate_exact_size(vec2(TILE, TILE + 28.0), Sense::click());
        let square = Rect::from_min_size(area.min, Vec2::splat(TILE));
        ui.painter().rect_filled(square, 4.0, theme::WELL);
        if let Some(picture) = picture {
            Image::new(picture).corner_radius(4.0).paint_at(ui, square);
        }

        let mut colour = theme::TEXT;
        if response.hovered() || response.has_focus() {
            colour = theme::ACCENT;
            let stroke = Stroke::new(2.0, colour);
            ui.painter()
                .rect_stroke(square, 4.0, stroke, StrokeKind::Inside);
        }
        let title = self.name.replace('_', " ");
        let below = square.center_bottom() + vec2(0.0, 4.0);
        let font = FontId::proportional(13.0);
        ui.painter()
            .text(below, Align2::CENTER_TOP, &title, font, colour);
        theme::named(response, &format!("example {title}")).clicked()
    }
}

fn show_files(ui: &mut Ui, recent: &[PathBuf], commands: &mut Vec<Command>) {
    ui.label(RichText::new("texgraph").size(28.0).color(theme::ACCENT));
    ui.add_space(GAP);
    for (text, command) in [
        ("New graph", Command::New),
        ("Open a file…", Command::Open),
        ("Libraries and project…", Command::Settings),
    ] {
        let button = Button::new(text).shortcut_text(command.keys(ui.ctx()));
        let button = ui.add(button.min_size(vec2(FILES_WIDTH, 30.0)));
        if theme::named(button, text).clicked() {
            commands.push(command);
        }
    }

    ui.add_space(GAP);
    theme::section(ui, "Recent");
    if recent.is_empty() {
        ui.weak("The files that you open will be listed here.");
    }
    for path in recent {
        let name = name_of(path);
        let text = RichText::new(&name).color(theme::FORMULA);
        let link = ui.add(egui::Link::new(text));
        if theme::named(link, &format!("recent {name}")).clicked() {
            commands.push(Command::OpenFile(path.clone()));
        }
        ui.add_space(-4.0);
        let folder = RichText::new(path.with_file_name("").to_string_lossy());
        ui.add(Label::new(folder.small().weak()).truncate());
    }
}
