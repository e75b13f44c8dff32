//! Reroute points, which lead a wire round the cards and change no texel.
//!
//! They are kept where the wire ends: in the `meta` of the node that reads it, or for an output in
//! the graph's, as `editor: (reroutes: {"port": [(x, y), ..]})`.
//!
//! A point is an offset from its wire's *anchor*, the corner of the node at its end, or else at its
//! start. So points go with their nodes through a paste or a grouping, and need no node to have a
//! place in the file.

use super::Canvas;
use super::cards::{CardId, InPin};
use super::drawing::{CLICK_AND_DRAG, PIN_RADIUS};
use super::pen::Pen;
use super::selection::drag_movement;
use super::wires::Stretch;
use super::wiring::End;
use crate::workspace::Workspace;
use crate::{meta, theme};
use egui::{CursorIcon, Id, PointerButton, Pos2, Rect, Response, Ui, Vec2};
use texgraph::{Diagnostic, Edit, Graph, IndexMap, Name, Ron, RonData};

const KEY: &str = "reroutes";

/// One of a wire's points.
#[derive(Clone, Copy)]
pub(super) struct Reroute {
    wire: InPin,
    position: usize,
}

impl Canvas {
    fn anchor_card(&self, wire: InPin) -> Option<CardId> {
        let start = self.input(wire).source.map(|from| from.card);
        let mut ends = [Some(wire.card), start].into_iter().flatten();
        ends.find(|&card| self.card(card).id().is_some())
    }

    fn anchor(&self, wire: InPin) -> Pos2 {
        let card = self.anchor_card(wire);
        card.map_or(Pos2::ZERO, |card| self.areas[card.0].min)
    }

    pub(super) fn reroute_points(&self, wire: InPin) -> impl Iterator<Item = Pos2> {
        let offsets = self.input(wire).reroutes.iter();
        offsets.map(move |&offset| self.anchor(wire) + offset)
    }

    fn reroutes_mut(&mut self, wire: InPin) -> &mut Vec<Vec2> {
        &mut self.cards[wire.card.0].inputs[wire.input].reroutes
    }

    pub(super) fn show_reroutes(&self, ui: &Ui, pen: &Pen) -> Vec<(Reroute, Response)> {
        let mut touched = Vec::new();
        for (_, wire) in self.wires() {
            let card = self.card(wire.card);
            let pin = self.input(wire);
            for (position, point) in self.reroute_points(wire).enumerate() {
                let grip = Rect::from_center_size(point, Vec2::splat(16.0));
                let id = Id::new(("reroute", &card.role, &pin.name, position));
                let response = ui.interact(pen.view * grip, id, CLICK_AND_DRAG);
                pen.announce(id, grip, || {
                    let port = card.text_of(pin);
                    format!("reroute {} to {port} of {}", position + 1, card.title)
                });
                let radius = PIN_RADIUS + if response.hovered() { 2.5 } else { 0.5 };
                pen.dot(point, radius, theme::of_kind(pin.kind), theme::CANVAS);
                let response = response.on_hover_cursor(CursorIcon::Grab);
                touched.push((Reroute { wire, position }, response));
            }
        }
        touched
    }

    /// Adds a point under the pointer.
    pub(super) fn add_reroute(&mut self, workspace: &mut Workspace, stretch: Stretch) {
        if let Some(pointer) = self.pointer {
            let offset = pointer - self.anchor(stretch.wire);
            self.reroutes_mut(stretch.wire)
                .insert(stretch.position, offset);
            self.save_reroutes(workspace, stretch.wire);
        }
    }

    /// Acts on what the pointer did to a point in this frame.
    pub(super) fn handle_reroute(
        &mut self,
        Reroute { wire, position }: Reroute,
        response: &Response,
        workspace: &mut Workspace,
        zoom: f32,
    ) {
        if response.secondary_clicked() || response.double_clicked() {
            self.reroutes_mut(wire).remove(position);
            self.save_reroutes(workspace, wire);
        } else if response.dragged_by(PointerButton::Primary) {
            self.is_dragging = true;
            self.reroutes_mut(wire)[position] += drag_movement(response) / zoom;
        } else if response.drag_stopped_by(PointerButton::Primary) {
            self.save_reroutes(workspace, wire);
        }
    }

    fn save_reroutes(&mut self, workspace: &mut Workspace, wire: InPin) {
        workspace.change(|edit| self.write_reroutes(edit, wire));
        // If that was refused, the points go back to where the file has them.
        self.built_for = None;
    }

