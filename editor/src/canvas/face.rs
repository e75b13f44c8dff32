//! Where the parts of a card lie on it.
//!
//! From the top: the title and the type, a node's thumbnail, and the pins. Every node is equally
//! wide, so that the places in a file hold, and long names take more lines.

use super::cards::{Card, Pin, TITLE_HEIGHT, WIDTH};
use super::label::{Label, width_of};
use egui::{Pos2, Rect, Vec2, vec2};

const TITLE_TEXT: f32 = 14.5;
const SUBTITLE_TEXT: f32 = 11.0;
const PIN_TEXT: f32 = 12.5;
/// Between a card's side and its text.
const MARGIN: f32 = 9.0;
/// Above and below the title, and between the rows of pins.
const GAP: f32 = 3.0;
/// The cards of the graph's inputs and outputs grow up to this width before they break a name.
const WIDEST: f32 = 260.0;

#[derive(Default)]
pub(super) struct Face {
    pub(super) size: Vec2,
    pub(super) title: Label,
    pub(super) subtitle: Label,
    title_height: f32,
    pub(super) inputs: Vec<Label>,
    pub(super) outputs: Vec<Label>,
}

impl Face {
    pub(super) fn of(card: &Card) -> Self {
        let width = width_of_card(card);
        let room = width - 2.0 * MARGIN;

        // An instance has a mark beside its type.
        let mark = if card.is_instance { 12.0 } else { 0.0 };
        let mut title = Label::new(&card.title, TITLE_TEXT, room);
        let mut subtitle = Label::new(&card.subtitle, SUBTITLE_TEXT, room - mark);
        title.offset = vec2(MARGIN, GAP);
        subtitle.offset = title.offset + vec2(0.0, title.size.y);
        let title_height = TITLE_HEIGHT.max(subtitle.offset.y + subtitle.size.y + GAP);

        let labels = |pins: &[Pin]| -> Vec<Label> {
            let texts = pins.iter().map(|pin| card.text_of(pin));
            texts.map(|text| Label::new(text, PIN_TEXT, room)).collect()
        };
        let mut inputs = labels(&card.inputs);
        let mut outputs = labels(&card.outputs);
        let thumbnail = if card.id().is_some() { WIDTH } else { 0.0 };
        let top = title_height + thumbnail + GAP + 1.0;
        let bottom = place_rows(&mut inputs, &mut outputs, top, width);
        Self {
            size: vec2(width, bottom + GAP + 1.0),
            title,
            subtitle,
            title_height,
            inputs,
            outputs,
        }
    }

    pub(super) fn title_bar(&self, card: Rect) -> Rect {
        card.with_max_y(card.top() + self.title_height)
    }

    pub(super) fn thumbnail(&self, card: Rect) -> Rect {
        Rect::from_min_size(self.title_bar(card).left_bottom(), Vec2::splat(WIDTH))
    }

    pub(super) fn input_pin(&self, card: Rect, input: usize) -> Pos2 {
        Pos2::new(card.left(), self.inputs[input].area(card).center().y)
    }

    pub(super) fn output_pin(&self, card: Rect, output: usize) -> Pos2 {
        Pos2::new(card.right(), self.outputs[output].area(card).center().y)
    }
}

fn width_of_card(card: &Card) -> f32 {
    if card.id().is_some() {
        return WIDTH;
    }
    let pins = card.inputs.iter().chain(&card.outputs);
    let widths = pins.map(|pin| width_of(card.text_of(pin), PIN_TEXT) + 2.0 * MARGIN + 1.0);
    widths.fold(WIDTH, f32::max).min(WIDEST).ceil()
}

/// Puts the labels of pins in rows from `top` down, and gives where they end. An input and an
/// output share a row if there is room for both, and otherwise the output goes first.
fn place_rows(inputs: &mut [Label], outputs: &mut [Label], top: f32, width: f32) -> f32 {
    let mut inputs = inputs.iter_mut().peekable();
    let mut y = top;
    for output in outputs {
        output.offset = vec2(width - MARGIN - output.size.x, y);
        let mut height = output.size.y;
        if let Some(input) = inputs.next_if(|input| 2.0 * MARGIN + input.size.x < output.offset.x) {
            input.offset = vec2(MARGIN, y);
            height = height.max(input.size.y);
        }
        y += height + GAP;
    }
    for input in inputs {
        input.offset = vec2(MARGIN, y);
        y += input.size.y + GAP;
    }
    y
}
