//! The gradient editor: a bar with its stops, the chosen stop's colour and position, and tools.

mod fitting;
mod presets;
mod sampler;
mod swatches;

pub(crate) use sampler::Sampler;

use super::colour::{self, on_screen};
use super::controls::{Change, as_typed};
use super::field::Field;
use super::points::{HINT, between, dragged_to, handle, rounded};
use super::rows::{column, room_beside};
use crate::theme;
use egui::{Pos2, Rect, Sense, Stroke, StrokeKind, Ui, pos2, vec2};
use texgraph::{Kind, Port, Ron, RonData, Value};

const BAR_HEIGHT: f32 = 26.0;
const POSITION_WIDTH: f32 = 62.0;

/// A position, and a linear colour.
type Stop = (f32, [f32; 4]);

/// A gradient during one frame of being edited.
struct Editing<'a> {
    name: &'a str,
    stops: Vec<Stop>,
    /// The index of the stop whose colour and position are shown.
    chosen: usize,
}

pub(super) fn show(ui: &mut Ui, name: &str, before: &[Stop]) -> Option<Change> {
    let memory = ui.id().with("chosen stop");
    let mut editing = Editing {
        name,
        stops: before.to_vec(),
        chosen: ui.data(|data| data.get_temp(memory)).unwrap_or(0),
    };
    editing.show_bar(ui);
    // What was being typed for one stop must not go to the next that is chosen.
    let fields = ui.push_id(editing.chosen, |ui| {
        ui.horizontal_top(|ui| editing.show_chosen_stop(ui)).inner
    });
    let typed = fields.inner;
    let asked = ui.horizontal_wrapped(|ui| editing.show_tools(ui)).inner;
    ui.data_mut(|data| data.insert_temp(memory, editing.chosen));

    let is_changed = editing.stops != before;
    let moved = is_changed.then(|| Change::Moved(written(&editing.stops)));
    typed.or(asked).or(moved)
}

fn written(stops: &[Stop]) -> Ron {
    Value::Gradient(stops.into()).into()
}

