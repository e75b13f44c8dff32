//! Places for nodes that have none: columns that flow from left to right.
//!
//! A node's column is its depth in the graph. Its height is found in sweeps over the columns: each
//! moves a column's nodes towards the middles of their neighbours, and then apart.

use super::cards::WIDTH;
use egui::{Pos2, Vec2, pos2};

const COLUMN_GAP: f32 = 64.0;
pub(super) const COLUMN_PITCH: f32 = WIDTH + COLUMN_GAP;
const GAP: f32 = 26.0;
const SWEEPS: usize = 6;

/// The top left corners for boxes of these sizes, given the wires between them as (from, to).
pub(super) fn arrange(sizes: &[Vec2], wires: &[(usize, usize)]) -> Vec<Pos2> {
    let heights: Vec<f32> = sizes.iter().map(|size| size.y).collect();
    let mut sources = vec![Vec::new(); heights.len()];
    let mut readers = vec![Vec::new(); heights.len()];
    for &(from, to) in wires {
        sources[to].push(from);
        readers[from].push(to);
    }
    let depths = depths(&sources, &readers);
    let mut columns = vec![Vec::new(); depths.iter().max().map_or(0, |deepest| deepest + 1)];
    for (node, &depth) in depths.iter().enumerate() {
        columns[depth].push(node);
    }

    let mut middles = vec![0.0; heights.len()];
    for sweep in 0..SWEEPS {
        for column in &columns {
            let mut wishes = Vec::new();
            for &node in column {
                let mut neighbours = sources[node].clone();
                // In the first sweep the readers have no places yet.
                if sweep > 0 {
                    neighbours.extend(&readers[node]);
                }
                let sum: f32 = neighbours.iter().map(|&other| middles[other]).sum();
                let wish = match neighbours.len() {
                    0 => middles[node],
                    count => sum / count as f32,
                };
                wishes.push((wish, node));
            }
            stack(wishes, &heights, &mut middles);
        }
    }

    // A column is as wide as its widest box.
    let mut corners = vec![Pos2::ZERO; sizes.len()];
    let mut left = 0.0;
    for column in &columns {
        let mut width = WIDTH;
        for &node in column {
            corners[node] = pos2(left, (middles[node] - heights[node] / 2.0).round());
            width = width.max(sizes[node].x);
        }
        left += width + COLUMN_GAP;
    }
    corners
}

/// Puts a column's nodes near the middles that they wish for, with no overlap.
fn stack(mut wishes: Vec<(f32, usize)>, heights: &[f32], middles: &mut [f32]) {
    wishes.sort_by(|first, second| first.0.total_cmp(&second.0));
    let mut first_free = f32::NEG_INFINITY;
    let mut pushed = 0.0;
    for &(wish, node) in &wishes {
        middles[node] = wish.max(first_free + heights[node] / 2.0);
        first_free = middles[node] + heights[node] / 2.0 + GAP;
        pushed += middles[node] - wish;
    }
    // Nodes were only pushed down, so the column moves back up by the mean push.
    for &(_, node) in &wishes {
        middles[node] -= pushed / wishes.len() as f32;
    }
}

/// Each node's column. The nodes of a loop, and those after it, stay just past their other sources.
fn depths(sources: &[Vec<usize>], readers: &[Vec<usize>]) -> Vec<usize> {
    let mut waiting: Vec<usize> = sources.iter().map(Vec::len).collect();
    let mut order: Vec<usize> = (0..waiting.len())
        .filter(|&node| waiting[node] == 0)
        .collect();
    let mut depths = vec![0; waiting.len()];
    let mut next = 0;
    while let Some(&node) = order.get(next) {
        next += 1;
        for &reader in &readers[node] {
            depths[reader] = depths[reader].max(depths[node] + 1);
            waiting[reader] -= 1;
            if waiting[reader] == 0 {
                order.push(reader);
            }
        }
    }
    // Moving a node up to its first reader shortens at least as much wire as it stretches.
    for &node in order
        .iter()
        .rev()
        .filter(|&&node| readers[node].len() >= sources[node].len())
    {
        depths[node] = readers[node]
            .iter()
            .map(|&reader| depths[reader] - 1)
            .min()
            .unwrap_or(depths[node]);
    }
    depths
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wires_run_rightwards_and_no_boxes_overlap() {
        let mut random = fastrand::Rng::with_seed(1);
        for round in 0..200 {
            let sizes: Vec<Vec2> = (0..random.usize(2..30))
                .map(|_| Vec2::new(random.u16(60..900).into(), random.u16(60..400).into()))
                .collect();
            let may_loop = round % 2 == 0;
            let wires = (0..random.usize(..50))
                .map(|_| (random.usize(..sizes.len()), random.usize(..sizes.len())));
            let wires: Vec<_> = wires.filter(|(from, to)| may_loop || from < to).collect();
            let corners = arrange(&sizes, &wires);
            assert!(
                may_loop
                    || wires
                        .iter()
                        .all(|&(from, to)| corners[from].x + sizes[from].x < corners[to].x)
            );
            let area = |node: usize| egui::Rect::from_min_size(corners[node], sizes[node]);
            assert!(
                (0..sizes.len())
                    .all(|node| (0..node).all(|other| !area(node).intersects(area(other))))
            );
        }
    }
}
