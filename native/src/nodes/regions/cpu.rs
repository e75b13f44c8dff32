//! The 4-connected regions of a mask, by a union-find over the runs of its rows.
//!
//! # Method
//!
//! 1. Each row is cut into *runs*: stretches of texels that are inside the mask.
//! 2. Runs of neighbouring rows that share a column join into *pieces*, which stop at the borders.
//! 3. Pieces that meet across a border join into *regions*, if the image wraps.
//! 4. Each region gets a key, from which its random number comes, and if need be a bounding box.
//! 5. Each output is painted run by run.
//!
//! After the first step, the work follows the number of runs and not of texels. The keys, random
//! numbers and boxes are those that `forest.wgsl` and `write.wgsl` define.

use super::Output;
use super::forest::{Forest, Sets};
use crate::nodes::{MASK_THRESHOLD, X, Y};
use crate::{Call, NativeError, zeroed};
use fearless_simd::{Level, dispatch};
use rayon::prelude::*;
use texgraph_maths::hash;

/// Keys come from a grid of 2 to this power points along each axis, whatever the image's size.
const GRID_BITS: u32 = 16;
/// Along each axis, how far that grid is shifted off the lines where patterns have their joints.
const GRID_SHIFTS: [u64; 2] = [0x4f1b, 0x9e37];
/// Keeps a seed of 0 from hashing to 0.
const SEED_SALT: u32 = 0x9e37_79b9;

/// The regions of one mask, ready to be painted.
pub(super) struct Regions {
    runs: Runs,
    seed: u32,
    /// For each run, its region's position in `keys` and `boxes`.
    labels: Vec<u32>,
    /// The least key of any texel in each region.
    keys: Vec<u32>,
    /// Empty unless they were asked for. A box that wraps reaches past the image's side.
    boxes: Vec<Bounds>,
}

/// For each axis, the least and the greatest coordinate.
type Bounds = [[u32; 2]; 2];

/// The most working space, which a checkerboard takes: there every other texel is a run, a piece
/// and a region.
pub(super) fn scratch_bytes([width, height]: [u32; 2], with_boxes: bool) -> u64 {
    let runs = u64::from(width.div_ceil(2)) * u64::from(height);
    let bytes_per_run = if with_boxes { 42 } else { 20 };
    runs * bytes_per_run
}

impl Regions {
    pub(super) fn find(
        level: Level,
        call: &Call,
        mask: &[f32],
        with_boxes: bool,
    ) -> Result<Self, NativeError> {
        let size = call.size();
        let runs = Runs::find(level, size, mask);
        // A forest numbers its elements with 32 bits.
        if u32::try_from(runs.count).is_err() {
            return Err(NativeError::OutOfMemory(scratch_bytes(size, with_boxes)));
        }
        let pieces = Pieces::join(&runs, call.wraps())?;
        let regions = pieces.join_across(&[X, Y])?;

        let keys = pieces.keys(&regions)?;
        let boxes = if with_boxes {
            pieces.boxes(&regions)?
        } else {
            Vec::new()
        };

        // Each run's piece becomes its region, in place.
        let mut labels = pieces.sets.labels;
        for label in &mut labels {
            *label = regions.labels[*label as usize];
        }
        Ok(Self {
            runs,
            seed: call.seed(),
            labels,
            keys,
            boxes,
        })
    }

    /// Writes every texel of one output. A vector output has a plane for each axis.
    pub(super) fn paint(&self, output: Output, planes: Vec<&mut [f32]>) {
        for (axis, plane) in planes.into_iter().enumerate() {
            let rows = plane.par_chunks_mut(self.runs.size[X] as usize).enumerate();
            rows.for_each(|(y, row)| self.paint_row(row, y, output, axis));
        }
    }

    fn paint_row(&self, row: &mut [f32], y: usize, output: Output, axis: usize) {
        row.fill(0.0);
        let labels = &self.labels[self.runs.firsts[y]..];
        for (run, &label) in self.runs.rows[y].iter().zip(labels) {
            let region = label as usize;
            let values = &mut row[run.start as usize..run.end as usize];
            let extent = || Extent::new(self.boxes[region][axis], self.runs.size[axis]);
            match output {
                Output::Random => values.fill(self.random(region)),
                Output::Uv if axis == X => extent().fill_with_shares(run.start, values),
                Output::Uv => values.fill(extent().share_at(y as u32)),
                Output::Center => values.fill(extent().centre()),
                Output::Size => values.fill(extent().size()),
            }
        }
    }

    /// A region's random number, which is above 0 and at most 1.
    fn random(&self, region: usize) -> f32 {
        let bits = hash(hash(self.keys[region]) ^ hash(self.seed.wrapping_add(SEED_SALT)));
        // An `f32` holds 24 bits exactly.
        ((bits >> 8) + 1) as f32 / (1 << 24) as f32
    }
}

