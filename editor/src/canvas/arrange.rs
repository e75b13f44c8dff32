//! Laying a whole graph out afresh, without taking its frames apart.
//!
//! The graph is cut into *blocks*, which keep their shapes: each outermost frame with what it holds,
//! and each other node. A comment outside the frames goes on top of the block that it is nearest to.
//! The blocks are then laid out as nodes would be.

use super::Canvas;
use super::layout;
use super::notes::NoteKind;
use super::parts::Parts;
use super::places::{lay_out, write_side_place};
use crate::workspace::Workspace;
use egui::{Rect, vec2};
use std::collections::HashSet;

/// Between a comment and the block below it.
const GAP: f32 = 12.0;

struct Block {
    area: Rect,
    parts: Parts,
}

impl Canvas {
    pub(crate) fn arrange(&mut self, workspace: &mut Workspace) {
        self.refresh(workspace);
        let blocks = self.blocks();
        let sizes: Vec<_> = blocks.iter().map(|block| block.area.size()).collect();
        let corners = layout::arrange(&sizes, &self.wires_between(&blocks));
        for (block, corner) in blocks.iter().zip(corners) {
            let way = (corner - block.area.min).round();
            self.change_areas(&block.parts, |area| area.translate(way));
        }
        workspace.change(|edit| {
            self.write_places(edit);
            // The inputs and the outputs flank the nodes again.
            for card in &self.cards {
                write_side_place(edit, &card.role, None)?;
            }
            self.notes.write(edit)
        });
        self.forget_places(workspace);
        self.notes.selected.clear();
        self.frame(&[]);
    }

    fn blocks(&mut self) -> Vec<Block> {
        let notes = &self.notes.all;
        let mut largest_first: Vec<usize> = (0..notes.len()).collect();
        largest_first.sort_by_key(|&note| -(notes[note].area.area() as i64));

        // Where frames overlap, what is in both goes with the larger.
        let mut free_cards: HashSet<usize> = (1..self.cards.len() - 1).collect();
        let mut free_notes: HashSet<usize> = (0..notes.len()).collect();
        let mut blocks = Vec::new();
        for frame in largest_first {
            if notes[frame].kind == NoteKind::Frame && free_notes.contains(&frame) {
                let mut parts = self.contents_of(frame);
                parts.notes.push(frame);
                parts.cards.retain(|card| free_cards.remove(card));
                parts.notes.retain(|note| free_notes.remove(note));
                blocks.push(parts);
            }
        }
        for card in (0..self.cards.len()).filter(|card| free_cards.contains(card)) {
            blocks.push(Parts {
                cards: vec![card],
                notes: Vec::new(),
            });
        }

        let with_area = |parts: Parts| {
            let area = self.bounds_of_parts(&parts)?;
            Some(Block { area, parts })
        };
        let mut blocks: Vec<Block> = blocks.into_iter().filter_map(with_area).collect();
        for comment in (0..notes.len()).filter(|note| free_notes.contains(note)) {
            attach(comment, &mut self.notes.all[comment].area, &mut blocks);
        }
        blocks
    }

    /// The wires from block to block, as (from, to). Some may leave a frame and come back to it, so
    /// only those that run with the flow of the nodes are given.
    fn wires_between(&self, blocks: &[Block]) -> Vec<(usize, usize)> {
        let cards: Vec<usize> = (0..self.cards.len()).collect();
        let flow = lay_out(&self.cards, &cards);
        let mut block_of = vec![None; cards.len()];
        let mut depths = Vec::new();
        for (position, Block { parts, .. }) in blocks.iter().enumerate() {
            let mut sum = 0.0;
            for &card in &parts.cards {
                block_of[card] = Some(position);
                sum += flow[card].x;
            }
            depths.push(sum / parts.cards.len().max(1) as f32);
        }
        let ends = self.wires().map(|(from, to)| (from.card.0, to.card.0));
        let between = ends.filter_map(|(from, to)| block_of[from].zip(block_of[to]));
        between
            .filter(|&(from, to)| depths[from] < depths[to])
            .collect()
    }
}

/// Puts a comment on top of the nearest block, and makes it a part of that.
fn attach(comment: usize, area: &mut Rect, blocks: &mut [Block]) {
    let distance = |block: &Block| block.area.distance_to_pos(area.center());
    let nearest = blocks
        .iter_mut()
        .min_by(|a, b| distance(a).total_cmp(&distance(b)));
    if let Some(block) = nearest {
        *area = Rect::from_min_size(block.area.min - vec2(0.0, area.height() + GAP), area.size());
        block.area = block.area.union(*area);
        block.parts.notes.push(comment);
    }
}
