//! Colours, and the small pieces that every panel is made of.

use egui::epaint::text::{FontInsert, FontPriority, InsertFontFamily};
use egui::{
    Color32, CornerRadius, FontId, Pos2, Rect, Response, RichText, Stroke, TextStyle, Ui, vec2,
};
use texgraph::{Diagnostic, Graph, Kind, Value};

pub(crate) const CANVAS: Color32 = Color32::from_rgb(24, 25, 28);
pub(crate) const WELL: Color32 = Color32::from_rgb(19, 20, 23);
pub(crate) const PANEL: Color32 = Color32::from_rgb(35, 37, 41);
pub(crate) const RAISED: Color32 = Color32::from_rgb(51, 54, 60);
pub(crate) const TEXT: Color32 = Color32::from_rgb(218, 220, 225);
pub(crate) const FAINT: Color32 = Color32::from_rgb(146, 151, 160);
pub(crate) const ACCENT: Color32 = Color32::from_rgb(240, 160, 70);
pub(crate) const FORMULA: Color32 = Color32::from_rgb(125, 200, 245);
pub(crate) const ERROR: Color32 = Color32::from_rgb(245, 95, 90);
pub(crate) const WARNING: Color32 = Color32::from_rgb(235, 200, 80);

/// The UVs of all of a texture.
pub(crate) const WHOLE: Rect = Rect::from_min_max(Pos2::ZERO, Pos2::new(1.0, 1.0));

pub(crate) fn apply(context: &egui::Context) {
    context.set_theme(egui::Theme::Dark);
    add_symbols(context);
    context.global_style_mut(|style| {
        style
            .text_styles
            .insert(TextStyle::Small, FontId::proportional(11.5));
        style
            .text_styles
            .insert(TextStyle::Monospace, FontId::monospace(12.0));
        style
            .text_styles
            .insert(TextStyle::Heading, FontId::proportional(16.0));
        style.spacing.item_spacing = vec2(6.0, 5.0);
        style.spacing.button_padding = vec2(7.0, 2.0);
        style.spacing.slider_rail_height = 4.0;
        style.interaction.selectable_labels = false;
        let visuals = &mut style.visuals;
        visuals.panel_fill = PANEL;
        visuals.window_fill = PANEL;
        visuals.extreme_bg_color = WELL;
        visuals.error_fg_color = ERROR;
        visuals.warn_fg_color = WARNING;
        visuals.weak_text_color = Some(FAINT);
        visuals.selection.bg_fill = Color32::from_rgb(150, 96, 40);
        visuals.selection.stroke = Stroke::new(1.0, Color32::from_rgb(255, 232, 205));
        // Each blink would draw the whole window.
        visuals.text_cursor.blink = false;
        visuals.slider_trailing_fill = true;
        visuals.handle_shape = egui::style::HandleShape::Rect { aspect_ratio: 0.45 };
        let widgets = &mut visuals.widgets;
        widgets.noninteractive.bg_stroke.color = WELL;
        widgets.inactive.bg_fill = Color32::from_rgb(68, 72, 80);
        widgets.inactive.weak_bg_fill = RAISED;
        for widget in [&mut widgets.noninteractive, &mut widgets.inactive] {
            widget.fg_stroke.color = TEXT;
            widget.corner_radius = CornerRadius::same(3);
        }
    });
}

/// Has running text fall back on egui's monospace font, which alone has arrows and shapes. A host's
/// own fonts stay.
fn add_symbols(context: &egui::Context) {
    let Some(font) = egui::FontDefinitions::default().font_data.remove("Hack") else {
        return;
    };
    let last_resort = InsertFontFamily {
        family: egui::FontFamily::Proportional,
        priority: FontPriority::Lowest,
    };
    let data = egui::FontData::clone(&font);
    context.add_font(FontInsert::new("symbols", data, vec![last_resort]));
}

/// The colour of pins and wires that carry a kind.
pub(crate) fn of_kind(kind: Option<Kind>) -> Color32 {
    match kind {
        Some(Kind::Float) => Color32::from_rgb(165, 172, 182),
        Some(Kind::Color) => Color32::from_rgb(240, 175, 80),
        Some(Kind::Vec2) => Color32::from_rgb(110, 200, 150),
        Some(Kind::Vec3) => Color32::from_rgb(135, 150, 245),
        Some(Kind::Vec4) => Color32::from_rgb(210, 130, 220),
        Some(Kind::Any) | None => Color32::from_gray(115),
        Some(_) => Color32::from_rgb(90, 180, 205),
    }
}

/// The colour of a node's title, by the category of its type.
pub(crate) fn of_type(file: &Graph, type_name: &str) -> Color32 {
    let [red, green, blue] = match type_name.split('/').next().unwrap_or_default() {
        _ if file.subgraphs.contains_key(type_name) => [134, 66, 76],
        "noise" | "grunge" => [52, 104, 84],
        "pattern" | "shape" | "source" => [86, 106, 52],
        "color" => [132, 96, 44],
        "filter" | "region" => [50, 92, 134],
        "space" | "surface" => [84, 78, 142],
        "expr" => [46, 98, 110],
        _ => [78, 83, 94],
    };
    Color32::from_rgb(red, green, blue)
}

pub(crate) fn of_severity(diagnostic: &Diagnostic) -> Color32 {
    if diagnostic.is_error() {
        ERROR
    } else {
        WARNING
    }
}

/// A diagnostic as one line.
pub(crate) fn explain(diagnostic: &Diagnostic) -> String {
    diagnostic.help().map_or_else(
        || diagnostic.message().into(),
        |help| format!("{} ({help})", diagnostic.message()),
    )
}

/// A value for reading, with its numbers rounded.
pub(crate) fn brief(value: &Value) -> String {
    let round = |number: &f32| {
        format!("{number:.3e}")
            .parse()
            .unwrap_or(*number)
            .to_string()
    };
    match value {
        Value::Color(_) if value.to_string().starts_with('"') => value.to_string().replace('"', ""),
        Value::Gradient(stops) => format!("{} stops", stops.len()),
        Value::Curve(points) => format!("{} points", points.len()),
        _ if value.channels().is_empty() => value.to_string(),
        _ => value
            .channels()
            .iter()
            .map(round)
            .collect::<Vec<_>>()
            .join(", "),
    }
}

pub(crate) fn section(ui: &mut Ui, title: &str) {
    ui.add_space(6.0);
    ui.label(
        RichText::new(title.to_uppercase())
            .small()
            .weak()
            .extra_letter_spacing(0.8),
    );
}

/// Names a widget that shows no name of its own, for screen readers.
pub(crate) fn named(response: Response, name: &str) -> Response {
    response
        .ctx
        .accesskit_node_builder(response.id, |node| match node.role() {
            // What is read out of a label is its value.
            egui::accesskit::Role::Label => node.set_value(name),
            _ => node.set_label(name),
        });
    response
}
