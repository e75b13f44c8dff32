//! The 2D view: one image, with its values and its histogram.
//!
//! The whole image is made at the size of the views' maps. Once the zoom shows more than that holds,
//! the rectangles in view are also made at a finer size, up to the graph's own, and lie over it.

mod histogram;
mod orders;
mod patch;
mod subject;
mod window;

pub(crate) use subject::Subject;

use super::pane::Pane;
use super::passes::{KeyedTarget, Passes};
use crate::theme;
use crate::workspace::Workspace;
use egui::{Button, ColorImage, Context, Pos2, RichText, Ui};
use orders::{DetailOrder, WholeOrder};
use window::Window;

const CHANNELS: [(&str, &str); 4] = [("R", "red"), ("G", "green"), ("B", "blue"), ("A", "alpha")];

#[derive(Default)]
pub(super) struct FlatView {
    subject: Subject,
    window: Window,
    /// The channel to show alone, in an image that has it.
    channel: Option<usize>,
    hides_histogram: bool,
    whole: Passes<WholeOrder>,
    detail: Passes<DetailOrder>,
}

impl FlatView {
    pub(super) fn picture(&self) -> Option<&ColorImage> {
        let whole = self.whole.made.as_ref()?;
        let draw = || whole.patch.picture(self.shown_channel());
        Some(whole.picture.get_or_init(draw))
    }

    pub(super) fn is_busy(&self) -> bool {
        self.whole.is_busy() || self.detail.is_busy()
    }

    pub(super) fn is_making_whole(&self) -> bool {
        self.whole.is_busy()
    }

    pub(super) fn switch_document(&mut self, subject: &mut Subject) {
        std::mem::swap(&mut self.subject, subject);
        self.window.fit();
        self.whole = Passes::default();
        self.detail = Passes::default();
    }

    pub(super) fn update(&mut self, context: &Context, workspace: &Workspace, is_shown: bool) {
        let target = self.subject.target(workspace).filter(|_| is_shown);
        let image = target.and_then(|target| KeyedTarget::new(target, &workspace.compiled));

        let size = self.size_of_detail(workspace, context.pixels_per_point());
        let detail = image.clone().zip(size).map(|(image, size)| DetailOrder {
            image,
            size,
            rectangles: self.window.rectangles_in_view(size),
        });
        self.detail.update(context, workspace, detail);
        // Detail of another image would hide the new one.
        let detail = &mut self.detail.made;
        detail.take_if(|detail| Some(&detail.image) != image.as_ref());
        self.whole.update(context, workspace, image.map(WholeOrder));
    }

    /// The least halving of the graph's size that fills every pixel, unless the whole image does.
    fn size_of_detail(&self, workspace: &Workspace, pixels_per_point: f32) -> Option<[u32; 2]> {
        let longer = |size: [u32; 2]| size[0].max(size[1]);
        let pixels = (self.window.tile_size().max_elem() * pixels_per_point).round() as u32;
        let mut size = workspace.compiled.graph().size;
        while longer(size) / 2 >= pixels.max(1) {
            size = size.map(|side| side.div_ceil(2));
        }
        // Who chose small maps to spare the machine gets no more until they zoom in.
        let is_finer = longer(size).min(pixels) > longer(workspace.compiled.size());
        (is_finer && self.window.is_zoomed_in()).then_some(size)
    }

    pub(super) fn show(&mut self, mut pane: Pane, workspace: &Workspace) {
        let full_size = workspace.compiled.graph().size;
        self.window.set_area(pane.picture.rect, full_size);
        self.subject.show(&mut pane.header, workspace);
        self.choose_channel(&mut pane.header);
        self.choose_window(&mut pane);
        self.paint(&pane, workspace);

        let pointer = pane.picture.hover_pos();
        if let Some(reading) = pointer.and_then(|pointer| self.read(pointer)) {
            pane.caption(RichText::new(reading).monospace());
        } else if let Some(error) = &self.detail.error {
            pane.caption(RichText::new(theme::explain(error)).color(theme::ERROR));
        } else if let Some([width, height]) = self.finest_size() {
            let zoom = 100.0 * self.window.points_per_texel() * pane.painter.pixels_per_point();
            let caption = format!("{width} × {height}  ·  {zoom:.0}%");
            pane.caption(RichText::new(caption).small().weak());
        }
    }

