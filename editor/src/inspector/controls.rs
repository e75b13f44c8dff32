//! A control for each kind of value.

use super::ramps;
use crate::theme;
use egui::{
    Align, ComboBox, Key, KeyboardShortcut, Label, Layout, Modifiers, RichText, Slider, TextEdit,
    TextStyle, Ui, vec2,
};
use texgraph::{Kind, Port, Ron, Unit, Value};

const LABEL_WIDTH: f32 = 92.0;
const FIELD_WIDTH: f32 = 62.0;
/// The room that is kept at the end of a row for its menu.
const MENU_WIDTH: f32 = 38.0;

/// What the user did to a control.
pub(super) enum Change {
    /// Part of a drag, perhaps.
    Moved(Ron),
    /// Text, which may be a value or ask for a resolver.
    Typed(String),
}

/// A row with a label, some controls, and a last widget at its right edge.
pub(super) fn row<T>(
    ui: &mut Ui,
    label: RichText,
    doc: &str,
    controls: impl FnOnce(&mut Ui) -> T,
) -> T {
    let row = ui.horizontal_top(|ui| {
        ui.allocate_ui_with_layout(
            vec2(LABEL_WIDTH, 19.0),
            Layout::left_to_right(Align::Center),
            |ui| {
                ui.set_min_width(LABEL_WIDTH);
                let label = ui.add(Label::new(label).truncate());
                if !doc.is_empty() {
                    label.on_hover_text(doc);
                }
            },
        );
        controls(ui)
    });
    row.inner
}

/// Lays out the middle of a row, which is all that its menu leaves.
pub(super) fn middle<T>(ui: &mut Ui, controls: impl FnOnce(&mut Ui) -> T) -> T {
    let width = (ui.available_width() - MENU_WIDTH).max(FIELD_WIDTH * 2.0);
    let middle = ui.allocate_ui_with_layout(vec2(width, 0.0), Layout::top_down(Align::Min), |ui| {
        ui.set_width(width);
        ui.spacing_mut().item_spacing.y = 2.0;
        controls(ui)
    });
    middle.inner
}

/// A text field that hands over its text when it is left, unless that is by Escape.
pub(super) struct Field<'a> {
    name: &'a str,
    text: &'a str,
    is_formula: bool,
}

impl<'a> Field<'a> {
    pub(super) fn new(name: &'a str, text: &'a str) -> Self {
        Self {
            name,
            text,
            is_formula: false,
        }
    }

    /// One that wraps, and in which Shift+Enter starts a line.
    pub(super) fn formula(name: &'a str, text: &'a str) -> Self {
        Self {
            name,
            text,
            is_formula: true,
        }
    }

