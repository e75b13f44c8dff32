//! What each stage must compute, where only rectangles of the outputs are wanted.
//!
//! One walk from the last stage to the first: a stage needs of each input what it must compute
//! itself, widened by its reach. Regions are whole bands by whole blocks of columns, and wrap.

use super::{Flow, Kind};
use crate::drain::{Drains, Sink};
use std::ops::Range;

/// A multiple of the tape's block of lanes.
const BLOCK_COLUMNS: usize = 64;

/// The texels that lie in one of some bands, and in one of some blocks of columns.
#[derive(Clone)]
pub(crate) struct Region {
    bands: Cells,
    blocks: Cells,
}

impl Region {
    fn empty(flow: &Flow) -> Self {
        let [width, height] = flow.size.map(|side| side as usize);
        Self {
            bands: Cells::none(height, flow.band_rows),
            blocks: Cells::none(width, BLOCK_COLUMNS),
        }
    }

    pub(crate) fn has_band(&self, band: usize) -> bool {
        self.bands.chosen[band]
    }

    pub(crate) fn band_count(&self) -> usize {
        self.bands.chosen.iter().filter(|&&chosen| chosen).count()
    }

    pub(crate) fn columns(&self) -> Vec<Range<usize>> {
        self.blocks.runs()
    }

    /// Adds all that is within reach of another region.
    fn add_near(&mut self, other: &Self, reach: usize) {
        for rows in other.bands.runs() {
            self.bands.add_near(rows, reach);
        }
        for columns in other.blocks.runs() {
            self.blocks.add_near(columns, reach);
        }
    }

    /// Adds the rest of each group of so many bands that it has any of.
    fn fill_groups(&mut self, stride: usize) {
        for group in self.bands.chosen.chunks_mut(stride) {
            let has_any = group.contains(&true);
            group.fill(has_any);
        }
    }

    fn is_everything(&self) -> bool {
        !self.bands.chosen.contains(&false) && !self.blocks.chosen.contains(&false)
    }
}

/// Some of the equal cells that an axis is cut into. The last may be shorter.
#[derive(Clone)]
struct Cells {
    side: usize,
    cell_length: usize,
    chosen: Vec<bool>,
}

impl Cells {
    fn none(side: usize, cell_length: usize) -> Self {
        Self {
            side,
            cell_length,
            chosen: vec![false; side.div_ceil(cell_length)],
        }
    }

    fn add_near(&mut self, texels: Range<usize>, reach: usize) {
        for cell in cells_near(texels, reach, self.side, self.cell_length) {
            self.chosen[cell] = true;
        }
    }

    /// The texels of each run of chosen cells.
    fn runs(&self) -> Vec<Range<usize>> {
        let mut runs = Vec::new();
        let mut start = 0;
        for run in self.chosen.chunk_by(|a, b| a == b) {
            let end = self.side.min(start + run.len() * self.cell_length);
            if run[0] {
                runs.push(start..end);
            }
            start = end;
        }
        runs
    }
}

/// The cells of a wrapping axis that hold a texel within reach of some others. One may come twice.
pub(super) fn cells_near(
    texels: Range<usize>,
    reach: usize,
    side: usize,
    cell_length: usize,
) -> impl Iterator<Item = usize> + use<> {
    let length = side.min(texels.len() + 2 * reach);
    let start = (texels.start + side - reach % side) % side;
    let before_edge = start / cell_length..side.min(start + length).div_ceil(cell_length);
    let past_edge = 0..(start + length).saturating_sub(side).div_ceil(cell_length);
    before_edge.chain(past_edge)
}

/// Gives its region to each stage that need not compute everything.
pub(super) fn find_regions(flow: &mut Flow, drains: &Drains) {
    if !drains.crop() {
        return;
    }
    let mut regions: Vec<_> = (0..flow.stages.len())
        .map(|stage| wanted_for_itself(flow, stage, drains))
        .collect();

    while let Some(mut region) = regions.pop() {
        let id = regions.len();
        let stage = &flow.stages[id];
        if let Some(region) = &mut region {
            region.fill_groups(stage.stride);
        }
        let region = region.filter(|region| !region.is_everything());

        for input in &stage.inputs {
            let Some(maker) = flow.maker(input) else {
                continue;
            };
            match (&mut regions[maker], &region, input.texels_away()) {
                (Some(needed), Some(own), Some(reach)) => needed.add_near(own, reach),
                (needed, ..) => *needed = None,
            }
        }
        flow.stages[id].region = region;
    }
}

/// What a stage must compute if no other reads it. None stands for everything.
fn wanted_for_itself(flow: &Flow, stage: usize, drains: &Drains) -> Option<Region> {
    let stage = &flow.stages[stage];
    let mut outputs = stage.outputs.clone();
    if !stage.runs_in_bands || outputs.any(|image| flow.images[image].freed_by.is_none()) {
        return None;
    }
    let mut region = Region::empty(flow);
    if stage.kind == Kind::Drain {
        let Sink::Rectangle(_, sides) = &drains.at(stage.steps.start)?.sink else {
            return None;
        };
        let [columns, rows] = sides
            .clone()
            .map(|run| run.start as usize..run.end as usize);
        region.blocks.add_near(columns, 0);
        region.bands.add_near(rows, 0);
    }
    Some(region)
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    #[test]
    fn the_cells_near_a_run_are_those_of_each_texel_within_reach() {
        for side in [1, 7, 16, 23] {
            for (start, end) in (0..side).flat_map(|a| (a + 1..=side).map(move |b| (a, b))) {
                for reach in [0, 1, 4, 9, 30] {
                    let texels = start + 30 * side - reach..end + 30 * side + reach;
                    let expected: BTreeSet<_> = texels.map(|texel| texel % side / 4).collect();
                    let found: BTreeSet<_> = cells_near(start..end, reach, side, 4).collect();
                    assert_eq!(found, expected, "{start}..{end} of {side} by {reach}");
                }
            }
        }
    }
}