    pub(super) fn write_reroutes(&self, edit: &mut Edit, wire: InPin) -> Result<(), Diagnostic> {
        match self.end_at(wire) {
            Some(end) => write(edit, &end, &self.input(wire).reroutes),
            None => Ok(()),
        }
    }

    /// The wires whose points would be carried off by moving some cards. Points go along only if
    /// both ends of their wire move.
    pub(super) fn wires_left_behind(&self, moves: &[bool]) -> Vec<InPin> {
        let mut wires = Vec::new();
        for (from, wire) in self.wires() {
            let anchor_moves = self.anchor_card(wire).is_some_and(|card| moves[card.0]);
            let both_move = moves[from.card.0] && moves[wire.card.0];
            if anchor_moves && !both_move && !self.input(wire).reroutes.is_empty() {
                wires.push(wire);
            }
        }
        wires
    }

    pub(super) fn shift_reroutes(&mut self, wire: InPin, shift: Vec2) {
        for offset in self.reroutes_mut(wire) {
            *offset += shift;
        }
    }
}

pub(super) fn offsets(points: &[Pos2], anchor: Pos2) -> Vec<Vec2> {
    points.iter().map(|&point| point - anchor).collect()
}

/// The points of the wire into a port. What is not a point is passed over.
pub(super) fn read(meta: &Option<Ron>, port: &str) -> Vec<Vec2> {
    let list = meta::get(meta, KEY).and_then(|routes| routes.get(port)?.as_items());
    let points = list.unwrap_or_default().iter().filter_map(meta::read_point);
    points.map(Pos2::to_vec2).collect()
}

pub(super) fn write(edit: &mut Edit, end: &End, offsets: &[Vec2]) -> Result<(), Diagnostic> {
    let meta = match &end.node {
        Some(node) => &mut edit.node_mut(node)?.meta,
        None => &mut edit.graph_mut().meta,
    };
    if read(meta, &end.port) == offsets {
        return Ok(());
    }
    let nothing = Ron::from(RonData::Map(Vec::new()));
    let points = offsets.iter().map(|at| meta::write_point(at.to_pos2()));
    let list = (!offsets.is_empty()).then(|| RonData::List(points.collect()).into());
    let routes = meta::get(meta, KEY).filter(|routes| routes.as_entries().is_some());
    let routes = meta::with_field(routes.unwrap_or(&nothing), &end.port, list);
    let is_needed = |routes: &Ron| routes.as_entries().is_some_and(|all| !all.is_empty());
    meta::set(meta, KEY, routes.filter(is_needed))
}

/// After any change to a file, takes the points of each wire whose port has been renamed to the new
/// name, and removes those of each wire that has gone.
pub(crate) fn follow_wires(before: &Graph, edit: &mut Edit) -> Result<(), Diagnostic> {
    let subgraphs = before.subgraphs.iter();
    let subgraphs = subgraphs.map(|(name, graph)| (Some(name.as_str()), &**graph));
    for (subgraph, old) in subgraphs.chain([(None, before)]) {
        if edit.enter(subgraph).is_err() {
            continue;
        }
        let new = edit.graph();
        let mut routes = moved_routes(None, &new.meta, &old.outputs, &new.outputs);
        for (position, (id, node)) in new.nodes.iter().enumerate() {
            if node.meta.is_none() {
                continue;
            }
            // A node that has been renamed keeps its position.
            let in_its_place = old.nodes.get_index(position).map(|(_, node)| node);
            if let Some(was) = old.nodes.get(id).or(in_its_place) {
                routes.extend(moved_routes(Some(id), &node.meta, &was.wires, &node.wires));
            }
        }
        for (end, offsets) in routes {
            write(edit, &end, &offsets)?;
        }
    }
    Ok(())
}

/// What to write, for the ports with points that had a wire and now have none.
fn moved_routes(
    node: Option<&Name>,
    meta: &Option<Ron>,
    old_wires: &IndexMap<Name, Name>,
    new_wires: &IndexMap<Name, Name>,
) -> Vec<(End, Vec<Vec2>)> {
    let end = |port: &Name| End {
        node: node.cloned(),
        port: port.clone(),
    };
    let mut routes = Vec::new();
    for (port, source) in old_wires {
        let offsets = read(meta, port);
        if offsets.is_empty() || new_wires.contains_key(port) {
            continue;
        }
        routes.push((end(port), Vec::new()));
        let mut gained = new_wires
            .iter()
            .filter(|(port, _)| !old_wires.contains_key(*port));
        if let Some((new_port, _)) = gained.find(|(_, new_source)| *new_source == source) {
            routes.push((end(new_port), offsets));
        }
    }
    routes
}
