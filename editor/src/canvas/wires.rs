//! The curves of wires: where they run, which one is near a place, and painting them.

use super::Canvas;
use super::cards::{CardId, InPin, OutPin, PinId};
use super::drawing::{DETAIL_ZOOM, PIN_RADIUS};
use super::pen::Pen;
use crate::theme;
use egui::epaint::CubicBezierShape;
use egui::layers::ShapeIdx;
use egui::{Color32, Pos2, Rect, Shape, Stroke, Vec2};

/// The pointer is on a wire if it is this near on the screen.
const REACH: f32 = 6.0;
const OPACITY_OVER_CARDS: f32 = 0.4;
/// Roughly how far a wire's straight pieces may be from its curve.
const STRAY: f32 = 0.5;
const MOST_PIECES: f32 = 40.0;

/// The stretch of a wire between two of its stops, which are its pins and its reroute points.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Stretch {
    /// Where the wire ends.
    pub(super) wire: InPin,
    /// How many reroute points come before it.
    pub(super) position: usize,
}

impl Canvas {
    /// Both ends of every wire.
    pub(super) fn wires(&self) -> impl Iterator<Item = (OutPin, InPin)> {
        self.cards.iter().enumerate().flat_map(|(index, card)| {
            let card_id = CardId(index);
            let pins = card.inputs.iter().enumerate();
            pins.filter_map(move |(input, pin)| {
                let to = InPin {
                    card: card_id,
                    input,
                };
                Some((pin.source?, to))
            })
        })
    }

    /// A wire's stops, from the rim of one pin to that of the other.
    fn stops(&self, from: OutPin, to: InPin) -> Vec<Pos2> {
        let rim = Vec2::X * PIN_RADIUS;
        let mut stops = vec![self.place_of(PinId::Out(from)) + rim];
        stops.extend(self.reroute_points(to));
        stops.push(self.place_of(PinId::In(to)) - rim);
        stops
    }

    pub(super) fn wire_under_pointer(&self, zoom: f32) -> Option<Stretch> {
        let pointer = self.pointer?;
        let reach = Rect::from_pos(pointer).expand(REACH / zoom);
        self.nearest_wire(pointer, reach, |_, _| true)
    }

    /// Of the wires that pass a test and run through an area, the one nearest to a place.
    pub(super) fn nearest_wire(
        &self,
        place: Pos2,
        area: Rect,
        is_wanted: impl Fn(OutPin, InPin) -> bool,
    ) -> Option<Stretch> {
        let mut nearest = None;
        let mut least = f32::INFINITY;
        for (from, wire) in self.wires().filter(|&(from, to)| is_wanted(from, to)) {
            for (position, curve) in curves(&self.stops(from, wire)).enumerate() {
                if !Rect::from_points(&curve.points).intersects(area) {
                    continue;
                }
                for piece in flatten(&curve).windows(2) {
                    let point = nearest_on_line(piece[0], piece[1], place);
                    if area.contains(point) && point.distance(place) < least {
                        least = point.distance(place);
                        nearest = Some(Stretch { wire, position });
                    }
                }
            }
        }
        nearest
    }

