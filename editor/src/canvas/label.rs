//! Names that are broken into lines to fit a card.
//!
//! Widths are estimated and not measured, so that a card has one size whatever the zoom and the
//! font. The pen makes up for an estimate that falls short.

use super::pen::Pen;
use egui::{Align, Color32, Rect, Vec2, vec2};

/// A line's height, as a multiple of the text's size.
const LEADING: f32 = 1.15;
const MOST_LINES: usize = 4;

#[derive(Default)]
pub(super) struct Label {
    lines: Vec<String>,
    text_size: f32,
    /// Where it is, from its card's corner.
    pub(super) offset: Vec2,
    pub(super) size: Vec2,
}

impl Label {
    /// Breaks a name between its words, or within one that is too long for a line.
    pub(super) fn new(text: &str, text_size: f32, room: f32) -> Self {
        let mut lines = Vec::new();
        let mut rest = text;
        while width_of(rest, text_size) > room && lines.len() + 1 < MOST_LINES {
            let (line, others) = rest.split_at(line_break(rest, room / text_size));
            lines.push(line.to_owned());
            rest = others;
        }
        lines.push(rest.to_owned());
        let widths = lines.iter().map(|line| width_of(line, text_size));
        let width = widths.fold(0.0, f32::max).min(room);
        Self {
            size: vec2(width, (lines.len() as f32 * text_size * LEADING).round()),
            offset: Vec2::ZERO,
            text_size,
            lines,
        }
    }

    pub(super) fn area(&self, card: Rect) -> Rect {
        Rect::from_min_size(card.min + self.offset, self.size)
    }

    pub(super) fn paint(&self, pen: &Pen, card: Rect, align: Align, colour: Color32) {
        let area = self.area(card);
        let height = area.height() / self.lines.len() as f32;
        let mut row = area.with_max_y(area.top() + height);
        for line in &self.lines {
            pen.write(row, align, line, self.text_size, colour);
            row = row.translate(vec2(0.0, height));
        }
    }
}

pub(super) fn width_of(text: &str, text_size: f32) -> f32 {
    // The margin is for short names, whose letters do not average out.
    (text.chars().map(advance).sum::<f32>() + 0.1) * text_size
}

/// About how wide a character is, as a multiple of the text's size.
fn advance(character: char) -> f32 {
    match character {
        'i' | 'j' | 'l' | 'I' | ' ' | '.' => 0.27,
        'f' | 'r' | 't' | '/' | '-' => 0.39,
        'c' | 's' | 'k' | 'v' | 'x' | 'y' | 'z' | '_' | 'a' => 0.5,
        'm' | 'w' | 'M' | 'W' => 0.85,
        'A'..='Z' => 0.66,
        _ if character.is_ascii() => 0.58,
        _ => 1.0,
    }
}

/// Where to end the first line of a text, for room that is a multiple of the text's size.
fn line_break(text: &str, room: f32) -> usize {
    let mut width = 0.0;
    let mut last_fit = 0;
    let mut last_word = None;
    let mut previous = ' ';
    for (at, character) in text.char_indices() {
        let starts_word = matches!(previous, '_' | ' ' | '/' | '-')
            || previous.is_lowercase() && character.is_uppercase();
        // A break very early in the line would waste it.
        if starts_word && width > room / 4.0 {
            last_word = Some(at);
        }
        last_fit = at;
        width += advance(character);
        if width + 0.1 > room {
            break;
        }
        previous = character;
    }
    last_word.unwrap_or(last_fit)
}
