//! Where cards stand, and the edits that put them somewhere.

use super::cards::{Card, Role, WIDTH};
use super::layout::{COLUMN_PITCH, arrange};
use super::wiring::{End, Loose};
use super::{Canvas, cards};
use crate::meta;
use crate::workspace::Workspace;
use egui::{Pos2, Rect, Vec2, pos2, vec2};
use texgraph::{Diagnostic, Edit, Graph, Name};

/// The room between the nodes that have a place and those that are laid out below them.
const GAP_BELOW: f32 = 60.0;
/// The size of a card with a thumbnail and a few pins.
const USUAL_CARD: Vec2 = vec2(WIDTH, 1.75 * WIDTH);

impl Canvas {
    /// Brings the cards and their areas up to date with the document.
    pub(super) fn refresh(&mut self, workspace: &Workspace) {
        let current = Some((workspace.revision, workspace.instance.clone()));
        if self.built_for == current {
            return;
        }
        self.built_for = current;
        self.cards = cards::of(workspace);
        self.notes.refresh(workspace);
        // These name pins of the old cards.
        self.held = None;
        self.insertion = Default::default();

        // A card stands where the file says, or else where it stood before.
        let graph = workspace.graph();
        let places = self.places.entry(workspace.scope()).or_default();
        let mut corners = Vec::new();
        for card in &self.cards {
            let in_file = place_in_file(&graph, &card.role);
            corners.push(in_file.or(places.get(&card.role).copied()));
        }

        // The other nodes are laid out together, below those.
        let last = self.cards.len() - 1;
        let unplaced: Vec<usize> = (1..last).filter(|&card| corners[card].is_none()).collect();
        let laid_out = lay_out(&self.cards, &unplaced);
        let shift = match bounds_of_nodes(&self.cards, &corners) {
            Some(placed) => {
                let top = Rect::from_points(&laid_out).top();
                vec2(placed.left(), placed.bottom() + GAP_BELOW - top)
            }
            None => Vec2::ZERO,
        };
        for (&card, corner) in unplaced.iter().zip(laid_out) {
            corners[card] = Some(corner + shift);
            places.insert(self.cards[card].role.clone(), corner + shift);
        }

        // Until they are dragged, the inputs and the outputs flank the nodes and their notes.
        let no_nodes = Rect::from_min_size(Pos2::ZERO, vec2(COLUMN_PITCH * 2.0, 0.0));
        let nodes = bounds_of_nodes(&self.cards, &corners).unwrap_or(no_nodes);
        let mut span = nodes;
        for note in &self.notes.all {
            if note.area.intersects(nodes) {
                span |= note.area;
            }
        }
        let left = span.left() - (COLUMN_PITCH - WIDTH) - self.cards[0].size().x;
        let right = span.right() + COLUMN_PITCH - WIDTH;
        for (card, x) in [(0, left), (last, right)] {
            let y = nodes.center().y - self.cards[card].size().y / 2.0;
            corners[card].get_or_insert(pos2(x, y.round()));
        }

        self.areas.clear();
        for (card, corner) in self.cards.iter().zip(corners.into_iter().flatten()) {
            self.areas.push(Rect::from_min_size(corner, card.size()));
        }
    }

    /// Writes the places as a step of its own.
    pub(super) fn save_places(&self, workspace: &mut Workspace) {
        workspace.change(|edit| {
            self.write_places(edit);
            Ok(())
        });
    }

    /// Writes every node's place into the graph, so that the file opens as it looks now.
    pub(super) fn write_places(&self, edit: &mut Edit) {
        for (card, area) in self.cards.iter().zip(&self.areas) {
            if let Some(node) = card.id().and_then(|id| edit.graph_mut().nodes.get_mut(id)) {
                node.at = Some(area.min.into());
            }
        }
    }

    /// Lets the nodes that the file does not place be laid out afresh.
    pub(crate) fn forget_places(&mut self, workspace: &Workspace) {
        self.places.remove(&workspace.scope());
        self.built_for = None;
    }

    /// Under the pointer, or else in the middle of the view, clear of any card whose corner is
    /// there.
    pub(crate) fn place_for_new_nodes(&self) -> Pos2 {
        let mut place = self
            .pointer
            .unwrap_or(self.middle - vec2(WIDTH / 2.0, WIDTH))
            .round();
        for _ in 0..32 {
            if self
                .areas
                .iter()
                .any(|area| area.min.distance(place) < 20.0)
            {
                place += Vec2::splat(40.0);
            }
        }
        place
    }

    /// Puts the node that `add` makes at a place. The others get their places too, so that they stay.
    pub(super) fn add_at(
        &self,
        edit: &mut Edit,
        at: Pos2,
        add: impl FnOnce(&mut Edit) -> Result<Name, Diagnostic>,
    ) -> Result<Name, Diagnostic> {
        self.write_places(edit);
        let id = add(edit)?;
        edit.node_mut(&id)?.at = Some(at.round().into());
        Ok(id)
    }