    fn channel_count(&self) -> usize {
        let whole = self.whole.made.as_ref();
        whole.map_or(0, |whole| whole.patch.values.channels())
    }

    fn shown_channel(&self) -> Option<usize> {
        let count = self.channel_count();
        self.channel.filter(|&channel| count > 1 && channel < count)
    }

    fn choose_channel(&mut self, ui: &mut Ui) {
        ui.separator();
        let count = self.channel_count();
        let shown = self.shown_channel();
        for (channel, (letter, name)) in CHANNELS.into_iter().enumerate() {
            let is_shown = shown == Some(channel);
            let exists = count > 1 && channel < count;
            let button = ui.add_enabled(exists, Button::selectable(is_shown, letter));
            let button = theme::named(button, &format!("{name} channel"));
            if button.on_hover_text(format!("Only {name}")).clicked() {
                self.channel = (!is_shown).then_some(channel);
                if let Some(whole) = &mut self.whole.made {
                    whole.picture.take();
                }
            }
        }
        ui.separator();
    }

    fn choose_window(&mut self, pane: &mut Pane) {
        let window = &mut self.window;
        let tiled = pane.header.toggle_value(&mut window.is_tiled, "Tiled");
        let fit = pane.footer.button("Fit");
        if tiled.changed() || fit.clicked() || pane.picture.double_clicked() {
            window.fit();
        }
        let actual = pane.footer.button("1:1");
        let actual = actual.on_hover_text("One texel of the graph's own size to a pixel");
        if actual.clicked() {
            let pixels_per_texel = window.points_per_texel() * pane.painter.pixels_per_point();
            window.zoom_by(1.0 / pixels_per_texel, pane.picture.rect.center());
        }
        let histogram = pane
            .footer
            .selectable_label(!self.hides_histogram, "Histogram");
        self.hides_histogram ^= histogram.clicked();

        window.pan(pane.picture.drag_delta());
        let factor = pane.zoom_delta();
        if let Some(pointer) = pane.picture.hover_pos().filter(|_| factor != 1.0) {
            window.zoom_by(factor, pointer);
        }
    }

    fn paint(&mut self, pane: &Pane, workspace: &Workspace) {
        let channel = self.shown_channel();
        let Some(whole) = &mut self.whole.made else {
            if let Some(error) = &self.whole.error {
                pane.announce(&theme::explain(error));
            } else if !self.whole.is_busy() {
                pane.announce(&self.subject.explain_absence(workspace));
            }
            return;
        };
        let tiles = self.window.tiles();
        whole.patch.paint(&pane.painter, &tiles, channel);
        for patch in self.detail.made.iter_mut().flat_map(|it| &mut it.patches) {
            patch.paint(&pane.painter, &tiles, channel);
        }
        if !self.hides_histogram {
            whole.histogram.show(pane, channel);
        }
    }

    /// The patches that are painted, from the top one down.
    fn patches(&self) -> impl Iterator<Item = &patch::Patch> {
        let detail = self.detail.made.iter().flat_map(|detail| &detail.patches);
        detail.chain(self.whole.made.as_ref().map(|whole| &whole.patch))
    }

    fn finest_size(&self) -> Option<[u32; 2]> {
        Some(self.patches().next()?.image_size)
    }

    /// The texel at a point of the screen, and its values.
    fn read(&self, point: Pos2) -> Option<String> {
        let place = self.window.place_in_image(point)?;
        let ([x, y], values) = self.patches().find_map(|patch| patch.texel_at(place))?;
        let values: Vec<_> = values.iter().map(|value| format!("{value:.4}")).collect();
        Some(format!("{x}, {y}: {}", values.join(" ")))
    }
}
