//! The 4-connected regions of a mask, by a union-find over the runs of its rows.
//!
//! Runs first join into pieces, which stop at the image's borders, and pieces then join into regions. The keys, random
//! numbers and boxes are those that the WGSL defines.

use super::Output;
use crate::{NativeError, zeroed};
use fearless_simd::{Level, dispatch};
use rayon::prelude::*;
use texgraph_maths::hash;

/// The shift of the grid of keys along each axis.
const SHIFTS: [u64; 2] = [0x4f1b, 0x9e37];

/// The columns from the first up to the second.
type Run = [u32; 2];

pub(super) struct Regions {
    size: [u32; 2],
    seed: u32,
    rows: Vec<Vec<Run>>,
    /// The number of each row's first run.
    firsts: Vec<usize>,
    /// For each run, its region's position in `keys` and `boxes`.
    labels: Vec<u32>,
    keys: Vec<u32>,
    /// For each axis, the least and the greatest coordinate, which may lie a whole side further on.
    boxes: Vec<[[u32; 2]; 2]>,
}

/// The most working space, which a checkerboard takes: there every other texel is a run, a piece and a region.
pub(super) fn scratch_bytes([width, height]: [u32; 2], with_boxes: bool) -> u64 {
    u64::from(width.div_ceil(2)) * u64::from(height) * if with_boxes { 42 } else { 20 }
}

impl Regions {
    pub(super) fn find(
        level: Level,
        size: [u32; 2],
        mask: &[f32],
        seed: u32,
        with_boxes: bool,
    ) -> Result<Self, NativeError> {
        let rows = mask.par_chunks(size[0] as usize);
        let rows: Vec<_> = rows
            .map_init(
                Vec::new,
                |edges, row| dispatch!(level, _ => runs_of(row, edges)),
            )
            .collect();
        let (mut firsts, mut count) = (Vec::new(), 0);
        for runs in &rows {
            firsts.push(count);
            count += runs.len();
        }
        if u32::try_from(count).is_err() {
            return Err(NativeError::OutOfMemory(scratch_bytes(size, with_boxes)));
        }
        let mut regions = Self {
            size,
            seed,
            rows,
            firsts,
            labels: Vec::new(),
            keys: Vec::new(),
            boxes: Vec::new(),
        };
        let mut runs = Forest::new(count)?;
        for y in 1..regions.rows.len() {
            regions.each_overlap(y - 1, y, |a, b| runs.unite(a, b));
        }
        let pieces;
        (regions.labels, pieces) = runs.into_labels();
        regions.measure(pieces, with_boxes)?;
        Ok(regions)
    }

    /// Visits the pairs of runs, one from each of two rows, that share a column.
    fn each_overlap(&self, upper: usize, lower: usize, mut visit: impl FnMut(u32, u32)) {
        let (above, below) = (&self.rows[upper], &self.rows[lower]);
        let (mut i, mut j) = (0, 0);
        while let (Some(a), Some(b)) = (above.get(i), below.get(j)) {
            if a[0] < b[1] && b[0] < a[1] {
                visit(
                    (self.firsts[upper] + i) as u32,
                    (self.firsts[lower] + j) as u32,
                );
            }
            (i, j) = (i + usize::from(a[1] <= b[1]), j + usize::from(b[1] <= a[1]));
        }
    }

    /// Labels pieces alike if they meet across the borders of these axes. The runs' labels must still be pieces.
    fn join_across(&self, axes: &[usize], pieces: usize) -> Result<(Vec<u32>, usize), NativeError> {
        let mut forest = Forest::new(pieces)?;
        let mut unite =
            |a: u32, b: u32| forest.unite(self.labels[a as usize], self.labels[b as usize]);
        if axes.contains(&0) {
            for (runs, &first) in self.rows.iter().zip(&self.firsts) {
                if runs
                    .first()
                    .zip(runs.last())
                    .is_some_and(|(left, right)| left[0] == 0 && right[1] == self.size[0])
                {
                    unite(first as u32, (first + runs.len() - 1) as u32);
                }
            }
        }
        if axes.contains(&1) {
            self.each_overlap(self.rows.len() - 1, 0, unite);
        }
        Ok(forest.into_labels())
    }

    /// Visits each run's label, with its first and last coordinate on each axis.
    fn each_run(&self, mut visit: impl FnMut(usize, [[u32; 2]; 2])) {
        for (y, (runs, &first)) in (0..).zip(self.rows.iter().zip(&self.firsts)) {
            for (run, &label) in runs.iter().zip(&self.labels[first..]) {
                visit(label as usize, [[run[0], run[1] - 1], [y, y]]);
            }
        }
    }