/// A region's box along one axis, in texels.
struct Extent {
    /// Its first coordinate, within the image.
    corner: u32,
    length: u32,
    /// The image's length.
    side: u32,
}

impl Extent {
    fn new([least, greatest]: [u32; 2], side: u32) -> Self {
        let length = (greatest - least + 1).min(side);
        // A box that goes all the way round has no start of its own.
        let corner = if length == side { 0 } else { least % side };
        Self {
            corner,
            length,
            side,
        }
    }

    /// How far a texel's centre is from the corner.
    fn offset(&self, coordinate: u32) -> f32 {
        ((coordinate + self.side - self.corner) % self.side) as f32 + 0.5
    }

    /// The same, from 0 to 1 across the box.
    fn share_at(&self, coordinate: u32) -> f32 {
        self.offset(coordinate) / self.length as f32
    }

    /// The share at each texel of a run. None passes the corner, since the column before that is
    /// outside the region.
    fn fill_with_shares(&self, start: u32, values: &mut [f32]) {
        let offset = self.offset(start);
        for (step, value) in (0_i32..).zip(values) {
            *value = (offset + step as f32) / self.length as f32;
        }
    }

    /// In uv.
    fn centre(&self) -> f32 {
        ((2 * self.corner + self.length) % (2 * self.side)) as f32 / (2 * self.side) as f32
    }

    /// In uv.
    fn size(&self) -> f32 {
        self.length as f32 / self.side as f32
    }
}

/// The columns from `start` up to `end`, which is left out.
#[derive(Clone, Copy)]
struct Run {
    start: u32,
    end: u32,
}

/// The runs of a mask, which are numbered in reading order.
struct Runs {
    size: [u32; 2],
    rows: Vec<Vec<Run>>,
    /// The number of each row's first run.
    firsts: Vec<usize>,
    count: usize,
}

impl Runs {
    fn find(level: Level, size: [u32; 2], mask: &[f32]) -> Self {
        let find_in_row = |edges: &mut Vec<u32>, row| dispatch!(level, _ => runs_of(row, edges));
        let rows = mask.par_chunks(size[X] as usize);
        let rows: Vec<_> = rows.map_init(Vec::new, find_in_row).collect();

        let mut firsts = Vec::new();
        let mut count = 0;
        for runs in &rows {
            firsts.push(count);
            count += runs.len();
        }
        Self {
            size,
            rows,
            firsts,
            count,
        }
    }

    /// Visits the numbers of each pair of runs, one from each of two rows, that share a column.
    fn each_overlap(&self, upper: usize, lower: usize, mut visit: impl FnMut(usize, usize)) {
        let above = &self.rows[upper];
        let below = &self.rows[lower];
        let mut i = 0;
        let mut j = 0;
        while let (Some(a), Some(b)) = (above.get(i), below.get(j)) {
            if a.start < b.end && b.start < a.end {
                visit(self.firsts[upper] + i, self.firsts[lower] + j);
            }
            // Whichever ends first can overlap nothing more.
            i += usize::from(a.end <= b.end);
            j += usize::from(b.end <= a.end);
        }
    }
}

/// The runs of one row. `edges` is working space.
#[inline(always)]
fn runs_of(row: &[f32], edges: &mut Vec<u32>) -> Vec<Run> {
    /// The texels whose bits make one word.
    const BLOCK: usize = u32::BITS as usize;

    // The padding is outside the mask, so it ends the last run.
    let (blocks, rest) = row.as_chunks::<BLOCK>();
    let mut last = [0.0; BLOCK];
    last[..rest.len()].copy_from_slice(rest);

    // An edge is a texel whose bit differs from the one before. They start and end runs in turn.
    edges.clear();
    let mut carry = 0;
    for (index, block) in (0..).zip(blocks.iter().chain([&last])) {
        let mut inside = 0_u32;
        for (lane, &value) in block.iter().enumerate() {
            inside |= u32::from(value > MASK_THRESHOLD) << lane;
        }
        let mut changes = inside ^ (inside << 1 | carry);
        carry = inside >> (u32::BITS - 1);
        while changes != 0 {
            edges.push(u32::BITS * index + changes.trailing_zeros());
            changes &= changes - 1;
        }
    }
    let (pairs, _) = edges.as_chunks();
    pairs
        .iter()
        .map(|&[start, end]| Run { start, end })
        .collect()
}

/// The sets of runs that are connected without crossing a border.
struct Pieces<'a> {
    runs: &'a Runs,
    sets: Sets,
    /// Whether anything lies across the borders.
    wraps: bool,
}

