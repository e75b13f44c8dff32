//! Drawing cards for egui-snarl, and noting what the user does to them.

use super::cards::{Card, Pin, ROW_HEIGHT, Role, TITLE_HEIGHT, WIDTH};
use super::navigation::ZOOMS;
use crate::pictures::Pictures;
use crate::theme;
use egui::emath::TSTransform;
use egui::{
    Align, Color32, CornerRadius, FontId, Frame, Painter, Rect, Response, Sense, Shape, Stroke,
    StrokeKind, Ui, Vec2, pos2, vec2,
};
use egui_snarl::ui::{
    BackgroundPattern, PinInfo, PinPlacement, SelectionStyle, SnarlPin, SnarlStyle, SnarlViewer,
};
use egui_snarl::{InPin, InPinId, NodeId, OutPin, OutPinId, Snarl};
use texgraph::Name;

const CORNER: u8 = 5;
const PIN_SIZE: f32 = 13.0;

/// Something done to wires. The snarl is never changed by it, since it is built anew from the
/// document.
pub(super) enum Wiring {
    Connect(OutPinId, InPinId),
    Disconnect(InPinId),
    DroppedOutput(OutPinId),
    DroppedInput(InPinId),
}

/// Draws one frame, and gathers the `wirings` and the cards' `responses` for the canvas to act on.
pub(super) struct Viewer<'a> {
    pub(super) cards: &'a [Card],
    pub(super) areas: &'a [Rect],
    pub(super) pictures: &'a Pictures,
    pub(super) selection: &'a [Name],
    pub(super) view: TSTransform,
    pub(super) wirings: Vec<Wiring>,
    pub(super) responses: Vec<(NodeId, Response)>,
}

pub(super) fn style() -> SnarlStyle {
    SnarlStyle {
        node_frame: Some(
            Frame::new()
                .fill(Color32::from_rgb(43, 45, 51))
                .corner_radius(CORNER),
        ),
        header_frame: Some(Frame::NONE),
        header_drag_space: Some(Vec2::ZERO),
        collapsible: Some(false),
        pin_size: Some(PIN_SIZE),
        pin_placement: Some(PinPlacement::Edge),
        wire_width: Some(2.0),
        wire_frame_size: Some(50.0),
        bg_frame: Some(Frame::new().fill(theme::CANVAS)),
        min_scale: Some(*ZOOMS.start()),
        max_scale: Some(*ZOOMS.end()),
        centering: Some(false),
        // The snarl's own selection cannot be set from outside, so the canvas keeps one and this
        // one is hidden.
        select_stoke: Some(Stroke::NONE),
        select_fill: Some(Color32::TRANSPARENT),
        select_style: Some(SelectionStyle::default()),
        ..SnarlStyle::new()
    }
}

/// Whether a drag from the pin that the snarl adds next has just ended. The snarl itself says
/// nothing of a wire that is dropped on a node.
fn was_let_go(ui: &Ui) -> bool {
    ui.ctx().drag_stopped_id() == Some(ui.next_auto_id())
        && ui.input(|input| input.pointer.primary_released() && !input.modifiers.command)
}

