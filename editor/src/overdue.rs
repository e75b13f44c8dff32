//! Only what is in the document is backed up, so long typing must get there before it is finished.

use egui::{Id, Ui};

const LONGEST_WAIT_SECONDS: f64 = 4.0;

/// Whether a field has text that the document lacks, as of the last pass.
pub(crate) fn is_waiting(ui: &Ui, field: Id) -> bool {
    ui.data(|data| data.get_temp::<f64>(field).is_some())
}

/// Whether a field's new text has waited so long that it should be applied now. Call it on each pass.
pub(crate) fn is_overdue(ui: &Ui, field: Id, has_new_text: bool) -> bool {
    let now = ui.input(|input| input.time);
    let since = ui.data_mut(|data| data.remove_temp(field)).unwrap_or(now);
    let seconds_left = since + LONGEST_WAIT_SECONDS - now;
    if has_new_text && seconds_left > 0.0 {
        ui.data_mut(|data| data.insert_temp(field, since));
        ui.ctx().request_repaint_after_secs(seconds_left as f32);
    }
    has_new_text && seconds_left <= 0.0
}
