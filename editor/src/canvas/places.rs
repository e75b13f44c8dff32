//! Where cards stand, and the edits that put them somewhere.

use super::cards::{Card, Role, WIDTH};
use super::layout::{COLUMN_PITCH, arrange};
use super::wiring::Loose;
use super::{Canvas, cards};
use crate::workspace::Workspace;
use egui::{Pos2, Rect, Vec2, pos2, vec2};
use texgraph::{Edit, Name};

/// The room between the nodes that have a place and those that are laid out below them.
const GAP_BELOW: f32 = 60.0;

impl Canvas {
    /// Brings the cards and their areas up to date with the document.
    pub(super) fn refresh(&mut self, workspace: &Workspace) {
        let current = Some((workspace.revision, workspace.instance.clone()));
        if self.built_for == current {
            return;
        }
        self.built_for = current;
        self.cards = cards::of(workspace);

        // A card stands where the file says, or else where it stood before.
        let graph = workspace.graph();
        let places = self.places.entry(workspace.scope()).or_default();
        let mut corners = Vec::new();
        for card in &self.cards {
            let in_file = card.id().and_then(|id| graph.nodes[id].at).map(Pos2::from);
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

        // Until they are dragged, the inputs and the outputs flank the nodes.
        let no_nodes = Rect::from_min_size(Pos2::ZERO, vec2(COLUMN_PITCH * 2.0, 0.0));
        let nodes = bounds_of_nodes(&self.cards, &corners).unwrap_or(no_nodes);
        let left = nodes.left() - COLUMN_PITCH;
        let right = nodes.right() + COLUMN_PITCH - WIDTH;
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
    fn write_places(&self, edit: &mut Edit) {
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

    pub(crate) fn arrange(&mut self, workspace: &mut Workspace) {
        self.refresh(workspace);
        let nodes: Vec<usize> = (1..self.cards.len() - 1).collect();
        for (&card, corner) in nodes.iter().zip(lay_out(&self.cards, &nodes)) {
            self.areas[card] = Rect::from_min_size(corner, self.areas[card].size());
        }
        self.save_places(workspace);
        self.forget_places(workspace);
        self.frame(&[]);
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
        let added = workspace.adjust(|edit| {
            self.write_places(edit);
            let id = edit.add_node(type_name)?;
            edit.node_mut(&id)?.at = Some(at.round().into());
            Ok(id)
        });
        let Some(id) = added else { return };
        workspace.selection = vec![id.clone()];
        self.refresh(workspace);
        let Some(card) = self.cards.iter().find(|card| card.id() == Some(&id)) else {
            return;
        };
        let mut candidates: Vec<(String, Name, Name)> = Vec::new();
        match wire {
            Some(Loose::From(source)) => {
                let ports = card.wirable_ports();
                candidates.extend(ports.map(|port| (source.clone(), id.clone(), port.clone())));
            }
            Some(Loose::To(node, port)) => {
                let sources = (0..card.outputs.len()).filter_map(|output| card.source(output));
                candidates.extend(sources.map(|source| (source, node.clone(), port.clone())));
            }
            None => {}
        }
        if let Some((source, node, port)) = candidates
            .iter()
            .find(|(source, node, port)| workspace.check_wire(source, node, port).is_ok())
        {
            workspace.adjust(|edit| edit.connect(source, node, port));
        }
        workspace.is_dragging = false;
    }

    /// The selection as text, with the places that it has on the canvas.
    pub(crate) fn copy(&mut self, workspace: &mut Workspace) -> String {
        self.refresh(workspace);
        let scope = workspace.scope();
        // Copying must not change the document, so the places are written into a copy of it.
        let mut placed = workspace.document.clone();
        let written = placed.edit(&mut workspace.session, |edit| {
            edit.enter(scope.subgraph())
                .map(|edit| self.write_places(edit))
        });
        workspace.report(written);
        placed.copy(scope.subgraph(), &workspace.selection)
    }

    /// Pastes with the top left corner at a place, or else just beside the originals.
    pub(crate) fn paste(&mut self, workspace: &mut Workspace, text: &str, at: Option<Pos2>) {
        self.refresh(workspace);
        let pasted = workspace.change(|edit| {
            self.write_places(edit);
            let ids = edit.paste(text)?;
            let in_a_row = |index: usize| pos2(index as f32 * COLUMN_PITCH, 0.0);
            let corner = |(index, id)| {
                edit.graph()
                    .nodes
                    .get::<Name>(id)
                    .and_then(|node| node.at)
                    .map_or(in_a_row(index), Pos2::from)
            };
            let corners: Vec<Pos2> = ids.iter().enumerate().map(corner).collect();
            let shift = at.map_or(Vec2::splat(48.0), |at| at - Rect::from_points(&corners).min);
            for (id, corner) in ids.iter().zip(corners) {
                edit.node_mut(id)?.at = Some((corner + shift).round().into());
            }
            Ok(ids)
        });
        if let Some(ids) = pasted {
            workspace.selection = ids;
        }
    }

    pub(crate) fn group(&mut self, workspace: &mut Workspace, name: &str) {
        self.refresh(workspace);
        let selection = workspace.selection.clone();
        let middle = self.bounds_of(&selection).center() - vec2(WIDTH / 2.0, WIDTH);
        if let Some(id) = workspace.change(|edit| edit.group(&selection, name)) {
            self.places
                .entry(workspace.scope())
                .or_default()
                .insert(Role::Node(id.clone()), middle.round());
            workspace.selection = vec![id];
        }
    }

    /// The area of some nodes, or of every card if there are none.
    pub(super) fn bounds_of(&self, nodes: &[Name]) -> Rect {
        let is_wanted =
            |card: &Card| nodes.is_empty() || card.id().is_some_and(|id| nodes.contains(id));
        let areas = self
            .cards
            .iter()
            .zip(&self.areas)
            .filter(|(card, _)| is_wanted(card));
        areas
            .map(|(_, area)| *area)
            .reduce(Rect::union)
            .unwrap_or(Rect::ZERO)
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
fn lay_out(cards: &[Card], chosen: &[usize]) -> Vec<Pos2> {
    let mut wires = Vec::new();
    for (to, &card) in chosen.iter().enumerate() {
        for source in cards[card].inputs.iter().filter_map(|pin| pin.source) {
            if let Ok(from) = chosen.binary_search(&source.node.0) {
                wires.push((from, to));
            }
        }
    }
    let heights: Vec<f32> = chosen.iter().map(|&card| cards[card].size().y).collect();
    arrange(&heights, &wires)
}