impl Viewer<'_> {
    /// Writes one line at the size that it has on the screen, so that it is sharp at every zoom.
    fn write(
        &self,
        painter: &Painter,
        area: Rect,
        align: Align,
        text: &str,
        size: f32,
        colour: Color32,
    ) {
        let zoom = self.view.scaling;
        if size * zoom < 4.0 || !painter.clip_rect().intersects(area) {
            return;
        }
        let font = FontId::proportional((size * zoom * 2.0).round() / 2.0);
        let mut job = egui::text::LayoutJob::simple_singleline(text.into(), font, colour);
        job.wrap = egui::text::TextWrapping::truncate_at_width(area.width() * zoom);
        let galley = painter.layout_job(job);
        let place = egui::Align2([align, Align::Center])
            .align_size_within_rect(galley.size(), self.view * area);
        let mut shape = Shape::galley(place.min, galley, colour);
        shape.transform(self.view.inverse());
        painter.add(shape);
    }

    /// Tells screen readers of a part of the canvas, where it is on the screen.
    fn announce(&self, response: &Response, area: Rect, label: String) {
        let Rect { min, max } = self.view * area;
        response.ctx.accesskit_node_builder(response.id, |node| {
            node.set_role(egui::accesskit::Role::Button);
            node.set_label(label);
            node.set_bounds(egui::accesskit::Rect::new(
                min.x.into(),
                min.y.into(),
                max.x.into(),
                max.y.into(),
            ));
        });
    }

    fn show_pin(&self, ui: &mut Ui, NodeId(index): NodeId, row: usize, side: Align) -> PinInfo {
        let card = &self.cards[index];
        let area = self.areas[index];
        let is_input = side == Align::Min;
        let (pins, opposite) = if is_input {
            (&card.inputs, &card.outputs)
        } else {
            (&card.outputs, &card.inputs)
        };
        let (line, response) = ui.allocate_exact_size(vec2(1.0, ROW_HEIGHT), Sense::hover());
        let label = |pin: &Pin| match pin.name.as_deref() {
            Some("*") => "all by name".to_owned(),
            Some(name) => name.into(),
            None if card.role == Role::Outputs => "new…".into(),
            None => "more…".into(),
        };
        let pin = &pins[row];
        let text = label(pin);

        // The two labels of a row share its width by their lengths.
        let length = |text: &str| text.chars().count() as f32 + 1.0;
        let share = length(&text)
            / (length(&text) + opposite.get(row).map_or(0.0, |pin| length(&label(pin))));
        let inner = Rect::from_x_y_ranges(area.x_range().shrink(9.0), line.y_range());
        let place = egui::Align2([side, Align::Center])
            .align_size_within_rect(inner.size() * vec2(share, 1.0), inner);
        self.write(
            ui.painter(),
            place,
            side,
            &text,
            12.5,
            if pin.name.is_some() {
                theme::TEXT
            } else {
                Color32::from_gray(120)
            },
        );
        let centre = pos2(
            if is_input { area.left() } else { area.right() },
            line.center().y,
        );
        let name = format!(
            "{} {text} of {}",
            if is_input { "input" } else { "output" },
            card.title
        );
        self.announce(
            &response,
            Rect::from_center_size(centre, Vec2::splat(PIN_SIZE)),
            name,
        );
        let colour = theme::of_kind(pin.kind);
        // A wire mixes the colours of its ends, so those of the selection stand out from a
        // tangle.
        let is_lit = card.id().is_some_and(|id| self.selection.contains(id));
        let dimming = if self.selection.is_empty() { 0.25 } else { 0.5 };
        let (towards, share) = if is_lit {
            (Color32::WHITE, 0.6)
        } else {
            (theme::CANVAS, dimming)
        };
        let info = PinInfo::circle().with_wire_color(colour.lerp_to_gamma(towards, share));
        if is_input && pin.source.is_none() {
            info.with_fill(theme::CANVAS)
                .with_stroke(Stroke::new(1.5, colour))
        } else {
            info.with_fill(colour)
                .with_stroke(Stroke::new(1.5, theme::CANVAS))
        }
    }

    fn paint_thumbnail(&self, painter: &Painter, card: &Card, id: &str, area: Rect) {
        painter.rect_filled(area, 0.0, theme::WELL);
        if let Some(texture) = self.pictures.thumbnail(id).filter(|_| !card.is_broken) {
            let fitted = Rect::from_center_size(
                area.center(),
                texture.size_vec2() * WIDTH / texture.size_vec2().max_elem(),
            );
            let tint = if card.is_bypassed {
                Color32::from_gray(90)
            } else {
                Color32::WHITE
            };
            painter.image(
                texture.id(),
                fitted,
                Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)),
                tint,
            );
        }
        let caption = match &card.constant {
            _ if card.is_bypassed => "bypassed".into(),
            Some(value) => theme::brief(value),
            None if card.is_broken => "no image".into(),
            None => return,
        };
        let strip = Rect::from_center_size(area.center(), vec2(WIDTH, 24.0));
        painter.rect_filled(strip, 0.0, theme::WELL.gamma_multiply(0.8));
        self.write(painter, strip, Align::Center, &caption, 13.0, theme::FAINT);
    }

    fn show_badge(&self, ui: &Ui, painter: &Painter, card: &Card, area: Rect) {
        let Some(worst) = card.diagnostics.first() else {
            return;
        };
        let badge = Rect::from_center_size(area.right_top() + vec2(-3.0, 3.0), Vec2::splat(26.0));
        painter.circle(
            badge.center(),
            13.0,
            theme::of_severity(worst),
            Stroke::new(2.0, theme::CANVAS),
        );
        let count = if card.diagnostics.len() == 1 {
            "!".into()
        } else {
            card.diagnostics.len().to_string()
        };
        self.write(painter, badge, Align::Center, &count, 16.0, Color32::BLACK);
        let response = ui.interact(badge, ui.id().with("badge"), Sense::hover());
        self.announce(
            &response,
            badge,
            format!(
                "{} on {}",
                if worst.is_error() { "error" } else { "warning" },
                card.title
            ),
        );
        response.on_hover_ui(|ui| {
            for diagnostic in card.diagnostics.iter().take(8) {
                ui.colored_label(theme::of_severity(diagnostic), theme::explain(diagnostic));
            }
        });
    }
}

