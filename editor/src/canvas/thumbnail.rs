//! The picture on a node's card.

use super::cards::Card;
use super::marks;
use super::pen::Pen;
use crate::pictures::Pictures;
use crate::theme;
use egui::{Align, Color32, Rect, Ui, vec2};

/// Paints it in a square of the graph's space.
pub(super) fn show(ui: &Ui, pen: &Pen, area: Rect, card: &Card, id: &str, pictures: &Pictures) {
    pen.fill(area, 0.0, theme::WELL);
    if let Some(texture) = pictures.thumbnail(id).filter(|_| !card.is_broken) {
        let size = texture.size_vec2();
        let fitted = Rect::from_center_size(area.center(), size * area.width() / size.max_elem());
        let tint = if card.is_bypassed {
            Color32::from_gray(90)
        } else {
            Color32::WHITE
        };
        pen.painter
            .image(texture.id(), pen.view * fitted, theme::WHOLE, tint);
        // A constant's caption says more than its range would.
        if card.constant.is_none() {
            marks::show_range(ui, pen, area, id, texture);
        }
    }
    if let Some(cost) = pictures.costs.of(id) {
        marks::show_cost(pen, area, id, cost);
    }
    let caption = match &card.constant {
        _ if card.is_bypassed => "bypassed".into(),
        Some(value) => theme::brief(value),
        None if card.is_broken => "no image".into(),
        None => return,
    };
    let strip = Rect::from_center_size(area.center(), vec2(area.width(), 24.0));
    pen.fill(strip, 0.0, theme::WELL.gamma_multiply(0.8));
    pen.write(strip, Align::Center, &caption, 13.0, theme::FAINT);
}
