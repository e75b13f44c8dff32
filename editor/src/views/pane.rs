//! What both views are made of: a picture between two rows of controls.

use crate::theme;
use egui::{
    Align, Align2, FontId, Layout, Painter, Rect, Response, Sense, Ui, UiBuilder, WidgetInfo,
    WidgetType, vec2,
};

const ROW_HEIGHT: f32 = 26.0;

pub(super) struct Pane {
    pub(super) header: Ui,
    /// Controls are added from the right.
    pub(super) footer: Ui,
    pub(super) picture: Response,
    /// It paints only within the picture.
    pub(super) painter: Painter,
}

impl Pane {
    /// `buttons` fills the header's right end, and the view has the rest.
    pub(super) fn new(ui: &mut Ui, name: &str, area: Rect, buttons: impl FnOnce(&mut Ui)) -> Self {
        let (header, rest) = area.split_top_bottom_at_y(area.top() + ROW_HEIGHT);
        let (picture, footer) = rest.split_top_bottom_at_y(rest.bottom() - ROW_HEIGHT);
        let from_left = Layout::left_to_right(Align::Center);
        let from_right = Layout::right_to_left(Align::Center);

        let mut corner = row(ui, (name, "corner"), header, from_right);
        buttons(&mut corner);
        let header = header.with_max_x(corner.min_rect().left() - 4.0);

        let painter = ui.painter_at(picture);
        painter.rect_filled(picture, 0.0, theme::WELL);
        let picture = ui.interact(picture, ui.id().with(name), Sense::CLICK | Sense::DRAG);
        Self {
            header: row(ui, (name, "header"), header, from_left),
            footer: row(ui, (name, "footer"), footer, from_right),
            picture: described(picture, name),
            painter,
        }
    }

    /// By how much the wheel or a pinch has just magnified the picture.
    pub(super) fn zoom_delta(&self) -> f32 {
        if !self.picture.hovered() {
            return 1.0;
        }
        let context = &self.picture.ctx;
        context.input(|input| input.zoom_delta() * (input.smooth_scroll_delta().y * 0.003).exp())
    }

    /// Writes over the middle of the picture.
    pub(super) fn announce(&self, text: &str) {
        let area = self.picture.rect;
        let font = FontId::default();
        let galley = self
            .painter
            .layout(text.into(), font, theme::TEXT, area.width() - 40.0);
        let place = Align2::CENTER_CENTER.align_size_within_rect(galley.size(), area);
        let backing = place.expand2(vec2(10.0, 6.0));
        self.painter
            .rect_filled(backing, 4.0, theme::WELL.gamma_multiply(0.8));
        self.painter.galley(place.min, galley, theme::TEXT);
        self.name_painting(place, text);
    }

    /// Tells screen readers of something that was painted over the picture.
    pub(super) fn name_painting(&self, area: Rect, name: &str) {
        let id = self.picture.id.with(name);
        described(self.header.interact(area, id, Sense::hover()), name);
    }

    /// Fills what the controls have left of the footer.
    pub(super) fn caption(&mut self, text: impl Into<egui::WidgetText>) {
        let label = egui::Label::new(text).truncate();
        let from_left = Layout::left_to_right(Align::Center);
        self.footer.with_layout(from_left, |ui| ui.add(label));
    }
}

fn row(ui: &mut Ui, id: (&str, &str), area: Rect, layout: Layout) -> Ui {
    // With a derived id, a panel that appears would take a click or the focus from the controls.
    let id = ui.id().with(id);
    let builder = UiBuilder::new().id(id).max_rect(area).layout(layout);
    let mut row = ui.new_child(builder);
    row.shrink_clip_rect(area);
    row.spacing_mut().item_spacing.x = 4.0;
    row
}

/// Names, for screen readers, an area that never takes the focus.
pub(super) fn described(response: Response, name: &str) -> Response {
    response.widget_info(|| WidgetInfo::labeled(WidgetType::Other, true, name));
    response
}

/// Whether the pointer has just gone down in `area`, and not on a menu that lies over it.
pub(super) fn is_pressed_within(ui: &Ui, area: Rect) -> bool {
    ui.input(|input| input.pointer.any_pressed()) && ui.rect_contains_pointer(area)
}