impl SnarlViewer<NodeId> for Viewer<'_> {
    fn title(&mut self, &NodeId(card): &NodeId) -> String {
        self.cards[card].title.clone()
    }

    fn inputs(&mut self, &NodeId(card): &NodeId) -> usize {
        self.cards[card].inputs.len()
    }

    fn outputs(&mut self, &NodeId(card): &NodeId) -> usize {
        self.cards[card].outputs.len()
    }

    fn has_node_style(&mut self, _: NodeId, _: &[InPin], _: &[OutPin], _: &Snarl<NodeId>) -> bool {
        true
    }

    fn apply_node_style(
        &mut self,
        style: &mut egui::Style,
        _: NodeId,
        _: &[InPin],
        _: &[OutPin],
        _: &Snarl<NodeId>,
    ) {
        style.spacing.item_spacing = Vec2::ZERO;
    }

    fn show_input(
        &mut self,
        pin: &InPin,
        ui: &mut Ui,
        _: &mut Snarl<NodeId>,
    ) -> impl SnarlPin + 'static {
        let info = self.show_pin(ui, pin.id.node, pin.id.input, Align::Min);
        if was_let_go(ui) {
            self.wirings.push(Wiring::DroppedInput(pin.id));
        }
        info
    }

    fn show_output(
        &mut self,
        pin: &OutPin,
        ui: &mut Ui,
        _: &mut Snarl<NodeId>,
    ) -> impl SnarlPin + 'static {
        let info = self.show_pin(ui, pin.id.node, pin.id.output, Align::Max);
        if was_let_go(ui) {
            self.wirings.push(Wiring::DroppedOutput(pin.id));
        }
        info
    }

    fn show_header(
        &mut self,
        NodeId(index): NodeId,
        _: &[InPin],
        _: &[OutPin],
        ui: &mut Ui,
        _: &mut Snarl<NodeId>,
    ) {
        let card = &self.cards[index];
        let area = self.areas[index];
        ui.allocate_exact_size(vec2(WIDTH, card.header_height()), Sense::hover());
        let painter = ui.painter().clone();
        let title = area.with_max_y(area.top() + TITLE_HEIGHT);
        painter.rect_filled(
            title,
            CornerRadius {
                nw: CORNER,
                ne: CORNER,
                sw: 0,
                se: 0,
            },
            card.colour,
        );
        let (upper, lower) = title
            .shrink2(vec2(7.0, 2.0))
            .split_top_bottom_at_fraction(0.57);
        self.write(
            &painter,
            upper,
            Align::Min,
            &card.title,
            15.0,
            Color32::WHITE,
        );
        self.write(
            &painter,
            lower.with_max_x(lower.right() - 10.0),
            Align::Min,
            &card.subtitle,
            11.5,
            Color32::from_white_alpha(190),
        );
        if card.is_instance {
            // Two stacked sheets say that there is a graph inside.
            for offset in [0.0, 3.0] {
                let sheet = Rect::from_min_size(
                    lower.right_bottom() - vec2(8.0 + offset, 12.0 - offset),
                    Vec2::splat(8.0),
                );
                painter.rect(
                    sheet,
                    1.0,
                    card.colour,
                    Stroke::new(1.0, theme::TEXT),
                    StrokeKind::Inside,
                );
            }
        }
        if let Some(id) = card.id() {
            self.paint_thumbnail(
                &painter,
                card,
                id,
                Rect::from_min_size(title.left_bottom(), Vec2::splat(WIDTH)),
            );
        }
        // It stops short of the sides, where the pins are.
        let grip = area.shrink2(vec2(PIN_SIZE / 2.0, 0.0));
        let response = ui.interact(
            grip,
            egui::Id::new(("card", &card.role)),
            Sense::CLICK | Sense::DRAG,
        );
        self.announce(&response, area, format!("node {}", card.title));
        self.responses.push((NodeId(index), response));
        self.show_badge(ui, &painter, card, area);
    }

    fn node_frame(
        &mut self,
        frame: Frame,
        _: NodeId,
        _: &[InPin],
        _: &[OutPin],
        _: &Snarl<NodeId>,
    ) -> Frame {
        frame.inner_margin(egui::Margin {
            bottom: super::cards::FOOT_HEIGHT as i8,
            ..egui::Margin::ZERO
        })
    }

    fn connect(&mut self, from: &OutPin, to: &InPin, _: &mut Snarl<NodeId>) {
        self.wirings
            .retain(|wiring| !matches!(wiring, Wiring::DroppedInput(_) | Wiring::DroppedOutput(_)));
        self.wirings.push(Wiring::Connect(from.id, to.id));
    }

    fn disconnect(&mut self, _: &OutPin, to: &InPin, _: &mut Snarl<NodeId>) {
        self.wirings.push(Wiring::Disconnect(to.id));
    }

    fn drop_inputs(&mut self, pin: &InPin, _: &mut Snarl<NodeId>) {
        self.wirings.push(Wiring::Disconnect(pin.id));
    }

    fn drop_outputs(&mut self, pin: &OutPin, _: &mut Snarl<NodeId>) {
        self.wirings
            .extend(pin.remotes.iter().copied().map(Wiring::Disconnect));
    }

    fn current_transform(&mut self, to_global: &mut TSTransform, _: &mut Snarl<NodeId>) {
        *to_global = self.view;
    }

    fn draw_background(
        &mut self,
        _: Option<&BackgroundPattern>,
        viewport: &Rect,
        _: &SnarlStyle,
        _: &egui::Style,
        painter: &Painter,
        _: &Snarl<NodeId>,
    ) {
        let zoom = self.view.scaling;
        // The grid halves and doubles with the zoom, to stay about as dense on the screen.
        let pitch = 32.0 / zoom.log2().floor().exp2();
        let stroke = Stroke::new(1.0 / zoom, Color32::from_rgb(30, 32, 36));
        let lines = |range: egui::Rangef| {
            (0..=(range.span() / pitch) as usize)
                .map(move |line| ((range.min / pitch).ceil() + line as f32) * pitch)
        };
        painter
            .extend(lines(viewport.x_range()).map(|x| Shape::vline(x, viewport.y_range(), stroke)));
        painter
            .extend(lines(viewport.y_range()).map(|y| Shape::hline(viewport.x_range(), y, stroke)));
        for (card, area) in self.cards.iter().zip(self.areas) {
            let shadow = egui::Shadow {
                offset: [0, 4],
                blur: 14,
                spread: 0,
                color: Color32::from_black_alpha(120),
            };
            painter.add(shadow.as_shape(*area, CORNER));
            let is_selected = card.id().is_some_and(|id| self.selection.contains(id));
            if let Some(colour) = is_selected
                .then_some(theme::ACCENT)
                .or(card.diagnostics.first().map(theme::of_severity))
            {
                painter.rect_stroke(
                    *area,
                    CORNER,
                    Stroke::new(2.0 / zoom.min(1.0), colour),
                    StrokeKind::Outside,
                );
            }
        }
    }
}
