//! The gradient and curve editors. In both, a click adds a point, a drag moves one and a right
//! click removes one.

use super::controls::{colour, from_srgb, to_srgb};
use crate::theme;
use egui::{Color32, Pos2, Rect, Response, Sense, Shape, Stroke, StrokeKind, Ui, Vec2, pos2, vec2};

const HINT: &str = "Click to add a point, drag to move one, right-click to remove one";

type Stop = (f32, [f32; 4]);

fn rounded(number: f32) -> f32 {
    (number * 1000.0).round() / 1000.0
}

/// A position kept between those of a point's neighbours, so that the points stay in order.
fn between(wanted: f32, index: usize, position: impl Fn(usize) -> Option<f32>) -> f32 {
    let low = index.checked_sub(1).and_then(&position);
    let high = position(index + 1);
    rounded(wanted.clamp(0.0, 1.0))
        .max(low.unwrap_or(f32::MIN))
        .min(high.unwrap_or(f32::MAX))
}

fn handle(ui: &Ui, name: &str, index: usize, area: Rect) -> Response {
    let response = ui.interact(
        area,
        ui.id().with(("point", index)),
        Sense::click_and_drag(),
    );
    theme::named(response, &format!("{name} point {index}"))
}

fn dragged_to(response: &Response) -> Option<Pos2> {
    response
        .interact_pointer_pos()
        .filter(|_| response.dragged_by(egui::PointerButton::Primary))
}

fn colour_at(stops: &[Stop], position: f32) -> [f32; 4] {
    let next = stops.partition_point(|stop| stop.0 <= position);
    match (stops.get(next.wrapping_sub(1)), stops.get(next)) {
        (Some(left), Some(right)) => {
            let share = (position - left.0) / (right.0 - left.0);
            std::array::from_fn(|channel| egui::lerp(left.1[channel]..=right.1[channel], share))
        }
        (left, right) => left.or(right).map_or([0.0, 0.0, 0.0, 1.0], |stop| stop.1),
    }
}

fn on_screen(linear: [f32; 4]) -> Color32 {
    let [red, green, blue, alpha] = to_srgb(linear);
    Color32::from_rgba_unmultiplied(red, green, blue, alpha)
}

/// A strip of quads across the bar, coloured at their edges.
fn gradient_mesh(stops: &[Stop], bar: Rect) -> egui::Mesh {
    const QUADS: u32 = 128;
    let mut mesh = egui::Mesh::default();
    for edge in 0..=QUADS {
        let position = edge as f32 / QUADS as f32;
        let colour = on_screen(colour_at(stops, position));
        mesh.colored_vertex(bar.lerp_inside(vec2(position, 0.0)), colour);
        mesh.colored_vertex(bar.lerp_inside(vec2(position, 1.0)), colour);
    }
    for corner in 0..2 * QUADS {
        mesh.add_triangle(corner, corner + 1, corner + 2);
    }
    mesh
}

pub(super) fn gradient(ui: &mut Ui, name: &str, before: &[Stop]) -> Option<Vec<Stop>> {
    let (area, response) = ui.allocate_exact_size(vec2(ui.available_width(), 40.0), Sense::click());
    let response = theme::named(response, &format!("{name} gradient")).on_hover_text(HINT);
    let bar = area.shrink2(vec2(5.0, 0.0)).with_max_y(area.top() + 26.0);
    let position_of = |at: Pos2| egui::remap_clamp(at.x, bar.x_range(), 0.0..=1.0);
    ui.painter().add(gradient_mesh(before, bar));

    let mut stops = before.to_vec();
    let memory = ui.id().with("chosen stop");
    let mut chosen = ui.data(|data| data.get_temp(memory)).unwrap_or(0_usize);
    for (index, &(position, linear)) in before.iter().enumerate() {
        let marker = Rect::from_center_size(
            pos2(
                egui::lerp(bar.x_range(), position.clamp(0.0, 1.0)),
                bar.bottom() + 4.0,
            ),
            vec2(10.0, 16.0),
        );
        let response = handle(ui, name, index, marker);
        let outline = Stroke::new(
            1.5,
            if index == chosen {
                theme::ACCENT
            } else {
                theme::TEXT
            },
        );
        ui.painter().rect(
            marker,
            2.0,
            on_screen(linear).to_opaque(),
            outline,
            StrokeKind::Inside,
        );
        if response.clicked() || response.drag_started() {
            chosen = index;
        }
        if let Some(at) = dragged_to(&response) {
            stops[index].0 = between(position_of(at), index, |other| {
                before.get(other).map(|stop| stop.0)
            });
        } else if response.secondary_clicked() && before.len() > 1 {
            stops.remove(index);
        }
    }
    if let Some(position) = response
        .interact_pointer_pos()
        .filter(|_| response.clicked())
        .map(position_of)
        .map(rounded)
    {
        let linear = colour_at(before, position);
        chosen = stops.partition_point(|stop| stop.0 <= position);
        stops.insert(
            chosen,
            (position, from_srgb(to_srgb(linear)).unwrap_or(linear)),
        );
    }
    chosen = chosen.min(stops.len().saturating_sub(1));
    ui.data_mut(|data| data.insert_temp(memory, chosen));
    if let Some(stop) = stops.get_mut(chosen) {
        ui.horizontal(|ui| {
            stop.1 = colour(ui, name, stop.1).unwrap_or(stop.1);
            ui.weak(format!("at {}", stop.0));
        });
    }
    (stops != before).then_some(stops)
}

pub(super) fn curve(ui: &mut Ui, name: &str, before: &[[f32; 2]]) -> Option<Vec<[f32; 2]>> {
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
