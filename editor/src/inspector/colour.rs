//! Colours, between the linear numbers of a graph and the sRGB of the screen.

use crate::theme;
use egui::{Color32, Ui};
use texgraph::{Kind, Port};

pub(super) fn on_screen(linear: [f32; 4]) -> Color32 {
    let [red, green, blue, alpha] = to_srgb(linear);
    Color32::from_rgba_unmultiplied(red, green, blue, alpha)
}

/// The nearest colour that a file can write in hexadecimal.
pub(super) fn rounded(linear: [f32; 4]) -> [f32; 4] {
    from_srgb(to_srgb(linear)).unwrap_or(linear)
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

/// The colour that a file means by these bytes in hexadecimal.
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
pub(super) fn swatch(ui: &mut Ui, name: &str, linear: [f32; 4]) -> Option<[f32; 4]> {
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
