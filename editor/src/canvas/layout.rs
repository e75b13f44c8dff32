//! Places for nodes that have none: columns that flow from left to right.

use super::cards::WIDTH;
use egui::{Pos2, pos2};

pub(super) const COLUMN_PITCH: f32 = WIDTH + 64.0;
const GAP: f32 = 26.0;

/// The top left corners for boxes of these heights, given the wires between them as (from, to).
pub(super) fn arrange(heights: &[f32], wires: &[(usize, usize)]) -> Vec<Pos2> {
    let (mut sources, mut readers) = (
        vec![Vec::new(); heights.len()],
        vec![Vec::new(); heights.len()],
    );
    for &(from, to) in wires {
        sources[to].push(from);
        readers[from].push(to);
    }
    let depths = depths(&sources, &readers);
    let mut columns = vec![Vec::new(); depths.iter().max().map_or(0, |deepest| deepest + 1)];
    depths
        .iter()
        .enumerate()
        .for_each(|(node, &depth)| columns[depth].push(node));

    // Each sweep moves a column's nodes towards the middles of their neighbours, and then apart.
    let mut middles = vec![0.0; heights.len()];
    for sweep in 0..6 {
        for column in &mut columns {
            let wish = |&node: &usize| {
                let neighbours = sources[node]
                    .iter()
                    .chain(readers[node].iter().filter(|_| sweep > 0));
                let (sum, count) = neighbours.fold((0.0, 0.0), |(sum, count), &other| {
                    (sum + middles[other], count + 1.0)
                });
                (
                    if count > 0.0 {
                        sum / count
                    } else {
                        middles[node]
                    },
                    node,
                )
            };
            let mut wishes: Vec<(f32, usize)> = column.iter().map(wish).collect();
            wishes.sort_by(|first, second| first.0.total_cmp(&second.0));
            let (mut free, mut pushed) = (f32::NEG_INFINITY, 0.0);
            for &(wish, node) in &wishes {
                middles[node] = wish.max(free + heights[node] / 2.0);
                free = middles[node] + heights[node] / 2.0 + GAP;
                pushed += middles[node] - wish;
            }
            column
                .iter()
                .for_each(|&node| middles[node] -= pushed / wishes.len() as f32);
        }
    }
    let corner = |node: usize| {
        pos2(
            depths[node] as f32 * COLUMN_PITCH,
            (middles[node] - heights[node] / 2.0).round(),
        )
    };
    (0..heights.len()).map(corner).collect()
}

/// Each node's column. The nodes of a loop, and those after it, stay just past their other sources.
fn depths(sources: &[Vec<usize>], readers: &[Vec<usize>]) -> Vec<usize> {
    let mut waiting: Vec<usize> = sources.iter().map(Vec::len).collect();
    let mut order: Vec<usize> = (0..waiting.len())
        .filter(|&node| waiting[node] == 0)
        .collect();
    let (mut depths, mut next) = (vec![0; waiting.len()], 0);
    while let Some(&node) = order.get(next) {
        next += 1;
        for &reader in &readers[node] {
            depths[reader] = depths[reader].max(depths[node] + 1);
            waiting[reader] -= 1;
            order.extend((waiting[reader] == 0).then_some(reader));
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
            let heights: Vec<f32> = (0..random.usize(2..30))
                .map(|_| random.u16(60..400).into())
                .collect();
            let may_loop = round % 2 == 0;
            let wires = (0..random.usize(..50))
                .map(|_| (random.usize(..heights.len()), random.usize(..heights.len())));
            let wires: Vec<_> = wires.filter(|(from, to)| may_loop || from < to).collect();
            let corners = arrange(&heights, &wires);
            assert!(
                may_loop
                    || wires
                        .iter()
                        .all(|&(from, to)| corners[from].x + WIDTH < corners[to].x)
            );
            let area = |node: usize| {
                egui::Rect::from_min_size(corners[node], egui::vec2(WIDTH, heights[node]))
            };
            assert!(
                (0..heights.len())
                    .all(|node| (0..node).all(|other| !area(node).intersects(area(other))))
            );
        }
    }
}
