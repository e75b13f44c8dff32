//! The pieces that the inspector is laid out with, so that all its columns line up.

use super::field::Field;
use crate::theme;
use crate::workspace::Workspace;
use egui::collapsing_header::{CollapsingState, paint_default_icon};
use egui::{
    Align, Button, ComboBox, Id, Label, Layout, Rect, RichText, Sense, TextStyle, TextWrapMode, Ui,
    WidgetText, vec2,
};
use texgraph::{Code, Diagnostic, IndexMap};

pub(super) const LABEL_WIDTH: f32 = 96.0;
const ROW_HEIGHT: f32 = 19.0;
/// That of the small button which may end a row.
pub(super) const BUTTON_WIDTH: f32 = 27.0;

/// A row with a label, which goes above it if it is long. Its contents are a [`middle`], and perhaps a small button.
pub(super) fn row<T>(
    ui: &mut Ui,
    label: RichText,
    doc: &str,
    contents: impl FnOnce(&mut Ui) -> T,
) -> T {
    let show_label = |ui: &mut Ui| {
        let label = ui.add(Label::new(label.clone()).wrap());
        if !doc.is_empty() {
            label.on_hover_text(doc);
        }
    };
    let whole = WidgetText::from(label.clone());
    let whole = whole.into_galley(
        ui,
        Some(TextWrapMode::Extend),
        f32::INFINITY,
        TextStyle::Body,
    );
    let fits_beside = whole.size().x <= LABEL_WIDTH;
    if !fits_beside {
        show_label(ui);
    }

    let row = ui.horizontal_top(|ui| {
        let size = vec2(LABEL_WIDTH, ROW_HEIGHT);
        ui.allocate_ui_with_layout(size, Layout::left_to_right(Align::Center), |ui| {
            ui.set_min_width(LABEL_WIDTH);
            if fits_beside {
                show_label(ui);
            }
        });
        contents(ui)
    });
    row.inner
}

/// Lays out what is left of a row, but for the room of a small button.
pub(super) fn middle<T>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> T) -> T {
    column(ui, room_beside(ui, BUTTON_WIDTH), contents)
}

/// The width that is left in a row if something so wide is to follow.
pub(super) fn room_beside(ui: &Ui, width: f32) -> f32 {
    (ui.available_width() - width - ui.spacing().item_spacing.x).max(BUTTON_WIDTH)
}

/// Lays out a part of a row from the top down.
pub(super) fn column<T>(ui: &mut Ui, width: f32, contents: impl FnOnce(&mut Ui) -> T) -> T {
    let column = ui.allocate_ui_with_layout(vec2(width, 0.0), Layout::top_down(Align::Min), |ui| {
        ui.set_width(width);
        ui.spacing_mut().item_spacing.y = 3.0;
        contents(ui)
    });
    column.inner
}

/// A row for something other than a port's value.
pub(super) fn setting<T>(ui: &mut Ui, label: &str, contents: impl FnOnce(&mut Ui) -> T) -> T {
    row(ui, RichText::new(label).weak(), "", |ui| {
        middle(ui, contents)
    })
}

/// A setting that is one line of text.
pub(super) fn text_setting(ui: &mut Ui, label: &str, text: &str) -> Option<String> {
    setting(ui, label, |ui| Field::new(label, text).show(ui))
}

/// A menu that fills its column, and gives the position of an entry when another is chosen.
pub(super) fn drop_down(
    ui: &mut Ui,
    name: &str,
    shown: impl Into<RichText>,
    entries: &[impl AsRef<str>],
) -> Option<usize> {
    let shown: RichText = shown.into();
    let mut chosen = None;
    let menu = ComboBox::from_id_salt(name)
        .width(ui.available_width())
        .height(400.0)
        .truncate()
        .selected_text(shown.clone());
    let menu = menu.show_ui(ui, |ui| {
        for (position, entry) in entries.iter().enumerate() {
            let is_current = entry.as_ref() == shown.text();
            if ui.selectable_label(is_current, entry.as_ref()).clicked() && !is_current {
                chosen = Some(position);
            }
        }
    });
    theme::named(menu.response, name);
    chosen
}

pub(super) fn small_button(symbol: &str) -> Button<'_> {
    Button::new(symbol).min_size(vec2(BUTTON_WIDTH, ROW_HEIGHT))
}

/// The `×` at the end of a row. Says whether it was pressed.
pub(super) fn remove_button(ui: &mut Ui, what: &str) -> bool {
    let name = format!("Remove {what}");
    let button = ui.add(small_button("×").frame_when_inactive(false));
    theme::named(button, &name).on_hover_text(name).clicked()
}