impl Editing<'_> {
    fn show_bar(&mut self, ui: &mut Ui) {
        let size = vec2(ui.available_width(), BAR_HEIGHT + 14.0);
        let (area, response) = ui.allocate_exact_size(size, Sense::click());
        let response = theme::named(response, &format!("{} gradient", self.name));
        let bar = area
            .shrink2(vec2(5.0, 0.0))
            .with_max_y(area.top() + BAR_HEIGHT);
        let position_of = |at: Pos2| egui::remap_clamp(at.x, bar.x_range(), 0.0..=1.0);
        paint(ui, &self.stops, bar);

        let before = self.stops.clone();
        for (index, &(position, linear)) in before.iter().enumerate() {
            let x = egui::lerp(bar.x_range(), position.clamp(0.0, 1.0));
            let marker = Rect::from_center_size(pos2(x, bar.bottom() + 4.0), vec2(10.0, 16.0));
            let is_chosen = index == self.chosen;
            let outline = Stroke::new(
                1.5,
                if is_chosen {
                    theme::ACCENT
                } else {
                    theme::TEXT
                },
            );
            let fill = on_screen(linear).to_opaque();
            ui.painter()
                .rect(marker, 2.0, fill, outline, StrokeKind::Inside);

            let marker = handle(ui, self.name, index, marker);
            if marker.clicked() || marker.drag_started() {
                self.chosen = index;
            }
            if let Some(at) = dragged_to(&marker) {
                let neighbour = |other: usize| before.get(other).map(|stop| stop.0);
                self.stops[index].0 = between(position_of(at), index, neighbour);
            } else if marker.secondary_clicked() && before.len() > 1 {
                self.stops.remove(index);
            }
        }
        if let Some(at) = response
            .interact_pointer_pos()
            .filter(|_| response.clicked())
        {
            let position = rounded(position_of(at));
            self.insert((position, colour::rounded(colour_at(&before, position))));
        }
        response.on_hover_text(HINT);
        self.chosen = self.chosen.min(self.stops.len().saturating_sub(1));
    }

    /// Adds a stop in its place in the order, and chooses it.
    fn insert(&mut self, stop: Stop) {
        self.chosen = self.stops.partition_point(|other| other.0 <= stop.0);
        self.stops.insert(self.chosen, stop);
    }

    /// Text that is no colour or no number goes on to the port, which says what is wrong with it.
    fn show_chosen_stop(&mut self, ui: &mut Ui) -> Option<Change> {
        let name = self.name;
        let (position, linear) = *self.stops.get(self.chosen)?;
        if let Some(picked) = colour::swatch(ui, name, linear) {
            self.stops[self.chosen].1 = picked;
        }
        let colour_text = as_typed(&Port::new("", Kind::Color), &Value::Color(linear));
        let typed_colour = column(ui, room_beside(ui, POSITION_WIDTH + 18.0), |ui| {
            Field::new(&format!("{name} stop colour"), &colour_text).show(ui)
        });
        ui.weak("at");
        let position_text = position.to_string();
        let typed_position = Field::new(&format!("{name} position"), &position_text).show(ui);
        if typed_colour.is_none() && typed_position.is_none() {
            return None;
        }

        let parts = [
            Ron::from_typed(&typed_position.unwrap_or(position_text), Kind::Float),
            Ron::from_typed(&typed_colour.unwrap_or(colour_text), Kind::Color),
        ];
        let alone: Ron = RonData::List(vec![RonData::Tuple(None, parts.into()).into()]).into();
        let Ok(Value::Gradient(typed)) = Port::new(name, Kind::Gradient).read(&alone) else {
            return Some(Change::Typed(alone.to_string()));
        };
        // A new colour must not swap two stops that share a position.
        if typed[0].0 == position {
            self.stops[self.chosen] = typed[0];
        } else {
            self.stops.remove(self.chosen);
            self.insert(typed[0]);
        }
        None
    }

    fn show_tools(&mut self, ui: &mut Ui) -> Option<Change> {
        ui.spacing_mut().item_spacing.x = 3.0;
        ui.spacing_mut().button_padding.x = 5.0;
        ui.style_mut().override_text_style = Some(egui::TextStyle::Small);
        let name = self.name;
        let mut tool = |label: &str, hint: &str| {
            theme::named(ui.button(label), &format!("{name} {label}")).on_hover_text(hint)
        };
        if tool("Spread", "Space the stops evenly").clicked() {
            self.spread();
        }
        if tool("Reverse", "Turn it end for end").clicked() {
            self.reverse();
        }
        let presets = tool("Presets", "Replace it by a ready-made one");
        let from_picture = tool("Picture…", "Take its colours from a picture");
        egui::Popup::menu(&presets).show(|ui| {
            if let Some(stops) = presets::show(ui) {
                self.stops = stops;
            }
        });
        from_picture.clicked().then_some(Change::Sample)
    }

    fn spread(&mut self) {
        let gaps = self.stops.len().saturating_sub(1).max(1);
        for (index, stop) in self.stops.iter_mut().enumerate() {
            stop.0 = rounded(index as f32 / gaps as f32);
        }
    }

    fn reverse(&mut self) {
        self.stops.reverse();
        for stop in &mut self.stops {
            // In `f32`, 1 - 0.7 has eight digits.
            stop.0 = ((1.0 - f64::from(stop.0)) * 1e6).round() as f32 / 1e6;
        }
        self.chosen = self.stops.len().saturating_sub(self.chosen + 1);
    }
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

/// Paints a strip of quads that are coloured at their edges, over stripes that show its alpha.
fn paint(ui: &Ui, stops: &[Stop], bar: Rect) {
    const QUADS: u32 = 128;
    let (upper, lower) = bar.split_top_bottom_at_fraction(0.5);
    ui.painter().rect_filled(upper, 0.0, theme::FAINT);
    ui.painter().rect_filled(lower, 0.0, theme::WELL);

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
    ui.painter().add(mesh);
    let outline = Stroke::new(1.0, theme::WELL);
    ui.painter()
        .rect_stroke(bar, 0.0, outline, StrokeKind::Middle);
}
