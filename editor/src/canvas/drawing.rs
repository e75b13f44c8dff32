//! Drawing the background and the cards, and noting what the pointer does to them.
//!
//! A frame's cost follows what can be seen. A card that is out of view is not painted, and one that
//! is too small to read has no text, pins or shadow.

use super::cards::{Card, CardId, InPin, OutPin, PinId};
use super::pen::Pen;
use super::{Canvas, thumbnail};
use crate::pictures::Pictures;
use crate::theme;
use egui::{
    Align, Color32, CornerRadius, CursorIcon, Id, Rect, Response, Sense, Shape, Stroke, Ui, Vec2,
    vec2,
};
use texgraph::Name;

pub(super) const PIN_RADIUS: f32 = 4.5;
/// Below this zoom, cards and wires are drawn plainly.
pub(super) const DETAIL_ZOOM: f32 = 0.25;
pub(super) const CLICK_AND_DRAG: Sense = Sense::CLICK.union(Sense::DRAG);
const CORNER: f32 = 5.0;
const BODY: Color32 = Color32::from_rgb(43, 45, 51);
/// A card's badge and shadow reach this far beyond it.
const OVERHANG: f32 = 20.0;

/// The parts that may have been clicked or dragged in this frame.
#[derive(Default)]
pub(super) struct Touched {
    pub(super) cards: Vec<(CardId, Response)>,
    pub(super) pins: Vec<(PinId, Response)>,
}

pub(super) fn paint_background(pen: &Pen) {
    let screen = pen.painter.clip_rect();
    pen.painter.rect_filled(screen, 0.0, theme::CANVAS);

    // The grid halves and doubles with the zoom, to stay about as dense on the screen.
    let pitch = 32.0 * pen.zoom() / pen.zoom().log2().floor().exp2();
    let stroke = Stroke::new(1.0, Color32::from_rgb(30, 32, 36));
    let lines = |range: egui::Rangef, origin: f32| {
        let first = range.min + (origin - range.min).rem_euclid(pitch);
        (0..=(range.span() / pitch) as usize).map(move |line| first + line as f32 * pitch)
    };
    let origin = pen.view.translation;
    let (across, down) = (screen.x_range(), screen.y_range());
    pen.painter
        .extend(lines(across, origin.x).map(|x| Shape::vline(x, down, stroke)));
    pen.painter
        .extend(lines(down, origin.y).map(|y| Shape::hline(across, y, stroke)));
}

impl Canvas {
    /// For each card, whether it is one of these nodes.
    pub(super) fn cards_among(&self, nodes: &[Name]) -> Vec<bool> {
        let nodes: std::collections::HashSet<&str> = nodes.iter().map(Name::as_str).collect();
        let ids = self.cards.iter().map(Card::id);
        ids.map(|id| id.is_some_and(|id| nodes.contains(id.as_str())))
            .collect()
    }

    pub(super) fn show_cards(
        &self,
        ui: &Ui,
        pen: &Pen,
        selected: &[bool],
        pictures: &Pictures,
    ) -> Touched {
        let visible = pen.visible().expand(OVERHANG);
        let mut touched = Touched::default();
        for (index, (card, &area)) in self.cards.iter().zip(&self.areas).enumerate() {
            let id = Id::new(("card", &card.role));
            let response = ui.interact(pen.view * area, id, CLICK_AND_DRAG);
            pen.announce(id, area, || format!("node {}", card.title));
            touched.cards.push((CardId(index), response));
            if !visible.intersects(area) {
                continue;
            }

            paint_card(pen, card, area, selected[index]);
            if let Some(node) = card.id() {
                thumbnail::show(ui, pen, card.face.thumbnail(area), card, node, pictures);
            }
            if pen.zoom() >= DETAIL_ZOOM {
                for pin in self.pins_of(CardId(index)) {
                    touched.pins.push((pin, self.show_pin(ui, pen, pin)));
                }
            }
            show_badge(ui, pen, card, area);
        }
        touched
    }