    /// Adds a node, and joins it to a loose wire by the first of its ports that fits.
    pub(crate) fn add_node(
        &mut self,
        workspace: &mut Workspace,
        type_name: &str,
        at: Pos2,
        wire: Option<Loose>,
    ) {
        self.refresh(workspace);
        // The node and its wire are one step, as the changes of one drag are.
        workspace.is_dragging = false;
        let added = workspace.adjust(|edit| self.add_at(edit, at, |edit| edit.add_node(type_name)));
        let Some(id) = added else { return };
        workspace.selection = vec![id.clone()];
        self.refresh(workspace);
        let Some(card) = self.cards.iter().find(|card| card.id() == Some(&id)) else {
            return;
        };
        let mut candidates: Vec<(String, End)> = Vec::new();
        match wire {
            Some(Loose::From(source)) => {
                for port in card.wirable_ports().cloned() {
                    let node = Some(id.clone());
                    candidates.push((source.clone(), End { node, port }));
                }
            }
            Some(Loose::To(end)) => {
                let sources = (0..card.outputs.len()).filter_map(|output| card.source(output));
                candidates.extend(sources.map(|source| (source, end.clone())));
            }
            None => {}
        }
        if let Some((source, end)) = candidates
            .iter()
            .find(|(source, end)| end.check(workspace, source).is_ok())
        {
            workspace.adjust(|edit| end.connect(edit, source));
        }
        workspace.is_dragging = false;
    }

    pub(crate) fn group(&mut self, workspace: &mut Workspace, name: &str) {
        self.refresh(workspace);
        let selection = workspace.selection.clone();
        let place = self.place_for_group(&selection);
        let grouped = workspace.change(|edit| {
            let id = edit.group(&selection, name)?;
            if let Some(at) = &mut edit.node_mut(&id)?.at {
                *at = place.into();
            }
            Ok(id)
        });
        if let Some(id) = grouped {
            let places = self.places.entry(workspace.scope()).or_default();
            places.insert(Role::Node(id.clone()), place);
            workspace.selection = vec![id];
        }
    }

    /// The mean of the members' places, from which ungrouping puts them back where they were. If
    /// another card is in the way there, it is the nearest place that a member leaves.
    fn place_for_group(&self, members: &[Name]) -> Pos2 {
        let mut vacated = Vec::new();
        let mut others = Vec::new();
        for (card, area) in self.cards.iter().zip(&self.areas) {
            if card.id().is_some_and(|id| members.contains(id)) {
                vacated.push(area.min);
            } else {
                others.push(*area);
            }
        }
        let sum = vacated
            .iter()
            .fold(Pos2::ZERO, |sum, at| sum + at.to_vec2());
        let mean = (sum / vacated.len().max(1) as f32).round();
        let card = Rect::from_min_size(mean, USUAL_CARD);
        if !others.iter().any(|other| other.intersects(card)) {
            return mean;
        }
        let nearer = |a: &Pos2, b: &Pos2| a.distance(mean).total_cmp(&b.distance(mean));
        vacated.into_iter().min_by(nearer).unwrap_or(mean)
    }

    /// The area of some nodes, or of every card and note if there are none.
    pub(super) fn bounds_of(&self, nodes: &[Name]) -> Rect {
        let is_wanted =
            |card: &Card| nodes.is_empty() || card.id().is_some_and(|id| nodes.contains(id));
        let areas = self
            .cards
            .iter()
            .zip(&self.areas)
            .filter(|(card, _)| is_wanted(card));
        let notes = self.notes.all.iter().filter(|_| nodes.is_empty());
        areas
            .map(|(_, area)| *area)
            .chain(notes.map(|note| note.area))
            .reduce(Rect::union)
            .unwrap_or(Rect::ZERO)
    }
}

/// The key in a graph's `meta` for the place of its inputs' or its outputs' card.
fn side_key(role: &Role) -> Option<&'static str> {
    match role {
        Role::Inputs => Some("inputs_at"),
        Role::Outputs => Some("outputs_at"),
        Role::Node(_) => None,
    }
}

fn place_in_file(graph: &Graph, role: &Role) -> Option<Pos2> {
    match role {
        Role::Node(id) => graph.nodes[id].at.map(Pos2::from),
        _ => meta::read_point(meta::get(&graph.meta, side_key(role)?)?),
    }
}

/// Writes or removes the place of the inputs' or the outputs' card. A node's is left alone.
pub(super) fn write_side_place(
    edit: &mut Edit,
    role: &Role,
    place: Option<Pos2>,
) -> Result<(), Diagnostic> {
    match side_key(role) {
        Some(key) => meta::set(
            &mut edit.graph_mut().meta,
            key,
            place.map(meta::write_point),
        ),
        None => Ok(()),
    }
}

/// The area of the nodes that have a corner so far, if any has.
fn bounds_of_nodes(cards: &[Card], corners: &[Option<Pos2>]) -> Option<Rect> {
    let nodes = cards
        .iter()
        .zip(corners)
        .filter(|(card, _)| card.id().is_some());
    nodes
        .filter_map(|(card, &corner)| Some(Rect::from_min_size(corner?, card.size())))
        .reduce(Rect::union)
}

/// Corners for some of the cards, whose positions are given in rising order.
pub(super) fn lay_out(cards: &[Card], chosen: &[usize]) -> Vec<Pos2> {
    let mut wires = Vec::new();
    for (to, &card) in chosen.iter().enumerate() {
        for source in cards[card].inputs.iter().filter_map(|pin| pin.source) {
            if let Ok(from) = chosen.binary_search(&source.card.0) {
                wires.push((from, to));
            }
        }
    }
    let sizes: Vec<Vec2> = chosen.iter().map(|&card| cards[card].size()).collect();
    arrange(&sizes, &wires)
}
