//! The curve editor.

use super::points::{HINT, between, dragged_to, handle, rounded};
use crate::theme;
use egui::{Pos2, Rect, Sense, Shape, Stroke, Ui, Vec2, vec2};

pub(super) fn show(ui: &mut Ui, name: &str, before: &[[f32; 2]]) -> Option<Vec<[f32; 2]>> {
    let (area, response) =
        ui.allocate_exact_size(vec2(ui.available_width(), 150.0), Sense::click());
    let response = theme::named(response, &format!("{name} curve")).on_hover_text(HINT);
    // The plot is 0 to 1 both ways, and taller if the points are.
    let (low, high) = before.iter().fold((0.0, 1.0), |(low, high), point| {
        (point[1].min(low), point[1].max(high))
    });
    let plot = area.shrink(7.0);
    let to_screen =
        |[x, y]: [f32; 2]| plot.lerp_inside(vec2(x.clamp(0.0, 1.0), (high - y) / (high - low)));
    let from_screen = |at: Pos2| {
        [
            egui::remap_clamp(at.x, plot.x_range(), 0.0..=1.0),
            egui::remap_clamp(at.y, plot.y_range(), high..=low),
        ]
        .map(rounded)
    };
    let painter = ui.painter_at(area);
    painter.rect_filled(area, 3.0, theme::WELL);
    for line in 0..=4 {
        let at = plot.lerp_inside(Vec2::splat(line as f32 / 4.0));
        let stroke = Stroke::new(1.0, theme::PANEL);
        painter.extend([
            Shape::vline(at.x, plot.y_range(), stroke),
            Shape::hline(plot.x_range(), at.y, stroke),
        ]);
    }
    let line = (0..=96)
        .map(|step| step as f32 / 96.0)
        .map(|x| to_screen([x, texgraph::preview::curve_at(before, x)]));
    painter.line(line.collect(), Stroke::new(1.5, theme::TEXT));

    let mut points = before.to_vec();
    for (index, &point) in before.iter().enumerate() {
        let response = handle(
            ui,
            name,
            index,
            Rect::from_center_size(to_screen(point), Vec2::splat(14.0)),
        );
        painter.circle_filled(
            to_screen(point),
            if response.hovered() { 5.5 } else { 4.0 },
            theme::ACCENT,
        );
        if let Some([x, y]) = dragged_to(&response).map(from_screen) {
            points[index] = [
                between(x, index, |other| before.get(other).map(|point| point[0])),
                y,
            ];
        } else if response.secondary_clicked() && before.len() > 2 {
            points.remove(index);
        }
    }
    if let Some(point) = response
        .interact_pointer_pos()
        .filter(|_| response.clicked())
        .map(from_screen)
    {
        points.insert(points.partition_point(|other| other[0] <= point[0]), point);
    }
    (points != before).then_some(points)
}