    /// Paints every wire but one that is held.
    ///
    /// Where a wire crosses a card it is see-through, so that neither hides the other: it is painted
    /// solid at `behind_cards`, and again faintly on top. The wires of the selection and the one
    /// under the pointer are solid all the way.
    pub(super) fn paint_wires(
        &self,
        pen: &Pen,
        behind_cards: ShapeIdx,
        selected: &[bool],
        hovered: Option<InPin>,
    ) {
        let held = self.held.as_ref().and_then(|held| held.taken_from);
        let dimming = if selected.contains(&true) { 0.45 } else { 0.2 };
        let mut behind = Vec::new();
        let mut on_top = Vec::new();
        for (from, to) in self.wires().filter(|&(_, to)| Some(to) != held) {
            let colour = theme::of_kind(self.input(to).kind);
            let stops = self.stops(from, to);
            if Some(to) == self.insertion.accepting_wire() {
                on_top.push((stops, Stroke::new(5.0, theme::ACCENT)));
            } else if Some(to) == hovered {
                let lit = colour.lerp_to_gamma(Color32::WHITE, 0.5);
                on_top.push((stops, Stroke::new(3.0, lit)));
            } else if selected[from.card.0] || selected[to.card.0] {
                let lit = colour.lerp_to_gamma(Color32::WHITE, 0.25);
                on_top.push((stops, Stroke::new(2.0, lit)));
            } else {
                let dim = colour.lerp_to_gamma(theme::CANVAS, dimming);
                let solid = Stroke::new(width_on_screen(pen, 2.0), dim);
                let faint = Stroke::new(solid.width, dim.gamma_multiply(OPACITY_OVER_CARDS));
                for line in lines_on_screen(pen, &stops) {
                    if pen.zoom() < DETAIL_ZOOM {
                        pen.painter.line(line, solid);
                    } else {
                        behind.push(Shape::line(line.clone(), solid));
                        pen.painter.line(line, faint);
                    }
                }
            }
        }
        pen.painter.set(behind_cards, behind);
        for (stops, stroke) in on_top {
            paint_solid_wire(pen, &stops, stroke);
        }
    }
}

/// A dark edge keeps it apart from the thumbnails that it crosses.
pub(super) fn paint_solid_wire(pen: &Pen, stops: &[Pos2], stroke: Stroke) {
    let width = width_on_screen(pen, stroke.width);
    for line in lines_on_screen(pen, stops) {
        if pen.zoom() >= DETAIL_ZOOM {
            let edge = Stroke::new(width + 2.0, theme::CANVAS.gamma_multiply(0.6));
            pen.painter.line(line.clone(), edge);
        }
        pen.painter.line(line, Stroke::new(width, stroke.color));
    }
}

/// Wires shrink less than cards do, so that they still show from far away.
fn width_on_screen(pen: &Pen, width: f32) -> f32 {
    width * pen.zoom().max(0.5)
}

/// The points of each stretch that may be in view.
fn lines_on_screen(pen: &Pen, stops: &[Pos2]) -> impl Iterator<Item = Vec<Pos2>> {
    let visible = pen.visible().expand(PIN_RADIUS);
    let shown =
        curves(stops).filter(move |curve| Rect::from_points(&curve.points).intersects(visible));
    shown.map(|mut curve| {
        curve.points = curve.points.map(|point| pen.view * point);
        flatten(&curve)
    })
}

/// A curve for each stretch. They are level at every stop: heading right at the pins, and at a
/// reroute point whichever way the wire is going.
fn curves(stops: &[Pos2]) -> impl Iterator<Item = CubicBezierShape> {
    let heading = |stop: usize| {
        let is_pin = stop == 0 || stop + 1 == stops.len();
        if is_pin || stops[stop - 1].x <= stops[stop + 1].x {
            Vec2::RIGHT
        } else {
            Vec2::LEFT
        }
    };
    (1..stops.len()).map(move |stop| {
        let (start, end) = (stops[stop - 1], stops[stop]);
        let least_pull = (start.distance(end) * 0.3).min(40.0);
        let pull = ((end.x - start.x).abs() / 2.0).clamp(least_pull, 160.0);
        let points = [
            start,
            start + heading(stop - 1) * pull,
            end - heading(stop) * pull,
            end,
        ];
        CubicBezierShape::from_points_stroke(points, false, Color32::TRANSPARENT, Stroke::NONE)
    })
}

/// Enough points on a curve for it to look smooth.
fn flatten(curve: &CubicBezierShape) -> Vec<Pos2> {
    let legs = curve.points.windows(2);
    let length: f32 = legs.map(|leg| leg[0].distance(leg[1])).sum();
    // How far straight pieces stray from a curve grows with its length, and falls with the square
    // of their number.
    let pieces = (length / STRAY).sqrt().clamp(2.0, MOST_PIECES) as usize;
    (0..=pieces)
        .map(|piece| curve.sample(piece as f32 / pieces as f32))
        .collect()
}

fn nearest_on_line(start: Pos2, end: Pos2, place: Pos2) -> Pos2 {
    let line = end - start;
    let along = (place - start).dot(line) / line.length_sq().max(f32::EPSILON);
    start + line * along.clamp(0.0, 1.0)
}