    fn show_pin(&self, ui: &Ui, pen: &Pen, id: PinId) -> Response {
        let card = self.card(id.card());
        let (side, pin, align) = match id {
            PinId::In(InPin { input, .. }) => ("input", &card.inputs[input], Align::Min),
            PinId::Out(OutPin { output, .. }) => ("output", &card.outputs[output], Align::Max),
        };
        let centre = self.place_of(id);
        let grip = Rect::from_center_size(centre, vec2(22.0, 17.0));
        let widget = Id::new(("pin", &card.role, side, &pin.name));
        let response = ui.interact(pen.view * grip, widget, CLICK_AND_DRAG);
        pen.announce(widget, grip, || {
            format!("{side} {} of {}", card.text_of(pin), card.title)
        });

        // While a wire is held, the pins that would not take it fade.
        let is_refusing = self.held.as_ref().is_some_and(|held| !held.suits(id));
        let opacity = if is_refusing { 0.3 } else { 1.0 };
        let text = if pin.is_offer {
            theme::FAINT.gamma_multiply(0.85)
        } else {
            theme::TEXT
        };
        let area = self.areas[id.card().0];
        self.label_of(id)
            .paint(pen, area, align, text.gamma_multiply(opacity));

        let colour = BODY.lerp_to_gamma(theme::of_kind(pin.kind), opacity);
        let radius = PIN_RADIUS + if response.hovered() { 2.0 } else { 0.0 };
        if matches!(id, PinId::In(_)) && pin.source.is_none() {
            pen.dot(centre, radius - 1.0, theme::CANVAS, colour);
        } else {
            pen.dot(centre, radius, colour, theme::CANVAS);
        }
        response.on_hover_cursor(CursorIcon::Crosshair)
    }
}

fn paint_card(pen: &Pen, card: &Card, area: Rect, is_selected: bool) {
    let title_bar = card.face.title_bar(area);
    let worst = card.diagnostics.first().map(theme::of_severity);
    let outline = is_selected.then_some(theme::ACCENT).or(worst);
    if pen.zoom() < DETAIL_ZOOM {
        pen.fill(area, 0.0, BODY);
        pen.fill(title_bar, 0.0, card.colour);
    } else {
        let corner = (CORNER * pen.zoom()).round() as u8;
        let shadow = egui::Shadow {
            offset: [0, (4.0 * pen.zoom()) as i8],
            blur: (14.0 * pen.zoom()) as u8,
            spread: 0,
            color: Color32::from_black_alpha(120),
        };
        pen.painter.add(shadow.as_shape(pen.view * area, corner));
        pen.fill(area, CORNER, BODY);
        let top_corners = CornerRadius {
            nw: corner,
            ne: corner,
            ..CornerRadius::ZERO
        };
        pen.painter
            .rect_filled(pen.view * title_bar, top_corners, card.colour);
        paint_title(pen, card, area);
    }
    if let Some(colour) = outline {
        pen.outline(area, CORNER, Stroke::new(2.0, colour));
    }
}

fn paint_title(pen: &Pen, card: &Card, area: Rect) {
    let face = &card.face;
    let faint = Color32::from_white_alpha(190);
    face.title.paint(pen, area, Align::Min, Color32::WHITE);
    face.subtitle.paint(pen, area, Align::Min, faint);
    if card.is_instance {
        // Two stacked sheets say that there is a graph inside.
        for offset in [0.0, 3.0] {
            let corner = face.title_bar(area).right_bottom() - vec2(13.0 + offset, 15.0 - offset);
            let sheet = Rect::from_min_size(corner, Vec2::splat(6.0));
            pen.fill(sheet, 0.0, card.colour);
            pen.outline(sheet, 0.0, Stroke::new(pen.zoom(), theme::TEXT));
        }
    }
}

fn show_badge(ui: &Ui, pen: &Pen, card: &Card, area: Rect) {
    let Some(worst) = card.diagnostics.first() else {
        return;
    };
    let badge = Rect::from_center_size(area.right_top() + vec2(-1.0, 1.0), Vec2::splat(24.0));
    let colour = theme::of_severity(worst);
    pen.dot(badge.center(), badge.width() / 2.0, colour, theme::CANVAS);
    let count = match card.diagnostics.len() {
        1 => "!".into(),
        count => count.to_string(),
    };
    pen.write(badge, Align::Center, &count, 16.0, Color32::BLACK);

    let id = Id::new(("badge", &card.role));
    let response = ui.interact(pen.view * badge, id, Sense::hover());
    let severity = if worst.is_error() { "error" } else { "warning" };
    pen.announce(id, badge, || format!("{severity} on {}", card.title));
    response.on_hover_ui(|ui| {
        for diagnostic in card.diagnostics.iter().take(8) {
            ui.colored_label(theme::of_severity(diagnostic), theme::explain(diagnostic));
        }
    });
}
