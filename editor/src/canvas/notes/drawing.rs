//! Drawing frames and comments, and noting what the pointer does to them.

use super::{BAR_HEIGHT, Note, NoteKind, Notes};
use crate::canvas::drawing::CLICK_AND_DRAG;
use crate::canvas::pen::{Pen, font_of_size};
use crate::theme;
use egui::{
    Align, Align2, Color32, Context, CursorIcon, Id, Rect, Response, Stroke, Ui, Vec2, vec2,
};

pub(super) const CORNER: f32 = 6.0;
const TITLE_TEXT: f32 = 19.0;
/// A title is never smaller than this on the screen, since a far view is where it helps most.
const LEAST_TITLE_TEXT: f32 = 11.0;
const COMMENT_TEXT: f32 = 15.0;
pub(super) const MARGIN: Vec2 = vec2(11.0, 9.0);
/// How far to each side of an edge it can be taken hold of, on the screen.
const EDGE_REACH: f32 = 4.0;

/// The edges and then the corners, which so lie on top.
const HANDLES: [(Align2, CursorIcon); 8] = [
    (Align2::LEFT_CENTER, CursorIcon::ResizeHorizontal),
    (Align2::RIGHT_CENTER, CursorIcon::ResizeHorizontal),
    (Align2::CENTER_TOP, CursorIcon::ResizeVertical),
    (Align2::CENTER_BOTTOM, CursorIcon::ResizeVertical),
    (Align2::LEFT_TOP, CursorIcon::ResizeNwSe),
    (Align2::RIGHT_BOTTOM, CursorIcon::ResizeNwSe),
    (Align2::RIGHT_TOP, CursorIcon::ResizeNeSw),
    (Align2::LEFT_BOTTOM, CursorIcon::ResizeNeSw),
];

/// A part of a note that may have been clicked or dragged in this frame.
pub(crate) struct Touch {
    pub(super) note: usize,
    /// The edge or the corner that it is. `None` is the part that moves the note.
    pub(super) handle: Option<Align2>,
    pub(super) response: Response,
}

impl Notes {
    pub(crate) fn show(&self, ui: &Ui, pen: &Pen) -> Vec<Touch> {
        // Large frames lie behind small ones, and comments in front of them all.
        let mut order: Vec<usize> = (0..self.all.len()).collect();
        order.sort_by_key(|&note| {
            let Note { kind, area, .. } = &self.all[note];
            (*kind == NoteKind::Comment, -(area.area() as i64))
        });

        let mut touches = Vec::new();
        for position in order {
            let note = &self.all[position];
            let whole = note.area.union(note.grip(pen.zoom()));
            let is_grabbed = self.grab.as_ref().is_some_and(|grab| grab.note == position);
            if !pen.visible().intersects(whole) && !is_grabbed {
                continue;
            }
            note.paint(pen);
            if self.selected.contains(&position) {
                pen.outline(whole, CORNER, Stroke::new(2.0, theme::ACCENT));
            }
            touches.extend(note.touches(ui, pen, position));
        }
        touches
    }
}

impl Note {
    /// What it is dragged by: all of a comment, and only the bar of a frame, so that a selection box
    /// can start inside that. In a far view the bar grows upwards, to leave the cards clear.
    pub(super) fn grip(&self, zoom: f32) -> Rect {
        if self.kind == NoteKind::Comment {
            return self.area;
        }
        let bottom = self.area.top() + BAR_HEIGHT;
        let height = BAR_HEIGHT * self.text_size(zoom) / TITLE_TEXT;
        Rect::from_x_y_ranges(self.area.x_range(), bottom - height..=bottom)
    }

    pub(super) fn text_size(&self, zoom: f32) -> f32 {
        match self.kind {
            NoteKind::Frame => TITLE_TEXT.max(LEAST_TITLE_TEXT / zoom),
            NoteKind::Comment => COMMENT_TEXT,
        }
    }

    fn text_area(&self, zoom: f32) -> Rect {
        match self.kind {
            NoteKind::Frame => self.grip(zoom).shrink2(vec2(MARGIN.x, 0.0)),
            NoteKind::Comment => self.area.shrink2(MARGIN),
        }
    }

    /// What its text is written on.
    pub(super) fn paper(&self) -> Color32 {
        let share = match self.kind {
            NoteKind::Frame => 0.55,
            NoteKind::Comment => 0.3,
        };
        theme::CANVAS.lerp_to_gamma(self.colour, share)
    }

    /// Makes a comment high enough for its text.
    pub(super) fn fit_text(&mut self, context: &Context) {
        if self.kind == NoteKind::Frame {
            return;
        }
        // At another zoom the letters round differently, and may take a little more room.
        let width = self.text_area(1.0).width() * 0.95;
        let font = font_of_size(COMMENT_TEXT);
        let text = self.text.clone();
        let galley = context.fonts_mut(|fonts| fonts.layout(text, font, theme::TEXT, width));
        let needed = (galley.size().y + 2.0 * MARGIN.y).ceil();
        self.area.max.y = self.area.bottom().max(self.area.top() + needed);
    }

    fn paint(&self, pen: &Pen) {
        let zoom = pen.zoom();
        if self.kind == NoteKind::Frame {
            pen.fill(self.area, CORNER, self.colour.gamma_multiply(0.11));
        }
        let edge = Stroke::new(1.0, self.colour.gamma_multiply(0.6));
        pen.outline(self.area, CORNER, edge);
        pen.fill(self.grip(zoom), CORNER, self.paper());

        let area = self.text_area(zoom);
        let size = self.text_size(zoom);
        match self.kind {
            NoteKind::Frame => pen.write(area, Align::Min, self.title(), size, Color32::WHITE),
            NoteKind::Comment => pen.write_paragraph(area, &self.text, size, theme::TEXT),
        }
    }

    /// The first line of its text.
    pub(crate) fn title(&self) -> &str {
        self.text.lines().next().unwrap_or_default()
    }

    fn touches(&self, ui: &Ui, pen: &Pen, note: usize) -> Vec<Touch> {
        let grip = self.grip(pen.zoom());
        let id = Id::new(("note", note));
        let response = ui.interact(pen.view * grip, id, CLICK_AND_DRAG);
        pen.announce(id, grip, || {
            format!("{} {}", self.kind.name(), self.title())
        });
        let mut touches = vec![Touch {
            note,
            handle: None,
            response,
        }];

        let outline = pen.view * self.area.union(grip);
        for (handle, cursor) in HANDLES {
            let size = match handle.0 {
                [Align::Center, _] => vec2(outline.width(), 2.0 * EDGE_REACH),
                [_, Align::Center] => vec2(2.0 * EDGE_REACH, outline.height()),
                _ => Vec2::splat(3.0 * EDGE_REACH),
            };
            let area = Rect::from_center_size(handle.pos_in_rect(&outline), size);
            let response = ui.interact(area, id.with(handle), CLICK_AND_DRAG);
            touches.push(Touch {
                note,
                handle: Some(handle),
                response: response.on_hover_and_drag_cursor(cursor),
            });
        }
        touches
    }
}
