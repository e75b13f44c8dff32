//! A control for each kind of value.

use super::field::Field;
use super::files::{self, FileKind};
use super::rows::{drop_down, room_beside};
use super::{colour, curve, gradient};
use crate::theme;
use egui::{RichText, Slider, Ui};
use texgraph::{Kind, Port, Ron, TextUse, Unit, Value};

const FIELD_WIDTH: f32 = 62.0;

/// What the user did to a control.
pub(super) enum Change {
    /// Part of a drag, perhaps.
    Moved(Ron),
    /// Text, which may be a value or ask for a resolver.
    Typed(String),
    /// They want to choose a file, whose path is to be the value.
    Browse(FileKind),
    /// They want to take a gradient from a picture.
    Sample,
}

/// A value as it is typed into a field.
pub(super) fn as_typed(port: &Port, value: &Value) -> String {
    match value {
        Value::Text(text) => text.to_string(),
        Value::Float(number) => number.to_string(),
        _ => {
            let written = port.write(value);
            match (written.as_text(), value.channels()) {
                (Some(text), _) => text.into(),
                (None, []) => written.to_string(),
                (None, _) if port.kind == Kind::Any && value.kind() == Kind::Color => {
                    written.to_string()
                }
                (None, channels) => channels
                    .iter()
                    .map(f32::to_string)
                    .collect::<Vec<_>>()
                    .join(", "),
            }
        }
    }
}

/// A value as it is shown where it cannot be changed.
pub(super) fn as_shown(port: &Port, value: &Value) -> String {
    match value {
        Value::Choice(_) => as_typed(port, value),
        _ => theme::brief(value),
    }
}

/// `text_use` is what becomes of a `Text`, if that is known.
pub(super) fn value(
    ui: &mut Ui,
    port: &Port,
    value: &Value,
    text_use: Option<TextUse>,
) -> Option<Change> {
    let name = port.name.as_str();
    let text = as_typed(port, value);
    let moved = |value: Value| Change::Moved(port.write(&value));
    match value {
        &Value::Float(number) => beside_field(ui, name, &text, FIELD_WIDTH, |ui, room| {
            let number = slider(ui, port, name, 0, number.into(), room)?;
            Some(moved(Value::Float(number as f32)))
        }),
        &Value::Int(number) => beside_field(ui, name, &text, FIELD_WIDTH, |ui, room| {
            let number = slider(ui, port, name, 0, number as f64, room)?;
            Some(moved(Value::Int(number as i64)))
        }),
        Value::Vec2(_) | Value::Vec3(_) | Value::Vec4(_) => {
            let typed = Field::new(name, &text).show(ui).map(Change::Typed);
            vector(ui, port, value.channels()).map(moved).or(typed)
        }
        &Value::Color(linear) => beside_field(ui, name, &text, FIELD_WIDTH + 20.0, |ui, room| {
            ui.spacing_mut().interact_size.x = room;
            Some(moved(Value::Color(colour::swatch(ui, name, linear)?)))
        }),
        &Value::Bool(mut is_on) => beside_field(ui, name, &text, FIELD_WIDTH, |ui, room| {
            let checkbox = theme::named(ui.add(egui::Checkbox::without_text(&mut is_on)), name);
            ui.add_space(room - checkbox.rect.width());
            checkbox.changed().then(|| moved(Value::Bool(is_on)))
        }),
        Value::Choice(_) => {
            let position = drop_down(ui, name, text, &port.options)?;
            Some(moved(Value::Choice(position as u32)))
        }
        Value::Gradient(stops) => gradient::show(ui, name, stops),
        Value::Curve(points) => Some(moved(Value::Curve(curve::show(ui, name, points)?.into()))),
        Value::Text(_) => match FileKind::for_text(text_use) {
            Some(kind) => files::path_field(ui, Field::new(name, &text), name, kind),
            None => Field::prose(name, &text).show(ui).map(Change::Typed),
        },
        _ => Field::new(name, &text).show(ui).map(Change::Typed),
    }
}

/// A control, which is told its width, and then a field of some width. A field that is being typed
/// in takes the whole row, since it may be given an expression.
fn beside_field(
    ui: &mut Ui,
    name: &str,
    text: &str,
    field_width: f32,
    control: impl FnOnce(&mut Ui, f32) -> Option<Change>,
) -> Option<Change> {
    let row = ui.horizontal(|ui| {
        let mut change = None;
        if !Field::is_in_use(ui, name) {
            change = control(ui, room_beside(ui, field_width));
        }
        let typed = Field::new(name, text).show(ui);
        typed.map(Change::Typed).or(change)
    });
    row.inner
}

/// A slider for each channel.
fn vector(ui: &mut Ui, port: &Port, before: &[f32]) -> Option<Value> {
    let mut channels = before.to_vec();
    for (index, (channel, axis)) in channels.iter_mut().zip(["x", "y", "z", "w"]).enumerate() {
        ui.horizontal(|ui| {
            ui.label(RichText::new(axis).monospace().weak());
            let name = format!("{} {axis}", port.name);
            let room = ui.available_width();
            if let Some(number) = slider(ui, port, &name, index, (*channel).into(), room) {
                *channel = number as f32;
            }
        });
    }
    Value::from_numbers(&channels).filter(|_| channels != before)
}

fn slider(
    ui: &mut Ui,
    port: &Port,
    name: &str,
    channel: usize,
    before: f64,
    width: f32,
) -> Option<f64> {
    let [low, high] = range(port, channel).map(f64::from);
    let mut number = before;
    ui.spacing_mut().slider_width = width;
    let slider = Slider::new(&mut number, low..=high)
        .show_value(false)
        .clamping(egui::SliderClamping::Never);
    let response = theme::named(ui.add(slider), &format!("{name} slider"));
    // Rounding to about a thousandth of the range keeps the file readable.
    let step = if port.kind == Kind::Int {
        1.0
    } else {
        10_f64.powf((high - low).log10().floor() - 3.0)
    };
    let rounded = ((number / step).round() * step).clamp(low, high);
    (response.changed() && rounded != before).then_some(rounded)
}

/// What a slider covers. It never depends on the value, or a drag would move its own ends.
fn range(port: &Port, channel: usize) -> [f32; 2] {
    let part = |value: &Option<Value>| {
        value
            .as_ref()
            .and_then(|value| value.channels().get(channel).copied().or(value.as_number()))
    };
    let (usual_low, usual_high) = match (port.unit, port.kind) {
        (Some(Unit::Angle), _) => (-180.0, 180.0),
        (Some(Unit::Length), _) => (0.0, 0.1),
        (_, Kind::Int) => (0.0, 32.0),
        _ => (0.0, 1.0),
    };
    let default = part(&port.default).unwrap_or(0.0);
    let low = part(&port.min).unwrap_or(if default < usual_low {
        default * 2.0
    } else {
        usual_low
    });
    let high = part(&port.max).unwrap_or(if default > usual_high {
        default * 4.0
    } else {
        usual_high
    });
    let [low, high] = port.slider.unwrap_or([low, high]);
    if low < high {
        [low, high]
    } else {
        [low, low + low.abs().max(1.0)]
    }
}