    /// Joins the pieces into regions, and finds each one's key and box.
    fn measure(&mut self, pieces: usize, with_boxes: bool) -> Result<(), NativeError> {
        let (region_of, count) = self.join_across(&[0, 1], pieces)?;
        let grid: [Vec<u64>; 2] = [0, 1].map(|axis| {
            let side = u64::from(self.size[axis]);
            (0..=side)
                .map(|edge| (edge << 16).div_ceil(side) + SHIFTS[axis] - 1)
                .collect()
        });
        let mut keys = zeroed(count)?;
        keys.fill(u32::MAX);
        self.each_run(|piece, extent| {
            let [x, y] = [0, 1].map(|axis| {
                rank(
                    grid[axis][extent[axis][0] as usize],
                    grid[axis][extent[axis][1] as usize + 1],
                )
            });
            let key = &mut keys[region_of[piece] as usize];
            *key = (x << 1 | y).min(*key);
        });
        let mut boxes = zeroed(if with_boxes { count } else { 0 })?;
        boxes.fill([[u32::MAX, 0]; 2]);
        for axis in (0..2).filter(|_| with_boxes) {
            // Cut at this axis's border, a region's parts that touch only the low side continue those at the high side.
            let (part_of, parts) = self.join_across(&[1 - axis], pieces)?;
            let side = self.size[axis];
            let mut touched = zeroed::<[u8; 2]>(parts)?;
            self.each_run(|piece, extent| {
                let touched = &mut touched[part_of[piece] as usize];
                touched[0] |= u8::from(extent[axis][0] == 0);
                touched[1] |= u8::from(extent[axis][1] == side - 1);
            });
            self.each_run(|piece, extent| {
                let shift = if touched[part_of[piece] as usize] == [1, 0] {
                    side
                } else {
                    0
                };
                let [least, greatest] = &mut boxes[region_of[piece] as usize][axis];
                *least = (extent[axis][0] + shift).min(*least);
                *greatest = (extent[axis][1] + shift).max(*greatest);
            });
        }
        self.labels
            .iter_mut()
            .for_each(|label| *label = region_of[*label as usize]);
        (self.keys, self.boxes) = (keys, boxes);
        Ok(())
    }

    /// Writes every texel of one output.
    pub(super) fn paint(&self, output: Output, planes: Vec<&mut [f32]>) {
        for (axis, plane) in planes.into_iter().enumerate() {
            plane
                .par_chunks_mut(self.size[0] as usize)
                .enumerate()
                .for_each(|(y, row)| {
                    row.fill(0.0);
                    for (&[start, end], &label) in
                        self.rows[y].iter().zip(&self.labels[self.firsts[y]..])
                    {
                        self.paint_run(
                            &mut row[start as usize..end as usize],
                            [start, y as u32],
                            label as usize,
                            output,
                            axis,
                        );
                    }
                });
        }
    }

    fn paint_run(
        &self,
        values: &mut [f32],
        start: [u32; 2],
        region: usize,
        output: Output,
        axis: usize,
    ) {
        if output == Output::Random {
            let bits = hash(hash(self.keys[region]) ^ hash(self.seed.wrapping_add(0x9e37_79b9)));
            return values.fill(((bits >> 8) + 1) as f32 / 16_777_216.0);
        }
        let (side, [least, greatest]) = (self.size[axis], self.boxes[region][axis]);
        let span = (greatest - least + 1).min(side);
        let corner = if span == side { 0 } else { least % side };
        // No run passes the corner, because the column before it is outside the region.
        let into = ((start[axis] + side - corner) % side) as f32 + 0.5;
        match (output, axis) {
            (Output::Uv, 0) => (0..)
                .zip(values)
                .for_each(|(x, value): (i32, _)| *value = (into + x as f32) / span as f32),
            (Output::Uv, _) => values.fill(into / span as f32),
            (Output::Center, _) => {
                values.fill(((2 * corner + span) % (2 * side)) as f32 / (2 * side) as f32)
            }
            _ => values.fill(span as f32 / side as f32),
        }
    }
}

#[inline(always)]
fn runs_of(row: &[f32], edges: &mut Vec<u32>) -> Vec<Run> {
    let (blocks, rest) = row.as_chunks::<32>();
    // The padding is outside the mask, so it ends the last run.
    let mut last = [0.0; 32];
    last[..rest.len()].copy_from_slice(rest);
    edges.clear();
    let mut carry = 0;
    for (index, block) in (0..).zip(blocks.iter().chain([&last])) {
        let mut inside = 0_u32;
        for (lane, &value) in block.iter().enumerate() {
            inside |= u32::from(value > 0.5) << lane;
        }
        let mut changes = inside ^ (inside << 1 | carry);
        carry = inside >> 31;
        while changes != 0 {
            edges.push(32 * index + changes.trailing_zeros());
            changes &= changes - 1;
        }
    }
    edges.as_chunks().0.to_vec()
}

/// The coarsest grid point after `before` and up to `last`, with its 16 bits reversed and spread to the even places.
fn rank(before: u64, last: u64) -> u32 {
    let level = ((before ^ last) | 1).ilog2();
    let mut bits = u32::from(((last >> level << level) as u16).reverse_bits());
    for (shift, mask) in [
        (8, 0x00ff_00ff),
        (4, 0x0f0f_0f0f),
        (2, 0x3333_3333),
        (1, 0x5555_5555),
    ] {
        bits = (bits | bits << shift) & mask;
    }
    bits
}

/// Disjoint sets, as each element's parent, which never comes after it.
struct Forest(Vec<u32>);

impl Forest {
    fn new(count: usize) -> Result<Self, NativeError> {
        let mut parents = zeroed(count)?;
        parents
            .iter_mut()
            .zip(0..)
            .for_each(|(parent, element)| *parent = element);
        Ok(Self(parents))
    }

    fn find(&mut self, mut element: u32) -> u32 {
        while self.0[element as usize] != element {
            let grandparent = self.0[self.0[element as usize] as usize];
            self.0[element as usize] = grandparent;
            element = grandparent;
        }
        element
    }

    fn unite(&mut self, a: u32, b: u32) {
        let (a, b) = (self.find(a), self.find(b));
        self.0[a.max(b) as usize] = a.min(b);
    }

    /// Numbers the sets from 0, and gives each element's number and how many there are.
    fn into_labels(mut self) -> (Vec<u32>, usize) {
        let mut count = 0;
        for element in 0..self.0.len() {
            let parent = self.0[element] as usize;
            self.0[element] = if parent == element {
                count
            } else {
                self.0[parent]
            };
            count += u32::from(parent == element);
        }
        (self.0, count as usize)
    }
}