/// The `…` at the end of a row, with a menu.
pub(super) fn row_menu(ui: &mut Ui, name: &str, entries: impl FnOnce(&mut Ui)) {
    let button = ui.add(small_button("…").frame_when_inactive(false));
    egui::Popup::menu(&theme::named(button, &format!("{name} menu"))).show(entries);
}

/// Whether the [`details`] of the row with this id are open.
pub(super) fn has_open_details(ui: &Ui, row: Id) -> bool {
    ui.data(|data| data.get_temp(row)).unwrap_or(false)
}

pub(super) fn close_details(ui: &Ui, row: Id) {
    ui.data_mut(|data| data.remove::<bool>(row));
}

/// The `…` at the end of a row that opens its [`details`]. Says whether they are open.
pub(super) fn details_button(ui: &mut Ui, row: Id, name: &str) -> bool {
    let mut is_open = has_open_details(ui, row);
    let button = small_button("…")
        .selected(is_open)
        .frame_when_inactive(is_open);
    if theme::named(ui.add(button), &format!("{name} details")).clicked() {
        is_open = !is_open;
        ui.data_mut(|data| data.insert_temp(row, is_open));
    }
    is_open
}

/// A box of settings that belong to the row above.
pub(super) fn details(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    let fill = theme::PANEL.lerp_to_gamma(theme::CANVAS, 0.45);
    let frame = egui::Frame::new()
        .fill(fill)
        .inner_margin(6)
        .corner_radius(3);
    frame.show(ui, |ui| {
        ui.set_width(ui.available_width());
        contents(ui);
    });
}

/// A heading that folds its contents away. It works even where they cannot be changed.
pub(super) fn section(ui: &mut Ui, title: &str, is_enabled: bool, contents: impl FnOnce(&mut Ui)) {
    let id = ui.id().with(("section", title));
    let mut state = CollapsingState::load_with_default_open(ui.ctx(), id, true);
    ui.add_space(6.0);
    let size = vec2(ui.available_width(), ROW_HEIGHT);
    let (area, response) = ui.allocate_exact_size(size, Sense::click());
    let response = theme::named(response, &format!("{title} section"));
    if response.clicked() {
        state.toggle(ui);
    }
    state.store(ui.ctx());

    ui.painter()
        .rect_filled(area, 3.0, theme::RAISED.gamma_multiply(0.6));
    let icon = Rect::from_center_size(area.left_center() + vec2(10.0, 0.0), vec2(9.0, 9.0));
    let openness = if state.is_open() { 1.0 } else { 0.0 };
    paint_default_icon(ui, openness, &response.with_new_rect(icon));
    ui.painter().text(
        area.left_center() + vec2(21.0, 0.0),
        egui::Align2::LEFT_CENTER,
        title.to_uppercase(),
        egui::TextStyle::Small.resolve(ui.style()),
        theme::TEXT,
    );
    if state.is_open() {
        ui.push_id(title, |ui| enabled_if(ui, is_enabled, contents));
    }
}

/// Contents that stay easy to read when they cannot be changed.
pub(super) fn enabled_if(ui: &mut Ui, is_enabled: bool, contents: impl FnOnce(&mut Ui)) {
    ui.add_enabled_ui(is_enabled, |ui| {
        ui.set_opacity(1.0);
        contents(ui);
    });
}

/// A doc, which is left out if it is empty and cannot be written.
pub(super) fn doc_field(
    ui: &mut Ui,
    workspace: &Workspace,
    name: &str,
    doc: &str,
    hint: &str,
) -> Option<String> {
    if workspace.is_editable() {
        return Field::prose(name, doc).hint(hint).show(ui);
    }
    if !doc.is_empty() {
        ui.weak(doc);
    }
    None
}

pub(super) fn diagnostic(ui: &mut Ui, diagnostic: &Diagnostic) {
    let text = RichText::new(theme::explain(diagnostic)).small();
    ui.label(text.color(theme::of_severity(diagnostic)));
}

pub(super) fn refusal(message: String) -> Diagnostic {
    Diagnostic::error(Code::REFUSED_EDIT, message)
}

/// Items under their headings, which come in the order of their first items.
pub(super) fn grouped<T>(
    items: impl IntoIterator<Item = T>,
    heading_of: impl Fn(&T) -> String,
) -> IndexMap<String, Vec<T>> {
    let mut groups = IndexMap::<String, Vec<T>>::new();
    for item in items {
        groups.entry(heading_of(&item)).or_default().push(item);
    }
    groups
}