    pub(super) fn show(self, ui: &mut Ui) -> Option<String> {
        let id = ui.id().with(("field", self.name));
        let mut draft = ui.data(|data| data.get_temp::<(String, u64)>(id));
        // A draft lasts only while the field is shown in every pass.
        draft.take_if(|(_, pass)| *pass + 1 < ui.ctx().cumulative_pass_nr());
        let mut text = draft.map_or_else(|| self.text.to_owned(), |(text, _)| text);
        let is_entered = self.is_formula
            && ui.memory(|memory| memory.has_focus(id))
            && ui.input(|input| input.key_pressed(Key::Enter) && !input.modifiers.shift);
        let editor = if self.is_formula {
            TextEdit::multiline(&mut text)
                .desired_rows(1)
                .return_key(KeyboardShortcut::new(Modifiers::SHIFT, Key::Enter))
                .font(TextStyle::Monospace)
                .text_color(theme::FORMULA)
        } else {
            TextEdit::singleline(&mut text)
        };
        let mut output = editor.id(id).desired_width(f32::INFINITY).show(ui);
        let response = theme::named(
            output.response.response.clone(),
            &format!("{} field", self.name),
        );
        if response.gained_focus() && !self.is_formula {
            output
                .state
                .cursor
                .set_char_range(Some(egui::text::CCursorRange::select_all(&output.galley)));
            output.state.store(ui.ctx(), id);
        }
        if is_entered {
            response.surrender_focus();
        }
        if ui.memory(|memory| memory.has_focus(id)) {
            let pass = ui.ctx().cumulative_pass_nr();
            ui.data_mut(|data| data.insert_temp(id, (text, pass)));
            return None;
        }
        ui.data_mut(|data| data.remove::<(String, u64)>(id));
        (text != self.text && !ui.input(|input| input.key_pressed(Key::Escape))).then_some(text)
    }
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

pub(super) fn value(ui: &mut Ui, port: &Port, value: &Value) -> Option<Change> {
    let name = port.name.as_str();
    let text = as_typed(port, value);
    let field = |ui: &mut Ui| Field::new(name, &text).show(ui).map(Change::Typed);
    let moved = |value: Value| Change::Moved(port.write(&value));
    // A field that is being typed in takes the whole row, since it may be given an expression.
    let beside_field =
        |ui: &mut Ui, width: f32, control: &mut dyn FnMut(&mut Ui, f32) -> Option<Change>| {
            let row = ui.horizontal(|ui| {
                let is_typing = ui.memory(|memory| memory.has_focus(ui.id().with(("field", name))));
                let room = ui.available_width() - width - ui.spacing().item_spacing.x;
                let change = if is_typing { None } else { control(ui, room) };
                field(ui).or(change)
            });
            row.inner
        };
    match value {
        &Value::Float(number) => beside_field(ui, FIELD_WIDTH, &mut |ui, room| {
            slider(ui, port, name, 0, number.into(), room)
                .map(|number| moved(Value::Float(number as f32)))
        }),
        &Value::Int(number) => beside_field(ui, FIELD_WIDTH, &mut |ui, room| {
            slider(ui, port, name, 0, number as f64, room)
                .map(|number| moved(Value::Int(number as i64)))
        }),
        Value::Vec2(_) | Value::Vec3(_) | Value::Vec4(_) => {
            let mut change = field(ui);
            let mut channels = value.channels().to_vec();
            for (index, axis) in ["x", "y", "z", "w"]
                .into_iter()
                .enumerate()
                .take(channels.len())
            {
                ui.horizontal(|ui| {
                    ui.label(RichText::new(axis).monospace().weak());
                    let name = format!("{name} {axis}");
                    let room = ui.available_width();
                    if let Some(number) =
                        slider(ui, port, &name, index, channels[index].into(), room)
                    {
                        channels[index] = number as f32;
                        change = Value::from_numbers(&channels).map(moved);
                    }
                });
            }
            change
        }
        &Value::Color(linear) => beside_field(ui, FIELD_WIDTH + 20.0, &mut |ui, room| {
            ui.spacing_mut().interact_size.x = room;
            colour(ui, name, linear).map(|linear| moved(Value::Color(linear)))
        }),
        &Value::Bool(mut is_on) => beside_field(ui, FIELD_WIDTH, &mut |ui, room| {
            let checkbox = theme::named(ui.add(egui::Checkbox::without_text(&mut is_on)), name);
            ui.add_space(room - checkbox.rect.width());
            checkbox.changed().then(|| moved(Value::Bool(is_on)))
        }),
        &Value::Choice(index) => {
            let mut chosen = index;
            let menu = ComboBox::from_id_salt("choice")
                .width(ui.available_width())
                .selected_text(&text)
                .show_ui(ui, |ui| {
                    for (index, option) in (0..).zip(&port.options) {
                        ui.selectable_value(&mut chosen, index, option.as_str());
                    }
                });
            theme::named(menu.response, name);
            (chosen != index).then(|| moved(Value::Choice(chosen)))
        }
        Value::Gradient(stops) => {
            ramps::gradient(ui, name, stops).map(|stops| moved(Value::Gradient(stops.into())))
        }
        Value::Curve(points) => {
            ramps::curve(ui, name, points).map(|points| moved(Value::Curve(points.into())))
        }
        _ => field(ui),
    }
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

/// A linear colour as the bytes of sRGB.
pub(super) fn to_srgb([red, green, blue, alpha]: [f32; 4]) -> [u8; 4] {
    let [red, green, blue] = [red, green, blue].map(egui::ecolor::gamma_u8_from_linear_f32);
    [
        red,
        green,
        blue,
        egui::ecolor::linear_u8_from_linear_f32(alpha),
    ]
}

/// The nearest colour that a file can write in hexadecimal.
pub(super) fn from_srgb(bytes: [u8; 4]) -> Option<[f32; 4]> {
    let hexadecimal = format!("#{:08x}", u32::from_be_bytes(bytes));
    Port::new("", Kind::Color)
        .read(&hexadecimal.as_str().into())
        .ok()?
        .channels()
        .try_into()
        .ok()
}

/// A swatch that opens a picker.
pub(super) fn colour(ui: &mut Ui, name: &str, linear: [f32; 4]) -> Option<[f32; 4]> {
    let id = ui.id().with("colour");
    let before = to_srgb(linear);
    // Bytes forget the hue of a grey and jitter the rest, so the picker's own state is kept while
    // it still matches.
    let remembered = ui.data(|data| data.get_temp::<egui::ecolor::Hsva>(id));
    let mut picked = remembered
        .filter(|picked| picked.to_srgba_unmultiplied() == before)
        .unwrap_or_else(|| egui::ecolor::Hsva::from_srgba_unmultiplied(before));
    let response = egui::color_picker::color_edit_button_hsva(
        ui,
        &mut picked,
        egui::color_picker::Alpha::OnlyBlend,
    );
    ui.data_mut(|data| data.insert_temp(id, picked));
    let after = picked.to_srgba_unmultiplied();
    let response = theme::named(response, &format!("{name} colour"));
    if !response.changed() || after == before {
        return None;
    }
    from_srgb(after)
}
