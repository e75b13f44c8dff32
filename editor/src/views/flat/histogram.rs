//! How an image's values are spread.

use crate::theme;
use crate::views::pane::Pane;
use egui::{Align2, Color32, FontId, Mesh, Rect, Stroke, Vec2, pos2, vec2};
use texgraph::Image;

const BINS: usize = 64;
const SIZE: Vec2 = vec2(140.0, 72.0);
const MARGIN: f32 = 6.0;
const TEXT_HEIGHT: f32 = 15.0;

/// They have no alpha, so that they add up to white where they overlap.
const CHANNEL_COLORS: [Color32; 3] = [
    Color32::from_rgb_additive(170, 20, 20),
    Color32::from_rgb_additive(15, 150, 25),
    Color32::from_rgb_additive(15, 35, 170),
];

pub(super) struct Histogram {
    /// The values at its two ends: 0 and 1, or further if the image goes further.
    ends: [f32; 2],
    channels: Vec<Spread>,
}

/// One channel's values.
struct Spread {
    counts: [u32; BINS],
    least: f32,
    greatest: f32,
    not_finite: usize,
}

impl Histogram {
    pub(super) fn of(image: &Image) -> Self {
        let mut channels: Vec<Spread> = image.planes().map(Spread::uncounted).collect();
        let mut ends = [0.0_f32, 1.0];
        for spread in &channels {
            ends = [ends[0].min(spread.least), ends[1].max(spread.greatest)];
        }
        let bins_per_unit = BINS as f32 / (ends[1] - ends[0]);
        for (spread, plane) in channels.iter_mut().zip(image.planes()) {
            for value in plane.iter().filter(|value| value.is_finite()) {
                let bin = ((value - ends[0]) * bins_per_unit) as usize;
                spread.counts[bin.min(BINS - 1)] += 1;
            }
        }
        Self { ends, channels }
    }

    /// Shows one channel, or else all but alpha, in the bottom right corner of the picture.
    pub(super) fn show(&self, pane: &Pane, channel: Option<usize>) {
        let shown = match channel.and_then(|channel| self.channels.get(channel)) {
            Some(spread) => std::slice::from_ref(spread),
            None => &self.channels[..self.channels.len().min(3)],
        };
        let view = pane.picture.rect.shrink(MARGIN);
        let area = Align2::RIGHT_BOTTOM.align_size_within_rect(SIZE, view);
        let painter = &pane.painter;
        painter.rect_filled(area, 4.0, theme::WELL.gamma_multiply(0.9));
        let inside = area.shrink(MARGIN);
        let plot = inside.with_max_y(inside.bottom() - TEXT_HEIGHT);
        painter.add(bars(shown, plot));

        // Where the values pass 0 or 1, those are marked.
        for limit in [0.0, 1.0] {
            if !self.ends.contains(&limit) {
                let x = egui::remap(limit, self.ends[0]..=self.ends[1], plot.x_range());
                painter.vline(x, plot.y_range(), Stroke::new(1.0, theme::WARNING));
            }
        }

        let (text, is_within_range) = summarise(shown);
        let color = if is_within_range {
            theme::FAINT
        } else {
            theme::WARNING
        };
        let font = FontId::proportional(11.5);
        let anchor = Align2::CENTER_BOTTOM;
        painter.text(inside.center_bottom(), anchor, &text, font, color);
        pane.name_painting(area, &format!("histogram: {text}"));
    }
}

impl Spread {
    fn uncounted(plane: &[f32]) -> Self {
        let mut spread = Self {
            counts: [0; BINS],
            least: f32::INFINITY,
            greatest: f32::NEG_INFINITY,
            not_finite: 0,
        };
        for &value in plane {
            if value.is_finite() {
                spread.least = spread.least.min(value);
                spread.greatest = spread.greatest.max(value);
            } else {
                spread.not_finite += 1;
            }
        }
        spread
    }
}

fn bars(channels: &[Spread], plot: Rect) -> Mesh {
    let counts = channels.iter().flat_map(|spread| spread.counts);
    let tallest = counts.max().unwrap_or(0).max(1);
    let width = plot.width() / BINS as f32;
    let mut bars = Mesh::default();
    for (spread, color) in channels.iter().zip(CHANNEL_COLORS) {
        let color = if channels.len() == 1 {
            theme::TEXT
        } else {
            color
        };
        for (bin, count) in spread.counts.into_iter().enumerate() {
            // The root keeps rare values in sight beside a peak.
            let height = plot.height() * (count as f32 / tallest as f32).sqrt();
            let corner = pos2(plot.left() + bin as f32 * width, plot.bottom() - height);
            bars.add_colored_rect(Rect::from_min_size(corner, vec2(width, height)), color);
        }
    }
    bars
}

/// The range of some channels in words, and whether it lies within 0..1.
fn summarise(channels: &[Spread]) -> (String, bool) {
    let mut least = f32::INFINITY;
    let mut greatest = f32::NEG_INFINITY;
    let mut not_finite = 0;
    for spread in channels {
        least = least.min(spread.least);
        greatest = greatest.max(spread.greatest);
        not_finite += spread.not_finite;
    }
    if not_finite > 0 {
        return (format!("{not_finite} not finite"), false);
    }
    let text = format!("{least:.3} to {greatest:.3}");
    (text, least >= 0.0 && greatest <= 1.0)
}