impl<'a> Pieces<'a> {
    fn join(runs: &'a Runs, wraps: bool) -> Result<Self, NativeError> {
        let mut forest = Forest::new(runs.count)?;
        for y in 1..runs.rows.len() {
            runs.each_overlap(y - 1, y, |a, b| forest.unite(a as u32, b as u32));
        }
        let sets = forest.into_sets();
        Ok(Self { runs, sets, wraps })
    }

    /// The sets of pieces that are connected, counting only the borders of these axes.
    fn join_across(&self, axes: &[usize]) -> Result<Sets, NativeError> {
        let runs = self.runs;
        let mut forest = Forest::new(self.sets.count)?;
        let mut unite_runs = |a: usize, b: usize| {
            forest.unite(self.sets.labels[a], self.sets.labels[b]);
        };
        if self.wraps && axes.contains(&X) {
            for (row, &first) in runs.rows.iter().zip(&runs.firsts) {
                let touches_left = row.first().is_some_and(|run| run.start == 0);
                let touches_right = row.last().is_some_and(|run| run.end == runs.size[X]);
                if touches_left && touches_right {
                    unite_runs(first, first + row.len() - 1);
                }
            }
        }
        if self.wraps && axes.contains(&Y) {
            runs.each_overlap(runs.rows.len() - 1, 0, unite_runs);
        }
        Ok(forest.into_sets())
    }

    /// Visits each run's piece, with the run's bounds.
    fn each_run(&self, mut visit: impl FnMut(usize, Bounds)) {
        for (y, (row, &first)) in (0..).zip(self.runs.rows.iter().zip(&self.runs.firsts)) {
            for (run, &piece) in row.iter().zip(&self.sets.labels[first..]) {
                visit(piece as usize, [[run.start, run.end - 1], [y, y]]);
            }
        }
    }

    /// Each region's key, which stands for the coarsest point of the grid that it covers. The grid
    /// ignores the resolution, so a region usually has the same key at any size.
    fn keys(&self, regions: &Sets) -> Result<Vec<u32>, NativeError> {
        let grid = [X, Y].map(|axis| grid_points(self.runs.size[axis], GRID_SHIFTS[axis]));
        let mut keys = zeroed(regions.count)?;
        keys.fill(u32::MAX);
        self.each_run(|piece, bounds| {
            let [x, y] = [X, Y].map(|axis| {
                let [first, last] = bounds[axis];
                rank(grid[axis][first as usize], grid[axis][last as usize + 1])
            });
            let key = &mut keys[regions.of(piece)];
            *key = (x << 1 | y).min(*key);
        });
        Ok(keys)
    }

    /// Each region's bounding box.
    ///
    /// Cut at one axis's border, a region falls into *parts*. One that touches only the low side
    /// continues another at the high side, so it is measured a whole side further on.
    fn boxes(&self, regions: &Sets) -> Result<Vec<Bounds>, NativeError> {
        let mut boxes = zeroed(regions.count)?;
        boxes.fill([[u32::MAX, 0]; 2]);
        for (axis, other_axis) in [(X, Y), (Y, X)] {
            let side = self.runs.size[axis];
            let parts = self.join_across(&[other_axis])?;

            // Find whether each part touches the low side, and the high.
            let mut touches = zeroed::<[bool; 2]>(parts.count)?;
            self.each_run(|piece, bounds| {
                let [first, last] = bounds[axis];
                let [low, high] = &mut touches[parts.of(piece)];
                *low |= first == 0;
                *high |= last == side - 1;
            });

            // Grow each region's box around its runs.
            self.each_run(|piece, bounds| {
                let [first, last] = bounds[axis];
                let [low, high] = touches[parts.of(piece)];
                let shift = if self.wraps & low & !high { side } else { 0 };
                let [least, greatest] = &mut boxes[regions.of(piece)][axis];
                *least = (first + shift).min(*least);
                *greatest = (last + shift).max(*greatest);
            });
        }
        Ok(boxes)
    }
}

/// For each edge between the texels of an axis, the last point of the grid before it.
fn grid_points(side: u32, shift: u64) -> Vec<u64> {
    let side = u64::from(side);
    let edges = 0..=side;
    edges
        .map(|edge| (edge << GRID_BITS).div_ceil(side) + shift - 1)
        .collect()
}

/// Ranks the coarsest grid point that is after `before` and up to `last`: the coarser, the less.
///
/// That point has the most trailing zeros, so its bits are reversed. They are then spread to the
/// even places, so that the ranks of two axes interleave.
fn rank(before: u64, last: u64) -> u32 {
    let level = ((before ^ last) | 1).ilog2();
    let coarsest = (last >> level << level) as u16;
    let mut bits = u32::from(coarsest.reverse_bits());
    bits = (bits | bits << 8) & 0x00ff_00ff;
    bits = (bits | bits << 4) & 0x0f0f_0f0f;
    bits = (bits | bits << 2) & 0x3333_3333;
    (bits | bits << 1) & 0x5555_5555
}
