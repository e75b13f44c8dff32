//! What a thumbnail cannot show by itself: values that the screen has no colour for, and the cost.

use super::label::width_of;
use super::pen::Pen;
use crate::drawable::{Drawable, Encoding, NOT_FINITE};
use crate::theme;
use egui::{Align, Color32, Id, Pos2, Rect, Sense, Ui, Vec2, vec2};
use texgraph::{NodeCost, Value};

const TEXT_SIZE: f32 = 12.0;
const HEIGHT: f32 = 17.0;
/// Between a chip and the thumbnail's edge, its own text or the next chip.
const GAP: f32 = 3.0;
const CHEAP: Color32 = Color32::from_rgb(90, 190, 120);

/// A few words on a coloured ground, which say more under the pointer.
struct Chip {
    text: String,
    colour: Color32,
    explanation: String,
}

/// Marks a node's picture in its top left corner, if it has values outside 0..1.
pub(super) fn show_range(ui: &Ui, pen: &Pen, area: Rect, id: &str, picture: &Drawable) {
    let mut corner = area.min + Vec2::splat(GAP);
    for chip in [not_finite(picture), beyond_unit(picture)].iter().flatten() {
        chip.show(ui, pen, corner, id);
        corner.y += HEIGHT + GAP;
    }
}

/// Shows a node's share of the graph's cost as a bar along the foot of its picture.
pub(super) fn show_cost(pen: &Pen, area: Rect, id: &str, cost: &NodeCost) {
    let share = cost.share as f32;
    let strip = area.with_min_y(area.bottom() - HEIGHT);
    let bar = strip.with_max_x(strip.left() + strip.width() * share);
    let heat = CHEAP.lerp_to_gamma(theme::ERROR, (share * 3.0).min(1.0));
    pen.fill(strip, 0.0, theme::WELL.gamma_multiply(0.85));
    pen.fill(bar, 0.0, heat.gamma_multiply(0.75));

    let mut text = match share * 100.0 {
        ..1.0 => "<1%".into(),
        percent => format!("{percent:.0}%"),
    };
    if let Some(time) = cost.time {
        text = format!("{:.1} ms  ·  {text}", time.as_secs_f64() * 1000.0);
    }
    let room = strip.shrink2(vec2(GAP * 2.0, 0.0));
    pen.write(room, Align::Max, &text, TEXT_SIZE, Color32::WHITE);
    pen.announce(Id::new(("cost", id)), strip, || {
        format!("cost of {id}: {text}")
    });
}

fn not_finite(picture: &Drawable) -> Option<Chip> {
    let count = picture.range.not_finite;
    let texels = picture.size_vec2().x * picture.size_vec2().y;
    (count > 0).then(|| Chip {
        text: "NaN".into(),
        colour: NOT_FINITE.lerp_to_gamma(Color32::WHITE, 0.55),
        explanation: format!(
            "{count} of the thumbnail's {texels} texels are NaN or infinite. They are magenta."
        ),
    })
}

fn beyond_unit(picture: &Drawable) -> Option<Chip> {
    let range = picture.range;
    if !range.is_beyond_unit() {
        return None;
    }
    let brief = |number: f32| theme::brief(&Value::Float(number));
    let shown = match picture.encoding {
        Encoding::Signed(size) => format!("0 is mid grey, and ±{} is black or white", brief(size)),
        Encoding::Color | Encoding::Data => "What lies outside 0 to 1 is clipped".into(),
    };
    Some(Chip {
        text: format!("{} to {}", rounded(range.least), rounded(range.greatest)),
        colour: theme::FORMULA,
        explanation: format!(
            "The thumbnail's values run from {} to {}. {shown}.",
            brief(range.least),
            brief(range.greatest)
        ),
    })
}

/// A number in few enough letters for a chip.
fn rounded(number: f32) -> String {
    let decimals = match number.abs() {
        100_000.0.. => return format!("{number:.0e}"),
        10.0.. => 0,
        0.99..1.01 | ..0.01 => 3,
        _ => 2,
    };
    let scale = 10f32.powi(decimals);
    // Adding 0 takes the sign from a negative zero.
    ((number * scale).round() / scale + 0.0).to_string()
}

impl Chip {
    fn show(&self, ui: &Ui, pen: &Pen, corner: Pos2, node: &str) {
        let width = width_of(&self.text, TEXT_SIZE) + 3.0 * GAP;
        let area = Rect::from_min_size(corner, vec2(width, HEIGHT));
        pen.fill(area, GAP, self.colour);
        pen.write(area, Align::Center, &self.text, TEXT_SIZE, Color32::BLACK);

        let id = Id::new(("mark", node, self.colour));
        let response = ui.interact(pen.view * area, id, Sense::hover());
        pen.announce(id, area, || format!("{} in {node}", self.text));
        response.on_hover_text(&self.explanation);
    }
}
