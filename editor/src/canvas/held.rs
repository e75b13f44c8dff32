//! A wire with one end on the pointer: picking it up, showing where it could go, and dropping it.

use super::Canvas;
use super::cards::{CardId, InPin, OutPin, PinId};
use super::drawing::PIN_RADIUS;
use super::pen::Pen;
use super::wires::paint_solid_wire;
use crate::theme;
use crate::workspace::Workspace;
use egui::{Color32, Pos2, Stroke};
use std::collections::HashSet;
use texgraph::Kind;

/// A wire snaps to a pin that is this near on the screen.
const SNAP: f32 = 16.0;

pub(super) struct HeldWire {
    /// The end that stays.
    fixed: PinId,
    /// The input that it was picked up from. The document has it there until it is dropped.
    pub(super) taken_from: Option<InPin>,
    /// The pins whose kinds fit, and that would close no loop. The compiler has the last word.
    takers: HashSet<PinId>,
}

impl HeldWire {
    pub(super) fn suits(&self, pin: PinId) -> bool {
        pin == self.fixed || self.takers.contains(&pin)
    }
}

impl Canvas {
    /// Starts a wire at a pin, or picks up the one that ends there.
    pub(super) fn hold_wire(&mut self, pin: PinId) {
        let (fixed, taken_from) = match pin {
            PinId::In(input) => match self.input(input).source {
                Some(source) => (PinId::Out(source), Some(input)),
                None => (pin, None),
            },
            PinId::Out(_) => (pin, None),
        };
        let looping = self.cards_beyond(fixed);
        let cards = (0..self.cards.len()).map(CardId);
        let others = cards.filter(|card| !looping.contains(card));
        let pins = others.flat_map(|card| self.pins_of(card));
        let takers = pins
            .filter(|&pin| ends_of(fixed, pin).is_some_and(|(from, to)| self.kinds_fit(from, to)));
        let takers = takers.collect();
        self.is_dragging = true;
        self.held = Some(HeldWire {
            fixed,
            taken_from,
            takers,
        });
    }

    fn kinds_fit(&self, from: OutPin, to: InPin) -> bool {
        let given = self.card(from.card).outputs[from.output].kind;
        match (given, self.input(to).takes) {
            (None | Some(Kind::Any), _) | (_, None) => true,
            (Some(given), Some(taken)) => given.converts_to(taken),
        }
    }

    /// A pin's card, and those that a wire from the pin would close a loop with: all that an
    /// output's card reads, or all that read an input's.
    fn cards_beyond(&self, pin: PinId) -> HashSet<CardId> {
        let mut neighbours = vec![Vec::new(); self.cards.len()];
        for (from, to) in self.wires() {
            match pin {
                PinId::Out(_) => neighbours[to.card.0].push(from.card),
                PinId::In(_) => neighbours[from.card.0].push(to.card),
            }
        }
        let mut found = HashSet::from([pin.card()]);
        let mut pending = vec![pin.card()];
        while let Some(card) = pending.pop() {
            let next = neighbours[card.0].iter().copied();
            pending.extend(next.filter(|&other| found.insert(other)));
        }
        found
    }

    /// The pin that a wire from `fixed` would join: the one whose name the pointer is on, or else
    /// the nearest within reach.
    fn pin_under_pointer(&self, fixed: PinId, zoom: f32) -> Option<PinId> {
        let pointer = self.pointer?;
        let reach = SNAP / zoom.min(1.0);
        let distance = |&pin: &PinId| {
            let label = self.label_of(pin).area(self.areas[pin.card().0]);
            if label.expand(1.5).contains(pointer) {
                return 0.0;
            }
            self.place_of(pin).distance(pointer)
        };
        let cards = (0..self.cards.len()).map(CardId);
        let near = cards.filter(|card| self.areas[card.0].expand(reach).contains(pointer));
        near.flat_map(|card| self.pins_of(card))
            .filter(|&pin| ends_of(fixed, pin).is_some() && distance(&pin) <= reach)
            .min_by(|first, second| distance(first).total_cmp(&distance(second)))
    }

    pub(super) fn paint_held_wire(&self, pen: &Pen, pointer: Pos2) {
        let Some(held) = &self.held else { return };
        let target = self.pin_under_pointer(held.fixed, pen.zoom());
        let free_end = target.map_or(pointer, |pin| self.place_of(pin));
        let fixed_end = self.place_of(held.fixed);
        let (stops, kind) = match held.fixed {
            PinId::Out(OutPin { card, output }) => {
                ([fixed_end, free_end], self.card(card).outputs[output].kind)
            }
            PinId::In(input) => ([free_end, fixed_end], self.input(input).kind),
        };
        let colour = if target.is_some_and(|pin| !held.suits(pin)) {
            theme::ERROR
        } else {
            theme::of_kind(kind).lerp_to_gamma(Color32::WHITE, 0.3)
        };
        paint_solid_wire(pen, &stops, Stroke::new(2.5, colour));
        let radius = PIN_RADIUS + if target.is_some() { 2.0 } else { -1.0 };
        pen.dot(free_end, radius, colour, theme::CANVAS);
    }

    /// Joins the held wire to what is under the pointer. Off the canvas, nothing happens.
    pub(super) fn drop_wire(&mut self, workspace: &mut Workspace, zoom: f32) {
        let Some(held) = self.held.take().filter(|_| self.has_pointer()) else {
            return;
        };
        let pin = self.pin_under_pointer(held.fixed, zoom);
        let card = self.card_under_pointer();
        if pin.map(PinId::card).or(card) == Some(held.fixed.card()) {
            return;
        }
        let ends = pin.and_then(|pin| ends_of(held.fixed, pin));
        match (ends, card, held.fixed, held.taken_from) {
            (Some((_, to)), _, _, Some(origin)) if to == origin => {}
            (Some((from, to)), ..) => self.connect_pins(workspace, from, to, held.taken_from),
            (None, Some(card), PinId::Out(from), _) => {
                self.ask_for_port(workspace, from, card, held.taken_from)
            }
            (None, Some(card), PinId::In(to), _) => {
                self.connect_pins(workspace, OutPin { card, output: 0 }, to, None)
            }
            (None, None, _, Some(origin)) => self.disconnect(workspace, &[origin]),
            (None, None, fixed, None) => self.ask_for_node(fixed),
        }
    }
}

/// Two pins as the ends of a wire, unless they are on the same side.
fn ends_of(first: PinId, second: PinId) -> Option<(OutPin, InPin)> {
    match (first, second) {
        (PinId::Out(from), PinId::In(to)) | (PinId::In(to), PinId::Out(from)) => Some((from, to)),
        _ => None,
    }
}
